/* The constants here are empirical, except where a paper is cited. */
#include "interior_point/log_fit.h"

#include <math.h>

#include "linalg/vector.h"

/* A weighted mean in the making. */
typedef struct {
    double sum, weight;
} evidence;

typedef struct {
    nadir_nlp *nlp;
    const nadir_sample *sample;
    nadir_log_fit fit;
    evidence *entries;       /* What the Jacobian's entries say of each unit, were all the others 1. */
    double *needed;          /* How large each entry of v has to be, or to move, as far as can be seen; 0 if unknown. */
    bool by_rooms;           /* The rooms stand in for the needs. */
    double *derivative_logs; /* Of the slopes and then the curvatures of f; minus infinity where they say nothing. */
    double *sums;
} fitting;

/* Notes that `factor` times the unknown should be `offset` plus the logarithm of `value`. */
static void note(evidence *about, double value, double offset, double factor, double weight) {
    if (value != 0 && isfinite(value)) {
        about->sum += weight * (nadir_rough_log(value) + offset) / factor;
        about->weight += weight;
    }
}

static double mean(evidence about, double otherwise) {
    return about.weight > 0 ? about.sum / about.weight : otherwise;
}

/* A variable needs its start, or what its bounds make of 0; a row, its violation there. If all of that is negligible
 * beside the room to the other limits, that room is the better guide. */
static void gather_needs(fitting *state) {
    const double negligible = 1e-12;
    const nadir_nlp *nlp = state->nlp;
    const double *v = state->sample->v;
    double largest_room = 0;
    nadir_copy(nlp->size, v, state->needed);
    nadir_copy(nlp->rows, state->sample->primal, state->needed + nlp->size);
    for (size_t k = 0; k < nlp->total; k++) {
        double below = v[k] - nlp->lower[k], above = nlp->upper[k] - v[k];
        state->fit.rooms[2 * k] = isfinite(below) ? below : 0;
        state->fit.rooms[2 * k + 1] = isfinite(above) ? above : 0;
        largest_room = nadir_max(nadir_max(state->fit.rooms[2 * k], state->fit.rooms[2 * k + 1]), largest_room);
        state->needed[k] = nadir_max(fabs(state->needed[k]), nlp->convex_quadratic ? nlp->wanted[k] : 0);
    }
    for (size_t i = nadir_plain_rows(nlp->run->facts); i < nlp->rows; i++) {
        state->needed[nlp->size + i] = fabs(state->sample->rows[i]);
    }
    state->by_rooms = nadir_max_norm(nlp->total, state->needed) < negligible * nadir_min(1, largest_room);
}

/* An entry that is tiny in both its row and its column is likely a rounded 0, as cos(pi/2) is, and is left out. */
static void gather_entries(fitting *state) {
    const double tiny = 1e-4;
    const nadir_nlp *nlp = state->nlp;
    const nadir_sparse *jacobian = &nlp->kkt.jacobian;
    double *column_sizes = state->sums;
    nadir_fill(nlp->total, 0, column_sizes);
    for (nadir_index p = jacobian->starts[0]; p < jacobian->starts[nlp->rows]; p++) {
        column_sizes[jacobian->indices[p]] = nadir_max(fabs(jacobian->values[p]), column_sizes[jacobian->indices[p]]);
    }
    for (size_t i = 0; i < nlp->rows; i++) {
        nadir_index first = jacobian->starts[i], end = jacobian->starts[i + 1] - 1;
        double row_size = nadir_max_norm((size_t)(end - first), jacobian->values + first);
        for (nadir_index p = first; p < end; p++) {
            double *entry = &jacobian->values[p];
            nadir_index j = jacobian->indices[p];
            double size = fabs(*entry);
            *entry = size < tiny * nadir_min(row_size, column_sizes[j]) || !isfinite(size) ? 0 : *entry;
            note(&state->entries[nlp->size + i], *entry, 0, 1, 1);
            note(&state->entries[j], *entry, 0, -1, 1);
        }
    }
}

static void gather_derivatives(const fitting *state) {
    size_t size = state->nlp->size;
    for (size_t k = 0; k < 2 * size; k++) {
        double derivative = k < size ? state->sample->gradient[k] : nadir_own_curvature(state->nlp, k - size);
        state->derivative_logs[k] = derivative != 0 && isfinite(derivative) ? nadir_rough_log(derivative) : -INFINITY;
    }
}

/* The mean logarithm of the scaled objective's derivatives of this order, but for those that are negligible beside the
 * rest. */
static evidence typical(const fitting *state, int order) {
    const double negligible = 30; /* Powers of two below the largest: nine digits. */
    const double *own = state->derivative_logs + (size_t)(order - 1) * state->nlp->size, *logs = state->fit.logs;
    double largest = -INFINITY, sum = 0, count = 0;
#pragma omp simd reduction(max : largest)
    for (size_t j = 0; j < state->nlp->size; j++) {
        largest = nadir_max(own[j] + order * logs[j], largest);
    }
    for (size_t j = 0; j < state->nlp->size && largest > -INFINITY; j++) {
        double size = own[j] + order * logs[j];
        if (size > largest - order * negligible) {
            sum += size;
            count++;
        }
    }
    return (evidence){sum, count};
}

/* The largest of the rooms that follow on from the least, or from `natural`, without a gap. A limit that is far from
 * everything else sets no unit. */
static double nearer_rooms(const fitting *state, double natural) {
    enum { WIDTH = 4, BINS = 4096 / WIDTH };
    bool filled[BINS] = {false};
    size_t count = 2 * state->nlp->total, lowest = BINS;
    for (size_t k = 0; k < count; k++) {
        if (state->fit.rooms[k] > 0) {
            size_t bin = (size_t)nadir_clamp(
                BINS / 2.0 + (nadir_rough_log(state->fit.rooms[k]) - state->fit.logs[k / 2]) / WIDTH, 0, BINS - 1);
            filled[bin] = true;
            lowest = bin < lowest ? bin : lowest;
        }
    }
    double horizon = nadir_min(natural, ((double)lowest - BINS / 2.0) * WIDTH) + NADIR_FAR_LOG, largest = -INFINITY;
    for (size_t bin = lowest; bin < BINS && ((double)bin - BINS / 2.0) * WIDTH <= horizon; bin++) {
        horizon = filled[bin] ? ((double)bin - BINS / 2.0) * WIDTH + NADIR_FAR_LOG : horizon;
    }
    for (size_t k = 0; k < count; k++) {
        double size =
            state->fit.rooms[k] > 0 ? nadir_rough_log(state->fit.rooms[k]) - state->fit.logs[k / 2] : -INFINITY;
        largest = size <= horizon ? nadir_max(size, largest) : largest;
    }
    return largest;
}

/* Moves all units together, which the Jacobian does not feel, until the largest need is 1. Without any, the slopes are
 * matched to the curvatures. Returns the move. */
static double fit_level(fitting *state) {
    const nadir_nlp *nlp = state->nlp;
    evidence slopes = typical(state, 1), curvatures = typical(state, 2);
    double natural = slopes.weight * curvatures.weight > 0 ? mean(slopes, 0) - mean(curvatures, 0) : INFINITY;
    double move = state->by_rooms ? nearer_rooms(state, natural) : -INFINITY;
    for (size_t k = 0; k < nlp->total && !state->by_rooms; k++) {
        move = state->needed[k] != 0 ? nadir_max(nadir_rough_log(state->needed[k]) - state->fit.logs[k], move) : move;
    }
    move = move > -INFINITY ? move : isfinite(natural) ? natural : 0;
    for (size_t k = 0; k < nlp->total; k++) {
        state->fit.logs[k] += move;
    }
    state->fit.slope_log = mean(slopes, -INFINITY) + move;
    state->fit.curvature_log = mean(curvatures, -INFINITY) + 2 * move;
    return move;
}

/* A cone keeps its shape only if its head and its rows have one unit. That is the mean of those of its rows. */
static void tie_cones(const fitting *state, bool anew) {
    NADIR_EACH_CONE (cone, state->nlp->run->facts) {
        size_t first = state->nlp->size + cone->first_row;
        evidence rows = {0};
        for (size_t k = first; anew && k < first + cone->rows; k++) {
            rows.sum += state->entries[k].weight * state->fit.logs[k];
            rows.weight += state->entries[k].weight;
        }
        state->fit.logs[cone->head] = mean(rows, state->fit.logs[first]);
        nadir_fill(cone->rows, state->fit.logs[cone->head], state->fit.logs + first);
    }
}

/* One Gauss-Seidel sweep towards the least squares of the scaled numbers' logarithms (Curtis and Reid 1972). That fit,
 * unlike equilibration, ends at the same scaled problem whatever units it came in. Returns the largest
 * change. */
static double sweep(fitting *state) {
    /* The objective's pull is weak and limited, since its entries have less cause to be alike. */
    const double most_pull = 4, weight_of_an_entry = 5;
    const nadir_nlp *nlp = state->nlp;
    const nadir_sparse *jacobian = &nlp->kkt.jacobian;
    nadir_fill(nlp->size, 0, state->sums);
    for (size_t i = 0, k = nlp->size; i < nlp->rows; i++, k++) {
        evidence columns = state->entries[k];
        for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1] - 1; p++) {
            columns.sum += jacobian->values[p] != 0 ? state->fit.logs[jacobian->indices[p]] : 0;
        }
        state->fit.logs[k] = mean(columns, state->needed[k] != 0 ? nadir_rough_log(state->needed[k]) : 0);
    }
    tie_cones(state, true);
    for (size_t i = 0; i < nlp->rows; i++) {
        double row_log = state->fit.logs[nlp->size + i];
        for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1] - 1; p++) {
            state->sums[jacobian->indices[p]] += jacobian->values[p] != 0 ? row_log : 0;
        }
    }
    double move = fit_level(state), change = 0;
    for (size_t j = 0; j < nlp->size; j++) {
        evidence rows = state->entries[j], objective = {0};
        rows.sum += state->sums[j] + move * rows.weight;
        note(&objective, state->sample->gradient[j], -state->fit.slope_log, -1, 1);
        note(&objective, nadir_own_curvature(state->nlp, j), -state->fit.curvature_log, -2, 4);
        double pull = mean(objective, state->fit.logs[j]), by_rows = mean(rows, pull);
        double before = state->fit.logs[j];
        state->fit.logs[j] =
            by_rows + nadir_clamp(pull - by_rows, -most_pull, most_pull) / (1 + weight_of_an_entry * rows.weight);
        change = nadir_max(
            j < nlp->run->shown_size || nlp->run->facts->cone_count == 0 ? fabs(state->fit.logs[j] - before) : 0,
            change);
    }
    tie_cones(state, false);
    return change;
}

nadir_log_fit nadir_fit_logs(nadir_nlp *nlp, const nadir_sample *sample, nadir_arena *scratch) {
    const int max_sweeps = 40;
    const double settled = 0.3; /* Units are rounded to whole logarithms anyway. */
    fitting state = {.nlp = nlp,
                     .sample = sample,
                     .fit = {.logs = NADIR_ZEROED(scratch, double, nlp->total),
                             .rooms = NADIR_TAKE(scratch, double, 2 * nlp->total)},
                     .entries = NADIR_ZEROED(scratch, evidence, nlp->total),
                     .needed = NADIR_TAKE(scratch, double, nlp->total),
                     .derivative_logs = NADIR_TAKE(scratch, double, 2 * nlp->size),
                     .sums = NADIR_TAKE(scratch, double, nlp->total)};
    size_t work = nadir_sparse_count(&nlp->kkt.matrix);
    if (nadir_arena_goes_on(scratch, work)) {
        gather_needs(&state);
        gather_entries(&state);
        gather_derivatives(&state);
    }
    double change = INFINITY;
    for (int k = 0; k < max_sweeps && change > settled && nadir_arena_goes_on(scratch, work); k++) {
        change = sweep(&state);
    }
    if (nadir_arena_goes_on(scratch, work)) {
        fit_level(&state);
    }
    return state.fit;
}
