#include "server/http/checking.h"

#include "api/evaluate.h"
#include "server/http/routes.h"

static const double LONGEST_CHECK_SECONDS = 60;

static void run(pool_task *task, pool_trial *trial) {
    checking *self = CONTAINER(task, checking, task);
    exchange *call = self->call;
    double limit = call->daemon->options->max_time;
    allowance_begin(&call->share, limit < LONGEST_CHECK_SECONDS ? limit : LONGEST_CHECK_SECONDS, &call->stop, trial);
    self->succeeded = self->work(call, &self->error);
    call->share.trial = NULL;
    if (trial && trial->overran) {
        api_text_truncate(&call->reply, 0);
        pool_submit_overrun(call->daemon->checkers, task);
        return;
    }
    if (call->stop) {
        self->succeeded = false;
        exchange_explain_closing(&self->error);
    } else if (!self->succeeded) {
        allowance_explain(&call->share, &self->error);
    }
    mailbox_post(&call->daemon->loop, &self->letter);
}

static void conclude(message *letter) {
    checking *self = CONTAINER(letter, checking, letter);
    if (self->succeeded) {
        self->then(self->call);
    } else {
        exchange_fail(self->call, &self->error);
    }
    exchange_release(self->call);
}

void checking_start(checking *self, exchange *call) {
    if (exchange_may_queue(call, call->daemon->checkers)) {
        self->call = call;
        self->task = (pool_task){run, call, .small = call->body.length <= POOL_SMALL_BODY};
        self->letter.deliver = conclude;
        exchange_hold(call);
        pool_submit(call->daemon->checkers, &self->task);
    }
}

static bool evaluate(exchange *call, api_error *error) {
    return api_evaluate(call->body.bytes, call->body.length, &call->share.budget, &call->reply, error);
}

void handle_evaluate(exchange *call) {
    checking *self = exchange_attach(call, sizeof *self, NULL);
    if (self) {
        self->work = evaluate;
        self->then = exchange_reply_json;
        checking_start(self, call);
    }
}
