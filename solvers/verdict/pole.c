/* Next to a bound the projected gradient is small, and so is Newton's correction, however steep f is there: log(x)
 * passes at 1e-9. Values show such a pole, as they change by far more or far less than the slopes predict. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "verdict/inquiry.h"

/* A point on a bound counts as a rounding away from it, if that rounding matters to f. */
static double distance_from(const nadir_verdict *verdict, double bound, size_t j) {
    double x = verdict->point->x[j], slope = nadir_slopes_of(verdict->point)[j], rounding = DBL_EPSILON * fabs(x);
    bool matters = fabs(slope) * rounding > verdict->run->options->tolerance * fabs(verdict->point->value);
    return x != bound ? x - bound : matters ? copysign(rounding, slope) : 0;
}

/* Puts the trial at this multiple of the point's distance from the bounds just ahead, but never on them. Returns what
 * the point's slopes predict those bounds to gain. */
static double approach_bounds(nadir_verdict *verdict, double multiple) {
    const double near_share = 0.01;
    const nadir_facts *facts = verdict->run->facts;
    const double *x = verdict->point->x, *slopes = nadir_slopes_of(verdict->point);
    double linear_gain = 0;
    for (size_t j = 0; j < facts->size && facts->bounded; j++) {
        double bound = slopes[j] > 0 ? facts->lower[j] : facts->upper[j], distance = distance_from(verdict, bound, j);
        bool near = distance != 0 && facts->lower[j] < facts->upper[j] &&
                    fabs(distance) < nadir_min(fabs(slopes[j]), near_share * verdict->size[j]);
        verdict->trial.x[j] = near ? nextafter(bound + multiple * distance, x[j]) : x[j];
        linear_gain += near ? slopes[j] * distance : 0;
    }
    return linear_gain;
}

/* Next to a large bound, too few numbers may be left to show a fall. But from a hundred times as far, a logarithm has
 * fallen by only 4.6 times the gain that its slope predicts, and a square root by 18. */
static bool has_fallen_like_a_pole(nadir_verdict *verdict) {
    const double further = 100, at_most = 6;
    double linear_gain = approach_bounds(verdict, further), fall = nadir_verdict_rise_at_trial(verdict);
    return fall > linear_gain && fall < at_most * linear_gain && fall > nadir_verdict_noise(verdict);
}

bool nadir_verdict_is_beside_pole(nadir_verdict *verdict) {
    const double all_but_there = 1e-100, beyond_linear = 10;
    double linear_gain = nadir_is_polynomial(verdict->run->facts) ? 0 : approach_bounds(verdict, all_but_there);
    if (linear_gain == 0) {
        return false;
    }
    bool plunges = -nadir_verdict_rise_at_trial(verdict) > beyond_linear * linear_gain + nadir_verdict_noise(verdict);
    if (!plunges && !has_fallen_like_a_pole(verdict)) {
        return false;
    }
    nadir_verdict_enters_pole(verdict);
    return true;
}
