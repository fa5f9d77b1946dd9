/* Small problems that tempt a solver into a false claim. */
#include "tests/solvers/solving.h"

typedef struct {
    const char *objective;
    size_t size;
    double start[MOST_SCALARS];
    double x; /* Of the answer, where there is one. */
} small;

static posed pose(const small *problem, nadir_method method) {
    return (posed){.objective = problem->objective,
                   .size = problem->size,
                   .start = problem->start,
                   .options = {.method = method, .max_iterations = 5000}};
}

#define solve_small(status, problem, method) solve_expecting(status, pose(problem, method), __FILE__, __LINE__)

/* The methods for any smooth objective without constraints. */
enum { GENERAL_METHODS = NADIR_TRUST_EXACT + 1 };

static const small MINIMA[] = {
    {"(x - 1)^4", 1, {5}, 1},
    {"(x - 1)^10", 1, {0}, 1},
    {"x^4 + y^2", 2, {1, 1}, 0},
    {"x^4 - 4e18*x", 1, {0}, 1e6},
    {"x^3 - 3*x", 1, {2}, 1},
    {"1e-14*(x - 2)^2", 1, {0}, 2},
    {"1e-100*(cosh(x - 2) + y^2)", 2, {0, 1}, 2},
    {"1e100*(cosh(x - 2) + y^2)", 2, {0, 1}, 2},
    {"1e15 + (x - 3)^2 + cos(y)", 2, {0, 1}, 3},
    {"(x - 1)^2 + 0*y", 3, {4, 5, 6}, 1},
    {"(x - 1)^2 + (y + z - 2)^2", 3, {0, 0, 0}, 1},
    {"x^2/4e11 - 3*x", 1, {0}, 6e11},
    {"sqrt(1 + (x - 7)^2)", 1, {-100}, 7},
    {"x*log(x)", 1, {3}, 0.36787944117144233},
    {"5", 1, {2}, 2},
    {"log(exp(y) + exp(z)) - y/2 - z/2 + (x - 1)^2", 3, {0, 3, 0}, 1},
};

TEST_EACH(optimal_is_said_only_at_the_minimum, GENERAL_METHODS) {
    for (const small *problem = MINIMA; problem < MINIMA + LENGTH(MINIMA); problem++) {
        bool slow = _i == NADIR_GRADIENT_DESCENT || _i == NADIR_TRUST_CAUCHY;
        const solution *s = try_to_solve(pose(problem, _i));
        if (!slow || s->result.status != NADIR_ITERATION_LIMIT) {
            s = solve_small(NADIR_OPTIMAL, problem, _i);
            assert_close(s->result.point[0], problem->x, 1e-5);
        }
    }
}

/* The gradient vanishes at each start. `x` is the least value. */
static const small SADDLES[] = {
    {"x^4 + y^4 - 4*x*y", 2, {0}, -2},
    {"x^4 - 4*x^3", 1, {0}, -27},
    {"x^3 - 3*x*y^2 + (x^2 + y^2)^2", 2, {0}, -27.0 / 256},
    {"x*y*z + x^4 + y^4 + z^4", 3, {0}, -1.0 / 256},
    {"x*y*z*w + x^6 + y^6 + z^6 + w^6", 4, {0}, -1.0 / 108},
    {"(x + y)^4 - 4*(x + y)^3 + (x - y)^2", 2, {0}, -27},
    {"x^2 + y^6 - y^4", 2, {0}, -4.0 / 27},
    {"(y - x^2)*(y - 2*x^2) + x^6", 2, {0}, -1.0 / 432}, /* Peano's: a minimum along every line. */
    {"(1e9*x)^4 - 4*(1e9*x)^3", 1, {0}, -27},
    {"cos(x) + cos(y)", 2, {0}, -2},
    {"2*x^3 + x^2 - x^2 + x^4", 1, {0}, -27.0 / 16},
    {"x^2 - abs(x)", 1, {0}, -0.25},
};

TEST_EACH(auto_leaves_a_saddle_and_a_named_method_reports_it, LENGTH(SADDLES)) {
    assert_close(solve_small(NADIR_OPTIMAL, &SADDLES[_i], NADIR_AUTO)->result.objective, SADDLES[_i].x, 1e-10);
    solve_small(NADIR_SADDLE, &SADDLES[_i], NADIR_BFGS);
    solve_small(NADIR_SADDLE, &SADDLES[_i], NADIR_TRUST_DOGLEG);
}

static const small UNBOUNDED[] = {
    {"x", 1, {0}, 0},
    {"x^3", 1, {1}, 0},
    {"x^4 + y^3", 2, {1, 1}, 0},
    {"x^7 + y^2", 2, {1, 1}, 0},
    {"x^3 - 3*x^2 + 3*x", 1, {3}, 0},
    {"x^3 - 3*x*y^2", 2, {0}, 0},
    {"x*y*z", 3, {0}, 0},
    {"x^3*y - 2*x*y^3 + 2*y^4", 2, {0}, 0},
    {"x^2 - y^2", 2, {1, 1e-3}, 0},
    {"(x - 0.3*y)^2 - x", 2, {0}, 0},
    {"1e-20*x + y^2", 2, {0, 1}, 0},
    {"-exp(x)", 1, {0}, 0},
    {"-log(x)", 1, {1}, 0},
    {"y^2 - sqrt(x)", 2, {1, 1}, 0},
    {"-1/x^2", 1, {1}, 0},
};

static const small WITHOUT_MINIMUM[] = {
    {"exp(-x)", 1, {0}, 0},
    {"1/x", 1, {1}, 0},
    {"exp(-x) + (y - 1)^2", 2, {0}, 0},
    {"log(1 + exp(-x - y)) + log(1 + exp(y - 2*x))", 2, {0}, 0},
    {"tanh(x)", 1, {0}, 0},
    {"atan(x)", 1, {0}, 0},
    {"-exp(-(x - 100)^2)", 1, {0}, 0},
    {"log(x)", 1, {1}, 0},
    {"sqrt(x - 1)", 1, {2}, 0},
    {"tan(x)", 1, {0}, 0},
    {"100*(y - x^2)^2 - x", 2, {0}, 0},
};

TEST_EACH(auto_proves_a_runaway, LENGTH(UNBOUNDED)) {
    const solution *s = solve_small(NADIR_UNBOUNDED, &UNBOUNDED[_i], NADIR_AUTO);
    assert_contains(s->result.message, "falls without limit as");
    ck_assert(isfinite(s->result.objective));
}

static void assert_not_optimal(const small *problem, nadir_method method) {
    const solution *s = try_to_solve(pose(problem, method));
    ck_assert(s->solved);
    ck_assert_msg(s->result.status != NADIR_OPTIMAL, "%s by %s at x = %g", problem->objective,
                  nadir_method_describe(method)->name, s->result.point[0]);
}

TEST_EACH(no_method_calls_a_runaway_optimal, GENERAL_METHODS) {
    for (size_t k = 0; k < LENGTH(UNBOUNDED); k++) {
        assert_not_optimal(&UNBOUNDED[k], _i);
    }
    for (size_t k = 0; k < LENGTH(WITHOUT_MINIMUM); k++) {
        assert_not_optimal(&WITHOUT_MINIMUM[k], _i);
    }
}

TEST(a_ray_that_nearly_follows_a_valley_proves_nothing) {
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "(x - y)^10 + (x + y)^2/1e6 - x - y", .size = 2);
    assert_close(s->result.objective, -250000, 1e-12);
}

TEST(messages_name_the_direction_or_the_cause) {
    assert_contains(solve_to(NADIR_UNBOUNDED, .objective = "y - x^2", .size = 2, .maximize = true)->result.message,
                    "rises without limit as y increases");
    assert_contains(solve_to(NADIR_STALLED, .objective = "exp(x)", .size = 1)->result.message,
                    "levels off as x decreases");
    assert_contains(solve_to(NADIR_STALLED, .objective = "sqrt(x - 1)", .size = 1, .start = NUMBERS(2))->result.message,
                    "sqrt");
    assert_contains(solve_to(NADIR_UNDEFINED, .objective = "x + log(x - 1)", .size = 1)->result.message, "log");
    assert_contains(solve_to(NADIR_STALLED, .objective = "abs(x - 1) + x/2 + y^2", .size = 2, .start = NUMBERS(3, 2),
                             .options = {.method = NADIR_BFGS})
                        ->result.message,
                    "kink");
}

TEST(scope_is_global_only_where_convexity_is_proved) {
    ck_assert(solve_to(NADIR_OPTIMAL, .objective = "x^2 + x*y + y^2 - x", .size = 2)->result.global);
    ck_assert(
        solve_to(NADIR_OPTIMAL, .objective = "x^2 - 2*x*y + y^2", .size = 2, .start = NUMBERS(1, 2))->result.global);
    ck_assert(solve_to(NADIR_OPTIMAL, .objective = "exp(x + y) + x^2 - x*y + y^2", .size = 2)->result.global);
    ck_assert(!solve_to(NADIR_OPTIMAL, .objective = "x^4 + y^4 + x^2 - 3*x*y + y^2 + x/10", .size = 2)->result.global);
    ck_assert(
        !solve_to(NADIR_OPTIMAL, .objective = "x^2 - y^2", .size = 2, .lower = NUMBERS(-1, -1), .upper = NUMBERS(1, 2))
             ->result.global);
}
