"""Value and gradient, beside hand-written C and CasADi."""

import subprocess
from collections.abc import Iterator

import casadi
import numpy as np

from bench.table import Row
from bench.timing import best_of

SIZE, ROWS = 10_000, 100_000  # As in bench/programs/evaluator.c.


def casadi_seconds(x: casadi.SX, objective: casadi.SX) -> float:
    """One call through CasADi's buffers, which cost next to nothing."""
    function = casadi.Function("f", [x], [objective, casadi.densify(casadi.gradient(objective, x))])
    buffer, call = function.buffer()
    point, value, gradient = 0.7 + 0.5 * np.sin(np.arange(x.numel())), np.zeros(1), np.zeros(x.numel())
    buffer.set_arg(0, point.data)
    buffer.set_res(0, value.data)
    buffer.set_res(1, gradient.data)
    return best_of(100, call)


def casadi_rosenbrock() -> float:
    x = casadi.SX.sym("x", SIZE)
    return casadi_seconds(x, casadi.sum1(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)) / (SIZE - 1)


def casadi_fit() -> float:
    x, times = casadi.SX.sym("x", 3), 5 * np.arange(ROWS) / ROWS
    observed = 2 * np.exp(-1.3 * times) + 0.5 + 0.01 * np.sin(np.arange(ROWS))
    return casadi_seconds(x, casadi.sumsqr(x[0] * casadi.exp(-x[1] * casadi.DM(times)) + x[2] - observed)) / ROWS


def measure() -> Iterator[Row]:
    lines = subprocess.run(["build/bench/evaluator"], capture_output=True, text=True, check=True).stdout.splitlines()
    term = {name: 1e-9 * float(nanoseconds) for name, nanoseconds, _ in map(str.split, lines)}
    setup = {name: 1e-3 * float(milliseconds) for name, _, milliseconds in map(str.split, lines)}
    work, by_hand = "value and gradient a term, chained Rosenbrock n = 10,000", term["rosenbrock_by_hand"]
    yield Row(f"{work}, sum", term["rosenbrock_sum"], peer="C at -O2", theirs=by_hand, target="0.77x")
    yield Row(f"{work}, flat", term["rosenbrock_flat"], peer="C at -O2", theirs=by_hand, target="0.77x")
    yield Row(f"{work}, polynomial", term["rosenbrock_polynomial"], peer="C at -O2", theirs=by_hand)
    yield Row(f"{work}, sum", term["rosenbrock_sum"], peer="CasADi", theirs=casadi_rosenbrock(), target="10x")
    work = "value and gradient a row, exponential fit to 100,000 rows"
    yield Row(work, term["fit_sum"], peer="C at -O2", theirs=term["fit_by_hand"], target="0.77x")
    yield Row(work, term["fit_sum"], peer="CasADi", theirs=casadi_fit(), target="10x")
    for form in ("sum", "flat", "polynomial"):
        yield Row(f"compiling chained Rosenbrock n = 10,000, {form}", setup[f"rosenbrock_{form}"])
