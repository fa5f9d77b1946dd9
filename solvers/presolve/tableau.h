/* A programme while it is being reduced, and the history of that.
 *
 *     tableau.c    its entries, and the changes that can be made to them
 *     rules.c      when to make each
 *     restore.c    the way back
 *
 * Columns and rows are both lines, numbered in that order as their limits are. */
#ifndef NADIR_PRESOLVE_TABLEAU_H
#define NADIR_PRESOLVE_TABLEAU_H

#include "presolve/presolve.h"

/* One that is removed becomes 0, and stays in its two lists. Those end at -1. */
typedef struct {
    double value;
    nadir_index column, row; /* Lines. */
    nadir_index next_in_column, next_in_row;
} nadir_entry;

typedef struct {
    nadir_index first, length;
    bool removed;
    bool changed;  /* Since the rules last looked at it. */
    bool measured; /* A row's activity is up to date. */
} nadir_tableau_line;

/* The least or the greatest value of a row within the bounds, without its terms that have none. */
typedef struct {
    double sum, size; /* Of those terms, and of their sizes. */
    nadir_index unbounded;
} nadir_activity;

typedef struct {
    double value;
    nadir_index line;
} nadir_saved_entry;

typedef struct {
    enum { NADIR_FIXED_COLUMN, NADIR_BOUNDING_ROW, NADIR_FORCING_ROW, NADIR_SUBSTITUTION } kind;
    nadir_index column, row;
    bool lower, upper;               /* The bounds that a row has set, or the end that has forced. */
    double pivot, cost;              /* The column's entry in the row, and its cost. */
    double end;                      /* Of an equation. */
    size_t of_row, of_column, after; /* Where the other entries of each were saved. */
} nadir_change;

struct nadir_history {
    size_t size, rows;
    const double *lower, *upper; /* Of each column when it was removed. */
    nadir_change *changes;
    nadir_saved_entry *saved;
    size_t change_count, change_room, saved_count, saved_room;
};

typedef struct {
    nadir_arena *arena;
    nadir_index size, total; /* Of the columns, and of all lines. */
    double *costs, *lower, *upper;
    const bool *curved;
    nadir_tableau_line *lines;
    nadir_entry *entries;
    size_t entry_count, entry_room;
    nadir_activity (*activities)[2]; /* By line: the least and the greatest. */
    nadir_history *history;
    size_t work; /* Entries visited. */
} nadir_tableau;

/* Over the entries that are left. `at` is an index, as the array may move. */
#define NADIR_ALONG(at, tableau, line, next)                                                                           \
    for (nadir_index at = (tableau)->lines[line].first; (at) >= 0; (at) = (tableau)->entries[at].next)                 \
        if ((tableau)->work++, (tableau)->entries[at].value != 0)
#define NADIR_ALONG_ROW(at, tableau, row) NADIR_ALONG (at, tableau, row, next_in_row)
#define NADIR_ALONG_COLUMN(at, tableau, column) NADIR_ALONG (at, tableau, column, next_in_column)

bool nadir_tableau_create(nadir_tableau *tableau, nadir_programme *programme, nadir_arena *arena);
bool nadir_tableau_finish(nadir_tableau *tableau, nadir_reduction *reduction);

const nadir_activity *nadir_activity_of(nadir_tableau *tableau, nadir_index row);
void nadir_touch_row(nadir_tableau *tableau, nadir_index row); /* After a change of its ends. */

/* Each of these notes what the way back needs. */

void nadir_drop_row(nadir_tableau *tableau, nadir_index row);
void nadir_fix_column(nadir_tableau *tableau, nadir_index column, double value);

/* Replaces the row of a lone entry by these bounds on its column. */
void nadir_bound_by_row(nadir_tableau *tableau, nadir_entry lone, double lower, double upper);

/* Fixes each column of a row at the bound that makes the row least, if that is its `upper` end, or else greatest. */
void nadir_force_row(nadir_tableau *tableau, nadir_index row, bool upper);

/* Eliminates a column by an equation, whose other terms then carry its bounds. */
void nadir_substitute(nadir_tableau *tableau, nadir_entry pivot);

#endif
