#include "query/utilization/aggregate.h"

#include "query/summary/summary.h"

#include <math.h>

static const char *const dimension_names[BY_COUNT] = { "cluster", "partition", "arch",
                                                       "day",     "week",      "month",
                                                       "year",    "user",      "account" };

static unsigned hash_group_key(const void *key)
{
    unsigned hash = 0;

    for (GroupDimension by = 0; by < BY_COUNT; by++)
        hash = hash * 31 + GPOINTER_TO_UINT(((const GroupKey *)key)->values[by]);
    return hash;
}

static gboolean are_group_keys_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(GroupKey)) == 0;
}

static void free_row(void *pointer)
{
    AggregateRow *row = pointer;

    wait_histogram_clear(&row->waits);
    g_clear_pointer(&row->overlap_lists, g_ptr_array_unref);
    g_free(row->demand);
    g_free(row);
}

void aggregate_free(UtilizationAggregate *aggregate)
{
    g_ptr_array_unref(aggregate->rows);
    g_hash_table_unref(aggregate->row_set);
    g_free(aggregate);
}

UtilizationAggregate *aggregate_new(UtilizationMode mode, const char *by, GError **error)
{
    const bool allows_user_dimensions = mode == UTILIZATION_MODE_FRAGMENTATION;
    g_autoptr(GPtrArray) dimensions = by ? dimensions_parse(by, false, NULL) : g_ptr_array_new();
    const GroupDimension count = allows_user_dimensions ? BY_COUNT : BY_USER;
    UtilizationAggregate aggregate = { .mode = mode };

    for (unsigned i = 0; dimensions && i < dimensions->len; i++) {
        const Dimension *dimension = dimensions->pdata[i];

        for (GroupDimension candidate = 0; candidate < count; candidate++) {
            if (!g_str_equal(dimension_names[candidate], dimension->name))
                continue;
            aggregate.by[aggregate.dimension_count] = candidate;
            aggregate.key_columns[aggregate.dimension_count++] = &dimension->column;
            aggregate.dimension_mask |= 1U << candidate;
        }
    }
    if (!dimensions || aggregate.dimension_count < dimensions->len)
        return fail_null(error, ERROR_INVALID_ARGUMENT,
                         "invalid --by \"%s\"; the dimensions are: %s", by,
                         allows_user_dimensions ? ALL_DIMENSION_NAMES : NODE_DIMENSION_NAMES);
    aggregate.rows = g_ptr_array_new_with_free_func(free_row);
    aggregate.row_set = g_hash_table_new(hash_group_key, are_group_keys_equal);
    return g_memdup2(&aggregate, sizeof aggregate);
}

static AggregateRow *find_or_add_row(const UtilizationAggregate *aggregate, GroupKey key)
{
    for (GroupDimension by = 0; by < BY_COUNT; by++)
        if (!aggregate_has_dimension(aggregate, by))
            key.values[by] = NULL;

    AggregateRow *row = g_hash_table_lookup(aggregate->row_set, &key);
    if (!row) {
        row = g_new(AggregateRow, 1);
        *row = (AggregateRow){ key, .metrics = metrics_new() };
        if (aggregate_has_nodes(aggregate)) {
            row->waits = wait_histogram_new();
            row->overlap_lists =
                g_ptr_array_new_with_free_func((GDestroyNotify)g_ref_string_release);
        }
        g_hash_table_add(aggregate->row_set, row);
        g_ptr_array_add(aggregate->rows, row);
    }
    return row;
}

static AggregateRow *get_pool_row(const UtilizationAggregate *aggregate, const SweptWindow *swept,
                                  NodePool pool, const JobOwner *owner)
{
    GroupKey key = swept->key;

    key.values[BY_PARTITION] = pool.partition;
    key.values[BY_ARCH] = pool.arch;
    if (owner && aggregate_has_dimension(aggregate, BY_USER))
        key.values[BY_USER] = g_intern_string(owner->user);
    if (owner && aggregate_has_dimension(aggregate, BY_ACCOUNT))
        key.values[BY_ACCOUNT] = g_intern_string(owner->account);
    return find_or_add_row(aggregate, key);
}

static bool matches_filter(const Filters *filters, FilterId id, const char *name)
{
    return !filters->lists[id] ||
           (name && g_strv_contains((const char *const *)filters->lists[id], name));
}

bool aggregate_is_pool_selected(const Filters *filters, NodePool pool)
{
    return matches_filter(filters, FILTER_PARTITION, pool.partition) &&
           matches_filter(filters, FILTER_ARCH, pool.arch);
}

/* Returns the row for the jobs of `owner` on `arch`, or NULL if the filters exclude them. */
static AggregateRow *get_job_row(const UtilizationAggregate *aggregate, const SweptWindow *swept,
                                 const JobOwner *owner, const char *arch)
{
    const NodePool pool = { owner->job_group->partition, arch };

    return owner->job_group->matches_filters && aggregate_is_pool_selected(swept->filters, pool)
               ? get_pool_row(aggregate, swept, pool, owner)
               : NULL;
}

/* Adds what `row` counts once for a window. `pool` is any of its pools. */
static void add_window_time(const UtilizationAggregate *aggregate, const SweptWindow *swept,
                            AggregateRow *row, unsigned pool, double no_nodelist)
{
    const Period period = swept->window->period;
    const bool has_all_nodes = !aggregate_has_dimension(aggregate, BY_PARTITION) &&
                               !aggregate_has_dimension(aggregate, BY_ARCH) &&
                               !swept->filters->lists[FILTER_PARTITION] &&
                               !swept->filters->lists[FILTER_ARCH] && !swept->window->matching_runs;
    const unsigned grouping =
        (aggregate_has_dimension(aggregate, BY_PARTITION) ? POOLS_BY_PARTITION : 0U) |
        (aggregate_has_dimension(aggregate, BY_ARCH) ? POOLS_BY_ARCH : 0U);
    UtilizationMetrics *metrics = &row->metrics;

    if (row->last_window == aggregate->window_count)
        return;
    row->last_window = aggregate->window_count;
    metrics->covered_s += (double)period_get_length_s(period);
    metrics->events_s += (double)period_get_length_s(
        period_intersect(period, swept->window->topology->event_period));
    metrics->reservations_s +=
        (double)period_get_length_s(period_intersect(period, swept->loaded->polled_period));
    metrics->hidden_s += swept->loaded->sees_all_jobs ? 0 : (double)period_get_length_s(period);
    metrics->resized += topology_get_resized_cpu_hours(swept->window->topology, period);
    metrics->no_nodelist += no_nodelist;
    metrics->unattributed += has_all_nodes ? 0 : no_nodelist;
    metrics->since = fmin(metrics->since, (double)period.since);
    metrics->until = fmax(metrics->until, (double)period.until);
    if (aggregate->mode == UTILIZATION_MODE_FRAGMENTATION)
        metrics->largest_cpu_s += largest_fit_get_cpu_s(swept->sweep->largest_fit, pool, grouping);
}

static void add_overlap_list(const AggregateRow *row, char *list)
{
    if (*list && !g_ptr_array_find(row->overlap_lists, list, NULL))
        g_ptr_array_add(row->overlap_lists, g_ref_string_acquire(list));
}

/* Adds `allocated`, which is on a node group of `arch`, to `rows`, which contain that group. */
static void add_allocated_hours(const UtilizationAggregate *aggregate, const SweptWindow *swept,
                                const AllocatedHours *allocated, const char *arch,
                                const GPtrArray *rows)
{
    if (allocated->hours[CPUS] == 0)
        return;

    const bool has_unknown_usage =
        allocated->unknown_usage[MEMORY] + allocated->unknown_usage[GPUS] > 0;
    AggregateRow *job_row =
        get_job_row(aggregate, swept, &(JobOwner){ .job_group = allocated->job_group }, arch);
    if (job_row && swept->window->computes_demand) {
        job_row->demand = job_row->demand ?: g_new0(DemandHistogram, 1);
        demand_merge(job_row->demand, allocated->demand);
    }
    if (job_row && job_row->last_node_group != aggregate->node_group_count)
        job_row->metrics.unlisted += allocated->hours[CPUS];
    for (unsigned i = 0; i < rows->len; i++) {
        AggregateRow *row = rows->pdata[i];
        const bool is_job_row = job_row && row == job_row;

        for (NodeResource resource = 0; !is_job_row && resource < RESOURCE_COUNT; resource++)
            row->metrics.other[resource] += allocated->hours[resource];
        for (NodeResource resource = 0; has_unknown_usage && resource < RESOURCE_COUNT; resource++)
            row->metrics.unknown_usage[resource] += allocated->unknown_usage[resource];
    }
}

static void add_node_group(UtilizationAggregate *aggregate, const SweptWindow *swept,
                           unsigned index, AggregateRow *const *pool_rows)
{
    const NodeGroup *node_group =
        &g_array_index(swept->window->topology->node_groups, NodeGroup, index);
    const GPtrArray *allocated_hours = swept->window->allocated_hours->pdata[index];
    g_autoptr(GPtrArray) rows = g_ptr_array_new();

    aggregate->node_group_count++;
    for (unsigned i = 0; i < node_group->pools->len; i++) {
        AggregateRow *row = pool_rows[g_array_index(node_group->pools, unsigned, i)];

        if (!row || row->last_node_group == aggregate->node_group_count)
            continue;
        row->last_node_group = aggregate->node_group_count;
        g_ptr_array_add(rows, row);
        metrics_add_node_sums(&row->metrics, &swept->sweep->node_groups[index]);
    }
    for (unsigned i = 0; i < allocated_hours->len; i++)
        add_allocated_hours(aggregate, swept, allocated_hours->pdata[i], node_group->arch, rows);
}

static void add_node_metrics(UtilizationAggregate *aggregate, const SweptWindow *swept)
{
    const GPtrArray *job_groups = swept->window->job_groups;
    const ClusterTopology *topology = swept->window->topology;
    g_autofree AggregateRow **pool_rows = g_new0(AggregateRow *, topology->pools->len + 1);
    double no_nodelist = 0;

    for (unsigned i = 0; i < job_groups->len; i++)
        no_nodelist += ((const JobGroup *)job_groups->pdata[i])->no_nodelist_cpu_hours;
    for (unsigned i = 0; i < topology->pools->len; i++) {
        if (!swept->is_pool_selected[i])
            continue;
        pool_rows[i] =
            get_pool_row(aggregate, swept, g_array_index(topology->pools, NodePool, i), NULL);
        add_window_time(aggregate, swept, pool_rows[i], i, no_nodelist);
        if (aggregate_has_dimension(aggregate, BY_PARTITION))
            add_overlap_list(pool_rows[i], swept->overlap_lists->pdata[i]);
    }
    for (unsigned i = 0; i < topology->node_groups->len; i++)
        add_node_group(aggregate, swept, i, pool_rows);

    /* Hours of a cluster without an inventory must not count against other clusters' capacity. */
    for (unsigned i = 0; i < job_groups->len && !topology->pools->len; i++) {
        const JobGroup *job_group = job_groups->pdata[i];
        AggregateRow *row = get_job_row(aggregate, swept, &(JobOwner){ .job_group = job_group },
                                        job_group->largest_arch);

        if (row)
            row->metrics.unlisted += job_group->no_nodelist_cpu_hours;
    }
}

void aggregate_add_window(UtilizationAggregate *aggregate, const SweptWindow *swept)
{
    const GPtrArray *job_groups = swept->window->job_groups;
    const bool is_fragmentation = aggregate->mode == UTILIZATION_MODE_FRAGMENTATION;
    AggregateRow *row;

    aggregate->window_count++;
    if (aggregate_has_nodes(aggregate))
        add_node_metrics(aggregate, swept);
    for (unsigned i = 0; i < job_groups->len && !is_fragmentation; i++) {
        JobGroup *job_group = job_groups->pdata[i];

        if (job_group->waits.job_count &&
            (row = get_job_row(aggregate, swept, &(JobOwner){ .job_group = job_group },
                               job_group->largest_arch)))
            wait_histogram_merge(&row->waits, &job_group->waits);
    }
    for (unsigned i = 0; i < swept->window->spread_jobs->len && is_fragmentation; i++) {
        const JobOwner *owner = &g_array_index(swept->window->spread_jobs, JobOwner, i);

        if ((row = get_job_row(aggregate, swept, owner, owner->job_group->largest_arch)))
            row->metrics.jobs_spread++;
    }
    for (unsigned i = 0; i < swept->sweep->attributions->len && is_fragmentation; i++) {
        const StrandedAttribution *attribution =
            &g_array_index(swept->sweep->attributions, StrandedAttribution, i);

        if (!(row = get_job_row(aggregate, swept, &attribution->owner, attribution->arch)))
            continue;
        row->metrics.attributed_cpus += attribution->cpu_hours;
        row->metrics.attributed_gpus += attribution->gpu_hours;
        row->metrics.attributed_estimated += attribution->estimated_cpu_hours;
    }
}

static void add_known_value(double *sum, double part)
{
    if (!isnan(part))
        *sum = isnan(*sum) ? part : *sum + part;
}

/* Returns the dimensions of the summary for `aggregate`. The caller frees them. */
static char *format_summary_dimensions(const UtilizationAggregate *aggregate, bool adds_unlisted)
{
    GString *by = g_string_new(adds_unlisted ? "cluster,arch" : "cluster");

    for (unsigned i = 0; i < aggregate->dimension_count; i++)
        if (aggregate->by[i] != BY_CLUSTER)
            g_string_append_printf(by, ",%s", dimension_names[aggregate->by[i]]);
    return g_string_free(by, false);
}

static ResultTable *fetch_summary(const QuerySpec *spec, const char *by, GError **error)
{
#define LIST_ITEM(name) "," #name
    g_autoptr(SummarySpec) summary = summary_new(by, &job_measures, error);
    g_autofree char *columns = g_strconcat(by, SUMMARY_METRICS(LIST_ITEM), NULL);

    return summary &&
                   projection_select_columns(summary->projection, columns, NULL, FORMAT_CSV, error)
               ? summary_fetch(summary, spec, error)
               : NULL;
}

static void add_summary_rows(const UtilizationAggregate *aggregate, const ResultTable *rows,
                             bool adds_unlisted)
{
    for (ResultRow summary_row = { rows, 0 }; summary_row.index < rows->row_count;
         summary_row.index++) {
        GroupKey key = {};

        if (!(result_row_get_number(summary_row, "cpu_hours") > 0))
            continue;
        for (unsigned i = 0; i < aggregate->dimension_count; i++)
            key.values[aggregate->by[i]] =
                g_intern_string(result_row_get_text(summary_row, aggregate->key_columns[i]->name));

        UtilizationMetrics *metrics = &find_or_add_row(aggregate, key)->metrics;
#define ADD_FROM_SUMMARY(name)                                                                     \
    add_known_value(&metrics->name, result_row_get_number(summary_row, #name));
        SUMMARY_METRICS(ADD_FROM_SUMMARY)
        if (adds_unlisted && result_row_has_value(summary_row, "arch", "unknown"))
            metrics->unlisted += result_row_get_number(summary_row, "cpu_hours");
    }
}

bool aggregate_add_summaries(const GPtrArray *aggregates, const QuerySpec *spec, bool adds_unlisted,
                             GError **error)
{
    g_autoptr(GHashTable) summaries =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)result_table_unref);

    for (unsigned i = 0; i < aggregates->len; i++) {
        g_autofree char *by = format_summary_dimensions(aggregates->pdata[i], adds_unlisted);
        ResultTable *rows = g_hash_table_lookup(summaries, by);

        if (!rows) {
            if (!(rows = fetch_summary(spec, by, error)))
                return false;
            g_hash_table_insert(summaries, g_steal_pointer(&by), rows);
        }
        add_summary_rows(aggregates->pdata[i], rows, adds_unlisted);
    }
    return true;
}

const AggregateRow *aggregate_get_total_row(const UtilizationAggregate *aggregate)
{
    return g_hash_table_lookup(aggregate->row_set, &(GroupKey){});
}

void aggregate_finalize(UtilizationAggregate *aggregate, const UtilizationAggregate *total)
{
    for (unsigned i = 0; i < aggregate->rows->len; i++) {
        AggregateRow *row = aggregate->rows->pdata[i];

        row->metrics.jobs_waited = (double)row->waits.job_count;
        row->metrics.wait_s_median = wait_histogram_get_percentile(&row->waits, 0.5);
        row->metrics.wait_s_p95 = wait_histogram_get_percentile(&row->waits, 0.95);
        metrics_finalize(&row->metrics, &aggregate_get_total_row(total)->metrics);
    }
}
