#include "linalg/qr.h"

#include <cblas.h>

#include "linalg/vector.h"

/* LAPACK's QR factorisation of a triangle on top of a rectangle. */
void dtpqrt_(const int *m, const int *n, const int *l, const int *nb, double *a, const int *lda, double *b,
             const int *ldb, double *t, const int *ldt, double *work, int *info);

enum { BLOCK = 16 };

nadir_qr nadir_qr_create(size_t columns, nadir_arena *arena) {
    return (nadir_qr){.columns = columns,
                      .panel = NADIR_TAKE(arena, double, NADIR_QR_PANEL *columns),
                      .work = NADIR_TAKE(arena, double, 2 * columns * BLOCK)};
}

void nadir_qr_absorb(const nadir_qr *qr, size_t rows, double *triangle) {
    int m = (int)rows, n = (int)qr->columns, block = n < BLOCK ? n : BLOCK, stride = NADIR_QR_PANEL, none = 0, info = 0;
    dtpqrt_(&m, &n, &none, &block, triangle, &n, qr->panel, &stride, qr->work, &block, qr->work + qr->columns * BLOCK,
            &info);
}

void nadir_qr_multiply_normal(size_t n, const double *triangle, const double *x, double *product) {
    nadir_copy(n, x, product);
    cblas_dtrmv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)n, triangle, (int)n, product, 1);
    cblas_dtrmv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)n, triangle, (int)n, product, 1);
}
