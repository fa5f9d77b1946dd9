#include "api/json/document.h"

#include <stdlib.h>
#include <string.h>

#include "core/budget.h"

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

/* Gives each null of the skeleton, in the order of the text, the value that it stands for. Returns the next value. */
static api_lifted *graft(const api_document *document, cJSON *node, api_lifted *lifted) {
    if (node->type != cJSON_NULL) {
        for (cJSON *child = node->child; child; child = child->next) {
            lifted = graft(document, child, lifted);
        }
        return lifted;
    }
    if (lifted->kind == API_LIFTED_NUMBERS && lifted->shape.rank == 0) {
        node->type = cJSON_Number;
        node->valuedouble = *api_json_entries(document, lifted);
    } else if (lifted->kind != API_LIFTED_NULL) {
        node->type = cJSON_Raw;
        node->valuestring = (char *)lifted;
    }
    return lifted + 1;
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
    if (!root) { /* The skeleton is valid, so an allocation was refused. */
        return document->arena.failed ? api_fail_memory(error, budget, "Reading the request")
                                      : api_fail_interrupted(error, budget);
    }
    graft(document, root, (api_lifted *)(void *)scan->lifted.bytes);
    document->root = root;
    return true;
}

void api_document_free(api_document *document) {
    api_scan_free(&document->scan);
    nadir_arena_clear(&document->arena);
}

static const api_lifted *lifted_as(const cJSON *node, unsigned kind) {
    const api_lifted *lifted = cJSON_IsRaw(node) ? (const void *)node->valuestring : NULL;
    return lifted && lifted->kind == kind ? lifted : NULL;
}

const api_lifted *api_json_dense(const cJSON *node) {
    return lifted_as(node, API_LIFTED_NUMBERS);
}

double *api_json_entries(const api_document *document, const api_lifted *dense) {
    return (double *)(void *)document->scan.numbers.bytes + dense->offset;
}

bool api_json_base64(const cJSON *node, api_slice *text) {
    const api_lifted *lifted = lifted_as(node, API_LIFTED_BASE64);
    if (lifted) {
        *text = lifted->base64;
    } else if (cJSON_IsString(node)) {
        *text = (api_slice){node->valuestring, strlen(node->valuestring)};
    }
    return lifted || cJSON_IsString(node);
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
        return api_json_dense(node) ? "an array of numbers" : "a string";
    }
}
