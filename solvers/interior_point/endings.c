/* How the method ends without a solution. */
#include <stdio.h>

#include "interior_point/certificate.h"
#include "interior_point/interior.h"
#include "interior_point/polish.h"
#include "linalg/vector.h"
#include "verdict/verdict.h"

/* The multipliers of a phase that ignores f are not the problem's. */
const nadir_sample *nadir_interior_current(nadir_interior *method) {
    nadir_barrier *barrier = &method->barrier;
    if (method->phase == NADIR_PREDICTING || method->phase == NADIR_SEARCHING) {
        return &barrier->now;
    }
    nadir_sample_copy(method->program, &barrier->now, &barrier->trial);
    nadir_fill(method->program->rows, 0, barrier->trial.y);
    nadir_fill(method->program->total, 0, barrier->trial.z);
    nadir_sample_balance(method->program, &barrier->trial, 1);
    return &barrier->trial;
}

bool nadir_interior_is_violated(const nadir_interior *method, double share) {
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

/* An attempt costs a factorisation, so it waits for a step that dwarfs the units and the last attempt's step. */
bool nadir_interior_finds_ray(nadir_interior *method) {
    nadir_barrier *barrier = &method->barrier;
    nadir_program *program = method->program;
    const nadir_facts *facts = program->run->facts;
    if (facts->bounded_below || facts->degree > NADIR_MAX_LINE_DEGREE || !program->linear_rows) {
        return false;
    }
    double length = nadir_max_norm(program->size, barrier->step.v);
    if (length < method->long_step || length < 0.1 * barrier->primal_size) {
        return false;
    }
    method->long_step = 8 * length;
    /* A convex quadratic falls along a ray from everywhere alike, and rounding does least harm near the start. */
    nadir_multiply_entries(program->size, program->units, barrier->now.v, method->scratch);
    return nadir_proves_unbounded(barrier, program->convex_quadratic ? method->origin.x : method->scratch, method->ray);
}

/* The point has gone beyond any bound that a problem may state. It is still feasible, and doubling it would still gain
 * a fair part of all that has been gained so far, which is not so on the way to an asymptote. */
bool nadir_interior_has_run_away(nadir_interior *method) {
    const nadir_program *program = method->program;
    const nadir_sample *now = &method->barrier.now;
    const nadir_iterate *origin = &method->origin;
    size_t size = program->size;
    double value = now->value * program->objective_unit;
    nadir_multiply_entries(size, program->units, now->v, method->ray);
    bool far = nadir_max_norm(size, method->ray) > 1e20 * nadir_max(1, nadir_max_norm(size, origin->x)) ||
               value < -1e100 * nadir_max(1, fabs(origin->value));
    return far && !program->run->facts->bounded_below && value < origin->value &&
           -nadir_dot(size, now->gradient, now->v) * program->objective_unit > 1e-3 * (origin->value - value) &&
           !nadir_interior_is_violated(method, 1e-6);
}

nadir_step_outcome nadir_interior_end_stuck(nadir_interior *method) {
    if (isfinite(method->best.value)) {
        nadir_sample *snapped = &method->barrier.trial;
        bool finite = nadir_snap(method->program, &method->best, snapped);
        nadir_sample_publish(method->program, finite ? snapped : &method->best, method->point);
    }
    return nadir_budget_is_spent(method->program->run->budget) ? NADIR_STEP_INTERRUPTED : NADIR_STEP_STUCK;
}

nadir_step_outcome nadir_interior_end_unbounded(nadir_interior *method) {
    nadir_sample_publish(method->program, nadir_interior_current(method), method->point);
    nadir_describe_runaway(method->program->run, method->ray, method->report->message);
    return NADIR_STEP_UNBOUNDED;
}

/* Rows are compared in our units, and with each kink at its true value. */
nadir_step_outcome nadir_interior_end_infeasible(nadir_interior *method, bool global) {
    const nadir_program *program = method->program;
    const nadir_facts *facts = program->run->facts;
    nadir_model *model = program->run->model;
    nadir_iterate_copy(program->run, &method->nearest, method->point);
    double *x = method->scratch, *rows = x + program->size, worst_share = -INFINITY, worst_violation = 0;
    nadir_copy(program->size, method->point->x, x);
    nadir_model_lift(model, x);
    nadir_model_rows(model, x, rows);
    size_t worst = 0;
    for (size_t i = 0; i < program->rows; i++) {
        double violation = nadir_max(facts->row_lower[i] - rows[i], rows[i] - facts->row_upper[i]);
        double share = violation * program->inverse_units[program->size + i];
        if (share > worst_share) {
            worst = i;
            worst_share = share;
            worst_violation = violation;
        }
    }
    char label[NADIR_LABEL_SIZE];
    nadir_model_label_row(model, worst, label);
    snprintf(method->report->message, NADIR_MESSAGE_SIZE, "%s The worst is %s, which is violated by %.3g.",
             global ? "No point meets all the constraints and bounds."
                    : "No point near here meets the constraints; another start may find one.",
             label, worst_violation);
    method->report->global = global;
    return NADIR_STEP_INFEASIBLE;
}
