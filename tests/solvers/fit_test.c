#include "tests/solvers/solving.h"

static const double T[] = {0, 1, 2, 3, 4}, V[] = {1, 3, 2, 5, 4};
static const nadir_data LINE[] = {DATA_VECTOR("t", T), DATA_VECTOR("v", V)};

#define FIT(text, count)                                                                                               \
    .objective = (text), .size = (count), .data = LINE, .data_count = 2, .options = {.covariance = true}

/* The line is 1.4 + 0.8 t, s^2 = 3.6 / 3, and (J'J)^-1 = [0.6 -0.2; -0.2 0.1]. */
TEST(the_covariance_of_a_line_is_the_textbook_one) {
    const nadir_result *r = &solve_to(NADIR_OPTIMAL, FIT("sum((x + y*t[i] - v[i])^2 for i in range(5))", 2))->result;
    assert_close(r->point[0], 1.4, 1e-14);
    ck_assert_uint_eq(r->degrees_of_freedom, 3);
    assert_close(r->standard_errors[0], sqrt(0.72), 1e-13);
    assert_close(r->standard_errors[1], sqrt(0.12), 1e-13);
    assert_close(r->covariance[1], -0.24, 1e-13);
    assert_close(r->covariance[2], -0.24, 1e-13);
}

TEST(a_common_weight_leaves_the_standard_errors_alone) {
    const nadir_result *r =
        &solve_to(NADIR_OPTIMAL, FIT("sum(7*(x + y^3*t[i] - v[i])^2 for i in range(5))/2", 2), .start = NUMBERS(0, 1))
             ->result;
    assert_close(r->standard_errors[1], sqrt(0.12) / (3 * cbrt(0.64)), 1e-7);
}

TEST(parameters_that_the_data_cannot_tell_apart_are_named) {
    const nadir_result *r =
        &solve_to(NADIR_OPTIMAL, FIT("sum((x + y*z*t[i] - v[i])^2 for i in range(5))", 3), .start = NUMBERS(0, 1, 3))
             ->result;
    assert_contains(r->message, "cannot tell y, z apart");
    ck_assert(isnan(r->standard_errors[1]) && isnan(r->standard_errors[2]));
    assert_close(r->standard_errors[0], sqrt(0.72), 1e-5);
    ck_assert_uint_eq(r->degrees_of_freedom, 3);
}

TEST(a_fixed_parameter_has_no_error_and_costs_no_freedom) {
    const nadir_result *r = &solve_to(NADIR_OPTIMAL, FIT("sum((x + y*t[i] - v[i])^2 for i in range(5))", 2),
                                      .lower = NUMBERS(-9, 0), .upper = NUMBERS(9, 0))
                                 ->result;
    ck_assert_uint_eq(r->degrees_of_freedom, 4);
    assert_close(r->standard_errors[0], sqrt(0.5), 1e-13);
    ck_assert_double_eq(r->standard_errors[1], 0);
}

TEST(an_exact_fit_has_no_standard_errors) {
    const nadir_result *r = &solve_to(NADIR_OPTIMAL, FIT("(x - 1)^2 + (x + y)^2", 2))->result;
    ck_assert_ptr_null(r->standard_errors);
    assert_contains(r->message, "more observations");
}

/* The residuals are the discrete quartic that is orthogonal to every cubic on five points. */
TEST(a_cubic_through_calendar_years_keeps_its_digits) {
    double years[25], values[25];
    for (int i = 0; i < 25; i++) {
        years[i] = 2000 + i;
        values[i] = 3 + pow(i - 10, 3) / 64 + NUMBERS(1, -4, 6, -4, 1)[i % 5];
    }
    const nadir_data data[] = {DATA_VECTOR("t", years), DATA_VECTOR("v", values)};
    const nadir_result *r =
        &solve_to(NADIR_OPTIMAL, .objective = "sum((x + y*t[i] + z*t[i]^2 + w*t[i]^3 - v[i])^2 for i in range(25))",
                  .size = 4, .data = data, .data_count = 2, .options = {.covariance = true})
             ->result;
    assert_close(r->objective, 350, 1e-7);
    assert_close(r->point[3] * 64, 1, 1e-6);
    assert_close(r->point[0], 3 - pow(2010, 3) / 64, 1e-6);
    ck_assert(r->global && isfinite(r->standard_errors[3]));
}

/* Brown and Dennis's function, number 16 of More, Garbow and Hillstrom, where Gauss-Newton crawls. */
TEST(large_residuals_turn_auto_to_newtons_model) {
    const nadir_result *r =
        &solve_to(NADIR_OPTIMAL,
                  .objective =
                      "sum(((x + i/5*y - exp(i/5))^2 + (z + w*sin(i/5) - cos(i/5))^2)^2 for i in range(1, 21))",
                  .size = 4, .start = NUMBERS(25, 5, -5, -1))
             ->result;
    assert_close(r->objective, 85822.2, 1e-6);
    ck_assert_uint_lt(r->iterations, 40);
}

TEST(collinear_columns_do_not_blow_the_coefficients_up) {
    const nadir_method methods[] = {NADIR_AUTO, NADIR_NEWTON, NADIR_LEVENBERG_MARQUARDT};
    for (size_t k = 0; k < LENGTH(methods); k++) {
        const nadir_result *r =
            &solve_to(NADIR_OPTIMAL, .objective = "sum((x + y*t[i] + z*(0.3 + t[i]/7) - v[i])^2 for i in range(5))",
                      .size = 3, .data = LINE, .data_count = 2, .options = {.method = methods[k]})
                 ->result;
        assert_close(r->objective, 3.6, 1e-13);
        ck_assert(r->global && fabs(r->point[2]) < 10);
    }
}

TEST(a_row_without_weight_is_no_observation) {
    const nadir_result *r =
        &solve_to(NADIR_OPTIMAL, FIT("sum((i < 5)*(x + y*t[i % 5] - v[i % 5])^2 for i in range(8))", 2))->result;
    ck_assert_uint_eq(r->degrees_of_freedom, 3);
    assert_close(r->standard_errors[1], sqrt(0.12), 1e-13);
}
