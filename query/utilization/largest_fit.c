#include "query/utilization/largest_fit.h"

#include "base/containers.h"

static constexpr unsigned GROUPING_COUNT = (POOLS_BY_PARTITION | POOLS_BY_ARCH) + 1;

/* The nodes of one or more pools. */
typedef struct {
    int64_t empty_node_cpus;
    GArray *node_counts;    /* int: the number of non-empty nodes, indexed by usable CPUs */
    unsigned max_node_cpus; /* an upper bound of the last index with a positive count */
    int64_t fit_cpus;       /* as of the last largest_fit_advance() */
    GPtrArray *maxima;      /* the FitMaximum that include it */
    bool is_changed;
} NodeSet;

/* The maximum of `fit_cpus` over the node sets of one or more rows. */
typedef struct {
    GPtrArray *node_sets;
    int64_t cpus;
    uint32_t since_second;
    double cpu_s; /* up to `since_second` */
    bool is_changed;
} FitMaximum;

struct LargestFit {
    uint32_t second;
    GHashTable *node_sets, *maxima; /* by the GBytes of their members */
    GPtrArray *group_node_sets;     /* for each node group, a GPtrArray of its NodeSet */
    FitMaximum *(*pool_maxima)[GROUPING_COUNT];
    NodeSet **changed_sets;
    FitMaximum **changed_maxima;
    unsigned changed_set_count;
};

static void free_node_set(void *pointer)
{
    NodeSet *set = pointer;

    g_array_unref(set->node_counts);
    g_ptr_array_unref(set->maxima);
    g_free(set);
}

static void free_maximum(void *maximum)
{
    g_ptr_array_unref(((FitMaximum *)maximum)->node_sets);
    g_free(maximum);
}

/* `node_groups` has ascending indexes. */
static NodeSet *find_or_add_node_set(LargestFit *fit, const GArray *node_groups)
{
    g_autoptr(GBytes) key = g_bytes_new(node_groups->data, node_groups->len * sizeof(unsigned));
    NodeSet *set = g_hash_table_lookup(fit->node_sets, key);

    if (set)
        return set;
    set = g_new(NodeSet, 1);
    *set = (NodeSet){ .node_counts = g_array_new(false, true, sizeof(int)),
                      .maxima = g_ptr_array_new() };
    FOR_EACH_ELEMENT (unsigned, node_group, node_groups)
        g_ptr_array_add(fit->group_node_sets->pdata[*node_group], set);
    g_hash_table_insert(fit->node_sets, g_steal_pointer(&key), set);
    return set;
}

/* Returns the node set of each pool; NULL for one that is not selected. */
static NodeSet **add_node_sets(LargestFit *fit, const ClusterTopology *topology,
                               const bool *is_pool_selected)
{
    g_autoptr(GPtrArray) pool_groups = topology_list_pool_groups(topology);
    NodeSet **pool_sets = g_new0(NodeSet *, topology->pools->len);

    for (unsigned i = 0; i < topology->node_groups->len; i++)
        g_ptr_array_add(fit->group_node_sets, g_ptr_array_new());
    for (unsigned pool = 0; pool < topology->pools->len; pool++)
        if (is_pool_selected[pool])
            pool_sets[pool] = find_or_add_node_set(fit, pool_groups->pdata[pool]);
    return pool_sets;
}

/* Takes ownership of `node_sets`. */
static FitMaximum *find_or_add_maximum(LargestFit *fit, GPtrArray *node_sets)
{
    g_autoptr(GBytes) key = g_bytes_new(node_sets->pdata, node_sets->len * sizeof(void *));
    FitMaximum *maximum = g_hash_table_lookup(fit->maxima, key);

    if (maximum) {
        g_ptr_array_unref(node_sets);
        return maximum;
    }
    maximum = g_new(FitMaximum, 1);
    *maximum = (FitMaximum){ .node_sets = node_sets };
    for (unsigned i = 0; i < node_sets->len; i++)
        g_ptr_array_add(((NodeSet *)node_sets->pdata[i])->maxima, maximum);
    g_hash_table_insert(fit->maxima, g_steal_pointer(&key), maximum);
    return maximum;
}

static bool are_pools_in_one_row(NodePool a, NodePool b, unsigned grouping)
{
    return (!(grouping & POOLS_BY_PARTITION) || a.partition == b.partition) &&
           (!(grouping & POOLS_BY_ARCH) || a.arch == b.arch);
}

/* Sets the maximum of each pool in the row of `first_pool`, which is the row's lowest index. */
static void add_row(LargestFit *fit, const GArray *pools, NodeSet *const *pool_sets,
                    unsigned first_pool, unsigned grouping)
{
    g_autoptr(GArray) row_pools = ARRAY_NEW(unsigned);
    GPtrArray *node_sets = g_ptr_array_new();

    for (unsigned pool = first_pool; pool < pools->len; pool++) {
        if (!pool_sets[pool] ||
            !are_pools_in_one_row(g_array_index(pools, NodePool, first_pool),
                                  g_array_index(pools, NodePool, pool), grouping))
            continue;
        g_array_append_val(row_pools, pool);
        if (!g_ptr_array_find(node_sets, pool_sets[pool], NULL))
            g_ptr_array_add(node_sets, pool_sets[pool]);
    }

    FitMaximum *maximum = find_or_add_maximum(fit, node_sets);
    FOR_EACH_ELEMENT (unsigned, pool, row_pools)
        fit->pool_maxima[*pool][grouping] = maximum;
}

LargestFit *largest_fit_new(const ClusterTopology *topology, const bool *is_pool_selected)
{
    const GDestroyNotify free_key = (GDestroyNotify)g_bytes_unref;
    LargestFit *fit = g_new(LargestFit, 1);

    *fit = (LargestFit){
        .node_sets = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_key, free_node_set),
        .maxima = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_key, free_maximum),
        .group_node_sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .pool_maxima = g_malloc0_n(topology->pools->len, sizeof *fit->pool_maxima),
    };

    g_autofree NodeSet **pool_sets = add_node_sets(fit, topology, is_pool_selected);
    for (unsigned grouping = 0; grouping < GROUPING_COUNT; grouping++)
        for (unsigned pool = 0; pool < topology->pools->len; pool++)
            if (pool_sets[pool] && !fit->pool_maxima[pool][grouping])
                add_row(fit, topology->pools, pool_sets, pool, grouping);
    fit->changed_sets = g_new(NodeSet *, g_hash_table_size(fit->node_sets));
    fit->changed_maxima = g_new(FitMaximum *, g_hash_table_size(fit->maxima));
    return fit;
}

void largest_fit_free(LargestFit *fit)
{
    g_hash_table_unref(fit->node_sets);
    g_hash_table_unref(fit->maxima);
    g_ptr_array_unref(fit->group_node_sets);
    g_free(fit->pool_maxima);
    g_free(fit->changed_sets);
    g_free(fit->changed_maxima);
    g_free(fit);
}

void largest_fit_update_node(LargestFit *fit, unsigned node_group, UsableCpus before,
                             UsableCpus after)
{
    const GPtrArray *sets = fit->group_node_sets->pdata[node_group];
    const int64_t empty_node_change = after.on_empty_node - before.on_empty_node;
    /* The count at index 0 is never read. */
    const unsigned old_index = (unsigned)before.on_used_node,
                   new_index = (unsigned)after.on_used_node;

    if (!empty_node_change && old_index == new_index)
        return;
    for (unsigned i = 0; i < sets->len; i++) {
        NodeSet *set = sets->pdata[i];

        if (new_index >= set->node_counts->len)
            g_array_set_size(set->node_counts, new_index + 1);
        g_array_index(set->node_counts, int, old_index)--;
        g_array_index(set->node_counts, int, new_index)++;
        set->max_node_cpus = MAX(set->max_node_cpus, new_index);
        set->empty_node_cpus += empty_node_change;
        if (!set->is_changed)
            fit->changed_sets[fit->changed_set_count++] = set;
        set->is_changed = true;
    }
}

static int64_t compute_fit_cpus(NodeSet *set)
{
    while (set->max_node_cpus > set->empty_node_cpus &&
           !g_array_index(set->node_counts, int, set->max_node_cpus))
        set->max_node_cpus--;
    return MAX(set->empty_node_cpus, set->max_node_cpus);
}

static double integrate_maximum(const FitMaximum *maximum, uint32_t second)
{
    return maximum->cpu_s + (double)maximum->cpus * (second - maximum->since_second);
}

static void update_maximum(FitMaximum *maximum, uint32_t second)
{
    int64_t cpus = 0;

    for (unsigned i = 0; i < maximum->node_sets->len; i++)
        cpus = MAX(cpus, ((const NodeSet *)maximum->node_sets->pdata[i])->fit_cpus);
    *maximum = (FitMaximum){ maximum->node_sets, cpus, second,
                             .cpu_s = integrate_maximum(maximum, second) };
}

void largest_fit_advance(LargestFit *fit, uint32_t second)
{
    unsigned changed_maximum_count = 0;

    if (second == fit->second)
        return;
    for (unsigned i = 0; i < fit->changed_set_count; i++) {
        NodeSet *set = fit->changed_sets[i];
        const int64_t old_cpus = set->fit_cpus, new_cpus = compute_fit_cpus(set);

        set->fit_cpus = new_cpus;
        set->is_changed = false;
        for (unsigned j = 0; new_cpus != old_cpus && j < set->maxima->len; j++) {
            FitMaximum *maximum = set->maxima->pdata[j];

            if (!maximum->is_changed && MAX(old_cpus, new_cpus) >= maximum->cpus) {
                maximum->is_changed = true;
                fit->changed_maxima[changed_maximum_count++] = maximum;
            }
        }
    }
    for (unsigned i = 0; i < changed_maximum_count; i++)
        update_maximum(fit->changed_maxima[i], fit->second);
    fit->changed_set_count = 0;
    fit->second = second;
}

double largest_fit_get_cpu_s(const LargestFit *fit, unsigned pool, unsigned grouping)
{
    return integrate_maximum(fit->pool_maxima[pool][grouping], fit->second);
}
