/* Imports the GrpTRESMins of accounts as budgets. */
#pragma once

#include "base/period.h"
#include "ingest/budgets/entries.h"
#include "ingest/slurm/slurm.h"

typedef struct {
    GArray *limits; /* TresLimit */
    GHashTable
        *reset_periods; /* the PriorityUsageResetPeriod of each cluster for which it is known */
} SlurmBudgets;

void slurm_budgets_clear(SlurmBudgets *budgets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlurmBudgets, slurm_budgets_clear)

/* Fills the zeroed `budgets` from the clusters of `slurm`. Logs a warning for a cluster whose own
 * counters decay or are not kept. */
[[nodiscard]] bool slurm_budgets_fetch(const Slurm *slurm, SlurmBudgets *budgets, GError **error);

/* Whether `path` is a regular file with the output of sacctmgr. */
bool slurm_budgets_is_file(const char *path);

/* Fills the zeroed `budgets` from `path`, or from standard input for "-". */
[[nodiscard]] bool slurm_budgets_read_file(const char *path, SlurmBudgets *budgets, GError **error);

/* Makes the total of a budget equal to each limit. The budget has the period of `period_options`,
 * or else the cluster's current reset period; without either it is the one in force today. */
[[nodiscard]] bool slurm_budgets_store(const Session *session, const SlurmBudgets *budgets,
                                       const PeriodOptions *period_options,
                                       BudgetImportCounts *counts, GError **error);
