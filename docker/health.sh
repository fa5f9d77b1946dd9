#!/bin/bash
# The image's health check. bash speaks TCP itself, which spares the image a client.
set -eu
exec 3<>"/dev/tcp/127.0.0.1/${NADIR_LISTEN##*:}"
printf 'GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3
read -r -t 4 _ status _ <&3
[ "$status" = 200 ]
