// The one binding to C++: <charconv> is exact, ignores the locale, and is five times as fast as libc.
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <string>

#include "nadir.h"

char *nadir_number_print(char text[NADIR_NUMBER_SIZE], double value) {
    return std::to_chars(text, text + NADIR_NUMBER_SIZE, value).ptr;
}

const char *nadir_number_parse(const char *first, const char *last, double *value) {
    auto [end, error] = std::from_chars(first, last, *value);
    if (error == std::errc::result_out_of_range) { // from_chars does not say at which end of the range.
        *value = strtod_l(std::string(first, end).c_str(), nullptr, newlocale(LC_ALL_MASK, "C", nullptr));
    }
    return end;
}
