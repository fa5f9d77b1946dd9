/* Steps for a convex quadratic with linear rows: Mehrotra's predictor and corrector (1992), which need no line search.
 */
#ifndef NADIR_INTERIOR_POINT_PREDICTOR_H
#define NADIR_INTERIOR_POINT_PREDICTOR_H

#include "interior_point/barrier.h"

/* Moves to a well-centred point of its own choice. */
nadir_outcome nadir_predictor_begin(nadir_barrier *barrier);
nadir_outcome nadir_predictor_iterate(nadir_barrier *barrier);

#endif
