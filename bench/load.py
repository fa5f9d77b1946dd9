"""Small problems, each different, and wrk to send them."""

import re
import subprocess

from bench.daemon import scratch

# Rosenbrock's function. Its blanks are the two coefficients and the start.
ROSENBROCK = '{"minimize":"%.3f*(y - x^2)^2 + (%.4f - x)^2","variables":{"x":%.4f,"y":%.4f},"method":"bfgs"}'
SMALL = (ROSENBROCK % (100, 1, -1.2, 1)).encode()

SCRIPT = """
local function between(low, high) return low + (high - low) * math.random() end
local head = "POST PATH HTTP/1.1\\r\\nHost: localhost\\r\\nContent-Type: application/json\\r\\nContent-Length: "
request = function()
  local body = string.format([[BODY]], between(90, 110), between(0.9, 1.1), between(-1.3, -1.1), between(0.9, 1.1))
  return head .. #body .. "\\r\\n\\r\\n" .. body
end
"""


def crawl(**options: float) -> dict[str, object]:
    """Steps so short that it runs until a limit stops it."""
    return {
        "minimize": "100*(y - x^2)^2 + (1 - x)^2",
        "variables": {"x": -1.2, "y": 1},
        "method": "gradient_descent",
        "options": {"line_search": "fixed", "step": 1e-10, "max_iterations": 1e12, "time_limit": 600} | options,
    }


def wrk(port: int, path: str, seconds: int, body: str = ROSENBROCK) -> tuple[int, float]:
    """How many requests 64 connections had answered, and how many a second. None may fail."""
    with scratch() as folder:
        script = folder / "load.lua"
        script.write_text(SCRIPT.replace("PATH", path).replace("BODY", body))
        command = ["wrk", "-t1", "-c64", f"-d{seconds}s", "-s", str(script), f"http://127.0.0.1:{port}"]
        report = subprocess.check_output(command, text=True)
    figures = re.search(r"(\d+) requests in.*Requests/sec:\s*([\d.]+)", report, re.DOTALL)
    if not figures or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    return int(figures[1]), float(figures[2])
