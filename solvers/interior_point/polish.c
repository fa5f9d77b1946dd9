#include "interior_point/polish.h"

#include <float.h>
#include <math.h>

#include "interior_point/cones.h"

typedef nadir_polishing polishing;

/* What a linear solve leaves of a 0, relative to the sizes above: about 20 roundings. */
static const double ROUNDING = 4e-15;

/* Tapia's indicator is trusted if one side's ratio is below this share of the other's and of 1, unless the dual over
 * the gap is further from 1 than the root of the rounding unit. The first is empirical. */
static const double CLEAR_LEAD = 0.7, BEYOND_DOUBT = 1e8;

/* With degenerate rows the system is singular, so it is regularised this many times more than the barrier's. And a
 * minimum that is not isolated has curvature of either sign beside it, which the shift covers. Both are empirical. */
static const double MORE_REGULARISATION = 10, SHIFT = 1e-5;

/* Newton's method ends when a step leaves this share of the residual: more than the half that a double root does. It
 * has then succeeded if that is a thousandth of the default tolerance, or some roundings of the origin. */
static const double LEAST_FALL = 0.6, ACCEPTABLE = 1e-11, ROUNDINGS_OF_ORIGIN = 100;

/* At a degenerate solution, rounding alone changes the active set. This much residual after a change is no fault. */
static const double DEGENERATE = 1e-12;

/* Each step is solved to three digits, but not refined below this residual, which would only chase rounding. */
static const double STEP_ACCURACY = 1e-3, UNREFINED_BELOW = 1e-13;

/* Halving takes 40 steps over twelve digits. A revision costs a factorisation, as an interior iteration does, so a
 * guess is given up if they are many, if each changes more entries than the last, or if one changes many for the worse.
 */
enum { MOST_STEPS = 40, MOST_REVISIONS = 2, MOST_GROWTH_OF_CHANGES = 2, MANY_CHANGES = 10 };

static bool is_held(const polishing *state, size_t k) {
    return state->weights[k] >= NADIR_HELD;
}

static void hold(const polishing *state, size_t k, double bound) {
    state->weights[k] = NADIR_HELD;
    state->point->v[k] = bound;
}

/* A gap is closing if the latest step shrank it by more than its dual: Tapia's indicator, which has no units. Where
 * that is unclear, or their ratio leaves no doubt, the ratio decides. */
static bool is_closing(const polishing *state, double gap, double last_gap, double dual, double last_dual) {
    double gap_kept = gap / last_gap, dual_kept = dual / last_dual;
    bool clear = nadir_min(gap_kept, dual_kept) < CLEAR_LEAD * nadir_min(nadir_max(gap_kept, dual_kept), 1);
    double weight = dual * state->primal_size / (gap * state->dual_size);
    return clear && weight < BEYOND_DOUBT && weight > 1 / BEYOND_DOUBT ? gap_kept < dual_kept : weight > 1;
}

/* ---- Cones. One that is held has its slacks at t y / |y|, as cone_system.h describes, and its head is like any other
 * variable: at 0, it holds the tip. ---- */

/* Of x - length move. */
static nadir_interval eigenvalues(size_t rows, const double *x, double length, const double *move) {
    double squares = 0;
    for (size_t k = 1; k <= rows; k++) {
        squares += (x[k] - length * move[k]) * (x[k] - length * move[k]);
    }
    return (nadir_interval){x[0] - length * move[0] - sqrt(squares), x[0] - length * move[0] + sqrt(squares)};
}

static void hold_cone(const polishing *state, const nadir_cone *cone, bool held) {
    nadir_fill(cone->rows, held ? NADIR_HELD : 0, state->weights + state->nlp->size + cone->first_row);
}

static bool is_cone_held(const polishing *state, const nadir_cone *cone) {
    return is_held(state, state->nlp->size + cone->first_row);
}

/* The smaller eigenvalue of the gap is complementary to the larger of the dual, and the reverse. */
static void guess_cone(const polishing *state, const nadir_cone *cone) {
    const nadir_barrier *barrier = state->barrier;
    size_t place = nadir_cone_place(barrier, cone);
    nadir_interval gaps[2], duals[2];
    for (int back = 0; back < 2; back++) {
        gaps[back] =
            eigenvalues(cone->rows, barrier->gaps + place, back * barrier->moved_primal, barrier->step.gaps + place);
        duals[back] =
            eigenvalues(cone->rows, barrier->duals + place, back * barrier->moved_dual, barrier->step.duals + place);
    }
    bool at_tip = is_closing(state, gaps[0].high, gaps[1].high, duals[0].low, duals[1].low);
    hold_cone(state, cone, at_tip || is_closing(state, gaps[0].low, gaps[1].low, duals[0].high, duals[1].high));
    if (at_tip) {
        hold(state, cone->head, 0);
    }
}

/* Holds the cones that their rows have left, and frees those whose multipliers have turned inward. Returns their
 * number. */
static size_t revise_cones(const polishing *state, bool stepped) {
    nadir_nlp *nlp = state->nlp;
    nadir_sample *point = state->point;
    size_t changes = 0;
    NADIR_EACH_CONE (cone, nlp->run->facts) {
        double *y = point->y + cone->first_row, *slacks = point->v + nlp->size + cone->first_row,
               head = point->v[cone->head];
        const double *rows = point->rows + cone->first_row;
        bool held = is_cone_held(state, cone);
        bool turns = held ? stepped && !is_held(state, cone->head) &&
                                nadir_dot(cone->rows, y, nadir_cone_axis(&nlp->kkt.cones, cone)) < 0
                          : nadir_norm(cone->rows, rows) > head + ROUNDING * state->primal_size;
        if (turns) {
            hold_cone(state, cone, held = !held);
            nadir_scale(cone->rows, held ? 1 / BEYOND_DOUBT : 0, rows, y);
            changes++;
        }
        double force = nadir_norm(cone->rows, y);
        for (size_t k = 0; held && k < cone->rows; k++) {
            slacks[k] = force > 0 ? head * y[k] / force : 0;
            point->primal[cone->first_row + k] = rows[k] - slacks[k];
        }
    }
    return changes;
}

static void load_cones(const polishing *state) {
    nadir_cone_system *system = &state->nlp->kkt.cones;
    if (state->gently) {
        return;
    }
    NADIR_EACH_CONE (cone, system) {
        nadir_cone_system_hold(system, cone, state->point->v[cone->head], state->point->y + cone->first_row, 1);
        system->blocks[cone - system->cones].acts = is_cone_held(state, cone);
    }
}

/* A gentle polish takes the dual of a cone to be whatever balances it. */
static void balance(const polishing *state) {
    nadir_nlp *nlp = state->nlp;
    double *slopes = state->point->dual;
    nadir_sample_balance(nlp, state->point, 1);
    nadir_cones_add_slopes(nlp->run->facts, state->point->y, slopes);
    for (size_t k = 0; state->gently && k < nlp->run->facts->cone_count; k++) {
        const nadir_cone *cone = &nlp->run->facts->cones[k];
        slopes[cone->head] = nadir_min(slopes[cone->head], 0);
    }
}

static void lower_heads(const polishing *state) {
    nadir_nlp *nlp = state->nlp;
    NADIR_EACH_CONE (cone, nlp->run->facts) {
        double *slacks = state->point->v + nlp->size + cone->first_row;
        state->point->v[cone->head] = nadir_norm(cone->rows, slacks);
    }
}

/* ---- The active set ---- */

static void guess(const polishing *state) {
    const nadir_barrier *barrier = state->barrier;
    for (size_t k = 0; k < state->nlp->total; k++) {
        state->weights[k] = nadir_nlp_is_fixed(state->nlp, k) ? NADIR_HELD : 0;
    }
    for (size_t side = 0; side < barrier->sides; side++) {
        double gap = barrier->gaps[side], dual = barrier->duals[side];
        if (is_closing(state, gap, gap - barrier->moved_primal * barrier->step.gaps[side], dual,
                       dual - barrier->moved_dual * barrier->step.duals[side])) {
            hold(state, (size_t)barrier->entries[side], barrier->bounds[side]);
        }
    }
    NADIR_EACH_CONE (cone, state->nlp->run->facts) {
        if (state->gently) {
            hold_cone(state, cone, true);
        } else {
            guess_cone(state, cone);
        }
    }
    if (state->gently) {
        nadir_cones_weigh(state->barrier);
    }
}

/* Holds the variables that have crossed a bound, and returns their number. */
static size_t catch_variables(const polishing *state) {
    const nadir_nlp *nlp = state->nlp;
    double *v = state->point->v, rounding = ROUNDING * state->primal_size;
    size_t caught = 0;
    for (size_t j = 0; j < nlp->size; j++) {
        if (v[j] < nlp->lower[j] || v[j] > nlp->upper[j]) {
            double bound = v[j] - nlp->lower[j] < nlp->upper[j] - v[j] ? nlp->lower[j] : nlp->upper[j];
            if (fabs(v[j] - bound) > rounding) {
                state->weights[j] = NADIR_HELD;
                caught++;
            }
            v[j] = bound;
        }
    }
    return caught;
}

/* Likewise for the rows. A slack that is not held follows its row. */
static size_t catch_rows(const polishing *state) {
    const nadir_nlp *nlp = state->nlp;
    nadir_sample *point = state->point;
    size_t caught = 0;
    for (size_t i = 0, k = nlp->size; i < nlp->rows; i++, k++) {
        if (!is_held(state, k)) {
            double nearest = nadir_clamp(point->rows[i], nlp->lower[k], nlp->upper[k]);
            point->v[k] = point->rows[i];
            point->y[i] = 0;
            if (fabs(nearest - point->rows[i]) > ROUNDING * state->primal_size) {
                hold(state, k, nearest);
                caught++;
            }
            point->primal[i] = point->rows[i] - point->v[k];
        }
    }
    return caught;
}

/* Frees the entries whose multipliers pull them off their bounds, and returns their number. */
static size_t release(const polishing *state) {
    const nadir_nlp *nlp = state->nlp;
    nadir_sample *point = state->point;
    size_t released = 0;
    for (size_t k = 0; k < nlp->total - nlp->run->facts->cone_rows; k++) {
        if (is_held(state, k) && !nadir_nlp_is_fixed(nlp, k)) {
            double pull = point->v[k] == nlp->lower[k] ? -point->dual[k] : point->dual[k];
            if (pull > ROUNDING * state->dual_size) {
                state->weights[k] = 0;
                released++;
            }
        }
    }
    if (released > 0) {
        catch_rows(state);
        balance(state);
    }
    return released;
}

/* Sets z, and the system's right side. */
static double measure(const polishing *state) {
    const nadir_nlp *nlp = state->nlp;
    nadir_sample *point = state->point;
    for (size_t k = 0; k < nlp->total; k++) {
        double slope = point->dual[k];
        bool pressed = point->v[k] == (slope > 0 ? nlp->lower[k] : nlp->upper[k]);
        point->z[k] = is_held(state, k) || pressed ? -slope : 0;
        state->barrier->right[k] = is_held(state, k) ? 0 : -slope;
    }
    return nadir_max(nadir_max_norm(nlp->total, state->barrier->right) / state->dual_size,
                     nadir_max_norm(nlp->rows, point->primal) / state->primal_size);
}

nadir_outcome nadir_polish_factor(const polishing *state) {
    nadir_nlp *nlp = state->nlp;
    nadir_nlp_load_hessian(nlp, state->point, 1);
    nadir_kkt_terms terms = {.weights = state->weights,
                             .balance = nlp->convex_quadratic ? nadir_barrier_ratio(state->barrier) : 1,
                             .regularisation = MORE_REGULARISATION * state->barrier->regularisation,
                             .point = nlp->convex_quadratic ? NULL : state->point->v,
                             .convex = nlp->convex && nlp->linear_rows,
                             .with_cones = true};
    load_cones(state);
    nadir_outcome outcome = nadir_kkt_factor(&nlp->kkt, &terms);
    if (outcome == NADIR_BREAKDOWN) {
        terms.shift = SHIFT;
        outcome = nadir_kkt_factor(&nlp->kkt, &terms);
    }
    return outcome;
}

size_t nadir_polish_revise(const polishing *state, bool releases, double *error) {
    if (state->gently) {
        lower_heads(state);
    }
    size_t changes = catch_variables(state);
    if (!nadir_sample_evaluate(state->nlp, state->point) || !nadir_sample_linearise(state->nlp, state->point)) {
        return SIZE_MAX;
    }
    changes += state->gently ? 0 : revise_cones(state, releases);
    changes += catch_rows(state);
    balance(state);
    changes += releases ? release(state) : 0;
    *error = measure(state);
    return changes;
}

bool nadir_polish_accepts(const polishing *state, double error) {
    return error <= ACCEPTABLE + ROUNDINGS_OF_ORIGIN * state->nlp->resolution;
}

void nadir_polish_solve(const polishing *state, double error) {
    nadir_barrier *barrier = state->barrier;
    nadir_kkt_solve(&state->nlp->kkt, barrier->right, state->point->primal, error > UNREFINED_BELOW ? STEP_ACCURACY : 1,
                    barrier->spare.v, barrier->spare.y);
}

/* Until the residual stops falling. */
static nadir_outcome iterate(const polishing *state, double *error) {
    nadir_nlp *nlp = state->nlp;
    nadir_sample *point = state->point;
    nadir_barrier_step *step = &state->barrier->spare;
    size_t last_changes = SIZE_MAX;
    double before = INFINITY, first_error = 0;
    bool linear =
        nlp->quadratic && (state->gently || nlp->run->facts->cone_count == 0); /* The first-order conditions. */
    for (int steps = 0, revisions = 0;; steps++) {
        size_t changes = nadir_polish_revise(state, steps > 0, error);
        if (changes == SIZE_MAX) {
            return NADIR_BREAKDOWN;
        }
        first_error = steps == 0 ? *error : first_error;
        if (steps > 0 && changes > 0 && *error <= DEGENERATE) {
            return NADIR_DONE;
        }
        if (changes > 0 && steps > 0) {
            bool astray = changes > MANY_CHANGES && *error > first_error;
            if (++revisions > MOST_REVISIONS || changes > last_changes || astray) {
                return NADIR_BREAKDOWN;
            }
            last_changes = changes + MOST_GROWTH_OF_CHANGES;
        } else if (steps > 0 && (*error <= DBL_EPSILON || *error > LEAST_FALL * before || steps >= MOST_STEPS)) {
            return nadir_polish_accepts(state, *error) ? NADIR_DONE : NADIR_BREAKDOWN;
        }
        before = steps > 0 || linear ? *error : INFINITY;
        if (steps == 0 || changes > 0 || !linear) {
            nadir_outcome outcome = nadir_polish_factor(state);
            if (outcome != NADIR_DONE) {
                return outcome;
            }
        }
        if (nadir_budget_is_spent(nlp->run->budget)) {
            return NADIR_INTERRUPTED;
        }
        nadir_polish_solve(state, *error);
        nadir_add_scaled(state->gently ? nlp->total : nlp->size, 1, step->v, point->v);
        nadir_add_scaled(nlp->rows, 1, step->y, point->y);
    }
}

static bool refresh(const polishing *state) {
    if (!nadir_sample_evaluate(state->nlp, state->point) || !nadir_sample_linearise(state->nlp, state->point)) {
        return false;
    }
    if (!state->gently) {
        revise_cones(state, false);
    }
    catch_rows(state);
    balance(state);
    return true;
}

/* An entry that a kink holds at 0, as in a lasso, should read 0 and not the rounding error of a solve. */
static void flush_to_zero(const polishing *state, double error) {
    nadir_nlp *nlp = state->nlp;
    double *v = state->point->v, *kept = state->barrier->spare.v;
    bool flushed = false;
    nadir_copy(nlp->size, v, kept);
    for (size_t j = 0; j < nlp->size; j++) {
        if (v[j] != 0 && fabs(v[j]) <= ROUNDING * state->primal_size && nlp->lower[j] < 0 && nlp->upper[j] > 0) {
            v[j] = 0;
            flushed = true;
        }
    }
    if (flushed && !(refresh(state) && measure(state) <= 2 * error + ROUNDING)) {
        nadir_copy(nlp->size, kept, v);
        refresh(state);
        measure(state);
    }
}

polishing nadir_polish_begin(nadir_barrier *barrier) {
    nadir_sample_copy(barrier->nlp, &barrier->now, &barrier->trial);
    return (polishing){.barrier = barrier,
                       .nlp = barrier->nlp,
                       .point = &barrier->trial,
                       .weights = barrier->weights,
                       .primal_size = nadir_max(barrier->primal_size, NADIR_LEAST_SIZE),
                       .dual_size = nadir_max(barrier->dual_size, NADIR_LEAST_SIZE)};
}

void nadir_polish_finish(const polishing *state, double error) {
    flush_to_zero(state, error);
    nadir_sample_balance(state->nlp, state->point, 1);
}

/* Without convexity, a wrong guess can lead to quite another stationary point. */
static bool has_lost_ground(const polishing *state) {
    const double share_of_value = 0.01, gaps = 10;
    const nadir_barrier *barrier = state->barrier;
    const nadir_sample *now = &barrier->now;
    double gap = barrier->complementarity + barrier->primal_error * nadir_sum_of_sizes(state->nlp->rows, now->y);
    return !state->nlp->convex &&
           state->point->value - now->value > gaps * gap + share_of_value * (fabs(now->value) + NADIR_LEAST_SIZE);
}

nadir_outcome nadir_polish(nadir_barrier *barrier, bool gently, double *error) {
    polishing state = nadir_polish_begin(barrier);
    state.gently = gently;
    guess(&state);
    nadir_outcome outcome = iterate(&state, error);
    outcome = outcome == NADIR_DONE && has_lost_ground(&state) ? NADIR_BREAKDOWN : outcome;
    if (outcome == NADIR_DONE) {
        nadir_polish_finish(&state, *error);
    }
    nadir_sample_linearise(barrier->nlp, &barrier->now);
    return outcome;
}
