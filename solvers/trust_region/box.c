/* A step within bounds, after Lin and More (Newton's method for large bound-constrained optimization problems, 1999).
 * A search along the projected gradient finds a face of the box. The subproblem is then solved on that face, and again
 * on a smaller one whenever its solution crosses a bound. Every move decreases the quadratic model q. */
#include <math.h>

#include "linalg/vector.h"
#include "trust_region/subproblem.h"

enum { MOST_FACES = 10, MOST_BACKTRACKS = 30 };

struct nadir_box_search {
    nadir_run *run;
    nadir_subproblem *problem;
    double *y;     /* The best point so far. */
    double *slope; /* Of q there. */
    double *free_slope, *direction, *candidate, *move, *product;
    bool *held;
};

nadir_box_search *nadir_box_search_create(nadir_run *run) {
    nadir_box_search *search = NADIR_TAKE(run->arena, nadir_box_search, 1);
    if (search) {
        *search = (nadir_box_search){.run = run,
                                     .slope = NADIR_TAKE(run->arena, double, run->size),
                                     .free_slope = NADIR_TAKE(run->arena, double, run->size),
                                     .direction = NADIR_TAKE(run->arena, double, run->size),
                                     .candidate = NADIR_TAKE(run->arena, double, run->size),
                                     .move = NADIR_TAKE(run->arena, double, run->size),
                                     .product = NADIR_TAKE(run->arena, double, run->size),
                                     .held = NADIR_TAKE(run->arena, bool, run->size)};
    }
    return search;
}

/* A length along the direction that just carries y onto its first bound. */
static double first_breakpoint(const nadir_box_search *search) {
    const nadir_facts *facts = search->run->facts;
    double first = INFINITY;
    for (size_t i = 0; i < facts->size; i++) {
        double d = search->direction[i], room = (d < 0 ? facts->lower[i] : facts->upper[i]) - search->y[i];
        if (fabs(room) < first * fabs(d)) {
            first = room / d;
        }
    }
    return first * (1 + 1e-14);
}

/* The change of q from y to the projection of y + length * direction, or 0 unless it is a sufficient decrease. */
static double try_length(nadir_box_search *search, double length) {
    size_t n = search->run->size;
    nadir_run_move(search->run, search->y, length, search->direction, search->candidate);
    nadir_combine(n, search->candidate, -1, search->y, search->move);
    nadir_curvature_multiply(search->problem->curvature, search->move, search->product);
    double linear = nadir_dot(n, search->slope, search->move);
    double change = linear + nadir_dot(n, search->move, search->product) / 2;
    return change <= 0.01 * nadir_min(linear, 0) ? change : 0;
}

static void accept(nadir_box_search *search) {
    nadir_copy(search->run->size, search->candidate, search->y);
    nadir_add_scaled(search->run->size, 1, search->product, search->slope);
}

/* Moves y along the projected direction, by `length` at most. True if that has met a bound. */
static bool search_projected(nadir_box_search *search, double length) {
    double breakpoint = first_breakpoint(search);
    for (int count = 0; !(try_length(search, length) < 0); count++) {
        if (length <= breakpoint || nadir_budget_is_spent(search->run->budget)) {
            return false;
        }
        length = count < MOST_BACKTRACKS ? nadir_max(length / 3, breakpoint) : breakpoint;
    }
    accept(search);
    return length >= breakpoint;
}

static void pose(nadir_box_search *search, const double *slope) {
    nadir_curvature_hold(search->problem->curvature, search->held);
    nadir_copy(search->run->size, slope, search->free_slope);
    nadir_curvature_mask(search->problem->curvature, search->free_slope);
    search->problem->gradient = search->free_slope;
}

/* Writes the direction from y to the solution on its face. */
static nadir_outcome solve_on_face(nadir_box_search *search, nadir_subproblem_solver *solve, const double *x,
                                   double radius) {
    nadir_subproblem *problem = search->problem;
    size_t n = search->run->size;
    double *taken = search->move;
    nadir_combine(n, search->y, -1, x, taken);
    double distance = nadir_subproblem_norm(problem, taken);
    if (distance <= 0.1 * radius) {
        pose(search, search->slope);
        problem->radius = radius - distance;
        return solve(problem, search->direction);
    }
    /* Little room is left around y, so the free variables begin again from x. */
    nadir_zero_where(n, search->held, taken);
    nadir_curvature_multiply(problem->curvature, taken, search->product);
    nadir_combine(n, search->slope, -1, search->product, search->product);
    pose(search, search->product);
    double undone = nadir_subproblem_norm(problem, taken);
    problem->radius = sqrt(nadir_max(radius * radius - distance * distance, 0) + undone * undone);
    if (!(problem->radius > 0)) {
        return NADIR_BREAKDOWN;
    }
    nadir_outcome outcome = solve(problem, search->direction);
    nadir_add_scaled(n, -1, taken, search->direction);
    return outcome;
}

nadir_outcome nadir_step_within_bounds(nadir_box_search *search, nadir_subproblem *problem,
                                       nadir_subproblem_solver *solve, const nadir_iterate *point, double *trial) {
    const nadir_facts *facts = search->run->facts;
    size_t n = facts->size;
    search->problem = problem;
    search->y = trial;
    nadir_copy(n, point->x, trial);
    nadir_copy(n, point->gradient, search->slope);
    for (size_t i = 0; i < n; i++) {
        search->held[i] = nadir_is_held(facts, i, point->x[i], point->gradient[i]);
    }
    pose(search, search->slope);
    search_projected(search, nadir_cauchy_length(problem, search->direction));

    double radius = problem->radius;
    nadir_outcome outcome = NADIR_DONE;
    for (int face = 0; face < MOST_FACES; face++) {
        size_t free_count = n;
        for (size_t i = 0; i < n; i++) {
            search->held[i] = (trial[i] == facts->lower[i]) | (trial[i] == facts->upper[i]);
            free_count -= search->held[i];
        }
        if (free_count == 0 || (outcome = solve_on_face(search, solve, point->x, radius)) != NADIR_DONE ||
            !search_projected(search, 1)) {
            break;
        }
    }
    problem->radius = radius;
    return outcome == NADIR_INTERRUPTED ? outcome : NADIR_DONE;
}
