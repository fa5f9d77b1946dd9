/* What a result says: why the solve ended, and what to do next. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "linalg/vector.h"
#include "solve/loop.h"

const char *nadir_status_name(nadir_status status) {
    static const char *const NAMES[NADIR_STATUS_COUNT] = {"optimal",         "saddle",     "unbounded",
                                                          "infeasible",      "stalled",    "undefined",
                                                          "iteration_limit", "time_limit", "cancelled"};
    return (unsigned)status < NADIR_STATUS_COUNT ? NAMES[status] : NULL;
}

/* Whole or not at all, so that no character is cut in two. */
void nadir_append_message(char *message, const char *format, ...) {
    size_t used = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message + used, NADIR_MESSAGE_SIZE - used, format, arguments);
    va_end(arguments);
    if (used + (size_t)length >= NADIR_MESSAGE_SIZE) {
        message[used] = 0;
    }
}

void nadir_describe_optimum(const nadir_run *run, const nadir_judgement *judgement, char *message) {
    char *end = stpcpy(message, judgement->global ? "Found the global " : "Found a local ");
    end = stpcpy(end, run->facts->sign > 0 ? "minimum" : "maximum");
    end = stpcpy(end, judgement->at_precision ? ", to the limit of double precision." : ".");
    if (!judgement->global && run->options->starts <= 1) {
        stpcpy(end, " The option `starts` looks for others.");
    }
}

void nadir_describe_asymptote(const nadir_run *run, const double *direction, char *message) {
    message[0] = 0;
    if (!direction) {
        nadir_append_message(message, "The objective is flat here to double precision, so nothing shows which way to "
                                      "go. Start nearer to the solution, or use the option `starts`.");
        return;
    }
    char moves[NADIR_DIRECTION_SIZE];
    nadir_describe_direction(run, direction, moves);
    nadir_append_message(
        message, "The objective levels off as %s, with no %s in sight. Add bounds or a penalty, or start elsewhere.",
        moves, run->facts->sign > 0 ? "minimum" : "maximum");
}

static void name_steepest(const nadir_solver *solver, char *message) {
    const nadir_run *run = &solver->run;
    const nadir_iterate *point = &solver->point;
    const double *slopes = point->multipliers ? point->lagrangian_gradient : point->gradient;
    size_t steepest = 0;
    double slope = 0;
    for (size_t i = 0; i < run->shown_size; i++) {
        if (fabs(slopes[i]) > fabs(slope) && !nadir_is_held(run->facts, i, point->x[i], slopes[i])) {
            slope = slopes[i];
            steepest = i;
        }
    }
    if (slope != 0) {
        char label[NADIR_LABEL_SIZE];
        nadir_model_label_variable(solver->shown, steepest, label);
        nadir_append_message(message, ", though its slope in %s is %.3g", label, run->facts->sign * slope);
    }
}

void nadir_describe_stall(nadir_solver *solver, const double *undefined, bool diverged, char *message) {
    const nadir_run *run = &solver->run;
    message[0] = 0;
    if (diverged) {
        nadir_append_message(message, "The fixed step is too long: the iterates diverge or oscillate. This is the best "
                                      "of them. Lower `step`, or use the `wolfe` line search.");
        return;
    }
    nadir_append_message(message, "No step improves the objective");
    name_steepest(solver, message);
    if (!undefined) { /* The edge of the domain may be too near for a step to have met it. */
        const nadir_iterate *point = &solver->point;
        for (size_t i = 0; i < run->size; i++) {
            solver->direction[i] =
                point->gradient[i] == 0 ? 0 : copysign(fabs(point->x[i]) + 1e-100, -point->gradient[i]);
        }
        nadir_run_move(run, point->x, 1e-9, solver->direction, solver->direction);
        undefined = isfinite(nadir_model_value(solver->shown, solver->direction)) ? NULL : solver->direction;
    }
    if (undefined && nadir_all_finite(run->size, undefined)) {
        char cause[NADIR_MESSAGE_SIZE / 2];
        nadir_model_explain(solver->shown, undefined, cause, sizeof cause);
        nadir_append_message(message, ". Just ahead, it is not finite. %s Add bounds that keep it finite.", cause);
    } else if (run->facts->kinks > 0) {
        nadir_append_message(message, ". The point probably lies on a kink of abs, max or min. %s",
                             solver->automatic
                                 ? "Only kinks that enter convexly are solved exactly: write the others as constraints."
                                 : "The method auto solves convex kinks exactly.");
    } else {
        nadir_append_message(message, ". It may not be smooth here, or be too badly conditioned for this method. %s",
                             solver->automatic ? "Try another start, or rescale or centre the data."
                                               : "Try the method auto.");
    }
}

void nadir_describe_stop(const nadir_solver *solver, nadir_status status, char *message) {
    message[0] = 0;
    if (status == NADIR_SADDLE) {
        nadir_append_message(message, "The gradient vanishes here, but a better point lies next to it. The method auto "
                                      "goes on from such points; so may another start.");
    } else if (status == NADIR_CANCELLED) {
        nadir_append_message(message, "Cancelled. This is the best point so far.");
    } else if (status == NADIR_TIME_LIMIT) {
        nadir_append_message(message,
                             "Out of time. This is the best point so far: start from it, or raise `time_limit`.");
    } else {
        nadir_append_message(
            message,
            "Stopped at iteration %zu. This is the best point so far: start from it, or raise `max_iterations`.",
            solver->max_iterations);
    }
}
