/* Which method runs, and what `auto` tries when its first choice does not arrive. */
#include <math.h>

#include "curvature/curvature.h"
#include "linalg/vector.h"
#include "solve/loop.h"

enum { SMALL = 200 }; /* Variables: dense methods are cheap up to here. */

/* Newton's method rarely needs more iterations than these, unless it is crawling along a valley or a chain. */
enum { PATIENCE = 200, BOUNDED_PATIENCE = 25 };

/* Without constraints, `auto` is the adaptive trust region. Where that is stuck, quasi-Newton steps often are not,
 * since they average over kinks and wrinkles; and the unscaled trust region covers a scaling that has misled. */
bool nadir_choose_methods(nadir_solver *solver) {
    nadir_run *run = &solver->run;
    nadir_method method = run->options->method;
    solver->automatic = method == NADIR_AUTO;
    run->model = solver->shown;
    if (nadir_method_describe(method)->honours_constraints &&
        !(run->model = nadir_model_smoothed(solver->shown, run->error))) {
        return false;
    }
    run->facts = nadir_model_facts(run->model);
    method = run->facts->rows > 0 ? NADIR_INTERIOR_POINT : method;
    solver->constrained = method == NADIR_INTERIOR_POINT;
    solver->max_iterations =
        run->options->max_iterations > 0 ? run->options->max_iterations : nadir_method_describe(method)->max_iterations;
    solver->methods[solver->stage_count++] = method;
    if (method == NADIR_AUTO) {
        bool small = run->facts->size <= SMALL;
        solver->methods[solver->stage_count++] = small ? NADIR_BFGS : NADIR_LBFGS;
        solver->methods[solver->stage_count++] = small ? NADIR_TRUST_EXACT : NADIR_TRUST_CG;
    }
    return true;
}

nadir_stepper *nadir_stage_stepper(nadir_solver *solver, size_t stage) {
    nadir_method method = solver->methods[stage];
    if (!solver->steppers[stage]) {
        solver->steppers[stage] = method == NADIR_INTERIOR_POINT ? nadir_interior_point_create(&solver->run)
                                  : nadir_method_describe(method)->line_search != NADIR_DEFAULT_SEARCH
                                      ? nadir_line_search_create(&solver->run, method)
                                      : nadir_trust_region_create(&solver->run, method);
    }
    return solver->steppers[stage];
}

static size_t iterations_left(const nadir_solver *solver, size_t first, size_t most) {
    size_t used = solver->iterations - first, left = used < solver->max_iterations ? solver->max_iterations - used : 0;
    return left < most ? left : most;
}

/* Moving to another start counts as an iteration, so that no two events share a number. */
static bool descend_from(nadir_solver *solver, const double *x, size_t stage, size_t limit, nadir_ending *ending) {
    nadir_copy(solver->run.size, x, solver->point.x);
    solver->iterations++;
    return nadir_descend_once(solver, stage, limit - 1, ending);
}

static bool is_unfinished(nadir_status status) {
    return status == NADIR_STALLED || status == NADIR_ITERATION_LIMIT;
}

/* Runs on from the lowest point so far, and falls back on it if there was no time even to evaluate it. */
static bool resume(nadir_solver *solver, size_t limit, nadir_ending *ending) {
    if (!nadir_is_cut_short(ending->status) && !descend_from(solver, solver->lowest.x, 0, limit, ending)) {
        return false;
    }
    if (nadir_is_cut_short(ending->status) && !(solver->point.value <= solver->lowest.value)) {
        nadir_iterate_copy(&solver->run, &solver->lowest, &solver->point);
    }
    return true;
}

/* Whether doubling the work has carried the point further out, and gained nothing that the tolerance could see. */
static bool is_crawling_away(nadir_solver *solver, double total_gain, char *message) {
    const nadir_run *run = &solver->run;
    const nadir_iterate *before = &solver->lowest, *after = &solver->point;
    if (before->value - after->value > run->options->tolerance * nadir_min(1, total_gain) ||
        nadir_max_norm(run->size, after->x) < 1.1 * nadir_max_norm(run->size, before->x)) {
        return false;
    }
    nadir_combine(run->size, after->x, -1, before->x, solver->direction);
    nadir_describe_asymptote(run, solver->direction, message);
    return true;
}

static bool persevere(nadir_solver *solver, size_t first, nadir_ending *ending) {
    for (size_t stretch = 2 * (size_t)PATIENCE;; stretch *= 2) {
        if (!resume(solver, iterations_left(solver, first, stretch), ending)) {
            return false;
        }
        if (ending->status != NADIR_ITERATION_LIMIT || iterations_left(solver, first, 1) == 0) {
            return true;
        }
        if (is_crawling_away(solver, solver->first_value - solver->point.value, ending->message)) {
            ending->status = NADIR_STALLED;
            return true;
        }
        nadir_iterate_copy(&solver->run, &solver->point, &solver->lowest);
    }
}

/* A path into a plateau, over many wrinkles or down an endless valley is often one method's bad luck. The others try
 * from the same start, and the lowest point of all goes on. */
static bool try_other_paths(nadir_solver *solver, size_t first, nadir_ending *ending) {
    size_t stages = solver->run.size <= SMALL ? solver->stage_count : 2; /* Only lbfgs is cheap at any size. */
    for (size_t stage = 1; stage < stages && !nadir_is_cut_short(ending->status); stage++) {
        if (!descend_from(solver, solver->origin, stage, PATIENCE, ending)) {
            return false;
        }
        if (solver->point.value <= solver->lowest.value) {
            nadir_iterate_copy(&solver->run, &solver->point, &solver->lowest);
            if (!is_unfinished(ending->status)) {
                return true;
            }
        }
    }
    return persevere(solver, first, ending);
}

static void exchange_with_barrier(nadir_solver *solver) {
    nadir_stepper *stepper = solver->steppers[0];
    solver->steppers[0] = solver->other_stepper;
    solver->other_stepper = stepper;
    nadir_iterate_swap(&solver->point, &solver->other_point);
    solver->constrained = !solver->constrained;
    solver->methods[0] = solver->constrained ? NADIR_INTERIOR_POINT : NADIR_AUTO;
    solver->stage_count = solver->constrained ? 1 : NADIR_STAGES;
}

/* A projection frees only the variables at the edge of a held stretch, so a long one takes a step for each.
 * The interior-point method settles all the bounds together; the trust region then checks its answer. */
static bool cross_interior(nadir_solver *solver, size_t first, nadir_ending *ending) {
    nadir_run *run = &solver->run;
    exchange_with_barrier(solver);
    bool done = descend_from(solver, solver->lowest.x, 0, PATIENCE, ending);
    bool solved = done && ending->status == NADIR_OPTIMAL;
    if (solved || (done && solver->point.value < solver->lowest.value)) {
        nadir_iterate_copy(run, &solver->point, &solver->lowest);
    }
    exchange_with_barrier(solver);
    done = done && resume(solver, iterations_left(solver, first, SIZE_MAX), ending);
    ending->method = solved ? NADIR_INTERIOR_POINT : ending->method;
    return done;
}

static bool prepare_barrier(nadir_solver *solver) {
    nadir_run *run = &solver->run;
    const double bytes_per_variable = 1000;
    if (!solver->other_point.x && run->curvature->allocated && nadir_objective_is_convex(run) &&
        nadir_budget_fits(run->budget, (double)run->budget->memory_used + bytes_per_variable * (double)run->size)) {
        solver->other_point = nadir_iterate_create(run, true);
    }
    return solver->other_point.x && !run->arena->failed;
}

bool nadir_descend(nadir_solver *solver, nadir_ending *ending) {
    nadir_run *run = &solver->run;
    size_t first = solver->iterations;
    if (solver->stage_count == 1 || solver->max_iterations < 4 * (size_t)PATIENCE) {
        return nadir_descend_once(solver, 0, solver->max_iterations, ending);
    }
    if (!solver->origin && !(solver->origin = NADIR_TAKE(run->arena, double, run->size))) {
        return false;
    }
    nadir_copy(run->size, solver->point.x, solver->origin);
    bool may_cross = run->size > SMALL && run->facts->bounded && run->facts->convexity != NADIR_NOT_PROVED_CONVEX;
    if (!nadir_descend_once(solver, 0, may_cross ? BOUNDED_PATIENCE : PATIENCE, ending)) {
        return false;
    }
    if (!is_unfinished(ending->status) || (ending->status == NADIR_STALLED && nadir_objective_is_convex(run))) {
        return true;
    }
    if (!solver->lowest.x) {
        solver->lowest = nadir_iterate_create(run, false);
    }
    if (run->arena->failed) {
        return false;
    }
    nadir_iterate_copy(run, &solver->point, &solver->lowest);
    if (may_cross) {
        return prepare_barrier(solver) ? cross_interior(solver, first, ending) : persevere(solver, first, ending);
    }
    return try_other_paths(solver, first, ending);
}
