/* Next to a limit the projected gradient is small, and so is Newton's correction, however steep f is there: log(x)
 * passes at 1e-9. Values show such a pole, as they change by far more or far less than the slopes predict. */
#include <math.h>

#include "linalg/vector.h"
#include "verdict/inquiry.h"

/* On a way to the bounds just ahead, but not onto them. */
static bool plunges_at_bounds(nadir_verdict *verdict) {
    const double near_share = 0.01, all_but_there = 1e-100, beyond_linear = 10;
    const nadir_facts *facts = verdict->run->facts;
    const double *x = verdict->point->x, *slopes = nadir_slopes_of(verdict->point);
    double linear_gain = 0;
    for (size_t j = 0; j < facts->size && facts->bounded; j++) {
        double bound = slopes[j] > 0 ? facts->lower[j] : facts->upper[j];
        bool near = bound != x[j] && fabs(bound - x[j]) < nadir_min(fabs(slopes[j]), near_share * verdict->size[j]);
        verdict->trial.x[j] = near ? nextafter(bound + all_but_there * (x[j] - bound), x[j]) : x[j];
        linear_gain += near ? slopes[j] * (x[j] - bound) : 0;
    }
    return linear_gain > 0 &&
           -nadir_verdict_rise_at_trial(verdict) > beyond_linear * linear_gain + nadir_verdict_noise(verdict);
}

/* The steepest way up, on which no variable moves by more than its size. Returns the slope along it. */
static double aim_uphill(nadir_verdict *verdict, const double *slopes) {
    size_t n = verdict->run->size;
    nadir_multiply_entries(n, slopes, verdict->size, verdict->direction);
    double steepest = nadir_max_norm(n, verdict->direction);
    for (size_t j = 0; j < n && steepest > 0; j++) {
        verdict->direction[j] *= verdict->size[j] / steepest;
    }
    return nadir_dot(n, slopes, verdict->direction);
}

static double rise_at(nadir_verdict *verdict, double length, bool with_rows) {
    nadir_run_move(verdict->run, verdict->point->x, length, verdict->direction, verdict->trial.x);
    return with_rows ? nadir_verdict_rise_at_trial(verdict)
                     : nadir_run_value(verdict->run, verdict->trial.x) - verdict->point->value;
}

/* Next to a limit away from 0, too few numbers may be left to show a fall. The way back up shows it: each time that the
 * distance grows eightfold, a logarithm rises by the same amount, and even a tenth root by a quarter more. */
static bool has_fallen_into_pole(nadir_verdict *verdict, bool with_rows) {
    const double shortest = 1e-10, stride = 8, at_most = 1.2, steep = 10;
    double slope = aim_uphill(verdict, with_rows ? verdict->point->lagrangian_gradient : verdict->point->gradient);
    if (!(slope > steep * nadir_verdict_size_of_objective(verdict)) ||
        !(slope * shortest > NADIR_NOISE_OF_SOLVE * nadir_verdict_noise(verdict))) {
        return false;
    }
    double near = rise_at(verdict, shortest, with_rows);
    if (!(near > 0 && near < slope * shortest / 2)) {
        return false;
    }
    double middle = rise_at(verdict, stride * shortest, with_rows);
    return middle > near &&
           rise_at(verdict, stride * stride * shortest, with_rows) - middle < at_most * (middle - near);
}

/* The Lagrangian shows a row's pole at a bound, but not the objective's at a row, whose multiplier cancels it. */
bool nadir_verdict_is_beside_pole(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    bool beside = !nadir_is_polynomial(facts) && (facts->bounded || facts->rows > 0) &&
                  (plunges_at_bounds(verdict) || has_fallen_into_pole(verdict, false) ||
                   (facts->bounded && facts->rows > 0 && has_fallen_into_pole(verdict, true)));
    if (beside) {
        nadir_verdict_enters_pole(verdict);
    }
    return beside;
}
