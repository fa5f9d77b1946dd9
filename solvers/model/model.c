/* A model's life, and its face to the library's users. */
#include <stdlib.h>
#include <string.h>

#include "model/compiler.h"
#include "model/evaluation.h"

size_t nadir_shape_size(nadir_shape shape) {
    return shape.rank == 0 ? 1 : shape.rank == 1 ? shape.rows : shape.rows * shape.columns;
}

static nadir_model *create(const nadir_problem *problem, nadir_budget *budget, size_t convex_kinks,
                           nadir_error *error) {
    nadir_model *model = calloc(1, sizeof *model);
    if (!model) {
        nadir_fail(error, NADIR_ERROR_MEMORY, NADIR_IN_PROBLEM, NULL, "No memory is free.");
        return NULL;
    }
    model->budget = model->arena.budget = model->result_arena.budget = model->hessian_arena.budget =
        budget ? budget : &model->unlimited;
    model->problem = problem;
    model->convex_kinks = convex_kinks;
    model->kernel = nadir_kernel_available(0);
    if (!nadir_build(model, nadir_compile, error)) {
        nadir_model_destroy(model);
        return NULL;
    }
    return model;
}

nadir_model *nadir_model_create(const nadir_problem *problem, nadir_budget *budget, nadir_error *error) {
    return create(problem, budget, 0, error);
}

void nadir_model_destroy(nadir_model *model) {
    if (!model) {
        return;
    }
    if (model->smoothed != model) {
        nadir_model_destroy(model->smoothed);
    }
    nadir_arena_clear(&model->hessian_arena);
    nadir_arena_clear(&model->result_arena);
    nadir_arena_clear(&model->arena);
    free(model);
}

const nadir_layout *nadir_model_layout(const nadir_model *model) {
    return &model->layout;
}

const nadir_facts *nadir_model_facts(const nadir_model *model) {
    return &model->facts;
}

nadir_budget *nadir_model_budget(nadir_model *model) {
    return model->budget;
}

nadir_arena *nadir_model_result_arena(nadir_model *model) {
    return &model->result_arena;
}

/* ---- Preparing ---- */

enum { NEED_SLOPES = NADIR_NEED_SPARSE_HESSIAN << 1 };

static bool prepare_if(nadir_model *model, bool needed, unsigned need, void (*build)(nadir_builder *),
                       nadir_error *error) {
    if (needed && !(model->prepared & need)) {
        if (!nadir_build(model, build, error)) {
            return false;
        }
        model->prepared |= need;
    }
    return true;
}

bool nadir_model_prepare(nadir_model *model, unsigned needs, nadir_error *error) {
    bool inner = model->inner_sums.count > 0;
    bool hessian =
        needs & (NADIR_NEED_HESSIAN | NADIR_NEED_GAUSS_NEWTON | NADIR_NEED_DENSE_HESSIAN | NADIR_NEED_SPARSE_HESSIAN);
    bool slopes = needs & NADIR_NEED_JACOBIAN || (inner && (hessian || needs & NADIR_NEED_RESIDUALS));
    bool squares = model->facts.residuals > 0;
    bool dense = needs & NADIR_NEED_DENSE_HESSIAN;
    return prepare_if(model, needs & NADIR_NEED_NOISE, NADIR_NEED_NOISE, nadir_build_noise, error) &&
           prepare_if(model, needs & NADIR_NEED_LINE, NADIR_NEED_LINE, nadir_build_line, error) &&
           prepare_if(model, slopes, NEED_SLOPES, nadir_build_slopes, error) &&
           prepare_if(model, needs & NADIR_NEED_JACOBIAN, NADIR_NEED_JACOBIAN, nadir_build_jacobian, error) &&
           prepare_if(model, squares && needs & NADIR_NEED_RESIDUALS, NADIR_NEED_RESIDUALS, nadir_build_residuals,
                      error) &&
           prepare_if(model, hessian, NADIR_NEED_HESSIAN, nadir_build_hessian, error) &&
           prepare_if(model, squares && needs & NADIR_NEED_GAUSS_NEWTON, NADIR_NEED_GAUSS_NEWTON,
                      nadir_build_gauss_newton, error) &&
           prepare_if(model, needs & NADIR_NEED_SPARSE_HESSIAN || (dense && inner && model->hessian.panel_rows == 0),
                      NADIR_NEED_SPARSE_HESSIAN, nadir_build_sparse_hessian, error) &&
           prepare_if(model, dense && inner, NADIR_NEED_DENSE_HESSIAN, nadir_build_dense_hessian, error);
}

/* ---- Kinks ---- */

nadir_model *nadir_model_smoothed(nadir_model *model, nadir_error *error) {
    if (model->smoothed || model->convex_kinks == 0) {
        return model->smoothed ? model->smoothed : model;
    }
    nadir_model *smoothed = create(model->problem, model->budget, model->convex_kinks, error);
    if (smoothed && !smoothed->values) { /* A loop under a kink was hoisted differently as a row. */
        size_t counted = smoothed->convex_kinks;
        nadir_model_destroy(smoothed);
        smoothed = create(model->problem, model->budget, counted, error);
    }
    if (smoothed) {
        smoothed->smoothed = smoothed;
        nadir_model_lift(smoothed, smoothed->start);
    }
    return model->smoothed = smoothed;
}

void nadir_model_lift(nadir_model *smoothed, double *x) {
    size_t count = smoothed->facts.size - smoothed->layout.size;
    double *kinks = x + smoothed->layout.size;
    const nadir_index *slots = smoothed->row_slots + smoothed->layout.rows;
    memset(kinks, 0, count * sizeof *kinks);
    for (size_t depth = 0; depth < smoothed->kink_depth; depth++) { /* Each round settles one level of nesting. */
        nadir_sweep_begin(smoothed, x);
        nadir_sweep_sums(smoothed, NADIR_ROW_PART);
        nadir_sweep_outer(smoothed, NADIR_ROW_PART, NADIR_VALUE_PROGRAM);
        for (size_t k = 0; k < count; k++) {
            bool above = isinf(smoothed->facts.row_upper[smoothed->layout.rows + 2 * k]);
            kinks[k] -= nadir_apply(above ? NADIR_MIN : NADIR_MAX, smoothed->values[slots[2 * k]],
                                    smoothed->values[slots[2 * k + 1]]);
            kinks[k] = isfinite(kinks[k]) ? kinks[k] : 0;
        }
    }
}

/* ---- In the user's sign ---- */

double nadir_evaluate(nadir_model *model, const double *point, double *gradient, double *rows) {
    const nadir_facts *facts = &model->facts;
    double value = gradient ? nadir_model_gradient(model, point, gradient) : nadir_model_value(model, point);
    for (size_t k = 0; gradient && facts->sign < 0 && k < facts->size; k++) {
        gradient[k] = 0 - gradient[k];
    }
    if (rows) {
        nadir_model_rows(model, point, rows);
    }
    return facts->sign * value + facts->constant;
}

static void list_both_triangles(const nadir_sparse *lower, nadir_matrix *matrix, nadir_arena *arena) {
    size_t room = 2 * nadir_sparse_count(lower);
    int32_t *rows = NADIR_TAKE(arena, int32_t, room);
    int32_t *columns = NADIR_TAKE(arena, int32_t, room);
    double *values = NADIR_TAKE(arena, double, room);
    *matrix = (nadir_matrix){lower->rows, lower->columns, values, true, 0, rows, columns};
    for (nadir_index row = 0; !arena->failed && (size_t)row < lower->rows; row++) {
        for (nadir_index at = lower->starts[row]; at < lower->starts[row + 1]; at++) {
            nadir_index pair[2] = {row, lower->indices[at]};
            for (int mirror = 0; lower->values[at] != 0 && mirror < (row == pair[1] ? 1 : 2); mirror++) {
                rows[matrix->count] = pair[mirror];
                columns[matrix->count] = pair[!mirror];
                values[matrix->count++] = lower->values[at];
            }
        }
    }
}

bool nadir_evaluate_hessian(nadir_model *model, const double *point, nadir_matrix *hessian, nadir_error *error) {
    enum { LARGEST_ALWAYS_DENSE = 100 };
    size_t size = model->facts.size;
    if (!nadir_model_prepare(model, NADIR_NEED_HESSIAN, error)) {
        return false;
    }
    /* Both triangles, at three numbers an entry, against size^2 numbers. */
    bool dense = size <= LARGEST_ALWAYS_DENSE || 6 * model->hessian.cost.sparse_entries >= (double)size * (double)size;
    if (!nadir_model_prepare(model, dense ? NADIR_NEED_DENSE_HESSIAN : NADIR_NEED_SPARSE_HESSIAN, error)) {
        return false;
    }
    nadir_model_hessian(model, point, &(nadir_weights){.objective = model->facts.sign}, NADIR_EXACT_HESSIAN);
    nadir_arena *arena = &model->hessian_arena;
    nadir_arena_clear(arena);
    if (dense) {
        double *values = NADIR_TAKE(arena, double, size *size);
        if (values) {
            nadir_model_hessian_dense(model, values);
        }
        *hessian = (nadir_matrix){.rows = size, .columns = size, .values = values};
    } else {
        list_both_triangles(nadir_model_hessian_sparse(model), hessian, arena);
    }
    return !arena->failed || nadir_arena_report(arena, error);
}
