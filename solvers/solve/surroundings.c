/* The verdict's poll of the points around a local optimum. It is made on the user's own model, whatever form or piece
 * the optimum was found on. */
#include "linalg/vector.h"
#include "solve/solver.h"

static bool has_pieces(const nadir_solver *solver) {
    return nadir_model_facts(solver->shown)->kinks > 0 || nadir_model_lifting(solver->shown)->has_products;
}

/* `poller` is on the user's model, and may be the solver itself. The verdict may alter the point, so it gets a copy. */
static double poll(nadir_solver *poller, nadir_solver *solver, nadir_surroundings known) {
    nadir_iterate *point = nadir_solver_iterate(poller, &poller->spare);
    if (!point || !nadir_solver_verdict(poller)) {
        return 0;
    }
    nadir_iterate_copy(&poller->run, &solver->point, point);
    nadir_judgement judgement = nadir_judge_surroundings(poller->verdict, point, known);
    if (judgement.finding != NADIR_FOUND_SADDLE) {
        return 0;
    }
    nadir_copy(solver->run.size, solver->point.x, solver->origin);
    nadir_copy(poller->run.size, judgement.better, solver->origin);
    return judgement.gain;
}

static double poll_beside(nadir_solver *solver, nadir_surroundings known) {
    nadir_arena arena = {.budget = solver->run.budget};
    nadir_solver poller = nadir_solver_beside(solver, &arena);
    double gain = 0;
    if (nadir_solver_set_up(&poller, solver->shown, nadir_model_facts(solver->shown))) {
        nadir_copy(poller.run.size, solver->run.largest, poller.run.largest);
        poller.run.first_value = solver->run.first_value;
        gain = poll(&poller, solver, known);
    }
    nadir_run_add_counts(&solver->run, &poller.run);
    return nadir_arena_finish_scratch(&arena, solver->run.arena) ? gain : 0;
}

/* What a better point gains, or 0 if none is found. It is left in `origin`. */
static double find_better(nadir_solver *solver, const nadir_ending *ending) {
    nadir_surroundings known = has_pieces(solver) ? NADIR_OBSCURE : ending->surroundings;
    if (ending->status != NADIR_OPTIMAL || ending->global || known == NADIR_SETTLED || !solver->automatic ||
        solver->is_fallback || !nadir_can_afford_poll(nadir_model_facts(solver->shown))) {
        return 0;
    }
    return solver->run.model == solver->shown ? poll(solver, solver, known) : poll_beside(solver, known);
}

/* Moving to another start counts as an iteration, so that no two events share a number. */
bool nadir_look_around(nadir_solver *solver, size_t first_iteration, nadir_ending *ending) {
    const int most_rounds = 8; /* A method may only come back to the same point. */
    double gain = 0;
    for (int round = 0; (gain = find_better(solver, ending)) > 0; round++) {
        if (solver->journal->iterations - first_iteration >= solver->max_iterations) {
            ending->status = NADIR_ITERATION_LIMIT;
            nadir_describe_stop(solver, ending->status, ending->message);
        } else if (round == most_rounds) {
            ending->status = NADIR_STALLED;
            nadir_describe_stall(solver, &(nadir_stall){0}, ending->message);
        } else {
            nadir_copy(solver->run.size, solver->origin, solver->point.x);
            solver->journal->iterations++;
            solver->first_gain = gain;
            bool done = nadir_attempt_in_turn(solver, first_iteration, ending);
            solver->first_gain = 0;
            if (!done) {
                return false;
            }
        }
    }
    return !nadir_run_is_broken(&solver->run);
}
