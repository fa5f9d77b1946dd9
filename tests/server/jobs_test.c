/* Every test here runs against each kind of store. */
#include "tests/server/common.h"

TEST_EACH(a_job_is_stored_run_and_read, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), NULL);
    const char *problem = " {\"name\": \"<b>\\\"caf\\u00e9\\\"\\n\",\n  \"minimize\": \"(x - 0.10)^2\"}\n";
    test_reply accepted = assert_status(http_post(daemon, "/v1/jobs", problem), 202);
    const char *job = formatted("/v1/jobs/%s", json_text(accepted.json, "id"));
    assert_contains(accepted.headers, formatted("Location: %s\r\n", job));
    ck_assert_str_eq(json_text(accepted.json, "state"), "queued");

    const cJSON *done = job_at_end(daemon, job);
    ck_assert_str_eq(json_text(done, "state"), "done");
    ck_assert_str_eq(json_text(done, "name"), "<b>\"café\"\n");
    assert_close(json_number(done, "result/variables/x"), 0.1, 1e-12);
    assert_close(json_number(done, "progress/iteration"), json_number(done, "result/iterations"), 0);
    ck_assert(cJSON_IsNull(json_at(done, "error")));
    ck_assert_str_eq(json_text(done, "created"), json_text(accepted.json, "created"));
    ck_assert_str_le(json_text(done, "created"), json_text(done, "started"));
    ck_assert_str_le(json_text(done, "started"), json_text(done, "finished"));
    ck_assert_str_eq(http_get(daemon, formatted("%s/problem", job)).text, problem);
    daemon_stop(daemon);
}

TEST_EACH(a_job_that_is_not_there_is_not_found, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), NULL);
    for (const char *const *id = WORDS("0123456789abcdef0123456789abcdef", "nope", "%27%20OR%201"); *id; id++) {
        for (const char *const *rest = WORDS("", "?wait=50", "/events", "/problem"); *rest; rest++) {
            assert_refused(http_get(daemon, formatted("/v1/jobs/%s%s", *id, *rest)), 404, "job_not_found");
        }
        assert_refused(http_post(daemon, formatted("/v1/jobs/%s/cancel", *id), ""), 404, "job_not_found");
        assert_refused(http_call(daemon, "DELETE", formatted("/v1/jobs/%s", *id), NULL, NULL), 404, "job_not_found");
    }
    daemon_stop(daemon);
}

TEST_EACH(an_array_is_stored_whole_or_not_at_all, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), NULL);
    test_reply refused = assert_status(http_post(daemon, "/v1/jobs", "[" ROSENBROCK ",{\"minimize\":\"x +\"}]"), 422);
    ck_assert_str_eq(json_text(refused.json, "pointer"), "/1/minimize");
    assert_status(http_post(daemon, "/v1/jobs",
                            "{\"minimize\":\"x[k]^2\",\"variables\":{\"x\":[1,1]},\"sweep\":{\"k\":[0,1,2]}}"),
                  422);
    assert_refused(
        http_post(daemon, "/v1/jobs", formatted("{\"minimize\":\"x^2\",\"name\":\"%s\"}", repeated("n", 1001))), 422,
        "name_too_long");
    ck_assert_int_eq(cJSON_GetArraySize(json_at(http_get(daemon, "/v1/jobs").json, "jobs")), 0);
    ck_assert_str_eq(http_post(daemon, "/v1/jobs", "[]").text, "[]\n");

    const cJSON *jobs = http_post(daemon, "/v1/jobs", formatted("[%s, %s]", parabola(5), parabola(6))).json;
    const char *second = formatted("/v1/jobs/%s", json_text(jobs, "1/id"));
    assert_close(json_number(job_at_end(daemon, second), "result/variables/x"), 6, 1e-9);
    ck_assert_str_eq(http_get(daemon, formatted("%s/problem", second)).text, parabola(6));
    daemon_stop(daemon);
}

TEST_EACH(the_jobs_of_a_sweep_share_a_problem_that_outlives_each, STORE_KINDS) {
    test_store *store = store_start(_i);
    test_daemon *daemon = node_start(store, WORDS("--workers", "0"));
    const cJSON *jobs = assert_status(http_post(daemon, "/v1/jobs", SWEEP), 202).json;
    assert_status(http_call(daemon, "DELETE", formatted("/v1/jobs/%s", json_text(jobs, "0/id")), NULL, NULL), 204);
    daemon_stop(daemon);

    daemon = node_start(store, NULL);
    for (int i = 1; i < 3; i++) {
        const char *job = formatted("/v1/jobs/%s", json_text(jobs, formatted("%d/id", i)));
        const cJSON *done = job_at_end(daemon, job);
        assert_close(json_number(done, "index"), i, 0);
        assert_close(json_number(done, "result/variables/x"), i == 1 ? 1 : 4, 1e-9);
        assert_close(json_number(done, "result/objective"), 5, 1e-9);
        ck_assert_str_eq(http_get(daemon, formatted("%s/problem", job)).text, SWEEP);
    }
    daemon_stop(daemon);
}

TEST_EACH(a_key_makes_a_submission_safe_to_repeat, STORE_KINDS) {
    test_store *store = store_start(_i);
    test_daemon *daemon = node_start(store, NULL);
    const char *const *key = WORDS("Idempotency-Key: order 17");
    test_reply first = assert_status(http_call(daemon, "POST", "/v1/jobs", SWEEP, key), 202);
    ck_assert_ptr_null(strstr(first.headers, "Idempotent-Replayed"));
    daemon_stop(daemon);

    daemon = node_start(store, NULL);
    test_reply again = assert_status(http_call(daemon, "POST", "/v1/jobs", SWEEP, key), 202);
    assert_contains(again.headers, "Idempotent-Replayed: true");
    for (int i = 0; i < 3; i++) {
        ck_assert_str_eq(json_text(again.json, formatted("%d/id", i)), json_text(first.json, formatted("%d/id", i)));
    }
    assert_refused(http_call(daemon, "POST", "/v1/jobs", ROSENBROCK, key), 422, "idempotency_key_reused");
    ck_assert_int_eq(cJSON_GetArraySize(json_at(http_get(daemon, "/v1/jobs").json, "jobs")), 3);

    for (int i = 0; i < 3; i++) {
        const char *job = formatted("/v1/jobs/%s", json_text(first.json, formatted("%d/id", i)));
        assert_status(http_call(daemon, "DELETE", job, NULL, NULL), 204);
    }
    assert_status(http_call(daemon, "POST", "/v1/jobs", ROSENBROCK, key), 202); /* The key went with its jobs. */
    daemon_stop(daemon);
}

/* The names of all the jobs that `query` lists, page after page. */
static const char *list_names(const test_daemon *daemon, const char *query) {
    const char *names = "", *path = formatted("/v1/jobs?%s", query);
    while (path) {
        const cJSON *page = assert_status(http_get(daemon, path), 200).json, *job = NULL;
        cJSON_ArrayForEach(job, json_at(page, "jobs")) {
            names = formatted("%s%s", names, json_text(job, "name"));
        }
        const char *next = cJSON_GetStringValue(json_at(page, "next"));
        path = next ? formatted("/v1/jobs?%s&cursor=%s", query, next) : NULL;
    }
    return names;
}

TEST_EACH(jobs_are_listed_newest_first_by_page_and_state, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), WORDS("--workers", "0"));
    for (int i = 1; i <= 6; i++) {
        const char *job = submit(daemon, parabola(i));
        if (i % 3 == 0) {
            assert_status(http_post(daemon, formatted("%s/cancel", job), ""), 200);
        }
    }
    ck_assert_str_eq(list_names(daemon, "limit=4"), "654321");
    ck_assert_str_eq(list_names(daemon, "limit=1&state=queued"), "5421");
    ck_assert_str_eq(list_names(daemon, "state=cancelled"), "63");
    ck_assert_str_eq(list_names(daemon, "state=done"), "");
    ck_assert(cJSON_IsNull(json_at(http_get(daemon, "/v1/jobs?limit=6").json, "next")));
    ck_assert(status_of(daemon, "queued_jobs") == 4);
    for (const char *const *query = WORDS("state=finished", "limit=0", "limit=1001", "cursor=-1"); *query; query++) {
        assert_refused(http_get(daemon, formatted("/v1/jobs?%s", *query)), 400, "invalid_parameter");
    }
    daemon_stop(daemon);
}

TEST_EACH(events_replay_and_resume, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), NULL);
    const char *job = submit(daemon, CRAWL("\"max_iterations\":2000,\"progress_every\":1"));
    const char *events = json_text(job_at_end(daemon, job), "events_url");
    ck_assert_str_eq(json_text(http_get(daemon, "/v1/jobs").json, "jobs/0/result/status"), "iteration_limit");

    FILE *stream = open_stream(daemon, "GET", events, NULL);
    for (int seq = 0; seq <= 2002; seq++) {
        const cJSON *event = http_next_event(stream);
        assert_close(json_number(event, "seq"), seq, 0);
        ck_assert(event_is(event, seq == 0 ? "queued" : seq == 1 ? "started" : "iteration"));
    }
    assert_close(json_number(last_event(stream, 2002), "result/iterations"), 2000, 0);

    stream = open_stream(daemon, "GET", formatted("%s?after=1500", events), NULL);
    assert_close(json_number(http_next_event(stream), "seq"), 1501, 0);
    fclose(stream);
    test_reply resumed = http_call(daemon, "GET", formatted("%s?after=3", events), NULL,
                                   WORDS("Accept: text/event-stream", "Last-Event-ID: 2002"));
    ck_assert(strncmp(resumed.text, "id: 2003\ndata: {\"event\":\"result\"", 32) == 0);
    assert_status(http_call(daemon, "GET", events, NULL, WORDS("Last-Event-ID: 2003")), 204);
    daemon_stop(daemon);
}

TEST_EACH(a_cancelled_job_keeps_its_best_point, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), WORDS("--workers", "1"));
    const char *running = submit(daemon, ENDLESS), *queued = submit(daemon, ENDLESS);
    wait_for_progress(daemon, running);
    FILE *stream = open_stream(daemon, "GET", formatted("%s/events", running), NULL);
    FILE *poll = http_begin(daemon, "GET", formatted("%s?wait=100", running), NULL, NULL);
    skip_to(stream, "iteration");
    ck_assert_str_eq(json_text(job_now(daemon, formatted("%s?wait=0.05", queued)), "state"), "queued");

    const cJSON *never_run = assert_status(http_post(daemon, formatted("%s/cancel", queued), ""), 200).json;
    ck_assert_str_eq(json_text(never_run, "state"), "cancelled");
    ck_assert(cJSON_IsNull(json_at(never_run, "result")));
    FILE *short_stream = open_stream(daemon, "GET", formatted("%s/events", queued), NULL);
    ck_assert_str_eq(json_text(last_event(short_stream, -1), "error/code"), "cancelled");

    for (int times = 0; times < 2; times++) {
        const cJSON *stopped = assert_status(http_post(daemon, formatted("%s/cancel", running), ""), 200).json;
        ck_assert_str_eq(json_text(stopped, "state"), "cancelled");
        ck_assert_double_lt(json_number(stopped, "result/objective"), 24.1999999);
    }
    ck_assert_str_eq(json_text(last_event(stream, 2), "result/status"), "cancelled");
    ck_assert_str_eq(json_text(http_finish(poll).json, "result/status"), "cancelled");
    daemon_stop(daemon);
}

TEST_EACH(deleting_a_job_stops_it_and_tells_its_followers, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), NULL);
    const char *job = submit(daemon, ENDLESS);
    FILE *stream = open_stream(daemon, "GET", formatted("%s/events", job), NULL);
    skip_to(stream, "iteration");
    assert_status(http_call(daemon, "DELETE", job, NULL, NULL), 204);
    ck_assert_str_eq(json_text(last_event(stream, 2), "error/code"), "job_not_found");
    assert_status(http_get(daemon, job), 404);
    WAIT_UNTIL(status_of(daemon, "busy_workers") + status_of(daemon, "running_jobs") == 0);
    daemon_stop(daemon);
}

TEST_EACH(jobs_claimed_ahead_go_back_when_a_long_one_holds_the_worker, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), WORDS("--workers", "1"));
    const char *ten = repeated("{\"minimize\":\"x^2\"},", 10);
    const cJSON *jobs = http_post(daemon, "/v1/jobs", formatted("[%s" ENDLESS ",%s" ROSENBROCK "]", ten, ten)).json;
    const char *blocker = formatted("/v1/jobs/%s", json_text(jobs, "10/id"));
    wait_for_progress(daemon, blocker);
    WAIT_UNTIL(status_of(daemon, "running_jobs") == 1);
    http_post(daemon, formatted("%s/cancel", blocker), "");
    WAIT_UNTIL(cJSON_GetArraySize(json_at(http_get(daemon, "/v1/jobs?state=done").json, "jobs")) == 21);
    daemon_stop(daemon);
}

TEST_EACH(retention_removes_only_jobs_that_have_ended, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), WORDS("--workers", "0", "--retention", "50ms"));
    const char *queued = submit(daemon, ROSENBROCK), *ended = submit(daemon, ROSENBROCK);
    http_post(daemon, formatted("%s/cancel", ended), "");
    WAIT_UNTIL(http_get(daemon, ended).status == 404);
    ck_assert(job_is(daemon, queued, "queued"));
    daemon_stop(daemon);
}

TEST_EACH(the_queue_of_jobs_has_a_limit, STORE_KINDS) {
    test_daemon *daemon = node_start(store_start(_i), WORDS("--workers", "0", "--max-jobs", "3"));
    const char *const *key = WORDS("Idempotency-Key: k");
    assert_status(http_call(daemon, "POST", "/v1/jobs", ROSENBROCK, key), 202);
    test_reply refused = assert_refused(http_post(daemon, "/v1/jobs", SWEEP), 429, "queue_full");
    assert_contains(refused.headers, "Retry-After");
    assert_contains(refused.text, "--max-jobs");
    assert_status(http_post(daemon, "/v1/jobs", "[" ROSENBROCK "," ROSENBROCK "]"), 202);
    assert_status(http_call(daemon, "POST", "/v1/jobs", ROSENBROCK, key), 202);
    daemon_stop(daemon);
}

TEST_EACH(a_stop_requeues_running_jobs_without_blame_and_seq_keeps_rising, STORE_KINDS) {
    test_store *store = store_start(_i);
    test_daemon *daemon = node_start(store, NULL);
    const char *job = submit(daemon, ENDLESS);
    double seq = 0;
    for (int stops = 0; stops < 3; stops++) {
        FILE *stream = follow(daemon, job, seq);
        double started = json_number(skip_to(stream, "started"), "seq");
        ck_assert_double_gt(started, seq);
        daemon_stop(daemon);
        const cJSON *last = last_event(stream, started);
        ck_assert(!last || event_is(last, "iteration"));
        seq = last ? json_number(last, "seq") : started;
        daemon = node_start(store, NULL);
    }
    WAIT_UNTIL(job_is(daemon, job, "running"));
    daemon_stop(daemon);
}

static bool has_restarted(const test_daemon *daemon, const char *job, const char *last_start) {
    const char *start = cJSON_GetStringValue(json_at(job_now(daemon, job), "started"));
    return start && strcmp(start, last_start) != 0;
}

TEST_EACH(a_job_fails_at_its_third_crash_and_takes_no_bystander_with_it, STORE_KINDS) {
    const char *const *flags = WORDS("--workers", "2", "--claim-timeout", "1s");
    test_store *store = store_start(_i);
    test_daemon *daemon = node_start(store, flags);
    const char *jobs[] = {submit(daemon, ENDLESS), submit(daemon, ENDLESS)};
    double started[2] = {0};
    const char *times[2];
    for (int crashes = 0; crashes < 2; crashes++) {
        for (int i = 0; i < 2; i++) {
            FILE *stream = follow(daemon, jobs[i], started[i]);
            started[i] = json_number(skip_to(stream, "started"), "seq");
            times[i] = json_text(job_now(daemon, jobs[i]), "started");
            fclose(stream);
        }
        daemon_kill(daemon);
        daemon = node_start(store, flags);
    }
    WAIT_UNTIL(has_restarted(daemon, jobs[0], times[0]) || has_restarted(daemon, jobs[1], times[1]));
    int culprit = has_restarted(daemon, jobs[1], times[1]);
    WAIT_UNTIL(job_is(daemon, jobs[!culprit], "queued"));
    FILE *stream = follow(daemon, jobs[culprit], started[culprit]);
    skip_to(stream, "started");
    fclose(stream);
    daemon_kill(daemon);

    daemon = node_start(store, flags);
    const cJSON *failed = job_at_end(daemon, jobs[culprit]);
    ck_assert_str_eq(json_text(failed, "state"), "failed");
    ck_assert_str_eq(json_text(failed, "error/code"), "crashed");
    WAIT_UNTIL(job_is(daemon, jobs[!culprit], "running"));
    daemon_stop(daemon);
}
