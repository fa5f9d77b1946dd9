/* A row is met if it misses its range by no more than the tolerance, both as it stands and beside the row's own data;
 * or by no more than its rounding, where that is too small to hide a contradiction. */
#include <float.h>
#include <math.h>

#include "core/random.h"
#include "linalg/vector.h"
#include "verdict/inquiry.h"

/* The noise is a bound for one evaluation at the nearest doubles, which a linear solve misses by a few times as much.
 */
static const double ROUNDINGS = 4;

/* Rounding decides nothing unless it stays this far below the data. Rows that contradict each other by less, in the
 * eighth digit, are told apart only near the origin; a point found without the objective is as near as can be. */
static const double DECISIVE = 1e-8, DECISIVE_IF_SOUGHT = 1e-4;

/* No problem is taken to have data smaller than this, since its variables start near 1 for want of any. */
static const double LEAST_EXTENT = 100;

static double steepest_slope(const nadir_sparse *jacobian, size_t row) {
    return nadir_max_norm((size_t)(jacobian->starts[row + 1] - jacobian->starts[row]),
                          jacobian->values + jacobian->starts[row]);
}

/* A row without data, such as x^2 <= 0, is measured by the move that would mend it. A linear solve leaves every linear
 * row a residual at the scale of its variables, however small its own terms are, and data as small is a rounded 0. */
static double allowance(const nadir_verdict *verdict, size_t row, double end, double extent) {
    const double solved = 1e-13, least_scale = ROUNDINGS * DBL_EPSILON / solved * extent;
    const nadir_facts *facts = verdict->run->facts;
    const nadir_sparse *jacobian = verdict->rows.jacobian;
    double mending = 0, reach = 0, data = nadir_data_of_row(facts, row, end),
           tolerance = verdict->run->options->tolerance;
    for (nadir_index p = jacobian->starts[row]; p < jacobian->starts[row + 1]; p++) {
        size_t j = (size_t)jacobian->indices[p];
        double x = verdict->point->x[j], slope = fabs(jacobian->values[p]);
        bool own_size = nadir_is_linear_row(facts, row) || x == facts->lower[j] || x == facts->upper[j];
        mending += slope * (own_size ? fabs(x) : verdict->size[j]);
        reach += slope * nadir_max(verdict->scale[j], least_scale);
    }
    double own = !isfinite(end) ? 0 : tolerance * (data == 0 && isfinite(mending) ? mending : data);
    own = nadir_is_linear_row(facts, row) ? nadir_max(solved * reach, own) : own;
    return nadir_max(nadir_min(tolerance, own), ROUNDINGS * verdict->rows.noise[row]);
}

/* The roundings of a long sum add up like a random walk (Higham and Mary 2019). */
static double growth_of_sum(const nadir_sparse *jacobian, size_t row) {
    return nadir_max(1, sqrt((double)(jacobian->starts[row + 1] - jacobian->starts[row])) / ROUNDINGS);
}

void nadir_verdict_find_ends(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    nadir_row_inquiry *rows = &verdict->rows;
    rows->jacobian = nadir_model_jacobian(verdict->run->model, verdict->point->x);
    nadir_verdict_find_sizes(verdict);
    rows->active = 0;
    rows->met = true;
    rows->pending = false;
    double extent = nadir_min(nadir_max_norm(facts->size, verdict->point->x), 1);
    for (size_t i = 0; i < facts->rows; i++) {
        double above = verdict->point->rows[i] - facts->row_upper[i],
               below = facts->row_lower[i] - verdict->point->rows[i];
        double violation = nadir_max(above, below), end = above > below ? facts->row_upper[i] : facts->row_lower[i];
        rows->noise[i] = isfinite(rows->noise[i]) ? rows->noise[i] * growth_of_sum(rows->jacobian, i) : 0;
        rows->allowances[i] = isfinite(end) || i >= nadir_plain_rows(facts) ? allowance(verdict, i, end, extent) : 0;
        rows->ends[i] = violation >= -rows->allowances[i] ? end : NAN;
        rows->active += violation >= -rows->allowances[i];
        rows->met &= violation <= rows->allowances[i];
    }
}

/* How far from 0 the active bounds and linear rows put the variables. A limit that is not active plays no part. */
static double extent_of_data(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    double extent = LEAST_EXTENT;
    for (size_t j = 0; j < facts->size && facts->bounded; j++) {
        double x = verdict->point->x[j];
        bool active = x == facts->lower[j] || x == facts->upper[j];
        extent = nadir_max(fabs(active ? x : nadir_clamp(0, facts->lower[j], facts->upper[j])), extent);
    }
    for (size_t i = 0; i < facts->rows; i++) {
        if (!isnan(verdict->rows.ends[i]) && nadir_is_linear_row(facts, i)) {
            double distance =
                nadir_data_of_row(facts, i, verdict->rows.ends[i]) / steepest_slope(verdict->rows.jacobian, i);
            extent = isfinite(distance) ? nadir_max(distance, extent) : extent;
        }
    }
    return extent;
}

/* Rows that can be met somewhere hold no contradiction for rounding to hide. */
bool nadir_verdict_trusts_rows(nadir_verdict *verdict, bool sought) {
    return verdict->has_witness || (sought ? verdict->rows.decided_if_sought : verdict->rows.decided);
}

static void decide(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    nadir_row_inquiry *rows = &verdict->rows;
    double extent = extent_of_data(verdict);
    rows->decided = rows->decided_if_sought = true;
    for (size_t i = 0; i < nadir_model_facts(verdict->shown)->rows; i++) {
        if (!isnan(rows->ends[i])) {
            double data = nadir_data_of_row(facts, i, rows->ends[i]), noise = rows->noise[i];
            bool by_own_data = data == 0 || noise <= DECISIVE_IF_SOUGHT * data;
            bool decided = noise <= DECISIVE * nadir_max(data, extent * steepest_slope(rows->jacobian, i));
            decided = nadir_is_linear_row(facts, i) ? decided : by_own_data || (decided && noise <= DECISIVE * extent);
            rows->decided &= decided;
            rows->decided_if_sought &= decided || by_own_data;
        }
    }
}

static bool is_excused_by_noise(const nadir_verdict *verdict, size_t row) {
    const nadir_run *run = verdict->run;
    return !nadir_is_linear_row(run->facts, row) &&
           fabs(nadir_violation_of(run->facts, row, verdict->point->rows[row])) > run->options->tolerance;
}

/* Whether those rows change about as their slopes say, over a move of some roundings. */
static bool slopes_hold(nadir_verdict *verdict, double side) {
    const double roundings = 1000;
    const nadir_run *run = verdict->run;
    const nadir_sparse *jacobian = verdict->rows.jacobian;
    uint64_t seed = 0;
    for (size_t j = 0; j < run->size; j++) {
        verdict->work[j] = side * roundings * DBL_EPSILON * verdict->point->x[j] * nadir_random_entry(&seed);
    }
    nadir_combine(run->size, verdict->point->x, 1, verdict->work, verdict->trial.x);
    nadir_model_rows(run->model, verdict->trial.x, verdict->trial.rows);
    bool hold = true;
    for (size_t i = 0; i < nadir_plain_rows(run->facts) && hold; i++) {
        double predicted = 0, change = fabs(verdict->trial.rows[i] - verdict->point->rows[i]);
        for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1]; p++) {
            predicted += jacobian->values[p] * verdict->work[jacobian->indices[p]];
        }
        hold = !is_excused_by_noise(verdict, i) ||
               change + ROUNDINGS * verdict->rows.noise[i] >= NADIR_AGREEMENT * fabs(predicted);
    }
    return hold;
}

/* Noise is a bound of the first order. At a pole it is as large as the row, and would excuse any violation. */
static bool noise_can_excuse(nadir_verdict *verdict) {
    bool needed = false;
    for (size_t i = 0; i < nadir_plain_rows(verdict->run->facts) && !needed; i++) {
        needed = is_excused_by_noise(verdict, i);
    }
    return !needed || slopes_hold(verdict, 1) || slopes_hold(verdict, -1);
}

bool nadir_verdict_read_rows(nadir_verdict *verdict, const nadir_weights *weights) {
    nadir_run *run = verdict->run;
    nadir_iterate *point = verdict->point;
    nadir_model_rows(run->model, point->x, point->rows);
    if (!nadir_iterate_evaluate(run, point) || !nadir_all_finite(run->rows, point->rows)) {
        return false;
    }
    double noise = nadir_model_noise(run->model, point->x, weights, verdict->gradient_noise, verdict->rows.noise);
    verdict->noise = nadir_max(isfinite(noise) ? noise : 0, nadir_summation_error(run, point->value));
    for (size_t j = 0; j < run->size; j++) {
        verdict->gradient_noise[j] = isfinite(verdict->gradient_noise[j]) ? verdict->gradient_noise[j] : 0;
    }
    nadir_verdict_find_ends(verdict);
    decide(verdict);
    verdict->rows.met =
        verdict->rows.met && (run->facts->row_degree != NADIR_NOT_POLYNOMIAL || noise_can_excuse(verdict));
    return true;
}

bool nadir_verdict_admits_trial(nadir_verdict *verdict) {
    const nadir_run *run = verdict->run;
    if (run->rows == 0) {
        return true;
    }
    nadir_verdict_lift_trial(verdict);
    nadir_model_rows(run->model, verdict->trial.x, verdict->trial.rows);
    return nadir_all_finite(run->rows, verdict->trial.rows) && nadir_violation(run->facts, verdict->trial.rows) == 0;
}
