/* The linear system behind every step under constraints, for variables x, one slack s per row and multipliers y:
 *
 *     (H + Wx + shift) dx + J' dy = right_x,     Ws ds - dy = right_s,     J dx - ds - dual_shift dy = -residual.
 *
 * The slacks are eliminated. What is left is factored with a small regularisation that makes any pivot order safe, and
 * solutions are refined against the true system (Saunders 1996; Friedlander and Orban 2012). */
#ifndef NADIR_CURVATURE_KKT_H
#define NADIR_CURVATURE_KKT_H

#include "curvature/cone_system.h"
#include "linalg/ldl.h"
#include "stepper/run.h"

/* The weight of an entry that may not move. */
#define NADIR_HELD 1e100

/* About the root of the rounding unit, at which the harm of the regularisation matches that of rounding. */
#define NADIR_REGULARISATION 1e-9

/* Where the matrix may well be singular, and the solution only an estimate, it errs on the side of more. */
#define NADIR_SINGULAR_REGULARISATION 1e-8

typedef struct {
    const double *weights; /* Wx, then Ws. A slack with a weight of 0 is free, and its right side must be 0. */
    double shift, dual_shift;
    double balance; /* The size of the multipliers over that of the variables. */
    double regularisation;
    const double *point; /* If given, a large variable and a flat row are regularised in proportion to their size. */
    bool convex;         /* H is known to be positive semidefinite. */
    bool with_cones;     /* Their blocks take the place of their rows' weights. */
} nadir_kkt_terms;

typedef struct {
    size_t size, rows, total;
    nadir_sparse matrix; /* [H J'; J 0] */
    nadir_sparse hessian,
        jacobian; /* Its two blocks of rows. Those of J end in a zero: its vectors are `total` long. */
    nadir_cone_system cones;
    bool with_cones;
    bool has_indefinite_sums; /* A convex H may then be so only where the rows that define them hold. */
    nadir_ldl *ldl;
    const nadir_budget *budget;

    double last_shift;              /* The latest that the inertia called for. */
    double error;                   /* The relative residual of the latest solve. */
    double advice;                  /* The factor by which that solve would have liked the regularisation changed. */
    double *held;                   /* 0 for an entry that is held, else 1. */
    double *compliance;             /* 1 / Ws */
    double *diagonal, *regularised; /* What is added to the matrix: in truth, and when it is factored. */
    double *floors, *metric;        /* Of pivots; and the weights of a residual's squared norm. */
    double *right, *solution, *residual;
    double *corrections, *images; /* The Krylov space of a refinement. */
} nadir_kkt;

/* Makes the model ready to give both, if the system would fit in memory. */
NADIR_MUST_CHECK bool nadir_kkt_prepare(nadir_run *run);

/* Takes both patterns, and the Hessian's values. A factorisation lasts until any system of the run makes the next. */
NADIR_MUST_CHECK bool nadir_kkt_create(nadir_kkt *kkt, const nadir_sparse *hessian, const nadir_sparse *jacobian,
                                       nadir_run *run);

/* Copies a matrix into one of the two blocks, scaled. False if an entry is not finite; it then counts as 0. */
bool nadir_kkt_load(const nadir_sparse *from, double factor, const double *row_scales, const double *column_scales,
                    nadir_sparse *block);

/* NADIR_BREAKDOWN unless H + Wx + shift is positive definite on the directions that the rows leave open. */
nadir_outcome nadir_kkt_factor(nadir_kkt *kkt, const nadir_kkt_terms *terms);

/* Raises the shift in `terms` until that holds (Waechter and Biegler 2006, algorithm IC). */
nadir_outcome nadir_kkt_factor_shifted(nadir_kkt *kkt, nadir_kkt_terms *terms);

/* `right` and `move` have one entry per variable and slack; `residual`, which may be NULL, and `change` one per row.
 * It refines until the relative residual is within `accuracy`, or stops falling; with an accuracy of 1, not at all.
 * Once the budget is spent, the result may mean nothing. */
void nadir_kkt_solve(nadir_kkt *kkt, const double *right, const double *residual, double accuracy, double *move,
                     double *change);

#endif
