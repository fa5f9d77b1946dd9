/* At the tip of a norm the slopes are all rounding, and the curvature is without limit, so that either would excuse any
 * point. Values show such a corner: their second difference shrinks like the move, not like its square. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "verdict/inquiry.h"

/* Shares of a variable's span: one that is 0 but for rounding, and a move that is far larger and still changes no
 * smooth slope. */
static const double AT_ZERO = 1e-14, AROUND = 1e-9;

static double lagrangian_at(nadir_verdict *verdict, double length) {
    nadir_combine(verdict->run->size, verdict->point->x, length, verdict->direction, verdict->trial.x);
    return nadir_verdict_rise_at_trial(verdict);
}

static double second_difference(nadir_verdict *verdict, double length) {
    return fabs(lagrangian_at(verdict, length) + lagrangian_at(verdict, -length));
}

static bool is_at_zero(const nadir_verdict *verdict, size_t j) {
    return verdict->span[j] == 0 || fabs(verdict->point->x[j]) <= AT_ZERO * verdict->span[j];
}

static bool values_show_corner(nadir_verdict *verdict, bool with_those_at_zero) {
    const double shorter = 32, spare = 4; /* A smooth function would shrink by `shorter` once more. */
    const nadir_run *run = verdict->run;
    double noise = nadir_verdict_noise(verdict);
    for (size_t j = 0; j < run->size; j++) {
        double x = verdict->point->x[j], move = NADIR_NEARBY * nadir_verdict_random_move(verdict, j);
        move = with_those_at_zero || !is_at_zero(verdict, j) ? move : 0;
        verdict->direction[j] = fabs(move) < nadir_min(x - run->facts->lower[j], run->facts->upper[j] - x) ? move : 0;
    }
    for (size_t i = 0; i < run->rows; i++) {
        noise += fabs(verdict->point->multipliers[i]) * verdict->rows.noise[i];
    }
    double near = second_difference(verdict, 1 / shorter);
    return near > NADIR_NOISE_OF_SOLVE * noise && near > second_difference(verdict, 1) / (spare * shorter);
}

/* The slopes of the variables at 0 without what a tip adds to them, which is odd in the move. */
static bool find_smooth_slopes(nadir_verdict *verdict, double *slopes) {
    nadir_run *run = verdict->run;
    nadir_fill(run->size, 0, slopes);
    for (size_t j = 0; j < run->size; j++) {
        verdict->direction[j] = is_at_zero(verdict, j) ? nadir_verdict_random_move(verdict, j) : 0;
    }
    for (int side = -1; side <= 1; side += 2) {
        nadir_run_move(run, verdict->point->x, side * AROUND, verdict->direction, verdict->trial.x);
        if (!nadir_iterate_evaluate(run, &verdict->trial)) {
            return false;
        }
        nadir_add_scaled(run->size, 0.5, verdict->trial.gradient, slopes);
    }
    for (size_t j = 0; j < run->size; j++) {
        slopes[j] = is_at_zero(verdict, j) ? slopes[j] : 0;
    }
    return true;
}

/* A tip at which its own variables are 0, as in a group lasso, hides nothing from the others. It holds its variables if
 * a step down their smooth slopes turns each of those around. */
static bool tips_at_zero_hold(nadir_verdict *verdict) {
    nadir_run *run = verdict->run;
    double *slopes = verdict->work;
    if (verdict->rows.active > 0 || !find_smooth_slopes(verdict, slopes)) {
        return false;
    }
    double length = nadir_relative_length(verdict, slopes, verdict->span, AROUND, AROUND);
    nadir_run_move(run, verdict->point->x, isfinite(length) ? -length : 0, slopes, verdict->trial.x);
    bool holds = nadir_iterate_evaluate(run, &verdict->trial);
    for (size_t j = 0; j < run->size && holds; j++) {
        holds = fabs(slopes[j]) <= run->options->tolerance || slopes[j] * verdict->trial.gradient[j] <= 0 ||
                verdict->trial.x[j] == verdict->point->x[j];
    }
    return holds;
}

bool nadir_verdict_is_at_least_value(nadir_verdict *verdict) {
    const nadir_iterate *point = verdict->point;
    double rounding = 0;
    for (size_t i = 0; i < verdict->run->size; i++) {
        rounding += DBL_EPSILON * fabs(point->gradient[i]) * verdict->size[i];
    }
    return point->value - verdict->run->facts->least_value <=
           nadir_min(NADIR_NOISE_OF_DIFFERENCE * rounding, verdict->run->options->tolerance);
}

/* In a large unit, a slope is small however much its variable matters. */
static bool is_steep(const nadir_verdict *verdict, size_t j) {
    double slope = fabs(nadir_slopes_of(verdict->point)[j]);
    return !verdict->held[j] && slope * nadir_max(1, verdict->scale[j]) > verdict->run->options->tolerance;
}

/* With each steep variable moved uphill by `uphill` of its span, but that of `exception` downhill by far less. */
static bool is_defined_nearby(nadir_verdict *verdict, double uphill, size_t exception) {
    const double far_less = 1e-3;
    nadir_run *run = verdict->run;
    const double *slopes = nadir_slopes_of(verdict->point);
    for (size_t j = 0; j < run->size; j++) {
        double move = is_steep(verdict, j) ? nadir_verdict_span(verdict, j) : 0;
        verdict->direction[j] = copysign(move, slopes[j]) * (j == exception ? -far_less : 1);
    }
    nadir_run_move(run, verdict->point->x, uphill, verdict->direction, verdict->trial.x);
    if (run->rows > 0) {
        nadir_model_rows(run->model, verdict->trial.x, verdict->trial.rows);
    }
    return isfinite(nadir_run_value(run, verdict->trial.x)) && nadir_all_finite(run->rows, verdict->trial.rows);
}

/* An edge that belongs to one variable stops it whatever the others do. */
bool nadir_verdict_is_on_oblique_edge(nadir_verdict *verdict) {
    size_t trials = is_defined_nearby(verdict, -AROUND, SIZE_MAX) ? 0 : nadir_affordable_rays(verdict);
    for (size_t j = 0; j < verdict->run->size && trials > 0; j++) {
        if (is_steep(verdict, j)) {
            if (is_defined_nearby(verdict, NADIR_NEARBY, j)) {
                return true;
            }
            trials--;
        }
    }
    return false;
}

bool nadir_verdict_is_excused_by_corner(nadir_verdict *verdict) {
    const nadir_run *run = verdict->run;
    bool excused = verdict->judgement.shortfall > 1 || verdict->point->optimality > run->options->tolerance;
    return excused && !nadir_is_polynomial(run->facts) && !nadir_verdict_is_at_least_value(verdict) &&
           (nadir_verdict_is_on_oblique_edge(verdict) ||
            (values_show_corner(verdict, true) && (values_show_corner(verdict, false) || !tips_at_zero_hold(verdict))));
}

/* At a minimum, each slope would be far steeper next to the point than at it. */
bool nadir_verdict_is_at_corner(const nadir_verdict *verdict, const double *bends) {
    const double enormous = 1e3, steeper = 1e4;
    const double *slopes = nadir_slopes_of(verdict->point), *changes = verdict->trial.gradient;
    bool any_collapses = false, any_persists = false;
    for (size_t j = 0; j < verdict->run->size; j++) {
        double slope = fabs(slopes[j]), predicted = fabs(bends[j] * verdict->direction[j]);
        bool counts = !verdict->held[j] && verdict->scale[j] > 0;
        bool collapses = counts && predicted > enormous * slope && !(predicted < enormous * fabs(changes[j]));
        bool persists = counts && slope > 0 && !(fabs(slopes[j] + changes[j]) > steeper * slope);
        any_collapses |= collapses;
        any_persists |= persists && (collapses || slope > verdict->run->options->tolerance);
    }
    return any_collapses && any_persists;
}
