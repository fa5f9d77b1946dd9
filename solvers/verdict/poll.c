/* A last search around a local optimum that the curvature does not isolate: a poll of random points, with no regard to
 * derivatives or multipliers (as in Audet and Dennis, Mesh adaptive direct search, 2006).
 *
 * The other tests measure a variable by the sizes that it has had, which say nothing of one that has stayed near 0. The
 * poll measures it by its reach: the move at which the problem itself changes. No choice of units affects that. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"
#include "verdict/face.h"

/* A span within this factor of the reach has served the probes well enough, unless it is only a default. */
static const double MISMATCH = 100;

/* A reach is sought within this factor of 1, to a factor of 3. */
static const double WIDEST = 1e15, CLOSE = 3;

enum { POLLS_PER_RAY = 2 }; /* One costs a tenth of a line. A quadratic has wide ways down, and gets fewer. */

bool nadir_can_afford_poll(const nadir_facts *facts) {
    const double operations = 1e5; /* For one move of each variable. */
    return (double)facts->size * (facts->work + (double)(facts->size + facts->rows)) <= operations;
}

/* Whether at the trial f differs by `much`, or a row by its data. */
static bool trial_differs(nadir_verdict *verdict, double much) {
    nadir_run *run = verdict->run;
    const nadir_facts *facts = run->facts;
    if (run->rows > 0) {
        nadir_model_rows(run->model, verdict->trial.x, verdict->trial.rows);
    }
    for (size_t i = 0; i < run->rows; i++) {
        double data = nadir_min(nadir_data_of_row(facts, i, facts->row_lower[i]),
                                nadir_data_of_row(facts, i, facts->row_upper[i]));
        if (data > 0 && fabs(verdict->trial.rows[i] - verdict->point->rows[i]) > data) {
            return true;
        }
    }
    return fabs(nadir_run_value(run, verdict->trial.x) - verdict->point->value) > much;
}

/* The trial is the point, before and after. */
static bool is_beyond_reach(nadir_verdict *verdict, size_t j, double move, double much) {
    const nadir_facts *facts = verdict->run->facts;
    double x = verdict->point->x[j];
    bool beyond = move >= facts->upper[j] - facts->lower[j];
    for (int side = -1; side <= 1 && !beyond; side += 2) {
        verdict->trial.x[j] = nadir_clamp(x + side * move, facts->lower[j], facts->upper[j]);
        beyond = verdict->trial.x[j] != x && trial_differs(verdict, much);
    }
    verdict->trial.x[j] = x;
    return beyond;
}

/* By bisection. A variable that changes nothing by itself is given at least 1. */
static double reach_of(nadir_verdict *verdict, size_t j, double much) {
    double span = nadir_verdict_span(verdict, j), mismatch = verdict->span[j] > 0 ? MISMATCH : CLOSE;
    double within = span / mismatch, beyond = span * mismatch;
    if (!is_beyond_reach(verdict, j, beyond, much)) {
        within = beyond;
        beyond = WIDEST;
        if (!is_beyond_reach(verdict, j, beyond, much)) {
            return nadir_max(span, 1);
        }
    } else if (is_beyond_reach(verdict, j, within, much)) {
        beyond = within;
        within = 1 / WIDEST;
    } else {
        return span;
    }
    while (beyond > CLOSE * within) {
        double middle = sqrt(within * beyond);
        *(is_beyond_reach(verdict, j, middle, much) ? &beyond : &within) = middle;
    }
    return within;
}

/* Makes the reaches the spans. True if the probes may have missed something: for a poor span, because they kept a
 * variable off a bound that is next to it, or in the rounding of a large one. */
static bool adopt_reaches(nadir_verdict *verdict, double much) {
    const nadir_facts *facts = verdict->run->facts;
    bool missed = false;
    nadir_copy(facts->size, verdict->point->x, verdict->trial.x);
    for (size_t j = 0; j < facts->size; j++) {
        double x = verdict->point->x[j], room = nadir_min(x - facts->lower[j], facts->upper[j] - x);
        double reach = facts->lower[j] < facts->upper[j] ? reach_of(verdict, j, much) : nadir_verdict_span(verdict, j);
        missed |= reach != nadir_verdict_span(verdict, j) || (room > 0 && room < NADIR_BEYOND * reach) ||
                  NADIR_NEARBY * fabs(x) > reach;
        verdict->span[j] = verdict->scale[j] = reach;
    }
    verdict->spans_are_reaches = true;
    return missed;
}

/* What the rows' residuals and rounding are worth is no gain. */
static double worth_of_residuals(const nadir_verdict *verdict) {
    const nadir_iterate *point = verdict->point;
    double worth = 0;
    for (size_t i = 0; i < verdict->run->rows; i++) {
        double residual = fabs(point->rows[i] - verdict->rows.ends[i]) + verdict->rows.noise[i];
        worth += point->multipliers[i] != 0 ? fabs(point->multipliers[i]) * residual : 0;
    }
    return NADIR_GAIN_MARGIN * worth;
}

/* A trial is brought back to the feasible set, but to no limit that it may leave. */
static bool prepare_trials(nadir_verdict *verdict) {
    verdict->least_gain = NADIR_NOISE_OF_SOLVE * nadir_verdict_noise(verdict) + worth_of_residuals(verdict);
    verdict->value_of_trial = verdict->run->rows > 0 ? nadir_face_value_of_trial : nadir_box_value_of_trial;
    verdict->box.corrects = false;
    if (verdict->run->rows == 0) {
        return true;
    }
    nadir_face *face = nadir_face_load(verdict, 1);
    for (size_t k = 0; face && k < face->kkt.total; k++) {
        face->weights[k] = isnan(nadir_face_inward(verdict, k)) ? NADIR_HELD : 0;
        face->disturbed = true;
    }
    return face != NULL;
}

/* Where rounding is coarse, as at map coordinates, a way down of the fourth order shows only further out. */
static double length_of_polls(const nadir_verdict *verdict, double much) {
    const double longest = 0.05;
    double rounding = verdict->least_gain / much;
    for (size_t j = 0; j < verdict->run->size; j++) {
        rounding = nadir_max(DBL_EPSILON * fabs(verdict->point->x[j]) / verdict->span[j], rounding);
    }
    return nadir_clamp(NADIR_GAIN_MARGIN * sqrt(sqrt(rounding)), NADIR_BEYOND, longest);
}

static bool poll(nadir_verdict *verdict, double much, bool in_any_case) {
    bool missed = adopt_reaches(verdict, much);
    if (!(missed || in_any_case) || !prepare_trials(verdict)) {
        return false;
    }
    double length = length_of_polls(verdict, much);
    size_t polls = nadir_affordable_rays(verdict);
    polls = nadir_is_quadratic_program(verdict->run->facts) ? (polls + 1) / 2 : POLLS_PER_RAY * polls;
    for (size_t k = 0; k < polls && (verdict->run->rows == 0 || nadir_face_can_afford_more(verdict)); k++) {
        nadir_verdict_draw_unevenly(verdict);
        if (nadir_probe_at(verdict, verdict->direction, length)) {
            return true;
        }
    }
    return false;
}

/* The size of f, or of its descent, tells its unit. One that is below the tolerance may also be a mere trace of the
 * start. One of 0 tells nothing, so the bounds and the rows then set the reaches alone too. */
bool nadir_verdict_polls_better(nadir_verdict *verdict, bool in_any_case) {
    const nadir_run *run = verdict->run;
    double size = nadir_max(fabs(verdict->point->value), run->first_value - verdict->point->value);
    bool is_trace = size > 0 && size < run->options->tolerance;
    return poll(verdict, size > 0 ? size : 1, in_any_case) || (is_trace && poll(verdict, 1, false)) ||
           (size == 0 && poll(verdict, INFINITY, false));
}
