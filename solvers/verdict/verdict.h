/* Every status that claims something, from a point and its evidence. The verdict knows no method, and takes nothing on
 * trust: it evaluates the problem itself, in the user's units. The kinks that a smoothed model has lifted are put at
 * their true values, so that the multipliers of their branches are a subgradient.
 *
 * Rounding can make a test undecidable, never passed. */
#ifndef NADIR_VERDICT_VERDICT_H
#define NADIR_VERDICT_VERDICT_H

#include "stepper/run.h"

#define NADIR_DEFAULT_TOLERANCE 1e-8

typedef enum {
    NADIR_FOUND_NOTHING, /* The method should go on. */
    NADIR_FOUND_OPTIMAL,
    NADIR_FOUND_SADDLE,    /* Stationary, but `better` is a better point next to it. */
    NADIR_FOUND_UNBOUNDED, /* As the variables move in `direction`. */
    NADIR_FOUND_ASYMPTOTE, /* f levels off along `direction` (NULL: along all), and has no minimum there. */
    NADIR_FOUND_FEASIBLE,
    NADIR_FOUND_INFEASIBLE,
    NADIR_FOUND_NO_WITNESS, /* A claim is ready, but lacks a point at which the rows can be seen to be met. */
    NADIR_FOUND_NO_TIME,
    NADIR_FOUND_FAILURE, /* The run's arena has failed, or its error is filled. */
} nadir_finding;

/* Why a point that seems optimal is not called so. */
typedef enum {
    NADIR_NO_DOUBT,
    NADIR_DOUBT_ROUNDING,  /* It could hide a gain that matters. */
    NADIR_DOUBT_COLLINEAR, /* A fit's columns are too nearly dependent to tell their rank. */
    NADIR_DOUBT_CORNER,    /* The slopes jump there. */
} nadir_doubt;

/* What the tests of a local optimum have left open. */
typedef enum {
    NADIR_OBSCURE, /* Some probes found no feasible point, or the problem has pieces. */
    NADIR_PROBED,  /* They found nothing better, in the units that the solve had met. */
    NADIR_SETTLED, /* The curvature, or the value, left nothing to probe. */
} nadir_surroundings;

/* The arrays last until the next judgement. */
typedef struct {
    nadir_finding finding;
    nadir_doubt doubt;
    nadir_surroundings surroundings; /* With NADIR_FOUND_OPTIMAL. */
    bool global;                     /* With NADIR_FOUND_OPTIMAL and NADIR_FOUND_INFEASIBLE. */
    bool at_precision;               /* With NADIR_FOUND_OPTIMAL: rounding keeps a measure above the tolerance. */
    bool at_pole;                    /* With NADIR_FOUND_UNBOUNDED: the variables stay finite. */
    size_t worst_row;                /* With NADIR_FOUND_INFEASIBLE. */
    const double *direction;
    const double *better;     /* Feasible. */
    double gain;              /* Of `better`. */
    const double *correction; /* Newton's step from the point, for x and then for the multipliers; or NULL. */
    double shortfall;         /* How many times too long that is for an optimum; 0 without one. */
    bool blocked;             /* It ends at a limit that is not yet active. */
} nadir_judgement;

typedef enum {
    NADIR_MOVING,
    NADIR_AT_REST, /* The method is done with this point, but a `correction` would be taken. */
    NADIR_STUCK,   /* Nothing short of a `better` point would. */
} nadir_motion;

typedef struct nadir_verdict nadir_verdict;

/* `shown` is the user's model. NULL on failure, as for a stepper. */
nadir_verdict *nadir_verdict_create(nadir_run *run, nadir_model *shown);

/* Whether the point is optimal. With rows it is evaluated again, and a multiplier that has no right to be is made 0. */
nadir_judgement nadir_judge_point(nadir_verdict *verdict, nadir_iterate *point, nadir_motion motion);

/* Whether a better point lies around a local optimum, in a run on the user's own model: NADIR_FOUND_SADDLE if so. */
nadir_judgement nadir_judge_surroundings(nadir_verdict *verdict, nadir_iterate *point, nadir_surroundings known);
bool nadir_can_afford_poll(const nadir_facts *facts);

/* Whether the point meets the rows beyond doubt. If so it becomes the witness. `sought` tells that it was found
 * without the objective, so that its size is the rows' own doing. */
nadir_judgement nadir_judge_feasibility(nadir_verdict *verdict, nadir_iterate *point, bool sought);
const double *nadir_verdict_witness(const nadir_verdict *verdict); /* NULL without one. */

/* Whether f falls without limit on a feasible ray near `direction`; on a ray, or with `curves` a curve, that continues
 * the way from `earlier`; and on the way into a pole next to the point. */
nadir_judgement nadir_judge_ray(nadir_verdict *verdict, nadir_iterate *point, const double *direction);
nadir_judgement nadir_judge_course(nadir_verdict *verdict, nadir_iterate *point, const double *earlier, bool curves);
nadir_judgement nadir_judge_pole(nadir_verdict *verdict, nadir_iterate *point);

/* Whether the rows cannot be met: by `certificate`, a multiplier for each row, which may be NULL; or else because the
 * point is a minimum of the sum of `weights` times the squared violations. */
nadir_judgement nadir_judge_conflict(nadir_verdict *verdict, nadir_iterate *point, const double *certificate,
                                     const double *weights);

/* The last step of a solve: whether `value` and `rows`, which the user's own model gives at the point, bear out the
 * status. */
bool nadir_verdict_confirms(nadir_verdict *verdict, nadir_status status, nadir_iterate *point, double value,
                            const double *rows);

#endif
