"""Random problems, each built around its answer or small enough for the checker to search around one."""

import math

from cases import NAMES, Case

FAMILIES = {}


def family(make):
    FAMILIES[make.__name__] = make
    return make


def form(coefficients):
    return " + ".join(f"{a}*{name}" for a, name in zip(coefficients, NAMES, strict=False) if a) or "0*x"


def vector(rng, size, most=4):
    while not any(entries := [rng.randint(-most, most) for _ in range(size)]):
        pass
    return entries


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


def squares(centre):
    return " + ".join(f"({name} - {c})^2" for c, name in zip(centre, NAMES, strict=False))


def each(size, number):
    return dict.fromkeys(NAMES[:size], number)


def anywhere(rng, size):
    return rng.choice(({}, {name: rng.randint(-4, 4) / 2 for name in NAMES[:size]}))


@family
def support_of_a_ball(rng):
    n = rng.randint(2, 4)
    c, centre, radius = vector(rng, n), vector(rng, n), rng.randint(1, 5)
    row = rng.choice(((squares(centre), "<=", radius**2), (squares(centre), "==", radius**2)))
    return Case(form(c), [row], "optimal", dot(c, centre) - radius * math.hypot(*c), start=anywhere(rng, n))


@family
def vertex(rng):
    """Often degenerate, with more active rows than variables or a whole face of answers."""
    n = rng.randint(2, 4)
    x, normals = vector(rng, n), [vector(rng, n) for _ in range(rng.randint(1, n + 2))]
    weights = [rng.randint(0, 3) for _ in normals]
    c = [dot(weights, column) for column in zip(*normals, strict=True)]
    rows = [(form(a), rng.choice((">=", ">=", ">=", "==")), dot(a, x)) for a in normals]
    rows += [(form(a), "<=", dot(a, x) + rng.randint(1, 9)) for a in (vector(rng, n) for _ in range(2))]
    b = vector(rng, n)
    bend = rng.choice(("", f" + ({form(b)} - {dot(b, x)})^2", f" + cosh({form(b)} - {dot(b, x)}) - 1"))
    return Case(form(c) + bend, rows, "optimal", dot(c, x))


@family
def degenerate_minimum(rng):
    a, b, k = rng.randint(1, 3), rng.randint(1, 3), rng.choice((4, 6))
    row = rng.choice((("x + y", "==", a + b), ("x + y", ">=", a + b), ("x*y", "<=", a * b), ("x - y", "<=", 9)))
    return Case(f"(x - {a})^{k} + (y - {b})^{rng.choice((2, 4))}", [row], "optimal", 0, start=anywhere(rng, 2))


@family
def means(rng):
    """The arithmetic mean is at least the geometric."""
    n, level = rng.randint(2, 4), rng.randint(1, 5)
    total, product = " + ".join(NAMES[:n]), "*".join(NAMES[:n])
    objective, row, least = rng.choice(
        (
            (total, (product, ">=", level**n), n * level),
            (" ".join(f"- log({name})" for name in NAMES[:n]), (total, "<=", n * level), -n * math.log(level)),
            (" + ".join(f"{v}*log({v})" for v in NAMES[:n]), (total, "==", n * level), n * level * math.log(level)),
            (" ".join(f"- sqrt({name})" for name in NAMES[:n]), (total, "<=", n * level), -n * math.sqrt(level)),
        )
    )
    return Case(objective, [row], "optimal", least, lower=each(n, 0), start={v: rng.randint(1, 6) for v in NAMES[:n]})


@family
def distant_turn(rng):
    """It falls for a long way, and looks unbounded or level."""
    far = 10.0 ** rng.randint(3, 40)
    k = rng.randint(20, 600)
    objective, rows, least = rng.choice(
        (
            (f"x/{far} - log(x)", [], 1 - math.log(far)),
            (f"x^2/{far} - 2*x + (y - 1)^2", [("x + y", ">=", 0)], -far),
            ("-x - y", [("x^2 + y^2", "<=", 2 * far * far)], -2 * far),
            ("-log(x)", [("sqrt(x)", "<=", far)], -2 * math.log(far)),
            ("-y", [("y - exp(x)", "<=", 0), ("x", "<=", k // 4)], -math.exp(k // 4)),
            ("-x^3 + y^2", [("x + y", "<=", far), ("y", ">=", 0)], -(far**3)),
            ("1/x", [("x", "<=", far)], 1 / far),
        )
    )
    owed = abs(least) < 1e90  # Beyond, a row's multiplier can be too large to balance a second one.
    return Case(objective, rows, "optimal", least, owed, lower={"x": 0}, start={"x": 2}, moderate=False)


@family
def thin_wedge(rng):
    """Two rows that are nearly parallel, and meet far away."""
    tilt = 2.0 ** -rng.randint(10, 36)
    rows = [("x - y", ">=", 1), (f"x - {1 + tilt!r}*y", "<=", 0)]
    return Case(rng.choice(("y", "x - 1")), rows, "optimal", 1 / tilt, owed=tilt > 1e-6, moderate=False)


@family
def cycle_of_rows(rng):
    a, b, gap = rng.randint(-9, 9) * rng.choice((1, 100)), rng.randint(-9, 9), rng.choice((1, 0.01))
    rows = [("x - y", rng.choice(("<=", "==")), a), ("y - z", "<=", b), ("x - z", ">=", a + b + gap)]
    rows += rng.choice(([], [], [("x*y", "<=", 50)], [("x^2 - z", ">=", -7)]))
    objective = rng.choice(("x + y", "-z", "x^3", "-exp(y)", "(x - y)^2 - z", "abs(x) - 2*y", "x*y", "sin(x) + z"))
    return Case(objective, rows, "infeasible", start=anywhere(rng, 3))


@family
def separate_sets(rng):
    n = rng.randint(2, 3)
    centre, normal = vector(rng, n), vector(rng, n)
    gap = rng.choice((2, 0.1, 0.001))
    other = rng.choice(
        (
            (form(normal), ">=", dot(normal, centre) + math.hypot(*normal) * (1 + gap)),
            (squares([centre[0] + 2 + gap, *centre[1:]]), "<=", 1),
            (squares(centre), ">=", 1 + gap),
            (f"exp(x - {centre[0]})", "<=", math.exp(-1 - gap)),
        )
    )
    return Case(form(vector(rng, n)), [(squares(centre), "<=", 1), other], "infeasible", start=anywhere(rng, n))


@family
def open_cone(rng):
    n = rng.randint(2, 4)
    ray, rows = [rng.randint(1, 3) for _ in range(n)], []
    for _ in range(rng.randint(1, 3)):
        a = vector(rng, n)
        if rng.random() < 0.5:
            a = [entry * ray[0] for entry in a]
            a[0] -= dot(a, ray) // ray[0]
        rows.append((form(a), "==" if dot(a, ray) == 0 else ">=" if dot(a, ray) > 0 else "<=", sum(a)))
    across = f"{ray[1]}*x - {ray[0]}*y"
    objective = rng.choice(
        ("-x", "-log(1 + x)", "-sqrt(1 + y)", "-x*y", f"({across})^2 - y", f"abs({across}) - x", f"cosh({across}) - x")
    )
    return Case(objective, rows, "unbounded", lower=each(n, 0), start=each(n, 1))


@family
def tilted_trough(rng):
    """A row holds the point far up the side, where the slope along the trough is tiny beside the slope across it."""
    p, q, far = rng.randint(1, 9), rng.randint(1, 9), rng.randint(1, 9) * rng.choice((1, 32, 1024))
    across, tilt = f"{p}*x - {q}*y", rng.choice((0, 2.0**-10, 2.0**-16, 2.0**-22))
    objective, rows = f"({across})^2 + 3*({across}) - {tilt}*x", [(across, ">=", far)]
    if tilt:
        return Case(objective, rows, "unbounded", lower={"y": -far})
    return Case(objective, rows, "optimal", far**2 + 3 * far, lower={"y": -far}, moderate=False)


@family
def open_curve(rng):
    a = rng.randint(1, 5)
    objective, rows, owed = rng.choice(
        (
            ("-y", [(f"y - {a}*x^2", ">=", 0)], True),
            ("-x", [(f"y - {a}*x^2", ">=", 0)], False),
            ("-x", [("x*y", "==", a)], False),
            ("y - x", [("x*y", ">=", a)], True),
            ("-x", [("x^2 - y^2", "==", a)], False),
            (f"log(exp(x) + exp(y)) - {a + 1}*x", [], True),
            (f"sqrt(1 + (x - {a}*y)^2) - y", [], True),
            (f"log(x) + (y - {a})^2", [], True),
            (f"(x - pi*y)^2 - x/{a}", [], True),
        )
    )
    return Case(objective, rows, "unbounded", owed=owed, lower=each(2, 0), start={"x": rng.randint(1, 3), "y": 3})


@family
def never_attained(rng):
    a = rng.randint(1, 9)
    objective, rows = rng.choice(
        (
            ("(y + 1)^2", [("x*y", ">=", a)]),
            ("y", [("y - exp(-x)", ">=", 0)]),
            ("z", [("z - y", ">=", 0), ("x^2*y", ">=", a)]),
            (f"1/x + (y - {a})^2", [("x + y", ">=", 2)]),
            ("-atan(x + y)", [("x - y", "==", a)]),
            ("y - x", [("y^2 - x^2", ">=", a)]),
            (f"exp(-x) + abs(y - {a})", []),
            (f"sqrt({a} + x^2) - x", []),
            (f"sqrt({a} + x^2) - y", [("x - y", ">=", 0)]),
            ("y", [("x*y", "==", a)]),
        )
    )
    return Case(objective, rows, "unattained", owed=False, lower=each(3, 0), start=each(3, rng.randint(1, 3)))


def monomials(rng, n, terms, degree):
    def monomial():
        return "*".join([str(rng.choice((-3, -2, -1, 1, 2, 3))), *rng.choices(NAMES[:n], k=rng.randint(1, degree))])

    return " + ".join(monomial() for _ in range(terms))


@family
def polynomial_in_a_ball(rng):
    """The origin is feasible, and usually a saddle of some order."""
    n = rng.randint(2, 3)
    rows = [(squares([0] * n), "<=", 4), (monomials(rng, n, rng.randint(1, 2), 2), "<=", rng.choice((0, 1, 1)))]
    objective = monomials(rng, n, rng.randint(1, 4), 4)
    return Case(objective, rows, "optimal", lower=rng.choice(({}, {}, each(n, 0))), start=anywhere(rng, n))


@family
def polynomial_on_a_sphere(rng):
    n = rng.randint(2, 3)
    return Case(
        monomials(rng, n, rng.randint(1, 3), 4), [(squares([0] * n), "==", 1)], "optimal", start=anywhere(rng, n)
    )


@family
def polynomial_in_a_box(rng):
    n = rng.randint(1, 3)
    objective = monomials(rng, n, rng.randint(1, 4), 4)
    return Case(objective, [], "optimal", lower=each(n, rng.choice((-2, 0))), upper=each(n, 2), start=anywhere(rng, n))


@family
def start_at_a_trace(rng):
    """What an earlier calculation has left of 0 says nothing of a variable's size."""
    n = rng.randint(2, 3)
    rows = [(squares([0] * n), "<=", 4)]
    rows += rng.choice(([], [(f"y - {monomials(rng, 1, 1, 3)}", rng.choice(("==", "<=", ">=")), 0)]))
    objective = monomials(rng, n, rng.randint(1, 3), 4) + rng.choice(("", "", " + abs(y)", " + x*abs(x)"))
    start = {name: rng.choice((-1, 0, 1)) * 10.0 ** -rng.randint(9, 60) for name in NAMES[:n]}
    return Case(objective, rows, "optimal", lower=rng.choice(({}, {}, {"x": 0})), start=start)


def broken_line(rng, depth):
    if depth == 0:
        return f"{form(vector(rng, 2, 2))} + {rng.choice((0, 0, 1, -2))}"
    a, b = broken_line(rng, depth - 1), broken_line(rng, rng.randint(0, depth - 1))
    return rng.choice((f"abs({a})", f"-abs({a})", f"max({a}, {b})", f"min({a}, {b})", f"{a} + {b}"))


@family
def kinks_that_meet(rng):
    objective = broken_line(rng, 2) + rng.choice(("", " + x^2 + y^2", " + x*y"))
    rows = rng.choice(([], [(broken_line(rng, 1), "<=", rng.randint(0, 2))]))
    return Case(objective, rows, owed=False, lower=each(2, rng.choice((-3, 0))), upper=each(2, 3))


@family
def tip_of_a_norm(rng):
    """Two points are drawn to anchors, and to each other: they meet if the weight is at least the anchors' distance."""
    a, b, weight = vector(rng, 2), vector(rng, 2), rng.randint(1, 9)
    apart = math.dist(a, b)
    least = apart**2 / 2 if weight >= apart else weight * apart - weight**2 / 2
    objective = f"{squares(a + b)} + {weight}*sqrt((x - z)^2 + (y - w)^2)"
    rows = rng.choice(([], [("x + y - z - w", "==", 0)] if sum(a) == sum(b) else [("x + z", "<=", 20)]))
    return Case(objective, rows, "optimal", least, owed=False, start=anywhere(rng, 4))


@family
def nearly_semidefinite(rng):
    """A trough whose floor curves down, too faintly for the Hessian to show."""
    a, size, bend = rng.randint(1, 3), 10.0 ** rng.randint(7, 10), 10.0 ** -rng.randint(12, 19)
    rows = rng.choice(([], [("z - x", "==", 0)]))
    lower, upper = {"x": -size, "y": -size}, {"x": size, "y": size}
    return Case(f"(x - {a}*y)^2 - {bend}*x^2", rows, "optimal", -bend * size**2, False, lower, upper, moderate=False)


def formula(rng, depth):
    if depth == 0:
        return rng.choice(("x", "y", "x", "y", str(rng.randint(1, 3))))
    a, b = formula(rng, depth - 1), formula(rng, rng.randint(0, depth - 1))
    function = rng.choice(("exp", "log", "sqrt", "sin", "abs", "tanh", "atan"))
    return rng.choice((f"{function}({a})", f"({a})^2", *(f"({a} {sign} {b})" for sign in "+-*+-/"), f"max({a}, {b})"))


@family
def any_formula(rng):
    rows = [(f"{formula(rng, 2)} + x", rng.choice(("<=", ">=")), rng.randint(-2, 2)) for _ in range(rng.randint(0, 2))]
    start = {"x": rng.randint(1, 5) / 2, "y": rng.randint(1, 5) / 3}
    return Case(f"{formula(rng, 3)} + y", rows, owed=False, lower=each(2, -3), upper=each(2, 3), start=start)


@family
def cone_never_attained(rng):
    """A hyperbola, as a section of a cone."""
    a, b = rng.randint(1, 5), rng.randint(1, 4)
    rows = [(f"hypot({b}*x, y) - z", "<=", 0), ("y", rng.choice(("==", ">=")), a)]
    return Case(f"z - {b}*x", rows, "unattained", owed=False, start=anywhere(rng, 3))


@family
def choice_between_bowls(rng):
    """With a jump, so the best of a side may lie on its open edge."""
    test = f"{form(vector(rng, 2))} {rng.choice(('<', '<=', '>', '>='))} {rng.randint(-3, 3)}"
    sides = (f"{squares(vector(rng, 2))} + {rng.randint(0, 4)}" for _ in range(2))
    rows = rng.choice(([], [(form(vector(rng, 2)), "<=", rng.randint(0, 3))]))
    return Case(f"({next(sides)} if {test} else {next(sides)})", rows, owed=False, start=anywhere(rng, 2))


@family
def products_held_at_zero(rng):
    rows = [rng.choice((("x*y", "==", 0), ("x*y", "<=", 0), ("x*y + y*z", "<=", 0)))]
    objective = f"{squares(vector(rng, 3))} + ({form(vector(rng, 3, 1))})^2"
    return Case(objective, rows, "optimal", lower=each(3, 0), start=anywhere(rng, 3))


@family
def norm_beside_a_wave(rng):
    distance = f"{rng.randint(1, 5)}*sqrt({squares(vector(rng, 2, 2))})"
    wave = rng.choice(("sin(2*x + y)", "x*y/2", "cos(x)*y", "-abs(x - y)"))
    rows = rng.choice(([], [(f"sqrt({squares(vector(rng, 2, 1))})", rng.choice(("<=", ">=")), 2)]))
    return Case(f"{distance} + {wave}", rows, "optimal", lower=each(2, -4), upper=each(2, 4), start=anywhere(rng, 2))


@family
def kink_in_an_equality(rng):
    kink = rng.choice(("abs(x - 1)", "max(x, -2*x)", "min(x, 1)", "x*abs(x)", "abs(abs(x) - 1)"))
    return Case(squares(vector(rng, 2)), [(f"y - {kink}", "==", 0)], "optimal", start=anywhere(rng, 2))


@family
def edge_of_a_domain(rng):
    """No limit need describe it, and it follows no axis."""
    inner = rng.choice((f"{form(vector(rng, 2, 2))} + 5", "9 - x^2 - y^2", "y + 5 - x^2"))
    term = rng.choice((f"sqrt({inner})", f"({inner})^0.3", f"({inner})^1.5", f"({inner})*log({inner})"))
    rows = rng.choice(([], [], [(inner, ">=", 0)], [(form(vector(rng, 2)), "<=", 3)]))
    objective = f"{rng.randint(1, 9)}*{term} + {squares(vector(rng, 2))}"
    return Case(objective, rows, owed=False, start={"x": rng.randint(-2, 2) / 2, "y": rng.randint(-2, 2) / 2})


@family
def pole_at_a_limit(rng):
    """The objective falls without end towards a bound or a row, where the slope points out of the feasible set."""
    b = rng.randint(1, 9)
    gap, rows, upper = rng.choice(
        (
            (f"{b} - x", [], {"x": b}),
            (f"{b} - x", [("y^2 + y", "<=", 2)], {"x": b}),
            (f"{b} - x - y", [("x + y", "<=", b)], {}),
            (f"{b * b} - x^2 - y^2", [("x^2 + y^2", "<=", b * b)], {}),
        )
    )
    objective = f"{rng.choice((f'log({gap})', f'log({gap})', f'-1/({gap})'))} {rng.choice(('- y/8', '+ y^2/99'))} - x"
    lower, upper = {"x": 0, "y": 0}, {"y": 3} | upper
    return Case(objective, rows, "unbounded", owed=False, lower=lower, upper=upper, start={"x": 0.5, "y": 0.25})


@family
def singular_curve(rng):
    """At a cusp, a crossing or a lone point, the row has no gradient."""
    curve = rng.choice(
        ("y^2 - x^3", "y^2 - x^2 - x^3", "y^2 + x^2 - x^3", "x^3 + y^3 - 3*x*y", "y^2 - x^4", "x*y^2 - x^3")
    )
    rows = [(curve, rng.choice(("==", "<=", ">=")), 0)]
    objective = rng.choice((form(vector(rng, 2)), squares(vector(rng, 2, 2)), monomials(rng, 2, 2, 3)))
    return Case(objective, rows, owed=False, lower=each(2, -3), upper=each(2, 3), start=anywhere(rng, 2))


@family
def ratio_of_forms(rng):
    """The pole may lie inside the box."""
    above, below = (f"({form(vector(rng, 2))} + {rng.randint(-3, 9)})" for _ in range(2))
    ratio = f"{above}{rng.choice(('', '^2'))}/{below}"
    objective, rows = rng.choice(((ratio, []), (form(vector(rng, 2)), [(ratio, "<=", rng.randint(-2, 2))])))
    start = {"x": rng.randint(1, 5) / 7, "y": rng.randint(1, 5) / 11}
    return Case(objective, rows, owed=False, lower=each(2, rng.choice((0, -2))), upper=each(2, 2), start=start)


@family
def formula_on_a_surface(rng):
    rows = [(f"z - {formula(rng, 2)}", rng.choice(("==", "==", "<=")), 0)]
    objective = f"{formula(rng, 2)} + {rng.choice(('z', '-z', 'z^2', 'cos(z)', 'x*z', 'min(z, y)', 'hypot(z, x)'))} + y"
    start = {"x": rng.randint(1, 5) / 2, "y": rng.randint(1, 5) / 3}
    return Case(objective, rows, owed=False, lower=each(3, -3), upper=each(3, 3), start=start)
