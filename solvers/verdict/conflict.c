/* Whether the rows cannot be met. Both kinds of evidence come to multipliers y for which y'(c - ends) is positive at
 * the point and can fall no further: everywhere if the rows that they weigh are convex, and otherwise nearby. */
#include <math.h>

#include "core/random.h"
#include "linalg/vector.h"
#include "verdict/face.h"

static const double ROUNDINGS = 8; /* A sum within this many times its noise is 0. */

/* The share of the squared violation that Newton's step, or any probe, may still gain at a minimum of it. */
static const double SETTLED = 1e-6;

static double end_pressed(const nadir_facts *facts, size_t row, double multiplier) {
    return row >= nadir_plain_rows(facts) ? 0 : multiplier > 0 ? facts->row_upper[row] : facts->row_lower[row];
}

static bool weighs_convex_rows(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    for (size_t i = 0; i < facts->rows; i++) {
        double y = verdict->point->multipliers[i];
        if (!nadir_row_is_convex_for(&facts->row_facts[i], y)) {
            return false;
        }
    }
    return true;
}

/* Sets the slopes of y'c, for the point's multipliers. Returns y'(c - ends) less what the rows' tolerances allow, or
 * NaN. */
static double weigh_rows(nadir_verdict *verdict) {
    nadir_iterate *point = verdict->point;
    const nadir_facts *facts = verdict->run->facts;
    if (!nadir_verdict_read_rows(verdict, &(nadir_weights){.rows = point->multipliers})) {
        return NAN;
    }
    nadir_fill(facts->size, 0, verdict->work);
    nadir_verdict_sum_slopes(verdict, verdict->work);
    double excess = 0;
    for (size_t i = 0; i < facts->rows; i++) {
        double y = point->multipliers[i];
        excess +=
            y == 0 ? 0 : y * (point->rows[i] - end_pressed(facts, i, y)) - 2 * fabs(y) * verdict->rows.allowances[i];
    }
    NADIR_EACH_CONE (cone, facts) {
        excess -= nadir_norm(cone->rows, point->multipliers + cone->first_row) * point->x[cone->head];
    }
    return excess;
}

/* Farkas's lemma, for the tangents of convex rows. */
static bool is_certificate(nadir_verdict *verdict, const double *certificate) {
    const nadir_facts *facts = verdict->run->facts;
    nadir_iterate *point = verdict->point;
    nadir_copy(facts->rows, certificate, point->multipliers);
    double least = weigh_rows(verdict);
    for (size_t j = 0; j < facts->size; j++) {
        double slope = point->lagrangian_gradient[j], x = point->x[j];
        bool cancels = fabs(slope) <= ROUNDINGS * verdict->gradient_noise[j];
        least += cancels ? -fabs(slope * x) : slope * ((slope > 0 ? facts->lower[j] : facts->upper[j]) - x);
    }
    return least > 0 && weighs_convex_rows(verdict);
}

/* Returns the sum of the weighted squares, and writes their slopes in the rows unless `multipliers` is NULL. */
static double squared_violation(const nadir_facts *facts, const double *weights, const double *rows,
                                double *multipliers) {
    double sum = 0;
    for (size_t i = 0; i < facts->rows; i++) {
        double violation = nadir_violation_of(facts, i, rows[i]);
        sum += weights[i] * violation * violation;
        if (multipliers) {
            multipliers[i] = weights[i] * violation;
        }
    }
    return sum;
}

/* Holds the variables that are at a bound or as good as at it. Returns what they could still gain. */
static double hold_bounds(nadir_verdict *verdict, double squares) {
    const nadir_facts *facts = verdict->run->facts;
    double gain = 0;
    for (size_t j = 0; j < facts->size; j++) {
        double x = verdict->point->x[j], slope = verdict->point->lagrangian_gradient[j];
        double room = slope > 0 ? x - facts->lower[j] : facts->upper[j] - x;
        verdict->held[j] =
            facts->lower[j] == facts->upper[j] ||
            (slope != 0 && room <= NADIR_NEARBY * verdict->span[j] && fabs(slope) * room <= SETTLED * squares);
        verdict->unbalanced[j] = !verdict->held[j] && fabs(slope) > ROUNDINGS * verdict->gradient_noise[j];
        gain += verdict->held[j] ? fabs(slope) * room : 0;
    }
    return gain;
}

/* Newton's step on the squared violation, for which the violated rows give way by their weights. */
static bool newton_gains_nothing(nadir_verdict *verdict, const double *weights, double squares) {
    const nadir_run *run = verdict->run;
    double gain = hold_bounds(verdict, squares);
    nadir_face *face = nadir_face_load(verdict, 0);
    if (!face) {
        return false;
    }
    for (size_t i = 0, k = run->size; i < run->rows; i++, k++) {
        face->weights[k] = verdict->point->multipliers[i] != 0 || isnan(nadir_face_inward(verdict, k))
                               ? weights[i] * face->units[k] * face->units[k]
                               : 0;
    }
    if (nadir_face_factor(face, false) != NADIR_DONE) {
        return false;
    }
    for (size_t j = 0; j < run->size; j++) {
        if (nadir_face_has_lone_slope(verdict, j)) {
            return false;
        }
    }
    nadir_face_solve(face, verdict->point->lagrangian_gradient, NULL, verdict->direction, NULL);
    return gain - nadir_dot(run->size, verdict->point->lagrangian_gradient, verdict->direction) <= SETTLED * squares;
}

static bool falls_along(nadir_verdict *verdict, const double *weights, double squares) {
    const double shortest = 1e-4, stride = 8;
    nadir_run *run = verdict->run;
    double unit = nadir_relative_length(verdict, verdict->direction, verdict->span, 1, 1);
    for (double share = shortest; fabs(share) < 1 && isnormal(unit); share *= share > 0 ? -1 : -stride) {
        nadir_run_move(run, verdict->point->x, share * unit, verdict->direction, verdict->trial.x);
        nadir_model_rows(run->model, verdict->trial.x, verdict->trial.rows);
        if (nadir_all_finite(run->rows, verdict->trial.rows) &&
            squared_violation(run->facts, weights, verdict->trial.rows, NULL) <
                (1 - NADIR_GAIN_MARGIN * SETTLED) * squares) {
            return true;
        }
    }
    return false;
}

/* Where the curvature is not clearly positive, the point may be a saddle or lie on a plateau. */
static bool nothing_nearby_is_nearer(nadir_verdict *verdict, const double *weights, double squares) {
    const nadir_face *face = verdict->face;
    size_t rays = face->definite && verdict->run->facts->kinks == 0 ? 1 : nadir_affordable_rays(verdict);
    for (size_t k = 0; k < rays && !nadir_budget_is_spent(verdict->run->budget); k++) {
        for (size_t j = 0; j < verdict->run->size; j++) {
            verdict->direction[j] = nadir_verdict_random_move(verdict, j);
            verdict->work[j] = verdict->direction[j] / nadir_verdict_span(verdict, j) * face->inverse_units[j];
        }
        if (k % 2 == 0) { /* A solve leans toward the least curvature. */
            nadir_face_solve(verdict->face, verdict->work, NULL, verdict->direction, NULL);
        }
        if (falls_along(verdict, weights, squares)) {
            return false;
        }
    }
    return true;
}

/* Whether the trial misses no row of the user's by more than `before`, and each violated one by clearly less. */
static bool lessens_every_violation(nadir_verdict *verdict, const double *before) {
    const nadir_facts *facts = nadir_model_facts(verdict->shown);
    double *after = verdict->trial.rows;
    bool lessens = true;
    nadir_model_rows(verdict->shown, verdict->trial.x, after);
    for (size_t i = 0; i < facts->rows && lessens; i++) {
        lessens = fabs(nadir_violation_of(facts, i, after[i])) <=
                  (1 - NADIR_GAIN_MARGIN * SETTLED) * fabs(nadir_violation_of(facts, i, before[i]));
    }
    return lessens;
}

/* A lifted variable takes a share of the violation, so the minimum is not the user's own. It is one for some weights of
 * the user's rows if no move lessens all of them. */
static bool lifting_has_misled(nadir_verdict *verdict) {
    nadir_run *run = verdict->run;
    size_t rays = run->model == verdict->shown ? 0 : nadir_affordable_rays(verdict);
    double *rows = verdict->face->residuals;
    nadir_model_rows(verdict->shown, verdict->point->x, rows);
    for (size_t k = 0; k < rays; k++) {
        nadir_verdict_draw_unevenly(verdict);
        nadir_run_move(run, verdict->point->x, NADIR_BEYOND, verdict->direction, verdict->trial.x);
        if (lessens_every_violation(verdict, rows)) {
            return true;
        }
    }
    return false;
}

/* Linear rows have a certificate if they conflict, and without one may meet far away. */
static bool is_least_violation(nadir_verdict *verdict, const double *weights) {
    const nadir_facts *facts = verdict->run->facts;
    nadir_iterate *point = verdict->point;
    nadir_model_rows(verdict->run->model, point->x, point->rows);
    double squares = squared_violation(facts, weights, point->rows, point->multipliers), of_curved = 0;
    for (size_t i = 0; i < facts->rows; i++) {
        bool curved = !facts->row_facts[i].convex || !facts->row_facts[i].concave;
        of_curved += curved ? point->multipliers[i] * point->multipliers[i] / weights[i] : 0;
    }
    if (!(of_curved > 0) || !(weigh_rows(verdict) > squares / 2) || verdict->rows.met ||
        !newton_gains_nothing(verdict, weights, squares)) {
        return false;
    }
    verdict->judgement.global = weighs_convex_rows(verdict);
    return verdict->judgement.global || (nothing_nearby_is_nearer(verdict, weights, squares) &&
                                         !nadir_verdict_is_on_oblique_edge(verdict) && !lifting_has_misled(verdict));
}

/* The row of the user's that adds most to the conflict. */
static size_t find_worst_row(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    const nadir_iterate *point = verdict->point;
    size_t worst = 0;
    double most = -INFINITY;
    for (size_t i = 0; i < nadir_model_facts(verdict->shown)->rows; i++) {
        double y = point->multipliers[i], share = y == 0 ? -INFINITY : y * (point->rows[i] - end_pressed(facts, i, y));
        worst = share > most ? i : worst;
        most = nadir_max(share, most);
    }
    return worst;
}

void nadir_verdict_examine_conflict(nadir_verdict *verdict, const double *certificate, const double *weights) {
    nadir_judgement *judgement = &verdict->judgement;
    judgement->global = certificate && is_certificate(verdict, certificate);
    if (judgement->global || is_least_violation(verdict, weights)) {
        judgement->finding = NADIR_FOUND_INFEASIBLE;
        judgement->worst_row = find_worst_row(verdict);
    }
    nadir_iterate_evaluate_all(verdict->run, verdict->point);
    nadir_iterate_measure(verdict->run, verdict->point);
}
