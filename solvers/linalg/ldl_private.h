/* The layout of a sparse factor, shared by its analysis, factorisation and solves.
 *
 * Columns are grouped into nodes. The first `light` nodes are single short columns, for which scalar code is fastest.
 * The rest are supernodes: adjacent columns with one list of rows, kept as a dense column-major panel for BLAS
 * (Ng and Peyton, Block sparse Cholesky algorithms on advanced uniprocessor computers, 1993). */
#ifndef NADIR_LINALG_LDL_PRIVATE_H
#define NADIR_LINALG_LDL_PRIVATE_H

#include "linalg/ldl.h"
#include "linalg/ordering.h"

/* Both measured. */
enum { NADIR_LDL_LIGHT_COUNT = 16, NADIR_LDL_MAX_WIDTH = 128 };

typedef struct {
    nadir_index first; /* Column. The next node's is the end; likewise below. */
    uint32_t rows;     /* Where its rows begin, led by its own columns. */
    uint32_t values;   /* Where its panel begins: for a light node, the same number. */
    uint32_t updates;  /* Where the list of the earlier supernodes that change it begins. */
} nadir_ldl_node;

typedef struct {
    nadir_index node;
    uint32_t row; /* Where that node's rows reach the columns that it changes. */
} nadir_ldl_update;

struct nadir_ldl {
    const nadir_budget *budget;
    nadir_ldl_cache *cache; /* That this is a copy from, or NULL. */
    nadir_ldl_cost cost;
    nadir_adjacency graph;
    nadir_ordering ordering;
    nadir_index size, node_count, tallest;
    size_t pattern_count, row_count, value_count, update_bound, target_count;

    nadir_ldl_node *nodes; /* node_count + 1 */
    nadir_index *runs;     /* The first of each run of light columns with one length, and then their end. */
    size_t run_count;
    nadir_index *diagonals; /* Where each row's lies among the pattern's values. */
    nadir_index *rows;
    nadir_ldl_update *updates;
    uint32_t *places;  /* Where each value of the pattern goes. */
    uint32_t *targets; /* Where each product of two entries of a light column goes: a triangle for each, by rows. */

    double *values;
    double *pivots, *inverses; /* D and its inverse, by step. */
    nadir_index broken;        /* The step of a breakdown. */

    double *work;          /* size */
    nadir_index *position; /* size: of a row in the panel at hand. */
    nadir_index *relative; /* tallest: likewise of the rows of a node that updates it. */
    double *product;       /* These two: `tallest` by the widest panel. */
    double *batch;
    double *scaled; /* The widest panel, squared. */
};

/* Calls an inline function with the number of a light column's entries below its diagonal, as a constant where that is
 * small. Its loops then unroll. */
#define NADIR_LDL_WITH_LENGTH(length, function, ...)                                                                   \
    switch (length) {                                                                                                  \
    case 0:                                                                                                            \
        function(__VA_ARGS__, 0);                                                                                      \
        break;                                                                                                         \
    case 1:                                                                                                            \
        function(__VA_ARGS__, 1);                                                                                      \
        break;                                                                                                         \
    case 2:                                                                                                            \
        function(__VA_ARGS__, 2);                                                                                      \
        break;                                                                                                         \
    case 3:                                                                                                            \
        function(__VA_ARGS__, 3);                                                                                      \
        break;                                                                                                         \
    case 4:                                                                                                            \
        function(__VA_ARGS__, 4);                                                                                      \
        break;                                                                                                         \
    case 5:                                                                                                            \
        function(__VA_ARGS__, 5);                                                                                      \
        break;                                                                                                         \
    case 6:                                                                                                            \
        function(__VA_ARGS__, 6);                                                                                      \
        break;                                                                                                         \
    case 7:                                                                                                            \
        function(__VA_ARGS__, 7);                                                                                      \
        break;                                                                                                         \
    default:                                                                                                           \
        function(__VA_ARGS__, length);                                                                                 \
    }

#endif
