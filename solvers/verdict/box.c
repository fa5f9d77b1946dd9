/* A point at which only bounds are active is optimal when
 *   1. each slope is within the tolerance or within its own rounding noise,
 *   2. Newton's correction is small beside the point, or its gain is lost in rounding, and
 *   3. f is convex, or no better point is found along negative curvature or flat directions. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "verdict/inquiry.h"

/* The zero of a slope is near if it lies within this share of the variable's scale. */
static const double NEAR_ZERO = 0.1;

/* A correction that keeps this share of its length from one judgement to the next is not converging. */
static const double NOT_CONVERGING = 0.9;

/* Noise excuses a slope only where the curvature says that its zero is near. The rounding of a variable that tends to
 * 0 is that of its size, but only a stuck method gets that excuse. */
static bool is_excused(nadir_verdict *verdict, size_t i, bool stuck) {
    double slope = fabs(verdict->point->gradient[i]), size = verdict->size[i],
           bend = verdict->box.curvature->diagonal[i];
    return (stuck && slope <= DBL_EPSILON * size * bend) ||
           (nadir_verdict_is_noise(verdict, i) &&
            slope <= NEAR_ZERO * bend * (verdict->scale[i] > 0 ? verdict->scale[i] : 1));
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

static double predicted_gain(const nadir_verdict *verdict) {
    return -nadir_dot(verdict->run->size, verdict->point->gradient, verdict->correction) / 2;
}

/* Whether the slope is noise wherever the correction is too long. */
static bool is_only_noise(nadir_verdict *verdict) {
    for (size_t i = 0; i < verdict->run->size; i++) {
        if (verdict->direction[i] != 0 && !nadir_verdict_is_noise(verdict, i)) {
            return false;
        }
    }
    return true;
}

/* Test 2. */
static bool correction_vanishes(nadir_verdict *verdict, bool stuck) {
    double shortfall = verdict->judgement.shortfall;
    bool drifts = stuck || shortfall >= NOT_CONVERGING * verdict->box.last_shortfall;
    verdict->box.last_shortfall = shortfall;
    if (shortfall <= 1) {
        return true;
    }
    bool only_noise = is_only_noise(verdict);
    if (shortfall > NADIR_FAR_SHORT && !only_noise && nadir_verdict_follows_ray(verdict, verdict->direction, true)) {
        return false;
    }
    /* Where f has all but vanished, a variable that no longer matters can drift for ever. */
    if (drifts && fabs(predicted_gain(verdict)) <= verdict->least_gain) {
        return true;
    }
    return (only_noise || stuck) && !nadir_probe_correction(verdict) &&
           (only_noise || predicted_gain(verdict) <= nadir_verdict_noise(verdict));
}

/* Cancellation in a fit's Hessian can hide a long valley. */
static bool is_ill_conditioned_fit(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    return facts->residuals > 0 && facts->degree > 2 && verdict->box.curvature->form == NADIR_FORM_DENSE &&
           (verdict->box.curvature->ill_conditioned || verdict->box.shift > 0);
}

/* Far from a narrow well, a smooth function underflows to a constant in every direction. */
static bool is_level_all_around(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    return facts->degree == NADIR_NOT_POLYNOMIAL && facts->kinks == 0 && verdict->lines > 0 &&
           verdict->level_lines == verdict->lines && nadir_max_norm(facts->size, verdict->box.curvature->diagonal) == 0;
}

/* A sum of squares that Newton's step would bring to about 0 can have no better point next to it. */
static bool is_root(nadir_verdict *verdict) {
    const nadir_run *run = verdict->run;
    double value = verdict->point->value;
    return run->facts->residuals > 0 && verdict->point->optimality <= run->options->tolerance &&
           (value > 0 || !verdict->box.has_flat_variable) &&
           value <= NADIR_GAIN_MARGIN * predicted_gain(verdict) + verdict->least_gain;
}

static bool is_singular(const nadir_verdict *verdict) {
    return verdict->box.curvature->ill_conditioned || verdict->box.shift > 0 || verdict->box.has_flat_variable;
}

/* Convexity makes a stationary point a minimum, unless it only seems stationary: f may have underflowed, or be so far
 * down an endless trough that rounding hides the slope along it. */
static bool convexity_suffices(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    if (facts->degree == NADIR_NOT_POLYNOMIAL && (verdict->point->optimality == 0 || verdict->box.has_flat_variable)) {
        return false;
    }
    const nadir_curvature *curvature = verdict->box.curvature;
    bool dominant = curvature->proved_definite && !verdict->box.factored;
    bool well_factored = curvature->form == NADIR_FORM_DENSE && verdict->box.shift == 0 && !curvature->ill_conditioned;
    return facts->bounded_below || dominant || well_factored;
}

/* The first proof of convexity may use the factor's room, which must then be restored. */
static bool is_convex(nadir_verdict *verdict) {
    size_t evaluations = verdict->run->hessians, factorisations = verdict->box.curvature->factorisations;
    bool convex = nadir_verdict_is_convex(verdict);
    if (evaluations != verdict->run->hessians || factorisations != verdict->box.curvature->factorisations) {
        nadir_curvature_hold(verdict->box.curvature, verdict->held);
        nadir_box_correct(verdict);
    }
    return convex;
}

/* Down an endless valley, or in raw units, a fit's terms grow and cancel until their rounding excuses any slope. A
 * linear fit is then still solved, as long as the rounding leaves the value some digits. */
static bool noise_dominates(nadir_verdict *verdict, bool doubtful) {
    const double digits_in_a_valley = 1e-10, digits = 1e-4, of_the_descent = 1e-14;
    const nadir_run *run = verdict->run;
    double value = fabs(verdict->point->value);
    if (doubtful && verdict->point->optimality > run->options->tolerance &&
        nadir_verdict_noise(verdict) > digits_in_a_valley * value && value > NADIR_NOISE_OF_SOLVE * verdict->noise) {
        return true;
    }
    return (verdict->box.curvature->ill_conditioned || verdict->box.shift > 0) &&
           nadir_verdict_noise(verdict) > nadir_max(digits * value, run->options->tolerance) &&
           verdict->noise > of_the_descent * fabs(run->first_value - verdict->point->value);
}

/* Terms that cancel can round a real slope to exactly 0, and without curvature nothing else tells. */
static bool hides_a_slope(nadir_verdict *verdict) {
    for (size_t i = 0; i < verdict->run->size && verdict->box.has_flat_variable; i++) {
        if (!verdict->held[i] && verdict->box.curvature->diagonal[i] == 0 && nadir_verdict_noise(verdict) > 0 &&
            verdict->gradient_noise[i] > verdict->run->options->tolerance) {
            return true;
        }
    }
    return false;
}

/* Far enough down an endless trough, the rounding of the walls' slopes hides that of the floor. Over the way that the
 * point has come, slopes of that size would then have made up much of the descent. */
static bool may_be_in_a_trough(nadir_verdict *verdict) {
    const double share_of_descent = 1e-3;
    const nadir_run *run = verdict->run;
    const nadir_iterate *point = verdict->point;
    if (run->facts->bounded_below || point->optimality <= run->options->tolerance) {
        return false;
    }
    double hidden = 0, descent = run->first_value - point->value + nadir_verdict_noise(verdict);
    for (size_t i = 0; i < run->size; i++) {
        double way = fabs(point->x[i]) - NADIR_RUNAWAY * nadir_max(fabs(run->facts->start[i]), 1);
        hidden += verdict->held[i] ? 0 : verdict->gradient_noise[i] * nadir_max(way, 0);
    }
    return hidden > share_of_descent * descent;
}

static nadir_doubt doubt_of_rounding(nadir_verdict *verdict, bool doubtful) {
    const nadir_run *run = verdict->run;
    bool collinear = run->facts->degree <= 2 && verdict->box.curvature->rank_unclear &&
                     verdict->point->value > nadir_verdict_negligible(verdict);
    return collinear ? NADIR_DOUBT_COLLINEAR
           : hides_a_slope(verdict) || may_be_in_a_trough(verdict) || noise_dominates(verdict, doubtful)
               ? NADIR_DOUBT_ROUNDING
               : NADIR_NO_DOUBT;
}

/* Test 3. */
static bool nothing_is_better(nadir_verdict *verdict, bool convex) {
    nadir_judgement *judgement = &verdict->judgement;
    bool doubtful = !convex && is_ill_conditioned_fit(verdict), root = is_root(verdict);
    bool probes = !(convex && convexity_suffices(verdict)) && !root;
    verdict->is_soft = is_singular(verdict);
    if (judgement->shortfall <= 1) { /* A point that has only converged a little further is not a better one. */
        verdict->least_gain += NADIR_GAIN_MARGIN * fabs(predicted_gain(verdict));
    }
    /* The probes of any other function also look for a plateau. */
    probes =
        probes && (verdict->run->facts->degree == NADIR_NOT_POLYNOMIAL || !nadir_verdict_has_nothing_to_gain(verdict));
    if (verdict->box.curvature->free_count > 0 &&
        (probes || (!root && verdict->run->facts->degree == NADIR_NOT_POLYNOMIAL))) {
        size_t suspects = nadir_box_find_suspects(verdict);
        verdict->is_soft |= suspects > 0;
        if (probes && nadir_probe_box(verdict, suspects)) {
            judgement->finding = convex || judgement->doubt ? NADIR_FOUND_NOTHING : NADIR_FOUND_SADDLE;
            return false;
        }
    }
    if (verdict->has_plateau || is_level_all_around(verdict)) {
        judgement->finding = NADIR_FOUND_ASYMPTOTE;
        judgement->direction = verdict->has_plateau ? verdict->plateau : NULL;
        return false;
    }

    if (!judgement->doubt || nadir_verdict_is_at_least_value(verdict)) {
        judgement->doubt = doubt_of_rounding(verdict, doubtful);
    }
    return !judgement->doubt;
}

bool nadir_box_is_optimal(nadir_verdict *verdict) {
    nadir_judgement *judgement = &verdict->judgement;
    bool stuck = verdict->motion == NADIR_STUCK;
    verdict->value_of_trial = nadir_box_value_of_trial;
    if ((verdict->motion == NADIR_MOVING && !slopes_vanish(verdict, false, stuck)) || !nadir_box_survey(verdict)) {
        return false;
    }
    bool flat = slopes_vanish(verdict, true, stuck);
    if ((!flat && verdict->motion != NADIR_AT_REST) || nadir_box_correct(verdict) != NADIR_DONE) {
        return false;
    }
    judgement->correction = verdict->correction;
    judgement->shortfall = nadir_verdict_measure_correction(verdict, predicted_gain(verdict));
    if (!flat || !correction_vanishes(verdict, stuck)) {
        return false;
    }
    judgement->global = is_convex(verdict);
    bool optimal = nothing_is_better(verdict, judgement->global);
    verdict->box.last_shortfall = optimal ? INFINITY : verdict->box.last_shortfall;
    if (!optimal || judgement->shortfall > 1 || verdict->box.curvature->kind == NADIR_GAUSS_NEWTON) {
        judgement->correction = NULL;
    }
    return optimal;
}
