#include "tests/server/common.h"

TEST(a_solve_answers_with_its_result) {
    test_daemon *daemon = daemon_start(NULL);
    test_reply reply = assert_status(http_post(daemon, "/v1/solve", ROSENBROCK), 200);
    assert_contains(reply.headers, "Content-Type: application/json");
    ck_assert_str_eq(json_text(reply.json, "status"), "optimal");
    assert_close(json_number(reply.json, "variables/x"), 1, 1e-6);

    reply = assert_status(http_post(daemon, "/v1/evaluate", "{\"problem\":" ROSENBROCK "}"), 200);
    assert_close(json_number(reply.json, "objective"), 24.2, 1e-12);
    assert_contains(assert_status(http_get(daemon, "/v1/methods"), 200).text, "trust_dogleg");
    daemon_stop(daemon);
}

TEST(bad_input_is_refused_with_its_status_even_when_streamed) {
    test_daemon *daemon = daemon_start(NULL);
    for (const char *const *path = WORDS("/v1/solve", "/v1/solve?stream=true", "/v1/jobs"); *path; path++) {
        assert_status(http_post(daemon, *path, "{\"minimize\":"), 400);
        assert_status(http_post(daemon, *path, ""), 400);
        test_reply reply = assert_status(http_post(daemon, *path, "{\"minimize\":\"x^2 + * 3\"}"), 422);
        assert_contains(reply.headers, "application/problem+json");
        ck_assert_str_eq(json_text(reply.json, "pointer"), "/minimize");
        assert_close(json_number(reply.json, "column"), 7, 0);
    }
    daemon_stop(daemon);
}

TEST(mistakes_in_the_address_are_named) {
    test_daemon *daemon = daemon_start(NULL);
    assert_contains(assert_refused(http_post(daemon, "/v1/slove", ROSENBROCK), 404, "not_found").text, "/v1/solve?");
    assert_contains(assert_refused(http_get(daemon, "/v1/solve"), 405, "method_not_allowed").headers, "Allow: POST");
    assert_contains(assert_refused(http_post(daemon, "/v1/solve?straem=1", ROSENBROCK), 400, "invalid_parameter").text,
                    "Did you mean `stream`");
    assert_refused(http_post(daemon, "/v1/solve?stream=maybe", ROSENBROCK), 400, "invalid_parameter");
    assert_refused(http_post(daemon, "/v1/solve?stream=1&stream=0", ROSENBROCK), 400, "invalid_parameter");
    assert_refused(http_post(daemon, "/v1/solve?%ff%22=1", ROSENBROCK), 400, "invalid_parameter");
    assert_refused(http_call(daemon, "POST", "/v1/solve", ROSENBROCK, WORDS("Content-Encoding: gzip")), 415,
                   "unsupported_encoding");
    assert_status(http_call(daemon, "HEAD", "/healthz", NULL, NULL), 200);
    daemon_stop(daemon);
}

TEST(a_body_may_come_in_chunks) {
    test_daemon *daemon = daemon_start(NULL);
    const char *body = formatted("%s%s", repeated(" ", 3000000), parabola(7));
    test_reply reply = http_call(daemon, "POST", "/v1/solve", body, WORDS("Transfer-Encoding: chunked"));
    assert_close(json_number(reply.json, "variables/x"), 7, 1e-9);
    daemon_stop(daemon);
}

/* Checks a whole stream of one solve, in which no event may be missing or repeated. */
static const cJSON *check_unbroken(FILE *stream) {
    ck_assert(event_is(http_next_event(stream), "queued"));
    ck_assert(event_is(http_next_event(stream), "started"));
    const cJSON *event = http_next_event(stream);
    int count = 0;
    for (; event_is(event, "iteration"); event = http_next_event(stream), count++) {
        assert_close(json_number(event, "seq"), count + 2, 0);
        assert_close(json_number(event, "iteration"), count, 0);
    }
    assert_close(json_number(event, "result/iterations"), count - 1, 0);
    ck_assert_ptr_null(last_event(stream, 0));
    return event;
}

TEST(a_stream_has_every_event_in_order) {
    test_daemon *daemon = daemon_start(NULL);
    const cJSON *last = check_unbroken(open_stream(daemon, "POST", "/v1/solve", ROSENBROCK));
    ck_assert_str_eq(json_text(last, "result/status"), "optimal");

    test_reply reply = assert_status(http_post(daemon, "/v1/solve?stream=true", ROSENBROCK), 200);
    assert_contains(reply.headers, "application/x-ndjson");
    assert_contains(reply.text, "\n{\"event\":\"result\"");
    daemon_stop(daemon);
}

TEST(server_sent_events_have_ids_and_no_names) {
    test_daemon *daemon = daemon_start(NULL);
    test_reply reply = http_call(daemon, "POST", "/v1/solve", ROSENBROCK, WORDS("Accept: text/event-stream"));
    assert_contains(reply.headers, "Content-Type: text/event-stream");
    assert_contains(reply.headers, "X-Accel-Buffering: no");
    assert_contains(reply.text, "id: 0\ndata: {\"event\":\"queued\",\"seq\":0}\n\nid: 1\ndata: {\"event\":\"started\"");
    ck_assert_ptr_null(strstr(reply.text, "\nevent:"));
    daemon_stop(daemon);
}

TEST(an_array_is_answered_in_order_with_its_errors) {
    test_daemon *daemon = daemon_start(WORDS("--workers", "3"));
    const char *body = "[{\"minimize\":\"x +\"}";
    for (int i = 1; i < 100; i++) {
        body = formatted("%s,%s", body, parabola(i));
    }
    const cJSON *answers = assert_status(http_post(daemon, "/v1/solve", formatted("%s]", body)), 200).json;
    ck_assert_int_eq(cJSON_GetArraySize(answers), 100);
    ck_assert_str_eq(json_text(answers, "0/pointer"), "/0/minimize");
    for (int i = 1; i < 100; i++) {
        assert_close(json_number(answers, formatted("%d/variables/x", i)), i, 1e-9);
    }
    ck_assert_str_eq(http_post(daemon, "/v1/solve", "[]").text, "[]\n");
    daemon_stop(daemon);
}

TEST(the_events_of_a_sweep_carry_their_index) {
    test_daemon *daemon = daemon_start(NULL);
    assert_close(json_number(http_post(daemon, "/v1/solve", SWEEP).json, "2/variables/x"), 4, 1e-9);

    FILE *stream = open_stream(daemon, "POST", "/v1/solve", SWEEP);
    double found[3] = {0};
    for (int i = 0; i < 3; i++) {
        const cJSON *event = skip_to(stream, "result");
        found[(int)json_number(event, "index")] = json_number(event, "result/variables/x");
    }
    ck_assert_ptr_null(last_event(stream, 0));
    assert_close(100 * found[0] + 10 * found[1] + found[2], 314, 1e-9);
    daemon_stop(daemon);
}

TEST(an_array_spreads_over_the_workers_and_a_hang_up_stops_it_all) {
    test_daemon *daemon = daemon_start(WORDS("--workers", "2"));
    FILE *link = http_begin(daemon, "POST", "/v1/solve", "[" ENDLESS "," ENDLESS "," ENDLESS "," ENDLESS "]", NULL);
    WAIT_UNTIL(status_of(daemon, "busy_workers") == 2);
    fclose(link);
    WAIT_UNTIL(status_of(daemon, "busy_workers") + status_of(daemon, "queued_solves") == 0);
    daemon_stop(daemon);
}

TEST(hanging_up_on_a_stream_stops_its_solve) {
    test_daemon *daemon = daemon_start(NULL);
    FILE *stream = open_stream(daemon, "POST", "/v1/solve", ENDLESS);
    skip_to(stream, "iteration");
    ck_assert(status_of(daemon, "busy_workers") == 1 && status_of(daemon, "streams") == 1);
    fclose(stream);
    WAIT_UNTIL(status_of(daemon, "busy_workers") + status_of(daemon, "streams") == 0);
    daemon_stop(daemon);
}

TEST(a_reader_that_stalls_blocks_no_worker_and_still_gets_the_result) {
    test_daemon *daemon = daemon_start(WORDS("--workers", "1"));
    FILE *stream = open_stream(daemon, "POST", "/v1/solve", CRAWL("\"max_iterations\":150000,\"progress_every\":1"));
    WAIT_UNTIL(status_of(daemon, "busy_workers") == 0);
    char line[4096] = "";
    int lines = 0;
    while (fgets(line, sizeof line, stream)) {
        lines++;
    }
    fclose(stream);
    assert_contains(line, "\"status\":\"iteration_limit\"");
    ck_assert_int_lt(lines, 150000); /* They were skipped, not hoarded. */
    daemon_stop(daemon);
}

TEST(short_solves_pass_long_ones_and_long_ones_wait_their_turn) {
    test_daemon *daemon = daemon_start(WORDS("--workers", "1"));
    const char *blocker = submit(daemon, ENDLESS);
    wait_for_progress(daemon, blocker);
    ck_assert_str_eq(json_text(http_post(daemon, "/v1/solve", parabola(2)).json, "status"), "optimal");
    check_unbroken(open_stream(daemon, "POST", "/v1/solve", parabola(3)));

    FILE *waiting = open_stream(daemon, "POST", "/v1/solve", CRAWL("\"max_iterations\":1e12,\"time_limit\":0.3"));
    ck_assert(event_is(http_next_event(waiting), "queued"));
    WAIT_UNTIL(status_of(daemon, "queued_solves") == 1);
    assert_status(http_call(daemon, "DELETE", blocker, NULL, NULL), 204);
    assert_close(json_number(skip_to(waiting, "started"), "seq"), 1, 0); /* Its trial left no trace. */
    assert_close(json_number(http_next_event(waiting), "iteration"), 0, 0);
    ck_assert_str_eq(json_text(last_event(waiting, 2), "result/status"), "time_limit");
    daemon_stop(daemon);
}
