/* The choice of units and origins: how far to trust the fit of log_fit.h. Its constants are empirical, except where a
 * paper is cited. */
#include <math.h>
#include <string.h>

#include "interior_point/log_fit.h"
#include "linalg/vector.h"

typedef struct {
    nadir_nlp *nlp;
    const nadir_sample *sample; /* In the model's units, as the system's matrix is. */
    nadir_log_fit fit;
    double *lengths, *bends; /* For each variable, a move and the curvature over it. */
} scaling;

/* An exponent that overflow has made NaN says nothing, and gives 1. */
static double power_of_two(double exponent) {
    const double widest = 1000;
    exponent = isnan(exponent) ? 0 : exponent;
    uint64_t bits = (uint64_t)(nadir_clamp(exponent, -widest, widest) + 1023.5) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* Nonlinear derivatives at one point can mislead. So a variable keeps the user's unit unless its start or its box
 * agrees with them that the unit is far off. */
static double cautious_log(const scaling *state, size_t j) {
    const double far = 7, absurd = 45; /* A factor of about 100; and one that only a vanishing derivative suggests. */
    const nadir_nlp *nlp = state->nlp;
    double fitted = state->fit.logs[j], start = state->sample->v[j], width = nlp->upper[j] - nlp->lower[j];
    double own = start != 0 ? nadir_rough_log(start) : fabs(fitted) < absurd ? fitted : 0;
    own = width > 0 ? nadir_min(own, nadir_rough_log(width)) : own;
    double median = nadir_clamp(fitted, nadir_min(own, 0), nadir_max(own, 0));
    return fabs(median) > far ? median : 0;
}

/* The unit in which `size` lies between `least` and `most`, nearest to 1. */
static double unit_for(double size, double least, double most) {
    return size > 0 && isfinite(size) ? power_of_two(nadir_rough_log(size / nadir_clamp(size, least, most))) : 1;
}

/* A nonlinear function keeps its unit unless its slope is above 100 (Waechter and Biegler 2006, section 3.8), or tiny.
 */
static const double LEAST_SLOPE = 0.1, MOST_SLOPE = 100;

/* The curvature speaks only if it is extreme or the slope says nothing: the start may be a stationary point. */
static double cautious_objective_unit(const scaling *state) {
    const double extreme = 1e-6; /* The share of the curvature that is weighed against the slope. */
    const nadir_nlp *nlp = state->nlp;
    double steepest = 0, most_curved = 0;
    for (size_t j = 0; j < nlp->size; j++) {
        double x = state->sample->v[j], room = nadir_min(x - nlp->lower[j], nlp->upper[j] - x);
        double unit = nadir_nlp_is_fixed(nlp, j) ? 0 : nlp->units[j];
        double length = room > 0 ? nadir_min(unit, room) : unit;
        steepest = nadir_max(fabs(state->sample->gradient[j]) * unit, steepest);
        most_curved = nadir_max(fabs(nadir_own_curvature(state->nlp, j)) * length * length, most_curved);
    }
    double by_curvature = nadir_min(most_curved, nadir_max(LEAST_SLOPE, extreme * most_curved));
    return unit_for(nadir_max(steepest, by_curvature), LEAST_SLOPE, MOST_SLOPE);
}

static double row_unit(const scaling *state, size_t row) {
    const nadir_nlp *nlp = state->nlp;
    const nadir_sparse *jacobian = &nlp->kkt.jacobian;
    size_t k = nlp->size + row;
    double slope = 0, value = state->sample->rows[row];
    double distance = nadir_min(fabs(value - nlp->lower[k]), fabs(value - nlp->upper[k]));
    for (nadir_index p = jacobian->starts[row]; p < jacobian->starts[row + 1] - 1; p++) {
        slope = nadir_max(fabs(jacobian->values[p]) * nlp->units[jacobian->indices[p]], slope);
    }
    if (slope == 0) {
        slope = distance;
    } else if (!nlp->linear_rows) { /* It may be flat only here. */
        slope = nadir_max(slope, nadir_min(LEAST_SLOPE, distance));
    }
    return nlp->convex_quadratic ? unit_for(slope, 1, 1) : unit_for(slope, LEAST_SLOPE, MOST_SLOPE);
}

/* What a function's value and slopes amount to over a move of `lengths`. */
static double first_order_size(double value, const nadir_sparse *slopes, size_t row, const double *lengths) {
    for (nadir_index p = slopes->starts[row]; p < slopes->starts[row + 1] - 1; p++) {
        value += fabs(slopes->values[p]) * lengths[slopes->indices[p]];
    }
    return value;
}

/* Shortens each length by what the curvature of f and of the rows, each beside its own first-order size, makes of a
 * move by them all. Returns the least share that any has kept. */
static double shorten_to_curvature(const scaling *state, double *lengths) {
    nadir_nlp *nlp = state->nlp;
    const nadir_sample *sample = state->sample;
    double objective = fabs(sample->value), least_share = 1, *bends = state->bends;
    for (size_t j = 0; j < nlp->size; j++) {
        objective += fabs(sample->gradient[j]) * lengths[j];
    }
    for (size_t i = 0, k = nlp->size; i < nlp->rows; i++, k++) {
        double distance = nadir_min(fabs(sample->rows[i] - nlp->lower[k]), fabs(sample->rows[i] - nlp->upper[k]));
        double size = first_order_size(distance, &nlp->kkt.jacobian, i, lengths);
        nlp->weights[i] = isnormal(size) ? 1 / size : 0;
    }
    nadir_weights weights = {.objective = isnormal(objective) ? 1 / objective : 0, .rows = nlp->weights};
    nadir_run_hessian(nlp->run, sample->v, &weights, NADIR_EXACT_HESSIAN);
    const nadir_sparse *hessian = nadir_model_hessian_sparse(nlp->run->model);
    nadir_fill(nlp->size, 0, bends);
    for (size_t j = 0; j < nlp->size; j++) {
        for (nadir_index p = hessian->starts[j]; p < hessian->starts[j + 1]; p++) {
            size_t k = (size_t)hessian->indices[p];
            double bend = fabs(hessian->values[p]) * lengths[j] * lengths[k];
            bends[j] = nadir_max(bend, bends[j]);
            bends[k] = nadir_max(bend, bends[k]);
        }
    }
    for (size_t j = 0; j < nlp->size; j++) {
        double length = nadir_max(nadir_min(lengths[j], 1), lengths[j] / sqrt(nadir_max(bends[j], 1)));
        least_share = nadir_min(length / lengths[j], least_share);
        lengths[j] = length;
    }
    return least_share;
}

/* A variable may be large for its unit, or for its origin. It is the second if the functions bend over far less than
 * its size. The variables that share its rows then shrink with it. */
static void find_origin(const scaling *state) {
    const int most_rounds = 6;
    const double settled = 0.25, far = 256;
    nadir_nlp *nlp = state->nlp;
    double *lengths = state->lengths, level = INFINITY;
    if (nlp->convex_quadratic || nadir_max_norm(nlp->size, state->sample->v) < far) {
        return;
    }
    nadir_copy(nlp->size, nlp->units, lengths);
    for (int round = 0; round < most_rounds && shorten_to_curvature(state, lengths) < settled;) {
        round++;
    }
    for (size_t j = 0; j < nlp->size; j++) {
        level = nlp->units[j] > far * lengths[j] ? nadir_min(nadir_rough_log(lengths[j]) - state->fit.logs[j], level)
                                                 : level;
    }
    for (size_t j = 0; j < nlp->size; j++) {
        double x = state->sample->v[j], unit = nadir_min(lengths[j], nadir_max(1, exp2(state->fit.logs[j] + level)));
        nlp->units[j] = nlp->units[j] > far * unit ? power_of_two(nadir_rough_log(unit)) : nlp->units[j];
        nlp->origin[j] = fabs(x) > far * nlp->units[j] ? x : 0;
    }
}

static void choose_cone_unit(const scaling *state, const nadir_cone *cone) {
    nadir_nlp *nlp = state->nlp;
    const nadir_sparse *jacobian = &nlp->kkt.jacobian;
    double slope = 0;
    for (nadir_index p = jacobian->starts[cone->first_row]; p < jacobian->starts[cone->first_row + cone->rows]; p++) {
        slope = nadir_max(fabs(jacobian->values[p]) * nlp->units[jacobian->indices[p]], slope);
    }
    nlp->units[cone->head] = nlp->convex_quadratic ? unit_for(slope, 1, 1) : unit_for(slope, LEAST_SLOPE, MOST_SLOPE);
    nlp->origin[cone->head] = 0;
    nadir_fill(cone->rows, nlp->units[cone->head], nlp->units + nlp->size + cone->first_row);
}

static void choose_units(const scaling *state) {
    nadir_nlp *nlp = state->nlp;
    for (size_t j = 0; j < nlp->size; j++) {
        nlp->units[j] = power_of_two(nlp->convex_quadratic ? state->fit.logs[j] : cautious_log(state, j));
    }
    find_origin(state);
    NADIR_EACH_CONE (cone, nlp->run->facts) {
        choose_cone_unit(state, cone);
    }
    for (size_t i = 0; i < nadir_plain_rows(nlp->run->facts); i++) {
        nlp->units[nlp->size + i] = row_unit(state, i);
    }
    double objective_log = nadir_max(state->fit.slope_log, state->fit.curvature_log);
    nadir_nlp_adopt_units(nlp, nlp->convex_quadratic ? power_of_two(isfinite(objective_log) ? objective_log : 0)
                                                     : cautious_objective_unit(state));
}

/* Those that the point has reached stay, whatever their size. */
static void leave_out_far_limits(const scaling *state) {
    nadir_nlp *nlp = state->nlp;
    double size = 1;
    for (size_t j = 0; j < nlp->size; j++) {
        size = nadir_max(fabs(state->sample->v[j] - nlp->origin[j]) * nlp->inverse_units[j], size);
    }
    for (size_t k = 0; k < 2 * nlp->total; k++) {
        if (state->fit.rooms[k] * nlp->inverse_units[k / 2] > size * power_of_two(NADIR_FAR_LOG) &&
            !(nlp->convex_quadratic && nlp->wanted[k / 2] > 0)) {
            *(k % 2 ? &nlp->upper[k / 2] : &nlp->lower[k / 2]) = k % 2 ? INFINITY : -INFINITY;
            nlp->far_limits++;
        }
    }
}

/* Loads the derivatives in the model's own units. What is not finite will be passed over. A convex quadratic program
 * has no use for its start, and is read as near 0 as its bounds allow. */
static void read_unscaled(nadir_nlp *nlp, const nadir_iterate *point, nadir_sample *sample) {
    nadir_fill(nlp->total, 1, nlp->units);
    nadir_fill(nlp->size, 0, nlp->origin);
    nadir_nlp_adopt_units(nlp, 1);
    nadir_sample_read(nlp, point, sample);
    if (nlp->convex_quadratic && nadir_max_norm(nlp->size, point->x) > 0) {
        for (size_t j = 0; j < nlp->size; j++) {
            sample->v[j] = nadir_clamp(0, nlp->lower[j], nlp->upper[j]);
        }
        nadir_sample_evaluate(nlp, sample);
        nadir_sample_fit_slacks(nlp, sample);
    }
    nadir_fill(nlp->rows, 0, sample->y);
    nadir_sample_linearise(nlp, sample);
    nadir_nlp_load_hessian(nlp, sample, 1);
}

bool nadir_nlp_scale(nadir_nlp *nlp, const nadir_iterate *point) {
    nadir_arena scratch = {.budget = nlp->run->budget};
    nadir_sample sample = nadir_sample_create(nlp, &scratch);
    scaling state = {.nlp = nlp,
                     .sample = &sample,
                     .lengths = NADIR_TAKE(&scratch, double, nlp->size),
                     .bends = NADIR_TAKE(&scratch, double, nlp->size)};
    size_t work = nadir_sparse_count(&nlp->kkt.matrix);
    if (nadir_arena_goes_on(&scratch, work)) {
        read_unscaled(nlp, point, &sample);
        state.fit = nadir_fit_logs(nlp, &sample, &scratch);
        if (nadir_arena_goes_on(&scratch, work)) {
            choose_units(&state);
            leave_out_far_limits(&state);
        }
    }
    return nadir_arena_finish_scratch(&scratch, nlp->run->arena);
}
