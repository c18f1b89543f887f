/* Sweeps a window of 4 hours on the nodes n1 and n2, each with 16 CPUs, 64 GiB and 2 GPUs. */
#include "tests/unit/check.h"

#include "query/utilization/sweep.h"

#include <math.h>

static ClusterTopology *topology;
static SweepWindow *window;
static SweepResult *result;

static void create_cluster(void)
{
    const TopologyNode node = { { 16, 64 * GIB, 2 * UNITS_PER_GPU }, 1, 1, true, .node_group = 1 };

    topology = topology_new();
    topology_advance(topology, 0);
    g_array_append_vals(topology->pools, &(NodePool){ "main", "rome" }, 1);
    /* The group's `pools` array has the single index 0. */
    const NodeGroup group = { "rome",
                              g_array_set_size(g_array_new(false, true, sizeof(unsigned)), 1) };
    g_array_append_val(topology->node_groups, group);
    for (unsigned i = 1; i <= 2; i++) {
        g_hash_table_insert(topology->node_indexes, i == 1 ? "n1" : "n2", GUINT_TO_POINTER(i));
        g_array_append_val(topology->nodes, node);
    }
    window = window_new(topology);
    window_reset(window, (Period){ 0, 4 * HOUR_S }, false, NULL);
}

static void free_cluster(void)
{
    g_clear_pointer(&result, sweep_result_free);
    window_free(window);
    topology_free(topology);
}

TestSuite(utilization_sweep, .init = create_cluster, .fini = free_cluster);

static void add_job(const char *user, const char *nodelist, int start_hour, int end_hour, int cpus,
                    int mem_gib)
{
    window_add_run(window, &(AllocationRun){ .from = start_hour * HOUR_S,
                                             .until = end_hour * HOUR_S,
                                             .elapsed_s = UNKNOWN,
                                             .cpus = cpus,
                                             .mem_bytes = mem_gib * GIB,
                                             .user = span_from_string(user),
                                             .nodelist = span_from_string(nodelist) });
}

/* Returns the sums over both nodes. */
static const UtilizationMetrics *run_sweep(void)
{
    result = sweep_process_window(window, (bool[]){ true });
    return &result->node_groups[1];
}

#define expect_hours(actual, expected)                                                             \
    cr_expect(fabs((actual) - (expected)) < 1e-6, #actual " is %g", actual)

Test(utilization_sweep, a_job_is_clipped_to_the_window)
{
    add_job("ann", "n1", -1, 1, 4, 16);
    add_job("ann", "n1", 3, 9, 4, 16);

    const UtilizationMetrics *sums = run_sweep();
    expect_hours(sums->capacity[CPUS], 128);
    expect_hours(sums->busy[CPUS], 8);
    expect_hours(sums->stranded[CPUS], 0);
    expect_hours(sums->on_empty_nodes, 96);
}

Test(utilization_sweep, cpus_without_memory_are_attributed_to_the_imbalanced_job)
{
    add_job("ann", "n1", 0, 2, 2, 58);
    add_job("bob", "n1", 1, 2, 4, 4);
    expect_hours(run_sweep()->stranded[CPUS], 8 + 8);
    cr_assert_eq(result->attributions->len, 1);

    const StrandedAttribution *attribution = (const void *)result->attributions->data;
    cr_expect_str_eq(attribution->owner.user, "ann");
    expect_hours(attribution->cpu_hours, 16);
}

Test(utilization_sweep, a_job_with_all_cpus_strands_memory_and_gpus)
{
    add_job("ann", "n[1-2]", 0, 1, 32, 8);

    const UtilizationMetrics *sums = run_sweep();
    expect_hours(sums->stranded[MEMORY], 120);
    expect_hours(sums->stranded[GPUS], 4);
    expect_hours(sums->estimated, 0);
}

Test(utilization_sweep, an_outage_overrides_a_reservation_but_not_a_job)
{
    const NodeOutage outages[] = { { { 0, 2 * HOUR_S }, OCCUPANCY_DOWN, .nodelist = "n1" },
                                   { { 0, 3 * HOUR_S }, OCCUPANCY_RESERVED, .nodelist = "n1" } };

    g_array_append_vals(topology->outages, outages, G_N_ELEMENTS(outages));
    window_reset(window, window->period, false, NULL);
    add_job("ann", "n1", 0, 1, 4, 16);

    const UtilizationMetrics *sums = run_sweep();
    expect_hours(sums->down[CPUS], 12 + 16);
    expect_hours(sums->reserved[CPUS], 16);
}

Test(utilization_sweep, the_largest_fit_is_all_empty_nodes_or_one_other_node)
{
    add_job("ann", "n1", 1, 4, 4, 16);
    add_job("bob", "n2", 2, 3, 10, 16);
    run_sweep();
    expect_hours(largest_fit_get_cpu_s(result->largest_fit, 0, 0) / HOUR_S, 32 + 16 + 12 + 16);
}
