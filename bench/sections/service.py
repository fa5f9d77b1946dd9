"""Direct solves through HTTP: how many, how soon, and in how much memory."""

import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

from bench.daemon import CORES, NADIR, daemon, free_port, running, scratch
from bench.load import SMALL, crawl, wrk
from bench.peers import scipy_service
from bench.table import Row
from bench.timing import percentile, seconds, wait_until

CHAIN = {
    "minimize": "sum(100*(x[i + 1] - x[i]^2)^2 + (1 - x[i])^2 for i in range(len(x) - 1))",
    "variables": {"x": {"size": 2000, "start": -1.2}},
    "method": "lbfgs",
}


def scipy_rate() -> float:
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", f"{scipy_service.__name__}:app", "--no-access-log"]
    command += ["--port", str(port), "--workers", str(CORES)]
    with scratch() as folder, running(command, port, folder / "log"):
        wait_until(lambda: (folder / "log").read_text().count("startup complete") == CORES)
        # Its workers share connections by chance, so it gets the best of three.
        return max(wrk(port, "/v1/solve", 2, scipy_service.BODY)[1] for _ in range(3))


def throughput() -> Iterator[Row]:
    with daemon() as ours:
        rate = max(wrk(ours.port, "/v1/solve", 2)[1] for _ in range(3))
        warm, before = ours.megabytes(), ours.count_solves()
        while ours.count_solves() - before < 1_000_000:
            wrk(ours.port, "/v1/solve", 3)
        growth = ours.megabytes() - warm
        alone = [seconds(partial(ours.send, "POST", "/v1/solve", SMALL)) for _ in range(2000)]
        streamed = wrk(ours.port, "/v1/solve?stream=true", 3)[1]
    yield Row("Small BFGS solves under wrk, all different", rate, "/s", "FastAPI and SciPy", scipy_rate(), "40x")
    yield Row("The same, streamed", streamed, "/s")
    yield Row("One small solve from Python, median round trip", percentile(alone, 0.5))
    yield Row("Resident memory under that load", warm, "MB")
    yield Row("Its growth over a million more requests", growth, "MB", target="flat")


def with_every_worker_busy() -> Iterator[Row]:
    solves, cancels = [], []
    with daemon() as ours:
        jobs = [ours.call("POST", "/v1/jobs", crawl())["id"] for _ in range(CORES)]
        for _ in range(40):
            wait_until(lambda: all(ours.call("GET", f"/v1/jobs/{job}")["progress"] for job in jobs))
            for _ in range(50):
                time.sleep(0.001)
                solves.append(seconds(partial(ours.solve, SMALL)))
            cancels.append(seconds(partial(ours.send, "POST", f"/v1/jobs/{jobs.pop(0)}/cancel")))
            jobs.append(ours.call("POST", "/v1/jobs", crawl())["id"])
    yield Row("Every worker busy: a small solve, p99 of 2,000", percentile(solves, 0.99), target="20 ms")
    yield Row("Every worker busy: cancelling a job, worst of 40", max(cancels), target="100 ms")


def cost_of_streaming(what: str, problem: object) -> Row:
    """In the daemon's CPU time, which counts the loop's share even when it runs on another core."""

    def cost(streamed: bool) -> float:
        before = ours.cpu_seconds()
        ours.send("POST", f"/v1/solve?stream={streamed}", problem)
        return ours.cpu_seconds() - before

    with daemon() as ours:
        pairs = [(cost(False), cost(True)) for _ in range(7)]
    plain, streamed = (min(costs) for costs in zip(*pairs, strict=True))
    return Row(f"CPU that streaming adds to {what}", 100 * (streamed / plain - 1), "%", target="5 %")


def command_line() -> Row:
    solve = partial(subprocess.run, [NADIR, "solve", "-"], input=SMALL, stdout=subprocess.DEVNULL, check=True)
    return Row("`nadir solve` on a small problem, start to exit", percentile([seconds(solve) for _ in range(200)], 0.5))


def measure() -> Iterator[Row]:
    yield from throughput()
    yield from with_every_worker_busy()
    yield cost_of_streaming("L-BFGS on chained Rosenbrock, n = 2,000", CHAIN)
    yield cost_of_streaming("2,000,000 iterations in two variables", crawl(max_iterations=2_000_000))
    yield command_line()
