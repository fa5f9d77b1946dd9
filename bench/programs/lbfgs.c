/* lbfgs through libnadir, beside libLBFGS and NLopt with a hand-written gradient. All keep the same number of pairs and
 * stop when no slope exceeds the same tolerance. Prints "n ours libLBFGS NLopt", in seconds; ours includes compiling.
 */
#include <lbfgs.h>
#include <math.h>
#include <nlopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nadir.h"

enum { PAIRS = 10 };
static const double TOLERANCE = 1e-8;

typedef struct {
    size_t size;
    const double *start;
    double *x;
    double optimality;
    nlopt_opt nlopt;
} trial;

/* Rosenbrock's function on each pair of variables: problem 21 of More, Garbow and Hillstrom. */
static double rosenbrock(trial *t, const double *x, double *gradient) {
    double value = 0, largest = 0;
    for (size_t i = 0; i < t->size; i += 2) {
        double bend = x[i + 1] - x[i] * x[i], gap = 1 - x[i];
        value += 100 * bend * bend + gap * gap;
        gradient[i] = -400 * x[i] * bend - 2 * gap;
        gradient[i + 1] = 200 * bend;
        double steeper = fabs(gradient[i]) > fabs(gradient[i + 1]) ? fabs(gradient[i]) : fabs(gradient[i + 1]);
        largest = steeper > largest ? steeper : largest;
    }
    t->optimality = largest;
    return value;
}

static bool solve_ours(trial *t) {
    char objective[128];
    snprintf(objective, sizeof objective, "sum(100*(x[2*i + 1] - x[2*i]^2)^2 + (1 - x[2*i])^2 for i in range(%zu))",
             t->size / 2);
    nadir_variable x = {.name = "x", .shape = {.rank = 1, .rows = t->size}, .start = t->start};
    nadir_problem problem = {.expression = objective, .variables = &x, .variable_count = 1};
    nadir_options options = {.method = NADIR_LBFGS, .memory = PAIRS, .tolerance = TOLERANCE};
    nadir_error error;
    nadir_result result;
    nadir_model *model = nadir_model_create(&problem, NULL, &error);
    bool solved = model && nadir_solve(model, &options, &result, &error) && result.status == NADIR_OPTIMAL;
    nadir_model_destroy(model);
    return solved;
}

static double evaluate_for_liblbfgs(void *context, const double *x, double *gradient, int n, double step) {
    (void)n, (void)step;
    return rosenbrock(context, x, gradient);
}

static int stop_liblbfgs(void *context, const double *x, const double *gradient, double value, double x_norm,
                         double gradient_norm, double step, int n, int iteration, int evaluations) {
    (void)x, (void)gradient, (void)value, (void)x_norm, (void)gradient_norm, (void)step, (void)n, (void)iteration,
        (void)evaluations;
    return ((const trial *)context)->optimality <= TOLERANCE;
}

static bool solve_liblbfgs(trial *t) {
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = PAIRS;
    parameters.epsilon = 0;
    memcpy(t->x, t->start, t->size * sizeof *t->x);
    lbfgs((int)t->size, t->x, NULL, evaluate_for_liblbfgs, stop_liblbfgs, t, &parameters);
    return t->optimality <= TOLERANCE;
}

static double evaluate_for_nlopt(unsigned n, const double *x, double *gradient, void *context) {
    (void)n;
    trial *t = context;
    double value = rosenbrock(t, x, gradient);
    if (t->optimality <= TOLERANCE) {
        nlopt_force_stop(t->nlopt);
    }
    return value;
}

static bool solve_nlopt(trial *t) {
    double value = 0;
    t->nlopt = nlopt_create(NLOPT_LD_LBFGS, (unsigned)t->size);
    nlopt_set_vector_storage(t->nlopt, PAIRS);
    nlopt_set_min_objective(t->nlopt, evaluate_for_nlopt, t);
    memcpy(t->x, t->start, t->size * sizeof *t->x);
    nlopt_optimize(t->nlopt, t->x, &value);
    nlopt_destroy(t->nlopt);
    return t->optimality <= TOLERANCE;
}

enum { LARGEST = 1000000, FEWEST_STARTS = 3, ENTRIES = 100000 };
static double starts[FEWEST_STARTS * LARGEST];

/* The mean over several starts, since rounding alone moves the count of iterations by a third; the smaller the problem,
 * the more starts. Infinite if a run does not reach the tolerance. */
static double mean_seconds(bool (*solve)(trial *), trial *t) {
    size_t count = FEWEST_STARTS + ENTRIES / t->size;
    double began = nadir_now();
    for (size_t k = 0; k < count; k++) {
        t->start = starts + k * t->size;
        if (!solve(t)) {
            return INFINITY;
        }
    }
    return (nadir_now() - began) / (double)count;
}

int main(void) {
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) { /* Unequal pairs, or it would be in two variables. */
        starts[i] = (i % 2 ? 1 : -1.2) + 0.1 * sin((double)i);
    }
    nadir_initialize();
    for (size_t size = 100; size <= LARGEST; size *= 10) {
        trial t = {.size = size, .x = lbfgs_malloc((int)size)};
        double ours = mean_seconds(solve_ours, &t), liblbfgs = mean_seconds(solve_liblbfgs, &t);
        printf("%zu %g %g %g\n", size, ours, liblbfgs, mean_seconds(solve_nlopt, &t));
        lbfgs_free(t.x);
    }
    return 0;
}
