/* The units that bring a problem's derivatives nearest to 1, as base-2 logarithms. */
#ifndef NADIR_INTERIOR_POINT_LOG_FIT_H
#define NADIR_INTERIOR_POINT_LOG_FIT_H

#include <string.h>

#include "interior_point/nlp.h"

/* A limit is far if it lies this many powers of two beyond all that is near. A barrier loses about as many bits. */
enum { NADIR_FAR_LOG = 20 };

typedef struct {
    double *logs;                    /* Of the units. */
    double slope_log, curvature_log; /* Their means over the scaled objective. */
    double *rooms;                   /* From each entry of v to its two limits; 0 for none. */
} nadir_log_fit;

/* Within 0.09, from the bits of the number. */
static inline double nadir_rough_log(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (double)(bits & INT64_MAX) * 0x1p-52 - 1023;
}

/* The loaded Hessian's diagonal. */
static inline double nadir_own_curvature(const nadir_nlp *nlp, size_t j) {
    return nlp->kkt.hessian.values[nlp->kkt.hessian.starts[j + 1] - 1];
}

/* `sample` and the system's matrix are in the model's units. Entries of the Jacobian that look like a rounded 0 are
 * cleared. The fit lives in `scratch`, and is of use only if that has not failed. */
nadir_log_fit nadir_fit_logs(nadir_nlp *nlp, const nadir_sample *sample, nadir_arena *scratch);

#endif
