#include "query/utilization/monthly_utilization.h"

#include "base/embed.h"
#include "query/utilization/scan.h"

#include <math.h>

/* The time that is swept before an inventory adds nodes. It is longer than a weekend. */
static constexpr int64_t PROBE_S = 3 * DAY_S;

static const char additions_sql[] = {
#embed "monthly_utilization_additions.sql" suffix(, 0)
};

/* Returns the aggregates: the total, and that by month. Sets `raw_total` as UtilizationScan does.
 */
static GPtrArray *scan_months(const QuerySpec *spec, ScanDetail detail,
                              UtilizationMetrics *raw_total, GError **error)
{
    g_autoptr(GPtrArray) aggregates =
        g_ptr_array_new_with_free_func((GDestroyNotify)aggregate_free);
    UtilizationScan scan = { .spec = spec, .detail = detail, .aggregates = aggregates };

    g_ptr_array_add(aggregates, aggregate_new(UTILIZATION_MODE_CAPACITY, NULL, NULL));
    g_ptr_array_add(aggregates, aggregate_new(UTILIZATION_MODE_CAPACITY, "month", NULL));
    if (!scan_process_clusters(&scan, error))
        return NULL;
    g_free(scan.covered_text);
    *raw_total = scan.raw_total;
    return g_steal_pointer(&aggregates);
}

/* Sets `has_late_nodes` if jobs may have run on nodes before an inventory listed them. The rollups
 * cannot show that, as such jobs have the architecture of the later inventory. */
static bool detect_late_nodes(const QuerySpec *spec, bool *has_late_nodes, GError **error)
{
    char *const *clusters = spec->filters.lists[FILTER_CLUSTER];
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", additions_sql);
    sql_bind_integer(sql, spec->period.since);
    sql_bind_integer(sql,
                     MIN(spec->period.until, replace_unknown(spec->session->last_time, MIN_TIME)));
    if (clusters)
        sql_bind_text_array(sql, (const char *const *)clusters);
    else
        sql_bind_text(sql, NULL);

    g_autoptr(PGresult) times = db_run_query(spec->session->conn, sql, error);
    for (int row = 0; times && row < PQntuples(times) && !*has_late_nodes; row++) {
        const int64_t time = db_get_integer(times, row, 0);
        QuerySpec probe_spec = *spec;
        UtilizationMetrics total;

        probe_spec.period = (Period){ time - PROBE_S, time };

        g_autoptr(GPtrArray) aggregates = scan_months(&probe_spec, SCAN_FULL, &total, error);
        if (!aggregates)
            return false;
        *has_late_nodes = total.covered_s == 0 || metrics_exceed_tolerance(&total, total.unlisted);
    }
    return times != NULL;
}

/* Sets `needs_runs` if a scan without runs, whose total is `total`, may have a wrong capacity. */
static bool check_scan_without_runs(const QuerySpec *spec, const UtilizationMetrics *total,
                                    bool *needs_runs, GError **error)
{
    const bool has_inventory = total->capacity[CPUS] + total->absent > 0;
    /* Jobs without a node list have no architecture, although the inventory has their nodes. */
    const bool may_lack_node_lists = total->unlisted > total->cpu_hours / 2;

    /* An absent node counts while a job runs on it, and jobs may run outside their partition. */
    *needs_runs = has_inventory && (total->absent > 0 || may_lack_node_lists ||
                                    spec->filters.lists[FILTER_PARTITION]);
    return *needs_runs || !has_inventory || detect_late_nodes(spec, needs_runs, error);
}

static ResultTable *build_table(const UtilizationAggregate *months)
{
    static const OutputColumn columns[] = {
        { "month", "Month", UNIT_TEXT, .is_key = true },
        { "cpu_hours_capacity", "Capacity\nCPU hours", .unit = UNIT_AMOUNT },
        { "cpu_utilization", "CPU\nutilization", .unit = UNIT_RATIO },
        { "gpu_utilization", "GPU\nutilization", .unit = UNIT_RATIO },
    };
    ResultTable *table = result_table_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < months->rows->len; i++) {
        const AggregateRow *row = months->rows->pdata[i];
        const UtilizationMetrics *metrics = &row->metrics;
        const bool has_gpu_usage =
            !isnan(metrics->utilization[GPUS]) && metrics->unaccounted_gpus == 0;

        result_table_add_row(
            table,
            (const char *[]){
                row->key.values[BY_MONTH],
                result_table_format_number(table, metrics->capacity[CPUS]),
                result_table_format_number(table, metrics->cpu_hours / metrics->capacity[CPUS]),
                result_table_format_number(
                    table, has_gpu_usage ? metrics->gpu_hours / metrics->capacity[GPUS] : NAN) });
    }
    return table;
}

ResultTable *monthly_utilization_fetch(const QuerySpec *spec, GError **error)
{
    UtilizationMetrics total;
    g_autoptr(GPtrArray) aggregates = scan_months(spec, SCAN_OUTAGES, &total, error);
    bool needs_runs;

    if (!aggregates || !check_scan_without_runs(spec, &total, &needs_runs, error))
        return NULL;
    if (needs_runs) {
        g_ptr_array_unref(aggregates);
        aggregates =
            scan_months(spec, total.absent > 0 ? SCAN_FULL : SCAN_RUN_HOURS, &total, error);
    }
    return aggregates ? build_table(aggregates->pdata[1]) : NULL;
}
