/* Limited-memory BFGS: the two-loop recursion over the latest pairs (Nocedal and Wright, algorithm 7.4).
 * It runs on the pairs' inner products instead of on vectors, as in the compact form of their section 7.2. The pairs
 * are then read twice, a block at a time, where the plain recursion passes over the direction once for each. */
#include <string.h>

#include "core/budget.h"
#include "linalg/vector.h"
#include "line_search/direction.h"

enum { BLOCK = 8192 }; /* Long enough to stream from memory, while two blocks stay in the second cache. */

enum { TASKS = 8 }; /* For idle cores, once each has a block. */

/* Inner products of a pair with the gradient g and with the newest y, in the order of nadir_add_cross_products. */
enum { S_G, Y_G, S_NEWEST, Y_NEWEST, PRODUCTS };

typedef struct {
    double *s, *y;
    double products[TASKS][PRODUCTS]; /* Each task's, and then their sum in the first. */
    double *s_with, *y_with; /* s'y and y'y with the y of each pair that is no older, by how much newer it is. */
    double alpha, beta;
} pair;

typedef struct {
    nadir_direction base;
    size_t size, memory, count;
    pair *pairs; /* Oldest first. */
    const nadir_budget *budget;
    size_t tasks;

    /* During a proposal. */
    const double *gradient;
    double *direction;
    double gamma; /* The recursion starts from this multiple of the identity. */
} lbfgs;

static size_t task_start(const lbfgs *self, size_t task) {
    return self->size * task / self->tasks;
}

static size_t block_length(size_t first, size_t end) {
    return end - first < BLOCK ? end - first : BLOCK;
}

static void take_products(void *data, size_t task) {
    const lbfgs *self = data;
    pair *newest = &self->pairs[self->count - 1];
    for (pair *p = self->pairs; p <= newest; p++) {
        nadir_fill(PRODUCTS, 0, p->products[task]);
    }
    for (size_t first = task_start(self, task), end = task_start(self, task + 1); first < end; first += BLOCK) {
        for (pair *p = self->pairs; p <= newest; p++) {
            nadir_add_cross_products(block_length(first, end), p->s + first, p->y + first, self->gradient + first,
                                     newest->y + first, p->products[task]);
        }
    }
}

static void gather_products(lbfgs *self) {
    pair *newest = &self->pairs[self->count - 1];
    for (pair *p = self->pairs; p <= newest; p++) {
        for (size_t task = 1; task < self->tasks; task++) {
            nadir_add_scaled(PRODUCTS, 1, p->products[task], p->products[0]);
        }
        p->s_with[newest - p] = p->products[0][S_NEWEST];
        p->y_with[newest - p] = p->products[0][Y_NEWEST];
    }
    self->gamma = newest->s_with[0] / newest->y_with[0];
}

/* With q = g - sum of alpha y, the inverse Hessian times g is gamma q + sum of (alpha - beta) s. */
static void run_two_loops(lbfgs *self) {
    pair *pairs = self->pairs;
    for (size_t i = self->count; i-- > 0;) {
        double s_q = pairs[i].products[0][S_G];
        for (size_t j = self->count - 1; j > i; j--) {
            s_q -= pairs[j].alpha * pairs[i].s_with[j - i];
        }
        pairs[i].alpha = s_q / pairs[i].s_with[0];
    }
    for (size_t i = 0; i < self->count; i++) {
        double y_q = pairs[i].products[0][Y_G], y_steps = 0;
        for (size_t j = 0; j < self->count; j++) {
            y_q -= pairs[j].alpha * (j < i ? pairs[j].y_with[i - j] : pairs[i].y_with[j - i]);
        }
        for (size_t j = 0; j < i; j++) {
            y_steps += (pairs[j].alpha - pairs[j].beta) * pairs[j].s_with[i - j];
        }
        pairs[i].beta = (self->gamma * y_q + y_steps) / pairs[i].s_with[0];
    }
}

static void combine_pairs(void *data, size_t task) {
    const lbfgs *self = data;
    for (size_t first = task_start(self, task), end = task_start(self, task + 1); first < end; first += BLOCK) {
        size_t count = block_length(first, end);
        double *block = self->direction + first;
        nadir_scale(count, -self->gamma, self->gradient + first, block);
        for (const pair *p = self->pairs; p < self->pairs + self->count; p++) {
            nadir_add_two_scaled(count, p->beta - p->alpha, p->s + first, self->gamma * p->alpha, p->y + first, block);
        }
    }
}

static nadir_outcome propose(nadir_direction *base, const nadir_iterate *point, const double *gradient,
                             const bool *held, double *direction) {
    (void)point, (void)held;
    lbfgs *self = (lbfgs *)base;
    self->gradient = gradient;
    self->direction = direction;
    self->gamma = 1;
    if (self->count > 0) {
        nadir_budget_share(self->budget, self->tasks, take_products, self);
        gather_products(self);
        run_two_loops(self);
    }
    nadir_budget_share(self->budget, self->tasks, combine_pairs, self);
    return NADIR_DONE;
}

/* The next proposal takes the new pair's inner products. */
static void learn(nadir_direction *base, double **s, double **y, double sy) {
    (void)sy;
    lbfgs *self = (lbfgs *)base;
    if (self->count == self->memory) {
        pair oldest = self->pairs[0];
        memmove(self->pairs, self->pairs + 1, --self->count * sizeof oldest);
        self->pairs[self->count] = oldest;
    }
    pair *newest = &self->pairs[self->count++];
    double *spare_s = newest->s, *spare_y = newest->y;
    newest->s = *s;
    newest->y = *y;
    *s = spare_s;
    *y = spare_y;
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
        pairs[k] = (pair){.s = NADIR_TAKE(run->arena, double, run->size),
                          .y = NADIR_TAKE(run->arena, double, run->size),
                          .s_with = NADIR_TAKE(run->arena, double, memory),
                          .y_with = NADIR_TAKE(run->arena, double, memory)};
    }
    *self = (lbfgs){.base = {.propose = propose, .learn = learn, .forget = forget},
                    .size = run->size,
                    .memory = memory,
                    .pairs = pairs,
                    .budget = run->budget,
                    .tasks = run->size >= TASKS * BLOCK ? TASKS : 1};
    return &self->base;
}
