#include "ingest/source/inventory/slurm_conf.h"

#include "base/hostlist.h"

static constexpr int MAX_COUNT = 65535; /* limits a node's sockets, cores, threads, CPUs and GPUs */
/* Slurm's default for OverSubscribe=YES or FORCE without a count. */
static constexpr int64_t DEFAULT_JOBS_PER_CPU = 4;

/* The state of reading one configuration. Its tables borrow from the lines. */
typedef struct {
    SlurmConf *conf;
    const GPtrArray *lines;
    GHashTable *globals;   /* the cluster-wide settings */
    GHashTable *node_sets; /* each NodeSet's name to its line's pairs */
} ConfReader;

void slurm_conf_free(SlurmConf *conf)
{
    g_array_unref(conf->nodes);
    g_array_unref(conf->partitions);
    g_string_free(conf->text, true);
    g_string_chunk_free(conf->strings);
    g_free(conf);
}

/* Returns AccountingStorageTRES, or NULL if it is unknown because the file is only a fragment. */
static const char *get_accounted_tres(GHashTable *globals)
{
    static const char *const whole_file_keys[] = { "slurmctldhost", "controlmachine",
                                                   "accountingstoragetype",
                                                   "accountingstoragehost" };
    const char *tres = g_hash_table_lookup(globals, "accountingstoragetres");

    for (size_t i = 0; i < G_N_ELEMENTS(whole_file_keys) && !tres; i++)
        if (g_hash_table_contains(globals, whole_file_keys[i]))
            tres = "";
    return tres;
}

/* Whether `accounted_tres` has `gres/NAME` or `gres/NAME:TYPE` of `item`, in any case. */
static bool is_gres_accounted(const GresItem *item, const char *accounted_tres)
{
    g_autofree char *untyped = g_strdup_printf("gres/%.*s", SPAN_ARGS(item->name));
    g_autofree char *typed = g_strdup_printf("%s:%.*s", untyped, SPAN_ARGS(item->type));

    for (Span rest = span_from_string(accounted_tres); rest.length;) {
        const Span tres = span_trim(span_consume_field(&rest, ','));

        if (span_equals_ignore_case(tres, untyped) || span_equals_ignore_case(tres, typed))
            return true;
    }
    return !accounted_tres;
}

static void read_gres(const ConfReader *reader, Span gres, NodeKind *kind)
{
    const char *accounted_tres = get_accounted_tres(reader->globals);
    Span gpu_type;

    kind->gpus = MIN(gres_count_gpus(gres, &gpu_type), MAX_COUNT);
    kind->gpu_type =
        g_string_chunk_insert_len(reader->conf->strings, gpu_type.data, (gssize)gpu_type.length);
    if (span_equals_string(gpu_type, "mixed")) {
        g_autofree char *types = gres_format_gpu_types(gres);

        kind->gpu_types = g_string_chunk_insert_const(reader->conf->strings, types);
    }
    kind->shards = gres_count_resource(gres, "shard");
    kind->mps = gres_count_resource(gres, "mps");
    kind->gpus_accounted = kind->gpu_sharing_accounted = true;
    for (GresItem item; gres_consume_item(&gres, &item);) {
        if (item.count && span_equals_string(item.name, "gpu")) {
            kind->gpus_accounted &= is_gres_accounted(&item, accounted_tres);
            kind->gpu_sharing_accounted &= item.is_consumable;
        } else if (item.count && (span_equals_string(item.name, "shard") ||
                                  span_equals_string(item.name, "mps"))) {
            kind->gpu_sharing_accounted &= is_gres_accounted(&item, accounted_tres);
        }
    }
}

static NodeKind read_node_hardware(const ConfReader *reader, ConfValues *values)
{
    SlurmConf *conf = reader->conf;
    const char *selection = g_hash_table_lookup(reader->globals, "selecttypeparameters");
    const int64_t boards = replace_unknown(conf_get_number(values, "boards", 1, MAX_COUNT), 1);
    const int64_t per_board = conf_get_number(values, "socketsperboard", 1, MAX_COUNT);
    const int64_t sockets = conf_get_number(values, "sockets", 1, MAX_COUNT);
    const int64_t cpus = conf_get_number(values, "cpus,procs", 1, MAX_COUNT);
    const char *features = conf_get_text(values, "features,feature");
    NodeKind kind = {
        .cores_per_socket =
            replace_unknown(conf_get_number(values, "corespersocket", 1, MAX_COUNT), 1),
        .threads_per_core =
            replace_unknown(conf_get_number(values, "threadspercore", 1, MAX_COUNT), 1),
        .mem_bytes = conf_get_memory_bytes(values, "realmemory"),
        .provisioning = parse_provisioning(span_from_string(conf_get_text(values, "state"))),
        .mem_scheduled = !selection || strcasestr(selection, "memory"),
        .features = g_string_chunk_insert(conf->strings, features ? features : ""),
    };
    const int64_t threads_per_socket = kind.cores_per_socket * kind.threads_per_core;

    kind.sockets = replace_unknown(multiply_if_known(per_board, boards), sockets);
    kind.sockets =
        replace_unknown(kind.sockets, MAX(replace_unknown(cpus, 0) / threads_per_socket, boards));
    kind.cpus = replace_unknown(
        cpus, replace_unknown(multiply_if_known(kind.sockets, threads_per_socket), INT64_MAX));
    /* Raise the core count if needed, so that no core has more than ThreadsPerCore CPUs. */
    if (is_known(cpus))
        kind.cores_per_socket =
            MAX(kind.cores_per_socket, (cpus - 1) / (kind.sockets * kind.threads_per_core) + 1);
    if (kind.mem_bytes > replace_unknown(conf_get_memory_bytes(values, "memspeclimit"), 0))
        kind.mem_bytes -= replace_unknown(conf_get_memory_bytes(values, "memspeclimit"), 0);

    read_gres(reader, span_from_string(conf_get_text(values, "gres")), &kind);
    return kind;
}

static void add_nodes(const ConfReader *reader, ConfValues *values, const char *nodelist)
{
    const bool has_hardware = g_strcmp0(conf_get_text(values, "cpus"), CONF_UNKNOWN) != 0;
    const NodeLine line = { g_string_chunk_insert(reader->conf->strings, nodelist),
                            has_hardware ? read_node_hardware(reader, values) : unknown_node_kind };

    if (((has_hardware || *nodelist) && hostlist_count_hosts(span_from_string(nodelist)) <= 0) ||
        MAX(line.kind.cpus, line.kind.sockets) > MAX_COUNT)
        conf_reject_value(values, "NodeName", nodelist);
    g_array_append_val(reader->conf->nodes, line);
}

static int64_t get_time_limit_s(ConfValues *values)
{
    const char *text = conf_get_text(values, "maxtime");
    int64_t seconds = UNKNOWN;

    if (text && !parse_time_limit(text, &seconds))
        conf_reject_value(values, "MaxTime", text);
    return seconds;
}

/* Returns UNKNOWN for 0, UNLIMITED or an invalid count. Slurm reads `2k` as 2048. */
static int64_t get_count_limit(const ConfValues *values, const char *key)
{
    const char *text = conf_get_text(values, key);
    g_autofree char *upper_case = g_ascii_strup(text ? text : "", -1);
    int64_t count;

    return parse_scaled_number(span_from_string(upper_case), 1024, 1, &count) && count > 0 &&
                   count <= INT32_MAX
               ? count
               : UNKNOWN;
}

static void append_matching_nodes(GString *list, const SlurmConf *conf, const char *feature)
{
    for (size_t i = 0; i < conf->nodes->len; i++) {
        const NodeLine *nodes = &g_array_index(conf->nodes, NodeLine, i);
        g_auto(GStrv) features = text_split_list(nodes->kind.features);

        if (!feature || g_strv_contains((const char *const *)features, feature))
            g_string_append_printf(list, ",%s", nodes->nodelist);
    }
}

/* Expands ALL and NodeSet names in `nodes_value`. Returns NULL if there are no nodes. */
static const char *expand_nodes(SlurmConf *conf, const char *nodes_value, GHashTable *node_sets)
{
    g_auto(GStrv) items = text_split_list(nodes_value ? nodes_value : "");
    g_autoptr(GString) list = g_string_new(NULL);

    for (char **item = items; *item; item++) {
        GHashTable *set = g_hash_table_lookup(node_sets, *item);
        const char *nodes = set ? g_hash_table_lookup(set, "nodes") : *item;

        if (nodes && g_ascii_strcasecmp(nodes, "all") == 0)
            append_matching_nodes(list, conf, NULL);
        else if (nodes)
            g_string_append_printf(list, ",%s", nodes);
        if (set && g_hash_table_contains(set, "feature"))
            append_matching_nodes(list, conf, g_hash_table_lookup(set, "feature"));
    }
    return list->len ? g_string_chunk_insert(conf->strings, list->str + 1) : NULL;
}

static PartitionPolicy parse_oversubscribe(const char *text)
{
    Span count_text = span_from_string(text ? text : "NO");
    const Span mode = span_consume_field(&count_text, ':');
    PartitionPolicy policy = {
        .jobs_per_cpu = 1,
        .is_oversubscribe_forced = span_equals_ignore_case(mode, "force"),
        .is_exclusive = span_equals_ignore_case(mode, "exclusive"),
    };
    int64_t count = DEFAULT_JOBS_PER_CPU;

    if (policy.is_exclusive || span_equals_ignore_case(mode, "no"))
        return policy;
    if ((!policy.is_oversubscribe_forced && !span_equals_ignore_case(mode, "yes")) ||
        (count_text.length && (!parse_number(count_text, &count) || count > INT16_MAX)))
        return (PartitionPolicy){ .jobs_per_cpu = UNKNOWN };
    /* Slurm treats a count of 0 as NO. */
    policy.is_oversubscribe_forced &= count > 0;
    policy.jobs_per_cpu = MAX(count, 1);
    return policy;
}

/* As in Slurm, Exclusive= overrides the older keys, and its TOPO implies NODE. */
static void read_sharing_policy(const ConfValues *values, PartitionLine *partition)
{
    const Span exclusive = span_from_string(conf_get_text(values, "exclusive"));
    const bool is_topo = span_equals_ignore_case(exclusive, "topo");
    PartitionPolicy *policy = &partition->policy;

    *policy = parse_oversubscribe(conf_get_text(values, "oversubscribe,shared"));
    if (is_topo || span_equals_ignore_case(exclusive, "node"))
        *policy = (PartitionPolicy){ .jobs_per_cpu = 1, .is_exclusive = true };
    else if (span_equals_ignore_case(exclusive, "no") || span_equals_ignore_case(exclusive, "none"))
        policy->is_exclusive = false;

    if (!is_known(policy->jobs_per_cpu))
        partition->exclusive = NULL;
    else if (exclusive.length ? is_topo : conf_is_enabled(values, "exclusivetopo"))
        partition->exclusive = "TOPO";
    else if (policy->is_exclusive)
        partition->exclusive = "NODE";
    else if (exclusive.length ? span_equals_ignore_case(exclusive, "user")
                              : conf_is_enabled(values, "exclusiveuser"))
        partition->exclusive = "USER";
    else
        partition->exclusive = "NO";
}

static void read_memory_limits(ConfValues *values, PartitionLine *partition)
{
    partition->mem_max_per_cpu_bytes = conf_get_memory_bytes(values, "maxmempercpu");
    partition->mem_max_per_node_bytes = conf_get_memory_bytes(values, "maxmempernode");
}

const PartitionRestriction partition_restrictions[] = {
    { "AllowAccounts", "ALL" },
    { "AllowGroups", "ALL" },
    { "AllowQos", "ALL" },
    { "DenyAccounts", "" },
    { "DenyQos", "" },
    { "QoS", "N/A" },
    { "Hidden", "NO" },
    { "RootOnly", "NO" },
    { "ReqResv", "NO" },
    { "PreemptMode", "OFF" },
    {},
};

bool partition_restriction_is_set(const PartitionRestriction *restriction, const char *value)
{
    return value && *value && g_ascii_strcasecmp(value, restriction->unrestricted_value) != 0;
}

static bool is_partition_open(const ConfReader *reader, const ConfValues *values)
{
    for (const PartitionRestriction *restriction = partition_restrictions; restriction->key;
         restriction++) {
        g_autofree char *key = g_ascii_strdown(restriction->key, -1);
        const char *value = conf_get_text(values, key);

        /* PreemptMode has a cluster-wide default. */
        if (partition_restriction_is_set(restriction,
                                         value ? value : g_hash_table_lookup(reader->globals, key)))
            return false;
    }

    const char *state = conf_get_text(values, "state");
    return !state || g_ascii_strcasecmp(state, "up") == 0;
}

static void add_partition(const ConfReader *reader, ConfValues *values, const char *name)
{
    SlurmConf *conf = reader->conf;
    PartitionLine partition = {
        .name = g_string_chunk_insert(conf->strings, name),
        .nodelist = expand_nodes(conf, conf_get_text(values, "nodes"), reader->node_sets),
        .is_default = conf_is_enabled(values, "default"),
        .is_open = is_partition_open(reader, values),
        .timelimit_max_s = get_time_limit_s(values),
        .mem_default_per_cpu_bytes = conf_get_memory_bytes(values, "defmempercpu"),
        .mem_default_per_node_bytes = conf_get_memory_bytes(values, "defmempernode"),
        .mem_default_per_gpu_bytes = conf_get_memory_bytes(values, "defmempergpu"),
        .cpus_default_per_gpu = get_count_limit(values, "defcpupergpu"),
        .nodes_min = get_count_limit(values, "minnodes"),
        .nodes_max = get_count_limit(values, "maxnodes"),
    };

    if (!is_known(hostlist_count_hosts(span_from_string(partition.nodelist))))
        conf_reject_value(values, "Nodes", conf_get_text(values, "nodes"));
    read_sharing_policy(values, &partition);
    read_memory_limits(values, &partition);
    /* A partition's 0 or UNLIMITED does not override the cluster's limit. */
    if (!is_known(partition.mem_max_per_cpu_bytes) && !is_known(partition.mem_max_per_node_bytes)) {
        ConfValues cluster_values = {
            .line = &(ConfLine){ .location = values->line->location, .pairs = reader->globals },
            .defaults = reader->globals,
            .error = values->error,
        };

        read_memory_limits(&cluster_values, &partition);
        values->error = cluster_values.error;
    }
    g_array_append_val(conf->partitions, partition);
}

/* Calls `add_line` for each line that starts with `key`, except the DEFAULT ones. */
static bool read_lines(const ConfReader *reader, const char *key, GHashTable *defaults,
                       void (*add_line)(const ConfReader *, ConfValues *, const char *name),
                       GError **error)
{
    for (size_t i = 0; i < reader->lines->len; i++) {
        ConfValues values = { reader->lines->pdata[i], defaults, NULL };
        const char *name = g_hash_table_lookup(values.line->pairs, key);

        if (!g_str_equal(values.line->first_key, key))
            continue;
        if (g_ascii_strcasecmp(name, "default") == 0)
            conf_add_defaults(defaults, values.line);
        else
            add_line(reader, &values, name);
        if (values.error) {
            g_propagate_error(error, values.error);
            return false;
        }
    }
    return true;
}

static bool check_node_limit(const SlurmConf *conf, GError **error)
{
    int64_t total = 0;

    for (size_t i = 0; i < conf->nodes->len; i++)
        total += MAX(hostlist_count_hosts(
                         span_from_string(g_array_index(conf->nodes, NodeLine, i).nodelist)),
                     0);
    return total <= HOSTLIST_MAX_HOSTS ||
           fail(error, "%s exceeds the limit of %d nodes", conf->path, HOSTLIST_MAX_HOSTS);
}

static bool interpret_lines(SlurmConf *conf, const GPtrArray *lines, GError **error)
{
    g_autoptr(GHashTable) globals = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) node_defaults = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) partition_defaults = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) node_sets = g_hash_table_new(g_str_hash, g_str_equal);
    const ConfReader reader = { conf, lines, globals, node_sets };
    static const char *const record_keys[] = { "nodename", "partitionname", "downnodes",
                                               "frontendname", NULL };

    for (size_t i = 0; i < lines->len; i++) {
        const ConfLine *line = lines->pdata[i];

        /* CPUTot occurs only in scontrol output, whose records span several lines. */
        if (g_hash_table_contains(line->pairs, "cputot"))
            return fail(error, "%s mixes the output of scontrol into a slurm.conf", conf->path);
        if (g_str_equal(line->first_key, "nodeset")) {
            g_hash_table_insert(node_sets, g_hash_table_lookup(line->pairs, "nodeset"),
                                line->pairs);
        } else if (!g_strv_contains(record_keys, line->first_key)) {
            conf_add_defaults(globals, line);
            conf_add_defaults(partition_defaults, line);
        }
    }

    const char *cluster = g_hash_table_lookup(globals, "clustername");
    g_autofree char *lower_case_name = cluster && *cluster ? g_ascii_strdown(cluster, -1) : NULL;
    conf->cluster = lower_case_name ? g_string_chunk_insert(conf->strings, lower_case_name) : NULL;
    /* Read the nodes first, since a partition can refer to nodes that are defined after it. */
    return read_lines(&reader, "nodename", node_defaults, add_nodes, error) &&
           check_node_limit(conf, error) &&
           read_lines(&reader, "partitionname", partition_defaults, add_partition, error) &&
           /* A cluster of dynamic nodes has partitions, but no NodeName lines. */
           (conf->nodes->len || conf->partitions->len ||
            fail(error,
                 "%s has no NodeName lines; --nodes must be a slurm.conf, or the output of "
                 "`scontrol show node` or sinfo",
                 conf->path));
}

SlurmConf *slurm_conf_parse_with_reader(const char *path, const GString *text,
                                        ConfFileReader *read_contents, GError **error)
{
    g_autoptr(SlurmConf) conf = g_new(SlurmConf, 1);

    *conf = (SlurmConf){
        .path = path,
        .nodes = g_array_new(false, false, sizeof(NodeLine)),
        .partitions = g_array_new(false, false, sizeof(PartitionLine)),
        .text = g_string_new(NULL),
        .strings = g_string_chunk_new(1024),
    };

    g_autoptr(GPtrArray) lines =
        conf_lines_read(path, text, read_contents, conf->text, &conf->changed_us, error);
    return lines && interpret_lines(conf, lines, error) ? g_steal_pointer(&conf) : NULL;
}

static bool copy_generated_text(const char *path, const GString *text, GString *contents,
                                int64_t *mtime_us, GError **error)
{
    if (!text)
        return fail(error, "a generated configuration cannot include %s", path);
    g_string_append_len(contents, text->str, (gssize)text->len);
    *mtime_us = UNKNOWN;
    return true;
}

SlurmConf *slurm_conf_parse_generated(const GString *text, GError **error)
{
    return slurm_conf_parse_with_reader(LIVE_CONF_SOURCE, text, copy_generated_text, error);
}
