/* An objective, and after each semicolon a constraint, compiled and solved for a few iterations. The first byte chooses
 * the method, and whether the variables are declared. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/limits.h"

static const double NUMBERS[] = {2, 0, 1, 3, 1, 2};
static const double LOWER[] = {0, -1, 1};

static const nadir_variable VARIABLES[] = {
    {.name = "x", .start = NUMBERS},
    {.name = "y"},
    {.name = "v", .shape = {1, 3, 0}, .start = NUMBERS},
    {.name = "X", .shape = {2, 2, 3}},
    {.name = "w", .shape = {1, 3, 0}, .lower = LOWER, .upper = NUMBERS},
};

static const nadir_data DATA[] = {
    {.name = "n", .values = &NUMBERS[3]},
    {.name = "t", .shape = {1, 3, 0}, .values = NUMBERS},
    {.name = "A", .shape = {2, 2, 3}, .values = NUMBERS},
};

static void solve_briefly(nadir_model *model, nadir_method method) {
    nadir_options options = {.method = method, .max_iterations = 8};
    nadir_result result;
    nadir_error error;
    if (nadir_solve(model, &options, &result, &error)) {
        assert(result.point && result.method != NADIR_AUTO);
        assert(result.status != NADIR_OPTIMAL || isfinite(result.objective));
    } else {
        assert(error.code != NADIR_OK && error.message[0]);
    }
}

int LLVMFuzzerTestOneInput(const char *input, size_t length) {
    if (length == 0) {
        return 0;
    }
    unsigned choice = (unsigned char)input[0];
    char *text = strndup(input + 1, length - 1);
    char *rest = text;
    nadir_constraint constraints[4] = {0};
    nadir_problem problem = {.expression = strsep(&rest, ";"),
                             .variables = VARIABLES,
                             .variable_count = (size_t[]){0, 4, 5, 4}[choice % 4],
                             .data = DATA,
                             .data_count = 3,
                             .constraints = constraints};
    while (rest && problem.constraint_count < 4) {
        constraints[problem.constraint_count++].expression = strsep(&rest, ";");
    }
    nadir_budget budget = fuzz_budget();
    nadir_error error;
    nadir_model *model = nadir_model_create(&problem, &budget, &error);
    if (model) {
        solve_briefly(model, (nadir_method)(choice / 4 % NADIR_METHOD_COUNT));
    } else {
        assert(error.code != NADIR_OK && error.message[0]);
    }
    nadir_model_destroy(model);
    assert(budget.memory_used == 0);
    free(text);
    return 0;
}
