/* A method, as the solve loop sees it. A stepper only moves the point: the loop owns limits, progress and the best
 * point, and the verdict decides when to stop. A method's state begins with a nadir_stepper and lives in the run's
 * arena, so there is nothing to destroy. */
#ifndef NADIR_SOLVE_STEPPER_H
#define NADIR_SOLVE_STEPPER_H

#include "solve/run.h"

typedef enum {
    NADIR_STEP_TAKEN,
    NADIR_STEP_SETTLED,     /* Taken, and the verdict should look closely, whatever `optimality` is. */
    NADIR_STEP_REJECTED,    /* An iteration that left the point where it was. */
    NADIR_STEP_STUCK,       /* No iteration, and none to come: the verdict chooses between optimal and stalled. */
    NADIR_STEP_UNBOUNDED,   /* The stepper has checked a certificate. */
    NADIR_STEP_INFEASIBLE,  /* Likewise, or it has found a local minimum of the violation. */
    NADIR_STEP_INTERRUPTED, /* The budget ran out. */
    NADIR_STEP_FAILED,      /* The run's arena has failed, or its error is filled. */
} nadir_step_outcome;

/* The loop sets the numbers to NaN and the rest to zero before each call. */
typedef struct {
    double step_norm, step_size, radius, ratio;
    const double *trial;     /* With NADIR_STEP_REJECTED. */
    bool global;             /* With NADIR_STEP_INFEASIBLE: it is proved. */
    const double *undefined; /* With NADIR_STEP_STUCK: a trial point just ahead where f or a slope is not finite. */
    char *message; /* Why it is stuck, unbounded or infeasible, in NADIR_MESSAGE_SIZE bytes. May stay empty. */
} nadir_step_report;

enum { NADIR_MESSAGE_SIZE = 512 };

typedef struct nadir_stepper nadir_stepper;

struct nadir_stepper {
    /* Forgets the past and begins at `point`: at each start, and after the verdict has moved off a saddle. Its `x`,
     * `value`, `gradient` and `rows` are finite, and its multipliers zero. The stepper may move it. */
    nadir_step_outcome (*start)(nadir_stepper *self, nadir_iterate *point, nadir_step_report *report);

    /* One iteration. Whatever the outcome, `point` is left finite and consistent, but for its two measures.
     * Its arrays may be swapped for others. */
    nadir_step_outcome (*step)(nadir_stepper *self, nadir_iterate *point, nadir_step_report *report);

    nadir_method method; /* Set by a stepper that chooses among methods itself: the one of its last step. */
};

/* A constructor returns NULL if the run's arena has failed, or with its error filled. */
nadir_stepper *nadir_line_search_create(nadir_run *run, nadir_method method);
nadir_stepper *nadir_trust_region_create(nadir_run *run, nadir_method method); /* NADIR_AUTO: the adaptive one. */
nadir_stepper *nadir_interior_point_create(nadir_run *run);

#endif
