#include "interior_point/predictor.h"

#include <math.h>

#include "linalg/vector.h"

static const double ACCURACY = 1e-6; /* The relative residual to which a step is solved. */

static nadir_outcome factor(nadir_barrier *barrier, double balance) {
    nadir_kkt_terms terms = {
        .weights = barrier->weights, .balance = balance, .regularisation = barrier->regularisation, .convex = true};
    return nadir_kkt_factor(&barrier->program->kkt, &terms);
}

/* The point nearest to 0 that meets the rows, and the multipliers that fit the gradient best. */
static nadir_outcome ignore_bounds(nadir_barrier *barrier, double objective) {
    nadir_program *program = barrier->program;
    nadir_sample *now = &barrier->now;
    nadir_barrier_weigh_evenly(barrier, 1e-4); /* A variable without bounds may move almost freely. */
    nadir_outcome outcome = nadir_budget_is_spent(program->run->budget) ? NADIR_INTERRUPTED : factor(barrier, 1);
    if (outcome == NADIR_DONE) {
        nadir_fill(program->total, 0, barrier->right);
        nadir_kkt_solve(&program->kkt, barrier->right, now->primal, 1, barrier->step.v, barrier->step.y);
        nadir_scale(program->size, -objective, now->gradient, barrier->right);
        nadir_kkt_solve(&program->kkt, barrier->right, now->primal, 1, barrier->spare.v, now->y);
        nadir_add_scaled(program->total, 1, barrier->step.v, now->v);
    }
    return outcome;
}

/* More than that point misses the bounds by. */
static double safe_distance(const nadir_barrier *barrier) {
    double miss = 0, moves = 0;
    for (size_t side = 0; side < barrier->sides; side++) {
        nadir_index k = barrier->entries[side];
        miss = nadir_max(barrier->signs[side] * (barrier->bounds[side] - barrier->now.v[k]), miss);
        moves += fabs(barrier->step.v[k]);
    }
    return nadir_max(1.5 * miss + 0.5 * moves / (double)barrier->sides, NADIR_LEAST_SIZE);
}

/* Duals that begin too large shrink a hundredfold a step, but ones that begin too small creep up. The products with the
 * gaps are kept alike, so that a distant bound does not set mu. */
static void choose_duals(nadir_barrier *barrier, double distance) {
    const double generosity = 1000;
    const double *slopes = barrier->now.dual;
    double sum = 0;
    for (size_t side = 0; side < barrier->sides; side++) {
        sum += fabs(slopes[barrier->entries[side]]);
    }
    double common = nadir_max(generosity * sum / (double)barrier->sides, NADIR_LEAST_SIZE);
    for (size_t side = 0; side < barrier->sides; side++) {
        double estimate = nadir_max(barrier->signs[side] * slopes[barrier->entries[side]], 0);
        double nearness = distance / barrier->gaps[side];
        barrier->duals[side] = estimate * nadir_min(1, 10 * nearness) + common * nadir_min(1e3, nearness);
    }
}

/* After Mehrotra (1992, section 7). */
nadir_outcome nadir_predictor_begin(nadir_barrier *barrier, double objective) {
    nadir_program *program = barrier->program;
    nadir_sample *now = &barrier->now;
    barrier->regularisation = NADIR_REGULARISATION;
    nadir_fill(program->size, 0, now->v);
    nadir_fill(program->rows, 0, now->y);
    if (!nadir_barrier_enter(barrier, 0, 0, 0, true)) {
        return NADIR_BREAKDOWN;
    }
    nadir_program_load_hessian(program, now, objective);
    if (barrier->sides > 0) {
        nadir_outcome outcome = ignore_bounds(barrier, objective);
        if (outcome != NADIR_DONE) {
            return outcome;
        }
        double distance = safe_distance(barrier);
        if (!nadir_barrier_enter(barrier, distance, 1e-8, 0.5, false)) {
            return NADIR_BREAKDOWN;
        }
        nadir_sample_balance(program, now, objective);
        choose_duals(barrier, distance);
    }
    nadir_barrier_measure(barrier, objective);
    return NADIR_DONE;
}

static double mean_product(const nadir_barrier *barrier, const nadir_barrier_step *step, double primal, double dual) {
    const double *gaps = barrier->gaps, *duals = barrier->duals, *gap_moves = step->gaps, *dual_moves = step->duals;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t side = 0; side < barrier->sides; side++) {
        sum += (gaps[side] + primal * gap_moves[side]) * (duals[side] + dual * dual_moves[side]);
    }
    return sum / (double)barrier->sides;
}

static double shorter_reach(const nadir_barrier_step *step) {
    return nadir_min(1, nadir_min(step->primal_reach, step->dual_reach));
}

/* Gondzio (1996): aims at a longer step, and corrects the products that would then lie far from the target. */
static bool recentre(nadir_barrier *barrier, double target) {
    const nadir_barrier_step *step = &barrier->step;
    double primal = nadir_min(1, 1.5 * step->primal_reach + 0.1), dual = nadir_min(1, 1.5 * step->dual_reach + 0.1);
    for (size_t side = 0; side < barrier->sides; side++) {
        double product =
            (barrier->gaps[side] + primal * step->gaps[side]) * (barrier->duals[side] + dual * step->duals[side]);
        barrier->targets[side] += nadir_max(nadir_clamp(product, target / 10, target * 10) - product, -10 * target);
    }
    nadir_barrier_solve(barrier, barrier->now.primal, ACCURACY, &barrier->spare);
    if (!(shorter_reach(&barrier->spare) > 1.01 * shorter_reach(step))) {
        return false;
    }
    nadir_barrier_swap_steps(barrier);
    return true;
}

/* The residuals are made to fall no faster than mu. Otherwise, where the rows leave no interior, multipliers diverge.
 */
static void correct(nadir_barrier *barrier) {
    nadir_barrier_step *step = &barrier->step;
    double mu = barrier->complementarity / (double)barrier->sides;
    double primal = nadir_min(1, step->primal_reach), dual = nadir_min(1, step->dual_reach);
    double ratio = mean_product(barrier, step, primal, dual) / mu;
    double centring = nadir_min(1, ratio * ratio * ratio);
    /* The second-order term of a prediction that could hardly be followed would only mislead. */
    double trust = nadir_min(primal, dual) < 0.1 ? sqrt(primal * dual) : 1;
    for (size_t side = 0; side < barrier->sides; side++) {
        barrier->targets[side] = centring * mu - trust * step->gaps[side] * step->duals[side];
    }
    barrier->kept = centring;
    nadir_barrier_solve(barrier, barrier->now.primal, ACCURACY, step);
    const nadir_ldl_cost *cost = nadir_ldl_predicted(barrier->program->kkt.ldl);
    int affordable = cost->flops > 100 * cost->entries ? 3 : 1;
    while (affordable > 0 && shorter_reach(step) < 0.8) {
        affordable = recentre(barrier, centring * mu) ? affordable - 1 : 0;
    }
    barrier->kept = 0;
}

/* The regularisation follows what the solves advise. A factorisation that rounding has spoilt is done again. */
static nadir_outcome find_step(nadir_barrier *barrier) {
    const int attempts = 3;
    const nadir_kkt *kkt = &barrier->program->kkt;
    nadir_outcome outcome = NADIR_BREAKDOWN;
    bool sound = false;
    nadir_barrier_weigh(barrier);
    for (int attempt = 0; attempt < attempts && !sound && outcome != NADIR_INTERRUPTED; attempt++) {
        outcome = factor(barrier, nadir_barrier_ratio(barrier));
        if (outcome == NADIR_DONE) {
            nadir_fill(barrier->sides, 0, barrier->targets);
            nadir_barrier_solve(barrier, barrier->now.primal, barrier->sides > 0 ? 1 : ACCURACY, &barrier->step);
            if (barrier->sides > 0) {
                correct(barrier);
            }
            sound = kkt->error < 1e-2 || kkt->advice <= 1;
        }
        barrier->regularisation = nadir_clamp(barrier->regularisation * (sound ? kkt->advice : 100), 1e-14, 1e-6);
    }
    return nadir_budget_is_spent(kkt->budget) ? NADIR_INTERRUPTED : outcome;
}

nadir_outcome nadir_predictor_iterate(nadir_barrier *barrier, double objective) {
    const double to_boundary = 0.995;
    const nadir_barrier_step *step = &barrier->step;
    nadir_outcome outcome = find_step(barrier);
    if (outcome != NADIR_DONE) {
        return outcome;
    }
    double primal = nadir_min(1, to_boundary * step->primal_reach), dual = nadir_min(1, to_boundary * step->dual_reach);
    if (!nadir_barrier_try(barrier, step, primal) || !nadir_barrier_accept(barrier, primal, dual, dual)) {
        return NADIR_BREAKDOWN;
    }
    nadir_barrier_measure(barrier, objective);
    return NADIR_DONE;
}
