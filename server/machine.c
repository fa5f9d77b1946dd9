#include "server/machine.h"

#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <uv.h>

#define GROUPS "/sys/fs/cgroup"

/* The number in a control file, or the ratio of its two. Infinite for "max", -1, or no such file. */
static double read_limit(const char *folder, const char *name) {
    char path[2 * PATH_MAX], line[64] = "", *rest = line;
    snprintf(path, sizeof path, GROUPS "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) {
        return INFINITY;
    }
    double limit = fgets(line, sizeof line, file) ? strtod(line, &rest) : 0;
    fclose(file);
    return limit > 0 ? limit / fmax(1, strtod(rest, NULL)) : INFINITY;
}

/* The tightest limit on our version 2 group and its ancestors. */
static double read_group_limit(const char *name) {
    char line[PATH_MAX] = "";
    bool found = false;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file) {
        while (!found && fgets(line, sizeof line, file)) {
            found = strncmp(line, "0::", 3) == 0;
        }
        fclose(file);
    }
    double limit = read_limit("", name);
    for (char *end = strchr(line, '\n'); found && end; end = strrchr(line, '/')) {
        *end = '\0';
        limit = fmin(limit, read_limit(line + 3, name));
    }
    return limit;
}

size_t machine_cores(void) {
    double version_1 = read_limit("/cpu", "cpu.cfs_quota_us") / read_limit("/cpu", "cpu.cfs_period_us");
    double quota = fmin(read_group_limit("cpu.max"), version_1); /* fmin skips the NaN of no version 1. */
    return (size_t)fmin(ceil(quota), uv_available_parallelism());
}

size_t machine_memory(void) {
    double limit = fmin(read_group_limit("memory.max"), read_limit("/memory", "memory.limit_in_bytes"));
    return (size_t)fmin(limit, (double)uv_get_total_memory());
}

size_t machine_allow_files(size_t wanted) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = wanted < files.rlim_max ? wanted : files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur;
}

void machine_keep_freed_memory(void) {
    /* Each thread's heap may keep this much idle, so on a small machine it keeps less. glibc maps any block above
     * 32 MB by itself, whatever it is told. */
    double kept = fmin(64 << 20, (double)machine_memory() / 16 / (double)(machine_cores() + 2));
    mallopt(M_TRIM_THRESHOLD, (int)kept);
    mallopt(M_MMAP_THRESHOLD, (int)(kept / 2));
    mallopt(M_TOP_PAD, 1 << 20);
}
