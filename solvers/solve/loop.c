/* From one start to a status: step, report, watch for a runaway, and ask the verdict when it is worth asking. */
#include "solve/loop.h"

#include <math.h>

#include "linalg/vector.h"

enum { MOST_ROUNDS = 4 };    /* Through the stages of `auto`. */
enum { MOST_ESCAPES = 200 }; /* To better points that the verdict has found. More would be a crawl. */

static const double BEYOND_ANY_BOUND = 1e20;

/* A ray is first tried when x has grown this much, so that a minimum nearby has had its chance, and then at each
 * further growth. */
static const double FIRST_GROWTH = 16, FURTHER_GROWTH = 4;

/* Steps without a record before a method counts as stuck. Only Newton's sets one at nearly every step. */
enum { NEWTON_IDLENESS = 10, OTHER_IDLENESS = 50 };

typedef struct {
    nadir_solver *solver;
    nadir_run *run;
    nadir_iterate *point;
    nadir_ending *ending;
    bool ended;

    nadir_step_outcome outcome;
    nadir_step_report report;
    size_t iteration, limit, stage, rounds, escapes;
    double round_value;

    size_t idle; /* Steps since the last record of either of these. */
    double least_value, least_optimality;
    double least_size; /* Of x, or 1. */

    double judge_below; /* The optimality, or else the iteration, at which to ask the verdict again. */
    size_t judge_at, judgements;

    double watch_above; /* The size of x at which to look along the way that it has come. */
} descent;

bool nadir_is_better(const nadir_run *run, const nadir_iterate *a, const nadir_iterate *b) {
    /* Violations near the tolerance all count as feasible. */
    double slack = 100 * run->options->tolerance;
    if (a->infeasibility > slack || b->infeasibility > slack) {
        return a->infeasibility < b->infeasibility;
    }
    return a->value < b->value;
}

static void end(descent *d, nadir_status status) {
    d->ended = true;
    d->ending->status = status;
}

static void stop_early(descent *d, nadir_status status) {
    nadir_describe_stop(d->solver, status, d->ending->message);
    end(d, status);
}

static void run_out(descent *d) {
    stop_early(d, nadir_budget_is_cancelled(d->run->budget) ? NADIR_CANCELLED : NADIR_TIME_LIMIT);
}

static void clear_report(descent *d) {
    d->ending->message[0] = 0;
    d->report = (nadir_step_report){
        .step_norm = NAN, .step_size = NAN, .radius = NAN, .ratio = NAN, .message = d->ending->message};
}

static void note_sizes(descent *d) {
    double *largest = d->run->largest;
    const double *x = d->point->x;
#pragma omp simd
    for (size_t i = 0; i < d->run->size; i++) {
        largest[i] = nadir_max(largest[i], fabs(x[i]));
    }
    d->least_size = nadir_min(1, nadir_max_norm(d->run->size, largest));
}

static void keep_if_best(descent *d) {
    nadir_iterate *best = &d->solver->best;
    if (best->x && (d->iteration == 0 || !nadir_is_better(d->run, best, d->point))) {
        nadir_iterate_copy(d->run, d->point, best);
    }
}

static void begin_stage(descent *d, size_t stage) {
    nadir_stepper *stepper = nadir_stage_stepper(d->solver, stage);
    d->stage = stage;
    clear_report(d);
    d->outcome = stepper ? stepper->start(stepper, d->point, &d->report) : NADIR_STEP_FAILED;
    nadir_iterate_measure(d->run, d->point);
    note_sizes(d);
    d->idle = d->judge_at = d->judgements = 0;
    d->least_value = d->least_optimality = INFINITY;
    d->judge_below = d->run->options->tolerance;
}

/* The move counts as an iteration, so that the last event is always the result's point. */
static void escape(descent *d, const double *better) {
    nadir_solver *solver = d->solver;
    nadir_combine(d->run->size, better, -1, d->point->x, solver->direction);
    nadir_copy(d->run->size, better, d->point->x);
    if (!nadir_settle_start(solver)) {
        nadir_add_scaled(d->run->size, -1, solver->direction, d->point->x);
        nadir_settle_start(solver);
        d->escapes = MOST_ESCAPES;
    }

    d->iteration++;
    solver->iterations++;
    begin_stage(d, 0);
    d->report.step_norm = nadir_norm(d->run->shown_size, solver->direction);
    nadir_note_progress(solver, &d->report, true);
}

/* A method that sets no record for long is wandering in rounding noise, or diverging. */
static bool is_idle(descent *d) {
    bool record = d->point->value < d->least_value || d->point->optimality < d->least_optimality;
    record = record && d->report.step_norm > 1e-50 * d->least_size; /* At the tip of a cone, records never end. */
    d->least_value = nadir_min(d->least_value, d->point->value);
    d->least_optimality = nadir_min(d->least_optimality, d->point->optimality);
    d->idle = record ? 0 : d->idle + 1;
    return d->idle > (d->solver->methods[d->stage] == NADIR_AUTO ? NEWTON_IDLENESS : OTHER_IDLENESS) + d->iteration / 5;
}

/* Under constraints, the last move is kept in `direction`, as the only feasible ray that is known. */
static bool may_level_off(const descent *d) {
    return d->solver->constrained && d->run->facts->degree == NADIR_NOT_POLYNOMIAL;
}

static void take_step(descent *d) {
    nadir_solver *solver = d->solver;
    nadir_stepper *stepper = solver->steppers[d->stage];
    clear_report(d);
    if (may_level_off(d)) {
        nadir_copy(d->run->size, d->point->x, solver->anchor);
    }
    d->outcome = stepper->step(stepper, d->point, &d->report);
    d->ending->method = stepper->method != NADIR_AUTO ? stepper->method : solver->methods[d->stage];
    if (d->outcome != NADIR_STEP_REJECTED) {
        nadir_iterate_measure(d->run, d->point);
    }
    bool moved = d->outcome == NADIR_STEP_TAKEN || d->outcome == NADIR_STEP_SETTLED;
    if (moved || d->outcome == NADIR_STEP_REJECTED) {
        d->iteration++;
        solver->iterations++;
        nadir_note_progress(solver, &d->report, moved);
    }
    if (moved) {
        keep_if_best(d);
        if (may_level_off(d)) {
            nadir_combine(d->run->size, d->point->x, -1, solver->anchor, solver->direction);
        }
        /* Sizes change most at first, and need not be exact. */
        if (d->iteration < 8 || d->iteration % 8 == 0) {
            note_sizes(d);
        }
        d->outcome = !solver->constrained && is_idle(d) ? NADIR_STEP_STUCK : d->outcome;
    }
}

static nadir_iterate *spare_iterate(descent *d) {
    if (!d->solver->spare.x) {
        d->solver->spare = nadir_iterate_create(d->run, false);
    }
    return &d->solver->spare;
}

/* Entries that are far behind the leaders have probably settled, and would only spoil the ray. */
static bool runs_away(descent *d) {
    nadir_solver *solver = d->solver;
    const nadir_facts *facts = d->run->facts;
    size_t n = d->run->size;
    double *direction = solver->direction;
    nadir_iterate *far = spare_iterate(d);
    for (size_t i = 0; i < n; i++) {
        double move = d->point->x[i] - solver->anchor[i];
        direction[i] = isfinite(move < 0 ? facts->lower[i] : facts->upper[i]) ? 0 : move;
    }
    nadir_copy(n, d->point->x, solver->anchor);
    for (int attempt = 0; attempt < 2 && !d->run->arena->failed; attempt++) {
        if (nadir_follow_ray(d->run, d->point, direction, far) == NADIR_COURSE_FALLS) {
            nadir_describe_runaway(d->run, direction, d->ending->message);
            end(d, NADIR_UNBOUNDED);
            return true;
        }
        double negligible = 0.01 * nadir_max_norm(n, direction);
        for (size_t i = 0; i < n; i++) {
            direction[i] = fabs(direction[i]) < negligible ? 0 : direction[i];
        }
    }
    return false;
}

static bool can_run_away(const descent *d) {
    return !d->solver->constrained && !d->run->facts->bounded_below;
}

static bool watch_growth(descent *d) {
    double size = can_run_away(d) ? nadir_max_norm(d->run->size, d->point->x) : 0;
    if (size <= d->watch_above) {
        return false;
    }
    d->watch_above = FURTHER_GROWTH * size;
    return runs_away(d);
}

/* The objective has left the range of doubles, downward: at a pole, or faster than any polynomial. */
static bool has_plunged(descent *d) {
    return d->point->value < -1e100 * nadir_max(1, fabs(d->solver->first_value)) ||
           (d->report.undefined && nadir_all_finite(d->run->size, d->report.undefined) &&
            nadir_run_value(d->run, d->report.undefined) == -INFINITY);
}

/* Stuck, and not optimal: unbounded after all, or the next stage's turn, or the end. */
static void handle_stall(descent *d) {
    nadir_solver *solver = d->solver;
    if (can_run_away(d) && has_plunged(d)) {
        /* Far out, the largest entries lead; at a pole, the steepest. */
        bool far_out = nadir_max_norm(d->run->size, d->point->x) > BEYOND_ANY_BOUND;
        nadir_scale(d->run->size, far_out ? 1 : -1, far_out ? d->point->x : d->point->gradient, solver->direction);
        nadir_describe_runaway(d->run, solver->direction, d->ending->message);
        end(d, NADIR_UNBOUNDED);
        return;
    }
    if (can_run_away(d) && runs_away(d)) {
        return;
    }
    if (d->stage + 1 < solver->stage_count) {
        begin_stage(d, d->stage + 1);
    } else if (solver->stage_count > 1 && ++d->rounds < MOST_ROUNDS && d->point->value < d->round_value) {
        d->round_value = d->point->value;
        begin_stage(d, 0);
    } else {
        if (!d->ending->message[0]) {
            bool diverged = !solver->constrained && solver->best.x && solver->best.value < d->point->value;
            nadir_describe_stall(solver, d->report.undefined, diverged, d->ending->message);
        }
        end(d, NADIR_STALLED);
    }
}

static bool should_judge(const descent *d) {
    const nadir_iterate *point = d->point;
    double tolerance = d->run->options->tolerance;
    bool promising =
        d->outcome == NADIR_STEP_SETTLED || (point->optimality <= tolerance && point->infeasibility <= tolerance);
    if (d->outcome == NADIR_STEP_STUCK || d->outcome == NADIR_STEP_REJECTED) {
        return d->outcome == NADIR_STEP_STUCK;
    }
    return promising && (d->solver->constrained || point->optimality < d->judge_below || d->iteration >= d->judge_at ||
                         d->iteration >= d->limit);
}

static nadir_judgement judge(descent *d, bool stuck) {
    nadir_solver *solver = d->solver;
    if (solver->constrained) {
        if (!solver->constrained_verdict && !(solver->constrained_verdict = nadir_constrained_verdict_create(d->run))) {
            return (nadir_judgement){.finding = NADIR_FOUND_FAILURE};
        }
        nadir_judgement judgement = nadir_constrained_verdict_judge(solver->constrained_verdict, d->point, stuck);
        bool levels_off = judgement.finding == NADIR_FOUND_OPTIMAL && may_level_off(d) && d->iteration > 0 &&
                          nadir_rows_allow_asymptote(d->run, d->point, solver->direction);
        return levels_off ? (nadir_judgement){.finding = NADIR_FOUND_ASYMPTOTE, .direction = solver->direction}
                          : judgement;
    }
    if (!solver->verdict && !(solver->verdict = nadir_verdict_create(d->run))) {
        return (nadir_judgement){.finding = NADIR_FOUND_FAILURE};
    }
    nadir_judgement judgement = nadir_verdict_judge(solver->verdict, d->point, stuck);
    /* A refusal costs a Hessian: ask again once the slopes have shrunk by what was missing, or after a growing wait. */
    d->judge_below = nadir_min(d->judge_below, d->point->optimality / nadir_clamp(judgement.shortfall, 1, 1e3));
    d->judgements++;
    d->judge_at = d->iteration + (judgement.shortfall > 0 ? 4 : 1) * d->judgements * d->judgements;
    return judgement;
}

/* The verdict has paid for one more Newton step, which often makes the answer exact. */
static void polish(descent *d, const double *correction) {
    nadir_iterate *polished = spare_iterate(d);
    if (d->run->arena->failed) {
        return;
    }
    nadir_run_move(d->run, d->point->x, 1, correction, polished->x);
    if (!nadir_iterate_evaluate(d->run, polished)) {
        return;
    }
    nadir_iterate_measure(d->run, polished);
    if (polished->optimality < 0.5 * d->point->optimality) {
        nadir_iterate_swap(d->point, polished);
        d->solver->iterations++;
        nadir_step_report report = {
            .step_norm = nadir_norm(d->run->size, correction), .step_size = NAN, .radius = NAN, .ratio = NAN};
        nadir_note_progress(d->solver, &report, true);
    }
}

static void act_on_verdict(descent *d) {
    nadir_solver *solver = d->solver;
    bool stuck = d->outcome == NADIR_STEP_STUCK;
    nadir_judgement judgement = judge(d, stuck);
    bool saddle = judgement.finding == NADIR_FOUND_SADDLE;
    if (judgement.finding == NADIR_FOUND_OPTIMAL) {
        if (solver->automatic && judgement.direction && d->point->optimality > 0 && d->iteration < d->limit) {
            polish(d, judgement.direction);
        }
        d->ending->global = judgement.global;
        nadir_describe_optimum(d->run, &judgement, d->ending->message);
        end(d, NADIR_OPTIMAL);
    } else if (judgement.finding == NADIR_FOUND_UNBOUNDED) {
        nadir_describe_runaway(d->run, judgement.direction, d->ending->message);
        end(d, NADIR_UNBOUNDED);
    } else if (judgement.finding == NADIR_FOUND_ASYMPTOTE) {
        nadir_describe_asymptote(d->run, judgement.direction, d->ending->message);
        end(d, NADIR_STALLED);
    } else if (judgement.finding == NADIR_FOUND_NO_TIME) {
        run_out(d);
    } else if (judgement.finding == NADIR_FOUND_FAILURE) {
        d->outcome = NADIR_STEP_FAILED;
    } else if (judgement.better && solver->automatic && d->iteration >= d->limit) {
        stop_early(d, NADIR_ITERATION_LIMIT);
    } else if (judgement.better && solver->automatic && d->escapes < MOST_ESCAPES) {
        d->escapes++;
        escape(d, judgement.better);
    } else if (saddle && (!solver->automatic || solver->constrained) &&
               (stuck || solver->methods[d->stage] != NADIR_TRUST_EXACT)) { /* That one can leave by itself. */
        stop_early(d, NADIR_SADDLE);
    } else if (stuck || (judgement.better && solver->automatic)) {
        handle_stall(d);
    } else {
        d->outcome = NADIR_STEP_REJECTED; /* Nothing more is to be learnt from this point. */
    }
}

/* One decision: end, consult the verdict, or step. */
static void advance(descent *d) {
    if (d->outcome == NADIR_STEP_UNBOUNDED || d->outcome == NADIR_STEP_INFEASIBLE) {
        d->ending->global = d->outcome == NADIR_STEP_INFEASIBLE && d->report.global;
        end(d, d->outcome == NADIR_STEP_UNBOUNDED ? NADIR_UNBOUNDED : NADIR_INFEASIBLE);
    } else if (d->outcome == NADIR_STEP_INTERRUPTED || d->outcome == NADIR_STEP_FAILED ||
               (nadir_is_time_to_look(d->solver) && nadir_budget_is_spent(d->run->budget))) {
        run_out(d);
    } else if (watch_growth(d)) {
        return;
    } else if (should_judge(d)) {
        act_on_verdict(d);
    } else if (d->iteration >= d->limit) {
        stop_early(d, NADIR_ITERATION_LIMIT);
    } else {
        take_step(d);
    }
}

static bool stopped_short(nadir_status status) {
    return status == NADIR_STALLED || status == NADIR_ITERATION_LIMIT || nadir_is_cut_short(status);
}

bool nadir_descend_once(nadir_solver *solver, size_t stage, size_t limit, nadir_ending *ending) {
    nadir_run *run = &solver->run;
    descent d = {.solver = solver,
                 .run = run,
                 .point = &solver->point,
                 .ending = ending,
                 .limit = limit,
                 .round_value = INFINITY};
    *ending = (nadir_ending){.method = solver->methods[stage]};
    if (!nadir_settle_start(solver)) {
        d.point->optimality = d.point->infeasibility = NAN;
        ending->status = NADIR_UNDEFINED;
        nadir_model_explain(solver->shown, d.point->x, ending->message, sizeof ending->message);
        nadir_append_message(ending->message, " Choose a start where it is finite, or add bounds that keep it so.");
        if (nadir_budget_is_spent(run->budget)) {
            run_out(&d);
        }
        return !nadir_run_is_broken(run);
    }
    nadir_fill(run->size, 0, run->largest);
    nadir_copy(run->size, d.point->x, solver->anchor);
    solver->first_value = solver->iterations == 0 ? d.point->value : nadir_max(solver->first_value, d.point->value);
    d.watch_above = FIRST_GROWTH * nadir_max(1, nadir_max_norm(run->size, d.point->x));
    begin_stage(&d, stage);
    keep_if_best(&d);
    nadir_note_progress(solver, &d.report, true);
    while (!d.ended) {
        if (nadir_run_has_failed(run)) {
            if (nadir_run_is_broken(run)) {
                return false;
            }
            d.outcome = NADIR_STEP_INTERRUPTED;
        }
        advance(&d);
    }
    nadir_flush_progress(solver);
    if (stopped_short(ending->status) && solver->best.x && nadir_is_better(run, &solver->best, d.point)) {
        nadir_iterate_copy(run, &solver->best, d.point);
    }
    return !nadir_run_is_broken(run);
}
