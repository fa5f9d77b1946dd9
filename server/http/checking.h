/* Work on a request's body that solves nothing, done on the pool of checkers. */
#ifndef NADIR_SERVER_HTTP_CHECKING_H
#define NADIR_SERVER_HTTP_CHECKING_H

#include "server/http/exchange.h"

typedef struct checking {
    /* On the pool, under the exchange's `share`. If it overruns a trial it is called again, with `reply` emptied. */
    bool (*work)(exchange *call, api_error *error);
    void (*then)(exchange *call); /* On the loop, if the work succeeded. Otherwise the error is the answer. */

    exchange *call;
    pool_task task;
    message letter;
    bool succeeded;
    api_error error;
} checking;

/* `self` has its two functions set, and lies in the exchange's state. */
void checking_start(checking *self, exchange *call);

#endif
