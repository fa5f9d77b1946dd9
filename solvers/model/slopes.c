/* The slopes of rows and inner sums: first in the slots that they read, then by the chain rule in the variables. */
#include <string.h>

#include "model/evaluation.h"

nadir_entries *nadir_entries_add(nadir_builder *builder, nadir_entries_list *list, const nadir_family *family,
                                 nadir_slots rows, nadir_slots columns) {
    nadir_entries *entries = NADIR_NEW(builder, builder->kept, nadir_entries, 1);
    bool shared = nadir_slots_are_one(rows) && nadir_slots_are_one(columns);
    *entries = (nadir_entries){.rows = rows, .columns = columns, .terms = shared ? 1 : family->terms};
    *NADIR_EXTEND(builder, &builder->staging, *list, 1) = entries;
    return entries;
}

void nadir_entries_lay_out(nadir_builder *builder, const nadir_entries_list *list, nadir_sparse *matrix,
                           bool symmetric) {
    size_t diagonal = symmetric ? matrix->rows : 0;
    nadir_index first_row = (nadir_index)(matrix->columns - matrix->rows);
    size_t count = diagonal;
    for (size_t k = 0; k < list->count; k++) {
        count += list->items[k]->terms;
    }
    nadir_index *rows = NADIR_NEW(builder, &builder->scratch, nadir_index, 2 * count);
    nadir_index *columns = rows + count;
    size_t pair = 0;
    for (; pair < diagonal; pair++) {
        rows[pair] = columns[pair] = (nadir_index)pair;
    }
    for (size_t k = 0; k < list->count; k++) {
        const nadir_entries entries = *list->items[k];
        for (size_t term = 0; term < entries.terms; term++, pair++) {
            nadir_builder_pass(builder, pair);
            nadir_index row = nadir_slot(entries.rows, term) - first_row;
            nadir_index column = nadir_slot(entries.columns, term);
            bool mirrored = symmetric && column > row;
            rows[pair] = mirrored ? column : row;
            columns[pair] = mirrored ? row : column;
        }
    }
    nadir_builder_pattern(builder, builder->kept, matrix, count, rows, columns);
    const nadir_index *places = rows + diagonal;
    for (size_t k = 0; k < list->count; places += list->items[k++]->terms) {
        list->items[k]->access =
            (nadir_access){matrix->values, nadir_builder_slots(builder, places, list->items[k]->terms)};
    }
}

static void list_dense_sums(nadir_builder *builder) {
    nadir_model *model = builder->model;
    size_t size = model->facts.size;
    model->slopes.dense_sums = NADIR_NEW_ZEROED(builder, builder->kept, const nadir_dense_sums *, model->slots - size);
    model->slopes.counting = NADIR_NEW(builder, builder->kept, nadir_index, size);
    for (size_t k = 0; k < size; k++) {
        model->slopes.counting[k] = (nadir_index)k;
    }
    for (nadir_part_name part = NADIR_OBJECTIVE_PART; part < NADIR_PARTS; part++) {
        NADIR_EACH (const nadir_dense_sums, sums, model->parts[part].dense_sums) {
            for (size_t row = 0; row < sums->rows; row++) {
                model->slopes.dense_sums[sums->first_target + row - size] = sums;
            }
        }
    }
}

void nadir_build_slopes(nadir_builder *builder) {
    nadir_model *model = builder->model;
    nadir_entries_list list = {0};
    NADIR_EACH_FAMILY (family, model) {
        if (part == NADIR_OBJECTIVE_PART && family->level == 0) {
            continue;
        }
        nadir_graph graph = nadir_graph_begin(builder, family);
        const nadir_node *slopes = nadir_graph_gradient(&graph, graph.body, graph.coefficient);
        for (size_t k = 0; k < family->shape.variables; k++) {
            nadir_entries *entries = nadir_entries_add(builder, &list, family, family->targets, family->variables[k]);
            nadir_graph_accumulate(&graph, &entries->access, slopes[k]);
        }
        nadir_graph_end(&graph, NADIR_JACOBIAN_PROGRAM);
    }
    model->slopes.direct = (nadir_sparse){.rows = model->slots - model->facts.size, .columns = model->slots};
    nadir_entries_lay_out(builder, &list, &model->slopes.direct, false);
    if (model->inner_sums.count > 0 || model->lifting.variables > 0) {
        list_dense_sums(builder);
    }
}

void nadir_slopes_clear(nadir_model *model) {
    memset(model->slopes.direct.values, 0, nadir_sparse_count(&model->slopes.direct) * sizeof(double));
}

void nadir_slopes_walk(const nadir_model *model, nadir_index slot, double scale, nadir_slope_visitor *visit,
                       void *context) {
    nadir_index size = (nadir_index)model->facts.size;
    if (slot < size) {
        visit(context, &slot, &(double){1}, 1, scale);
        return;
    }
    const nadir_dense_sums *sums = model->slopes.dense_sums[slot - size];
    if (sums) {
        visit(context, model->slopes.counting + sums->first_variable,
              sums->matrix + ((size_t)slot - sums->first_target) * sums->row_stride, sums->columns, scale);
        return;
    }
    const nadir_sparse *direct = &model->slopes.direct;
    nadir_index start = direct->starts[slot - size];
    nadir_index end = direct->starts[slot - size + 1];
    for (; end > start && direct->indices[end - 1] >= size; end--) {
        nadir_slopes_walk(model, direct->indices[end - 1], scale * direct->values[end - 1], visit, context);
    }
    if (end > start) {
        visit(context, direct->indices + start, direct->values + start, (size_t)(end - start), scale);
    }
}

typedef struct {
    double *row;
    size_t stride;
} dense_row;

static void add_to_dense(void *context, const nadir_index *columns, const double *slopes, size_t count, double scale) {
    const dense_row to = *(dense_row *)context;
    if (to.stride == 1 && (size_t)(columns[count - 1] - columns[0]) == count - 1) {
        double *run = to.row + columns[0];
#pragma omp simd
        for (size_t k = 0; k < count; k++) {
            run[k] += scale * slopes[k];
        }
        return;
    }
    for (size_t k = 0; k < count; k++) {
        to.row[(size_t)columns[k] * to.stride] += scale * slopes[k];
    }
}

void nadir_slopes_add(const nadir_model *model, nadir_index slot, double scale, double *row, size_t stride) {
    nadir_slopes_walk(model, slot, scale, add_to_dense, &(dense_row){row, stride});
}

/* ---- Total Jacobians ---- */

typedef struct {
    nadir_builder *builder;
    size_t count;
    nadir_index row, *rows, *columns; /* Without the arrays it only counts. */
} pair_list;

static void list_pairs(void *context, const nadir_index *columns, const double *slopes, size_t count, double scale) {
    (void)slopes, (void)scale;
    pair_list *list = context;
    nadir_builder_work(list->builder, count);
    for (size_t k = 0; list->rows && k < count; k++) {
        list->rows[list->count + k] = list->row;
        list->columns[list->count + k] = columns[k];
    }
    list->count += count;
}

static void walk_pairs(pair_list *list, const nadir_index *slots, size_t count) {
    list->count = 0;
    for (list->row = 0; (size_t)list->row < count; list->row++) {
        nadir_slopes_walk(list->builder->model, slots[list->row], 1, list_pairs, list);
    }
}

nadir_total_jacobian nadir_total_jacobian_create(nadir_builder *builder, const nadir_index *slots, size_t count) {
    pair_list list = {.builder = builder};
    walk_pairs(&list, slots, count);
    list.rows = NADIR_NEW(builder, builder->kept, nadir_index, list.count);
    list.columns = NADIR_NEW(builder, &builder->scratch, nadir_index, list.count);
    walk_pairs(&list, slots, count);
    nadir_total_jacobian jacobian = {{.rows = count, .columns = builder->model->facts.size}, slots, list.rows};
    nadir_builder_pattern(builder, builder->kept, &jacobian.matrix, list.count, list.rows, list.columns);
    return jacobian;
}

static void add_at_places(void *context, const nadir_index *columns, const double *slopes, size_t count, double scale) {
    (void)columns;
    nadir_total_jacobian *cursor = context;
    for (size_t k = 0; k < count; k++) {
        cursor->matrix.values[cursor->places[k]] += scale * slopes[k];
    }
    cursor->places += count;
}

void nadir_total_jacobian_refresh(const nadir_model *model, nadir_total_jacobian *jacobian) {
    memset(jacobian->matrix.values, 0, nadir_sparse_count(&jacobian->matrix) * sizeof(double));
    nadir_total_jacobian cursor = *jacobian;
    for (size_t row = 0; row < jacobian->matrix.rows; row++) {
        nadir_slopes_walk(model, jacobian->slots[row], 1, add_at_places, &cursor);
    }
}

void nadir_build_jacobian(nadir_builder *builder) {
    nadir_model *model = builder->model;
    if (model->slopes.dense_sums) {
        model->slopes.rows = nadir_total_jacobian_create(builder, model->row_slots, model->facts.rows);
        return;
    }
    /* The rows follow the objective's slot in order and read only variables: the direct slopes are the Jacobian. */
    const nadir_sparse *direct = &model->slopes.direct;
    model->slopes.rows.matrix =
        (nadir_sparse){model->facts.rows, model->facts.size, direct->starts + 1, direct->indices, direct->values};
}

const nadir_sparse *nadir_model_jacobian(nadir_model *model, const double *x) {
    nadir_total_jacobian *jacobian = &model->slopes.rows;
    nadir_sweep_begin(model, x);
    nadir_sweep_sums(model, NADIR_ROW_PART);
    nadir_slopes_clear(model);
    nadir_sweep_down(model, NADIR_ROW_PART, NADIR_JACOBIAN_PROGRAM);
    if (jacobian->places) {
        nadir_total_jacobian_refresh(model, jacobian);
    }
    if (model->interrupted) {
        nadir_fill_with_nan(jacobian->matrix.values, nadir_sparse_count(&jacobian->matrix));
    }
    return &jacobian->matrix;
}
