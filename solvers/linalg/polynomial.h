/* Polynomials in one variable: the sum of coefficients[k] t^k for k = 0 to degree. */
#ifndef NADIR_LINALG_POLYNOMIAL_H
#define NADIR_LINALG_POLYNOMIAL_H

enum { NADIR_MAX_POLYNOMIAL_DEGREE = 64 };

/* The first t > 0 where a polynomial that falls at 0 turns upward; infinity if it never does. */
double nadir_polynomial_first_minimum(int degree, const double *coefficients);

#endif
