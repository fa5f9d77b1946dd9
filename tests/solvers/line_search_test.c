/* The line-search methods, against steps worked by hand. */
#include "linalg/polynomial.h"
#include "tests/solvers/solving.h"

/* At the start, g = (2, 4) and H = diag(1, 4): g'g = 20 and g'Hg = 68. */
#define BOWL .objective = "x^2/2 + 2*y^2", .size = 2, .start = NUMBERS(2, 1)

static void assert_at(const event *at, double x, double y) {
    assert_close(at->x[0], x, 1e-12);
    assert_close(at->x[1], y, 1e-12);
}

TEST(a_fixed_step_is_the_learning_rate) {
    const solution *s = solve_to(
        NADIR_OPTIMAL, BOWL, .options = {.method = NADIR_GRADIENT_DESCENT, .line_search = NADIR_FIXED, .step = 0.1});
    assert_at(&s->events[1], 1.8, 0.6);
    assert_at(&s->events[2], 1.62, 0.36);
    assert_close(s->events[1].progress.step_size, 0.1, 0);
    assert_close(s->events[1].progress.step_norm, sqrt(0.2), 1e-12);
}

TEST(armijo_halves_until_the_decrease_suffices) {
    /* f is 4 at the start, 18 at length 1 and 2.5 at length 1/2. */
    const solution *s =
        solve_to(NADIR_OPTIMAL, BOWL, .options = {.method = NADIR_GRADIENT_DESCENT, .line_search = NADIR_ARMIJO});
    assert_at(&s->events[1], 1, -1);
}

static const nadir_method FIRST_ORDER[] = {NADIR_GRADIENT_DESCENT, NADIR_DFP, NADIR_BFGS, NADIR_LBFGS};

TEST_EACH(the_first_exact_step_is_steepest_descent, LENGTH(FIRST_ORDER)) {
    const solution *s =
        solve_to(NADIR_OPTIMAL, BOWL, .options = {.method = FIRST_ORDER[_i], .line_search = NADIR_EXACT});
    assert_at(&s->events[1], 24.0 / 17, -3.0 / 17); /* The length is 20/68. */
}

/* After a step of 0.1, s = -(0.2, 0.4), y = -(0.2, 1.6) and W0 = (17/65) I. The formulas 6.15 and 6.17 of Nocedal and
 * Wright, in fractions, give these second points. */
TEST(the_updates_are_those_of_the_textbook) {
    const struct {
        nadir_method method;
        double x, y;
    } cases[] = {{NADIR_DFP, 1237221.0 / 718250, 189324.0 / 359125},
                 {NADIR_BFGS, 18981.0 / 11050, 2916.0 / 5525},
                 {NADIR_LBFGS, 18981.0 / 11050, 2916.0 / 5525}};
    for (size_t k = 0; k < LENGTH(cases); k++) {
        const solution *s = solve_to(NADIR_ITERATION_LIMIT, BOWL,
                                     .options = {.method = cases[k].method, .step = 0.1, .max_iterations = 2});
        assert_at(&s->events[2], cases[k].x, cases[k].y);
    }
}

#define COUPLED                                                                                                        \
    .objective = "2*x^2 + 3*y^2 + z^2 + 5*w^2 + x*y - y*z + 2*z*w - x + 4*z - 3*w", .size = 4,                         \
    .start = NUMBERS(3, -1, 2, 5)

TEST(newton_ends_a_convex_quadratic_in_one_step) {
    const solution *s = solve_to(NADIR_OPTIMAL, COUPLED, .options = {.method = NADIR_NEWTON});
    ck_assert_uint_eq(s->result.iterations, 1);
    ck_assert(s->result.global);
}

TEST_EACH(quasi_newton_with_exact_searches_ends_a_quadratic_in_n_steps, 3) {
    const solution *s =
        solve_to(NADIR_OPTIMAL, COUPLED, .options = {.method = FIRST_ORDER[1 + _i], .line_search = NADIR_EXACT});
    ck_assert_uint_eq(s->result.iterations, 4);
}

TEST(newtons_first_step_on_rosenbrock) {
    /* g = (-215.6, -88) and H = [1330 480; 480 200], whose determinant is 35600. */
    const solution *s = solve_to(NADIR_OPTIMAL, ROSENBROCK, .options = {.method = NADIR_NEWTON});
    assert_at(&s->events[1], -1.2 + 880.0 / 35600, 1 + 13552.0 / 35600);
}

TEST(newton_goes_downhill_where_the_hessian_is_indefinite) {
    /* The plain step would lead to the saddle at the origin. */
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "x^4/4 - x^2/2 + y^2", .size = 2, .start = NUMBERS(0.1, 1),
                                 .options = {.method = NADIR_NEWTON});
    ck_assert_double_gt(s->events[1].x[0], 0.1);
    assert_close(s->result.objective, -0.25, 1e-14);
}

TEST(newton_cg_begins_with_the_exact_gradient_step) {
    /* That leaves 0.35 of the residual, within the first forcing term of 1/2. */
    const solution *s = solve_to(NADIR_OPTIMAL, BOWL, .options = {.method = NADIR_NEWTON_CG});
    assert_at(&s->events[1], 24.0 / 17, -3.0 / 17);
}

TEST(exact_stops_at_the_first_minimum_not_the_lowest) {
    /* f' = 12 (x - 1)(x - 2)(x - 6) */
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "3*x^4 - 36*x^3 + 120*x^2 - 144*x", .size = 1,
                                 .options = {.method = NADIR_GRADIENT_DESCENT, .line_search = NADIR_EXACT});
    assert_close(s->events[1].x[0], 1, 1e-12);
}

TEST(exact_searches_where_there_is_no_formula) {
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "exp(x) - 3*x", .size = 1,
                                 .options = {.method = NADIR_GRADIENT_DESCENT, .line_search = NADIR_EXACT});
    assert_close(s->events[1].x[0], log(3), 1e-7);
}

TEST(a_polynomial_that_never_turns_has_no_first_minimum) {
    ck_assert(isinf(nadir_polynomial_first_minimum(3, NUMBERS(0, -1, 1, -1))));
    ck_assert(isinf(nadir_polynomial_first_minimum(2, NUMBERS(0, -1, 0))));
    assert_close(nadir_polynomial_first_minimum(4, NUMBERS(0, -4e18, 0, 0, 1)), 1e6, 1e-14);
}

static double rosenbrock_slope(const double *at, const double *from, const double *to) {
    double bend = at[1] - at[0] * at[0];
    return (-400 * at[0] * bend - 2 * (1 - at[0])) * (to[0] - from[0]) + 200 * bend * (to[1] - from[1]);
}

TEST_EACH(every_step_meets_the_strong_wolfe_conditions, LENGTH(FIRST_ORDER)) {
    const solution *s =
        solve_to(NADIR_ITERATION_LIMIT, ROSENBROCK, .options = {.method = FIRST_ORDER[_i], .max_iterations = 15});
    for (size_t k = 1; k < s->event_count; k++) {
        const event *from = &s->events[k - 1], *to = &s->events[k];
        double before = rosenbrock_slope(from->x, from->x, to->x), after = rosenbrock_slope(to->x, from->x, to->x);
        ck_assert_double_le(to->progress.objective, from->progress.objective + 1e-4 * before);
        ck_assert_double_le(fabs(after), -0.9 * before);
    }
}

TEST(a_fixed_step_that_diverges_says_so_and_returns_the_best_point) {
    const solution *s = solve_to(NADIR_STALLED, BOWL, .options = {.method = NADIR_GRADIENT_DESCENT, .step = 0.6});
    assert_contains(s->result.message, "Lower `step`");
    assert_close(s->result.objective, 4, 0);
}

TEST_EACH(a_step_out_of_the_domain_is_shortened, NADIR_FIXED) {
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "x - log(x)", .size = 1, .start = NUMBERS(5),
                                 .options = {.method = NADIR_NEWTON, .line_search = NADIR_WOLFE + _i});
    assert_close(s->result.point[0], 1, 1e-8);
}

/* With exact searches on a quadratic, both are conjugate gradients, however few pairs are kept. */
TEST_EACH(lbfgs_follows_bfgs_around_its_ring, 3) {
    posed chain = {.objective = "sum((x[i + 1] - x[i])^2 + (x[i] - sin(i))^2/9 for i in range(2099))",
                   .size = 2100,
                   .vector = true,
                   .options = {.method = NADIR_BFGS, .line_search = NADIR_EXACT, .max_iterations = 9}};
    double expected = try_to_solve(chain)->result.point[2050];
    chain.options.method = NADIR_LBFGS;
    chain.options.memory = 1 + 2 * _i;
    assert_close(try_to_solve(chain)->result.point[2050], expected, 1e-12);
}

/* With exact searches its steps are those of conjugate gradients: one for each distinct eigenvalue. */
TEST(lbfgs_is_right_when_its_work_is_cut_into_tasks) {
    const nadir_result *r =
        &solve_to(NADIR_OPTIMAL, .objective = "sum((1 + i % 4)*(x[i] - sin(i))^2 for i in range(len(x)))",
                  .size = 70001, .vector = true, .options = {.method = NADIR_LBFGS, .line_search = NADIR_EXACT})
             ->result;
    ck_assert_uint_eq(r->iterations, 4);
    assert_close(r->point[70000], sin(70000), 1e-10);
}
