#include "query/utilization/node_groups.h"

#include "base/containers.h"
#include "base/hostlist.h"

/* A bit matrix of the distinct host lists that contain each node. */
typedef struct {
    GHashTable *node_indexes;
    GArray *nodelists;    /* Span */
    GArray *list_indexes; /* unsigned: for each partition, its index in `nodelists` */
    size_t row_bytes;
    uint8_t *bits;
    unsigned current_list;
} NodeMembership;

static void clear_membership(NodeMembership *membership)
{
    g_hash_table_unref(membership->node_indexes);
    g_array_unref(membership->nodelists);
    g_array_unref(membership->list_indexes);
    g_free(membership->bits);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NodeMembership, clear_membership)

static uint8_t *get_membership_row(const NodeMembership *membership, unsigned node)
{
    return membership->bits + node * membership->row_bytes;
}

/* A host that is not in the inventory sets a bit of the row at UNLISTED_INDEX, which is unused. */
static void add_member(const char *name, void *context)
{
    const NodeMembership *membership = context;
    const unsigned node = GPOINTER_TO_UINT(g_hash_table_lookup(membership->node_indexes, name));

    get_membership_row(membership, node)[membership->current_list / CHAR_BIT] |=
        (uint8_t)(1U << membership->current_list % CHAR_BIT);
}

static bool is_member(const NodeMembership *membership, unsigned node, unsigned partition)
{
    const unsigned list = g_array_index(membership->list_indexes, unsigned, partition);

    return get_membership_row(membership, node)[list / CHAR_BIT] >> list % CHAR_BIT & 1;
}

static NodeMembership build_membership(const GArray *nodes, const GArray *partitions)
{
    NodeMembership membership = { g_hash_table_new(g_str_hash, g_str_equal), ARRAY_NEW(Span),
                                  .list_indexes = ARRAY_NEW(unsigned) };
    GArray *nodelists = membership.nodelists;

    for (unsigned node = UNLISTED_INDEX + 1; node < nodes->len; node++)
        g_hash_table_insert(membership.node_indexes,
                            (void *)g_array_index(nodes, NodeAssignment, node).name,
                            GUINT_TO_POINTER(node));
    FOR_EACH_ELEMENT (PartitionDefinition, partition, partitions) {
        unsigned list = 0;

        while (list < nodelists->len &&
               !span_equal(g_array_index(nodelists, Span, list), partition->nodelist))
            list++;
        if (list == nodelists->len)
            g_array_append_val(nodelists, partition->nodelist);
        g_array_append_val(membership.list_indexes, list);
    }
    membership.row_bytes = nodelists->len / CHAR_BIT + 1;
    membership.bits = g_malloc0_n(nodes->len, membership.row_bytes);
    for (; membership.current_list < nodelists->len; membership.current_list++)
        hostlist_visit_hosts(g_array_index(nodelists, Span, membership.current_list), add_member,
                             &membership);
    return membership;
}

/* The pools and node groups of one architecture. */
typedef struct {
    GHashTable *pools;       /* partition name to the pool's index plus 1 */
    GHashTable *first_nodes; /* the GBytes of a row of NodeMembership to its first NodeAssignment */
} ArchIndex;

static void free_arch_index(void *pointer)
{
    ArchIndex *index = pointer;

    g_hash_table_unref(index->pools);
    g_hash_table_unref(index->first_nodes);
    g_free(index);
}

static const ArchIndex *find_or_add_arch_index(GHashTable *arch_indexes, const char *arch)
{
    ArchIndex *index = g_hash_table_lookup(arch_indexes, arch);

    if (!index) {
        index = g_new(ArchIndex, 1);
        *index = (ArchIndex){ g_hash_table_new(NULL, NULL),
                              g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                    (GDestroyNotify)g_bytes_unref, NULL) };
        g_hash_table_insert(arch_indexes, (void *)arch, index);
    }
    return index;
}

static void add_pool(NodeGroup *group, GArray *pools, const ArchIndex *index, const char *partition)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(index->pools, partition));

    if (!number) {
        number = g_array_append_vals(pools, &(NodePool){ partition, group->arch }, 1)->len;
        g_hash_table_insert(index->pools, (void *)partition, GUINT_TO_POINTER(number));
    }
    g_array_append_vals(group->pools, &(unsigned){ number - 1 }, 1);
}

/* Returns the group of the node at `node_index`, and sets its `jobs_per_cpu`. */
static NodeGroup create_node_group(GArray *nodes, unsigned node_index, const GArray *partitions,
                                   const NodeMembership *membership, const ArchIndex *index,
                                   GArray *pools)
{
    NodeAssignment *node = &g_array_index(nodes, NodeAssignment, node_index);
    NodeGroup group = { node->arch, ARRAY_NEW(unsigned) };

    node->jobs_per_cpu = 1;
    for (unsigned i = 0; i < partitions->len; i++) {
        const PartitionDefinition *partition = &g_array_index(partitions, PartitionDefinition, i);

        if (!is_member(membership, node_index, i))
            continue;
        add_pool(&group, pools, index, partition->name);
        node->jobs_per_cpu = MAX(node->jobs_per_cpu, partition->jobs_per_cpu);
    }
    if (!group.pools->len)
        add_pool(&group, pools, index, NULL);
    return group;
}

void node_groups_assign_nodes(GArray *nodes, const GArray *partitions, GArray *pools,
                              GArray *node_groups)
{
    g_auto(NodeMembership) membership = build_membership(nodes, partitions);
    g_autoptr(GHashTable) arch_indexes = g_hash_table_new_full(NULL, NULL, NULL, free_arch_index);

    for (unsigned i = UNLISTED_INDEX + 1; i < nodes->len; i++) {
        NodeAssignment *node = &g_array_index(nodes, NodeAssignment, i);
        const ArchIndex *index = find_or_add_arch_index(arch_indexes, node->arch);
        g_autoptr(GBytes) key =
            g_bytes_new_static(get_membership_row(&membership, i), membership.row_bytes);
        const NodeAssignment *first_node = g_hash_table_lookup(index->first_nodes, key);

        if (first_node) {
            node->node_group = first_node->node_group;
            node->jobs_per_cpu = first_node->jobs_per_cpu;
            continue;
        }

        const NodeGroup group = create_node_group(nodes, i, partitions, &membership, index, pools);
        node->node_group = node_groups->len;
        g_array_append_val(node_groups, group);
        g_hash_table_insert(index->first_nodes, g_steal_pointer(&key), node);
    }
}
