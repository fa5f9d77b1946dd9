#include <stdlib.h>

#include "linalg/dense.h"
#include "linalg/vector.h"
#include "tests/support/suite.h"

static const size_t ORDERS[] = {1, 7, 24, 25, 100, 300};

/* Symmetric, and definite because its diagonal dominates. */
static double *random_definite(size_t n) {
    double *matrix = calloc(n * n, sizeof *matrix);
    uint64_t seed = n;
    for (size_t j = 0; j < n; j++) {
        for (size_t i = j; i < n; i++) {
            matrix[i + j * n] = matrix[j + i * n] = i == j ? (double)n : random_between(&seed, -1, 1);
        }
    }
    return matrix;
}

TEST_EACH(cholesky_solves_what_was_multiplied, LENGTH(ORDERS)) {
    size_t n = ORDERS[_i], column = 0;
    double *matrix = random_definite(n), x[300] = {0}, b[300];
    for (size_t i = 0; i < n; i++) {
        x[i] = (double)i;
    }
    nadir_dense_multiply_symmetric(n, matrix, x, b);
    ck_assert_int_eq(nadir_dense_cholesky(n, matrix, &(nadir_budget){0}, &column), NADIR_DONE);
    nadir_dense_solve_lower(n, matrix, n, b);
    nadir_dense_solve_transposed(n, matrix, n, b);
    for (size_t i = 0; i < n; i++) {
        assert_close(b[i], x[i], 1e-11);
    }
    free(matrix);
}

TEST_EACH(cholesky_stops_at_the_first_bad_pivot, 2 * LENGTH(ORDERS)) {
    size_t n = ORDERS[_i / 2], column = 0, bad = n * 9 / 10;
    double *matrix = random_definite(n);
    matrix[bad * (n + 1)] = _i % 2 ? NAN : 0;
    ck_assert_int_eq(nadir_dense_cholesky(n, matrix, &(nadir_budget){0}, &column), NADIR_BREAKDOWN);
    ck_assert_uint_eq(column, bad);
    free(matrix);
}

TEST(a_large_cholesky_heeds_the_deadline) {
    size_t column = 0;
    double *matrix = random_definite(600);
    ck_assert_int_eq(nadir_dense_cholesky(600, matrix, &(nadir_budget){.deadline = 1e-9}, &column), NADIR_INTERRUPTED);
    free(matrix);
}

TEST(a_norm_survives_the_ends_of_the_range) {
    assert_close(nadir_norm(2, (double[]){3e200, 4e200}), 5e200, 1e-15);
    assert_close(1e200 * nadir_norm(2, (double[]){3e-200, 4e-200}), 5, 1e-15);
}
