/* Recommended #SBATCH options for recurring jobs. docs/advice.md states the rules. */
#pragma once

#include "query/advice/result.h"
#include "query/spec/spec.h"

typedef struct {
    GPtrArray *entries;              /* Advice, by descending score; those without options last */
    BacktestResult backtest;         /* total of all recurring jobs, with or without options */
    int64_t non_recurring_run_count; /* the number of runs that belong to no recurring job */
    const char *warning; /* static; NULL unless the filters may hide the most demanding runs */
} AdviceList;

/* Returns the advice for the jobs that `spec` selects, or NULL on failure. Unless `by_account` is
 * set, a recurring job may span accounts, and its `account` is NULL. */
[[nodiscard]] AdviceList *advice_fetch(const QuerySpec *spec, bool by_account, GError **error);
/* Like advice_fetch() without `by_account`, but `entries` has only the first. It checks only the
 * recurring jobs that can rank first against their other runs. */
[[nodiscard]] AdviceList *advice_fetch_first(const QuerySpec *spec, GError **error);
void advice_list_free(AdviceList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AdviceList, advice_list_free)
