/* Sparse programmes that are built around a solution, with short rows and columns for presolve to find. */
#include "presolve/presolve.h"

#include "tests/support/suite.h"

enum { SIZE = 70, ROWS = 50, LINES = SIZE + ROWS, LONGEST_ROW = 5, ENTRIES = ROWS * LONGEST_ROW, PASSES = 150 };

/* Minimise costs'x + sum(bends x^2) / 2. The limits of the rows follow those of the columns. */
typedef struct {
    uint64_t seed;
    nadir_index starts[ROWS + 1], indices[ENTRIES];
    double values[ENTRIES], costs[SIZE], bends[SIZE], lower[LINES], upper[LINES], least;
    bool curved[SIZE];
} sample;

static int draw(sample *test, int low, int high) {
    return (int)floor(random_between(&test->seed, low, high + 1));
}

static nadir_sparse matrix_of(sample *test) {
    return (nadir_sparse){
        .rows = ROWS, .columns = SIZE, .starts = test->starts, .indices = test->indices, .values = test->values};
}

/* Limits around `value`, and a force that they can bear: positive on the upper one, and often 0. */
static double draw_limits(sample *test, size_t line, double value, int equal_in_ten) {
    int kind = draw(test, 0, 9) < equal_in_ten ? 0 : draw(test, 1, 4);
    test->lower[line] = kind <= 2 ? value : draw(test, 0, 1) ? value - draw(test, 1, 9) : -INFINITY;
    test->upper[line] = kind % 3 == 0 ? value : draw(test, 0, 1) ? value + draw(test, 1, 9) : INFINITY;
    return draw(test, kind <= 2 ? -3 : 0, kind % 3 == 0 ? 3 : 0);
}

static void build(sample *test, int seed) {
    *test = (sample){.seed = (uint64_t)seed};
    double x[SIZE];
    for (size_t j = 0; j < SIZE; j++) {
        x[j] = draw(test, -4, 4);
        test->curved[j] = seed % 2 && draw(test, 0, 3) == 0;
        test->bends[j] = test->curved[j] ? draw(test, 1, 3) : 0;
        test->costs[j] = -draw_limits(test, j, x[j], 1) - test->bends[j] * x[j];
    }
    for (size_t i = 0; i < ROWS; i++) {
        nadir_index end = test->starts[i + 1] = test->starts[i] + draw(test, 1, LONGEST_ROW),
                    column = draw(test, 0, SIZE);
        double row = 0;
        for (nadir_index p = test->starts[i]; p < end; p++) {
            test->indices[p] = column = (column + draw(test, 1, SIZE / LONGEST_ROW - 1)) % SIZE;
            test->values[p] = draw(test, 1, 6) * (draw(test, 0, 1) ? 0.5 : -0.5);
            row += test->values[p] * x[column];
        }
        double multiplier = draw_limits(test, SIZE + i, row, 4);
        for (nadir_index p = test->starts[i]; p < end; p++) {
            test->costs[test->indices[p]] -= multiplier * test->values[p];
        }
    }
    for (size_t j = 0; j < SIZE; j++) {
        test->least += x[j] * (test->costs[j] + test->bends[j] * x[j] / 2);
    }
}

/* It lasts until the next solve. */
/* The model lasts until the next call. */
static nadir_model *compile(const nadir_programme *programme, const double *bends, nadir_budget *budget) {
    static nadir_model *model;
    static nadir_problem problem;
    static nadir_constraint limits;
    static nadir_quadratic objective;
    static nadir_variable variable;
    static nadir_index rows[4 * ENTRIES], diagonal[SIZE];
    const nadir_sparse *matrix = &programme->matrix;
    size_t n = matrix->columns;
    for (nadir_index i = 0; i < (nadir_index)matrix->rows; i++) {
        for (nadir_index p = matrix->starts[i]; p < matrix->starts[i + 1]; p++) {
            rows[p] = i;
        }
    }
    for (nadir_index j = 0; j < SIZE; j++) {
        diagonal[j] = j;
    }
    nadir_model_destroy(model);
    limits = (nadir_constraint){
        .a = {matrix->rows, n, matrix->values, true, nadir_sparse_count(matrix), rows, matrix->indices},
        .lower = {programme->lower + n, matrix->rows},
        .upper = {programme->upper + n, matrix->rows}};
    objective = (nadir_quadratic){.q = {n, n, bends, true, n, diagonal, diagonal}, .c = {programme->costs, n}};
    variable = (nadir_variable){"x", {1, n, 1}, .lower = programme->lower, .upper = programme->upper};
    problem = (nadir_problem){.quadratic = &objective,
                              .variables = &variable,
                              .variable_count = 1,
                              .constraints = &limits,
                              .constraint_count = matrix->rows > 0};
    nadir_error error;
    model = nadir_model_create(&problem, budget, &error);
    ck_assert_msg(model, "%s", error.message);
    return model;
}

static nadir_result solve(const nadir_programme *programme, const double *bends, nadir_options options) {
    nadir_error error;
    nadir_result result;
    ck_assert_msg(nadir_solve(compile(programme, bends, NULL), &options, &result, &error), "%s", error.message);
    return result;
}

static nadir_programme programme_of(sample *test) {
    return (nadir_programme){matrix_of(test), test->costs, test->lower, test->upper, test->curved};
}

static void check_limit(const sample *test, size_t line, double value, double force) {
    const double close = 1e-7;
    ck_assert_msg(value >= test->lower[line] - close && value <= test->upper[line] + close, "line %zu is not met",
                  line);
    ck_assert_msg(fabs(force) <= close || fabs(value - (force > 0 ? test->upper : test->lower)[line]) <= close,
                  "line %zu bears %g away from its limit", line, force);
}

static void check_optimality(sample *test, const double *x, const double *multipliers) {
    nadir_sparse matrix = matrix_of(test);
    double rows[ROWS], slopes[SIZE];
    for (size_t j = 0; j < SIZE; j++) {
        slopes[j] = test->costs[j] + test->bends[j] * x[j];
    }
    nadir_sparse_multiply(&matrix, x, rows);
    nadir_sparse_add_transposed(&matrix, multipliers, slopes);
    for (size_t line = 0; line < LINES; line++) {
        check_limit(test, line, line < SIZE ? x[line] : rows[line - SIZE],
                    line < SIZE ? -slopes[line] : multipliers[line - SIZE]);
    }
}

TEST_EACH(the_answer_of_what_is_left_gives_that_of_the_whole, PASSES) {
    sample test;
    build(&test, _i);
    sample used = test;
    nadir_programme programme = programme_of(&used);
    nadir_arena arena = {.budget = &(nadir_budget){0}};
    nadir_reduction reduction;
    ck_assert(nadir_presolve(&programme, &reduction, &arena));
    const nadir_sparse *left = &reduction.left.matrix;
    ck_assert_uint_lt(left->rows + left->columns, LINES * 3 / 4);

    double bends[SIZE] = {0}, left_multipliers[ROWS] = {0}, x[SIZE], multipliers[ROWS], slopes[SIZE];
    for (size_t j = 0; j < SIZE; j++) {
        if (reduction.columns[j] >= 0) {
            bends[reduction.columns[j]] = test.bends[j];
        }
    }
    nadir_result part =
        left->columns > 0 ? solve(&reduction.left, bends, (nadir_options){0}) : (nadir_result){.status = NADIR_OPTIMAL};
    ck_assert_int_eq(part.status, NADIR_OPTIMAL);
    for (size_t i = 0; part.multipliers && i < left->rows; i++) {
        left_multipliers[i] = -part.multipliers[i];
    }
    double *left_slopes = part.bound_multipliers ? (double *)part.bound_multipliers : (double[SIZE]){0};
    nadir_restore_point(&reduction, part.point, x);
    nadir_restore_duals(&reduction, (nadir_duals){left_multipliers, left_slopes}, (nadir_duals){multipliers, slopes});
    check_optimality(&test, x, multipliers);
    nadir_arena_clear(&arena);
}

typedef struct {
    size_t count, iteration;
    double x[SIZE];
} last_event;

static void follow(void *context, const nadir_progress *progress) {
    last_event *last = context;
    ck_assert(last->count++ == 0 ? progress->iteration == 0 : progress->iteration > last->iteration);
    last->iteration = progress->iteration;
    memcpy(last->x, progress->point, sizeof last->x);
}

static nadir_result solve_and_follow(sample *test, size_t max_iterations) {
    last_event last = {0};
    nadir_programme programme = programme_of(test);
    nadir_result result =
        solve(&programme, test->bends,
              (nadir_options){.max_iterations = max_iterations, .on_progress = follow, .progress_context = &last});
    ck_assert_uint_eq(last.iteration, result.iterations);
    for (size_t j = 0; j < SIZE && result.status == NADIR_OPTIMAL; j++) {
        ck_assert_double_eq(last.x[j], result.point[j]);
    }
    return result;
}

TEST_EACH(a_solve_shows_only_the_whole_problem, PASSES) {
    sample test;
    build(&test, _i);
    nadir_result result = solve_and_follow(&test, 0);
    ck_assert_int_eq(result.status, NADIR_OPTIMAL);
    assert_close(result.objective, test.least, 1e-8);
    double multipliers[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        multipliers[i] = -result.multipliers[i];
    }
    check_optimality(&test, result.point, multipliers);
    ck_assert_uint_le(solve_and_follow(&test, 2).iterations, 2);
}

TEST_EACH(a_conflict_is_proved_on_the_whole_problem, PASSES / 5) {
    sample test;
    build(&test, _i);
    size_t i = (size_t)draw(&test, 0, ROWS - 1);
    double most = 0;
    for (nadir_index p = test.starts[i]; p < test.starts[i + 1]; p++) {
        test.lower[test.indices[p]] = -20;
        test.upper[test.indices[p]] = 20;
        most += 20 * fabs(test.values[p]);
    }
    test.lower[SIZE + i] = most + 0.5;
    test.upper[SIZE + i] = INFINITY;
    nadir_result result = solve_and_follow(&test, 0);
    ck_assert(result.status == NADIR_INFEASIBLE && result.global);
}

static bool has_no_calls_left(void *context) {
    return --*(int *)context < 0;
}

/* Cancels at each poll in turn. Only a solve that has not yet evaluated its start may fail. */
TEST_EACH(a_cancel_at_any_moment_leaves_a_point, 4) {
    static int left;
    static nadir_budget budget = {.context = &left};
    sample test;
    build(&test, _i);
    nadir_programme programme = programme_of(&test);
    nadir_result result = {.status = NADIR_CANCELLED};
    bool has_answered = false;
    for (int moment = 0; result.status == NADIR_CANCELLED; moment++) {
        nadir_error error;
        budget.is_cancelled = NULL;
        nadir_model *model = compile(&programme, test.bends, &budget);
        left = moment;
        budget.is_cancelled = has_no_calls_left;
        if (nadir_solve(model, NULL, &result, &error)) {
            has_answered = true;
            ck_assert(isfinite(result.objective) && isfinite(result.infeasibility));
        } else {
            ck_assert_msg(!has_answered, "at poll %d: %s", moment, error.message);
            result.status = NADIR_CANCELLED;
        }
    }
    ck_assert_int_eq(result.status, NADIR_OPTIMAL);
    assert_close(result.objective, test.least, 1e-8);
}
