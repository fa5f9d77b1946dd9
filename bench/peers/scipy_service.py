"""SciPy's BFGS behind FastAPI, at its fastest: the formula and its gradient are written in, so it parses neither."""

from typing import Any

import numpy as np
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from scipy.optimize import minimize

BODY = '{"b":%.3f,"a":%.4f,"start":[%.4f,%.4f]}'


def rosenbrock(point: Any, a: float, b: float) -> tuple[float, Any]:
    x, y = point.tolist()
    gap = y - x * x
    return b * gap * gap + (a - x) ** 2, np.array([-4 * b * x * gap - 2 * (a - x), 2 * b * gap])


async def solve(request: Request) -> JSONResponse:
    problem = await request.json()
    found = minimize(rosenbrock, problem["start"], args=(problem["a"], problem["b"]), jac=True, method="BFGS")
    return JSONResponse({"success": bool(found.success), "objective": found.fun, "variables": found.x.tolist()})


app = FastAPI()
app.post("/v1/solve")(solve)
