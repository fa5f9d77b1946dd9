/* Large models, whose work is cut into tasks. */
#include <pthread.h>

#include "tests/solvers/model/fixture.h"

enum { ROWS = 300007, COLUMNS = 6, SIZE = ROWS + COLUMNS };

typedef struct {
    nadir_task *task;
    void *data;
    size_t index;
    pthread_t thread;
} errand;

static void *run_errand(void *argument) {
    errand *own = argument;
    own->task(own->data, own->index);
    return NULL;
}

static void on_threads(void *context, size_t count, nadir_task *task, void *data) {
    errand errands[16];
    ++*(int *)context;
    for (size_t k = count; k-- > 0;) {
        errands[k] = (errand){.task = task, .data = data, .index = k};
        pthread_create(&errands[k].thread, NULL, run_errand, &errands[k]);
    }
    for (size_t k = 0; k < count; k++) {
        pthread_join(errands[k].thread, NULL);
    }
}

static double matrix[ROWS * COLUMNS], point[SIZE];
static const nadir_variable variables[] = {{.name = "w", .shape = {1, COLUMNS, 0}},
                                           {.name = "x", .shape = {1, ROWS, 0}}};
static const nadir_data data = {.name = "A", .shape = {2, ROWS, COLUMNS}, .values = matrix};

static void draw_inputs(void) {
    uint64_t seed = 5;
    for (size_t k = 0; k < LENGTH(matrix); k++) {
        matrix[k] = random_between(&seed, -1, 1);
        point[k % SIZE] = random_between(&seed, -1, 1);
    }
}

TEST(a_gradient_has_the_same_bits_on_many_threads) {
    static double alone[SIZE], together[SIZE], expected[SIZE];
    draw_inputs();
    nadir_problem problem = {.expression = "sum((x[i + 1]*w[0] - x[i]*dot(A[i], w))^2 for i in range(len(x) - 1))",
                             .variables = variables,
                             .variable_count = 2,
                             .data = &data,
                             .data_count = 1};
    int rounds = 0;
    nadir_budget budget = {.share = on_threads, .context = &rounds};
    nadir_model *model = nadir_model_create(&problem, &budget, &(nadir_error){0});
    double value = nadir_model_gradient(model, point, together);
    ck_assert_int_gt(rounds, 4);
    budget.share = NULL;
    ck_assert_double_eq(nadir_model_gradient(model, point, alone), value);
    const double *x = point + COLUMNS;
    for (size_t i = 0; i + 1 < ROWS; i++) {
        double dot = 0;
        for (size_t j = 0; j < COLUMNS; j++) {
            dot += matrix[i * COLUMNS + j] * point[j];
        }
        double residual = x[i + 1] * point[0] - x[i] * dot;
        for (size_t j = 0; j < COLUMNS; j++) {
            expected[j] += 2 * residual * ((j == 0) * x[i + 1] - x[i] * matrix[i * COLUMNS + j]);
        }
        expected[COLUMNS + i] -= 2 * residual * dot;
        expected[COLUMNS + i + 1] += 2 * residual * point[0];
    }
    for (size_t k = 0; k < SIZE; k++) {
        assert_close(together[k], alone[k], 0);
        assert_close(together[k], expected[k], 1e-11);
    }
    nadir_model_destroy(model);
}

TEST(a_dense_hessian_has_the_same_bits_on_many_threads) {
    double alone[COLUMNS * COLUMNS], together[COLUMNS * COLUMNS];
    draw_inputs();
    nadir_problem problem = {.expression = "sum(dot(A[i], w)^2 for i in range(len(A)))",
                             .variables = variables,
                             .variable_count = 1,
                             .data = &data,
                             .data_count = 1};
    int rounds = 0;
    nadir_budget budget = {.share = on_threads, .context = &rounds};
    nadir_model *model = nadir_model_create(&problem, &budget, &(nadir_error){0});
    ck_assert(nadir_model_prepare(model, NADIR_NEED_DENSE_HESSIAN, &(nadir_error){0}));
    nadir_model_hessian(model, point, NULL, NADIR_EXACT_HESSIAN);
    rounds = 0;
    nadir_model_hessian_dense(model, together);
    ck_assert_int_gt(rounds, 0);
    budget.share = NULL;
    nadir_model_hessian_dense(model, alone);
    for (size_t k = 0; k < LENGTH(alone); k++) {
        double expected = 0;
        for (size_t i = 0; i < ROWS; i++) {
            expected += 2 * matrix[i * COLUMNS + k / COLUMNS] * matrix[i * COLUMNS + k % COLUMNS];
        }
        assert_close(together[k], alone[k], 0);
        assert_close(together[k], expected, 1e-11);
    }
    nadir_model_destroy(model);
}
