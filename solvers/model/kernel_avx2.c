#ifdef __x86_64__
#define KERNEL nadir_kernel_avx2
#define LANES 4
#define TARGET __attribute__((target("avx2")))
#define LIBMVEC_PREFIX "_ZGVdN4"
#include "model/kernel_template.h"
#endif
