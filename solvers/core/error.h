/* Filling in a nadir_error, and the outcome of a numerical step. */
#ifndef NADIR_CORE_ERROR_H
#define NADIR_CORE_ERROR_H

#include "nadir.h"

typedef enum {
    NADIR_DONE,
    NADIR_BREAKDOWN,   /* Numerical trouble, such as a matrix that is not definite: an ordinary outcome. */
    NADIR_INTERRUPTED, /* The budget ran out. */
} nadir_outcome;

/* Returns false, so that a check can end in `return nadir_fail(...)`. */
bool nadir_fail(nadir_error *error, nadir_error_code code, nadir_place place, const char *field, const char *format,
                ...) __attribute__((format(printf, 5, 6)));

#endif
