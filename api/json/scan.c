#include "api/json/scan.h"

#include <math.h>

#include "api/json/tokens.h"

enum {
    MAX_DEPTH = 32,         /* The deepest valid request has 7 levels. */
    POLL_BYTES = 256 << 10, /* Under a millisecond of scanning. */
    NUMBERS_AT_A_TIME = 64,
    LONG_TEXT = 1024, /* Bytes: cJSON copies a string one at a time, which from here costs more than a stand-in. */
};

typedef struct {
    api_cursor cursor;
    api_scan *scan;
    nadir_budget *budget;
    const char *copied; /* The skeleton holds the text up to here. */
    const char *polled;
    bool interrupted;
} scanner;

static bool out_of_memory(const api_scan *scan) {
    return scan->skeleton.failed || scan->arrays.failed || scan->numbers.failed || scan->items.failed;
}

static bool must_stop(scanner *self, const char *at) {
    if (at - self->polled > POLL_BYTES || at < self->polled) {
        self->polled = at;
        self->interrupted = nadir_budget_is_spent(self->budget);
    }
    return self->interrupted || out_of_memory(self->scan);
}

static bool report_stop(const scanner *self) {
    return self->interrupted ? api_fail_interrupted(self->cursor.error, self->budget)
                             : api_fail_memory(self->cursor.error, self->budget, "Reading the request");
}

static bool begins_with(const char *at, const char *end, const char *word) {
    return (size_t)(end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

/* Moves past white space, and past `word` if that comes next. */
static inline bool take(api_cursor *cursor, const char *word) {
    cursor->at = api_skip_space(cursor->at, cursor->end);
    bool found = begins_with(cursor->at, cursor->end, word);
    cursor->at += found ? strlen(word) : 0;
    return found;
}

/* Puts an array of counts in the skeleton, for the text from `first` to the cursor. */
static void set_aside(scanner *self, const char *first, const size_t *counts, size_t length) {
    api_text *skeleton = &self->scan->skeleton;
    api_write_bytes(skeleton, self->copied, (size_t)(first - self->copied));
    for (size_t k = 0; k < length; k++) {
        api_write(skeleton, k == 0 ? "[" : ",");
        api_write_count(skeleton, counts[k]);
    }
    api_write(skeleton, "]");
    self->copied = self->cursor.at;
}

/* Appends the numbers and nulls from `at`, just inside a bracket, and returns the end of the array. NULL if it is empty
 * or holds anything else. */
static const char *read_row(scanner *self, const char *at, bool *finite) {
    const char *end = self->cursor.end;
    api_text *numbers = &self->scan->numbers;
    for (;;) {
        double *room = (double *)(void *)api_text_room(numbers, NUMBERS_AT_A_TIME * sizeof *room);
        if (!room || must_stop(self, at)) {
            return NULL;
        }
        for (size_t i = 0; i < NUMBERS_AT_A_TIME; i++) {
            const char *first = api_skip_space(at, end);
            at = api_read_number(first, end, &room[i]);
            if (!at && begins_with(first, end, "null")) {
                room[i] = NAN;
                at = first + strlen("null");
            }
            if (!at || (at = api_skip_space(at, end)) == end || (*at != ',' && *at != ']')) {
                return NULL;
            }
            if (!isfinite(room[i])) {
                *finite = false;
            }
            if (*at++ == ']') {
                numbers->length += (i + 1) * sizeof *room;
                return at;
            }
        }
        numbers->length += NUMBERS_AT_A_TIME * sizeof *room;
    }
}

static size_t count_numbers(const scanner *self) {
    return self->scan->numbers.length / sizeof(double);
}

/* Reads the vector, or the rows of one length, that `cursor` is just inside of. */
static bool read_dense(scanner *self, api_cursor *cursor, api_dense *dense) {
    if (!take(cursor, "[")) {
        cursor->at = read_row(self, cursor->at, &dense->finite);
        dense->shape = (nadir_shape){.rank = 1, .rows = count_numbers(self) - dense->offset};
        return cursor->at != NULL;
    }
    dense->shape.rank = 2;
    do {
        size_t before = count_numbers(self);
        cursor->at = read_row(self, cursor->at, &dense->finite);
        size_t columns = count_numbers(self) - before;
        if (!cursor->at || (dense->shape.rows++ > 0 && columns != dense->shape.columns)) {
            return false;
        }
        dense->shape.columns = columns;
        if (take(cursor, "]")) {
            return true;
        }
    } while (take(cursor, ",") && take(cursor, "["));
    return false;
}

/* False, with nothing changed, for any other array. It is then scanned entry by entry, which finds any fault. */
static bool scan_dense(scanner *self) {
    api_dense dense = {.finite = true, .offset = count_numbers(self)};
    api_cursor ahead = self->cursor;
    const char *first = ahead.at++;
    if (!read_dense(self, &ahead, &dense)) {
        self->scan->numbers.length = dense.offset * sizeof(double);
        return false;
    }
    self->cursor = ahead;
    set_aside(self, first, (size_t[]){self->scan->arrays.length / sizeof dense}, 1);
    api_write_bytes(&self->scan->arrays, (const char *)&dense, sizeof dense);
    return true;
}

static bool skip_number(api_cursor *cursor) {
    const char *first = cursor->at;
    double value = 0;
    const char *end = api_read_number(first, cursor->end, &value);
    if (!end) {
        const char *digits = first + (first < cursor->end && (*first == '-' || *first == '+'));
        bool numeric = api_is_digit(digits, cursor->end) || begins_with(digits, cursor->end, ".");
        return numeric ? api_malformed(cursor, "a JSON number has digits on both sides of its point, and no leading "
                                               "zero or plus sign")
                       : api_unexpected(cursor, "a value");
    }
    cursor->at = end;
    return true;
}

/* A string with escapes is left to cJSON, as is a short text. */
static bool scan_string(scanner *self, bool is_base64) {
    const char *first = self->cursor.at;
    bool has_escapes = false;
    if (!api_skip_string(&self->cursor, &has_escapes)) {
        return false;
    }
    size_t offset = (size_t)(first + 1 - self->scan->body.first), length = (size_t)(self->cursor.at - first) - 2;
    if (!has_escapes && (is_base64 || length >= LONG_TEXT)) {
        set_aside(self, first, (size_t[]){offset, length, 0}, is_base64 ? 2 : 3);
    }
    return true;
}

static bool scan_value(scanner *self, int depth);

static bool scan_member(scanner *self, int depth) {
    api_cursor *cursor = &self->cursor;
    if (!begins_with(cursor->at, cursor->end, "\"")) {
        return api_unexpected(cursor, "a key in double quotes");
    }
    bool is_base64 = begins_with(cursor->at, cursor->end, "\"bdata\"");
    if (!api_skip_string(cursor, &(bool){false}) || !(take(cursor, ":") || api_unexpected(cursor, "a colon"))) {
        return false;
    }
    cursor->at = api_skip_space(cursor->at, cursor->end);
    return is_base64 && begins_with(cursor->at, cursor->end, "\"") ? scan_string(self, true)
                                                                   : scan_value(self, depth + 1);
}

static bool scan_entry(scanner *self, int depth) {
    api_slice item = {.first = self->cursor.at};
    if (!scan_value(self, depth + 1)) {
        return false;
    }
    if (depth == 0) {
        item.length = (size_t)(self->cursor.at - item.first);
        api_write_bytes(&self->scan->items, (const char *)&item, sizeof item);
    }
    return true;
}

static bool scan_container(scanner *self, int depth) {
    api_cursor *cursor = &self->cursor;
    if (depth == MAX_DEPTH) {
        return api_fail(cursor->error, 413, "limit_exceeded", "The JSON is nested past the limit of %d levels.",
                        MAX_DEPTH);
    }
    bool is_object = *cursor->at++ == '{';
    const char *closing = is_object ? "}" : "]";
    for (bool first = true; !take(cursor, closing); first = false) {
        api_cursor comma = *cursor;
        if (!first && !take(cursor, ",")) {
            return api_unexpected(cursor, is_object ? "a comma or '}'" : "a comma or ']'");
        }
        if (take(cursor, closing)) {
            return api_malformed(&comma, "JSON allows no comma after the last entry");
        }
        if (!(is_object ? scan_member(self, depth) : scan_entry(self, depth))) {
            return false;
        }
    }
    return true;
}

static bool scan_value(scanner *self, int depth) {
    api_cursor *cursor = &self->cursor;
    const char *first = cursor->at = api_skip_space(cursor->at, cursor->end);
    if (must_stop(self, first)) {
        return report_stop(self);
    }
    switch (first < cursor->end ? *first : '\0') {
    case '"':
        return depth > 0 ? scan_string(self, false) : api_skip_string(cursor, &(bool){false});
    case '{':
        return scan_container(self, depth);
    case '[':
        return (depth > 0 && scan_dense(self)) || scan_container(self, depth);
    default:
        return take(cursor, "null") || take(cursor, "true") || take(cursor, "false") || skip_number(cursor);
    }
}

bool api_scan_body(api_scan *scan, api_slice body, nadir_budget *budget, api_error *error) {
    api_text empty = {.budget = budget};
    *scan = (api_scan){body, empty, empty, empty, empty};
    if (body.length == 0) {
        return api_fail(error, 400, "malformed_json", "The body is empty. Send JSON, such as {\"minimize\": \"x^2\"}.");
    }
    const char *end = body.first + body.length;
    const char *first = body.first + (begins_with(body.first, end, "\uFEFF") ? strlen("\uFEFF") : 0);
    scanner self = {{first, first, end, error}, scan, budget, .copied = first, .polled = first};
    if (!scan_value(&self, 0)) {
        return false;
    }
    api_write_bytes(&scan->skeleton, self.copied, (size_t)(self.cursor.at - self.copied));
    self.cursor.at = api_skip_space(self.cursor.at, end);
    if (self.cursor.at < end) {
        return api_unexpected(&self.cursor, "the end of the text (several problems go in one array)");
    }
    return !out_of_memory(scan) || report_stop(&self);
}

void api_scan_free(api_scan *scan) {
    api_text_free(&scan->skeleton);
    api_text_free(&scan->arrays);
    api_text_free(&scan->numbers);
    api_text_free(&scan->items);
}
