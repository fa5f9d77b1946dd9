/* Whether f falls for ever along a ray: by a polynomial's coefficients, and otherwise by following it. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "linalg/vector.h"
#include "solve/stepper.h"
#include "verdict/verdict.h"

bool nadir_ray_has_room(const nadir_run *run, const double *x, double sign, const double *direction) {
    for (size_t i = 0; i < run->size; i++) {
        double d = sign * direction[i];
        if (d != 0 && x[i] != (d < 0 ? run->facts->lower[i] : run->facts->upper[i])) {
            return true;
        }
    }
    return false;
}

static bool is_open(const nadir_facts *facts, const double *direction) {
    for (size_t i = 0; i < facts->size; i++) {
        if (direction[i] != 0 && isfinite(direction[i] < 0 ? facts->lower[i] : facts->upper[i])) {
            return false;
        }
    }
    return true;
}

/* A positive coefficient far below its magnitude may be rounding, or may be a distant minimum. Values decide: this
 * looks at f where the coefficient would have turned the ray upward. */
static bool really_rises(nadir_run *run, const double *x, const double *direction, double length, double value) {
    nadir_arena scratch = {.budget = run->budget};
    double *far = NADIR_TAKE(&scratch, double, run->size);
    bool rises = true;
    if (far) {
        nadir_combine(run->size, x, length, direction, far);
        double rise = nadir_run_value(run, far) - value;
        rises = rise > 0 && rise > nadir_run_noise(run, far);
    }
    nadir_arena_finish_scratch(&scratch, run->arena);
    return rises;
}

/* No coefficient may be positive, so that no minimum lies on the way either. */
bool nadir_ray_is_unbounded(nadir_run *run, const double *x, const double *direction) {
    const nadir_facts *facts = run->facts;
    if (facts->bounded_below || facts->degree > NADIR_MAX_LINE_DEGREE || !is_open(facts, direction) ||
        !nadir_run_prepare(run, NADIR_NEED_LINE)) {
        return false;
    }
    double coefficients[NADIR_MAX_LINE_DEGREE + 1], magnitudes[NADIR_MAX_LINE_DEGREE + 1];
    nadir_model_along(run->model, x, direction, coefficients, magnitudes);
    int leading = 0;
    for (int k = 1; k <= facts->degree; k++) {
        double rounding = 8 * DBL_EPSILON * magnitudes[k];
        if (!(coefficients[k] <= rounding && rounding < INFINITY)) {
            return false;
        }
        leading = coefficients[k] < -rounding ? k : leading;
    }
    for (int k = leading + 1; k <= facts->degree && leading > 0; k++) {
        if (coefficients[k] > 0) {
            double turn = pow(-coefficients[leading] / coefficients[k], 1.0 / (k - leading));
            if (really_rises(run, x, direction, 16 * turn, coefficients[0])) {
                return false;
            }
        }
    }
    return leading > 0;
}

nadir_course nadir_follow_ray(nadir_run *run, const nadir_iterate *point, const double *direction,
                              nadir_iterate *trial) {
    size_t n = run->size;
    double speed = nadir_max_norm(n, direction);
    if (!isnormal(speed) || !is_open(run->facts, direction) || !(nadir_dot(n, point->gradient, direction) < 0)) {
        return NADIR_COURSE_TURNS;
    }
    if (run->facts->degree <= NADIR_MAX_LINE_DEGREE) {
        nadir_combine(n, point->x, 16, direction, trial->x);
        bool falls = !run->facts->bounded_below && nadir_run_value(run, trial->x) < point->value;
        return falls && nadir_ray_is_unbounded(run, point->x, direction) ? NADIR_COURSE_FALLS : NADIR_COURSE_TURNS;
    }
    /* Lengths grow fourfold, and later much faster, out to where squares overflow. */
    const double horizon = 1e150;
    double value = point->value, gain = 0, first_gain = 0, length = nadir_min(2, horizon / 1e30 / speed);
    for (int count = 0; length * speed < horizon; count++, length *= count < 40 ? 4 : 1e4) {
        nadir_combine(n, point->x, length, direction, trial->x);
        bool defined = nadir_iterate_evaluate(run, trial);
        if (trial->value == -INFINITY && count > 0) {
            return NADIR_COURSE_FALLS;
        }
        if (!defined && count > 2 && !(trial->value > value) && !nadir_budget_is_spent(run->budget)) {
            return gain == 0 && run->facts->kinks == 0 ? NADIR_COURSE_FADES : NADIR_COURSE_TURNS;
        }
        if (!defined || trial->value > value + nadir_summation_error(run, value) ||
            nadir_dot(n, trial->gradient, direction) > 0) {
            return NADIR_COURSE_TURNS;
        }
        gain = nadir_max(value - trial->value, 0);
        first_gain = first_gain > 0 ? first_gain : gain;
        value = trial->value;
    }
    if (gain > 0 && gain >= first_gain && !run->facts->bounded_below) {
        return NADIR_COURSE_FALLS;
    }
    /* With kinks, f can reach its least value and keep it. */
    return run->facts->kinks == 0 ? NADIR_COURSE_FADES : NADIR_COURSE_TURNS;
}

/* A row may drift by the error of the direction itself, which is taken as a million roundings. */
static bool stays_feasible(nadir_run *run, const nadir_iterate *point, const double *direction, nadir_iterate *far,
                           double *noise) {
    const nadir_facts *facts = run->facts;
    for (double length = 1; length < 1e7; length *= 10) {
        nadir_combine(run->size, point->x, length, direction, far->x);
        nadir_model_rows(run->model, far->x, far->rows);
        nadir_model_noise(run->model, far->x, NULL, far->gradient, noise);
        for (size_t i = 0; i < run->rows; i++) {
            double slack = point->infeasibility + 1e6 * noise[i];
            if (!(far->rows[i] >= facts->row_lower[i] - slack && far->rows[i] <= facts->row_upper[i] + slack)) {
                return false;
            }
        }
    }
    return true;
}

bool nadir_rows_allow_asymptote(nadir_run *run, const nadir_iterate *point, double *move) {
    /* Newton's steps shrink fast towards a minimum, while along an asymptote they stay in proportion to the point. */
    const double settled = 1e-4;
    size_t n = run->size;
    double negligible = settled * nadir_max_norm(n, move);
    double terms = 0;
    for (size_t j = 0; j < n; j++) {
        move[j] = fabs(move[j]) > nadir_max(negligible, settled * fabs(point->x[j])) ? move[j] : 0;
        terms += fabs(point->gradient[j] * move[j]);
    }
    if (!(nadir_dot(n, point->gradient, move) < -settled * terms)) { /* Along a line of minima the slopes cancel. */
        return false;
    }
    nadir_arena scratch = {.budget = run->budget};
    double *noise = NADIR_TAKE(&scratch, double, run->rows);
    nadir_iterate far = {.x = NADIR_TAKE(&scratch, double, n),
                         .gradient = NADIR_TAKE(&scratch, double, n),
                         .rows = NADIR_TAKE(&scratch, double, run->rows)};
    bool found = !scratch.failed && nadir_follow_ray(run, point, move, &far) != NADIR_COURSE_TURNS &&
                 nadir_run_prepare(run, NADIR_NEED_NOISE) && stays_feasible(run, point, move, &far, noise);
    nadir_arena_finish_scratch(&scratch, run->arena);
    return found;
}

void nadir_describe_direction(const nadir_run *run, const double *direction, char text[NADIR_DIRECTION_SIZE]) {
    enum { MOST_NAMED = 3 };
    size_t shown = run->shown_size, leaders[MOST_NAMED], count = 0, others = 0;
    double threshold = 0.1 * nadir_max_norm(shown, direction);
    for (size_t i = 0; i < shown; i++) {
        if (fabs(direction[i]) > threshold && count < MOST_NAMED) {
            leaders[count++] = i;
        } else {
            others += fabs(direction[i]) > threshold;
        }
    }
    int used = 0;
    text[0] = 0;
    for (size_t k = 0; k < count; k++) {
        char label[NADIR_LABEL_SIZE];
        nadir_model_label_variable(run->model, leaders[k], label);
        used += snprintf(text + used, NADIR_DIRECTION_SIZE - (size_t)used, "%s%s %s",
                         k == 0                          ? ""
                         : k + 1 == count && others == 0 ? " and "
                                                         : ", ",
                         label, direction[leaders[k]] > 0 ? "increases" : "decreases");
    }
    if (others > 0) {
        snprintf(text + used, NADIR_DIRECTION_SIZE - (size_t)used, " and %zu more move", others);
    }
}

void nadir_describe_runaway(const nadir_run *run, const double *direction, char *message) {
    char moves[NADIR_DIRECTION_SIZE];
    nadir_describe_direction(run, direction, moves);
    snprintf(message, NADIR_MESSAGE_SIZE,
             "The objective %s without limit as %s. Check its signs, or add bounds or constraints.",
             run->facts->sign > 0 ? "falls" : "rises", moves);
}
