#include "api/describe.h"
#include "tests/api/answer.h"

#define ROSENBROCK "`minimize`: `100*(y - x^2)^2 + (1 - x)^2`, `variables`: {`x`: -1.2, `y`: 1}"

TEST(a_trace_runs_from_the_start_to_the_result) {
    solve("{" ROSENBROCK ", `method`: `BFGS`, `options`: {`trace`: true}}");
    ck_assert_int_eq(length_at("trace"), number_at("iterations") + 1);
    ck_assert_double_eq(number_at("trace/0/variables/x"), -1.2);
    ck_assert_double_gt(number_at("trace/1/step_size"), 0);
    ck_assert(!find("trace/1/radius") && !find("trace/1/infeasibility") && !find("trace_stride"));
}

TEST(a_rejected_step_shows_its_trial_point) {
    solve("{" ROSENBROCK ", `method`: `trust-dogleg`, `options`: {`trace`: true, `radius`: 100}}");
    int rejected = 0;
    for (const cJSON *event = find("trace/1"); event; event = event->next) {
        bool accepted = cJSON_IsTrue(cJSON_GetObjectItem(event, "accepted"));
        ck_assert(cJSON_HasObjectItem(event, "radius") && accepted != cJSON_HasObjectItem(event, "trial"));
        rejected += !accepted;
    }
    ck_assert_int_gt(rejected, 0);
}

TEST(events_carry_few_variables_unless_told_otherwise) {
#define BOWL(size, option)                                                                                             \
    "{`minimize`: `dot(x, x)`, `variables`: {`x`: {`size`: " size "}}, `options`: {`trace`: true" option "}}"
    solve(BOWL("20", ""));
    ck_assert(find("trace/0/variables"));
    solve(BOWL("21", ""));
    ck_assert(find("trace/0") && !find("trace/0/variables"));
    solve(BOWL("21", ", `progress_variables`: true"));
    ck_assert(find("trace/0/variables"));
    solve(BOWL("2", ", `progress_variables`: false"));
    ck_assert(find("trace/0") && !find("trace/0/variables"));
}

TEST(a_long_trace_is_thinned_evenly_and_keeps_its_ends) {
    solve_item("{" ROSENBROCK ", `method`: `gradient_descent`, `options`: {`line_search`: `fixed`, `step`: 1e-4,"
               " `max_iterations`: 9999, `progress_every`: 1, `trace`: true}}",
               0, &(nadir_budget){.max_memory = 1 << 20});
    double stride = number_at("trace_stride");
    double expected = 0;
    for (const cJSON *event = find("trace/0"); event; event = event->next) {
        ck_assert_double_eq(cJSON_GetObjectItem(event, "iteration")->valuedouble, event->next ? expected : 9999);
        expected += stride;
    }
    ck_assert(stride > 1 && length_at("trace") > 200 && expected > 9999);
}

TEST(the_least_time_limit_still_returns_a_point) {
    solve("{" ROSENBROCK ", `method`: `gradient_descent`, `options`: {`time_limit`: 1e-9}}");
    ck_assert_str_eq(string_at(find("code") ? "code" : "status"), "time_limit"); /* An error on a stalled machine. */
}

TEST(events_wrap_their_payloads) {
    api_text text = {0};
    api_write_event(&text, &(api_event){API_QUEUED, 1, API_NO_INDEX, NULL, 0});
    api_write_event(&text, &(api_event){API_ITERATION, 2, 0, "{\"iteration\":5}", 15});
    api_write_event(&text, &(api_event){API_RESULT, 3, 7, "{}", 2});
    ck_assert_str_eq(api_text_terminate(&text), "{\"event\":\"queued\",\"seq\":1}"
                                                "{\"event\":\"iteration\",\"seq\":2,\"index\":0,\"iteration\":5}"
                                                "{\"event\":\"result\",\"seq\":3,\"index\":7,\"result\":{}}");
    api_text_free(&text);
}

static bool lists(const cJSON *array, const char *name) {
    for (const cJSON *entry = array->child; entry; entry = entry->next) {
        if (strcmp(entry->valuestring, name) == 0) {
            return true;
        }
    }
    return false;
}

TEST(a_method_takes_exactly_the_options_that_it_lists) {
    static const char *const trials[][2] = {
        {"line_search", "`armijo`"}, {"radius", "1"}, {"max_radius", "9"},   {"memory", "3"},
        {"tolerance", "1e-6"},       {"starts", "2"}, {"covariance", "true"}};
    api_text text = {0};
    api_write_methods(&text);
    cJSON *methods = cJSON_Duplicate(cJSON_GetObjectItem(answer_from(&text), "methods"), true);
    ck_assert_int_eq(cJSON_GetArraySize(methods), NADIR_METHOD_COUNT);
    for (const cJSON *method = methods->child; method; method = method->next) {
        for (size_t i = 0; i < LENGTH(trials); i++) {
            api_text_truncate(&text, 0);
            api_write_format(&text, "{`minimize`: `(x - 1)^2 + (x - 2)^2`, `method`: `%s`, `options`: {`%s`: %s}}",
                             cJSON_GetObjectItem(method, "name")->valuestring, trials[i][0], trials[i][1]);
            solve(api_text_terminate(&text));
            ck_assert_msg(lists(cJSON_GetObjectItem(method, "options"), trials[i][0]) == !find("code"), "%s gave %s",
                          text.bytes, answer_text());
        }
    }
    cJSON_Delete(methods);
    api_text_free(&text);
}
