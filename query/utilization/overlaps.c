#include "query/utilization/overlaps.h"

#include "base/containers.h"

static constexpr unsigned WORD_BITS = 64;

/* Returns a bit matrix with a row of `word_count` words for each pool: the pools that have a node
 * in common with it. */
static uint64_t *build_overlap_matrix(const ClusterTopology *topology, size_t word_count)
{
    uint64_t *matrix = g_new0(uint64_t, topology->pools->len *word_count);

    FOR_EACH_ELEMENT (NodeGroup, node_group, topology->node_groups) {
        g_autofree uint64_t *group_pools = g_new0(uint64_t, word_count);

        FOR_EACH_ELEMENT (unsigned, pool, node_group->pools)
            group_pools[*pool / WORD_BITS] |= UINT64_C(1) << *pool % WORD_BITS;
        FOR_EACH_ELEMENT (unsigned, pool, node_group->pools)
            for (size_t word = 0; word < word_count; word++)
                matrix[*pool * word_count + word] |= group_pools[word];
    }
    return matrix;
}

GPtrArray *overlaps_list_for_pools(const ClusterTopology *topology)
{
    const GArray *pools = topology->pools;
    const size_t word_count = pools->len / WORD_BITS + 1;
    g_autofree uint64_t *matrix = build_overlap_matrix(topology, word_count);
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ref_string_release);

    for (unsigned pool = 0; pool < pools->len; pool++) {
        const uint64_t *row = matrix + pool * word_count;
        g_autoptr(GString) list = g_string_new(NULL);

        for (unsigned other = 0; other < pools->len; other++) {
            if (other == pool || !(row[other / WORD_BITS] >> other % WORD_BITS & 1))
                continue;
            if (list->len)
                g_string_append_c(list, ',');
            g_string_append(list, g_array_index(pools, NodePool, other).partition);
        }
        g_ptr_array_add(lists, g_ref_string_new_intern(list->str));
    }
    return lists;
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

char *overlaps_join_lists(const GPtrArray *lists)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    GString *joined = g_string_new(NULL);

    for (unsigned i = 0; i < lists->len; i++) {
        g_autofree char **items = g_strsplit(lists->pdata[i], ",", -1);

        for (char **item = items; *item; item++)
            g_ptr_array_add(names, *item);
    }
    g_ptr_array_sort(names, compare_names);
    for (unsigned i = 0; i < names->len; i++)
        if (!i || !g_str_equal(names->pdata[i], names->pdata[i - 1]))
            g_string_append(i ? g_string_append_c(joined, ',') : joined, names->pdata[i]);
    return g_string_free(joined, joined->len == 0);
}
