/* nadir_solve: sets a solve up, and puts its answer in the user's terms. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/budget.h"
#include "linalg/vector.h"
#include "solve/solver.h"

static const double DEFAULT_TIME_LIMIT = 60;

static bool set_up(nadir_solver *solver) {
    const nadir_options *options = solver->run.options;
    nadir_model *model = nadir_model_to_solve(solver->shown, options->method, solver->run.error);
    if (!model) {
        return false;
    }
    solver->under_root = model != solver->shown;
    solver->shown = model;
    if (nadir_method_describe(options->method)->honours_constraints &&
        !(model = nadir_model_form(model, NADIR_SMOOTHED, solver->run.error))) {
        return false;
    }
    nadir_method method = nadir_model_facts(model)->rows > 0 ? NADIR_INTERIOR_POINT : options->method;
    solver->automatic = options->method == NADIR_AUTO;
    solver->max_iterations =
        options->max_iterations > 0 ? options->max_iterations : nadir_method_describe(method)->max_iterations;
    return nadir_solver_set_up(solver, model, nadir_model_facts(model)) && nadir_fix_forced_variables(solver);
}

/* An optimum may lie just inside a bound on which f is not finite, with a slope that only that bound can take up;
 * or off a bound by mere rounding. */
static bool presses(const nadir_solver *solver, size_t i, double slope) {
    const nadir_facts *facts = solver->run.facts;
    double x = solver->point.x[i], tolerance = solver->run.options->tolerance;
    double room = slope > 0 ? x - facts->lower[i] : facts->upper[i] - x;
    return nadir_is_held(facts, i, x, slope) ||
           (room <= tolerance && (fabs(slope) > tolerance || room <= DBL_EPSILON * fabs(slope)));
}

/* A multiplier becomes the change of the user's objective per unit added to the end that holds. That of a bound is the
 * slope that it takes up, so together they balance the gradient. Adding 0 clears -0. */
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
        double slope = nadir_slopes_of(point)[i], force = presses(solver, i, slope) ? slope : 0;
        of_bounds[i] = 0 + facts->sign * (fabs(force) == NADIR_CLIFF ? force * INFINITY : force);
    }
    result->multipliers = multipliers;
    result->bound_multipliers = of_bounds;
}

static bool is_claim(nadir_status status) {
    return status == NADIR_OPTIMAL || status == NADIR_SADDLE || status == NADIR_UNBOUNDED || status == NADIR_INFEASIBLE;
}

/* The numbers of a result are those of the user's own problem at its point, and no claim leaves that they contradict.
 * That is worth finishing even when the time is up. */
static void evaluate_answer(nadir_solver *solver, double *rows, nadir_result *result) {
    const nadir_facts *facts = nadir_model_facts(solver->shown);
    nadir_budget *budget = solver->run.budget, limited = nadir_budget_suspend(budget);
    double value = nadir_model_value(solver->shown, result->point);
    nadir_model_rows(solver->shown, result->point, rows);
    if (is_claim(result->status) && nadir_solver_verdict(solver) &&
        !nadir_verdict_confirms(solver->verdict, result->status, &solver->point, value, rows)) {
        result->status = NADIR_STALLED;
        result->global = false;
        strcpy(result->message, "The point solves the problem as it was reformulated inside, but not as it is written. "
                                "Try another start.");
    }
    nadir_budget_resume(budget, &limited);
    result->objective = facts->sign * value + facts->constant;
    result->infeasibility =
        nadir_all_finite(facts->rows, rows) && result->status != NADIR_UNDEFINED ? nadir_violation(facts, rows) : NAN;
    result->rows = rows;
}

static bool write_point(nadir_solver *solver, nadir_result *result) {
    const nadir_facts *facts = nadir_model_facts(solver->shown);
    nadir_arena *arena = nadir_model_result_arena(solver->shown);
    double *x = NADIR_TAKE(arena, double, facts->size), *rows = NADIR_TAKE(arena, double, facts->rows);
    nadir_release_forced_variables(solver);
    write_multipliers(solver, result);
    if (arena->failed) {
        return nadir_arena_report(arena, solver->run.error);
    }
    nadir_copy(facts->size, solver->point.x, x);
    result->point = x;
    result->optimality = solver->point.optimality;
    evaluate_answer(solver, rows, result);
    return !nadir_run_is_broken(&solver->run);
}

static void count_evaluations(const nadir_solver *solver, nadir_result *result) {
    result->evaluations.objective = solver->run.values;
    result->evaluations.gradient = solver->run.gradients;
    result->evaluations.hessian = solver->run.hessians;
}

static bool solve(nadir_solver *solver, const double *start, nadir_result *result) {
    nadir_run *run = &solver->run;
    nadir_ending ending;
    if (!set_up(solver)) {
        return false;
    }
    if (start) {
        nadir_copy(run->shown_size, start, solver->point.x);
    }
    result->began = solver->journal->began = nadir_now();
    if (!(run->options->starts > 1 ? nadir_attempt_from_many(solver, &ending, result)
                                   : nadir_attempt_warm(solver, &ending))) {
        return false;
    }
    if (!isfinite(solver->point.value) && ending.status != NADIR_UNDEFINED) {
        return nadir_fail(run->error, NADIR_ERROR_INTERRUPTED, NADIR_IN_PROBLEM, NULL,
                          "Stopped before the start was evaluated.");
    }
    nadir_move_to_vertex(solver, &ending);
    result->status = ending.status;
    result->global = ending.global;
    result->method = ending.method == NADIR_AUTO ? NADIR_TRUST_EXACT : ending.method;
    memcpy(result->message, ending.message, sizeof result->message);
    if (!write_point(solver, result) || (run->options->covariance && !nadir_estimate_covariance(solver, result))) {
        return false;
    }
    if (solver->under_root) {
        nadir_take_root_of_result(solver, result);
    }
    result->iterations = solver->journal->iterations;
    count_evaluations(solver, result);
    return true;
}

bool nadir_solve_locally(nadir_model *model, const nadir_options *options, const double *start, nadir_result *result,
                         nadir_error *error) {
    nadir_budget *budget = nadir_model_budget(model);
    nadir_arena arena = {.budget = budget};
    nadir_options own = *options;
    nadir_solver solver = {.run = {.options = &own, .budget = budget, .arena = &arena, .error = error},
                           .shown = model,
                           .journal = &(nadir_journal){.latest_sent = true}};
    error->code = NADIR_OK;
    *result = (nadir_result){0};
    bool copied = nadir_copy_warm_start(model, &own.warm, &arena);
    nadir_arena_clear(nadir_model_result_arena(model));
    bool solved = copied && solve(&solver, start, result);
    if (!solved && error->code == NADIR_OK) {
        nadir_arena_report(&arena, error);
    }
    nadir_arena_clear(&arena);
    return solved;
}

bool nadir_solve(nadir_model *model, const nadir_options *options, nadir_result *result, nadir_error *error) {
    if (!nadir_check(model, options, error)) {
        return false;
    }
    nadir_options settled = options ? *options : (nadir_options){0};
    settled.tolerance = settled.tolerance > 0 ? settled.tolerance : NADIR_DEFAULT_TOLERANCE;
    nadir_budget *budget = nadir_model_budget(model);
    double deadline = budget->deadline,
           limit = nadir_now() + (settled.time_limit > 0 ? settled.time_limit : DEFAULT_TIME_LIMIT);
    budget->deadline = deadline > 0 ? nadir_min(deadline, limit) : limit;

    bool solved = nadir_is_global(model, &settled) ? nadir_solve_globally(model, &settled, result, error)
                                                   : nadir_solve_locally(model, &settled, NULL, result, error);
    budget->deadline = deadline;
    result->ended = nadir_now();
    return solved;
}
