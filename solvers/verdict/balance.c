/* The first-order conditions as a backward error: each slope of the Lagrangian beside the rounding of its own terms. */
#include <float.h>
#include <math.h>

#include "curvature/curvature.h"
#include "linalg/vector.h"
#include "verdict/inquiry.h"

/* The multipliers come of a linear solve, whose conditioning multiplies the rounding of a slope. This leaves twelve
 * digits as a rule; where the rounding is already large, it is not multiplied past six. */
static const double ROUNDINGS = 1000, LEAST_DIGITS = 1e-6;

void nadir_verdict_sum_slopes(nadir_verdict *verdict, const double *gradient) {
    const nadir_sparse *jacobian = verdict->rows.jacobian;
    nadir_iterate *point = verdict->point;
    for (size_t j = 0; j < jacobian->columns; j++) {
        point->lagrangian_gradient[j] = gradient[j];
        verdict->terms[j] = fabs(gradient[j]);
    }
    for (size_t i = 0; i < jacobian->rows; i++) {
        double y = point->multipliers[i];
        for (nadir_index p = jacobian->starts[i]; y != 0 && p < jacobian->starts[i + 1]; p++) {
            double term = y * jacobian->values[p];
            term = term == 0 && jacobian->values[p] != 0 ? copysign(DBL_MIN, term) : term; /* An underflow is no 0. */
            point->lagrangian_gradient[jacobian->indices[p]] += term;
            verdict->terms[jacobian->indices[p]] += fabs(term);
        }
    }
    NADIR_EACH_CONE (cone, verdict->run->facts) {
        double force = nadir_norm(cone->rows, point->multipliers + cone->first_row);
        point->lagrangian_gradient[cone->head] -= force;
        verdict->terms[cone->head] += force;
    }
}

/* A row is taken for active if its multiplier is a larger share of all the slopes than its slack is of its own reach.
 */
static bool is_nearly_active(const nadir_verdict *verdict, size_t row, double slack, double energy) {
    const double near = 1e-4;
    const nadir_sparse *jacobian = verdict->rows.jacobian;
    double reach = 0;
    for (nadir_index p = jacobian->starts[row]; p < jacobian->starts[row + 1]; p++) {
        reach += fabs(jacobian->values[p]) * verdict->span[jacobian->indices[p]];
    }
    return slack < reach * nadir_min(near, fabs(verdict->point->multipliers[row]) * reach / energy);
}

/* Wherever it is not lost in rounding, it is the only term of a slope, and would only spoil that. */
static bool is_rounding_error(const nadir_verdict *verdict, size_t row) {
    const nadir_sparse *jacobian = verdict->rows.jacobian;
    for (nadir_index p = jacobian->starts[row]; p < jacobian->starts[row + 1]; p++) {
        double term = fabs(verdict->point->multipliers[row] * jacobian->values[p]);
        size_t j = (size_t)jacobian->indices[p];
        if (term > verdict->gradient_noise[j] && term < verdict->terms[j]) {
            return false;
        }
    }
    return true;
}

/* Or may have done so with its noise: a curved row has some even where it has no slope. */
static bool outweighs_objective(const nadir_verdict *verdict, size_t row) {
    const nadir_sparse *jacobian = verdict->rows.jacobian;
    bool outweighs = false, curved = !nadir_is_linear_row(verdict->run->facts, row);
    for (nadir_index p = jacobian->starts[row]; p < jacobian->starts[row + 1]; p++) {
        double own = fabs(verdict->point->gradient[jacobian->indices[p]]);
        outweighs |= own > 0 && !(fabs(verdict->point->multipliers[row] * jacobian->values[p]) <= ROUNDINGS * own);
        outweighs |= curved && verdict->gradient_noise[jacobian->indices[p]] > verdict->run->options->tolerance;
    }
    return outweighs;
}

bool nadir_verdict_clean_multipliers(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    nadir_row_inquiry *rows = &verdict->rows;
    nadir_iterate *point = verdict->point;
    nadir_verdict_sum_slopes(verdict, point->gradient);
    double energy = nadir_dot(facts->size, verdict->terms, verdict->span);
    bool changed = false, swamped = false;
    bool is_level = nadir_max_norm(facts->size, point->gradient) == 0; /* Then any multipliers only cancel. */
    for (size_t i = nadir_plain_rows(facts); i < facts->rows && is_level; i++) {
        point->multipliers[i] = 0;
        changed = true;
    }
    nadir_verdict_find_ends_of_cones(verdict);
    for (size_t i = 0; i < nadir_plain_rows(facts); i++) {
        double y = point->multipliers[i], end = y > 0 ? facts->row_upper[i] : facts->row_lower[i];
        double slack = fabs(point->rows[i] - end);
        bool counts = y != 0 && isfinite(y) && !is_level && !is_rounding_error(verdict, i);
        bool active = end == rows->ends[i] || slack <= rows->allowances[i];
        if (counts && !active && isnan(rows->ends[i]) && is_nearly_active(verdict, i, slack, energy)) {
            rows->pending = active = true;
            rows->ends[i] = end;
            rows->active++;
        }
        swamped |= y != 0 && !(counts && active) && outweighs_objective(verdict, i);
        point->multipliers[i] = counts && active ? y : 0;
        changed |= point->multipliers[i] != y;
    }
    if (changed) {
        nadir_verdict_sum_slopes(verdict, point->gradient);
    }
    return swamped;
}

/* A slope whose terms all vanish at the solution has no size to be judged by. It is given what its active rows would
 * add with multipliers as large as the largest (Arioli, Demmel and Duff, Solving sparse linear systems with sparse
 * backward error, 1989). */
static void find_floors(const nadir_verdict *verdict, double *floors) {
    const nadir_sparse *jacobian = verdict->rows.jacobian;
    double largest = 0;
    for (size_t j = 0; j < jacobian->columns; j++) {
        largest = nadir_max(verdict->terms[j] < NADIR_CLIFF ? verdict->terms[j] : 0, largest);
        floors[j] = 0;
    }
    for (size_t i = 0; i < jacobian->rows; i++) {
        nadir_index first = jacobian->starts[i], end = jacobian->starts[i + 1];
        double multiplier = isnan(verdict->rows.ends[i])
                                ? 0
                                : largest / nadir_max_norm((size_t)(end - first), jacobian->values + first);
        for (nadir_index p = first; isnormal(multiplier) && p < end; p++) {
            floors[jacobian->indices[p]] += fabs(multiplier * jacobian->values[p]);
        }
    }
    nadir_verdict_floor_heads(verdict, largest, floors);
}

static double room_downhill(const nadir_verdict *verdict, size_t j) {
    const nadir_facts *facts = verdict->run->facts;
    double x = verdict->point->x[j];
    return verdict->point->lagrangian_gradient[j] > 0 ? x - facts->lower[j] : facts->upper[j] - x;
}

static bool is_next_to_bound(const nadir_verdict *verdict, size_t j) {
    double room = room_downhill(verdict, j);
    return verdict->point->lagrangian_gradient[j] != 0 && room > 0 &&
           room < DBL_EPSILON * nadir_min(verdict->size[j], 1);
}

/* Whether such variables stay off their bounds because f is not finite on them, as x log x is not. */
static bool is_at_edge_of_domain(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    bool any = false;
    for (size_t j = 0; j < facts->size && facts->degree == NADIR_NOT_POLYNOMIAL; j++) {
        bool inside = is_next_to_bound(verdict, j);
        verdict->trial.x[j] = !inside ? verdict->point->x[j]
                                      : (verdict->point->lagrangian_gradient[j] > 0 ? facts->lower : facts->upper)[j];
        any |= inside;
    }
    return any && !nadir_iterate_evaluate(verdict->run, &verdict->trial);
}

/* With no bound ahead, the least slope may be that of a ray. Ruling that out takes a factorisation, so a large problem
 * is spared it where the slope is within the tolerance. */
static bool is_faint(const nadir_verdict *verdict, size_t j) {
    double slope = fabs(verdict->point->lagrangian_gradient[j]);
    bool may_be_real = slope + verdict->gradient_noise[j] > NADIR_NOISE_OF_SOLVE * DBL_EPSILON * verdict->terms[j];
    return isinf(room_downhill(verdict, j)) &&
           (slope > verdict->run->options->tolerance || (may_be_real && verdict->run->size <= NADIR_MANY_VARIABLES));
}

static void weigh_slope(nadir_verdict *verdict, size_t j, double floor, nadir_balance *balance) {
    double x = verdict->point->x[j], slope = verdict->point->lagrangian_gradient[j];
    double noise = verdict->gradient_noise[j], tolerance = verdict->run->options->tolerance;
    double rounding =
        nadir_max(NADIR_NOISE_OF_DIFFERENCE * noise, nadir_min(ROUNDINGS * noise, LEAST_DIGITS * verdict->terms[j]));
    double room = room_downhill(verdict, j);
    /* Where a row's gradient vanishes, its multiplier grows until their product has no digits left to balance with. */
    double own = fabs(verdict->point->gradient[j]);
    rounding =
        verdict->terms[j] > own && own > tolerance && noise > verdict->terms[j] / NADIR_NOISE_OF_SOLVE ? 0 : rounding;
    balance->steep |=
        !(fabs(slope) <= nadir_max(tolerance, rounding) || room <= tolerance * nadir_min(verdict->scale[j], 1));
    verdict->unbalanced[j] = !(fabs(slope) <= rounding + ROUNDINGS * DBL_EPSILON * floor);
    balance->faint |= is_faint(verdict, j);
    if (verdict->unbalanced[j] && isinf(room)) {
        balance->loose = true;
    } else {
        balance->gap += fabs(slope) * (verdict->unbalanced[j] ? room : nadir_min(room, fabs(x)));
    }
    balance->hidden += verdict->gradient_noise[j] * fabs(x);
}

nadir_balance nadir_verdict_balance(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    const nadir_iterate *point = verdict->point;
    nadir_balance balance = {.hidden = verdict->noise};
    find_floors(verdict, verdict->work);
    bool at_edge = is_at_edge_of_domain(verdict);
    double energy = 0;
    for (size_t j = 0; j < facts->size; j++) {
        verdict->held[j] = nadir_is_held(facts, j, point->x[j], point->lagrangian_gradient[j]) ||
                           (at_edge && is_next_to_bound(verdict, j));
    }
    nadir_verdict_hold_tips(verdict);
    for (size_t j = 0; j < facts->size; j++) {
        double slope = point->lagrangian_gradient[j], room = room_downhill(verdict, j);
        verdict->unbalanced[j] = false;
        if (verdict->held[j]) {
            balance.gap += room > 0 ? fabs(slope) * room : 0;
        } else {
            weigh_slope(verdict, j, verdict->work[j], &balance);
            energy += verdict->terms[j] * verdict->size[j];
        }
    }
    verdict->least_gain = isfinite(energy) ? DBL_EPSILON * energy : 0;
    nadir_verdict_weigh_cones(verdict, &balance);
    for (size_t i = 0; i < nadir_plain_rows(facts); i++) {
        if (point->multipliers[i] != 0) {
            double residual = fabs(point->rows[i] - verdict->rows.ends[i]);
            balance.gap += fabs(point->multipliers[i]) * nadir_max(residual - verdict->rows.noise[i], 0);
            balance.of_rows += fabs(point->multipliers[i]) * verdict->rows.noise[i];
        }
    }
    balance.hidden += balance.of_rows;
    balance.faint &= nadir_is_quadratic_program(facts) && !facts->bounded_below &&
                     !(verdict->run->curvature && verdict->run->curvature->proved_definite);
    return balance;
}
