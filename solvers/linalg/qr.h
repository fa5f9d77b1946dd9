/* The triangle R of a tall matrix's QR factorisation, built from a panel of rows at a time. Q is never kept. */
#ifndef NADIR_LINALG_QR_H
#define NADIR_LINALG_QR_H

#include "core/arena.h"

enum { NADIR_QR_PANEL = 128 };

typedef struct {
    size_t columns;
    double *panel; /* NADIR_QR_PANEL x columns, column-major: the caller writes rows here. */
    double *work;
} nadir_qr;

nadir_qr nadir_qr_create(size_t columns, nadir_arena *arena);

/* Replaces the upper `triangle` R by that of R stacked on the panel's first `rows` rows, which it overwrites. */
void nadir_qr_absorb(const nadir_qr *qr, size_t rows, double *triangle);

/* product = R'R x */
void nadir_qr_multiply_normal(size_t n, const double *triangle, const double *x, double *product);

#endif
