/* Every derivative of random expressions, on each instruction set that this processor has. */
#include <stdlib.h>

#include "model/state.h"
#include "tests/solvers/model/oracle.h"

enum { CASES = 40, BATCHES = 5, EVERY_FORM = NADIR_NEED_DENSE_HESSIAN | NADIR_NEED_SPARSE_HESSIAN };

static oracle source;
static char *texts[2];

static jet draw_text(int which, bool squares, const char *ending) {
    size_t length = 0;
    free(texts[which]);
    FILE *text = open_memstream(&texts[which], &length);
    jet expected = oracle_expression(&source, squares, text);
    fputs(ending, text);
    fclose(text);
    return expected;
}

static double size_of(const jet *y) {
    long double size = 1 + fabsl(y->value);
    for (int k = 0; k < SIZE * SIZE; k++) {
        size = fmaxl(size, fabsl(y->curvature[k / SIZE][k % SIZE]) + fabsl(y->slope[k / SIZE]));
    }
    return (double)size;
}

static void expect(double actual, long double expected, double size, const char *what) {
    if (!(fabsl(actual - expected) <= 1e-11 * size)) {
        ck_abort_msg("%s is %.17g, not %.17Lg, for %.1500s", what, actual, expected, texts[0]);
    }
}

static void expect_hessian(nadir_model *model, long double expected[SIZE][SIZE], double size) {
    double dense[SIZE * SIZE];
    nadir_model_hessian_dense(model, dense);
    const nadir_sparse *sparse = nadir_model_hessian_sparse(model);
    for (int j = 0; j < SIZE; j++) {
        double unit[SIZE] = {0}, product[SIZE], from_sparse[SIZE];
        unit[j] = 1;
        nadir_model_hessian_product(model, unit, product);
        nadir_sparse_multiply_symmetric(sparse, unit, from_sparse);
        for (int i = 0; i < SIZE; i++) {
            expect(dense[i * SIZE + j], expected[i][j], size, "the dense Hessian");
            expect(from_sparse[i], expected[i][j], size, "the sparse Hessian");
            expect(product[i], expected[i][j], size, "the product");
        }
    }
}

static void expect_objective(nadir_model *model, jet *f) {
    double gradient[SIZE], noise[SIZE];
    double value = nadir_model_gradient(model, source.x, gradient);
    ck_assert_double_eq(value, nadir_model_value(model, source.x));
    expect(value + model->facts.constant, f->value, size_of(f), "the value");
    nadir_model_noise(model, source.x, NULL, noise, NULL);
    for (int i = 0; i < SIZE; i++) {
        expect(gradient[i], f->slope[i], size_of(f), "the gradient");
        /* The bound holds, but for the partial sums of some hundred terms that it leaves out, and is not idle. */
        ck_assert_msg(fabsl(gradient[i] - f->slope[i]) <= 30 * noise[i] + 1e-17 * size_of(f),
                      "noise %g is too low for %.1500s", noise[i], texts[0]);
        ck_assert_double_le(noise[i], 1e-10 * size_of(f));
    }
    nadir_model_hessian(model, source.x, NULL, NADIR_EXACT_HESSIAN);
    expect_hessian(model, f->curvature, size_of(f));
}

static void expect_row(nadir_model *model, const jet *f, const jet *c) {
    double row, slopes[SIZE] = {0};
    nadir_model_rows(model, source.x, &row);
    expect(row, c->value, size_of(c), "the row");
    nadir_sparse_add_transposed(nadir_model_jacobian(model, source.x), &(double){1}, slopes);
    long double lagrangian[SIZE][SIZE];
    for (int i = 0; i < SIZE; i++) {
        expect(slopes[i], c->slope[i], size_of(c), "the Jacobian");
        for (int j = 0; j < SIZE; j++) {
            lagrangian[i][j] = 0.5 * f->curvature[i][j] - 3 * c->curvature[i][j];
        }
    }
    nadir_model_hessian(model, source.x, &(nadir_weights){0.5, &(double){-3}}, NADIR_EXACT_HESSIAN);
    expect_hessian(model, lagrangian, size_of(f) + 3 * size_of(c));
}

TEST_EACH(derivatives_of_random_expressions, BATCHES) {
    for (int k = 0; k < CASES; k++) {
        nadir_problem problem = oracle_begin(&source, 1000 * _i + k);
        jet f = draw_text(0, false, "");
        jet c = draw_text(1, false, " <= 0");
        problem.expression = texts[0];
        problem.constraints = &(nadir_constraint){.expression = texts[1]};
        problem.constraint_count = 1;
        nadir_model *model = prepared(&problem, EVERY_FORM | NADIR_NEED_JACOBIAN | NADIR_NEED_NOISE);
        for (size_t rank = 0; (model->kernel = nadir_kernel_available(rank)); rank++) {
            expect_objective(model, &f);
            expect_row(model, &f, &c);
        }
        nadir_model_destroy(model);
    }
}

static void expect_residuals(nadir_model *model, const jet *f) {
    size_t count = model->facts.residuals;
    double r[DATA_ROWS], jacobian[SIZE][DATA_ROWS];
    nadir_model_residuals(model, source.x, r);
    for (size_t first = 0; first < count; first += 50) {
        nadir_model_residual_panel(model, first, count - first < 50 ? count - first : 50, &jacobian[0][first],
                                   DATA_ROWS);
    }
    long double squares = 0, gradient[SIZE] = {0}, gauss_newton[SIZE][SIZE] = {{0}};
    for (size_t k = 0; k < count; k++) {
        squares += r[k] * r[k];
        for (int i = 0; i < SIZE * SIZE; i++) {
            gradient[i / SIZE] += i % SIZE == 0 ? 2 * r[k] * jacobian[i / SIZE][k] : 0;
            gauss_newton[i / SIZE][i % SIZE] += 2 * jacobian[i / SIZE][k] * jacobian[i % SIZE][k];
        }
    }
    expect((double)squares + model->facts.constant, f->value, size_of(f), "r'r");
    for (int i = 0; i < SIZE; i++) {
        expect((double)gradient[i], f->slope[i], size_of(f), "2 J'r");
    }
    nadir_model_hessian(model, source.x, NULL, NADIR_GAUSS_NEWTON);
    expect_hessian(model, gauss_newton, size_of(f));
}

TEST(residuals_of_random_sums_of_squares) {
    for (int k = 0; k < CASES; k++) {
        nadir_problem problem = oracle_begin(&source, 7000 + k);
        jet f = draw_text(0, true, " + x[0]^2");
        f.value += source.x[0] * (long double)source.x[0];
        f.slope[0] += 2 * source.x[0];
        problem.expression = texts[0];
        nadir_model *model = prepared(&problem, EVERY_FORM | NADIR_NEED_RESIDUALS | NADIR_NEED_GAUSS_NEWTON);
        ck_assert_uint_gt(model->facts.residuals, 0);
        for (size_t rank = 0; (model->kernel = nadir_kernel_available(rank)); rank++) {
            expect_residuals(model, &f);
        }
        nadir_model_destroy(model);
    }
}

TEST(random_polynomials_along_a_line) {
    for (int k = 0; k < CASES; k++) {
        nadir_problem problem = oracle_begin(&source, 8000 + k);
        source.polynomial = true;
        draw_text(0, false, "");
        problem.expression = texts[0];
        nadir_model *model = prepared(&problem, NADIR_NEED_LINE);
        ck_assert_int_le(model->facts.degree, NADIR_MAX_LINE_DEGREE);
        double direction[SIZE], moved[SIZE], coefficients[NADIR_MAX_LINE_DEGREE + 1],
            magnitudes[NADIR_MAX_LINE_DEGREE + 1];
        for (int i = 0; i < SIZE; i++) {
            direction[i] = i % 3 ? random_between(&source.seed, -1, 1) : 0;
            moved[i] = source.x[i] + 1.5 * direction[i];
        }
        nadir_model_along(model, source.x, direction, coefficients, magnitudes);
        double value = 0, size = 1;
        for (int power = model->facts.degree; power >= 0; power--) {
            value = 1.5 * value + coefficients[power];
            size = 1.5 * size + magnitudes[power];
        }
        expect(value, nadir_model_value(model, moved), size, "the polynomial");
        nadir_model_destroy(model);
    }
}

TEST(powers_have_their_slopes_at_zero) {
    double origin[9] = {0}, gradient[9], hessian[81];
    origin[8] = 2;
    nadir_model *model = prepared(
        sample_problem("sum(t[k]*a^k for k in range(3)) + sum((t[k] - 1)^b for k in range(2)) + abs(x[0])^2", NULL),
        EVERY_FORM);
    ck_assert_double_eq(nadir_model_gradient(model, origin, gradient), 2);
    ck_assert_double_eq(gradient[7], 2);
    ck_assert_double_eq(gradient[8], 0);
    nadir_model_hessian(model, origin, NULL, NADIR_EXACT_HESSIAN);
    nadir_model_hessian_dense(model, hessian);
    ck_assert_double_eq(hessian[0], 2);
    ck_assert_double_eq(hessian[7 * 9 + 7], 8);
    ck_assert_double_eq(hessian[8 * 9 + 8], 0);
    nadir_model_destroy(model);
}

TEST(the_logistic_loss_does_not_overflow) {
    const char *const spellings[] = {"log(1 + exp(1000*a))",
                                     "log(exp(1000*a) + 1)",
                                     "log1p(exp(1000*a))",
                                     "-log(1/(1 + exp(1000*a)))",
                                     "-log(1 - 1/(1 + exp(-1000*a)))",
                                     "1000*a/(1 + exp(-1000*a)) + 1/(1 + exp(1000*a))",
                                     "sum(softplus(1000*a*t[i]) for i in range(3))/7"};
    for (size_t k = 0; k < LENGTH(spellings); k++) {
        double gradient[9];
        nadir_model *model = compiled(sample_problem(spellings[k], NULL));
        assert_close(nadir_evaluate(model, sample_point, gradient, NULL), 2000, 1e-15);
        assert_close(gradient[7], 1000, 1e-15);
        nadir_model_destroy(model);
    }
}
