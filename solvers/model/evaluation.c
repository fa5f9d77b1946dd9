/* Values and gradients. Inner sums are evaluated from the deepest up; slopes then flow back down through them. */
#include "model/evaluation.h"

#include <cblas.h>
#include <string.h>

nadir_node nadir_graph_weight(nadir_graph *graph) {
    nadir_node adjoint = nadir_graph_load(graph, graph->builder->model->adjoints, graph->family->targets);
    return nadir_graph_times(graph, adjoint, graph->coefficient);
}

static void add_value(nadir_graph *graph) {
    nadir_graph_add_to(graph, graph->builder->model->values, graph->family->targets,
                       nadir_graph_times(graph, graph->coefficient, graph->body));
}

static void build_family(nadir_builder *builder, nadir_family *family, bool in_objective) {
    nadir_graph graph = nadir_graph_begin(builder, family);
    add_value(&graph);
    nadir_graph_end(&graph, NADIR_VALUE_PROGRAM);

    graph = nadir_graph_begin(builder, family);
    if (in_objective && family->level == 0) {
        add_value(&graph); /* So that f and its gradient take one pass. */
    }
    const nadir_node *slopes = nadir_graph_gradient(&graph, graph.body, nadir_graph_weight(&graph));
    for (size_t k = 0; k < family->shape.variables; k++) {
        nadir_graph_add_to(&graph, builder->model->adjoints, family->variables[k], slopes[k]);
    }
    nadir_graph_end(&graph, NADIR_GRADIENT_PROGRAM);
}

void nadir_build_evaluation(nadir_builder *builder) {
    nadir_model *model = builder->model;
    model->values = nadir_builder_array(builder, model->slots);
    model->adjoints = nadir_builder_array(builder, model->slots);
    NADIR_EACH_FAMILY (family, model) {
        build_family(builder, family, part == NADIR_OBJECTIVE_PART);
        model->facts.work += (double)family->terms * (double)family->programs[NADIR_GRADIENT_PROGRAM].length;
    }
    size_t widest = 0;
    for (nadir_part_name part = NADIR_OBJECTIVE_PART; part < NADIR_PARTS; part++) {
        NADIR_EACH (const nadir_dense_sums, sums, model->parts[part].dense_sums) {
            model->facts.work += 4 * (double)sums->rows * (double)sums->columns;
            widest = sums->columns > widest ? sums->columns : widest;
        }
    }
    model->task_sums = NADIR_NEW(builder, builder->kept, double, NADIR_TASKS *widest);
    model->facts.work += 2 * (double)model->quadratic.size * (double)model->quadratic.size + (double)model->slots;
}

void nadir_sweep_begin(nadir_model *model, const double *x) {
    size_t size = model->facts.size;
    memcpy(model->values, x, size * sizeof *x);
    memcpy(model->values + size, model->constants.items, model->constants.count * sizeof *x);
    nadir_sweep_restart(model);
}

void nadir_sweep_down(nadir_model *model, nadir_part_name part, nadir_program_kind kind) {
    NADIR_EACH (const nadir_family, family, model->parts[part].families) {
        nadir_sweep_family(model, family, kind);
    }
}

void nadir_sweep_inner(nadir_model *model, nadir_part_name part, nadir_program_kind kind) {
    const nadir_family *families = model->parts[part].families.items;
    for (size_t k = model->parts[part].families.count; k > 0 && families[k - 1].level > 0; k--) {
        nadir_sweep_family(model, &families[k - 1], kind);
    }
}

void nadir_sweep_outer(nadir_model *model, nadir_part_name part, nadir_program_kind kind) {
    const nadir_family *families = model->parts[part].families.items;
    for (size_t k = 0; k < model->parts[part].families.count && families[k].level == 0; k++) {
        nadir_sweep_family(model, &families[k], kind);
    }
}

void nadir_sweep_sums(nadir_model *model, nadir_part_name part) {
    if (model->inner_sums.count > 0) {
        nadir_dense_sums_multiply(model, part, model->values);
        nadir_sweep_inner(model, part, NADIR_VALUE_PROGRAM);
    }
}

void nadir_sweep_seed(nadir_model *model, const nadir_weights *weights) {
    memset(model->adjoints, 0, model->slots * sizeof *model->adjoints);
    model->adjoints[model->facts.size] = weights ? weights->objective : 1;
    for (size_t row = 0; nadir_weighs(weights, NADIR_ROW_PART) && row < model->facts.rows; row++) {
        model->adjoints[model->row_slots[row]] = weights->rows[row];
    }
}

void nadir_fill_with_nan(double *values, size_t count) {
    for (size_t k = 0; k < count; k++) {
        values[k] = NAN;
    }
}

/* Adds the dense quadratic to the terms, and returns f. */
static double finish_value(nadir_model *model) {
    const nadir_dense_quadratic *quadratic = &model->quadratic;
    double value = model->values[model->facts.size];
    if (quadratic->matrix) {
        int size = (int)quadratic->size;
        cblas_dsymv(CblasColMajor, CblasLower, size, quadratic->scale, quadratic->matrix, size, model->values, 1, 0,
                    quadratic->product, 1);
        value += 0.5 * cblas_ddot(size, model->values, 1, quadratic->product, 1);
    }
    return model->interrupted ? NAN : value;
}

double nadir_model_value(nadir_model *model, const double *x) {
    nadir_sweep_begin(model, x);
    nadir_sweep_sums(model, NADIR_OBJECTIVE_PART);
    nadir_sweep_outer(model, NADIR_OBJECTIVE_PART, NADIR_VALUE_PROGRAM);
    return finish_value(model);
}

double nadir_model_gradient(nadir_model *model, const double *x, double *gradient) {
    nadir_sweep_begin(model, x);
    nadir_sweep_sums(model, NADIR_OBJECTIVE_PART);
    nadir_sweep_seed(model, NULL);
    nadir_sweep_down(model, NADIR_OBJECTIVE_PART, NADIR_GRADIENT_PROGRAM);
    nadir_dense_sums_multiply_transposed(model, NADIR_OBJECTIVE_PART, model->adjoints);
    double value = finish_value(model);
    memcpy(gradient, model->adjoints, model->facts.size * sizeof *gradient);
    for (size_t k = 0; k < model->quadratic.size; k++) {
        gradient[k] += model->quadratic.product[k];
    }
    if (model->interrupted) {
        nadir_fill_with_nan(gradient, model->facts.size);
    }
    return value;
}

void nadir_model_rows(nadir_model *model, const double *x, double *rows) {
    nadir_sweep_begin(model, x);
    nadir_sweep_sums(model, NADIR_ROW_PART);
    nadir_sweep_outer(model, NADIR_ROW_PART, NADIR_VALUE_PROGRAM);
    for (size_t row = 0; row < model->facts.rows; row++) {
        rows[row] = model->interrupted ? NAN : model->values[model->row_slots[row]];
    }
}
