#include "interior_point/nlp.h"

#include <float.h>
#include <math.h>

#include "core/random.h"
#include "curvature/convexity.h"
#include "linalg/vector.h"

nadir_nlp *nadir_nlp_create(nadir_run *run) {
    const nadir_facts *facts = run->facts;
    nadir_nlp *nlp = NADIR_TAKE(run->arena, nadir_nlp, 1);
    if (!nlp || !nadir_kkt_prepare(run)) {
        return NULL;
    }
    size_t total = run->size + run->rows;
    *nlp = (nadir_nlp){.run = run,
                       .size = run->size,
                       .rows = run->rows,
                       .total = total,
                       .linear_rows = facts->row_degree <= 1,
                       .quadratic = facts->row_degree <= 1 && facts->degree <= 2,
                       .convex = facts->convex_rows && nadir_objective_is_nearly_convex(run),
                       .objective_unit = 1,
                       .hessian_weight = NAN,
                       .units = NADIR_TAKE(run->arena, double, total),
                       .inverse_units = NADIR_TAKE(run->arena, double, total),
                       .lower = NADIR_TAKE(run->arena, double, total),
                       .upper = NADIR_TAKE(run->arena, double, total),
                       .wanted = NADIR_ZEROED(run->arena, double, total),
                       .origin = NADIR_ZEROED(run->arena, double, run->size),
                       .x = NADIR_TAKE(run->arena, double, run->size),
                       .weights = NADIR_TAKE(run->arena, double, run->rows)};
    if (facts->bounded && facts->degree == NADIR_NOT_POLYNOMIAL) {
        nlp->cliffs = NADIR_ZEROED(run->arena, double, run->size);
    }
    if (run->arena->failed) {
        return NULL;
    }
    nadir_fill(total, 1, nlp->inverse_units);
    const nadir_sparse *jacobian = nadir_model_jacobian(run->model, facts->start);
    if (nlp->quadratic) { /* Its Hessian is formed this once, as reading the pattern costs as much. */
        nadir_fill(run->size, 0, nlp->x);
        nadir_run_hessian(run, nlp->x, NULL, NADIR_EXACT_HESSIAN);
        nlp->hessian_weight = 1;
    }
    const nadir_sparse *hessian = nadir_model_hessian_sparse(run->model);
    return nadir_kkt_create(&nlp->kkt, hessian, jacobian, run) ? nlp : NULL;
}

/* The limit of an entry of v as the model has it, in our units. */
static double limit_of(const nadir_nlp *nlp, size_t entry, bool upper) {
    const nadir_facts *facts = nlp->run->facts;
    double limit = entry < nlp->size ? (upper ? facts->upper : facts->lower)[entry] - nlp->origin[entry]
                                     : (upper ? facts->row_upper : facts->row_lower)[entry - nlp->size];
    return limit * nlp->inverse_units[entry];
}

/* No bound is ever passed, not even one that was left out; and one that holds is met exactly. */
static void write_point(const nadir_nlp *nlp, const nadir_sample *sample, double *x) {
    const nadir_facts *facts = nlp->run->facts;
    nadir_multiply_entries(nlp->size, nlp->units, sample->v, x);
    for (size_t j = 0; j < nlp->size && (nlp->far_limits > 0 || nlp->resolution > 0); j++) {
        x[j] = sample->v[j] <= nlp->lower[j]   ? facts->lower[j]
               : sample->v[j] >= nlp->upper[j] ? facts->upper[j]
                                               : nadir_clamp(nlp->origin[j] + x[j], facts->lower[j], facts->upper[j]);
    }
}

static const double *model_point(nadir_nlp *nlp, const nadir_sample *sample) {
    write_point(nlp, sample, nlp->x);
    return nlp->x;
}

void nadir_nlp_load_hessian(nadir_nlp *nlp, const nadir_sample *sample, double objective) {
    if (nlp->quadratic && nlp->hessian_weight == objective) {
        return;
    }
    for (size_t i = 0; i < nlp->rows; i++) {
        nlp->weights[i] = sample->y[i] * nlp->objective_unit * nlp->inverse_units[nlp->size + i];
    }
    nadir_weights weights = {.objective = objective, .rows = nlp->weights};
    nadir_run_hessian(nlp->run, model_point(nlp, sample), &weights, NADIR_EXACT_HESSIAN);
    const nadir_sparse *hessian = nadir_model_hessian_sparse(nlp->run->model);
    nadir_kkt_load(hessian, 1 / nlp->objective_unit, nlp->units, nlp->units, &nlp->kkt.hessian);
    nlp->hessian_weight = objective;
}

void nadir_nlp_adopt_units(nadir_nlp *nlp, double objective_unit) {
    if (nlp->quadratic) {
        nadir_sparse *hessian = &nlp->kkt.hessian;
        nadir_multiply_entries(nlp->size, nlp->units, nlp->inverse_units, nlp->x);
        nadir_kkt_load(hessian, nlp->objective_unit / objective_unit, nlp->x, nlp->x, hessian);
    } else {
        nlp->hessian_weight = NAN;
    }
    nlp->has_jacobian = false;
    nlp->objective_unit = objective_unit;
    nlp->resolution = 0;
    for (size_t j = 0; j < nlp->size; j++) {
        nlp->resolution = nadir_max(DBL_EPSILON * fabs(nlp->origin[j]) / nlp->units[j], nlp->resolution);
    }
    for (size_t k = 0; k < nlp->total; k++) {
        nlp->inverse_units[k] = 1 / nlp->units[k];
    }
    nadir_nlp_read_limits(nlp);
}

void nadir_nlp_read_limits(nadir_nlp *nlp) {
    nlp->far_limits = 0;
    for (size_t k = 0; k < nlp->total; k++) {
        nlp->lower[k] = limit_of(nlp, k, false);
        nlp->upper[k] = limit_of(nlp, k, true);
    }
}

bool nadir_nlp_passes_far_limit(nadir_nlp *nlp, const nadir_sample *sample, const double *ray) {
    size_t first = 0;
    double least = INFINITY, distance = 0;
    for (size_t k = 0; k < nlp->total && nlp->far_limits > 0; k++) {
        double at = k < nlp->size ? sample->v[k] : sample->rows[k - nlp->size];
        bool upper = ray ? ray[k] > 0 : at > limit_of(nlp, k, true);
        double limit = limit_of(nlp, k, upper), room = upper ? limit - at : at - limit;
        double length = ray ? room / fabs(ray[k]) : room < 0 ? room : INFINITY;
        if (isinf(upper ? nlp->upper[k] : nlp->lower[k]) && length < least) {
            least = length;
            first = k;
            distance = k < nlp->size
                           ? limit
                           : limit - nlp->run->facts->row_facts[k - nlp->size].constant * nlp->inverse_units[k];
        }
    }
    if (least < INFINITY) {
        nlp->wanted[first] = fabs(distance) * nlp->units[first];
    }
    return least < INFINITY;
}

void nadir_nlp_clear_hessian(nadir_nlp *nlp) {
    nadir_fill(nadir_sparse_count(&nlp->kkt.hessian), 0, nlp->kkt.hessian.values);
    nlp->hessian_weight = nlp->linear_rows ? 0 : NAN;
}

bool nadir_sample_linearise(nadir_nlp *nlp, const nadir_sample *sample) {
    if (!nlp->linear_rows || !nlp->has_jacobian) {
        const nadir_sparse *jacobian = nadir_model_jacobian(nlp->run->model, model_point(nlp, sample));
        nlp->has_jacobian = nadir_kkt_load(jacobian, 1, nlp->inverse_units + nlp->size, nlp->units, &nlp->kkt.jacobian);
    }
    return nlp->has_jacobian;
}

/* The arrays lie side by side, from `v` on. */
static size_t sample_length(const nadir_nlp *nlp) {
    return 4 * nlp->total + 2 * nlp->rows;
}

nadir_sample nadir_sample_create(const nadir_nlp *nlp, nadir_arena *arena) {
    if (!nadir_arena_goes_on(arena, nlp->total)) { /* Touching much new memory takes milliseconds. */
        return (nadir_sample){0};
    }
    nadir_sample sample = {.v = NADIR_ZEROED(arena, double, sample_length(nlp))};
    if (sample.v) {
        sample.z = sample.v + nlp->total;
        sample.dual = sample.z + nlp->total;
        sample.gradient = sample.dual + nlp->total;
        sample.rows = sample.gradient + nlp->size;
        sample.y = sample.rows + nlp->rows;
        sample.primal = sample.y + nlp->rows;
    }
    return sample;
}

void nadir_sample_copy(const nadir_nlp *nlp, const nadir_sample *from, nadir_sample *to) {
    nadir_copy(sample_length(nlp), from->v, to->v);
    to->value = from->value;
}

void nadir_sample_swap(nadir_sample *a, nadir_sample *b) {
    nadir_sample held = *a;
    *a = *b;
    *b = held;
}

void nadir_sample_perturb(nadir_nlp *nlp, nadir_sample *sample, double distance) {
    for (size_t j = 0; j < nlp->size; j++) {
        sample->v[j] += distance * (1 + fabs(sample->v[j])) * nadir_random_entry(&nlp->seed);
    }
}

/* The infinite slope of a fixed variable moves nothing, but would swamp every sum and size that it entered. */
static void set_cliffs_aside(const nadir_nlp *nlp, double *gradient) {
    for (size_t j = 0; j < nlp->size; j++) {
        bool aside = nadir_nlp_is_fixed(nlp, j) && fabs(gradient[j]) >= NADIR_CLIFF * nlp->units[j];
        nlp->cliffs[j] = aside ? copysign(NADIR_CLIFF, gradient[j]) : 0;
        gradient[j] = aside ? 0 : gradient[j];
    }
}

static void scale_values(const nadir_nlp *nlp, const nadir_iterate *point, nadir_sample *sample) {
    sample->value = point->value / nlp->objective_unit;
    nadir_multiply_entries(nlp->size, nlp->units, point->gradient, sample->gradient);
    if (nlp->cliffs) {
        set_cliffs_aside(nlp, sample->gradient);
    }
    nadir_scale(nlp->size, 1 / nlp->objective_unit, sample->gradient, sample->gradient);
    nadir_multiply_entries(nlp->rows, nlp->inverse_units + nlp->size, point->rows, sample->rows);
}

static bool is_free_sum(const nadir_nlp *nlp, const nadir_lifted *lifted, size_t entry) {
    return lifted->kind == NADIR_LIFTED_SUM && nadir_nlp_is_free(nlp, entry);
}

/* A variable that stands for a sum keeps its value, so that the steps are those of the problem without it, and stay in
 * its domain. */
static void follow_sums(nadir_nlp *nlp, nadir_sample *sample) {
    const nadir_lifting *lifting = nadir_model_lifting(nlp->run->model);
    nadir_model_lift(nlp->run->model, NADIR_LIFT_SUMS, nlp->x);
    for (size_t k = 0, j = nlp->size - lifting->variables; j < nlp->size; k++, j++) {
        if (is_free_sum(nlp, &lifting->lifted[k], j)) {
            sample->v[j] = (nlp->x[j] - nlp->origin[j]) * nlp->inverse_units[j];
        }
    }
    write_point(nlp, sample, nlp->x);
}

bool nadir_sample_evaluate(nadir_nlp *nlp, nadir_sample *sample) {
    nadir_iterate point = {.x = nlp->x, .gradient = sample->gradient, .rows = sample->rows};
    write_point(nlp, sample, point.x);
    if (nlp->run->facts->sums > 0 && !nlp->quadratic) {
        follow_sums(nlp, sample);
    }
    nadir_model_rows(nlp->run->model, point.x, point.rows);
    if (!nadir_all_finite(nlp->rows, point.rows) || !nadir_iterate_evaluate(nlp->run, &point)) {
        return false;
    }
    scale_values(nlp, &point, sample);
    for (size_t i = 0, k = nlp->size; i < nlp->rows; i++, k++) {
        sample->v[k] = nadir_nlp_is_free(nlp, k) ? sample->rows[i] : sample->v[k];
        sample->primal[i] = sample->rows[i] - sample->v[k];
    }
    return true;
}

void nadir_sample_balance(const nadir_nlp *nlp, nadir_sample *sample, double objective) {
    nadir_scale(nlp->size, objective, sample->gradient, sample->dual);
    nadir_scale(nlp->rows, -1, sample->y, sample->dual + nlp->size);
    nadir_sparse_add_transposed(&nlp->kkt.jacobian, sample->y, sample->dual);
}

void nadir_sample_balance_sums(const nadir_nlp *nlp, nadir_sample *sample) {
    const nadir_lifting *lifting = nadir_model_lifting(nlp->run->model);
    for (size_t round = 0; round < lifting->depth; round++) {
        for (size_t k = 0, j = nlp->size - lifting->variables; j < nlp->size; k++, j++) {
            size_t row = (size_t)lifting->lifted[k].first_row;
            if (is_free_sum(nlp, &lifting->lifted[k], j)) {
                sample->y[row] -= sample->dual[j] * nlp->inverse_units[j] * nlp->units[nlp->size + row];
            }
        }
        nadir_sample_balance(nlp, sample, 1);
    }
}

void nadir_sample_fit_slacks(const nadir_nlp *nlp, nadir_sample *sample) {
    for (size_t i = 0, k = nlp->size; i < nlp->rows; i++, k++) {
        sample->v[k] = nadir_clamp(sample->rows[i], nlp->lower[k], nlp->upper[k]);
        sample->primal[i] = sample->rows[i] - sample->v[k];
    }
}

void nadir_sample_read(const nadir_nlp *nlp, const nadir_iterate *point, nadir_sample *sample) {
    scale_values(nlp, point, sample);
    for (size_t j = 0; j < nlp->size; j++) {
        sample->v[j] = (point->x[j] - nlp->origin[j]) * nlp->inverse_units[j];
        sample->z[j] = 0;
    }
    for (size_t i = 0, k = nlp->size; i < nlp->rows; i++, k++) {
        sample->z[k] = sample->y[i] = point->multipliers[i] * nlp->units[k] / nlp->objective_unit;
    }
    nadir_sample_fit_slacks(nlp, sample);
}

NADIR_VECTORIZED static void publish_slopes(const nadir_nlp *nlp, const double *ours, double *slopes) {
    const double *inverse_units = nlp->inverse_units, objective_unit = nlp->objective_unit;
#pragma omp simd
    for (size_t j = 0; j < nlp->size; j++) {
        slopes[j] = objective_unit * (inverse_units[j] * ours[j]);
    }
    if (nlp->cliffs) {
        nadir_add_scaled(nlp->size, 1, nlp->cliffs, slopes);
    }
}

void nadir_sample_publish(const nadir_nlp *nlp, const nadir_sample *sample, nadir_iterate *point) {
    const double *units = nlp->units + nlp->size, *inverse_units = nlp->inverse_units + nlp->size;
    double objective_unit = nlp->objective_unit;
    point->value = sample->value * objective_unit;
    write_point(nlp, sample, point->x);
    publish_slopes(nlp, sample->gradient, point->gradient);
    if (nlp->rows == 0) {
        return;
    }
    publish_slopes(nlp, sample->dual, point->lagrangian_gradient);
#pragma omp simd
    for (size_t i = 0; i < nlp->rows; i++) {
        point->rows[i] = sample->rows[i] * units[i];
        point->multipliers[i] = sample->y[i] * objective_unit * inverse_units[i];
    }
    nadir_cones_add_slopes(nlp->run->facts, point->multipliers, point->lagrangian_gradient);
}
