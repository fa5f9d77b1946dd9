/* The first-order conditions at a point with multipliers, as a backward error: each residual must be lost in its own
 * rounding noise, or be within the tolerance both in the user's units and beside the terms that it is the sum of. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "verdict/constrained_saddle.h"

struct nadir_constrained_verdict {
    nadir_program *program;
    nadir_saddle_test *saddle_test; /* NULL if the problem is convex. */
    double *slope_noise, *row_noise;
};

typedef struct {
    nadir_constrained_verdict *verdict;
    const nadir_iterate *point;
    double tolerance;
    bool stuck;
    bool has_noise; /* It is dear, so it waits until a residual needs it. */
    double value_noise;
    double doubt;                  /* What the residuals that were let pass could be worth in the objective. */
    double primal_size, dual_size; /* In the program's units, and at least 1. */
} hearing;

/* A sum whose terms all vanish at the solution has no size to be judged by. It is allowed this share of the tolerance,
 * in the program's units (compare Arioli, Demmel and Duff, Solving sparse linear systems with sparse backward error).
 */
static const double FLOOR = 1e-6;

nadir_constrained_verdict *nadir_constrained_verdict_create(nadir_run *run) {
    nadir_constrained_verdict *verdict = NADIR_TAKE(run->arena, nadir_constrained_verdict, 1);
    if (!verdict || !nadir_model_prepare(run->model, NADIR_NEED_NOISE, run->error)) {
        return NULL;
    }
    bool proved = run->program->convex || run->facts->degree == 0;
    *verdict = (nadir_constrained_verdict){.program = run->program,
                                           .saddle_test = proved ? NULL : nadir_saddle_test_create(run->program),
                                           .slope_noise = NADIR_TAKE(run->arena, double, run->size),
                                           .row_noise = NADIR_TAKE(run->arena, double, run->rows)};
    return run->arena->failed ? NULL : verdict;
}

static void need_noise(hearing *state) {
    nadir_constrained_verdict *verdict = state->verdict;
    if (!state->has_noise) {
        nadir_weights weights = {.objective = 1, .rows = state->point->multipliers};
        state->value_noise = nadir_model_noise(verdict->program->run->model, state->point->x, &weights,
                                               verdict->slope_noise, verdict->row_noise);
        state->has_noise = true;
    }
}

/* `floor` is the residual's natural size, and `noise` is read only after it has been computed. */
static bool is_negligible(hearing *state, double residual, double floor, const double *noise) {
    double tolerance = state->tolerance, size = fabs(residual);
    floor *= FLOOR * nadir_max(tolerance, 1e-9);
    if (size <= nadir_min(tolerance, floor)) {
        return true;
    }
    need_noise(state);
    double own = isfinite(*noise) ? *noise : 0, terms = own / (10 * DBL_EPSILON);
    if (size <= tolerance && size <= tolerance * terms) {
        return true;
    }
    /* A method that can do no better has met the conditioning of its linear systems, which multiplies the noise. */
    return state->stuck ? size <= 1e3 * (own + floor) : size <= 4 * own;
}

/* While the polish may yet put it there, an entry with a multiplier must be on its bound. */
static bool allows_gap(const hearing *state) {
    return state->stuck || state->verdict->program->unpolishable;
}

static bool is_at(hearing *state, size_t row, double end) {
    const nadir_program *program = state->verdict->program;
    /* A huge unit excuses no more than a large one. */
    double floor = nadir_min(program->units[program->size + row], 1e3) * state->primal_size;
    return isfinite(end) && is_negligible(state, state->point->rows[row] - end, floor, &state->verdict->row_noise[row]);
}

/* Adds to `gap` what the objective would gain, to first order, if each row with a multiplier went to its end. */
static bool rows_hold(hearing *state, double *gap) {
    const nadir_program *program = state->verdict->program;
    const nadir_facts *facts = program->run->facts;
    for (size_t i = 0; i < program->rows; i++) {
        double row = state->point->rows[i], multiplier = state->point->multipliers[i];
        double nearest = nadir_clamp(row, facts->row_lower[i], facts->row_upper[i]);
        double end = multiplier > 0 ? facts->row_upper[i] : facts->row_lower[i];
        if (nearest != row && !is_at(state, i, nearest)) {
            return false;
        }
        double rounding = 4 * DBL_EPSILON * program->units[program->size + i] * state->primal_size;
        state->doubt += fabs(multiplier) * nadir_max(fabs(row - nearest) - rounding, 0);
        if (multiplier != 0 && (end != nearest || nearest == row) && !is_at(state, i, end)) {
            double scaled = fabs(multiplier) * program->units[program->size + i] / program->objective_unit;
            *gap += isfinite(end)                                           ? fabs(multiplier * (row - end))
                    : scaled <= FLOOR * state->tolerance * state->dual_size ? 0
                                                                            : INFINITY;
        }
    }
    return true;
}

/* Likewise for the variables. Far out, a slope counts by what it gains over a distance of the variable's own size. */
static bool slopes_vanish(hearing *state, double *gap) {
    const nadir_program *program = state->verdict->program;
    const nadir_facts *facts = program->run->facts;
    for (size_t j = 0; j < program->size; j++) {
        double x = state->point->x[j], slope = state->point->lagrangian_gradient[j];
        double length = nadir_max(program->units[j], 1e-6 * fabs(x));
        double floor = program->objective_unit * state->dual_size / length;
        if (nadir_is_held(facts, j, x, slope)) {
            continue;
        }
        if (is_negligible(state, slope, floor, &state->verdict->slope_noise[j])) {
            bool plain = fabs(slope) <= state->tolerance * nadir_min(1, program->objective_unit / length);
            state->doubt += plain || program->rows == 0 ? 0 : fabs(slope * x);
            continue;
        }
        *gap += fabs(slope * (x - (slope > 0 ? facts->lower[j] : facts->upper[j])));
        if (!allows_gap(state) || isinf(*gap)) {
            return false;
        }
    }
    return true;
}

static void measure_sizes(hearing *state) {
    const nadir_program *program = state->verdict->program;
    const nadir_iterate *point = state->point;
    double primal = 1, dual = program->objective_unit;
    for (size_t j = 0; j < program->size; j++) {
        primal = nadir_max(fabs(point->x[j]) * program->inverse_units[j], primal);
    }
    for (size_t i = 0; i < program->rows; i++) {
        dual = nadir_max(fabs(point->multipliers[i]) * program->units[program->size + i], dual);
    }
    state->primal_size = primal;
    state->dual_size = dual / program->objective_unit;
}

static bool is_first_order_point(hearing *state) {
    double gap = 0;
    measure_sizes(state);
    if (!rows_hold(state, &gap) || (gap > 0 && !allows_gap(state)) || !slopes_vanish(state, &gap)) {
        return false;
    }
    /* Where the constraints' gradients are dependent, multipliers may grow until their rounding hides any slope. */
    double tolerance = nadir_max(state->tolerance, 1e-10);
    double size = fabs(state->point->value) + nadir_min(1e-3 * state->verdict->program->objective_unit, 1);
    if (gap + state->doubt / 10 <= tolerance * size && state->point->optimality <= state->tolerance) {
        return true;
    }
    /* Far along a ray, rounding hides everything, the objective too. */
    need_noise(state);
    return gap + state->doubt / 10 <= tolerance * size + 100 * state->value_noise && state->value_noise <= 1e-5 * size;
}

/* A convex objective's own minimum is global, whatever the shape of rows that do not press on it. */
static bool is_global(const nadir_constrained_verdict *verdict, const nadir_iterate *point) {
    nadir_run *run = verdict->program->run;
    return !verdict->saddle_test ||
           (nadir_max_norm(run->rows, point->multipliers) == 0 && nadir_objective_is_convex(run));
}

nadir_judgement nadir_constrained_verdict_judge(nadir_constrained_verdict *verdict, const nadir_iterate *point,
                                                bool stuck) {
    const nadir_run *run = verdict->program->run;
    hearing state = {.verdict = verdict, .point = point, .tolerance = run->options->tolerance, .stuck = stuck};
    nadir_judgement judgement = {.finding = NADIR_FOUND_NOTHING};
    if (is_first_order_point(&state)) {
        judgement = (nadir_judgement){.finding = NADIR_FOUND_OPTIMAL, .global = is_global(verdict, point)};
        if (!judgement.global) {
            need_noise(&state);
            judgement = nadir_saddle_test_run(verdict->saddle_test, point, state.value_noise);
        }
        judgement.at_precision = nadir_max(point->optimality, point->infeasibility) > state.tolerance;
    }
    return nadir_budget_is_spent(run->budget) && !judgement.global ? (nadir_judgement){.finding = NADIR_FOUND_NO_TIME}
                                                                   : judgement;
}
