/* Triangular solves, in ldl->work and in the order of elimination. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "core/budget.h"
#include "linalg/ldl_private.h"
#include "linalg/vector.h"

enum { ENTRIES_BETWEEN_CHECKS = 1 << 24 }; /* About 10 ms, at the speed of memory. */

/* Looks at the budget in the panels that hold a multiple of that many entries. */
static bool is_interrupted_at(nadir_ldl *ldl, const nadir_ldl_node *node) {
    bool interrupted = node->values / ENTRIES_BETWEEN_CHECKS != node[1].values / ENTRIES_BETWEEN_CHECKS &&
                       nadir_budget_is_spent(ldl->budget);
    if (interrupted) {
        nadir_fill((size_t)ldl->size, NAN, ldl->work);
    }
    return interrupted;
}

enum { LOOP_ENTRIES = 96 }; /* Measured: below this many, plain loops beat a call of BLAS. */

/* The rows of a panel below its own columns. */
typedef struct {
    const double *values;
    int height, width, stride;
} lower_part;

/* below = part own */
static void multiply_down(lower_part part, const double *own, double *below) {
    memset(below, 0, (size_t)part.height * sizeof *below);
    if (part.height * part.width >= LOOP_ENTRIES) {
        cblas_dgemv(CblasColMajor, CblasNoTrans, part.height, part.width, 1, part.values, part.stride, own, 1, 1, below,
                    1);
        return;
    }
    for (int j = 0; j < part.width; j++) {
#pragma omp simd
        for (int i = 0; i < part.height; i++) {
            below[i] += part.values[j * part.stride + i] * own[j];
        }
    }
}

/* own -= part' below */
static void subtract_up(lower_part part, const double *below, double *own) {
    if (part.height * part.width >= LOOP_ENTRIES) {
        cblas_dgemv(CblasColMajor, CblasTrans, part.height, part.width, -1, part.values, part.stride, below, 1, 1, own,
                    1);
        return;
    }
    for (int j = 0; j < part.width; j++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int i = 0; i < part.height; i++) {
            sum += part.values[j * part.stride + i] * below[i];
        }
        own[j] -= sum;
    }
}

static inline __attribute__((always_inline)) void scatter(const double *values, const nadir_index *rows, double entry,
                                                          double *x, size_t length) {
#pragma GCC unroll 7
    for (size_t k = 0; k < length; k++) {
        x[rows[k]] -= values[k] * entry;
    }
}

/* Farthest first: the entry that was found last is then needed last. */
static inline __attribute__((always_inline)) void gather(const double *values, const nadir_index *rows, const double *x,
                                                         double *entry, size_t length) {
#pragma GCC unroll 7
    for (size_t k = length; k > 0; k--) {
        *entry -= values[k - 1] * x[rows[k - 1]];
    }
}

enum { LONG_RUN = 32 };

/* Columns of one length lie side by side, so the choice of loop is made once for each such run. Under a dense row they
 * all end in one entry, which is summed apart: through memory, each subtraction would wait for the last. */
static inline __attribute__((always_inline)) void forward_run(const nadir_ldl *ldl, size_t step, size_t end,
                                                              size_t length) {
    const double *values = ldl->values + ldl->nodes[step].rows + 1, *inverses = ldl->inverses;
    const nadir_index *rows = ldl->rows + ldl->nodes[step].rows + 1, dense = ldl->rows[ldl->nodes[end].rows - 1];
    double *x = ldl->work;
    if (length > 0 && end - step >= LONG_RUN && rows[length - 1] == dense) {
        double sum = 0;
        for (; step < end && rows[length - 1] == dense; step++, values += length + 1, rows += length + 1) {
            double entry = x[step];
            x[step] = entry * inverses[step];
            scatter(values, rows, entry, x, length - 1);
            sum += values[length - 1] * entry;
        }
        x[dense] -= sum;
    }
    for (; step < end; step++, values += length + 1, rows += length + 1) {
        double entry = x[step];
        x[step] = entry * inverses[step];
        scatter(values, rows, entry, x, length);
    }
}

static inline __attribute__((always_inline)) void backward_run(const nadir_ldl *ldl, size_t first, size_t step,
                                                               size_t length) {
    const double *values = ldl->values + ldl->nodes[step].rows;
    const nadir_index *rows = ldl->rows + ldl->nodes[step].rows;
    for (double *x = ldl->work; step-- > first; values -= length + 1, rows -= length + 1) {
        double entry = x[step];
        gather(values - length, rows - length, x, &entry, length);
        x[step] = entry;
    }
}

/* work = inverse(L D) P right */
static void solve_forward(nadir_ldl *ldl, const double *right) {
    double *x = ldl->work, *below = ldl->product;
    for (nadir_index step = 0; step < ldl->size; step++) {
        x[step] = right[ldl->ordering.order[step]];
    }
    for (const nadir_index *run = ldl->runs; *run < ldl->ordering.light; run++) {
        size_t length = (size_t)ldl->ordering.count[*run] - 1;
        NADIR_LDL_WITH_LENGTH(length, forward_run, ldl, (size_t)run[0], (size_t)run[1])
    }
    for (const nadir_ldl_node *node = ldl->nodes + ldl->ordering.light;
         node->first < ldl->size && !is_interrupted_at(ldl, node); node++) {
        int width = node[1].first - node->first, height = (int)(node[1].rows - node->rows);
        const double *values = ldl->values + node->values;
        double *own = x + node->first;
        for (int j = 0; j < width; j++) {
            const double *column = values + (size_t)j * (size_t)height;
            double entry = own[j];
#pragma omp simd
            for (int i = j + 1; i < width; i++) {
                own[i] -= column[i] * entry;
            }
        }
        multiply_down((lower_part){values + width, height - width, width, height}, own, below);
        for (int i = width; i < height; i++) {
            x[ldl->rows[node->rows + (uint32_t)i]] -= below[i - width];
        }
    }
    size_t light = (size_t)ldl->ordering.light;
    nadir_multiply_entries((size_t)ldl->size - light, x + light, ldl->inverses + light, x + light);
}

/* solution = P' inverse(L') work, with the columns of L from `end` on taken as those of the identity. */
static void solve_backward(nadir_ldl *ldl, nadir_index end, double *solution) {
    double *x = ldl->work, *below = ldl->product;
    for (const nadir_ldl_node *node = ldl->nodes + ldl->node_count; node > ldl->nodes + ldl->ordering.light;) {
        if ((--node)->first >= end) {
            continue;
        }
        if (is_interrupted_at(ldl, node)) {
            break;
        }
        int width = (node[1].first < end ? node[1].first : end) - node->first;
        int height = (int)(node[1].rows - node->rows);
        const double *values = ldl->values + node->values;
        double *own = x + node->first;
        for (int i = width; i < height; i++) {
            below[i - width] = x[ldl->rows[node->rows + (uint32_t)i]];
        }
        subtract_up((lower_part){values + width, height - width, width, height}, below, own);
        for (int j = width; j-- > 0;) {
            const double *column = values + (size_t)j * (size_t)height;
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int i = j + 1; i < width; i++) {
                sum += column[i] * own[i];
            }
            own[j] -= sum;
        }
    }
    for (const nadir_index *run = ldl->runs + ldl->run_count; run-- > ldl->runs;) {
        size_t length = (size_t)ldl->ordering.count[*run] - 1;
        NADIR_LDL_WITH_LENGTH(length, backward_run, ldl, (size_t)run[0], (size_t)(end < run[1] ? end : run[1]))
    }
    for (nadir_index row = 0; row < ldl->size; row++) {
        solution[row] = x[ldl->ordering.step[row]];
    }
}

void nadir_ldl_solve(nadir_ldl *ldl, const double *right, double *solution) {
    solve_forward(ldl, right);
    solve_backward(ldl, ldl->size, solution);
}

double nadir_ldl_inverse_form(nadir_ldl *ldl, const double *vector) {
    solve_forward(ldl, vector);
    return nadir_weighted_dot((size_t)ldl->size, ldl->pivots, ldl->work, ldl->work);
}

double nadir_ldl_negative_curvature(nadir_ldl *ldl, double *direction) {
    memset(ldl->work, 0, (size_t)ldl->size * sizeof *ldl->work);
    ldl->work[ldl->broken] = 1;
    solve_backward(ldl, ldl->broken, direction);
    for (nadir_index row = 0; row < ldl->size; row++) {
        if (!isfinite(direction[row])) {
            return NAN;
        }
    }
    return ldl->pivots[ldl->broken];
}
