/* Truncated conjugate gradients on the free variables (Steihaug 1983; Nocedal and Wright, algorithms 7.1 and 7.2). */
#ifndef NADIR_CURVATURE_CG_H
#define NADIR_CURVATURE_CG_H

#include "curvature/curvature.h"

typedef enum {
    NADIR_CG_CONVERGED,
    NADIR_CG_BOUNDARY,
    NADIR_CG_NEGATIVE, /* `direction` has no positive curvature. A finite radius is followed along it. */
    NADIR_CG_UNFINISHED,
    NADIR_CG_INTERRUPTED,
} nadir_cg_ending;

typedef struct {
    nadir_curvature *curvature;
    double *residual, *direction, *product, *inverse_metric;
    size_t iterations; /* Of the last solve. */
} nadir_cg;

/* Minimise gradient' p + p' (H + shift * M) p / 2 for p' M p <= radius^2. M also preconditions. */
typedef struct {
    const double *gradient;
    const double *metric; /* The diagonal of M; NULL for the identity. */
    double shift, radius;
    double forcing; /* Stop when the residual has shrunk by this factor. */
    size_t max_iterations;
} nadir_cg_problem;

nadir_cg nadir_cg_create(nadir_curvature *curvature);
nadir_cg_ending nadir_cg_solve(nadir_cg *cg, const nadir_cg_problem *problem, double *step);

/* The usual min(1/2, sqrt |g|), with g measured against the first gradient so that units do not matter. */
double nadir_cg_forcing(double optimality, double first_optimality);

/* The t >= 0 at which |p + t d| = radius, from the inner products pp, pd and dd of a p inside that radius. */
double nadir_reach_boundary(double pp, double pd, double dd, double radius);

#endif
