/* A re-solve: from the answer to a nearby problem first, and only if that finds no optimum, from the model's own start.
 * So a bad warm start can cost time, but not the answer. */
#include <math.h>
#include <string.h>

#include "curvature/convexity.h"
#include "interior_point/interior_point.h"
#include "linalg/vector.h"
#include "solve/solver.h"

static bool refuse(nadir_error *error, nadir_error_code code, const char *message) {
    return nadir_fail(error, code, NADIR_IN_OPTIONS, "warm", "%s", message);
}

bool nadir_check_warm_start(const nadir_model *model, const nadir_options *options, nadir_error *error) {
    const nadir_warm_start *warm = &options->warm;
    const nadir_layout *layout = nadir_model_layout(model);
    if (!warm->point && !warm->multipliers) {
        return true;
    }
    if (!warm->if_convex && (nadir_is_global(model, options) || options->starts > 1)) {
        return refuse(error, NADIR_ERROR_UNSUPPORTED,
                      "Multipliers, or a warm start, are for a local solve from one start: not for a global search, "
                      "whole variables or `starts`.");
    }
    return ((!warm->point || nadir_all_finite(layout->size, warm->point)) &&
            (!warm->multipliers || nadir_all_finite(layout->rows, warm->multipliers))) ||
           refuse(error, NADIR_ERROR_INVALID, "The point and the multipliers of a warm start must be finite.");
}

bool nadir_may_be_convex_with_rows(nadir_model *model, const nadir_options *options) {
    nadir_error error;
    if (nadir_is_global(model, options) || options->starts > 1 ||
        !nadir_method_describe(options->method)->honours_constraints ||
        !(model = nadir_model_to_solve(model, options->method, &error)) ||
        !(model = nadir_model_form(model, NADIR_SMOOTHED, &error))) {
        return false;
    }
    const nadir_facts *facts = nadir_model_facts(model);
    return facts->rows > 0 && facts->convex_rows && facts->convexity != NADIR_NOT_PROVED_CONVEX;
}

static const double *copy_of(size_t count, const double *values, nadir_arena *arena) {
    double *copy = values ? NADIR_TAKE(arena, double, count) : NULL;
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

bool nadir_copy_warm_start(const nadir_model *model, nadir_warm_start *warm, nadir_arena *arena) {
    warm->point = copy_of(nadir_model_layout(model)->size, warm->point, arena);
    warm->multipliers = copy_of(nadir_model_layout(model)->rows, warm->multipliers, arena);
    return !arena->failed;
}

/* The user's are changes of the user's objective, which may be the root of ours. */
void nadir_take_warm_multipliers(nadir_solver *solver) {
    const nadir_facts *facts = nadir_model_facts(solver->shown);
    double factor = solver->under_root ? 2 * sqrt(solver->point.value + facts->constant) : 1;
    nadir_scale(facts->rows, -facts->sign * factor, solver->run.options->warm.multipliers, solver->point.multipliers);
}

/* A solver writes all the digits of a double, and a person few. */
static bool looks_computed(size_t size, const double *x) {
    enum { LOOKS = 8, MANY_CHARACTERS = 14 };
    size_t looked = 0;
    for (size_t j = 0; j < size && looked < LOOKS; j++) {
        char text[NADIR_NUMBER_SIZE];
        if ((double)(float)x[j] != x[j] && (j == 0 || x[j] != x[j - 1])) {
            looked++;
            if (nadir_number_print(text, x[j]) - text >= MANY_CHARACTERS) {
                return true;
            }
        }
    }
    return false;
}

/* A start that nobody has called warm is taken for an earlier answer if it looks like one, and meets the rows. */
static bool may_be_an_answer(nadir_solver *solver) {
    nadir_run *run = &solver->run;
    const nadir_facts *facts = nadir_model_facts(solver->shown);
    if (!looks_computed(run->shown_size, solver->point.x)) {
        return false;
    }
    nadir_model_rows(solver->shown, solver->point.x, solver->point.rows);
    return nadir_violation(facts, solver->point.rows) <= run->options->tolerance;
}

static nadir_warmth warmth_of(nadir_solver *solver) {
    const nadir_warm_start *warm = &solver->run.options->warm;
    if (!nadir_has_smooth_rows(solver)) {
        return NADIR_COLD;
    }
    if (warm->multipliers || (warm->point && nadir_model_facts(solver->shown)->rows == 0)) {
        return NADIR_WARM_MULTIPLIERS;
    }
    return warm->point || may_be_an_answer(solver) ? NADIR_WARM_POINT : NADIR_COLD;
}

/* Moving to another start counts as an iteration, so that no two events share a number. */
static bool is_settled(nadir_solver *solver, nadir_ending *ending) {
    if (ending->status == NADIR_OPTIMAL || ending->status == NADIR_UNBOUNDED || nadir_is_cut_short(ending->status) ||
        (ending->status == NADIR_INFEASIBLE && ending->global)) {
        return true;
    }
    if (solver->journal->iterations >= solver->max_iterations && ending->status != NADIR_UNDEFINED) {
        ending->status = NADIR_ITERATION_LIMIT;
        nadir_describe_stop(solver, ending->status, ending->message);
        return true;
    }
    solver->run.first_value = -INFINITY;
    solver->warm_iterations = ++solver->journal->iterations;
    return false;
}

static bool is_convex(nadir_solver *solver) {
    return solver->run.facts->convex_rows && nadir_objective_is_nearly_convex(&solver->run);
}

bool nadir_attempt_warm(nadir_solver *solver, nadir_ending *ending) {
    nadir_run *run = &solver->run;
    const nadir_warm_start *warm = &run->options->warm;
    nadir_warmth warmth = warmth_of(solver);
    if (warm->keep && nadir_has_smooth_rows(solver) &&
        !(solver->steppers[NADIR_INTERIOR_POINT] = nadir_interior_point_kept(run))) {
        return false;
    }
    if ((warmth == NADIR_COLD && !warm->point) || (warm->if_convex && (warmth == NADIR_COLD || !is_convex(solver)))) {
        return nadir_attempt_all(solver, ending);
    }
    const double *start = copy_of(run->size, solver->point.x, run->arena), *point = warm->point ? warm->point : start;
    if (!start) {
        return false;
    }
    if (warmth != NADIR_COLD) {
        nadir_copy(run->shown_size, point, solver->point.x);
        nadir_copy(run->size, solver->point.x, solver->origin);
        solver->warmth = warmth;
        bool done = nadir_descend(solver, (nadir_stages){{NADIR_INTERIOR_POINT}, 1, 0}, solver->max_iterations, ending);
        solver->warmth = NADIR_COLD;
        done = done && nadir_look_around(solver, 0, ending);
        if (!done || is_settled(solver, ending)) {
            return done;
        }
    }
    if (warm->point && (warmth == NADIR_COLD || !is_convex(solver))) {
        nadir_copy(run->shown_size, point, solver->point.x);
        bool done = nadir_attempt_all(solver, ending);
        if (!done || is_settled(solver, ending)) {
            return done;
        }
    }
    nadir_copy(run->size, start, solver->point.x);
    return nadir_attempt_all(solver, ending);
}
