"""Convex quadratic programs beside Clarabel, which gets its matrices ready made while we read and compile JSON."""

import base64
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from bench.daemon import daemon
from bench.table import Row


@dataclass(frozen=True)
class Program:
    """For the peer: minimise 0.5 x'Px + q'x, where Ax = b in the first `equalities` rows and Ax <= b in the rest."""

    name: str
    problem: dict[str, object]
    p: Any
    q: Any
    a: Any
    b: Any
    equalities: int


def packed(array: Any) -> dict[str, object]:
    return {"dtype": "f8", "shape": array.shape, "bdata": base64.b64encode(array.astype("<f8").tobytes()).decode()}


def portfolio(assets: int) -> Program:
    random = np.random.default_rng(1)
    exposures = random.normal(0, 0.03, (assets, 50))
    covariance = exposures @ exposures.T + np.diag(random.uniform(0.02, 0.2, assets))
    loss = -random.normal(0.005, 0.002, assets)
    problem: dict[str, object] = {
        "minimize": {"quadratic": {"Q": packed(covariance), "c": packed(loss)}},
        "variables": {"w": {"size": assets, "lower": 0}},
        "constraints": ["sum(w) == 1"],
    }
    rows = sparse.vstack([np.ones((1, assets)), -sparse.eye(assets)])
    return Program(f"Dense portfolio, {assets:,} assets", problem, covariance, loss, rows, np.eye(1, assets + 1)[0], 1)


def control(steps: int) -> Program:
    """A mass whose force and speed are limited follows a square wave."""
    target = np.sign(np.sin(np.arange(steps) / 30 + 0.1))
    problem: dict[str, object] = {
        "minimize": "sum(p[k]^2 - 2*r[k]*p[k] + 0.1*v[k]^2 + 0.01*u[k]^2 for k in range(n))",
        "variables": {
            "p": {"size": steps},
            "v": {"size": steps, "lower": -0.8, "upper": 0.8},
            "u": {"size": steps, "lower": -1, "upper": 1},
        },
        "data": {"r": packed(target), "n": steps},
        "constraints": [
            "p[0] == 0",
            "v[0] == 0",
            "p[k + 1] == p[k] + 0.1*v[k] for k in range(n - 1)",
            "v[k + 1] == v[k] + 0.1*u[k] for k in range(n - 1)",
        ],
    }
    one, before = sparse.eye(steps), sparse.eye(steps, k=-1)
    dynamics = sparse.bmat([[one - before, -0.1 * before, None], [None, one - before, -0.1 * before]])
    limited = sparse.eye(2 * steps, 3 * steps, k=steps)
    return Program(
        f"Control, {steps:,} steps",
        problem,
        sparse.diags(np.repeat([2, 0.2, 0.02], steps)),
        np.concatenate([-2 * target, np.zeros(2 * steps)]),
        sparse.vstack([dynamics, limited, -limited]),
        np.repeat([0, 0, 0.8, 1, 0.8, 1], steps),
        2 * steps,
    )


def lasso(samples: int, features: int) -> Program:
    """The peer gets X'X for free too, which suits it far better than a variable for each residual."""
    random = np.random.default_rng(2)
    x = random.normal(size=(samples, features))
    y = x @ (random.normal(size=features) * (random.random(features) < 0.1)) + random.normal(size=samples)
    penalty = 0.1 * samples
    problem: dict[str, object] = {
        "minimize": "sum((dot(X[i], w) - y[i])^2 for i in range(len(y))) - dot(y, y)"
        " + penalty*sum(abs(w[j]) for j in range(len(w)))",
        "variables": {"w": {"size": features}},
        "data": {"X": packed(x), "y": packed(y), "penalty": penalty},
    }
    one = sparse.eye(features)
    return Program(
        f"Lasso, {samples:,} samples of {features:,} features",
        problem,
        sparse.block_diag([2 * x.T @ x, 0 * one]),
        np.concatenate([-2 * x.T @ y, np.full(features, penalty)]),
        sparse.bmat([[one, -one], [-one, -one]]),
        np.zeros(2 * features),
        0,
    )


def run_clarabel(program: Program) -> tuple[float, float]:
    """Seconds of set-up and solve, and the objective."""
    p, a = sparse.triu(program.p, format="csc"), sparse.csc_matrix(program.a)
    cones = [clarabel.ZeroConeT(program.equalities), clarabel.NonnegativeConeT(len(program.b) - program.equalities)]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    began = time.perf_counter()
    solution = clarabel.DefaultSolver(p, program.q, a, program.b, cones, settings).solve()
    return time.perf_counter() - began, solution.obj_val


def programs() -> Iterator[Program]:
    for tenths in (1, 10):
        yield portfolio(200 * tenths)
        yield control(1000 * tenths)
        yield lasso(500 * tenths, 50 * tenths)


def measure() -> Iterator[Row]:
    with daemon() as ours:
        for program in programs():
            body = json.dumps(program.problem).encode()
            results = [ours.solve(body) for _ in range(3)]
            theirs, objective = min(run_clarabel(program) for _ in range(3))
            if not np.isclose(results[0]["objective"], objective, rtol=1e-6, atol=1e-7):
                raise RuntimeError(f"{program.name}: {results[0]['objective']}, but the peer has {objective}")
            seconds = min(result["seconds"]["setup"] + result["seconds"]["solve"] for result in results)
            yield Row(program.name, seconds, "s", "Clarabel", theirs)
