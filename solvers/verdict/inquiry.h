/* What the verdict's tests share.
 *
 *     verdict.c                                the calls, and the order of the tests
 *     measure.c                                noise, sizes and distances
 *     feasibility.c                            the rows' tolerances, and the witness
 *     box.c, box_curvature.c, box_probe.c      a point at which only bounds are active
 *     balance.c, face*.c                       a point at which rows are
 *     cones.c                                  the norms among those
 *     line.c                                   the search along a direction, for both
 *     poll.c                                   a last search, by values alone
 *     pieces.c, corner.c, asymptote.c          kinks, tips, and slopes that have faded away
 *     pole.c                                   slopes that grow without end towards a limit
 *     scope.c, runaway.c, conflict.c           global, unbounded and infeasible
 *
 * A constant that is called empirical, or that has no other origin, was chosen by experiment on problems whose truth is
 * known. Only its order of magnitude is meant. */
#ifndef NADIR_VERDICT_INQUIRY_H
#define NADIR_VERDICT_INQUIRY_H

#include <math.h>

#include "curvature/cg.h"
#include "linalg/vector.h"
#include "verdict/verdict.h"

typedef struct nadir_face nadir_face;

/* The Hessian of f on the variables that no bound holds. */
typedef struct {
    nadir_curvature *curvature; /* NULL until it is needed. */
    nadir_cg cg;
    bool factored;    /* Solves use a factor of H + shift * metric; otherwise conjugate gradients. */
    double patience;  /* The most iterations that those may take. */
    double shift;     /* Positive if H is not definite. */
    double *metric;   /* The size of H's diagonal. */
    double *negative; /* A direction of negative curvature, if `curves_down`. */
    bool curves_down;
    bool has_flat_variable; /* A free one without any curvature. */
    bool *suspect;          /* The quadratic model is no guide to this variable. */
    bool corrects;          /* Probes may use the factor to follow a curved valley. */
    double last_shortfall;  /* At the judgement before this one. */
} nadir_box_inquiry;

typedef struct {
    const nadir_sparse *jacobian; /* The model's, until it is next evaluated. */
    double *noise;
    double *allowances; /* How far each may miss its nearer end and still count as at it. */
    double *ends;       /* That end, if the row is at it or past it; else NaN. */
    size_t active;      /* How many are. */
    bool met;
    bool pending; /* One with a weighty multiplier is a little short of its end, and counts as active all the same. */
    bool decided, decided_if_sought; /* Their rounding is too small to hide a contradiction. */
} nadir_row_inquiry;

struct nadir_verdict {
    nadir_run *run;
    nadir_model *shown;
    nadir_iterate *point;
    nadir_motion motion;
    nadir_judgement judgement;
    uint64_t seed;

    double *size;  /* What a change of each variable is measured against; 0 if it has never left 0. */
    double *scale; /* The same for probes: how far out it has been, up to 1; 0 if that is only rounding. */
    double *span;  /* The part of that which counts as near: a map coordinate is large, but its detail is not. */
    bool spans_are_reaches; /* See poll.c. */
    bool *held;             /* By a bound. */
    double noise;           /* Of f; NaN until it is needed. */
    double *gradient_noise;
    double least_gain; /* What rounding the variables at their sizes would add to a minimum of f. */
    double *correction;

    nadir_box_inquiry box;
    nadir_row_inquiry rows;
    double *terms;    /* For each variable, the sum of the sizes of what makes up the Lagrangian's slope. */
    bool *unbalanced; /* That slope is more than the rounding of those terms. */
    nadir_face *face; /* NULL until it is needed. */

    /* Of the probes. */
    double (*value_of_trial)(nadir_verdict *); /* May move the trial; NaN if it is not feasible. */
    double *direction, *work, *better, *ray;
    nadir_iterate trial;
    size_t level_lines, lines;
    double *plateau; /* A direction along which f has faded to a constant, if `has_plateau`. */
    bool has_plateau;
    bool lost_a_trial; /* The nearest of a ray could not be made feasible. */
    bool is_soft;      /* The quadratic model does not pin the point. */

    double *witness, *witness_allowances;
    bool has_witness;
};

/* Up to here, one more factorisation is a small part of a request. */
enum { NADIR_MANY_VARIABLES = 100 };

/* A move by this share of a variable's span should see the quadratic model hold. */
#define NADIR_NEARBY 1e-5

/* A better point within this share of it counts as next to the point. */
#define NADIR_BEYOND 2e-3

/* The quadratic model holds where it predicts the change of a slope to this share. */
#define NADIR_AGREEMENT 0.1

/* A variable that has moved by less than this share of the leaders has probably settled, and would spoil their ray. */
#define NADIR_FAR_BEHIND 0.01

/* A gain that may be hidden does not matter while it stays below this share of f. */
#define NADIR_MATTERS 1e-6

/* A variable has run away once it is this many times its start, or 1. */
#define NADIR_RUNAWAY 1e3

/* A correction this many times too long is no last step of convergence. */
#define NADIR_FAR_SHORT 100

/* The noise of a value bounds one evaluation. A difference of two, each at a rounded point, may be four times as much;
 * and what has passed through a factorisation, a hundred times. */
#define NADIR_NOISE_OF_DIFFERENCE 4
#define NADIR_NOISE_OF_SOLVE 100

/* At a minimum like that of x^p, f lies 2(p - 1)/p times the predicted gain above it. This leaves a factor of 2 to
 * spare. */
#define NADIR_GAIN_MARGIN 4

static inline bool nadir_is_linear_row(const nadir_facts *facts, size_t row) {
    return facts->row_facts[row].convex && facts->row_facts[row].concave;
}

static inline bool nadir_is_polynomial(const nadir_facts *facts) {
    return facts->degree != NADIR_NOT_POLYNOMIAL && facts->row_degree != NADIR_NOT_POLYNOMIAL;
}

static inline double nadir_data_of_row(const nadir_facts *facts, size_t row, double end) {
    return fabs(end - facts->row_facts[row].constant);
}

/* With its sign. */
static inline double nadir_violation_of(const nadir_facts *facts, size_t row, double value) {
    return value - nadir_clamp(value, facts->row_lower[row], facts->row_upper[row]);
}

/* ---- measure.c ---- */

double nadir_verdict_noise(nadir_verdict *verdict);            /* Sets `gradient_noise` too. */
bool nadir_verdict_is_noise(nadir_verdict *verdict, size_t i); /* Whether that slope is within its own. */
void nadir_verdict_find_sizes(nadir_verdict *verdict);
double nadir_verdict_rise_at_trial(nadir_verdict *verdict); /* Of the Lagrangian, from the point. */

/* How many times too long `correction` is, given its gain. It widens the spans to hold it, and leaves in `direction`
 * the entries that are too long. */
double nadir_verdict_measure_correction(nadir_verdict *verdict, double gain);

double nadir_verdict_size_of_objective(const nadir_verdict *verdict);
double nadir_verdict_relative_accuracy(const nadir_verdict *verdict); /* That a correction is held to. */

/* A change of f that is too small to matter at the tolerance. */
double nadir_verdict_negligible(nadir_verdict *verdict);

/* A random move of about the variable's span, inward from a bound. */
double nadir_verdict_random_move(nadir_verdict *verdict, size_t i);

/* Sets `direction` to such moves, but some far shorter and some 0, as a way down may need. */
void nadir_verdict_draw_unevenly(nadir_verdict *verdict);

/* Its `span`; or for a variable that has never left 0, as much of 1 as its bounds allow. */
double nadir_verdict_span(const nadir_verdict *verdict, size_t i);

/* ---- corner.c ---- */

/* No point is better than one at the least value that the ranges of the terms allow, whatever the slopes do there. */
bool nadir_verdict_is_at_least_value(nadir_verdict *verdict);

/* Whether the slopes press against an edge of the domain that several variables share, as that of sqrt(x - y) is. Their
 * rounding then hides any slope along it. */
bool nadir_verdict_is_on_oblique_edge(nadir_verdict *verdict);

/* Whether a point has passed only by the excuse of rounding, and lies on a corner that may not hold it. */
bool nadir_verdict_is_excused_by_corner(nadir_verdict *verdict);

/* Whether the slopes seem to have a zero close by only because the curvature is enormous, as at the tip of a norm or at
 * a pole of tan. The trial's gradient is their change over a move by `direction`; `bends` is the Hessian's diagonal. */
bool nadir_verdict_is_at_corner(const nadir_verdict *verdict, const double *bends);

/* ---- pole.c ---- */

/* Whether f falls without end at a limit just ahead, as far as values tell. It sets the finding if that is proved. */
bool nadir_verdict_is_beside_pole(nadir_verdict *verdict);

/* ---- feasibility.c ---- */

/* Evaluates the point with its rows, their Jacobian and all the noise, and sets `rows`. False if it is not finite. */
bool nadir_verdict_read_rows(nadir_verdict *verdict, const nadir_weights *weights);

/* The part of that which follows the rows' values and noise: their allowances, and the ends that they are at. */
void nadir_verdict_find_ends(nadir_verdict *verdict);

/* Whether `rows` may be taken as met: they are decided, or the problem is known to be feasible. */
bool nadir_verdict_trusts_rows(nadir_verdict *verdict, bool sought);

/* Whether the trial, whose rows it evaluates, is no less feasible than the point. */
bool nadir_verdict_admits_trial(nadir_verdict *verdict);

/* ---- balance.c ---- */

typedef struct {
    bool steep;     /* Some slope is past both the tolerance and its rounding. */
    bool loose;     /* Some slope is unbalanced, and no bound limits what it could gain. */
    bool faint;     /* A quadratic programme has a slope with no bound ahead, which rounding may only seem to excuse. */
    double gap;     /* What the other slopes and the rows' residuals could gain, to first order. */
    double hidden;  /* What the slopes' rounding could, over a move of the point's own size; and the rest's. */
    double of_rows; /* The rows' part of that. */
    double of_cones; /* The part of `gap` that comes of multipliers inside their cones. */
} nadir_balance;

/* Zeroes the multipliers of rows that are not at the end that they press on, and sets the Lagrangian's gradient. True
 * if it has dropped one so large that the noise of the slopes must be found again. */
bool nadir_verdict_clean_multipliers(nadir_verdict *verdict);
void nadir_verdict_sum_slopes(nadir_verdict *verdict,
                              const double *gradient); /* That, and `terms`, from any gradient. */
nadir_balance nadir_verdict_balance(nadir_verdict *verdict);

/* ---- cones.c: each does for the cones what its caller does for the other rows ---- */

void nadir_verdict_find_ends_of_cones(nadir_verdict *verdict);
void nadir_verdict_floor_heads(const nadir_verdict *verdict, double largest, double *floors);
void nadir_verdict_hold_tips(nadir_verdict *verdict);
void nadir_verdict_weigh_cones(nadir_verdict *verdict, nadir_balance *balance);
void nadir_verdict_lift_trial(nadir_verdict *verdict); /* Puts its heads at their norms. */

/* ---- The tests of optimality: each is true if the point passes, and otherwise may fill in the judgement ---- */

bool nadir_box_is_optimal(nadir_verdict *verdict);
bool nadir_face_is_optimal(nadir_verdict *verdict);
bool nadir_pieces_are_optimal(nadir_verdict *verdict);

/* Whether convexity makes a first-order point global. */
bool nadir_verdict_is_convex(nadir_verdict *verdict);

/* ---- box_curvature.c, box_probe.c ---- */

/* Evaluates the Hessian, and sets `held`, the sizes and the metric. False on failure. */
bool nadir_box_survey(nadir_verdict *verdict);

/* Makes solves possible, with the least shift from `least_shift` on that is found to be definite. */
nadir_outcome nadir_box_factor(nadir_verdict *verdict, double least_shift);
nadir_outcome nadir_box_solve(nadir_verdict *verdict, const double *right, double *solution);
nadir_outcome nadir_box_correct(nadir_verdict *verdict); /* Sets `correction`. */

double nadir_box_value_of_trial(nadir_verdict *verdict);

/* Marks the variables whose slopes the quadratic model fails to predict, and returns their count. It notes a corner as
 * the judgement's doubt. */
size_t nadir_box_find_suspects(nadir_verdict *verdict);

/* Whether f is so near the least that the ranges of its terms allow that no probe could find a better point. */
bool nadir_verdict_has_nothing_to_gain(nadir_verdict *verdict);

/* ---- Probes: each is true if it has found a point that is better by more than rounding, and set `better` ---- */

bool nadir_probe_line(nadir_verdict *verdict, const double *direction);  /* Both ways, from near to far. */
bool nadir_probe_slope(nadir_verdict *verdict, const double *direction); /* Downhill, as far as that takes to show. */
bool nadir_probe_at(nadir_verdict *verdict, const double *direction, double length); /* There, and nearer. */
bool nadir_probe_correction(nadir_verdict *verdict);
bool nadir_probe_box(nadir_verdict *verdict, size_t suspects);
bool nadir_verdict_polls_better(nadir_verdict *verdict,
                                bool in_any_case); /* Or only if the others may have missed it. */

/* Leaves in `direction` only its flattest part, at any length. False if nothing is flat. */
bool nadir_box_flatten_way(nadir_verdict *verdict);

/* The length at which `direction` first moves a variable by `share` of its entry of `sizes`; where that is 0, by
 * `unsized`. */
double nadir_relative_length(const nadir_verdict *verdict, const double *direction, const double *sizes, double share,
                             double unsized);

/* How many times the usual effort the probes are worth, and how many directions they can afford. */
double nadir_verdict_suspicion(const nadir_verdict *verdict);
size_t nadir_affordable_rays(const nadir_verdict *verdict);

/* ---- runaway.c: each is true if it has set the finding ---- */

bool nadir_verdict_follows_ray(nadir_verdict *verdict, const double *direction, bool to_asymptote);
bool nadir_verdict_follows_course(nadir_verdict *verdict, const double *earlier, bool curves);
bool nadir_verdict_enters_pole(nadir_verdict *verdict);

typedef enum {
    NADIR_STAYS,   /* In the feasible set, from some point on. */
    NADIR_ARRIVES, /* At it, but perhaps only in the limit. */
    NADIR_LEAVES,  /* Or nothing is known. */
} nadir_passage;

/* Sets the limit of f along the curve. */
nadir_passage nadir_verdict_limit_along(nadir_verdict *verdict, const nadir_curve *curve, nadir_limit *limit);
double nadir_round_to_digits(double value, int digits);

/* ---- asymptote.c ---- */

/* Whether a point that has passed the other tests has only done so by rounding. It then sets the finding. */
bool nadir_verdict_is_on_asymptote(nadir_verdict *verdict);

/* ---- conflict.c ---- */

void nadir_verdict_examine_conflict(nadir_verdict *verdict, const double *certificate, const double *weights);

#endif
