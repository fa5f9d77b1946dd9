/* Any body, as a solve and as an evaluation. Whatever comes back must be strict JSON, and all memory is given back. */
#include <assert.h>
#include <string.h>

#include "api/evaluate.h"
#include "api/json/document.h"
#include "api/run.h"
#include "tests/fuzz/limits.h"

static void check_answer(bool answered, api_text *text, const api_error *error, const nadir_budget *budget) {
    assert(budget->memory_used == 0);
    if (!answered) {
        assert(text->length == 0 && error->status >= 400 && error->status < 500 && error->detail[0]);
        api_write_error(text, error);
    }
    api_document document;
    nadir_budget unlimited = {0};
    bool is_json = api_document_parse(&document, (api_slice){text->bytes, text->length}, &unlimited, &(api_error){0});
    assert(is_json);
    api_document_free(&document);
    api_text_free(text);
}

int LLVMFuzzerTestOneInput(const char *body, size_t length) {
    api_text text = {0};
    api_error error;
    nadir_budget reading = fuzz_budget();
    api_request *request = api_request_parse(body, length, 100, &reading, &error);
    for (size_t i = 0; request && i < api_request_count(request) && i < 3; i++) {
        nadir_budget solving = fuzz_budget();
        bool solved = api_run(request, i, &solving, &(api_sink){0}, &text, &(api_outcome){0}, &error);
        check_answer(solved, &text, &error, &solving);
    }
    if (request) {
        api_request_destroy(request);
        assert(reading.memory_used == 0);
    } else {
        check_answer(false, &text, &error, &reading);
    }
    if (memmem(body, length, "problem", strlen("problem"))) {
        reading = fuzz_budget();
        check_answer(api_evaluate(body, length, &reading, &text, &error), &text, &error, &reading);
    }
    return 0;
}
