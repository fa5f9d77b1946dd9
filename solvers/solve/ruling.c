/* What a descent asks the verdict, and what it does with each answer. */
#include <math.h>

#include "linalg/vector.h"
#include "simplex/crossover.h"
#include "solve/descent.h"

enum { MOST_ROUNDS = 4 };    /* Through the stages of `auto`. */
enum { MOST_ESCAPES = 200 }; /* To better points that the verdict has found. More would be a crawl. */

typedef nadir_judgement question(nadir_descent *d);

/* A claim that lacks only a feasible point is put again once there is one. */
static nadir_judgement ask(nadir_descent *d, question *put) {
    if (!nadir_solver_verdict(d->solver)) {
        return (nadir_judgement){.finding = NADIR_FOUND_FAILURE};
    }
    nadir_judgement judgement = put(d);
    if (judgement.finding == NADIR_FOUND_NO_WITNESS && !d->has_sought) {
        judgement = nadir_find_witness(d);
        judgement = judgement.finding == NADIR_FOUND_FEASIBLE ? put(d) : judgement;
    }
    return judgement;
}

static nadir_judgement of_point(nadir_descent *d) {
    if (d->by_barrier) {
        return nadir_judge_refined(d);
    }
    nadir_motion motion = d->outcome == NADIR_STEP_STUCK ? NADIR_STUCK : NADIR_MOVING;
    nadir_judgement judgement = nadir_judge_point(d->solver->verdict, d->point, motion);
    /* A refusal costs a Hessian: ask again once the slopes have shrunk by what was missing, or after a growing wait. */
    const double most_shrinkage = 1e3;
    const size_t longer_wait = 4; /* Both empirical. */
    d->judge_below =
        nadir_min(d->judge_below, d->point->optimality / nadir_clamp(judgement.shortfall, 1, most_shrinkage));
    d->judgements++;
    d->judge_at = d->iteration + (judgement.shortfall > 0 ? longer_wait : 1) * d->judgements * d->judgements;
    return judgement;
}

static nadir_judgement of_ray(nadir_descent *d) {
    return nadir_judge_ray(d->solver->verdict, d->point, d->report.ray);
}

/* Trying curves costs a proof each, so that waits until rays have long failed. */
static nadir_judgement of_course(nadir_descent *d) {
    const double far_out = 1e6;
    size_t n = d->run->size;
    bool curves = d->outcome == NADIR_STEP_STUCK ||
                  nadir_max_norm(n, d->point->x) > far_out * nadir_max(1, nadir_max_norm(n, d->solver->origin));
    return nadir_judge_course(d->solver->verdict, d->point, d->solver->anchor, curves);
}

static nadir_judgement of_pole(nadir_descent *d) {
    return nadir_judge_pole(d->solver->verdict, d->point);
}

/* An iterate that has met the rows refutes a local claim. */
static nadir_judgement of_conflict(nadir_descent *d) {
    nadir_solver *solver = d->solver;
    if (solver->best.infeasibility <= d->run->options->tolerance && !nadir_verdict_witness(solver->verdict)) {
        nadir_judge_feasibility(solver->verdict, &solver->best, false);
    }
    return nadir_judge_conflict(solver->verdict, d->point, d->report.certificate, d->report.violation_weights);
}

/* False if nothing is finite there, and the point then stays. */
static bool move_to(nadir_descent *d, const double *x) {
    nadir_solver *solver = d->solver;
    nadir_copy(d->run->size, d->point->x, solver->direction);
    nadir_copy(d->run->size, x, d->point->x);
    bool moved = nadir_settle_start(solver, !d->by_barrier);
    if (!moved) {
        nadir_copy(d->run->size, solver->direction, d->point->x);
        nadir_settle_start(solver, true);
    }
    nadir_iterate_measure(d->run, d->point);
    nadir_descent_count_move(d);
    return moved;
}

/* Ends the descent if the judgement does. */
static bool concludes(nadir_descent *d, const nadir_judgement *judgement) {
    switch (judgement->finding) {
    case NADIR_FOUND_OPTIMAL:
    case NADIR_FOUND_UNBOUNDED:
    case NADIR_FOUND_INFEASIBLE:
        nadir_describe_claim(d->solver, judgement, d->ending->message);
        d->ending->global = judgement->global;
        d->ending->surroundings = judgement->surroundings;
        if (judgement->finding == NADIR_FOUND_UNBOUNDED && d->run->rows > 0) {
            move_to(d, nadir_verdict_witness(d->solver->verdict));
        }
        nadir_descent_end(d, judgement->finding == NADIR_FOUND_OPTIMAL     ? NADIR_OPTIMAL
                             : judgement->finding == NADIR_FOUND_UNBOUNDED ? NADIR_UNBOUNDED
                                                                           : NADIR_INFEASIBLE);
        return true;
    case NADIR_FOUND_ASYMPTOTE:
        nadir_describe_asymptote(d->solver, judgement->direction, d->ending->message);
        nadir_descent_end(d, NADIR_STALLED);
        return true;
    case NADIR_FOUND_NO_TIME:
    case NADIR_FOUND_FAILURE:
        nadir_descent_run_out(d);
        return true;
    default:
        return false;
    }
}

static bool asking_concludes(nadir_descent *d, question *put) {
    nadir_judgement judgement = ask(d, put);
    return concludes(d, &judgement);
}

void nadir_rule_on_ray(nadir_descent *d) {
    d->report.has_stalled |= !asking_concludes(d, of_ray);
    d->report.ray = NULL;
}

void nadir_rule_on_course(nadir_descent *d) {
    asking_concludes(d, of_course);
    nadir_copy(d->run->size, d->point->x, d->solver->anchor);
}

/* Puts what the simplex method has found where a step would have, and returns the question that it raises. */
static question *take_pivoted(nadir_descent *d, nadir_lp_status status, const nadir_iterate *found, double *evidence) {
    nadir_run *run = d->run;
    if (status == NADIR_LP_INFEASIBLE) {
        nadir_iterate_copy(run, &d->solver->best, d->point);
        nadir_copy(run->rows, found->multipliers, evidence);
        nadir_fill(run->rows, 1, evidence + run->rows);
        d->report.certificate = evidence;
        d->report.violation_weights = evidence + run->rows;
        return of_conflict;
    }
    if ((status != NADIR_LP_OPTIMAL && status != NADIR_LP_UNBOUNDED) || !move_to(d, found->x)) {
        return NULL;
    }
    if (status == NADIR_LP_UNBOUNDED) {
        nadir_judge_feasibility(d->solver->verdict, d->point, false);
        d->report.ray = evidence;
        return of_ray;
    }
    nadir_copy(run->rows, found->multipliers, d->point->multipliers);
    return of_point;
}

bool nadir_may_pivot(const nadir_descent *d) {
    return d->by_barrier && !d->has_pivoted && d->iteration < d->limit && nadir_is_linear_programme(d->run->facts);
}

void nadir_rule_by_pivoting(nadir_descent *d) {
    nadir_solver *solver = d->solver;
    nadir_arena scratch = {.budget = d->run->budget};
    nadir_iterate *found = nadir_solver_iterate(solver, &solver->spare);
    double *evidence = NADIR_TAKE(&scratch, double, d->run->size + 2 * d->run->rows);
    nadir_step_report report = d->report;
    d->has_pivoted = true;
    if (found && evidence && nadir_solver_verdict(solver)) {
        question *put = take_pivoted(d, nadir_pivot_from(d->run, d->point, found, evidence), found, evidence);
        d->ending->at_vertex = put && asking_concludes(d, put);
    }
    d->report = report;
    nadir_arena_finish_scratch(&scratch, d->run->arena);
}

/* With the objective out of the way, the rows may prove infeasible, or give a start from which the method does better.
 */
static bool starts_again_from_witness(nadir_descent *d) {
    bool has_met_rows = d->solver->best.infeasibility <= d->run->options->tolerance && d->doubt != NADIR_DOUBT_ROUNDING;
    if (nadir_model_facts(d->solver->shown)->rows == 0 || d->has_sought || d->iteration >= d->limit || has_met_rows) {
        return false;
    }
    nadir_judgement judgement = nadir_find_witness(d);
    if (judgement.finding == NADIR_FOUND_FEASIBLE && d->iteration < d->limit) {
        move_to(d, nadir_verdict_witness(d->solver->verdict));
        nadir_descent_begin_stage(d, 0, 0);
        return true;
    }
    return concludes(d, &judgement);
}

/* Stuck, and not optimal: unbounded after all, or the next stage's turn, or the end. */
static void handle_stall(nadir_descent *d) {
    nadir_solver *solver = d->solver;
    d->outcome = NADIR_STEP_STUCK;
    if (nadir_may_pivot(d)) {
        nadir_rule_by_pivoting(d);
        return;
    }
    if ((!d->run->facts->bounded_below && (asking_concludes(d, of_pole) || asking_concludes(d, of_course))) ||
        starts_again_from_witness(d)) {
        return;
    }
    if (d->stage + 1 < d->stages.count) {
        nadir_descent_begin_stage(d, d->stage + 1, 0);
    } else if (d->stages.count > 1 && ++d->rounds < MOST_ROUNDS && d->point->value < d->round_value) {
        d->round_value = d->point->value;
        nadir_descent_begin_stage(d, 0, 0);
    } else {
        nadir_stall stall = {.doubt = d->doubt, .undefined = d->report.undefined};
        if (d->keeps_best && nadir_is_better(d->run, &solver->best, d->point)) {
            stall.diverged = !d->by_barrier;
            nadir_iterate_copy(d->run, &solver->best, d->point);
        }
        nadir_describe_stall(solver, &stall, d->ending->message);
        nadir_descent_end(d, NADIR_STALLED);
    }
}

static void escape(nadir_descent *d, const nadir_judgement *judgement) {
    if (d->iteration >= d->limit) {
        nadir_descent_stop(d, NADIR_ITERATION_LIMIT);
    } else if (++d->escapes <= MOST_ESCAPES && move_to(d, judgement->better)) {
        nadir_descent_begin_stage(d, 0, judgement->gain);
    } else {
        d->escapes = MOST_ESCAPES;
        handle_stall(d);
    }
}

void nadir_rule_on_point(nadir_descent *d) {
    bool stuck = d->outcome == NADIR_STEP_STUCK, automatic = d->solver->automatic;
    if (d->report.violation_weights && asking_concludes(d, of_conflict)) {
        return;
    }
    nadir_judgement judgement = ask(d, of_point);
    bool saddle = judgement.finding == NADIR_FOUND_SADDLE;
    d->doubt = judgement.doubt || !stuck || !d->by_barrier ? judgement.doubt : d->doubt;
    if (judgement.finding == NADIR_FOUND_OPTIMAL && judgement.correction && automatic && d->run->rows == 0) {
        nadir_take_last_correction(d, judgement.correction);
    }
    if (concludes(d, &judgement)) {
        return;
    }
    if (judgement.better && (automatic || (d->by_barrier && !saddle))) {
        escape(d, &judgement);
    } else if (saddle &&
               (stuck || d->stages.methods[d->stage] != NADIR_TRUST_EXACT)) { /* That one can leave by itself. */
        nadir_descent_stop(d, NADIR_SADDLE);
    } else if (stuck) {
        handle_stall(d);
    } else {
        d->outcome = NADIR_STEP_REJECTED; /* Nothing more is to be learnt from this point. */
    }
}

bool nadir_rule_on_answer(nadir_solver *solver, size_t limit, nadir_ending *ending) {
    nadir_descent d = {solver, &solver->run, &solver->point, ending, .by_barrier = true, .limit = limit};
    nadir_judgement judgement = ask(&d, of_point);
    return (judgement.finding == NADIR_FOUND_OPTIMAL || judgement.finding == NADIR_FOUND_NO_TIME) &&
           concludes(&d, &judgement);
}
