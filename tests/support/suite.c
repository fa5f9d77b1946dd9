#include "tests/support/suite.h"

#include <stdlib.h>

#include "nadir.h"

enum { SECONDS_PER_TEST = 120 }; /* Only there to end a hang: no test depends on speed. */

static SRunner *runner;

void register_test(const char *file, const TTest *test, int passes) {
    static const char *current_file;
    static Suite *suite;
    if (!runner) {
        runner = srunner_create(NULL);
    }
    if (!current_file || strcmp(current_file, file) != 0) {
        current_file = file;
        suite = suite_create(file);
        srunner_add_suite(runner, suite);
    }
    TCase *test_case = tcase_create(test->name);
    tcase_set_timeout(test_case, SECONDS_PER_TEST);
    tcase_add_loop_test(test_case, test, 0, passes);
    suite_add_tcase(suite, test_case);
}

void check_close(double actual, double expected, double tolerance, const char *what, const char *file, int line) {
    if (actual != expected && !(fabs(actual - expected) <= tolerance * fmax(1, fabs(expected)))) {
        ck_abort_msg("%s:%d: %s is %.17g, not %.17g", file, line, what, actual, expected);
    }
}

/* Knuth's MMIX generator; its top 53 bits. */
double random_between(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(*seed >> 11) * 0x1p-53;
}

int main(void) {
    if (!nadir_initialize()) {
        return EXIT_FAILURE;
    }
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
