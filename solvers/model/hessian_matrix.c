/* T'MT + Q of hessian.c, multiplied out into a sparse or a dense matrix. */
#include <cblas.h>
#include <string.h>

#include "model/evaluation.h"

enum {
    FLOPS_PER_SCATTER = 30, /* What BLAS gets done while one product is added through an index. */
    FLOPS_PER_CALL = 3000,
    TILE = 32,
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
    /* A panel's product should take some 20 ms at most, as it cannot be interrupted. */
    double panel_rows = fmin(fmax(1e9 / square, 8), fmin(256, (double)model->inner_sums.count));
    hessian->panel_rows = by_panels < by_scatter ? (size_t)panel_rows : 0;
}

/* ---- Sparse ---- */

/* The products that make up the Hessian always come in one order. The first time they are listed as pairs, which gives
 * the pattern and each one's place in it; after that they are added at those places. */
typedef struct {
    size_t count;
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
        if (sink->values && nadir_sweep_is_interrupted(model, sink->count - before)) {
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
    product_sink sink = {.rows = NADIR_NEW(builder, builder->kept, nadir_index, room),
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

/* ---- Dense ---- */

void nadir_build_dense_hessian(nadir_builder *builder) {
    nadir_model *model = builder->model;
    model->hessian.panels =
        NADIR_NEW(builder, builder->kept, double, 2 * model->hessian.panel_rows * model->facts.size);
}

/* Whether each of these sums is coupled with no other, and curves upward. */
static bool are_squares(const nadir_model *model, const nadir_index *slots, size_t count) {
    const nadir_sparse *direct = &model->hessian.direct;
    for (size_t k = 0; k < count; k++) {
        nadir_index diagonal = direct->starts[slots[k] + 1] - 1;
        bool coupled =
            diagonal > direct->starts[slots[k]] && (size_t)direct->indices[diagonal - 1] >= model->facts.size;
        if (coupled || !(direct->values[diagonal] >= 0)) {
            return false;
        }
    }
    return true;
}

/* For one inner sum with slopes t: adds its coupling with variables to `halves`, and makes `partner` the p for which
 * t p' + p t' is its coupling with itself and with earlier sums. Without `partner`, scales t so that t t' is. */
static void fill_panel_row(const nadir_model *model, nadir_index slot, double *slopes, double *partner,
                           double *halves) {
    const nadir_sparse *direct = &model->hessian.direct;
    size_t size = model->facts.size;
    nadir_index diagonal = direct->starts[slot + 1] - 1;
    nadir_slopes_add(model, slot, 1, slopes, 1);
    for (nadir_index at = direct->starts[slot]; at < diagonal; at++) {
        size_t other = (size_t)direct->indices[at];
        if (other < size) {
            cblas_daxpy((int)size, direct->values[at], slopes, 1, halves + other * size, 1);
            halves[other * (size + 1)] += direct->values[at] * slopes[other];
        } else {
            nadir_slopes_add(model, direct->indices[at], direct->values[at], partner, 1);
        }
    }
    if (partner) {
        cblas_daxpy((int)size, direct->values[diagonal] / 2, slopes, 1, partner, 1);
    } else {
        cblas_dscal((int)size, sqrt(direct->values[diagonal]), slopes, 1);
    }
}

/* In `halves`, an entry off the diagonal and its mirror image add up to the Hessian's. */
static void add_panel(const nadir_model *model, const nadir_index *slots, size_t count, double *halves) {
    size_t size = model->facts.size;
    bool squares = are_squares(model, slots, count);
    double *slopes = model->hessian.panels;
    double *partners = slopes + count * size;
    memset(slopes, 0, (squares ? 1 : 2) * count * size * sizeof *slopes);
    for (size_t k = 0; k < count; k++) {
        fill_panel_row(model, slots[k], slopes + k * size, squares ? NULL : partners + k * size, halves);
    }
    int n = (int)size;
    if (squares) {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, (int)count, 1, slopes, n, 1, halves, n);
    } else {
        cblas_dsyr2k(CblasColMajor, CblasLower, CblasNoTrans, n, (int)count, 1, slopes, n, partners, n, 1, halves, n);
    }
}

static void join_halves(double *matrix, size_t size) {
    for (size_t left = 0; left < size; left += TILE) {
        for (size_t i = left; i < size; i++) {
            for (size_t j = left; j < left + TILE && j < i; j++) {
                matrix[i * size + j] = matrix[j * size + i] += matrix[i * size + j];
            }
        }
    }
}

static void add_inner_sums(nadir_model *model, double *matrix) {
    size_t size = model->facts.size;
    model->interrupted = false;
    model->unchecked_work = 0;
    for (size_t first = 0; first < model->inner_sums.count; first += model->hessian.panel_rows) {
        size_t left = model->inner_sums.count - first;
        size_t count = left < model->hessian.panel_rows ? left : model->hessian.panel_rows;
        add_panel(model, model->inner_sums.items + first, count, matrix);
        if (nadir_sweep_is_interrupted(model, count * size * size / FLOPS_PER_SCATTER + count * size)) {
            nadir_fill_with_nan(matrix, size * size);
            return;
        }
    }
    join_halves(matrix, size);
}

/* matrix = keep * matrix + the dense quadratic, where `keep` is 0 or 1. */
static void add_quadratic(const nadir_model *model, bool keep, double *matrix) {
    const nadir_dense_quadratic *quadratic = &model->quadratic;
    double scale = model->hessian.quadratic_scale;
    for (size_t i = 0; i < quadratic->size; i++) {
        double *row = matrix + i * model->facts.size;
        const double *source = quadratic->matrix + i * quadratic->size;
#pragma omp simd
        for (size_t j = 0; j < quadratic->size; j++) {
            row[j] = (keep ? row[j] : 0) + scale * source[j];
        }
    }
}

static void add_symmetric(const nadir_sparse *lower, size_t size, double *matrix) {
    for (size_t i = 0; i < size; i++) {
        nadir_index diagonal = lower->starts[i + 1] - 1;
        for (nadir_index at = lower->starts[i]; at < diagonal; at++) {
            matrix[i * size + (size_t)lower->indices[at]] += lower->values[at];
            matrix[(size_t)lower->indices[at] * size + i] += lower->values[at];
        }
        matrix[i * (size + 1)] += lower->values[diagonal];
    }
}

void nadir_model_hessian_dense(nadir_model *model, double *matrix) {
    size_t size = model->facts.size;
    bool overwritten = model->inner_sums.count == 0 && model->quadratic.size == size;
    if (!overwritten) {
        memset(matrix, 0, size * size * sizeof *matrix);
    }
    if (model->inner_sums.count > 0) {
        if (model->hessian.panel_rows == 0) {
            add_symmetric(nadir_model_hessian_sparse(model), size, matrix);
            return;
        }
        add_inner_sums(model, matrix);
    }
    add_quadratic(model, !overwritten, matrix);
    add_symmetric(&model->hessian.direct, size, matrix);
}
