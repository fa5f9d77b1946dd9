/* The search for a better point next to a stationary one. Where the quadratic model is definite and foretells the
 * slopes nearby, there is none. Elsewhere derivatives prove nothing (x^3 and x^4 share theirs at 0), so f itself is
 * tried along the doubtful directions. */
#include <math.h>

#include "linalg/vector.h"
#include "solve/random.h"
#include "verdict/inquiry.h"

static const double NEARBY = 1e-5;   /* Of a variable's scale. */
static const double UNSIZED = 1e-20; /* Where rays begin for a variable of unknown size. */
static const double BEYOND = 2e-3;   /* A better point within this share counts as next to the point. */
static const double GROWTH = 32;
static const double FAR = 1e3, UNSIZED_FAR = 1e12; /* Where they end. */
enum { MOST_RAYS = 48, FEWEST_RAYS = 3 };

typedef enum { RAY_RISES, RAY_FALLS, RAY_LEVEL, RAY_BLOCKED } ray_outcome;

static bool is_better(nadir_verdict *verdict, const double *x, double value) {
    double gain = verdict->point->value - value - nadir_verdict_noise(verdict);
    return gain > verdict->least_gain && isfinite(value) && gain > nadir_run_noise(verdict->run, x);
}

/* Takes Newton's step in the stiff directions, from a trial that has cut across a curved valley. */
static double return_to_valley(nadir_verdict *verdict) {
    nadir_iterate *trial = &verdict->trial;
    if (!nadir_iterate_evaluate(verdict->run, trial)) {
        return NAN;
    }
    nadir_curvature_solve(verdict->curvature, trial->gradient, trial->gradient);
    nadir_run_move(verdict->run, trial->x, -1, trial->gradient, trial->x);
    return nadir_run_value(verdict->run, trial->x);
}

static double value_along(nadir_verdict *verdict, const double *direction, double length) {
    nadir_run_move(verdict->run, verdict->point->x, length, direction, verdict->trial.x);
    double value = nadir_run_value(verdict->run, verdict->trial.x);
    return value >= verdict->point->value && verdict->corrects ? return_to_valley(verdict) : value;
}

/* Goes on from a first small gain while f falls, to a distance of about 1, so that a method can start well there. */
static void press_on(nadir_verdict *verdict, const double *direction, double length, double value) {
    size_t n = verdict->run->size;
    double furthest = nadir_max(1, nadir_max_norm(n, verdict->point->x)) / nadir_max_norm(n, direction),
           last = INFINITY;
    while (value < last && isfinite(value)) {
        nadir_copy(n, verdict->trial.x, verdict->better);
        length *= 8;
        if (fabs(length) > furthest) {
            return;
        }
        last = value;
        value = value_along(verdict, direction, length);
    }
}

static bool falls_at(nadir_verdict *verdict, const double *direction, double length, double *value) {
    *value = value_along(verdict, direction, length);
    if (!is_better(verdict, verdict->trial.x, *value)) {
        return false;
    }
    press_on(verdict, direction, length, *value);
    return true;
}

/* Goes out from `length`, which has a sign, to the first change of f that rounding cannot explain. */
static ray_outcome follow(nadir_verdict *verdict, const double *direction, double length, double end) {
    nadir_run *run = verdict->run;
    double level = verdict->point->value + 4 * nadir_verdict_noise(verdict) + verdict->least_gain, value = 0;
    for (int count = 0; fabs(length) <= end && !nadir_budget_is_spent(run->budget); count++, length *= GROWTH) {
        if (falls_at(verdict, direction, length, &value)) {
            return RAY_FALLS;
        }
        if (isnan(value) || value == -INFINITY ||
            (value <= level && count % 4 == 0 && !nadir_ray_has_room(run, verdict->trial.x, length, direction))) {
            return RAY_BLOCKED;
        }
        if (value > level && (count < 2 || value - level > nadir_run_noise(run, verdict->trial.x))) {
            return RAY_RISES;
        }
    }
    return RAY_LEVEL;
}

/* The length at which the direction first moves some variable by a `share` of its scale, or one without by `unsized`.
 */
static double relative_length(const nadir_verdict *verdict, const double *direction, double share, double unsized) {
    double fastest = 0;
    for (size_t i = 0; i < verdict->run->size; i++) {
        fastest =
            nadir_max(fabs(direction[i]) / (verdict->scale[i] > 0 ? share * verdict->scale[i] : unsized), fastest);
    }
    return 1 / fastest;
}

/* A rise may only be the wall of a basin as small as the error of the point: x*y^2 has one in y while x > 0. */
static ray_outcome probe_ray(nadir_verdict *verdict, const double *direction, double length, double end) {
    ray_outcome outcome = follow(verdict, direction, length, end);
    double beyond = copysign(relative_length(verdict, direction, BEYOND, BEYOND), length), value = 0;
    if (outcome == RAY_RISES &&
        (falls_at(verdict, direction, beyond / GROWTH, &value) || falls_at(verdict, direction, beyond, &value))) {
        return RAY_FALLS;
    }
    return outcome;
}

static bool probe_line(nadir_verdict *verdict, const double *direction) {
    const nadir_facts *facts = verdict->run->facts;
    double length = relative_length(verdict, direction, NEARBY / GROWTH, UNSIZED);
    double end = relative_length(verdict, direction, FAR, UNSIZED_FAR);
    if (!isnormal(length) || !isnormal(end)) {
        return false;
    }
    ray_outcome ahead = probe_ray(verdict, direction, length, end);
    ray_outcome behind = ahead == RAY_FALLS ? RAY_FALLS : probe_ray(verdict, direction, -length, end);
    /* A smooth function that is level on one side only has underflowed there. */
    if (facts->degree == NADIR_NOT_POLYNOMIAL && facts->kinks == 0 && !verdict->plateau &&
        ((ahead == RAY_LEVEL && behind == RAY_RISES) || (ahead == RAY_RISES && behind == RAY_LEVEL))) {
        nadir_scale(facts->size, ahead == RAY_LEVEL ? 1 : -1, direction, verdict->negative);
        verdict->plateau = verdict->negative;
    }
    verdict->lines++;
    verdict->level_lines += ahead == RAY_LEVEL && behind == RAY_LEVEL;
    return behind == RAY_FALLS;
}

bool nadir_probe_correction(nadir_verdict *verdict) {
    verdict->corrects = false;
    double length = nadir_min(1, relative_length(verdict, verdict->correction, 1, 1));
    double rate = -nadir_dot(verdict->run->size, verdict->point->gradient, verdict->correction);
    for (int count = 0; count < 10 && (count == 0 || rate * length > nadir_verdict_noise(verdict));
         count++, length /= 8) {
        double value = value_along(verdict, verdict->correction, length);
        if (is_better(verdict, verdict->trial.x, value)) {
            press_on(verdict, verdict->correction, length, value);
            return true;
        }
    }
    return false;
}

/* The projected gradient is small next to a bound, however steep f is there: log(x) passes at 1e-9. */
bool nadir_probe_bounds(nadir_verdict *verdict, nadir_judgement *judgement) {
    const nadir_facts *facts = verdict->run->facts;
    const double *x = verdict->point->x, *gradient = verdict->point->gradient;
    double linear_gain = 0;
    for (size_t i = 0; i < facts->size && facts->bounded; i++) {
        double bound = gradient[i] > 0 ? facts->lower[i] : facts->upper[i];
        bool near = bound != x[i] && fabs(bound - x[i]) < nadir_min(fabs(gradient[i]), 0.01 * verdict->size[i]);
        verdict->direction[i] = near ? bound - x[i] : 0;
        verdict->trial.x[i] = near ? bound : x[i];
        linear_gain -= gradient[i] * verdict->direction[i];
    }
    if (linear_gain == 0) {
        return false;
    }
    double value = nadir_run_value(verdict->run, verdict->trial.x);
    if (value == -INFINITY) {
        judgement->finding = NADIR_FOUND_UNBOUNDED;
        judgement->direction = verdict->direction;
        return true;
    }
    if (isnan(value)) {
        for (size_t i = 0; i < facts->size; i++) {
            verdict->trial.x[i] = nextafter(verdict->trial.x[i] - 1e-100 * verdict->direction[i], x[i]);
        }
        value = nadir_run_value(verdict->run, verdict->trial.x);
    }
    return verdict->point->value - value > 10 * linear_gain + nadir_verdict_noise(verdict);
}

/* Moves by `direction` within the bounds, leaves the move there, and writes to `work` the slopes that the model
 * foretells from it. The trial's gradient becomes the real change of the slopes. */
static bool compare_slopes(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    nadir_run_move(verdict->run, verdict->point->x, 1, verdict->direction, verdict->trial.x);
    nadir_combine(n, verdict->trial.x, -1, verdict->point->x, verdict->direction);
    nadir_curvature_multiply(verdict->curvature, verdict->direction, verdict->work);
    bool defined = nadir_iterate_evaluate(verdict->run, &verdict->trial);
    nadir_add_scaled(n, -1, verdict->point->gradient, verdict->trial.gradient);
    return defined;
}

/* Of random sign, but inward from a bound. */
static double random_move(nadir_verdict *verdict, size_t i) {
    const nadir_facts *facts = verdict->run->facts;
    double entry = nadir_random_entry(&verdict->seed), x = verdict->point->x[i];
    entry = x == facts->lower[i] ? fabs(entry) : x == facts->upper[i] ? -fabs(entry) : entry;
    return verdict->held[i] ? 0 : entry * (verdict->scale[i] > 0 ? verdict->scale[i] : 1);
}

/* Marks the variables whose slopes the model fails to foretell, and returns their count. */
static size_t find_suspects(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    size_t n = facts->size, count = 0;
    for (size_t i = 0; i < n; i++) {
        /* The model must hold out beyond its own minimum. */
        double share = verdict->scale[i] > 0 ? 4 * fabs(verdict->correction[i]) / verdict->scale[i] : 0;
        verdict->direction[i] = nadir_clamp(share, NEARBY, 0.1) * random_move(verdict, i);
    }
    bool defined = compare_slopes(verdict);
    for (size_t i = 0; i < n; i++) {
        double error = fabs(verdict->trial.gradient[i] - verdict->work[i]);
        double foretold = verdict->curvature->diagonal[i] * fabs(verdict->direction[i]);
        /* A bound holds nothing with a slope that the error of the other variables could undo. */
        bool loose = verdict->held[i] && facts->lower[i] < facts->upper[i] &&
                     fabs(verdict->trial.gradient[i]) > 0.01 * fabs(verdict->point->gradient[i]);
        verdict->held[i] = verdict->held[i] && !loose;
        verdict->suspect[i] = !verdict->held[i] && !(defined && error < 0.1 * foretold);
        count += verdict->suspect[i];
        /* At a pole such as that of tan, a slope passes for noise only because the curvature is enormous. At a minimum,
         * it would be far steeper next to the point. */
        double here = fabs(verdict->point->gradient[i]),
               there = fabs(verdict->point->gradient[i] + verdict->trial.gradient[i]);
        verdict->at_pole |= verdict->suspect[i] && verdict->scale[i] > 0 && here > 0 && fabs(foretold) > 1e6 * here &&
                            !(there > 1e4 * here);
    }
    return count;
}

/* Inverse iteration from a random start leans toward the directions of least curvature. */
static bool find_soft_direction(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    for (size_t i = 0; i < n; i++) {
        verdict->work[i] = nadir_random_entry(&verdict->seed) * sqrt(verdict->metric[i]);
    }
    if (nadir_verdict_solve(verdict, verdict->work, verdict->direction) != NADIR_DONE) {
        return false;
    }
    double length = relative_length(verdict, verdict->direction, 1, 1);
    nadir_scale(n, length, verdict->direction, verdict->direction);
    return isnormal(length);
}

static bool softest_is_foretold(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    if (!find_soft_direction(verdict)) {
        return verdict->curvature->free_count == 0;
    }
    nadir_scale(n, NEARBY, verdict->direction, verdict->direction);
    bool defined = compare_slopes(verdict);
    double foretold = nadir_dot(n, verdict->direction, verdict->work);
    return defined && fabs(nadir_dot(n, verdict->direction, verdict->trial.gradient) - foretold) < 0.1 * foretold;
}

/* A way down may need some variables to move far less than others, or not at all. */
static void draw_among_suspects(nadir_verdict *verdict, bool uneven, double *direction) {
    for (size_t i = 0; i < verdict->run->size; i++) {
        if (verdict->suspect[i]) {
            double draw = uneven ? nadir_random(&verdict->seed) : 1;
            direction[i] += (draw < 0.3 ? 0 : draw < 0.55 ? 0.1 : 1) * random_move(verdict, i);
        }
    }
}

/* One gradient tells, for any number of separate suspects, which of them fall on a given side. */
static bool probe_falling_suspects(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    for (int side = -1; side <= 1; side += 2) {
        verdict->seed = 0;
        nadir_fill(n, 0, verdict->direction);
        draw_among_suspects(verdict, false, verdict->direction);
        nadir_scale(n, side * 10 * NEARBY, verdict->direction, verdict->direction);
        compare_slopes(verdict);
        for (size_t i = 0; i < n; i++) {
            verdict->direction[i] *= verdict->direction[i] * verdict->trial.gradient[i] < 0;
        }
        if (probe_line(verdict, verdict->direction)) {
            return true;
        }
    }
    return false;
}

static bool probe_each_suspect(nadir_verdict *verdict, size_t rays) {
    size_t n = verdict->run->size;
    nadir_fill(n, 0, verdict->direction);
    for (size_t i = 0; i < n && rays > 0; i++) {
        if (verdict->suspect[i]) {
            verdict->direction[i] = 1;
            if (probe_line(verdict, verdict->direction)) {
                return true;
            }
            verdict->direction[i] = 0;
            rays--;
        }
    }
    return false;
}

/* Factors the stiff part of H: that of the other variables, with a shift that hides their soft directions. */
static bool set_suspects_aside(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    for (size_t i = 0; i < n; i++) {
        verdict->suspect[i] |= verdict->held[i];
    }
    nadir_curvature_hold(verdict->curvature, verdict->suspect);
    for (size_t i = 0; i < n; i++) {
        verdict->suspect[i] &= !verdict->held[i];
    }
    bool done = nadir_verdict_factor(verdict, 1e-10) == NADIR_DONE;
    verdict->corrects = done && verdict->factored;
    return done;
}

/* Turns the direction against the suspects' slopes out along it, which finds a narrow way down sooner than chance. */
static void turn_downhill(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    double *direction = verdict->direction, *turn = verdict->trial.gradient;
    double length = relative_length(verdict, direction, BEYOND, BEYOND);
    nadir_run_move(verdict->run, verdict->point->x, length, direction, verdict->trial.x);
    if (!isnormal(length) || !nadir_iterate_evaluate(verdict->run, &verdict->trial)) {
        return;
    }
    for (size_t i = 0; i < n; i++) {
        double scale = verdict->scale[i] > 0 ? verdict->scale[i] : 1;
        turn[i] = verdict->suspect[i] ? -scale * scale * turn[i] : 0;
    }
    double share = 0.25 * relative_length(verdict, turn, BEYOND, BEYOND) / length;
    nadir_add_scaled(n, isfinite(share) ? share : 0, turn, direction);
}

static bool probe_at_random(nadir_verdict *verdict, size_t rays, bool suspects, bool soft) {
    for (size_t k = 0; k < rays; k++) {
        bool softly = soft && (!suspects || k % 3 != 0), among_suspects = suspects && (!soft || k % 3 != 1);
        if (!softly || !find_soft_direction(verdict)) {
            nadir_fill(verdict->run->size, 0, verdict->direction);
        }
        if (among_suspects) {
            draw_among_suspects(verdict, k % 2, verdict->direction);
        }
        if (among_suspects && k % 4 == 3) {
            turn_downhill(verdict);
            turn_downhill(verdict);
        }
        if (probe_line(verdict, verdict->direction)) {
            return true;
        }
    }
    return false;
}

bool nadir_probe_neighbourhood(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    if (verdict->curvature->free_count == 0) {
        return false;
    }
    size_t suspects = find_suspects(verdict);
    bool soft = !softest_is_foretold(verdict) || verdict->curves_down;
    if (suspects == 0 && !soft) {
        return false;
    }
    const double affordable_work = 2e4;
    size_t rays = (size_t)nadir_clamp(affordable_work / (facts->work + (double)facts->size), FEWEST_RAYS, MOST_RAYS);

    if ((verdict->curves_down && probe_line(verdict, verdict->negative)) ||
        (soft && probe_at_random(verdict, 1, false, true)) || (suspects > 0 && probe_falling_suspects(verdict))) {
        return true;
    }
    if (!set_suspects_aside(verdict)) {
        return false;
    }
    soft = verdict->curvature->free_count > 0 && !softest_is_foretold(verdict);
    return probe_each_suspect(verdict, rays) ||
           ((soft || suspects > 1) && probe_at_random(verdict, suspects > 1 ? rays : FEWEST_RAYS, suspects > 0, soft));
}
