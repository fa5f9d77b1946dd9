#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

bool nadir_fail(nadir_error *error, nadir_error_code code, nadir_place place, const char *field, const char *format,
                ...) {
    *error = (nadir_error){.code = code, .place = place, .field = field};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}
