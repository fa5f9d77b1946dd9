/* Presolve (Andersen and Andersen, Presolving in linear programming, 1995): takes from a linear or quadratic programme
 * the rows and columns whose part in the answer is plain, and puts them back into the answer of what is left.
 *
 * It proves nothing. It judges ties within rounding, so an answer must be checked on the original. */
#ifndef NADIR_PRESOLVE_PRESOLVE_H
#define NADIR_PRESOLVE_PRESOLVE_H

#include "core/arena.h"
#include "linalg/sparse.h"

/* Minimise costs'x + q(x) with lower <= (x, matrix x) <= upper, where q reads only the curved columns. Those all stay.
 */
typedef struct {
    nadir_sparse matrix;
    double *costs, *lower, *upper;
    const bool *curved;
} nadir_programme;

typedef struct nadir_history nadir_history;

typedef struct {
    nadir_programme left;       /* Its rows' entries are in no order, and `curved` is NULL. */
    const nadir_index *columns; /* For each of the original's, its number in that, or -1. Likewise: */
    const nadir_index *rows;
    const nadir_history *history;
} nadir_reduction;

/* A quick bound on the share of the rows and columns that a first round could remove. */
double nadir_presolve_prospect(const nadir_programme *programme);

/* Uses up the programme's costs and limits. False if the arena has failed, or if the programme seems to have no
 * optimum. Time and memory are linear in its size. */
bool nadir_presolve(nadir_programme *programme, nadir_reduction *reduction, nadir_arena *arena);

void nadir_restore_point(const nadir_reduction *reduction, const double *left, double *x);

/* For the Lagrangian f + multipliers'(matrix x), whose gradient is `slopes`. */
typedef struct {
    double *multipliers, *slopes;
} nadir_duals;

void nadir_restore_duals(const nadir_reduction *reduction, nadir_duals left, nadir_duals whole);

#endif
