#include "query/utilization/demand.h"

/* Memory is rounded to MiB for each CPU, and nodes of one architecture differ slightly. */
static constexpr double MEMORY_TOLERANCE = 1.01;

/* The inclusive upper bound of each class but the last. */
static const int64_t class_bounds[DEMAND_DIMENSION_COUNT][DEMAND_CLASS_COUNT - 1] = {
    [DEMAND_MEMORY] = { GIB, 2 * GIB, 4 * GIB, 8 * GIB, 16 * GIB, 32 * GIB },
    [DEMAND_WIDTH] = { 1, 4, 16, 64, 256, 1024 },
};

static void add_core_hours(DemandHistogram *demand, DemandDimension dimension, double value,
                           bool exceeds_node, double core_hours)
{
    int index = 0;

    while (index < DEMAND_CLASS_COUNT - 1 && value > (double)class_bounds[dimension][index])
        index++;
    demand->classes[dimension][index].core_hours += core_hours;
    demand->classes[dimension][index].exceeding_core_hours += exceeds_node ? core_hours : 0;
}

void demand_add_allocation(DemandHistogram *demand, const AllocationRun *run,
                           const TopologyNode *node, double cpu_hours)
{
    if (node->size[CPUS] <= 0 || run->cpus <= 0)
        return;

    const double cpus_per_core = (double)MAX(node->cpus_per_core, 1);
    const double core_hours = cpu_hours / cpus_per_core;
    const double bytes_per_cpu = (double)run->mem_bytes / (double)run->cpus;
    const double node_bytes_per_cpu = (double)node->size[MEMORY] / (double)node->size[CPUS];

    add_core_hours(demand, DEMAND_WIDTH, (double)run->cpus / cpus_per_core,
                   run->cpus > node->size[CPUS], core_hours);
    if (run->mem_bytes > 0 && node->size[MEMORY] > 0)
        add_core_hours(demand, DEMAND_MEMORY, bytes_per_cpu * cpus_per_core,
                       bytes_per_cpu > MEMORY_TOLERANCE * node_bytes_per_cpu, core_hours);
}

void demand_merge(DemandHistogram *demand, const DemandHistogram *other)
{
    for (DemandDimension dimension = 0; dimension < DEMAND_DIMENSION_COUNT; dimension++) {
        for (int i = 0; i < DEMAND_CLASS_COUNT; i++) {
            DemandClass *sums = &demand->classes[dimension][i];

            sums->core_hours += other->classes[dimension][i].core_hours;
            sums->exceeding_core_hours += other->classes[dimension][i].exceeding_core_hours;
        }
    }
}

ResultTable *demand_new_table(DemandDimension dimension)
{
    const ColumnUnit unit = dimension == DEMAND_MEMORY ? UNIT_BYTES : UNIT_COUNT;
    const OutputColumn columns[] = {
        { "arch", "Arch", UNIT_TEXT, .is_key = true },
        { "above", "Above", unit, .is_key = true },
        { "up_to", "Up to", unit, .is_key = true },
        { "core_hours", "Core\nhours", .unit = UNIT_AMOUNT },
        { "core_hours_exceeding", "Exceeding\nthe node", .unit = UNIT_AMOUNT },
    };

    return result_table_new(columns, G_N_ELEMENTS(columns));
}

void demand_add_rows(ResultTable *table, const char *arch, const DemandHistogram *demand,
                     DemandDimension dimension)
{
    const DemandClass *classes = demand->classes[dimension];
    const char *lower_bound = "0";
    double core_hours = 0;

    for (int i = 0; i < DEMAND_CLASS_COUNT; i++)
        core_hours += classes[i].core_hours;
    for (int i = 0; i < DEMAND_CLASS_COUNT && core_hours > 0; i++) {
        const char *upper_bound =
            i < DEMAND_CLASS_COUNT - 1
                ? result_table_format_number(table, (double)class_bounds[dimension][i])
                : NULL;

        result_table_add_row(
            table,
            (const char *[]){ arch, lower_bound, upper_bound,
                              result_table_format_number(table, classes[i].core_hours),
                              result_table_format_number(table, classes[i].exceeding_core_hours) });
        lower_bound = upper_bound;
    }
}
