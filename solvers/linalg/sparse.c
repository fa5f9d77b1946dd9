#include "linalg/sparse.h"

#include <string.h>

/* starts[key] becomes the number of smaller keys. */
static void count_keys(const nadir_index *keys, size_t count, size_t range, nadir_index *starts) {
    memset(starts, 0, (range + 1) * sizeof *starts);
    for (size_t k = 0; k < count; k++) {
        starts[keys[k] + 1]++;
    }
    for (size_t key = 0; key < range; key++) {
        starts[key + 1] += starts[key];
    }
}

/* Visiting the pairs by column puts each row's in order, with repeats side by side: a counting sort, in linear time. */
bool nadir_sparse_from_pairs(nadir_sparse *matrix, size_t count, const nadir_index *rows, const nadir_index *columns,
                             nadir_index *places, nadir_arena *arena) {
    nadir_arena scratch = {.budget = arena->budget};
    nadir_index *by_column = NADIR_TAKE(&scratch, nadir_index, count <= INT32_MAX ? count : SIZE_MAX);
    nadir_index *next = NADIR_TAKE(&scratch, nadir_index, matrix->columns + 1);
    nadir_index *latest = NADIR_TAKE(&scratch, nadir_index, matrix->rows);
    nadir_index *starts = NADIR_ZEROED(arena, nadir_index, matrix->rows + 2);
    if (!scratch.failed && !arena->failed) {
        count_keys(columns, count, matrix->columns, next);
        for (size_t k = 0; k < count; k++) {
            by_column[next[columns[k]]++] = (nadir_index)k;
        }
        memset(latest, -1, matrix->rows * sizeof *latest);
        for (size_t position = 0; position < count; position++) {
            nadir_index k = by_column[position];
            starts[rows[k] + 2] += latest[rows[k]] != columns[k];
            latest[rows[k]] = columns[k];
        }
        for (size_t row = 0; row < matrix->rows; row++) {
            starts[row + 2] += starts[row + 1];
        }
        matrix->starts = starts;
        matrix->indices = NADIR_TAKE(arena, nadir_index, (size_t)starts[matrix->rows + 1]);
        matrix->values = NADIR_ZEROED(arena, double, (size_t)starts[matrix->rows + 1]);
    }
    if (!scratch.failed && !arena->failed) {
        memset(latest, -1, matrix->rows * sizeof *latest);
        for (size_t position = 0; position < count; position++) { /* Moves starts[row + 1] to the row's end. */
            nadir_index k = by_column[position];
            nadir_index row = rows[k];
            starts[row + 1] += latest[row] != columns[k];
            latest[row] = columns[k];
            matrix->indices[starts[row + 1] - 1] = columns[k];
            places[k] = starts[row + 1] - 1;
        }
    }
    return nadir_arena_finish_scratch(&scratch, arena);
}

void nadir_sparse_multiply(const nadir_sparse *matrix, const double *x, double *product) {
    for (size_t row = 0; row < matrix->rows; row++) {
        double sum = 0;
        for (nadir_index k = matrix->starts[row]; k < matrix->starts[row + 1]; k++) {
            sum += matrix->values[k] * x[matrix->indices[k]];
        }
        product[row] = sum;
    }
}

void nadir_sparse_multiply_symmetric(const nadir_sparse *matrix, const double *x, double *product) {
    for (size_t row = 0; row < matrix->rows; row++) {
        nadir_index diagonal = matrix->starts[row + 1] - 1;
        double entry = x[row];
        double sum = matrix->values[diagonal] * entry;
        for (nadir_index k = matrix->starts[row]; k < diagonal; k++) {
            sum += matrix->values[k] * x[matrix->indices[k]];
            product[matrix->indices[k]] += matrix->values[k] * entry;
        }
        product[row] = sum;
    }
}

void nadir_sparse_add_transposed(const nadir_sparse *matrix, const double *y, double *sum) {
    for (size_t row = 0; row < matrix->rows; row++) {
        double weight = y[row];
        for (nadir_index k = matrix->starts[row]; k < matrix->starts[row + 1]; k++) {
            sum[matrix->indices[k]] += matrix->values[k] * weight;
        }
    }
}
