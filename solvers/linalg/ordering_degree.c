/* Elimination on the quotient graph. A node begins as a variable, whose list holds its elements and then its
 * neighbours. A pivot becomes an element, whose list holds the variables of the clique that eliminating it makes.
 * Variables with equal lists merge into one of their joint weight. The lists never outgrow the pattern. */
#include "linalg/ordering_degree.h"

#include <math.h>
#include <string.h>

enum { NONE = -1, ABSORBED = 0, UNMARKED = 1 };

/* Half a cache line: the time goes in visiting nodes at random. */
typedef struct {
    nadir_index start, length;  /* Of its list. Once it is merged or absorbed, the start is the node that took it. */
    nadir_index elements;       /* How many lead a variable's list. For an element, the order of its frontal matrix. */
    nadir_index weight;         /* Negated while it is in the pivot's clique; 0 once merged, and for a dense row. */
    nadir_index degree;         /* A bound on a variable's external degree; the weight of an element's variables. */
    nadir_index mark;           /* Past the stamp by an element's weight outside the pivot's clique; or ABSORBED. */
    nadir_index next, previous; /* Among those of one rank. In the clique: of one hash, and that hash. */
} node;

typedef struct {
    node *nodes;
    nadir_index *lists, *by_rank, *by_hash;
    nadir_index *pivots; /* In order. */
    nadir_index size, pivot_count, remaining, least_rank, stamp, heaviest;
    size_t used;
    nadir_pivot_rule rule;
    nadir_arena *scratch;
} quotient_graph;

static nadir_index smaller(nadir_index a, nadir_index b) {
    return a < b ? a : b;
}

static inline bool goes_on(quotient_graph *graph, nadir_index work) {
    return nadir_arena_allows(graph->scratch, (size_t)work);
}

/* The first of a list has its rank in the place of a previous one, made negative. */
static inline void enter_list(quotient_graph *graph, nadir_index index, nadir_index rank) {
    node *variable = &graph->nodes[index];
    variable->next = graph->by_rank[rank];
    variable->previous = -1 - rank;
    if (variable->next != NONE) {
        graph->nodes[variable->next].previous = index;
    }
    graph->by_rank[rank] = index;
    graph->least_rank = smaller(graph->least_rank, rank);
}

static inline void leave_list(quotient_graph *graph, const node *variable) {
    if (variable->next != NONE) {
        graph->nodes[variable->next].previous = variable->previous;
    }
    if (variable->previous >= 0) {
        graph->nodes[variable->previous].next = variable->next;
    } else {
        graph->by_rank[-1 - variable->previous] = variable->next;
    }
}

/* The mean fill counts the pairs of neighbours that the latest clique has not joined, for each of the variable's rows.
 * Its root is no more than the degree. */
static inline nadir_index rank_of(const quotient_graph *graph, const node *variable, nadir_index clique) {
    if (graph->rule == NADIR_LEAST_DEGREE) {
        return variable->degree;
    }
    double degree = variable->degree, joined = clique - variable->weight;
    return (nadir_index)sqrt(fmax(degree * degree - joined * joined, 0) / variable->weight);
}

static inline void absorb(node *taken, nadir_index taker) {
    taken->start = taker;
    taken->length = 0;
    taken->mark = ABSORBED;
}

/* Dense rows would make the time quadratic. They are left out, and come last. */
static void load(quotient_graph *graph, const nadir_adjacency *pattern, double most_neighbours) {
    for (nadir_index row = 0; row < graph->size && goes_on(graph, 0); row++) {
        graph->by_rank[row] = graph->by_hash[row] = NONE;
    }
    for (nadir_index row = 0; row < graph->size && goes_on(graph, nadir_neighbour_count(pattern, row)); row++) {
        nadir_index length = nadir_neighbour_count(pattern, row);
        if (length > most_neighbours) {
            graph->nodes[row] = (node){.start = NONE};
            continue;
        }
        graph->nodes[row] = (node){(nadir_index)graph->used, length, .weight = 1, .degree = length, .mark = UNMARKED};
        memcpy(graph->lists + graph->used, pattern->neighbours + pattern->starts[row],
               (size_t)length * sizeof *graph->lists);
        graph->used += (size_t)length;
        graph->remaining++;
        enter_list(graph, row, length);
    }
}

/* Closes the gaps between lists. Each one's first entry is swapped for its owner, made negative, to find it by. */
static void compact(quotient_graph *graph) {
    nadir_index *lists = graph->lists;
    for (nadir_index index = 0; index < graph->size && goes_on(graph, 0); index++) {
        node *owner = &graph->nodes[index];
        if (owner->length > 0) {
            nadir_index first = lists[owner->start];
            lists[owner->start] = -1 - index;
            owner->start = first;
        }
    }
    size_t to = 0;
    for (size_t from = 0; from < graph->used && goes_on(graph, 0); from++) {
        if (lists[from] >= 0) {
            continue;
        }
        node *owner = &graph->nodes[-1 - lists[from]];
        lists[from] = owner->start;
        owner->start = (nadir_index)to;
        if (goes_on(graph, owner->length)) {
            memmove(lists + to, lists + from, (size_t)owner->length * sizeof *lists);
        }
        to += (size_t)owner->length;
        from += (size_t)owner->length - 1;
    }
    graph->used = to;
}

/* Makes every mark stale, and leaves room for those of one pivot. */
static void advance_stamp(quotient_graph *graph, nadir_index distance) {
    if ((int64_t)graph->stamp + distance + graph->size < INT32_MAX) {
        graph->stamp += distance;
        return;
    }
    for (node *each = graph->nodes; each < graph->nodes + graph->size; each++) {
        each->mark = smaller(each->mark, UNMARKED);
    }
    graph->stamp = UNMARKED + 1;
}

/* Appends those of `count` variables that are not yet in the clique, and returns its new end. */
static inline nadir_index *join_clique(quotient_graph *graph, node *pivot, const nadir_index *variables,
                                       nadir_index count, nadir_index *end) {
    for (nadir_index k = 0; k < count; k++) {
        node *variable = &graph->nodes[variables[k]];
        if (variable->weight > 0) {
            pivot->degree += variable->weight;
            variable->weight = -variable->weight;
            leave_list(graph, variable);
            *end++ = variables[k];
        }
    }
    return end;
}

/* The union of the pivot's elements, which it absorbs, and its neighbours. With no elements it fits in place. */
static void form_clique(quotient_graph *graph, nadir_index index) {
    node *pivot = &graph->nodes[index];
    const nadir_index *list = graph->lists + pivot->start;
    nadir_index *clique = graph->lists + (pivot->elements > 0 ? graph->used : (size_t)pivot->start), *end = clique;
    pivot->degree = 0;
    pivot->weight = -pivot->weight;
    for (nadir_index k = 0; k < pivot->elements && goes_on(graph, graph->nodes[list[k]].length); k++) {
        node *element = &graph->nodes[list[k]];
        end = join_clique(graph, pivot, graph->lists + element->start, element->length, end);
        absorb(element, index);
    }
    end = join_clique(graph, pivot, list + pivot->elements, pivot->length - pivot->elements, end);
    pivot->start = (nadir_index)(clique - graph->lists);
    pivot->length = (nadir_index)(end - clique);
}

/* The paper's algorithm 2: what each element that touches the clique weighs outside it. */
static void weigh_elements(quotient_graph *graph, const node *pivot) {
    node *nodes = graph->nodes;
    const nadir_index *clique = graph->lists + pivot->start, stamp = graph->stamp;
    for (nadir_index k = 0; k < pivot->length && goes_on(graph, nodes[clique[k]].elements); k++) {
        const node variable = nodes[clique[k]];
        const nadir_index *list = graph->lists + variable.start;
        for (nadir_index e = 0; e < variable.elements; e++) {
            node *element = &nodes[list[e]];
            if (element->mark != ABSORBED) {
                element->mark = (element->mark < stamp ? stamp + element->degree : element->mark) + variable.weight;
            }
        }
    }
}

typedef struct {
    nadir_index elements, length;
    int64_t degree; /* Outside the clique. */
    uint32_t hash;
} pruned_list;

/* Drops what the clique now covers from a variable's list. An element that lies wholly inside it is absorbed. */
static inline pruned_list prune(quotient_graph *graph, const node *variable, nadir_index pivot) {
    node *nodes = graph->nodes;
    nadir_index *list = graph->lists + variable->start;
    const nadir_index elements = variable->elements, length = variable->length, stamp = graph->stamp;
    pruned_list kept = {0};
    for (nadir_index k = 0; k < elements; k++) {
        nadir_index index = list[k], mark = nodes[index].mark;
        if (mark > stamp) {
            kept.degree += mark - stamp;
            kept.hash += (uint32_t)index;
            list[kept.length++] = index;
        } else if (mark != ABSORBED) {
            absorb(&nodes[index], pivot);
        }
    }
    kept.elements = kept.length;
    for (nadir_index k = elements; k < length; k++) {
        nadir_index index = list[k], weight = nodes[index].weight;
        if (weight > 0) {
            kept.degree += weight;
            kept.hash += (uint32_t)index;
            list[kept.length++] = index;
        }
    }
    return kept;
}

/* Pruning frees at least one place, which the pivot takes. A variable with nothing else left goes with the pivot. */
static void update_variables(quotient_graph *graph, nadir_index pivot_index) {
    node *pivot = &graph->nodes[pivot_index];
    const nadir_index *clique = graph->lists + pivot->start;
    for (nadir_index k = 0; k < pivot->length && goes_on(graph, graph->nodes[clique[k]].length); k++) {
        node *variable = &graph->nodes[clique[k]];
        pruned_list kept = prune(graph, variable, pivot_index);
        if (kept.length == 0) {
            pivot->degree += variable->weight;
            pivot->weight += variable->weight;
            variable->weight = 0;
            absorb(variable, pivot_index);
            continue;
        }
        nadir_index *list = graph->lists + variable->start;
        list[kept.length] = list[kept.elements];
        list[kept.elements] = list[0];
        list[0] = pivot_index;
        variable->elements = kept.elements + 1;
        variable->length = kept.length + 1;
        variable->degree = kept.degree < variable->degree ? (nadir_index)kept.degree : variable->degree;
        variable->previous = (nadir_index)(kept.hash % (uint32_t)graph->size);
        variable->next = graph->by_hash[variable->previous];
        graph->by_hash[variable->previous] = clique[k];
    }
}

static bool has_only_marked(const quotient_graph *graph, const node *variable) {
    const nadir_index *list = graph->lists + variable->start;
    nadir_index k = 1;
    while (k < variable->length && graph->nodes[list[k]].mark == graph->stamp) {
        k++;
    }
    return k == variable->length;
}

/* Merges into a variable those that follow it under its hash and have the same list. */
static void merge_equals(quotient_graph *graph, nadir_index index) {
    node *kept = &graph->nodes[index];
    for (nadir_index k = 1; k < kept->length; k++) {
        graph->nodes[graph->lists[kept->start + k]].mark = graph->stamp;
    }
    for (nadir_index *link = &kept->next; *link != NONE && goes_on(graph, kept->length);) {
        node *other = &graph->nodes[*link];
        if (other->length == kept->length && other->elements == kept->elements && has_only_marked(graph, other)) {
            kept->weight += other->weight;
            other->weight = 0;
            absorb(other, index);
            *link = other->next;
        } else {
            link = &other->next;
        }
    }
    advance_stamp(graph, 1);
}

static void merge_variables(quotient_graph *graph, const node *pivot) {
    const node *nodes = graph->nodes;
    const nadir_index *clique = graph->lists + pivot->start;
    for (nadir_index k = 0; k < pivot->length && goes_on(graph, 0); k++) {
        if (nodes[clique[k]].weight == 0) {
            continue;
        }
        nadir_index *bucket = &graph->by_hash[nodes[clique[k]].previous], index = *bucket;
        *bucket = NONE;
        for (; index != NONE && nodes[index].next != NONE && goes_on(graph, 0); index = nodes[index].next) {
            merge_equals(graph, index);
        }
    }
}

/* Gives the clique's variables their new degrees, and keeps those that are left as the element's list. */
static void finish_element(quotient_graph *graph, node *pivot) {
    nadir_index *clique = graph->lists + pivot->start, length = 0;
    pivot->weight = -pivot->weight;
    graph->remaining -= pivot->weight;
    for (nadir_index k = 0; k < pivot->length && goes_on(graph, 0); k++) {
        node *variable = &graph->nodes[clique[k]];
        if (variable->weight != 0) {
            variable->weight = -variable->weight;
            variable->degree = smaller(variable->degree + pivot->degree, graph->remaining) - variable->weight;
            enter_list(graph, clique[k], rank_of(graph, variable, pivot->degree));
            clique[length++] = clique[k];
        }
    }
    graph->used += (size_t)pivot->start == graph->used ? (size_t)length : 0;
    pivot->length = length;
    pivot->elements = pivot->weight + pivot->degree;
    if (length == 0) {
        absorb(pivot, NONE);
    }
}

/* Once the budget is spent every loop that asks it does nothing, so a pivot that was cut short needs no way out. */
static void eliminate_next(quotient_graph *graph) {
    while (graph->by_rank[graph->least_rank] == NONE) {
        graph->least_rank++;
    }
    nadir_index index = graph->pivots[graph->pivot_count++] = graph->by_rank[graph->least_rank];
    node *pivot = &graph->nodes[index];
    leave_list(graph, pivot);
    form_clique(graph, index);
    weigh_elements(graph, pivot);
    update_variables(graph, index);
    graph->heaviest = pivot->degree > graph->heaviest ? pivot->degree : graph->heaviest;
    advance_stamp(graph, graph->heaviest + 1);
    merge_variables(graph, pivot);
    finish_element(graph, pivot);
}

/* ---- From the tree of absorbed elements to steps ---- */

/* Leaves in `subtree` the rows under each element, its own included, and in `last_child` its largest front. */
static void measure_tree(quotient_graph *graph, nadir_index *subtree, nadir_index *last_child) {
    const node *nodes = graph->nodes;
    for (nadir_index index = 0; index < graph->size && goes_on(graph, 0); index++) {
        subtree[index] = nodes[index].weight;
        last_child[index] = NONE;
    }
    for (nadir_index k = 0; k < graph->pivot_count && goes_on(graph, 0); k++) {
        nadir_index child = graph->pivots[k], parent = nodes[child].start;
        if (parent != NONE) {
            nadir_index rival = last_child[parent];
            nadir_index lead = rival == NONE ? 1 : nodes[child].elements - nodes[rival].elements;
            last_child[parent] = lead > 0 || (lead == 0 && child > rival) ? child : rival;
            subtree[parent] += subtree[child];
        }
    }
}

/* A postorder, with each element's largest child just before it, where the two can share a panel. An element's `mark`
 * becomes the first step of its own rows. Returns the steps taken. */
static nadir_index place_elements(quotient_graph *graph, const nadir_index *subtree, const nadir_index *last_child) {
    node *nodes = graph->nodes;
    nadir_index placed = 0;
    for (nadir_index index = 0; index < graph->size && goes_on(graph, 0); index++) {
        nadir_index parent = nodes[index].start; /* `next` is where the subtree starts, within the parent's. */
        if (nodes[index].weight > 0 && parent != NONE && last_child[parent] == index) {
            nodes[index].next = subtree[parent] - nodes[parent].weight - subtree[index];
        } else if (nodes[index].weight > 0) {
            nadir_index *before = parent == NONE ? &placed : &nodes[parent].mark;
            nodes[index].next = *before;
            *before += subtree[index];
        }
    }
    for (nadir_index k = graph->pivot_count; k-- > 0 && goes_on(graph, 0);) {
        node *element = &nodes[graph->pivots[k]];
        element->next += element->start == NONE ? 0 : nodes[element->start].next;
        element->mark = element->next + subtree[graph->pivots[k]] - element->weight;
    }
    return placed;
}

/* The pivot that a merged variable went with. It shortens the path for the next. */
static node *pivot_of(node *nodes, nadir_index index) {
    while (nodes[index].weight == 0) {
        nadir_index taker = nodes[index].start;
        index = nodes[index].start = nodes[taker].weight == 0 ? nodes[taker].start : taker;
    }
    return &nodes[index];
}

static void number_rows(quotient_graph *graph, nadir_index *step) {
    node *nodes = graph->nodes;
    measure_tree(graph, graph->by_rank, graph->by_hash);
    nadir_index placed = place_elements(graph, graph->by_rank, graph->by_hash);
    for (nadir_index row = 0; row < graph->size && goes_on(graph, 0); row++) {
        if (nodes[row].weight == 0) {
            step[row] = nodes[row].start == NONE ? placed++ : pivot_of(nodes, row)->mark++;
        }
    }
    for (nadir_index row = 0; row < graph->size && goes_on(graph, 0); row++) {
        step[row] = nodes[row].weight > 0 ? nodes[row].mark : step[row];
    }
}

void nadir_order_by_degree(const nadir_adjacency *pattern, double most_neighbours, nadir_pivot_rule rule,
                           nadir_index *step, nadir_arena *scratch) {
    size_t size = (size_t)pattern->size, ends = (size_t)pattern->starts[size];
    size_t room = ends + ends / 5 + 2 * size; /* A clique needs up to `size`. The rest makes compacting rare. */
    quotient_graph graph = {.nodes = NADIR_TAKE(scratch, node, size),
                            .lists = NADIR_TAKE(scratch, nadir_index, room <= INT32_MAX ? room : SIZE_MAX),
                            .by_rank = NADIR_TAKE(scratch, nadir_index, size),
                            .by_hash = NADIR_TAKE(scratch, nadir_index, size),
                            .pivots = step,
                            .size = pattern->size,
                            .stamp = UNMARKED + 1,
                            .rule = rule,
                            .scratch = scratch};
    if (scratch->failed) {
        return;
    }
    load(&graph, pattern, most_neighbours);
    while (graph.remaining > 0 && goes_on(&graph, 0)) {
        if (graph.used + (size_t)graph.remaining > room) {
            compact(&graph);
        } else {
            eliminate_next(&graph);
        }
    }
    number_rows(&graph, step);
}
