#include "linalg/polynomial.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

static bool is_positive_at(int degree, const double *coefficients, double t) {
    double value = coefficients[degree];
    for (int k = degree - 1; k >= 0; k--) {
        value = value * t + coefficients[k];
    }
    return value > 0;
}

/* Geometric means find the root's magnitude, then arithmetic ones its digits. */
static double bisect(int degree, const double *coefficients, double low, double high) {
    bool rises = is_positive_at(degree, coefficients, high);
    for (;;) {
        double middle = high > 4 * low ? sqrt(low) * sqrt(high) : low + (high - low) / 2;
        if (middle <= low || middle >= high) {
            return low;
        }
        *(is_positive_at(degree, coefficients, middle) == rises ? &high : &low) = middle;
    }
}

/* Writes the positive points where the derivative changes sign, in order, and returns their count.
 * The derivative is monotone between its own turning points, so each such stretch holds at most one. */
static int turning_points(int degree, const double *coefficients, double *points) {
    if (degree < 2) {
        return 0;
    }
    double derivative[NADIR_MAX_POLYNOMIAL_DEGREE], ends[NADIR_MAX_POLYNOMIAL_DEGREE];
    for (int k = 1; k <= degree; k++) {
        derivative[k - 1] = coefficients[k] * k / degree;
    }
    if (degree == 2) {
        points[0] = -derivative[0] / derivative[1];
        return points[0] > 0 && points[0] < DBL_MAX;
    }
    int stretches = turning_points(degree - 1, derivative, ends), count = 0;
    ends[stretches++] = DBL_MAX;
    double low = DBL_MIN;
    for (int k = 0; k < stretches; low = ends[k++]) {
        if (is_positive_at(degree - 1, derivative, low) != is_positive_at(degree - 1, derivative, ends[k])) {
            points[count++] = bisect(degree - 1, derivative, low, ends[k]);
        }
    }
    return count;
}

double nadir_polynomial_first_minimum(int degree, const double *coefficients) {
    double points[NADIR_MAX_POLYNOMIAL_DEGREE];
    return turning_points(degree, coefficients, points) > 0 ? points[0] : INFINITY;
}
