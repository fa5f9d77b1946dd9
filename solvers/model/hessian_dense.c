/* T'MT + Q of hessian.c as a dense matrix. The slopes of long inner sums go to BLAS, a panel of rows at a time. */
#include <cblas.h>
#include <string.h>

#include "core/budget.h"
#include "model/evaluation.h"

enum { TILE = 32 };

/* Each task has two panels and, if there are several tasks, a matrix of its own to add to. */
static size_t task_room(const nadir_model *model) {
    size_t size = model->facts.size;
    return 2 * model->hessian.panel_rows * size + (model->hessian.panel_tasks > 1 ? size * size : 0);
}

void nadir_build_dense_hessian(nadir_builder *builder) {
    nadir_model *model = builder->model;
    size_t size = model->facts.size;
    /* Several matrices only where the sums far outnumber their rows, so that adding them up costs next to nothing. */
    bool tall =
        model->hessian.panel_rows > 0 && model->inner_sums.count > 4 * (size + model->hessian.panel_rows) * NADIR_TASKS;
    model->hessian.panel_tasks = tall ? NADIR_TASKS : 1;
    model->hessian.panels = NADIR_NEW(builder, builder->kept, double, model->hessian.panel_tasks *task_room(model));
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
static void add_panel(const nadir_model *model, const nadir_index *slots, size_t count, double *slopes,
                      double *halves) {
    size_t size = model->facts.size;
    bool squares = are_squares(model, slots, count);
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

typedef struct {
    const nadir_model *model;
    double *matrix;
    size_t first, sums_per_task;
} panel_round;

static double *task_matrix(const panel_round *round, size_t task) {
    const nadir_hessian *hessian = &round->model->hessian;
    size_t past_panels = task * task_room(round->model) + 2 * hessian->panel_rows * round->model->facts.size;
    return hessian->panel_tasks > 1 ? hessian->panels + past_panels : round->matrix;
}

static void add_panels(void *data, size_t task) {
    const panel_round *round = data;
    const nadir_model *model = round->model;
    size_t rows = model->hessian.panel_rows;
    size_t first = round->first + task * round->sums_per_task;
    for (size_t end = first + round->sums_per_task; first < end && first < model->inner_sums.count; first += rows) {
        size_t left = model->inner_sums.count - first;
        add_panel(model, model->inner_sums.items + first, left < rows ? left : rows,
                  model->hessian.panels + task * task_room(model), task_matrix(round, task));
    }
}

static void add_inner_sums(nadir_model *model, double *matrix) {
    const size_t flops_per_task = 1 << 24;
    size_t size = model->facts.size;
    size_t tasks = model->hessian.panel_tasks;
    size_t per_sum = (size + 20) * (size + 20); /* As flops, with the cost of filling the row. */
    size_t rows = model->hessian.panel_rows;
    panel_round round = {model, matrix, 0, rows * (1 + flops_per_task / (rows * per_sum))};
    for (size_t task = 0; tasks > 1 && task < tasks; task++) {
        memset(task_matrix(&round, task), 0, size * size * sizeof *matrix);
    }
    model->interrupted = false;
    model->unchecked_work = 0;
    for (; round.first < model->inner_sums.count; round.first += tasks * round.sums_per_task) {
        if (nadir_sweep_is_interrupted(model, round.first > 0 ? tasks * round.sums_per_task * per_sum : 0)) {
            nadir_fill_with_nan(matrix, size * size);
            return;
        }
        nadir_budget_share(model->budget, tasks, add_panels, &round);
    }
    for (size_t task = 0; tasks > 1 && task < tasks; task++) {
        cblas_daxpy((int)(size * size), 1, task_matrix(&round, task), 1, matrix, 1);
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
