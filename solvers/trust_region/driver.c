/* The trust-region iteration (Nocedal and Wright, algorithm 4.1). Levenberg-Marquardt is the same with the
 * Gauss-Newton matrix and a metric from the Jacobian's columns (More 1978). */
#include <math.h>

#include "linalg/vector.h"
#include "trust_region/region.h"

static const double ACCEPTABLE_RATIO = 1e-4;
enum { SUSPICIOUS_REJECTIONS = 3, MOST_DROWNED_REJECTIONS = 3, MOST_REJECTIONS = 200, MOST_RESTRAINTS = 3 };

static nadir_step_outcome start(nadir_stepper *base, nadir_iterate *point, nadir_step_report *report) {
    (void)point, (void)report;
    nadir_region *self = (nadir_region *)base;
    const nadir_facts *facts = self->run->facts;
    bool fits = self->method == NADIR_LEVENBERG_MARQUARDT || (self->method == NADIR_AUTO && facts->residuals > 0);
    self->kind = fits && facts->degree > 2 ? NADIR_GAUSS_NEWTON : NADIR_EXACT_HESSIAN;
    self->problem.radius = self->problem.shift = self->first_optimality = 0;
    self->problem.indefinite = false;
    self->rejections = self->drowned_rejections = 0;
    self->slow_steps = self->patience = self->setbacks = 0;
    self->leaps = self->corrections = (nadir_backoff){0};
    if (self->largest_diagonal) {
        nadir_fill(facts->size, 0, self->largest_diagonal);
    }
    return NADIR_STEP_TAKEN;
}

static void set_radius(nadir_region *self, double radius) {
    const double most = self->run->options->max_radius;
    self->problem.radius = nadir_min(radius, most > 0 ? most : 1e150);
}

static void build_model(nadir_region *self, const nadir_iterate *point) {
    nadir_curvature_update(self->problem.curvature, point->x, self->kind);
    self->first_optimality = nadir_max(self->first_optimality, point->optimality);
    self->problem.forcing = nadir_cg_forcing(point->optimality, self->first_optimality);
    if (self->method == NADIR_AUTO) {
        bool exact_model = self->run->facts->degree <= 2 && !self->box;
        double to_tolerance = nadir_clamp(0.1 * self->run->options->tolerance / point->optimality, 1e-12, 1e-3);
        self->problem.forcing = exact_model ? to_tolerance : 0.2 * self->problem.forcing;
    }
    if (self->largest_diagonal) {
        nadir_region_scale(self, point);
    }
    if (self->problem.radius == 0) {
        double given = self->run->options->radius;
        set_radius(self, given > 0 ? given : self->largest_diagonal ? nadir_region_natural_radius(self, point) : 1);
    }
}

nadir_outcome nadir_region_propose(nadir_region *self, const nadir_iterate *point, double *trial) {
    if (self->box) {
        return nadir_step_within_bounds(self->box, &self->problem, self->solve, point, trial);
    }
    nadir_curvature_hold(self->problem.curvature, NULL);
    self->problem.gradient = point->gradient;
    nadir_outcome outcome = self->solve(&self->problem, self->product);
    nadir_run_move(self->run, point->x, 1, self->product, trial);
    return outcome;
}

void nadir_region_weigh(nadir_region *self, const nadir_iterate *point) {
    size_t n = self->run->size;
    self->length = nadir_subproblem_norm(&self->problem, self->step);
    self->slope = nadir_dot(n, point->gradient, self->step);
    self->predicted = -self->slope - self->bend / 2;
    self->defined = nadir_all_finite(n, self->step) && nadir_iterate_evaluate(self->run, &self->trial);
    self->drowned = false;
    self->ratio = -INFINITY;
    if (!self->defined) {
        return;
    }
    double actual = point->value - self->trial.value;
    self->drowned = nadir_run_drowns(self->run, point, nadir_max(fabs(actual), fabs(self->predicted)),
                                     self->rejections >= SUSPICIOUS_REJECTIONS);
    if (self->drowned) { /* The trapezoid rule on the slopes stands in for the values. */
        actual = -(self->slope + nadir_dot(n, self->trial.gradient, self->step)) / 2;
    }
    if (self->predicted > 0) {
        self->ratio = actual / self->predicted;
    }
}

static void update_radius(nadir_region *self, bool shortened) {
    double radius = self->problem.radius;
    if (self->ratio < 0.25) {
        radius = 0.25 * nadir_min(self->length, radius);
    } else if (shortened) {
        radius = self->length;
    } else if (self->ratio > 0.75 && self->length >= (0.99 - self->problem.accuracy) * radius) {
        radius *= self->method == NADIR_AUTO && fabs(self->ratio - 1) < 0.01 ? 8 : 2;
    }
    set_radius(self, radius);
}

static nadir_method method_in_use(const nadir_region *self) {
    if (self->kind == NADIR_GAUSS_NEWTON) {
        return NADIR_LEVENBERG_MARQUARDT;
    }
    return self->problem.curvature->allocated ? NADIR_TRUST_EXACT : NADIR_TRUST_CG;
}

static nadir_step_outcome reject(nadir_region *self, nadir_step_report *report) {
    self->rejections++;
    self->drowned_rejections += self->drowned;
    if (self->drowned_rejections > MOST_DROWNED_REJECTIONS || self->rejections > MOST_REJECTIONS ||
        !(self->problem.radius > 0)) {
        return NADIR_STEP_STUCK;
    }
    report->trial = self->trial.x;
    return NADIR_STEP_REJECTED;
}

static nadir_step_outcome step(nadir_stepper *base, nadir_iterate *point, nadir_step_report *report) {
    nadir_region *self = (nadir_region *)base;
    build_model(self, point);
    nadir_outcome outcome = nadir_region_propose(self, point, self->trial.x);
    int restraints = 0;
    while (outcome == NADIR_DONE && self->method == NADIR_AUTO && restraints < MOST_RESTRAINTS &&
           nadir_region_restrain(self, point)) {
        restraints++;
        outcome = nadir_region_propose(self, point, self->trial.x);
    }
    if (outcome != NADIR_DONE) {
        return outcome == NADIR_INTERRUPTED ? NADIR_STEP_INTERRUPTED : NADIR_STEP_STUCK;
    }
    nadir_combine(self->run->size, self->trial.x, -1, point->x, self->step);
    nadir_curvature_multiply(self->problem.curvature, self->step, self->product);
    self->bend = nadir_dot(self->run->size, self->step, self->product);
    nadir_region_weigh(self, point);
    double proposed = self->length;
    if (self->method == NADIR_AUTO) {
        base->method = method_in_use(self);
        nadir_region_improve(self, point);
    }
    report->undefined = self->defined ? NULL : self->trial.x;
    report->radius = self->problem.radius;
    report->ratio = self->ratio;
    report->step_norm = nadir_norm(self->run->size, self->step);
    update_radius(self, self->length < proposed);
    if (!(self->ratio > ACCEPTABLE_RATIO)) {
        return reject(self, report);
    }
    if (self->method == NADIR_AUTO) {
        nadir_region_choose_model(self, point);
    }
    self->rejections = self->drowned_rejections = 0;
    nadir_iterate_swap(point, &self->trial);
    return self->drowned ? NADIR_STEP_SETTLED : NADIR_STEP_TAKEN;
}

static nadir_subproblem_solver *solver_of(nadir_method method) {
    switch (method) {
    case NADIR_TRUST_CAUCHY:
        return nadir_step_cauchy;
    case NADIR_TRUST_DOGLEG:
        return nadir_step_dogleg;
    case NADIR_TRUST_CG:
        return nadir_step_steihaug;
    case NADIR_TRUST_EXACT:
        return nadir_step_exact;
    default:
        return nadir_step_cheapest;
    }
}

nadir_stepper *nadir_trust_region_create(nadir_run *run, nadir_method method) {
    size_t n = run->size;
    bool scaled = method == NADIR_AUTO || method == NADIR_LEVENBERG_MARQUARDT;
    bool factors = method == NADIR_TRUST_DOGLEG || method == NADIR_TRUST_EXACT;
    nadir_region *self = NADIR_TAKE(run->arena, nadir_region, 1);
    if (!self || (scaled && run->facts->residuals > 0 && !nadir_run_prepare(run, NADIR_NEED_GAUSS_NEWTON)) ||
        !nadir_curvature_of(run) || (factors && !nadir_curvature_must_factor(run->curvature))) {
        return NULL;
    }
    *self = (nadir_region){.base = {.start = start, .step = step},
                           .run = run,
                           .method = method,
                           .problem = {.curvature = run->curvature,
                                       .metric = NADIR_TAKE(run->arena, double, n),
                                       .accuracy = method == NADIR_AUTO          ? 0.25
                                                   : method == NADIR_TRUST_EXACT ? 0.01
                                                   : scaled                      ? 0.1
                                                                                 : 0,
                                       .cg = nadir_cg_create(run->curvature),
                                       .work = {NADIR_TAKE(run->arena, double, n), NADIR_TAKE(run->arena, double, n)}},
                           .solve = solver_of(method),
                           .box = run->facts->bounded ? nadir_box_search_create(run) : NULL,
                           .largest_diagonal = scaled ? NADIR_TAKE(run->arena, double, n) : NULL,
                           .trial = nadir_iterate_create(run, false),
                           .step = NADIR_TAKE(run->arena, double, n),
                           .product = NADIR_TAKE(run->arena, double, n)};
    if (method == NADIR_AUTO) {
        self->further = nadir_iterate_create(run, false);
        self->furthest = nadir_iterate_create(run, false);
    }
    if (run->arena->failed) {
        return NULL;
    }
    nadir_fill(n, 1, self->problem.metric);
    return &self->base;
}
