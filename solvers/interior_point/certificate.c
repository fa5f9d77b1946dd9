#include "interior_point/certificate.h"

#include <math.h>

#include "linalg/vector.h"
#include "verdict/verdict.h"

static const double CANCELLED = 1e-11;             /* A sum this far below its terms is 0. */
static const double SMALL[] = {1e-13, 1e-8, 1e-3}; /* Entries this far below the largest are tried as 0. */
static const double NUDGE = 1e-6;                  /* The shift of an inverse iteration. */
enum { ATTEMPTS = sizeof SMALL / sizeof *SMALL };

/* The end of entry k that a linear function with this slope falls towards. */
static double low_end(const nadir_program *program, size_t k, double slope) {
    return slope > 0 ? program->lower[k] : program->upper[k];
}

static bool is_farkas(const nadir_program *program, const nadir_sample *sample, const double *y, double small,
                      double *slopes, double *sizes) {
    const nadir_sparse *jacobian = &program->kkt.jacobian;
    double least = 0, doubt = 0;
    nadir_fill(program->size, 0, slopes);
    nadir_fill(program->size, 0, sizes);
    for (size_t i = 0; i < program->rows; i++) {
        double end = low_end(program, program->size + i, -y[i]);
        if (fabs(y[i]) > small && isfinite(end)) {
            least += y[i] * (sample->rows[i] - end);
            doubt += CANCELLED * fabs(y[i]) * (fabs(sample->rows[i]) + fabs(end));
            for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1] - 1; p++) {
                slopes[jacobian->indices[p]] += y[i] * jacobian->values[p];
                sizes[jacobian->indices[p]] += fabs(y[i] * jacobian->values[p]);
            }
        }
    }
    for (size_t j = 0; j < program->size; j++) {
        double x = sample->v[j];
        doubt += CANCELLED * sizes[j] * fabs(x);
        if (fabs(slopes[j]) > CANCELLED * sizes[j]) {
            least += slopes[j] * (low_end(program, j, slopes[j]) - x);
        } else {
            doubt += 1e3 * fabs(slopes[j]) * (1 + fabs(x));
        }
    }
    return least > doubt;
}

bool nadir_proves_infeasible(const nadir_program *program, const nadir_sample *sample, const double *y,
                             double *scratch) {
    double largest = nadir_max_norm(program->rows, y);
    for (size_t k = 0; k < ATTEMPTS && program->run->facts->convex_rows; k++) {
        if (is_farkas(program, sample, y, SMALL[k] * largest, scratch, scratch + program->total)) {
            return true;
        }
    }
    return false;
}

static bool rows_allow(const nadir_program *program, const double *ray) {
    const nadir_sparse *jacobian = &program->kkt.jacobian;
    for (size_t i = 0; i < program->rows; i++) {
        double slope = 0, size = 0;
        for (nadir_index p = jacobian->starts[i]; p < jacobian->starts[i + 1] - 1; p++) {
            slope += jacobian->values[p] * ray[jacobian->indices[p]];
            size += fabs(jacobian->values[p] * ray[jacobian->indices[p]]);
        }
        if (fabs(slope) > CANCELLED * size && isfinite(low_end(program, program->size + i, -slope))) {
            return false;
        }
    }
    return true;
}

static bool is_ray(nadir_program *program, const double *x, double *ray, double small) {
    double largest = nadir_max_norm(program->size, ray);
    for (size_t j = 0; j < program->size; j++) {
        bool open = fabs(ray[j]) > small * largest && isinf(low_end(program, j, -ray[j]));
        ray[j] = open ? ray[j] / largest : 0;
    }
    if (!rows_allow(program, ray)) {
        return false;
    }
    nadir_multiply_entries(program->size, program->units, ray, ray);
    return nadir_ray_is_unbounded(program->run, x, ray);
}

/* Holds each entry that does not clearly move away from its bounds. False if one clearly moves towards a bound. */
static bool hold_laggards(nadir_barrier *barrier, double small) {
    const nadir_program *program = barrier->program;
    const double *step = barrier->step.v;
    double largest = nadir_max_norm(program->size, step);
    for (size_t k = 0; k < program->total; k++) {
        bool blocked = isfinite(low_end(program, k, -step[k]));
        if (blocked && fabs(step[k]) > 0.01 * largest) {
            return false;
        }
        bool held = !nadir_program_is_free(program, k) && (blocked || fabs(step[k]) < small * largest);
        barrier->weights[k] = held ? NADIR_HELD : k < program->size ? NUDGE : 0;
        barrier->spare.v[k] = held ? 0 : step[k] / largest;
    }
    return true;
}

/* A step is too rough to pass for a ray. Inverse iteration takes it to the nearest direction that keeps the held rows
 * and, for a convex quadratic, has no curvature. */
static bool purify(nadir_barrier *barrier) {
    const int iterations = 4;
    nadir_program *program = barrier->program;
    if (!program->convex_quadratic) {
        nadir_program_clear_hessian(program);
    } else {
        nadir_program_load_hessian(program, &barrier->now, 1);
    }
    nadir_kkt_terms terms = {.weights = barrier->weights, .balance = NUDGE, .regularisation = 1e-7, .convex = true};
    if (nadir_kkt_factor(&program->kkt, &terms) != NADIR_DONE) {
        return false;
    }
    nadir_fill(program->total, 0, barrier->right);
    for (int k = 0; k < iterations; k++) {
        nadir_scale(program->size, NUDGE, barrier->spare.v, barrier->right);
        nadir_kkt_solve(&program->kkt, barrier->right, NULL, 1e-15, barrier->spare.v, barrier->spare.y);
    }
    return true;
}

bool nadir_proves_unbounded(nadir_barrier *barrier, const double *from, double *ray) {
    static const double lagging[] = {1e-7, 1e-3};
    nadir_program *program = barrier->program;
    for (size_t k = 0; k < sizeof lagging / sizeof *lagging; k++) {
        if (!hold_laggards(barrier, lagging[k]) || !purify(barrier)) {
            return false;
        }
        for (size_t attempt = 0; attempt < ATTEMPTS; attempt++) {
            nadir_copy(program->size, barrier->spare.v, ray);
            if (is_ray(program, from, ray, SMALL[attempt])) {
                return true;
            }
        }
    }
    return false;
}
