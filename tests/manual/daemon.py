"""The real daemon, on a loopback port that the kernel picks."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NADIR = ROOT / os.environ.get("NADIR", "build/nadir")


class Daemon:
    def __init__(self, port):
        self.port = port

    def call(self, verb, path, body=None, headers=None):
        """The status, the media type and the text of the answer."""
        if not isinstance(body, str | None):
            body = json.dumps(body)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=100)) as connection:
            connection.request(verb, path, body and body.encode(), headers or {})
            answer = connection.getresponse()
            return answer.status, answer.getheader("Content-Type", "").split(";")[0], answer.read().decode()


@contextlib.contextmanager
def running(*flags):
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w") as log:
        command = [NADIR, "serve", "--listen", "127.0.0.1:0", "--data", Path(folder, "data"), *flags]
        process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            while not (address := re.search(r"127\.0\.0\.1:(\d+)\D", Path(log.name).read_text())):
                assert process.poll() is None, Path(log.name).read_text()
                time.sleep(0.01)
            yield Daemon(int(address[1]))
        finally:
            process.terminate()
            assert process.wait(60) == 0, Path(log.name).read_text()[-4000:]
