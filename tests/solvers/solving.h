/* Solving a problem through the public interface, with its events kept. */
#ifndef NADIR_TESTS_SOLVING_H
#define NADIR_TESTS_SOLVING_H

#include "nadir.h"
#include "tests/support/suite.h"

enum { MOST_SCALARS = 4, MOST_EVENTS = 2000 };

#define NUMBERS(...) ((const double[]){__VA_ARGS__})
#define DATA_VECTOR(key, array)                                                                                        \
    { .name = (key), .shape = {.rank = 1, .rows = LENGTH(array)}, .values = (array) }

/* The variables are the first `size` of x, y, z and w, or if `vector`, the entries of x. */
typedef struct {
    const char *objective;
    size_t size;
    const double *start, *lower, *upper;
    bool vector, maximize;
    const nadir_data *data;
    size_t data_count;
    nadir_options options;
    nadir_budget *budget;
} posed;

typedef struct {
    nadir_progress progress;
    double x[MOST_SCALARS];
} event;

/* It lasts until the next solve. */
typedef struct {
    bool solved;
    nadir_result result;
    nadir_error error;
    event events[MOST_EVENTS]; /* The last place holds the latest, once the others are full. */
    size_t event_count;
} solution;

const solution *try_to_solve(posed given);

/* Fails the test unless the solve ends with this status. */
#define solve_to(status, ...) solve_expecting(status, (posed){__VA_ARGS__}, __FILE__, __LINE__)
const solution *solve_expecting(nadir_status status, posed problem, const char *file, int line);

#define ROSENBROCK .objective = "100*(y - x^2)^2 + (1 - x)^2", .size = 2, .start = NUMBERS(-1.2, 1)

#endif
