#include "api/write/trace.h"

#include <string.h>

#include "api/write/result.h"

enum { MOST_BYTES = 16 << 20, BUDGET_SHARE = 8 };

api_trace api_trace_begin(nadir_budget *budget) {
    size_t share = budget->max_memory / BUDGET_SHARE;
    return (api_trace){
        .lines.budget = budget, .room = share > 0 && share < MOST_BYTES ? share : MOST_BYTES, .stride = 1};
}

static size_t line_length(const api_text *lines, size_t start) {
    const char *first = lines->bytes + start;
    return (size_t)((const char *)memchr(first, '\n', lines->length - start) - first) + 1;
}

static void drop_every_other(api_trace *trace) {
    api_text *lines = &trace->lines;
    size_t kept = 0;
    for (size_t start = 0, line = 0; start < lines->length; line++) {
        size_t length = line_length(lines, start);
        if (line % 2 == 0) {
            memmove(lines->bytes + kept, lines->bytes + start, length);
            kept += length;
        }
        start += length;
    }
    lines->length = trace->settled = kept;
    trace->stride *= 2;
}

void api_trace_add(api_trace *trace, const api_iteration *iteration) {
    api_text *lines = &trace->lines;
    if (lines->failed) {
        return;
    }
    lines->length = trace->settled;
    if (trace->settled > trace->room && trace->seen > trace->stride) {
        drop_every_other(trace);
    }
    api_write(lines, "{\"event\":\"iteration\"");
    api_write_iteration_members(lines, iteration);
    api_write(lines, "}\n");
    if (trace->seen++ % trace->stride == 0) {
        trace->settled = lines->length;
    }
}

void api_write_trace(api_text *text, const api_trace *trace) {
    text->failed = text->failed || trace->lines.failed;
    api_write_key(text, "trace");
    api_write(text, "[");
    for (size_t start = 0, length = 0; !text->failed && start < trace->lines.length; start += length) {
        length = line_length(&trace->lines, start);
        api_write_comma(text);
        api_write_bytes(text, trace->lines.bytes + start, length - 1);
    }
    api_write(text, "]");
    if (trace->stride > 1) {
        api_write_count_member(text, "trace_stride", trace->stride);
    }
}

void api_trace_free(api_trace *trace) {
    api_text_free(&trace->lines);
}
