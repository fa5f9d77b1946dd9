#include "tests/solvers/solving.h"

static solution latest;
static nadir_model *model;

static void keep_event(void *context, const nadir_progress *progress) {
    size_t size = *(const size_t *)context;
    latest.event_count += latest.event_count < MOST_EVENTS;
    event *kept = &latest.events[latest.event_count - 1];
    kept->progress = *progress;
    memcpy(kept->x, progress->point, (size < MOST_SCALARS ? size : MOST_SCALARS) * sizeof(double));
}

const solution *try_to_solve(posed given) {
    static const char *const NAMES[MOST_SCALARS] = {"x", "y", "z", "w"};
    static nadir_variable variables[MOST_SCALARS];
    static nadir_problem problem;
    static nadir_budget budget;
    nadir_model_destroy(model);
    nadir_initialize();
    size_t count = given.vector ? 1 : given.size;
    for (size_t i = 0; i < count; i++) {
        variables[i] = (nadir_variable){.name = NAMES[i],
                                        .shape = {.rank = given.vector, .rows = given.vector ? given.size : 0},
                                        .start = given.start ? given.start + i : NULL,
                                        .lower = given.lower ? given.lower + i : NULL,
                                        .upper = given.upper ? given.upper + i : NULL};
    }
    problem = (nadir_problem){.maximize = given.maximize,
                              .expression = given.objective,
                              .variables = variables,
                              .variable_count = count,
                              .data = given.data,
                              .data_count = given.data_count};
    budget = given.budget ? *given.budget : (nadir_budget){0};
    given.options.on_progress = keep_event;
    given.options.progress_context = &given.size;
    latest.event_count = 0;
    model = nadir_model_create(&problem, &budget, &latest.error);
    latest.solved = model && nadir_solve(model, &given.options, &latest.result, &latest.error);
    return &latest;
}

const solution *solve_expecting(nadir_status status, posed problem, const char *file, int line) {
    const solution *found = try_to_solve(problem);
    const char *method = nadir_method_describe(problem.options.method)->name;
    ck_assert_msg(found->solved, "%s:%d: %s by %s: %s", file, line, problem.objective, method, found->error.message);
    ck_assert_msg(found->result.status == status, "%s:%d: %s by %s is %s at x = %g, not %s: %s", file, line,
                  problem.objective, method, nadir_status_name(found->result.status), found->result.point[0],
                  nadir_status_name(status), found->result.message);
    return found;
}
