#include "linalg/ordering_fringe.h"

#include <math.h>
#include <string.h>

/* All measured. A row of the fringe has at most this length, and its neighbours have so many times its length. It is
 * worth a second graph if it holds one in so many of the rows. */
enum { LONGEST = 64, LEAD = 2, ROWS_PER_FRINGE_ROW = 8 };

enum { CORE = -1 };

typedef struct {
    const nadir_adjacency *graph;
    nadir_index *step; /* Of a row of the fringe. For the others, CORE, and later -1 less their own number. */
    nadir_index count;
    nadir_arena *scratch;
} fringe;

/* No two such rows are neighbours. */
static bool is_short(const nadir_adjacency *graph, nadir_index row) {
    nadir_index length = nadir_neighbour_count(graph, row);
    for (nadir_index p = graph->starts[row]; length <= LONGEST && p < graph->starts[row + 1]; p++) {
        if (nadir_neighbour_count(graph, graph->neighbours[p]) < LEAD * length) {
            return false;
        }
    }
    return length <= LONGEST;
}

/* A bound from below on a row's degree, as its short neighbours go. */
typedef struct {
    nadir_index gone, clique;
} degree_bound;

/* A long row may have had little else than shorter rows for neighbours, and must then come before this one. */
static void eliminate_if_least(fringe *state, nadir_index row, degree_bound *bounds) {
    const nadir_adjacency *graph = state->graph;
    const nadir_index length = nadir_neighbour_count(graph, row), *neighbours = graph->neighbours + graph->starts[row];
    for (nadir_index p = 0; p < length; p++) {
        const degree_bound *bound = &bounds[neighbours[p]];
        if (nadir_neighbour_count(graph, neighbours[p]) - bound->gone + bound->clique < length) {
            return;
        }
    }
    for (nadir_index p = 0; p < length; p++) {
        bounds[neighbours[p]] = (degree_bound){bounds[neighbours[p]].gone + 1, length - 1};
    }
    state->step[row] = state->count++;
}

/* The short rows take their turns by length. */
static void choose_fringe(fringe *state) {
    const nadir_adjacency *graph = state->graph;
    nadir_arena *scratch = state->scratch, mark = *scratch;
    nadir_index first[LONGEST + 1], *next = NADIR_TAKE(scratch, nadir_index, (size_t)graph->size), candidates = 0;
    memset(first, -1, sizeof first);
    for (nadir_index row = graph->size; next && row-- > 0 && nadir_arena_allows(scratch, 0);) {
        state->step[row] = CORE;
        if (is_short(graph, row)) {
            next[row] = first[nadir_neighbour_count(graph, row)];
            first[nadir_neighbour_count(graph, row)] = row;
            candidates++;
        }
    }
    degree_bound *bounds = next && candidates >= graph->size / ROWS_PER_FRINGE_ROW
                               ? NADIR_ZEROED(scratch, degree_bound, (size_t)graph->size)
                               : NULL;
    for (size_t length = 0; bounds && length <= LONGEST; length++) {
        for (nadir_index row = first[length]; row >= 0 && nadir_arena_allows(scratch, length); row = next[row]) {
            eliminate_if_least(state, row, bounds);
        }
    }
    nadir_arena_rewind(scratch, &mark);
}

/* Two rows of the core are neighbours if they were, or if they share one in the fringe. */
static nadir_adjacency join_core(const fringe *state, const nadir_index *rows) {
    const nadir_adjacency *graph = state->graph;
    nadir_arena *scratch = state->scratch;
    size_t size = (size_t)(graph->size - state->count), used = 0, room = 0;
    nadir_adjacency core = {(nadir_index)size, .starts = NADIR_ZEROED(scratch, nadir_index, size + 1)};
    nadir_index *met_by = NADIR_ZEROED(scratch, nadir_index, size);
    for (nadir_index own = 0; own < core.size && !scratch->failed; own++) {
        if (used + size > room) {
            room = 2 * room + size + (size_t)graph->starts[graph->size];
            NADIR_ENLARGE(scratch, core.neighbours, used, room <= INT32_MAX / 2 ? room : SIZE_MAX);
        }
        met_by[own] = own + 1;
        for (nadir_index p = graph->starts[rows[own]]; p < graph->starts[rows[own] + 1] && !scratch->failed; p++) {
            nadir_index via = graph->neighbours[p];
            bool shared = state->step[via] >= 0;
            nadir_index first = shared ? graph->starts[via] : p, end = shared ? graph->starts[via + 1] : p + 1;
            for (nadir_index q = first; q < end; q++) {
                nadir_index other = core.neighbours[used] = -1 - state->step[graph->neighbours[q]];
                used += met_by[other] != own + 1;
                met_by[other] = own + 1;
            }
            nadir_arena_allows(scratch, (size_t)(end - first));
        }
        core.starts[own + 1] = (nadir_index)used;
    }
    return core;
}

void nadir_order_fringe_first(const nadir_adjacency *graph, nadir_pivot_rule rule, nadir_index *step,
                              nadir_arena *scratch) {
    double dense = fmax(16, 10 * sqrt(graph->size)); /* The default of Amestoy, Davis and Duff. */
    fringe state = {graph, step, .scratch = scratch};
    choose_fringe(&state);
    if (scratch->failed || state.count == graph->size) {
        return;
    }
    if (state.count == 0) {
        nadir_order_by_degree(graph, dense, rule, step, scratch);
        return;
    }
    size_t size = (size_t)(graph->size - state.count);
    nadir_index *rows = NADIR_TAKE(scratch, nadir_index, size), *steps = NADIR_TAKE(scratch, nadir_index, size);
    for (nadir_index row = 0, own = 0; !scratch->failed && row < graph->size; row++) {
        if (step[row] < 0) {
            rows[own] = row;
            step[row] = -1 - own++;
        }
    }
    nadir_adjacency core = join_core(&state, rows);
    if (!scratch->failed) {
        nadir_order_by_degree(&core, dense, rule, steps, scratch);
    }
    for (size_t own = 0; own < size && !scratch->failed; own++) {
        step[rows[own]] = state.count + steps[own];
    }
}
