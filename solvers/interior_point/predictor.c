#include "interior_point/predictor.h"

#include <math.h>

#include "linalg/vector.h"
#include "tune.h"

static nadir_outcome factor(nadir_barrier *barrier, double balance) {
    nadir_kkt_terms terms = {
        .weights = barrier->weights, .balance = balance, .regularisation = barrier->regularisation, .convex = true};
    return nadir_kkt_factor(&barrier->program->kkt, &terms);
}

/* The minimum of f plus half the squared move of the bounded entries, subject to the rows alone. */
static nadir_outcome solve_without_bounds(nadir_barrier *barrier) {
    nadir_program *program = barrier->program;
    nadir_sample *now = &barrier->now;
    for (size_t k = 0; k < program->total; k++) {
        bool bounded = !nadir_program_is_free(program, k);
        barrier->weights[k] = nadir_program_is_fixed(program, k) ? NADIR_HELD
                              : bounded                          ? 1
                              : k < program->size                ? TUNE(free, 1e-4)
                                                                 : 0;
    }
    nadir_outcome outcome = factor(barrier, 1);
    if (outcome != NADIR_DONE) {
        return outcome;
    }
    nadir_fill(program->total, 0, barrier->right);
    nadir_kkt_solve(&program->kkt, barrier->right, now->primal, 1, barrier->step.v, barrier->step.y);
    nadir_scale(program->size, -1, now->gradient, barrier->right);
    nadir_kkt_solve(&program->kkt, barrier->right, now->primal, 1, barrier->spare.v, now->y);
    nadir_add_scaled(program->total, 1, TUNE(start, 0) ? barrier->spare.v : barrier->step.v, now->v);
    return NADIR_DONE;
}

/* After Mehrotra (1992, section 7): estimates that ignore the bounds, moved inside by more than they miss them. */
nadir_outcome nadir_predictor_begin(nadir_barrier *barrier) {
    nadir_program *program = barrier->program;
    nadir_sample *now = &barrier->now;
    barrier->regularisation = TUNE(reg, 1e-9);
    nadir_fill(program->size, 0, now->v);
    nadir_fill(program->rows, 0, now->y);
    if (!nadir_barrier_enter(barrier, 0, 0, 0, true)) {
        return NADIR_BREAKDOWN;
    }
    nadir_program_load_hessian(program, now, 1);
    if (barrier->sides > 0) {
        nadir_outcome outcome = solve_without_bounds(barrier);
        if (outcome != NADIR_DONE) {
            return outcome;
        }
        double miss = 0, typical = 0;
        for (size_t side = 0; side < barrier->sides; side++) {
            double v = now->v[barrier->entries[side]];
            miss = nadir_max(barrier->signs[side] * (barrier->bounds[side] - v), miss);
            typical += fabs(barrier->step.v[barrier->entries[side]]) / (double)barrier->sides;
        }
        double distance = nadir_max(TUNE(miss, 1.5) * miss + TUNE(typical, 0.5) * typical, TUNE(mind, 1e-2));
        if (!nadir_barrier_enter(barrier, distance, 1e-8, TUNE(share, 0.5), false)) {
            return NADIR_BREAKDOWN;
        }
        nadir_sample_balance(program, now, 1);
        double push = 0;
        for (size_t side = 0; side < barrier->sides; side++) {
            push += fabs(now->dual[barrier->entries[side]]) / (double)barrier->sides;
        }
        push = nadir_max(TUNE(push, 1) * push, TUNE(minp, 1e-2));
        for (size_t side = 0; side < barrier->sides; side++) {
            double estimate = nadir_max(barrier->signs[side] * now->dual[barrier->entries[side]], 0);
            double gap = barrier->gaps[side];
            barrier->duals[side] = estimate * nadir_min(1, TUNE(cap, 10) * distance / gap) +
                                   push * nadir_min(TUNE(cap2, 1e3), distance / gap);
        }
    }
    nadir_barrier_measure(barrier, 1);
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
static bool recentre(nadir_barrier *barrier, double target, double accuracy) {
    const nadir_barrier_step *step = &barrier->step;
    double primal = nadir_min(1, TUNE(ga, 1.5) * step->primal_reach + TUNE(gb, 0.1)),
           dual = nadir_min(1, TUNE(ga, 1.5) * step->dual_reach + TUNE(gb, 0.1));
    for (size_t side = 0; side < barrier->sides; side++) {
        double product =
            (barrier->gaps[side] + primal * step->gaps[side]) * (barrier->duals[side] + dual * step->duals[side]);
        barrier->targets[side] += nadir_max(nadir_clamp(product, target / 10, target * 10) - product, -10 * target);
    }
    nadir_barrier_solve(barrier, barrier->now.primal, accuracy, &barrier->spare);
    if (!(shorter_reach(&barrier->spare) > 1.01 * shorter_reach(step))) {
        return false;
    }
    nadir_barrier_swap_steps(barrier);
    return true;
}

static void find_step(nadir_barrier *barrier) {
    nadir_barrier_step *step = &barrier->step;
    const double accuracy = TUNE(accuracy, 1e-6);
    nadir_fill(barrier->sides, 0, barrier->targets);
    barrier->kept = 0;
    nadir_barrier_solve(barrier, barrier->now.primal, barrier->sides > 0 ? 1 : accuracy, step);
    if (barrier->sides == 0) {
        return;
    }
    double mu = barrier->complementarity / (double)barrier->sides;
    double primal = nadir_min(1, step->primal_reach), dual = nadir_min(1, step->dual_reach);
    double ratio = nadir_min(1, mean_product(barrier, step, primal, dual) / mu), target = mu * ratio * ratio * ratio;
    barrier->kept = target / mu;
    double trust = nadir_min(primal, dual) < TUNE(trust, 0.1) ? sqrt(primal * dual) : 1;
    for (size_t side = 0; side < barrier->sides; side++) {
        barrier->targets[side] = target - trust * step->gaps[side] * step->duals[side];
    }
    nadir_barrier_solve(barrier, barrier->now.primal, accuracy, step);
    const nadir_ldl_cost *cost = nadir_ldl_predicted(barrier->program->kkt.ldl);
    int corrections = cost->flops > 100 * cost->entries ? 3 : 1;
    while (corrections-- > 0 && shorter_reach(step) < TUNE(gmax, 0.6) && recentre(barrier, target, accuracy)) {
    }
    barrier->kept = 0;
}

nadir_outcome nadir_predictor_iterate(nadir_barrier *barrier) {
    const nadir_barrier_step *step = &barrier->step;
    const nadir_kkt *kkt = &barrier->program->kkt;
    nadir_barrier_weigh(barrier);
    for (int attempt = 0;; attempt++) {
        nadir_outcome outcome = factor(barrier, nadir_barrier_ratio(barrier));
        if (outcome == NADIR_INTERRUPTED || (outcome == NADIR_BREAKDOWN && attempt > 1)) {
            return outcome;
        }
        if (outcome == NADIR_DONE) {
            find_step(barrier);
        }
        bool unsound = outcome != NADIR_DONE || (!(kkt->error < TUNE(bad, 1e-2)) && kkt->advice > 1);
        barrier->regularisation =
            nadir_clamp(barrier->regularisation * (unsound ? 100 : kkt->advice), TUNE(minreg, 1e-14), 1e-6);
        if (!unsound || attempt > 1) {
            break;
        }
    }
    double fraction = TUNE(fraction, 0.995);
    double primal = nadir_min(1, fraction * step->primal_reach), dual = nadir_min(1, fraction * step->dual_reach);
    if (!nadir_barrier_try(barrier, step, primal) || !nadir_barrier_accept(barrier, primal, dual, dual)) {
        return NADIR_BREAKDOWN;
    }
    nadir_barrier_measure(barrier, 1);
    return NADIR_DONE;
}
