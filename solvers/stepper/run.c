#include "stepper/run.h"

#include <float.h>
#include <math.h>

#include "linalg/vector.h"

void nadir_run_set_model(nadir_run *run, nadir_model *model, const nadir_facts *facts, nadir_model *shown) {
    run->model = model;
    run->shown = shown;
    run->facts = facts;
    run->size = facts->size;
    run->rows = facts->rows;
    run->shown_size = nadir_model_facts(shown)->size;
    run->noise_value = NAN;
    run->first_value = -INFINITY;
}

void nadir_run_add_counts(nadir_run *run, const nadir_run *other) {
    run->values += other->values;
    run->gradients += other->gradients;
    run->hessians += other->hessians;
}

bool nadir_run_prepare(nadir_run *run, unsigned needs) {
    return nadir_model_prepare(run->model, needs, run->error);
}

bool nadir_run_has_failed(const nadir_run *run) {
    return run->arena->failed || run->error->code != NADIR_OK;
}

bool nadir_run_is_broken(const nadir_run *run) {
    return nadir_run_has_failed(run) && !run->arena->interrupted && run->error->code != NADIR_ERROR_INTERRUPTED;
}

nadir_iterate nadir_iterate_create(nadir_run *run) {
    nadir_iterate point = {.x = NADIR_ZEROED(run->arena, double, run->size),
                           .gradient = NADIR_ZEROED(run->arena, double, run->size)};
    if (run->rows > 0) {
        point.rows = NADIR_ZEROED(run->arena, double, run->rows);
        point.multipliers = NADIR_ZEROED(run->arena, double, run->rows);
        point.lagrangian_gradient = NADIR_ZEROED(run->arena, double, run->size);
    }
    return point;
}

void nadir_iterate_copy(const nadir_run *run, const nadir_iterate *from, nadir_iterate *to) {
    nadir_copy(run->size, from->x, to->x);
    nadir_copy(run->size, from->gradient, to->gradient);
    if (from->multipliers && to->multipliers) {
        nadir_copy(run->rows, from->rows, to->rows);
        nadir_copy(run->rows, from->multipliers, to->multipliers);
        nadir_copy(run->size, from->lagrangian_gradient, to->lagrangian_gradient);
    }
    to->value = from->value;
    to->optimality = from->optimality;
    to->infeasibility = from->infeasibility;
}

void nadir_iterate_swap(nadir_iterate *a, nadir_iterate *b) {
    nadir_iterate held = *a;
    *a = *b;
    *b = held;
}

static bool has_cliffs_only(const nadir_facts *facts, nadir_iterate *point) {
    for (size_t i = 0; i < facts->size; i++) {
        double *slope = &point->gradient[i];
        if (isinf(*slope) && nadir_is_held(facts, i, point->x[i], *slope)) {
            *slope = copysign(NADIR_CLIFF, *slope);
        }
    }
    return nadir_all_finite(facts->size, point->gradient);
}

bool nadir_iterate_evaluate(nadir_run *run, nadir_iterate *point) {
    run->values++;
    run->gradients++;
    point->value = nadir_model_gradient(run->model, point->x, point->gradient);
    return isfinite(point->value) &&
           (nadir_all_finite(run->size, point->gradient) || has_cliffs_only(run->facts, point));
}

bool nadir_iterate_evaluate_all(nadir_run *run, nadir_iterate *point) {
    if (run->rows == 0) {
        return nadir_iterate_evaluate(run, point);
    }
    nadir_model_lift(run->model, NADIR_LIFT_EXACT, point->x);
    bool finite = nadir_iterate_evaluate(run, point);
    nadir_model_rows(run->model, point->x, point->rows);
    nadir_fill(run->rows, 0, point->multipliers);
    nadir_copy(run->size, point->gradient, point->lagrangian_gradient);
    return finite && nadir_all_finite(run->rows, point->rows);
}

/* The largest entry of x - P(x - slope), in a form that a large x does not round away. A cone's head has the gap
 * between its norm and what its multipliers make of that, which need not vanish with either factor. */
NADIR_VECTORIZED NADIR_VECTORIZED static double projected_norm(const nadir_facts *facts, const double *x,
                                                               const double *slope) {
    const double *lower = facts->lower, *upper = facts->upper;
    double largest = 0;
    for (size_t first = 0, next = 0; first < facts->size; next++) {
        size_t end = next < facts->cone_count ? facts->cones[next].head : facts->size;
#pragma omp simd reduction(max : largest)
        for (size_t i = first; i < end; i++) {
            largest = nadir_max(fabs(nadir_clamp(slope[i], x[i] - upper[i], x[i] - lower[i])), largest);
        }
        if (end < facts->size) {
            double entry = fabs(nadir_clamp(slope[end], x[end] - upper[end], x[end] - lower[end]));
            largest = nadir_max(slope[end] > 0 ? nadir_min(slope[end] * x[end], entry) : entry, largest);
        }
        first = end + 1;
    }
    return largest;
}

double nadir_violation(const nadir_facts *facts, const double *rows) {
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < facts->rows; i++) {
        largest = nadir_max(nadir_max(facts->row_lower[i] - rows[i], rows[i] - facts->row_upper[i]), largest);
    }
    return largest;
}

void nadir_iterate_measure(const nadir_run *run, nadir_iterate *point) {
    const nadir_facts *facts = run->facts;
    const double *slope = nadir_slopes_of(point);
    point->optimality = facts->bounded ? projected_norm(facts, point->x, slope) : nadir_max_norm(run->size, slope);
    point->infeasibility = nadir_violation(facts, point->rows);
}

double nadir_run_value(nadir_run *run, const double *x) {
    run->values++;
    return nadir_model_value(run->model, x);
}

void nadir_run_hessian(nadir_run *run, const double *x, const nadir_weights *weights, nadir_hessian_kind kind) {
    run->hessians++;
    nadir_model_hessian(run->model, x, weights, kind);
}

double nadir_run_noise(nadir_run *run, const double *x) {
    if (!run->gradient_noise && nadir_run_prepare(run, NADIR_NEED_NOISE)) {
        run->gradient_noise = NADIR_TAKE(run->arena, double, run->size);
    }
    double noise = run->gradient_noise ? nadir_model_noise(run->model, x, NULL, run->gradient_noise, NULL) : 0;
    return isfinite(noise) ? noise : 0;
}

double nadir_summation_error(const nadir_run *run, double value) {
    const double least_roundings = 4;
    return DBL_EPSILON * fabs(value) * nadir_max(least_roundings, sqrt(run->facts->work) / 2);
}

bool nadir_run_is_below_noise(nadir_run *run, const nadir_iterate *point, double change, bool suspicious) {
    /* Empirical: a bound holds while f stays within a share of itself or a few times that bound. */
    const double same_share = 1e-3, same_noises = 10, tiny_change = 1e-11;
    double size = fabs(point->value);
    if (fabs(change) <= nadir_summation_error(run, size)) {
        return true;
    }
    bool known = fabs(point->value - run->noise_value) <= nadir_max(same_share * size, same_noises * run->noise);
    if (!known && (suspicious || fabs(change) <= tiny_change * size)) {
        run->noise = nadir_run_noise(run, point->x);
        run->noise_value = point->value;
        known = true;
    }
    return known && fabs(change) <= run->noise;
}

double nadir_shared_size(size_t n, const double *x) {
    const size_t few = 100;
    return n > few ? nadir_norm(n, x) / sqrt((double)n) : 0;
}

void nadir_run_move(const nadir_run *run, const double *x, double length, const double *direction, double *moved) {
    if (!run->facts->bounded) {
        nadir_combine(run->size, x, length, direction, moved);
        return;
    }
    const double *lower = run->facts->lower, *upper = run->facts->upper;
#pragma omp simd
    for (size_t i = 0; i < run->size; i++) {
        moved[i] = nadir_clamp(x[i] + length * direction[i], lower[i], upper[i]);
    }
}
