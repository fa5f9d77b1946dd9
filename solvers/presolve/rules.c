/* The reductions, by their names in Achterberg, Bixby, Gu, Rothberg and Weninger (Presolve reductions in mixed integer
 * programming, 2020). Each rule is false if it has found that there is no optimum. */
#include <math.h>

#include "linalg/vector.h"
#include "presolve/tableau.h"

/* Shares of a row's terms: within the first, two numbers are the same but for rounding; past the second they conflict.
 */
static const double TIED = 1e-14, CONFLICT = 1e-11;

/* A pivot must be this share of its row's largest entry, or the others' rounding would be multiplied. */
static const double LEAST_PIVOT = 1e-3;

/* A limit beyond this is taken to stand for none. A variable is not sent there for nothing, nor its rounding spread. */
static const double FAR = 1e9;

/* Measured: longer columns are seldom worth their fill, and more work finds little. */
enum { LONGEST_SUBSTITUTED = 4, MOST_FILL = 4, WORK_PER_ENTRY = 60 };

/* ---- Rows ---- */

static bool reduce_singleton_row(nadir_tableau *tableau, nadir_index row) {
    nadir_entry lone = {0};
    NADIR_ALONG_ROW (at, tableau, row) {
        lone = tableau->entries[at];
    }
    double low = tableau->lower[row] / lone.value, high = tableau->upper[row] / lone.value;
    double lower = nadir_min(low, high), upper = nadir_max(low, high);
    if (lower - tableau->upper[lone.column] > CONFLICT * fabs(lower) ||
        tableau->lower[lone.column] - upper > CONFLICT * fabs(upper)) {
        return false;
    }
    nadir_bound_by_row(tableau, lone, lower, upper);
    return true;
}

/* Whether a row's least value, with a `sign` of 1, or its greatest, with -1, is past an end by more than this share. */
static bool is_past(nadir_activity activity, double sign, double end, double share) {
    return activity.unbounded == 0 && sign * (activity.sum - end) >= share * activity.size;
}

static void drop_redundant_ends(nadir_tableau *tableau, nadir_index row, const nadir_activity *activity) {
    double *lower = &tableau->lower[row], *upper = &tableau->upper[row];
    bool needs_lower = *lower > -INFINITY && !is_past(activity[0], 1, *lower, -TIED);
    bool needs_upper = *upper < INFINITY && !is_past(activity[1], -1, *upper, -TIED);
    if (!needs_lower && !needs_upper) {
        nadir_drop_row(tableau, row);
    } else if (*lower < *upper && isfinite(*upper - *lower) && !(needs_lower && needs_upper)) {
        *(needs_lower ? upper : lower) = needs_lower ? INFINITY : -INFINITY;
        nadir_touch_row(tableau, row);
    }
}

static bool is_moderate(const nadir_tableau *tableau, nadir_index column) {
    double lower = fabs(tableau->lower[column]), upper = fabs(tableau->upper[column]);
    return (lower <= FAR || isinf(lower)) && (upper <= FAR || isinf(upper));
}

/* The shorter column goes. */
static void reduce_doubleton_equation(nadir_tableau *tableau, nadir_index row) {
    nadir_entry pair[2] = {0};
    size_t count = 0;
    NADIR_ALONG_ROW (at, tableau, row) {
        pair[count++] = tableau->entries[at];
    }
    size_t shorter = tableau->lines[pair[1].column].length < tableau->lines[pair[0].column].length;
    for (size_t k = 0; k < 2; k++) {
        nadir_entry pivot = pair[shorter ^ k], other = pair[shorter ^ k ^ 1];
        if (!tableau->curved[pivot.column] && fabs(pivot.value) >= LEAST_PIVOT * fabs(other.value)) {
            nadir_substitute(tableau, pivot);
            return;
        }
    }
}

static bool reduce_row(nadir_tableau *tableau, nadir_index row) {
    double lower = tableau->lower[row], upper = tableau->upper[row];
    if (tableau->lines[row].length == 0) {
        nadir_drop_row(tableau, row);
        return lower <= CONFLICT && upper >= -CONFLICT;
    }
    if (tableau->lines[row].length == 1) {
        return reduce_singleton_row(tableau, row);
    }
    const nadir_activity *activity = nadir_activity_of(tableau, row);
    bool forced_down = is_past(activity[0], 1, upper, -TIED), forced_up = is_past(activity[1], -1, lower, -TIED);
    if (forced_down || forced_up) {
        const nadir_activity *extreme = &activity[!forced_down];
        nadir_force_row(tableau, row, forced_down);
        return fabs(extreme->sum - (forced_down ? upper : lower)) <= CONFLICT * nadir_max(extreme->size, 1);
    }
    drop_redundant_ends(tableau, row, activity);
    if (lower == upper && tableau->lines[row].length == 2) {
        reduce_doubleton_equation(tableau, row);
    }
    return true;
}

/* ---- Columns ---- */

/* The end of its row that a column meets as it rises, with a `sign` of 1, or falls, with -1. */
static double end_ahead(const nadir_tableau *tableau, nadir_entry entry, double sign) {
    return (sign * entry.value > 0 ? tableau->upper : tableau->lower)[entry.row];
}

static double bound_ahead(const nadir_tableau *tableau, nadir_index column, double sign) {
    return (sign > 0 ? tableau->upper : tableau->lower)[column];
}

static bool is_locked(nadir_tableau *tableau, nadir_index column, double sign) {
    NADIR_ALONG_COLUMN (at, tableau, column) {
        if (isfinite(end_ahead(tableau, tableau->entries[at], sign))) {
            return true;
        }
    }
    return false;
}

/* Whether that end stops the column at its bound or sooner, whatever the row's other columns do. */
static bool implies_bound(nadir_tableau *tableau, nadir_entry entry, double sign) {
    double end = end_ahead(tableau, entry, sign), toward = copysign(1, sign * entry.value);
    if (!isfinite(end)) {
        return false;
    }
    nadir_activity others = nadir_activity_of(tableau, entry.row)[toward < 0];
    double behind = entry.value * bound_ahead(tableau, entry.column, -sign),
           ahead = entry.value * bound_ahead(tableau, entry.column, sign);
    others.unbounded -= !isfinite(behind);
    others.sum += ahead - (isfinite(behind) ? behind : 0);
    return is_past(others, toward, end, -TIED);
}

static bool is_implied_free_toward(nadir_tableau *tableau, nadir_index column, double sign) {
    if (isinf(bound_ahead(tableau, column, sign))) {
        return true;
    }
    NADIR_ALONG_COLUMN (at, tableau, column) {
        if (implies_bound(tableau, tableau->entries[at], sign)) {
            return true;
        }
    }
    return false;
}

static bool is_stable_pivot(nadir_tableau *tableau, nadir_entry pivot) {
    NADIR_ALONG_ROW (at, tableau, pivot.row) {
        if (fabs(pivot.value) < LEAST_PIVOT * fabs(tableau->entries[at].value)) {
            return false;
        }
    }
    return true;
}

/* A cost that only one row can stop makes that an equation. Then the column is its slack. */
static void reduce_singleton_column(nadir_tableau *tableau, nadir_entry lone) {
    double cost = tableau->costs[lone.column], downhill = cost > 0 ? -1 : 1, end = end_ahead(tableau, lone, downhill);
    bool is_equation = tableau->lower[lone.row] == tableau->upper[lone.row];
    if (!is_equation && !(cost != 0 && fabs(end) <= FAR && is_implied_free_toward(tableau, lone.column, downhill))) {
        return;
    }
    if (cost != 0 && !is_stable_pivot(tableau, lone)) {
        return;
    }
    if (!is_equation) {
        (downhill > 0 ? tableau->upper : tableau->lower)[lone.column] = downhill * INFINITY;
        tableau->lower[lone.row] = tableau->upper[lone.row] = end;
    }
    nadir_substitute(tableau, lone);
}

/* By its shortest equation, if that adds hardly more entries than it takes away. */
static void substitute_implied_free(nadir_tableau *tableau, nadir_index column) {
    nadir_entry pivot = {0};
    double height = tableau->lines[column].length, width = INFINITY;
    NADIR_ALONG_COLUMN (at, tableau, column) {
        nadir_entry entry = tableau->entries[at];
        double length = tableau->lines[entry.row].length;
        if (tableau->lower[entry.row] == tableau->upper[entry.row] && length < width &&
            (height - 1) * (length - 1) - (height + length) <= MOST_FILL) {
            pivot = entry;
            width = length;
        }
    }
    if (pivot.value != 0 && is_implied_free_toward(tableau, column, -1) && is_implied_free_toward(tableau, column, 1) &&
        is_stable_pivot(tableau, pivot)) {
        tableau->lower[column] = -INFINITY;
        tableau->upper[column] = INFINITY;
        nadir_substitute(tableau, pivot);
        nadir_drop_row(tableau, pivot.row);
    }
}

static bool reduce_column(nadir_tableau *tableau, nadir_index column) {
    double cost = tableau->costs[column];
    if (tableau->lower[column] == tableau->upper[column]) {
        nadir_fix_column(tableau, column, tableau->lower[column]);
        return true;
    }
    for (int sign = -1; sign <= 1 && !tableau->curved[column]; sign += 2) { /* Dual fixing. */
        double bound = bound_ahead(tableau, column, sign);
        if ((sign * cost < 0 || (cost == 0 && fabs(bound) <= FAR)) && !is_locked(tableau, column, sign)) {
            nadir_fix_column(tableau, column, bound);
            return isfinite(bound);
        }
    }
    if (tableau->curved[column] || !is_moderate(tableau, column)) {
        return true;
    }
    if (tableau->lines[column].length == 1) {
        NADIR_ALONG_COLUMN (at, tableau, column) {
            reduce_singleton_column(tableau, tableau->entries[at]);
        }
    } else if (tableau->lines[column].length <= LONGEST_SUBSTITUTED) {
        substitute_implied_free(tableau, column);
    }
    return true;
}

/* ---- The whole ---- */

double nadir_presolve_prospect(const nadir_programme *programme) {
    const nadir_sparse *matrix = &programme->matrix;
    size_t count = 0;
    for (size_t j = 0; j < matrix->columns; j++) {
        count += !programme->curved[j] || programme->lower[j] == programme->upper[j];
    }
    for (size_t i = 0; i < matrix->rows; i++) {
        count += matrix->starts[i + 1] - matrix->starts[i] <= 1;
    }
    return (double)count / (double)(matrix->columns + matrix->rows);
}

/* Rounds over the lines that have changed, the rows first, until none has. */
bool nadir_presolve(nadir_programme *programme, nadir_reduction *reduction, nadir_arena *arena) {
    nadir_tableau tableau;
    if (!nadir_tableau_create(&tableau, programme, arena)) {
        return false;
    }
    size_t most_work = WORK_PER_ENTRY * (tableau.entry_count + (size_t)tableau.total);
    for (bool again = true; again && tableau.work < most_work; tableau.work += (size_t)tableau.total) {
        again = false;
        for (nadir_index k = 0; k < tableau.total && tableau.work < most_work; k++) {
            nadir_index rows = tableau.total - tableau.size, line = k < rows ? tableau.size + k : k - rows;
            if (tableau.lines[line].changed && !tableau.lines[line].removed) {
                size_t work = tableau.work;
                tableau.lines[line].changed = false;
                again = true;
                if (!(k < rows ? reduce_row : reduce_column)(&tableau, line) ||
                    !nadir_arena_allows(arena, tableau.work - work) || arena->failed) {
                    return false;
                }
            }
        }
    }
    return nadir_tableau_finish(&tableau, reduction);
}
