#ifdef __x86_64__
#define KERNEL nadir_kernel_avx512
#define LANES 8
#define TARGET __attribute__((target("avx512f,avx512dq")))
#define LIBMVEC_PREFIX "_ZGVeN8"
#include "model/kernel_template.h"
#endif
