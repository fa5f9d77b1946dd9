#include "tests/solvers/model/fixture.h"

const double sample_point[9] = {1, 2, 3, 1, 2, 3, 4, 2, 3};

nadir_problem *sample_problem(const char *objective, const char *constraint) {
    static const double zero = 0, n = 3, t[] = {1, 2, 4}, order[] = {2, 0, 1}, a[] = {1, 2, 3, 4, 5, 6};
    static const nadir_variable variables[] = {{.name = "x", .shape = {1, 3, 0}},
                                               {.name = "W", .shape = {2, 2, 2}},
                                               {.name = "a"},
                                               {.name = "b", .lower = &zero}};
    static const nadir_data data[] = {{.name = "n", .shape = {0}, .values = &n},
                                      {.name = "t", .shape = {1, 3, 0}, .values = t},
                                      {.name = "order", .shape = {1, 3, 0}, .values = order},
                                      {.name = "A", .shape = {2, 2, 3}, .values = a}};
    static nadir_constraint rule;
    static nadir_problem problem;
    rule = (nadir_constraint){.expression = constraint};
    problem = (nadir_problem){.expression = objective,
                              .variables = variables,
                              .variable_count = LENGTH(variables),
                              .data = data,
                              .data_count = LENGTH(data),
                              .constraints = &rule,
                              .constraint_count = constraint != NULL};
    return &problem;
}

nadir_model *compiled(const nadir_problem *problem) {
    nadir_error error = {0};
    nadir_model *model = nadir_model_create(problem, NULL, &error);
    ck_assert_msg(model, "%s in %.1000s", error.message, problem->expression ? problem->expression : "a matrix form");
    return model;
}

nadir_model *prepared(const nadir_problem *problem, unsigned needs) {
    nadir_model *model = compiled(problem);
    nadir_error error = {0};
    ck_assert_msg(nadir_model_prepare(model, needs, &error), "%s", error.message);
    return model;
}

nadir_error refusal_of(const nadir_problem *problem, nadir_budget *budget) {
    nadir_error error = {0};
    ck_assert_msg(!nadir_model_create(problem, budget, &error), "accepted: %.200s",
                  problem->expression ? problem->expression : "");
    return error;
}
