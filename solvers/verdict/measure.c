/* What the tests measure a point by: its noise, the sizes of its variables, and the length of Newton's correction. */
#include <float.h>
#include <math.h>

#include "core/random.h"
#include "linalg/vector.h"
#include "verdict/inquiry.h"

/* A variable that tends to 0 is measured against this share of the largest size, up to 1, that it has had.
 * Many variables share a floor too: a solution that decays along a chain has no end of scales. */
static const double SIZE_FLOOR = 0.01;

/* A large variable may be large for its unit or for its origin. Detail is looked for from 1, or this share of it: the
 * finest at which a move by NADIR_NEARBY still spans many thousand roundings. */
static const double FINEST_DETAIL = 1e-6;

/* A size below this share of the largest variable's is taken for rounding. */
static const double ROUNDED_SIZE = 1e-13;

double nadir_verdict_noise(nadir_verdict *verdict) {
    nadir_run *run = verdict->run;
    if (isnan(verdict->noise)) {
        verdict->noise =
            nadir_max(nadir_run_noise(run, verdict->point->x), nadir_summation_error(run, verdict->point->value));
        for (size_t i = 0; i < run->size; i++) {
            bool known = run->gradient_noise && isfinite(run->gradient_noise[i]);
            verdict->gradient_noise[i] = known ? run->gradient_noise[i] : 0;
        }
    }
    return verdict->noise;
}

bool nadir_verdict_is_noise(nadir_verdict *verdict, size_t i) {
    nadir_verdict_noise(verdict);
    return fabs(verdict->point->gradient[i]) <= verdict->gradient_noise[i];
}

double nadir_verdict_rise_at_trial(nadir_verdict *verdict) {
    nadir_run *run = verdict->run;
    double rise = nadir_run_value(run, verdict->trial.x) - verdict->point->value;
    if (run->rows > 0) {
        nadir_model_rows(run->model, verdict->trial.x, verdict->trial.rows);
        nadir_add_scaled(run->rows, -1, verdict->point->rows, verdict->trial.rows);
        rise += nadir_dot(run->rows, verdict->point->multipliers, verdict->trial.rows);
    }
    return rise;
}

static double detail_of(double size) {
    return nadir_min(size, nadir_max(1, FINEST_DETAIL * size));
}

void nadir_verdict_find_sizes(nadir_verdict *verdict) {
    const nadir_run *run = verdict->run;
    size_t n = run->size;
    const double *x = verdict->point->x, *largest = run->largest;
    double shared = nadir_shared_size(n, largest), rounding = ROUNDED_SIZE * nadir_min(nadir_max_norm(n, largest), 1);
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        double seen = nadir_min(nadir_max(largest[i], shared), 1), scale = nadir_max(fabs(x[i]), seen);
        verdict->size[i] = nadir_max(fabs(x[i]), SIZE_FLOOR * seen);
        verdict->scale[i] = scale > rounding ? scale : 0;
        verdict->span[i] = detail_of(verdict->scale[i]);
    }
}

/* f itself counts only where the constant that the model keeps apart does not cancel it. */
double nadir_verdict_size_of_objective(const nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    return nadir_min(fabs(verdict->point->value), fabs(facts->sign * verdict->point->value + facts->constant));
}

/* A digit less than the tolerance, but at least two. */
double nadir_verdict_relative_accuracy(const nadir_verdict *verdict) {
    const double one_digit = 10, two_digits = 0.01;
    return nadir_min(one_digit * verdict->run->options->tolerance, two_digits);
}

double nadir_verdict_measure_correction(nadir_verdict *verdict, double gain) {
    const nadir_facts *facts = verdict->run->facts;
    const double *x = verdict->point->x;
    double tolerance = verdict->run->options->tolerance, relative = nadir_verdict_relative_accuracy(verdict),
           shortfall = 0;
    const double *sizes = verdict->size;
    bool matters = !(fabs(gain) <= tolerance * nadir_verdict_size_of_objective(verdict));
    for (size_t i = 0; i < facts->size; i++) {
        double move = nadir_clamp(verdict->correction[i], facts->lower[i] - x[i], facts->upper[i] - x[i]);
        double allowed = nadir_max(relative * (matters ? detail_of(sizes[i]) : sizes[i]),
                                   NADIR_NOISE_OF_DIFFERENCE * DBL_EPSILON * sizes[i]);
        verdict->direction[i] = fabs(move) <= allowed ? 0 : move;
        shortfall = nadir_max(shortfall, isnan(move) ? INFINITY : move == 0 ? 0 : fabs(move) / allowed);
        verdict->span[i] = nadir_clamp(fabs(move) / NADIR_NEARBY, verdict->span[i], verdict->scale[i]);
    }
    return shortfall;
}

double nadir_verdict_negligible(nadir_verdict *verdict) {
    return verdict->run->options->tolerance * nadir_verdict_size_of_objective(verdict) +
           NADIR_NOISE_OF_SOLVE * nadir_verdict_noise(verdict) + verdict->least_gain;
}

double nadir_verdict_span(const nadir_verdict *verdict, size_t i) {
    double width = verdict->run->facts->upper[i] - verdict->run->facts->lower[i];
    return verdict->span[i] > 0 ? verdict->span[i] : width > 0 ? nadir_min(width, 1) : 1;
}

double nadir_verdict_random_move(nadir_verdict *verdict, size_t i) {
    const nadir_facts *facts = verdict->run->facts;
    double entry = nadir_random_entry(&verdict->seed), x = verdict->point->x[i];
    entry = x == facts->lower[i] ? fabs(entry) : x == facts->upper[i] ? -fabs(entry) : entry;
    /* Bounds may tell the unit of a variable that has never left 0, or be far away. Both are tried, two lines each. */
    double width = facts->upper[i] - facts->lower[i];
    bool by_bounds = verdict->span[i] == 0 && verdict->lines % 4 >= 2 && isfinite(width);
    return entry * (by_bounds ? width : nadir_verdict_span(verdict, i));
}

void nadir_verdict_draw_unevenly(nadir_verdict *verdict) {
    const double still_below = 0.25, slow_below = 0.45, slow = 0.1;
    for (size_t j = 0; j < verdict->run->size; j++) {
        double draw = nadir_random(&verdict->seed), move = nadir_verdict_random_move(verdict, j);
        verdict->direction[j] = draw < still_below ? 0 : draw < slow_below ? slow * move : move;
    }
}
