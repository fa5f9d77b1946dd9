/* A solve, from the outside in:
 *
 *     solve.c         sets it up, and checks its answer on the user's own problem
 *     global.c        the host of a global search, which makes many local solves
 *     multistart.c    one start after another
 *     warm.c          an earlier answer first, and then the model's own start
 *     attempts.c      what is tried from one start
 *     surroundings.c  a last look around a local optimum
 *     presolved.c     the solve of a smaller form of a linear or quadratic programme
 *     crossing.c      the search through the smooth pieces of a problem with kinks
 *     descent.c       the one loop: a method's steps, with limits and progress
 *     ruling.c        what the loop asks the verdict, and does about its answer */
#ifndef NADIR_SOLVE_SOLVER_H
#define NADIR_SOLVE_SOLVER_H

#include "stepper/stepper.h"
#include "verdict/verdict.h"

enum { NADIR_MESSAGE_SIZE = 512 };

/* How one start ended. */
typedef struct {
    nadir_status status;
    bool global;
    nadir_surroundings surroundings;
    bool at_vertex; /* The simplex method found the point. */
    nadir_method method;
    char message[NADIR_MESSAGE_SIZE];
} nadir_ending;

/* The methods of one descent. When one is stuck the next takes over, from the same point. */
typedef struct {
    nadir_method methods[3];
    size_t count, first;
} nadir_stages;

/* The iterations of all starts, and the events that have been sent of them. */
typedef struct {
    size_t iterations;
    double began;
    nadir_progress latest;
    bool latest_sent;
    size_t next_event;
    double last_event_seconds;
} nadir_journal;

typedef struct {
    size_t row;
    double side; /* 1 if its upper end forces its variables, -1 if its lower. */
} nadir_forcing_row;

/* All that works on one form of the problem. What is seldom needed is made at its first use. */
typedef struct nadir_solver {
    nadir_run run;
    nadir_model *shown; /* The user's model. */
    bool automatic;
    bool under_root;        /* The user's objective is the root of that model's. */
    bool is_fallback;       /* For another, which tries the other forms itself. */
    double first_gain;      /* As for a stepper, if the start is next to a solution. */
    size_t max_iterations;  /* For each start. */
    size_t warm_iterations; /* Those of them that a warm start has used up. */
    nadir_warmth warmth;    /* Of the descent in hand. */
    nadir_journal *journal;

    nadir_stepper *steppers[NADIR_METHOD_COUNT];
    nadir_stepper *seeker; /* Of a feasible point. */
    nadir_verdict *verdict;
    nadir_forcing_row *forcing_rows;
    size_t forcing_count;

    nadir_iterate point;
    nadir_iterate best;   /* Of a descent whose method can lose ground. */
    nadir_iterate lowest; /* Of the attempts from one start. */
    nadir_iterate spare;
    double *origin; /* That start. */
    double *anchor; /* Where the way that a runaway has come is measured from. */
    double *direction, *scratch;
} nadir_solver;

static inline bool nadir_is_cut_short(nadir_status status) {
    return status == NADIR_TIME_LIMIT || status == NADIR_CANCELLED;
}

static inline bool nadir_is_unfinished(nadir_status status) {
    return status == NADIR_STALLED || status == NADIR_ITERATION_LIMIT;
}

/* Whether to read the clock in this iteration. In a tiny problem, that costs a quarter of one. */
static inline bool nadir_is_time_to_look(const nadir_solver *solver) {
    enum { LOOK_EVERY = 16, TINY_SIZE = 16, TINY_WORK = 1000 };
    return solver->journal->iterations % LOOK_EVERY == 0 || solver->run.rows > 0 || solver->run.size > TINY_SIZE ||
           solver->run.facts->work > TINY_WORK;
}

/* ---- methods.c, solve.c and global.c: the options have their tolerance, and the budget has its deadline ---- */

bool nadir_is_global(const nadir_model *model, const nadir_options *options);

/* As nadir_solve, but every variable counts as continuous. `start` may be NULL, for the model's own. */
NADIR_MUST_CHECK bool nadir_solve_locally(nadir_model *model, const nadir_options *options, const double *start,
                                          nadir_result *result, nadir_error *error);
NADIR_MUST_CHECK bool nadir_solve_globally(nadir_model *model, const nadir_options *options, nadir_result *result,
                                           nadir_error *error);

/* ---- solver.c: each gives NULL or false on failure, as a stepper's constructor does ---- */

/* For a solver that has all but its model and its arrays. `facts` may have other bounds than the model's own. */
NADIR_MUST_CHECK bool nadir_solver_set_up(nadir_solver *solver, nadir_model *model, const nadir_facts *facts);

/* Such a solver, for another form of the same problem; and taking over a point of that. */
nadir_solver nadir_solver_beside(const nadir_solver *solver, nadir_arena *arena);
void nadir_solver_adopt(nadir_solver *solver, const nadir_iterate *point);

nadir_stepper *nadir_solver_stepper(nadir_solver *solver, nadir_method method);
nadir_verdict *nadir_solver_verdict(nadir_solver *solver);
nadir_iterate *nadir_solver_iterate(nadir_solver *solver, nadir_iterate *own); /* Gives it arrays. */

/* Feasibility comes first, then the objective. */
bool nadir_is_better(const nadir_run *run, const nadir_iterate *a, const nadir_iterate *b);

/* ---- attempts.c and descent.c: each goes from the point's x, and leaves its answer in the point ---- */

NADIR_MUST_CHECK bool nadir_attempt_all(nadir_solver *solver, nadir_ending *ending);

/* That without the last look. `max_iterations` counts from the journal's `first_iteration`. */
NADIR_MUST_CHECK bool nadir_attempt_in_turn(nadir_solver *solver, size_t first_iteration, nadir_ending *ending);
NADIR_MUST_CHECK bool nadir_descend(nadir_solver *solver, nadir_stages stages, size_t limit, nadir_ending *ending);

bool nadir_has_smooth_rows(nadir_solver *solver); /* So that the first attempt is the interior point's. */

/* ---- presolved.c, and its last step in ruling.c ---- */

bool nadir_suits_presolve(nadir_solver *solver);

/* As nadir_descend. The ending is NADIR_UNDEFINED, and the point the start, if nothing has come of it. */
NADIR_MUST_CHECK bool nadir_attempt_presolved(nadir_solver *solver, size_t limit, nadir_ending *ending);

/* Whether the point and its multipliers, which were found elsewhere, end the solve: as an optimum, or for lack of time.
 */
bool nadir_rule_on_answer(nadir_solver *solver, size_t limit, nadir_ending *ending);

/* ---- surroundings.c ---- */

/* Polls around the ending's optimum, and goes on from any better point. */
NADIR_MUST_CHECK bool nadir_look_around(nadir_solver *solver, size_t first_iteration, nadir_ending *ending);

/* ---- warm.c ---- */

NADIR_MUST_CHECK bool nadir_check_warm_start(const nadir_model *model, const nadir_options *options,
                                             nadir_error *error);

/* Gives `warm` arrays of its own. False if the arena has failed. */
NADIR_MUST_CHECK bool nadir_copy_warm_start(const nadir_model *model, nadir_warm_start *warm, nadir_arena *arena);

void nadir_take_warm_multipliers(nadir_solver *solver); /* For the point, once it has been evaluated. */

/* As nadir_attempt_all, but first from the options' warm start, if there is one. */
NADIR_MUST_CHECK bool nadir_attempt_warm(nadir_solver *solver, nadir_ending *ending);

/* ---- crossing.c ---- */

/* Likewise, on a piecewise form; or only its relaxation. The ending is NADIR_UNDEFINED if there was nothing to find. */
NADIR_MUST_CHECK bool nadir_search_pieces(nadir_solver *solver, nadir_form_name form, bool relaxation_only,
                                          size_t limit, nadir_ending *ending);

/* ---- forcing.c: before the solve, and after it ---- */

NADIR_MUST_CHECK bool nadir_fix_forced_variables(nadir_solver *solver);
void nadir_release_forced_variables(nadir_solver *solver);

/* ---- root.c ---- */

/* The model itself, or the sum of squares whose root it is. NULL on failure. */
nadir_model *nadir_model_to_solve(nadir_model *model, nadir_method method, nadir_error *error);
void nadir_take_root_of_result(const nadir_solver *solver, nadir_result *result);

/* ---- start.c ---- */

/* Moves x within the bounds, and further inside if it must, and evaluates the point with zero multipliers.
 * False if anything is still not finite. */
bool nadir_settle_start(nadir_solver *solver, bool may_stay_on_cliff);

/* ---- vertex.c ---- */

/* Does nothing unless the point is the optimum of a linear programme. */
void nadir_move_to_vertex(nadir_solver *solver, nadir_ending *ending);

/* ---- progress.c ---- */

/* `report` may be NULL, for a move that no method made. */
void nadir_note_progress(nadir_solver *solver, const nadir_step_report *report, bool accepted);
void nadir_flush_progress(nadir_solver *solver); /* Sends the latest iteration, if it was thinned out. */

/* ---- messages.c ---- */

/* What is known of why a descent has stalled. */
typedef struct {
    nadir_doubt doubt;
    const double *undefined; /* A point just ahead where something is not finite, or NULL. */
    bool diverged;
} nadir_stall;

void nadir_describe_claim(nadir_solver *solver, const nadir_judgement *judgement, char *message);
void nadir_describe_asymptote(const nadir_solver *solver, const double *direction, char *message);
void nadir_describe_stall(nadir_solver *solver, const nadir_stall *stall, char *message);
void nadir_describe_pieces(nadir_solver *solver, bool covered, char *message);
void nadir_describe_undefined(nadir_solver *solver, char *message);
void nadir_describe_stop(const nadir_solver *solver, nadir_status status, char *message);
void nadir_append_message(char *message, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* ---- multistart.c and covariance.c: each adds its part of the result ---- */

NADIR_MUST_CHECK bool nadir_attempt_from_many(nadir_solver *solver, nadir_ending *ending, nadir_result *result);
NADIR_MUST_CHECK bool nadir_estimate_covariance(nadir_solver *solver, nadir_result *result);

enum { NADIR_MOST_COVARIANCE = 2000 }; /* Parameters. */

#endif
