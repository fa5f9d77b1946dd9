#include "api/read/base64.h"

#include <stdint.h>

#define RUN2(first, value) [first] = (value), [(first) + 1] = (value) + 1
#define RUN8(first, value)                                                                                             \
    RUN2(first, value), RUN2((first) + 2, (value) + 2), RUN2((first) + 4, (value) + 4), RUN2((first) + 6, (value) + 6)
#define RUN26(first, value)                                                                                            \
    RUN8(first, value), RUN8((first) + 8, (value) + 8), RUN8((first) + 16, (value) + 16),                              \
        RUN2((first) + 24, (value) + 24)

/* One more than each character's six bits, so that 0 marks the other characters. */
static const uint8_t DIGITS[256] = {RUN26('A', 1), RUN26('a', 27), RUN8('0', 53),
                                    RUN2('8', 61), ['+'] = 63,     ['/'] = 64};

static inline uint32_t digit(char character) {
    return DIGITS[(unsigned char)character] - 1U;
}

static size_t decode_quartets(const char *text, size_t done, size_t length, unsigned char *bytes) {
    for (bytes += done / 4 * 3; done + 4 <= length; done += 4, bytes += 3) {
        const char *at = text + done;
        uint32_t bits = digit(at[0]) << 18 | digit(at[1]) << 12 | digit(at[2]) << 6 | digit(at[3]);
        if (bits >> 24) {
            break;
        }
        bytes[0] = (unsigned char)(bits >> 16);
        bytes[1] = (unsigned char)(bits >> 8);
        bytes[2] = (unsigned char)bits;
    }
    return done;
}

size_t api_base64_decode(const char *text, size_t length, unsigned char *bytes) {
    size_t done = decode_quartets(text, 0, length, bytes);
    for (uint32_t bits = 0; done < length && digit(text[done]) < 64; done++) {
        bits = bits << 6 | digit(text[done]);
        if (done % 4 > 0) {
            bytes[done / 4 * 3 + done % 4 - 1] = (unsigned char)(bits >> (6 - done % 4 * 2));
        }
    }
    return done;
}
