#include "query/utilization/utilization.h"

#include "query/utilization/scan.h"

#include <math.h>

void utilization_result_free(UtilizationResult *result)
{
    for (ResultTable **table = result->tables; *table; table++)
        result_table_unref(*table);
    for (DemandDimension dimension = 0; dimension < DEMAND_DIMENSION_COUNT; dimension++)
        g_clear_pointer(&result->demand[dimension], result_table_unref);
    g_clear_pointer(&result->next, utilization_result_free);
    g_free(result->tables);
    g_free(result->covered_text);
    g_free(result);
}

const char *utilization_get_dimension_names(UtilizationMode mode)
{
    return mode == UTILIZATION_MODE_CAPACITY ? NODE_DIMENSION_NAMES : ALL_DIMENSION_NAMES;
}

Projection *utilization_new_projection(UtilizationMode mode, const char *by, GError **error)
{
    g_autoptr(UtilizationAggregate) aggregate = aggregate_new(mode, by, error);

    return aggregate ? utilization_columns_new_projection(aggregate) : NULL;
}

UtilizationTableSpec utilization_make_table_spec(UtilizationMode mode, const QuerySpec *spec,
                                                 bool is_compact)
{
    const char *compact_columns =
        mode == UTILIZATION_MODE_CAPACITY ? utilization_cpu_columns : fragmentation_job_columns;

    return (UtilizationTableSpec){ spec->by ? spec->by : "cluster",
                                   is_compact || spec->columns ? compact_columns : NULL,
                                   spec->columns, spec->sort, .top = spec->top };
}

static const UtilizationAggregate *
find_or_add_aggregate(GPtrArray *aggregates, UtilizationMode mode, const char *by, GError **error)
{
    g_autoptr(UtilizationAggregate) aggregate = aggregate_new(mode, by, error);

    for (unsigned i = 0; aggregate && i < aggregates->len; i++) {
        const UtilizationAggregate *other = aggregates->pdata[i];

        if (other->mode == mode && other->dimension_mask == aggregate->dimension_mask &&
            memcmp(other->by, aggregate->by, sizeof aggregate->by) == 0)
            return other;
    }
    if (aggregate)
        g_ptr_array_add(aggregates, aggregate);
    return g_steal_pointer(&aggregate);
}

/* Rows are in chronological order if they are by time and have no limit, else largest first. */
static bool add_default_order(Projection *projection, const UtilizationAggregate *aggregate,
                              int top, GError **error)
{
    const bool is_by_time =
        aggregate->dimension_mask & (1U << BY_DAY | 1U << BY_WEEK | 1U << BY_MONTH | 1U << BY_YEAR);
    const char *ranking = aggregate->mode == UTILIZATION_MODE_CAPACITY
                              ? "-cpu_hours_capacity,-cpu_hours"
                          : aggregate_has_nodes(aggregate) ? "-cpu_hours_capacity,-node_hours"
                                                           : "-node_hours_excess,-node_hours";

    if ((!is_by_time || top) && !projection_add_sort_keys(projection, ranking, error))
        return false;
    for (unsigned i = 0; i < aggregate->dimension_count; i++)
        if (!projection_add_sort_keys(projection, aggregate->key_columns[i]->name, error))
            return false;
    return true;
}

static Projection *build_projection(const UtilizationAggregate *aggregate,
                                    const UtilizationTableSpec *table_spec, GError **error)
{
    g_autoptr(Projection) projection = utilization_columns_new_projection(aggregate);
    g_autofree char *defaults =
        g_strjoin(",", table_spec->by,
                  table_spec->default_columns ? table_spec->default_columns : "all", NULL);

    if (!projection_select_columns(projection, table_spec->columns, defaults, FORMAT_TABLE,
                                   error) ||
        !projection_add_sort_keys(projection, table_spec->sort, error) ||
        !add_default_order(projection, aggregate, table_spec->top, error))
        return NULL;
    return g_steal_pointer(&projection);
}

static bool check_spec(const QuerySpec *spec, GError **error)
{
    const char *const *arches = (const char *const *)spec->filters.lists[FILTER_ARCH];

    if (spec->steps)
        return fail_usage(error, "--steps is not supported: nodes are allocated to jobs");
    return !arches || !g_strv_contains(arches, "mixed") ||
           fail_usage(error, "invalid --arch \"mixed\": this command selects nodes, not jobs");
}

typedef struct {
    bool applies;
    const char *text;
} ConditionalWarning;

static void add_applicable_warnings(ResultTable *table, const ConditionalWarning *warnings,
                                    size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (warnings[i].applies)
            result_table_add_warning(table, warnings[i].text);
}

static void add_node_warnings(ResultTable *table, const UtilizationMetrics *total)
{
    g_autofree char *unlisted_text =
        g_strdup_printf("%s CPU hours ran on nodes that are not in the inventory. Capacity is "
                        "unknown where they exceed 1%% of it.",
                        format_amount(total->unlisted).text);
    const ConditionalWarning warnings[] = {
        { total->unlisted > 0, unlisted_text },
        { total->resized > 0,
          "The cluster had a different size before its first inventory. Capacity is unknown where the "
          "difference exceeds 1%: load the slurm.conf of that time with --nodes and --nodes-since." },
        { metrics_exceed_tolerance(total, total->no_nodelist),
          "Some jobs have no NodeList, so the free resources of each node are unknown." },
        { metrics_exceed_tolerance(total, total->unknown_usage[MEMORY]),
          "The memory of some jobs or nodes is unknown, so stranded hours are unknown and count as idle." },
        { metrics_have_unknown_gpus(total),
          "Jobs on GPU nodes have no GPU count, so idle and stranded GPU hours are unknown. "
          "AccountingStorageTRES needs gres/gpu, and gres/shard, gres/mps or gres/gpu:TYPE of each MIG profile where those are used." },
        { total->absent > 0 && total->inferred == 0,
          "Capacity excludes future nodes, and cloud nodes while they are powered down." },
        { total->inferred > 0,
          "A cloud, future or dynamic node whose lifetime is unknown counts only while jobs ran on "
          "it, so capacity and idle time are lower bounds." },
        { total->hidden_s > 0, "PrivateData hides jobs, so idle and stranded hours are unknown." },
        { total->events_s == 0,
          "Down and reserved time are unknown, and count as idle. They need a live Slurm; an event file gives down time." },
        { total->events_s > 0 && total->reservations_s == 0,
          "Down time includes only the loaded events. Reserved time is unknown, and counts as idle." },
        { total->reservations_s > 0 && total->reservations_s < total->covered_s,
          "Down and reserved time are known for only part of the period, and otherwise count as idle." },
        { total->estimated > 0,
          "Stranded time is an estimate where a job's allocation per node was not recorded." },
    };

    if (total->unknown_size > 0)
        result_table_add_warning(table, "Capacity is unknown where no inventory gives the node "
                                        "sizes: load the output of `scontrol show node`.");
    else if (total->capacity[CPUS] + total->absent == 0)
        result_table_add_warning(table, "Capacity is unknown, as no inventory has these nodes: see "
                                        "`sreport-eff ingest --help`, --nodes.");
    else
        add_applicable_warnings(table, warnings, G_N_ELEMENTS(warnings));
}

static void add_row_warnings(ResultTable *table, const UtilizationScan *scan, UtilizationMode mode)
{
    const bool is_capacity = mode == UTILIZATION_MODE_CAPACITY;
    bool has_overlap = false, has_unlisted = false, has_overcommit = false;

    for (unsigned i = 0; i < scan->aggregates->len; i++) {
        const UtilizationAggregate *aggregate = scan->aggregates->pdata[i];

        for (unsigned j = 0; aggregate->mode == mode && j < aggregate->rows->len; j++) {
            const AggregateRow *row = aggregate->rows->pdata[j];
            const UtilizationMetrics *metrics = &row->metrics;

            has_overlap |= row->overlap_lists && row->overlap_lists->len > 0;
            has_unlisted |= metrics->unlisted > 0 && isnan(metrics->capacity[CPUS]);
            has_overcommit |= metrics_exceed_tolerance(metrics, metrics->overcommitted[CPUS]);
        }
    }

    const ConditionalWarning warnings[] = {
        { has_overlap,
          "Some partitions share nodes. Each row includes them, and the total counts them once." },
        { has_unlisted && scan->raw_total.unlisted + scan->raw_total.resized == 0,
          "Capacity is unknown for a partition whose jobs ran on nodes that the inventory does not assign to it." },
        { has_overcommit && is_capacity,
          "Allocated CPUs exceed the capacity: see the column cpu_hours_overcommitted." },
        { scan->raw_total.cpu_hours_smt_assumed > 0 && is_capacity, smt_assumed_warning },
    };
    add_applicable_warnings(table, warnings, G_N_ELEMENTS(warnings));
}

/* Adds warnings about metrics that are unknown, estimated or counted in several rows. */
static void add_warnings(ResultTable *table, const UtilizationScan *scan,
                         const UtilizationAggregate *total)
{
    g_autofree char *pruning = query_spec_describe_pruning(scan->spec, scan->spec->period.since);

    result_table_add_warning(table, pruning);
    if (scan->has_gaps || scan->omits_jobs)
        result_table_add_warning(
            table,
            "Intervals for which the warehouse may lack jobs are excluded, with their hours.");
    if (!aggregate_get_total_row(total))
        return;
    if (scan_has_job_filters(&scan->spec->filters))
        result_table_add_warning(
            table, "Only --cluster, --partition and --arch select nodes. The other filters select "
                   "jobs, and do not change capacity or free hours.");
    add_node_warnings(table, &scan->raw_total);
    add_row_warnings(table, scan, total->mode);
}

static void set_demand_tables(UtilizationResult *result, const UtilizationAggregate *arches)
{
    for (DemandDimension dimension = 0; dimension < DEMAND_DIMENSION_COUNT; dimension++) {
        result->demand[dimension] = demand_new_table(dimension);
        for (unsigned i = 0; i < arches->rows->len; i++) {
            const AggregateRow *row = arches->rows->pdata[i];

            if (row->demand)
                demand_add_rows(result->demand[dimension], row->key.values[BY_ARCH], row->demand,
                                dimension);
        }
    }
}

/* Adds the aggregates of `request` to `scan`, and a projection for each table to `projections`. */
static bool plan_request(UtilizationScan *scan, const UtilizationRequest *request,
                         GPtrArray *projections, GError **error)
{
    find_or_add_aggregate(scan->aggregates, request->mode, NULL, NULL);
    for (size_t i = 0; i < request->table_count; i++) {
        const UtilizationTableSpec *table_spec = &request->table_specs[i];
        const UtilizationAggregate *aggregate =
            find_or_add_aggregate(scan->aggregates, request->mode, table_spec->by, error);
        Projection *projection = aggregate ? build_projection(aggregate, table_spec, error) : NULL;

        if (!projection)
            return false;
        g_ptr_array_add(projections, projection);
        scan->computes_demand |= table_spec->has_demand;
    }
    return true;
}

/* `projections` are those that plan_request() added for `request`. */
static UtilizationResult *build_result(const UtilizationScan *scan,
                                       const UtilizationRequest *request,
                                       Projection *const *projections)
{
    const Period period = scan->spec->period;
    const UtilizationAggregate *total =
        find_or_add_aggregate(scan->aggregates, request->mode, NULL, NULL);
    UtilizationResult *result = g_new(UtilizationResult, 1);

    *result = (UtilizationResult){ g_new0(ResultTable *, request->table_count + 1),
                                   g_strdup(scan->covered_text),
                                   .covers_period = !scan->has_gaps &&
                                                    scan->covered.since == period.since &&
                                                    scan->covered.until == period.until };
    for (size_t i = 0; i < request->table_count; i++) {
        const UtilizationTableSpec *table_spec = &request->table_specs[i];
        const UtilizationAggregate *aggregate =
            find_or_add_aggregate(scan->aggregates, request->mode, table_spec->by, NULL);

        result->tables[i] = utilization_columns_build_table(
            projections[i], aggregate, aggregate_get_total_row(total), table_spec->top,
            scan->spec->session->zone);
        add_warnings(result->tables[i], scan, total);
        if (table_spec->has_demand)
            set_demand_tables(result, aggregate);
    }
    return result;
}

UtilizationResult *utilization_fetch_all(const QuerySpec *spec, const UtilizationRequest *requests,
                                         size_t request_count, GError **error)
{
    g_autoptr(GPtrArray) aggregates =
        g_ptr_array_new_with_free_func((GDestroyNotify)aggregate_free);
    g_autoptr(GPtrArray) projections =
        g_ptr_array_new_with_free_func((GDestroyNotify)projection_free);
    UtilizationScan scan = { .spec = spec, .aggregates = aggregates };

    for (size_t i = 0; i < request_count; i++)
        if (!plan_request(&scan, &requests[i], projections, error))
            return NULL;
    if (!check_spec(spec, error) || !scan_process_clusters(&scan, error))
        return NULL;

    UtilizationResult *first = NULL, **link = &first;
    for (size_t i = 0, table_index = 0; i < request_count;
         table_index += requests[i++].table_count) {
        *link = build_result(&scan, &requests[i], (Projection **)projections->pdata + table_index);
        link = &(*link)->next;
    }
    g_free(scan.covered_text);
    return first;
}

UtilizationResult *utilization_fetch(UtilizationMode mode, const QuerySpec *spec,
                                     const UtilizationTableSpec *table_specs, size_t table_count,
                                     GError **error)
{
    return utilization_fetch_all(spec, &(UtilizationRequest){ mode, table_specs, table_count }, 1,
                                 error);
}

const char *utilization_choose_dimensions(UtilizationMode mode, const QuerySpec *spec,
                                          GError **error)
{
    char *const *selected = spec->filters.lists[FILTER_CLUSTER];
    g_autoptr(PGresult) clusters =
        db_query_text(spec->session->conn, error, "SELECT FROM eff_store.cluster", NULL);

    if (!clusters)
        return NULL;
    if (PQntuples(clusters) > 1 && (!selected || selected[1]))
        return mode == UTILIZATION_MODE_CAPACITY ? "cluster,partition" : "cluster,partition,arch";
    return mode == UTILIZATION_MODE_CAPACITY ? "partition" : "partition,arch";
}
