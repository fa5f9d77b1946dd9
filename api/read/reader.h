/* What all readers of a document share: typed values, objects with known keys, and errors that point at a node.
 * A reader returns false once it has filled the error. Those for single values take a NULL node as a key that was left
 * out, and then leave their output as it was. */
#ifndef NADIR_API_READ_READER_H
#define NADIR_API_READ_READER_H

#include "api/json/document.h"

#define API_LENGTH(array) (sizeof(array) / sizeof *(array))

typedef struct {
    api_document *document; /* NULL once the reading is over, and only errors are left to place. */
    const cJSON *root;      /* Pointers are found by a search from here, which only an error pays for. */
    size_t root_index;      /* Of the root in the body's array, or SIZE_MAX if it is the body. */
    api_error *error;
} api_reader;

/* A 422 that points at `node`. */
bool api_reject(const api_reader *reader, const cJSON *node, const char *code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* '"size" must be `wanted`, not a string.' */
bool api_reject_type(const api_reader *reader, const cJSON *node, const char *wanted);

bool api_reject_repeated(const api_reader *reader, const cJSON *member);

/* A `word` that is none of `names`: suggests a near miss, or else lists them. `noun` is "key", "method" and so on. */
bool api_reject_unknown(const api_reader *reader, const cJSON *node, const char *code, const char *noun,
                        const char *word, const char *const *names, size_t count);

/* Both move the pointer of an error that is already filled, and return false. */
bool api_point_at(const api_reader *reader, const cJSON *node);
bool api_point_inside(const api_reader *reader, nadir_shape shape, size_t entry);

/* For messages: its key in quotes, or "The entry". */
typedef struct {
    char text[72];
} api_subject;
api_subject api_subject_of(const cJSON *node);

/* From the document's arena, or NULL with the error filled. */
void *api_take(const api_reader *reader, size_t count, size_t size);
void *api_take_filled(const api_reader *reader, size_t count, size_t size, const void *element);

/* For each pass of a loop whose length the user sets. False with an error, soon after the budget is spent. */
bool api_may_continue(const api_reader *reader);

/* Sets members[i] to the member called keys[i], or NULL. Any other key, or one that comes twice, is an error. */
bool api_read_members(const api_reader *reader, const cJSON *node, const char *const *keys, size_t count,
                      const cJSON **members);

/* An error at `object` unless the first `count` of its members are there. */
bool api_require(const api_reader *reader, const cJSON *object, const char *const *keys, size_t count,
                 const cJSON *const *members);

bool api_read_string(const api_reader *reader, const cJSON *node, const char **value);
bool api_read_boolean(const api_reader *reader, const cJSON *node, bool *value);
bool api_read_finite(const api_reader *reader, const cJSON *node, double *value);
bool api_read_positive(const api_reader *reader, const cJSON *node, double *value);
bool api_read_whole(const api_reader *reader, const cJSON *node, size_t least, size_t *value);

/* One of `names`, in any letter case and with `-` for `_`. `code` and `noun` are for the error. */
bool api_read_choice(const api_reader *reader, const cJSON *node, const char *code, const char *noun,
                     const char *const *names, size_t count, size_t *choice);

/* Whole, and small enough that the double holds it exactly. */
bool api_is_whole(double value);

#endif
