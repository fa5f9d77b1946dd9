"""The dashboard in headless Chromium, which draws without a GPU."""

import json
import subprocess
from collections.abc import Iterator

from bench.table import Row


def measure() -> Iterator[Row]:
    seconds = json.loads(subprocess.check_output(["node", "tests/browser/timing.js"]))
    yield Row("dashboard: first paint, empty cache", seconds["paint"])
    yield Row("dashboard: the first comparison finished, empty cache", seconds["compared"], target="1 s")
    yield Row("dashboard: gap between frames under a flood of events, p99", seconds["frame"])
