/* The first point of each phase, and the restarts of a search that has lost its way. */
#include "interior_point/interior.h"
#include "interior_point/predictor.h"
#include "linalg/vector.h"

/* The first barrier parameter: mu_0 of Waechter and Biegler (2006); and an empirical one for a warm start. */
static const double COLD_MU = 0.1, WARM_MU = 1e-6;

/* Next to a point that the verdict has improved on, the barrier term is this share of the gain, lest it lead back. The
 * range is empirical. */
static const double SHARE_OF_GAIN = 1e-2, LEAST_NEARBY_MU = 1e-12, MOST_NEARBY_MU = 1e-3;

/* Relative sizes of a random move, both empirical: one that only parts variables that are equal, and one that must also
 * leave a saddle. */
static const double SMALL_PERTURBATION = 1e-3, LARGE_PERTURBATION = 0.1;

/* The error at which the active set is usually plain to see; and where it is often degenerate. Empirical. */
static const double FIRST_POLISH = 1e-4, FIRST_LINEAR_POLISH = 1e-6;

/* The first step that is tried as a ray: far longer than the way to a solution. */
static const double FIRST_LONG_STEP = 1e3;

enum { FEW_ENTRIES = 12 }; /* Measured: in a programme this small, a guess at once is seldom wrong for long. */

enum { MOST_RESTARTS = 2 }; /* Empirical. */

nadir_step_outcome nadir_interior_enter(nadir_interior *method, nadir_phase phase) {
    method->phase = phase;
    method->idle = 0;
    method->error = nadir_interior_minds_objective(method) ? nadir_interior_error(&method->barrier) : INFINITY;
    const nadir_run *run = method->nlp->run;
    double first = run->facts->degree <= 1 && run->facts->row_degree <= 1 ? FIRST_LINEAR_POLISH : FIRST_POLISH;
    first = method->nlp->convex_quadratic && method->nlp->total <= FEW_ENTRIES ? 1 : first;
    method->polish_error = method->gentle_error = nadir_max(first, run->options->tolerance);
    return NADIR_STEP_TAKEN;
}

void nadir_interior_forget_progress(nadir_interior *method) {
    method->best_error = method->best.value = INFINITY;
    method->past.futile_restorations = 0;
    method->long_step = FIRST_LONG_STEP;
}

bool nadir_interior_choose_units(nadir_interior *method, const nadir_iterate *point, bool convex_quadratic) {
    nadir_interior_forget_progress(method);
    method->nlp->convex_quadratic = convex_quadratic;
    method->warm.has_factor = false;
    return method->warm.has_units = nadir_nlp_scale(method->nlp, point);
}

static nadir_step_outcome search_from(nadir_interior *method, const nadir_iterate *from, double mu,
                                      double perturbation) {
    nadir_sample_read(method->nlp, from, &method->barrier.now);
    nadir_sample_perturb(method->nlp, &method->barrier.now, perturbation);
    /* Rows that leave no interior are a likely cause of a restart. But a runaway counts only if it is feasible. */
    method->nonlinear.relaxes_rows = method->past.restarts > 0 && method->past.rescalings == 0;
    if (nadir_nonlinear_begin(&method->nonlinear, mu) != NADIR_DONE) {
        return nadir_interior_end_stuck(method);
    }
    return method->ignores_objective || method->past.has_conflict ? nadir_interior_begin_restoration(method)
                                                                  : nadir_interior_enter(method, NADIR_FILTER_SEARCH);
}

static nadir_step_outcome search_in_new_units(nadir_interior *method, double mu, double perturbation) {
    return nadir_interior_choose_units(method, method->point, false)
               ? search_from(method, method->point, mu, perturbation)
               : NADIR_STEP_FAILED;
}

nadir_step_outcome nadir_interior_begin(nadir_interior *method) {
    const nadir_nlp *nlp = method->nlp;
    bool ignores_objective = method->ignores_objective;
    if (!nadir_interior_choose_units(method, &method->origin,
                                     ignores_objective ? nlp->linear_rows : nlp->convex && nlp->quadratic)) {
        return NADIR_STEP_FAILED;
    }
    nadir_sample_read(nlp, &method->origin, &method->barrier.now);
    bool predicts = nlp->convex_quadratic || (nlp->convex && !ignores_objective && nlp->far_limits == 0);
    nadir_outcome outcome =
        predicts ? nadir_predictor_begin(&method->barrier, ignores_objective ? 0 : 1) : NADIR_BREAKDOWN;
    if (outcome != NADIR_DONE) {
        return outcome == NADIR_BREAKDOWN ? nadir_interior_begin_search(method) : NADIR_STEP_INTERRUPTED;
    }
    return nadir_interior_enter(method, ignores_objective ? NADIR_LINEAR_FEASIBILITY : NADIR_PREDICTOR_CORRECTOR);
}

nadir_step_outcome nadir_interior_begin_nearby(nadir_interior *method, double gain) {
    if (!nadir_interior_choose_units(method, method->point, false)) {
        return NADIR_STEP_FAILED;
    }
    double mu = SHARE_OF_GAIN * gain / method->nlp->objective_unit / (double)(method->barrier.degree + 1);
    return search_from(method, method->point, nadir_clamp(mu, LEAST_NEARBY_MU, MOST_NEARBY_MU), 0);
}

nadir_step_outcome nadir_interior_begin_search(nadir_interior *method) {
    return search_from(method, &method->origin, COLD_MU, 0);
}

nadir_step_outcome nadir_interior_begin_restoration(nadir_interior *method) {
    nadir_restoration_begin(&method->restoration, &method->barrier);
    return nadir_interior_enter(method, NADIR_RESTORATION);
}

nadir_step_outcome nadir_interior_resume_search(nadir_interior *method) {
    method->past.futile_restorations += method->restoration.first_squares <= NADIR_FEASIBLE * NADIR_FEASIBLE;
    return nadir_nonlinear_resume(&method->nonlinear) == NADIR_DONE ? nadir_interior_enter(method, NADIR_FILTER_SEARCH)
                                                                    : NADIR_STEP_INTERRUPTED;
}

nadir_step_outcome nadir_interior_rescale(nadir_interior *method) {
    method->past.rescalings++;
    nadir_sample_publish(method->nlp, &method->barrier.now, method->point);
    return search_in_new_units(method, COLD_MU, 0);
}

/* Newton's steps keep any symmetry of the start, and so can follow a path of saddles. */
nadir_step_outcome nadir_interior_break_symmetry(nadir_interior *method) {
    method->past.broke_symmetry = true;
    nadir_sample_publish(method->nlp, &method->barrier.now, method->point);
    nadir_interior_forget_progress(method);
    return search_from(method, method->point, COLD_MU, LARGE_PERTURBATION);
}

nadir_step_outcome nadir_interior_stall(nadir_interior *method) {
    nadir_step_outcome outcome = nadir_interior_end_stuck(method);
    if (outcome != NADIR_STEP_STUCK || method->past.restarts++ == MOST_RESTARTS) {
        return outcome;
    }
    nadir_iterate_copy(method->nlp->run, method->point, &method->shown);
    nadir_interior_enter(method, NADIR_RESTART);
    return NADIR_STEP_SETTLED;
}

/* The units were chosen far from here, and some symmetry may be holding the method back. */
nadir_step_outcome nadir_interior_restart(nadir_interior *method) {
    nadir_iterate_copy(method->nlp->run, &method->shown, method->point);
    return method->best_error < NADIR_NEARLY_SOLVED ? search_in_new_units(method, WARM_MU, 0)
                                                    : search_in_new_units(method, COLD_MU, SMALL_PERTURBATION);
}
