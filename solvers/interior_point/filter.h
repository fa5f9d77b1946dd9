/* Steps for any smooth problem: the filter line search of Waechter and Biegler, On the implementation of an
 * interior-point filter line-search algorithm for large-scale nonlinear programming, 2006. */
#ifndef NADIR_INTERIOR_POINT_FILTER_H
#define NADIR_INTERIOR_POINT_FILTER_H

#include "interior_point/barrier.h"

enum { NADIR_FILTER_SIZE = 64 };

typedef struct {
    double violation; /* The sum of |c - s|. */
    double merit;     /* f with the barrier term. */
} nadir_filter_entry;

typedef struct {
    nadir_barrier *barrier;
    double mu;
    double small_violation, large_violation;
    nadir_filter_entry entries[NADIR_FILTER_SIZE]; /* A new point must improve on each in one respect. */
    size_t count;
    int blocked;       /* Iterations in a row in which only the filter cut the step short. */
    int tiny_steps;    /* Iterations in a row that moved by no more than rounding. */
    double *corrected; /* The residual of a second-order correction. */
} nadir_filter;

NADIR_MUST_CHECK bool nadir_filter_create(nadir_filter *filter, nadir_barrier *barrier);

/* Begins near the barrier's `now`: the nearer, the smaller `mu` is. */
nadir_outcome nadir_filter_begin(nadir_filter *filter, double mu);

/* NADIR_BREAKDOWN if no step is acceptable. The point is then barred, and restoration is due. */
nadir_outcome nadir_filter_iterate(nadir_filter *filter);

/* Whether the filter would let the search go on from the barrier's `now`; and doing so. */
bool nadir_filter_admits(const nadir_filter *filter);
nadir_outcome nadir_filter_resume(nadir_filter *filter);

#endif
