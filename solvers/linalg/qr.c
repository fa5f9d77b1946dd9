#include "linalg/qr.h"

#include <cblas.h>
#include <math.h>

#include "linalg/vector.h"

/* LAPACK's QR factorisation of a triangle on top of a rectangle. */
void dtpqrt_(const int *m, const int *n, const int *l, const int *nb, double *a, const int *lda, double *b,
             const int *ldb, double *t, const int *ldt, double *work, int *info);

enum { BLOCK = 16, FEW_COLUMNS = 48 /* Up to here, loops beat LAPACK's many small calls. */ };

nadir_qr nadir_qr_create(size_t columns, nadir_arena *arena) {
    return (nadir_qr){.columns = columns,
                      .panel = NADIR_TAKE(arena, double, NADIR_QR_PANEL *columns),
                      .work = NADIR_TAKE(arena, double, 2 * columns * BLOCK)};
}

/* Householder reflections I - tau (1, v)(1, v)', each of which clears a column of the panel into the diagonal. */
static void reflect_columns(size_t rows, size_t n, double *panel, double *triangle) {
    for (size_t j = 0; j < n; j++) {
        double *v = panel + j * NADIR_QR_PANEL, below = nadir_norm(rows, v), corner = triangle[j * (n + 1)];
        if (below < 0x1p-1000) { /* Its reciprocal would overflow. */
            continue;
        }
        double diagonal = -copysign(hypot(corner, below), corner), tau = 1 - corner / diagonal;
        nadir_scale(rows, 1 / (corner - diagonal), v, v);
        triangle[j * (n + 1)] = diagonal;
        for (size_t k = j + 1; k < n; k++) {
            double *column = panel + k * NADIR_QR_PANEL,
                   share = tau * (triangle[j + k * n] + nadir_dot(rows, v, column));
            triangle[j + k * n] -= share;
            nadir_add_scaled(rows, -share, v, column);
        }
    }
}

void nadir_qr_absorb(const nadir_qr *qr, size_t rows, double *triangle) {
    if (qr->columns <= FEW_COLUMNS) {
        reflect_columns(rows, qr->columns, qr->panel, triangle);
        return;
    }
    int m = (int)rows, n = (int)qr->columns, block = BLOCK, stride = NADIR_QR_PANEL, none = 0, info = 0;
    dtpqrt_(&m, &n, &none, &block, triangle, &n, qr->panel, &stride, qr->work, &block, qr->work + qr->columns * BLOCK,
            &info);
}

void nadir_qr_multiply_normal(size_t n, const double *triangle, const double *x, double *product) {
    nadir_copy(n, x, product);
    cblas_dtrmv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)n, triangle, (int)n, product, 1);
    cblas_dtrmv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)n, triangle, (int)n, product, 1);
}
