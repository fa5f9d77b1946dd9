#include "core/budget.h"

#include <time.h>

double nadir_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool nadir_budget_is_cancelled(const nadir_budget *budget) {
    return budget->is_cancelled && budget->is_cancelled(budget->context);
}

bool nadir_budget_is_spent(const nadir_budget *budget) {
    return nadir_budget_is_cancelled(budget) || (budget->deadline > 0 && nadir_now() >= budget->deadline);
}

nadir_budget nadir_budget_suspend(nadir_budget *budget) {
    nadir_budget limited = *budget;
    budget->deadline = 0;
    budget->is_cancelled = NULL;
    return limited;
}

void nadir_budget_resume(nadir_budget *budget, const nadir_budget *limited) {
    budget->deadline = limited->deadline;
    budget->is_cancelled = limited->is_cancelled;
}

bool nadir_budget_fits(const nadir_budget *budget, double bytes) {
    const double beyond_any_machine = 0x1p40;
    double limit = budget->max_memory > 0 ? (double)budget->max_memory : beyond_any_machine;
    return (double)budget->memory_used + bytes <= limit;
}

void nadir_budget_share(const nadir_budget *budget, size_t count, nadir_task *task, void *data) {
    if (budget->share && count > 1) {
        budget->share(budget->context, count, task, data);
        return;
    }
    for (size_t index = 0; index < count; index++) {
        task(data, index);
    }
}

bool nadir_budget_reserve(nadir_budget *budget, size_t bytes) {
    if (!nadir_budget_fits(budget, (double)bytes) || (budget->reserve && !budget->reserve(budget->context, bytes))) {
        return false;
    }
    budget->memory_used += bytes;
    return true;
}

void nadir_budget_release(nadir_budget *budget, size_t bytes) {
    budget->memory_used -= bytes;
    if (budget->release) {
        budget->release(budget->context, bytes);
    }
}
