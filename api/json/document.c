#include "api/json/document.h"

#include <stdlib.h>
#include <string.h>

enum { POLL_NODES = 1 << 14 };

/* cJSON's allocator is process-wide. It draws on an arena while this thread parses a document, and is malloc for every
 * other use of cJSON. Refusing an allocation is also the only way to interrupt it. */
static _Thread_local struct {
    nadir_arena *arena;
    size_t count;
} parsing;

static void *allocate(size_t size) {
    if (!parsing.arena) {
        return malloc(size);
    }
    if (++parsing.count % POLL_NODES == 0 && nadir_budget_is_spent(parsing.arena->budget)) {
        return NULL;
    }
    return nadir_arena_take(parsing.arena, size, 1);
}

static void deallocate(void *memory) {
    if (!parsing.arena) {
        free(memory);
    }
}

__attribute__((constructor)) static void install_allocator(void) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate, deallocate});
}

/* 0 for any other node. */
static size_t length_of_stand_in(const cJSON *node) {
    size_t length = 0;
    for (const cJSON *entry = cJSON_IsArray(node) ? node->child : NULL; entry; entry = entry->next, length++) {
        if (!cJSON_IsNumber(entry)) {
            return 0;
        }
    }
    return length;
}

static void restore_text(api_document *document, cJSON *node) {
    size_t offset = (size_t)node->child->valuedouble, length = (size_t)node->child->next->valuedouble;
    node->type = cJSON_String;
    node->child = NULL;
    if ((node->valuestring = nadir_arena_take(&document->arena, length + 1, 1))) {
        memcpy(node->valuestring, document->scan.body.first + offset, length);
        node->valuestring[length] = '\0';
    }
}

/* Puts the texts back, and marks the other stand-ins, so that no reader takes one for an array that the user wrote. */
static void mark_stand_ins(api_document *document, cJSON *parent) {
    for (cJSON *node = parent->child; node; node = node->next) {
        size_t length = length_of_stand_in(node);
        if (length == 3) {
            restore_text(document, node);
        } else if (length > 0) {
            node->type = cJSON_Raw;
        } else {
            mark_stand_ins(document, node);
        }
    }
}

/* The skeleton is valid JSON, so cJSON ran out of memory, or is a build that refuses numbers of 64 characters. */
static bool explain_failure(const api_document *document, api_error *error) {
    const nadir_budget *budget = document->arena.budget;
    if (document->arena.failed) {
        return api_fail_memory(error, budget, "Reading the request");
    }
    return nadir_budget_is_spent(budget) ? api_fail_interrupted(error, budget)
                                         : api_fail(error, 413, "limit_exceeded", "A number has too many digits.");
}

bool api_document_parse(api_document *document, api_slice body, nadir_budget *budget, api_error *error) {
    *document = (api_document){.arena.budget = budget};
    api_scan *scan = &document->scan;
    if (!api_scan_body(scan, body, budget, error)) {
        return false;
    }
    parsing.arena = &document->arena;
    cJSON *root = cJSON_ParseWithLength(scan->skeleton.bytes, scan->skeleton.length);
    parsing.arena = NULL;
    api_text_free(&scan->skeleton);
    if (root) {
        mark_stand_ins(document, root);
    }
    if (!root || document->arena.failed) {
        return explain_failure(document, error);
    }
    document->root = root;
    return true;
}

void api_document_free(api_document *document) {
    api_scan_free(&document->scan);
    nadir_arena_clear(&document->arena);
}

const api_dense *api_json_dense(const api_document *document, const cJSON *node) {
    const api_dense *arrays = (const void *)document->scan.arrays.bytes;
    return api_json_is_dense(node) ? &arrays[(size_t)node->child->valuedouble] : NULL;
}

double *api_json_entries(const api_document *document, const api_dense *dense) {
    return (double *)(void *)document->scan.numbers.bytes + dense->offset;
}

bool api_json_base64(const api_document *document, const cJSON *node, api_slice *text) {
    if (cJSON_IsString(node)) {
        *text = (api_slice){node->valuestring, strlen(node->valuestring)};
        return true;
    }
    if (!cJSON_IsRaw(node) || api_json_is_dense(node)) {
        return false;
    }
    const cJSON *offset = node->child, *length = offset->next;
    *text = (api_slice){document->scan.body.first + (size_t)offset->valuedouble, (size_t)length->valuedouble};
    return true;
}

api_slice api_json_item_source(const api_document *document, size_t index) {
    return ((const api_slice *)(const void *)document->scan.items.bytes)[index];
}

const char *api_json_type_name(const cJSON *node) {
    switch (node->type) {
    case cJSON_NULL:
        return "null";
    case cJSON_True:
        return "true";
    case cJSON_False:
        return "false";
    case cJSON_Number:
        return "a number";
    case cJSON_Array:
        return "an array";
    case cJSON_Object:
        return "an object";
    default:
        return api_json_is_dense(node) ? "an array of numbers" : "a string";
    }
}
