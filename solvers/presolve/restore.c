/* Postsolve: the changes are undone from the last to the first. */
#include <math.h>

#include "linalg/vector.h"
#include "presolve/tableau.h"

static void spread(size_t count, const nadir_index *numbers, const double *left, const double *otherwise,
                   double *whole) {
    for (size_t k = 0; k < count; k++) {
        whole[k] = numbers[k] >= 0 ? left[numbers[k]] : otherwise ? otherwise[k] : 0;
    }
}

/* A value within rounding of a bound is put on it. */
static double solve_equation(const nadir_history *history, const nadir_change *change, const double *x) {
    const double rounding = 1e-14;
    double rest = change->end, size = fabs(rest), lower = history->lower[change->column],
           upper = history->upper[change->column];
    for (size_t k = change->of_row; k < change->of_column; k++) {
        double term = history->saved[k].value * x[history->saved[k].line];
        rest -= term;
        size += fabs(term);
    }
    double value = rest / change->pivot, room = rounding * size / fabs(change->pivot);
    return value <= lower + room ? lower : value >= upper - room ? upper : fabs(value) <= room ? 0 : value;
}

void nadir_restore_point(const nadir_reduction *reduction, const double *left, double *x) {
    const nadir_history *history = reduction->history;
    spread(history->size, reduction->columns, left, history->lower, x);
    for (size_t k = history->change_count; k-- > 0;) {
        if (history->changes[k].kind == NADIR_SUBSTITUTION) {
            x[history->changes[k].column] = solve_equation(history, &history->changes[k], x);
        }
    }
}

/* The slope of a column, but for what its own row adds. */
static double slope_of_column(const nadir_history *history, const nadir_change *change, const double *multipliers) {
    double slope = change->cost;
    for (size_t k = change->of_column; k < change->after; k++) {
        slope += history->saved[k].value * multipliers[history->saved[k].line];
    }
    return slope;
}

/* The row presses just as hard as it takes to turn each slope toward its column's bound. */
static void release_forcing_row(const nadir_history *history, const nadir_change *change, nadir_duals duals) {
    double side = change->upper ? 1 : -1, force = 0;
    for (size_t k = change->of_row; k < change->of_column; k++) {
        force = nadir_max(-side * duals.slopes[history->saved[k].line] / history->saved[k].value, force);
    }
    duals.multipliers[change->row] = side * force;
    for (size_t k = change->of_row; k < change->of_column; k++) {
        duals.slopes[history->saved[k].line] += side * force * history->saved[k].value;
    }
}

static void undo(const nadir_history *history, const nadir_change *change, nadir_duals duals) {
    if (change->kind == NADIR_FORCING_ROW) {
        release_forcing_row(history, change, duals);
        return;
    }
    double *slope = &duals.slopes[change->column];
    if (change->kind == NADIR_FIXED_COLUMN) {
        *slope += slope_of_column(history, change, duals.multipliers);
    } else if (change->kind == NADIR_SUBSTITUTION) {
        *slope = change->pivot * duals.multipliers[change->row];
        duals.multipliers[change->row] -= slope_of_column(history, change, duals.multipliers) / change->pivot;
    } else if (*slope > 0 ? change->lower : change->upper) { /* It presses on a bound that is really this row. */
        duals.multipliers[change->row] = -*slope / change->pivot;
        *slope = 0;
    }
}

void nadir_restore_duals(const nadir_reduction *reduction, nadir_duals left, nadir_duals whole) {
    const nadir_history *history = reduction->history;
    spread(history->size, reduction->columns, left.slopes, NULL, whole.slopes);
    spread(history->rows, reduction->rows, left.multipliers, NULL, whole.multipliers);
    for (size_t k = history->change_count; k-- > 0;) {
        undo(history, &history->changes[k], whole);
    }
}
