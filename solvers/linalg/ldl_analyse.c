/* From a pattern to the layout of its factor. */
#include <assert.h>

#include "linalg/ldl_private.h"

/* Whether the panel that starts at `first` and holds `entries` of the factor should take in `column` too. A few stored
 * zeros cost less than narrow panels do (Ashcraft and Grimes, relaxed supernodes, 1989). */
static bool joins(const nadir_ordering *ordering, nadir_index first, nadir_index column, double entries) {
    if (first < ordering->light || ordering->parent[column - 1] != column || column - first == NADIR_LDL_MAX_WIDTH) {
        return false;
    }
    double width = column + 1 - first, stored = width * (ordering->count[column] + (width - 1) / 2);
    double least_share = width <= 8 ? 0.5 : width <= 32 ? 0.75 : 0.9;
    return ordering->count[column - 1] == ordering->count[column] + 1 ||
           entries + ordering->count[column] >= least_share * stored;
}

static size_t triangle(nadir_index side) {
    return (size_t)side * (size_t)(side + 1) / 2;
}

static void group_columns(nadir_ldl *ldl, nadir_arena *arena) {
    const nadir_index *count = ldl->ordering.count;
    for (nadir_index first = 0, end = 1; first < ldl->size && nadir_arena_allows(arena, 0); first = end++) {
        double entries = count[first];
        for (; end < ldl->size && joins(&ldl->ordering, first, end, entries); end++) {
            entries += count[end];
        }
        nadir_index width = end - first, height = width + count[end - 1] - 1;
        ldl->nodes[ldl->node_count++] =
            (nadir_ldl_node){.first = first, .rows = (uint32_t)ldl->row_count, .values = (uint32_t)ldl->value_count};
        ldl->row_count += (size_t)height;
        ldl->value_count += (size_t)height * (size_t)width;
        if (first < ldl->ordering.light) {
            ldl->target_count += triangle(height - 1);
        } else {
            ldl->update_bound += (size_t)(height - width);
            ldl->tallest = height > ldl->tallest ? height : ldl->tallest;
        }
    }
    ldl->nodes[ldl->node_count] =
        (nadir_ldl_node){.first = ldl->size, .rows = (uint32_t)ldl->row_count, .values = (uint32_t)ldl->value_count};
}

static void list_runs(nadir_ldl *ldl, nadir_arena *arena) {
    const nadir_index *count = ldl->ordering.count;
    ldl->runs = NADIR_TAKE(arena, nadir_index, (size_t)ldl->ordering.light + 1);
    for (nadir_index step = 0; ldl->runs && step < ldl->ordering.light; step++) {
        ldl->runs[ldl->run_count] = step;
        ldl->run_count += step == 0 || count[step] != count[step - 1];
    }
    if (ldl->runs) {
        ldl->runs[ldl->run_count] = ldl->ordering.light;
    }
}

static size_t panel_room(const nadir_ldl *ldl) {
    return (size_t)ldl->tallest * NADIR_LDL_MAX_WIDTH;
}

static size_t square_room(const nadir_ldl *ldl) {
    return (size_t)(ldl->tallest < NADIR_LDL_MAX_WIDTH ? ldl->tallest : NADIR_LDL_MAX_WIDTH) * NADIR_LDL_MAX_WIDTH;
}

static double symbolic_bytes(const nadir_ldl *ldl) {
    return (double)(ldl->row_count + 2 * ldl->update_bound + ldl->pattern_count + ldl->target_count) *
           sizeof(nadir_index);
}

static void predict(nadir_ldl *ldl) {
    for (nadir_index step = 0; step < ldl->size; step++) {
        double count = ldl->ordering.count[step];
        ldl->cost.entries += count;
        ldl->cost.flops += count * count;
    }
    size_t size = (size_t)ldl->size;
    size_t doubles = ldl->value_count + 3 * size + 2 * panel_room(ldl) + square_room(ldl);
    ldl->cost.bytes = (double)doubles * sizeof(double) + (double)(size + (size_t)ldl->tallest) * sizeof(nadir_index) +
                      symbolic_bytes(ldl);
}

/* An entry has a neighbour and a source at each of its ends, a place and a value. */
double nadir_ldl_least_bytes(double entries) {
    return entries * (4 * sizeof(nadir_index) + sizeof(uint32_t) + sizeof(double));
}

nadir_ldl *nadir_ldl_analyse(const nadir_sparse *pattern, nadir_arena *arena) {
    nadir_ldl *ldl = NADIR_ZEROED(arena, nadir_ldl, 1);
    nadir_ldl_node *nodes = NADIR_TAKE(arena, nadir_ldl_node, pattern->rows + 1);
    nadir_index *diagonals = NADIR_TAKE(arena, nadir_index, pattern->rows);
    if (arena->failed || !nadir_adjacency_create(&ldl->graph, pattern, arena) ||
        !nadir_ordering_create(&ldl->ordering, &ldl->graph, NADIR_LDL_LIGHT_COUNT, arena)) {
        return NULL;
    }
    for (size_t row = 0; row < pattern->rows && !nadir_arena_stops(arena, row); row++) {
        diagonals[row] = pattern->starts[row + 1] - 1;
    }
    ldl->budget = arena->budget;
    ldl->size = ldl->graph.size;
    ldl->pattern_count = nadir_sparse_count(pattern);
    ldl->nodes = nodes;
    ldl->diagonals = diagonals;
    group_columns(ldl, arena);
    list_runs(ldl, arena);
    predict(ldl);
    return arena->failed ? NULL : ldl;
}

nadir_ldl *nadir_ldl_analyse_once(nadir_ldl_cache *cache, const nadir_sparse *pattern, nadir_arena *arena) {
    nadir_ldl *ldl = NADIR_TAKE(arena, nadir_ldl, 1);
    if (ldl && !cache->analysis) {
        nadir_arena mark = *cache->home;
        cache->analysis = nadir_ldl_analyse(pattern, cache->home);
        nadir_arena_undo_failure(cache->home, &mark, arena);
    }
    if (arena->failed) {
        return NULL;
    }
    assert(cache->analysis->pattern_count == nadir_sparse_count(pattern));
    *ldl = *cache->analysis;
    ldl->budget = arena->budget;
    ldl->cache = cache;
    return ldl;
}

const nadir_ldl_cost *nadir_ldl_predicted(const nadir_ldl *ldl) {
    return &ldl->cost;
}

/* A node while its rows are being listed. */
typedef struct {
    nadir_index parent;
    nadir_index latest; /* The last row listed. */
    uint32_t end;
} growing_node;

typedef struct {
    nadir_ldl *ldl;
    nadir_index *node_of; /* By column. */
    growing_node *growing;
    uint32_t **next_target; /* By light node. */
    nadir_index *reached;   /* The light nodes that the row at hand has an entry in. */
    uint32_t update_count;
} row_listing;

/* Where that column's entry in the last row listed lies among the factor's values. */
static inline uint32_t latest_place(const row_listing *state, nadir_index column) {
    if (column < state->ldl->ordering.light) {
        return state->growing[column].end - 1;
    }
    nadir_index index = state->node_of[column];
    const nadir_ldl_node *node = &state->ldl->nodes[index];
    return node->values + (uint32_t)(column - node->first) * (node[1].rows - node->rows) +
           (state->growing[index].end - 1 - node->rows);
}

static void list_targets(const row_listing *state, size_t reached) {
    const nadir_ldl *ldl = state->ldl;
    for (size_t k = 0; k < reached; k++) {
        nadir_index node = state->reached[k];
        uint32_t *target = state->next_target[node];
        for (uint32_t row = ldl->nodes[node].rows + 1, end = state->growing[node].end; row < end; row++) {
            *target++ = latest_place(state, ldl->rows[row]);
        }
        state->next_target[node] = target;
    }
}

/* Row `step` of the factor is the union of the tree's paths up from its entries in the matrix. Taking the rows in turn
 * lists each node's in order, and each node's updates side by side. Returns the work done. */
static size_t add_row(row_listing *state, nadir_index step) {
    nadir_ldl *ldl = state->ldl;
    const nadir_adjacency *graph = &ldl->graph;
    growing_node *growing = state->growing;
    nadir_index row = ldl->ordering.order[step], own = state->node_of[step], first = ldl->nodes[own].first;
    ldl->rows[growing[own].end++] = growing[own].latest = step;
    ldl->places[ldl->diagonals[row]] = latest_place(state, step);
    size_t work = (size_t)nadir_neighbour_count(graph, row), reached = 0;
    for (nadir_index k = graph->starts[row], end = graph->starts[row + 1]; k < end; k++) {
        nadir_index column = ldl->ordering.step[graph->neighbours[k]];
        if (column > step) {
            continue;
        }
        for (nadir_index node = state->node_of[column]; growing[node].latest != step; node = growing[node].parent) {
            if (node < ldl->ordering.light) {
                state->reached[reached++] = node;
            } else if (growing[node].latest < first) {
                ldl->updates[state->update_count++] = (nadir_ldl_update){.node = node, .row = growing[node].end};
            }
            ldl->rows[growing[node].end++] = growing[node].latest = step;
            work++;
        }
        ldl->places[graph->sources[k]] = latest_place(state, column);
    }
    list_targets(state, reached);
    ldl->nodes[own + 1].updates = state->update_count;
    return work;
}

static void list_rows(row_listing *state, nadir_arena *arena) {
    const nadir_ldl *ldl = state->ldl;
    nadir_index *node_of = state->node_of;
    uint32_t *targets = ldl->targets + ldl->target_count;
    node_of[ldl->size] = ldl->node_count;
    for (nadir_index node = ldl->node_count; node-- > 0 && nadir_arena_allows(arena, 0);) {
        nadir_index end = ldl->nodes[node + 1].first;
        for (nadir_index column = ldl->nodes[node].first; column < end; column++) {
            node_of[column] = node;
        }
        state->growing[node] =
            (growing_node){.parent = node_of[ldl->ordering.parent[end - 1]], .end = ldl->nodes[node].rows};
        if (node < ldl->ordering.light) {
            state->next_target[node] = targets -= triangle(ldl->ordering.count[node] - 1);
        }
    }
    size_t work = 0;
    for (nadir_index step = 0; step < ldl->size && nadir_arena_allows(arena, work); step++) {
        work = add_row(state, step);
    }
}

static void factor_symbolically(nadir_ldl *ldl, nadir_arena *arena) {
    ldl->rows = NADIR_TAKE(arena, nadir_index, ldl->row_count);
    ldl->updates = NADIR_TAKE(arena, nadir_ldl_update, ldl->update_bound);
    ldl->places = NADIR_TAKE(arena, uint32_t, ldl->pattern_count);
    ldl->targets = NADIR_TAKE(arena, uint32_t, ldl->target_count);
    nadir_arena mark = *arena;
    row_listing state = {.ldl = ldl,
                         .node_of = ldl->position,
                         .growing = NADIR_TAKE(arena, growing_node, (size_t)ldl->node_count),
                         .next_target = NADIR_TAKE(arena, uint32_t *, (size_t)ldl->ordering.light),
                         .reached = NADIR_TAKE(arena, nadir_index, (size_t)ldl->ordering.light)};
    if (!arena->failed) {
        list_rows(&state, arena);
    }
    nadir_arena_rewind(arena, &mark);
}

static void factor_symbolically_once(nadir_ldl *ldl, nadir_arena *arena) {
    nadir_ldl *kept = ldl->cache->analysis;
    if (!kept->rows) {
        nadir_arena *home = ldl->cache->home, mark = *home;
        factor_symbolically(ldl, home);
        if (nadir_arena_undo_failure(home, &mark, arena)) {
            return;
        }
        kept->rows = ldl->rows;
        kept->updates = ldl->updates;
        kept->places = ldl->places;
        kept->targets = ldl->targets;
        kept->cost.bytes -= symbolic_bytes(ldl);
    }
    ldl->rows = kept->rows;
    ldl->updates = kept->updates;
    ldl->places = kept->places;
    ldl->targets = kept->targets;
}

bool nadir_ldl_allocate(nadir_ldl *ldl, nadir_arena *arena) {
    size_t size = (size_t)ldl->size;
    ldl->values = NADIR_TAKE(arena, double, ldl->value_count <= UINT32_MAX ? ldl->value_count : SIZE_MAX);
    ldl->pivots = NADIR_TAKE(arena, double, size);
    ldl->inverses = NADIR_TAKE(arena, double, size);
    ldl->work = NADIR_TAKE(arena, double, size);
    ldl->position = NADIR_TAKE(arena, nadir_index, size + 1);
    ldl->relative = NADIR_TAKE(arena, nadir_index, (size_t)ldl->tallest);
    ldl->product = NADIR_TAKE(arena, double, panel_room(ldl));
    ldl->batch = NADIR_TAKE(arena, double, panel_room(ldl));
    ldl->scaled = NADIR_TAKE(arena, double, square_room(ldl));
    if (!arena->failed) {
        (ldl->cache ? factor_symbolically_once : factor_symbolically)(ldl, arena);
    }
    return !arena->failed;
}
