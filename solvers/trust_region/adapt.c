/* What `auto` adds to the textbook iteration: scaling, a search along each step, and the choice of model for a fit. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "trust_region/region.h"

/* A variable with neither slope nor curvature is as costly to double as the stiffest of the others. */
static void scale_flat_variables(nadir_region *region, const double *x) {
    size_t n = region->run->size;
    double *metric = region->problem.metric, stiffest = 0;
    for (size_t i = 0; i < n; i++) {
        stiffest = nadir_max(stiffest, metric[i] * (x[i] == 0 ? 1 : x[i] * x[i]));
    }
    for (size_t i = 0; i < n; i++) {
        if (metric[i] < DBL_MIN) {
            double guess = stiffest / (x[i] == 0 ? 1 : x[i] * x[i]);
            metric[i] = isnormal(guess) ? guess : 1;
        }
    }
}

/* The metric remembers past curvature, so that a variable which enters a flat stretch cannot leap far (More 1978,
 * section 6). Its slope keeps one that starts on such a stretch to steps of about its own size. */
void nadir_region_scale(nadir_region *region, const nadir_iterate *point) {
    const double *diagonal = region->problem.curvature->diagonal, *x = point->x, *gradient = point->gradient;
    double *largest = region->largest_diagonal, *metric = region->problem.metric, least = INFINITY;
    bool adaptive = region->method == NADIR_AUTO, exact = region->kind == NADIR_EXACT_HESSIAN;
    double memory = !adaptive || region->rejections > 0 ? 1
                    : exact                             ? TUNE(0, 0.5)
                                                        : TUNE(1, 1),
           slope_weight = exact ? TUNE(2, 1) : TUNE(3, 0);
#pragma omp simd reduction(min : least)
    for (size_t i = 0; i < region->run->size; i++) {
        largest[i] = nadir_max(memory * largest[i], fabs(diagonal[i]));
        metric[i] = nadir_max(largest[i], slope_weight * fabs(gradient[i]) / nadir_max(fabs(x[i]), 1));
        least = nadir_min(least, metric[i]);
    }
    if (least < DBL_MIN) {
        scale_flat_variables(region, x);
    }
}

/* As long as the point itself, or as the step that the diagonal alone suggests. A quadratic's model is exact. */
double nadir_region_natural_radius(nadir_region *region, const nadir_iterate *point) {
    const nadir_facts *facts = region->run->facts;
    const double *metric = region->problem.metric;
    double jacobi = 0, diameter = 0;
    for (size_t i = 0; i < facts->size; i++) {
        double width = facts->upper[i] - facts->lower[i];
        jacobi += point->gradient[i] * (point->gradient[i] / metric[i]);
        diameter += metric[i] * width * width;
    }
    double radius = nadir_max(nadir_subproblem_norm(&region->problem, point->x), sqrt(jacobi));
    radius = nadir_min(radius * (facts->degree <= 2                   ? 1e6
                                 : region->kind == NADIR_GAUSS_NEWTON ? TUNE(4, 1)
                                                                      : TUNE(5, 1)),
                       sqrt(diameter));
    return radius > 0 ? radius : 1;
}

/* Backtracking costs a gradient where a new subproblem costs factorisations (Nocedal and Yuan 1998). */
static void backtrack(nadir_region *region, const nadir_iterate *point) {
    for (int count = 0; count < TUNE(6, 2) && !(region->ratio > NADIR_ACCEPTABLE_RATIO) && !region->drowned; count++) {
        double share = 0.25;
        if (region->defined) {
            double rise = region->trial.value - point->value;
            share = nadir_clamp(-region->slope / (2 * (rise - region->slope)), TUNE(7, 0.2), 0.5);
        } else if (region->box && count == 0) {
            share = 0.9; /* A bound itself is often all that is out of the domain. */
        }
        nadir_run_move(region->run, point->x, share, region->step, region->trial.x);
        nadir_region_weigh(region, point);
    }
}

/* On c (T - t)^p, a step to t = 1 keeps the share (1 - 1/T)^(p - 1) of the slope. Newton's step has T = p - 1, and so
 * converges only linearly, far from a polynomial's minimum and near a singular one. This finds the whole T that best
 * explains the share that was kept and the gain, which is relative to the first slope. */
static double distance_to_minimum(double kept, double gain) {
    double best = 1, least_error = INFINITY, log_kept = log(kept);
    for (int whole = 2; whole <= 9; whole++) {
        double distance = whole, left = 1 - 1 / distance, power = 1 + log_kept / log(left);
        double error = fabs(distance / power * (1 - kept * left) - gain);
        if (error < least_error) {
            least_error = error;
            best = distance;
        }
    }
    return best;
}

static void leap(nadir_region *region, const nadir_iterate *point) {
    nadir_run *run = region->run;
    double kept = nadir_dot(run->size, region->trial.gradient, region->step) / region->slope;
    if (!(kept > TUNE(8, 0.1) && kept < 0.4) || region->length > 0.7 * region->problem.radius) {
        return;
    }
    if (region->leap_wait > 0) {
        region->leap_wait--;
        return;
    }
    double distance = distance_to_minimum(kept, (region->trial.value - point->value) / region->slope);
    nadir_run_move(run, point->x, distance, region->step, region->further.x);
    if (nadir_iterate_evaluate(run, &region->further) && region->further.value < region->trial.value) {
        nadir_iterate_swap(&region->trial, &region->further);
        nadir_combine(run->size, region->trial.x, -1, point->x, region->step);
        region->failed_leaps = 0;
    } else {
        region->leap_wait = region->failed_leaps++;
    }
}

void nadir_region_improve(nadir_region *region, const nadir_iterate *point) {
    if (region->ratio > 0.75 && !region->drowned) {
        leap(region, point);
    } else if (region->slope < 0) {
        backtrack(region, point);
    }
}

/* Gauss-Newton is the surer model while the residuals shrink fast, and converges only linearly once they stay large
 * (Fletcher and Xu 1987). Each model gives way to the other after a run of slow steps, and the runs grow. */
void nadir_region_choose_model(nadir_region *region, const nadir_iterate *point) {
    const nadir_facts *facts = region->run->facts;
    if (facts->residuals == 0 || facts->degree <= 2) {
        return;
    }
    bool slow = region->trial.value > TUNE(9, 0.8) * point->value,
         inside = region->length < 0.7 * region->problem.radius;
    if (region->kind == NADIR_GAUSS_NEWTON) {
        region->slow_steps = slow ? region->slow_steps + (inside ? 8 : 1) : 0;
        if (region->slow_steps > TUNE(10, 8) + region->patience) {
            region->kind = NADIR_EXACT_HESSIAN;
            region->slow_steps = 0;
        }
        return;
    }
    region->slow_steps += inside ? 1 : 4;
    if (region->slow_steps > TUNE(11, 16) + region->patience) {
        region->kind = NADIR_GAUSS_NEWTON;
        region->slow_steps = 0;
        region->patience = 2 * region->patience + 8;
    }
}
