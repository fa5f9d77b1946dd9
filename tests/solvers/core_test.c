#include <float.h>

#include "core/arena.h"
#include "linalg/sparse.h"
#include "tests/support/suite.h"

TEST(an_arena_refuses_past_the_budget_and_returns_all) {
    nadir_budget budget = {.max_memory = 1 << 20};
    nadir_arena arena = {.budget = &budget};
    ck_assert_ptr_nonnull(NADIR_TAKE(&arena, double, 1000));
    ck_assert_ptr_null(NADIR_TAKE(&arena, double, 1 << 20));
    ck_assert_ptr_null(NADIR_TAKE(&arena, double, 1));
    nadir_error error;
    nadir_arena_report(&arena, &error);
    assert_contains(error.message, "limit of 1.0 MB");
    nadir_arena_clear(&arena);
    ck_assert_uint_eq(budget.memory_used, 0);
}

TEST(numbers_read_back_the_same) {
    const double values[] = {0.1 + 0.2, DBL_MAX, DBL_TRUE_MIN, -1e21, 3};
    for (size_t i = 0; i < LENGTH(values); i++) {
        char text[NADIR_NUMBER_SIZE];
        char *end = nadir_number_print(text, values[i]);
        double back = 0;
        ck_assert_ptr_eq(nadir_number_parse(text, end, &back), end);
        ck_assert_double_eq(back, values[i]);
    }
}

TEST(numbers_out_of_range_saturate) {
    const char *text = "-1e999 1e-999";
    double value = 1;
    nadir_number_parse(text, text + 6, &value);
    ck_assert_double_eq(value, -INFINITY);
    nadir_number_parse(text + 7, text + 13, &value);
    ck_assert_double_eq(value, 0);
}

TEST(only_a_near_miss_is_suggested) {
    const char *const names[] = {"width", "tolerance", "x"};
    ck_assert_str_eq(nadir_suggest("widht", 5, names, 3), "width");
    ck_assert_str_eq(nadir_suggest("toler", 5, names, 3), "tolerance");
    ck_assert_str_eq(nadir_suggest("X", 1, names, 3), "x");
    ck_assert_ptr_null(nadir_suggest("y", 1, names, 3));
}

TEST(repeated_pairs_share_a_place) {
    nadir_budget budget = {0};
    nadir_arena arena = {.budget = &budget};
    nadir_sparse matrix = {.rows = 3, .columns = 3};
    nadir_index places[4] = {0};
    ck_assert(
        nadir_sparse_from_pairs(&matrix, 4, (nadir_index[]){2, 0, 2, 2}, (nadir_index[]){1, 2, 0, 1}, places, &arena));
    ck_assert(memcmp(places, (nadir_index[]){2, 0, 1, 2}, sizeof places) == 0);
    ck_assert(memcmp(matrix.starts, (nadir_index[]){0, 1, 1, 3}, 4 * sizeof(nadir_index)) == 0);
    ck_assert(memcmp(matrix.indices, (nadir_index[]){2, 0, 1}, 3 * sizeof(nadir_index)) == 0);
    nadir_arena_clear(&arena);
}
