#include "query/utilization/topology.h"

#include "base/containers.h"
#include "base/embed.h"
#include "base/hostlist.h"
#include "model/mig.h"

/* The first two columns of each query are the period in which a row is valid. */
static const char nodes_sql[] = {
#embed "topology_nodes.sql" suffix(, 0)
};
static const char partitions_sql[] = {
#embed "topology_partitions.sql" suffix(, 0)
};
static const char resizes_sql[] = {
#embed "topology_resizes.sql" suffix(, 0)
};
static const char outages_sql[] = {
#embed "topology_outages.sql" suffix(, 0)
};
static_assert(OCCUPANCY_DOWN == 1 && OCCUPANCY_PLANNED_DOWN == 2 && OCCUPANCY_RESERVED == 3 &&
              OCCUPANCY_DRAINED_TRES == 5 && OCCUPANCY_ABSENT == 6);

static void clear_node_group(void *node_group)
{
    g_array_unref(((NodeGroup *)node_group)->pools);
}

ClusterTopology *topology_new(void)
{
    ClusterTopology *topology = g_new0(ClusterTopology, 1);

    topology->nodes = g_array_new(false, false, sizeof(TopologyNode));
    topology->node_groups = g_array_new(false, false, sizeof(NodeGroup));
    topology->pools = g_array_new(false, false, sizeof(NodePool));
    topology->outages = g_array_new(false, false, sizeof(NodeOutage));
    topology->node_indexes = g_hash_table_new(g_str_hash, g_str_equal);
    g_array_set_clear_func(topology->node_groups, clear_node_group);
    return topology;
}

void topology_free(ClusterTopology *topology)
{
    g_array_unref(topology->nodes);
    g_array_unref(topology->node_groups);
    g_array_unref(topology->pools);
    g_array_unref(topology->outages);
    g_hash_table_unref(topology->node_indexes);
    PQclear(topology->node_rows);
    PQclear(topology->partition_rows);
    PQclear(topology->outage_rows);
    PQclear(topology->resize_rows);
    g_free(topology);
}

static Period get_row_period(const PGresult *rows, int row)
{
    return (Period){ db_get_integer(rows, row, 0), db_get_integer(rows, row, 1) };
}

static bool read_event_period(PGconn *conn, const LoadedIntervals *loaded, Period *period,
                              GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql,
               "SELECT * FROM eff_store.get_event_period(%s, nullif(%s, 0), nullif(%s, 0))"
               " WHERE since_time IS NOT NULL",
               sql_bind_text(sql, loaded->cluster),
               sql_bind_integer(sql, loaded->polled_period.since),
               sql_bind_integer(sql, loaded->polled_period.until));

    g_autoptr(PGresult) rows = db_run_query(conn, sql, error);
    if (rows && PQntuples(rows))
        *period = get_row_period(rows, 0);
    return rows != NULL;
}

/* Parses TRES such as `cpu=2,mem=4G,gres/gpu:a100=1,gres/gpu=1`. The untyped GPU count includes the
 * typed ones. */
static void parse_tres(Span tres, NodeOutage *outage)
{
    int64_t *amount = outage->amount;
    int64_t gpus = 0, typed_gpus = 0;

    while (tres.length) {
        Span value = span_consume_field(&tres, ',');
        Span name = span_consume_field(&value, '=');
        int64_t number;

        if (span_equals_string(name, "mem") && parse_scaled_number(value, 1024, MIB, &number))
            amount[MEMORY] = number;
        else if (!parse_number(value, &number) || number > INT32_MAX)
            continue;
        else if (span_equals_string(name, "cpu"))
            amount[CPUS] = number;
        else if (span_equals_string(name, "gres/gpu"))
            gpus = number;
        else if (span_consume_prefix(&name, "gres/gpu:") && number <= INT32_MAX - typed_gpus) {
            typed_gpus += number;
            amount[GPUS] += number * convert_to_gpu_units(mig_get_fraction(name));
        }
    }
    outage->untyped_gpus = MAX(gpus - typed_gpus, 0);
}

/* Runs one of the four queries above. `events_until` is UNKNOWN for all but outages_sql. */
static PGresult *query_history(PGconn *conn, const char *query, const char *cluster, Period period,
                               int64_t events_until, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", query);
    sql_bind_text(sql, cluster);
    sql_bind_integer(sql, period.since);
    sql_bind_integer(sql, period.until);
    if (is_known(events_until))
        sql_bind_integer(sql, events_until);
    return db_run_query(conn, sql, error);
}

ClusterTopology *topology_read_inventory(PGconn *conn, const char *cluster, Period period,
                                         GError **error)
{
    g_autoptr(ClusterTopology) topology = topology_new();

    if (!(topology->node_rows = query_history(conn, nodes_sql, cluster, period, UNKNOWN, error)) ||
        !(topology->partition_rows =
              query_history(conn, partitions_sql, cluster, period, UNKNOWN, error)))
        return NULL;
    return g_steal_pointer(&topology);
}

ClusterTopology *topology_read(PGconn *conn, const LoadedIntervals *loaded, Period period,
                               GError **error)
{
    const char *cluster = loaded->cluster;
    g_autoptr(ClusterTopology) topology = topology_read_inventory(conn, cluster, period, error);

    if (!topology || !read_event_period(conn, loaded, &topology->event_period, error) ||
        !(topology->outage_rows = query_history(conn, outages_sql, cluster, period,
                                                topology->event_period.until, error)) ||
        !(topology->resize_rows =
              query_history(conn, resizes_sql, cluster, period, UNKNOWN, error)))
        return NULL;

    const PGresult *rows = topology->outage_rows;
    for (int row = 0; row < PQntuples(rows); row++) {
        NodeOutage outage = { .period = get_row_period(rows, row),
                              .occupancy = (OccupancyType)db_get_integer(rows, row, 3),
                              .nodelist = db_get_text(rows, row, 2),
                              .reservation = db_get_text(rows, row, 5) };

        parse_tres(span_from_string(db_get_text(rows, row, 4)), &outage);
        if (!outage.nodelist || is_known(hostlist_count_hosts(span_from_string(outage.nodelist))))
            g_array_append_val(topology->outages, outage);
    }
    return g_steal_pointer(&topology);
}

double topology_get_resized_cpu_hours(const ClusterTopology *topology, Period period)
{
    const PGresult *rows = topology->resize_rows;
    double cpu_s = 0;

    for (int row = 0; row < PQntuples(rows); row++)
        cpu_s += (double)db_get_integer(rows, row, 2) *
                 (double)period_get_length_s(period_intersect(period, get_row_period(rows, row)));
    return cpu_s / HOUR_S;
}

/* Converts a cell with a number of GPUs. Returns 0 for NULL. */
static int64_t get_gpu_units(const PGresult *rows, int row, int column)
{
    return convert_to_gpu_units(g_ascii_strtod(PQgetvalue(rows, row, column), NULL));
}

/* Returns whether `row` is valid at the start of `topology->valid_period`, and ends that period
 * when the row's validity next changes. */
static bool check_row_validity(ClusterTopology *topology, const PGresult *rows, int row)
{
    const Period period = get_row_period(rows, row);
    const int64_t time = topology->valid_period.since;

    if (period.until > time)
        topology->valid_period.until =
            MIN(topology->valid_period.until, period.since > time ? period.since : period.until);
    return period.since <= time && time < period.until;
}

static GArray *list_current_partitions(ClusterTopology *topology)
{
    const PGresult *rows = topology->partition_rows;
    GArray *partitions = ARRAY_NEW(PartitionDefinition);

    for (int row = 0; row < PQntuples(rows); row++) {
        if (!check_row_validity(topology, rows, row))
            continue;

        const PartitionDefinition partition = { g_intern_string(db_get_text(rows, row, 2)),
                                                span_from_string(db_get_text(rows, row, 3)),
                                                replace_unknown(db_get_integer(rows, row, 4), 1) };
        if (partition.nodelist.length && is_known(hostlist_count_hosts(partition.nodelist)))
            g_array_append_val(partitions, partition);
    }
    return partitions;
}

void topology_advance(ClusterTopology *topology, int64_t time)
{
    const PGresult *rows = topology->node_rows;

    if (time < topology->valid_period.until)
        return;
    topology->valid_period = (Period){ time, INT64_MAX };
    g_array_set_size(topology->nodes, 0);
    g_array_set_size(topology->node_groups, 0);
    g_array_set_size(topology->pools, 0);
    g_hash_table_remove_all(topology->node_indexes);

    const NodeGroup unlisted_group = { g_intern_static_string("unknown"), ARRAY_NEW(unsigned) };
    g_array_append_val(topology->node_groups, unlisted_group);
    g_array_append_vals(topology->nodes, &(TopologyNode){ .node_group = UNLISTED_INDEX }, 1);

    g_autoptr(GArray) partitions = list_current_partitions(topology);
    g_autoptr(GArray) assignments =
        g_array_append_vals(ARRAY_NEW(NodeAssignment), &(NodeAssignment){}, 1);
    for (int row = 0; row < PQntuples(rows); row++) {
        if (!check_row_validity(topology, rows, row))
            continue;

        const char *name = db_get_text(rows, row, 2);
        const NodeAssignment assignment = { name,
                                            .arch = g_intern_string(db_get_text(rows, row, 3)) };
        const TopologyNode node = {
            .size = { replace_unknown(db_get_integer(rows, row, 4), 0),
                      replace_unknown(db_get_integer(rows, row, 5), 0),
                      get_gpu_units(rows, row, 6) },
            .cpus_per_core = MAX(db_get_integer(rows, row, 7), 1),
            .is_mem_scheduled = db_get_integer(rows, row, 8),
            .has_unaccounted_gpus = db_get_integer(rows, row, 9),
            .slice_units = get_gpu_units(rows, row, 10) % UNITS_PER_GPU,
            .features = db_get_text(rows, row, 11),
            .gpu_type = db_get_text(rows, row, 12),
        };
        if (node.size[CPUS])
            g_hash_table_insert(topology->node_indexes, (void *)name,
                                GUINT_TO_POINTER(topology->nodes->len));
        g_array_append_val(topology->nodes, node);
        g_array_append_val(assignments, assignment);
    }
    node_groups_assign_nodes(assignments, partitions, topology->pools, topology->node_groups);
    for (unsigned i = UNLISTED_INDEX + 1; i < assignments->len; i++) {
        TopologyNode *node = &g_array_index(topology->nodes, TopologyNode, i);

        node->node_group = g_array_index(assignments, NodeAssignment, i).node_group;
        node->jobs_per_cpu = g_array_index(assignments, NodeAssignment, i).jobs_per_cpu;
    }
}

GPtrArray *topology_list_pool_groups(const ClusterTopology *topology)
{
    GPtrArray *pool_groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (unsigned pool = 0; pool < topology->pools->len; pool++)
        g_ptr_array_add(pool_groups, ARRAY_NEW(unsigned));
    for (unsigned i = 0; i < topology->node_groups->len; i++)
        FOR_EACH_ELEMENT (unsigned, pool, g_array_index(topology->node_groups, NodeGroup, i).pools)
            g_array_append_val(pool_groups->pdata[*pool], i);
    return pool_groups;
}
