/* The approximate minimum degree ordering (Amestoy, Davis and Duff 1996), which asks the budget as it goes. */
#ifndef NADIR_LINALG_ORDERING_DEGREE_H
#define NADIR_LINALG_ORDERING_DEGREE_H

#include "linalg/ordering.h"

/* The second is of Rothberg and Eisenstat (Node selection strategies for bottom-up sparse matrix ordering, 1998). It
 * can halve the work of a dense factor, or add to it. */
typedef enum { NADIR_LEAST_DEGREE, NADIR_LEAST_MEAN_FILL } nadir_pivot_rule;

/* Gives each row its step of the elimination, unless `scratch` fails for want of memory or of time. Rows with more
 * than `most_neighbours` are dense, and come last. */
void nadir_order_by_degree(const nadir_adjacency *pattern, double most_neighbours, nadir_pivot_rule rule,
                           nadir_index *step, nadir_arena *scratch);

#endif
