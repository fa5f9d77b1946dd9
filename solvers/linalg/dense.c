#include "linalg/dense.h"

#include <cblas.h>
#include <math.h>

#include "core/budget.h"
#include "linalg/vector.h"

enum {
    TINY = 24,        /* Up to this order, loops beat the library's calling cost. */
    WIDE_PANEL = 256, /* Columns factored together, at the outer and the inner level. */
    NARROW_PANEL = 16,
    SLICE_ROWS = 2048, /* A panel is updated by products of this height and depth: a gigaflop each. */
    SLICE_DEPTH = 1024,
    WORTH_SHARING = 4000000, /* Multiplications. */
};

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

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

/* The rows from `top` to `bottom` of a panel, less the product of some columns to its left with their own top rows. */
typedef struct {
    const double *left;
    double *panel;
    size_t stride, depth, first, width, top, bottom, slice;
} update;

static void update_slice(void *data, size_t index) {
    const update *u = data;
    size_t top = u->top + index * u->slice, height = smaller(u->slice, u->bottom - top);
    int stride = (int)u->stride, width = (int)u->width, depth = (int)u->depth;
    if (top == u->first && u->width > NARROW_PANEL) {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, width, depth, -1, u->left + top, stride, 1, u->panel + top,
                    stride);
        top += u->width;
        height -= u->width;
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, (int)height, width, depth, -1, u->left + top, stride,
                u->left + u->first, stride, 1, u->panel + top, stride);
}

/* Subtracts, from the `width` columns at `first`, the contribution of all the columns before them. */
static bool update_panel(size_t rows, size_t first, size_t width, double *matrix, size_t stride,
                         const nadir_budget *budget) {
    update u = {.panel = matrix + first * stride, .stride = stride, .first = first, .width = width};
    for (size_t from = 0; from < first; from += u.depth) {
        u.left = matrix + from * stride;
        u.depth = smaller(first - from, SLICE_DEPTH);
        for (u.top = first; u.top < rows; u.top = u.bottom) {
            u.bottom = smaller(u.top + SLICE_ROWS, rows);
            size_t height = u.bottom - u.top, tasks = height > 4 * (size_t)WIDE_PANEL ? 4 : 2;
            if (height * width * u.depth < WORTH_SHARING || height < 2 * width) {
                u.slice = height;
                update_slice(&u, 0);
            } else if (nadir_budget_is_spent(budget)) {
                return false;
            } else {
                u.slice = (height + tasks - 1) / tasks;
                nadir_budget_share(budget, tasks, update_slice, &u);
            }
        }
    }
    return true;
}

/* Left-looking, by panels of `width` columns, each of which is factored in the same way with narrower ones. */
static nadir_outcome factor_panels(size_t rows, size_t n, double *matrix, size_t stride, size_t width,
                                   const nadir_budget *budget, size_t *column) {
    for (size_t first = 0; first < n; first += width) {
        size_t count = smaller(n - first, width), done = 0;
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
