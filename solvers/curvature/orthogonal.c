/* The Gauss-Newton matrix 2 J'J as R'R, without ever forming it. Solving with R' and R gives the seminormal equations;
 * each further iteration refines their solution, which makes them as accurate as a solve with Q (Bjorck 1987). */
#include <math.h>

#include "curvature/curvature.h"
#include "linalg/vector.h"

static size_t panel_rows(size_t first, size_t total) {
    return total - first < NADIR_QR_PANEL ? total - first : NADIR_QR_PANEL;
}

void nadir_curvature_triangularize(nadir_curvature *curvature) {
    nadir_run *run = curvature->run;
    size_t n = run->size, total = run->facts->residuals;
    double *triangle = curvature->matrix;
    run->hessians++;
    nadir_model_residuals(run->model, curvature->x, curvature->residuals);
    nadir_fill(n * n, 0, triangle);
    for (size_t first = 0; first < total && !nadir_budget_is_spent(run->budget); first += NADIR_QR_PANEL) {
        nadir_model_residual_panel(run->model, first, panel_rows(first, total), curvature->qr.panel, NADIR_QR_PANEL);
        nadir_qr_absorb(&curvature->qr, panel_rows(first, total), triangle);
    }
    nadir_scale(n * n, M_SQRT2, triangle, triangle);
    for (size_t j = 0; j < n; j++) {
        curvature->diagonal[j] = nadir_dot(j + 1, triangle + j * n, triangle + j * n);
    }
    curvature->finite = nadir_all_finite(n, curvature->diagonal);
}

/* Triangularises R stacked on the root of the addition (More 1978, section 3). Held columns become the identity's. */
nadir_outcome nadir_curvature_factor_orthogonal(nadir_curvature *curvature) {
    size_t n = curvature->run->size;
    double *factor = curvature->factor, *panel = curvature->qr.panel;
    for (size_t j = 0; j < n; j++) {
        if (curvature->held[j] || !curvature->finite) {
            nadir_fill(n, 0, factor + j * n);
        } else {
            nadir_copy(n, curvature->matrix + j * n, factor + j * n);
        }
        curvature->order[j] = j;
    }
    curvature->order_count = n;
    for (size_t first = 0; first < n; first += NADIR_QR_PANEL) {
        if (nadir_budget_is_spent(curvature->run->budget)) {
            return NADIR_INTERRUPTED;
        }
        size_t rows = panel_rows(first, n);
        for (size_t j = 0; j < n; j++) {
            nadir_fill(rows, 0, panel + j * NADIR_QR_PANEL);
        }
        for (size_t j = first; j < first + rows; j++) {
            panel[j - first + j * NADIR_QR_PANEL] = curvature->held[j] ? 1 : sqrt(curvature->addition[j]);
        }
        nadir_qr_absorb(&curvature->qr, rows, factor);
    }
    for (size_t j = 0; j < n; j++) {
        for (size_t i = j + 1; i < n; i++) {
            factor[i + j * n] = factor[j + i * n];
        }
    }
    return NADIR_DONE;
}
