/* The search for a better point along one direction, by values. Where derivatives prove nothing (x^3 and x^4 share
 * theirs at 0), f itself is tried, from moves that rounding hides to the first that it does not. */
#include <math.h>

#include "linalg/vector.h"
#include "verdict/inquiry.h"

static const double GROWTH = 32;                         /* From one trial to the next. */
static const double STRIDE = 8;                          /* Likewise, once a gain is in sight. */
static const double FAR = 1e3;                           /* Times a variable's scale: where a line ends. */
static const double UNSIZED = 1e-20, UNSIZED_FAR = 1e12; /* Where it begins and ends for a variable without one. */

enum { ROOM_CHECKED_EVERY = 4 }; /* Trials: it takes a pass over the variables. */
enum { MOST_FAR_LINES = 4 };     /* Level lines that are followed that far. */

typedef enum { RAY_RISES, RAY_FALLS, RAY_LEVEL, RAY_BLOCKED } ray_outcome;

double nadir_relative_length(const nadir_verdict *verdict, const double *direction, const double *sizes, double share,
                             double unsized) {
    double fastest = 0;
    for (size_t i = 0; i < verdict->run->size; i++) {
        fastest = nadir_max(fabs(direction[i]) / (sizes[i] > 0 ? share * sizes[i] : unsized), fastest);
    }
    return 1 / fastest;
}

/* A start at which all slopes vanish is more often a point of symmetry than a minimum. */
double nadir_verdict_suspicion(const nadir_verdict *verdict) {
    const double of_a_flat_start = 16;
    const nadir_run *run = verdict->run;
    bool has_moved = false;
    for (size_t j = 0; j < run->size && !has_moved; j++) {
        has_moved = verdict->point->x[j] != run->facts->start[j] || verdict->point->gradient[j] != 0;
    }
    return has_moved ? 1 : of_a_flat_start;
}

size_t nadir_affordable_rays(const nadir_verdict *verdict) {
    const double operations = 2e4; /* About a tenth of a millisecond for each trial of them all. */
    const double fewest = 3, most = 48;
    const nadir_run *run = verdict->run;
    double rays = nadir_clamp(operations / (run->facts->work + (double)(run->size + run->rows)), fewest, most);
    return (size_t)(rays * nadir_verdict_suspicion(verdict));
}

static bool is_better(nadir_verdict *verdict, double value) {
    double gain = verdict->point->value - value - nadir_verdict_noise(verdict);
    return gain > verdict->least_gain && isfinite(value) && gain > nadir_run_noise(verdict->run, verdict->trial.x);
}

bool nadir_verdict_has_nothing_to_gain(nadir_verdict *verdict) {
    double most = verdict->point->value - verdict->run->facts->least_value;
    return most <= verdict->least_gain ||
           (isfinite(most) && most <= verdict->least_gain + nadir_verdict_noise(verdict));
}

static double value_along(nadir_verdict *verdict, const double *direction, double length) {
    nadir_run_move(verdict->run, verdict->point->x, length, direction, verdict->trial.x);
    return verdict->value_of_trial(verdict);
}

/* Goes on from a first small gain while f falls, so that a method can start well there: to a distance of about 1,
 * unless the gain first showed further out, or is still too small for a method to see. */
static void extend_step(nadir_verdict *verdict, const double *direction, double length, double value) {
    size_t n = verdict->run->size;
    double furthest = nadir_max(1, nadir_max_norm(n, verdict->point->x)) / nadir_max_norm(n, direction),
           last = INFINITY;
    furthest = fabs(length) > furthest ? UNSIZED_FAR * fabs(length) : furthest;
    while (value < last && isfinite(value)) {
        nadir_copy(n, verdict->trial.x, verdict->better);
        verdict->judgement.better = verdict->better;
        verdict->judgement.gain = verdict->point->value - value;
        length *= STRIDE;
        bool shows = verdict->judgement.gain > verdict->run->options->tolerance;
        if (fabs(length) > (shows ? 1 : UNSIZED_FAR) * furthest) {
            return;
        }
        last = value;
        value = value_along(verdict, direction, length);
    }
}

static bool falls_at(nadir_verdict *verdict, const double *direction, double length, double *value) {
    *value = value_along(verdict, direction, length);
    if (!is_better(verdict, *value)) {
        return false;
    }
    extend_step(verdict, direction, length, *value);
    return true;
}

/* Whether the bounds let the trial move on at all. */
static bool has_room(const nadir_verdict *verdict, double sign, const double *direction) {
    const nadir_facts *facts = verdict->run->facts;
    for (size_t i = 0; i < facts->size; i++) {
        double d = sign * direction[i];
        if (d != 0 && verdict->trial.x[i] != (d < 0 ? facts->lower[i] : facts->upper[i])) {
            return true;
        }
    }
    return false;
}

/* Goes out from `length`, which has a sign, to the first change of f that rounding cannot explain. */
static ray_outcome follow(nadir_verdict *verdict, const double *direction, double length, double end) {
    nadir_run *run = verdict->run;
    double level =
               verdict->point->value + NADIR_NOISE_OF_DIFFERENCE * nadir_verdict_noise(verdict) + verdict->least_gain,
           value = 0;
    for (int count = 0; fabs(length) <= end && !nadir_budget_is_spent(run->budget); count++, length *= GROWTH) {
        if (falls_at(verdict, direction, length, &value)) {
            return RAY_FALLS;
        }
        verdict->lost_a_trial |= count == 0 && isnan(value);
        if (isnan(value) || value == -INFINITY ||
            (value <= level && count % ROOM_CHECKED_EVERY == 0 && !has_room(verdict, length, direction))) {
            return RAY_BLOCKED;
        }
        if (value > level && (count < 2 || value - level > nadir_run_noise(run, verdict->trial.x))) {
            return RAY_RISES;
        }
    }
    return RAY_LEVEL;
}

/* A rise may only be the wall of a basin as small as the error of the point: x*y^2 has one in y while x > 0. */
static ray_outcome probe_ray(nadir_verdict *verdict, const double *direction, double length, double end) {
    ray_outcome outcome = follow(verdict, direction, length, end);
    double beyond = nadir_relative_length(verdict, direction, verdict->span, NADIR_BEYOND, NADIR_BEYOND), value = 0;
    beyond = copysign(beyond, length);
    if (outcome == RAY_RISES &&
        (falls_at(verdict, direction, beyond / GROWTH, &value) || falls_at(verdict, direction, beyond, &value))) {
        return RAY_FALLS;
    }
    return outcome;
}

bool nadir_probe_line(nadir_verdict *verdict, const double *direction) {
    const nadir_facts *facts = verdict->run->facts;
    double length = nadir_relative_length(verdict, direction, verdict->span, NADIR_NEARBY / GROWTH, UNSIZED);
    double end = nadir_relative_length(verdict, direction, verdict->scale, FAR, UNSIZED_FAR);
    if (!isnormal(length) || !isnormal(end)) {
        return false;
    }
    /* A scale may be no more than the rounding that a start carried, so every line reaches a distance of 1. */
    end = nadir_max(end, 1 / nadir_max_norm(verdict->run->size, direction));
    ray_outcome ahead = probe_ray(verdict, direction, length, end);
    ray_outcome behind = ahead == RAY_FALLS ? RAY_FALLS : probe_ray(verdict, direction, -length, end);
    /* A smooth function that is level on one side only has underflowed there. */
    if (facts->degree == NADIR_NOT_POLYNOMIAL && nadir_model_facts(verdict->shown)->kinks == 0 &&
        !verdict->has_plateau &&
        ((ahead == RAY_LEVEL && behind == RAY_RISES) || (ahead == RAY_RISES && behind == RAY_LEVEL))) {
        nadir_scale(facts->size, ahead == RAY_LEVEL ? 1 : -1, direction, verdict->plateau);
        verdict->has_plateau = true;
    }
    /* A variable that has stayed near 0 tells nothing of its unit. */
    bool level = ahead == RAY_LEVEL && behind == RAY_LEVEL;
    if (level && verdict->level_lines < MOST_FAR_LINES && !verdict->judgement.global &&
        (follow(verdict, direction, end, UNSIZED_FAR * end) == RAY_FALLS ||
         follow(verdict, direction, -end, UNSIZED_FAR * end) == RAY_FALLS)) {
        return true;
    }
    verdict->lines++;
    verdict->level_lines += level;
    return behind == RAY_FALLS;
}

/* A slope that is no rounding must show in the values somewhere, in units of the variables that may be far larger than
 * any that they have reached. */
bool nadir_probe_slope(nadir_verdict *verdict, const double *direction) {
    double rate = -nadir_dot(verdict->run->size, nadir_slopes_of(verdict->point), direction);
    double showing = (NADIR_NOISE_OF_DIFFERENCE * nadir_verdict_noise(verdict) + verdict->least_gain) / rate;
    double shortest = nadir_relative_length(verdict, direction, verdict->span, NADIR_NEARBY, NADIR_NEARBY);
    double length = nadir_max(showing, shortest),
           end = nadir_relative_length(verdict, direction, verdict->scale, FAR, FAR);
    return rate > 0 && isnormal(length) &&
           follow(verdict, direction, length, nadir_max(end, FAR * length)) == RAY_FALLS;
}

/* A trial that the rows have drawn back to the point gains only by their tolerance. */
static bool has_left_point(nadir_verdict *verdict, double length) {
    nadir_combine(verdict->run->size, verdict->trial.x, -1, verdict->point->x, verdict->work);
    return nadir_relative_length(verdict, verdict->work, verdict->span, length, length) < GROWTH;
}

/* A gain at two distances is unlikely to be that of another valley. */
bool nadir_probe_at(nadir_verdict *verdict, const double *direction, double length) {
    double value = 0;
    return is_better(verdict, value_along(verdict, direction, length)) && has_left_point(verdict, length) &&
           value_along(verdict, direction, length / STRIDE) <= verdict->point->value &&
           falls_at(verdict, direction, length, &value);
}

bool nadir_probe_correction(nadir_verdict *verdict) {
    const int most_trials = 10;
    const double *correction = verdict->correction;
    double length = nadir_min(1, nadir_relative_length(verdict, correction, verdict->scale, 1, 1)), value = 0;
    double rate = -nadir_dot(verdict->run->size, nadir_slopes_of(verdict->point), correction);
    verdict->box.corrects = false;
    for (int count = 0; count < most_trials && (count == 0 || rate * length > nadir_verdict_noise(verdict)); count++) {
        if (falls_at(verdict, correction, length, &value)) {
            return true;
        }
        length /= STRIDE;
    }
    return false;
}
