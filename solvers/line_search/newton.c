/* The directions that remember nothing: steepest descent, Newton's, and Newton's by conjugate gradients. */
#include <math.h>

#include "curvature/cg.h"
#include "linalg/vector.h"
#include "line_search/direction.h"

typedef struct {
    nadir_direction base;
    nadir_run *run;
    nadir_cg cg;
    double first_optimality;
} memoryless;

static nadir_outcome propose_steepest(nadir_direction *base, const nadir_iterate *point, const double *gradient,
                                      const bool *held, double *direction) {
    (void)point, (void)held;
    nadir_scale(((memoryless *)base)->run->size, -1, gradient, direction);
    return NADIR_DONE;
}

static nadir_outcome propose_newton(nadir_direction *base, const nadir_iterate *point, const double *gradient,
                                    const bool *held, double *direction) {
    nadir_run *run = ((memoryless *)base)->run;
    nadir_curvature_update(run->curvature, point->x, NADIR_EXACT_HESSIAN);
    nadir_curvature_hold(run->curvature, held);
    double shift = 0;
    nadir_outcome outcome = nadir_curvature_factor_modified(run->curvature, &shift);
    if (outcome == NADIR_DONE) {
        nadir_scale(run->size, -1, gradient, direction);
        nadir_curvature_solve(run->curvature, direction, direction);
    }
    return outcome;
}

static nadir_outcome propose_newton_cg(nadir_direction *base, const nadir_iterate *point, const double *gradient,
                                       const bool *held, double *direction) {
    memoryless *self = (memoryless *)base;
    size_t n = self->run->size;
    nadir_curvature_update(self->cg.curvature, point->x, NADIR_EXACT_HESSIAN);
    nadir_curvature_hold(self->cg.curvature, held);
    self->first_optimality = nadir_max(self->first_optimality, point->optimality);
    nadir_cg_problem problem = {.gradient = gradient,
                                .radius = INFINITY,
                                .forcing = nadir_cg_forcing(point->optimality, self->first_optimality),
                                .max_iterations = 10 * n};
    if (nadir_cg_solve(&self->cg, &problem, direction) == NADIR_CG_INTERRUPTED) {
        return NADIR_INTERRUPTED;
    }
    base->scaled = self->cg.iterations > 0;
    return base->scaled ? NADIR_DONE : propose_steepest(base, point, gradient, held, direction);
}

static memoryless *create(nadir_run *run, nadir_direction base) {
    memoryless *self = NADIR_TAKE(run->arena, memoryless, 1);
    if (self) {
        *self = (memoryless){.base = base, .run = run};
    }
    return self;
}

nadir_direction *nadir_steepest_create(nadir_run *run) {
    return (nadir_direction *)create(run, (nadir_direction){.propose = propose_steepest});
}

nadir_direction *nadir_newton_create(nadir_run *run) {
    if (!nadir_curvature_of(run) || !nadir_curvature_must_factor(run->curvature)) {
        return NULL;
    }
    return (nadir_direction *)create(run, (nadir_direction){.propose = propose_newton, .scaled = true});
}

nadir_direction *nadir_newton_cg_create(nadir_run *run) {
    memoryless *self = create(run, (nadir_direction){.propose = propose_newton_cg});
    if (!self || !nadir_curvature_of(run)) {
        return NULL;
    }
    self->cg = nadir_cg_create(run->curvature);
    return &self->base;
}
