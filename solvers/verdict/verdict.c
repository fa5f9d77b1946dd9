/* A point within bounds is optimal when
 *   1. each slope is within the tolerance or within its own rounding noise,
 *   2. Newton's correction is small beside the point, or its gain is lost in rounding, and
 *   3. f is convex, or no better point is found along negative curvature or flat directions. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "verdict/inquiry.h"

/* A correction this many times too large is no last step of convergence. */
static const double FAR_SHORT = 100;

/* Noise excuses a slope only where the curvature says that its zero is near. The rounding of a variable that tends to
 * 0 is that of its size, but only a stuck method gets that excuse. */
static bool is_excused(nadir_verdict *verdict, size_t i, bool stuck) {
    double slope = fabs(verdict->point->gradient[i]), size = verdict->size[i], bend = verdict->curvature->diagonal[i];
    return (stuck && slope <= DBL_EPSILON * size * bend) ||
           (nadir_verdict_is_noise(verdict, i) &&
            slope <= 0.1 * bend * (verdict->scale[i] > 0 ? verdict->scale[i] : 1));
}

/* Test 1. Before there is a Hessian, it is only asked whether that is worth having. */
static bool slopes_vanish(nadir_verdict *verdict, bool has_hessian, bool stuck) {
    const nadir_facts *facts = verdict->run->facts;
    const nadir_iterate *point = verdict->point;
    double tolerance = verdict->run->options->tolerance;
    for (size_t i = 0; i < facts->size && point->optimality > tolerance; i++) {
        double slope = nadir_clamp(point->gradient[i], point->x[i] - facts->upper[i], point->x[i] - facts->lower[i]);
        if (fabs(slope) > tolerance &&
            !(has_hessian ? is_excused(verdict, i, stuck) : nadir_verdict_is_noise(verdict, i))) {
            return false;
        }
    }
    return true;
}

typedef struct {
    double shortfall; /* How many times too large the correction is; at most 1 if it is small. */
    bool only_noise;  /* Wherever it is too large, the slope is noise. */
} correction_size;

/* Leaves, in `direction`, the entries of the correction that are too large. */
static correction_size measure_correction(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    const double *x = verdict->point->x;
    double relative = nadir_min(10 * verdict->run->options->tolerance, 0.01);
    correction_size found = {.only_noise = true};
    for (size_t i = 0; i < facts->size; i++) {
        double move = nadir_clamp(verdict->correction[i], facts->lower[i] - x[i], facts->upper[i] - x[i]);
        double allowed = nadir_max(relative, 4 * DBL_EPSILON) * verdict->size[i];
        bool large = !(fabs(move) <= allowed);
        verdict->direction[i] = large ? move : 0;
        if (large) {
            found.shortfall = nadir_max(found.shortfall, isnan(move) ? INFINITY : fabs(move) / allowed);
            found.only_noise = found.only_noise && nadir_verdict_is_noise(verdict, i);
        }
    }
    return found;
}

static double predicted_gain(const nadir_verdict *verdict) {
    return -nadir_dot(verdict->run->size, verdict->point->gradient, verdict->correction) / 2;
}

/* Test 2. */
static bool correction_vanishes(nadir_verdict *verdict, bool stuck, nadir_judgement *judgement) {
    correction_size size = measure_correction(verdict);
    bool drifts = stuck || size.shortfall >= 0.9 * verdict->last_shortfall;
    judgement->shortfall = verdict->last_shortfall = size.shortfall;
    if (size.shortfall <= 1) {
        return true;
    }
    if (size.shortfall > FAR_SHORT && !size.only_noise) {
        nadir_course course = nadir_follow_ray(verdict->run, verdict->point, verdict->direction, &verdict->trial);
        if (course != NADIR_COURSE_TURNS) {
            judgement->finding = course == NADIR_COURSE_FALLS ? NADIR_FOUND_UNBOUNDED : NADIR_FOUND_ASYMPTOTE;
            judgement->direction = verdict->direction;
            return false;
        }
    }
    /* Where f has all but vanished, a variable that no longer matters can drift for ever. */
    if (drifts && fabs(predicted_gain(verdict)) <= verdict->least_gain) {
        return true;
    }
    if (!size.only_noise && !stuck) {
        return false;
    }
    if (nadir_probe_correction(verdict)) {
        judgement->better = verdict->better;
        return false;
    }
    return size.only_noise || predicted_gain(verdict) <= nadir_verdict_noise(verdict);
}

/* Cancellation in a fit's Hessian can hide a long valley that the Jacobian still shows. */
static bool needs_second_opinion(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    return facts->residuals > 0 && facts->degree > 2 && verdict->curvature->form == NADIR_FORM_DENSE &&
           (verdict->curvature->ill_conditioned || verdict->shift > 0);
}

/* Far from a narrow well, a smooth function underflows to a constant in every direction. */
static bool is_lost(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    return facts->degree == NADIR_NOT_POLYNOMIAL && facts->kinks == 0 && verdict->lines > 0 &&
           verdict->level_lines == verdict->lines && nadir_max_norm(facts->size, verdict->curvature->diagonal) == 0;
}

/* A sum of squares that Newton's step would bring to about 0 can have no better point next to it. */
static bool is_root(nadir_verdict *verdict) {
    const nadir_run *run = verdict->run;
    double value = verdict->point->value;
    return run->facts->residuals > 0 && verdict->point->optimality <= run->options->tolerance &&
           (value > 0 || !verdict->has_flat_variable) && value <= 4 * predicted_gain(verdict) + verdict->least_gain;
}

/* Convexity makes a stationary point a minimum, unless it only seems stationary: f may have underflowed, or be so far
 * down an endless trough that rounding hides the slope along it. */
static bool convexity_suffices(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    if (facts->degree == NADIR_NOT_POLYNOMIAL && (verdict->point->optimality == 0 || verdict->has_flat_variable)) {
        return false;
    }
    const nadir_curvature *curvature = verdict->curvature;
    bool dominant = curvature->proved_definite && !verdict->factored;
    bool well_factored = curvature->form == NADIR_FORM_DENSE && verdict->shift == 0 && !curvature->ill_conditioned;
    return facts->bounded_below || dominant || well_factored;
}

/* The first proof of convexity may use the factor's room, which must then be restored. */
static bool is_convex(nadir_verdict *verdict) {
    size_t evaluations = verdict->run->hessians, factorisations = verdict->curvature->factorisations;
    bool convex = nadir_objective_is_convex(verdict->run);
    if (evaluations != verdict->run->hessians || factorisations != verdict->curvature->factorisations) {
        nadir_curvature_hold(verdict->curvature, verdict->held);
        nadir_verdict_correct(verdict, NADIR_EXACT_HESSIAN);
    }
    return convex;
}

/* Down an endless valley, a fit's terms grow and cancel until their rounding excuses any slope. */
static bool is_swamped(nadir_verdict *verdict) {
    const nadir_iterate *point = verdict->point;
    return point->optimality > verdict->run->options->tolerance &&
           nadir_verdict_noise(verdict) > 1e-10 * point->value && point->value > 100 * verdict->noise;
}

/* Terms that cancel can round a real slope to exactly 0, and without curvature nothing else tells. */
static bool hides_a_slope(nadir_verdict *verdict) {
    for (size_t i = 0; i < verdict->run->size && verdict->has_flat_variable; i++) {
        if (!verdict->held[i] && verdict->curvature->diagonal[i] == 0 && nadir_verdict_noise(verdict) > 0 &&
            verdict->gradient_noise[i] > verdict->run->options->tolerance) {
            return true;
        }
    }
    return false;
}

static bool jacobian_leads_on(nadir_verdict *verdict) {
    nadir_curvature_hold(verdict->curvature, verdict->held);
    return nadir_curvature_use_orthogonal(verdict->curvature, NADIR_MOST_ORTHOGONAL) &&
           nadir_verdict_correct(verdict, NADIR_GAUSS_NEWTON) == NADIR_DONE &&
           measure_correction(verdict).shortfall > FAR_SHORT && nadir_probe_correction(verdict);
}

/* Test 3. */
static bool nothing_is_better(nadir_verdict *verdict, bool convex, nadir_judgement *judgement) {
    bool doubtful = !convex && needs_second_opinion(verdict), root = is_root(verdict);
    if (judgement->shortfall <= 1) { /* A point that has only converged a little further is not a better one. */
        verdict->least_gain += 4 * fabs(predicted_gain(verdict));
    }
    if (!(convex && convexity_suffices(verdict)) && !root && nadir_probe_neighbourhood(verdict)) {
        judgement->finding = convex ? NADIR_FOUND_NOTHING : NADIR_FOUND_SADDLE;
        judgement->better = verdict->better;
    } else if (verdict->plateau || is_lost(verdict)) {
        judgement->finding = NADIR_FOUND_ASYMPTOTE;
        judgement->direction = verdict->plateau;
    } else if (doubtful && jacobian_leads_on(verdict)) {
        judgement->better = verdict->better;
    } else {
        return !verdict->at_pole && !hides_a_slope(verdict) && !(doubtful && is_swamped(verdict));
    }
    return false;
}

static void examine(nadir_verdict *verdict, bool stuck, nadir_judgement *judgement) {
    if (!stuck && !slopes_vanish(verdict, false, stuck)) {
        return;
    }
    nadir_verdict_survey(verdict);
    if (nadir_budget_is_spent(verdict->run->budget) || !slopes_vanish(verdict, true, stuck) ||
        nadir_verdict_correct(verdict, NADIR_EXACT_HESSIAN) != NADIR_DONE) {
        return;
    }
    if (!correction_vanishes(verdict, stuck, judgement)) {
        if (stuck && judgement->finding == NADIR_FOUND_NOTHING && !judgement->better &&
            nadir_probe_neighbourhood(verdict)) {
            judgement->better = verdict->better;
        }
        return;
    }
    if (nadir_probe_bounds(verdict, judgement)) {
        return;
    }
    bool convex = is_convex(verdict);
    if (nothing_is_better(verdict, convex, judgement)) {
        verdict->last_shortfall = INFINITY;
        judgement->finding = NADIR_FOUND_OPTIMAL;
        judgement->global = convex;
        judgement->direction =
            judgement->shortfall <= 1 && verdict->curvature->kind != NADIR_GAUSS_NEWTON ? verdict->correction : NULL;
        judgement->at_precision = verdict->point->optimality > verdict->run->options->tolerance;
    }
}

nadir_judgement nadir_verdict_judge(nadir_verdict *verdict, const nadir_iterate *point, bool stuck) {
    nadir_judgement judgement = {.finding = NADIR_FOUND_NOTHING};
    verdict->point = point;
    verdict->seed = 0;
    verdict->noise = NAN;
    verdict->curves_down = verdict->corrects = verdict->at_pole = false;
    verdict->plateau = NULL;
    verdict->lines = verdict->level_lines = 0;
    examine(verdict, stuck, &judgement);
    /* A test that was cut short has proved nothing. */
    if (nadir_run_has_failed(verdict->run)) {
        judgement.finding = NADIR_FOUND_FAILURE;
    } else if (nadir_budget_is_spent(verdict->run->budget)) {
        judgement.finding = NADIR_FOUND_NO_TIME;
    }
    return judgement;
}
