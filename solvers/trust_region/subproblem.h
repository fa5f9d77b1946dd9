/* The trust-region subproblem on the free variables (Nocedal and Wright, chapter 4):
 *
 *     minimise g'p + p'Hp / 2   subject to   |p| <= radius,   where |p|^2 = p'Mp for a diagonal metric M. */
#ifndef NADIR_TRUST_REGION_SUBPROBLEM_H
#define NADIR_TRUST_REGION_SUBPROBLEM_H

#include "curvature/cg.h"

typedef struct {
    nadir_curvature *curvature;
    const double *gradient; /* Zero where a variable is held. */
    double *metric;
    double radius;
    double forcing;  /* For conjugate gradients. */
    double accuracy; /* The share by which an exact step may fall short of the boundary. */
    double shift;    /* The multiplier of the last exact step, which starts the next one's search. */
    bool indefinite; /* That step met negative curvature. */
    nadir_cg cg;
    double *work[2];
} nadir_subproblem;

typedef nadir_outcome nadir_subproblem_solver(nadir_subproblem *problem, double *step);

nadir_subproblem_solver nadir_step_cauchy, nadir_step_dogleg, nadir_step_steihaug, nadir_step_exact;

/* Conjugate gradients until they prove dearer than a factorisation, and exact steps from then on. */
nadir_subproblem_solver nadir_step_cheapest;

double nadir_subproblem_norm(const nadir_subproblem *problem, const double *vector);

/* Writes the steepest-descent direction in the metric, and returns the length along it of the Cauchy point. */
double nadir_cauchy_length(nadir_subproblem *problem, double *direction);

/* The same subproblem within the bounds. */
typedef struct nadir_box_search nadir_box_search;
nadir_box_search *nadir_box_search_create(nadir_run *run);

/* Writes the point that the step leads to, so that a variable which meets a bound lies on it exactly. */
nadir_outcome nadir_step_within_bounds(nadir_box_search *search, nadir_subproblem *problem,
                                       nadir_subproblem_solver *solve, const nadir_iterate *point, double *trial);

#endif
