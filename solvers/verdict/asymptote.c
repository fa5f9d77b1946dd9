/* Far down an asymptote a slope underflows, or is lost in rounding, and every test of derivatives then passes. What
 * gives it away is the way that the point has come from its start. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "verdict/face.h"

/* The share of another slope below which one has dwindled away; and of its terms, below which a change far out counts
 * as none. Both are empirical. */
static const double FAINT = 1e-6, NEARLY_LEVEL = 1e-5;

static const double FURTHER = 4; /* Times the way from the start. */

/* Sets `work` to the sum of the sizes of each variable's slopes, in f and in the active rows. */
static void sum_sizes_of_slopes(nadir_verdict *verdict, const double *x, const double *gradient) {
    nadir_run *run = verdict->run;
    for (size_t j = 0; j < run->size; j++) {
        verdict->work[j] = fabs(gradient[j]);
    }
    const nadir_sparse *jacobian = run->rows > 0 ? nadir_model_jacobian(run->model, x) : NULL;
    for (size_t i = 0; i < run->rows; i++) {
        for (nadir_index p = jacobian->starts[i]; !isnan(verdict->rows.ends[i]) && p < jacobian->starts[i + 1]; p++) {
            verdict->work[jacobian->indices[p]] += fabs(jacobian->values[p]);
        }
    }
}

/* The steepest slope of the variables that `ray` moves, at this length along it. */
static double slope_at(nadir_verdict *verdict, double length) {
    nadir_run *run = verdict->run;
    double steepest = 0;
    nadir_run_move(run, verdict->point->x, length, verdict->ray, verdict->trial.x);
    nadir_iterate_evaluate(run, &verdict->trial);
    sum_sizes_of_slopes(verdict, verdict->trial.x, verdict->trial.gradient);
    for (size_t j = 0; j < run->size; j++) {
        steepest = nadir_max(verdict->ray[j] != 0 && verdict->work[j] > DBL_MIN ? verdict->work[j] : 0, steepest);
    }
    return steepest;
}

/* A kink ends a slope at once, or like a power; an underflow, only after it has passed through all the exponents. */
static bool fades_gradually(nadir_verdict *verdict) {
    const int halvings = 40;
    const double faint = 1e-200;
    double alive = -1, dead = 0;
    for (int k = 0; k < halvings && !nadir_budget_is_spent(verdict->run->budget); k++) {
        double middle = (alive + dead) / 2, slope = slope_at(verdict, middle);
        if (slope > 0 && slope < faint) {
            return true;
        }
        *(slope > 0 ? &alive : &dead) = middle;
    }
    return false;
}

static double start_of(const nadir_facts *facts, size_t j) {
    return nadir_clamp(facts->start[j], facts->lower[j], facts->upper[j]);
}

/* How far the variable has come, or 0 if a bound lies ahead of it. */
static double open_move(const nadir_verdict *verdict, size_t j) {
    const nadir_facts *facts = verdict->run->facts;
    double move = verdict->point->x[j] - start_of(facts, j);
    return isinf(move > 0 ? facts->upper[j] : facts->lower[j]) ? move : 0;
}

/* Likewise, but from as near to 0 as its bounds allow. */
static double open_offset(const nadir_verdict *verdict, size_t j) {
    const nadir_facts *facts = verdict->run->facts;
    double offset = verdict->point->x[j] - nadir_clamp(0, facts->lower[j], facts->upper[j]);
    return isinf(offset > 0 ? facts->upper[j] : facts->lower[j]) ? offset : 0;
}

/* Some variable has no slope all around the point, but has one that far back. */
static bool has_underflowed(nadir_verdict *verdict, double (*way)(const nadir_verdict *, size_t)) {
    size_t n = verdict->run->size;
    sum_sizes_of_slopes(verdict, verdict->point->x, verdict->point->gradient);
    for (size_t j = 0; j < n; j++) {
        verdict->ray[j] = verdict->work[j] <= DBL_MIN ? way(verdict, j) : 0;
    }
    if (nadir_max_norm(n, verdict->ray) > 0 && slope_at(verdict, NADIR_BEYOND) > 0) {
        for (size_t j = 0; j < n; j++) { /* These are at minima of their own. */
            verdict->ray[j] = verdict->work[j] <= DBL_MIN ? verdict->ray[j] : 0;
        }
    }
    return nadir_max_norm(n, verdict->ray) > 0 && slope_at(verdict, NADIR_BEYOND) == 0 && slope_at(verdict, -1) > 0 &&
           fades_gradually(verdict);
}

/* A limit is costly to find, and need not be if f is soon about as far from its value again as it was at the start. */
static bool leaves_its_value(nadir_verdict *verdict, const double *base, double length, double rounding) {
    nadir_run *run = verdict->run;
    nadir_run_move(run, base, length, verdict->ray, verdict->trial.x);
    double value = verdict->point->value, change = nadir_run_value(run, verdict->trial.x) - value;
    return isfinite(change) && fabs(change) > fabs(run->first_value - value) / 2 + FURTHER * FURTHER * rounding;
}

/* Straight on, f tends to its value at the point as nearly as the slopes' rounding can tell, but never stays there. */
static bool nears_its_limit(nadir_verdict *verdict, double far_behind) {
    const double roundings = 1000;
    const int digits = 6; /* The direction is a guess at one that people would type. */
    const nadir_facts *facts = verdict->run->facts;
    double *ray = verdict->ray, *base = verdict->better, hidden = nadir_verdict_noise(verdict);
    for (size_t j = 0; j < facts->size; j++) {
        ray[j] = open_move(verdict, j);
        hidden += verdict->gradient_noise[j] * fabs(ray[j]);
    }
    double fastest = nadir_max_norm(facts->size, ray);
    for (size_t j = 0; j < facts->size; j++) {
        ray[j] = fabs(ray[j]) > far_behind * fastest ? nadir_round_to_digits(ray[j] / fastest, digits) : 0;
        base[j] = ray[j] != 0 ? start_of(facts, j) : verdict->point->x[j];
    }
    if (fastest == 0 || leaves_its_value(verdict, base, FURTHER * fastest, roundings * hidden)) {
        return false;
    }
    nadir_limit limit;
    nadir_passage passage = nadir_verdict_limit_along(verdict, &(nadir_curve){.base = base, .rates = ray}, &limit);
    return (passage == NADIR_ARRIVES || (passage == NADIR_STAYS && limit.may_lie_above)) &&
           fabs(verdict->point->value - limit.value) <= roundings * hidden;
}

/* Leaves in `ray` the moves of the variables that have come far, and that no bound or active linear row stops. */
static bool find_runaways(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    for (size_t j = 0; j < facts->size; j++) {
        double start = start_of(facts, j), move = open_move(verdict, j);
        double behind = nadir_min(fabs(start), move > 0 ? start - facts->lower[j] : facts->upper[j] - start);
        verdict->ray[j] = fabs(move) > NADIR_RUNAWAY * (behind > 0 ? behind : 1) ? move : 0;
    }
    bool any = facts->rows > 0 && nadir_max_norm(facts->size, verdict->ray) > 0;
    const nadir_sparse *jacobian = any ? nadir_model_jacobian(verdict->run->model, verdict->point->x) : NULL;
    for (size_t i = 0; i < facts->rows && any; i++) {
        bool stops = !isnan(verdict->rows.ends[i]) && nadir_is_linear_row(facts, i);
        for (nadir_index p = jacobian->starts[i]; stops && p < jacobian->starts[i + 1]; p++) {
            verdict->ray[jacobian->indices[p]] = 0;
        }
    }
    return nadir_max_norm(facts->size, verdict->ray) > 0;
}

/* As in x y >= 1: one variable has run away, so that another can all but reach a bound on which the row would fail. */
static bool nears_unreachable_bound(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    if (facts->row_degree <= 1 || !facts->bounded || !find_runaways(verdict)) {
        return false;
    }
    for (size_t j = 0; j < facts->size; j++) {
        double x = verdict->point->x[j];
        double bound = x - facts->lower[j] < facts->upper[j] - x ? facts->lower[j] : facts->upper[j];
        double room = nadir_max(fabs(start_of(facts, j) - bound), nadir_min(verdict->span[j], 1));
        verdict->trial.x[j] = isfinite(bound) && fabs(x - bound) <= NADIR_NEARBY * room ? bound : x;
    }
    nadir_model_rows(verdict->run->model, verdict->trial.x, verdict->trial.rows);
    const nadir_sparse *jacobian = nadir_model_jacobian(verdict->run->model, verdict->point->x);
    for (size_t i = 0; i < facts->rows; i++) {
        double row = verdict->trial.rows[i], end = nadir_clamp(row, facts->row_lower[i], facts->row_upper[i]);
        double data = nadir_data_of_row(facts, i, end),
               room = data > 0 ? NADIR_AGREEMENT * data : verdict->rows.allowances[i];
        bool fails = fabs(row - end) > room && !nadir_is_linear_row(facts, i);
        for (nadir_index p = jacobian->starts[i]; fails && p < jacobian->starts[i + 1]; p++) {
            if (verdict->ray[jacobian->indices[p]] != 0) {
                return true;
            }
        }
    }
    return false;
}

/* A barrier carries x as far down exp(-x) as it likes, and there meets even the row exp(-x) <= 0 within any tolerance.
 * The slopes of x have then dwindled since the start, and go on dwindling beyond the point. */
static bool has_dwindled(nadir_verdict *verdict) {
    size_t n = verdict->run->size;
    double now = 0;
    if (verdict->run->rows == 0 && verdict->run->facts->kinks == 0) {
        return false;
    }
    sum_sizes_of_slopes(verdict, verdict->point->x, verdict->point->gradient);
    double faint = 0;
    for (size_t j = 0; j < n; j++) {
        faint = nadir_max(verdict->work[j] < NADIR_CLIFF ? FAINT * verdict->work[j] : 0, faint);
    }
    for (size_t j = 0; j < n; j++) {
        verdict->ray[j] = verdict->work[j] > 0 && verdict->work[j] < faint ? open_move(verdict, j) : 0;
    }
    if (nadir_max_norm(n, verdict->ray) == 0) {
        return false;
    }
    double *slopes = verdict->better;
    nadir_copy(n, verdict->work, slopes);
    slope_at(verdict, NADIR_BEYOND - 1);
    for (size_t j = 0; j < n; j++) {
        verdict->ray[j] = slopes[j] < FAINT * verdict->work[j] ? verdict->ray[j] : 0;
        now = nadir_max(verdict->ray[j] != 0 ? slopes[j] : 0, now);
    }
    return now > 0 && slope_at(verdict, NADIR_BEYOND) < now;
}

static bool is_left_behind(double squared_share) {
    const double most = 1e-9, rounding = 1e-24;
    return squared_share < most && squared_share > rounding;
}

/* The entries of one cone share a unit, so their ratio needs neither a start nor a slope. */
static bool cone_leaves_entry_behind(const nadir_verdict *verdict) {
    NADIR_EACH_CONE (cone, verdict->run->facts) {
        for (size_t i = cone->first_row; i < cone->first_row + cone->rows; i++) {
            double share = verdict->point->rows[i] / verdict->point->x[cone->head];
            if (!isnan(verdict->rows.ends[i]) && is_left_behind(share * share)) {
                return true;
            }
        }
    }
    return false;
}

/* Leaves in `ray` the moves that are worth most, by the terms of their slopes. False unless one of those has come far,
 * or has left another variable far behind. Lifted variables only follow the user's. */
static bool find_leaders(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    double most = 0;
    bool is_far = cone_leaves_entry_behind(verdict);
    for (size_t j = 0; j < facts->size; j++) {
        verdict->ray[j] = open_move(verdict, j);
        most = nadir_max(j < verdict->run->shown_size ? fabs(verdict->ray[j]) * verdict->terms[j] : 0, most);
    }
    for (size_t j = 0; j < facts->size; j++) {
        double start = fabs(start_of(facts, j)), unit = start > 0 ? nadir_min(start, 1) : 1;
        verdict->ray[j] = fabs(verdict->ray[j]) * verdict->terms[j] > NADIR_FAR_BEHIND * most ? verdict->ray[j] : 0;
        double share = fabs(verdict->point->x[j]) * verdict->terms[j] / most;
        is_far |=
            j < verdict->run->shown_size && (fabs(verdict->ray[j]) > NADIR_RUNAWAY * unit || is_left_behind(share));
    }
    return is_far && most > 0;
}

/* A polynomial f has no limit of its own, so only a long way along the rows can lead to one. */
static bool may_near_a_limit(nadir_verdict *verdict) {
    return (verdict->is_soft && (verdict->run->facts->degree == NADIR_NOT_POLYNOMIAL || find_leaders(verdict))) ||
           find_runaways(verdict);
}

/* A row such as y >= exp(-x) has driven x out, though y may have stopped short of it by less than the tolerance. */
static void count_rows_within_correction(nadir_verdict *verdict) {
    const nadir_run *run = verdict->run;
    if (run->facts->row_degree != NADIR_NOT_POLYNOMIAL || !verdict->judgement.correction) {
        return;
    }
    nadir_run_move(run, verdict->point->x, 1, verdict->judgement.correction, verdict->trial.x);
    nadir_model_rows(run->model, verdict->trial.x, verdict->trial.rows);
    for (size_t i = 0; i < nadir_plain_rows(run->facts); i++) {
        double row = verdict->trial.rows[i], violation = nadir_violation_of(run->facts, i, row);
        verdict->rows.ends[i] =
            isnan(verdict->rows.ends[i]) && violation != 0 ? row - violation : verdict->rows.ends[i];
    }
}

static bool has_faded(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    count_rows_within_correction(verdict);
    return !nadir_is_polynomial(facts) &&
           (has_underflowed(verdict, open_move) || has_underflowed(verdict, open_offset) || has_dwindled(verdict) ||
            (may_near_a_limit(verdict) && (nears_its_limit(verdict, 0) || nears_its_limit(verdict, NADIR_FAR_BEHIND))));
}

static double size_along_ray(const nadir_verdict *verdict, const nadir_sparse *jacobian, size_t row) {
    double size = 0;
    for (nadir_index p = jacobian->starts[row]; p < jacobian->starts[row + 1]; p++) {
        size += fabs(jacobian->values[p] * verdict->ray[jacobian->indices[p]]);
    }
    return size;
}

/* Along a hyperbola, which even a cone with linear data has for a section, an infimum is not attained (Ben-Tal and
 * Nemirovski 2001, section 2.4). Much further out is then as feasible and as good. */
static bool slides_along_rows(nadir_verdict *verdict) {
    nadir_run *run = verdict->run;
    const nadir_facts *facts = run->facts;
    if ((facts->cone_count == 0 && facts->row_degree <= 1) || !find_leaders(verdict)) {
        return false;
    }
    nadir_scale(facts->size, NADIR_RUNAWAY, verdict->ray, verdict->ray);
    nadir_run_move(run, verdict->point->x, 1, verdict->ray, verdict->trial.x);
    nadir_verdict_lift_trial(verdict);
    nadir_model_rows(run->model, verdict->trial.x, verdict->trial.rows);
    double room = nadir_verdict_noise(verdict);
    for (size_t j = 0; j < facts->size; j++) {
        room += NEARLY_LEVEL * fabs(verdict->point->gradient[j] * verdict->ray[j]);
    }
    bool slides = nadir_model_value(run->model, verdict->trial.x) <= verdict->point->value + room;
    const nadir_sparse *jacobian = nadir_model_jacobian(run->model, verdict->point->x);
    for (size_t i = 0; i < nadir_plain_rows(facts) && slides; i++) {
        double row = verdict->trial.rows[i];
        slides = fabs(row - nadir_clamp(row, facts->row_lower[i], facts->row_upper[i])) <=
                 verdict->rows.allowances[i] + NEARLY_LEVEL * size_along_ray(verdict, jacobian, i);
    }
    return slides;
}

/* Leaves in `ray` the flattest part of the way from the start, as long as that. False if a bound lies along it. */
static bool find_flat_way(nadir_verdict *verdict) {
    const nadir_facts *facts = verdict->run->facts;
    double *direction = verdict->direction, way = 0;
    for (size_t j = 0; j < facts->size; j++) {
        direction[j] = verdict->point->x[j] - start_of(facts, j);
        way = nadir_max(fabs(open_move(verdict, j)), way);
    }
    bool on_face = facts->rows > 0 && verdict->rows.active > 0;
    bool is_open = way > 0 && (on_face ? nadir_face_flatten_way(verdict) : nadir_box_flatten_way(verdict));
    double fastest = nadir_max_norm(facts->size, direction), onward = 0;
    for (size_t j = 0; j < facts->size;
         j++) { /* Curvature that rounding has made negative turns the direction round. */
        onward += direction[j] * (verdict->point->x[j] - start_of(facts, j));
    }
    double length = copysign(way / fastest, onward);
    for (size_t j = 0; j < facts->size && is_open; j++) {
        double rate = verdict->ray[j] = fabs(direction[j]) > DBL_EPSILON * fastest ? length * direction[j] : 0;
        is_open = fabs(rate) <= FAINT * way || isinf(rate > 0 ? facts->upper[j] : facts->lower[j]);
    }
    return is_open;
}

/* NaN if a limit is in the way. */
static double rise_along_ray(nadir_verdict *verdict, double length) {
    const nadir_run *run = verdict->run;
    nadir_run_move(run, verdict->point->x, length, verdict->ray, verdict->trial.x);
    double rise = verdict->value_of_trial(verdict) - verdict->point->value;
    nadir_combine(run->size, verdict->point->x, length, verdict->ray, verdict->direction);
    nadir_add_scaled(run->size, -1, verdict->trial.x, verdict->direction);
    double aside = nadir_max_norm(run->size, verdict->direction);
    return aside <= NADIR_NEARBY * fabs(length) * nadir_max_norm(run->size, verdict->ray) ? rise : NAN;
}

/* An asymptote need follow no axis: a regression's does not, if a category without a variable of its own separates the
 * data. A smooth function that is level far ahead would be level behind too, had it reached its least value. */
static bool is_level_only_ahead(nadir_verdict *verdict) {
    const double far = 100, backs[] = {-0.5, -1, -2}, clearly = 1000;
    if (!(verdict->is_soft || verdict->judgement.global) || verdict->run->facts->degree != NADIR_NOT_POLYNOMIAL ||
        nadir_model_facts(verdict->shown)->kinks > 0 || !find_flat_way(verdict)) {
        return false;
    }
    double descent = verdict->run->first_value - verdict->point->value;
    double level = nadir_verdict_negligible(verdict) + DBL_EPSILON * fabs(descent);
    bool is_level = rise_along_ray(verdict, 1) <= level && rise_along_ray(verdict, far) <= level;
    for (size_t k = 0; is_level && k < sizeof backs / sizeof *backs; k++) {
        if (rise_along_ray(verdict, backs[k]) > clearly * level) {
            return true;
        }
    }
    return false;
}

bool nadir_verdict_is_on_asymptote(nadir_verdict *verdict) {
    if (!has_faded(verdict) && !is_level_only_ahead(verdict) &&
        !(verdict->is_soft && (nears_unreachable_bound(verdict) || slides_along_rows(verdict)))) {
        return false;
    }
    verdict->judgement = (nadir_judgement){.finding = NADIR_FOUND_ASYMPTOTE, .direction = verdict->ray};
    return true;
}
