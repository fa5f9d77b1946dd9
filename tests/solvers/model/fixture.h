/* Small models over a vector x, for the tests of this folder. */
#ifndef NADIR_TESTS_MODEL_FIXTURE_H
#define NADIR_TESTS_MODEL_FIXTURE_H

#include "model/model.h"
#include "tests/support/suite.h"

/* A problem with the variables x (3 entries), W (2 x 2), a and b (b >= 0), and the data
 * n = 3, t = [1, 2, 4], order = [2, 0, 1] and A = [[1, 2, 3], [4, 5, 6]]. It lasts until the next call. */
nadir_problem *sample_problem(const char *objective, const char *constraint);

/* x = [1, 2, 3], W = [[1, 2], [3, 4]], a = 2, b = 3. */
extern const double sample_point[9];

nadir_model *compiled(const nadir_problem *problem);
nadir_model *prepared(const nadir_problem *problem, unsigned needs);
nadir_error refusal_of(const nadir_problem *problem, nadir_budget *budget);

#endif
