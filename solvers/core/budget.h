/* The library's side of a nadir_budget. Any loop that can run for more than a few milliseconds asks it. */
#ifndef NADIR_CORE_BUDGET_H
#define NADIR_CORE_BUDGET_H

#include "nadir.h"

#define NADIR_MEGABYTE 1048576.0

bool nadir_budget_is_cancelled(const nadir_budget *budget);

/* Cancelled or past the deadline. It reads the clock, which takes about 25 ns. */
bool nadir_budget_is_spent(const nadir_budget *budget);

/* Whether `bytes` more would stay within the limit: for predicting before allocating. */
bool nadir_budget_fits(const nadir_budget *budget, double bytes);

/* Runs task(data, 0) to task(data, count - 1), on idle cores if the budget lends any. How the work is cut must not
 * depend on that. A task asks nothing of the budget, and should take 50 microseconds or more: waking a thread does. */
void nadir_budget_share(const nadir_budget *budget, size_t count, nadir_task *task, void *data);

NADIR_MUST_CHECK bool nadir_budget_reserve(nadir_budget *budget, size_t bytes);
void nadir_budget_release(nadir_budget *budget, size_t bytes);

#endif
