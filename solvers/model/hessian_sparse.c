/* T'MT + Q of hessian.c, multiplied out into a sparse matrix; and what that and the other forms cost. */
#include <string.h>

#include "model/evaluation.h"

enum {
    FLOPS_PER_SCATTER = 30, /* What BLAS gets done while one product is added through an index. */
    FLOPS_PER_CALL = 3000,
};

static size_t row_end(const nadir_model *model, size_t slot) {
    bool has_diagonal = slot < model->facts.size || model->hessian.curved[slot];
    return (size_t)model->hessian.direct.starts[slot + 1] - !has_diagonal;
}

/* ---- Cost ---- */

/* For each slot, at most how many variables it depends on. */
static double *find_reach(nadir_builder *builder) {
    const nadir_model *model = builder->model;
    const nadir_sparse *slopes = &model->slopes.direct;
    size_t size = model->facts.size;
    double *reach = NADIR_NEW(builder, &builder->scratch, double, model->slots);
    for (size_t slot = 0; slot < size; slot++) {
        reach[slot] = 1;
    }
    for (size_t slot = model->slots; slot-- > size;) {
        const nadir_dense_sums *sums = model->slopes.dense_sums[slot - size];
        double count = sums ? (double)sums->columns : 0;
        for (nadir_index at = slopes->starts[slot - size]; at < slopes->starts[slot - size + 1]; at++) {
            count += reach[slopes->indices[at]];
        }
        reach[slot] = fmin(count, (double)size);
    }
    return reach;
}

static double count_products(nadir_builder *builder) {
    const nadir_model *model = builder->model;
    const nadir_sparse *direct = &model->hessian.direct;
    const double *reach = find_reach(builder);
    double count = 0;
    for (size_t slot = 0; slot < direct->rows; slot++) {
        for (size_t at = (size_t)direct->starts[slot]; at < row_end(model, slot); at++) {
            size_t other = (size_t)direct->indices[at];
            count += reach[slot] * (other == slot ? (reach[slot] + 1) / 2 : reach[other]);
        }
    }
    return count;
}

void nadir_plan_hessian_forms(nadir_builder *builder) {
    nadir_model *model = builder->model;
    nadir_hessian *hessian = &model->hessian;
    double square = (double)model->facts.size * (double)model->facts.size;
    double quadratic = (double)model->quadratic.size * (double)model->quadratic.size;
    double entries = (double)nadir_sparse_count(&hessian->direct);
    hessian->cost = (nadir_hessian_cost){entries + quadratic / 2, square + entries, 4 * entries + 2 * quadratic};
    if (model->inner_sums.count == 0) {
        return;
    }
    hessian->cost.product_work += 4 * (double)nadir_sparse_count(&model->slopes.direct);
    for (nadir_part_name part = NADIR_OBJECTIVE_PART; part < NADIR_PARTS; part++) {
        NADIR_EACH (const nadir_dense_sums, sums, model->parts[part].dense_sums) {
            hessian->cost.product_work += 4 * (double)sums->rows * (double)sums->columns;
        }
    }
    hessian->cost.sparse_entries = count_products(builder) + quadratic / 2;
    double by_scatter = FLOPS_PER_SCATTER * hessian->cost.sparse_entries;
    double by_panels = (double)model->inner_sums.count * square + FLOPS_PER_CALL;
    hessian->cost.dense_work += fmin(by_scatter, by_panels);
    /* A panel's product cannot be interrupted, so it should take only milliseconds; but BLAS needs some depth. */
    double panel_rows = fmin(fmax(2.5e8 / square, 32), fmin(256, (double)model->inner_sums.count));
    hessian->panel_rows = by_panels < by_scatter ? (size_t)panel_rows : 0;
}

/* ---- Sparse ---- */

/* The products that make up the Hessian always come in one order. The first time they are listed as pairs, which gives
 * the pattern and each one's place in it; after that they are added at those places. */
typedef struct {
    size_t count;
    nadir_builder *builder; /* The first time. */
    nadir_index *rows, *columns;
    const nadir_index *places;
    double *values;
} product_sink;

static inline void put(product_sink *sink, nadir_index i, nadir_index j, double value) {
    if (sink->values) {
        sink->values[sink->places[sink->count]] += value;
    } else {
        sink->rows[sink->count] = i > j ? i : j;
        sink->columns[sink->count] = i > j ? j : i;
    }
    sink->count++;
}

typedef struct {
    const nadir_index *columns;
    const double *slopes;
    size_t count;
} sparse_row;

static sparse_row total_slopes(const nadir_model *model, size_t slot) {
    static const double one = 1;
    if (slot < model->facts.size) {
        return (sparse_row){&model->hessian.direct.indices[model->hessian.direct.starts[slot + 1] - 1], &one, 1};
    }
    const nadir_sparse *sums = &model->hessian.sums.matrix;
    nadir_index row = model->hessian.sum_rows[slot - model->facts.size];
    nadir_index start = sums->starts[row];
    return (sparse_row){sums->indices + start, sums->values + start, (size_t)(sums->starts[row + 1] - start)};
}

static void put_outer_product(product_sink *sink, sparse_row a, sparse_row b, bool same, double curvature) {
    for (size_t i = 0; i < a.count; i++) {
        double scaled = curvature * a.slopes[i];
        for (size_t j = 0; j < (same ? i + 1 : b.count); j++) {
            bool with_mirror = !same && a.columns[i] == b.columns[j];
            put(sink, a.columns[i], b.columns[j], (with_mirror ? 2 : 1) * scaled * b.slopes[j]);
        }
    }
}

static void put_products(nadir_model *model, product_sink *sink) {
    const nadir_sparse *direct = &model->hessian.direct;
    for (size_t slot = 0; slot < direct->rows; slot++) {
        size_t before = sink->count;
        for (size_t at = (size_t)direct->starts[slot]; at < row_end(model, slot); at++) {
            size_t other = (size_t)direct->indices[at];
            put_outer_product(sink, total_slopes(model, slot), total_slopes(model, other), slot == other,
                              direct->values[at]);
        }
        if (sink->builder) {
            nadir_builder_work(sink->builder, sink->count - before);
        } else if (nadir_sweep_is_interrupted(model, sink->count - before)) {
            nadir_fill_with_nan(sink->values, nadir_sparse_count(&model->hessian.sparse));
            return;
        }
    }
    const nadir_dense_quadratic *quadratic = &model->quadratic;
    for (size_t i = 0; i < quadratic->size; i++) {
        for (size_t j = 0; j <= i; j++) {
            put(sink, (nadir_index)i, (nadir_index)j,
                model->hessian.quadratic_scale * quadratic->matrix[i * quadratic->size + j]);
        }
    }
}

static bool is_direct(const nadir_model *model) {
    return model->inner_sums.count == 0 && !model->quadratic.matrix;
}

void nadir_build_sparse_hessian(nadir_builder *builder) {
    nadir_model *model = builder->model;
    nadir_hessian *hessian = &model->hessian;
    if (is_direct(model)) {
        return;
    }
    size_t room = (size_t)fmin(hessian->cost.sparse_entries, 0x1p60) + model->facts.size;
    product_sink sink = {.builder = builder,
                         .rows = NADIR_NEW(builder, builder->kept, nadir_index, room),
                         .columns = NADIR_NEW(builder, &builder->scratch, nadir_index, room)};
    hessian->sums = nadir_total_jacobian_create(builder, model->inner_sums.items, model->inner_sums.count);
    hessian->sum_rows = NADIR_NEW(builder, builder->kept, nadir_index, model->slots - model->facts.size);
    for (size_t k = 0; k < model->inner_sums.count; k++) {
        hessian->sum_rows[(size_t)model->inner_sums.items[k] - model->facts.size] = (nadir_index)k;
    }
    put_products(model, &sink);
    hessian->sparse = (nadir_sparse){.rows = model->facts.size, .columns = model->facts.size};
    nadir_builder_pattern(builder, builder->kept, &hessian->sparse, sink.count, sink.rows, sink.columns);
    hessian->places = sink.rows;
}

const nadir_sparse *nadir_model_hessian_sparse(nadir_model *model) {
    nadir_hessian *hessian = &model->hessian;
    if (is_direct(model)) {
        return &hessian->direct;
    }
    model->interrupted = false;
    model->unchecked_work = 0;
    nadir_total_jacobian_refresh(model, &hessian->sums);
    memset(hessian->sparse.values, 0, nadir_sparse_count(&hessian->sparse) * sizeof(double));
    put_products(model, &(product_sink){.places = hessian->places, .values = hessian->sparse.values});
    return &hessian->sparse;
}
