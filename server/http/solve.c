/* POST /v1/solve. The first task reads the body and solves its first problem. In an array or a sweep each task queues
 * the next before it starts, so that a long batch spreads over the workers and takes turns with other requests. */
#include <stdlib.h>

#include "server/http/routes.h"
#include "server/jobs/job.h"

/* While a reader is this far behind, iteration events are skipped, leaving gaps in `seq`. */
enum { MOST_UNSENT = 4 << 20 };
enum { MOST_SPARE_MODELS = 8 };

typedef struct solve solve;

typedef struct {
    pool_task task;
    solve *whole;
    size_t index;
    bool has_successor;
    api_text answer; /* In a batch that is not streamed. */
} item;

struct solve {
    exchange *call;
    bool streamed, is_batch;
    double received;
    api_request *request;
    size_t count;
    item first, *rest;
    atomic_bool is_long; /* One item overran its trial, so the others get none. */

    pthread_mutex_t mutex;                        /* For the rest. */
    allowance share;                              /* Pays for the request as read, the answers and the feed. */
    api_text feed;                                /* Events that the loop has yet to take. */
    nadir_model *spare_models[MOST_SPARE_MODELS]; /* Of a sweep, between two items. */
    size_t spare_count;
    uint64_t next_seq;
    size_t unfinished;
    bool flowing; /* The answer is a stream by now, so an error can only be an event. */
    bool failed, posted, loop_wants_more;
    api_error error;
    message letter;
};

/* One item on one thread. During a trial its iterations are held back, as it may have to start again. */
typedef struct {
    item *subject;
    pool_trial *trial;
    bool started;
    api_text payloads;
} run;

static item *item_at(solve *self, size_t index) {
    return index == 0 ? &self->first : &self->rest[index - 1];
}

/* ---- With the mutex held ---- */

static void tell_loop(solve *self) {
    if (!self->posted) {
        self->posted = true;
        mailbox_post(&self->call->daemon->loop, &self->letter);
    }
}

static void start_flowing(solve *self) {
    self->flowing = self->streamed;
    if (self->flowing && self->loop_wants_more) {
        tell_loop(self);
    }
}

static void fail(solve *self, const api_error *error) {
    if (!self->failed) {
        self->failed = true;
        self->error = *error;
    }
}

static void fail_for_memory(solve *self) {
    api_error error;
    allowance_fail(&self->share, &error);
    fail(self, &error);
}

static void add_event(solve *self, api_event_kind kind, size_t index, slice payload) {
    size_t before = self->feed.length;
    uint64_t seq = self->next_seq++;
    if (kind != API_ITERATION || before < MOST_UNSENT) {
        event_write_line(&self->feed, kind, seq, self->is_batch ? index : API_NO_INDEX, payload);
    }
    if (self->feed.failed) {
        api_text_truncate(&self->feed, before);
        if (kind != API_ITERATION) {
            fail_for_memory(self);
        }
    }
}

static void publish_iterations(solve *self, run *work) {
    if (!work->started) {
        work->started = true;
        add_event(self, API_STARTED, work->subject->index, (slice){0});
    }
    slice lines = slice_of(&work->payloads);
    for (slice line; (line = event_next_line(&lines)).length > 0;) {
        add_event(self, API_ITERATION, work->subject->index, (slice){line.bytes, line.length - 1});
    }
    api_text_truncate(&work->payloads, 0);
    start_flowing(self);
}

static void publish_answer(solve *self, run *work, bool solved, slice answer) {
    if (self->streamed) {
        if (solved || work->payloads.length > 0) {
            publish_iterations(self, work);
        }
        add_event(self, solved ? API_RESULT : API_ERROR, work->subject->index, answer);
        start_flowing(self);
    } else if (self->is_batch) {
        api_text *kept = &work->subject->answer;
        kept->budget = &self->share.budget;
        api_write_bytes(kept, answer.bytes, answer.length);
        if (kept->failed || answer.length == 0) {
            fail_for_memory(self);
        }
    }
}

/* ---- On the pool ---- */

static void record_iteration(void *context, const api_iteration *iteration) {
    run *work = context;
    solve *self = work->subject->whole;
    size_t before = work->payloads.length;
    api_write_iteration(&work->payloads, iteration);
    api_write(&work->payloads, "\n");
    if (work->payloads.failed) {
        api_text_truncate(&work->payloads, before);
    }
    if (!work->trial) {
        pthread_mutex_lock(&self->mutex);
        publish_iterations(self, work);
        pthread_mutex_unlock(&self->mutex);
    }
}

static void join_answers(solve *self) {
    api_text *reply = &self->call->reply;
    api_write(reply, "[");
    for (size_t i = 0; i < self->count; i++) {
        api_text *answer = &item_at(self, i)->answer;
        api_write(reply, i > 0 ? ",\n" : "");
        api_write_bytes(reply, answer->bytes, answer->length);
        api_text_free(answer);
    }
    api_write(reply, "]");
}

/* Unlocks the mutex. After the last item, the solve is the loop's to free. */
static void finish_item(solve *self) {
    if (--self->unfinished == 0) {
        if (self->is_batch && !self->streamed && !self->failed && !self->call->stop) {
            join_answers(self);
        }
        while (self->spare_count > 0) {
            nadir_model_destroy(self->spare_models[--self->spare_count]);
        }
        api_request_destroy(self->request);
        self->request = NULL;
        tell_loop(self);
    }
    pthread_mutex_unlock(&self->mutex);
}

static void retry_on_a_worker(item *subject) {
    solve *self = subject->whole;
    self->is_long = true;
    pthread_mutex_lock(&self->mutex);
    start_flowing(self);
    pthread_mutex_unlock(&self->mutex);
    pool_submit_overrun(self->call->daemon->workers, &subject->task);
}

/* The loop leaves `share` alone until there is something to stream. */
static bool read_body(solve *self, pool_trial *trial, api_error *error) {
    const exchange *call = self->call;
    const settings *options = call->daemon->options;
    allowance_begin(&self->share, options->max_time, &call->stop, trial);
    self->request =
        api_request_parse(call->body.bytes, call->body.length, options->max_problems, &self->share.budget, error);
    self->share.trial = NULL;
    if (!self->request) {
        allowance_explain(&self->share, error);
        return false;
    }
    self->count = api_request_count(self->request);
    self->is_batch = api_request_kind_of(self->request) != API_SINGLE;
    if (self->count > 1 && !(self->rest = calloc(self->count - 1, sizeof *self->rest))) {
        self->count = 0;
        return api_fail(error, 503, "out_of_memory", "The daemon is out of memory.");
    }
    return true;
}

static void queue_successor(item *subject) {
    solve *self = subject->whole;
    if (subject->has_successor || subject->index + 1 >= self->count) {
        return;
    }
    subject->has_successor = true;
    item *next = item_at(self, subject->index + 1);
    *next = (item){.task = {.run = subject->task.run, .owner = self, .small = subject->task.small && !self->is_long},
                   .whole = self,
                   .index = subject->index + 1};
    pthread_mutex_lock(&self->mutex);
    bool wanted = !self->failed && !self->call->stop;
    self->unfinished += wanted;
    pthread_mutex_unlock(&self->mutex);
    if (wanted) {
        pool_submit(self->call->daemon->workers, &next->task);
    }
}

static nadir_model *moved(nadir_model *model, nadir_budget *budget) {
    if (budget && nadir_model_move(model, budget)) {
        return model;
    }
    nadir_model_destroy(model);
    return NULL;
}

static nadir_model *take_spare_model(solve *self, nadir_budget *budget) {
    pthread_mutex_lock(&self->mutex);
    nadir_model *model = self->spare_count > 0 ? moved(self->spare_models[--self->spare_count], budget) : NULL;
    pthread_mutex_unlock(&self->mutex);
    return model;
}

static void leave_spare_model(solve *self, nadir_model *model) {
    pthread_mutex_lock(&self->mutex);
    if ((model = moved(model, self->spare_count < MOST_SPARE_MODELS ? &self->share.budget : NULL))) {
        self->spare_models[self->spare_count++] = model;
    }
    pthread_mutex_unlock(&self->mutex);
}

/* False if it overran its trial. Otherwise it returns with the mutex held. */
static bool solve_item(run *work, double began, api_text *answer) {
    solve *self = work->subject->whole;
    service *daemon = self->call->daemon;
    allowance share;
    allowance_init(&share, &daemon->memory);
    allowance_begin(&share, daemon->options->max_time, &self->call->stop, work->trial);
    nadir_model *model = self->is_batch ? take_spare_model(self, &share.budget) : NULL;
    api_sink sink = {.on_iteration = self->streamed ? record_iteration : NULL,
                     .model = &model,
                     .context = work,
                     .queue_seconds = began - self->received};
    api_outcome outcome;
    api_error error;
    bool solved = api_run(self->request, work->subject->index, &share.budget, &sink, answer, &outcome, &error);
    if (model) {
        leave_spare_model(self, model);
    }
    if (work->trial && work->trial->overran) {
        api_text_truncate(answer, 0);
        return false;
    }
    if (solved) {
        metrics_count_solve(&daemon->figures, &outcome, sink.queue_seconds, nadir_now() - began);
    } else if (answer == &self->call->reply && self->call->share.crowded_out) {
        allowance_explain(&self->call->share, &error);
    } else {
        allowance_explain(&share, &error);
    }
    pthread_mutex_lock(&self->mutex);
    if (self->call->stop) {
        exchange_explain_closing(&error); /* If the client has gone, nobody reads it. */
        fail(self, &error);
    } else if (!solved && !self->is_batch) {
        fail(self, &error);
    } else {
        if (!solved) {
            api_write_error(answer, &error);
        }
        publish_answer(self, work, solved, answer->failed ? (slice){0} : slice_of(answer));
    }
    return true;
}

static void run_item(pool_task *task, pool_trial *trial) {
    item *subject = CONTAINER(task, item, task);
    solve *self = subject->whole;
    double began = nadir_now();
    api_error error;
    bool stopped = self->call->stop, readable = !stopped && (self->request || read_body(self, trial, &error));
    if (!readable && trial && trial->overran && !self->request) {
        retry_on_a_worker(subject);
        return;
    }
    if (!readable || self->count == 0) {
        pthread_mutex_lock(&self->mutex);
        if (!readable) {
            if (self->call->stop) {
                exchange_explain_closing(&error);
            }
            fail(self, &error);
        }
        finish_item(self);
        return;
    }
    queue_successor(subject);
    run work = {.subject = subject, .trial = trial};
    api_text answer = {0};
    bool finished = solve_item(&work, began, self->streamed || self->is_batch ? &answer : &self->call->reply);
    if (finished) {
        finish_item(self);
    } else {
        retry_on_a_worker(subject);
    }
    api_text_free(&answer);
    api_text_free(&work.payloads);
}

/* ---- On the loop ---- */

static void send_queued_event(exchange *call) {
    if (!call->stream.open) {
        api_text line = {0};
        event_write_line(&line, API_QUEUED, 0, API_NO_INDEX, (slice){0});
        stream_send(call, line.failed ? (slice){0} : slice_of(&line));
        api_text_free(&line);
    }
}

/* Sending can call back for more, so the events are taken out before any is sent. */
static void take_feed(exchange *call) {
    solve *self = call->state;
    pthread_mutex_lock(&self->mutex);
    api_text taken = self->feed;
    self->feed = (api_text){.budget = taken.budget};
    self->loop_wants_more = taken.length == 0;
    pthread_mutex_unlock(&self->mutex);
    if (taken.bytes) {
        stream_send(call, slice_of(&taken));
        pthread_mutex_lock(&self->mutex);
        api_text_free(&taken);
        pthread_mutex_unlock(&self->mutex);
    }
}

static void end_stream(solve *self) {
    take_feed(self->call);
    if (self->failed) {
        stream_send_error(self->call, self->next_seq, &self->error);
    }
    stream_end(self->call);
}

static void hear_from_pool(message *letter) {
    solve *self = CONTAINER(letter, solve, letter);
    exchange *call = self->call;
    pthread_mutex_lock(&self->mutex);
    self->posted = false;
    bool finished = self->unfinished == 0, flowing = self->flowing;
    pthread_mutex_unlock(&self->mutex);

    if (!finished) {
        bool had_room = stream_is_drained(call);
        send_queued_event(call);
        if (had_room) {
            take_feed(call);
        }
        return;
    }
    if (self->failed && !flowing) {
        exchange_fail(call, &self->error);
    } else if (self->streamed) {
        send_queued_event(call);
        end_stream(self);
    } else {
        exchange_reply_json(call);
    }
    exchange_release(call);
}

static void give_up_place(exchange *call) {
    pool_flush(call->daemon->workers, call->state);
}

static void dispose(exchange *call) {
    solve *self = call->state;
    for (size_t i = 0; i < self->count; i++) {
        api_text_free(&item_at(self, i)->answer);
    }
    free(self->rest);
    api_text_free(&self->feed);
    pthread_mutex_destroy(&self->mutex);
}

void handle_solve(exchange *call) {
    static const exchange_hooks hooks = {.on_stop = give_up_place, .on_drained = take_feed, .dispose = dispose};
    pool *workers = call->daemon->workers;
    bool streamed = stream_is_requested(call);
    if (!exchange_read_switch(call, "stream", &streamed) || !exchange_may_queue(call, workers) ||
        (streamed && !exchange_may_stream(call)) || !exchange_attach(call, sizeof(solve), &hooks)) {
        return;
    }
    solve *self = call->state;
    self->call = call;
    self->streamed = streamed;
    self->received = nadir_now();
    self->first = (item){.task = {run_item, self, .small = call->body.length <= POOL_SMALL_BODY}, .whole = self};
    pthread_mutex_init(&self->mutex, NULL);
    allowance_init(&self->share, &call->daemon->memory);
    self->feed.budget = &self->share.budget;
    self->next_seq = self->unfinished = 1;
    self->loop_wants_more = true;
    self->letter.deliver = hear_from_pool;
    if (streamed && !self->first.task.small && pool_measure(workers).busy >= pool_measure(workers).workers) {
        self->flowing = true; /* It may wait long before anyone has read it. */
        send_queued_event(call);
    }
    exchange_hold(call);
    pool_submit(workers, &self->first.task);
}
