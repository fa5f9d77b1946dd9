#include <cblas.h>

#include "nadir.h"

bool nadir_initialize(void) {
    openblas_set_num_threads(1);
    return openblas_get_parallel() != 0;
}
