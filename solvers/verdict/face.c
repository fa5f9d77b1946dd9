#include "verdict/face.h"

#include <float.h>
#include <math.h>

#include "linalg/vector.h"

/* In the face's units, where each variable's largest curvature is 1. The regularisation is the root of the rounding
 * unit, as in kkt.h; the least shift is as far below it as refinement can undo, and CLEAR as far above. */
static const double LEAST_SHIFT = 1e-10, REGULARISATION = 1e-8, CLEAR = 1e-6;
/* Of a solve; and of one that only returns to the rows, which its caller repeats. */
static const double ACCURACY = 1e-8, ACCURACY_OF_RETURN = 1e-4;

/* No variable counts as cheaper to move than this share of the dearest, lest it swamp the rows that it is in. */
static const double LEAST_COST = 1e-5;

static nadir_face *create(nadir_verdict *verdict, const nadir_sparse *hessian) {
    nadir_run *run = verdict->run;
    nadir_face *face = NADIR_TAKE(run->arena, nadir_face, 1);
    if (!face) {
        return NULL;
    }
    *face = (nadir_face){.bends = NADIR_TAKE(run->arena, double, run->size),
                         .residuals = NADIR_TAKE(run->arena, double, run->rows),
                         .change = NADIR_TAKE(run->arena, double, run->rows)};
    double **vectors[] = {&face->units, &face->inverse_units, &face->weights,   &face->right,
                          &face->move,  &face->trial_weights, &face->kept_units};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
        *vectors[k] = NADIR_TAKE(run->arena, double, run->size + run->rows);
    }
    if (!nadir_kkt_create(&face->kkt, hessian, verdict->rows.jacobian, run)) {
        return NULL;
    }
    face->kept_values = NADIR_TAKE(run->arena, double, nadir_sparse_count(&face->kkt.matrix));
    return face->kept_values ? face : NULL;
}

static void hold_active(const nadir_verdict *verdict, nadir_face *face) {
    const nadir_facts *facts = verdict->run->facts;
    for (size_t j = 0; j < facts->size; j++) {
        face->weights[j] = verdict->held[j] ? NADIR_HELD : 0;
    }
    for (size_t i = 0; i < facts->rows; i++) {
        face->weights[facts->size + i] = isnan(verdict->rows.ends[i]) ? 0 : NADIR_HELD;
    }
}

static double or_one(double size) {
    return size > 0 ? size : 1;
}

/* Sets `stiffness` to how fast each slope changes, by the Hessian or else by the size of its terms. */
static void find_stiffness(const nadir_verdict *verdict, const nadir_sparse *hessian, double *stiffness) {
    const double *span = verdict->span;
    for (size_t j = 0; j < hessian->rows; j++) {
        stiffness[j] = verdict->terms[j] < NADIR_CLIFF ? verdict->terms[j] / or_one(verdict->scale[j]) : 0;
        for (nadir_index p = hessian->starts[j]; p < hessian->starts[j + 1]; p++) {
            size_t k = (size_t)hessian->indices[p];
            double entry = isfinite(hessian->values[p]) ? fabs(hessian->values[p]) : 0;
            double ratio = or_one(span[k]) / or_one(span[j]);
            stiffness[j] = nadir_max(verdict->held[k] && k != j ? 0 : entry * ratio, stiffness[j]);
            stiffness[k] = nadir_max(verdict->held[j] ? 0 : entry / ratio, stiffness[k]);
            verdict->face->bends[j] = entry; /* The last of a row is on the diagonal. */
        }
    }
}

/* A variable with neither size nor cost is as cheap to move as the others in its rows. */
static void size_by_rows(const nadir_verdict *verdict, double otherwise) {
    const nadir_sparse *jacobian = verdict->rows.jacobian;
    double *units = verdict->face->units, *guesses = verdict->face->inverse_units;
    nadir_fill(jacobian->columns, 0, guesses);
    for (size_t i = 0; i < jacobian->rows; i++) {
        double reach = 0;
        for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1]; p++) {
            reach = nadir_max(fabs(jacobian->values[p]) * units[jacobian->indices[p]], reach);
        }
        for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1] && !isnan(verdict->rows.ends[i]); p++) {
            double guess = reach / fabs(jacobian->values[p]);
            guesses[jacobian->indices[p]] = nadir_max(isfinite(guess) ? guess : 0, guesses[jacobian->indices[p]]);
        }
    }
    for (size_t j = 0; j < jacobian->columns; j++) {
        units[j] = units[j] > 0 ? units[j] : isnormal(guesses[j]) ? guesses[j] : otherwise;
    }
}

static void choose_units(const nadir_verdict *verdict, const nadir_sparse *hessian) {
    const nadir_facts *facts = verdict->run->facts;
    double *units = verdict->face->units, dearest = 0, dearest_held = 0;
    find_stiffness(verdict, hessian, units);
    for (size_t j = 0; j < hessian->rows; j++) {
        double span = nadir_verdict_span(verdict, j), x = verdict->point->x[j];
        double room = nadir_min(x - facts->lower[j], facts->upper[j] - x);
        /* A curvature such as that of x log x holds only as far as the bound. */
        bool pinned = verdict->held[j] || (room > 0 && room < NADIR_NEARBY * span);
        double *most = pinned ? &dearest_held : &dearest;
        *most = nadir_max(units[j] * span * span, *most);
    }
    dearest = isnormal(dearest) ? dearest : isnormal(dearest_held) ? dearest_held : 1;
    for (size_t j = 0; j < hessian->rows; j++) {
        double unit = 1 / sqrt(units[j]), cheapest = or_one(verdict->scale[j]) / sqrt(LEAST_COST * dearest);
        unit = verdict->scale[j] > 0 ? nadir_min(unit, cheapest) : unit;
        units[j] = isnormal(unit) ? unit : 0;
    }
    size_by_rows(verdict, 1 / sqrt(LEAST_COST * dearest));
}

static void invert_units(nadir_face *face) {
    for (size_t k = 0; k < face->kkt.total; k++) {
        face->inverse_units[k] = 1 / face->units[k];
    }
}

void nadir_face_load_jacobian(nadir_face *face, const nadir_sparse *jacobian, const double *weights) {
    size_t n = face->kkt.size;
    for (size_t i = 0; i < jacobian->rows; i++) {
        double of_free = 0, of_all = 0;
        for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1]; p++) {
            double slope = fabs(jacobian->values[p]) * face->units[jacobian->indices[p]];
            of_free = nadir_max(weights[jacobian->indices[p]] > 0 ? 0 : slope, of_free);
            of_all = nadir_max(slope, of_all);
        }
        face->units[n + i] = isnormal(of_free) ? of_free : isnormal(of_all) ? of_all : 0;
    }
    nadir_face_tie_cones(face, weights);
    for (size_t k = n; k < face->kkt.total; k++) {
        face->units[k] = or_one(face->units[k]);
    }
    invert_units(face);
    nadir_kkt_load(jacobian, 1, face->inverse_units + n, face->units, &face->kkt.jacobian);
}

void nadir_face_reload(nadir_face *face) {
    nadir_copy(nadir_sparse_count(&face->kkt.matrix), face->kept_values, face->kkt.matrix.values);
    nadir_copy(face->kkt.total, face->kept_units, face->units);
    invert_units(face);
}

nadir_face *nadir_face_load(nadir_verdict *verdict, double objective) {
    nadir_run *run = verdict->run;
    if (!nadir_run_prepare(run, NADIR_NEED_SPARSE_HESSIAN)) {
        return NULL;
    }
    nadir_run_hessian(run, verdict->point->x, &(nadir_weights){objective, verdict->point->multipliers},
                      NADIR_EXACT_HESSIAN);
    const nadir_sparse *hessian = nadir_model_hessian_sparse(run->model);
    if (!verdict->face && !(verdict->face = create(verdict, hessian))) {
        return NULL;
    }
    nadir_face *face = verdict->face;
    face->point = verdict->point;
    hold_active(verdict, face);
    choose_units(verdict, hessian);
    double energy = nadir_weighted_dot(run->size, face->bends, verdict->size, verdict->size);
    verdict->least_gain += isfinite(energy) ? DBL_EPSILON * DBL_EPSILON * energy : 0;
    nadir_kkt_load(hessian, 1, face->units, face->units, &face->kkt.hessian);
    nadir_face_load_jacobian(face, verdict->rows.jacobian, face->weights);
    nadir_copy(face->kkt.total, face->units, face->kept_units);
    nadir_copy(nadir_sparse_count(&face->kkt.matrix), face->kkt.matrix.values, face->kept_values);
    face->effort = 0;
    face->suspicion = nadir_verdict_suspicion(verdict);
    face->disturbed = false;
    return face;
}

/* The rows give a little, so that dependent ones whose residuals differ by rounding do not blow the multipliers up. */
static nadir_outcome factor(nadir_face *face, const double *weights, double shift, bool convex) {
    nadir_kkt_terms terms = {.weights = weights,
                             .shift = shift,
                             .dual_shift = LEAST_SHIFT,
                             .balance = 1,
                             .regularisation = REGULARISATION,
                             .convex = convex,
                             .with_cones = true};
    nadir_face_load_cones(face, weights);
    face->effort += nadir_ldl_predicted(face->kkt.ldl)->flops + (double)face->kkt.total;
    face->shift = shift;
    return nadir_kkt_factor(&face->kkt, &terms);
}

/* Inverse iteration parts the least eigenvalue from the next the sooner, the nearer the shift is to it. */
static nadir_outcome bisect_shift(nadir_face *face, double too_low, double enough) {
    const double close = 1.4;
    while (enough > close * too_low) {
        double shift = sqrt(too_low * enough);
        *(factor(face, face->weights, shift, false) == NADIR_DONE ? &enough : &too_low) = shift;
    }
    return factor(face, face->weights, enough, false);
}

nadir_outcome nadir_face_factor(nadir_face *face, bool convex) {
    const double stride = 64, most = 1e30;
    nadir_outcome outcome = factor(face, face->weights, -CLEAR, false);
    face->definite = outcome == NADIR_DONE;
    outcome = outcome == NADIR_BREAKDOWN ? factor(face, face->weights, LEAST_SHIFT, convex) : outcome;
    for (double shift = CLEAR; outcome == NADIR_BREAKDOWN && shift < most; shift *= stride) {
        outcome = factor(face, face->weights, shift, false);
    }
    face->curves_down = face->shift > CLEAR;
    return outcome == NADIR_DONE && face->curves_down ? bisect_shift(face, face->shift / stride, face->shift) : outcome;
}

nadir_outcome nadir_face_factor_projection(nadir_face *face, const double *weights) {
    face->disturbed = true;
    nadir_fill(nadir_sparse_count(&face->kkt.hessian), 0, face->kkt.hessian.values);
    return factor(face, weights, 1, true);
}

static void solve_to(nadir_face *face, const double *residuals, double accuracy) {
    const double operations_per_entry = 10; /* Four for the solve, and the rest for its refinement. */
    nadir_kkt_solve(&face->kkt, face->right, residuals, accuracy, face->move, face->change);
    face->effort += operations_per_entry * nadir_ldl_predicted(face->kkt.ldl)->entries;
}

void nadir_face_solve_scaled(nadir_face *face, const double *residuals) {
    solve_to(face, residuals, ACCURACY);
}

void nadir_face_solve(nadir_face *face, const double *slopes, const double *residuals, double *move, double *change) {
    size_t n = face->kkt.size, rows = face->kkt.rows;
    nadir_fill(n + rows, 0, face->right);
    for (size_t j = 0; slopes && j < n; j++) {
        face->right[j] = -face->units[j] * slopes[j];
    }
    if (residuals) {
        nadir_multiply_entries(rows, face->inverse_units + n, residuals, face->residuals);
    }
    solve_to(face, residuals ? face->residuals : NULL, slopes ? ACCURACY : ACCURACY_OF_RETURN);
    nadir_multiply_entries(n, face->units, face->move, move);
    if (change) {
        nadir_multiply_entries(rows, face->inverse_units + n, face->change, change);
    }
}

bool nadir_face_has_lone_slope(const nadir_verdict *verdict, size_t j) {
    const double most_of_the_terms = 0.1, nearby = 0.01;
    double slope = fabs(verdict->point->lagrangian_gradient[j]);
    return verdict->unbalanced[j] && slope > most_of_the_terms * verdict->terms[j] &&
           slope > nearby * nadir_verdict_span(verdict, j) * verdict->face->bends[j];
}

bool nadir_face_is_pinched(nadir_verdict *verdict) {
    const double sharp = 1e6;
    if (verdict->run->facts->row_degree <= 1 || verdict->rows.active == 0) {
        return false;
    }
    double most = 0;
    for (size_t j = 0; j < verdict->run->size; j++) {
        double span = nadir_verdict_span(verdict, j);
        most = nadir_max(fabs(verdict->face->bends[j]) * span * span, most);
    }
    return most > sharp * nadir_verdict_size_of_objective(verdict);
}

double nadir_face_inward(const nadir_verdict *verdict, size_t entry) {
    const nadir_facts *facts = verdict->run->facts;
    bool is_row = entry >= facts->size;
    size_t k = is_row ? entry - facts->size : entry;
    double at = is_row ? verdict->rows.ends[k] : verdict->point->x[k];
    double lower = (is_row ? facts->row_lower : facts->lower)[k], upper = (is_row ? facts->row_upper : facts->upper)[k];
    return lower == upper || (is_row && k >= nadir_plain_rows(facts) && !isnan(at))
               ? NAN
               : (double)((at == lower) - (at == upper));
}
