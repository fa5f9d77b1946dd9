#include "solve/incumbent.h"

#include <math.h>
#include <string.h>

#include "core/budget.h"
#include "linalg/vector.h"

/* An optimum replaces a point that is lower by less than this many tolerances: that gain comes from the tolerance. */
static const double POLISHING_LOSS = 10;

static void settle_point(const nadir_incumbent *best, const double *given, double *x) {
    const nadir_layout *layout = nadir_model_layout(best->model);
    for (size_t j = 0; j < layout->size; j++) {
        x[j] = nadir_clamp(layout->whole && layout->whole[j] ? rint(given[j]) + 0.0 : given[j], best->lower[j],
                           best->upper[j]);
    }
}

bool nadir_incumbent_set_up(nadir_incumbent *best) {
    const nadir_facts *facts = nadir_model_facts(best->model);
    size_t n = facts->size;
    best->lower = NADIR_TAKE(best->arena, double, n);
    best->upper = NADIR_TAKE(best->arena, double, n);
    best->x = NADIR_TAKE(best->arena, double, 3 * n);
    best->point = NADIR_TAKE(best->arena, double, n);
    best->multipliers = NADIR_TAKE(best->arena, double, facts->rows);
    best->bound_multipliers = NADIR_TAKE(best->arena, double, n);
    if (best->arena->failed) {
        return false;
    }
    nadir_copy(n, facts->lower, best->lower);
    nadir_copy(n, facts->upper, best->upper);
    settle_point(best, facts->start, best->point);
    best->value = INFINITY;
    best->result = (nadir_result){.status = NADIR_STALLED, .infeasibility = INFINITY};
    return true;
}

static bool has_verdict(nadir_incumbent *best) {
    if (!best->judge.shown) {
        best->judge = (nadir_solver){.run = {.options = best->options,
                                             .budget = best->arena->budget,
                                             .arena = best->arena,
                                             .error = best->error},
                                     .shown = best->model,
                                     .journal = &best->journal};
        best->broken |= !nadir_solver_set_up(&best->judge, best->model, nadir_model_facts(best->model)) ||
                        !nadir_solver_verdict(&best->judge);
    }
    return !best->broken;
}

/* Where a slope is infinite the verdict cannot weigh rounding, so none is allowed for. */
static bool meets_allowances(nadir_incumbent *best, const double *x, const double *rows, double *allowances) {
    const nadir_facts *facts = nadir_model_facts(best->model);
    nadir_error error;
    bool met = nadir_violation(facts, rows) <= best->options->tolerance &&
               !nadir_budget_is_spent(best->arena->budget) &&
               nadir_evaluate_allowances(best->model, x, best->options->tolerance, allowances, &error);
    for (size_t i = 0; met && i < facts->rows; i++) {
        met = nadir_max(rows[i] - facts->row_upper[i], facts->row_lower[i] - rows[i]) <= allowances[i];
    }
    return met;
}

static bool is_feasible(nadir_incumbent *best, const double *x) {
    const nadir_facts *facts = nadir_model_facts(best->model);
    if (facts->rows == 0 || !has_verdict(best)) {
        return facts->rows == 0;
    }
    nadir_iterate *point = &best->judge.point;
    nadir_model_rows(best->model, x, point->rows);
    if (!nadir_all_finite(facts->rows, point->rows)) {
        return false;
    }
    nadir_copy(facts->size, x, point->x);
    nadir_fill(facts->size, nadir_max(1, nadir_max_norm(facts->size, x)), best->judge.run.largest);
    if (!nadir_iterate_evaluate(&best->judge.run, point)) {
        bool met = meets_allowances(best, x, point->rows, point->multipliers);
        nadir_fill(facts->rows, 0, point->multipliers);
        return met;
    }
    return nadir_judge_feasibility(best->judge.verdict, point, false).finding == NADIR_FOUND_FEASIBLE;
}

void nadir_incumbent_offer(nadir_incumbent *best, const double *x) {
    const nadir_facts *facts = nadir_model_facts(best->model);
    settle_point(best, x, best->x);
    double value = nadir_model_value(best->model, best->x) + facts->sign * facts->constant;
    best->result.evaluations.objective++;
    if (isfinite(value) && value < best->value && is_feasible(best, best->x)) {
        nadir_copy(facts->size, best->x, best->point);
        best->value = value;
        best->solved = false;
        best->result.status = NADIR_STALLED;
    }
}

static void keep(nadir_incumbent *best, const nadir_result *found) {
    const nadir_facts *facts = nadir_model_facts(best->model);
    nadir_result counts = best->result;
    best->result = *found;
    best->result.evaluations = counts.evaluations;
    best->solved = true;
    nadir_copy(facts->size, found->point, best->point);
    nadir_copy(facts->rows, found->multipliers, best->multipliers);
    if (found->bound_multipliers) {
        nadir_copy(facts->size, found->bound_multipliers, best->bound_multipliers);
    }
}

static double distance_from_start(const nadir_incumbent *best, const double *x) {
    const nadir_facts *facts = nadir_model_facts(best->model);
    double distance = 0;
    for (size_t j = 0; j < facts->size; j++) {
        distance += log1p(fabs(x[j] - facts->start[j]));
    }
    return distance;
}

/* Without a feasible point, the least infeasible one is kept to be shown. */
static void consider(nadir_incumbent *best, const nadir_result *found) {
    double value = nadir_model_facts(best->model)->sign * found->objective;
    double loss = POLISHING_LOSS * best->options->tolerance * nadir_max(fabs(value), best->options->tolerance);
    bool optimal = found->status == NADIR_OPTIMAL, known = best->result.status == NADIR_OPTIMAL;
    double preference = optimal - known;
    if (optimal && known && best->prefers_near) {
        preference = distance_from_start(best, found->point) < distance_from_start(best, best->point) ? 1 : -1;
    }
    if (found->status == NADIR_UNBOUNDED || (value < best->value + preference * loss &&
                                             (optimal || (isfinite(value) && is_feasible(best, found->point))))) {
        keep(best, found);
        best->value = found->status == NADIR_UNBOUNDED ? -INFINITY : value;
    } else if (best->value == INFINITY && (!best->solved || found->infeasibility < best->result.infeasibility ||
                                           best->result.status == NADIR_UNDEFINED)) {
        keep(best, found);
    }
}

static bool set_bounds(nadir_incumbent *best, const double *lower, const double *upper) {
    nadir_budget *budget = best->arena->budget;
    nadir_budget limited = nadir_budget_suspend(budget); /* A model whose bounds are half set is lost. */
    best->broken = best->broken || !nadir_model_set_bounds(best->model, lower, upper, best->error);
    nadir_budget_resume(budget, &limited);
    return !best->broken;
}

/* A solve that fails for want of time or memory has only found nothing. */
static bool solve(nadir_incumbent *best, const double *start, const nadir_options *options, nadir_result *found) {
    const nadir_facts *facts = nadir_model_facts(best->model);
    const double set_up = 10, per_line = 300, per_operation = 10; /* In iterations; and by measurement, in work. */
    nadir_error error;
    if (!nadir_solve_locally(best->model, options, start, found, &error)) {
        return false;
    }
    best->result.evaluations.objective += found->evaluations.objective;
    best->result.evaluations.gradient += found->evaluations.gradient;
    best->result.evaluations.hessian += found->evaluations.hessian;
    best->work += (size_t)((set_up + (double)found->iterations) *
                           (per_line * (double)(facts->size + facts->rows) + per_operation * facts->work));
    return true;
}

nadir_status nadir_incumbent_solve_from(nadir_incumbent *best, const double *start, const bool *fixed,
                                        const nadir_options *options) {
    const nadir_layout *layout = nadir_model_layout(best->model);
    double *x = best->x, *lower = x + layout->size, *upper = lower + layout->size;
    settle_point(best, start, x);
    bool narrowed = false; /* Its multipliers would not be the problem's. */
    for (size_t j = 0; j < layout->size; j++) {
        bool whole = layout->whole && layout->whole[j],
             held = fixed && fixed[j] && !whole && best->lower[j] < best->upper[j];
        lower[j] = whole || held ? x[j] : best->lower[j];
        upper[j] = whole || held ? x[j] : best->upper[j];
        narrowed |= held;
    }
    nadir_result found;
    bool as_written = !layout->whole && !narrowed;
    bool solved = (as_written || set_bounds(best, lower, upper)) && solve(best, x, options, &found);
    if ((!as_written && !set_bounds(best, best->lower, best->upper)) || !solved) {
        return NADIR_STALLED;
    }
    found.global &= as_written;
    /* Bounds far out, where the whole variables were put, would excuse rounding that the problem's own do not. */
    bool claims = found.status == NADIR_OPTIMAL || found.status == NADIR_UNBOUNDED;
    if (claims && !as_written && !is_feasible(best, found.point)) {
        return NADIR_STALLED;
    }
    if (narrowed && found.status != NADIR_UNBOUNDED) {
        nadir_incumbent_offer(best, found.point);
    } else {
        consider(best, &found);
    }
    return found.status;
}

nadir_status nadir_incumbent_relax(nadir_incumbent *best, const nadir_options *options) {
    nadir_result found;
    if (!solve(best, best->point, options, &found)) {
        return NADIR_STALLED;
    }
    if (found.status == NADIR_UNBOUNDED) {
        memcpy(best->result.message, found.message, sizeof found.message);
    }
    return found.status;
}

static double *copy_or_unknown(nadir_arena *arena, size_t count, const double *values) {
    double *copy = NADIR_TAKE(arena, double, count);
    for (size_t k = 0; copy && k < count; k++) {
        copy[k] = values ? values[k] : NAN;
    }
    return copy;
}

bool nadir_incumbent_write(nadir_incumbent *best, nadir_result *result) {
    const nadir_facts *facts = nadir_model_facts(best->model);
    nadir_arena *arena = nadir_model_result_arena(best->model);
    nadir_budget *budget = arena->budget;
    double *rows = NADIR_TAKE(arena, double, facts->rows);
    *result = best->result;
    result->point = copy_or_unknown(arena, facts->size, best->point);
    result->multipliers = copy_or_unknown(arena, facts->rows, best->solved ? best->multipliers : NULL);
    result->bound_multipliers =
        best->solved ? (result->bound_multipliers ? copy_or_unknown(arena, facts->size, best->bound_multipliers) : NULL)
                     : (facts->bounded ? copy_or_unknown(arena, facts->size, NULL) : NULL);
    if (arena->failed) {
        return nadir_arena_report(arena, best->error);
    }
    nadir_budget limited = nadir_budget_suspend(budget);
    result->objective = facts->sign * nadir_model_value(best->model, best->point) + facts->constant;
    nadir_model_rows(best->model, best->point, rows);
    nadir_budget_resume(budget, &limited);
    result->rows = rows;
    result->infeasibility = nadir_all_finite(facts->rows, rows) ? nadir_violation(facts, rows) : NAN;
    result->optimality = best->solved ? result->optimality : NAN;
    return true;
}
