/* Tests register themselves, so that none can be written and never run. Each file is one Check suite:
 * CK_RUN_SUITE=tests/solvers/parser_test.c runs that file, and CK_RUN_CASE=name one test. */
#ifndef NADIR_TESTS_SUITE_H
#define NADIR_TESTS_SUITE_H

#include <check.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

void register_test(const char *file, const TTest *test, int passes);

/* Runs the body `passes` times, with Check's `_i` counting from 0. */
#define TEST_EACH(name, passes)                                                                                        \
    static void name##_body(int _i);                                                                                   \
    START_TEST(name) {                                                                                                 \
        name##_body(_i);                                                                                               \
    }                                                                                                                  \
    END_TEST                                                                                                           \
    __attribute__((constructor)) static void name##_register(void) {                                                   \
        register_test(__FILE__, name, (int)(passes));                                                                  \
    }                                                                                                                  \
    static void name##_body(__attribute__((unused)) int _i)

#define TEST(name) TEST_EACH(name, 1)

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Relative to `expected`, or absolute where that is below 1. */
#define assert_close(actual, expected, tolerance) check_close(actual, expected, tolerance, #actual, __FILE__, __LINE__)
void check_close(double actual, double expected, double tolerance, const char *what, const char *file, int line);

#define assert_contains(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in: %.1500s", part, text)

/* Seeded numbers in [low, high), the same on every machine. */
double random_between(uint64_t *seed, double low, double high);

#endif
