/* A point at which rows are active is optimal when
 *   1. it meets them, and its multipliers balance the gradient to within the tolerance or rounding,
 *   2. Newton's correction on the face is small beside the point, or its gain is lost in rounding, and
 *   3. the Lagrangian is convex, or no better feasible point is found along its directions of least curvature.
 * Where it is convex, and the slopes are balanced to rounding, the first is enough and nothing is factored. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "verdict/face.h"

/* Rounding hides more than this share only where terms cancel. */
static const double ORDINARY = 1e-11;

/* The noise of f is a worst case. It is only a doubt if this share of it matters. */
static const double MOST_NOISE = 0.01;

static bool matters(const nadir_verdict *verdict, double hidden) {
    const nadir_run *run = verdict->run;
    double value = verdict->point->value;
    return hidden > NADIR_MATTERS * nadir_verdict_size_of_objective(verdict) +
                        nadir_min(run->options->tolerance, NADIR_MATTERS) &&
           !(value - run->facts->least_value <= NADIR_NOISE_OF_SOLVE * verdict->noise &&
             verdict->noise <= NADIR_MATTERS * fabs(run->first_value));
}

/* Sets the correction, and returns its gain. */
static double solve_for_correction(nadir_verdict *verdict) {
    const nadir_iterate *point = verdict->point;
    nadir_face *face = verdict->face;
    size_t n = verdict->run->size;
    double gain = 0, *residuals = verdict->trial.rows;
    for (size_t i = 0; i < verdict->run->rows; i++) {
        residuals[i] = face->weights[n + i] > 0 ? point->rows[i] - verdict->rows.ends[i] : 0;
        gain += fabs(point->multipliers[i]) * nadir_max(fabs(residuals[i]) - verdict->rows.noise[i], 0);
    }
    nadir_face_solve(face, point->lagrangian_gradient, residuals, verdict->correction, verdict->correction + n);
    return gain + fabs(nadir_dot(n, point->lagrangian_gradient, verdict->correction)) / 2;
}

/* Frees the rows without a multiplier that the correction would pull inward. True if there were any. */
static bool release_pulled(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    bool released = false;
    for (size_t i = 0, k = n; i < verdict->run->rows; i++, k++) {
        if (verdict->face->weights[k] > 0 && verdict->point->multipliers[i] == 0 &&
            fabs(verdict->point->rows[i] - verdict->rows.ends[i]) <= verdict->rows.allowances[i] &&
            nadir_face_inward(verdict, k) * verdict->correction[k] > 0) {
            verdict->face->weights[k] = verdict->correction[k] = 0;
            released = true;
        }
    }
    return released;
}

/* How many times too large the multipliers' correction is: what it does to each slope, beside what the variable's own
 * allowed error does. */
static double shortfall_of_multipliers(nadir_verdict *verdict) {
    const double roundings = 1000;
    const nadir_face *face = verdict->face;
    size_t n = verdict->run->size;
    double relative = nadir_verdict_relative_accuracy(verdict), shortfall = 0;
    nadir_fill(n, 0, verdict->work);
    nadir_sparse_add_transposed(verdict->rows.jacobian, verdict->correction + n, verdict->work);
    for (size_t j = 0; j < n; j++) {
        double stiffness = face->inverse_units[j] * face->inverse_units[j], span = nadir_verdict_span(verdict, j);
        double allowed =
            relative * nadir_max(verdict->terms[j], stiffness * span) + roundings * verdict->gradient_noise[j];
        shortfall = nadir_max(verdict->held[j] ? 0 : fabs(verdict->work[j]) / allowed, shortfall);
    }
    return shortfall;
}

/* Whether only the shift has kept the correction from being endless. */
static bool is_flat(const nadir_verdict *verdict) {
    const double nearly_all = 0.99;
    const nadir_face *face = verdict->face;
    size_t n = verdict->run->size;
    double rate = -nadir_dot(n, verdict->point->lagrangian_gradient, verdict->correction);
    return !face->curves_down && rate > 0 && face->shift * nadir_dot(n, face->move, face->move) > nearly_all * rate;
}

/* Along a flat direction the correction is arbitrarily long, and only a limit ends it: the ratio test. */
static void stop_at_first_limit(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    const nadir_iterate *point = verdict->point;
    double *move = verdict->correction, *slopes = verdict->trial.rows;
    double most = is_flat(verdict) ? nadir_relative_length(verdict, move, verdict->scale, NADIR_RUNAWAY, INFINITY) : 1;
    most = isfinite(most) ? nadir_max(most, 1) : 1;
    const double onto_the_bound = 1 + 4 * DBL_EPSILON; /* Rounding must not leave it short. */
    double length = most;
    nadir_sparse_multiply(verdict->rows.jacobian, move, slopes);
    for (size_t j = 0; j < facts->size; j++) {
        double reach = ((move[j] > 0 ? facts->upper[j] : facts->lower[j]) - point->x[j]) / move[j];
        length = reach > 0 ? nadir_min(reach * onto_the_bound, length) : length;
    }
    for (size_t i = 0; i < facts->rows; i++) {
        double reach = ((slopes[i] > 0 ? facts->row_upper[i] : facts->row_lower[i]) - point->rows[i]) / slopes[i];
        length = reach > 0 && isnan(verdict->rows.ends[i]) ? nadir_min(reach, length) : length;
    }
    verdict->judgement.blocked = length < most;
    nadir_scale(facts->size, verdict->judgement.blocked ? length : 1, move, move);
}

/* Newton's correction on the face. Returns its gain: infinite while the multipliers are not right, NaN on failure. */
static double correct(nadir_verdict *verdict, bool convex) {
    const int most_releases = 2;
    double gain = NAN;
    for (int count = 0; count == 0 || (count <= most_releases && release_pulled(verdict)); count++) {
        if (nadir_face_factor(verdict->face, convex) != NADIR_DONE) {
            return NAN;
        }
        gain = solve_for_correction(verdict);
    }
    double of_multipliers = shortfall_of_multipliers(verdict);
    verdict->judgement.correction = verdict->correction;
    verdict->judgement.shortfall = nadir_max(nadir_verdict_measure_correction(verdict, gain), of_multipliers);
    if (!verdict->face->definite && verdict->judgement.shortfall > NADIR_FAR_SHORT &&
        verdict->motion == NADIR_AT_REST) {
        stop_at_first_limit(verdict);
    }
    return of_multipliers > 1 ? INFINITY : gain;
}

/* Leaves in `direction` the way down of the lone slopes. False if there are none. */
static bool find_lone_slopes(nadir_verdict *verdict) {
    bool found = false;
    for (size_t j = 0; j < verdict->run->size; j++) {
        bool lone = nadir_face_has_lone_slope(verdict, j);
        double size = nadir_max(fabs(verdict->point->x[j]), 1);
        verdict->direction[j] = lone ? copysign(size, -verdict->point->lagrangian_gradient[j]) : 0;
        found |= lone;
    }
    return found;
}

/* The correction says little where there is hardly any curvature, so values decide there. */
static bool can_move_on(nadir_verdict *verdict) {
    double shortfall = verdict->judgement.shortfall;
    return (shortfall > NADIR_FAR_SHORT && nadir_verdict_follows_ray(verdict, verdict->direction, true)) ||

           (shortfall > 1 && nadir_probe_correction(verdict)) ||
           (!verdict->face->definite && nadir_probe_slope(verdict, verdict->correction));
}

/* Drops from `direction` what leads towards an end of the row. An active row stops only the variables whose slopes in
 * it have not faded. */
static void drop_stopped(nadir_verdict *verdict, const nadir_sparse *jacobian, size_t row) {
    const double faded = 1e-3;
    const nadir_facts *facts = verdict->run->facts;
    double least = 0;
    for (nadir_index p = jacobian->starts[row]; !isnan(verdict->rows.ends[row]) && p < jacobian->starts[row + 1]; p++) {
        least = nadir_max(faded * fabs(jacobian->values[p]) * nadir_max(verdict->span[jacobian->indices[p]], 1), least);
    }
    for (nadir_index p = jacobian->starts[row]; p < jacobian->starts[row + 1]; p++) {
        double *move = &verdict->direction[jacobian->indices[p]], slope = jacobian->values[p] * *move;
        *move = fabs(slope) > least && isfinite(slope > 0 ? facts->row_upper[row] : facts->row_lower[row]) ? 0 : *move;
    }
}

/* Whether a lone slope leads on with no bound or row ahead. Then no point is optimal, however little is left to gain.
 */
static bool has_unblocked_descent(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    double *direction = verdict->direction;
    if (!find_lone_slopes(verdict)) {
        return false;
    }
    const nadir_sparse *jacobian = nadir_model_jacobian(verdict->run->model, verdict->point->x);
    for (size_t i = 0; i < facts->rows; i++) {
        drop_stopped(verdict, jacobian, i);
    }
    for (size_t j = 0; j < facts->size; j++) {
        direction[j] = isfinite(direction[j] > 0 ? facts->upper[j] : facts->lower[j]) ? 0 : direction[j];
    }
    if (nadir_max_norm(facts->size, direction) == 0) {
        return false;
    }
    verdict->judgement.finding = NADIR_FOUND_ASYMPTOTE;
    verdict->judgement.direction = direction;
    return true;
}

/* Test 2. */
static bool correction_vanishes(nadir_verdict *verdict, const nadir_balance *balance, double gain) {
    bool small = verdict->judgement.shortfall <= 1;
    bool lost = gain <= NADIR_NOISE_OF_DIFFERENCE * nadir_verdict_noise(verdict) + verdict->least_gain;
    if (!small && !lost && verdict->motion != NADIR_STUCK) {
        return false;
    }
    bool balanced = !balance->loose && balance->gap <= nadir_verdict_negligible(verdict);
    return (balanced || !can_move_on(verdict)) && (small || lost);
}

static bool is_far_out(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    for (size_t j = 0; j < facts->size; j++) {
        if (!verdict->held[j] && fabs(verdict->point->x[j]) > NADIR_RUNAWAY * nadir_max(1, fabs(facts->start[j]))) {
            return true;
        }
    }
    return false;
}

/* Whether rounding may be all that has stopped a point on a flat face. A quadratic program attains its infimum (Frank
 * and Wolfe 1956), so it is in doubt only where that rounding is as large as f. */
static bool may_have_run_away(const nadir_verdict *verdict, const nadir_balance *balance) {
    const nadir_facts *facts = verdict->run->facts;
    const double of_any_other = 1e-3;
    double share = !nadir_is_quadratic_program(facts) ? of_any_other : facts->bounded_below ? 0 : NADIR_MATTERS;
    return !verdict->face->definite && matters(verdict, share * balance->hidden) && is_far_out(verdict);
}

/* Test 3. */
static bool nothing_is_better(nadir_verdict *verdict, const nadir_balance *balance, double gain, bool convex) {
    const nadir_facts *facts = verdict->run->facts;
    nadir_judgement *judgement = &verdict->judgement;
    nadir_face *face = verdict->face;
    bool hides = matters(verdict, balance->hidden);
    /* A point that has only converged a little further is not a better one. */
    verdict->least_gain += judgement->shortfall <= 1 ? NADIR_GAIN_MARGIN * gain : 0;
    if (convex ? hides && !face->definite : !nadir_verdict_has_nothing_to_gain(verdict)) {
        face->disturbed |= nadir_face_release_loose(verdict);
        verdict->lines = verdict->level_lines = 0;
        if (nadir_probe_face(verdict, convex)) {
            judgement->finding = convex ? NADIR_FOUND_NOTHING : NADIR_FOUND_SADDLE;
            return false;
        }
    }
    /* A fit's matrix squares its condition, so a direction that only seems flat there may hold much of the gain. */
    if (hides && facts->residuals > 0 && verdict->level_lines < verdict->lines) {
        judgement->doubt = NADIR_DOUBT_COLLINEAR;
    } else if (may_have_run_away(verdict, balance) ||
               ((facts->degree > 1 || facts->row_degree > 1) && matters(verdict, verdict->noise * MOST_NOISE))) {
        judgement->doubt = NADIR_DOUBT_ROUNDING;
    }
    return !judgement->doubt;
}

/* Where active rows are dependent, their multipliers can grow until their rounding hides any slope. The correction then
 * drops them, so that the next one finds the least that will do. */
static bool multipliers_have_diverged(nadir_verdict *verdict, const nadir_balance *balance) {
    nadir_run *run = verdict->run;
    if (balance->of_rows <= NADIR_NOISE_OF_SOLVE * verdict->noise ||
        !matters(verdict, NADIR_NOISE_OF_DIFFERENCE * balance->of_rows)) {
        return false;
    }
    nadir_fill(run->size, 0, verdict->correction);
    nadir_scale(run->rows, -1, verdict->point->multipliers, verdict->correction + run->size);
    verdict->judgement.correction = verdict->correction;
    verdict->judgement.shortfall = INFINITY;
    verdict->judgement.doubt = verdict->motion == NADIR_STUCK ? NADIR_DOUBT_ROUNDING : NADIR_NO_DOUBT;
    return true;
}

/* One that is active without a multiplier, as x y >= 1 is far down its asymptote. */
static bool has_idle_curved_row(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    for (size_t i = 0; i < facts->rows && facts->row_degree > 1; i++) {
        if (!isnan(verdict->rows.ends[i]) && verdict->point->multipliers[i] == 0 && !nadir_is_linear_row(facts, i)) {
            return true;
        }
    }
    return false;
}

/* The correction keeps to every active row. If one is not convex, it says nothing of the problem without that row. */
static bool face_is_convex(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    for (size_t i = 0; i < nadir_plain_rows(facts); i++) {
        double end = verdict->point->multipliers[i] == 0 ? verdict->rows.ends[i] : NAN;
        if ((end == facts->row_upper[i] && !nadir_row_is_convex_for(&facts->row_facts[i], 1)) ||
            (end == facts->row_lower[i] && !nadir_row_is_convex_for(&facts->row_facts[i], -1))) {
            return false;
        }
    }
    return true;
}

bool nadir_face_is_optimal(nadir_verdict *verdict) {
    nadir_balance balance = nadir_verdict_balance(verdict);
    bool first_order = verdict->rows.met && !verdict->rows.pending && !balance.steep;
    if (first_order && multipliers_have_diverged(verdict, &balance)) {
        return false;
    }
    /* The correction keeps to the surface of each cone, and cannot see that a multiplier lies deep inside it. */
    if (balance.of_cones > nadir_verdict_negligible(verdict)) {
        return false;
    }
    bool far_out = !nadir_is_quadratic_program(verdict->run->facts) && is_far_out(verdict);
    /* Where rounding hides a row's own data, the point may solve another problem. */
    bool undecided = !verdict->rows.decided_if_sought &&
                     (far_out || verdict->point->infeasibility > verdict->run->options->tolerance);
    verdict->is_soft = balance.hidden > ORDINARY * nadir_verdict_size_of_objective(verdict);
    bool convex = verdict->judgement.global = nadir_verdict_is_convex(verdict);
    if (first_order && convex && !undecided && !balance.loose && !balance.faint &&
        balance.gap <= nadir_verdict_negligible(verdict) && !matters(verdict, balance.hidden)) {
        verdict->is_soft |= far_out || verdict->run->facts->cone_count > 0 || has_idle_curved_row(verdict);
        return true;
    }
    convex = verdict->judgement.global = convex && face_is_convex(verdict);
    verdict->value_of_trial = nadir_face_value_of_trial;
    double gain = nadir_face_load(verdict, 1) ? correct(verdict, convex) : NAN;
    if (isnan(gain)) {
        return false;
    }
    if (!first_order) {
        /* Where a row's gradient vanishes, meeting it more nearly would only move its multiplier on again. */
        if (verdict->rows.met && !verdict->rows.pending && verdict->judgement.shortfall < 1.0 / NADIR_FAR_SHORT) {
            nadir_face_solve(verdict->face, verdict->point->lagrangian_gradient, NULL, verdict->correction,
                             verdict->correction + verdict->run->size);
        }
        if (verdict->motion == NADIR_STUCK && verdict->rows.met) {
            can_move_on(verdict);
        }
        return false;
    }
    bool pinned = verdict->judgement.shortfall <= 1 && verdict->face->definite;
    verdict->is_soft |= !pinned;
    if (undecided && !pinned) {
        verdict->judgement.doubt = NADIR_DOUBT_ROUNDING;
        return false;
    }
    /* On a flat face of a convex quadratic programme, a slope lasts as far as the bounds, so the gap is real. */
    if (!pinned && convex && nadir_is_quadratic_program(verdict->run->facts) &&
        balance.gap - balance.hidden >
            NADIR_MATTERS * nadir_verdict_size_of_objective(verdict) + nadir_verdict_negligible(verdict)) {
        return false;
    }
    bool optimal = (pinned || correction_vanishes(verdict, &balance, gain)) &&
                   nothing_is_better(verdict, &balance, gain, convex) && (pinned || !has_unblocked_descent(verdict));
    if ((optimal || verdict->judgement.doubt) && balance.faint && nadir_face_has_flat_ray(verdict)) {
        return false;
    }
    /* A last correction is not worth judging again if the face is flat or its gain is lost in rounding. */
    if (optimal && (!pinned || gain <= verdict->noise) && verdict->run->size > NADIR_MANY_VARIABLES) {
        verdict->judgement.correction = NULL;
    }
    return optimal;
}
