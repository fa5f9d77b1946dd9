/* Equation numbers and constants are the paper's. */
#include "interior_point/filter.h"

#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "tune.h"

static const double VIOLATION_MARGIN = 1e-5, MERIT_MARGIN = 1e-8, ARMIJO_SHARE = 1e-8;
static const double DAMPING = 1e-5, LEAST_MU = 1e-30;
#define ACCURACY TUNE(naccuracy, 1e-10)
#define REGULARISATION TUNE(nreg, 1e-9)

typedef struct {
    nadir_filter_entry from;
    double slope;
    bool blocked; /* The latest trial that was refused, was so only by the filter. */
    bool armijo;  /* The latest trial was judged by its merit alone. */
} line_search;

bool nadir_filter_create(nadir_filter *filter, nadir_barrier *barrier) {
    filter->barrier = barrier;
    filter->corrected = NADIR_TAKE(barrier->program->run->arena, double, barrier->program->rows);
    return filter->corrected;
}

static double sum_of_sizes(size_t count, const double *values) {
    double sum = 0;
    for (size_t k = 0; k < count; k++) {
        sum += fabs(values[k]);
    }
    return sum;
}

static nadir_filter_entry entry_of(const nadir_filter *filter, const nadir_sample *sample, const double *gaps) {
    const nadir_barrier *barrier = filter->barrier;
    return (nadir_filter_entry){.violation = sum_of_sizes(barrier->program->rows, sample->primal),
                                .merit = sample->value + nadir_barrier_term(barrier, gaps, filter->mu)};
}

/* Whether a <= b, but for the rounding of numbers of the given size. */
static bool is_within(double a, double b, double size) {
    return a - b <= 10 * DBL_EPSILON * fabs(size);
}

/* (18) */
static bool improves(nadir_filter_entry entry, nadir_filter_entry on) {
    return (on.violation > 0 && entry.violation <= (1 - VIOLATION_MARGIN) * on.violation) ||
           is_within(entry.merit, on.merit - MERIT_MARGIN * on.violation, on.merit);
}

static bool passes(const nadir_filter *filter, nadir_filter_entry entry) {
    for (size_t k = 0; k < filter->count; k++) {
        if (!improves(entry, filter->entries[k])) {
            return false;
        }
    }
    return true;
}

/* Entries that the new one covers make way, and so does the oldest if there is no room. */
static void bar(nadir_filter *filter, nadir_filter_entry entry) {
    size_t kept = 0;
    for (size_t k = filter->count == NADIR_FILTER_SIZE; k < filter->count; k++) {
        if (filter->entries[k].violation < entry.violation || filter->entries[k].merit < entry.merit) {
            filter->entries[kept++] = filter->entries[k];
        }
    }
    filter->entries[kept] = entry;
    filter->count = kept + 1;
}

bool nadir_filter_admits(const nadir_filter *filter) {
    return passes(filter, entry_of(filter, &filter->barrier->now, filter->barrier->gaps));
}

/* The y that leaves the least dual residual (36), unless it is too large to trust. The Hessian is drowned out. */
static nadir_outcome estimate_multipliers(nadir_barrier *barrier) {
    const double heavy = 1e12, largest_trusted = 1e3;
    nadir_program *program = barrier->program;
    nadir_sample *now = &barrier->now;
    nadir_fill(program->rows, 0, now->y);
    nadir_barrier_measure(barrier, 1);
    if (program->rows == 0) {
        return NADIR_DONE;
    }
    for (size_t k = 0; k < program->total; k++) {
        bool free_row = k >= program->size && nadir_program_is_free(program, k);
        barrier->weights[k] = nadir_program_is_fixed(program, k) ? NADIR_HELD : free_row ? 0 : heavy;
        barrier->right[k] = -now->dual[k] - now->z[k];
    }
    nadir_fill(nadir_sparse_count(&program->kkt.hessian), 0, program->kkt.hessian.values);
    program->hessian_weight = NAN;
    nadir_kkt_terms terms = {.weights = barrier->weights, .balance = heavy, .regularisation = 1e-8, .convex = true};
    nadir_outcome outcome = nadir_kkt_factor(&program->kkt, &terms);
    if (outcome == NADIR_DONE) {
        nadir_kkt_solve(&program->kkt, barrier->right, NULL, 1, barrier->spare.v, barrier->spare.y);
        if (nadir_max_norm(program->rows, barrier->spare.y) <= largest_trusted) {
            nadir_copy(program->rows, barrier->spare.y, now->y);
            nadir_barrier_measure(barrier, 1);
        }
    }
    return outcome == NADIR_INTERRUPTED ? outcome : NADIR_DONE;
}

nadir_outcome nadir_filter_begin(nadir_filter *filter, double mu) {
    nadir_barrier *barrier = filter->barrier;
    nadir_program *program = barrier->program;
    *filter = (nadir_filter){.barrier = barrier, .corrected = filter->corrected, .mu = mu};
    program->kkt.last_shift = 0;
    barrier->regularisation = REGULARISATION;
    nadir_sample_copy(program, &barrier->now, &barrier->trial);
    double push = mu / 10;
    while (!nadir_barrier_enter(barrier, push, push, push, true)) { /* Nearer the start, which is finite. */
        nadir_sample_copy(program, &barrier->trial, &barrier->now);
        if ((push /= 100) < 1e-30) {
            return NADIR_BREAKDOWN;
        }
    }
    nadir_fill(barrier->sides, 1, barrier->duals);
    if (mu < 0.1) {
        nadir_barrier_centre_duals(barrier, mu, 1);
    }
    double violation = nadir_max(1, sum_of_sizes(program->rows, barrier->now.primal));
    filter->small_violation = 1e-4 * violation;
    filter->large_violation = 1e4 * violation;
    return estimate_multipliers(barrier);
}

nadir_outcome nadir_filter_resume(nadir_filter *filter) {
    if (!nadir_filter_admits(filter)) {
        filter->count = 0;
    }
    nadir_barrier_centre_duals(filter->barrier, filter->mu, 1);
    return estimate_multipliers(filter->barrier);
}

/* (5) */
static double barrier_error(const nadir_filter *filter) {
    const nadir_barrier *barrier = filter->barrier;
    double off_centre = 0, duals = sum_of_sizes(barrier->sides, barrier->duals);
    for (size_t side = 0; side < barrier->sides; side++) {
        off_centre = nadir_max(fabs(barrier->gaps[side] * barrier->duals[side] - filter->mu), off_centre);
    }
    size_t rows = barrier->program->rows;
    double mean = (duals + sum_of_sizes(rows, barrier->now.y)) / (double)(barrier->sides + rows + 1);
    double dual_error = nadir_max(barrier->dual_error, off_centre) / nadir_max(1, mean / 100);
    return nadir_max(barrier->primal_error, dual_error);
}

/* (7) */
static void lower_mu(nadir_filter *filter) {
    bool forced = filter->tiny_steps > 0;
    double before = filter->mu;
    while (filter->mu > LEAST_MU && filter->mu > 1e-6 * before &&
           (forced || barrier_error(filter) <= 10 * filter->mu)) {
        filter->mu *= nadir_clamp(sqrt(filter->mu), 1e-3, 0.2);
        filter->count = 0;
        forced = false;
    }
}

/* Judges the trial, as one at `length` along the first step: (18) to (20). */
static bool is_acceptable(const nadir_filter *filter, line_search *search, double length) {
    nadir_filter_entry from = search->from;
    nadir_filter_entry trial = entry_of(filter, &filter->barrier->trial, filter->barrier->trial_gaps);
    bool descends = search->slope < 0 && length * pow(-search->slope, 2.3) > pow(from.violation, 1.1);
    search->armijo = descends && is_within(trial.merit - from.merit, ARMIJO_SHARE * length * search->slope, from.merit);
    bool soars = trial.merit - from.merit > 1e5 * nadir_max(10, fabs(from.merit));
    bool enough = descends && from.violation <= filter->small_violation ? search->armijo : improves(trial, from);
    if (!enough || soars || trial.violation > filter->large_violation) {
        return search->blocked = false;
    }
    if (!passes(filter, trial)) {
        search->blocked = true;
        return false;
    }
    return true;
}

/* (15) */
static double within_boundary(const nadir_filter *filter, double reach) {
    return nadir_min(1, nadir_clamp(1 - filter->mu, 0.99, 1 - 1e-8) * reach);
}

/* Section 2.4: bends a step that the curvature of the rows spoilt. Returns its length, or 0. */
static double correct(nadir_filter *filter, line_search *search, double first_length) {
    const int max_corrections = 4;
    nadir_barrier *barrier = filter->barrier;
    size_t rows = barrier->program->rows;
    double length = first_length, violation = sum_of_sizes(rows, barrier->trial.primal);
    if (barrier->program->linear_rows || violation < search->from.violation) {
        return 0;
    }
    nadir_copy(rows, barrier->now.primal, filter->corrected);
    for (int k = 0; k < max_corrections; k++) {
        nadir_combine(rows, barrier->trial.primal, length, filter->corrected, filter->corrected);
        nadir_barrier_solve(barrier, filter->corrected, ACCURACY, &barrier->spare);
        length = within_boundary(filter, barrier->spare.primal_reach);
        if (!nadir_barrier_try(barrier, &barrier->spare, length)) {
            break;
        }
        if (is_acceptable(filter, search, first_length)) {
            nadir_barrier_swap_steps(barrier);
            return length;
        }
        double before = violation;
        if ((violation = sum_of_sizes(rows, barrier->trial.primal)) > 0.99 * before) {
            break;
        }
    }
    return 0;
}

/* (23) */
static double shortest_length(const nadir_filter *filter, const line_search *search) {
    double violation = search->from.violation, length = VIOLATION_MARGIN;
    if (search->slope < 0) {
        length = nadir_min(length, MERIT_MARGIN * violation / -search->slope);
        if (violation <= filter->small_violation) {
            length = nadir_min(length, pow(violation, 1.1) / pow(-search->slope, 2.3));
        }
    }
    return nadir_max(0.05 * length, 1e-30);
}

static bool accept(nadir_filter *filter, double length) {
    nadir_barrier *barrier = filter->barrier;
    if (!nadir_barrier_accept(barrier, length, length, within_boundary(filter, barrier->step.dual_reach))) {
        return false;
    }
    nadir_barrier_centre_duals(barrier, filter->mu, 1e10); /* (16) */
    if (TUNE(tie, 0)) {
        nadir_barrier_measure(barrier, 1);
        for (size_t i = 0, k = barrier->program->size; i < barrier->program->rows; i++, k++) {
            if (!nadir_program_is_fixed(barrier->program, k))
                barrier->now.y[i] = barrier->now.z[k];
        }
    }
    nadir_barrier_measure(barrier, 1);
    return true;
}

/* The longest move of an entry, relative to its size. */
static double relative_move(const nadir_barrier *barrier) {
    double longest = 0;
    for (size_t k = 0; k < barrier->program->total; k++) {
        longest = nadir_max(fabs(barrier->step.v[k]) / (1e-6 + fabs(barrier->now.v[k])), longest);
    }
    return longest;
}

static bool search_line(nadir_filter *filter, line_search *search) {
    nadir_barrier *barrier = filter->barrier;
    double first = within_boundary(filter, barrier->step.primal_reach), move = relative_move(barrier);
    filter->tiny_steps = move < 100 * DBL_EPSILON ? filter->tiny_steps + 1 : 0;
    /* Section 3.9: where rounding hides what a step gains, it is taken on trust. */
    bool hidden =
        is_within(fabs(search->slope), 0, 100 * search->from.merit) && move < 1e-6 && barrier->primal_error < 1e-8;
    if ((filter->tiny_steps > 0 || hidden) && barrier->primal_error < 1e-4) {
        search->armijo = true;
        return nadir_barrier_try(barrier, &barrier->step, first) && accept(filter, first);
    }
    double shortest = nadir_max(shortest_length(filter, search), DBL_EPSILON / move), length = first;
    do {
        if (nadir_barrier_try(barrier, &barrier->step, length)) {
            if (is_acceptable(filter, search, length) && accept(filter, length)) {
                return true;
            }
            double corrected = length == first ? correct(filter, search, first) : 0;
            if (corrected > 0) {
                return accept(filter, corrected);
            }
        }
    } while ((length /= 2) >= shortest && !nadir_budget_is_spent(barrier->program->run->budget));
    return false;
}

static nadir_outcome solve_shifted(nadir_filter *filter, double least_shift) {
    nadir_barrier *barrier = filter->barrier;
    nadir_kkt_terms terms = {.weights = barrier->weights,
                             .shift = least_shift,
                             .balance = 1,
                             .regularisation = REGULARISATION,
                             .point = barrier->now.v};
    nadir_outcome outcome = nadir_kkt_factor_shifted(&barrier->program->kkt, &terms);
    if (outcome == NADIR_DONE) {
        nadir_barrier_solve(barrier, barrier->now.primal, ACCURACY, &barrier->step);
    }
    TRACE(1, "  mu %.1e shift %.1e |d| %.1e |dy| %.1e\n", filter->mu, terms.shift,
          nadir_max_norm(barrier->program->total, barrier->step.v),
          nadir_max_norm(barrier->program->rows, barrier->step.y));
    return outcome;
}

/* Where there is no curvature, only the regularisation limits Newton's step. A shift brings it back within reach. */
static nadir_outcome find_step(nadir_filter *filter) {
    nadir_barrier *barrier = filter->barrier;
    nadir_program *program = barrier->program;
    nadir_program_load_hessian(program, &barrier->now, 1);
    nadir_barrier_weigh(barrier);
    nadir_barrier_aim(barrier, filter->mu);
    nadir_outcome outcome = solve_shifted(filter, 0);
    double reach = TUNE(reach, 10) * (1 + nadir_max_norm(program->size, barrier->now.v));
    if (outcome == NADIR_DONE && nadir_max_norm(program->size, barrier->step.v) > TUNE(wild, 1e3) * reach) {
        outcome = solve_shifted(filter, nadir_max(barrier->dual_error, filter->mu / reach) / reach);
    }
    return outcome;
}

nadir_outcome nadir_filter_iterate(nadir_filter *filter) {
    const int most_blocked = 5;
    nadir_barrier *barrier = filter->barrier;
    barrier->damping = DAMPING;
    lower_mu(filter);
    line_search search = {.from = entry_of(filter, &barrier->now, barrier->gaps)};
    nadir_outcome outcome = find_step(filter);
    if (outcome == NADIR_DONE) {
        search.slope = nadir_dot(barrier->program->size, barrier->now.gradient, barrier->step.v) +
                       nadir_barrier_slope(barrier, filter->mu);
        outcome = search_line(filter, &search) ? NADIR_DONE : NADIR_BREAKDOWN;
    }
    if (outcome != NADIR_DONE || !search.armijo) {
        bar(filter, search.from);
    }
    filter->blocked = search.blocked ? filter->blocked + 1 : 0;
    if (filter->blocked == most_blocked && outcome == NADIR_DONE) { /* Section 3.2: old entries are in the way. */
        filter->large_violation = nadir_max(filter->large_violation / 10, 10 * search.from.violation);
        filter->count = 0;
        filter->blocked = 0;
    }
    return outcome;
}
