/* Running families and dense sums: interruptibly and, when they are large, as tasks for idle cores.
 * The cut depends on the model alone, and partial sums are added in a fixed order, so every run gives the same bits. */
#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "core/budget.h"
#include "model/evaluation.h"

/* In instructions times terms: a few milliseconds. A shorter evaluation always ends, so a result can be worked out
 * after the deadline. */
enum { WORK_BETWEEN_CHECKS = 1 << 23, ENTRIES_PER_TASK = 1 << 16, MOST_STRIDED = 32 };

bool nadir_sweep_is_interrupted(nadir_model *model, size_t work) {
    model->unchecked_work += work;
    if (model->unchecked_work >= WORK_BETWEEN_CHECKS) {
        model->unchecked_work = 0;
        model->interrupted |= nadir_budget_is_spent(model->budget);
    }
    return model->interrupted;
}

/* ---- Families ---- */

/* Whether two terms that are more than a task apart can never add to one slot through these. */
static bool stay_apart(const nadir_access *a, const nadir_access *b, size_t terms) {
    nadir_slots p = a->slots;
    nadir_slots q = b->slots;
    long gap = labs((long)p.first - q.first);
    if (a->array != b->array) {
        return true;
    }
    if (p.stride == q.stride) {
        return gap % p.stride != 0 || gap / labs(p.stride) < NADIR_TERMS_PER_TASK ||
               gap / labs(p.stride) >= (long)terms;
    }
    return gap > (labs(p.stride) + labs(q.stride)) * (long)terms;
}

static bool is_divisible(const nadir_program *program) {
    const nadir_access *strided[MOST_STRIDED];
    size_t count = 0;
    for (size_t k = 0; k < program->length; k++) {
        const nadir_instruction *at = &program->instructions[k];
        if (at->operation != NADIR_ACCUMULATE || nadir_slots_are_one(at->access->slots)) {
            continue;
        }
        if (at->access->slots.table || count == MOST_STRIDED) {
            return false;
        }
        for (size_t earlier = 0; earlier < count; earlier++) {
            if (!stay_apart(at->access, strided[earlier], program->terms)) {
                return false;
            }
        }
        strided[count++] = at->access;
    }
    return true;
}

typedef struct {
    const nadir_model *model;
    const nadir_program *program;
    size_t first, end;
} family_round;

static double *totals_of(const nadir_model *model, size_t task) {
    return model->workspaces[task].registers + model->workspace_size.doubles;
}

/* A round takes every other stretch of terms, so that neighbours, which may share a slot, never run together. */
static void run_stretch(void *data, size_t task) {
    const family_round *round = data;
    nadir_workspace workspace = round->model->workspaces[task];
    workspace.totals = memset(totals_of(round->model, task), 0, round->program->length * sizeof(double));
    size_t first = round->first + 2 * task * NADIR_TERMS_PER_TASK;
    size_t end = first + NADIR_TERMS_PER_TASK;
    round->model->kernel(round->program, first, end < round->end ? end : round->end, &workspace);
}

static void add_totals(const nadir_program *program, const double *totals) {
    for (size_t k = 0; k < program->length; k++) {
        const nadir_instruction *at = &program->instructions[k];
        if (at->operation == NADIR_ACCUMULATE && nadir_slots_are_one(at->access->slots)) {
            at->access->array[at->access->slots.first] += *totals++;
        }
    }
}

/* Runs the terms before `end`. */
static void run_in_rounds(nadir_model *model, const nadir_program *program, size_t end) {
    const size_t pair = (size_t)2 * NADIR_TERMS_PER_TASK;
    for (size_t number = 0; number / 2 * pair * NADIR_TASKS < end; number++) {
        family_round round = {model, program, number / 2 * pair * NADIR_TASKS + number % 2 * NADIR_TERMS_PER_TASK, end};
        size_t tasks = round.first < end ? (end - round.first + pair - 1) / pair : 0;
        tasks = tasks < NADIR_TASKS ? tasks : NADIR_TASKS;
        if (nadir_sweep_is_interrupted(model, tasks * NADIR_TERMS_PER_TASK * program->length)) {
            return;
        }
        nadir_budget_share(model->budget, tasks, run_stretch, &round);
        for (size_t task = 0; task < tasks; task++) {
            add_totals(program, totals_of(model, task));
        }
    }
}

void nadir_sweep_family(nadir_model *model, const nadir_family *family, nadir_program_kind kind) {
    const nadir_program *program = &family->programs[kind];
    if (program->block == 1) {
        nadir_kernel_scalar(program, 0, program->terms, model->workspaces);
        return;
    }
    size_t first = 0;
    if (nadir_program_is_large(program) && program->length > 0 && is_divisible(program)) {
        first = program->terms - program->terms % NADIR_BLOCK; /* The last vector reads past the end: it runs alone. */
        run_in_rounds(model, program, first);
    }
    for (; first < program->terms && program->length > 0; first += NADIR_TERMS_PER_TASK) {
        size_t end = first + NADIR_TERMS_PER_TASK < program->terms ? first + NADIR_TERMS_PER_TASK : program->terms;
        if (nadir_sweep_is_interrupted(model, (end - first) * program->length)) {
            return;
        }
        model->kernel(program, first, end, model->workspaces);
    }
}

/* ---- Dense sums ---- */

typedef struct {
    const nadir_dense_sums *sums;
    double *slots;
    double *task_sums; /* NULL for the product with the matrix itself. */
    size_t tasks;
} dense_round;

static void multiply_rows(void *data, size_t task) {
    const dense_round *round = data;
    const nadir_dense_sums *sums = round->sums;
    size_t first = sums->rows * task / round->tasks;
    int rows = (int)(sums->rows * (task + 1) / round->tasks - first);
    const double *matrix = sums->matrix + first * sums->row_stride;
    double *targets = round->slots + sums->first_target + first;
    if (round->task_sums) {
        double *own = memset(round->task_sums + task * sums->columns, 0, sums->columns * sizeof *own);
        cblas_dgemv(CblasRowMajor, CblasTrans, rows, (int)sums->columns, 1, matrix, (int)sums->row_stride, targets, 1,
                    1, own, 1);
    } else {
        cblas_dgemv(CblasRowMajor, CblasNoTrans, rows, (int)sums->columns, 1, matrix, (int)sums->row_stride,
                    round->slots + sums->first_variable, 1, 1, targets, 1);
    }
}

static size_t tasks_for(const nadir_dense_sums *sums) {
    return sums->rows >= NADIR_TASKS && sums->rows * sums->columns >= (size_t)NADIR_TASKS * ENTRIES_PER_TASK
               ? NADIR_TASKS
               : 1;
}

void nadir_dense_sums_multiply(const nadir_model *model, nadir_part_name part, double *slots) {
    NADIR_EACH (const nadir_dense_sums, sums, model->parts[part].dense_sums) {
        nadir_budget_share(model->budget, tasks_for(sums), multiply_rows,
                           &(dense_round){sums, slots, NULL, tasks_for(sums)});
    }
}

void nadir_dense_sums_multiply_transposed(const nadir_model *model, nadir_part_name part, double *slots) {
    NADIR_EACH (const nadir_dense_sums, sums, model->parts[part].dense_sums) {
        dense_round round = {sums, slots, model->task_sums, tasks_for(sums)};
        nadir_budget_share(model->budget, round.tasks, multiply_rows, &round);
        for (size_t task = 0; task < round.tasks; task++) {
            cblas_daxpy((int)sums->columns, 1, round.task_sums + task * sums->columns, 1, slots + sums->first_variable,
                        1);
        }
    }
}
