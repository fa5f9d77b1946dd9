#!/bin/sh
# Usage: make/packages.sh GROUP...
# Installs what is missing of those groups of packages.txt on Debian 12. Elsewhere it prints them, and installs nothing.
set -eu

wanted=$(awk -v groups=" $* " 'NF == 2 && index(groups, " " $1 " ") { printf "%s ", $2 }' "$(dirname "$0")/packages.txt")

if ! grep -qsx 'ID=debian' /etc/os-release || ! grep -qsx 'VERSION_ID="12"' /etc/os-release; then
    echo "This is not Debian 12, so nothing is installed. You need your system's versions of: $wanted" >&2
    exit 0
fi

# A package that another provides is not missing: NodeSource's nodejs holds npm, and Debian's npm would remove it.
present=$(dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Provides} \n' | grep '^installed ' | tr , ' ')
set --
for package in $wanted; do
    case $present in
    *" $package "*) ;;
    *) set -- "$@" "$package" ;;
    esac
done
[ $# -gt 0 ] || exit 0

echo "Installing with apt-get: $*" >&2
as_root=
if [ "$(id -u)" -ne 0 ]; then
    as_root=$(command -v sudo) || {
        echo "That takes root, and there is no sudo. As root, run: apt-get install $*" >&2
        exit 1
    }
fi
# One source of packages that is out of reach need not stop the others.
$as_root apt-get update -qq || echo "Some package lists could not be updated." >&2
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@"
