/* A convex quadratic or linear programme is first solved in the smaller form that presolve leaves. The answer is then
 * put to the verdict on the problem itself. Anything but a confirmed optimum is left to the attempts that follow. */
#include <math.h>

#include "core/budget.h"
#include "curvature/convexity.h"
#include "curvature/kkt.h"
#include "linalg/vector.h"
#include "presolve/presolve.h"
#include "solve/solver.h"

/* Measured: the size below which compiling the smaller form costs more than it saves; and the share of the lines and
 * entries that must go. */
enum { LEAST_LINES = 100 };
static const double LEAST_SAVING = 0.08;

enum { MOST_ITERATIONS = 100 }; /* Few programmes with an optimum take half as many. */

typedef struct {
    nadir_solver *whole;
    nadir_arena arena;
    const nadir_sparse *hessian; /* NULL for a linear programme. */
    nadir_reduction reduction;
    size_t first_iteration;
} presolving;

bool nadir_suits_presolve(nadir_solver *solver) {
    nadir_run *run = &solver->run;
    return nadir_has_smooth_rows(solver) && !solver->is_fallback && !run->options->warm.keep &&
           run->size + run->rows >= LEAST_LINES && nadir_is_quadratic_program(run->facts) &&
           run->facts->cone_count == 0 && !run->facts->curved_sums;
}

/* ---- There ---- */

static void mark_curved(const nadir_sparse *hessian, bool *curved) {
    for (size_t j = 0; hessian && j < hessian->rows; j++) {
        for (nadir_index p = hessian->starts[j]; p < hessian->starts[j + 1]; p++) {
            curved[j] |= hessian->values[p] != 0;
            curved[hessian->indices[p]] |= hessian->values[p] != 0;
        }
    }
}

/* From the derivatives at 0. */
static bool read_programme(presolving *state, nadir_programme *programme) {
    nadir_run *run = &state->whole->run;
    const nadir_facts *facts = run->facts;
    size_t n = run->size;
    double *zero = NADIR_ZEROED(&state->arena, double, n), *constants = NADIR_TAKE(&state->arena, double, run->rows);
    bool *curved = NADIR_ZEROED(&state->arena, bool, n);
    *programme = (nadir_programme){.costs = NADIR_TAKE(&state->arena, double, n),
                                   .lower = NADIR_TAKE(&state->arena, double, n + run->rows),
                                   .upper = NADIR_TAKE(&state->arena, double, n + run->rows),
                                   .curved = curved};
    if (state->arena.failed ||
        !(facts->degree > 1 ? nadir_kkt_prepare(run) : nadir_run_prepare(run, NADIR_NEED_JACOBIAN))) {
        return false;
    }
    programme->matrix = *nadir_model_jacobian(run->model, zero);
    nadir_model_gradient(run->model, zero, programme->costs);
    nadir_model_rows(run->model, zero, constants);
    nadir_copy(n, facts->lower, programme->lower);
    nadir_copy(n, facts->upper, programme->upper);
    nadir_combine(run->rows, facts->row_lower, -1, constants, programme->lower + n);
    nadir_combine(run->rows, facts->row_upper, -1, constants, programme->upper + n);
    if (facts->degree > 1) {
        nadir_run_hessian(run, zero, NULL, NADIR_EXACT_HESSIAN);
        state->hessian = nadir_model_hessian_sparse(run->model);
        mark_curved(state->hessian, curved);
    }
    return nadir_all_finite(n, programme->costs) && nadir_all_finite(run->rows, constants) &&
           nadir_all_finite(nadir_sparse_count(&programme->matrix), programme->matrix.values);
}

static double bulk_of(const nadir_sparse *matrix, const nadir_sparse *hessian) {
    const double line = 4; /* Measured: what one costs an iteration, in entries. */
    return line * (double)(matrix->rows + matrix->columns) +
           (double)(nadir_sparse_count(matrix) + (hessian ? nadir_sparse_count(hessian) : 0));
}

static bool reduces_enough(presolving *state) {
    nadir_run *run = &state->whole->run;
    nadir_programme programme;
    if (!read_programme(state, &programme) || nadir_presolve_prospect(&programme) < LEAST_SAVING ||
        !nadir_objective_is_nearly_convex(run) || run->convex_only_on_rows ||
        !nadir_presolve(&programme, &state->reduction, &state->arena)) {
        return false;
    }
    const nadir_sparse *left = &state->reduction.left.matrix;
    return left->rows > 0 &&
           bulk_of(left, state->hessian) <= (1 - LEAST_SAVING) * bulk_of(&programme.matrix, state->hessian);
}

/* `numbers` renumbers both the rows and the columns, unless it is NULL. */
static nadir_matrix triplets_of(const nadir_sparse *matrix, const nadir_index *numbers, nadir_arena *arena) {
    size_t room = nadir_sparse_count(matrix), count = 0;
    nadir_index *rows = NADIR_TAKE(arena, nadir_index, room), *columns = NADIR_TAKE(arena, nadir_index, room);
    double *values = NADIR_TAKE(arena, double, room);
    for (size_t i = 0; i < matrix->rows && !arena->failed; i++) {
        for (nadir_index p = matrix->starts[i]; p < matrix->starts[i + 1]; p++) {
            rows[count] = numbers ? numbers[i] : (nadir_index)i;
            columns[count] = numbers ? numbers[matrix->indices[p]] : matrix->indices[p];
            values[count] = matrix->values[p];
            count += values[count] != 0;
        }
    }
    return (nadir_matrix){matrix->rows, matrix->columns, values, true, count, rows, columns};
}

/* A model borrows its problem. */
typedef struct {
    nadir_problem problem;
    nadir_quadratic objective;
    nadir_variable variable;
    nadir_constraint constraint;
} smaller_problem;

static nadir_model *compile_smaller(presolving *state, smaller_problem *smaller, nadir_error *error) {
    const nadir_programme *left = &state->reduction.left;
    size_t n = left->matrix.columns, rows = left->matrix.rows;
    double *start = NADIR_TAKE(&state->arena, double, n);
    *smaller = (smaller_problem){{.quadratic = &smaller->objective,
                                  .variables = &smaller->variable,
                                  .variable_count = 1,
                                  .constraints = &smaller->constraint,
                                  .constraint_count = 1},
                                 {.c = {left->costs, n}},
                                 {"x", {1, n, 1}, start, left->lower, left->upper, NADIR_CONTINUOUS},
                                 {.a = triplets_of(&left->matrix, NULL, &state->arena),
                                  .lower = {left->lower + n, rows},
                                  .upper = {left->upper + n, rows}}};
    if (state->hessian) {
        smaller->objective.q = triplets_of(state->hessian, state->reduction.columns, &state->arena);
        smaller->objective.q.rows = smaller->objective.q.columns = n;
        smaller->objective.triangle = NADIR_TRIANGLE_LOWER;
    }
    for (size_t j = 0; start && j < state->whole->run.size; j++) {
        nadir_index k = state->reduction.columns[j];
        if (k >= 0) {
            start[k] = nadir_clamp(state->whole->origin[j], left->lower[k], left->upper[k]);
        }
    }
    return state->arena.failed ? NULL : nadir_model_create(&smaller->problem, state->arena.budget, error);
}

/* ---- And back ---- */

/* The point is wanted after a time limit too. */
static void restore_point(presolving *state, const double *left) {
    nadir_solver *whole = state->whole;
    const nadir_facts *facts = whole->run.facts;
    nadir_restore_point(&state->reduction, left, whole->point.x);
    for (size_t j = 0; j < facts->size; j++) {
        whole->point.x[j] = nadir_clamp(whole->point.x[j], facts->lower[j], facts->upper[j]);
    }
    nadir_budget limited = nadir_budget_suspend(whole->run.budget);
    nadir_iterate_evaluate(&whole->run, &whole->point);
    nadir_model_rows(whole->run.model, whole->point.x, whole->point.rows);
    nadir_budget_resume(whole->run.budget, &limited);
    whole->point.infeasibility = nadir_violation(facts, whole->point.rows);
}

/* The first event is of the user's own start. */
static void relay_progress(void *context, const nadir_progress *progress) {
    presolving *state = context;
    nadir_solver *whole = state->whole;
    if (progress->iteration > 0) {
        restore_point(state, progress->point);
        whole->point.optimality = progress->optimality;
    }
    whole->journal->iterations = state->first_iteration + progress->iteration;
    nadir_note_progress(
        whole,
        &(nadir_step_report){
            .step_norm = progress->step_norm, .step_size = progress->step_size, .radius = NAN, .ratio = NAN},
        progress->accepted);
}

static void restore_answer(presolving *state, const nadir_solver *part) {
    nadir_run *run = &state->whole->run;
    nadir_iterate *point = &state->whole->point;
    restore_point(state, part->point.x);
    nadir_restore_duals(&state->reduction, (nadir_duals){part->point.multipliers, part->point.lagrangian_gradient},
                        (nadir_duals){point->multipliers, point->lagrangian_gradient});
    nadir_iterate_measure(run, point);
    nadir_fill(run->size, nadir_min(1, nadir_max_norm(part->run.size, part->run.largest)), run->largest);
}

/* A failure of the smaller solve, as for memory, is its own. */
static void solve_smaller(presolving *state, size_t limit, nadir_ending *ending) {
    nadir_solver *whole = state->whole;
    nadir_error error = {0};
    smaller_problem smaller;
    nadir_options options = {.tolerance = whole->run.options->tolerance,
                             .on_progress = whole->run.options->on_progress ? relay_progress : NULL,
                             .progress_context = state,
                             .progress_every = 1};
    nadir_solver part = {
        .run = {.options = &options, .budget = state->arena.budget, .arena = &state->arena, .error = &error},
        .shown = compile_smaller(state, &smaller, &error),
        .automatic = true,
        .max_iterations = limit,
        .journal = &(nadir_journal){.latest_sent = true}};
    if (part.shown && nadir_solver_set_up(&part, part.shown, nadir_model_facts(part.shown))) {
        part.run.convexity_tested = part.run.nearly_convex = true;
        nadir_copy(part.run.size, part.point.x, part.origin);
        if (nadir_descend(&part, (nadir_stages){{NADIR_INTERIOR_POINT}, 1, 0}, limit, ending) &&
            ending->status != NADIR_UNDEFINED) {
            nadir_move_to_vertex(&part, ending);
            restore_answer(state, &part);
        } else {
            ending->status = NADIR_UNDEFINED;
        }
    }
    whole->journal->iterations = state->first_iteration + part.journal->iterations;
    nadir_run_add_counts(&whole->run, &part.run);
    nadir_model_destroy(part.shown);
}

static void stop(nadir_solver *solver, nadir_status status, nadir_ending *ending) {
    ending->status = status;
    nadir_describe_stop(solver, status, ending->message);
    nadir_flush_progress(solver);
}

/* Moving to another start counts as an iteration, so that no two events share a number. */
static void conclude(nadir_solver *solver, bool began, size_t iterations_left, nadir_ending *ending) {
    if (ending->status == NADIR_OPTIMAL && nadir_rule_on_answer(solver, iterations_left, ending)) {
        nadir_flush_progress(solver);
    } else if (nadir_budget_is_spent(solver->run.budget)) {
        stop(solver, nadir_budget_is_cancelled(solver->run.budget) ? NADIR_CANCELLED : NADIR_TIME_LIMIT, ending);
    } else if (ending->status != NADIR_UNDEFINED && iterations_left == 0) {
        stop(solver, NADIR_ITERATION_LIMIT, ending);
    } else {
        ending->status = NADIR_UNDEFINED;
        nadir_copy(solver->run.size, solver->origin, solver->point.x);
        solver->journal->iterations += began;
    }
}

bool nadir_attempt_presolved(nadir_solver *solver, size_t limit, nadir_ending *ending) {
    presolving state = {solver, {.budget = solver->run.budget}, .first_iteration = solver->journal->iterations};
    *ending = (nadir_ending){NADIR_UNDEFINED, .method = NADIR_INTERIOR_POINT};
    bool begins = nadir_settle_start(solver, false) && reduces_enough(&state);
    if (begins) {
        nadir_iterate_measure(&solver->run, &solver->point);
        solver->run.first_value = nadir_max(solver->run.first_value, solver->point.value);
        solve_smaller(&state, limit < MOST_ITERATIONS ? limit : MOST_ITERATIONS, ending);
    }
    nadir_arena_clear(&state.arena);
    size_t used = solver->journal->iterations - state.first_iteration;
    conclude(solver, begins, used < limit ? limit - used : 0, ending);
    return !nadir_run_is_broken(&solver->run);
}
