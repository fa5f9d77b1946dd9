/* Whether a point is optimal: one judge for every method, in the model's own units.
 * No test is scaled by |f| or by the first gradient, since an added constant or a far start fools both. */
#ifndef NADIR_VERDICT_VERDICT_H
#define NADIR_VERDICT_VERDICT_H

#include "solve/run.h"

typedef enum {
    NADIR_FOUND_NOTHING, /* Not optimal: the method should go on. */
    NADIR_FOUND_OPTIMAL,
    NADIR_FOUND_SADDLE,    /* Stationary, but `better` is a better point next to it. */
    NADIR_FOUND_UNBOUNDED, /* Along `direction`. */
    NADIR_FOUND_ASYMPTOTE, /* f levels off along `direction` (NULL: along all), and has no minimum there. */
    NADIR_FOUND_NO_TIME,
    NADIR_FOUND_FAILURE, /* The run's arena has failed, or its error is filled. */
} nadir_finding;

typedef struct {
    nadir_finding finding;
    bool global;             /* With NADIR_FOUND_OPTIMAL: convexity proves it. */
    bool at_precision;       /* With NADIR_FOUND_OPTIMAL: rounding keeps a measure above the tolerance. */
    const double *better;    /* Within the bounds. It lasts until the next judgement. */
    const double *direction; /* With NADIR_FOUND_OPTIMAL: a last, tiny Newton step, or NULL. */
    double shortfall;        /* With NADIR_FOUND_NOTHING, if known: by what factor `optimality` has yet to shrink. */
} nadir_judgement;

/* The loop asks when both measures of the point are within the tolerance, and when a stepper has settled or is
 * `stuck`. A point without multipliers is judged by the first pair of calls, one with them by the second.
 * The constructors return NULL as those of steppers do. */
typedef struct nadir_verdict nadir_verdict;
nadir_verdict *nadir_verdict_create(nadir_run *run);
nadir_judgement nadir_verdict_judge(nadir_verdict *verdict, const nadir_iterate *point, bool stuck);

typedef struct nadir_constrained_verdict nadir_constrained_verdict;
nadir_constrained_verdict *nadir_constrained_verdict_create(nadir_run *run);
nadir_judgement nadir_constrained_verdict_judge(nadir_constrained_verdict *verdict, const nadir_iterate *point,
                                                bool stuck);

/* ---- Tests that both share ---- */

/* Whether f is proved convex within the bounds. The first call may evaluate and factorise a Hessian. */
bool nadir_objective_is_convex(nadir_run *run);

/* Whether f is a polynomial that falls without limit along x + t direction, which the bounds leave open for all t > 0.
 * It does not look at the rows. */
bool nadir_ray_is_unbounded(nadir_run *run, const double *x, const double *direction);

typedef enum {
    NADIR_COURSE_TURNS, /* Or nothing is known. */
    NADIR_COURSE_FALLS,
    NADIR_COURSE_FADES,
} nadir_course;

/* What f of any kind does along the ray from `point`. It overwrites `trial`. */
nadir_course nadir_follow_ray(nadir_run *run, const nadir_iterate *point, const double *direction,
                              nadir_iterate *trial);

/* Whether f keeps falling along a feasible ray from `point` in the leading entries of `move`, whose others it zeroes.
 */
bool nadir_rows_allow_asymptote(nadir_run *run, const nadir_iterate *point, double *move);

/* Whether the bounds let x move at all along sign * direction. */
bool nadir_ray_has_room(const nadir_run *run, const double *x, double sign, const double *direction);

/* Writes "x increases and y decreases". */
enum { NADIR_DIRECTION_SIZE = 368 };
void nadir_describe_direction(const nadir_run *run, const double *direction, char text[NADIR_DIRECTION_SIZE]);

/* Writes the message of an unbounded result, which names the entries that lead `direction`. */
void nadir_describe_runaway(const nadir_run *run, const double *direction, char *message);

#endif
