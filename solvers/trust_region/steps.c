/* Approximate solutions of the subproblem: the Cauchy point, the dogleg and Steihaug's. */
#include <math.h>

#include "linalg/vector.h"
#include "trust_region/subproblem.h"

static double inner(const nadir_subproblem *problem, const double *a, const double *b) {
    return nadir_weighted_dot(problem->curvature->run->size, problem->metric, a, b);
}

double nadir_subproblem_norm(const nadir_subproblem *problem, const double *vector) {
    return sqrt(inner(problem, vector, vector));
}

/* Formulas 4.11 and 4.12, for H + shift * M. The direction is scaled, lest its square leave the range of doubles. */
static double cauchy_length(nadir_subproblem *problem, double shift, double *direction) {
    size_t n = problem->curvature->run->size;
    double *product = problem->work[0];
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        direction[i] = -problem->gradient[i] / problem->metric[i];
    }
    double largest = nadir_max_norm(n, direction);
    if (!isnormal(largest)) {
        nadir_fill(n, 0, direction);
        return 0;
    }
    nadir_scale(n, ldexp(1, -ilogb(largest)), direction, direction);
    nadir_curvature_multiply(problem->curvature, direction, product);
    double square = inner(problem, direction, direction), bend = nadir_dot(n, direction, product) + shift * square;
    double boundary = problem->radius / sqrt(square);
    return bend > 0 ? nadir_min(-nadir_dot(n, problem->gradient, direction) / bend, boundary) : boundary;
}

double nadir_cauchy_length(nadir_subproblem *problem, double *direction) {
    return cauchy_length(problem, 0, direction);
}

nadir_outcome nadir_step_cauchy(nadir_subproblem *problem, double *step) {
    nadir_scale(problem->curvature->run->size, cauchy_length(problem, 0, step), step, step);
    return NADIR_DONE;
}

/* Formula 4.16: to the Cauchy point, and on toward Newton's. */
nadir_outcome nadir_step_dogleg(nadir_subproblem *problem, double *step) {
    size_t n = problem->curvature->run->size;
    double shift = 0, *newton = problem->work[1];
    nadir_outcome outcome = nadir_curvature_factor_modified(problem->curvature, &shift);
    if (outcome != NADIR_DONE) {
        return outcome;
    }
    nadir_scale(n, -1, problem->gradient, newton);
    nadir_curvature_solve(problem->curvature, newton, newton);
    if (nadir_subproblem_norm(problem, newton) <= problem->radius) {
        nadir_copy(n, newton, step);
        return NADIR_DONE;
    }
    nadir_scale(n, cauchy_length(problem, shift, step), step, step);
    double *leg = newton, square = inner(problem, step, step);
    nadir_combine(n, newton, -1, step, leg);
    double share = nadir_reach_boundary(square, inner(problem, step, leg), inner(problem, leg, leg), problem->radius);
    if (share > 0 && sqrt(square) < (1 - 1e-12) * problem->radius) {
        nadir_add_scaled(n, share, leg, step);
    }
    return NADIR_DONE;
}

static nadir_cg_ending run_cg(nadir_subproblem *problem, size_t max_iterations, double *step) {
    nadir_cg_problem truncated = {.gradient = problem->gradient,
                                  .metric = problem->metric,
                                  .radius = problem->radius,
                                  .forcing = problem->forcing,
                                  .max_iterations = max_iterations};
    return nadir_cg_solve(&problem->cg, &truncated, step);
}

/* Rounding keeps conjugate gradients from ending in n steps. */
nadir_outcome nadir_step_steihaug(nadir_subproblem *problem, double *step) {
    size_t most = 10 * problem->curvature->free_count;
    return run_cg(problem, most, step) == NADIR_CG_INTERRUPTED ? NADIR_INTERRUPTED : NADIR_DONE;
}

/* Among many variables, an exact step spends the whole radius on the few where H curves down most, and throws them
 * far away. Conjugate gradients spread it as the gradient does. */
static bool prefers_spread(const nadir_subproblem *problem) {
    const nadir_curvature *curvature = problem->curvature;
    const size_t many = 200;
    if (curvature->free_count <= many || curvature->run->facts->residuals > 0 || curvature->run->facts->degree <= 2) {
        return false;
    }
    bool curves_down = problem->indefinite;
    for (size_t i = 0; i < curvature->run->size; i++) {
        curves_down |= (curvature->diagonal[i] < 0) & !curvature->held[i];
    }
    return curves_down;
}

nadir_outcome nadir_step_cheapest(nadir_subproblem *problem, double *step) {
    const double cheap = 20; /* Iterations: few problems need less. */
    nadir_curvature *curvature = problem->curvature;
    if (!nadir_curvature_can_factor(curvature, cheap)) {
        double worth = nadir_min(2 * curvature->factor_cost, 10 * (double)curvature->free_count);
        nadir_cg_ending ending = run_cg(problem, (size_t)worth, step);
        if (ending != NADIR_CG_UNFINISHED || !nadir_curvature_can_factor(curvature, 3 * worth)) {
            return ending == NADIR_CG_INTERRUPTED ? NADIR_INTERRUPTED : NADIR_DONE;
        }
    } else if (prefers_spread(problem)) {
        nadir_cg_ending ending = run_cg(problem, (size_t)cheap, step);
        if (ending == NADIR_CG_BOUNDARY || ending == NADIR_CG_NEGATIVE) {
            return NADIR_DONE;
        }
    }
    return nadir_step_exact(problem, step);
}
