#include "tests/server/receipts.h"

#include <stdlib.h>

receipts *receipts_create(int most) {
    return keep(calloc(1, sizeof(receipts) + (size_t)most * sizeof((receipts *)NULL)->jobs[0]));
}

/* Every tenth takes thousands of iterations, so that failures find jobs in the middle of their work. */
static const char *problem_of(int number) {
    return number % 10 ? parabola(number)
                       : formatted("{\"minimize\":\"(x - %d)^2\",\"method\":\"gradient_descent\",\"options\":"
                                   "{\"line_search\":\"fixed\",\"step\":0.001,\"max_iterations\":1e6}}",
                                   number);
}

bool receipts_submit_next(receipts *self, const test_daemon *daemon) {
    int number = self->acknowledged;
    test_reply reply =
        http_call(daemon, "POST", "/v1/jobs", problem_of(number), WORDS(formatted("Idempotency-Key: %d", number)));
    if (reply.status == 0 || reply.status == 503) {
        return false;
    }
    self->jobs[self->acknowledged++].path = formatted("/v1/jobs/%s", json_text(assert_status(reply, 202).json, "id"));
    return true;
}

void receipts_peek(receipts *self, const test_daemon *daemon) {
    for (int i = self->acknowledged - 1; i >= 0 && i >= self->acknowledged - 4; i--) {
        const cJSON *result = json_at(http_get(daemon, self->jobs[i].path).json, "result");
        if (cJSON_IsObject(result) && !self->jobs[i].result) {
            self->jobs[i].result = result;
        }
    }
}

static int count_jobs(const test_daemon *daemon) {
    int count = 0;
    for (const char *query = ""; query;) {
        const cJSON *page = http_get(daemon, formatted("/v1/jobs?limit=1000%s", query)).json;
        count += cJSON_GetArraySize(json_at(page, "jobs"));
        query = cJSON_IsString(json_at(page, "next")) ? formatted("&cursor=%s", json_text(page, "next")) : NULL;
    }
    return count;
}

void receipts_audit(const receipts *self, const test_daemon *daemon) {
    for (int i = 0; i < self->acknowledged; i++) {
        const cJSON *job = job_at_end(daemon, self->jobs[i].path), *result = json_at(job, "result");
        assert_close(json_number(job, "result/variables/x"), i, 1e-6);
        ck_assert(!self->jobs[i].result || cJSON_Compare(self->jobs[i].result, result, true));

        FILE *stream = open_stream(daemon, "GET", json_text(job, "events_url"), NULL);
        const cJSON *event = NULL;
        for (long seq = -1; !event || !event_is(event, "result"); seq = (long)json_number(event, "seq")) {
            event = http_next_event(stream);
            if (json_number(event, "seq") <= (double)seq) {
                ck_abort_msg("the events of job %d do not rise", i);
            }
        }
        ck_assert(cJSON_Compare(json_at(event, "result"), result, true));
        ck_assert_ptr_null(last_event(stream, 0));
    }
    ck_assert_int_eq(count_jobs(daemon), self->acknowledged);
}
