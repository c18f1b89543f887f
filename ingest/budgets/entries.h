/* Adds and removes the entries of budgets. Each `session` must be open with ACCESS_EDIT, and the
 * caller commits. */
#pragma once

#include "schema/connection/session.h"

typedef struct {
    const char *account, *unit;
    const char *cluster; /* NULL for all */
    const char *amount;  /* a decimal */
    int64_t first_day;   /* UNKNOWN for all history */
    /* Exclusive. UNKNOWN selects the budget that is in force on `first_day`, or today for a total;
     * if there is none, a new one never expires. */
    int64_t end_day;
    const char *note; /* may be NULL */
    /* If true, `amount` is the total of the budget, and a change takes effect today. Otherwise it
     * is the total of the entries with this `first_day` and `note`. */
    bool is_total;
} BudgetEntry;

typedef struct {
    int budget_count;    /* new budgets */
    int change_count;    /* entries added to existing budgets */
    int unchanged_count; /* entries that were stored already */
} BudgetImportCounts;

/* Stores the difference between `entry` and the stored total, if any, and increments a member of
 * `counts`. Logs each change of an existing budget, and a new one that overlaps another, with
 * `origin`, such as "Line 3", as the prefix. */
[[nodiscard]] bool budget_entry_add(const Session *session, const BudgetEntry *entry,
                                    const char *origin, BudgetImportCounts *counts, GError **error);

/* Deletes the entries with the NULL-terminated `entry_ids`, and appends a line about each to
 * `descriptions`. Fails if one does not exist. */
[[nodiscard]] bool budget_entries_remove(const Session *session, char *const *entry_ids,
                                         GString *descriptions, GError **error);
