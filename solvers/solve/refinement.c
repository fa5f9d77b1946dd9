/* The verdict pays for a Newton correction, in units that suit the point. Taking it often turns a near miss into the
 * answer: a barrier's point is only as accurate as the units that were chosen at its start. */
#include <math.h>

#include "linalg/vector.h"
#include "solve/descent.h"

/* Empirical, as the constants below are. A correction that ends at a new limit is no setback, at first. */
enum { MOST_CORRECTIONS = 40, MOST_SETBACKS = 2, MOST_BLOCKED = 8 };

/* A correction makes progress if it leaves this share of the distance, or half of the residuals. */
static const double PROGRESS = 0.95;

/* An optimum whose correction is more than this share of what is allowed is worth one more. */
static const double ROUGH = 1e-4;

/* One correction leaves a variable at least this share of its distance from a bound that it cannot rest on. */
static const double LEAST_ROOM = 1e-50;

static bool asks_for_correction(const nadir_judgement *judgement) {
    return judgement->finding == NADIR_FOUND_NOTHING && judgement->correction && !judgement->better &&
           !judgement->doubt;
}

static double residual_of(const nadir_iterate *point) {
    return nadir_max(point->optimality, point->infeasibility);
}

/* Where f is not finite on a bound, as x log x is not, the step is taken in the logarithm of the distance to it. */
static void stay_off_bounds(const nadir_facts *facts, const double *from, const double *correction, double *x) {
    for (size_t j = 0; j < facts->size; j++) {
        if (x[j] != from[j] && (x[j] == facts->lower[j] || x[j] == facts->upper[j])) {
            double room = from[j] - x[j], inside = x[j] + room * nadir_max(exp(correction[j] / room), LEAST_ROOM);
            x[j] = inside != x[j] ? inside : nextafter(x[j], from[j]);
        }
    }
}

static nadir_judgement judge_corrected(nadir_descent *d, const double *correction) {
    double *from = d->solver->direction;
    nadir_copy(d->run->size, d->point->x, from);
    nadir_run_move(d->run, from, 1, correction, d->point->x);
    if (d->run->facts->bounded && d->run->facts->degree == NADIR_NOT_POLYNOMIAL &&
        !nadir_iterate_evaluate(d->run, d->point)) {
        stay_off_bounds(d->run->facts, from, correction, d->point->x);
    }
    if (d->run->rows > 0) {
        nadir_add_scaled(d->run->rows, 1, correction + d->run->size, d->point->multipliers);
    } else if (nadir_iterate_evaluate(d->run, d->point)) {
        nadir_iterate_measure(d->run, d->point);
    } else {
        return (nadir_judgement){.finding = NADIR_FOUND_NOTHING};
    }
    return nadir_judge_point(d->solver->verdict, d->point, NADIR_AT_REST);
}

nadir_judgement nadir_judge_refined(nadir_descent *d) {
    nadir_verdict *verdict = d->solver->verdict;
    nadir_judgement judgement = nadir_judge_point(verdict, d->point, NADIR_AT_REST);
    bool rough = judgement.finding == NADIR_FOUND_OPTIMAL && judgement.correction && judgement.shortfall > ROUGH;
    if (!(asks_for_correction(&judgement) || rough) || d->iteration >= d->limit) {
        return judgement;
    }
    if (!rough && d->iteration > 0 && nadir_may_pivot(d)) { /* A pivot costs far less than a correction. */
        d->report.has_stalled = true;
        return judgement;
    }
    nadir_iterate *nearest = nadir_solver_iterate(d->solver, &d->solver->spare);
    if (!nearest) {
        return (nadir_judgement){.finding = NADIR_FOUND_FAILURE};
    }
    nadir_iterate_copy(d->run, d->point, nearest);
    double least = judgement.shortfall;
    for (int count = 0, setbacks = 0; count < MOST_CORRECTIONS && setbacks < MOST_SETBACKS; count++) {

        bool gains_a_limit = judgement.blocked && count < MOST_BLOCKED;
        judgement = judge_corrected(d, judgement.correction);
        if (!asks_for_correction(&judgement)) {
            break;
        }

        bool progress = judgement.shortfall < PROGRESS * least || (judgement.shortfall <= nadir_max(1, least) &&
                                                                   residual_of(d->point) < residual_of(nearest) / 2);
        progress =
            progress && (d->point->infeasibility <= nadir_max(nearest->infeasibility, d->run->options->tolerance) ||
                         judgement.shortfall < least / 2);
        setbacks = progress || gains_a_limit ? 0 : setbacks + 1;
        if (progress) {
            least = judgement.shortfall;
            nadir_iterate_copy(d->run, d->point, nearest);
        }
    }
    if (judgement.finding == NADIR_FOUND_NOTHING && !judgement.better && (rough || !judgement.doubt)) {
        nadir_iterate_copy(d->run, nearest, d->point);
        judgement = nadir_judge_point(verdict, d->point, NADIR_STUCK);
    }
    nadir_descent_count_move(d);
    return judgement;
}

void nadir_take_last_correction(nadir_descent *d, const double *correction) {
    nadir_iterate *corrected =
        d->point->optimality > 0 && d->iteration < d->limit ? nadir_solver_iterate(d->solver, &d->solver->spare) : NULL;
    if (!corrected) {
        return;
    }
    nadir_run_move(d->run, d->point->x, 1, correction, corrected->x);
    if (!nadir_iterate_evaluate(d->run, corrected)) {
        return;
    }
    nadir_iterate_measure(d->run, corrected);
    if (corrected->optimality < d->point->optimality / 2) {
        nadir_iterate_swap(d->point, corrected);
        nadir_descent_count_move(d);
    }
}
