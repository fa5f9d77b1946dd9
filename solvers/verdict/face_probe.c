/* The search for a better feasible point next to one with multipliers. Where the curvature along the face is clearly
 * positive, and predicts the slopes nearby, there is none. Elsewhere inverse iteration finds the flattest directions,
 * and each trial along them is brought back to the feasible set. */
#include <float.h>
#include <math.h>

#include "core/random.h"
#include "linalg/vector.h"
#include "verdict/face.h"

/* In operations: about 0.1 ms. A large problem gets this many factorisations instead, and more where it curves down. */
static const double AFFORDABLE = 1.5e5, AFFORDABLE_FACTORS = 6, FACTORS_AT_A_SADDLE = 60;

bool nadir_face_can_afford_more(const nadir_verdict *verdict) {
    const nadir_face *face = verdict->face;
    double factors = face->curves_down ? FACTORS_AT_A_SADDLE : AFFORDABLE_FACTORS;
    return face->effort < AFFORDABLE * face->suspicion + factors * nadir_ldl_predicted(face->kkt.ldl)->flops &&
           !nadir_budget_is_spent(verdict->run->budget);
}

/* ---- Returning to the feasible set ---- */

static const double LOST_IN_MOVE = 1e-15; /* A residual of this share of the move is its rounding, as a rule. */

/* Holds the rows that the trial violates, sets the held rows' residuals, and returns the largest that is no rounding.
 */
static double measure_trial(nadir_verdict *verdict, double *residuals, bool *caught) {
    const nadir_facts *facts = verdict->run->facts;
    nadir_face *face = verdict->face;
    double largest = nadir_face_measure_tips(verdict, residuals);
    for (size_t i = 0, k = facts->size; i < nadir_plain_rows(facts); i++, k++) {
        double row = verdict->trial.rows[i], violation = nadir_violation_of(facts, i, row);
        double own = verdict->rows.met ? fabs(nadir_violation_of(facts, i, verdict->point->rows[i])) : 0;
        double rounding = nadir_max(own, verdict->rows.met ? verdict->rows.noise[i] : 0);
        if (face->trial_weights[k] == 0 && fabs(violation) > rounding) {
            face->trial_weights[k] = NADIR_HELD;
            *caught = true;
        }
        residuals[i] = face->weights[k] > 0 && !isnan(verdict->rows.ends[i]) ? row - verdict->rows.ends[i] : violation;
        largest = nadir_max(fabs(residuals[i]) > rounding ? fabs(residuals[i]) / face->kept_units[k] : 0, largest);
    }
    return largest;
}

/* The point's costs say nothing of a trial, so its variables are measured by their spans, or by the move if longer. */
static bool linearise_at_trial(nadir_verdict *verdict) {
    const nadir_run *run = verdict->run;
    nadir_face *face = verdict->face;
    nadir_combine(run->size, verdict->trial.x, -1, verdict->point->x, verdict->work);
    double least = verdict->spans_are_reaches ? 0 : nadir_min(1, nadir_max_norm(run->size, verdict->work));
    for (size_t j = 0; j < run->size; j++) {
        double x = verdict->trial.x[j], unit = nadir_max(verdict->span[j], least);
        face->trial_weights[j] = x == run->facts->lower[j] || x == run->facts->upper[j] ? NADIR_HELD : 0;
        face->units[j] = unit > 0 ? unit : 1;
    }
    nadir_face_load_jacobian(face, nadir_model_jacobian(run->model, verdict->trial.x), face->trial_weights);
    return nadir_face_factor_projection(face, face->trial_weights) == NADIR_DONE;
}

/* The chord method while it converges fast, and Newton's otherwise. Returns the residual that is left, over the move;
 * at `done` that is enough. */
static double return_to_rows(nadir_verdict *verdict, double done) {
    const int most_steps = 10;
    const double fast = 0.1;
    nadir_run *run = verdict->run;
    nadir_face *face = verdict->face;
    double first = 0, before = INFINITY, *residuals = face->change;
    bool fresh = false, stale = face->disturbed;
    nadir_copy(run->size + run->rows, face->weights, face->trial_weights);
    for (size_t j = 0; j < run->size && verdict->rows.met; j++) {
        first = nadir_max(fabs(verdict->trial.x[j] - verdict->point->x[j]) / face->kept_units[j], first);
    }
    for (int steps = 0;; steps++) {
        bool caught = false;
        nadir_verdict_lift_trial(verdict);
        nadir_model_rows(run->model, verdict->trial.x, verdict->trial.rows);
        face->effort += run->facts->work;
        double left =
            nadir_all_finite(run->rows, verdict->trial.rows) ? measure_trial(verdict, residuals, &caught) : NAN;
        first = nadir_max(first, left);
        if (!(left > done * first) || steps == most_steps || (fresh && !caught && left > before / 2)) {
            return left == 0 ? 0 : left / first;
        }
        fresh = stale || caught || left > fast * before;
        if (fresh && !((verdict->lines == 0 || nadir_face_can_afford_more(verdict)) && linearise_at_trial(verdict))) {
            return left / first;
        }
        nadir_face_solve(face, NULL, residuals, verdict->work, NULL);
        nadir_run_move(run, verdict->trial.x, 1, verdict->work, verdict->trial.x);
        before = left;
        stale = false;
    }
}

bool nadir_face_project(nadir_verdict *verdict, double *x) {
    const double near_enough = 1e-6;
    nadir_face *face = verdict->face;
    nadir_fill(face->kkt.total, 0, face->weights);
    nadir_copy(verdict->run->size, x, verdict->trial.x);
    verdict->rows.met = false;
    face->disturbed = true;
    bool done = return_to_rows(verdict, LOST_IN_MOVE) <= near_enough;
    nadir_copy(verdict->run->size, verdict->trial.x, x);
    return done;
}

/* A gain counts only at a point that misses no row by more than the point does, or than its own rounding. */
static bool is_feasible(nadir_verdict *verdict) {
    const nadir_run *run = verdict->run;
    double *noise = verdict->face->change;
    nadir_model_noise(run->model, verdict->trial.x, NULL, verdict->work, noise);
    for (size_t i = 0; i < run->rows; i++) {
        double violation = fabs(nadir_violation_of(run->facts, i, verdict->trial.rows[i]));
        if (violation > fabs(nadir_violation_of(run->facts, i, verdict->point->rows[i])) &&
            !(violation <= NADIR_NOISE_OF_DIFFERENCE * (noise[i] + verdict->rows.noise[i]) +
                               DBL_EPSILON * verdict->rows.allowances[i])) {
            return false;
        }
    }
    return true;
}

/* The held rows' residuals are charged at their multipliers, so that what is left of them buys nothing. */
static double value_on_rows(nadir_verdict *verdict, double done) {
    const double near_enough = 1e-6;
    const nadir_iterate *point = verdict->point;
    if (!(return_to_rows(verdict, done) <= near_enough)) {
        return NAN;
    }
    double value = nadir_run_value(verdict->run, verdict->trial.x), doubt = 0;
    for (size_t i = 0; i < nadir_plain_rows(verdict->run->facts); i++) {
        if (verdict->face->weights[verdict->run->size + i] > 0 && point->multipliers[i] != 0) {
            double y = point->multipliers[i], end = verdict->rows.ends[i];
            value += nadir_max(y * (verdict->trial.rows[i] - end), 0) - y * (point->rows[i] - end);
            doubt += NADIR_NOISE_OF_DIFFERENCE * fabs(point->multipliers[i]) * verdict->rows.noise[i];
        }
    }
    return fabs(value - point->value) <= doubt ? point->value : value;
}

static bool is_false_gain(nadir_verdict *verdict, double value) {
    return value < verdict->point->value - verdict->noise && !is_feasible(verdict);
}

/* The terms of y = x^3 next to 0 are far smaller than the move, so a gain is worth a second, exact return. */
double nadir_face_value_of_trial(nadir_verdict *verdict) {
    double value = value_on_rows(verdict, LOST_IN_MOVE);
    if (!is_false_gain(verdict, value)) {
        return value;
    }
    value = value_on_rows(verdict, 0);
    return is_false_gain(verdict, value) ? NAN : value;
}

/* ---- Where the quadratic model holds ---- */

/* Moves by `direction` within the bounds and leaves the move there. The trial's gradient becomes the change of the
 * Lagrangian's, and `row_slopes` those of the rows along the move. False if something is not finite. */
static bool compare_slopes(nadir_verdict *verdict, double *row_slopes) {
    nadir_run *run = verdict->run;
    nadir_run_move(run, verdict->point->x, 1, verdict->direction, verdict->trial.x);
    nadir_combine(run->size, verdict->trial.x, -1, verdict->point->x, verdict->direction);
    bool defined = nadir_iterate_evaluate(run, &verdict->trial);
    const nadir_sparse *jacobian = nadir_model_jacobian(run->model, verdict->trial.x);
    nadir_sparse_multiply(jacobian, verdict->direction, row_slopes);
    nadir_sparse_add_transposed(jacobian, verdict->point->multipliers, verdict->trial.gradient);
    nadir_cones_add_slopes(run->facts, verdict->point->multipliers, verdict->trial.gradient);
    nadir_add_scaled(run->size, -1, verdict->point->lagrangian_gradient, verdict->trial.gradient);
    return defined;
}

/* What a move by NADIR_NEARBY may do to the variable's slope. */
static double uncertainty_of_slope(const nadir_verdict *verdict, size_t j) {
    double inverse_unit = verdict->face->inverse_units[j];
    return NADIR_NEARBY * inverse_unit * inverse_unit * nadir_verdict_span(verdict, j);
}

static bool is_loose_row(const nadir_verdict *verdict, size_t row) {
    const nadir_face *face = verdict->face;
    const nadir_sparse *jacobian = &face->kkt.jacobian;
    double multiplier = verdict->point->multipliers[row] * face->units[face->kkt.size + row];
    for (nadir_index p = jacobian->starts[row]; p < jacobian->starts[row + 1] - 1; p++) {
        size_t j = (size_t)jacobian->indices[p];
        if (fabs(multiplier * jacobian->values[p]) * face->inverse_units[j] > uncertainty_of_slope(verdict, j)) {
            return false;
        }
    }
    return true;
}

bool nadir_face_release_loose(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    double *weights = verdict->face->weights;
    bool released = false;
    nadir_face_reload(verdict->face);
    for (size_t k = 0; k < n + verdict->run->rows; k++) {
        if (weights[k] > 0 && !isnan(nadir_face_inward(verdict, k)) &&
            (k < n ? fabs(verdict->point->lagrangian_gradient[k]) <= uncertainty_of_slope(verdict, k)
                   : is_loose_row(verdict, k - n))) {
            weights[k] = 0;
            released = true;
        }
    }
    return released;
}

/* ---- Directions ---- */

/* A random direction in the face's units that leaves the loose entries inward, and in which a share `uneven` of the
 * variables are shrunk by the factor `small`. */
static void draw(nadir_verdict *verdict, double uneven, double small) {
    nadir_face *face = verdict->face;
    size_t n = verdict->run->size;
    nadir_fill(face->kkt.total, 0, face->right);
    for (size_t i = 0; i < face->kkt.rows; i++) {
        bool leaves = face->weights[n + i] == 0 && nadir_random(&verdict->seed) >= 2 * uneven;
        face->change[i] = leaves && !isnan(nadir_face_inward(verdict, n + i)) ? nadir_face_inward(verdict, n + i) : 0;
    }
    nadir_sparse_add_transposed(&face->kkt.jacobian, face->change, face->right);
    for (size_t j = 0; j < n; j++) {
        double entry = nadir_random_entry(&verdict->seed), inward = nadir_face_inward(verdict, j);
        entry *= nadir_random(&verdict->seed) < uneven ? small : 1;
        face->right[j] = face->weights[j] > 0 ? 0 : face->right[j] + (inward != 0 ? inward * fabs(entry) : entry);
    }
    nadir_multiply_entries(n, face->units, face->right, verdict->direction);
}

/* Inverse iteration from there. False if the held entries leave no direction. */
static bool flatten(nadir_verdict *verdict, int iterations) {
    const double pinned = 1e-7; /* Rows that give yield less than this. */
    nadir_face *face = verdict->face;
    size_t n = verdict->run->size;
    for (int k = 0; k < iterations; k++) {
        double before = nadir_max_norm(n, face->right);
        nadir_face_solve_scaled(face, NULL);
        double length = nadir_max_norm(n, face->move);
        if (!(length * (1 + fabs(face->shift)) > pinned * before && isfinite(length))) {
            return false;
        }
        nadir_scale(n, 1 / length, face->move, face->right);
    }
    nadir_multiply_entries(n, face->units, face->right, verdict->direction);
    return true;
}

/* Whether the Hessian predicts the slope along `direction` at a short move, over which the multipliers change by the
 * face's `change` for each unit of length. That brings in how the rows bend: x y is cubic along y = x^2. */
static bool is_predicted(nadir_verdict *verdict) {
    nadir_face *face = verdict->face;
    size_t n = verdict->run->size, rows = nadir_plain_rows(verdict->run->facts);
    double length = nadir_relative_length(verdict, verdict->direction, verdict->span, NADIR_NEARBY, NADIR_NEARBY);
    nadir_scale(n, length, verdict->direction, verdict->direction);
    bool defined = compare_slopes(verdict, face->residuals);
    nadir_multiply_entries(n, face->inverse_units, verdict->direction, face->right);
    nadir_sparse_multiply_symmetric(&face->kkt.hessian, face->right, face->move);
    double predicted = nadir_dot(n, face->right, face->move),
           actual = nadir_dot(n, verdict->direction, verdict->trial.gradient);
    nadir_sparse_multiply(&face->kkt.jacobian, face->right, face->move);
    for (size_t i = 0; i < rows; i++) {
        actual += length * face->change[i] * (face->residuals[i] * face->inverse_units[n + i] - face->move[i]);
    }
    return defined && fabs(actual - predicted) <= NADIR_AGREEMENT * fabs(predicted);
}

/* Along the softest direction; and along a correction that is still long, as it is where Newton's method nears a point
 * of inflection by halves. */
static bool model_holds(nadir_verdict *verdict) {
    nadir_face *face = verdict->face;
    size_t n = verdict->run->size;
    draw(verdict, 0, 0);
    if (!flatten(verdict, 1)) {
        return true;
    }
    nadir_scale(face->kkt.rows, 1 / nadir_max_norm(n, face->move), face->change, face->change);
    if (!is_predicted(verdict)) {
        return false;
    }
    nadir_fill(face->kkt.rows, 0, face->change);
    nadir_copy(n, verdict->correction, verdict->direction);
    return verdict->judgement.shortfall < 1.0 / NADIR_FAR_SHORT || nadir_max_norm(n, verdict->direction) == 0 ||
           is_predicted(verdict);
}

static bool is_ready(nadir_verdict *verdict, bool convex) {
    nadir_face *face = verdict->face;
    if (face->disturbed) {
        nadir_face_reload(face);
        face->disturbed = nadir_face_factor(face, convex) != NADIR_DONE;
    }
    return !face->disturbed;
}

enum { FLATTENINGS = 3, STEEP_FLATTENINGS = 12 };

/* Where several directions are flat, as for x y z at 0, only some of their mixtures lead down. And a row without slope
 * may bar the flattest but not others, so half are tried as drawn. Which loose entries a way down leaves is a
 * hard question in general (Murty and Kabadi 1987), so they are drawn too. */
static bool probe_mixtures(nadir_verdict *verdict, bool convex, size_t count) {
    const double uneven = 0.35, small = 0.15;
    for (size_t k = 0; k < count && (k == 0 || nadir_face_can_afford_more(verdict)) && is_ready(verdict, convex); k++) {
        draw(verdict, k % 3 ? uneven : 0, k % 3 == 1 ? 0 : small);
        bool found = k % 2 == 1 || flatten(verdict, verdict->face->curves_down ? STEEP_FLATTENINGS : FLATTENINGS);
        if (found && nadir_probe_line(verdict, verdict->direction)) {
            return true;
        }
    }
    return false;
}

bool nadir_probe_face(nadir_verdict *verdict, bool convex) {
    const nadir_facts *facts = verdict->run->facts;
    nadir_face *face = verdict->face;
    bool quadratic = nadir_is_quadratic_program(facts); /* Then a flat direction stays flat. */
    if (!is_ready(verdict, convex) || (face->definite && (quadratic || model_holds(verdict)))) {
        return false;
    }
    return probe_mixtures(verdict, convex, quadratic ? 1 : nadir_affordable_rays(verdict));
}

/* Along a flat ray the slope is the same everywhere, and at 0 it has the least rounding. */
bool nadir_face_has_flat_ray(nadir_verdict *verdict) {
    const double dust = 1e-12; /* What inverse iteration leaves of an entry that should be 0. */
    nadir_face *face = verdict->face;
    size_t n = verdict->run->size;
    face->disturbed |= nadir_face_release_loose(verdict);
    nadir_fill(n, 0, verdict->trial.x);
    if (!is_ready(verdict, verdict->judgement.global) || face->definite ||
        !nadir_iterate_evaluate(verdict->run, &verdict->trial)) {
        return false;
    }
    nadir_fill(face->kkt.total, 0, face->right);
    for (size_t j = 0; j < n; j++) {
        face->right[j] = -face->units[j] * verdict->trial.gradient[j];
    }
    if (!flatten(verdict, FLATTENINGS + 1)) {
        return false;
    }
    for (size_t j = 0; j < n; j++) {
        verdict->direction[j] = fabs(face->right[j]) > dust ? verdict->direction[j] : 0;
    }
    return nadir_verdict_follows_ray(verdict, verdict->direction, false);
}

bool nadir_face_flatten_way(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    if (!nadir_face_load(verdict, 1) || nadir_face_factor(verdict->face, verdict->judgement.global) != NADIR_DONE ||
        (verdict->face->definite && verdict->judgement.shortfall <= 1)) {
        return false;
    }
    nadir_face *face = verdict->face;
    verdict->value_of_trial = nadir_face_value_of_trial;
    nadir_fill(face->kkt.total, 0, face->right);
    nadir_multiply_entries(n, face->inverse_units, verdict->direction, face->right);
    return flatten(verdict, FLATTENINGS);
}
