/* The recipients of warnings about budgets, and the log that prevents duplicates. */
#pragma once

#include "query/result_table.h"
#include "schema/connection/session.h"

typedef struct {
    ResultRow balance; /* a row of budgets_fetch_balances() */
    int threshold_percent;
    const char *address;
} BudgetWarning;

/* Returns the user names of the coordinators of the budget in `balance`: those of Slurm and those
 * of `db grant`. The caller frees them. */
[[nodiscard]] GStrv budget_fetch_coordinators(const Session *session, ResultRow balance,
                                              GError **error);

/* Sets `is_sent` if the address was warned at this or a higher threshold, unless a top-up has since
 * moved this threshold above the use at that time. */
[[nodiscard]] bool budget_warning_check_sent(const Session *session, const BudgetWarning *warning,
                                             bool *is_sent, GError **error);

/* Commits `warning` and sets `warning_id`, to UNKNOWN if another process has logged it. Here and
 * below, `writer` must have no open transaction. */
[[nodiscard]] bool budget_warning_claim(const Session *writer, const BudgetWarning *warning,
                                        int64_t *warning_id, GError **error);

/* Deletes a warning that was not sent, so that the next run retries. */
[[nodiscard]] bool budget_warning_delete(const Session *writer, int64_t warning_id, GError **error);
