/* The one solve loop, and the parts around it. */
#ifndef NADIR_SOLVE_LOOP_H
#define NADIR_SOLVE_LOOP_H

#include "solve/stepper.h"
#include "verdict/verdict.h"

/* How one start ended. */
typedef struct {
    nadir_status status;
    bool global;
    nadir_method method;
    char message[NADIR_MESSAGE_SIZE];
} nadir_ending;

enum { NADIR_STAGES = 3 };

typedef struct {
    nadir_run run;
    nadir_model *shown; /* The user's model. */
    bool automatic, constrained;
    size_t max_iterations; /* For each start. */

    /* A named method is the only stage. `auto` turns to the next when one is stuck. */
    nadir_method methods[NADIR_STAGES];
    nadir_stepper *steppers[NADIR_STAGES];
    size_t stage_count;

    nadir_verdict *verdict;
    nadir_constrained_verdict *constrained_verdict;

    nadir_iterate point;
    nadir_iterate best;  /* Has arrays only if the method can lose ground. */
    nadir_iterate spare; /* Likewise, once it is needed. */
    double *anchor, *direction;
    nadir_iterate lowest;         /* For `auto`: the best end of its descents from one start. */
    double *origin;               /* That start. */
    double first_value;           /* The highest that a descent has started from. */
    nadir_stepper *other_stepper; /* The barrier's, while the trust region runs, and the other way round. */
    nadir_iterate other_point;

    size_t iterations; /* Of all starts. */
    double began;
    nadir_progress latest;
    bool latest_sent;
    size_t next_event;
    double last_event_seconds;
} nadir_solver;

/* ---- loop.c ---- */

/* Goes from the point's x for at most `limit` iterations, and leaves the answer in the point.
 * False on failure, as for a stepper. */
NADIR_MUST_CHECK bool nadir_descend_once(nadir_solver *solver, size_t stage, size_t limit, nadir_ending *ending);

static inline bool nadir_is_cut_short(nadir_status status) {
    return status == NADIR_TIME_LIMIT || status == NADIR_CANCELLED;
}

/* Whether to read the clock in this iteration. In a tiny problem, that costs a quarter of one. */
static inline bool nadir_is_time_to_look(const nadir_solver *solver) {
    return solver->iterations % 16 == 0 || solver->constrained || solver->run.size > 16 ||
           solver->run.facts->work > 1000;
}

/* Feasibility comes first, then the objective. */
bool nadir_is_better(const nadir_run *run, const nadir_iterate *a, const nadir_iterate *b);

/* ---- auto.c ---- */

/* All that is done for one start: a single descent for a named method, and perhaps several for `auto`. */
NADIR_MUST_CHECK bool nadir_descend(nadir_solver *solver, nadir_ending *ending);

/* Sets the stages, and the model that they work on. */
NADIR_MUST_CHECK bool nadir_choose_methods(nadir_solver *solver);
nadir_stepper *nadir_stage_stepper(nadir_solver *solver, size_t stage); /* Made at the first call. */

/* ---- start.c ---- */

/* Moves x within the bounds, and further inside if it must, and evaluates the point with zero multipliers.
 * False if anything is still not finite. */
bool nadir_settle_start(nadir_solver *solver);

/* ---- progress.c ---- */

void nadir_note_progress(nadir_solver *solver, const nadir_step_report *report, bool accepted);
void nadir_flush_progress(nadir_solver *solver); /* Sends the latest iteration, if it was thinned out. */

/* ---- messages.c ---- */

void nadir_describe_optimum(const nadir_run *run, const nadir_judgement *judgement, char *message);
void nadir_describe_asymptote(const nadir_run *run, const double *direction, char *message);
void nadir_describe_stall(nadir_solver *solver, const double *undefined, bool diverged, char *message);
void nadir_describe_stop(const nadir_solver *solver, nadir_status status, char *message);
void nadir_append_message(char *message, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* ---- multistart.c and covariance.c: each adds its part of the result ---- */

NADIR_MUST_CHECK bool nadir_descend_from_many(nadir_solver *solver, nadir_ending *ending, nadir_result *result);
NADIR_MUST_CHECK bool nadir_estimate_covariance(nadir_solver *solver, nadir_result *result);

enum { NADIR_MOST_COVARIANCE = 2000 }; /* Parameters. */

#endif
