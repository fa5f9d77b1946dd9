/* Random polynomials with whole coefficients are full of degenerate points. No claim about one may be false. */
#include <stdio.h>

#include "tests/solvers/solving.h"

enum { SIZE = 3, MOST_TERMS = 4 };

/* The terms, plus the sixth power of each variable so that there is a minimum. */
typedef struct {
    int coefficients[MOST_TERMS], exponents[MOST_TERMS][SIZE];
    double start[SIZE], lower[SIZE], upper[SIZE];
    char text[256];
} polynomial;

static int draw(uint64_t *seed, int low, int high) {
    return (int)floor(random_between(seed, low, high + 1));
}

static polynomial random_polynomial(uint64_t *seed) {
    polynomial p = {0};
    char *end = p.text + sprintf(p.text, "x^6 + y^6 + z^6");
    for (int k = 0; k < MOST_TERMS; k++) {
        int *powers = p.exponents[k];
        p.coefficients[k] = draw(seed, -3, 3);
        for (int degree = draw(seed, 2, 5); degree > 0; degree--) {
            powers[draw(seed, 0, SIZE - 1)]++;
        }
        end += sprintf(end, " + %d*x^%d*y^%d*z^%d", p.coefficients[k], powers[0], powers[1], powers[2]);
    }
    for (int i = 0; i < SIZE; i++) {
        p.start[i] = draw(seed, -1, 1);
        p.lower[i] = draw(seed, 0, 2) == 0 ? (double)draw(seed, -1, 0) : -INFINITY;
        p.upper[i] = draw(seed, 0, 2) == 0 ? (double)draw(seed, 0, 1) : INFINITY;
    }
    return p;
}

static double value_at(const polynomial *p, const double *x) {
    double sum = pow(x[0], 6) + pow(x[1], 6) + pow(x[2], 6);
    for (int k = 0; k < MOST_TERMS; k++) {
        sum += p->coefficients[k] * pow(x[0], p->exponents[k][0]) * pow(x[1], p->exponents[k][1]) *
               pow(x[2], p->exponents[k][2]);
    }
    return sum;
}

/* Among the 26 neighbours on a grid of this spacing. */
static bool has_better_neighbour(const polynomial *p, const double *x, double spacing) {
    double value = value_at(p, x);
    for (int code = 0; code < 27; code++) {
        double y[SIZE];
        for (int i = 0, digits = code; i < SIZE; i++, digits /= 3) {
            y[i] = fmin(fmax(x[i] + spacing * (digits % 3 - 1), p->lower[i]), p->upper[i]);
        }
        if (value_at(p, y) < value - 1e-13 * fabs(value) - pow(spacing, 6) / 100) {
            return true;
        }
    }
    return false;
}

static const nadir_method METHODS[] = {NADIR_AUTO, NADIR_NEWTON, NADIR_BFGS, NADIR_TRUST_CG, NADIR_TRUST_EXACT};

TEST_EACH(an_optimal_point_has_no_better_neighbour, LENGTH(METHODS)) {
    uint64_t seed = (uint64_t)_i;
    int optima = 0;
    for (int pass = 0; pass < 400; pass++) {
        polynomial p = random_polynomial(&seed);
        const nadir_result *r = &try_to_solve((posed){.objective = p.text,
                                                      .size = SIZE,
                                                      .start = p.start,
                                                      .lower = p.lower,
                                                      .upper = p.upper,
                                                      .options = {.method = METHODS[_i], .max_iterations = 2000}})
                                     ->result;
        bool optimal = r->status == NADIR_OPTIMAL;
        ck_assert_msg(r->status != NADIR_UNBOUNDED && (optimal || METHODS[_i] != NADIR_AUTO),
                      "%s from (%g, %g, %g) to (%g, %g, %g): %s", p.text, p.start[0], p.start[1], p.start[2],
                      r->point[0], r->point[1], r->point[2], r->message);
        ck_assert_msg(!optimal || !has_better_neighbour(&p, r->point, 1e-2) ||
                          !has_better_neighbour(&p, r->point, 1e-3),
                      "%s at (%g, %g, %g)", p.text, r->point[0], r->point[1], r->point[2]);
        optima += optimal;
    }
    ck_assert_int_gt(optima, 100);
}
