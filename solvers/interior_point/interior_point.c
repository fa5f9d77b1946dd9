/* The interior-point method as a stepper. Each step is an iteration of the current phase or, near a solution, a polish.
 * The polish works on a copy, so the iterations go on from the interior if the verdict is not satisfied. */
#include <string.h>

#include "interior_point/interior.h"
#include "interior_point/polish.h"
#include "linalg/vector.h"

/* After a polish that fails, the error must fall by this factor before the next: about two iterations. */
static const double POLISH_SPACING = 100, GENTLE_SPACING = 3;

/* A gentle polish leaves the gap as it is, so that must be this share of the tolerance. */
static const double GAP_SHARE = 0.5;

/* Without bounds there is no active set to polish on, and Newton's steps go on to this error: a few thousand roundings.
 */
static const double SETTLED_ERROR = 1e-12;

static nadir_step_outcome show(const nadir_interior *method, const nadir_sample *sample, nadir_step_outcome outcome) {
    const nadir_nlp *nlp = method->nlp;
    if (nlp->run->options->on_progress) {
        nadir_multiply_entries(nlp->size, nlp->units, sample->v, method->scratch);
        nadir_add_scaled(nlp->size, -1, method->point->x, method->scratch);
        method->report->step_norm = nadir_norm(nlp->run->shown_size, method->scratch);
    }
    nadir_sample_publish(nlp, sample, method->point);
    return outcome;
}

/* Without bounds every step is Newton's already, but a quadratic then needs only the polish's one factorisation. */
static bool is_time_to_polish(const nadir_interior *method) {
    if (method->barrier.degree == 0) {
        return method->phase == NADIR_PREDICTOR_CORRECTOR && method->polish_error > 0;
    }
    return method->error <= method->polish_error;
}

static bool is_time_for_gentle_polish(const nadir_interior *method) {
    const nadir_run *run = method->nlp->run;
    double gap = method->barrier.complementarity / nadir_max(fabs(method->barrier.now.value), NADIR_LEAST_SIZE);
    return run->facts->cone_count > 0 && method->error <= method->gentle_error &&
           gap <= GAP_SHARE * run->options->tolerance;
}

/* True if it has left a point that is worth judging in the barrier's `trial`. */
static bool polish(nadir_interior *method, bool gently) {
    nadir_barrier *barrier = &method->barrier;
    double error = INFINITY;
    *(gently ? &method->gentle_error : &method->polish_error) =
        barrier->degree > 0 ? method->error / (gently ? GENTLE_SPACING : POLISH_SPACING) : 0;
    if (nadir_polish(barrier, gently, &error) != NADIR_DONE) {
        return false;
    }
    nadir_interior_remember(method, &barrier->trial, error);
    return true;
}

static nadir_step_outcome step(nadir_stepper *self, nadir_iterate *point, nadir_step_report *report) {
    nadir_interior *method = (nadir_interior *)self;
    method->point = point;
    method->report = report;
    if (method->warm.untried && nadir_interior_try_active_set(method)) {
        return show(method, &method->barrier.trial, NADIR_STEP_SETTLED);
    }
    method->warm.has_factor = false;
    if ((is_time_to_polish(method) && polish(method, false)) ||
        (is_time_for_gentle_polish(method) && polish(method, true))) {
        return show(method, &method->barrier.trial, NADIR_STEP_SETTLED);
    }
    nadir_step_outcome outcome = method->warm.on ? nadir_interior_iterate_warm(method) : nadir_interior_iterate(method);
    if (outcome != NADIR_STEP_TAKEN) {
        return outcome;
    }
    report->step_size = method->barrier.moved_primal;
    bool settled = method->ignores_objective ? !nadir_interior_is_violated(method)
                                             : method->barrier.degree == 0 && method->error < SETTLED_ERROR;
    return show(method, nadir_interior_current(method), settled ? NADIR_STEP_SETTLED : NADIR_STEP_TAKEN);
}

/* The point stays where it is, and may be the solution already. The first step reports where the method has gone. */
static nadir_step_outcome start(nadir_stepper *self, nadir_iterate *point, nadir_step_report *report) {
    nadir_interior *method = (nadir_interior *)self;
    nadir_nlp *nlp = method->nlp;
    method->point = point;
    method->report = report;
    nadir_iterate_copy(nlp->run, point, &method->origin);
    nlp->seed = 0;
    method->nonlinear.raises = 0;
    memset(&method->past, 0, sizeof method->past);
    method->nearest.infeasibility = INFINITY;
    nadir_fill(nlp->total, 0, nlp->wanted);
    method->warm.on = method->warm.untried = self->warmth != NADIR_COLD;
    if (method->warm.on) {
        return nadir_interior_begin_warm(method);
    }
    return self->gain > 0 ? nadir_interior_begin_nearby(method, self->gain) : nadir_interior_begin(method);
}

nadir_stepper *nadir_interior_point_create(nadir_run *run) {
    nadir_nlp *nlp = nadir_nlp_create(run);
    nadir_interior *method = NADIR_TAKE(run->arena, nadir_interior, 1);
    if (!nlp || !method) {
        return NULL;
    }
    *method = (nadir_interior){
        .stepper = {.start = start, .step = step, .method = NADIR_INTERIOR_POINT},
        .nlp = nlp,
        .nonlinear.filter = {.barrier = &method->barrier, .corrected = NADIR_TAKE(run->arena, double, nlp->rows)},
        .restoration.predicted = NADIR_TAKE(run->arena, double, nlp->rows),
        .origin = nadir_iterate_create(run),
        .nearest = nadir_iterate_create(run),
        .shown = nadir_iterate_create(run),
        .best = nadir_sample_create(nlp, run->arena),
        .ray = NADIR_TAKE(run->arena, double, nlp->total),
        .certificate = NADIR_TAKE(run->arena, double, nlp->rows),
        .violation_weights = NADIR_TAKE(run->arena, double, nlp->rows),
        .scratch = NADIR_TAKE(run->arena, double, 2 * nlp->total)};
    return nadir_barrier_create(&method->barrier, nlp) ? &method->stepper : NULL;
}

nadir_stepper *nadir_feasibility_create(nadir_run *run) {
    nadir_interior *method = (nadir_interior *)nadir_interior_point_create(run);
    if (method) {
        method->ignores_objective = true;
    }
    return (nadir_stepper *)method;
}
