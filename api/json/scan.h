/* The strict pass over a body, ahead of cJSON.
 *
 * cJSON accepts much that is not JSON, says little about what it rejects, and spends 80 bytes on each number. So this
 * pass holds the text to RFC 8259, and while it is there takes out the bulk. cJSON gets the skeleton that is left:
 *
 *     [k]                 stands for the k-th dense vector or matrix, which this pass has read;
 *     [offset, length]    stands for a string of base64, which is decoded where it lies in the body;
 *     [offset, length, 0] stands for a long text, such as a flat sum.
 *
 * Only the root of a skeleton can be any other array of numbers. */
#ifndef NADIR_API_JSON_SCAN_H
#define NADIR_API_JSON_SCAN_H

#include "api/base/error.h"

typedef struct {
    const char *first;
    size_t length;
} api_slice;

typedef struct {
    nadir_shape shape;
    size_t offset; /* Of its first entry in `numbers`. */
    bool finite;   /* No entry is null (held as NaN) or too large (held as an infinity). */
} api_dense;

typedef struct {
    api_slice body;
    api_text skeleton;
    api_text arrays;  /* api_dense[] */
    api_text numbers; /* double[] */
    api_text items;   /* api_slice[]: the entries of a body that is an array. */
} api_scan;

/* `scan` is to be freed whether or not this succeeds. */
NADIR_MUST_CHECK bool api_scan_body(api_scan *scan, api_slice body, nadir_budget *budget, api_error *error);
void api_scan_free(api_scan *scan);

#endif
