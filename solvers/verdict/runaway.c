/* Whether f falls without limit. The proof is always a curve that stays feasible, along which the asymptotic expansion
 * of f goes to minus infinity. Values only choose the curves that are worth trying, and size is never evidence. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "curvature/convexity.h"
#include "linalg/vector.h"
#include "verdict/face.h"

typedef enum { COURSE_TURNS, COURSE_FALLS, COURSE_FADES } course;

/* ---- The proof ---- */

static bool stays_within_bounds(const nadir_facts *facts, const nadir_curve *curve) {
    for (size_t j = 0; j < facts->size; j++) {
        double rate = curve->rates[j], base = curve->base[j], power = curve->powers ? curve->powers[j] : 1;
        double bound = rate < 0 ? facts->lower[j] : facts->upper[j];
        if (!(base >= facts->lower[j] && base <= facts->upper[j]) && !(power > 0 && rate != 0)) {
            return false;
        }
        if (rate != 0 && (power > 0 ? isfinite(bound) : base == bound)) {
            return false;
        }
    }
    return true;
}

/* `past` is how far the limit lies beyond an end, and `outward` whether the row may come to it from further out. */
static nadir_passage passage_at_end(const nadir_verdict *verdict, size_t row, const nadir_limit *limit, double past,
                                    bool outward) {
    double rounding = NADIR_NOISE_OF_DIFFERENCE * DBL_EPSILON * limit->magnitude;
    if (past < -rounding) {
        return NADIR_STAYS;
    }
    if (outward && past <= rounding) {
        return NADIR_ARRIVES;
    }
    bool allowed = !verdict->has_witness || (!outward && past <= rounding + verdict->witness_allowances[row]);
    return allowed ? NADIR_STAYS : NADIR_LEAVES;
}

static nadir_passage worse(nadir_passage a, nadir_passage b) {
    return a > b ? a : b;
}

/* Without a witness, no row that has a finite limit leaves. A linear row that stays bounded along a ray is constant,
 * so from a witness it holds, however its terms cancel there. */
static nadir_passage passage_of(const nadir_verdict *verdict, const nadir_facts *facts, const nadir_curve *curve,
                                const nadir_limit *limits) {
    bool is_feasible_ray = !curve->powers && (!verdict->has_witness || curve->base == verdict->witness);
    nadir_passage passage = NADIR_STAYS;
    for (size_t i = 0; i < facts->rows; i++) {
        const nadir_limit *limit = &limits[i];
        double lower = facts->row_lower[i], upper = facts->row_upper[i];
        if (is_feasible_ray && limit->is_bounded && facts->row_facts[i].convex && facts->row_facts[i].concave) {
            continue;
        }
        if (isfinite(limit->value)) {
            passage = worse(passage, passage_at_end(verdict, i, limit, limit->value - upper, limit->may_lie_above));
            passage = worse(passage, passage_at_end(verdict, i, limit, lower - limit->value, limit->may_lie_below));
        } else if (limit->value != lower && limit->value != upper) {
            return NADIR_LEAVES;
        }
    }
    return passage;
}

/* Along a flat ray a convex quadratic has one slope from every base, and from 0 that has the least rounding. */
static bool falls_from_origin(nadir_run *run, const nadir_curve *curve, nadir_arena *scratch) {
    if (curve->powers || !nadir_is_quadratic_program(run->facts) || run->facts->cone_count > 0 ||
        run->facts->curved_sums || !nadir_objective_is_nearly_convex(run) || run->convex_only_on_rows) {
        return false;
    }
    nadir_curve from_origin = {.base = NADIR_ZEROED(scratch, double, run->size), .rates = curve->rates};
    nadir_limit *of_rows = NADIR_TAKE(scratch, nadir_limit, run->rows);
    return !scratch->failed && nadir_model_limits(run->model, &from_origin, of_rows, scratch).value == -INFINITY;
}

nadir_passage nadir_verdict_limit_along(nadir_verdict *verdict, const nadir_curve *curve, nadir_limit *limit) {
    nadir_run *run = verdict->run;
    *limit = (nadir_limit){.value = NAN};
    bool follows = run->facts->cone_count == 0 && !run->facts->curved_sums; /* Its lifted variables can, on a ray. */
    nadir_model *model = follows ? run->model : verdict->shown;
    const nadir_facts *facts = follows ? run->facts : nadir_model_facts(model);
    if (!stays_within_bounds(facts, curve)) {
        return NADIR_LEAVES;
    }
    nadir_arena scratch = {.budget = run->budget};
    nadir_limit *limits = NADIR_TAKE(&scratch, nadir_limit, run->rows);
    *limit = limits ? nadir_model_limits(model, curve, limits, &scratch) : *limit;
    if (isnan(limit->value) && falls_from_origin(run, curve, &scratch)) {
        limit->value = -INFINITY;
    }
    nadir_passage passage = isnan(limit->value) ? NADIR_LEAVES : passage_of(verdict, facts, curve, limits);
    nadir_arena_finish_scratch(&scratch, run->arena);
    return passage;
}

/* The limit of f, or NaN. Without a witness, a curve that only arrives passes too: it is tried again from one. */
static double feasible_limit(nadir_verdict *verdict, const nadir_curve *curve) {
    nadir_limit limit;
    nadir_passage passage = nadir_verdict_limit_along(verdict, curve, &limit);
    return passage == NADIR_STAYS || (passage == NADIR_ARRIVES && !verdict->has_witness) ? limit.value : NAN;
}

static bool proves(nadir_verdict *verdict, const nadir_curve *curve) {
    bool has_witness = verdict->run->rows == 0 || verdict->has_witness;
    if (verdict->run->facts->bounded_below || feasible_limit(verdict, curve) != -INFINITY) {
        return false;
    }
    verdict->judgement = (nadir_judgement){.finding = has_witness ? NADIR_FOUND_UNBOUNDED : NADIR_FOUND_NO_WITNESS,
                                           .direction = curve->rates};
    return true;
}

/* ---- Which rays are worth a proof ---- */

static bool is_open(const nadir_facts *facts, const double *direction) {
    for (size_t i = 0; i < facts->size; i++) {
        if (direction[i] != 0 && isfinite(direction[i] < 0 ? facts->lower[i] : facts->upper[i])) {
            return false;
        }
    }
    return true;
}

/* No coefficient may be clearly positive, so that no minimum lies on the way. */
static bool polynomial_falls(nadir_verdict *verdict, const double *direction) {
    const double ahead = 16, roundings = 8;
    nadir_run *run = verdict->run;
    nadir_combine(run->size, verdict->point->x, ahead, direction, verdict->trial.x);
    if (run->facts->bounded_below || !(nadir_run_value(run, verdict->trial.x) < verdict->point->value) ||
        !nadir_run_prepare(run, NADIR_NEED_LINE)) {
        return false;
    }
    double coefficients[NADIR_MAX_LINE_DEGREE + 1], magnitudes[NADIR_MAX_LINE_DEGREE + 1];
    nadir_model_along(run->model, verdict->point->x, direction, coefficients, magnitudes);
    bool falls = false;
    for (int k = 1; k <= run->facts->degree; k++) {
        double rounding = roundings * DBL_EPSILON * magnitudes[k];
        if (!(coefficients[k] <= rounding)) {
            return false;
        }
        falls |= coefficients[k] < -rounding;
    }
    return falls;
}

/* Lengths grow fourfold, and later much faster, out to where squares overflow. */
static course follow_values(nadir_verdict *verdict, const double *direction) {
    const double horizon = 1e150, least_reach = 1e30, short_stride = 4, long_stride = 1e4;
    const int short_strides = 40;
    nadir_run *run = verdict->run;
    nadir_iterate *trial = &verdict->trial;
    /* With kinks, f can reach its least value and keep it. Its slope then ends at once, and does not fade. */
    const double faded = 1e-20;
    double first_slope = nadir_dot(run->size, verdict->point->gradient, direction);
    course level = nadir_model_facts(verdict->shown)->kinks == 0 ? COURSE_FADES : COURSE_TURNS;
    double speed = nadir_max_norm(run->size, direction), value = verdict->point->value, gain = 0, first_gain = 0;
    double length = nadir_min(2, horizon / least_reach / speed);
    for (int count = 0; length * speed < horizon;
         count++, length *= count < short_strides ? short_stride : long_stride) {
        nadir_combine(run->size, verdict->point->x, length, direction, trial->x);
        bool defined = nadir_iterate_evaluate(run, trial);
        if (!defined) { /* An overflow may be f's own, or only that of a part. */
            return gain == 0 && count > 2 && !(trial->value > value) && trial->value != -INFINITY ? level
                                                                                                  : COURSE_FALLS;
        }
        double slope = nadir_dot(run->size, trial->gradient, direction);
        if (trial->value > value + nadir_summation_error(run, value) || slope > 0) {
            return COURSE_TURNS;
        }
        level = slope < 0 && slope > faded * first_slope ? COURSE_FADES : level;
        gain = nadir_max(value - trial->value, 0);
        first_gain = first_gain > 0 ? first_gain : gain;
        value = trial->value;
    }
    return gain > 0 && gain >= first_gain ? COURSE_FALLS : level;
}

/* A convex function has no minimum to pass on the way, and under rows its point may be too far out to show a slope. */
static course course_of(nadir_verdict *verdict, const double *direction, bool to_asymptote) {
    nadir_run *run = verdict->run;
    if (!isnormal(nadir_max_norm(run->size, direction)) || !is_open(run->facts, direction)) {
        return COURSE_TURNS;
    }
    if (run->rows > 0 && !to_asymptote && nadir_objective_is_nearly_convex(run)) {
        return COURSE_FALLS;
    }
    if (!(nadir_dot(run->size, verdict->point->gradient, direction) < 0)) {
        return COURSE_TURNS;
    }
    if (run->facts->degree <= NADIR_MAX_LINE_DEGREE) {
        return polynomial_falls(verdict, direction) ? COURSE_FALLS : COURSE_TURNS;
    }
    return follow_values(verdict, direction);
}

/* A step is too rough to pass for a ray down a trough. Inverse iteration takes the curvature out of it. */
static bool straighten(nadir_verdict *verdict, double *ray) {
    const int iterations = 3;
    const double shift = 1e-9;
    size_t n = verdict->run->size;
    if (verdict->run->rows > 0 || !nadir_box_survey(verdict)) {
        return false;
    }
    for (size_t j = 0; j < n; j++) {
        verdict->box.suspect[j] = ray[j] == 0;
    }
    nadir_curvature_hold(verdict->box.curvature, verdict->box.suspect);
    bool done = nadir_box_factor(verdict, shift) == NADIR_DONE;
    for (int k = 0; k < iterations && done; k++) {
        nadir_curvature_multiply(verdict->box.curvature, ray, verdict->work);
        nadir_curvature_mask(verdict->box.curvature, verdict->work);
        done = nadir_box_solve(verdict, verdict->work, verdict->trial.x) == NADIR_DONE;
        nadir_add_scaled(n, -1, verdict->trial.x, ray);
    }
    nadir_curvature_hold(verdict->box.curvature, verdict->held);
    return nadir_box_factor(verdict, 0) == NADIR_DONE && done;
}

bool nadir_verdict_follows_ray(nadir_verdict *verdict, const double *direction, bool to_asymptote) {
    course found = course_of(verdict, direction, to_asymptote);
    double *ray = verdict->ray;
    const nadir_facts *facts = verdict->run->facts;
    nadir_curve from_point = {.base = verdict->point->x, .rates = ray},
                from_nearer = {.base = verdict->has_witness ? verdict->witness : verdict->better, .rates = ray};
    if (found == COURSE_TURNS) {
        return false;
    }
    nadir_copy(verdict->run->size, direction, ray);
    for (size_t j = 0; j < facts->size; j++) { /* Far out, the point's own numbers may overflow or hide a row's. */
        verdict->better[j] = nadir_clamp(facts->start[j], facts->lower[j], facts->upper[j]);
    }
    if (proves(verdict, &from_nearer)) {
        return true;
    }
    if (found == COURSE_FALLS) {
        return !verdict->run->facts->bounded_below && straighten(verdict, ray) && proves(verdict, &from_point);
    }
    if (!to_asymptote || (verdict->run->rows > 0 && !isfinite(feasible_limit(verdict, &from_point)))) {
        return false;
    }
    verdict->judgement = (nadir_judgement){.finding = NADIR_FOUND_ASYMPTOTE, .direction = ray};
    return true;
}

/* ---- Curves ---- */

double nadir_round_to_digits(double value, int digits) {
    double scale = pow(10, digits - 1 - floor(log10(fabs(value))));
    double rounded = scale >= 1 ? round(value * scale) / scale : round(value / round(1 / scale)) * round(1 / scale);
    return isfinite(rounded) ? rounded : value;
}

/* Each variable as a power of t, from its growth since the earlier point. Returns the one that grows least of those
 * that do, which is given a power of 1, or SIZE_MAX. */
static size_t fit_powers(const nadir_verdict *verdict, const double *earlier, const double *x, double *powers) {
    const double steady = 0.05, denominator = 6; /* Of the fastest growth; and of the powers that are tried. */
    size_t n = verdict->run->size, slowest = SIZE_MAX;
    double fastest = 0;
    for (size_t j = 0; j < n; j++) {
        powers[j] = x[j] * earlier[j] > 0 ? log(x[j] / earlier[j]) : 0;
        fastest = nadir_max(powers[j], fastest);
    }
    for (size_t j = 0; j < n; j++) {
        powers[j] = fabs(powers[j]) > steady * fastest ? powers[j] : 0;
        slowest = powers[j] > 0 && (slowest == SIZE_MAX || powers[j] < powers[slowest]) ? j : slowest;
    }
    double unit = slowest == SIZE_MAX ? 1 : powers[slowest];
    for (size_t j = 0; j < n; j++) {
        double power = powers[j] / unit;
        powers[j] = fabs(power - round(power)) < 2 * steady * fabs(power) ? round(power)
                                                                          : round(denominator * power) / denominator;
    }
    return slowest;
}

/* A method that is racing outward does not wait to meet curved rows. */
static bool make_feasible(nadir_verdict *verdict, double *before, double *x) {
    size_t n = verdict->run->size;
    if (!nadir_verdict_read_rows(verdict, NULL)) {
        return false;
    }
    nadir_fill(n, 0, verdict->terms);
    memset(verdict->held, 0, n * sizeof *verdict->held);
    return nadir_face_load(verdict, 0) && nadir_face_project(verdict, before) && nadir_face_project(verdict, x);
}

/* The curve x_j t^p_j through the point. */
static bool follows_monomials(nadir_verdict *verdict, const double *earlier) {
    double *before = verdict->plateau, *x = verdict->better, *base = verdict->trial.x,
           *powers = verdict->trial.gradient;
    nadir_copy(verdict->run->size, earlier, before);
    nadir_copy(verdict->run->size, verdict->point->x, x);
    if (verdict->run->facts->row_degree > 1 && !make_feasible(verdict, before, x)) {
        return false;
    }
    size_t leader = fit_powers(verdict, before, x, powers);
    if (leader == SIZE_MAX) {
        return false;
    }
    for (size_t j = 0; j < verdict->run->size; j++) {
        base[j] = powers[j] == 0 ? x[j] : 0;
        verdict->ray[j] = powers[j] == 0 ? 0 : x[j] / pow(fabs(x[leader]), powers[j]);
    }
    if (!proves(verdict, &(nadir_curve){base, verdict->ray, powers})) {
        return false;
    }
    nadir_combine(verdict->run->size, x, -1, earlier, verdict->ray);
    return true;
}

bool nadir_verdict_follows_course(nadir_verdict *verdict, const double *earlier, bool curves) {
    const nadir_facts *facts = verdict->run->facts;
    double *direction = verdict->direction;
    for (size_t j = 0; j < facts->size; j++) {
        double move = verdict->point->x[j] - earlier[j];
        direction[j] = isfinite(move < 0 ? facts->lower[j] : facts->upper[j]) ? 0 : move;
    }
    if (nadir_verdict_follows_ray(verdict, direction, false)) {
        return true;
    }
    double negligible = NADIR_FAR_BEHIND * nadir_max_norm(facts->size, direction);
    for (size_t j = 0; j < facts->size; j++) {
        direction[j] = fabs(direction[j]) < negligible ? 0 : direction[j];
    }
    return nadir_verdict_follows_ray(verdict, direction, false) || (curves && follows_monomials(verdict, earlier));
}

/* The pole is taken to be at the nearest short numbers or bounds, and then at the point itself, which may be as near as
 * doubles come to it. */
bool nadir_verdict_enters_pole(nadir_verdict *verdict) {
    const double near = 1e-6;
    const int digits = 6; /* As near as that. */
    const nadir_facts *facts = verdict->run->facts;
    const double *x = verdict->point->x, *slopes = nadir_slopes_of(verdict->point);
    double *pole = verdict->trial.x, *powers = verdict->trial.gradient, *rates = verdict->ray;
    nadir_verdict_find_sizes(verdict);
    nadir_fill(facts->size, -1, powers);
    for (int attempt = 0; attempt < 2 && facts->degree == NADIR_NOT_POLYNOMIAL; attempt++) {
        for (size_t j = 0; j < facts->size; j++) {
            double bound = slopes[j] > 0 ? facts->lower[j] : facts->upper[j], reach = near * verdict->scale[j];
            double short_number = fabs(x[j]) <= reach ? 0 : nadir_round_to_digits(x[j], digits);
            pole[j] = attempt > 0                   ? x[j]
                      : fabs(x[j] - bound) <= reach ? bound
                                                    : nadir_clamp(short_number, facts->lower[j], facts->upper[j]);
            rates[j] = slopes[j] == 0 ? 0 : copysign(1, slopes[j]);
        }
        if (proves(verdict, &(nadir_curve){pole, rates, powers})) {
            for (size_t j = 0; j < facts->size; j++) {
                rates[j] = -slopes[j];
            }
            verdict->judgement.at_pole = true;
            return true;
        }
    }
    return false;
}
