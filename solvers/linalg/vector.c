#include "linalg/vector.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* Independent partial sums, which the compiler keeps in vector registers. */
enum { LANES = 16 };

/* The widest instructions are chosen when the library loads. ThreadSanitizer cannot run that choice.
 * Only static functions take this, since GCC would export any other. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif

static inline __attribute__((always_inline)) double add_lanes(double lanes[LANES]) {
#pragma GCC unroll 4
    for (size_t k = 0; k < LANES / 4; k++) {
        lanes[k] = (lanes[k] + lanes[k + 8]) + (lanes[k + 4] + lanes[k + 12]);
    }
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

static inline __attribute__((always_inline)) double sum_products(size_t n, bool weighted, const double *weights,
                                                                 const double *x, const double *y) {
    double sum = 0;
    size_t i = 0;
    if (n >= LANES) {
        double lanes[LANES] = {0};
        for (; i + LANES <= n; i += LANES) {
#pragma GCC unroll 16
            for (size_t k = 0; k < LANES; k++) {
                lanes[k] += (weighted ? weights[i + k] * x[i + k] : x[i + k]) * y[i + k];
            }
        }
        sum = add_lanes(lanes);
    }
    for (; i < n; i++) {
        sum += (weighted ? weights[i] * x[i] : x[i]) * y[i];
    }
    return sum;
}

VECTORIZED static double dot(size_t n, const double *weights, const double *x, const double *y) {
    return weights ? sum_products(n, true, weights, x, y) : sum_products(n, false, NULL, x, y);
}

double nadir_dot(size_t n, const double *x, const double *y) {
    return dot(n, NULL, x, y);
}

double nadir_weighted_dot(size_t n, const double *weights, const double *x, const double *y) {
    return dot(n, weights, x, y);
}

double nadir_norm(size_t n, const double *x) {
    double square = nadir_dot(n, x, x);
    if (isnan(square) || (square > 0x1p-900 && square < INFINITY)) {
        return sqrt(square);
    }
    double largest = nadir_max_norm(n, x);
    if (largest == 0 || isinf(largest)) {
        return largest;
    }
    square = 0;
    for (size_t i = 0; i < n; i++) {
        square += (x[i] / largest) * (x[i] / largest);
    }
    return largest * sqrt(square);
}

VECTORIZED static double max_norm(size_t n, const double *x) {
    double lanes[LANES] = {0}, largest = 0;
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
#pragma omp simd
        for (size_t k = 0; k < LANES; k++) {
            lanes[k] = nadir_max(fabs(x[i + k]), lanes[k]);
        }
    }
    for (size_t k = 0; k < LANES && i > 0; k++) {
        largest = nadir_max(lanes[k], largest);
    }
    for (; i < n; i++) {
        largest = nadir_max(fabs(x[i]), largest);
    }
    return largest;
}

double nadir_max_norm(size_t n, const double *x) {
    return max_norm(n, x);
}

bool nadir_all_finite(size_t n, const double *x) {
    if (isfinite(nadir_dot(n, x, x))) {
        return true;
    }
    for (size_t i = 0; i < n; i++) {
        if (!isfinite(x[i])) {
            return false;
        }
    }
    return true;
}

void nadir_fill(size_t n, double value, double *y) {
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        y[i] = value;
    }
}

void nadir_copy(size_t n, const double *x, double *y) {
    memcpy(y, x, n * sizeof *x);
}

VECTORIZED static void scale(size_t n, double a, const double *x, double *y) {
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        y[i] = a * x[i];
    }
}

void nadir_scale(size_t n, double a, const double *x, double *y) {
    scale(n, a, x, y);
}

void nadir_add_scaled(size_t n, double a, const double *x, double *y) {
    nadir_combine(n, y, a, x, y);
}

VECTORIZED static void combine(size_t n, const double *x, double a, const double *y, double *sum) {
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        sum[i] = x[i] + a * y[i];
    }
}

void nadir_combine(size_t n, const double *x, double a, const double *y, double *sum) {
    combine(n, x, a, y, sum);
}

void nadir_multiply_entries(size_t n, const double *x, const double *y, double *product) {
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        product[i] = x[i] * y[i];
    }
}

/* One loop, so that all three vectors stream from memory together. */
VECTORIZED static double add_scaled_then_dot(size_t n, double a, const double *restrict x, double *restrict y,
                                             const double *restrict z) {
    const size_t ahead = 512; /* A page: the processor's own prefetching stops at the end of one. */
    const size_t uncached = 1 << 14;
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        for (size_t k = 0; k < LANES && n >= uncached && i + ahead + LANES <= n; k += 8) {
            __builtin_prefetch(x + i + ahead + k);
            __builtin_prefetch(y + i + ahead + k);
            __builtin_prefetch(z + i + ahead + k);
        }
#pragma GCC unroll 16
        for (size_t k = 0; k < LANES; k++) {
            y[i + k] += a * x[i + k];
            lanes[k] += y[i + k] * z[i + k];
        }
    }
    for (; i < n; i++) {
        y[i] += a * x[i];
        sum += y[i] * z[i];
    }
    return add_lanes(lanes) + sum;
}

double nadir_add_scaled_then_dot(size_t n, double a, const double *x, double *y, const double *z) {
    return add_scaled_then_dot(n, a, x, y, z);
}

void nadir_zero_where(size_t n, const bool *chosen, double *y) {
    for (size_t i = 0; i < n; i++) {
        uint64_t bits = 0; /* Masking the bits spares a branch that cannot be predicted. */
        memcpy(&bits, y + i, sizeof bits);
        bits &= (uint64_t)chosen[i] - 1;
        memcpy(y + i, &bits, sizeof bits);
    }
}

double nadir_sum_of_sizes(size_t n, const double *x) {
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        sum += fabs(x[i]);
    }
    return sum;
}
