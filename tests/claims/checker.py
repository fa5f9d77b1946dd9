"""Tests a result's claim by Python's own evaluation of the problem. It shares nothing with the solver."""

import cmath
import functools
import math
import random
import re

CLAIMS = ("optimal", "infeasible", "unbounded")
FUNCTIONS = {**vars(math), "abs": abs, "max": max, "min": min, "__builtins__": {}}
SMOOTH_FUNCTIONS = {**vars(cmath), "__builtins__": {}}
MET, TOLERANCE = 1e-6, 1e-8


@functools.lru_cache(maxsize=64)
def compiled(text):
    return compile(text.replace("^", "**"), "case", "eval")


def value(text, point):
    try:
        return float(eval(compiled(text), FUNCTIONS, point))
    except (ArithmeticError, ValueError, TypeError):
        return math.nan


def violation(row, point):
    text, comparison, number = row
    excess = value(text, point) - number
    return {"<=": excess, ">=": -excess, "==": abs(excess)}[comparison]


def slope(text, point, name):
    step = 1e-6 * max(abs(point[name]), 1e-3)
    ahead, behind = (value(text, point | {name: point[name] + move}) for move in (step, -step))
    return (ahead - behind) / (2 * step)


def smooth_slope(text, point, name):
    """By a complex step (Squire and Trapp 1998), which is exact where a difference would cancel."""
    step = 1e-100
    try:
        return complex(eval(compiled(text), SMOOTH_FUNCTIONS, point | {name: complex(point[name], step)})).imag / step
    except (ArithmeticError, ValueError):
        return math.nan


def size_of_terms(row, point):
    terms = sum(abs(slope(row[0], point, name) * point[name]) for name in point)
    return terms if math.isfinite(terms) else 0


def tolerance(row, point):
    """Beside the row's number and its terms."""
    return MET * max(1, abs(row[2])) + 1e-12 * size_of_terms(row, point)


def is_met_as_sent(sent, k, point):
    """Within the tolerance, both as it stands and beside its terms; or within a rounding of a shifted variable."""
    row = sent.rows[k]
    rounding = sum(abs(slope(row[0], point, name)) * math.ulp(sent.origin[name]) for name in point)
    within_tolerance = TOLERANCE * min(1 / sent.row_factors.get(k, 1), size_of_terms(row, point))
    return violation(row, point) <= max(min(8 * rounding, 1e-3), within_tolerance if sent.case.least else 0)


def is_feasible(sent, point):
    return all(
        violation(row, point) <= 0 or violation(row, point) <= tolerance(row, point) or is_met_as_sent(sent, k, point)
        for k, row in enumerate(sent.rows)
    )


def neighbours(case, point, distance, count):
    rng = random.Random(0)
    for _ in range(count):
        moves = {name: rng.choice((-1, 0, 1, rng.uniform(-1, 1))) for name in point}
        yield {
            name: min(max(x + distance * moves[name], case.lower.get(name, -math.inf)), case.upper.get(name, math.inf))
            for name, x in point.items()
        }


def project(rows, point):
    """On the first equality, by Newton's method."""
    for text, _, number in [row for row in rows if row[1] == "=="][:1]:
        for _ in range(4):
            slopes = {name: slope(text, point, name) for name in point}
            length = (value(text, point) - number) / (sum(s * s for s in slopes.values()) or math.inf)
            point = {name: x - length * slopes[name] for name, x in point.items()}
    return point


def feasible_values(case, point, distance, count):
    for other in neighbours(case, point, distance, count):
        other = project(case.rows, other)
        if all(violation(row, other) <= (1e-13 if row[1] == "==" else 0) for row in case.rows) and all(
            case.lower.get(name, x) <= x <= case.upper.get(name, x) for name, x in other.items()
        ):
            yield value(case.objective, other)


def has_better_point(case, point, distance, gain, count=60):
    """Than any feasible one within the tolerance of it."""
    least = min([value(case.objective, point), *feasible_values(case, point, TOLERANCE, 8)])
    return any(found < least - gain - 1e-11 * abs(least) for found in feasible_values(case, point, distance, count))


def is_singular(row, point):
    """Where an active row has no gradient, no multipliers exist."""
    return abs(violation(row, point)) < MET and all(abs(slope(row[0], point, name)) < MET for name in point)


def fault_of_multipliers(sent, point, result):
    multipliers, of_bounds = sent.multipliers(result)
    for row, y in zip(sent.rows, multipliers, strict=True):
        slack = -violation(row, point) > tolerance(row, point)
        if y != 0 and (slack or (row[1] != "==" and (y > 0) != (row[1] == ">="))):
            return f"a multiplier of {y} on {row}"
    if re.search(r"abs|max|min|sqrt|hypot|\^0| if ", " ".join([sent.case.objective, *(row[0] for row in sent.rows)])):
        return None
    if max(map(abs, multipliers), default=0) > 1e8 and any(is_singular(row, point) for row in sent.rows):
        return None
    for name in point:
        terms = [smooth_slope(sent.case.objective, point, name), -of_bounds[name]]
        terms += [-y * smooth_slope(row[0], point, name) for row, y in zip(sent.rows, multipliers, strict=True) if y]
        rounding = (
            1e-8
            * (abs(value(sent.case.objective, point)) + 10 * max(map(abs, point.values())))
            / max(abs(point[name]), 1e-3)
        )
        allowed = max(1e-4 * max(1, *map(abs, terms)) + rounding, TOLERANCE * sent.unit[name] / sent.factor)
        if abs(sum(terms)) > allowed:
            return f"the multipliers leave a slope of {sum(terms)} in {name}"
    return None


def fault_of_optimum(sent, point, result):
    case = sent.case
    if " if " in case.objective:  # Undoing the disguise may have rounded the point across a jump.
        point = min([point, *neighbours(case, point, 1e-9, 30)], key=lambda other: value(case.objective, other))
    found = value(case.objective, point)
    if not math.isclose(result["objective"] / sent.factor, found, rel_tol=1e-6, abs_tol=1e-6):
        return f"the objective there is {found}"
    if case.least is not None and not math.isclose(found, case.least, rel_tol=1e-6, abs_tol=1e-6):
        return f"{found} is not the least, {case.least}"
    # What the rows' residuals are worth.
    slack = 2 * sum(
        abs(y * violation(row, point)) for row, y in zip(sent.rows, sent.multipliers(result)[0], strict=True)
    )
    if case.least is None and all(has_better_point(case, point, h, h**5 + slack) for h in (2e-3, 1e-2, 4e-4)):
        return "better points lie next to it"
    if result["scope"] == "global" and any(has_better_point(case, point, h, 1e-6, 20) for h in (0.5, 3)):
        return "it is not global"
    return fault_of_multipliers(sent, point, result)


def fault_of_conflict(sent, point, result):
    if result["scope"] == "global" and sent.case.truth not in ("infeasible", "unknown"):
        return "it is feasible"
    here = [max(violation(row, point), 0) for row in sent.rows]

    def lessens(other, share):
        there = [max(violation(row, other), 0) for row in sent.rows]
        return all(after <= share * before for after, before in zip(there, here, strict=True))

    if result["scope"] == "global":
        feasible = any(lessens(other, 0) for h in (0, 1, 5) for other in neighbours(sent.case, point, h, 30))
        return "it is feasible" if feasible else None
    falls = all(any(lessens(other, 1 - h * h) for other in neighbours(sent.case, point, h, 40)) for h in (1e-2, 1e-3))
    return "the violation falls nearby" if falls else None


def fault(sent, result):
    """What is false in the result, or None."""
    status, case = result["status"], sent.case
    if re.search(r"\bas ,|\bas \.", result["message"]):
        return "the message names nothing"
    if status not in CLAIMS:
        return None
    point = sent.point(result)
    if status == "infeasible":
        return fault_of_conflict(sent, point, result)
    if case.truth not in (status, "unknown"):
        return f"the truth is {case.truth}"
    if not (is_feasible(sent, point) and result["objective"] is not None):
        return "the point is not feasible"
    return fault_of_optimum(sent, point, result) if status == "optimal" else None
