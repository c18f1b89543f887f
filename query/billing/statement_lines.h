/* The SQL of the lines of a statement that are not stored yet. Showing an open period and closing
 * it run the same queries. */
#pragma once

#include "query/billing/statement_periods.h"

/* Receives `sql`, a WITH list to complete and run. It defines `line`, which has the columns of
 * eff_store.statement_line from `cluster` on. `usage_period` is the period in which the jobs ran.
 */
typedef bool LineQueryHandler(SqlBuilder *sql, const StatementPeriod *usage_period, void *context,
                              GError **error);

typedef struct {
    const QuerySpec *spec; /* bound; its period is ignored */
    const StatementPlan *plan;
    bool with_jobs; /* otherwise job_ids and job_quantities_us are NULL */
    ResultTable *warnings;
    LineQueryHandler *handle_query;
    void *context;
    bool is_closing; /* `handle_query` stores the lines */
} LineQueryRequest;

/* Calls `handle_query` for the charges of `part`, which is not closed, and then for the adjustments
 * of each closed period that belong to it. */
[[nodiscard]] bool statement_lines_build_queries(const LineQueryRequest *request,
                                                 const StatementPeriod *part, GError **error);

/* Appends " AND ..." for each filter of `spec`, on a row of eff_store.statement_line. With
 * `matches_former_names`, --cluster also matches the name at closing. */
void statement_lines_append_filters(SqlBuilder *sql, const QuerySpec *spec,
                                    bool matches_former_names);
