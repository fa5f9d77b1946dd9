#include "tests/solvers/model/oracle.h"

/* An expression is drawn again, from the same seed, on each pass of a loop; only the first pass writes its text. */
typedef struct {
    oracle *source;
    FILE *text;
    int loops, index[3];
} scope;

static int below(scope *in, int count) {
    return (int)random_between(&in->source->seed, 0, count);
}

#define WRITE(...) ((void)(in->text && fprintf(in->text, __VA_ARGS__)))

/* f(a, b), from its partial derivatives. */
static jet chain(const jet *a, const jet *b, long double f, long double fa, long double fb, long double faa,
                 long double fab, long double fbb) {
    jet y = {.value = f};
    for (int i = 0; i < SIZE; i++) {
        y.slope[i] = fa * a->slope[i] + fb * b->slope[i];
        for (int j = 0; j < SIZE; j++) {
            y.curvature[i][j] = fa * a->curvature[i][j] + fb * b->curvature[i][j] + faa * a->slope[i] * a->slope[j] +
                                fab * (a->slope[i] * b->slope[j] + b->slope[i] * a->slope[j]) +
                                fbb * b->slope[i] * b->slope[j];
        }
    }
    return y;
}

static jet function_of(jet a, long double f, long double slope, long double curvature) {
    return chain(&a, &a, f, slope, 0, curvature, 0, 0);
}

static jet combine(jet a, long double weight, jet b) {
    return chain(&a, &b, a.value + weight * b.value, 1, weight, 0, 0, 0);
}

static jet product(jet a, jet b) {
    return chain(&a, &b, a.value * b.value, b.value, a.value, 0, 1, 0);
}

static jet variable(const scope *in, int k) {
    jet y = {.value = in->source->x[k]};
    y.slope[k] = 1;
    return y;
}

static jet draw(scope *in, int depth);

static jet draw_dot(scope *in, int loop) {
    WRITE(loop < 0 ? "dot(M[0], x)" : "dot(M[i%d], x)", loop);
    jet y = {0};
    for (int k = 0; k < SIZE; k++) {
        y = combine(y, in->source->m[(loop < 0 ? 0 : in->index[loop]) * SIZE + k], variable(in, k));
    }
    return y;
}

static jet draw_leaf(scope *in) {
    int loop = in->loops > 0 ? below(in, in->loops) : -1;
    int k = below(in, SIZE);
    int kind = below(in, 8);
    if (kind == 0) {
        return draw_dot(in, loop);
    }
    if (kind == 1) {
        WRITE("%g", (k + 1) / 4.0);
        return (jet){.value = (k + 1) / 4.0};
    }
    if (loop < 0 || kind < 4) {
        WRITE("x[%d]", k);
        return variable(in, k);
    }
    if (kind < 6) {
        WRITE("d[i%d]", loop);
        return (jet){.value = in->source->d[in->index[loop]]};
    }
    WRITE("x[(%d*i%d + %d) %% %d]", kind - 5, loop, k, SIZE);
    return variable(in, ((kind - 5) * in->index[loop] + k) % SIZE);
}

/* Within [0.1, 0.9], where every function is smooth. */
static jet draw_tame(scope *in, int depth) {
    WRITE("(0.5 + 0.4*sin(");
    jet a = draw(in, depth);
    WRITE("))");
    return function_of(a, 0.5L + 0.4 * sinl(a.value), 0.4 * cosl(a.value), -0.4 * sinl(a.value));
}

static jet draw_function(scope *in, int depth) {
    static const char *const names[] = {"sqrt", "exp",  "log",  "log10", "log1p", "expm1", "softplus", "cos", "tan",
                                        "asin", "acos", "atan", "sinh",  "cosh",  "tanh",  "erf",      "abs"};
    int which = below(in, LENGTH(names));
    WRITE("%s", names[which]);
    jet a = draw_tame(in, depth);
    long double v = a.value, e = expl(v), root = sqrtl(1 - v * v), t = tanl(v), h = tanhl(v), ten = logl(10);
    long double bell = 2 / sqrtl(acosl(-1)) * expl(-v * v);
    const long double table[][3] = {
        {sqrtl(v), 0.5L / sqrtl(v), -0.25L / v / sqrtl(v)},
        {e, e, e},
        {logl(v), 1 / v, -1 / (v * v)},
        {log10l(v), 1 / (v * ten), -1 / (v * v * ten)},
        {log1pl(v), 1 / (1 + v), -1 / ((1 + v) * (1 + v))},
        {e - 1, e, e},
        {logl(1 + e), e / (1 + e), e / ((1 + e) * (1 + e))},
        {cosl(v), -sinl(v), -cosl(v)},
        {t, 1 + t * t, 2 * t * (1 + t * t)},
        {asinl(v), 1 / root, v / (root * root * root)},
        {acosl(v), -1 / root, -v / (root * root * root)},
        {atanl(v), 1 / (1 + v * v), -2 * v / ((1 + v * v) * (1 + v * v))},
        {sinhl(v), coshl(v), sinhl(v)},
        {coshl(v), sinhl(v), coshl(v)},
        {h, 1 - h * h, -2 * h * (1 - h * h)},
        {erfl(v), bell, -2 * v * bell},
        {v, 1, 0},
    };
    return function_of(a, table[which][0], table[which][1], table[which][2]);
}

static jet draw_function_of_two(scope *in, int depth) {
    static const char *const parts[][2] = {
        {"(", "/"}, {"(", "^"}, {"atan2(", ","}, {"max(", ",0.01+"}, {"min(", ",0.01+"}};
    int which = below(in, LENGTH(parts));
    WRITE("%s", parts[which][0]);
    jet a = draw_tame(in, depth);
    WRITE("%s", parts[which][1]);
    jet b = draw_tame(in, depth);
    WRITE(")");
    long double u = a.value, v = b.value, p = powl(u, v), l = logl(u), r = u * u + v * v;
    switch (which) {
    case 0:
        return chain(&a, &b, u / v, 1 / v, -u / (v * v), 0, -1 / (v * v), 2 * u / (v * v * v));
    case 1:
        return chain(&a, &b, p, v * p / u, p * l, v * (v - 1) * p / (u * u), p / u * (1 + v * l), p * l * l);
    case 2:
        return chain(&a, &b, atan2l(u, v), v / r, -u / r, -2 * u * v / (r * r), (u * u - v * v) / (r * r),
                     2 * u * v / (r * r));
    default:
        b.value += 0.01;
        return (u > b.value) == (which == 3) ? a : b;
    }
}

static jet draw_power(scope *in, int depth, bool square) {
    const double exponents[] = {2, 3, 1, 0, -1, -2, 0.5, 1.5};
    double p = square ? 2 : exponents[below(in, in->source->polynomial ? 4 : LENGTH(exponents))];
    WRITE("(");
    jet a = in->source->polynomial || p == 2 ? draw(in, depth) : draw_tame(in, depth);
    WRITE(")^%g", p);
    long double v = a.value;
    return function_of(a, powl(v, p), p == 0 ? 0 : p * powl(v, p - 1),
                       p * (p - 1) == 0 ? 0 : p * (p - 1) * powl(v, p - 2));
}

static jet draw_loop(scope *in, int depth, int passes, bool square) {
    uint64_t seed = in->source->seed;
    scope inner = *in;
    inner.loops++;
    jet sum = {0};
    WRITE("sum(");
    for (int pass = 0; pass < passes; pass++) {
        in->source->seed = seed;
        inner.index[in->loops] = pass;
        sum = combine(sum, 1, square ? draw_power(&inner, depth, true) : draw(&inner, depth));
        inner.text = NULL;
    }
    WRITE(" for i%d in range(%d))", in->loops, passes);
    return sum;
}

static jet draw_chain(scope *in, int depth, int count, bool multiply) {
    WRITE("(");
    jet y = draw(in, depth);
    for (int k = 1; k < count; k++) {
        int sign = below(in, 2) ? 1 : -1;
        WRITE(multiply ? "*" : sign > 0 ? " + " : " - ");
        y = multiply ? product(y, draw(in, depth)) : combine(y, sign, draw(in, depth));
    }
    WRITE(")");
    return y;
}

static jet draw(scope *in, int depth) {
    switch (depth == 0 ? 0 : below(in, in->source->polynomial ? 8 : 11)) {
    case 0:
        return draw_leaf(in);
    case 1:
    case 2:
        return draw_chain(in, depth - 1, 2 + below(in, 2), false);
    case 3:
    case 4:
        return draw_chain(in, depth - 1, 2, true);
    case 5:
        return draw_power(in, depth - 1, false);
    case 6:
        return in->loops < 3 ? draw_loop(in, depth - 1, 1 + below(in, 4), false) : draw_leaf(in);
    case 7: /* Long enough to be split off. */
        return in->loops > 0 ? draw_leaf(in) : draw_chain(in, 0, 40, !in->source->polynomial && below(in, 2));
    case 8:
        return draw_function_of_two(in, depth - 1);
    default:
        return draw_function(in, depth - 1);
    }
}

jet oracle_expression(oracle *source, bool squares, FILE *text) {
    const int lengths[] = {2, 5, 11, 70, 261}; /* One term at a time, part of a vector, and past a block. */
    scope *in = &(scope){.source = source, .text = text};
    jet sum = {0};
    for (int k = 0; k < 3; k++) {
        WRITE(k == 0 ? "%d*" : " + %d*", k + 1);
        int passes = lengths[below(in, LENGTH(lengths))];
        jet term = k == 0    ? draw_loop(in, passes > 20 ? 2 : 3, passes, squares)
                   : squares ? draw_power(in, 2, true)
                             : draw(in, 3);
        sum = combine(sum, k + 1, term);
    }
    return sum;
}

nadir_problem oracle_begin(oracle *source, uint64_t seed) {
    *source = (oracle){.seed = seed * 0x9E3779B97F4A7C15U};
    for (int k = 0; k < DATA_ROWS * SIZE; k++) {
        source->x[k % SIZE] = random_between(&source->seed, -1.2, 1.2);
        source->d[k % DATA_ROWS] = random_between(&source->seed, -1, 1);
        source->m[k] = random_between(&source->seed, -0.5, 0.5);
    }
    source->variable = (nadir_variable){.name = "x", .shape = {1, SIZE, 0}};
    source->data[0] = (nadir_data){.name = "d", .shape = {1, DATA_ROWS, 0}, .values = source->d};
    source->data[1] = (nadir_data){.name = "M", .shape = {2, DATA_ROWS, SIZE}, .values = source->m};
    return (nadir_problem){.variables = &source->variable, .variable_count = 1, .data = source->data, .data_count = 2};
}
