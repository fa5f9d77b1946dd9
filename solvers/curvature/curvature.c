#include "curvature/curvature.h"

#include <math.h>
#include <string.h>

#include "linalg/dense.h"
#include "linalg/vector.h"

/* Up to this many variables, looking for sparsity costs more than it saves. */
enum { ALWAYS_DENSE = 40 };

nadir_curvature *nadir_curvature_of(nadir_run *run) {
    if (run->curvature) {
        return run->curvature;
    }
    size_t n = run->size;
    nadir_curvature *curvature = NADIR_TAKE(run->arena, nadir_curvature, 1);
    if (!curvature || !nadir_run_prepare(run, NADIR_NEED_HESSIAN)) {
        return NULL;
    }
    *curvature = (nadir_curvature){.run = run,
                                   .diagonal = NADIR_TAKE(run->arena, double, n),
                                   .held = NADIR_ZEROED(run->arena, bool, n),
                                   .free_count = n,
                                   .x = NADIR_TAKE(run->arena, double, n),
                                   .addition = NADIR_TAKE(run->arena, double, n),
                                   .scratch = NADIR_TAKE(run->arena, double, n)};
    if (n <= ALWAYS_DENSE) {
        curvature->planned = true;
        curvature->factor_form = NADIR_FORM_DENSE;
        if (!nadir_curvature_must_factor(curvature)) {
            return NULL;
        }
    }
    return run->arena->failed ? NULL : (run->curvature = curvature);
}

/* Reads the Hessian that the model has evaluated, in the current form. */
void nadir_curvature_read(nadir_curvature *curvature) {
    nadir_model *model = curvature->run->model;
    size_t n = curvature->run->size;
    if (curvature->matrix) {
        nadir_model_hessian_dense(model, curvature->matrix);
        for (size_t i = 0; i < n; i++) {
            curvature->diagonal[i] = curvature->matrix[i * (n + 1)];
        }
    } else if (curvature->form == NADIR_FORM_SPARSE) {
        curvature->sparse = nadir_model_hessian_sparse(model);
        for (size_t i = 0; i < n; i++) {
            curvature->diagonal[i] = curvature->sparse->values[curvature->sparse->starts[i + 1] - 1];
        }
    } else {
        nadir_model_hessian_diagonal(model, curvature->diagonal);
    }
    curvature->finite = nadir_all_finite(n, curvature->diagonal);
}

/* Curvature can be infinite where the slope is not, as that of x^1.5 is at 0. It is then taken next to the point. */
static void evaluate_nearby(nadir_curvature *curvature) {
    nadir_run *run = curvature->run;
    double *nearby = curvature->scratch;
    for (size_t i = 0; i < run->size; i++) {
        double x = curvature->x[i], nudge = 1e-12 * (x == 0 ? 1 : fabs(x));
        nearby[i] = nadir_max(x + nudge <= run->facts->upper[i] ? x + nudge : x - nudge, run->facts->lower[i]);
    }
    nadir_run_hessian(run, nearby, NULL, curvature->kind);
    nadir_curvature_read(curvature);
}

void nadir_curvature_update(nadir_curvature *curvature, const double *x, nadir_hessian_kind kind) {
    nadir_run *run = curvature->run;
    size_t n = run->size;
    bool constant = run->facts->degree <= 2;
    kind = constant ? NADIR_EXACT_HESSIAN : kind;
    bool orthogonal = curvature->wants_orthogonal && (constant || kind == NADIR_GAUSS_NEWTON);
    if (curvature->evaluation > 0 && curvature->evaluation == run->hessians && kind == curvature->kind &&
        orthogonal == curvature->orthogonal && (constant || memcmp(x, curvature->x, n * sizeof *x) == 0)) {
        return;
    }
    if (x != curvature->x) {
        nadir_copy(n, x, curvature->x);
    }
    curvature->kind = kind;
    curvature->orthogonal = orthogonal;
    curvature->factored = false;
    if (orthogonal) {
        nadir_curvature_triangularize(curvature);
    } else {
        nadir_run_hessian(run, x, NULL, kind);
        nadir_curvature_read(curvature);
        if (!curvature->finite) {
            evaluate_nearby(curvature);
        }
    }
    if (!curvature->finite) {
        nadir_fill(n, 0, curvature->diagonal);
    }
    curvature->evaluation = run->hessians;
}

void nadir_curvature_hold(nadir_curvature *curvature, const bool *held) {
    size_t n = curvature->run->size;
    if (held ? memcmp(held, curvature->held, n * sizeof *held) == 0 : curvature->free_count == n) {
        return;
    }
    size_t count = n;
    for (size_t i = 0; i < n; i++) {
        curvature->held[i] = held && held[i];
        count -= curvature->held[i];
    }
    curvature->free_count = count;
    curvature->factored = false;
}

void nadir_curvature_mask(const nadir_curvature *curvature, double *vector) {
    if (curvature->free_count < curvature->run->size) {
        nadir_zero_where(curvature->run->size, curvature->held, vector);
    }
}

/* Terms in many variables give a matrix far larger than they are, and the model's loops are vectorised. */
static bool is_cheaper_unassembled(const nadir_curvature *curvature) {
    return nadir_model_hessian_cost(curvature->run->model)->product_work <
           4 * (double)nadir_sparse_count(curvature->sparse);
}

void nadir_curvature_multiply(nadir_curvature *curvature, const double *vector, double *product) {
    size_t n = curvature->run->size;
    if (!curvature->finite) {
        nadir_fill(n, 0, product);
    } else if (curvature->orthogonal) {
        nadir_qr_multiply_normal(n, curvature->matrix, vector, product);
    } else if (curvature->matrix) {
        nadir_dense_multiply_symmetric(n, curvature->matrix, vector, product);
    } else if (curvature->form == NADIR_FORM_SPARSE && !is_cheaper_unassembled(curvature)) {
        nadir_sparse_multiply_symmetric(curvature->sparse, vector, product);
    } else {
        nadir_model_hessian_product(curvature->run->model, vector, product);
    }
}
