/* The light columns look right: each is eliminated, and updates the later ones at once. The supernodes look left: each
 * gathers the updates of the earlier ones, and is then eliminated. */
#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/budget.h"
#include "linalg/ldl_private.h"

/* Measured: below these sizes, in columns and in multiplications, plain loops beat a call of BLAS. */
enum { LOOP_WIDTH = 4, LOOP_WORK = 160 };
enum { COLUMNS_BETWEEN_CHECKS = 1 << 14, WORK_BETWEEN_CHECKS = 1 << 22, WORK_PER_TASK = 1 << 22, MAX_TASKS = 8 };
enum { ENTRIES_BETWEEN_CHECKS = 1 << 18, COLUMNS_AT_ONCE = 4 };

typedef struct {
    nadir_ldl *ldl;
    const nadir_ldl_pivoting *pivoting; /* NULL if the matrix should be definite. */
    double shift;
    const double *addition;
    nadir_ldl_inertia inertia;
    double unchecked_work;
    int batched; /* Columns waiting in ldl->batch. */
    double batch_pivots[NADIR_LDL_MAX_WIDTH];
} factorisation;

/* Part of a node: `height` rows of its `width` columns. */
typedef struct {
    double *values;
    const nadir_index *rows;
    const double *pivots;
    int height, width, stride;
} panel;

/* Returns the pivot to use in its place, or NaN at a breakdown. */
static double mend_pivot(factorisation *state, nadir_index step, double pivot) {
    nadir_ldl *ldl = state->ldl;
    const nadir_ldl_pivoting *pivoting = state->pivoting;
    if (!isfinite(pivot) || !pivoting) {
        ldl->broken = step;
        ldl->pivots[step] = isfinite(pivot) ? fmin(pivot, 0) : pivot;
        return NAN;
    }
    nadir_index row = ldl->ordering.order[step];
    if (!pivoting->force_signs && fabs(pivot) >= pivoting->floors[row]) {
        return pivot;
    }
    state->inertia.replaced++;
    return ((size_t)row < pivoting->positive ? 1 : -1) * fmax(fabs(pivot), pivoting->floors[row]);
}

static inline __attribute__((always_inline)) bool take_pivot(factorisation *state, nadir_index step, double pivot) {
    static const double signs[] = {-1, 1};
    const nadir_ldl *ldl = state->ldl;
    const nadir_ldl_pivoting *pivoting = state->pivoting;
    size_t row = (size_t)ldl->ordering.order[step];
    pivot += state->addition ? state->shift * state->addition[row] : state->shift;
    double size = pivoting ? signs[row < pivoting->positive] * pivot : pivot;
    if (__builtin_expect(!(size >= (pivoting ? pivoting->floors[row] : DBL_MIN) && size <= DBL_MAX), 0)) {
        pivot = mend_pivot(state, step, pivot);
        if (isnan(pivot)) {
            return false;
        }
    }
    state->inertia.negative += pivot < 0;
    ldl->pivots[step] = pivot;
    ldl->inverses[step] = 1 / pivot;
    return true;
}

/* Divides a column by its pivot, and subtracts its outer product from the rest of the matrix. */
static inline __attribute__((always_inline)) void
eliminate_light(double *values, double *restrict column, double inverse, const uint32_t **targets, size_t length) {
    const uint32_t *target = *targets;
#pragma GCC unroll 7
    for (size_t i = 0; i < length; i++) {
        double entry = column[i];
        column[i] = entry * inverse;
#pragma GCC unroll 7
        for (size_t j = 0; j <= i; j++) {
            values[target[j]] -= entry * column[j];
        }
        target += i + 1;
    }
    *targets = target;
}

/* Leaves `step` at the end of the run, or at a breakdown. */
static inline __attribute__((always_inline)) void factor_run(factorisation *state, nadir_index *step, nadir_index end,
                                                             const uint32_t **targets, size_t length) {
    double *values = state->ldl->values, *column = values + state->ldl->nodes[*step].values;
    for (; *step < end && take_pivot(state, *step, *column); ++*step, column += length + 1) {
        eliminate_light(values, column + 1, state->ldl->inverses[*step], targets, length);
    }
}

static nadir_outcome factor_light(factorisation *state) {
    const nadir_ldl *ldl = state->ldl;
    const uint32_t *targets = ldl->targets;
    const nadir_index *run = ldl->runs;
    for (nadir_index step = 0; step < ldl->ordering.light; run += step == run[1]) {
        nadir_index check = (step | (COLUMNS_BETWEEN_CHECKS - 1)) + 1, end = check < run[1] ? check : run[1];
        size_t length = (size_t)ldl->ordering.count[step] - 1;
        NADIR_LDL_WITH_LENGTH(length, factor_run, state, &step, end, &targets)
        if (step < end) {
            return NADIR_BREAKDOWN;
        }
        if (step == check && nadir_budget_is_spent(ldl->budget)) {
            return NADIR_INTERRUPTED;
        }
    }
    return NADIR_DONE;
}

/* The node's rows from ldl->rows[row] down. */
static inline panel panel_from(const nadir_ldl *ldl, const nadir_ldl_node *node, uint32_t row) {
    return (panel){.values = ldl->values + node->values + (row - node->rows),
                   .rows = ldl->rows + row,
                   .pivots = ldl->pivots + node->first,
                   .height = (int)(node[1].rows - row),
                   .width = node[1].first - node->first,
                   .stride = (int)(node[1].rows - node->rows)};
}

static inline double *column_of(const panel *part, int column) {
    return part->values + (size_t)column * (size_t)part->stride;
}

typedef struct {
    const panel *source;
    const double *scaled;
    double *result;
    double keep;
    int top, stride, rows_per_task;
} product;

static void multiply_rows(void *data, size_t task) {
    const product *job = data;
    int first = (int)task * job->rows_per_task, left = job->source->height - first;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, left < job->rows_per_task ? left : job->rows_per_task,
                job->top, job->source->width, -1, job->source->values + first, job->source->stride, job->scaled,
                job->top, job->keep, job->result + first, job->stride);
}

/* result = keep * result - S D T', where S is `source` and T its first `top` rows. */
static void subtract_product(nadir_ldl *ldl, const panel *source, int top, double keep, double *result, int stride) {
    for (int column = 0; column < source->width; column++) {
        const double *from = column_of(source, column);
        double *to = ldl->scaled + column * top, pivot = source->pivots[column];
#pragma omp simd
        for (int i = 0; i < top; i++) {
            to[i] = from[i] * pivot;
        }
    }
    int tasks = 1;
    while (tasks < MAX_TASKS && (double)source->height * top * source->width > 2.0 * tasks * WORK_PER_TASK) {
        tasks *= 2;
    }
    product job = {source, ldl->scaled, result, keep, top, stride, (source->height + tasks - 1) / tasks};
    nadir_budget_share(ldl->budget, (size_t)tasks, multiply_rows, &job);
}

/* Where the source's rows lie in the target. Those of its top are the target's columns too. */
static const nadir_index *locate(const nadir_ldl *ldl, const panel *source) {
    for (int i = 0; i < source->height; i++) {
        ldl->relative[i] = ldl->position[source->rows[i]];
    }
    return ldl->relative;
}

/* Changes `count` columns from the j-th in one pass. What lands above the diagonal is never read. */
static inline __attribute__((always_inline)) void update_columns(const panel *target, const nadir_index *places,
                                                                 const double *from, double pivot, int j, int height,
                                                                 int count) {
    double *to[COLUMNS_AT_ONCE], multipliers[COLUMNS_AT_ONCE];
    for (int k = 0; k < count; k++) {
        to[k] = column_of(target, places[j + k]);
        multipliers[k] = from[j + k] * pivot;
    }
    for (int i = j; i < height; i++) {
        nadir_index place = places[i];
        double entry = from[i];
#pragma GCC unroll 4
        for (int k = 0; k < count; k++) {
            to[k][place] -= multipliers[k] * entry;
        }
    }
}

static void update_by_loops(const nadir_ldl *ldl, const panel *target, const panel *source, int top) {
    const nadir_index *places = locate(ldl, source);
    for (int column = 0; column < source->width; column++) {
        const double *from = column_of(source, column);
        int j = 0;
        for (; j + COLUMNS_AT_ONCE <= top; j += COLUMNS_AT_ONCE) {
            update_columns(target, places, from, source->pivots[column], j, source->height, COLUMNS_AT_ONCE);
        }
        for (; j < top; j++) {
            update_columns(target, places, from, source->pivots[column], j, source->height, 1);
        }
    }
}

static void update_by_product(nadir_ldl *ldl, const panel *target, const panel *source, int top) {
    int first = ldl->position[source->rows[0]], last = ldl->position[source->rows[source->height - 1]];
    if (last - first == source->height - 1) {
        subtract_product(ldl, source, top, 1, column_of(target, first) + first, target->stride);
        return;
    }
    subtract_product(ldl, source, top, 0, ldl->product, source->height);
    const nadir_index *places = locate(ldl, source);
    for (int j = 0; j < top; j++) {
        double *to = column_of(target, places[j]);
        const double *from = ldl->product + (size_t)j * (size_t)source->height;
#pragma GCC unroll 4
        for (int i = j; i < source->height; i++) {
            to[places[i]] += from[i];
        }
    }
}

static void flush_batch(factorisation *state, const panel *target) {
    if (state->batched > 0) {
        panel batch = {.values = state->ldl->batch,
                       .pivots = state->batch_pivots,
                       .height = target->height,
                       .width = state->batched,
                       .stride = target->height};
        subtract_product(state->ldl, &batch, target->width, 1, target->values, target->stride);
        state->batched = 0;
    }
}

/* Narrow nodes that cover much of the target, such as the rows of a dense constraint matrix, are padded with zeros to
 * its height and share one product. */
static void update_in_batch(factorisation *state, const panel *target, const panel *source) {
    for (int column = 0; column < source->width; column++) {
        const double *from = column_of(source, column);
        double *to = state->ldl->batch + (size_t)state->batched * (size_t)target->height;
        memset(to, 0, (size_t)target->height * sizeof *to);
        for (int i = 0; i < source->height; i++) {
            to[state->ldl->position[source->rows[i]]] = from[i];
        }
        state->batch_pivots[state->batched++] = source->pivots[column];
        if (state->batched == NADIR_LDL_MAX_WIDTH) {
            flush_batch(state, target);
        }
    }
}

/* Takes the cheapest way, by rough costs in units of one scattered multiplication. */
static void update(factorisation *state, const panel *target, const panel *source) {
    const double blas_cost = 1.0 / 24, clearing_cost = 1.0 / 8;
    int top = 1;
    while (top < source->height && source->rows[top] < target->rows[0] + target->width) {
        top++;
    }
    double area = top * (source->height - 0.5 * (top - 1)), by_loops = area * source->width;
    double by_product = LOOP_WORK + area + blas_cost * source->width * top * source->height;
    double in_batch = source->width * (source->height + target->height * (clearing_cost + blas_cost * target->width));
    if (in_batch < by_loops && in_batch < by_product) {
        update_in_batch(state, target, source);
    } else if (by_product < by_loops) {
        update_by_product(state->ldl, target, source, top);
    } else {
        update_by_loops(state->ldl, target, source, top);
    }
    state->unchecked_work += by_loops;
}

static bool eliminate_by_loops(factorisation *state, const panel *part) {
    for (int j = 0; j < part->width; j++) {
        double *to = column_of(part, j);
        for (int earlier = 0; earlier < j; earlier++) {
            const double *from = column_of(part, earlier);
            double multiplier = from[j] * part->pivots[earlier];
#pragma omp simd
            for (int i = j; i < part->height; i++) {
                to[i] -= multiplier * from[i];
            }
        }
        if (!take_pivot(state, part->rows[j], to[j])) {
            return false;
        }
        double inverse = state->ldl->inverses[part->rows[j]];
#pragma omp simd
        for (int i = j + 1; i < part->height; i++) {
            to[i] *= inverse;
        }
    }
    return true;
}

/* By halves, so that nearly all the work is in products (Gustavson 1997). */
static bool eliminate(factorisation *state, const panel *part) {
    if (part->width <= LOOP_WIDTH) {
        return eliminate_by_loops(state, part);
    }
    int half = (part->width / 2 + LOOP_WIDTH - 1) / LOOP_WIDTH * LOOP_WIDTH;
    panel left = *part;
    left.width = half;
    if (!eliminate(state, &left)) {
        return false;
    }
    panel right = {.values = column_of(part, half) + half,
                   .rows = part->rows + half,
                   .pivots = part->pivots + half,
                   .height = part->height - half,
                   .width = part->width - half,
                   .stride = part->stride};
    left.values += half;
    left.height -= half;
    subtract_product(state->ldl, &left, right.width, 1, right.values, right.stride);
    return eliminate(state, &right);
}

static nadir_outcome factor_panel(factorisation *state, const nadir_ldl_node *node) {
    nadir_ldl *ldl = state->ldl;
    panel target = panel_from(ldl, node, node->rows);
    for (int i = 0; i < target.height; i++) {
        ldl->position[target.rows[i]] = i;
    }
    for (uint32_t u = node->updates; u < node[1].updates; u++) {
        panel source = panel_from(ldl, &ldl->nodes[ldl->updates[u].node], ldl->updates[u].row);
        update(state, &target, &source);
        if (state->unchecked_work > WORK_BETWEEN_CHECKS) {
            state->unchecked_work = 0;
            if (nadir_budget_is_spent(ldl->budget)) {
                return NADIR_INTERRUPTED;
            }
        }
    }
    flush_batch(state, &target);
    state->unchecked_work += (double)target.height * target.width * target.width;
    return eliminate(state, &target) ? NADIR_DONE : NADIR_BREAKDOWN;
}

/* The length of the next slice of a pass over `count` entries; 0 at its end, or once the budget is spent. */
static size_t next_slice(const nadir_ldl *ldl, size_t done, size_t count) {
    size_t length = count - done < ENTRIES_BETWEEN_CHECKS ? count - done : ENTRIES_BETWEEN_CHECKS;
    return done > 0 && length > 0 && nadir_budget_is_spent(ldl->budget) ? 0 : length;
}

/* False if it was interrupted. */
static bool load(nadir_ldl *ldl, const double *values) {
    size_t cleared = 0, placed = 0;
    for (size_t length; (length = next_slice(ldl, cleared, ldl->value_count)) > 0; cleared += length) {
        memset(ldl->values + cleared, 0, length * sizeof *ldl->values);
    }
    for (size_t length; (length = next_slice(ldl, placed, ldl->pattern_count)) > 0; placed += length) {
        for (size_t k = placed; k < placed + length; k++) {
            ldl->values[ldl->places[k]] = values[k];
        }
    }
    return cleared == ldl->value_count && placed == ldl->pattern_count;
}

static nadir_outcome factor(nadir_ldl *ldl, const double *values, double shift, const double *addition,
                            const nadir_ldl_pivoting *pivoting, nadir_ldl_inertia *inertia) {
    *inertia = (nadir_ldl_inertia){0};
    if (!load(ldl, values)) {
        return NADIR_INTERRUPTED;
    }
    factorisation state = {.ldl = ldl, .pivoting = pivoting, .shift = shift, .addition = addition};
    nadir_outcome outcome = factor_light(&state);
    for (nadir_index node = ldl->ordering.light; outcome == NADIR_DONE && node < ldl->node_count; node++) {
        outcome = factor_panel(&state, &ldl->nodes[node]);
    }
    *inertia = state.inertia;
    return outcome;
}

nadir_outcome nadir_ldl_factor_definite(nadir_ldl *ldl, const double *values, double shift, const double *addition) {
    nadir_ldl_inertia inertia;
    return factor(ldl, values, shift, addition, NULL, &inertia);
}

nadir_outcome nadir_ldl_factor_indefinite(nadir_ldl *ldl, const double *values, const double *addition,
                                          const nadir_ldl_pivoting *pivoting, nadir_ldl_inertia *inertia) {
    return factor(ldl, values, addition ? 1 : 0, addition, pivoting, inertia);
}
