#ifndef NADIR_API_READ_BASE64_H
#define NADIR_API_READ_BASE64_H

#include <stddef.h>

/* Decodes `length` characters of RFC 4648's standard alphabet, without padding, into length * 3 / 4 bytes.
 * Returns `length`, or else the place of the first character that is not of the alphabet. */
size_t api_base64_decode(const char *text, size_t length, unsigned char *bytes);

#endif
