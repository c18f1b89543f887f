/* Pools of partitions that share nodes. The nodes n1 to n4 are "rome", and n5 and n6 are "genoa".
 */
#include "tests/unit/check.h"

#include "base/containers.h"
#include "query/utilization/largest_fit.h"
#include "query/utilization/node_groups.h"
#include "query/utilization/overlaps.h"

static constexpr unsigned NODE_COUNT = 6;
static ClusterTopology *topology;
static GArray *partitions, *assignments;

static void create_partition_list(void)
{
    partitions = ARRAY_NEW(PartitionDefinition);
}

static void free_cluster(void)
{
    g_array_unref(partitions);
    g_array_unref(assignments);
    topology_free(topology);
}

TestSuite(utilization_pools, .init = create_partition_list, .fini = free_cluster);

static void add_partition(const char *name, const char *nodelist, int64_t jobs_per_cpu)
{
    const PartitionDefinition partition = { g_intern_string(name), span_from_string(nodelist),
                                            jobs_per_cpu };

    g_array_append_val(partitions, partition);
}

static void create_topology(void)
{
    static const char *const names[] = { NULL, "n1", "n2", "n3", "n4", "n5", "n6" };

    assignments = ARRAY_NEW(NodeAssignment);
    topology = topology_new();
    topology_advance(topology, 0);
    for (unsigned i = 0; i <= NODE_COUNT; i++) {
        const NodeAssignment node = { names[i],
                                      .arch = g_intern_string(i <= 4 ? "rome" : "genoa") };

        g_array_append_val(assignments, node);
    }
    node_groups_assign_nodes(assignments, partitions, topology->pools, topology->node_groups);
}

static const NodeAssignment *get_node(unsigned index)
{
    return &g_array_index(assignments, NodeAssignment, index);
}

static unsigned find_pool(const char *partition, const char *arch)
{
    FOR_EACH_ELEMENT (NodePool, pool, topology->pools)
        if (g_strcmp0(pool->partition, partition) == 0 && g_str_equal(pool->arch, arch))
            return (unsigned)(pool - (NodePool *)topology->pools->data);
    g_error("no pool has the partition \"%s\" and the arch \"%s\"", partition, arch);
}

Test(utilization_pools, nodes_with_the_same_arch_and_partitions_form_a_group)
{
    add_partition("long", "n[1-5]", 1);
    add_partition("shared", "n[3-4],retired", 4);
    add_partition("short", "n[1-5]", 1);
    create_topology();

    const unsigned expected_groups[] = { 0, 1, 1, 2, 2, 3, 4 };
    for (unsigned i = 1; i <= NODE_COUNT; i++) {
        cr_expect_eq(get_node(i)->node_group, expected_groups[i], "node %u", i);
        cr_expect_eq(get_node(i)->jobs_per_cpu, i == 3 || i == 4 ? 4 : 1, "node %u", i);
    }
    cr_expect_eq(topology->pools->len, 3 + 2 + 1);
    cr_expect_eq(find_pool(NULL, "genoa"), 5);
}

Test(utilization_pools, overlaps_name_each_other_partition_once)
{
    add_partition("wide", "n[2-6]", 1);
    add_partition("first", "n[1-2]", 1);
    add_partition("both", "n4,n6", 1);
    add_partition("last", "n6", 1);
    create_topology();

    g_autoptr(GPtrArray) overlaps = overlaps_list_for_pools(topology);
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    cr_expect_null(overlaps_join_lists(lists));
    cr_expect_str_eq(overlaps->pdata[find_pool("first", "rome")], "wide");
    g_ptr_array_add(lists, overlaps->pdata[find_pool("wide", "rome")]);
    g_ptr_array_add(lists, overlaps->pdata[find_pool("wide", "genoa")]);

    g_autofree char *joined = overlaps_join_lists(lists);
    cr_expect_str_eq(joined, "both,first,last");
}

static int64_t compute_expected_fit(unsigned pool, const UsableCpus *nodes)
{
    int64_t empty_node_cpus = 0, max_node_cpus = 0;

    for (unsigned i = 1; i <= NODE_COUNT; i++) {
        const NodeGroup *group =
            &g_array_index(topology->node_groups, NodeGroup, get_node(i)->node_group);

        FOR_EACH_ELEMENT (unsigned, node_pool, group->pools) {
            if (*node_pool != pool)
                continue;
            empty_node_cpus += nodes[i].on_empty_node;
            max_node_cpus = MAX(max_node_cpus, nodes[i].on_used_node);
        }
    }
    return MAX(empty_node_cpus, max_node_cpus);
}

static int64_t compute_expected_row_fit(unsigned pool, unsigned grouping, const bool *is_selected,
                                        const UsableCpus *nodes)
{
    const NodePool *pools = (const NodePool *)topology->pools->data;
    int64_t cpus = 0;

    for (unsigned other = 0; other < topology->pools->len; other++)
        if (is_selected[other] &&
            !(grouping & POOLS_BY_PARTITION && pools[other].partition != pools[pool].partition) &&
            !(grouping & POOLS_BY_ARCH && pools[other].arch != pools[pool].arch))
            cpus = MAX(cpus, compute_expected_fit(other, nodes));
    return cpus;
}

Test(utilization_pools, the_largest_fit_equals_a_count_at_every_second)
{
    constexpr unsigned pool_count = 8;
    constexpr unsigned grouping_count = 4;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    UsableCpus nodes[NODE_COUNT + 1] = {};
    int64_t expected[pool_count][grouping_count] = {};
    bool is_selected[pool_count];

    add_partition("all", "n[1-6]", 1);
    add_partition("low", "n[1-3]", 1);
    add_partition("high", "n[3-5]", 1);
    add_partition("same", "n[3,4,5]", 1);
    add_partition("one", "n6", 1);
    create_topology();
    cr_assert_eq(topology->pools->len, pool_count);
    for (unsigned pool = 0; pool < pool_count; pool++)
        is_selected[pool] = pool != find_pool("all", "rome");

    g_autoptr(LargestFit) fit = largest_fit_new(topology, is_selected);
    for (uint32_t second = 0; second < 500; second++) {
        for (int change_count = g_rand_int_range(random, 0, 4); change_count > 0; change_count--) {
            const unsigned node = (unsigned)g_rand_int_range(random, 1, NODE_COUNT + 1);
            const int64_t count = g_rand_int_range(random, 0, 9);
            const UsableCpus cpus =
                g_rand_boolean(random) ? (UsableCpus){ count, 0 } : (UsableCpus){ 0, count };

            largest_fit_advance(fit, second);
            largest_fit_update_node(fit, get_node(node)->node_group, nodes[node], cpus);
            nodes[node] = cpus;
        }
        for (unsigned pool = 0; pool < pool_count; pool++)
            for (unsigned grouping = 0; grouping < grouping_count; grouping++)
                expected[pool][grouping] +=
                    compute_expected_row_fit(pool, grouping, is_selected, nodes);
    }
    largest_fit_advance(fit, 500);
    for (unsigned pool = 0; pool < pool_count; pool++)
        for (unsigned grouping = 0; is_selected[pool] && grouping < grouping_count; grouping++)
            cr_expect_eq(largest_fit_get_cpu_s(fit, pool, grouping),
                         (double)expected[pool][grouping], "pool %u, grouping %u", pool, grouping);
}
