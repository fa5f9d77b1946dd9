/* What is tried from one start: a single descent for a named method, and for `auto` the rows of a table in turn, until
 * one arrives. `max_iterations` only cuts that sequence short, and plays no part in choosing it. */
#include <math.h>

#include "curvature/convexity.h"
#include "curvature/curvature.h"
#include "linalg/vector.h"
#include "solve/solver.h"

enum { SMALL = 200 }; /* Variables: dense methods are cheap up to here. */

/* Newton's method rarely needs more iterations than these, unless it is crawling along a valley or a chain. */
enum { PATIENCE = 200, BOUNDED_PATIENCE = 25, KINKED_PATIENCE = 50 };

typedef enum {
    ADAPTIVE,
    QUASI_NEWTON,
    PLAIN_REGION,
    PRESOLVED,
    BARRIER,
    WEAK_BARRIER,
    RELAXATION,
    SEAMS,
    PIECES,
    TIPS,
    WITHOUT_CONES,
    UNLIFTED
} approach;

typedef struct {
    bool (*applies)(nadir_solver *);
    approach approach;
    enum { FROM_START, FROM_LOWEST } from;
    size_t iterations;
} planned_attempt;

static bool has_rows(nadir_solver *solver) {
    return solver->run.rows > 0;
}

static bool has_no_rows(nadir_solver *solver) {
    return solver->run.rows == 0;
}

/* A projection frees only the variables at the edge of a held stretch, so a long one takes a step for each. */
static bool has_many_bounds(nadir_solver *solver) {
    const nadir_facts *facts = solver->run.facts;
    return facts->rows == 0 && facts->size > SMALL && facts->bounded && facts->convexity != NADIR_NOT_PROVED_CONVEX;
}

static bool has_few_bounds(nadir_solver *solver) {
    return has_no_rows(solver) && !has_many_bounds(solver);
}

static bool suits_barrier(nadir_solver *solver) {
    const double bytes_per_variable = 1000;
    nadir_run *run = &solver->run;
    return has_many_bounds(solver) && run->curvature->allocated && nadir_objective_is_nearly_convex(run) &&
           nadir_budget_fits(run->budget, (double)run->budget->memory_used + bytes_per_variable * (double)run->size);
}

static bool is_small(nadir_solver *solver) {
    return has_no_rows(solver) && solver->run.size <= SMALL;
}

/* Kinks that are not convex, choices, or products held at 0. */
static bool has_switches(nadir_solver *solver) {
    const nadir_facts *facts = solver->run.facts;
    return !solver->is_fallback && (facts->kinks > facts->seams || nadir_model_lifting(solver->shown)->has_products);
}

bool nadir_has_smooth_rows(nadir_solver *solver) {
    return has_rows(solver) && !has_switches(solver);
}

static bool has_smooth_nonconvex_rows(nadir_solver *solver) {
    return nadir_has_smooth_rows(solver) && !solver->is_fallback &&
           !(solver->run.facts->convex_rows && nadir_objective_is_nearly_convex(&solver->run));
}

static bool has_rows_and_switches(nadir_solver *solver) {
    return has_rows(solver) && has_switches(solver);
}

static bool has_only_seams(nadir_solver *solver) {
    return !solver->is_fallback && solver->run.facts->seams > 0 && !has_switches(solver);
}

static bool has_roots(nadir_solver *solver) {
    return !solver->is_fallback && solver->run.facts->roots > 0;
}

static bool has_cones(nadir_solver *solver) {
    return !solver->is_fallback && solver->run.facts->cone_count > 0;
}

/* Kinks that are lifted can sit on others that are not, in a term that as a whole is smooth. */
static bool is_partly_lifted(nadir_solver *solver) {
    const nadir_facts *facts = solver->run.facts;
    return !solver->is_fallback && solver->run.model != solver->shown && facts->sums == 0 &&
           facts->kinks < nadir_model_facts(solver->shown)->kinks;
}

// clang-format off
static const planned_attempt ATTEMPTS[] = {
    {nadir_suits_presolve,  PRESOLVED,  FROM_START, SIZE_MAX},
    {nadir_has_smooth_rows, BARRIER,    FROM_START, SIZE_MAX},
    {has_rows_and_switches, RELAXATION, FROM_START, PATIENCE},
    {has_rows_and_switches, BARRIER,    FROM_START, KINKED_PATIENCE},

    {has_many_bounds, ADAPTIVE,     FROM_START,  BOUNDED_PATIENCE},
    {suits_barrier,   BARRIER,      FROM_LOWEST, PATIENCE}, /* It settles all the bounds together. */

    {has_few_bounds,  ADAPTIVE,     FROM_START,  PATIENCE},

    /* A smooth method that has not arrived is most likely caught on a kink or a tip. */
    {has_only_seams,        SEAMS,         FROM_LOWEST, PATIENCE},
    {has_switches,          PIECES,        FROM_LOWEST, SIZE_MAX},
    {has_roots,             TIPS,          FROM_LOWEST, PATIENCE},
    {has_cones,             WITHOUT_CONES, FROM_LOWEST, SIZE_MAX},
    {is_partly_lifted,      UNLIFTED,      FROM_LOWEST, SIZE_MAX},
    {has_rows_and_switches, BARRIER,       FROM_START,  SIZE_MAX},

    /* A path into a plateau, over many wrinkles or down an endless valley is often one method's bad luck. */
    {has_few_bounds, QUASI_NEWTON, FROM_START, PATIENCE},
    {is_small,       PLAIN_REGION, FROM_START, PATIENCE},

    /* Where f is flat, the first barrier outweighs it, and can push the point onto a plateau. */
    {has_smooth_nonconvex_rows, WEAK_BARRIER, FROM_START, PATIENCE},
};

/* The last resort without rows, in stretches that double. */
static const planned_attempt PERSEVERANCE = {has_no_rows, ADAPTIVE, FROM_LOWEST, 2 * (size_t)PATIENCE};
// clang-format on

typedef struct {
    nadir_solver *solver;
    size_t first_iteration, made;
    nadir_ending *ending; /* That of the lowest point. */
} attempt_series;

static size_t iterations_left(const attempt_series *attempts) {
    size_t used = attempts->solver->journal->iterations - attempts->first_iteration;
    return used < attempts->solver->max_iterations ? attempts->solver->max_iterations - used : 0;
}

/* Where the adaptive trust region is stuck, quasi-Newton steps often are not, since they average over kinks and
 * wrinkles; and the unscaled trust region covers a scaling that has misled. */
static nadir_stages stages_of(const nadir_solver *solver, approach first) {
    bool small = solver->run.size <= SMALL;
    return first == BARRIER ? (nadir_stages){{NADIR_INTERIOR_POINT}, 1, 0}
                            : (nadir_stages){{NADIR_AUTO, small ? NADIR_BFGS : NADIR_LBFGS,
                                              small ? NADIR_TRUST_EXACT : NADIR_TRUST_CG},
                                             3,
                                             first};
}

/* Unless it arrives, the first ending says more, and stands. */
static bool descend_by_weak_barrier(nadir_solver *solver, size_t limit, nadir_ending *ending) {
    const double share_of_value = 1e-4; /* As for a piece next to a solution. */
    solver->first_gain = share_of_value * nadir_max(fabs(solver->lowest.value), solver->run.options->tolerance);
    bool done = nadir_descend(solver, stages_of(solver, BARRIER), limit, ending);
    solver->first_gain = 0;
    ending->status = nadir_is_unfinished(ending->status) ? NADIR_UNDEFINED : ending->status;
    return done;
}

static bool attempt_on(nadir_solver *solver, nadir_model *form, size_t limit, nadir_ending *ending) {
    nadir_arena arena = {.budget = solver->run.budget};
    nadir_solver other = nadir_solver_beside(solver, &arena);
    other.max_iterations = limit;
    bool done = form && nadir_solver_set_up(&other, form, nadir_model_facts(form));
    if (done) {
        nadir_copy(other.run.shown_size, solver->point.x, other.point.x);
        done = nadir_attempt_all(&other, ending);
    }
    if (done) {
        nadir_solver_adopt(solver, &other.point);
    } else {
        ending->status = NADIR_UNDEFINED;
    }
    nadir_run_add_counts(&solver->run, &other.run);
    return (nadir_arena_finish_scratch(&arena, solver->run.arena) && done) || !nadir_run_is_broken(&solver->run);
}

/* Moving to another start counts as an iteration, so that no two events share a number. */
static bool descend(attempt_series *attempts, const planned_attempt *next, nadir_ending *ending) {
    nadir_solver *solver = attempts->solver;
    if (attempts->made++ > 0) {
        nadir_copy(solver->run.size, next->from == FROM_START ? solver->origin : solver->lowest.x, solver->point.x);
        solver->journal->iterations++;
    }
    size_t left = iterations_left(attempts), limit = left < next->iterations ? left : next->iterations;
    switch (next->approach) {
    case PRESOLVED:
        return nadir_attempt_presolved(solver, limit, ending);
    case RELAXATION:
    case PIECES:
        return nadir_search_pieces(solver, NADIR_PIECEWISE, next->approach == RELAXATION, limit, ending);
    case TIPS:
        return nadir_search_pieces(solver, NADIR_PIECEWISE_WITH_TIPS, false, limit, ending);
    case SEAMS:
        return attempt_on(solver, nadir_model_form(solver->shown, NADIR_PIECEWISE, solver->run.error), limit, ending);
    case WITHOUT_CONES:
        return attempt_on(solver, nadir_model_form(solver->shown, NADIR_WITHOUT_CONES, solver->run.error), limit,
                          ending);
    case WEAK_BARRIER:
        return descend_by_weak_barrier(solver, limit, ending);
    case UNLIFTED:
        return attempt_on(solver, solver->shown, limit, ending);
    default:
        return nadir_descend(solver, stages_of(solver, next->approach), limit, ending);
    }
}

/* The point and the ending become those of the better of this attempt and the earlier ones. */
static bool make(attempt_series *attempts, const planned_attempt *next) {
    nadir_solver *solver = attempts->solver;
    if (attempts->made == 0) {
        bool done = descend(attempts, next, attempts->ending);
        attempts->made -= (next->approach == RELAXATION || next->approach == PRESOLVED) &&
                          attempts->ending->status == NADIR_UNDEFINED;
        return done;
    }
    nadir_ending ending;
    if (!nadir_solver_iterate(solver, &solver->lowest)) {
        return false;
    }
    nadir_iterate_copy(&solver->run, &solver->point, &solver->lowest);
    if (!descend(attempts, next, &ending)) {
        return false;
    }
    /* Another form may be finite where the user's own is not. */
    bool is_finite = isfinite(solver->point.value) && nadir_all_finite(solver->run.rows, solver->point.rows);
    ending.status = is_finite || nadir_is_cut_short(ending.status) ? ending.status : NADIR_UNDEFINED;
    bool is_claim = ending.status == NADIR_UNBOUNDED || (ending.status == NADIR_INFEASIBLE && ending.global) ||
                    (ending.status == NADIR_OPTIMAL && next->from == FROM_LOWEST);
    if (is_claim || (is_finite && ending.status != NADIR_UNDEFINED &&
                     !nadir_is_better(&solver->run, &solver->lowest, &solver->point))) {
        *attempts->ending = ending;
        return true;
    }
    nadir_iterate_copy(&solver->run, &solver->lowest, &solver->point);
    if (nadir_is_cut_short(ending.status) || iterations_left(attempts) == 0) {
        attempts->ending->status = nadir_is_cut_short(ending.status) ? ending.status : NADIR_ITERATION_LIMIT;
        nadir_describe_stop(solver, attempts->ending->status, attempts->ending->message);
    }
    return true;
}

/* A convex function without rows has no other path to a lower point. */
static bool is_over(const attempt_series *attempts) {
    nadir_status status = attempts->ending->status;
    nadir_run *run = &attempts->solver->run;
    return attempts->made > 0 && (!nadir_is_unfinished(status) || iterations_left(attempts) == 0 ||
                                  (status == NADIR_STALLED && attempts->made == 1 && run->rows == 0 &&
                                   run->facts->roots == 0 && nadir_objective_is_nearly_convex(run)));
}

/* Whether doubling the work has carried the point further out, and gained nothing that the tolerance could see. */
static bool is_crawling_away(nadir_solver *solver) {
    const double further = 1.1;
    const nadir_run *run = &solver->run;
    const nadir_iterate *before = &solver->lowest, *after = &solver->point;
    return before->value - after->value <= run->options->tolerance * nadir_min(1, run->first_value - after->value) &&
           nadir_max_norm(run->size, after->x) >= further * nadir_max_norm(run->size, before->x);
}

/* Whether f has fallen for so long, and so far out, that more work would only add digits to the point. */
static bool is_running_away(const nadir_solver *solver, size_t stretch) {
    const double far_out = 1e9;
    const size_t long_stretch = 16 * (size_t)PATIENCE;
    const nadir_run *run = &solver->run;
    return stretch >= long_stretch && !run->facts->bounded_below &&
           nadir_max_norm(run->size, solver->point.x) >
               far_out * nadir_max(1, nadir_max_norm(run->size, solver->origin));
}

static bool persevere(attempt_series *attempts) {
    nadir_solver *solver = attempts->solver;
    for (planned_attempt next = PERSEVERANCE; next.applies(solver) && !is_over(attempts); next.iterations *= 2) {
        if (!make(attempts, &next)) {
            return false;
        }
        if (attempts->ending->status != NADIR_ITERATION_LIMIT) {
            break;
        }
        if (iterations_left(attempts) > 0 && is_crawling_away(solver)) {
            nadir_combine(solver->run.size, solver->point.x, -1, solver->lowest.x, solver->direction);
            nadir_describe_asymptote(solver, solver->direction, attempts->ending->message);
            attempts->ending->status = NADIR_STALLED;
            break;
        }
        if (iterations_left(attempts) > 0 && is_running_away(solver, next.iterations)) {
            nadir_describe_stall(solver, &(nadir_stall){0}, attempts->ending->message);
            attempts->ending->status = NADIR_STALLED;
            break;
        }
    }
    return true;
}

bool nadir_attempt_in_turn(nadir_solver *solver, size_t first_iteration, nadir_ending *ending) {
    nadir_copy(solver->run.size, solver->point.x, solver->origin);
    attempt_series attempts = {.solver = solver, .first_iteration = first_iteration, .ending = ending};
    if (!solver->automatic) {
        return nadir_descend(solver, (nadir_stages){{solver->run.options->method}, 1, 0}, iterations_left(&attempts),
                             ending);
    }
    for (size_t k = 0; k < sizeof ATTEMPTS / sizeof *ATTEMPTS && !is_over(&attempts); k++) {
        if (ATTEMPTS[k].applies(solver) && !make(&attempts, &ATTEMPTS[k])) {
            return false;
        }
    }
    return persevere(&attempts);
}

bool nadir_attempt_all(nadir_solver *solver, nadir_ending *ending) {
    size_t first_iteration = solver->journal->iterations - solver->warm_iterations;
    return nadir_attempt_in_turn(solver, first_iteration, ending) && nadir_look_around(solver, first_iteration, ending);
}
