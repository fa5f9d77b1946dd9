/* Proofs that there is no solution. Each takes a candidate from the iteration, clears it of small entries and checks it
 * against the Jacobian that the system holds. A sum counts as 0 only if it is tiny beside its own terms, so no choice
 * of units can help a false candidate through. `scratch` has room for two values of v. */
#ifndef NADIR_INTERIOR_POINT_CERTIFICATE_H
#define NADIR_INTERIOR_POINT_CERTIFICATE_H

#include "interior_point/barrier.h"

/* Farkas's lemma, for convex rows: y'(c - s), linearised at the sample, is positive everywhere within the bounds. */
bool nadir_proves_infeasible(const nadir_program *program, const nadir_sample *sample, const double *y,
                             double *scratch);

/* For linear rows: no bound or row ever stops a move along a ray near the latest step, and f falls without limit along
 * it. `from` and `ray` are in the model's units. Of the barrier, only scratch changes. */
bool nadir_proves_unbounded(nadir_barrier *barrier, const double *from, double *ray);

#endif
