/* `auto`: units do not matter, and large problems take a path that suits their structure. */
#include <stdio.h>

#include "tests/solvers/solving.h"

/* Each is written in x, y and z, and has one minimum that its start leads to, or none. */
static const struct {
    const char *objective;
    double start[3];
    nadir_status status;
    double answer[3];
} UNITLESS[] = {
    {"100*(y - x^2)^2 + (1 - x)^2 + (z - 2)^2", {-1.2, 1, 1}, NADIR_OPTIMAL, {1, 1, 2}},
    {"2*x^2 + x*y + y^2 + z^2 - y*z - 6*x - 2*y - 4*z", {0, 0, 0}, NADIR_OPTIMAL, {1, 2, 3}},
    {"exp(x - 1) - x + cosh(y - x) + (z - 3)^4 + (z - 3)^2", {3, -2, 1}, NADIR_OPTIMAL, {1, 1, 3}},
    {"x - 2*log(x) + y + 9/y + sqrt(1 + (z - x)^2)", {9, 0.1, -4}, NADIR_OPTIMAL, {2, 3, 2}},
    {"x^4 - 4*x^3 + (y - 1)^2 + (z - y)^2", {0, 1, 1}, NADIR_OPTIMAL, {3, 1, 1}},
    {"(x - 1)^4 + (y - 2)^2 + (z + 1)^6", {4, 4, 4}, NADIR_OPTIMAL, {1, 2, -1}},
    {"(x*y - 6)^2 + (x - 2)^2 + (exp(z/y) - exp(1))^2", {1, 1, 1}, NADIR_OPTIMAL, {2, 3, 3}},
    {"x^2 - y^3 + z^2", {1, 1, 1}, NADIR_UNBOUNDED, {0}},
    {"exp(-x) + (y - 1)^2 + (z - y)^2", {1, 2, 3}, NADIR_STALLED, {0}},
};

static double power_of_ten(uint64_t *seed, double most) {
    return pow(10, round(random_between(seed, -most, most)));
}

TEST_EACH(rescaling_and_adding_a_constant_change_nothing, LENGTH(UNITLESS)) {
    uint64_t seed = (uint64_t)_i;
    for (int pass = 0; pass < 40; pass++) {
        double units[3], start[3];
        for (int i = 0; i < 3; i++) {
            units[i] = power_of_ten(&seed, 9);
            start[i] = UNITLESS[_i].start[i] * units[i];
        }
        char text[1024];
        char *end = text + sprintf(text, "%g + %g*(", power_of_ten(&seed, 15), power_of_ten(&seed, 15));
        for (const char *c = UNITLESS[_i].objective; *c; c++) {
            bool variable = *c >= 'x' && c[1] != 'p';
            end += variable ? sprintf(end, "(%c/%g)", *c, units[*c - 'x']) : sprintf(end, "%c", *c);
        }
        sprintf(end, ")");
        const solution *s = solve_to(UNITLESS[_i].status, .objective = text, .size = 3, .start = start);
        for (int i = 0; i < 3 && s->result.status == NADIR_OPTIMAL; i++) {
            ck_assert_msg(fabs(s->result.point[i] / units[i] - UNITLESS[_i].answer[i]) < 1e-5, "%s: entry %d is %g",
                          text, i, s->result.point[i]);
        }
    }
}

TEST_EACH(every_method_reaches_the_end_of_rosenbrocks_valley, NADIR_LEVENBERG_MARQUARDT + 1) {
    const solution *s = solve_to(NADIR_OPTIMAL, ROSENBROCK, .options = {.method = _i});
    assert_close(s->result.point[0], 1, 1e-7);
    assert_close(s->result.point[1], 1, 1e-7);
    ck_assert_double_le(s->result.optimality, 1e-8);
    ck_assert(s->result.method != NADIR_AUTO && (_i == NADIR_AUTO || s->result.method == (nadir_method)_i));
}

static const nadir_method SPARSE_METHODS[] = {NADIR_AUTO,         NADIR_NEWTON,   NADIR_LBFGS,      NADIR_NEWTON_CG,
                                              NADIR_TRUST_DOGLEG, NADIR_TRUST_CG, NADIR_TRUST_EXACT};

/* A dense Hessian of this order would take 200 MB. */
TEST_EACH(a_banded_problem_stays_sparse, LENGTH(SPARSE_METHODS)) {
    const solution *s = solve_to(
        NADIR_OPTIMAL,
        .objective =
            "sum((x[i + 1] - x[i])^2 for i in range(4999)) + sum(x[i]^4/4 - x[i]^2 - 4*x[i] for i in range(5000))",
        .size = 5000, .vector = true, .options = {.method = SPARSE_METHODS[_i]},
        .budget = &(nadir_budget){.max_memory = 20 << 20});
    assert_close(s->result.point[2500], 2, 1e-8);
}

#define DENSE_BY_A_SUM                                                                                                 \
    .objective = "(sum(x) - 1)^2 + sum(cosh(x[i] - 1) for i in range(5000))", .size = 5000, .vector = true,            \
    .budget = &(nadir_budget) {                                                                                        \
        .max_memory = 20 << 20                                                                                         \
    }

TEST(a_squared_sum_is_solved_by_products) {
    const solution *s = solve_to(NADIR_OPTIMAL, DENSE_BY_A_SUM);
    double x = s->result.point[0];
    assert_close(2 * (5000 * x - 1) + sinh(x - 1), 0, 1e-8);
    ck_assert_int_eq(s->result.method, NADIR_TRUST_CG);
}

TEST(a_matrix_that_cannot_fit_is_refused_with_advice) {
    const nadir_method methods[] = {NADIR_BFGS, NADIR_NEWTON};
    for (size_t k = 0; k < LENGTH(methods); k++) {
        const solution *s = try_to_solve((posed){DENSE_BY_A_SUM, .options = {.method = methods[k]}});
        ck_assert(!s->solved && s->error.code == NADIR_ERROR_MEMORY);
        assert_contains(s->error.message, "lbfgs");
    }
}

TEST(one_downward_direction_among_thousands_is_found) {
    const char *const objectives[] = {
        "sum(x[i]^2 for i in range(3000)) + x[1234]^4 - 3*x[1234]^2",
        "sum(x[i]^2 for i in range(3000)) + (sum(x)^2/3000)^2 - 3*sum(x)^2/3000",
        "sum(x[i]^4 for i in range(3000)) + 2*x[1234]^4 + 4*x[1234]^3",
    };
    for (size_t k = 0; k < LENGTH(objectives); k++) {
        assert_close(
            solve_to(NADIR_OPTIMAL, .objective = objectives[k], .size = 3000, .vector = true)->result.objective, -1,
            1e-9);
    }
}

TEST(an_endless_valley_is_given_up_with_the_reason) {
    const solution *s = solve_to(NADIR_STALLED, .objective = "(x*y - 1)^2 + y^4", .size = 2, .start = NUMBERS(1, 1));
    assert_contains(s->result.message, "levels off as x increases");
    ck_assert_uint_lt(s->result.iterations, 20000);
}

TEST(a_simple_answer_comes_out_exact) {
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "(x - 3)^2 + 7*(y + 0.5)^2", .size = 2);
    ck_assert(s->result.point[0] == 3 && s->result.point[1] == -0.5);
    ck_assert_uint_eq(s->events[s->event_count - 1].progress.iteration, s->result.iterations);
}

TEST(the_tip_of_a_cone_is_reached_and_left_alone) {
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "sqrt(x^2 + y^2)", .size = 2);
    ck_assert(s->result.objective < 1e-20 && s->result.iterations < 1000);
}

/* Rounded to doubles, Hilbert's matrix of this order has negative eigenvalues. */
TEST(rounding_in_a_semidefinite_matrix_is_not_followed) {
    double start[50];
    for (size_t i = 0; i < 50; i++) {
        start[i] = -3;
    }
    const solution *s =
        solve_to(NADIR_OPTIMAL, .objective = "sum(x[i]*x[j]/(i + j + 1) for i in range(50) for j in range(50))",
                 .size = 50, .vector = true, .start = start);
    assert_close(s->result.objective, 0, 1e-10);
}

TEST(a_large_nonconvex_chain_is_not_torn_apart_by_one_step) {
    static double start[2000];
    for (size_t i = 0; i < LENGTH(start); i++) {
        start[i] = 1;
    }
    const solution *s = solve_to(NADIR_OPTIMAL, .objective = "sum(cos(x[i]^2 - x[i + 1]/2) for i in range(1999))",
                                 .size = 2000, .vector = true, .start = start);
    assert_close(s->result.objective, -1999, 1e-12);
    ck_assert_uint_lt(s->result.iterations, 50);
}
