/* nadir_evaluate_allowances: the verdict's tolerances for the rows, at a point that comes without the course of a
 * solve. */
#include <math.h>

#include "core/budget.h"
#include "linalg/vector.h"
#include "verdict/inquiry.h"

/* A solve that has been stopped still answers within 250 ms. */
static const double GRACE_SECONDS = 0.05;

/* Each variable is taken to have been as large as any is at the start or at the point. Without a start, that is 1. */
static double likely_largest(const nadir_facts *facts, const double *x) {
    double start = nadir_max_norm(facts->size, facts->start);
    return nadir_max(start > 0 ? start : 1, nadir_max_norm(facts->size, x));
}

static bool find_allowances(nadir_run *run, const double *x, double *allowances) {
    nadir_iterate point = {.x = NADIR_TAKE(run->arena, double, run->size),
                           .rows = NADIR_TAKE(run->arena, double, run->rows)};
    nadir_verdict verdict = {.run = run,
                             .point = &point,
                             .rows = {.noise = NADIR_TAKE(run->arena, double, run->rows),
                                      .ends = NADIR_TAKE(run->arena, double, run->rows)}};
    verdict.rows.allowances = allowances;
    double **vectors[] = {&run->largest, &verdict.size, &verdict.scale, &verdict.span, &verdict.gradient_noise};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
        *vectors[k] = NADIR_TAKE(run->arena, double, run->size);
    }
    if (run->arena->failed) {
        return nadir_arena_report(run->arena, run->error);
    }
    if (!nadir_run_prepare(run, NADIR_NEED_NOISE | NADIR_NEED_JACOBIAN)) {
        return false;
    }
    nadir_copy(run->size, x, point.x);
    nadir_fill(run->size, likely_largest(run->facts, x), run->largest);
    nadir_model_rows(run->model, x, point.rows);
    nadir_model_noise(run->model, x, NULL, verdict.gradient_noise, verdict.rows.noise);
    nadir_verdict_find_ends(&verdict);
    return !nadir_budget_is_spent(run->budget) || nadir_fail(run->error, NADIR_ERROR_INTERRUPTED, NADIR_IN_PROBLEM,
                                                             NULL, "Stopped before the constraints were judged.");
}

bool nadir_evaluate_allowances(nadir_model *model, const double *point, double tolerance, double *allowances,
                               nadir_error *error) {
    const nadir_facts *facts = nadir_model_facts(model);
    nadir_budget *budget = nadir_model_budget(model), limited = *budget;
    if (nadir_budget_is_spent(budget) || (budget->deadline > 0 && budget->deadline < nadir_now() + GRACE_SECONDS)) {
        budget->deadline = nadir_now() + GRACE_SECONDS;
        budget->is_cancelled = NULL;
    }
    nadir_arena arena = {.budget = budget};
    nadir_run run = {.model = model,
                     .facts = facts,
                     .size = facts->size,
                     .rows = facts->rows,
                     .options = &(nadir_options){.tolerance = tolerance > 0 ? tolerance : NADIR_DEFAULT_TOLERANCE},
                     .budget = budget,
                     .arena = &arena,
                     .error = error};
    bool found = facts->rows == 0 || find_allowances(&run, point, allowances);
    nadir_arena_clear(&arena);
    nadir_budget_resume(budget, &limited);
    return found;
}
