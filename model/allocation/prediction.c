#include "model/allocation/prediction.h"

#include "base/hostlist.h"
#include "model/allocation/constraint.h"
#include "model/allocation/resolution.h"

static constexpr guint MAX_COMPONENTS = 128;

static bool check_exclusions(const OptionCombination *exclusions, size_t count,
                             ProblemList *problems)
{
    for (size_t i = 0; i < count; i++)
        if (exclusions[i].applies)
            return problems_add_unmodelled(problems, exclusions[i].description);
    return true;
}

/* Whether the CPUs that Slurm sets for MaxMemPerCPU are modelled; it can lower CPUs per task. */
static bool can_predict_added_cpus(const SbatchRequest *request, bool uses_gpus)
{
    if (request->overcommit || (request->tasks && request->tasks_per_node))
        return false;
    if (request->release < SLURM_24_11)
        return !request->cpus_per_task && !uses_gpus;
    return request->tasks % MAX(request->min_nodes, 1) == 0 &&
           (request->tasks <= 1 || request->cpus_per_task <= 1);
}

static bool check_cpu_options(const SbatchRequest *request, bool uses_gpus, ProblemList *problems)
{
    const bool has_task_count =
        request->tasks || request->tasks_per_node || request->tasks_per_socket;
    const int64_t task_cpus_per_node =
        MAX(request->cpus_per_task, 1) * MAX(request->tasks_per_node, 1);
    const bool has_socket_shape = request->sockets_per_node || request->cores_per_socket;
    const bool has_underfilled_node =
        request->tasks && request->tasks_per_node &&
        (request->tasks % request->tasks_per_node ||
         request->tasks < request->tasks_per_node * MAX(request->min_nodes, request->max_nodes));
    /* Releases differ in the CPUs of an underfilled node, and only these releases were tested. */
    const bool is_underfill_modelled = request->release == SLURM_22_05 ||
                                       request->release == SLURM_24_11 ||
                                       request->release >= SLURM_26_05;
    const OptionCombination exclusions[] = {
        { request->min_cpus_per_node > task_cpus_per_node &&
              (has_task_count || has_socket_shape || request->cpus_per_gpu ||
               request->cpus_per_task > 1 || request->overcommit),
          "--mincpus above what its tasks need on a node" },
        { request->cpus_for_memory > MAX(request->cpus_per_task, 1) &&
              !can_predict_added_cpus(request, uses_gpus),
          "--mem above MaxMemPerCPU with these task options" },
        { request->overcommit && (uses_gpus || request->cpus_per_task || request->tasks_per_node),
          "--overcommit with GPUs, CPUs per task or --ntasks-per-node" },
        { request->tasks == 1 && request->tasks_per_node > 1,
          "--ntasks=1 with a larger --ntasks-per-node" },
        { has_underfilled_node && (uses_gpus || !is_underfill_modelled),
          "an --ntasks that does not fill each node to --ntasks-per-node" },
        { request->tasks_per_socket &&
              (uses_gpus || has_socket_shape ||
               (request->sharing == SHARING_NONE && !request->tasks_per_node)),
          "--ntasks-per-socket with GPUs, whole nodes, or a count of sockets or cores" },
        { request->hint != HINT_NONE && request->sockets_per_node,
          "--hint with --sockets-per-node" },
    };

    return check_exclusions(exclusions, G_N_ELEMENTS(exclusions), problems);
}

static bool check_gpu_options(const SbatchRequest *request, int64_t min_node_count,
                              ProblemList *problems)
{
    const int64_t min_nodes = MAX(request->min_nodes, 1);
    const int64_t task_count = MAX(request->tasks, request->tasks_per_node * min_nodes);
    const int64_t gpu_count =
        MAX(request->gpus, MAX(request->gpus_per_node, request->gpus_per_socket) * min_nodes);
    const bool has_fixed_size = request->min_nodes && request->min_nodes == request->max_nodes;
    const bool has_open_size = min_node_count > 1 && !has_fixed_size;
    const OptionCombination exclusions[] = {
        { request->gpus_per_socket &&
              (request->gpus || request->gpus_per_node || request->threads_per_core),
          "--gpus-per-socket with another GPU count or a thread count" },
        { request->gpus_per_socket &&
              (request->cpus_per_gpu || is_known(request->mem_per_gpu_bytes)) &&
              MAX(request->sockets_per_node, request->max_nodes) > 1,
          "--gpus-per-socket on several sockets or nodes, with CPUs or memory per GPU" },
        { request->cpus_per_gpu && task_count > gpu_count * request->cpus_per_gpu,
          "more tasks than the CPUs of --cpus-per-gpu" },
        { request->release == SLURM_22_05 && request->cpus_per_task > 1 &&
              request->cpus_per_task % 2 && task_count > min_nodes,
          "several GPU tasks with an odd number of CPUs each, on Slurm 22.05" },
        { request->release == SLURM_22_05 && request->cpus_per_gpu &&
              request->threads_per_core == 1,
          "CPUs per GPU with one thread per core, on Slurm 22.05" },
        { request->tasks_per_core > 1, "--ntasks-per-core above 1 with GPUs" },
        { request->tasks && request->tasks < min_nodes, "GPUs on more nodes than it has tasks" },
        { request->tasks_per_gpu && request->cpus_per_task && request->release < SLURM_26_05,
          "--ntasks-per-gpu with CPUs per task" },
        { has_open_size && request->gpus &&
              ((request->tasks_per_node &&
                request->tasks / request->tasks_per_node < min_node_count) ||
               (request->gpus_per_task && request->cpus_per_gpu)),
          "GPUs on several nodes with per-node or per-GPU counts, but no fixed --nodes" },
        { sbatch_requests_shared_gpu(request) && request->sharing == SHARING_NONE,
          "shards or MPS on whole nodes" },
    };

    return check_exclusions(exclusions, G_N_ELEMENTS(exclusions), problems);
}

/* Adds a PROBLEM_UNMODELLED and returns false if the scheduler deviates from its manual, or differs
 * between releases, for the options of `request`, which has its partition's defaults applied.
 * `min_node_count` is the result of find_candidate_placements(). */
static bool check_is_modelled(const SbatchRequest *request, int64_t min_node_count,
                              ProblemList *problems)
{
    const bool uses_gpus = sbatch_requests_gpus(request) || sbatch_requests_shared_gpu(request);

    return check_cpu_options(request, uses_gpus, problems) &&
           (!uses_gpus || check_gpu_options(request, min_node_count, problems));
}

static bool has_several_architectures(const GArray *nodes)
{
    FOR_EACH_ELEMENT (const CandidateNode, node, nodes)
        if (!g_str_equal(node->kind->arch, g_array_index(nodes, CandidateNode, 0).kind->arch))
            return true;
    return false;
}

/* A node list, or a feature with a count, names required nodes; Slurm may add others. */
static bool may_get_other_nodes(const SbatchRequest *request, const GArray *candidates)
{
    if (request->constraint && strchr(request->constraint, '*'))
        return true;
    return request->nodelist &&
           candidates->len == hostlist_count_hosts(span_from_string(request->nodelist)) &&
           (!request->max_nodes || request->max_nodes > candidates->len);
}

/* With `[a|b]`, all nodes of the job must have the same one of those features. Returns the same
 * value as find_candidate_placements(). */
static int64_t find_placements_by_feature(const PartitionRequest *job, GArray *candidates,
                                          GArray *placements)
{
    g_auto(GStrv) features = constraint_list_matching_features(job->request->constraint);
    int64_t min_node_count = INT64_MAX;

    if (!*features)
        return find_candidate_placements(job, candidates, placements);
    for (char **feature = features; *feature; feature++) {
        g_autoptr(GArray) subset = ARRAY_NEW(CandidateNode);

        FOR_EACH_ELEMENT (const CandidateNode, node, candidates)
            if (comma_list_contains(node->kind->features, span_from_string(*feature)))
                g_array_append_val(subset, *node);

        const int64_t node_count = find_candidate_placements(job, subset, placements);
        min_node_count = MIN(min_node_count, node_count);
    }
    return min_node_count;
}

static void predict_in_partition(const ClusterResources *cluster, const PartitionConfig *partition,
                                 ComponentPrediction *component, ProblemList *problems)
{
    SbatchRequest request = component->sbatch;

    if (!partition_apply_to_request(partition, &request, problems))
        return;

    g_autoptr(GArray) candidates =
        nodes_select_candidates(cluster->nodes, partition, &request, problems);
    if (!candidates)
        return;

    const bool may_get_others = may_get_other_nodes(&request, candidates);
    const int64_t min_node_count =
        find_placements_by_feature(&(PartitionRequest){ &request, partition, cluster->policy },
                                   candidates, component->placements);
    const bool fits = min_node_count != INT64_MAX;

    component->has_several_architectures |= has_several_architectures(candidates);
    if (!check_is_modelled(&request, min_node_count, problems))
        return;
    if (!fits && !may_get_others)
        problems_add(problems, PROBLEM_REJECTED,
                     "It can never start: the nodes that it may use cannot hold it.");
    else if (!fits)
        problems_add(
            problems, PROBLEM_UNMODELLED,
            "The nodes that it names cannot hold it alone, so it needs others, of any kind.");
    else if (may_get_others && (request.max_nodes > candidates->len || !request.nodelist))
        problems_add_unmodelled(problems, "a job that names only some of its nodes");
}

/* Returns partition `name`, or the default partition if `name` is NULL; NULL if there is none. */
static const PartitionConfig *find_partition(const ClusterResources *cluster, const char *name)
{
    FOR_EACH_ELEMENT (const PartitionConfig, partition, cluster->partitions)
        if (!partition->name || (name ? g_str_equal(name, partition->name) : partition->is_default))
            return partition;
    return NULL;
}

/* A job with several partitions runs if one of them can hold it. */
static void predict_placements(const ClusterResources *cluster, ComponentPrediction *component,
                               ProblemList *problems)
{
    const char *list = component->sbatch.partitions;
    g_auto(GStrv) names = text_split_list(list ? list : "");
    g_autoptr(GHashTable) seen_names = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(ProblemList) rejections = {};

    for (guint i = 0; i < MAX(g_strv_length(names), 1); i++) {
        const PartitionConfig *partition = find_partition(cluster, names[i]);
        g_auto(ProblemList) found = {};

        if (names[i] && !g_hash_table_add(seen_names, names[i]))
            continue;
        if (partition)
            predict_in_partition(cluster, partition, component, &found);
        else if (names[i])
            problems_add(problems, PROBLEM_REJECTED, "There is no partition %s.", names[i]);
        else
            problems_add(problems, PROBLEM_REJECTED,
                         "It names no partition, and the cluster has no default one.");
        problems_merge(found.worst == PROBLEM_REJECTED ? &rejections : problems, &found);
    }
    if (!component->placements->len)
        problems_merge(problems, &rejections);
}

/* Keeps only the last use of each option that the next component inherits. */
static void keep_inherited_options(GArray *arguments)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (guint i = arguments->len; i-- > 0;) {
        const SbatchOption *option = g_array_index(arguments, ParsedArgument, i).option;

        if (!option || !option->is_inherited || !g_hash_table_add(seen, (void *)option))
            g_array_remove_index(arguments, i);
    }
}

static void clear_component(void *component)
{
    g_array_unref(((ComponentPrediction *)component)->placements);
}

ScriptPrediction prediction_make(const ClusterResources *cluster,
                                 const SbatchDirectives *directives, char *const *overrides,
                                 SlurmRelease release)
{
    ScriptPrediction prediction = { .components = ARRAY_NEW(ComponentPrediction) };
    g_autoptr(GArray) arguments = ARRAY_NEW(ParsedArgument);
    g_autoptr(GArray) on_command_line = sbatch_options_parse(overrides, release);
    ProblemList *problems = &prediction.problems;

    g_array_set_clear_func(prediction.components, clear_component);
    if (directives->components->len > MAX_COMPONENTS)
        problems_add(problems, PROBLEM_INVALID, "sbatch refuses a job of more than %u components.",
                     MAX_COMPONENTS);
    for (guint i = 0; i < directives->components->len && problems_allow_prediction(problems); i++) {
        keep_inherited_options(arguments);
        g_autoptr(GArray) in_script =
            sbatch_options_parse(directives->components->pdata[i], release);
        g_array_append_vals(arguments, in_script->data, in_script->len);
        g_array_append_vals(arguments, on_command_line->data, on_command_line->len);

        ComponentPrediction component = { sbatch_read_arguments(arguments, release, problems),
                                          .placements = candidate_placements_new() };
        if (directives->has_foreign_lines && !component.sbatch.ignores_foreign_lines)
            problems_add_unmodelled(problems, "the #PBS and #BSUB lines that sbatch translates");
        if (component.sbatch.is_array && directives->components->len > 1)
            problems_add(problems, PROBLEM_INVALID,
                         "sbatch refuses --array in a heterogeneous job.");
        if (problems_allow_prediction(problems) &&
            sbatch_resolve_options(&component.sbatch, problems) &&
            nodes_check_names(cluster->nodes, &component.sbatch, problems))
            predict_placements(cluster, &component, problems);
        g_array_append_val(prediction.components, component);
    }
    if (!problems_allow_prediction(problems))
        g_array_set_size(prediction.components, 0);
    return prediction;
}

void prediction_clear(ScriptPrediction *prediction)
{
    g_clear_pointer(&prediction->components, g_array_unref);
    problems_clear(&prediction->problems);
}

bool are_predictions_equal(const ScriptPrediction *first, const ScriptPrediction *second)
{
    if (first->problems.worst != second->problems.worst)
        return false;
    for (guint i = 0; i < first->components->len; i++)
        if (!are_placement_lists_equal(
                g_array_index(first->components, ComponentPrediction, i).placements,
                g_array_index(second->components, ComponentPrediction, i).placements))
            return false;
    return true;
}
