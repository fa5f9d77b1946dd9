/* nadir_solve: sets a solve up, and puts its answer in the user's terms. */
#include <math.h>
#include <string.h>

#include "linalg/vector.h"
#include "solve/loop.h"

static const double DEFAULT_TOLERANCE = 1e-8, DEFAULT_TIME_LIMIT = 60;

static bool set_up(nadir_solver *solver) {
    nadir_run *run = &solver->run;
    if (!nadir_choose_methods(solver)) {
        return false;
    }
    run->size = run->facts->size;
    run->rows = run->facts->rows;
    run->shown_size = nadir_model_facts(solver->shown)->size;
    run->largest = NADIR_TAKE(run->arena, double, run->size);
    solver->anchor = NADIR_TAKE(run->arena, double, run->size);
    solver->direction = NADIR_TAKE(run->arena, double, run->size);
    solver->point = nadir_iterate_create(run, solver->constrained);
    if (solver->constrained || run->options->step > 0 || run->options->line_search == NADIR_FIXED) {
        solver->best = nadir_iterate_create(run, solver->constrained);
    }
    if (run->arena->failed) {
        return false;
    }
    nadir_copy(run->size, run->facts->start, solver->point.x);
    return true;
}

/* A multiplier becomes the change of the user's objective per unit added to the end that holds. Adding 0 clears -0. */
static void write_multipliers(const nadir_solver *solver, nadir_result *result) {
    const nadir_facts *facts = nadir_model_facts(solver->shown);
    const nadir_iterate *point = &solver->point;
    nadir_arena *arena = nadir_model_result_arena(solver->shown);
    double *multipliers = NADIR_TAKE(arena, double, facts->rows);
    double *of_bounds = facts->bounded ? NADIR_TAKE(arena, double, facts->size) : NULL;
    for (size_t i = 0; multipliers && i < facts->rows; i++) {
        multipliers[i] = 0 - facts->sign * point->multipliers[i];
    }
    for (size_t i = 0; of_bounds && i < facts->size; i++) {
        double slope = point->gradient[i];
        double force = point->multipliers                            ? -point->bound_multipliers[i]
                       : nadir_is_held(facts, i, point->x[i], slope) ? slope
                                                                     : 0;
        of_bounds[i] = 0 + facts->sign * (fabs(force) == NADIR_CLIFF ? force * INFINITY : force);
    }
    result->multipliers = multipliers;
    result->bound_multipliers = of_bounds;
}

static bool write_point(nadir_solver *solver, nadir_result *result) {
    const nadir_facts *facts = nadir_model_facts(solver->shown);
    const nadir_iterate *point = &solver->point;
    nadir_arena *arena = nadir_model_result_arena(solver->shown);
    double *x = NADIR_TAKE(arena, double, facts->size), *rows = NADIR_TAKE(arena, double, facts->rows),
           value = point->value;
    write_multipliers(solver, result);
    if (arena->failed) {
        return nadir_arena_report(arena, solver->run.error);
    }
    nadir_copy(facts->size, point->x, x);
    result->infeasibility = point->infeasibility;
    if (solver->run.model != solver->shown) { /* The added variables may lie above the kinks that they stand for. */
        nadir_budget *budget = solver->run.budget, limited = *budget;
        budget->deadline = 0;
        budget->is_cancelled = NULL;
        value = nadir_model_value(solver->shown, x);
        nadir_model_rows(solver->shown, x, rows);
        *budget = limited;
        result->infeasibility = nadir_violation(facts, rows);
    } else if (facts->rows > 0) {
        nadir_copy(facts->rows, point->rows, rows);
    }
    result->objective = facts->sign * value + facts->constant;
    result->optimality = point->optimality;
    result->point = x;
    result->rows = rows;
    return true;
}

static bool solve(nadir_solver *solver, nadir_result *result) {
    nadir_run *run = &solver->run;
    nadir_ending ending;
    if (!set_up(solver)) {
        return false;
    }
    result->began = solver->began = nadir_now();
    if (!(run->options->starts > 1 ? nadir_descend_from_many(solver, &ending, result)
                                   : nadir_descend(solver, &ending))) {
        return false;
    }
    if (!isfinite(solver->point.value) && ending.status != NADIR_UNDEFINED) {
        return nadir_fail(run->error, NADIR_ERROR_INTERRUPTED, NADIR_IN_PROBLEM, NULL,
                          "Stopped before the start was evaluated.");
    }
    result->status = ending.status;
    result->global = ending.global;
    result->method = ending.method == NADIR_AUTO ? NADIR_TRUST_EXACT : ending.method;
    memcpy(result->message, ending.message, sizeof result->message);
    if (!write_point(solver, result) || (run->options->covariance && !nadir_estimate_covariance(solver, result))) {
        return false;
    }
    result->iterations = solver->iterations;
    result->evaluations.objective = run->values;
    result->evaluations.gradient = run->gradients;
    result->evaluations.hessian = run->hessians;
    return true;
}

bool nadir_solve(nadir_model *model, const nadir_options *options, nadir_result *result, nadir_error *error) {
    if (!nadir_check(model, options, error)) {
        return false;
    }
    nadir_options settled = options ? *options : (nadir_options){0};
    settled.tolerance = settled.tolerance > 0 ? settled.tolerance : DEFAULT_TOLERANCE;
    nadir_budget *budget = nadir_model_budget(model);
    double deadline = budget->deadline,
           limit = nadir_now() + (settled.time_limit > 0 ? settled.time_limit : DEFAULT_TIME_LIMIT);
    budget->deadline = deadline > 0 ? nadir_min(deadline, limit) : limit;

    nadir_arena arena = {.budget = budget};
    nadir_solver solver = {
        .run = {.options = &settled, .budget = budget, .arena = &arena, .error = error, .noise_value = NAN},
        .shown = model,
        .latest_sent = true};
    error->code = NADIR_OK;
    *result = (nadir_result){0};
    nadir_arena_clear(nadir_model_result_arena(model));
    bool solved = solve(&solver, result);
    if (!solved && error->code == NADIR_OK) {
        nadir_arena_report(&arena, error);
    }
    nadir_arena_clear(&arena);
    budget->deadline = deadline;
    result->ended = nadir_now();
    return solved;
}
