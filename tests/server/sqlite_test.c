/* What the embedded store promises about its file. */
#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/server/receipts.h"

static int note_number(void *number, int count, char **values, char **names) {
    (void)count, (void)names;
    *(long *)number = strtol(values[0], NULL, 10);
    return 0;
}

/* Runs a script on the folder's database, and returns the number in its last row. */
static long query(const char *folder, const char *script) {
    sqlite3 *database = NULL;
    long number = -1;
    ck_assert_int_eq(sqlite3_open(formatted("%s/jobs.db", folder), &database), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(database, script, note_number, &number, NULL), SQLITE_OK);
    sqlite3_close(database);
    return number;
}

static const char *refusal_to_serve(const char *folder) {
    test_run run = process_run(WORDS(nadir_path(), "serve", "--listen", "127.0.0.1:0", "--data", folder), NULL, NULL);
    ck_assert_int_eq(run.status, 1);
    return run.errors;
}

static const char *checksum(const char *folder) {
    return process_run(WORDS("cksum", formatted("%s/jobs.db", folder)), NULL, NULL).output;
}

/* Each holds, oldest first: a job that is done, one cancelled while queued, and a sweep of three that is queued. */
TEST(a_stored_file_of_every_version_opens) {
    test_daemon *fresh = daemon_start(NULL);
    daemon_stop(fresh);
    long newest = query(fresh->folder, "PRAGMA user_version");
    ck_assert_int_ge(newest, 1);
    for (long version = 1; version <= newest; version++) {
        const char *folder = scratch_path(), *stored = formatted("tests/server/stored/version-%ld.db", version);
        ck_assert_int_eq(
            process_run(WORDS("install", "-D", stored, formatted("%s/jobs.db", folder)), NULL, NULL).status, 0);
        test_daemon *daemon = daemon_start_in(folder, NULL);
        const cJSON *jobs = json_at(http_get(daemon, "/v1/jobs").json, "jobs");
        const char *done = formatted("/v1/jobs/%s", json_text(jobs, "4/id"));
        assert_close(json_number(job_now(daemon, done), "result/variables/x"), 7, 1e-9);
        ck_assert_str_eq(http_get(daemon, formatted("%s/problem", done)).text, parabola(7));
        FILE *stream = open_stream(daemon, "GET", formatted("%s/events", done), NULL);
        skip_to(stream, "iteration");
        ck_assert(event_is(last_event(stream, 2), "result"));
        ck_assert_str_eq(json_text(jobs, "3/state"), "cancelled");
        const cJSON *swept = job_at_end(daemon, formatted("/v1/jobs/%s", json_text(jobs, "0/id")));
        assert_close(json_number(swept, "result/variables/x"), 4, 1e-9);
        test_reply again = http_call(daemon, "POST", "/v1/jobs", SWEEP, WORDS("Idempotency-Key: sweep"));
        ck_assert_str_eq(json_text(again.json, "2/id"), json_text(swept, "id"));
        daemon_stop(daemon);
        ck_assert_int_eq(query(folder, "PRAGMA user_version"), newest);
    }
}

TEST(a_newer_or_foreign_file_is_refused_untouched) {
    test_daemon *daemon = daemon_start(NULL);
    daemon_stop(daemon);
    for (int foreign = 0; foreign < 2; foreign++) {
        query(daemon->folder, foreign ? "PRAGMA application_id = 5" : "PRAGMA user_version = 999");
        const char *before = checksum(daemon->folder);
        assert_contains(refusal_to_serve(daemon->folder), foreign ? "another program's" : "newer Nadir");
        ck_assert_str_eq(checksum(daemon->folder), before);
    }
}

TEST(a_second_daemon_on_one_folder_is_refused) {
    test_daemon *daemon = daemon_start(NULL);
    const char *job = submit(daemon, ENDLESS);
    wait_for_progress(daemon, job);
    assert_contains(refusal_to_serve(daemon->folder), "Another daemon");
    ck_assert(job_is(daemon, job, "running"));
    daemon_stop(daemon);
}

TEST(a_sweep_is_stored_once_and_deleting_leaves_nothing) {
    test_daemon *daemon = daemon_start(NULL);
    const cJSON *jobs = http_post(daemon, "/v1/jobs", SWEEP).json, *job = NULL;
    ck_assert_int_eq(query(daemon->folder, "SELECT count(*) FROM problems"), 1);
    cJSON_ArrayForEach(job, jobs) {
        const char *path = formatted("/v1/jobs/%s", json_text(job, "id"));
        job_at_end(daemon, path);
        http_call(daemon, "DELETE", path, NULL, NULL);
    }
    daemon_stop(daemon);
    ck_assert_int_eq(query(daemon->folder, "SELECT (SELECT count(*) FROM problems) + (SELECT count(*) FROM events) +"
                                           " (SELECT count(*) FROM results) + (SELECT count(*) FROM jobs)"),
                     0);
}

static void limit_file_size(const test_daemon *daemon, rlim_t bytes) {
    ck_assert_int_eq(prlimit(daemon->pid, RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}, NULL), 0);
}

/* A quota on file size stands in for a full disk, which only root can make. */
TEST(a_store_that_cannot_grow_refuses_clearly_and_loses_nothing) {
    test_daemon *daemon = daemon_start(NULL);
    const char *running = submit(daemon, CRAWL("\"max_iterations\":1e12,\"time_limit\":0.5"));
    const char *done = submit(daemon, parabola(3));
    job_at_end(daemon, done);
    limit_file_size(daemon, 16384);
    assert_refused(http_post(daemon, "/v1/jobs", ROSENBROCK), 507, "store_full");
    assert_close(json_number(job_now(daemon, done), "result/variables/x"), 3, 1e-9);
    assert_status(http_post(daemon, "/v1/solve", ROSENBROCK), 200);
    WAIT_UNTIL(status_of(daemon, "busy_workers") == 0);
    assert_contains(file_contents(daemon->log), "store_failed");

    limit_file_size(daemon, RLIM_INFINITY);
    ck_assert_str_eq(json_text(job_at_end(daemon, running), "result/status"), "time_limit");
    ck_assert_str_eq(json_text(job_at_end(daemon, submit(daemon, ROSENBROCK)), "state"), "done");
    ck_assert_int_eq(cJSON_GetArraySize(json_at(http_get(daemon, "/v1/jobs").json, "jobs")), 3);
    daemon_stop(daemon);
}

/* Sends SIGKILL after `delay`, from a process of its own, so that it can land in the middle of a call. */
static pid_t kill_later(const test_daemon *daemon, double delay) {
    pid_t killer = fork();
    if (killer == 0) {
        pause_for(delay);
        _exit(kill(daemon->pid, SIGKILL));
    }
    return killer;
}

TEST(no_acknowledged_job_is_lost_or_doubled_by_kills) {
    const int kills = sized(6, 50), jobs = sized(240, 10000);
    uint64_t seed = 1;
    receipts *book = receipts_create(jobs);
    const char *folder = scratch_path();
    for (int round = 1; round <= kills; round++) {
        test_daemon *daemon = daemon_start_in(folder, NULL);
        int share = jobs / kills, fatal = (round - 1) * share + (int)random_between(&seed, 0, share);
        while (book->acknowledged < fatal) {
            ck_assert(receipts_submit_next(book, daemon));
        }
        receipts_peek(book, daemon);
        pid_t killer = kill_later(daemon, random_between(&seed, 0, 0.005));
        while (book->acknowledged < jobs && receipts_submit_next(book, daemon)) {
        }
        process_wait(killer);
        daemon_kill(daemon);
    }
    test_daemon *daemon = daemon_start_in(folder, NULL);
    while (book->acknowledged < jobs) {
        ck_assert(receipts_submit_next(book, daemon));
    }
    receipts_audit(book, daemon);
    daemon_stop(daemon);
    ck_assert_int_eq(query(folder, "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check = 'ok'"), 1);
    ck_assert_int_eq(query(folder, "SELECT count(*) FROM results"), jobs);
    printf("%d jobs, %d kills: %ld were interrupted and ran again\n", jobs, kills,
           query(folder, "SELECT count(*) FROM jobs WHERE crashes > 0"));
}
