/* DFP and BFGS, on a dense approximation W of the inverse Hessian (Nocedal and Wright, section 6.1). */
#include "linalg/dense.h"
#include "linalg/vector.h"
#include "line_search/direction.h"

typedef struct {
    nadir_direction base;
    nadir_run *run;
    nadir_method method;
    double *inverse; /* Its lower triangle; the identity while `scaled` is false. */
    double *wy;
} quasi_newton;

static nadir_outcome propose(nadir_direction *base, const nadir_iterate *point, const double *gradient,
                             const bool *held, double *direction) {
    (void)point, (void)held;
    quasi_newton *self = (quasi_newton *)base;
    size_t n = self->run->size;
    if (base->scaled) {
        nadir_dense_multiply_symmetric(n, self->inverse, gradient, direction);
    }
    nadir_scale(n, -1, base->scaled ? direction : gradient, direction);
    return NADIR_DONE;
}

/* Both updates have the form W += a ss' + b (su' + us') + c uu' with u = Wy. Both keep W positive definite, as
 * s'y > 0, and make Wy = s. */
static void learn(nadir_direction *base, double **step, double **change, double sy) {
    quasi_newton *self = (quasi_newton *)base;
    size_t n = self->run->size;
    const double *s = *step, *y = *change;
    double *u = self->wy;
    double first = base->scaled ? 0 : sy / nadir_dot(n, y, y); /* The first W is this multiple of I: formula 6.20. */
    if (base->scaled) {
        nadir_dense_multiply_symmetric(n, self->inverse, y, u);
    } else {
        nadir_scale(n, first, y, u);
    }
    double yu = nadir_dot(n, y, u);
    bool dfp = self->method == NADIR_DFP;
    double a = dfp ? 1 / sy : (1 + yu / sy) / sy, b = dfp ? 0 : -1 / sy, c = dfp ? -1 / yu : 0;
    for (size_t j = 0; j < n; j++) {
        double *column = self->inverse + j * n, with_s = a * s[j] + b * u[j], with_u = b * s[j] + c * u[j];
        if (j % 256 == 255 && nadir_budget_is_spent(self->run->budget)) {
            return;
        }
        if (!base->scaled) {
            nadir_fill(n - j, 0, column + j);
            column[j] = first;
        }
#pragma omp simd
        for (size_t i = j; i < n; i++) {
            column[i] += with_s * s[i] + with_u * u[i];
        }
    }
    base->scaled = true;
}

static void forget(nadir_direction *base) {
    base->scaled = false;
}

nadir_direction *nadir_quasi_newton_create(nadir_run *run, nadir_method method) {
    quasi_newton *self = NADIR_TAKE(run->arena, quasi_newton, 1);
    if (self) {
        *self = (quasi_newton){.base = {.propose = propose, .learn = learn, .forget = forget},
                               .run = run,
                               .method = method,
                               .inverse = NADIR_TAKE(run->arena, double, run->size * run->size),
                               .wy = NADIR_TAKE(run->arena, double, run->size)};
    }
    return (nadir_direction *)self;
}
