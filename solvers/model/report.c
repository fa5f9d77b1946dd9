/* The reports. For their values at one point the graph is simply folded there; only their errors need derivatives. */
#include "core/budget.h"
#include "model/state.h"

typedef struct {
    const nadir_model *model;
    const double *point;
    double *values;
} reporting;

static void fold_reports(nadir_builder *builder, void *subject) {
    const reporting *job = subject;
    const nadir_model *model = job->model;
    nadir_folding folding = {builder, model->graph, model->instance.problem, .point = job->point};
    for (size_t k = 0; k < model->layout.report_count; k++) {
        const nadir_relation *report = &model->graph->reports.items[k];
        const nadir_expression entries = {report->body, &(nadir_extent){report->shape, NULL}};
        nadir_fold_array(&folding, entries, job->values + model->layout.reports[k].offset);
    }
}

void nadir_check_reports(nadir_builder *builder, nadir_model *model) {
    if (model->layout.report_count > 0) {
        double *values = NADIR_NEW(builder, &builder->scratch, double, model->layout.report_size);
        fold_reports(builder, &(reporting){model, model->facts.start, values});
    }
}

void nadir_build_reports(nadir_builder *builder, nadir_model *model) {
    const nadir_folding folding = {.builder = builder, .graph = model->graph, .problem = model->instance.problem};
    nadir_layout *layout = &model->layout;
    nadir_span *spans = NADIR_NEW(builder, builder->kept, nadir_span, model->graph->reports.count);
    layout->reports = spans;
    layout->report_count = model->graph->reports.count;
    NADIR_EACH (const nadir_relation, report, model->graph->reports) {
        *spans++ = (nadir_span){report->name, report->shape, layout->report_size};
        nadir_count_within_limit(&folding, &layout->report_size, (double)nadir_shape_size(report->shape),
                                 "entries to report", report->origin);
    }
    nadir_check_reports(builder, model);
}

/* A result is wanted after a time limit too. The work is no more than compiling has done once. */
bool nadir_evaluate_reports(nadir_model *model, const double *point, double *values, nadir_error *error) {
    nadir_budget limited = nadir_budget_suspend(model->budget);
    bool done = nadir_build(&model->arena, fold_reports, &(reporting){model, point, values}, error);
    nadir_budget_resume(model->budget, &limited);
    return done;
}

/* sqrt(g'Cg), for the gradient g in this row. */
static double standard_error(const nadir_sparse *jacobian, size_t row, const double *covariance) {
    double variance = 0;
    for (nadir_index i = jacobian->starts[row]; i < jacobian->starts[row + 1]; i++) {
        const double *covariances = covariance + (size_t)jacobian->indices[i] * jacobian->columns;
        for (nadir_index j = jacobian->starts[row]; j < jacobian->starts[row + 1]; j++) {
            double weight = jacobian->values[i] * jacobian->values[j];
            variance += weight == 0 ? 0 : weight * covariances[jacobian->indices[j]];
        }
    }
    return variance < 0 ? 0 : sqrt(variance);
}

/* The delta method, on a model whose rows are the reports. */
bool nadir_evaluate_report_errors(nadir_model *model, const double *point, const double *covariance, double *errors,
                                  nadir_error *error) {
    const nadir_graph graph =
        nadir_graph_of_rows(model->graph, model->graph->reports.items, model->graph->reports.count);
    nadir_budget limited = nadir_budget_suspend(model->budget);
    nadir_model *rows = nadir_model_derived(model, &graph, &(nadir_lifting){0}, error);
    bool done = rows && nadir_model_prepare(rows, NADIR_NEED_JACOBIAN, error);
    const nadir_sparse *jacobian = done ? nadir_model_jacobian(rows, point) : NULL;
    nadir_budget_resume(model->budget, &limited);
    for (size_t k = 0; done && k < model->layout.report_size; k++) {
        errors[k] = nadir_budget_is_spent(model->budget) ? NAN : standard_error(jacobian, k, covariance);
    }
    nadir_model_destroy(rows);
    return done;
}
