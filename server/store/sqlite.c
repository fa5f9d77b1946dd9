/* The embedded store. One daemon owns the file, so a claim lapses only with its process: at the next start. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/list.h"
#include "server/store/sqlite_file.h"
#include "server/store/store.h"

typedef enum {
    BEGIN,
    COMMIT,
    ROLLBACK,
    SECRET,
    COUNT,
    RECOVER,
    ADD_PROBLEM,
    ADD_JOB,
    ADD_EVENTS,
    ADD_RESULT,
    BY_ID,
    WITH_RESULT,
    BY_KEY,
    OLDEST_QUEUED,
    LIST_ALL,
    LIST_STATE,
    STANDING,
    PROBLEM,
    EVENTS,
    START,
    NOTE,
    MOVE,
    STOP,
    REMOVE,
    EXPIRE,
    QUERY_COUNT,
} query;

/* In the order that visit_jobs reads them. */
#define JOB_COLUMNS                                                                                                    \
    "SELECT id, name, state, number, problem, position, source_index, created, started, finished, attempt, crashes,"   \
    " next_seq, fingerprint, progress, summary, error"
#define JOBS JOB_COLUMNS ", NULL FROM jobs "

/* States are job_state's numbers: 0 queued, 1 running, 3 cancelled, 4 failed. */
static const char *const QUERIES[QUERY_COUNT] = {
    [BEGIN] = "BEGIN",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [SECRET] = "SELECT value FROM secret",
    [COUNT] = "SELECT count(*) FROM jobs WHERE state = 0",
    [RECOVER] = ("UPDATE jobs SET crashes = crashes + 1, state = iif(stopping, 3, iif(crashes + 1 >= ?1, 4, 0)),"
                 " finished = iif(stopping OR crashes + 1 >= ?1, ?2, NULL) WHERE state = 1"),
    [ADD_PROBLEM] = "INSERT INTO problems(body) VALUES (?)",
    [ADD_JOB] = ("INSERT INTO jobs(id, name, problem, position, source_index, created, key, fingerprint)"
                 " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"),
    [ADD_EVENTS] = "INSERT INTO events VALUES (?, ?, ?)",
    [ADD_RESULT] = "INSERT INTO results VALUES (?, ?)",
    [BY_ID] = (JOBS "WHERE id = ?"),
    [WITH_RESULT] = (JOB_COLUMNS ", body FROM jobs LEFT JOIN results ON job = number WHERE id = ?"),
    [BY_KEY] = (JOBS "WHERE key = ? ORDER BY number"),
    [OLDEST_QUEUED] = "SELECT number, id FROM jobs WHERE state = 0 AND crashes < ? ORDER BY number LIMIT 1",
    [LIST_ALL] = (JOBS "WHERE number < ?1 AND ?3 ORDER BY number DESC LIMIT ?2"),
    [LIST_STATE] = (JOBS "WHERE number < ?1 AND state = ?3 ORDER BY number DESC LIMIT ?2"),
    [STANDING] = "SELECT number, state, attempt, stopping FROM jobs WHERE id = ?",
    [PROBLEM] = "SELECT body FROM problems WHERE number = (SELECT problem FROM jobs WHERE id = ?)",
    [EVENTS] = ("SELECT lines FROM events WHERE job = (SELECT number FROM jobs WHERE id = ?) AND next_seq > ?"
                " ORDER BY next_seq"),
    [START] = "UPDATE jobs SET state = 1, started = ?2, attempt = attempt + 1 WHERE number = ?1",
    [NOTE] = "UPDATE jobs SET next_seq = ?2, progress = ifnull(?3, progress) WHERE number = ?1",
    [MOVE] = "UPDATE jobs SET state = ?2, finished = iif(?2, ?3, NULL), summary = ?4, error = ?5 WHERE number = ?1",
    [STOP] = "UPDATE jobs SET stopping = 1 WHERE number = ?",
    [REMOVE] = "DELETE FROM jobs WHERE number = ?",
    [EXPIRE] = "DELETE FROM jobs WHERE number IN (SELECT number FROM jobs WHERE finished < ? LIMIT ?)",
};

typedef struct {
    store base;
    sqlite_file file;
    sqlite3_stmt *statements[QUERY_COUNT];
    job_counts counts, committed_counts; /* Counting a million rows for each submission would be too slow. */
    store_status fault; /* Sticks until the next transaction, so a run of statements is checked once, at its end. */
} sqlite_store;

typedef struct {
    enum { IS_INTEGER, IS_TEXT, IS_BLOB } type;
    int64_t integer;
    slice bytes;
} value;

enum { MOST_PARAMETERS = 8, ROW_BYTES = 256 };
#define INTEGER(number)                                                                                                \
    { IS_INTEGER, .integer = (int64_t)(number) }
#define TEXT(string)                                                                                                   \
    {                                                                                                                  \
        IS_TEXT, .bytes = { string, 0 }                                                                                \
    }
#define BLOB(contents)                                                                                                 \
    { IS_BLOB, .bytes = (contents) }
#define VALUES(...) ((const value[MOST_PARAMETERS]){__VA_ARGS__})

static sqlite_store *from(store *base) {
    return CONTAINER(base, sqlite_store, base);
}

static void note_fault(sqlite_store *self, int code) {
    int cause = code == SQLITE_IOERR ? errno : 0; /* sqlite3_system_errno misses the failure of a commit. */
    self->fault = code == SQLITE_FULL || cause == EDQUOT || cause == EFBIG ? STORE_FULL : STORE_FAILED;
    snprintf(self->base.failure, sizeof self->base.failure, "%s", cause ? strerror(cause) : sqlite3_errstr(code));
}

/* The statement at its next row, or NULL at its end. One that is left before its end must be reset. */
static sqlite3_stmt *next_row(sqlite_store *self, sqlite3_stmt *statement) {
    errno = 0;
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW) {
        return statement;
    }
    if (code != SQLITE_DONE) {
        note_fault(self, code);
    }
    sqlite3_reset(statement);
    return NULL;
}

/* Runs a query to its first row, if it has one. */
static sqlite3_stmt *run(sqlite_store *self, query which, const value *values) {
    sqlite3_stmt *statement = self->statements[which];
    int count = values ? sqlite3_bind_parameter_count(statement) : 0;
    for (int i = 0; i < count && i < MOST_PARAMETERS && !self->fault; i++) {
        slice bytes = values[i].bytes;
        int code = values[i].type == IS_INTEGER ? sqlite3_bind_int64(statement, i + 1, values[i].integer)
                   : values[i].type == IS_TEXT
                       ? sqlite3_bind_text(statement, i + 1, bytes.bytes, -1, SQLITE_STATIC)
                       : sqlite3_bind_blob64(statement, i + 1, bytes.bytes, bytes.length, SQLITE_STATIC);
        if (code != SQLITE_OK) {
            note_fault(self, code);
        }
    }
    return self->fault ? NULL : next_row(self, statement);
}

static store_status unless_faulty(const sqlite_store *self, store_status status) {
    return self->fault ? self->fault : status;
}

static const char *text_at(sqlite3_stmt *row, int column) {
    return (const char *)sqlite3_column_text(row, column);
}

static uint64_t count_at(sqlite3_stmt *row, int column) {
    return (uint64_t)sqlite3_column_int64(row, column);
}

static slice slice_at(sqlite3_stmt *row, int column) {
    const char *bytes = sqlite3_column_blob(row, column);
    return (slice){bytes, (size_t)sqlite3_column_bytes(row, column)};
}

static store_status visit_jobs(sqlite_store *self, sqlite3_stmt *row, job_visitor visitor) {
    store_status status = row ? STORE_OK : STORE_MISSING;
    for (; row; row = next_row(self, row)) {
        visitor.visit(visitor.context, &(job){.id = text_at(row, 0),
                                              .name = text_at(row, 1),
                                              .state = (job_state)count_at(row, 2),
                                              .number = count_at(row, 3),
                                              .problem = count_at(row, 4),
                                              .index = count_at(row, 5),
                                              .source_index = count_at(row, 6),
                                              .created = sqlite3_column_int64(row, 7),
                                              .started = sqlite3_column_int64(row, 8),
                                              .finished = sqlite3_column_int64(row, 9),
                                              .attempt = count_at(row, 10),
                                              .crashes = count_at(row, 11),
                                              .next_seq = count_at(row, 12),
                                              .fingerprint = text_at(row, 13),
                                              .progress = text_at(row, 14),
                                              .summary = text_at(row, 15),
                                              .error = text_at(row, 16),
                                              .result = slice_at(row, 17)});
    }
    return unless_faulty(self, status);
}

static store_status visit_slices(sqlite_store *self, sqlite3_stmt *row, slice_visitor visitor, store_status if_none) {
    store_status status = row ? STORE_OK : if_none;
    while (row && visitor.visit(visitor.context, slice_at(row, 0))) {
        row = next_row(self, row);
    }
    sqlite3_reset(row);
    return unless_faulty(self, status);
}

typedef struct {
    uint64_t number, attempt; /* The number is 0 if there is no such job. */
    job_state state;
    bool stopping;
} standing;

static standing find(sqlite_store *self, const char *id) {
    standing found = {.state = JOB_ANY_STATE};
    sqlite3_stmt *row = run(self, STANDING, VALUES(TEXT(id)));
    if (row) {
        found = (standing){count_at(row, 0), count_at(row, 2), (job_state)count_at(row, 1), count_at(row, 3)};
        sqlite3_reset(row);
    }
    return found;
}

static void recount(sqlite_store *self, job_state was, job_state is) {
    self->counts.queued += (uint64_t)((is == JOB_QUEUED) - (was == JOB_QUEUED));
    self->counts.running += (uint64_t)((is == JOB_RUNNING) - (was == JOB_RUNNING));
}

static void move(sqlite_store *self, standing subject, job_state state, const char *summary, const char *error) {
    run(self, MOVE,
        VALUES(INTEGER(subject.number), INTEGER(state), INTEGER(timestamp_now()), TEXT(summary), TEXT(error)));
    recount(self, subject.state, state);
}

static store_status begin(store *base) {
    sqlite_store *self = from(base);
    self->fault = STORE_OK;
    run(self, BEGIN, NULL);
    return self->fault;
}

static store_status end(store *base, bool commit) {
    sqlite_store *self = from(base);
    if (commit) {
        run(self, COMMIT, NULL);
    }
    if (commit && !self->fault) {
        self->committed_counts = self->counts;
        return STORE_OK;
    }
    sqlite3_step(self->statements[ROLLBACK]); /* It fails only if SQLite has rolled back already. */
    sqlite3_reset(self->statements[ROLLBACK]);
    self->counts = self->committed_counts;
    if (self->fault == STORE_FULL) { /* The log may be what fills the disk. */
        sqlite3_wal_checkpoint_v2(self->file.database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    }
    return self->fault;
}

static size_t size_of(const job_submission *submission) {
    size_t bytes = submission->count * ROW_BYTES;
    for (size_t i = 0; i < submission->count; i++) {
        bytes += submission->drafts[i].problem.bytes ? submission->drafts[i].problem.length : 0;
    }
    return bytes;
}

static store_status add(store *base, const job_submission *submission, job_visitor repeated) {
    sqlite_store *self = from(base);
    const char *key = submission->key;
    if (key && visit_jobs(self, run(self, BY_KEY, VALUES(TEXT(key))), repeated) != STORE_MISSING) {
        return unless_faulty(self, STORE_REPEATED);
    }
    if (self->counts.queued + submission->count > submission->most_queued) {
        return STORE_CROWDED;
    }
    if (!sqlite_file_has_room(&self->file, size_of(submission))) {
        snprintf(base->failure, sizeof base->failure, "the disk is nearly full");
        return self->fault = STORE_FULL;
    }
    int64_t problem = 0;
    for (const job_draft *draft = submission->drafts; draft < submission->drafts + submission->count; draft++) {
        if (draft->problem.bytes) {
            run(self, ADD_PROBLEM, VALUES(BLOB(draft->problem)));
            problem = sqlite3_last_insert_rowid(self->file.database);
        }
        run(self, ADD_JOB,
            VALUES(TEXT(draft->id), TEXT(draft->name), INTEGER(problem), INTEGER(draft->index),
                   INTEGER(draft->source_index), INTEGER(submission->created), TEXT(key),
                   TEXT(submission->fingerprint)));
    }
    self->counts.queued += submission->count;
    return self->fault;
}

static store_status read_job(store *base, const char *id, bool with_result, job_visitor found) {
    return visit_jobs(from(base), run(from(base), with_result ? WITH_RESULT : BY_ID, VALUES(TEXT(id))), found);
}

static store_status claim(store *base, bool take_suspect, job_visitor claimed) {
    sqlite_store *self = from(base);
    sqlite3_stmt *row = run(self, OLDEST_QUEUED, VALUES(INTEGER(STORE_MOST_CRASHES - !take_suspect)));
    if (!row) {
        return unless_faulty(self, STORE_MISSING);
    }
    char id[JOB_ID_SIZE];
    snprintf(id, sizeof id, "%s", text_at(row, 1));
    uint64_t number = count_at(row, 0);
    sqlite3_reset(row);
    run(self, START, VALUES(INTEGER(number), INTEGER(timestamp_now())));
    recount(self, JOB_QUEUED, JOB_RUNNING);
    return read_job(base, id, false, claimed);
}

static store_status update(store *base, const job_update *change) {
    sqlite_store *self = from(base);
    standing subject = find(self, change->id);
    if (subject.state != JOB_RUNNING || subject.attempt != change->attempt) {
        return unless_faulty(self, STORE_MISSING);
    }
    if (change->events.length > 0) {
        run(self, ADD_EVENTS, VALUES(INTEGER(subject.number), INTEGER(change->next_seq), BLOB(change->events)));
        run(self, NOTE, VALUES(INTEGER(subject.number), INTEGER(change->next_seq), TEXT(change->progress)));
    }
    if (change->state == JOB_RUNNING) {
        return unless_faulty(self, subject.stopping ? STORE_STOPPING : STORE_OK);
    }
    if (change->result.length > 0) {
        run(self, ADD_RESULT, VALUES(INTEGER(subject.number), BLOB(change->result)));
    }
    job_state state = change->state == JOB_QUEUED && subject.stopping ? JOB_CANCELLED : change->state;
    move(self, subject, state, change->summary, change->error);
    return self->fault;
}

static store_status cancel(store *base, const char *id) {
    sqlite_store *self = from(base);
    standing subject = find(self, id);
    if (subject.state == JOB_QUEUED) {
        move(self, subject, JOB_CANCELLED, NULL, NULL);
    } else if (subject.state == JOB_RUNNING) {
        run(self, STOP, VALUES(INTEGER(subject.number)));
    }
    return unless_faulty(self, subject.number ? STORE_OK : STORE_MISSING);
}

static store_status remove_job(store *base, const char *id) {
    sqlite_store *self = from(base);
    standing subject = find(self, id);
    run(self, REMOVE, VALUES(INTEGER(subject.number)));
    recount(self, subject.state, JOB_ANY_STATE);
    return unless_faulty(self, subject.number ? STORE_OK : STORE_MISSING);
}

static store_status expire(store *base, timestamp ended, size_t most) {
    sqlite_store *self = from(base);
    run(self, EXPIRE, VALUES(INTEGER(ended), INTEGER(most)));
    return unless_faulty(self, sqlite3_changes(self->file.database) > 0 ? STORE_OK : STORE_MISSING);
}

static store_status list_jobs(store *base, const job_filter *filter, job_visitor found) {
    sqlite_store *self = from(base);
    const value *values = VALUES(INTEGER(filter->before), INTEGER(filter->limit), INTEGER(filter->state));
    visit_jobs(self, run(self, filter->state == JOB_ANY_STATE ? LIST_ALL : LIST_STATE, values), found);
    return self->fault;
}

static store_status read_problem(store *base, const char *id, slice_visitor found) {
    return visit_slices(from(base), run(from(base), PROBLEM, VALUES(TEXT(id))), found, STORE_MISSING);
}

static store_status read_events(store *base, const char *id, uint64_t seq, slice_visitor found) {
    return visit_slices(from(base), run(from(base), EVENTS, VALUES(TEXT(id), INTEGER(seq))), found, STORE_OK);
}

static store_status count(store *base, job_counts *counts) {
    *counts = from(base)->counts;
    return STORE_OK;
}

static void close_store(store *base) {
    sqlite_store *self = from(base);
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        sqlite3_finalize(self->statements[i]);
    }
    sqlite_file_close(&self->file);
    free(self);
}

static const store_operations OPERATIONS = {
    .begin = begin,
    .end = end,
    .add = add,
    .claim = claim,
    .update = update,
    .cancel = cancel,
    .remove = remove_job,
    .expire = expire,
    .read = read_job,
    .list = list_jobs,
    .problem = read_problem,
    .events = read_events,
    .count = count,
    .close = close_store,
};

static bool start(sqlite_store *self, const char *folder) {
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        if (sqlite3_prepare_v3(self->file.database, QUERIES[i], -1, SQLITE_PREPARE_PERSISTENT, &self->statements[i],
                               NULL) != SQLITE_OK) {
            return complain("Cannot read the jobs in %s: %s.", folder, sqlite3_errmsg(self->file.database));
        }
    }
    run(self, RECOVER, VALUES(INTEGER(STORE_MOST_CRASHES), INTEGER(timestamp_now())));
    sqlite3_stmt *row = run(self, COUNT, NULL);
    self->committed_counts.queued = self->counts.queued = row ? count_at(row, 0) : 0;
    sqlite3_reset(row);

    row = run(self, SECRET, NULL);
    bool has_secret = row && slice_at(row, 0).length == STORE_SECRET_SIZE;
    if (has_secret) {
        memcpy(self->base.secret, slice_at(row, 0).bytes, STORE_SECRET_SIZE);
    }
    sqlite3_reset(row);
    return has_secret ||
           complain("Cannot resume the jobs in %s: %s.", folder, self->fault ? self->base.failure : "it is damaged");
}

store *store_open_sqlite(const char *folder) {
    sqlite_store *self = calloc(1, sizeof *self);
    if (!self) {
        complain("Out of memory.");
        return NULL;
    }
    self->base.call = &OPERATIONS;
    if (!sqlite_file_open(&self->file, folder) || !start(self, folder)) {
        close_store(&self->base);
        return NULL;
    }
    return &self->base;
}
