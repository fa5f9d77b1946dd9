"""Arrays, sweeps, multistart, `evaluate` and idle cores, through HTTP, small and large."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.daemon import daemon
from bench.sections.large import Problem, banded_quartic, dense_quadratic, fit, logistic, packed
from bench.table import Row
from bench.timing import best_of

RIPPLES = "sum(x[i]^2 - 3*cos(4*x[i]) + 0.1*x[i]*x[i + 1] for i in range(len(x) - 1)) + x[len(x) - 1]^2"


def ripples(n: int, **more: object) -> Problem:
    return {"minimize": RIPPLES, "variables": {"x": {"size": n, "lower": -5, "upper": 5}}, **more}


def frontier(assets: int, targets: list[float]) -> tuple[Problem, list[Problem]]:
    """As a sweep, and as an array of separate problems."""
    random = np.random.default_rng(1)
    root = random.normal(size=(assets, assets))
    data: Problem = {"S": packed(root @ root.T / assets), "mu": packed(np.linspace(0, 1, assets))}
    problem: Problem = {
        "minimize": "sum(S[i, j]*w[i]*w[j] for i in range(len(w)) for j in range(len(w)))",
        "variables": {"w": {"size": assets, "lower": 0}},
        "constraints": ["sum(w) == 1", "dot(mu, w) >= target"],
    }
    separate = [problem | {"data": data | {"target": target}} for target in targets]
    return {**problem, "data": data, "sweep": {"target": targets}}, separate


def grid(problem: Problem, first: str, second: str, count: int) -> Problem:
    axes = [{"variable": name, "from": 0.1, "to": 2, "count": count} for name in (first, second)]
    return {"problem": problem, "grid": axes}


def round_trips() -> Iterator[Row]:
    with daemon() as ours:

        def timed(path: str, body: object) -> float:
            text = json.dumps(body).encode()
            if path == "/v1/solve":
                answer = ours.call("POST", path, text)
                if any(each["status"] != "optimal" for each in (answer if isinstance(answer, list) else [answer])):
                    raise RuntimeError("not optimal")
            return best_of(5, partial(ours.send, "POST", path, text))

        for assets in (20, 200):
            sweep, separate = frontier(assets, np.linspace(0.5, 0.9, 100).tolist())
            work = f"A sweep of 100 portfolios of {assets} assets"
            yield Row(work, timed("/v1/solve", sweep), peer="as an array", theirs=timed("/v1/solve", separate))
        for n in (10, 1000):
            yield Row(f"100 starts, n = {n:,}", timed("/v1/solve", ripples(n, options={"starts": 100})))
        for n in (10, 100_000):
            yield Row(f"`evaluate` with the Hessian, n = {n:,}", timed("/v1/evaluate", {"problem": banded_quartic(n)}))
        for count in (100, 1000):
            yield Row(
                f"A grid of {count:,} x {count:,}", timed("/v1/evaluate", grid(ripples(2), "x[0]", "x[1]", count))
            )
        yield Row(
            "A grid of 100 x 100 on a fit to 10,000 rows", timed("/v1/evaluate", grid(fit(10_000), "a", "k", 100))
        )


def solve_seconds(body: bytes, *flags: str) -> float:
    with daemon(*flags) as ours:
        return min(float(ours.solve(body)["seconds"]["solve"]) for _ in range(5))


def measure() -> Iterator[Row]:
    yield from round_trips()
    for name, problem in (
        ("a fit to 1,000,000 rows", fit(1_000_000)),
        ("logistic regression, 100,000 x 100", logistic(100_000)),
        ("a dense quadratic, n = 2,000", dense_quadratic(2000)),
        ("lbfgs on the banded quartic, n = 1,000,000", banded_quartic(1_000_000) | {"method": "lbfgs"}),
    ):
        body = json.dumps(problem).encode()
        alone = solve_seconds(body, "--workers", "1")
        yield Row(f"With idle cores: {name}", solve_seconds(body), peer="one core", theirs=alone)
