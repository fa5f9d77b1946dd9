/* The library's side of a nadir_budget. Any loop that can run for more than a few milliseconds asks it. */
#ifndef NADIR_CORE_BUDGET_H
#define NADIR_CORE_BUDGET_H

#include "nadir.h"

/* Whether `bytes` more would stay within the limit: for predicting before allocating. */
bool nadir_budget_fits(const nadir_budget *budget, double bytes);

/* Lifts the deadline and the cancel, for work that is wanted even when the time is up. Returns what to resume. */
nadir_budget nadir_budget_suspend(nadir_budget *budget);
void nadir_budget_resume(nadir_budget *budget, const nadir_budget *limited);

/* Runs task(data, 0) to task(data, count - 1), on idle cores if the budget lends any. How the work is cut must not
 * depend on that. A task asks nothing of the budget, and should take 50 microseconds or more: waking a thread does. */
void nadir_budget_share(const nadir_budget *budget, size_t count, nadir_task *task, void *data);

#endif
