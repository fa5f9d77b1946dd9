/* The strict pass over a body, ahead of cJSON.
 *
 * cJSON accepts much that is not JSON, says little about what it rejects, and spends 80 bytes on each number. So this
 * pass holds the text to RFC 8259, and while it is there lifts out the bulk: numbers, dense vectors and matrices, and
 * base64. cJSON gets the skeleton that is left, with `null` in the place of each. */
#ifndef NADIR_API_JSON_SCAN_H
#define NADIR_API_JSON_SCAN_H

#include "api/error.h"

typedef struct {
    const char *first;
    size_t length;
} api_slice;

/* What one `null` of the skeleton stands for. */
typedef struct {
    enum { API_LIFTED_NULL, API_LIFTED_NUMBERS, API_LIFTED_BASE64 } kind;
    bool finite; /* No entry is null (held as NaN) or too large (held as an infinity). */
    nadir_shape shape;
    size_t offset; /* Of its first entry in `numbers`. */
    api_slice base64;
} api_lifted;

typedef struct {
    api_text skeleton;
    api_text lifted;  /* api_lifted[], in the order of the text. */
    api_text numbers; /* double[] */
    api_text items;   /* api_slice[]: the entries of a body that is an array. */
} api_scan;

/* `scan` is to be freed whether or not this succeeds. */
NADIR_MUST_CHECK bool api_scan_body(api_scan *scan, api_slice body, nadir_budget *budget, api_error *error);
void api_scan_free(api_scan *scan);

#endif
