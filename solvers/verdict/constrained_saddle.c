/* The Lagrangian's curvature is tested, by the inertia of the system, on the directions that keep the firmly active
 * bounds. Where it is not clearly positive, inverse iteration finds the flattest of them, and only a feasible point
 * with a lower value along one makes a saddle. */
#include "verdict/constrained_saddle.h"

#include <math.h>

#include "linalg/vector.h"
#include "solve/random.h"

struct nadir_saddle_test {
    nadir_program *program;
    nadir_sample at, probe;
    double noise;
    double clear; /* Curvature above it is positive beyond doubt. */
    uint64_t seed;
    double effort; /* Operations spent on probes, roughly. */
    double *weights;
    double *inward; /* 1 or -1 for an entry that is on a bound without being pressed against it, else 0. */
    double *direction, *right, *move, *change;
};

/* Generous, since at a minimum like that of x^4 a slope of 1e-14 leaves the point uncertain by 1e-5. */
static const double LEAST_CLEAR = 1e-5, FIRM_MULTIPLIER = 1e-4, NEAR_BOUND = 1e-4;

nadir_saddle_test *nadir_saddle_test_create(nadir_program *program) {
    nadir_arena *arena = program->run->arena;
    nadir_saddle_test *test = NADIR_TAKE(arena, nadir_saddle_test, 1);
    if (test) {
        *test = (nadir_saddle_test){.program = program,
                                    .at = nadir_sample_create(program, arena),
                                    .probe = nadir_sample_create(program, arena),
                                    .weights = NADIR_TAKE(arena, double, program->total),
                                    .inward = NADIR_TAKE(arena, double, program->total),
                                    .direction = NADIR_TAKE(arena, double, program->total),
                                    .right = NADIR_TAKE(arena, double, program->total),
                                    .move = NADIR_TAKE(arena, double, program->total),
                                    .change = NADIR_TAKE(arena, double, program->rows)};
    }
    return test;
}

/* Such a row, as x z <= 0 next to the origin, is not what its tangent makes it seem. */
static bool is_flat_row(const nadir_program *program, size_t entry) {
    const nadir_sparse *matrix = &program->kkt.matrix;
    size_t count = (size_t)(matrix->starts[entry + 1] - matrix->starts[entry]);
    return entry >= program->size && nadir_max_norm(count, matrix->values + matrix->starts[entry]) < 1e-2;
}

/* Near the inflection of x^3, the curvature is about the root of the slope that is left. */
static void sort_bounds(nadir_saddle_test *test) {
    const nadir_program *program = test->program;
    double slope = 0;
    for (size_t k = 0; k < program->total; k++) {
        double v = test->at.v[k], near = NEAR_BOUND * (1 + fabs(v));
        double inward = v - program->lower[k] <= near ? 1 : program->upper[k] - v <= near ? -1 : 0;
        bool firm = program->upper[k] - program->lower[k] <= near / 1000 ||
                    (inward * test->at.dual[k] > FIRM_MULTIPLIER && !is_flat_row(program, k));
        test->weights[k] = firm ? NADIR_HELD : 0;
        test->inward[k] = firm ? 0 : inward;
        slope = inward == 0 && !firm ? nadir_max(fabs(test->at.dual[k]), slope) : slope;
    }
    test->clear = nadir_max(LEAST_CLEAR, 100 * sqrt(slope));
}

/* A random direction that leaves the loose bounds inwards, and in which a share `uneven` of the entries are
 * shrunk by the factor `small`. */
static void draw_direction(nadir_saddle_test *test, double uneven, double small) {
    nadir_program *program = test->program;
    nadir_fill(program->total, 0, test->right);
    for (size_t i = 0; i < program->rows; i++) {
        test->change[i] = nadir_random(&test->seed) < 2 * uneven ? 0 : test->inward[program->size + i];
    }
    nadir_sparse_add_transposed(&program->kkt.jacobian, test->change, test->right);
    for (size_t j = 0; j < program->size; j++) {
        double random = nadir_random_entry(&test->seed);
        random *= nadir_random(&test->seed) < uneven ? small : 1;
        test->right[j] += test->inward[j] != 0 ? test->inward[j] * fabs(random) : random;
    }
    nadir_multiply_entries(program->total, program->kkt.held, test->right, test->direction);
}

/* Inverse iteration from there. False if the held bounds leave no direction. */
static bool flatten(nadir_saddle_test *test) {
    const int iterations = 12;
    nadir_program *program = test->program;
    bool settled = false;
    for (int k = 0; k < iterations && !settled; k++) {
        nadir_kkt_solve(&program->kkt, test->right, NULL, 1e-4, test->direction, test->change);
        double length = nadir_max_norm(program->size, test->direction);
        if (!(length > 0 && isfinite(length))) {
            return false;
        }
        nadir_scale(program->total, 1 / length, test->direction, test->direction);
        nadir_combine(program->size, test->direction, -1, test->right, test->move);
        settled = nadir_max_norm(program->size, test->move) < 1e-3;
        nadir_copy(program->size, test->direction, test->right);
    }
    return true;
}

/* Sets the probe's residual from its held rows, and returns the worst violation of any. */
static double measure_probe(nadir_saddle_test *test) {
    const nadir_program *program = test->program;
    nadir_sample *probe = &test->probe;
    double worst = 0;
    for (size_t i = 0, k = program->size; i < program->rows; i++, k++) {
        double violation = probe->rows[i] - nadir_clamp(probe->rows[i], program->lower[k], program->upper[k]);
        probe->primal[i] = test->weights[k] > 0 ? probe->rows[i] - test->at.rows[i] : 0;
        worst = nadir_max(fabs(test->weights[k] > 0 ? probe->primal[i] : violation), worst);
    }
    return worst;
}

/* Moves along the direction, returns to the held rows by the chord method, and says how much lower the Lagrangian is
 * there: 0 unless the point is feasible and the gain is beyond doubt. */
static double gain_at(nadir_saddle_test *test, double length) {
    nadir_program *program = test->program;
    nadir_sample *probe = &test->probe;
    double feasible = 1e-13 * (1 + nadir_max_norm(program->size, test->at.v)), before = INFINITY;
    nadir_combine(program->total, test->at.v, length, test->direction, probe->v);
    nadir_fill(program->total, 0, test->right);
    for (;;) {
        for (size_t j = 0; j < program->size; j++) {
            probe->v[j] = nadir_clamp(probe->v[j], program->lower[j], program->upper[j]);
        }
        test->effort += program->run->facts->work + (double)program->total;
        double violation = nadir_sample_evaluate(program, probe) ? measure_probe(test) : INFINITY;
        if (violation <= feasible) {
            break;
        }
        if (!(violation < before / 2) || nadir_budget_is_spent(program->run->budget)) {
            return 0;
        }
        before = violation;
        test->effort += 10 * nadir_ldl_predicted(program->kkt.ldl)->entries;
        nadir_kkt_solve(&program->kkt, test->right, probe->primal, 1e-6, test->move, test->change);
        nadir_add_scaled(program->size, 1, test->move, probe->v);
    }
    double gain = test->at.value - probe->value - nadir_dot(program->rows, test->at.y, probe->primal);
    double doubt = 10 * test->noise + 1e-13 * (1 + nadir_max_norm(program->rows, test->at.y));
    return gain > doubt ? gain : 0;
}

/* Both ways along the direction, from long moves to short ones. */
static double probe_direction(nadir_saddle_test *test) {
    const int lengths = 4;
    double size = 1;
    for (size_t j = 0; j < test->program->size; j++) {
        size = nadir_max(fabs(test->at.v[j] * test->direction[j]), size);
    }
    double length = 0.2 * size;
    for (int k = 0; k < 2 * lengths; k++) {
        double gain = gain_at(test, length);
        if (gain > 0) {
            return gain;
        }
        length /= k % 2 ? -8 : -1;
    }
    return 0;
}

/* Holds the loose bounds that the direction, taken the way that suits them best, does not clearly leave. */
static bool hold_blocking_bounds(nadir_saddle_test *test, int attempt) {
    size_t total = test->program->total, held = 0;
    double way = (nadir_dot(total, test->inward, test->direction) < 0) == (attempt % 2 == 0) ? -1 : 1;
    for (size_t k = 0; k < total; k++) {
        if (test->inward[k] != 0 && way * test->inward[k] * test->direction[k] < 1e-3) {
            test->weights[k] = NADIR_HELD;
            test->inward[k] = 0;
            held++;
        }
    }
    return held > 0;
}

/* Factors with nearly the least shift that makes the curvature positive. False if it is clearly so without one. */
static bool factor_if_doubtful(nadir_saddle_test *test) {
    nadir_kkt *kkt = &test->program->kkt;
    nadir_kkt_terms terms = {
        .weights = test->weights, .shift = -test->clear, .balance = 1, .regularisation = NADIR_REGULARISATION};
    nadir_outcome outcome = nadir_kkt_factor(kkt, &terms);
    if (outcome != NADIR_BREAKDOWN) {
        return false;
    }
    double too_low = test->clear / 10;
    for (terms.shift = test->clear; terms.shift < 1e30; terms.shift *= 64) {
        if ((outcome = nadir_kkt_factor(kkt, &terms)) != NADIR_BREAKDOWN) {
            break;
        }
        too_low = terms.shift;
    }
    for (double enough = terms.shift; outcome == NADIR_DONE && enough > test->clear;) {
        terms.shift = enough < 1.4 * too_low ? enough : sqrt(too_low * enough);
        bool definite = nadir_kkt_factor(kkt, &terms) == NADIR_DONE;
        if (terms.shift == enough) {
            return definite;
        }
        *(definite ? &enough : &too_low) = terms.shift;
    }
    return outcome == NADIR_DONE;
}

/* Where several directions are flat, as for x y z at 0, only some of their mixtures lead down. And a row without slope
 * may bar the flattest but not others, so half are tried as drawn. */
static double probe_flattest(nadir_saddle_test *test, int directions) {
    const double affordable = 1.5e5; /* About 0.1 ms. */
    double gain = 0;
    for (int k = 0; k < directions && gain == 0 && (k == 0 || test->effort < affordable); k++) {
        draw_direction(test, k % 3 ? 0.35 : 0, k % 3 == 1 ? 0 : 0.15);
        bool as_drawn = k % 2 == 1;
        gain = as_drawn || flatten(test) ? probe_direction(test) : 0;
    }
    return gain;
}

/* Which loose bounds a way down leaves is a hard question in general (Murty and Kabadi 1987), so a few are tried.
 * On a quadratic with linear rows, a flat direction stays flat. */
static double find_gain(nadir_saddle_test *test) {
    const int attempts = 2, max_rounds = 6;
    const nadir_program *program = test->program;
    int directions = program->quadratic ? 1 : 60;
    for (int attempt = 0; attempt < attempts; attempt++) {
        int round = 0;
        sort_bounds(test);
        do {
            if (!factor_if_doubtful(test)) {
                break;
            }
            double gain = probe_flattest(test, round == 0 && attempt == 0 ? directions : 1);
            if (gain > 0) {
                return gain;
            }
        } while (hold_blocking_bounds(test, attempt) && ++round < max_rounds);
        if (round == 0) {
            break;
        }
    }
    return 0;
}

nadir_judgement nadir_saddle_test_run(nadir_saddle_test *test, const nadir_iterate *point, double noise) {
    nadir_program *program = test->program;
    nadir_sample_read(program, point, &test->at);
    test->noise = isfinite(noise) ? noise / program->objective_unit : 0;
    test->seed = 0;
    test->effort = 0;
    nadir_sample_linearise(program, &test->at);
    nadir_sample_balance(program, &test->at, 1);
    nadir_program_load_hessian(program, &test->at, 1);
    program->escape_gain = find_gain(test);
    if (program->escape_gain == 0) {
        return (nadir_judgement){.finding = NADIR_FOUND_OPTIMAL};
    }
    nadir_multiply_entries(program->size, program->units, test->probe.v, test->move);
    return (nadir_judgement){.finding = NADIR_FOUND_SADDLE, .better = test->move};
}
