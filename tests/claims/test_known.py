"""Small problems with one right answer, each of a kind that tempts a solver into a false claim or poor advice."""

import math
import random
import unittest

from test_claims import solve

POSITIVE = {"start": 1, "lower": 0}
FREE = {"start": 0}
UNIX = [1.7e9 + 60 * k for k in range(5)]
PULLED = "(a - 1)^2 + (b - 2)^2 + (c - 2)^2 + (d - 4)^2 + 5*sqrt((a - c)^2 + (b - d)^2)"
ENTROPY = "sum(n[j]*(g[j] + log(n[j])) for j in range(len(g)))"
GIBBS = "sum(n[j]*(g[j] + log(n[j]/sum(n))) for j in range(len(g)))"


def problem(objective, *rows, **more):
    return {"minimize": objective} | ({"constraints": rows} if rows else {}) | more


def fit(model, t, y, **more):
    return problem(f"sum(({model} - y[i])^2 for i in range(len(t)))", data={"t": t, "y": y}, **more)


def one(sent):
    return solve([sent])[0]


def within(size):
    return {"start": 0, "lower": -size, "upper": size}


OPTIMA = [
    (problem("(x - 3)^2", "x <= 1e20"), 0),
    (
        problem(
            "sum((a + (1 - a)*exp(-b*t) - y)^2)/100",
            "b - a*b >= 0.1",
            variables={"a": {"start": 0.5, "lower": 0.3}, "b": {"start": 8, "lower": -3}},
            data={"t": [2, 3, 4, 6, 8], "y": [0.6, 0.53, 0.51, 0.5, 0.5]},
        ),
        1.518e-6,
    ),
    (problem("x^2 - abs(x)", "x <= 5"), -0.25),
    (problem("-exp(x)", "x <= 300"), -math.exp(300)),
    (problem("-y", "y <= exp(x) + 1", "x <= 60"), -math.exp(60)),
    (problem("x^2", variables={"x": {"lower": 6e23}}), 3.6e47),
    (problem("x + y - 5450000", "(x - 450000)^2 + (y - 5000000)^2 <= 2"), -2),
    (problem("-x*y^2*z", "x^2 + y^2 + z^2 <= 4", "x*y >= 0"), -2),
    (problem("-3*x", "(x/1000)^2 + (y/10)^2 == 1"), -3000),
    (problem("(x - 2)^2 + (z + 5)^2", "x^2 <= 0.36*z^2", variables={"x": FREE, "z": POSITIVE}), 29),
    (problem(GIBBS, "sum(n) == 1", variables={"n": {"size": 2} | POSITIVE}, data={"g": [0, 80]}), 0),
    (problem(GIBBS, "sum(n) == 1", variables={"n": {"size": 2} | POSITIVE}, data={"g": [75.3, 17]}), 17),
    (problem(ENTROPY, "sum(n) == 1", variables={"n": {"size": 2} | POSITIVE}, data={"g": [75.3, 17]}), 17),
    (problem(ENTROPY, "sum(n) == 1", variables={"n": {"size": 3} | POSITIVE}, data={"g": [83.4, 1.6, 19.2]}), 1.6),
    (problem("x - log(x - 0.1)", variables={"x": {"start": 0, "lower": 0}}), 1.1),
    (problem("-log(x) - log(0.001 - x)", variables={"x": {"start": 0, "lower": 0}}), -2 * math.log(0.0005)),
    (problem("cos(x + 2*pi) + y^2", variables={"x": {"start": 0, "lower": 0, "upper": 4}, "y": 0}), -1),
    (problem("1 - (x/100)^2*y^2 + y^4", variables={"x": within(100), "y": within(1)}), 0.75),
    (problem("sum(x[i]^4 for i in range(300)) - 2*x[191]^4", variables={"x": {"size": 300} | within(1)}), -1),
    (fit("sqrt(D*t[i])", [0, 1, 4, 9], [0, 2, 4, 6], variables={"D": POSITIVE}), 0),
    (fit("t[i]^n/(K^n + t[i]^n)", [0, 1, 2, 4], [0, 0.2, 0.5, 0.8], variables={"n": POSITIVE, "K": POSITIVE}), 0),
    (problem("x^2 + (y - 4)^2", "y == x*abs(x)", "x + y <= 1e7", variables={"x": 0, "y": 0}), 3.75),
    (problem("3*x^3", "y == -x^3", "x >= -1", variables={"x": 0, "y": 0}), -3),
    (problem("-2*z^3*y", "x^2 + y^2 + z^2 == 1", variables={"x": 0, "y": 0, "z": -1}), -3 * math.sqrt(3) / 8),
    (
        problem(
            "1e-6*(x/0.01)*(z/1e4)",
            "1e-7*(z/1e4 - (x/0.01)^2) == 0",
            variables={"x": within(0.03) | {"start": 0.01}, "z": within(3e4)},
        ),
        -3e-6 * math.sqrt(3),
    ),
    (problem("-x^2", "x*y^2 == x^3", variables={"x": within(3), "y": within(3)}), -9),
    (problem("-2*(x/1e-5)*(y/1e3)", "(x/1e-5)^2 + (y/1e3)^2 <= 4", variables={"x": POSITIVE | FREE, "y": -1e-39}), -4),
    (
        problem("6*x + 12*y - 12*z", "x + 2*y - 2*z >= -4", "y + z >= 3", "2*y + 2*z <= 4*x + 1", "x + y + z <= 1e100"),
        -24,
    ),
    (
        problem(
            "(x - 4999998)^2 + (y - 1)^2 + (z - 1020)^2 + (z - 1024 - y)^2",
            "(x - 5000000)*y <= 0",
            variables={"x": {"start": 5000001, "lower": 5e6}, "y": POSITIVE, "z": {"start": 1024, "lower": 1024}},
        ),
        20.5,
    ),
    (
        problem(
            "sqrt((x - 1)^2 + (y - 1)^2) - abs(x - y)",
            "x + y^2 <= 1e10",
            variables={"x": within(4) | {"start": 0.5}, "y": within(4) | {"start": 0.5}},
        ),
        math.sqrt(34) - 8,
    ),
    (
        problem(
            "0.1*(-3*(x/0.01)*(y/0.01) + (x/0.01)*abs(x/0.01))",
            "0.001*((x/0.01)^2 + (y/0.01)^2 + z^2) <= 0.004",
            variables={"x": {"start": 0, "lower": 0}, "y": -1e-34, "z": 0},
        ),
        0.2 * (1 - math.sqrt(10)),
    ),
]

NO_MINIMUM = [
    problem(
        "1e-7*(y/100)",
        "1e8*(y/100 - exp(-(x/10))) >= 0",
        variables={"x": POSITIVE | {"start": 30}, "y": POSITIVE | {"start": 300}},
    ),
    problem(
        "1e-6*(z/1e-8 - 4*(x/0.001))",
        "1e-5*(hypot(4*(x/0.001), y/1e-5) - z/1e-8) <= 0",
        "1e8*(y/1e-5) >= 2e8",
        variables={"x": 0, "y": 0, "z": 0},
    ),
    problem("y", "x*y >= 100", variables={"x": POSITIVE, "y": POSITIVE}),
    problem("y - x", "y^2 - x^2 >= 3", variables={"x": POSITIVE, "y": POSITIVE}),
    problem("z", "z >= y", "x^2*y >= 1", variables={"x": POSITIVE, "y": POSITIVE, "z": POSITIVE}),
    problem("y", "y + 300 >= exp(-x)", variables={"x": POSITIVE, "y": {"start": 0, "lower": -300}}),
    problem("sqrt(4 + x^2) - x", "x^2 >= -1"),
    problem("x^2", "log(abs(x) - 1) <= 2", variables={"x": 3}),
    problem("exp(-x) + (y - 1)^2", variables={"x": 800, "y": 0}),
    problem("tanh(x) + y^2", variables={"x": -800, "y": 1}),
    problem("exp(-x) + y", "y >= z^2", variables={"x": {"start": 1e6, "lower": 1.5}, "y": 1, "z": 1}),
]

# Each may end without a claim, but not with one at a higher value than this.
ROUNDED = [
    (
        problem(
            "sqrt(x + y) + y",
            "max(x, y) + 2*x <= 2",
            "max(3, y) + x >= 1",
            variables={"y": within(3) | {"start": 2 / 3}, "x": within(3) | {"start": 1}},
        ),
        -0.666,
    ),
    (
        problem(
            "6*sqrt(2*(x + 300) + 2*(y - 1024) + 5) + (x + 300)^2 + (y - 1024 - 1)^2",
            "2*(x + 300) + 2*(y - 1024) + 5 >= 0",
            variables={"x": -299.5, "y": 1024.5},
        ),
        6.1251,
    ),
    (problem("x^2 - 2e9*x + 1e18 + (y - 1)^2 + y^4", "x - y == 1e9", variables={"x": 1e9, "y": 0}), 1),
    (
        fit("a + b*t[i] + c*t[i]^2", [1.7e9 + k for k in (1, 1, 3, 2, 5, 6)], [0.95, 0.95, 1.14, 1.35, 1.82, 3.72])
        | {"constraints": ["c <= 0"]},
        1.4,
    ),
    (
        fit(
            "a*exp(b*t[i]) - a + c*t[i]",
            [1, 2, 1.5, 2, 2.5],
            [1.108, 1.187, 1.134, 1.979, 1.235],
            variables={"a": 1e4, "b": 1e-7, "c": 0},
        ),
        0.415163,
    ),
]


class Known(unittest.TestCase):
    def test_optima(self):
        for sent, least in OPTIMA:
            with self.subTest(sent):
                result = one(sent)
                self.assertEqual(result["status"], "optimal")
                self.assertTrue(math.isclose(result["objective"], least, rel_tol=1e-7, abs_tol=1e-7), result)

    def test_no_claim_rests_on_a_point_where_something_is_not_finite(self):
        root = problem("sqrt((x - 5e6)*(x - 5e6) - (x - 5e6))", variables={"x": 5000002})
        self.assertGreaterEqual(one(root)["variables"]["x"], 5000001)
        ratio = problem("y/max(0, y) + y", "x^2 + 2*x - y <= 1", variables={"x": 1, "y": within(3) | {"start": 4 / 3}})
        self.assertGreater(one(ratio)["variables"]["y"], 0)

    def test_a_pole_excuses_no_violation(self):
        x, y = within(0.003) | {"start": 0.0025}, within(3 * 1e-8) | {"start": 1e-8}
        sent = problem(
            "(x/0.001)^3 + y/1e-8", "exp(x/0.001)/(x/0.001 - y/1e-8) + x/0.001 <= -2", variables={"x": x, "y": y}
        )
        self.assertLess(one(sent)["infeasibility"], 1e-8)

    def test_a_faint_ray_is_found_far_up_the_side_of_a_trough(self):
        across = "(3*x - 8*(y/10))"
        variables = {"x": 0, "y": {"start": 0, "lower": -20480}}
        sent = problem(f"0.01*({across}^2 + 3*{across} - x/2^22)", f"0.1*{across} >= 204.8", variables=variables)
        self.assertEqual(one(sent)["status"], "unbounded")

    def test_the_edge_of_a_domain_is_no_conflict_in_any_unit(self):
        x, y = within(3 * 1e-8) | {"start": 1e-8}, within(3e8) | {"start": 1e8}
        sent = problem(
            "1e-8*(sin((x/1e-8)*(x/1e-8))*(y/1e8) + y/1e8)",
            "100*(sqrt(x/1e-8 - y/1e8) + x/1e-8) <= 0",
            variables={"x": x, "y": y},
        )
        self.assertNotEqual(one(sent)["status"], "infeasible")

    def test_crossing_branches_are_polled_though_the_objective_has_no_size(self):
        sent = problem(
            "1e5*((x/1e-4)*(y/1e6) - 3*(x/1e-4)*(x/1e-4))",
            "1e-6*((x/1e-4)*(y/1e6)^2 - (x/1e-4)^3) == 0",
            variables={"x": within(3e-4), "y": within(3e6)},
        )
        self.assertLess(one(sent)["objective"], -1.79e6)

    def test_a_pole_that_rounding_moves_just_past_its_bound(self):
        variables = {"x": {"start": 5e-6, "lower": 0, "upper": 5e-5}, "y": {"start": 2.5e-9, "lower": 0, "upper": 3e-8}}
        sent = problem(
            "1e-8*(log(5 - x/1e-5) - (y/1e-8)/8 - x/1e-5)", "1e7*((y/1e-8)^2 + y/1e-8) <= 2e7", variables=variables
        )
        self.assertEqual(one(sent)["status"], "unbounded")

    def test_a_faint_slope_is_followed_to_its_bound(self):
        sent = problem(
            "1e-8*max(max(x/0.1, -2*(x/0.1) - 2*(y/1000) - 2), x/0.1 - y/1000 - 2)",
            "1e-8*(x/0.1 - y/1000 - 2*(x/0.1) - 2*(y/1000) - 2) <= 2e-8",
            variables={"x": {"lower": -0.3, "upper": 0.3}, "y": {"lower": -3000, "upper": 3000}},
        )
        self.assertAlmostEqual(one(sent)["objective"] * 1e8, -8 / 3)

    def test_a_conflict_is_found_though_rounding_hides_it_far_along_a_ray(self):
        sent = problem("(2*x + 2*y + 2*z - 2)^2 - x - 2*y + z", "-3*x - 2*z <= 8000", "-3*x - 2*z >= 8001")
        self.assertEqual(one(sent)["status"], "infeasible")

    def test_an_infimum_that_no_point_attains(self):
        for sent in NO_MINIMUM:
            with self.subTest(sent):
                self.assertEqual(one(sent)["status"], "stalled")

    def test_rounding_excuses_no_worse_point(self):
        for sent, highest in ROUNDED:
            with self.subTest(sent):
                result = one(sent)
                self.assertTrue(result["status"] != "optimal" or result["objective"] <= highest, result)

    def test_a_slope_that_cancels_to_zero_is_not_trusted(self):
        variables = {"x": {"start": 1, "lower": 0, "upper": 2}, "y": {"start": 1, "lower": 1, "upper": 1}}
        result = one(problem("(1e19*y + 1)*x - 1e19*y*x", variables=variables))
        self.assertTrue(result["status"] != "optimal" or result["variables"]["x"] == 0, result)

    def test_rows_that_were_met_on_the_way_are_not_infeasible(self):
        result = one(problem("-x + y^2", "sin(3*x) + 0.1*x^2 <= -0.9", variables={"x": 3, "y": 0}))
        self.assertNotEqual(result["status"], "infeasible")

    def test_a_fit_from_a_distant_start_is_tried_another_way(self):
        y = [1.446, 1.225, 1.158, 1.402, 3.476, 3.994]
        result = one(fit("a*t[i]/(b + t[i]) + c", [1, 2, 1.5, 4, 5, 6], y, variables={"a": 1e7, "b": 1, "c": -1e4}))
        self.assertEqual(result["status"], "optimal")

    def test_kinks_that_cancel_are_solved_as_written(self):
        """Huber's loss, which is smooth."""
        residual = "(a + b*t[i] - y[i])"
        loss = f"sum(min({residual}^2, 1) + 2*max(abs({residual}) - 1, 0) for i in range(5))"
        data = {"t": [-0.27, -0.11, 2.03, -1.07, -1.01], "y": [0.32, -1.56, 6.06, -3.8, -1.43]}
        self.assertEqual(one(problem(loss, data=data))["status"], "optimal")

    def test_a_shallow_dip_of_the_violation_is_left(self):
        """The rows are those of Hock and Schittkowski's problem 20."""
        rows = "x + y^2 >= 0", "y + x^2 >= 0", "x^2 + y^2 >= 1"
        for y in (-0.5, -0.9, -2):
            variables = {"x": {"start": -0.5, "lower": -0.5, "upper": 0.5}, "y": y}
            result = one(problem("100*(y - x^2)^2 + (1 - x)^2", *rows, variables=variables))
            self.assertEqual(result["status"], "optimal")

    def test_a_rounded_zero_sets_no_unit(self):
        """Coefficients such as cos(pi/2) must cost no more than the zeros that they stand for."""

        def iterations(zero):
            rng = random.Random(0)

            def linear():
                return " + ".join(f"{zero if rng.random() < 0.3 else rng.gauss(0, 1)}*x[{j}]" for j in range(6))

            box = {"x": {"size": 6, "lower": -10, "upper": 10}}
            results = solve(
                [problem(linear(), *(f"{linear()} <= 1" for _ in range(12)), variables=box) for _ in range(30)]
            )
            self.assertEqual({result["status"] for result in results}, {"optimal"})
            return sum(result["iterations"] for result in results)

        for zero in (math.cos(math.pi / 2), 1e-100):
            self.assertLess(iterations(zero), 1.3 * iterations(0))

    def test_a_contradiction_is_not_a_ray(self):
        result = one(problem("x", "3*x - 2*y <= 2", "3*x - 2*y >= 3"))
        self.assertEqual((result["status"], result["scope"]), ("infeasible", "global"))

    def test_unbounded_returns_a_feasible_point(self):
        result = one(problem("-x", "y >= x^2 + 1"))
        self.assertEqual((result["status"], result["infeasibility"]), ("unbounded", 0))

    def test_the_tip_of_a_norm_is_solved_or_named(self):
        for start in (0, 0.5, 1, 2):
            result = one(problem(PULLED, variables={"a": start, "b": 0.5, "c": 0.5, "d": 1.5}))
            if result["status"] == "optimal":
                self.assertAlmostEqual(result["objective"], 2.5)
            else:
                self.assertRegex(result["message"], "tip of")

    def test_standard_errors_in_raw_units(self):
        y = [1.0, 1.3, 1.2, 1.7, 1.6]
        centred, raw = (
            one(fit("a + b*t[i]", t, y, options={"covariance": True})) for t in ([s - UNIX[2] for s in UNIX], UNIX)
        )
        self.assertAlmostEqual(raw["standard_errors"]["b"] / centred["standard_errors"]["b"], 1, 5)

    def test_a_parabola_in_raw_units_is_solved_or_refused(self):
        y = [4.1, 0.9, 0.2, 1.2, 3.8]
        centred, raw = (one(fit("a + b*t[i] + c*t[i]^2", t, y)) for t in ([s - UNIX[2] for s in UNIX], UNIX))
        if raw["status"] == "optimal":
            self.assertAlmostEqual(raw["objective"], centred["objective"], 3)
        else:
            self.assertRegex(raw["message"], "[Cc]entre")

    def test_an_inactive_multiplier_is_exactly_zero(self):
        result = one(problem("(x - 3)^2 + (y - 4)^2", "x^2 + y^2 <= 1", "x >= 0.599"))
        self.assertAlmostEqual(result["multipliers"][0], -4)
        self.assertEqual(result["multipliers"][1], 0)

    def test_advice_names_the_variable_that_has_no_limit(self):
        result = one(problem("exp(-x) + y", variables={"x": FREE, "y": {"start": 1, "lower": 0, "upper": 2}}))
        self.assertRegex(result["message"], "levels off as x increases,")

    def test_the_iteration_limit_only_cuts_the_work_short(self):
        """An obstacle problem, which `auto` hands to a second method."""
        energy = "sum((u[i + 1] - u[i])^2 for i in range(2999)) + u[0]^2 + u[2999]^2 + 1e-5*sum(u)"
        sent = problem(energy, variables={"u": {"size": 3000, "lower": -1}})
        whole = one(sent)
        self.assertEqual((whole["status"], whole["method"]), ("optimal", "interior_point"))
        for limit in (whole["iterations"], 799, 800):
            result = one(sent | {"options": {"max_iterations": limit}})
            self.assertEqual((result["status"], result["variables"]), ("optimal", whole["variables"]))
        cut = one(sent | {"options": {"max_iterations": 10}})
        self.assertEqual((cut["status"], cut["iterations"]), ("iteration_limit", 10))

    def test_a_dropped_multiplier_leaves_no_rounding_to_hide_a_slope_in(self):
        objective = "0.01*((x/1e5 - 2)^2 + (y/100 - 1)^2 + (z/1e5 - 4)^2 + (x/1e5 - z/1e5)^2)"
        row = "100000000.0*((x/100000.0)*(y/100.0) + (y/100.0)*(z/100000.0)) <= 0"
        result = one(problem(objective, row, variables=dict.fromkeys("xyz", {"start": 0, "lower": 0})))
        self.assertEqual((result["status"], result["scope"]), ("optimal", "local"))

    def test_a_start_that_is_zero_but_for_rounding_is_left_like_zero(self):
        """The origin is a saddle of each, and f is level to rounding far beyond the size of the start."""
        for size in (1e-10, 1e-20, 1e-40, 1e-100):
            start = dict.fromkeys("xy", size)
            for sent, least in (
                (problem("x^2 + (x^2 - 4)^2 + y^2", variables=start), 3.75),
                (problem("(x*y - 4)^2 + x^2 + y^2", variables={"x": size, "y": 0}), 7),
                (problem("x^2 + (y - 4)^2", "y == x*a", "a == x", "a + x >= 0", variables=start | {"a": size}), 3.75),
            ):
                with self.subTest(sent):
                    result = one(sent)
                    self.assertEqual(result["status"], "optimal")
                    self.assertAlmostEqual(result["objective"], least, 6)

    def test_a_row_that_is_not_convex_does_not_pin_a_global_optimum(self):
        """The slope is within tolerance at the start, so the row's multiplier may be taken for 0."""
        row = "10.0*((y/1000.0) - (x/1e-05)*abs((x/1e-05))) == 0"
        result = one(problem("1e-06*((x/1e-05)^2 + (y/1000.0 + 3)^2)", row, variables={"x": 0, "y": 0}))
        self.assertEqual((result["status"], result["scope"]), ("optimal", "local"))
        self.assertAlmostEqual(result["objective"] * 1e6, 2.75)

    def test_an_inflection_whose_gain_is_lost_in_rounding_is_left(self):
        x, y, z = "(x/1e7)", "(y/1e8)", "(z/100)"
        box = {name: {"lower": -end, "upper": end} for name, end in (("x", 2e7), ("y", 2e8), ("z", 200))}
        objective = f"1e7*(3*{x}*{z} + 3*{z}*{x}*{y} + 3*{x}*{x}*{y} + {y}*{y}*{y}*{z})"
        self.assertAlmostEqual(one(problem(objective, variables=box))["objective"] / 1e7, -28)

    def test_a_crossing_of_branches_is_left_by_the_one_that_falls(self):
        box = {name: {"start": start, "lower": -3, "upper": 3} for name, start in (("x", 1), ("y", -1.5))}
        result = one(problem("(x - 2)^2 + (y - 2)^2", "x*y^2 - x^3 == 0", variables=box))
        self.assertEqual(result["status"], "optimal")
        self.assertLess(result["objective"], 4.001)

    def test_a_cusp_is_left_though_the_objective_there_is_not_quite_zero(self):
        box = {"x": {"lower": -3e-07, "upper": 3e-07}, "y": {"lower": -30000, "upper": 30000}}
        row = "0.001*((y/10000.0)^2 - (x/1e-07)^3) == 0"
        result = one(problem("1000.0*(1*(y/10000.0) + 2*(y/10000.0))", row, variables=box))
        self.assertAlmostEqual(result["objective"], -9000)
