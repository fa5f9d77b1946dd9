#include "presolve/tableau.h"

#include <math.h>

#include "linalg/vector.h"

/* A sum that is this share of its terms is 0 but for their rounding. */
static const double CANCELLED = 1e-13;

static void add_entry(nadir_tableau *tableau, nadir_index row, nadir_index column, double value) {
    if (tableau->entry_count == tableau->entry_room) {
        tableau->entry_room *= 2;
        NADIR_ENLARGE(tableau->arena, tableau->entries, tableau->entry_count,
                      tableau->entry_room <= INT32_MAX ? tableau->entry_room : SIZE_MAX);
    }
    if (!tableau->arena->failed) {
        nadir_tableau_line *of_row = &tableau->lines[row], *of_column = &tableau->lines[column];
        tableau->entries[tableau->entry_count] = (nadir_entry){value, column, row, of_column->first, of_row->first};
        of_row->first = of_column->first = (nadir_index)tableau->entry_count++;
        of_row->length++;
        of_column->length++;
    }
}

bool nadir_tableau_create(nadir_tableau *tableau, nadir_programme *programme, nadir_arena *arena) {
    const nadir_sparse *matrix = &programme->matrix;
    size_t total = matrix->columns + matrix->rows, count = nadir_sparse_count(matrix), room = count + count / 4 + 1;
    *tableau = (nadir_tableau){arena,
                               (nadir_index)matrix->columns,
                               (nadir_index)total,
                               programme->costs,
                               programme->lower,
                               programme->upper,
                               programme->curved,
                               .lines = NADIR_TAKE(arena, nadir_tableau_line, total <= INT32_MAX ? total : SIZE_MAX),
                               .entries = NADIR_TAKE(arena, nadir_entry, room),
                               .entry_room = room,
                               .activities = nadir_arena_take(arena, matrix->rows, sizeof *tableau->activities),
                               .history = NADIR_TAKE(arena, nadir_history, 1)};
    if (arena->failed) {
        return false;
    }
    *tableau->history =
        (nadir_history){matrix->columns, matrix->rows, programme->lower, programme->upper, .changes = NULL};
    for (size_t line = 0; line < total; line++) {
        tableau->lines[line] = (nadir_tableau_line){.first = -1, .changed = true};
    }
    for (size_t i = matrix->rows;
         i-- > 0 && nadir_arena_allows(arena, (size_t)(matrix->starts[i + 1] - matrix->starts[i]));) {
        for (nadir_index p = matrix->starts[i + 1]; p-- > matrix->starts[i];) {
            if (matrix->values[p] != 0) {
                add_entry(tableau, tableau->size + (nadir_index)i, matrix->indices[p], matrix->values[p]);
            }
        }
    }
    return !arena->failed;
}

static void add_term(nadir_activity *activity, double term) {
    bool finite = isfinite(term);
    activity->sum += finite ? term : 0;
    activity->size += finite ? fabs(term) : 0;
    activity->unbounded += !finite;
}

const nadir_activity *nadir_activity_of(nadir_tableau *tableau, nadir_index row) {
    nadir_activity *activity = tableau->activities[row - tableau->size];
    if (!tableau->lines[row].measured) {
        nadir_activity least = {0}, most = {0};
        NADIR_ALONG_ROW (at, tableau, row) {
            nadir_entry entry = tableau->entries[at];
            double low = entry.value * tableau->lower[entry.column], high = entry.value * tableau->upper[entry.column];
            add_term(&least, nadir_min(low, high));
            add_term(&most, nadir_max(low, high));
        }
        activity[0] = least;
        activity[1] = most;
        tableau->lines[row].measured = true;
    }
    return activity;
}

void nadir_touch_row(nadir_tableau *tableau, nadir_index row) {
    NADIR_ALONG_ROW (at, tableau, row) {
        tableau->lines[tableau->entries[at].column].changed = true;
    }
}

static void outdate(nadir_tableau *tableau, nadir_index row) {
    tableau->lines[row].changed = true;
    tableau->lines[row].measured = false;
}

static void remove_entry(nadir_tableau *tableau, nadir_entry *entry) {
    entry->value = 0;
    tableau->lines[entry->row].length--;
    tableau->lines[entry->column].length--;
    tableau->lines[entry->column].changed = true;
    outdate(tableau, entry->row);
}

static double difference(double a, double b) {
    return isfinite(a) && fabs(a - b) <= CANCELLED * fabs(b) ? 0 : a - b;
}

static void shift_ends(nadir_tableau *tableau, nadir_index row, double term) {
    tableau->lower[row] = difference(tableau->lower[row], term);
    tableau->upper[row] = difference(tableau->upper[row], term);
}

/* ---- The history ---- */

static bool make_room(nadir_tableau *tableau, size_t entries) {
    nadir_history *history = tableau->history;
    if (history->change_count == history->change_room) {
        history->change_room += history->change_room + (size_t)tableau->total / 2 + 1;
        NADIR_ENLARGE(tableau->arena, history->changes, history->change_count, history->change_room);
    }
    if (history->saved_count + entries > history->saved_room) {
        history->saved_room += history->saved_room + entries + tableau->entry_count / 2;
        NADIR_ENLARGE(tableau->arena, history->saved, history->saved_count, history->saved_room);
    }
    return !tableau->arena->failed;
}

/* Saves the entries of its row and of its column, but for the one that they share. Either line may be -1. */
static void record(nadir_tableau *tableau, nadir_change change) {
    nadir_history *history = tableau->history;
    bool saves_column = change.kind == NADIR_FIXED_COLUMN || change.kind == NADIR_SUBSTITUTION;
    if (!make_room(tableau, (size_t)(change.row >= 0 ? tableau->lines[change.row].length : 0) +
                                (size_t)(saves_column ? tableau->lines[change.column].length : 0))) {
        return;
    }
    change.of_row = history->saved_count;
    if (change.row >= 0) {
        NADIR_ALONG_ROW (at, tableau, change.row) {
            nadir_entry entry = tableau->entries[at];
            history->saved[history->saved_count] = (nadir_saved_entry){entry.value, entry.column};
            history->saved_count += entry.column != change.column;
        }
    }
    change.of_column = history->saved_count;
    if (saves_column) {
        NADIR_ALONG_COLUMN (at, tableau, change.column) {
            nadir_entry entry = tableau->entries[at];
            history->saved[history->saved_count] = (nadir_saved_entry){entry.value, entry.row - tableau->size};
            history->saved_count += entry.row != change.row;
        }
    }
    change.after = history->saved_count;
    change.row -= tableau->size;
    history->changes[history->change_count++] = change;
}

/* ---- The changes ---- */

void nadir_drop_row(nadir_tableau *tableau, nadir_index row) {
    NADIR_ALONG_ROW (at, tableau, row) {
        remove_entry(tableau, &tableau->entries[at]);
    }
    tableau->lines[row].removed = true;
}

/* A curved column only leaves the rows, and keeps its cost. */
void nadir_fix_column(nadir_tableau *tableau, nadir_index column, double value) {
    bool stays = tableau->curved[column];
    record(tableau, (nadir_change){NADIR_FIXED_COLUMN, column, -1, .cost = stays ? 0 : tableau->costs[column]});
    NADIR_ALONG_COLUMN (at, tableau, column) {
        nadir_entry *entry = &tableau->entries[at];
        shift_ends(tableau, entry->row, entry->value * value);
        remove_entry(tableau, entry);
    }
    tableau->lower[column] = tableau->upper[column] = value;
    tableau->lines[column].removed = !stays;
    tableau->lines[column].changed = false;
}

void nadir_bound_by_row(nadir_tableau *tableau, nadir_entry lone, double lower, double upper) {
    double *own_lower = &tableau->lower[lone.column], *own_upper = &tableau->upper[lone.column];
    if (lower > *own_lower || upper < *own_upper) {
        record(tableau, (nadir_change){NADIR_BOUNDING_ROW, lone.column, lone.row, lower > *own_lower,
                                       upper < *own_upper, .pivot = lone.value});
        *own_lower = nadir_clamp(lower, *own_lower, *own_upper);
        *own_upper = nadir_clamp(upper, *own_lower, *own_upper);
        NADIR_ALONG_COLUMN (at, tableau, lone.column) {
            outdate(tableau, tableau->entries[at].row);
        }
    }
    nadir_drop_row(tableau, lone.row);
}

void nadir_force_row(nadir_tableau *tableau, nadir_index row, bool upper) {
    record(tableau, (nadir_change){NADIR_FORCING_ROW, -1, row, .upper = upper});
    NADIR_ALONG_ROW (at, tableau, row) {
        nadir_entry entry = tableau->entries[at];
        remove_entry(tableau, &tableau->entries[at]);
        nadir_fix_column(tableau, entry.column,
                         ((entry.value > 0) == upper ? tableau->lower : tableau->upper)[entry.column]);
    }
    tableau->lines[row].removed = true;
}

/* By the shorter of its two lines. -1 if there is none. */
static nadir_index find_entry(nadir_tableau *tableau, nadir_index row, nadir_index column) {
    bool by_row = tableau->lines[row].length < tableau->lines[column].length;
    for (nadir_index at = tableau->lines[by_row ? row : column].first; at >= 0; tableau->work++) {
        const nadir_entry *entry = &tableau->entries[at];
        if (entry->row == row && entry->column == column && entry->value != 0) {
            return at;
        }
        at = by_row ? entry->next_in_row : entry->next_in_column;
    }
    return -1;
}

static void subtract_row(nadir_tableau *tableau, nadir_index from, double multiple, nadir_index equation) {
    NADIR_ALONG_ROW (at, tableau, equation) {
        nadir_index column = tableau->entries[at].column, found = find_entry(tableau, from, column);
        double term = multiple * tableau->entries[at].value;
        if (found < 0 && term != 0) {
            add_entry(tableau, from, column, -term);
        } else if (found >= 0 &&
                   (tableau->entries[found].value = difference(tableau->entries[found].value, term)) == 0) {
            remove_entry(tableau, &tableau->entries[found]);
        }
    }
    shift_ends(tableau, from, multiple * tableau->lower[equation]);
}

void nadir_substitute(nadir_tableau *tableau, nadir_entry pivot) {
    nadir_index row = pivot.row, column = pivot.column;
    double end = tableau->lower[row], cost = tableau->costs[column];
    record(tableau, (nadir_change){NADIR_SUBSTITUTION, column, row, .pivot = pivot.value, .cost = cost, .end = end});
    remove_entry(tableau, &tableau->entries[find_entry(tableau, row, column)]);
    NADIR_ALONG_COLUMN (at, tableau, column) {
        nadir_entry entry = tableau->entries[at];
        remove_entry(tableau, &tableau->entries[at]);
        subtract_row(tableau, entry.row, entry.value / pivot.value, row);
    }
    NADIR_ALONG_ROW (at, tableau, row) {
        nadir_entry entry = tableau->entries[at];
        tableau->costs[entry.column] = difference(tableau->costs[entry.column], cost / pivot.value * entry.value);
        tableau->lines[entry.column].changed = true;
    }
    double low = pivot.value * tableau->lower[column], high = pivot.value * tableau->upper[column];
    tableau->lower[row] = end - nadir_max(low, high);
    tableau->upper[row] = end - nadir_min(low, high);
    tableau->lines[column].removed = true;
}

/* ---- What is left ---- */

static size_t number_lines(const nadir_tableau *tableau, nadir_index first, nadir_index end, nadir_index *numbers) {
    nadir_index count = 0;
    for (nadir_index line = first; line < end; line++) {
        numbers[line] = tableau->lines[line].removed ? -1 : count++;
    }
    return (size_t)count;
}

bool nadir_tableau_finish(nadir_tableau *tableau, nadir_reduction *reduction) {
    nadir_arena *arena = tableau->arena;
    nadir_index *numbers = NADIR_TAKE(arena, nadir_index, (size_t)tableau->total);
    if (!numbers) {
        return false;
    }
    size_t size = number_lines(tableau, 0, tableau->size, numbers), count = 0;
    size_t rows = number_lines(tableau, tableau->size, tableau->total, numbers);
    for (nadir_index column = 0; column < tableau->size; column++) {
        count += (size_t)tableau->lines[column].length;
    }
    nadir_programme left = {{.rows = rows,
                             .columns = size,
                             .starts = NADIR_ZEROED(arena, nadir_index, rows + 1),
                             .indices = NADIR_TAKE(arena, nadir_index, count),
                             .values = NADIR_TAKE(arena, double, count)},
                            .costs = NADIR_TAKE(arena, double, size),
                            .lower = NADIR_TAKE(arena, double, size + rows),
                            .upper = NADIR_TAKE(arena, double, size + rows)};
    for (nadir_index line = 0, kept = 0, used = 0; line < tableau->total && !arena->failed; line++) {
        if (numbers[line] < 0) {
            continue;
        }
        left.lower[kept] = tableau->lower[line];
        left.upper[kept++] = tableau->upper[line];
        if (line < tableau->size) {
            left.costs[numbers[line]] = tableau->costs[line];
            continue;
        }
        NADIR_ALONG_ROW (at, tableau, line) {
            left.matrix.indices[used] = numbers[tableau->entries[at].column];
            left.matrix.values[used++] = tableau->entries[at].value;
        }
        left.matrix.starts[numbers[line] + 1] = used;
    }
    *reduction = (nadir_reduction){left, numbers, numbers + tableau->size, tableau->history};
    return !arena->failed;
}
