#include "linalg/dense.h"

#include <cblas.h>
#include <math.h>

#include "core/budget.h"
#include "linalg/vector.h"

enum {
    TINY = 24,        /* Up to this order, loops beat the library's calling cost. */
    WIDE_PANEL = 256, /* Columns factored together, at the outer and the inner level. */
    NARROW_PANEL = 16,
    SLICE_ROWS = 1024, /* A panel is updated by products of this height and depth: half a gigaflop each. */
    SLICE_DEPTH = 1024,
};

void nadir_dense_multiply_symmetric(size_t n, const double *matrix, const double *x, double *product) {
    if (n > TINY) {
        cblas_dsymv(CblasColMajor, CblasLower, (int)n, 1, matrix, (int)n, x, 1, 0, product, 1);
        return;
    }
    nadir_fill(n, 0, product);
    for (size_t j = 0; j < n; j++) {
        const double *column = matrix + j * n;
        double sum = column[j] * x[j];
        for (size_t i = j + 1; i < n; i++) {
            sum += column[i] * x[i];
            product[i] += column[i] * x[j];
        }
        product[j] += sum;
    }
}

/* Factors the first n columns of a matrix with `rows` rows. Returns how many pivots were positive. */
static size_t factor_columns(size_t rows, size_t n, double *matrix, size_t stride) {
    for (size_t j = 0; j < n; j++) {
        double *column = matrix + j * stride;
        if (!(column[j] > 0 && column[j] < INFINITY)) {
            return j;
        }
        column[j] = sqrt(column[j]);
        double inverse = 1 / column[j];
#pragma omp simd
        for (size_t i = j + 1; i < rows; i++) {
            column[i] *= inverse;
        }
        for (size_t k = j + 1; k < n; k++) {
            double *later = matrix + k * stride, factor = column[k];
#pragma omp simd
            for (size_t i = k; i < rows; i++) {
                later[i] -= factor * column[i];
            }
        }
    }
    return n;
}

/* Subtracts, from the `width` columns at `first`, the contribution of all the columns before them. */
static bool update_panel(size_t rows, size_t first, size_t width, double *matrix, size_t stride,
                         const nadir_budget *budget) {
    for (size_t from = 0; from < first; from += SLICE_DEPTH) {
        int depth = (int)(first - from < SLICE_DEPTH ? first - from : SLICE_DEPTH), lead = (int)stride;
        const double *left = matrix + from * stride;
        double *panel = matrix + first * stride;
        size_t top = first;
        if (width > NARROW_PANEL) {
            cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, (int)width, depth, -1, left + first, lead, 1,
                        panel + first, lead);
            top += width;
        }
        for (; top < rows; top += SLICE_ROWS) {
            if (width > NARROW_PANEL && nadir_budget_is_spent(budget)) {
                return false;
            }
            int height = (int)(rows - top < SLICE_ROWS ? rows - top : SLICE_ROWS);
            cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, height, (int)width, depth, -1, left + top, lead,
                        left + first, lead, 1, panel + top, lead);
        }
    }
    return true;
}

/* Left-looking, by panels of `width` columns, each of which is factored in the same way with narrower ones. */
static nadir_outcome factor_panels(size_t rows, size_t n, double *matrix, size_t stride, size_t width,
                                   const nadir_budget *budget, size_t *column) {
    for (size_t first = 0; first < n; first += width) {
        size_t count = n - first < width ? n - first : width, done = 0;
        double *corner = matrix + first * (stride + 1);
        if (!update_panel(rows, first, count, matrix, stride, budget)) {
            return NADIR_INTERRUPTED;
        }
        if (width == NARROW_PANEL) {
            done = factor_columns(rows - first, count, corner, stride);
        } else if (factor_panels(rows - first, count, corner, stride, width / 4, budget, &done) == NADIR_INTERRUPTED) {
            return NADIR_INTERRUPTED;
        }
        *column = first + done;
        if (done < count) {
            return NADIR_BREAKDOWN;
        }
    }
    return NADIR_DONE;
}

nadir_outcome nadir_dense_cholesky(size_t n, double *matrix, const nadir_budget *budget, size_t *column) {
    if (n > TINY) {
        return factor_panels(n, n, matrix, n, n > WIDE_PANEL ? WIDE_PANEL : NARROW_PANEL, budget, column);
    }
    *column = factor_columns(n, n, matrix, n);
    return *column == n ? NADIR_DONE : NADIR_BREAKDOWN;
}

void nadir_dense_solve_lower(size_t n, const double *factor, size_t stride, double *x) {
    if (n > TINY) {
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, (int)n, factor, (int)stride, x, 1);
        return;
    }
    for (size_t j = 0; j < n; j++) {
        const double *column = factor + j * stride;
        double entry = x[j] /= column[j];
        for (size_t i = j + 1; i < n; i++) {
            x[i] -= entry * column[i];
        }
    }
}

void nadir_dense_solve_transposed(size_t n, const double *factor, size_t stride, double *x) {
    if (n > TINY) {
        cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, (int)n, factor, (int)stride, x, 1);
        return;
    }
    for (size_t j = n; j-- > 0;) {
        const double *column = factor + j * stride;
        double sum = x[j];
        for (size_t i = j + 1; i < n; i++) {
            sum -= column[i] * x[i];
        }
        x[j] = sum / column[j];
    }
}
