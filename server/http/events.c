/* GET /v1/jobs/{id}/events. Past and live events alike come from the store, a page at a time and as fast as the client
 * reads: so a follower sees only what is durable, and costs the same however far behind it is. */
#include "server/http/inquiry.h"
#include "server/http/routes.h"
#include "server/jobs/job.h"

enum { PAGE_BYTES = 64 << 10 };
static const double RETRY_SECONDS = 1;

typedef struct {
    inquiry reading;
    watcher watch;
    uint64_t seq; /* The least that the client has not seen. */
    bool has_more;

    /* The clerk's, while a reading is under way. */
    allowance share;
    api_text page;
    uint64_t seq_after_page;
    bool ended;
} follower;

/* ---- On the clerk's thread ---- */

static void note_job(void *context, const job *found) {
    follower *self = context;
    self->ended = job_has_ended(found);
    if (self->seq_after_page == 0) {
        event_write_line(&self->page, API_QUEUED, self->seq_after_page++, found->index, (slice){0});
    }
}

static bool add_lines(void *context, slice lines) {
    follower *self = context;
    for (slice line; (line = event_next_line(&lines)).length > 0;) {
        uint64_t seq = event_read_seq(line);
        if (seq >= self->seq_after_page) {
            api_write_bytes(&self->page, line.bytes, line.length);
            self->seq_after_page = seq + 1;
        }
    }
    return self->page.length < PAGE_BYTES;
}

static void add_ending(void *context, const job *found) {
    follower *self = context;
    if (found->next_seq >= self->seq_after_page) {
        job_write_ending(&self->page, found);
    }
}

/* The job is read before its events, so that if it had ended they are all there. */
static store_status read_page(exchange *call, store *jobs) {
    follower *self = call->state;
    api_text_truncate(&self->page, 0);
    self->seq_after_page = self->seq;
    store_status status = jobs->call->read(jobs, call->job_id, false, (job_visitor){note_job, self});
    if (status == STORE_OK) {
        status = jobs->call->events(jobs, call->job_id, self->seq_after_page, (slice_visitor){add_lines, self});
    }
    self->ended &= self->page.length < PAGE_BYTES;
    if (status == STORE_OK && self->ended) {
        status = jobs->call->read(jobs, call->job_id, true, (job_visitor){add_ending, self});
    }
    return status;
}

/* ---- On the loop ---- */

static void read_if_due(exchange *call) {
    follower *self = call->state;
    if (self->has_more && !self->reading.under_way && stream_is_drained(call) && !call->stop && !call->stream.ended) {
        self->has_more = false;
        inquiry_start(&self->reading, call);
    }
}

static void look_again(exchange *call) {
    ((follower *)call->state)->has_more = true;
    read_if_due(call);
}

static void on_change(watcher *watch) {
    look_again(CONTAINER(watch, follower, watch)->reading.call);
}

static void handle_trouble(exchange *call, store_status status) {
    follower *self = call->state;
    api_error error;
    if (status == STORE_OK) {
        allowance_fail(&self->share, &error);
    } else {
        clerk_explain(status, &error);
    }
    if (!call->stream.open) {
        call->stream.ended = true;
        exchange_fail(call, &error);
    } else if (store_has_failed(status) || error.status == 429) {
        exchange_set_alarm(call, RETRY_SECONDS);
    } else {
        stream_send_error(call, self->seq, &error);
        stream_end(call);
    }
}

static void send_page(exchange *call, store_status status) {
    follower *self = call->state;
    if (status != STORE_OK || self->page.failed) {
        handle_trouble(call, status);
    } else if (self->ended && self->page.length == 0 && !call->stream.open) {
        call->stream.ended = true;
        exchange_reply(call, 204, NULL, NULL); /* Which tells an EventSource to stop reconnecting. */
    } else {
        self->seq = self->seq_after_page;
        self->has_more |= self->page.length >= PAGE_BYTES;
        stream_send(call, slice_of(&self->page));
        if (self->ended || call->stop) {
            stream_end(call);
        }
    }
    api_text_free(&self->page);
    read_if_due(call);
}

/* The job goes on, so there is no last event: the client resumes from another node, or after the restart. */
static void leave(exchange *call) {
    if (call->stream.open) {
        stream_end(call);
    }
}

static void dispose(exchange *call) {
    watch_list_remove(&call->daemon->watchers, &((follower *)call->state)->watch);
}

void handle_events(exchange *call) {
    static const exchange_hooks hooks = {leave, read_if_due, look_again, dispose, .only_watches = true};
    const char *resumed = exchange_header(call, "Last-Event-ID");
    uint64_t after = UINT64_MAX; /* A reconnecting browser keeps its address, so the header wins. */
    if (!exchange_read_count(call, "after", exchange_parameter(call, "after"), &after) ||
        !exchange_read_count(call, "Last-Event-ID", resumed && *resumed ? resumed : NULL, &after) ||
        !inquiry_has_job(call) || !exchange_may_stream(call) || !exchange_attach(call, sizeof(follower), &hooks)) {
        return;
    }
    follower *self = call->state;
    self->reading = (inquiry){.ask = read_page, .then = send_page};
    self->watch = (watcher){.id = call->job_id, .on_change = on_change};
    self->seq = after + 1;
    allowance_init(&self->share, &call->daemon->memory);
    self->page.budget = &self->share.budget;
    watch_list_add(&call->daemon->watchers, &self->watch);
    look_again(call);
}
