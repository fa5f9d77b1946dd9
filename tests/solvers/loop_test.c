/* Limits, progress, refusals and multistart. */
#include "tests/solvers/solving.h"

TEST(the_iteration_limit_returns_the_point_reached) {
    const solution *s =
        solve_to(NADIR_ITERATION_LIMIT, ROSENBROCK, .options = {.method = NADIR_BFGS, .max_iterations = 5});
    ck_assert_uint_eq(s->result.iterations, 5);
    ck_assert_uint_eq(s->event_count, 6);
    assert_close(s->events[0].progress.objective, 24.2, 1e-14);
    ck_assert_double_eq(s->events[5].progress.objective, s->result.objective);
    ck_assert_double_eq(s->events[5].x[0], s->result.point[0]);
}

TEST(the_time_limit_stops_an_endless_solve) {
    const solution *s = solve_to(
        NADIR_TIME_LIMIT, ROSENBROCK,
        .options = {.method = NADIR_GRADIENT_DESCENT, .step = 1e-9, .max_iterations = SIZE_MAX, .time_limit = 0.2});
    ck_assert_double_le(s->result.objective, 24.2);
}

static bool count_down(void *context) {
    return --*(long *)context < 0;
}

/* A solve that is cancelled at any of its polls must say so, and never pass a verdict on half a test. */
TEST_EACH(cancelling_at_any_moment_gives_a_point_and_no_claim, NADIR_TRUST_EXACT + 1) {
    for (long polls = 0;; polls += 1 + polls / 20) {
        long left = polls;
        const solution *s =
            try_to_solve((posed){.objective = "(x - 1)^2 + y^4 - 4*y^3",
                                 .size = 2,
                                 .start = NUMBERS(3, 0),
                                 .options = {.method = _i},
                                 .budget = &(nadir_budget){.is_cancelled = count_down, .context = &left}});
        if (!s->solved) {
            ck_assert_int_eq(s->error.code, NADIR_ERROR_INTERRUPTED);
        } else if (s->result.status == NADIR_CANCELLED) {
            ck_assert_double_le(s->result.objective, 4);
        } else {
            ck_assert(s->result.status == NADIR_SADDLE || fabs(s->result.objective + 27) < 1e-9);
            break;
        }
    }
}

static bool reserve_while_lasts(void *context, size_t bytes) {
    (void)bytes;
    return !count_down(context);
}

TEST_EACH(running_out_of_memory_at_any_moment_is_an_error, NADIR_LEVENBERG_MARQUARDT + 1) {
    const solution *s = NULL;
    for (long granted = 0; !s || !s->solved; granted++) {
        long left = granted;
        s = try_to_solve(
            (posed){.objective = "sum((x[i]^3 + x[i] - 2 + (x[(i + 1) % 50] - x[i])/9)^2 for i in range(50))",
                    .size = 50,
                    .vector = true,
                    .options = {.method = _i, .covariance = true, .starts = 2},
                    .budget = &(nadir_budget){.reserve = reserve_while_lasts, .context = &left}});
        ck_assert(s->solved || s->error.code == NADIR_ERROR_MEMORY);
    }
    assert_close(s->result.point[7], 1, 1e-7);
}

TEST(events_are_thinned_but_the_last_is_sent) {
    const solution *s = solve_to(NADIR_ITERATION_LIMIT, ROSENBROCK,
                                 .options = {.method = NADIR_GRADIENT_DESCENT, .step = 1e-4, .max_iterations = 20001});
    ck_assert_uint_eq(s->events[200].progress.iteration, 200);
    ck_assert(s->event_count > 600 && s->event_count < 900);
    ck_assert_uint_eq(s->events[s->event_count - 1].progress.iteration, 20001);

    s = solve_to(NADIR_ITERATION_LIMIT, ROSENBROCK,
                 .options = {.method = NADIR_BFGS, .max_iterations = 25, .progress_every = 10});
    ck_assert_uint_eq(s->event_count, 4);
    ck_assert_uint_eq(s->events[2].progress.iteration, 20);
    ck_assert_uint_eq(s->events[3].progress.iteration, 25);
}

static const struct {
    nadir_options options;
    const char *mention;
} REFUSED[] = {
    {{.radius = 1}, "trust_dogleg"},
    {{.method = NADIR_TRUST_CG, .line_search = NADIR_WOLFE}, "`line_search`"},
    {{.method = NADIR_BFGS, .memory = 5}, "lbfgs"},
    {{.method = NADIR_BFGS, .line_search = NADIR_WOLFE, .step = 1}, "`fixed`"},
    {{.method = NADIR_GRADIENT_DESCENT, .line_search = NADIR_FIXED}, "`step`"},
    {{.method = NADIR_TRUST_EXACT, .radius = 2, .max_radius = 1}, "`max_radius`"},
    {{.method = NADIR_LEVENBERG_MARQUARDT}, "sum of squares"},
    {{.covariance = true}, "sum of squares"},
    {{.tolerance = -1}, "`tolerance`"},
    {{.seed = 3}, "`starts`"},
};

TEST_EACH(an_option_that_cannot_be_honoured_is_refused, LENGTH(REFUSED)) {
    const solution *s = try_to_solve((posed){.objective = "cos(x)", .size = 1, .options = REFUSED[_i].options});
    ck_assert(!s->solved);
    assert_contains(s->error.message, REFUSED[_i].mention);
}

#define HIMMELBLAU .objective = "(x^2 + y - 11)^2 + (x + y^2 - 7)^2 + x/100", .size = 2

TEST(multistart_lists_each_optimum_once_and_the_best_first) {
    const nadir_result *r = &solve_to(NADIR_OPTIMAL, HIMMELBLAU, .options = {.starts = 40})->result;
    ck_assert_uint_eq(r->optimum_count, 4);
    size_t starts = 0;
    for (size_t k = 0; k < 4; k++) {
        starts += r->optima[k].starts;
        ck_assert(k == 0 || r->optima[k - 1].objective < r->optima[k].objective);
    }
    ck_assert_uint_eq(starts, 40);
    assert_close(r->point[0], -3.7793, 1e-4);
    assert_close(r->optima[0].objective, r->objective, 1e-12);
}

TEST(the_seed_decides_the_starts) {
    double ends[3];
    for (size_t k = 0; k < 3; k++) {
        const solution *s = solve_to(NADIR_OPTIMAL, HIMMELBLAU, .options = {.starts = 5, .seed = k / 2});
        ends[k] = s->events[s->event_count - 3].x[0];
    }
    ck_assert(ends[0] == ends[1] && ends[1] != ends[2]);
}

TEST(multistart_goes_past_undefined_starts_and_stops_at_a_runaway) {
    assert_close(
        solve_to(NADIR_OPTIMAL, .objective = "x - log(x)", .size = 1, .options = {.starts = 8})->result.point[0], 1,
        1e-8);
    solve_to(NADIR_UNBOUNDED, .objective = "x^3 - 3*x", .size = 1, .start = NUMBERS(2), .options = {.starts = 8});
}

TEST(optima_in_tiny_units_stay_apart) {
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "(x^2 - 1e-18)^2", .size = 1, .start = NUMBERS(1e-10),
                                 .options = {.starts = 8});
    ck_assert_uint_eq(s->result.optimum_count, 2);
}
