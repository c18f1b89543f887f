#include "query/summary/summary_query.h"

#include "query/summary/waste_ranking.h"

ResultTable *summary_query_fetch(const SummaryQuery *query, const QuerySpec *spec,
                                 const char *partition_by, GError **error)
{
    QuerySpec subset = *spec;

    subset.filters.with_gpus |= query->jobs == JOBS_WITH_GPUS;
    subset.filters.without_gpus |= query->jobs == JOBS_WITHOUT_GPUS;
    if (subset.filters.with_gpus && subset.filters.without_gpus)
        return result_table_new(NULL, 0);
    if (query->jobs == JOBS_UNENDED)
        subset.filters.condition = "NOT j.ended";

    g_autofree char *by = g_strjoin(",", partition_by ? partition_by : "", query->by, NULL);
    g_autofree char *columns = g_strjoin(",", by, query->columns, NULL);
    g_autoptr(SummarySpec) summary = summary_new(by, &job_measures, error);
    if (!summary)
        return NULL;
    summary->projection->all_has_costs = query->has_costs;
    if (query->ranks_waste)
        waste_ranking_add_columns(summary);
    if (!projection_select_columns(summary->projection, NULL, columns,
                                   query->columns ? FORMAT_TABLE : FORMAT_CSV, error) ||
        !projection_add_sort_keys(summary->projection, query->sort, error))
        return NULL;
    summary->grouping_sets = query->uses_grouping_sets;
    summary->partition_by_first = partition_by != NULL;
    summary->with_total = !query->limit;
    summary->limit = query->limit;
    return summary_fetch(summary, &subset, error);
}
