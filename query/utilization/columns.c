#include "query/utilization/columns.h"

#include "query/utilization/aggregate.h"
#include "query/utilization/cell_format.h"
#include "query/utilization/overlaps.h"

#include <math.h>

/* Every column but the dimensions and `overlap_column` is the first member of a MetricColumn. */
typedef struct {
    ColumnDefinition column;
    size_t offset; /* of its value in UtilizationMetrics */
} MetricColumn;

#define CAPACITY_BREAKDOWN(name)                                                                   \
    name "_capacity," name "_down," name "_reserved," name "_idle," name "_stranded," name         \
         "_other," name

const char utilization_cpu_columns[] =
    CAPACITY_BREAKDOWN("cpu_hours") ",cpu_utilization,estimated,wait_s_median,wait_s_p95";
const char utilization_memory_columns[] = CAPACITY_BREAKDOWN("mem_gib_hours") ",mem_utilization";
const char utilization_gpu_columns[] = CAPACITY_BREAKDOWN("gpu_hours") ",gpu_utilization";
const char fragmentation_node_columns[] =
    "cpu_hours_capacity,cpu_hours_stranded,gpu_hours_stranded,cpu_hours_scattered,"
    "cpu_hours_empty_nodes,scattered_share,largest_job_cpus,estimated";
const char fragmentation_job_columns[] =
    "node_hours,node_hours_needed,node_hours_excess,excess_share,jobs_spread,"
    "cpu_hours_stranded_by,cpu_hours_stranded_by_estimated,gpu_hours_stranded_by";

/* clang-format off */
#define METRIC(name, heading, unit, member, comment) { { name, heading, unit, NULL, comment, NULL }, offsetof(UtilizationMetrics, member) }
#define CAPACITY(name, resource, unit, description) METRIC(name "_capacity", "Capacity\n" unit, UNIT_AMOUNT, capacity[resource], \
      description " of capacity: down + reserved + idle + stranded + other + allocated - overcommitted.")
#define DOWN(name, resource) METRIC(name "_down", "Down", UNIT_AMOUNT, down[resource], \
      "Free on nodes that were down, drained, powered down or in maintenance. If unknown, it counts as idle.")
#define RESERVED(name, resource) METRIC(name "_reserved", "Reserved", UNIT_AMOUNT, reserved[resource], \
      "Reserved and not used by any job. If unknown, it counts as idle.")
#define IDLE(name, resource) METRIC(name "_idle", "Idle", UNIT_AMOUNT, idle[resource], "Free, and usable by a job.")
#define STRANDED(name, resource, heading, comment) METRIC(name "_stranded", heading, UNIT_AMOUNT, stranded[resource], comment)
#define OTHER(name, resource) METRIC(name "_other", "Other\njobs", UNIT_AMOUNT, other[resource], \
      "Allocated on these nodes to jobs of other partitions, and to jobs that the filters exclude.")
#define ALLOCATED(name) METRIC(#name, "Allocated", UNIT_AMOUNT, name, "Allocated to the row's jobs, as in the summary.")
#define OVERCOMMITTED(name, resource) METRIC(name "_overcommitted", "Over-\ncommitted", UNIT_AMOUNT, overcommitted[resource], \
      "Allocated beyond the capacity, as on oversubscribed nodes.")
#define BUCKET(name, heading, comment) METRIC(#name, heading, UNIT_AMOUNT, name, comment)

#define CPUS_STRANDED(heading) STRANDED("cpu_hours", CPUS, heading, "Free CPUs on nodes without enough free memory for them."), \
    METRIC("cpu_hours_stranded_estimated", "Of which\nestimated", UNIT_AMOUNT, stranded_estimated, \
      "The part of cpu_hours_stranded that assumes an even split of a job over its nodes.")
#define GPUS_STRANDED(heading) STRANDED("gpu_hours", GPUS, heading, "Free GPUs on nodes without a free core, or without the memory for one.")

static const char utilization_comment[] = "(allocated + other - overcommitted) / capacity.";

static const MetricColumn capacity_metrics[] = {
    CAPACITY("cpu_hours", CPUS, "CPU hours", "CPU hours"), DOWN("cpu_hours", CPUS),
    METRIC("cpu_hours_down_planned", "Of which\nplanned", UNIT_AMOUNT, down_planned, "The part of cpu_hours_down that sreport calls PLND Down."),
    RESERVED("cpu_hours", CPUS), IDLE("cpu_hours", CPUS), CPUS_STRANDED("Stranded"), OTHER("cpu_hours", CPUS), ALLOCATED(cpu_hours),
    BUCKET(cpu_hours_used, "Used", "The part of cpu_hours that was used."),
    BUCKET(cpu_hours_smt, "SMT", "The part that was idle second threads of busy cores."),
    BUCKET(cpu_hours_wasted, "Wasted", "The part that was measured and idle."),
    BUCKET(cpu_hours_unmeasured, "Unmeasured", "The part that accounting did not measure."),
    OVERCOMMITTED("cpu_hours", CPUS),
    METRIC("cpu_utilization", "Utilization", UNIT_RATIO, utilization[CPUS], utilization_comment),

    CAPACITY("mem_gib_hours", MEMORY, "GiB hours", "Memory GiB hours"), DOWN("mem_gib_hours", MEMORY), RESERVED("mem_gib_hours", MEMORY),
    IDLE("mem_gib_hours", MEMORY), STRANDED("mem_gib_hours", MEMORY, "Stranded", "Free memory on nodes without a free CPU."),
    OTHER("mem_gib_hours", MEMORY), ALLOCATED(mem_gib_hours),
    BUCKET(mem_gib_hours_used, "Used", "The part of mem_gib_hours up to each job's peak."),
    BUCKET(mem_gib_hours_wasted, "Wasted", "The part above each job's peak."),
    METRIC("mem_gib_hours_unmeasured", "Unmeasured", UNIT_AMOUNT, mem_gib_hours_unmeasured,
      "The part without a reliable peak measurement."),
    OVERCOMMITTED("mem_gib_hours", MEMORY),
    METRIC("mem_utilization", "Utilization", UNIT_RATIO, utilization[MEMORY], utilization_comment),

    CAPACITY("gpu_hours", GPUS, "GPU hours", "GPU hours"), DOWN("gpu_hours", GPUS), RESERVED("gpu_hours", GPUS), IDLE("gpu_hours", GPUS),
    GPUS_STRANDED("Stranded"), OTHER("gpu_hours", GPUS), ALLOCATED(gpu_hours),
    OVERCOMMITTED("gpu_hours", GPUS),
    METRIC("gpu_utilization", "Utilization", UNIT_RATIO, utilization[GPUS], utilization_comment),

    METRIC("jobs_waited", "Jobs\nthat ran", UNIT_COUNT, jobs_waited, "Jobs that ran, ended in the period, and whose wait is known."),
    METRIC("wait_s_median", "Median\nwait", UNIT_SECONDS, wait_s_median, "The median wait time of those jobs."),
    METRIC("wait_s_p95", "95th percentile\nwait", UNIT_SECONDS, wait_s_p95, "The 95th percentile of their wait times."),
};

/* These come last, so that the other columns keep their positions in CSV. */
static const MetricColumn appended_capacity_metrics[] = {
    METRIC("cpu_hours_absent", "Absent\nCPU hours", UNIT_AMOUNT, absent,
      "CPU hours of future nodes, and of cloud nodes while powered down. Capacity excludes them."),
};

static const MetricColumn job_fragmentation_metrics[] = {
    METRIC("node_hours", "Node\nhours", UNIT_AMOUNT, node_hours, "Nodes times hours. A shared node counts for each of its jobs."),
    METRIC("node_hours_needed", "Needed", UNIT_AMOUNT, node_hours_needed, "Node hours if each job had the minimum number of nodes that it fits."),
    METRIC("node_hours_excess", "Excess", UNIT_AMOUNT, node_hours_excess, "node_hours - node_hours_needed."),
    METRIC("excess_share", "Excess\nshare", UNIT_RATIO, excess_share, "node_hours_excess / node_hours."),
    METRIC("jobs_spread", "Fragmented\njobs", UNIT_COUNT, jobs_spread, "Jobs that ended in the period, and had more nodes than they needed."),
    METRIC("cpu_hours_stranded_by", "CPU hours\nstranded", UNIT_AMOUNT, attributed_cpus,
      "CPU hours that these jobs stranded, by allocating a larger fraction of a node's memory than of its CPUs."),
    METRIC("cpu_hours_stranded_by_estimated", "Of which\nestimated", UNIT_AMOUNT, attributed_estimated,
      "The part of cpu_hours_stranded_by that assumes an even split of a job over its nodes."),
    METRIC("gpu_hours_stranded_by", "GPU hours\nstranded", UNIT_AMOUNT, attributed_gpus,
      "GPU hours that these jobs stranded, by allocating a larger fraction of a node's CPUs or memory than of its GPUs."),
};

static const MetricColumn node_fragmentation_metrics[] = {
    METRIC("cpu_hours_capacity", "Capacity\nCPU hours", UNIT_AMOUNT, capacity[CPUS], "The capacity of the nodes in CPU hours."),
    CPUS_STRANDED("Stranded\nCPU hours"), GPUS_STRANDED("Stranded\nGPU hours"), IDLE("cpu_hours", CPUS),
    METRIC("cpu_hours_scattered", "Idle on\nused nodes", UNIT_AMOUNT, scattered, "The part of cpu_hours_idle that was scattered over partly allocated nodes."),
    METRIC("cpu_hours_empty_nodes", "Idle on\nempty nodes", UNIT_AMOUNT, on_empty_nodes, "The part that was on nodes without any job."),
    METRIC("scattered_share", "Scattered\nshare", UNIT_RATIO, scattered_share, "cpu_hours_scattered / cpu_hours_idle."),
    METRIC("largest_job_cpus", "Largest\njob, CPUs", UNIT_AMOUNT, largest_job_cpus,
      "The largest job that could have started, as a mean over time: on all the empty nodes of one architecture in one partition, or on one partly allocated node."),
};

static const MetricColumn coverage_metrics[] = {
    METRIC("estimated", "Estimate", UNIT_FLAG, is_estimated,
      "Whether stranded and idle hours assume an even split of a job over its nodes, or include nodes that count only while jobs ran on them."),
    METRIC("since_time", "Since", UNIT_TIME, since, "The start of the interval that the capacity refers to."),
    METRIC("until_time", "Until", UNIT_TIME, until, "The end of that interval."),
};

static const ColumnDefinition overlap_column = { "shares_nodes_with", "Shares\nnodes with", UNIT_TEXT, NULL,
                                   "Other partitions that contain some of these nodes. Their rows overlap with this one.", NULL };
/* clang-format on */

static void add_metric_columns(GPtrArray *available, const MetricColumn *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(available, (void *)&columns[i].column);
}

Projection *utilization_columns_new_projection(const UtilizationAggregate *aggregate)
{
    const UtilizationMode mode = aggregate->mode;
    GPtrArray *available = g_ptr_array_new();

    for (unsigned i = 0; i < aggregate->dimension_count; i++)
        g_ptr_array_add(available, (void *)aggregate->key_columns[i]);
    if (mode == UTILIZATION_MODE_CAPACITY)
        add_metric_columns(available, capacity_metrics, G_N_ELEMENTS(capacity_metrics));
    else
        add_metric_columns(available, job_fragmentation_metrics,
                           G_N_ELEMENTS(job_fragmentation_metrics));
    if (aggregate_has_nodes(aggregate) && mode == UTILIZATION_MODE_FRAGMENTATION)
        add_metric_columns(available, node_fragmentation_metrics,
                           G_N_ELEMENTS(node_fragmentation_metrics));
    if (aggregate_has_nodes(aggregate))
        add_metric_columns(available, coverage_metrics, G_N_ELEMENTS(coverage_metrics));
    if (aggregate_has_nodes(aggregate) && aggregate_has_dimension(aggregate, BY_PARTITION))
        g_ptr_array_add(available, (void *)&overlap_column);
    if (mode == UTILIZATION_MODE_CAPACITY)
        add_metric_columns(available, appended_capacity_metrics,
                           G_N_ELEMENTS(appended_capacity_metrics));

    Projection *projection = projection_new(available);
    projection->key_count = (int)aggregate->dimension_count;
    return projection;
}

typedef struct {
    const UtilizationAggregate *aggregate;
    const AggregateRow *total_row;
    GTimeZone *zone;
} CellSource;

static char *format_cell(const void *data, int row_index, const ColumnDefinition *column,
                         ColumnUnit unit)
{
    const CellSource *source = data;
    const UtilizationAggregate *aggregate = source->aggregate;
    const AggregateRow *row =
        row_index == RESULT_TOTAL_ROW ? source->total_row : aggregate->rows->pdata[row_index];

    for (unsigned i = 0; i < aggregate->dimension_count; i++) {
        const char *key = row->key.values[aggregate->by[i]];

        if (column == aggregate->key_columns[i])
            return key && *key ? g_strdup(key) : NULL;
    }
    if (column == &overlap_column)
        return overlaps_join_lists(row->overlap_lists);

    const double value =
        G_STRUCT_MEMBER(double, &row->metrics, ((const MetricColumn *)column)->offset);
    if (isnan(value))
        return NULL;
    if (unit == UNIT_FLAG)
        return g_strdup(value != 0 ? "t" : "f");
    if (unit == UNIT_TIME)
        return g_strdup(cell_format_timestamp((int64_t)value, source->zone).text);
    return g_strdup(value == 0 ? "0" : cell_format_double(value).text); /* prints -0 as 0 */
}

ResultTable *utilization_columns_build_table(const Projection *projection,
                                             const UtilizationAggregate *aggregate,
                                             const AggregateRow *total_row, int max_rows,
                                             GTimeZone *zone)
{
    return projection_build_table(projection, format_cell,
                                  &(CellSource){ aggregate, total_row, zone },
                                  (int)aggregate->rows->len, aggregate->rows->len > 0, max_rows);
}
