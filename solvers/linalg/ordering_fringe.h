/* Minimum degree goes through a row's whole list each time that one of its neighbours is eliminated. That is quadratic
 * in the length of a long row among short ones, as a constraint is among its variables. So the short rows that it would
 * take first anyway, the fringe, are eliminated at once (compare multiple elimination, Liu 1985). */
#ifndef NADIR_LINALG_ORDERING_FRINGE_H
#define NADIR_LINALG_ORDERING_FRINGE_H

#include "linalg/ordering_degree.h"

/* As nadir_order_by_degree. */
void nadir_order_fringe_first(const nadir_adjacency *graph, nadir_pivot_rule rule, nadir_index *step,
                              nadir_arena *scratch);

#endif
