/* The search from piece to piece, by Griewank and Walther's active signatures (Finite convergence of an active
 * signature method, 2019). A minimum of one piece is a minimum of the problem if it is one of every piece that meets
 * there.
 *
 * Where a multiplier says that a neighbour is lower, the search crosses to it. Where the multipliers leave that open,
 * the switches that meet are opened: a relaxation that is no lower covers all of its pieces at once, and any other is
 * split (compare Fletcher, Leyffer, Ralph and Scholtes on B-stationarity, 2006). */
#include "linalg/vector.h"
#include "solve/pieces.h"

#include <string.h>

/* The relative distance within which a point lies on an alternative: far above what a solve leaves of 0. */
static const double ON = 1e-9;

/* The share of f by which a piece must be lower to count as such, and of the largest slope by which a multiplier must
 * hold a switch shut. Both are far above rounding. */
static const double LOWER = 1e-11, FIRMLY = 1e-7;

enum { MOST_SPLITS = 64 }; /* The pieces that meet may be exponentially many. */

typedef enum { COVERED, IMPROVED, UNDECIDED, FAILED } coverage;

typedef struct {
    nadir_pieces pieces;
    nadir_piece_outcome best, trial;
    nadir_index *kept; /* The signature of the best. */
    bool *in_doubt;
    size_t splits;
} piece_search;

static bool meets_another(const piece_search *state, size_t k, nadir_index *other) {
    const nadir_pieces *pieces = &state->pieces;
    *other = nadir_nearest_alternative(pieces, &pieces->switches[k], state->kept[k], &state->best.point);
    return *other != state->kept[k] &&
           nadir_distance_to(pieces, &pieces->switches[k], *other, &state->best.point) <= ON;
}

static double margin_of(const piece_search *state) {
    const nadir_iterate *point = &state->best.point;
    return LOWER * nadir_max(fabs(point->value), nadir_max_norm(state->pieces.run.size, point->gradient) * ON);
}

static void copy_signature(const piece_search *state, const nadir_index *from, nadir_index *to) {
    memcpy(to, from, state->pieces.count * sizeof *to);
}

static void read_signature(piece_search *state, const nadir_iterate *point) {
    nadir_pieces *pieces = &state->pieces;
    for (size_t k = 0; k < pieces->count; k++) {
        if (pieces->signature[k] == NADIR_OPEN) {
            pieces->signature[k] = nadir_nearest_alternative(pieces, &pieces->switches[k], NADIR_OPEN, point);
        }
    }
}

static void keep_trial(piece_search *state) {
    nadir_piece_outcome former = state->best;
    state->best = state->trial;
    state->trial = former;
    copy_signature(state, state->pieces.signature, state->kept);
}

/* Solves the signature's piece from the best point, and compares. */
static coverage try_signature(piece_search *state, bool whole) {
    nadir_piece_outcome *trial = &state->trial;
    if (!nadir_solve_piece(&state->pieces, state->best.point.x, true, trial)) {
        return FAILED;
    }
    nadir_status status = trial->ending.status;
    double gain = state->best.point.value - trial->point.value;
    if (whole &&
        ((status == NADIR_OPTIMAL && gain > margin_of(state)) || (status == NADIR_UNBOUNDED && trial->exact))) {
        keep_trial(state);
        return IMPROVED;
    }
    bool no_lower = fabs(gain) <= margin_of(state) || (gain < 0 && trial->ending.global);
    return (status == NADIR_OPTIMAL && no_lower) || (status == NADIR_INFEASIBLE && trial->ending.global) ? COVERED
                                                                                                         : UNDECIDED;
}

/* Whether a comparison's other side is worse at the point itself, and so nearby. */
static bool jumps_up(piece_search *state, size_t variable) {
    nadir_run *run = &state->pieces.run;
    nadir_iterate *trial = &state->trial.point;
    nadir_copy(run->size, state->best.point.x, trial->x);
    trial->x[variable] = 1 - trial->x[variable];
    return nadir_iterate_evaluate_all(run, trial) &&
           trial->value > state->best.point.value + margin_of(state) / ON * LOWER;
}

/* Crosses wherever a multiplier says so, and marks the switches that none holds shut. */
static coverage cross(piece_search *state) {
    nadir_pieces *pieces = &state->pieces;
    double firm = FIRMLY * nadir_max_norm(pieces->run.size, state->best.point.gradient);
    bool crosses = false;
    copy_signature(state, state->kept, pieces->signature);
    for (size_t k = 0; k < pieces->count; k++) {
        nadir_index other;
        bool meets = meets_another(state, k, &other), compares = nadir_is_comparison_switch(&pieces->switches[k]);
        double gain = meets ? nadir_gain_of_leaving(pieces, k, &state->best.point) : 0;
        state->in_doubt[k] = meets && gain >= -firm && !(compares && jumps_up(state, pieces->switches[k].variable));
        if (state->in_doubt[k] && (gain > firm || compares)) {
            pieces->signature[k] = other;
            crosses = true;
        }
    }
    return crosses ? try_signature(state, true) : UNDECIDED;
}

/* The open switch to split: a comparison, which has no relaxation, or else the one that the trial is furthest from. */
static size_t choose_split(const piece_search *state, bool has_trial) {
    const nadir_pieces *pieces = &state->pieces;
    size_t chosen = SIZE_MAX;
    double furthest = -1;
    for (size_t k = 0; k < pieces->count; k++) {
        const nadir_switch *at = &pieces->switches[k];
        if (pieces->signature[k] != NADIR_OPEN) {
            continue;
        }
        double distance =
            nadir_is_comparison_switch(at) ? INFINITY
            : has_trial
                ? nadir_distance_to(pieces, at, nadir_nearest_alternative(pieces, at, NADIR_OPEN, &state->trial.point),
                                    &state->trial.point)
                : 0;
        chosen = distance > furthest ? k : chosen;
        furthest = nadir_max(distance, furthest);
    }
    return chosen;
}

/* All the pieces that the open switches allow. */
static coverage cover(piece_search *state) {
    nadir_pieces *pieces = &state->pieces;
    size_t k = choose_split(state, false);
    if (state->splits++ >= MOST_SPLITS || nadir_budget_is_spent(pieces->run.budget)) {
        return UNDECIDED;
    }
    if (k == SIZE_MAX || !nadir_is_comparison_switch(&pieces->switches[k])) {
        coverage found = try_signature(state, k == SIZE_MAX);
        if (found != UNDECIDED || k == SIZE_MAX) {
            return found;
        }
        k = choose_split(state, true);
    }
    coverage found = COVERED;
    const nadir_switch *at = &pieces->switches[k];
    for (nadir_index alternative = 0; alternative < at->alternatives && found != IMPROVED && found != FAILED;
         alternative++) {
        if (nadir_distance_to(pieces, at, alternative, &state->best.point) <= ON) {
            pieces->signature[k] = alternative;
            coverage part = cover(state);
            found = part == COVERED ? found : part;
        }
    }
    pieces->signature[k] = NADIR_OPEN;
    return found;
}

/* Other multipliers may hold the other switches less firmly, so once any is in doubt, all that meet are opened. */
static coverage examine_neighbours(piece_search *state) {
    nadir_pieces *pieces = &state->pieces;
    coverage found = cross(state);
    bool doubts = false;
    for (size_t k = 0; k < pieces->count && found != IMPROVED && found != FAILED; k++) {
        nadir_index other;
        bool opens =
            nadir_is_comparison_switch(&pieces->switches[k]) ? state->in_doubt[k] : meets_another(state, k, &other);
        pieces->signature[k] = opens ? NADIR_OPEN : state->kept[k];
        doubts |= state->in_doubt[k];
    }
    state->splits = 0;
    return found == IMPROVED || found == FAILED ? found : doubts ? cover(state) : COVERED;
}

/* Only a relaxation of the whole problem speaks for all of it. */
static void conclude(piece_search *state, bool proved, bool global, nadir_ending *ending) {
    nadir_solver *solver = state->pieces.solver;
    nadir_status status = state->best.ending.status;
    *ending = state->best.ending;
    nadir_adopt_piece(&state->pieces, &state->best.point);
    ending->global = global;
    ending->surroundings = NADIR_OBSCURE;
    if (status == NADIR_OPTIMAL && proved && state->best.exact) {
        bool at_precision =
            nadir_max(solver->point.optimality, solver->point.infeasibility) > solver->run.options->tolerance;
        nadir_describe_claim(solver,
                             &(nadir_judgement){NADIR_FOUND_OPTIMAL, .global = global, .at_precision = at_precision},
                             ending->message);
    } else if (nadir_budget_is_spent(solver->run.budget) ||
               solver->journal->iterations >= state->pieces.last_iteration) {
        ending->status = !nadir_budget_is_spent(solver->run.budget)      ? NADIR_ITERATION_LIMIT
                         : nadir_budget_is_cancelled(solver->run.budget) ? NADIR_CANCELLED
                                                                         : NADIR_TIME_LIMIT;
        nadir_describe_stop(solver, ending->status, ending->message);
    } else if (status != NADIR_UNBOUNDED || !state->best.exact) {
        ending->status = NADIR_STALLED;
        nadir_describe_pieces(solver, status == NADIR_OPTIMAL && proved, ending->message);
    }
}

static bool descend_through_pieces(piece_search *state, nadir_ending *ending) {
    nadir_pieces *pieces = &state->pieces;
    read_signature(state, &state->best.point);
    if (!nadir_solve_piece(pieces, state->best.point.x, true, &state->trial)) {
        return false;
    }
    keep_trial(state);
    coverage found = IMPROVED;
    while (found == IMPROVED && state->best.ending.status == NADIR_OPTIMAL) {
        found = examine_neighbours(state);
    }
    conclude(state, found == COVERED, false, ending);
    return found != FAILED;
}

/* The minimum of a convex relaxation is the problem's if it lies on a piece, or the nearest piece has one as low. */
static bool solve_relaxation(piece_search *state, nadir_ending *ending) {
    nadir_pieces *pieces = &state->pieces;
    if (!nadir_solve_piece(pieces, state->best.point.x, false, &state->trial)) {
        return false;
    }
    keep_trial(state);
    const nadir_ending *relaxed = &state->best.ending;
    if (relaxed->status == NADIR_OPTIMAL && relaxed->global && !state->best.exact) {
        read_signature(state, &state->best.point);
        coverage found = try_signature(state, false);
        if (found == FAILED) {
            return false;
        }
        if (found == COVERED && fabs(state->trial.point.value - state->best.point.value) <= margin_of(state) &&
            state->trial.exact) {
            keep_trial(state);
            state->best.ending.global = true;
        }
    }
    if (relaxed->status == NADIR_OPTIMAL && relaxed->global && state->best.exact) {
        conclude(state, true, true, ending);
    }
    return true;
}

static bool has_convex_relaxation(const nadir_pieces *pieces) {
    return pieces->facts.convex_rows && pieces->facts.convexity != NADIR_NOT_PROVED_CONVEX &&
           pieces->facts.jumps == 0 && pieces->facts.kinks == pieces->facts.seams;
}

static bool begin(piece_search *state, nadir_solver *solver, nadir_form_name form, size_t limit, nadir_arena *arena) {
    nadir_pieces *pieces = &state->pieces;
    if (!nadir_pieces_create(pieces, solver, form, arena)) {
        return false;
    }
    nadir_run *run = &pieces->run;
    pieces->last_iteration = solver->journal->iterations + limit;
    state->best.point = nadir_iterate_create(run);
    state->trial.point = nadir_iterate_create(run);
    state->kept = NADIR_TAKE(arena, nadir_index, pieces->count);
    state->in_doubt = NADIR_TAKE(arena, bool, pieces->count);
    if (!arena->failed) {
        nadir_copy(run->shown_size, solver->point.x, state->best.point.x);
        nadir_model_lift(run->model, NADIR_LIFT_ALL, state->best.point.x);
        nadir_model_rows(run->model, state->best.point.x, state->best.point.rows);
    }
    return !arena->failed;
}

bool nadir_search_pieces(nadir_solver *solver, nadir_form_name form, bool relaxation_only, size_t limit,
                         nadir_ending *ending) {
    nadir_arena arena = {.budget = solver->run.budget};
    piece_search state = {0};
    *ending = (nadir_ending){NADIR_UNDEFINED, .method = NADIR_INTERIOR_POINT};
    bool done = begin(&state, solver, form, limit, &arena);
    if (done && state.pieces.run.rows > 0 && relaxation_only) {
        size_t k = choose_split(&state, false);
        bool relaxes = k != SIZE_MAX && !nadir_is_comparison_switch(&state.pieces.switches[k]) &&
                       has_convex_relaxation(&state.pieces);
        done = !relaxes || solve_relaxation(&state, ending);
    } else if (done && state.pieces.run.rows > 0 &&
               (form == NADIR_PIECEWISE || state.pieces.facts.roots < solver->run.facts->roots)) {
        done = descend_through_pieces(&state, ending);
    }
    return (nadir_arena_finish_scratch(&arena, solver->run.arena) && done) || !nadir_run_is_broken(&solver->run);
}
