#include "curvature/kkt.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/budget.h"
#include "linalg/vector.h"

/* Algorithm IC of Waechter and Biegler (2006): delta_w^0, delta_w^min and delta_w^max; and the factors kappa_w. */
static const double FIRST_SHIFT = 1e-4, LEAST_SHIFT = 1e-20, GREATEST_SHIFT = 1e40;
static const double FIRST_GROWTH = 100, GROWTH = 8, DECAY = 3;

/* The remaining constants are empirical. */

/* The share of the regularisation that refinement does not take out, so that a solution exists. */
static const double KEPT_REGULARISATION = 1e-7;

/* A pivot below this share of its regularisation has been spoilt by rounding. */
static const double PIVOT_FLOOR = 0.5;

/* Refinement ends when two steps together leave this share of the squared residual. */
static const double REFINEMENT_STALLS = 0.25;
enum { MAX_REFINEMENTS = 8 };

/* One dense row inside a nonlinear term fills the Hessian, which is then held three times: by the model, the linear
 * system and its factor. */
bool nadir_kkt_prepare(nadir_run *run) {
    if (!nadir_model_prepare(run->model, NADIR_NEED_HESSIAN, run->error)) {
        return false;
    }
    const nadir_hessian_cost *cost = nadir_model_hessian_cost(run->model);
    double system = cost->block_entries * (sizeof(double) + sizeof(nadir_index));
    return nadir_arena_expect(run->arena, cost->sparse_bytes + system + nadir_ldl_least_bytes(cost->block_entries)) &&
           nadir_model_prepare(run->model, NADIR_NEED_JACOBIAN | NADIR_NEED_SPARSE_HESSIAN, run->error);
}

static void join_patterns(nadir_kkt *kkt, const nadir_sparse *hessian, const nadir_sparse *jacobian,
                          nadir_arena *arena) {
    nadir_sparse *matrix = &kkt->matrix;
    memcpy(matrix->starts, hessian->starts, (kkt->size + 1) * sizeof(nadir_index));
    const size_t count = nadir_sparse_count(hessian), slice = 1 << 18;
    for (size_t done = 0; done < count && nadir_arena_goes_on(arena, done); done += slice) {
        size_t length = count - done < slice ? count - done : slice;
        memcpy(matrix->indices + done, hessian->indices + done, length * sizeof(nadir_index));
        nadir_copy(length, hessian->values + done, matrix->values + done);
    }
    nadir_index end = hessian->starts[kkt->size];
    for (size_t row = 0; row < kkt->rows; row++) {
        for (nadir_index k = jacobian->starts[row]; k < jacobian->starts[row + 1]; k++) {
            matrix->indices[end++] = jacobian->indices[k];
        }
        matrix->values[end] = 0;
        matrix->indices[end++] = (nadir_index)(kkt->size + row);
        matrix->starts[kkt->size + row + 1] = end;
    }
    kkt->hessian = kkt->jacobian = *matrix;
    kkt->hessian.rows = kkt->hessian.columns = kkt->size;
    kkt->jacobian.rows = kkt->rows;
    kkt->jacobian.starts += kkt->size;
}

static const nadir_sparse *factored_matrix(const nadir_kkt *kkt) {
    return kkt->cones.cone_count > 0 ? &kkt->cones.matrix : &kkt->matrix;
}

bool nadir_kkt_create(nadir_kkt *kkt, const nadir_sparse *hessian, const nadir_sparse *jacobian, nadir_run *run) {
    nadir_arena *arena = run->arena;
    size_t total = hessian->rows + jacobian->rows;
    size_t count = nadir_sparse_count(hessian) + nadir_sparse_count(jacobian) + jacobian->rows;
    size_t room = total + run->facts->cone_count; /* For the extra rows of the cones. */
    *kkt = (nadir_kkt){.size = hessian->rows,
                       .rows = jacobian->rows,
                       .total = total,
                       .budget = arena->budget,
                       .has_indefinite_sums = run->facts->curved_sums || run->convex_only_on_rows,
                       .matrix = {.rows = total,
                                  .columns = total,
                                  .starts = NADIR_TAKE(arena, nadir_index, total + 1),
                                  .indices = NADIR_TAKE(arena, nadir_index, count <= INT32_MAX ? count : SIZE_MAX),
                                  .values = NADIR_TAKE(arena, double, count)},
                       .compliance = NADIR_TAKE(arena, double, jacobian->rows),
                       .corrections = NADIR_TAKE(arena, double, MAX_REFINEMENTS *room),
                       .images = NADIR_TAKE(arena, double, MAX_REFINEMENTS *total)};
    double **vectors[] = {&kkt->held,   &kkt->diagonal, &kkt->regularised, &kkt->floors,
                          &kkt->metric, &kkt->right,    &kkt->solution,    &kkt->residual};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
        *vectors[k] = NADIR_TAKE(arena, double, room);
    }
    if (arena->failed) {
        return false;
    }
    join_patterns(kkt, hessian, jacobian, arena);
    if (arena->failed ||
        (run->facts->cone_count > 0 && !nadir_cone_system_create(&kkt->cones, run->facts, &kkt->matrix, arena))) {
        return false;
    }
    nadir_fill(room - total, 0, kkt->right + total);
    nadir_fill(room - total, 0, kkt->residual + total);
    nadir_fill(room - total, 0, kkt->regularised + total);
    nadir_fill(room - total, DBL_EPSILON, kkt->floors + total);
    nadir_ldl_cache *cache = nadir_model_factor_cache(run->model, NADIR_KKT_PATTERN);
    kkt->ldl = run->saddle_point_factor ? run->saddle_point_factor
                                        : nadir_ldl_analyse_once(cache, factored_matrix(kkt), arena);
    if (!run->saddle_point_factor && kkt->ldl && nadir_ldl_allocate(kkt->ldl, arena)) {
        run->saddle_point_factor = kkt->ldl;
    }
    return run->saddle_point_factor != NULL;
}

bool nadir_kkt_load(const nadir_sparse *from, double factor, const double *row_scales, const double *column_scales,
                    nadir_sparse *block) {
    for (size_t row = 0; row < from->rows; row++) {
        double scale = factor * row_scales[row], *values = block->values + (block->starts[row] - from->starts[row]);
        for (nadir_index k = from->starts[row]; k < from->starts[row + 1]; k++) {
            values[k] = scale * from->values[k] * column_scales[from->indices[k]];
        }
    }
    double *values = block->values + block->starts[0];
    size_t count = (size_t)(block->starts[block->rows] - block->starts[0]);
    bool finite = nadir_all_finite(count, values);
    for (size_t k = 0; !finite && k < count; k++) {
        values[k] = isfinite(values[k]) ? values[k] : 0;
    }
    return finite;
}

/* The share of the regularisation that each entry gets. It must not swamp a row whose slopes have all become small,
 * from 0.1 down. Likewise, the curvature that matters to a variable falls with the square of its size, from 100 on. */
NADIR_VECTORIZED static void find_shares(const nadir_kkt *kkt, const double *point, double *shares) {
    const double inverse_of_small = 10, least_share = 1e-8, inverse_square_of_large = 1e-4;
#pragma omp simd
    for (size_t j = 0; j < kkt->size; j++) {
        shares[j] = 1 / (1 + inverse_square_of_large * point[j] * point[j]);
    }
    const nadir_sparse *jacobian = &kkt->jacobian;
    for (size_t i = 0; i < kkt->rows; i++) {
        double size = 0;
        for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1] - 1 && size < 1; p++) {
            size = nadir_max(inverse_of_small * fabs(jacobian->values[p]), size);
        }
        shares[kkt->size + i] = size > 0 ? nadir_clamp(size * size, least_share, 1) : 1;
    }
}

NADIR_VECTORIZED static void set_compliance(nadir_kkt *kkt, const nadir_kkt_terms *terms) {
    const double *weights = terms->weights;
    double *held = kkt->held, *compliance = kkt->compliance;
    size_t size = kkt->size;
#pragma omp simd
    for (size_t k = 0; k < kkt->total; k++) {
        held[k] = weights[k] < NADIR_HELD ? 1 : 0;
    }
#pragma omp simd
    for (size_t i = 0; i < kkt->rows; i++) {
        compliance[i] = held[size + i] / nadir_max(weights[size + i], 1 / NADIR_HELD);
    }
    kkt->with_cones = terms->with_cones && kkt->cones.cone_count > 0;
    for (size_t c = 0; kkt->with_cones && c < kkt->cones.cone_count; c++) {
        const nadir_cone *cone = &kkt->cones.cones[c];
        for (size_t i = 0; kkt->cones.blocks[c].acts && i < cone->rows; i++) {
            kkt->compliance[cone->first_row + i] = kkt->cones.blocks[c].tangential;
        }
    }
}

/* For the entries from `first` on, whose pivots have this sign and whose weights, over their sizes, are typically so.
 */
NADIR_VECTORIZED static void set_block(nadir_kkt *kkt, size_t first, size_t count, const double *weights, double shift,
                                       double sign, double typical, double regularisation) {
    double *diagonal = kkt->diagonal + first, *regularised = kkt->regularised + first;
    double *floors = kkt->floors + first, *metric = kkt->metric + first;
#pragma omp simd
    for (size_t k = 0; k < count; k++) {
        double weight = weights[k] + shift, share = metric[k] * typical;
        diagonal[k] = sign * (weight + KEPT_REGULARISATION * regularisation * share);
        regularised[k] = sign * (weight + regularisation * share);
        floors[k] = PIVOT_FLOOR * regularisation * share;
        metric[k] = 1 / (fabs(weight) + share);
    }
}

static void set_diagonal(nadir_kkt *kkt, const nadir_kkt_terms *terms) {
    double *shares = kkt->metric; /* Until it is set. */
    if (terms->point) {
        find_shares(kkt, terms->point, shares);
    } else {
        nadir_fill(kkt->total, 1, shares);
    }
    set_block(kkt, 0, kkt->size, terms->weights, terms->shift, 1, terms->balance, terms->regularisation);
    set_block(kkt, kkt->size, kkt->rows, kkt->compliance, terms->dual_shift, -1, 1 / terms->balance,
              terms->regularisation);
}

nadir_outcome nadir_kkt_factor(nadir_kkt *kkt, const nadir_kkt_terms *terms) {
    set_compliance(kkt, terms);
    set_diagonal(kkt, terms);
    if (kkt->cones.cone_count > 0) {
        nadir_cone_system_load(&kkt->cones, &kkt->matrix, kkt->with_cones);
    }
    nadir_ldl_pivoting pivoting = {
        .positive = kkt->size, .floors = kkt->floors, .force_signs = terms->convex && !kkt->has_indefinite_sums};
    nadir_ldl_inertia inertia;
    nadir_outcome outcome =
        nadir_ldl_factor_indefinite(kkt->ldl, factored_matrix(kkt)->values, kkt->regularised, &pivoting, &inertia);
    return outcome == NADIR_DONE && inertia.negative != kkt->rows + kkt->cones.extra_rows ? NADIR_BREAKDOWN : outcome;
}

nadir_outcome nadir_kkt_factor_shifted(nadir_kkt *kkt, nadir_kkt_terms *terms) {
    nadir_outcome outcome = nadir_kkt_factor(kkt, terms);
    if (outcome != NADIR_BREAKDOWN) {
        return outcome;
    }
    double growth = kkt->last_shift > 0 ? GROWTH : FIRST_GROWTH;
    double shift = kkt->last_shift > 0 ? nadir_max(LEAST_SHIFT, kkt->last_shift / DECAY) : FIRST_SHIFT;
    terms->shift = nadir_max(shift, 2 * terms->shift);
    while ((outcome = nadir_kkt_factor(kkt, terms)) == NADIR_BREAKDOWN && terms->shift < GREATEST_SHIFT) {
        terms->shift *= growth;
    }
    kkt->last_shift = outcome == NADIR_DONE ? terms->shift : 0;
    return outcome;
}

static void multiply(const nadir_kkt *kkt, const double *x, double *product) {
    nadir_sparse_multiply_shifted(&kkt->matrix, kkt->diagonal, x, product);
    if (kkt->with_cones) {
        nadir_cone_system_multiply(&kkt->cones, x, product);
    }
}

static double inner(const nadir_kkt *kkt, const double *a, const double *b) {
    return nadir_weighted_dot(kkt->total, kkt->metric, a, b);
}

/* A small system's solves are over before it could matter. */
static bool is_interrupted(const nadir_kkt *kkt) {
    const double many_entries = 1e5;
    return nadir_ldl_predicted(kkt->ldl)->entries > many_entries && nadir_budget_is_spent(kkt->budget);
}

/* A residual comes of the regularisation or else of rounding, which more of it would curb. */
static double advise(const nadir_kkt *kkt, double squared_residual) {
    const double less = 0.1, more = 10;
    double *bias = kkt->images;
    nadir_combine(kkt->total, kkt->regularised, -1, kkt->diagonal, bias);
    nadir_multiply_entries(kkt->total, bias, kkt->solution, bias);
    return inner(kkt, bias, bias) > squared_residual / 2 ? less : more;
}

/* Generalised conjugate residuals (Eisenstat, Elman and Schultz 1983), preconditioned by the factor. Unlike plain
 * refinement it converges even where the regularisation outweighs a few eigenvalues. */
static void refine(nadir_kkt *kkt, double accuracy) {
    size_t total = kkt->total;
    double norms[MAX_REFINEMENTS], whole = inner(kkt, kkt->right, kkt->right);
    multiply(kkt, kkt->solution, kkt->residual);
    nadir_combine(total, kkt->right, -1, kkt->residual, kkt->residual);
    double left = inner(kkt, kkt->residual, kkt->residual), before = INFINITY, earlier = INFINITY;
    kkt->advice = left <= accuracy * accuracy * whole ? 1 : advise(kkt, left);
    for (size_t k = 0; k < MAX_REFINEMENTS && !is_interrupted(kkt) && left > accuracy * accuracy * whole &&
                       left < REFINEMENT_STALLS * earlier;
         k++) {
        double *correction = kkt->corrections + k * total, *image = kkt->images + k * total;
        nadir_ldl_solve(kkt->ldl, kkt->residual, correction);
        multiply(kkt, correction, image);
        for (size_t old = 0; old < k; old++) {
            double overlap = inner(kkt, image, kkt->images + old * total) / norms[old];
            nadir_add_scaled(total, -overlap, kkt->images + old * total, image);
            nadir_add_scaled(total, -overlap, kkt->corrections + old * total, correction);
        }
        norms[k] = inner(kkt, image, image);
        double length = inner(kkt, kkt->residual, image) / norms[k];
        if (!isfinite(length)) {
            break;
        }
        nadir_add_scaled(total, length, correction, kkt->solution);
        nadir_add_scaled(total, -length, image, kkt->residual);
        earlier = before;
        before = left;
        left = inner(kkt, kkt->residual, kkt->residual);
    }
    kkt->error = whole == 0 ? 0 : sqrt(left / whole); /* A right side that has overflowed is no success. */
}

NADIR_VECTORIZED static void eliminate_slacks(const nadir_kkt *kkt, const double *right, const double *residual) {
    const double *held = kkt->held, *compliance = kkt->compliance, *of_slacks = right + kkt->size;
    double *of_variables = kkt->right, *of_rows = kkt->right + kkt->size;
#pragma omp simd
    for (size_t j = 0; j < kkt->size; j++) {
        of_variables[j] = held[j] * right[j];
    }
    if (!residual) {
        nadir_multiply_entries(kkt->rows, compliance, of_slacks, of_rows);
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < kkt->rows; i++) {
        of_rows[i] = compliance[i] * of_slacks[i] - residual[i];
    }
}

NADIR_VECTORIZED static void recover_slacks(const nadir_kkt *kkt, const double *right, double *move, double *change) {
    const double *held = kkt->held, *compliance = kkt->compliance, *solution = kkt->solution;
    size_t size = kkt->size, rows = kkt->rows;
#pragma omp simd
    for (size_t j = 0; j < size; j++) {
        move[j] = held[j] * solution[j];
    }
#pragma omp simd
    for (size_t i = 0; i < rows; i++) {
        change[i] = solution[size + i];
        move[size + i] = compliance[i] * (right[size + i] + solution[size + i]);
    }
}

void nadir_kkt_solve(nadir_kkt *kkt, const double *right, const double *residual, double accuracy, double *move,
                     double *change) {
    eliminate_slacks(kkt, right, residual);
    if (kkt->with_cones) {
        nadir_cone_system_eliminate(&kkt->cones, right, kkt->right);
    }
    if (is_interrupted(kkt)) {
        nadir_fill(kkt->total, 0, kkt->solution);
    } else {
        nadir_ldl_solve(kkt->ldl, kkt->right, kkt->solution);
    }
    if (accuracy < 1 && !is_interrupted(kkt)) {
        refine(kkt, accuracy);
    }
    recover_slacks(kkt, right, move, change);
    if (kkt->with_cones) {
        nadir_cone_system_recover(&kkt->cones, right, kkt->solution, move);
    }
}
