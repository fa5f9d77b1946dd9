#include "model/builder.h"

#include <string.h>

enum { VECTOR_ALIGNMENT = 64 };

void nadir_builder_leave(nadir_builder *builder) {
    longjmp(builder->escape, 1);
}

void nadir_builder_check(nadir_builder *builder, const nadir_arena *arena) {
    if (arena->failed) {
        nadir_arena_report(arena, builder->error);
        nadir_builder_leave(builder);
    }
}

void nadir_builder_check_budget(nadir_builder *builder) {
    builder->unchecked_work = 0;
    nadir_arena_poll(&builder->scratch);
    nadir_builder_check(builder, &builder->scratch);
}

static void *checked(nadir_builder *builder, const nadir_arena *arena, void *memory, size_t count) {
    nadir_builder_check(builder, arena);
    nadir_builder_work(builder, count);
    return memory;
}

void *nadir_builder_take_more(nadir_builder *builder, nadir_arena *arena, size_t count, size_t size) {
    return checked(builder, arena, nadir_arena_take(arena, count, size), count);
}

void *nadir_builder_take_zeroed(nadir_builder *builder, nadir_arena *arena, size_t count, size_t size) {
    return checked(builder, arena, nadir_arena_take_zeroed(arena, count, size), count);
}

void *nadir_builder_grow(nadir_builder *builder, nadir_arena *arena, void *items, size_t *capacity, size_t needed,
                         size_t size) {
    size_t roomy = 2 * *capacity + 4 > needed ? 2 * *capacity + 4 : needed;
    void *grown = nadir_builder_take(builder, arena, roomy, size);
    if (items) {
        memcpy(grown, items, *capacity * size);
    }
    *capacity = roomy;
    return grown;
}

double *nadir_builder_array(nadir_builder *builder, size_t count) {
    size_t slack = VECTOR_ALIGNMENT / sizeof(double);
    double *array = NADIR_NEW_ZEROED(builder, builder->kept, double, count + NADIR_PADDING + slack);
    return array + (VECTOR_ALIGNMENT - (uintptr_t)array % VECTOR_ALIGNMENT) / sizeof(double);
}

const nadir_access *nadir_builder_access(nadir_builder *builder, double *array, nadir_slots slots) {
    nadir_access *access = NADIR_NEW(builder, builder->kept, nadir_access, 1);
    *access = (nadir_access){array, slots};
    return access;
}

void nadir_builder_pattern(nadir_builder *builder, nadir_arena *arena, nadir_sparse *matrix, size_t count,
                           nadir_index *rows, const nadir_index *columns) {
    if (!nadir_sparse_from_pairs(matrix, count, rows, columns, rows, arena)) {
        nadir_builder_check(builder, arena);
    }
    nadir_builder_work(builder, count);
}

nadir_slots nadir_builder_slots(nadir_builder *builder, const nadir_index *table, size_t count) {
    nadir_index stride = count > 1 ? table[1] - table[0] : 0;
    for (size_t term = 2; term < count; term++) {
        if (table[term] - table[term - 1] != stride) {
            nadir_index *copy = NADIR_NEW(builder, builder->kept, nadir_index, count);
            return (nadir_slots){.table = memcpy(copy, table, count * sizeof *table)};
        }
    }
    return (nadir_slots){.first = table[0], .stride = stride};
}

static void grow_workspaces(nadir_builder *builder) {
    nadir_model *model = builder->model;
    nadir_workspace_size size = builder->workspace_size;
    if (memcmp(&size, &model->workspace_size, sizeof size) == 0) {
        return;
    }
    nadir_workspace grown[NADIR_TASKS] = {0};
    for (size_t task = 0; task < (size.totals > 0 ? NADIR_TASKS : 1); task++) {
        grown[task].registers = nadir_builder_array(builder, size.doubles + size.totals);
        grown[task].operands = NADIR_NEW(builder, builder->kept, nadir_operand, size.registers + NADIR_PADDING);
    }
    memcpy(model->workspaces, grown, sizeof grown);
    model->workspace_size = size;
}

/* Apart from nadir_build, because the locals of a function that calls setjmp do not survive the jump. */
static bool attempt(nadir_builder *builder, void (*build)(nadir_builder *)) {
    if (setjmp(builder->escape)) {
        return false;
    }
    build(builder);
    grow_workspaces(builder);
    return true;
}

bool nadir_build(nadir_model *model, void (*build)(nadir_builder *), nadir_error *error) {
    nadir_arena before = model->arena;
    nadir_builder builder = {
        .model = model,
        .kept = &model->arena,
        .staging = {.budget = model->budget},
        .scratch = {.budget = model->budget},
        .workspace_size = model->workspace_size,
        .error = error,
    };
    bool built = attempt(&builder, build);
    nadir_arena_clear(&builder.scratch);
    nadir_arena_clear(&builder.staging);
    if (!built) {
        nadir_arena_rewind(&model->arena, &before);
        model->arena.failed = model->arena.interrupted = false;
    }
    return built;
}
