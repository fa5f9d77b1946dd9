/* A careful client's record of the jobs that it was promised, for tests that break things meanwhile. */
#ifndef NADIR_TESTS_SERVER_RECEIPTS_H
#define NADIR_TESTS_SERVER_RECEIPTS_H

#include "tests/server/common.h"

typedef struct {
    int acknowledged;
    struct {
        const char *path;
        const cJSON *result; /* As first seen. */
    } jobs[];
} receipts;

receipts *receipts_create(int most);

/* Submits the next job, under a key so that it is safe to try again. False if it was not acknowledged. */
bool receipts_submit_next(receipts *self, const test_daemon *daemon);

/* Notes the results that the latest jobs have by now. */
void receipts_peek(receipts *self, const test_daemon *daemon);

/* Every job ends with the right result, the same as any seen before, once in its events; and there are no others. */
void receipts_audit(const receipts *self, const test_daemon *daemon);

#endif
