#include "query/utilization/scan.h"

#include "query/utilization/overlaps.h"
#include "query/utilization/packed_runs.h"

/* What the windows of one batch borrow. Either member may be NULL. */
typedef struct {
    PGresult *days;
    GHashTable *matching_runs;
} RunBatch;

/* One window is filled while a second thread sweeps the one before it. The aggregates therefore get
 * the windows in chronological order, and their sums do not depend on timing. */
typedef struct {
    UtilizationScan *scan;
    const LoadedIntervals *loaded;
    QuerySpec spec; /* filtered to this cluster */
    RunBatch batch, previous_batch;
    SweepWindow *window;
    int64_t max_window_s; /* adapted to the sizes of the previous windows */

    /* The thread reads these members, so they change only while `sweep_thread` is NULL. */
    GThread *sweep_thread;
    ClusterTopology *topology;
    bool *is_pool_selected;
    GPtrArray *overlap_lists;
    SweepWindow *swept_window;
    GroupKey swept_key;
} ClusterScan;

static void clear_batch(RunBatch *batch)
{
    g_clear_pointer(&batch->days, PQclear);
    g_clear_pointer(&batch->matching_runs, g_hash_table_unref);
}

static void wait_for_sweep(ClusterScan *cluster)
{
    if (cluster->sweep_thread)
        g_thread_join(g_steal_pointer(&cluster->sweep_thread));
}

static void clear_cluster_scan(ClusterScan *cluster)
{
    wait_for_sweep(cluster);
    clear_batch(&cluster->batch);
    clear_batch(&cluster->previous_batch);
    g_clear_pointer(&cluster->window, window_free);
    g_clear_pointer(&cluster->swept_window, window_free);
    g_clear_pointer(&cluster->topology, topology_free);
    g_clear_pointer(&cluster->overlap_lists, g_ptr_array_unref);
    g_free(cluster->is_pool_selected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterScan, clear_cluster_scan)

bool scan_has_job_filters(const Filters *filters)
{
    for (FilterId id = 0; id < FILTER_COUNT; id++)
        if (filters->lists[id] && id != FILTER_CLUSTER && id != FILTER_PARTITION &&
            id != FILTER_ARCH)
            return true;
    return filters->min_hours > 0 || filters->with_gpus || filters->without_gpus;
}

static void add_matching_run(const char *const *values, void *matching_runs)
{
    g_hash_table_add(matching_runs,
                     make_run_key(values[0] ? g_ascii_strtoll(values[0], NULL, 10) : UNKNOWN,
                                  g_ascii_strtoll(values[1], NULL, 10)));
}

static bool fetch_matching_runs(const QuerySpec *spec, Period batch, GHashTable *matching_runs,
                                GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(
        sql,
        "SELECT coalesce(j.job_id_raw, j.composite_id), j.run_from FROM eff_store.job_detail j");
    filters_append_where(sql, &spec->filters, spec->session,
                         (Period){ batch.since, batch.until + 1 });
    return db_stream_rows(spec->session->conn, sql, add_matching_run, matching_runs, error);
}

/* Sets the day, week, month and year of `time` in `key`. Returns the time at which the first of
 * those that an aggregate groups by changes. */
static int64_t set_time_keys(const UtilizationScan *scan, int64_t time, GroupKey *key)
{
    GTimeZone *zone = scan->spec->session->zone;
    const int64_t day = day_from_time(zone, time);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(day * DAY_S);
    const struct {
        GroupDimension by;
        const char *format;
        int64_t next_day;
    } times[] = {
        { BY_DAY, "%F", day + 1 },
        { BY_WEEK, "%G-W%V", day + 8 - g_date_time_get_day_of_week(date) },
        { BY_MONTH, "%Y-%m", month_get_first_day(day, 1) },
        { BY_YEAR, "%Y", month_get_first_day(day, 13 - g_date_time_get_month(date)) },
    };
    int64_t until = INT64_MAX;

    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autofree char *name = g_date_time_format(date, times[i].format);

        key->values[times[i].by] = g_intern_string(name);
        for (unsigned aggregate = 0; aggregate < scan->aggregates->len; aggregate++)
            if (aggregate_has_dimension(scan->aggregates->pdata[aggregate], times[i].by))
                until = MIN(until, day_get_start_time(zone, times[i].next_day));
    }
    return until;
}

static bool has_fragmentation(const UtilizationScan *scan)
{
    for (unsigned i = 0; i < scan->aggregates->len; i++)
        if (((const UtilizationAggregate *)scan->aggregates->pdata[i])->mode ==
            UTILIZATION_MODE_FRAGMENTATION)
            return true;
    return false;
}

static void *sweep_and_aggregate(void *data)
{
    const ClusterScan *cluster = data;
    const UtilizationScan *scan = cluster->scan;
    g_autoptr(SweepResult) sweep = sweep_process_window(
        cluster->swept_window, has_fragmentation(scan) ? cluster->is_pool_selected : NULL);
    const SweptWindow swept = { &cluster->spec.filters, cluster->loaded, cluster->swept_key,
                                cluster->swept_window,  sweep,           cluster->is_pool_selected,
                                cluster->overlap_lists };

    for (unsigned i = 0; i < scan->aggregates->len; i++)
        aggregate_add_window(scan->aggregates->pdata[i], &swept);
    return NULL;
}

/* Passes `cluster->window` to the thread, and replaces it with the other window. */
static void start_sweep(ClusterScan *cluster, GroupKey key)
{
    SweepWindow *filled_window = cluster->window;

    wait_for_sweep(cluster);
    clear_batch(&cluster->previous_batch);
    cluster->window = cluster->swept_window;
    cluster->swept_window = filled_window;
    cluster->swept_key = key;
    cluster->sweep_thread = g_thread_new("sweep", sweep_and_aggregate, cluster);
}

static void advance_topology(ClusterScan *cluster, int64_t time)
{
    ClusterTopology *topology = cluster->topology;

    if (time < topology->valid_period.until)
        return;
    wait_for_sweep(cluster);
    topology_advance(topology, time);
    g_clear_pointer(&cluster->overlap_lists, g_ptr_array_unref);
    cluster->overlap_lists = overlaps_list_for_pools(topology);
    /* The extra element keeps the array from being NULL. */
    cluster->is_pool_selected = g_renew(bool, cluster->is_pool_selected, topology->pools->len + 1);
    for (unsigned i = 0; i < topology->pools->len; i++)
        cluster->is_pool_selected[i] = aggregate_is_pool_selected(
            &cluster->spec.filters, g_array_index(topology->pools, NodePool, i));
}

/* Replaces `cluster->batch` with the runs of `period`. */
static bool fetch_batch(ClusterScan *cluster, Period period, GError **error)
{
    RunBatch *batch = &cluster->batch;

    cluster->previous_batch = *batch;
    *batch = (RunBatch){};
    if (cluster->scan->detail == SCAN_OUTAGES)
        return true;
    if (scan_has_job_filters(&cluster->spec.filters))
        batch->matching_runs = g_hash_table_new(NULL, NULL);
    batch->days = packed_runs_fetch(cluster->spec.session, cluster->loaded->cluster, period, error);
    return batch->days &&
           (!batch->matching_runs ||
            fetch_matching_runs(&cluster->spec, period, batch->matching_runs, error));
}

static bool scan_batch(ClusterScan *cluster, Period batch, bool includes_end, GError **error)
{
    if (!fetch_batch(cluster, batch, error))
        return false;
    for (int64_t time = batch.since, until; time < batch.until; time = until) {
        GroupKey key = { .values[BY_CLUSTER] = cluster->loaded->cluster };

        advance_topology(cluster, time);
        until = set_time_keys(cluster->scan, time, &key);
        until = MIN(until, time + cluster->max_window_s);
        until = MIN(until, MIN(batch.until, cluster->topology->valid_period.until));
        window_reset(cluster->window, (Period){ time, until }, includes_end && until == batch.until,
                     cluster->batch.matching_runs);
        if (cluster->batch.days && !packed_runs_fill_window(cluster->batch.days, cluster->window)) {
            cluster->max_window_s = (until - time) / 2;
            until = time;
            continue;
        }
        if (!window_exceeds_limit(cluster->window, 3))
            cluster->max_window_s = MIN(2 * cluster->max_window_s, MAX_WINDOW_S);
        start_sweep(cluster, key);
    }
    return true;
}

/* Adds the job summaries of `interval`. A bound that excludes no job is widened to the requested
 * period, because whole days are summed fastest. */
static bool add_summaries(const ClusterScan *cluster, Period interval, GError **error)
{
    const Period requested = cluster->spec.period, job_period = cluster->loaded->job_period;
    QuerySpec spec = cluster->spec;

    spec.period = (Period){ interval.since <= job_period.since ? MAX(requested.since, MIN_TIME)
                                                               : interval.since,
                            interval.until >= job_period.until ? requested.until : interval.until };
    return aggregate_add_summaries(cluster->scan->aggregates, &spec,
                                   cluster->scan->detail == SCAN_OUTAGES, error);
}

static bool scan_interval(ClusterScan *cluster, Period interval, GError **error)
{
    Period *covered = &cluster->scan->covered;
    /* The last job of a dump ends exactly at the end of the interval, and must be counted. */
    const bool includes_end = interval.until < cluster->spec.period.until;

    *covered = period_get_length_s(*covered) ? (Period){ MIN(covered->since, interval.since),
                                                         MAX(covered->until, interval.until) }
                                             : interval;
    for (int64_t time = interval.since; time < interval.until; time += RUN_BATCH_S) {
        const Period batch = { time, MIN(time + RUN_BATCH_S, interval.until) };

        if (!scan_batch(cluster, batch, includes_end && batch.until == interval.until, error))
            return false;
    }
    wait_for_sweep(cluster);
    return add_summaries(cluster, interval, error);
}

static SweepWindow *create_window(const ClusterScan *cluster)
{
    SweepWindow *window = window_new(cluster->topology);

    window->computes_demand = cluster->scan->computes_demand;
    window->skips_job_events = cluster->scan->detail != SCAN_FULL;
    return window;
}

static bool scan_cluster(UtilizationScan *scan, const LoadedIntervals *loaded, GError **error)
{
    const Period requested = scan->spec->period;
    char *only_cluster[] = { (char *)loaded->cluster, NULL };
    g_auto(ClusterScan) cluster = { scan, loaded, *scan->spec, .max_window_s = MAX_WINDOW_S };
    int64_t uncovered_s = period_get_length_s(period_intersect(loaded->job_period, requested));

    if (!(cluster.topology = topology_read(scan->spec->session->conn, loaded, requested, error)))
        return false;
    cluster.window = create_window(&cluster);
    cluster.swept_window = create_window(&cluster);
    cluster.spec.filters.lists[FILTER_CLUSTER] = only_cluster;
    for (unsigned i = 0; i < loaded->intervals->len; i++) {
        const Period interval =
            period_intersect(g_array_index(loaded->intervals, Period, i), requested);

        if (!period_get_length_s(interval))
            continue;
        if (!scan_interval(&cluster, interval, error))
            return false;
        uncovered_s -= period_get_length_s(period_intersect(interval, loaded->job_period));
    }
    scan->omits_jobs |= uncovered_s > 0;
    return true;
}

bool scan_process_clusters(UtilizationScan *scan, GError **error)
{
    g_autoptr(GArray) clusters = loaded_intervals_read(scan->spec, error);
    const UtilizationAggregate *total = scan->aggregates->pdata[0];

    for (unsigned i = 0; clusters && i < clusters->len; i++)
        if (!scan_cluster(scan, &g_array_index(clusters, LoadedIntervals, i), error))
            return false;
    if (aggregate_get_total_row(total))
        scan->raw_total = aggregate_get_total_row(total)->metrics;
    for (unsigned i = 0; clusters && i < scan->aggregates->len; i++) {
        UtilizationAggregate *aggregate = scan->aggregates->pdata[i];

        if (!aggregate->dimension_count)
            total = aggregate;
        aggregate_finalize(aggregate, total);
    }
    if (clusters && period_get_length_s(scan->covered))
        scan->covered_text = loaded_intervals_describe(clusters, scan->covered,
                                                       scan->spec->session->zone, &scan->has_gaps);
    return clusters != NULL;
}
