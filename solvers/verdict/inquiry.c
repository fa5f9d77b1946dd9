/* What the verdict needs to know of a point: its noise, the sizes of its variables, and solves with its Hessian. */
#include "verdict/inquiry.h"

#include <float.h>
#include <math.h>

#include "linalg/vector.h"

/* A variable that tends to 0 is measured against this share of the largest size, up to 1, that it has had.
 * Many variables share a floor too: a solution that decays along a chain has no end of scales. */
static const double SIZE_FLOOR = 0.01;

/* Iterations of conjugate gradients. A solve that needs more gets ten times as many, or a factor that costs as much. */
static const double FIRST_PATIENCE = 50, LAST_PATIENCE = 5000;

nadir_verdict *nadir_verdict_create(nadir_run *run) {
    size_t n = run->size;
    nadir_verdict *verdict = NADIR_TAKE(run->arena, nadir_verdict, 1);
    if (!verdict || (run->facts->residuals > 0 && !nadir_run_prepare(run, NADIR_NEED_GAUSS_NEWTON)) ||
        !nadir_curvature_of(run)) {
        return NULL;
    }
    *verdict = (nadir_verdict){
        .run = run,
        .curvature = run->curvature,
        .cg = nadir_cg_create(run->curvature),
        .patience = FIRST_PATIENCE,
        .last_shortfall = INFINITY,
        .size = NADIR_TAKE(run->arena, double, n),
        .scale = NADIR_TAKE(run->arena, double, n),
        .held = NADIR_ZEROED(run->arena, bool, n),
        .suspect = NADIR_TAKE(run->arena, bool, n),
        .gradient_noise = NADIR_TAKE(run->arena, double, n),
        .metric = NADIR_TAKE(run->arena, double, n),
        .correction = NADIR_TAKE(run->arena, double, n),
        .negative = NADIR_TAKE(run->arena, double, n),
        .direction = NADIR_TAKE(run->arena, double, n),
        .work = NADIR_TAKE(run->arena, double, n),
        .better = NADIR_TAKE(run->arena, double, n),
        .trial = {.x = NADIR_TAKE(run->arena, double, n), .gradient = NADIR_TAKE(run->arena, double, n)}};
    return run->arena->failed ? NULL : verdict;
}

double nadir_verdict_noise(nadir_verdict *verdict) {
    nadir_run *run = verdict->run;
    if (isnan(verdict->noise)) {
        verdict->noise =
            nadir_max(nadir_run_noise(run, verdict->point->x), nadir_summation_error(run, verdict->point->value));
        for (size_t i = 0; i < run->size; i++) {
            bool known = run->gradient_noise && isfinite(run->gradient_noise[i]);
            verdict->gradient_noise[i] = known ? run->gradient_noise[i] : 0;
        }
    }
    return verdict->noise;
}

bool nadir_verdict_is_noise(nadir_verdict *verdict, size_t i) {
    nadir_verdict_noise(verdict);
    return fabs(verdict->point->gradient[i]) <= verdict->gradient_noise[i];
}

/* A bound does not hold a variable whose slope is only noise: negative curvature may still lead it inside. */
static void find_held(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    const nadir_iterate *point = verdict->point;
    for (size_t i = 0; i < facts->size && facts->bounded; i++) {
        verdict->held[i] = nadir_is_held(facts, i, point->x[i], point->gradient[i]);
        double scale = fabs(verdict->curvature->diagonal[i] * point->x[i]); /* Spares plain cases the noise bound. */
        if (verdict->held[i] && facts->lower[i] < facts->upper[i] &&
            fabs(point->gradient[i]) <= nadir_max(1e-12 * scale, 1e-12)) {
            verdict->held[i] = !nadir_verdict_is_noise(verdict, i);
        }
    }
    nadir_curvature_hold(verdict->curvature, verdict->held);
}

static void find_sizes(nadir_verdict *verdict) {
    const nadir_run *run = verdict->run;
    size_t n = run->size;
    const double *x = verdict->point->x, *largest = run->largest;
    double shared = nadir_shared_size(n, largest), rounding = 1e-13 * nadir_min(nadir_max_norm(n, largest), 1);
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        double seen = nadir_min(nadir_max(largest[i], shared), 1), scale = nadir_max(fabs(x[i]), seen);
        verdict->size[i] = nadir_max(fabs(x[i]), SIZE_FLOOR * seen);
        verdict->scale[i] = scale > rounding ? scale : 0;
    }
}

static void find_metric(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    const double *diagonal = verdict->curvature->diagonal;
    double stiffest = nadir_max_norm(n, diagonal),
           energy = fabs(nadir_weighted_dot(n, diagonal, verdict->size, verdict->size));
    verdict->least_gain = energy < INFINITY ? DBL_EPSILON * DBL_EPSILON * energy : 0;
    verdict->has_flat_variable = false;
    for (size_t i = 0; i < n; i++) {
        bool flat = fabs(diagonal[i]) < DBL_MIN;
        verdict->metric[i] = !flat ? fabs(diagonal[i]) : stiffest >= DBL_MIN ? stiffest : 1;
        verdict->has_flat_variable |= flat & !verdict->held[i];
    }
}

void nadir_verdict_survey(nadir_verdict *verdict) {
    nadir_curvature_update(verdict->curvature, verdict->point->x, NADIR_EXACT_HESSIAN);
    find_held(verdict);
    find_sizes(verdict);
    find_metric(verdict);
}

/* Long strides cross the range of rounding, and short ones leave a shift near the least eigenvalue. */
static bool raise_shift(nadir_verdict *verdict) {
    verdict->shift = nadir_max(1e-13, verdict->shift * (verdict->shift < 1e-4 ? 1000 : 10));
    return verdict->shift < 1e100;
}

static void keep_negative(nadir_verdict *verdict, const double *direction) {
    if (nadir_all_finite(verdict->run->size, direction)) {
        nadir_copy(verdict->run->size, direction, verdict->negative);
        verdict->curves_down = true;
    }
}

nadir_outcome nadir_verdict_factor(nadir_verdict *verdict, double least_shift) {
    nadir_outcome outcome = NADIR_DONE;
    verdict->shift = least_shift;
    /* After a method that needed no matrix, assembling a large one costs more than the first products do. */
    const size_t large = 10000;
    bool products_first = verdict->curvature->form == NADIR_FORM_PRODUCTS && verdict->patience == FIRST_PATIENCE &&
                          verdict->run->size > large;
    verdict->factored = !products_first && verdict->curvature->free_count > 0 &&
                        nadir_curvature_can_factor(verdict->curvature, verdict->patience);
    while (verdict->factored &&
           (outcome = nadir_curvature_factor(verdict->curvature, verdict->shift, verdict->metric)) == NADIR_BREAKDOWN) {
        nadir_curvature_negative_direction(verdict->curvature, verdict->trial.gradient);
        keep_negative(verdict, verdict->trial.gradient);
        if (!raise_shift(verdict)) {
            break;
        }
    }
    return outcome;
}

nadir_outcome nadir_verdict_solve(nadir_verdict *verdict, const double *right, double *solution) {
    size_t n = verdict->run->size;
    if (verdict->factored) {
        nadir_curvature_solve(verdict->curvature, right, solution);
        return NADIR_DONE;
    }
    nadir_cg_problem problem = {.gradient = right,
                                .metric = verdict->metric,
                                .radius = INFINITY,
                                .forcing = 1e-4,
                                .max_iterations = (size_t)verdict->patience};
    nadir_cg_ending ending = NADIR_CG_NEGATIVE;
    do {
        problem.shift = verdict->shift;
        ending = nadir_cg_solve(&verdict->cg, &problem, solution);
        if (ending == NADIR_CG_NEGATIVE) {
            keep_negative(verdict, verdict->cg.direction);
        }
    } while (ending == NADIR_CG_NEGATIVE && raise_shift(verdict));
    if (ending == NADIR_CG_UNFINISHED && verdict->patience < LAST_PATIENCE) {
        verdict->patience *= 10;
        nadir_outcome outcome = nadir_verdict_factor(verdict, verdict->shift);
        return outcome == NADIR_DONE ? nadir_verdict_solve(verdict, right, solution) : outcome;
    }
    nadir_scale(n, -1, solution, solution);
    return ending == NADIR_CG_INTERRUPTED ? NADIR_INTERRUPTED : NADIR_DONE;
}

nadir_outcome nadir_verdict_correct(nadir_verdict *verdict, nadir_hessian_kind kind) {
    nadir_curvature_update(verdict->curvature, verdict->point->x, kind);
    nadir_outcome outcome = nadir_verdict_factor(verdict, 0);
    nadir_scale(verdict->run->size, -1, verdict->point->gradient, verdict->work);
    return outcome == NADIR_DONE ? nadir_verdict_solve(verdict, verdict->work, verdict->correction) : outcome;
}
