/* Limited-memory BFGS: the two-loop recursion over the latest pairs (Nocedal and Wright, algorithm 7.4). */
#include "linalg/vector.h"
#include "line_search/direction.h"

typedef struct {
    double *s, *y;
    double rho, alpha; /* rho is 1 / s'y. */
} pair;

typedef struct {
    nadir_direction base;
    size_t size, memory, count, newest;
    pair *pairs;  /* A ring. */
    double gamma; /* The recursion starts from this multiple of the identity. */
} lbfgs;

static pair *pair_of_age(const lbfgs *self, size_t age) {
    return &self->pairs[age <= self->newest ? self->newest - age : self->newest + self->memory - age];
}

/* Each pass over the direction both updates it and takes the inner product that the next pass needs. */
static nadir_outcome propose(nadir_direction *base, const nadir_iterate *point, const double *gradient,
                             const bool *held, double *direction) {
    (void)point, (void)held;
    lbfgs *self = (lbfgs *)base;
    size_t n = self->size;
    nadir_scale(n, -1, gradient, direction);
    if (self->count == 0) {
        return NADIR_DONE;
    }
    double product = nadir_dot(n, pair_of_age(self, 0)->s, direction);
    for (size_t age = 0; age < self->count; age++) {
        pair *p = pair_of_age(self, age);
        p->alpha = p->rho * product;
        const double *next = age + 1 < self->count ? pair_of_age(self, age + 1)->s : p->y;
        product = nadir_add_scaled_then_dot(n, -p->alpha, p->y, direction, next);
    }
    nadir_scale(n, self->gamma, direction, direction);
    product *= self->gamma;
    for (size_t age = self->count; age-- > 0;) {
        const pair *p = pair_of_age(self, age);
        const double *next = age > 0 ? pair_of_age(self, age - 1)->y : p->s;
        product = nadir_add_scaled_then_dot(n, p->alpha - p->rho * product, p->s, direction, next);
    }
    return NADIR_DONE;
}

static void learn(nadir_direction *base, double **s, double **y, double sy) {
    lbfgs *self = (lbfgs *)base;
    self->newest = (self->newest + 1) % self->memory;
    self->count += self->count < self->memory;
    self->gamma = sy / nadir_dot(self->size, *y, *y);
    pair oldest = self->pairs[self->newest];
    self->pairs[self->newest] = (pair){.s = *s, .y = *y, .rho = 1 / sy};
    *s = oldest.s;
    *y = oldest.y;
    base->scaled = true;
}

static void forget(nadir_direction *base) {
    ((lbfgs *)base)->count = 0;
    base->scaled = false;
}

nadir_direction *nadir_lbfgs_create(nadir_run *run) {
    size_t memory = run->options->memory > 0 ? run->options->memory : NADIR_DEFAULT_MEMORY;
    lbfgs *self = NADIR_TAKE(run->arena, lbfgs, 1);
    pair *pairs = NADIR_TAKE(run->arena, pair, memory);
    if (!self || !pairs) {
        return NULL;
    }
    for (size_t k = 0; k < memory; k++) {
        pairs[k] =
            (pair){.s = NADIR_TAKE(run->arena, double, run->size), .y = NADIR_TAKE(run->arena, double, run->size)};
    }
    *self = (lbfgs){.base = {.propose = propose, .learn = learn, .forget = forget},
                    .size = run->size,
                    .memory = memory,
                    .pairs = pairs};
    return &self->base;
}
