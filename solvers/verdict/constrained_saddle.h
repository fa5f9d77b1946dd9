/* Whether a first-order point of a constrained problem has a better one next to it. */
#ifndef NADIR_VERDICT_CONSTRAINED_SADDLE_H
#define NADIR_VERDICT_CONSTRAINED_SADDLE_H

#include "interior_point/program.h"
#include "verdict/verdict.h"

typedef struct nadir_saddle_test nadir_saddle_test;

nadir_saddle_test *nadir_saddle_test_create(nadir_program *program); /* The caller checks the run's arena. */

/* Finds the point optimal or a saddle. `noise` is that of f. It uses the program's system, and leaves it with the
 * Jacobian at the point. */
nadir_judgement nadir_saddle_test_run(nadir_saddle_test *test, const nadir_iterate *point, double noise);

#endif
