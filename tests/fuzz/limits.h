#ifndef NADIR_TESTS_FUZZ_LIMITS_H
#define NADIR_TESTS_FUZZ_LIMITS_H

#include "nadir.h"

/* Small, so that the fuzzer gets through many inputs and reaches the limits too. */
static inline nadir_budget fuzz_budget(void) {
    static bool initialized;
    initialized = initialized || nadir_initialize();
    return (nadir_budget){.deadline = nadir_now() + 0.02,
                          .max_memory = 16 << 20,
                          .max_variables = 500,
                          .max_terms = 5000,
                          .max_nesting = 60};
}

#endif
