/* Completing the squares of quadratics, by Cholesky's factorisation with pivoting (Higham, Accuracy and Stability of
 * Numerical Algorithms, section 10.3). With z the variables and a 1, each is z'Qz, given as a sum of products
 * (a'z)(b'z). Q is never formed: only its pivot columns are, so that a factor model costs what its rank does. All the
 * quadratics are blocks of one matrix. */
#include <float.h>

#include "core/random.h"
#include "expression/draft.h"
#include "terms/compiler.h"

/* A pivot is taken in the first sweep in which it is this share of its terms. Keeping the given order within a sweep
 * keeps a band. What is left after the last is rounding. */
static const double PIVOT_SHARES[] = {1e-1, 1e-3, 1e-6, 1e-9, 1e-13};
enum { SWEEPS = sizeof PIVOT_SHARES / sizeof *PIVOT_SHARES };

/* The share of its terms by which the factor may miss a product with Q: a hundred times the least pivot. */
static const double MOST_RESIDUAL = 1e-11;

typedef struct {
    nadir_compiler *compiler;
    nadir_builder *builder;
    size_t products;
    NADIR_LIST(nadir_index) forms, owners, variables; /* Of each entry. Forms 2p and 2p + 1 are product p's a and b. */
    NADIR_LIST(double) values;

    nadir_sparse blocks;   /* For each quadratic, its variables. Each entry is a column of Q. */
    nadir_index *block_of; /* For each column. */
    nadir_sparse *by_form, *by_column;
    double *diagonal, *sizes; /* Of what is left of Q; and of the terms of its diagonal. */
    bool *pivoted;
    double least_share; /* Of a pivot so far, in its terms. Its inverse multiplies the rounding. */

    double *work; /* A column, with the entries that are in use. */
    bool *used;
    NADIR_LIST(nadir_index) in_use;

    nadir_squares *factor;
    NADIR_LIST(size_t) starts;       /* Of each of its forms. */
    NADIR_LIST(nadir_index) earlier; /* For each of its entries, the one before it in the same column, or -1. */
    nadir_index *latest;             /* For each column. */
} completion;

#define APPEND(state, list, value) (*NADIR_EXTEND((state)->builder, &(state)->builder->scratch, list, 1) = (value))

/* ---- The products ---- */

/* One factor of each pass of `product`. A NULL node is 1. */
static bool add_factor(completion *state, const nadir_addend *product, const nadir_node *node, size_t side) {
    nadir_compiler *compiler = state->compiler;
    nadir_addends addends = {0};
    nadir_split(compiler, node ? node : &nadir_one_node, product->frame, 0, &addends);
    NADIR_EACH (const nadir_addend, addend, addends.list) {
        bool constant = addend->node->variables == 0;
        if (!constant && addend->node->kind != NADIR_VARIABLE_NODE) {
            return false;
        }
        nadir_column read = constant ? nadir_fold(&compiler->folding, addend->node, addend->frame)
                                     : nadir_slots_of_variable(compiler, addend->node, addend->frame);
        for (size_t pass = 0; pass < addend->frame->passes; pass++) {
            size_t outer = nadir_column_index(addend->target, pass);
            double value = nadir_column_at(addend->coefficient, pass) * (constant ? nadir_column_at(read, pass) : 1) *
                           (side == 0 ? nadir_column_at(product->coefficient, outer) : 1);
            nadir_builder_pass(state->builder, pass);
            APPEND(state, state->forms, (nadir_index)(2 * (state->products + outer) + side));
            APPEND(state, state->owners, (nadir_index)nadir_column_at(product->target, outer));
            APPEND(state, state->variables,
                   (nadir_index)(constant ? compiler->folding.graph->size : nadir_column_index(read, pass)));
            APPEND(state, state->values, value);
        }
    }
    return true;
}

static bool add_products(completion *state, const nadir_addend *addends, size_t count) {
    for (const nadir_addend *addend = addends; addend < addends + count; addend++) {
        const nadir_node *factors[2] = {addend->node, NULL};
        bool read = (!(addend->node->flags & NADIR_NONLINEAR) || nadir_factors_of(state->compiler, addend, factors)) &&
                    add_factor(state, addend, factors[0], 0) && add_factor(state, addend, factors[1], 1);
        state->products += addend->frame->passes;
        if (!read || state->products > NADIR_LARGEST_COUNT) {
            return false;
        }
    }
    return nadir_count_finite(state->values.items, state->values.count) == state->values.count;
}

static nadir_sparse *compress(completion *state, const nadir_index *rows, const nadir_index *columns, size_t row_count,
                              size_t column_count) {
    nadir_triplets triplets = nadir_triplets_create(state->builder, state->values.count);
    for (size_t k = 0; k < state->values.count; k++) {
        nadir_triplets_add(&triplets, (size_t)rows[k], (size_t)columns[k], state->values.items[k]);
    }
    return nadir_compress(state->builder, &state->builder->scratch, triplets, row_count, column_count);
}

static size_t number_columns(completion *state, size_t owners) {
    nadir_builder *builder = state->builder;
    state->blocks = (nadir_sparse){.rows = owners, .columns = state->compiler->folding.graph->size + 1};
    nadir_builder_pattern(builder, &builder->scratch, &state->blocks, state->values.count, state->owners.items,
                          state->variables.items);
    size_t columns = nadir_sparse_count(&state->blocks);
    state->by_form = compress(state, state->forms.items, state->owners.items, 2 * state->products, columns);
    state->by_column = compress(state, state->owners.items, state->forms.items, columns, 2 * state->products);
    state->block_of = NADIR_NEW(builder, &builder->scratch, nadir_index, columns);
    for (nadir_index block = 0; (size_t)block < owners; block++) {
        for (nadir_index column = state->blocks.starts[block]; column < state->blocks.starts[block + 1]; column++) {
            state->block_of[column] = block;
        }
    }
    return columns;
}

/* The forms of a column rise, so an a and its b are neighbours. */
static void find_diagonal(completion *state, size_t columns) {
    const nadir_sparse *matrix = state->by_column;
    for (size_t column = 0; column < columns; column++) {
        for (nadir_index at = matrix->starts[column]; at + 1 < matrix->starts[column + 1]; at++) {
            double term =
                (matrix->indices[at] ^ 1) == matrix->indices[at + 1] ? matrix->values[at] * matrix->values[at + 1] : 0;
            state->diagonal[column] += term;
            state->sizes[column] += fabs(term);
        }
        state->latest[column] = -1;
    }
}

/* ---- The factor ---- */

static void add_to_work(completion *state, nadir_index column, double value) {
    if (!state->used[column]) {
        state->used[column] = true;
        state->in_use.items[state->in_use.count++] = column;
    }
    state->work[column] += value;
}

static void form_column(completion *state, size_t pivot) {
    const nadir_sparse *forms = state->by_form, *entries = state->by_column;
    const nadir_squares *factor = state->factor;
    for (nadir_index at = entries->starts[pivot]; at < entries->starts[pivot + 1]; at++) {
        nadir_index other = entries->indices[at] ^ 1;
        nadir_builder_work(state->builder, (size_t)(forms->starts[other + 1] - forms->starts[other]));
        for (nadir_index k = forms->starts[other]; k < forms->starts[other + 1]; k++) {
            add_to_work(state, forms->indices[k], entries->values[at] * forms->values[k] / 2);
        }
    }
    for (nadir_index at = state->latest[pivot]; at >= 0; at = state->earlier.items[at]) {
        const size_t *ends = state->starts.items + (size_t)factor->forms.items[at];
        nadir_builder_work(state->builder, ends[1] - ends[0]);
        for (size_t k = ends[0]; k < ends[1]; k++) {
            add_to_work(state, (nadir_index)factor->columns.items[k],
                        -factor->values.items[at] * factor->values.items[k]);
        }
    }
}

static void eliminate(completion *state, size_t pivot) {
    nadir_squares *factor = state->factor;
    double root = sqrt(state->diagonal[pivot]);
    state->least_share = fmin(state->diagonal[pivot] / state->sizes[pivot], state->least_share);
    form_column(state, pivot);
    state->work[pivot] = state->diagonal[pivot];
    NADIR_EACH (const nadir_index, column, state->in_use) {
        double value = state->work[*column] / root;
        if (!state->pivoted[*column] && value != 0) {
            APPEND(state, state->earlier, state->latest[*column]);
            state->latest[*column] = (nadir_index)factor->values.count;
            APPEND(state, factor->forms, (double)factor->owners.count);
            APPEND(state, factor->columns, *column);
            APPEND(state, factor->values, value);
            state->diagonal[*column] -= value * value;
        }
        state->work[*column] = 0;
        state->used[*column] = false;
    }
    state->in_use.count = 0;
    state->pivoted[pivot] = true;
    APPEND(state, factor->owners, state->block_of[pivot]);
    APPEND(state, state->starts, factor->values.count);
}

/* The constant waits until the end, so that what is left of it is the least value of the quadratic. */
static void factorise(completion *state, size_t columns) {
    APPEND(state, state->starts, 0);
    for (size_t sweep = 0; sweep <= SWEEPS; sweep++) {
        for (size_t column = 0; column < columns; column++) {
            bool constant = (size_t)state->blocks.indices[column] + 1 == state->blocks.columns;
            if (!state->pivoted[column] && constant == (sweep == SWEEPS) &&
                state->diagonal[column] > PIVOT_SHARES[sweep - constant] * state->sizes[column]) {
                eliminate(state, column);
            }
        }
    }
}

/* Far from the origin, a least value well below 0 is still a small share of the terms. */
static bool is_never_negative(const completion *state, size_t columns) {
    const double roundings = 16 * sqrt((double)state->products);
    bool holds = true;
    for (size_t column = 0; column < columns; column++) {
        holds &= state->pivoted[column] ||
                 state->diagonal[column] * state->least_share >= -roundings * DBL_EPSILON * state->sizes[column];
    }
    return holds;
}

/* An indefinite Q leaves more than rounding, which a product with a random vector shows (Freivalds 1977). */
static bool factor_is_whole(completion *state, size_t columns) {
    nadir_builder *builder = state->builder;
    const nadir_squares *factor = state->factor;
    double *z = state->diagonal, *residual = state->work;
    double *images = NADIR_NEW_ZEROED(builder, &builder->scratch, double, 2 * state->products + factor->owners.count);
    double *reaches = NADIR_NEW_ZEROED(builder, &builder->scratch, double, state->blocks.rows);
    uint64_t seed = 0;
    for (size_t column = 0; column < columns; column++) {
        double root = sqrt(state->sizes[column]);
        z[column] = nadir_random_entry(&seed) / (root > 0 ? root : 1);
        reaches[state->block_of[column]] += fabs(z[column]) * root;
    }
    nadir_sparse_multiply(state->by_form, z, images);
    for (size_t product = 0; product < state->products; product++) {
        double of_a = images[2 * product];
        images[2 * product] = images[2 * product + 1] / 2;
        images[2 * product + 1] = of_a / 2;
    }
    nadir_sparse_add_transposed(state->by_form, images, residual);
    images += 2 * state->products;
    for (size_t k = 0; k < factor->values.count; k++) {
        images[(size_t)factor->forms.items[k]] += factor->values.items[k] * z[(size_t)factor->columns.items[k]];
    }
    for (size_t k = 0; k < factor->values.count; k++) {
        residual[(size_t)factor->columns.items[k]] -= factor->values.items[k] * images[(size_t)factor->forms.items[k]];
    }
    bool whole = true;
    for (size_t column = 0; column < columns; column++) {
        whole &=
            fabs(residual[column]) <= MOST_RESIDUAL * sqrt(state->sizes[column]) * reaches[state->block_of[column]];
    }
    return whole;
}

bool nadir_write_as_squares(nadir_compiler *compiler, const nadir_addend *addends, size_t count, size_t owners,
                            nadir_squares *squares) {
    nadir_builder *builder = compiler->builder;
    completion state = {compiler, builder, .factor = squares, .least_share = 1};
    *squares = (nadir_squares){0};
    if (!add_products(&state, addends, count)) {
        return false;
    }
    size_t columns = number_columns(&state, owners);
    state.diagonal = NADIR_NEW_ZEROED(builder, &builder->scratch, double, 3 * columns);
    state.sizes = state.diagonal + columns;
    state.work = state.sizes + columns;
    state.pivoted = NADIR_NEW_ZEROED(builder, &builder->scratch, bool, 2 * columns);
    state.used = state.pivoted + columns;
    state.latest = NADIR_NEW(builder, &builder->scratch, nadir_index, 2 * columns);
    state.in_use.items = state.latest + columns;
    find_diagonal(&state, columns);
    factorise(&state, columns);
    bool whole = is_never_negative(&state, columns) && factor_is_whole(&state, columns);
    NADIR_EACH (double, column, squares->columns) {
        *column = state.blocks.indices[(size_t)*column];
    }
    return whole;
}
