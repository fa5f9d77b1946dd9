/* A stream holds only what its source gave it last, and asks for more when that has been sent. */
#include <string.h>

#include "server/http/listener.h"
#include "server/jobs/job.h"

#define SSE_MEDIA_TYPE "text/event-stream"
#define NDJSON_MEDIA_TYPE "application/x-ndjson"
enum { BLOCK_BYTES = 4096 };

static bool accepts(const exchange *self, const char *media_type) {
    const char *accepted = exchange_header(self, "Accept");
    return accepted && strcasestr(accepted, media_type);
}

bool stream_is_requested(const exchange *self) {
    return accepts(self, SSE_MEDIA_TYPE) || accepts(self, NDJSON_MEDIA_TYPE) || accepts(self, "application/ndjson");
}

bool stream_is_drained(const exchange *self) {
    return self->reply.length == 0;
}

static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t room) {
    (void)position;
    exchange *self = context;
    if (stream_is_drained(self) && !self->stream.ended && !self->hung_up) {
        self->hooks->on_drained(self);
    }
    if (self->hung_up || self->reply.failed) {
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (stream_is_drained(self)) {
        if (self->stream.ended) {
            return MHD_CONTENT_READER_END_OF_STREAM;
        }
        listener_park(self);
        return 0;
    }
    size_t left = self->reply.length - self->stream.sent, count = left < room ? left : room;
    memcpy(buffer, self->reply.bytes + self->stream.sent, count);
    self->stream.sent += count;
    if (count == left) {
        api_text_free(&self->reply);
        self->stream.sent = 0;
    }
    return (ssize_t)count;
}

void stream_send(exchange *self, slice lines) {
    if (!self->connection || self->hung_up || self->stream.ended) {
        return;
    }
    if (!self->stream.open) {
        self->stream.open = true;
        self->stream.sse = accepts(self, SSE_MEDIA_TYPE);
        self->spoke_at = nadir_now();
        exchange_respond(self, 200,
                         MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_stream, self, NULL),
                         self->stream.sse ? SSE_MEDIA_TYPE : NDJSON_MEDIA_TYPE,
                         (const char *[]){"Cache-Control", "no-store, no-transform", "X-Accel-Buffering", "no", NULL});
    }
    if (lines.length == 0) {
        return;
    }
    if (self->stream.sse) {
        for (slice line; (line = event_next_line(&lines)).length > 0;) {
            api_write(&self->reply, "id: ");
            api_write_count(&self->reply, event_read_seq(line));
            api_write(&self->reply, "\ndata: ");
            api_write_bytes(&self->reply, line.bytes, line.length);
            api_write(&self->reply, "\n");
        }
    } else {
        api_write_bytes(&self->reply, lines.bytes, lines.length);
    }
    self->spoke_at = nadir_now();
    listener_resume(self);
}

void stream_send_error(exchange *self, uint64_t seq, const api_error *error) {
    api_text document = {0}, line = {0};
    api_write_error(&document, error);
    event_write_line(&line, API_ERROR, seq, API_NO_INDEX, slice_of(&document));
    if (document.failed || line.failed) {
        exchange_abandon(self);
    } else {
        stream_send(self, slice_of(&line));
    }
    api_text_free(&document);
    api_text_free(&line);
}

void stream_end(exchange *self) {
    stream_send(self, (slice){0});
    self->stream.ended = true;
    listener_resume(self);
}

void stream_keep_alive(exchange *self) {
    if (self->stream.sse && self->parked) {
        api_write(&self->reply, ": heartbeat\n\n");
        self->spoke_at = nadir_now();
        listener_resume(self);
    }
}
