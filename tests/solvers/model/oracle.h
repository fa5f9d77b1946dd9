/* Random expressions, with derivatives that owe nothing to the library: second-order forward mode in long double. */
#ifndef NADIR_TESTS_MODEL_ORACLE_H
#define NADIR_TESTS_MODEL_ORACLE_H

#include <stdio.h>

#include "tests/solvers/model/fixture.h"

enum { SIZE = 7, DATA_ROWS = 300 };

typedef struct {
    long double value, slope[SIZE], curvature[SIZE][SIZE];
} jet;

/* The variables x, and the data d (DATA_ROWS) and M (DATA_ROWS x SIZE). */
typedef struct {
    uint64_t seed;
    bool polynomial; /* Use no other functions. */
    double x[SIZE], d[DATA_ROWS], m[DATA_ROWS * SIZE];
    nadir_variable variable;
    nadir_data data[2];
} oracle;

/* Draws x and the data, and returns a problem over them that has no objective yet. */
nadir_problem oracle_begin(oracle *source, uint64_t seed);

/* Writes a random sum of loops and single terms, each squared if `squares`, and returns it at x. */
jet oracle_expression(oracle *source, bool squares, FILE *text);

#endif
