/* The state of the verdict on a point without multipliers, shared by its tests. */
#ifndef NADIR_VERDICT_INQUIRY_H
#define NADIR_VERDICT_INQUIRY_H

#include "curvature/cg.h"
#include "verdict/verdict.h"

struct nadir_verdict {
    nadir_run *run;
    const nadir_iterate *point;
    nadir_curvature *curvature;
    nadir_cg cg;
    uint64_t seed;

    double *size;  /* What a change of each variable is measured against; 0 if it has never left 0. */
    double *scale; /* The same for probes: how far out it has been, up to 1; 0 if that is only rounding. */
    bool *held;    /* By a bound. */
    bool *suspect; /* The quadratic model is no guide to this variable. */
    double noise;  /* Of f; NaN until it is needed. */
    double *gradient_noise;

    bool factored;      /* Solves use a factor of H + shift * metric; otherwise conjugate gradients. */
    double patience;    /* The most iterations that those may take. */
    double shift;       /* Positive if H is not definite. */
    double *metric;     /* The size of H's diagonal. */
    double *correction; /* Newton's step. */
    double *negative;   /* A direction of negative curvature, if `curves_down`. */
    bool curves_down;
    bool has_flat_variable; /* A free one without any curvature. */
    double least_gain;      /* What rounding the variables at their sizes would add to a minimum of f. */
    double last_shortfall;  /* At the judgement before this one. */
    bool at_pole;           /* The slope is steeper at the point than next to it. */

    bool corrects; /* Probes may use the factor to follow a curved valley. */
    double *direction, *work, *better;
    size_t level_lines, lines; /* Of those probed. */
    const double *plateau;     /* A direction along which f has faded to a constant, or NULL. */
    nadir_iterate trial;
};

double nadir_verdict_noise(nadir_verdict *verdict);            /* Sets `gradient_noise` too. */
bool nadir_verdict_is_noise(nadir_verdict *verdict, size_t i); /* Whether that slope is within its own. */

/* Evaluates the Hessian, and sets `held`, `size`, `scale` and `metric`. */
void nadir_verdict_survey(nadir_verdict *verdict);

/* Makes solves possible, with the least shift from `least_shift` on that is found to be definite. */
nadir_outcome nadir_verdict_factor(nadir_verdict *verdict, double least_shift);
nadir_outcome nadir_verdict_solve(nadir_verdict *verdict, const double *right, double *solution);
nadir_outcome nadir_verdict_correct(nadir_verdict *verdict, nadir_hessian_kind kind); /* Sets `correction`. */

/* Each of these is true if it has found a point that is better by more than rounding, and written it to `better`. */
bool nadir_probe_correction(nadir_verdict *verdict);
bool nadir_probe_neighbourhood(nadir_verdict *verdict);

/* True if f plunges between the point and bounds that it has all but reached. It then sets the finding. */
bool nadir_probe_bounds(nadir_verdict *verdict, nadir_judgement *judgement);

#endif
