/* The trust-region methods, against steps worked by hand. */
#include "tests/solvers/solving.h"

/* At the start, g = (2, 4) and H = diag(1, 4). The model's minimum along -g is at (-10, -20)/17, a distance of 1.315,
 * and Newton's step is (-2, -1), of length 2.236. */
#define BOWL .objective = "x^2/2 + 2*y^2", .size = 2, .start = NUMBERS(2, 1)

static const double *first_point(nadir_method method, double radius) {
    return solve_to(NADIR_OPTIMAL, BOWL, .options = {.method = method, .radius = radius})->events[1].x;
}

static void assert_at(const double *at, double x, double y) {
    assert_close(at[0], x, 1e-12);
    assert_close(at[1], y, 1e-12);
}

TEST(the_cauchy_point_with_positive_curvature) {
    assert_at(first_point(NADIR_TRUST_CAUCHY, 5), 24.0 / 17, -3.0 / 17);
    assert_at(first_point(NADIR_TRUST_CAUCHY, sqrt(0.2)), 1.8, 0.6);
}

TEST(the_cauchy_point_with_negative_curvature_is_on_the_boundary) {
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "cos(x)", .size = 1, .start = NUMBERS(0.5),
                                 .options = {.method = NADIR_TRUST_CAUCHY, .radius = 0.75});
    assert_close(s->events[1].x[0], 1.25, 1e-15);
    assert_close(s->events[1].progress.ratio, (cos(0.5) - cos(1.25)) / (0.75 * sin(0.5) + 0.28125 * cos(0.5)), 1e-12);
}

TEST(the_dogleg_has_two_legs_and_ends_at_newtons_step) {
    assert_at(first_point(NADIR_TRUST_DOGLEG, sqrt(0.2)), 1.8, 0.6);
    /* The middle of the second leg is the step (-22/17, -37/34). */
    assert_at(first_point(NADIR_TRUST_DOGLEG, hypot(22.0 / 17, 37.0 / 34)), 12.0 / 17, -3.0 / 34);
    assert_at(first_point(NADIR_TRUST_DOGLEG, 3), 0, 0);
}

TEST(steihaugs_step_stops_at_the_boundary) {
    assert_at(first_point(NADIR_TRUST_CG, sqrt(0.2)), 1.8, 0.6);
    assert_at(first_point(NADIR_TRUST_CG, 5), 24.0 / 17, -3.0 / 17);
}

TEST(the_exact_step_solves_the_shifted_system) {
    /* A shift of 1 gives the step (-2/2, -4/5). */
    const double *at = first_point(NADIR_TRUST_EXACT, hypot(1, 0.8));
    assert_close(at[0], 1, 0.01);
    assert_close(at[1], 0.2, 0.01);
    assert_at(first_point(NADIR_TRUST_EXACT, 3), 0, 0);
}

TEST(the_exact_step_takes_the_hard_case) {
    /* g = (2, 0) and H = diag(2, -2): the shift is 2, x moves by -1/2, and y fills the radius. */
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "x^2 - y^2 + y^4/100", .size = 2, .start = NUMBERS(1, 0),
                                 .options = {.method = NADIR_TRUST_EXACT});
    assert_close(s->events[1].x[0], 0.5, 0.01);
    assert_close(fabs(s->events[1].x[1]), sqrt(0.75), 0.01);
    assert_close(s->result.objective, -25, 1e-12);
}

TEST(levenberg_marquardt_begins_with_the_gauss_newton_step) {
    /* r = x^2 - 2 is 2 at the start and has the slope 4; Newton's step on r^2 would be -16/40. */
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "(x^2 - 2)^2", .size = 1, .start = NUMBERS(2),
                                 .options = {.method = NADIR_LEVENBERG_MARQUARDT});
    assert_close(s->events[1].x[0], 1.5, 1e-12);
}

TEST_EACH(the_ratio_drives_acceptance_and_the_radius, 4) {
    const solution *s = try_to_solve(
        (posed){ROSENBROCK, .options = {.method = NADIR_TRUST_CAUCHY + _i, .max_radius = 1.5, .max_iterations = 150}});
    size_t rejected = 0;
    for (size_t k = 1; k + 1 < s->event_count; k++) {
        const nadir_progress *now = &s->events[k].progress, *next = &s->events[k + 1].progress;
        ck_assert_double_le(now->step_norm, now->radius * (1 + 1e-12));
        ck_assert_double_le(now->radius, 1.5);
        ck_assert(now->accepted == (now->ratio > 1e-4));
        ck_assert(now->accepted == (now->objective < s->events[k - 1].progress.objective));
        ck_assert(now->accepted == !now->trial);
        ck_assert((now->ratio < 0.25) == (next->radius < now->radius));
        ck_assert(now->ratio > 0.75 || next->radius <= now->radius);
        rejected += !now->accepted;
    }
    ck_assert(_i == 0 || rejected > 0);
}
