#include "query/wait/sampled_occupancy.h"

typedef enum {
    COLUMN_SINCE_TIME,
    COLUMN_UNTIL_TIME,
    COLUMN_NODE_CLASS,
    COLUMN_CPUS,
    COLUMN_MEM_BYTES,
    COLUMN_GPUS,
    COLUMN_IS_UNAVAILABLE,
    COLUMN_NODE_COUNT,
} SampleColumn;

/* A sample has no withheld amounts, so drained or reserved parts of a node count as free. */
static void add_sampled_nodes(WaitTimeline *timeline, const ClusterTopology *topology,
                              const bool *is_selected, const PGresult *samples, int row)
{
    const unsigned node = GPOINTER_TO_UINT(
        g_hash_table_lookup(topology->node_indexes, db_get_text(samples, row, COLUMN_NODE_CLASS)));
    const NodeOccupancy occupancy = {
        .allocated = { db_get_integer(samples, row, COLUMN_CPUS),
                       db_get_integer(samples, row, COLUMN_MEM_BYTES),
                       convert_to_gpu_units(
                           g_ascii_strtod(db_get_text(samples, row, COLUMN_GPUS), NULL)) },
        .is_unavailable = db_get_integer(samples, row, COLUMN_IS_UNAVAILABLE),
    };

    if (is_selected[node])
        timeline_add_nodes(timeline, &g_array_index(topology->nodes, TopologyNode, node),
                           &occupancy, db_get_integer(samples, row, COLUMN_NODE_COUNT));
}

/* Advances `timeline` over `period`, for which its nodes are the sample at `period.since`. */
static void apply_sample(WaitTimeline *timeline, Period period, const LoadedIntervals *loaded,
                         const ClusterTopology *topology)
{
    WaitPart remainder = WAIT_NOT_COVERED;

    timeline_skip(timeline, period.since, WAIT_NOT_SAMPLED);
    for (unsigned i = 0; i < loaded->intervals->len; i++) {
        const Period covered = g_array_index(loaded->intervals, Period, i);

        if (covered.since > period.since || covered.until <= period.since)
            continue;
        timeline_advance(timeline,
                         MIN(MIN(period.until, covered.until), topology->valid_period.until));
        if (covered.until > topology->valid_period.until)
            remainder = WAIT_NOT_SAMPLED;
    }
    timeline_skip(timeline, period.until, remainder);
    timeline_remove_all_nodes(timeline);
}

bool sampled_occupancy_classify_wait(WaitTimeline *timeline, const WaitingJob *job, PGconn *conn,
                                     const LoadedIntervals *loaded, const ClusterTopology *topology,
                                     GError **error)
{
    g_autofree bool *is_selected = waiting_job_select_nodes(job, topology);

    if (!is_selected) {
        timeline_skip(timeline, job->period.until,
                      job->reservation ? WAIT_NOT_SAMPLED : WAIT_NO_INVENTORY);
        return true;
    }

    g_autoptr(PGresult) samples = db_query_text(
        conn, error,
        "SELECT since_time, until_time, node_class, cpus, mem_bytes, gpus, is_unavailable::integer, node_count"
        " FROM eff_store.wait_occupancy WHERE job_key = $1::bigint ORDER BY since_time",
        job->job_key, NULL);
    if (!samples)
        return false;
    for (int row = 0; row < PQntuples(samples); row++) {
        const Period period = { db_get_integer(samples, row, COLUMN_SINCE_TIME),
                                db_get_integer(samples, row, COLUMN_UNTIL_TIME) };

        add_sampled_nodes(timeline, topology, is_selected, samples, row);
        if (row + 1 == PQntuples(samples) ||
            db_get_integer(samples, row + 1, COLUMN_SINCE_TIME) != period.since)
            apply_sample(timeline, period, loaded, topology);
    }
    timeline_skip(timeline, job->period.until, WAIT_NOT_SAMPLED);
    return true;
}
