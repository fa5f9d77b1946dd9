/* A linear programme's answer is a vertex. */
#include <math.h>

#include "linalg/vector.h"
#include "simplex/crossover.h"
#include "solve/solver.h"

/* Times the answer's size. A vertex beyond lies on a limit that was meant as none, and rounding would swamp it. */
static const double FURTHEST = 1e7;

static double distance_between(size_t size, const double *a, const double *b) {
    double distance = 0;
    for (size_t j = 0; j < size; j++) {
        distance = nadir_max(fabs(a[j] - b[j]) / (1 + fabs(a[j])), distance);
    }
    return distance;
}

void nadir_move_to_vertex(nadir_solver *solver, nadir_ending *ending) {
    nadir_run *run = &solver->run;
    if (ending->status != NADIR_OPTIMAL || ending->at_vertex ||
        !nadir_is_linear_programme(nadir_model_facts(solver->shown)) || !nadir_solver_iterate(solver, &solver->spare)) {
        return;
    }
    nadir_iterate *vertex = &solver->spare;
    nadir_iterate_copy(run, &solver->point, vertex);
    bool found = nadir_find_vertex(run, &solver->point, vertex) &&
                 distance_between(run->size, solver->point.x, vertex->x) <= FURTHEST;
    double distance = found ? distance_between(run->size, vertex->x, solver->point.x) : INFINITY;
    if (distance == 0) {
        ending->at_vertex = true;
        return;
    }
    if (found && nadir_judge_point(solver->verdict, vertex, NADIR_AT_REST).finding == NADIR_FOUND_OPTIMAL) {
        nadir_iterate_swap(vertex, &solver->point);
        ending->at_vertex = true;
        solver->journal->iterations++;
        nadir_note_progress(solver, NULL, true);
        nadir_flush_progress(solver);
    } else if (distance > sqrt(run->options->tolerance)) {
        nadir_append_message(ending->message, " It may not be a vertex.");
    }
}
