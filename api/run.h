/* Checking and solving the items of a request, and the events of a solve.
 * Each call takes a budget of its own, not the one that the request was parsed under, and gives back all that it took.
 * The caller sets its deadline to the operator's cap, if any: the item's own `time_limit` is kept here. */
#ifndef NADIR_API_RUN_H
#define NADIR_API_RUN_H

#include "api/request.h"

/* Compiles the item and asks whether its method can take it, without solving. `model` is as in api_sink. */
NADIR_MUST_CHECK bool api_check(const api_request *request, size_t index, nadir_budget *budget, nadir_model **model,
                                api_error *error);

/* Valid during the call that hands it over. */
typedef struct {
    const nadir_progress *progress;
    const nadir_layout *layout; /* NULL if the event carries no variables. */
    bool constrained;
} api_iteration;

/* Begins as {0}. The hooks are optional and run on the solving thread. */
typedef struct {
    void (*on_start)(void *context); /* The item is valid, and its solve begins. An error may still follow. */
    void (*on_iteration)(void *context, const api_iteration *iteration);
    void *context;
    double queue_seconds; /* For `seconds.queue`. Parsing and compiling are timed here, for `seconds.setup`. */

    /* Lets the items of a sweep share one compilation: if not NULL, the place of a model that an earlier item of this
     * request left there, or of NULL. The model is charged to the run's budget, before and after; destroy it at the
     * end. */
    nadir_model **model;
} api_sink;

typedef struct {
    nadir_status status; /* nadir_status_name spells it. */
    nadir_method method; /* nadir_method_describe(method)->name spells it. */
    double objective;
    size_t iterations;
} api_outcome;

/* Solves the item and appends its result to `text`, as one line of JSON without a newline. False with an error, and
 * with `text` as it was; its code is "cancelled" or "time_limit" if that came before there was a point to return. */
NADIR_MUST_CHECK bool api_run(const api_request *request, size_t index, nadir_budget *budget, const api_sink *sink,
                              api_text *text, api_outcome *outcome, api_error *error);

/* {"iteration": 5, "objective": ...}: a job's `progress`, and the payload of an iteration event. */
void api_write_iteration(api_text *text, const api_iteration *iteration);

typedef enum { API_QUEUED, API_STARTED, API_ITERATION, API_RESULT, API_ERROR } api_event_kind;

#define API_NO_INDEX SIZE_MAX

typedef struct {
    api_event_kind kind;
    uint64_t seq;
    size_t index;        /* In an array or a sweep, else API_NO_INDEX. */
    const char *payload; /* From api_write_iteration, api_run or api_write_error; none for the first two kinds. */
    size_t payload_length;
} api_event;

/* One line of JSON without a newline, for the caller to frame as NDJSON or as a Server-Sent Event. */
void api_write_event(api_text *text, const api_event *event);

#endif
