/* Dense matrices, column-major: plain loops when they are tiny, OpenBLAS otherwise.
 * Whatever takes cubic time works in slices and asks the budget between them. */
#ifndef NADIR_LINALG_DENSE_H
#define NADIR_LINALG_DENSE_H

#include "core/error.h"

/* product = A x, from the lower triangle of the symmetric n x n matrix. */
void nadir_dense_multiply_symmetric(size_t n, const double *matrix, const double *x, double *product);

/* A = L L', in the lower triangle; the upper one is scratch. It breaks down at the first pivot that is not positive and
 * finite, whose index goes to `column`; the leading block before it is then factored, and the pivot's row holds its
 * part of L. */
NADIR_MUST_CHECK nadir_outcome nadir_dense_cholesky(size_t n, double *matrix, const nadir_budget *budget,
                                                    size_t *column);

/* x = L^-1 x and x = L'^-1 x, for the leading n x n block of a factor whose columns are `stride` apart. */
void nadir_dense_solve_lower(size_t n, const double *factor, size_t stride, double *x);
void nadir_dense_solve_transposed(size_t n, const double *factor, size_t stride, double *x);

#endif
