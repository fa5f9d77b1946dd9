/* The interior-point method as a stepper: which phase takes the next step, and when to polish or to give up.
 * A convex quadratic starts with the predictor, and comes to the filter only if that fails. */
#include <math.h>
#include <stdio.h>

#include "interior_point/certificate.h"
#include "interior_point/filter.h"
#include "interior_point/polish.h"
#include "interior_point/predictor.h"
#include "interior_point/restoration.h"
#include "linalg/vector.h"
#include "solve/stepper.h"
#include "tune.h"
#include "verdict/verdict.h"

typedef enum { PREDICTING, FILTERING, RESTORING } phase;

typedef struct {
    nadir_stepper stepper;
    nadir_program *program;
    nadir_barrier barrier;
    nadir_filter filter;
    nadir_restoration restoration;
    phase phase;

    nadir_iterate origin; /* The start. */
    nadir_sample best;    /* The point with the least error. */
    double error, best_error, polish_error;
    int idle; /* Iterations since the error last fell by much. */
    int shakes, zooms, fresh_starts, futile_restorations;
    double least_squares; /* The least at which restoration has come to rest. */

    bool has_conflict; /* The problem is proved infeasible, and the least violation is being sought. */
    bool has_ray;      /* Any feasible point now proves the problem unbounded. */
    double *ray, *scratch;
} interior_point;

static const double FIRST_MU = 0.1;
static const double FEASIBLE = 1e-9; /* A violation that restoration need not reduce. */

/* The residual of the first-order conditions, relative to the numbers in them. */
static double error_of(const nadir_barrier *barrier) {
    double primal_size = nadir_max(barrier->primal_size, 1e-2), dual_size = nadir_max(barrier->dual_size, 1e-2);
    double objective_size =
        nadir_min(fabs(barrier->now.value), primal_size * dual_size * (double)barrier->sides) + TUNE(ofloor, 1e-4);
    return nadir_max(nadir_max(barrier->primal_error / primal_size, barrier->dual_error / dual_size),
                     barrier->complementarity / objective_size);
}

static void enter_phase(interior_point *method, phase next) {
    method->phase = next;
    method->idle = 0;
    method->error = next == RESTORING ? INFINITY : error_of(&method->barrier);
    method->polish_error = nadir_max(next == PREDICTING ? TUNE(polish, 1e-5) : TUNE(npolish, 1e-5),
                                     method->program->run->options->tolerance);
}

static void keep_if_best(interior_point *method, const nadir_sample *sample, double error) {
    const double worth_keeping = 1e-4;
    method->idle = error < 0.9 * method->best_error ? 0 : method->idle + 1;
    if (error < method->best_error) {
        method->best_error = error;
        if (error < worth_keeping) {
            nadir_sample_copy(method->program, sample, &method->best);
        }
    }
}

static nadir_step_outcome give_up(interior_point *method, nadir_iterate *point) {
    if (isfinite(method->best.value)) {
        nadir_sample *snapped = &method->barrier.trial;
        bool finite = nadir_snap(method->program, &method->best, snapped);
        nadir_sample_publish(method->program, finite ? snapped : &method->best, point);
    }
    return nadir_budget_is_spent(method->program->run->budget) ? NADIR_STEP_INTERRUPTED : NADIR_STEP_STUCK;
}

static nadir_step_outcome begin_filter(interior_point *method, const nadir_iterate *from, double mu,
                                       nadir_iterate *point) {
    nadir_sample_read(method->program, from, &method->barrier.now);
    if (nadir_filter_begin(&method->filter, mu) != NADIR_DONE) {
        return give_up(method, point);
    }
    enter_phase(method, FILTERING);
    return NADIR_STEP_TAKEN;
}

static bool choose_units(interior_point *method, const nadir_iterate *point) {
    method->best_error = method->best.value = method->least_squares = INFINITY;
    method->shakes = method->futile_restorations = 0;
    return nadir_program_scale(method->program, point);
}

/* No step helps. The units were chosen far from here, so it is worth beginning again in better ones. */
static nadir_step_outcome recover(interior_point *method, nadir_iterate *point) {
    const int max_fresh_starts = 2;
    nadir_step_outcome outcome = give_up(method, point);
    if (outcome != NADIR_STEP_STUCK || method->program->quadratic || method->fresh_starts++ == max_fresh_starts) {
        return outcome;
    }
    TRACE(1, "fresh start\n");
    double mu = isfinite(method->best.value) ? 1e-6 : FIRST_MU;
    return choose_units(method, point) ? begin_filter(method, point, mu, point) : NADIR_STEP_FAILED;
}

static nadir_step_outcome begin_restoration(interior_point *method) {
    nadir_restoration_begin(&method->restoration, &method->barrier);
    enter_phase(method, RESTORING);
    return NADIR_STEP_TAKEN;
}

/* ---- Outcomes other than a solution ---- */

/* The current point as the user should see it: the multipliers of restoration are not the problem's. */
static const nadir_sample *current(interior_point *method) {
    nadir_barrier *barrier = &method->barrier;
    if (method->phase != RESTORING) {
        return &barrier->now;
    }
    nadir_sample_copy(method->program, &barrier->now, &barrier->trial);
    nadir_fill(method->program->rows, 0, barrier->trial.y);
    nadir_fill(method->program->total, 0, barrier->trial.z);
    nadir_sample_balance(method->program, &barrier->trial, 1);
    return &barrier->trial;
}

static nadir_step_outcome report_infeasible(interior_point *method, const double *y, bool global, nadir_iterate *point,
                                            nadir_step_report *report) {
    const nadir_program *program = method->program;
    const nadir_facts *facts = program->run->facts;
    nadir_sample_publish(program, current(method), point);
    size_t worst = 0;
    double worst_share = -1, worst_violation = 0;
    for (size_t i = 0; i < program->rows; i++) { /* Weighing by y picks a row that is part of the conflict. */
        double violation = nadir_max(facts->row_lower[i] - point->rows[i], point->rows[i] - facts->row_upper[i]);
        double share = nadir_max(violation, 0) * program->inverse_units[program->size + i] * fabs(y[i]);
        if (share > worst_share) {
            worst = i;
            worst_share = share;
            worst_violation = violation;
        }
    }
    char label[NADIR_LABEL_SIZE];
    nadir_model_label_row(program->run->model, worst, label);
    snprintf(report->message, NADIR_MESSAGE_SIZE, "%s The worst is %s, which is violated by %.3g.",
             global ? "No point meets all the constraints and bounds."
                    : "No point near here meets the constraints; another start may find one.",
             label, worst_violation);
    report->global = global;
    return NADIR_STEP_INFEASIBLE;
}

static nadir_step_outcome report_unbounded(interior_point *method, const double *direction, nadir_iterate *point,
                                           nadir_step_report *report) {
    nadir_sample_publish(method->program, current(method), point);
    nadir_describe_runaway(method->program->run, direction, report->message);
    return NADIR_STEP_UNBOUNDED;
}

/* Steps that dwarf the units are tried as rays. Far out, rounding hides whether the rows are met, so a feasible point
 * is then sought from the start. */
static bool finds_ray(interior_point *method) {
    const double long_step = 1e3;
    nadir_barrier *barrier = &method->barrier;
    nadir_program *program = method->program;
    double length = nadir_max_norm(program->size, barrier->step.v);
    if (program->run->facts->bounded_below || program->run->facts->degree > NADIR_MAX_LINE_DEGREE ||
        length < long_step || length < 0.1 * nadir_max_norm(program->size, barrier->now.v)) {
        return false;
    }
    nadir_multiply_entries(program->size, program->units, barrier->now.v, method->scratch);
    const double *from = program->quadratic && program->convex ? method->origin.x : method->scratch;
    return method->has_ray = nadir_proves_unbounded(barrier, from, method->ray);
}

/* Whether a row misses its bounds by more than this share of its terms. */
static bool is_violated(const interior_point *method, double share) {
    const nadir_program *program = method->program;
    const nadir_sample *now = &method->barrier.now;
    const nadir_sparse *jacobian = &program->kkt.jacobian;
    for (size_t i = 0, k = program->size; i < program->rows; i++, k++) {
        double size = 1;
        for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1] - 1; p++) {
            size += fabs(jacobian->values[p] * now->v[jacobian->indices[p]]);
        }
        if (fabs(now->rows[i] - nadir_clamp(now->rows[i], program->lower[k], program->upper[k])) > share * size) {
            return true;
        }
    }
    return false;
}

/* Where no certificate can be had: the point has gone beyond any bound that a problem may state, still feasible and
 * still descending. Leaves it in `ray`. */
static bool has_run_away(interior_point *method) {
    const nadir_program *program = method->program;
    const nadir_sample *now = &method->barrier.now;
    double value = now->value * program->objective_unit;
    nadir_multiply_entries(program->size, program->units, now->v, method->ray);
    bool far = nadir_max_norm(program->size, method->ray) >
                   1e20 * nadir_max(1, nadir_max_norm(program->size, method->origin.x)) ||
               value < -1e100 * nadir_max(1, fabs(method->origin.value));
    double gain = -nadir_dot(program->size, now->gradient, now->v) * program->objective_unit;
    return far && !program->run->facts->bounded_below && value < method->origin.value &&
           gain > 1e-3 * (method->origin.value - value) && !is_violated(method, 1e-6);
}

static nadir_step_outcome seek_feasible_point(interior_point *method, nadir_iterate *point) {
    nadir_step_outcome outcome = begin_filter(method, &method->origin, FIRST_MU, point);
    return outcome == NADIR_STEP_TAKEN ? begin_restoration(method) : outcome;
}

/* ---- One iteration of each phase ---- */

static nadir_step_outcome predict(interior_point *method, nadir_iterate *point, nadir_step_report *report) {
    nadir_barrier *barrier = &method->barrier;
    double primal_error = barrier->primal_error;
    nadir_outcome outcome = nadir_predictor_iterate(barrier);
    if (outcome == NADIR_INTERRUPTED) {
        return NADIR_STEP_INTERRUPTED;
    }
    if (outcome == NADIR_DONE) {
        if (barrier->primal_error > nadir_max(FEASIBLE, 0.7 * primal_error) &&
            nadir_proves_infeasible(method->program, &barrier->now, barrier->step.y, method->scratch)) {
            method->has_conflict = true;
            return seek_feasible_point(method, point);
        }
        if (finds_ray(method)) {
            return seek_feasible_point(method, point);
        }
        if (method->idle < (method->best_error < 1e-8 ? 5 : TUNE(idle, 40)) && method->error > 1e-17) {
            return NADIR_STEP_TAKEN;
        }
    }
    (void)report;
    TRACE(1, "predictor failed\n");
    return method->best_error < 1e-7 ? give_up(method, point) : begin_filter(method, &method->origin, FIRST_MU, point);
}

static nadir_step_outcome search(interior_point *method, nadir_iterate *point, nadir_step_report *report) {
    const int max_idle = 15, max_futile_restorations = 2;
    nadir_barrier *barrier = &method->barrier;
    nadir_outcome outcome = nadir_filter_iterate(&method->filter);
    if (outcome == NADIR_INTERRUPTED) {
        return NADIR_STEP_INTERRUPTED;
    }
    if (finds_ray(method)) {
        if (method->program->quadratic && method->program->convex) {
            return seek_feasible_point(method, point);
        }
        if (barrier->primal_error <= FEASIBLE * nadir_max(1, 1e-5 * barrier->primal_size)) {
            return report_unbounded(method, method->ray, point, report);
        }
        method->has_ray = false; /* The descent of any other objective may depend on where the ray begins. */
    }
    if (has_run_away(method)) {
        return report_unbounded(method, method->ray, point, report);
    }
    if (outcome == NADIR_BREAKDOWN) {
        bool futile = barrier->primal_error <= FEASIBLE * 1e-3 || method->best_error < 1e-9;
        return futile || method->futile_restorations > max_futile_restorations ? recover(method, point)
                                                                               : begin_restoration(method);
    }
    if (nadir_max_norm(method->program->size, barrier->now.v) > TUNE(zoom, 1e6) && method->zooms++ < 20) {
        nadir_sample_publish(method->program, &barrier->now, point);
        TRACE(1, "zoom\n");
        return choose_units(method, point) ? begin_filter(method, point, FIRST_MU, point) : NADIR_STEP_FAILED;
    }
    bool spent = method->filter.tiny_steps > 8 || (method->error < 1e-7 && method->idle > max_idle);
    return spent ? recover(method, point) : NADIR_STEP_TAKEN;
}

/* Restoration has come to rest short of feasibility. Unless the rows are convex, that may be a saddle or a shallow dip.
 */
static nadir_step_outcome come_to_rest(interior_point *method, nadir_iterate *point, nadir_step_report *report) {
    static const double distances[] = {1e-2, 0.3, 1, 3};
    const nadir_program *program = method->program;
    if (!program->run->facts->convex_rows && method->shakes < (int)(sizeof distances / sizeof *distances)) {
        nadir_restoration_shake(&method->restoration, distances[method->shakes++]);
        return NADIR_STEP_TAKEN;
    }
    if (program->linear_rows || isfinite(method->best.value) || !is_violated(method, 1e-9)) {
        return give_up(method, point);
    }
    return report_infeasible(method, method->barrier.now.y, program->run->facts->convex_rows, point, report);
}

static nadir_step_outcome restore(interior_point *method, nadir_iterate *point, nadir_step_report *report) {
    nadir_barrier *barrier = &method->barrier;
    nadir_restoration *restoration = &method->restoration;
    double squares = restoration->squares;
    nadir_outcome outcome = nadir_restoration_iterate(restoration);
    if (outcome == NADIR_INTERRUPTED || nadir_budget_is_spent(method->program->run->budget)) {
        return NADIR_STEP_INTERRUPTED;
    }
    /* The multipliers that the step predicted are free of the rounding in c - s. */
    nadir_add_scaled(method->program->rows, 1, barrier->trial.y, barrier->step.y);
    bool slow = restoration->squares > 0.99 * squares;
    if (slow && !method->has_conflict) {
        method->has_conflict =
            nadir_proves_infeasible(method->program, &barrier->now, barrier->step.y, method->scratch);
    }
    if (method->has_conflict && (restoration->idle > 0 || ++method->idle > 50)) {
        return report_infeasible(method, barrier->now.y, true, point, report);
    }
    bool feasible =
        barrier->primal_error <= FEASIBLE * (outcome == NADIR_BREAKDOWN ? nadir_max(1, barrier->primal_size) : 1);
    if (method->has_conflict) {
        return NADIR_STEP_TAKEN;
    }
    if (method->has_ray && feasible) {
        return report_unbounded(method, method->ray, point, report);
    }
    bool restored = restoration->squares <= TUNE(restored, 0.25) * restoration->first_squares &&
                    nadir_filter_admits(&method->filter);
    if (feasible || (restored && !method->has_ray && !method->program->linear_rows)) {
        method->futile_restorations += restoration->first_squares <= FEASIBLE * FEASIBLE;
        outcome = nadir_filter_resume(&method->filter);
        enter_phase(method, FILTERING);
        return outcome == NADIR_DONE ? NADIR_STEP_TAKEN : NADIR_STEP_INTERRUPTED;
    }
    return outcome == NADIR_DONE ? NADIR_STEP_TAKEN : come_to_rest(method, point, report);
}

/* ---- The stepper ---- */

static nadir_step_outcome show(const interior_point *method, const nadir_sample *sample, nadir_iterate *point,
                               nadir_step_report *report, nadir_step_outcome outcome) {
    const nadir_program *program = method->program;
    nadir_multiply_entries(program->size, program->units, sample->v, method->scratch);
    nadir_add_scaled(program->size, -1, point->x, method->scratch);
    report->step_norm = nadir_norm(program->size, method->scratch);
    nadir_sample_publish(program, sample, point);
    return outcome;
}

static bool is_time_to_polish(const interior_point *method) {
    if (method->barrier.sides == 0) { /* Newton's steps are the same, but a quadratic needs only one factorisation. */
        return method->phase == PREDICTING && method->best_error == INFINITY && method->polish_error > 0;
    }
    return method->error <= method->polish_error;
}

static nadir_step_outcome step(nadir_stepper *self, nadir_iterate *point, nadir_step_report *report) {
    interior_point *method = (interior_point *)self;
    nadir_barrier *barrier = &method->barrier;
    if (is_time_to_polish(method)) {
        double error = INFINITY;
        nadir_outcome polished = nadir_polish(barrier, &error);
        method->polish_error = barrier->sides > 0 ? TUNE(repolish, 1e-2) * method->error : 0;
        if (polished == NADIR_DONE) {
            keep_if_best(method, &barrier->trial, error);
            return show(method, &barrier->trial, point, report, NADIR_STEP_SETTLED);
        }
    }
    nadir_step_outcome outcome = method->phase == PREDICTING  ? predict(method, point, report)
                                 : method->phase == FILTERING ? search(method, point, report)
                                                              : restore(method, point, report);
    if (outcome != NADIR_STEP_TAKEN) {
        return outcome;
    }
    if (method->phase != RESTORING) {
        method->error = error_of(barrier);
        keep_if_best(method, &barrier->now, method->error);
    }
    TRACE(1, "%d f %.10e p %.1e d %.1e gap %.1e |v| %.1e |y| %.1e step %.2e %.2e error %.1e kkt %.0e\n", method->phase,
          barrier->now.value * method->program->objective_unit, barrier->primal_error, barrier->dual_error,
          barrier->complementarity, barrier->primal_size, barrier->dual_size, barrier->moved_primal,
          barrier->moved_dual, method->error, method->program->kkt.error);
    report->step_size = barrier->moved_primal;
    bool settled = barrier->sides == 0 && method->error < 1e-12;
    return show(method, current(method), point, report, settled ? NADIR_STEP_SETTLED : NADIR_STEP_TAKEN);
}

/* The point stays as it is: the first step reports where the method has gone. */
static nadir_step_outcome start(nadir_stepper *self, nadir_iterate *point, nadir_step_report *report) {
    interior_point *method = (interior_point *)self;
    nadir_program *program = method->program;
    (void)report;
    nadir_iterate_copy(program->run, point, &method->origin);
    method->fresh_starts = method->zooms = 0;
    method->has_ray = method->has_conflict = false;
    if (program->escape_gain > 0) { /* A barrier that outweighed the gain would lead back to the saddle. */
        double mu = nadir_clamp(1e-2 * program->escape_gain / (double)(method->barrier.sides + 1), 1e-12, 1e-3);
        program->escape_gain = 0;
        method->best_error = method->best.value = INFINITY;
        return begin_filter(method, point, mu, point);
    }
    if (!choose_units(method, point)) {
        return NADIR_STEP_FAILED;
    }
    if (program->quadratic && program->convex && nadir_predictor_begin(&method->barrier) == NADIR_DONE) {
        enter_phase(method, PREDICTING);
        return NADIR_STEP_TAKEN;
    }
    return begin_filter(method, point, FIRST_MU, point);
}

nadir_stepper *nadir_interior_point_create(nadir_run *run) {
    nadir_program *program = run->program = nadir_program_create(run);
    interior_point *method = NADIR_TAKE(run->arena, interior_point, 1);
    if (!program || !method) {
        return NULL;
    }
    *method = (interior_point){.stepper = {.start = start, .step = step},
                               .program = program,
                               .origin = nadir_iterate_create(run, true),
                               .best = nadir_sample_create(program),
                               .ray = NADIR_TAKE(run->arena, double, program->size),
                               .scratch = NADIR_TAKE(run->arena, double, 2 * program->total)};
    bool created =
        nadir_barrier_create(&method->barrier, program) && nadir_filter_create(&method->filter, &method->barrier);
    return created ? &method->stepper : NULL;
}
