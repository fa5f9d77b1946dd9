/* The last step of a proof of convexity: whether the objective's quadratic part is positive semidefinite. */
#include <float.h>
#include <math.h>

#include "curvature/curvature.h"
#include "linalg/vector.h"
#include "verdict/verdict.h"

/* An eigenvalue this far below zero, relative to the diagonal, is put down to the rounding of the user's numbers. */
static const double SEMIDEFINITE = 1e-12;

/* A proof that would take longer than this many iterations of conjugate gradients is not attempted. */
static const double WORTH_PROVING = 5000;

/* Gershgorin's theorem, which spares most large sparse problems the factorisation. */
static bool is_diagonally_dominant(nadir_curvature *curvature, double *sums) {
    const nadir_sparse *matrix = curvature->sparse;
    bool strictly = true;
    nadir_fill(matrix->rows, 0, sums);
    for (size_t i = 0; i < matrix->rows; i++) {
        for (nadir_index k = matrix->starts[i]; k + 1 < matrix->starts[i + 1]; k++) {
            sums[i] += fabs(matrix->values[k]);
            sums[matrix->indices[k]] += fabs(matrix->values[k]);
        }
    }
    for (size_t i = 0; i < matrix->rows; i++) {
        if (sums[i] > (1 + SEMIDEFINITE) * curvature->diagonal[i]) {
            return false;
        }
        strictly = strictly && sums[i] < (1 - 1e-9) * curvature->diagonal[i];
    }
    curvature->proved_definite |= strictly && curvature->finite;
    return true;
}

static bool test_matrix(nadir_run *run, nadir_curvature *curvature, bool *fixed, double *work) {
    const nadir_facts *facts = run->facts;
    for (size_t i = 0; i < run->size; i++) {
        fixed[i] = facts->lower[i] == facts->upper[i];
        work[i] = nadir_clamp(facts->start[i], facts->lower[i], facts->upper[i]);
    }
    nadir_curvature_update(curvature, work, NADIR_QUADRATIC_PART);
    for (size_t i = 0; i < run->size; i++) {
        if (!fixed[i] && curvature->diagonal[i] < 0) {
            return false;
        }
    }
    nadir_curvature_use_sparse(curvature);
    if (curvature->form == NADIR_FORM_SPARSE && is_diagonally_dominant(curvature, work)) {
        return true;
    }
    nadir_curvature_hold(curvature, fixed);
    return nadir_curvature_can_factor(curvature, WORTH_PROVING) &&
           nadir_curvature_factor(curvature, SEMIDEFINITE, curvature->diagonal) == NADIR_DONE;
}

bool nadir_objective_is_convex(nadir_run *run) {
    const nadir_facts *facts = run->facts;
    if (facts->convexity == NADIR_CONVEX || facts->degree <= 1 || (run->curvature && run->curvature->proved_definite)) {
        return true;
    }
    if (facts->convexity == NADIR_CONVEX_IF_QUADRATIC_PART_IS && run->convexity == NADIR_CONVEXITY_UNTESTED) {
        nadir_curvature *curvature = nadir_curvature_of(run);
        bool *fixed = NADIR_TAKE(run->arena, bool, run->size);
        double *work = NADIR_TAKE(run->arena, double, run->size);
        bool proved = curvature && work && test_matrix(run, curvature, fixed, work) && curvature->finite;
        run->convexity = proved ? NADIR_CONVEXITY_PROVED : NADIR_CONVEXITY_UNPROVED;
    }
    return run->convexity == NADIR_CONVEXITY_PROVED;
}
