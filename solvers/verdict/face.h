/* The face of the feasible set on which a point lies: its active rows and bounds, with the Lagrangian's Hessian. The
 * system is scaled by what each variable's own slopes and curvatures make of it, so no choice of units matters. */
#ifndef NADIR_VERDICT_FACE_H
#define NADIR_VERDICT_FACE_H

#include "curvature/kkt.h"
#include "verdict/inquiry.h"

struct nadir_face {
    const nadir_iterate *point;
    nadir_kkt kkt;
    double *units, *inverse_units; /* Of the variables, then of the rows. */
    double *weights;               /* Likewise: NADIR_HELD or 0. */
    double *bends;                 /* The Hessian's diagonal, in the user's units. */
    double *right, *move, *residuals, *change;

    double shift;
    bool definite;    /* The curvature along the face is positive beyond doubt. */
    bool curves_down; /* It is negative somewhere beyond doubt. */
    double effort;    /* Operations spent on this point, roughly. */
    double suspicion;

    /* A return to the feasible set holds more entries and moves the Jacobian, and the factor is then its own. */
    double *trial_weights;
    double *kept_values, *kept_units; /* Those of the point. */
    bool disturbed;
};

/* Holds what the point's multipliers and bounds hold, and loads the derivatives of its Lagrangian, with this weight of
 * f. NULL on failure. */
nadir_face *nadir_face_load(nadir_verdict *verdict, double objective);

/* Puts the point's derivatives back after a disturbance. The weights stay as they are. */
void nadir_face_reload(nadir_face *face);

/* Gives each row the unit of its steepest slope among the variables that `weights` leaves free. */
void nadir_face_load_jacobian(nadir_face *face, const nadir_sparse *jacobian, const double *weights);

/* With about the least shift that makes the curvature along the face positive. */
nadir_outcome nadir_face_factor(nadir_face *face, bool convex);

/* With these weights, and a shift so large that a solve is nearly a projection. */
nadir_outcome nadir_face_factor_projection(nadir_face *face, const double *weights);

/* Newton's step for these slopes and residuals of the held rows, in the user's units. Either may be NULL.
 * `change` is that of the multipliers, and may be NULL too. */
void nadir_face_solve(nadir_face *face, const double *slopes, const double *residuals, double *move, double *change);

/* Solves for the face's own `right`, in its units, into `move` and `change`. `residuals` may be NULL. */
void nadir_face_solve_scaled(nadir_face *face, const double *residuals);

/* Whether a slope stands alone, with no other term against it and no curvature to end it nearby. Its variable is not at
 * rest, however little it could gain. */
bool nadir_face_has_lone_slope(const nadir_verdict *verdict, size_t j);

/* Whether the Lagrangian bends far too sharply for f. The multiplier of a row does that where its gradient vanishes,
 * and branches may meet there that the face knows nothing of. */
bool nadir_face_is_pinched(nadir_verdict *verdict);

/* ---- cones.c ---- */

void nadir_face_tie_cones(nadir_face *face, const double *weights); /* Gives the rows of each one unit. */
void nadir_face_load_cones(nadir_face *face, const double *weights);

/* Sets the residuals of their rows at the trial, and returns the largest that is no rounding. */
double nadir_face_measure_tips(const nadir_verdict *verdict, double *residuals);

/* ---- face_probe.c ---- */

bool nadir_face_can_afford_more(const nadir_verdict *verdict); /* Trials at this point. */

/* Brings the trial back to the feasible set, and to the held rows. */
double nadir_face_value_of_trial(nadir_verdict *verdict);

/* Brings any x to the feasible set. The face is then only good for more of that. */
bool nadir_face_project(nadir_verdict *verdict, double *x);

/* Frees the entries that the error of the point could release. True if there were any. */
bool nadir_face_release_loose(nadir_verdict *verdict);

/* As the probes of inquiry.h, along the directions of least curvature. */
bool nadir_probe_face(nadir_verdict *verdict, bool convex);

/* Whether a quadratic programme is unbounded along the flat part of its way down. The face must be factored. */
bool nadir_face_has_flat_ray(nadir_verdict *verdict);

/* As nadir_box_flatten_way. */
bool nadir_face_flatten_way(nadir_verdict *verdict);

/* 1 or -1 for a variable or a row that may only rise or fall from the point, 0 for one that is free, and NaN for one
 * that is fixed. */
double nadir_face_inward(const nadir_verdict *verdict, size_t entry);

#endif
