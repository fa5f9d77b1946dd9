#include "linalg/ordering.h"

#include <string.h>

#include "linalg/ordering_fringe.h"
#include "linalg/ordering_overlap.h"

enum { NONE = -1 };

static bool allows_row(nadir_arena *arena, const nadir_index *starts, nadir_index row) {
    return nadir_arena_allows(arena, (size_t)(starts[row + 1] - starts[row]));
}

bool nadir_adjacency_create(nadir_adjacency *graph, const nadir_sparse *pattern, nadir_arena *arena) {
    nadir_index size = (nadir_index)pattern->rows;
    size_t ends = 2 * (nadir_sparse_count(pattern) - pattern->rows);
    *graph = (nadir_adjacency){.size = size,
                               .starts = NADIR_ZEROED(arena, nadir_index, pattern->rows + 2),
                               .neighbours = NADIR_TAKE(arena, nadir_index, ends <= INT32_MAX / 2 ? ends : SIZE_MAX),
                               .sources = NADIR_TAKE(arena, nadir_index, ends)};
    if (arena->failed) {
        return false;
    }
    nadir_index *next = graph->starts + 1; /* Filling moves next[row] from the row's start to its end. */
    for (nadir_index row = 0; row < size && allows_row(arena, pattern->starts, row); row++) {
        nadir_index first = pattern->starts[row], diagonal = pattern->starts[row + 1] - 1;
        next[row + 1] += diagonal - first;
        for (nadir_index k = first; k < diagonal; k++) {
            next[pattern->indices[k] + 1]++;
        }
    }
    for (nadir_index row = 0; row < size; row++) {
        next[row + 1] += next[row];
    }
    for (nadir_index row = 0; row < size && allows_row(arena, pattern->starts, row); row++) {
        for (nadir_index k = pattern->starts[row]; k < pattern->starts[row + 1] - 1; k++) {
            nadir_index column = pattern->indices[k], here = next[row]++, there = next[column]++;
            graph->neighbours[here] = column;
            graph->neighbours[there] = row;
            graph->sources[here] = graph->sources[there] = k;
        }
    }
    return !arena->failed;
}

/* The factor lies within the envelope, from each row's first entry to the diagonal. If that is hardly more than the
 * pattern itself, as for tiny, banded and full ones, no other order can save the time that it takes to find it. */
static bool needs_ordering(const nadir_adjacency *graph) {
    const double free_entries = 100, tolerated_fill = 1.3;
    double envelope = graph->size;
    for (nadir_index row = 0; row < graph->size; row++) {
        nadir_index first = graph->starts[row];
        if (first < graph->starts[row + 1] && graph->neighbours[first] < row) {
            envelope += row - graph->neighbours[first];
        }
    }
    return envelope > free_entries + tolerated_fill * (graph->size + 0.5 * graph->starts[graph->size]);
}

static void choose_order(const nadir_adjacency *graph, nadir_pivot_rule rule, nadir_ordering *ordering,
                         nadir_arena *scratch) {
    bool keeps_order = !needs_ordering(graph);
    if (!keeps_order) {
        nadir_arena mark = *scratch;
        nadir_order_fringe_first(graph, rule, ordering->step, scratch);
        nadir_arena_rewind(scratch, &mark);
    }
    for (nadir_index row = 0; row < graph->size && !scratch->failed && nadir_arena_allows(scratch, 0); row++) {
        ordering->step[row] = keeps_order ? row : ordering->step[row];
        ordering->order[ordering->step[row]] = row;
    }
}

/* Liu's algorithm, with path compression (The role of elimination trees in sparse factorization, 1990). */
static void grow_tree(const nadir_adjacency *graph, nadir_ordering *ordering, nadir_index *ancestor,
                      nadir_arena *scratch) {
    for (nadir_index step = 0; step < graph->size && allows_row(scratch, graph->starts, ordering->order[step]);
         step++) {
        nadir_index row = ordering->order[step];
        ordering->parent[step] = ancestor[step] = graph->size;
        for (nadir_index k = graph->starts[row]; k < graph->starts[row + 1]; k++) {
            for (nadir_index node = ordering->step[graph->neighbours[k]]; node < step;) {
                nadir_index above = ancestor[node];
                ancestor[node] = step;
                if (above == graph->size) {
                    ordering->parent[node] = step;
                }
                node = above;
            }
        }
    }
}

/* Moves each step to renumbered[step], which keeps children before parents. `spare` has room for three arrays. */
static void renumber(nadir_ordering *ordering, nadir_index size, nadir_index *renumbered, nadir_index *spare,
                     nadir_arena *scratch) {
    nadir_index *order = spare, *parent = spare + size, *count = spare + 2 * (size_t)size;
    for (nadir_index old = 0; old < size && nadir_arena_allows(scratch, 0); old++) {
        order[old] = ordering->order[old];
        parent[old] = ordering->parent[old];
        count[old] = ordering->count[old];
    }
    renumbered[size] = size;
    for (nadir_index old = 0; old < size && nadir_arena_allows(scratch, 0); old++) {
        nadir_index step = renumbered[old];
        ordering->order[step] = order[old];
        ordering->step[order[old]] = step;
        ordering->parent[step] = renumbered[parent[old]];
        ordering->count[step] = count[old];
    }
}

/* Leaves in `count` the size of each subtree. Siblings keep their order. */
static void postorder(nadir_ordering *ordering, nadir_index size, nadir_index *renumbered, nadir_index *spare,
                      nadir_arena *scratch) {
    nadir_index *subtree = ordering->count, *end = spare;
    memset(subtree, 0, ((size_t)size + 1) * sizeof *subtree);
    for (nadir_index step = 0; step < size; step++) {
        subtree[ordering->parent[step]] += ++subtree[step];
    }
    end[size] = size;
    for (nadir_index step = size; step-- > 0 && nadir_arena_allows(scratch, 0);) {
        renumbered[step] = end[step] = end[ordering->parent[step]] - 1;
        end[ordering->parent[step]] -= subtree[step];
    }
    renumber(ordering, size, renumbered, spare, scratch);
}

static nadir_index find_root(nadir_index *link, nadir_index node) {
    while (link[node] != node) {
        node = link[node] = link[link[node]];
    }
    return node;
}

/* Gilbert, Ng and Peyton (1994), in time nearly linear in the pattern. A row of the factor is a subtree; a weight of 1
 * at each of its leaves and of -1 where neighbouring leaves meet and above its root sums to 1 exactly inside it. */
static void count_columns(const nadir_adjacency *graph, nadir_ordering *ordering, nadir_index *weight,
                          nadir_index *spare, nadir_arena *scratch) {
    nadir_index size = graph->size, *link = spare, *latest = spare + size + 1;
    for (nadir_index step = 0; step <= size; step++) {
        link[step] = step;
        latest[step] = NONE;
        weight[step] = ordering->count[step] == 1;
    }
    for (nadir_index step = 0; step < size && allows_row(scratch, graph->starts, ordering->order[step]); step++) {
        nadir_index row = ordering->order[step], first_descendant = step + 1 - ordering->count[step];
        for (nadir_index k = graph->starts[row]; k < graph->starts[row + 1]; k++) {
            nadir_index later = ordering->step[graph->neighbours[k]];
            if (later < step) {
                continue;
            }
            if (latest[later] < first_descendant) {
                weight[step]++;
                if (latest[later] != NONE) {
                    weight[find_root(link, latest[later])]--;
                }
            }
            latest[later] = step;
        }
        link[step] = ordering->parent[step];
        ordering->count[step] = weight[step];
        weight[ordering->parent[step]] += weight[step] - 1;
    }
}

static nadir_ordering take_ordering(size_t room, nadir_arena *arena) {
    return (nadir_ordering){.order = NADIR_TAKE(arena, nadir_index, room),
                            .step = NADIR_TAKE(arena, nadir_index, room),
                            .parent = NADIR_TAKE(arena, nadir_index, room),
                            .count = NADIR_TAKE(arena, nadir_index, room)};
}

static size_t size_of(const nadir_adjacency *graph) {
    return (size_t)graph->size + 1 + (size_t)graph->starts[graph->size];
}

/* Leaves a postorder with its counts, and returns the operations of its factorisation. */
static double order_by(const nadir_adjacency *graph, nadir_pivot_rule rule, nadir_ordering *ordering,
                       nadir_index light_count, nadir_arena *scratch) {
    size_t room = (size_t)graph->size + 1, pass = size_of(graph);
    nadir_arena mark = *scratch;
    choose_order(graph, rule, ordering, scratch);
    nadir_index *work = NADIR_TAKE(scratch, nadir_index, 4 * room + 1);
    if (nadir_arena_goes_on(scratch, pass)) {
        grow_tree(graph, ordering, work, scratch);
    }
    if (nadir_arena_goes_on(scratch, pass) && nadir_fold_chain(graph, ordering, light_count, work, scratch) &&
        !scratch->failed) {
        grow_tree(graph, ordering, work, scratch);
    }
    if (nadir_arena_goes_on(scratch, pass)) {
        postorder(ordering, graph->size, work, work + room, scratch);
    }
    if (nadir_arena_goes_on(scratch, pass)) {
        count_columns(graph, ordering, work, work + room, scratch);
    }
    double operations = 0;
    size_t steps = scratch->failed ? 0 : room - 1;
#pragma omp simd reduction(+ : operations)
    for (size_t step = 0; step < steps; step++) {
        operations += (double)ordering->count[step] * ordering->count[step];
    }
    nadir_arena_rewind(scratch, &mark);
    return operations;
}

/* A costly factor is worth a second ordering. */
static void order_by_best_rule(const nadir_adjacency *graph, nadir_ordering *ordering, nadir_index light_count,
                               nadir_arena *scratch) {
    const double costly = 5000; /* Measured: operations for each entry of the graph. */
    size_t room = (size_t)graph->size + 1;
    double operations = order_by(graph, NADIR_LEAST_DEGREE, ordering, light_count, scratch);
    if (operations <= costly * (double)size_of(graph) || !needs_ordering(graph)) {
        return;
    }
    nadir_ordering other = take_ordering(room, scratch);
    if (!scratch->failed && order_by(graph, NADIR_LEAST_MEAN_FILL, &other, light_count, scratch) < operations &&
        !scratch->failed) {
        size_t bytes = (room - 1) * sizeof(nadir_index);
        memcpy(ordering->order, other.order, bytes);
        memcpy(ordering->step, other.step, bytes);
        memcpy(ordering->parent, other.parent, bytes);
        memcpy(ordering->count, other.count, bytes);
    }
}

bool nadir_ordering_create(nadir_ordering *ordering, const nadir_adjacency *graph, nadir_index light_count,
                           nadir_arena *arena) {
    size_t room = (size_t)graph->size + 1;
    nadir_arena scratch = {.budget = arena->budget};
    *ordering = take_ordering(room, arena);
    if (arena->failed) {
        return false;
    }
    order_by_best_rule(graph, ordering, light_count, &scratch);
    nadir_index *work = NADIR_TAKE(&scratch, nadir_index, 4 * room + 1);
    if (nadir_arena_goes_on(&scratch, size_of(graph))) {
        nadir_number_by_level(ordering, graph->size, light_count, work, work + room, &scratch);
    }
    if (nadir_arena_goes_on(&scratch, size_of(graph))) {
        renumber(ordering, graph->size, work, work + room, &scratch);
    }
    return nadir_arena_finish_scratch(&scratch, arena);
}
