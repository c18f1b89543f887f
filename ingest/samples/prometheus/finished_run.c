#include "ingest/samples/prometheus/finished_run.h"

#include "base/hostlist.h"

static void run_node_free(void *data)
{
    RunNode *node = data;

    for (FigureGroup group = 0; group < FIGURE_GROUP_COUNT; group++)
        g_free(node->sources[group].origin);
    g_free(node->name);
    g_free(node);
}

static void add_node(const char *name, void *context)
{
    FinishedRun *run = context;
    RunNode *node = g_new(RunNode, 1);

    *node = (RunNode){ .name = g_strdup(name), .index = run->nodes->len };
    g_ptr_array_add(run->nodes, node);
    g_hash_table_insert(run->nodes_by_name, g_ascii_strdown(name, -1), node);
}

FinishedRun *finished_run_new(const FinishedRun *fields, const char *ids, const char *nodelist)
{
    FinishedRun *run = g_memdup2(fields, sizeof *fields);

    run->ids = text_split_list(ids);
    run->nodes = g_ptr_array_new_with_free_func(run_node_free);
    run->nodes_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    run->joined_nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    hostlist_visit_hosts(span_from_string(nodelist), add_node, run);
    return run;
}

void finished_run_free(FinishedRun *run)
{
    g_clear_pointer(&run->samples, run_samples_free);
    g_hash_table_unref(run->joined_nodes);
    g_hash_table_unref(run->nodes_by_name);
    g_ptr_array_unref(run->nodes);
    g_strfreev(run->ids);
    g_free(run->unmatched_host);
    g_free(run);
}

Span label_get_host(const char *label_value)
{
    return (Span){ label_value, strcspn(label_value, ":") };
}

/* The comparison ignores case. It resolves no names, so an IP address matches no host name. */
RunNode *finished_run_find_node(const FinishedRun *run, Span host)
{
    g_autofree char *name = g_ascii_strdown(host.data, (gssize)host.length);
    const bool has_domain = strchr(name, '.') != NULL;
    RunNode *node = g_hash_table_lookup(run->nodes_by_name, name);

    for (char *period; !node && (period = strrchr(name, '.'));) {
        *period = '\0';
        node = g_hash_table_lookup(run->nodes_by_name, name);
    }
    for (unsigned i = 0; !node && !has_domain && i < run->nodes->len; i++) {
        RunNode *candidate = run->nodes->pdata[i];

        if (g_ascii_strncasecmp(candidate->name, name, host.length) == 0 &&
            candidate->name[host.length] == '.')
            node = candidate;
    }
    return node;
}

bool finished_run_needs_preset(const FinishedRun *run, const Preset *preset)
{
    if (preset->has_group[FIGURE_GROUP_GPU] && run->gpus == 0)
        return false;
    for (unsigned i = 0; i < run->nodes->len; i++)
        for (FigureGroup group = 0; group < FIGURE_GROUP_COUNT; group++)
            if (preset->has_group[group] &&
                !((const RunNode *)run->nodes->pdata[i])->sources[group].preset)
                return true;
    return false;
}

bool finished_run_is_complete(const FinishedRun *run, const GPtrArray *presets)
{
    int64_t expected_count = 0;

    for (FigureGroup group = 0; group < FIGURE_GROUP_COUNT; group++)
        if (presets_have_group(presets, group))
            expected_count += group == FIGURE_GROUP_GPU ? MAX(run->gpus, 0) : run->nodes->len;
    return run->sample_count > 0 && run->complete_series_count >= expected_count &&
           !run_samples_has_gap(run->samples);
}
