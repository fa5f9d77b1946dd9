/* Clients that come and go at random. Under a sanitizer, this looks for any order of events that loses an object. */
#include <stdlib.h>

#include "tests/server/common.h"

#define BRIEF CRAWL("\"max_iterations\":1e12,\"time_limit\":0.02,\"progress_every\":10")

static size_t pick(uint64_t *seed, size_t count) {
    return (size_t)random_between(seed, 0, (double)count);
}

static FILE *begin_any_call(const test_daemon *daemon, const char *job, uint64_t *seed) {
    static const char *const bodies[] = {ROSENBROCK,
                                         SWEEP,
                                         BRIEF,
                                         ENDLESS,
                                         "[" BRIEF ",{}," BRIEF "," ROSENBROCK "]",
                                         "{\"minimize\":",
                                         "{\"problem\":" ROSENBROCK "}"};
    static const char *const posts[] = {"/v1/solve", "/v1/solve?stream=true", "/v1/jobs", "/v1/evaluate"};
    static const char *const job_calls[][2] = {
        {"GET", "/events"}, {"GET", "?wait=0.03"}, {"GET", "/problem"}, {"POST", "/cancel"}, {"DELETE", ""}};
    if (random_between(seed, 0, 1) < 0.6) {
        const char *path = posts[pick(seed, LENGTH(posts))];
        return http_begin(daemon, "POST", path, bodies[pick(seed, LENGTH(bodies))], NULL);
    }
    const char *const *call = job_calls[pick(seed, LENGTH(job_calls))];
    return http_begin(daemon, call[0], formatted("%s%s", job, call[1]), NULL, WORDS("Accept: text/event-stream"));
}

static bool delete_all_jobs(const test_daemon *daemon) {
    const cJSON *jobs = json_at(http_get(daemon, "/v1/jobs").json, "jobs"), *job = NULL;
    cJSON_ArrayForEach(job, jobs) {
        http_call(daemon, "DELETE", formatted("/v1/jobs/%s", json_text(job, "id")), NULL, NULL);
    }
    return cJSON_GetArraySize(jobs) == 0;
}

/* The first pass lets the daemon settle, and the second stops it in the thick of things. */
TEST_EACH(random_calls_and_hang_ups_leave_nothing_behind, 2 * STORE_KINDS) {
    enum { CLIENTS = 24 };
    bool settles = _i % 2 == 0;
    uint64_t seed = (uint64_t)_i;
    test_daemon *daemon = node_start(store_start(_i / 2), WORDS("--workers", "2"));
    FILE *links[CLIENTS] = {0};
    const char *job = NULL;
    for (int step = 0; step < sized(300, 20000); step++) {
        job = step % 10 ? job : submit(daemon, step % 20 ? ROSENBROCK : BRIEF);
        FILE **link = &links[pick(&seed, CLIENTS)];
        if (*link) {
            fclose(*link);
        }
        *link = begin_any_call(daemon, job, &seed);
        pause_for(random_between(&seed, 0, 0.001));
    }
    if (!settles) {
        daemon_stop(daemon);
    }
    for (int i = 0; i < CLIENTS; i++) {
        fclose(links[i]);
    }
    if (settles) {
        WAIT_UNTIL(delete_all_jobs(daemon) && status_of(daemon, "streams") + status_of(daemon, "busy_workers") == 0 &&
                   strstr(http_get(daemon, "/metrics").text, "\nnadir_memory_reserved_bytes 0\n"));
        daemon_stop(daemon);
    }
}
