/* The queries of a report and their results. Each query runs once: with --each it runs for all
 * subjects together, and each report reads its own rows. */
#pragma once

#include "query/summary/summary_query.h"
#include "reports/content/anonymizer.h"

typedef enum {
    PERIOD_CURRENT,
    PERIOD_PREVIOUS,      /* the same length, just before PERIOD_CURRENT */
    PERIOD_TRAILING_YEAR, /* the twelve months up to the end of PERIOD_CURRENT */
} ReportPeriod;

typedef struct {
    /* The caller sets the members before `results`. */
    const QuerySpec *spec;
    ConnectionOptions *connection_options; /* for parallel sessions */
    const char *each;                      /* "user", "account" or NULL */
    const char *subject;                   /* with `each`: the user or account being reported on */
    bool needs_all_columns;                /* for XLSX and CSV */
    bool skips_slow_queries;               /* no query with `is_slow` is needed: for web pages */
    const char *sections;                  /* as --sections; NULL for all */
    bool is_anonymous;                     /* no result names a user or a job: see anonymizer.h */
    int max_example_jobs;         /* with more jobs, findings have no example job; 0 for no limit */
    int max_rows, max_minor_rows; /* the row limits of main and secondary tables */

    GHashTable *results;    /* by ReportQuery address */
    GPtrArray *warnings;    /* the warnings of all result tables, without duplicates */
    Anonymizer *anonymizer; /* with `is_anonymous`, once a query has run */
} ReportContext;

/* A query of a report. It must be static, because its address is the key of its result. */
typedef struct ReportQuery {
    SummaryQuery summary; /* `columns` is ignored if the context needs all columns */
    ReportPeriod period;
    bool is_slow; /* it reads job records rather than a rollup, so it starts first */
    bool (*is_needed)(const ReportContext *context); /* NULL if every subject needs it */

    /* Replaces `summary`; `spec` has the period and session to use. Without `free_result` it
     * returns a ResultTable, which with `each` is grouped by the subject in its first column. */
    void *(*fetch)(const ReportContext *context, const QuerySpec *spec, GError **error);
    GDestroyNotify free_result;
    /* With `free_result`: removes the names in the result. NULL if it has none. */
    void (*anonymize_result)(void *result, Anonymizer *anonymizer);
    /* If two queries with the same `combined_query` are run together, it runs instead, and both get
     * its result. It may be NULL. */
    const struct ReportQuery *combined_query;
} ReportQuery;

/* Every report runs this first, so any `is_needed` may read it. */
extern const ReportQuery cluster_totals_query;

void report_context_init(ReportContext *context, const QuerySpec *spec, const char *each);
void report_context_clear(ReportContext *context);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportContext, report_context_clear)

/* Returns the users or accounts that have jobs in the period. The caller frees them. */
[[nodiscard]] GStrv report_context_fetch_subjects(const ReportContext *context, GError **error);

/* Runs, in parallel, each of `queries` that has no result yet and that the current subject needs.
 */
[[nodiscard]] bool report_context_run_queries(ReportContext *context,
                                              const ReportQuery *const *queries, size_t query_count,
                                              GError **error);

/* Returns the result for all subjects, which `context` owns, or NULL if the current subject does
 * not need `query`. Aborts if it is needed and has not run. */
const void *report_context_get_result(const ReportContext *context, const ReportQuery *query);

/* Returns the current subject's rows and total, or an empty table if it does not need `query`. The
 * caller drops the reference. */
ResultTable *report_context_get_table(const ReportContext *context, const ReportQuery *query);

Period report_context_get_period(const ReportContext *context, ReportPeriod period);

/* Returns the part of `period` for which the warehouse has totals. It may be empty. */
Period report_context_get_available_period(const ReportContext *context, ReportPeriod period);

/* Whether the filters select by a column that no rollup has. */
bool report_context_needs_job_records(const ReportContext *context);

/* Returns the report's only user or account, for FILTER_USER or FILTER_ACCOUNT; else NULL. */
const char *report_context_get_sole_value(const ReportContext *context, FilterId filter);

bool report_context_is_single_user(const ReportContext *context);
bool report_context_has_many_users(const ReportContext *context);

/* Whether the report is on one user or account. Such a report does not show cluster capacity. */
bool report_context_is_personal(const ReportContext *context);
