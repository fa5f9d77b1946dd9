/* "Did you mean": the optimal string alignment distance, which counts a swap of neighbours as one slip. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "nadir.h"

enum { LONGEST = 40, SHORTEST_PREFIX = 4 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t slips[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                slips[i][j] = i + j;
                continue;
            }
            size_t best =
                least(least(slips[i - 1][j], slips[i][j - 1]) + 1, slips[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
                best = least(best, slips[i - 2][j - 2] + 1);
            }
            slips[i][j] = best;
        }
    }
    return slips[a_length][b_length];
}

const char *nadir_suggest(const char *word, size_t length, const char *const *names, size_t count) {
    const char *nearest = NULL;
    size_t allowed = (length + 1) / 3;
    size_t fewest = allowed + 1;
    for (size_t i = 0; i < count && length <= LONGEST; i++) {
        size_t name_length = strlen(names[i]);
        size_t shared = least(length, name_length);
        size_t slips = name_length <= LONGEST ? distance(word, length, names[i], name_length) : SIZE_MAX;
        if (shared >= SHORTEST_PREFIX && strncasecmp(word, names[i], shared) == 0) {
            slips = least(slips, allowed); /* Clipped, or run on. */
        }
        if (slips < fewest) {
            fewest = slips;
            nearest = names[i];
        }
    }
    return nearest;
}
