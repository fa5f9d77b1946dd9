#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "verdict/face.h"

static void take_row_arrays(nadir_verdict *verdict) {
    nadir_run *run = verdict->run;
    verdict->rows = (nadir_row_inquiry){.noise = NADIR_TAKE(run->arena, double, run->rows),
                                        .allowances = NADIR_TAKE(run->arena, double, run->rows),
                                        .ends = NADIR_TAKE(run->arena, double, run->rows)};
    verdict->trial.rows = NADIR_TAKE(run->arena, double, run->rows);
    verdict->terms = NADIR_TAKE(run->arena, double, run->size);
    verdict->unbalanced = NADIR_TAKE(run->arena, bool, run->size);
    verdict->witness_allowances = NADIR_TAKE(run->arena, double, run->rows);
    verdict->witness = NADIR_TAKE(run->arena, double, run->size);
}

nadir_verdict *nadir_verdict_create(nadir_run *run, nadir_model *shown) {
    size_t n = run->size;
    nadir_verdict *verdict = NADIR_TAKE(run->arena, nadir_verdict, 1);
    if (!verdict || (run->rows > 0 && !nadir_run_prepare(run, NADIR_NEED_NOISE | NADIR_NEED_JACOBIAN))) {
        return NULL;
    }
    *verdict = (nadir_verdict){.run = run,
                               .shown = shown,
                               .held = NADIR_ZEROED(run->arena, bool, n),
                               .correction = NADIR_TAKE(run->arena, double, n + run->rows)};
    double **vectors[] = {&verdict->size,           &verdict->scale,          &verdict->span, &verdict->plateau,
                          &verdict->gradient_noise, &verdict->direction,      &verdict->work, &verdict->better,
                          &verdict->trial.x,        &verdict->trial.gradient, &verdict->ray};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
        *vectors[k] = NADIR_TAKE(run->arena, double, n);
    }
    if (run->rows > 0) {
        take_row_arrays(verdict);
    }
    return run->arena->failed ? NULL : verdict;
}

static void open_inquiry(nadir_verdict *verdict, nadir_iterate *point, nadir_motion motion) {
    verdict->point = point;
    verdict->motion = motion;
    verdict->judgement = (nadir_judgement){.finding = NADIR_FOUND_NOTHING};
    verdict->seed = 0;
    verdict->noise = NAN;
    verdict->least_gain = 0;
    verdict->has_plateau = verdict->is_soft = verdict->spans_are_reaches = verdict->lost_a_trial = false;
    verdict->lines = verdict->level_lines = 0;
}

/* A test that was cut short has proved nothing. */
static nadir_judgement close_inquiry(const nadir_verdict *verdict) {
    return nadir_run_has_failed(verdict->run)            ? (nadir_judgement){.finding = NADIR_FOUND_FAILURE}
           : nadir_budget_is_spent(verdict->run->budget) ? (nadir_judgement){.finding = NADIR_FOUND_NO_TIME}
                                                         : verdict->judgement;
}

static bool read_point(nadir_verdict *verdict) {
    nadir_model_lift(verdict->run->model, NADIR_LIFT_EXACT, verdict->point->x);
    nadir_weights weights = {.objective = 1, .rows = verdict->point->multipliers};
    if (!nadir_verdict_read_rows(verdict, &weights)) {
        return false;
    }
    if (nadir_verdict_clean_multipliers(verdict)) {
        if (!nadir_verdict_read_rows(verdict, &weights)) {
            return false;
        }
        nadir_verdict_clean_multipliers(verdict);
    }
    nadir_iterate_measure(verdict->run, verdict->point);
    return true;
}

static bool is_optimal(nadir_verdict *verdict) {
    bool has_rows = verdict->run->rows > 0;
    if (has_rows && !read_point(verdict)) {
        return false;
    }
    if (!(has_rows && verdict->rows.active > 0 ? nadir_face_is_optimal(verdict) : nadir_box_is_optimal(verdict)) ||
        nadir_verdict_is_beside_pole(verdict)) {
        return false;
    }
    if (nadir_verdict_is_excused_by_corner(verdict)) {
        verdict->judgement.doubt = NADIR_DOUBT_CORNER;
        return false;
    }
    if (!verdict->judgement.global && verdict->run->facts->kinks > 0 && !nadir_pieces_are_optimal(verdict)) {
        return false;
    }
    if (nadir_verdict_is_on_asymptote(verdict)) {
        return false;
    }
    if (has_rows && !nadir_verdict_trusts_rows(verdict, false)) {
        verdict->judgement = (nadir_judgement){.finding = NADIR_FOUND_NO_WITNESS, .doubt = NADIR_DOUBT_ROUNDING};
        return false;
    }
    return true;
}

static nadir_surroundings surroundings_of(nadir_verdict *verdict) {
    bool is_isolated = !verdict->is_soft && verdict->lines == 0 && verdict->judgement.shortfall <= 1;
    bool is_settled = verdict->judgement.global || is_isolated;
    return is_settled || nadir_verdict_has_nothing_to_gain(verdict)  ? NADIR_SETTLED
           : verdict->lost_a_trial || nadir_face_is_pinched(verdict) ? NADIR_OBSCURE
                                                                     : NADIR_PROBED;
}

nadir_judgement nadir_judge_point(nadir_verdict *verdict, nadir_iterate *point, nadir_motion motion) {
    open_inquiry(verdict, point, motion);
    if (is_optimal(verdict)) {
        verdict->judgement.finding = NADIR_FOUND_OPTIMAL;
        verdict->judgement.surroundings = surroundings_of(verdict);
        verdict->judgement.at_precision =
            nadir_max(point->optimality, point->infeasibility) > verdict->run->options->tolerance;
    }
    return close_inquiry(verdict);
}

/* The tip of a norm has no slopes, but a point next to it has. */
static bool read_point_or_neighbour(nadir_verdict *verdict) {
    const double aside = 1e-12;
    nadir_iterate *point = verdict->point;
    nadir_verdict_find_sizes(verdict);
    if (!nadir_iterate_evaluate(verdict->run, point) || (verdict->run->rows > 0 && !read_point(verdict))) {
        double value = point->value;
        for (size_t j = 0; j < verdict->run->size; j++) {
            verdict->direction[j] = nadir_verdict_random_move(verdict, j) * nadir_max(fabs(point->x[j]), 1);
        }
        nadir_run_move(verdict->run, point->x, aside, verdict->direction, point->x);
        bool read = verdict->run->rows > 0 ? read_point(verdict) : nadir_iterate_evaluate(verdict->run, point);
        point->value = nadir_min(value, point->value);
        return read;
    }
    return true;
}

nadir_judgement nadir_judge_surroundings(nadir_verdict *verdict, nadir_iterate *point, nadir_surroundings known) {
    open_inquiry(verdict, point, NADIR_STUCK);
    if (read_point_or_neighbour(verdict) && nadir_verdict_polls_better(verdict, known == NADIR_OBSCURE)) {
        verdict->judgement.finding = NADIR_FOUND_SADDLE;
    }
    return close_inquiry(verdict);
}

nadir_judgement nadir_judge_feasibility(nadir_verdict *verdict, nadir_iterate *point, bool sought) {
    open_inquiry(verdict, point, NADIR_MOVING);
    verdict->has_witness = false;
    if (read_point(verdict) && verdict->rows.met && nadir_verdict_trusts_rows(verdict, sought)) {
        nadir_copy(verdict->run->size, point->x, verdict->witness);
        nadir_copy(verdict->run->rows, verdict->rows.allowances, verdict->witness_allowances);
        verdict->has_witness = true;
        verdict->judgement.finding = NADIR_FOUND_FEASIBLE;
    }
    return close_inquiry(verdict);
}

const double *nadir_verdict_witness(const nadir_verdict *verdict) {
    return verdict->has_witness ? verdict->witness : NULL;
}

nadir_judgement nadir_judge_ray(nadir_verdict *verdict, nadir_iterate *point, const double *direction) {
    open_inquiry(verdict, point, NADIR_MOVING);
    nadir_verdict_follows_ray(verdict, direction, false);
    return close_inquiry(verdict);
}

nadir_judgement nadir_judge_course(nadir_verdict *verdict, nadir_iterate *point, const double *earlier, bool curves) {
    open_inquiry(verdict, point, NADIR_MOVING);
    nadir_verdict_follows_course(verdict, earlier, curves);
    return close_inquiry(verdict);
}

nadir_judgement nadir_judge_pole(nadir_verdict *verdict, nadir_iterate *point) {
    open_inquiry(verdict, point, NADIR_STUCK);
    nadir_verdict_enters_pole(verdict);
    return close_inquiry(verdict);
}

nadir_judgement nadir_judge_conflict(nadir_verdict *verdict, nadir_iterate *point, const double *certificate,
                                     const double *weights) {
    open_inquiry(verdict, point, NADIR_STUCK);
    if (!verdict->has_witness) {
        nadir_verdict_examine_conflict(verdict, certificate, weights);
    }
    return close_inquiry(verdict);
}

/* The two models add their terms in different orders, so their values differ by the rounding of either. */
static bool agree_within_noise(nadir_verdict *verdict, double value, const double *rows) {
    const nadir_facts *facts = nadir_model_facts(verdict->shown);
    const nadir_iterate *point = verdict->point;
    double *noise = verdict->trial.rows;
    if (!nadir_model_prepare(verdict->shown, NADIR_NEED_NOISE, verdict->run->error)) {
        return false;
    }
    double value_noise = nadir_model_noise(verdict->shown, point->x, NULL, verdict->work, noise);
    for (size_t i = 0; i < facts->rows; i++) {
        if (!(fabs(rows[i] - point->rows[i]) <= NADIR_NOISE_OF_SOLVE * noise[i])) {
            return false;
        }
    }
    return fabs(value - point->value) <=
           NADIR_NOISE_OF_SOLVE * value_noise + verdict->least_gain + nadir_summation_error(verdict->run, value);
}

bool nadir_verdict_confirms(nadir_verdict *verdict, nadir_status status, nadir_iterate *point, double value,
                            const double *rows) {
    const nadir_facts *facts = nadir_model_facts(verdict->shown);
    double violation = nadir_violation(facts, rows), tolerance = verdict->run->options->tolerance;
    if (!isfinite(value) || !nadir_all_finite(facts->rows, rows)) {
        return false;
    }
    if (status == NADIR_INFEASIBLE) {
        return violation > 0;
    }
    verdict->point = point;
    bool agree = fabs(value - point->value) <= nadir_summation_error(verdict->run, value);
    return (agree && violation <= nadir_max(point->infeasibility, DBL_EPSILON * tolerance)) ||
           (verdict->run->rows > 0 ? agree_within_noise(verdict, value, rows)
                                   : fabs(value - point->value) <= nadir_run_noise(verdict->run, point->x));
}
