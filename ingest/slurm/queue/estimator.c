#include "ingest/slurm/queue/estimator.h"

#include "base/hostlist.h"
#include "ingest/slurm/layouts.h"
#include "ingest/slurm/queue/node.h"
#include "ingest/source/inventory/gres.h"
#include "model/allocation/constraint.h"

#include <inttypes.h>

/* A node type, and the partitions that contain such nodes. */
typedef struct {
    NodeKind kind;
    const char *partitions;
} NodeCandidate;

/* Returns the distinct candidates among the `nodes` in the set `names`, or among all if it is NULL.
 */
static GArray *list_candidates(const GPtrArray *nodes, GHashTable *names)
{
    GArray *candidates = g_array_new(false, false, sizeof(NodeCandidate));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < nodes->len; i++) {
        ScontrolRecord *node = nodes->pdata[i];
        const Allocation total = node_get_total(node);
        const Span gres = span_from_string(scontrol_get_text(node, "Gres"));
        const NodeCandidate node_candidate = {
            { .sockets = MAX(scontrol_get_number(node, "Sockets"), 1),
              .cores_per_socket = MAX(scontrol_get_number(node, "CoresPerSocket"), 1),
              .cpus = MAX(total.cpus, 1),
              .threads_per_core = scontrol_get_number(node, "ThreadsPerCore"),
              .mem_bytes = total.mem_bytes,
              .gpus = total.gpus,
              .shards = gres_count_resource(gres, "shard"),
              .mps = gres_count_resource(gres, "mps"),
              .features = scontrol_get_text(node, "AvailableFeatures") },
            scontrol_get_text(node, "Partitions"),
        };
        const NodeKind *kind = &node_candidate.kind;

        if (node_candidate.partitions &&
            (!names || g_hash_table_contains(names, scontrol_get_text(node, "NodeName"))) &&
            g_hash_table_add(seen,
                             g_strdup_printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64
                                             " %" PRId64 " %" PRId64 " %" PRId64 " %s %s",
                                             kind->sockets, kind->cpus, kind->threads_per_core,
                                             kind->mem_bytes, kind->gpus, kind->shards, kind->mps,
                                             node_candidate.partitions,
                                             kind->features ? kind->features : "")))
            g_array_append_val(candidates, node_candidate);
    }
    return candidates;
}

AllocationEstimator estimator_create(const GPtrArray *nodes, const GPtrArray *partitions,
                                     ScontrolRecord *config)
{
    const AllocationPolicy policy = allocation_parse_policy(
        scontrol_get_text(config, "SelectType"), scontrol_get_text(config, "SelectTypeParameters"));

    return (AllocationEstimator){ nodes, partitions, config, list_candidates(nodes, NULL), policy };
}

/* Returns the number after the last `separator` of `key`, as in `gres:gpu:4` or `2-4`. */
static int64_t parse_last_number(ScontrolRecord *job, const char *key, char separator)
{
    const char *last =
        scontrol_get_text(job, key) ? strrchr(scontrol_get_text(job, key), separator) : NULL;
    int64_t number;

    return last && parse_number(span_from_string(last + 1), &number) ? number : UNKNOWN;
}

static JobRequest parse_job_request(const AllocationEstimator *estimator,
                                    const SourceRow *requested, ScontrolRecord *record)
{
    const int64_t gpus = replace_unknown(requested->gpus, 0);
    const int64_t tasks_per_core = parse_last_number(record, "NtasksPerN:B:S:C", ':');
    const bool has_one_task_per_core =
        tasks_per_core == 1 || (estimator->policy.one_task_per_core && !is_known(tasks_per_core));

    return (JobRequest){
        .nodes = MAX(scontrol_get_number(record, "NumNodes"), 1),
        .max_nodes = replace_unknown(parse_last_number(record, "NumNodes", '-'), 0),
        .cpus = MAX(MAX(requested->cpus, 1),
                    multiply_if_known(parse_last_number(record, "CpusPerTres", ':'), gpus)),
        .cpus_per_node = MAX(scontrol_get_number(record, "MinCPUsNode"), 1),
        .cpus_per_task_on_own_cores =
            has_one_task_per_core ? MAX(scontrol_get_number(record, "CPUs/Task"), 1) : 0,
        .gpus = gpus,
        .mem_per_gpu_bytes = multiply_if_known(parse_last_number(record, "MemPerTres", ':'), MIB),
        .mem_per_cpu_bytes = scontrol_get_bytes(record, "MinMemoryCPU"),
        .mem_per_node_bytes = scontrol_get_bytes(record, "MinMemoryNode"),
        .grain = estimator->policy.grain,
        .one_thread_per_core = layout_limits_threads(record),
    };
}

/* ReqNodeList restricts the candidates only if it names at least `nodes` nodes. */
static GArray *list_job_candidates(const AllocationEstimator *estimator, ScontrolRecord *job,
                                   int64_t nodes)
{
    const Span list = span_from_string(scontrol_get_text(job, "ReqNodeList"));

    if (!list.length || hostlist_count_hosts(list) < nodes)
        return g_array_ref(estimator->candidates);

    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    hostlist_add_to_set(list, names);
    return list_candidates(estimator->nodes, names);
}

static bool has_value(ScontrolRecord *record, const char *key, const char *value)
{
    return g_strcmp0(scontrol_get_text(record, key), value) == 0;
}

/* Returns NULL if partition `name` is hidden from this user. */
static ScontrolRecord *find_partition(const AllocationEstimator *estimator, Span name)
{
    for (size_t i = 0; i < estimator->partitions->len; i++)
        if (span_equal(name, span_from_string(scontrol_get_text(estimator->partitions->pdata[i],
                                                                "PartitionName"))))
            return estimator->partitions->pdata[i];
    return NULL;
}

/* Exclusive=TOPO implies whole nodes on a partition, but not on a job; ExclusiveTopo never does. */
static bool allocates_whole_nodes(ScontrolRecord *partition)
{
    return partition &&
           (has_value(partition, "OverSubscribe", "EXCLUSIVE") ||
            has_value(partition, "Exclusive", "NODE") || has_value(partition, "Exclusive", "TOPO"));
}

static AllocationGrain get_allocation_unit(const AllocationEstimator *estimator,
                                           ScontrolRecord *partition)
{
    if (allocates_whole_nodes(partition))
        return GRAIN_NODE;
    if (!partition || !scontrol_value_contains(partition, "SelectTypeParameters", "CR_"))
        return estimator->policy.grain;
    return allocation_parse_policy(scontrol_get_text(estimator->config, "SelectType"),
                                   scontrol_get_text(partition, "SelectTypeParameters"))
        .grain;
}

/* Returns `request` with the default memory of `partition`. */
static JobRequest apply_default_memory(const AllocationEstimator *estimator,
                                       ScontrolRecord *partition, JobRequest request)
{
    const bool has_own_default =
        partition && (is_known(scontrol_get_number(partition, "DefMemPerCPU")) ||
                      is_known(scontrol_get_number(partition, "DefMemPerNode")));
    ScontrolRecord *source = has_own_default ? partition : estimator->config;

    request.mem_per_cpu_bytes = scontrol_get_bytes(source, "DefMemPerCPU");
    request.mem_per_node_bytes =
        is_known(request.mem_per_cpu_bytes)
            ? UNKNOWN
            : replace_unknown(scontrol_get_bytes(source, "DefMemPerNode"), 0);
    return request;
}

/* A job's own options. They are inferred, as scontrol merges one partition's settings into them. */
typedef struct {
    bool may_be_exclusive, is_surely_exclusive;
    bool may_have_default_memory;
} InferredJobOptions;

static InferredJobOptions infer_job_options(const AllocationEstimator *estimator,
                                            ScontrolRecord *job, const JobRequest *request)
{
    /* --exclusive=user, mcs and topo do not give a job whole nodes. */
    const bool shows_topo = has_value(job, "Exclusive", "TOPO");
    const bool shows_exclusive = layout_is_exclusive(job);
    InferredJobOptions options = { .may_be_exclusive = shows_exclusive,
                                   .is_surely_exclusive = shows_exclusive };

    for (Span rest = span_from_string(scontrol_get_text(job, "Partition")); rest.length;) {
        ScontrolRecord *partition = find_partition(estimator, span_consume_field(&rest, ','));
        const JobRequest with_default = apply_default_memory(estimator, partition, *request);

        options.is_surely_exclusive &= !allocates_whole_nodes(partition);
        /* In a partition with Exclusive=TOPO, a job with --exclusive also shows TOPO. */
        options.may_be_exclusive |=
            shows_topo && partition && has_value(partition, "Exclusive", "TOPO");
        options.may_have_default_memory |=
            with_default.mem_per_cpu_bytes == request->mem_per_cpu_bytes &&
            with_default.mem_per_node_bytes == request->mem_per_node_bytes;
    }
    return options;
}

/* The smallest and largest allocation found so far. A member that is UNKNOWN for one candidate
 * stays UNKNOWN in `least`. */
typedef struct {
    const AllocationEstimator *estimator;
    ScontrolRecord *job;
    const SourceRow *requested;
    const GArray *candidates;
    Allocation minimum, maximum;
    bool has_candidate;
} AllocationPrediction;

/* ReqTRES lists only the resources in AccountingStorageTRES. */
static bool may_hide_gpu_request(const AllocationEstimator *estimator, const NodeKind *kind)
{
    const char *accounted = scontrol_get_text(estimator->config, "AccountingStorageTRES");

    return (kind->gpus && !comma_list_contains(accounted, SPAN("gres/gpu"))) ||
           (kind->shards && !comma_list_contains(accounted, SPAN("gres/shard"))) ||
           (kind->mps && !comma_list_contains(accounted, SPAN("gres/mps")));
}

/* Returns the GPUs used by a job whose ReqTRES has no whole GPU. Slurm divides a node's shards or
 * MPS units evenly among its GPUs. */
static int64_t count_shared_gpus(const AllocationPrediction *prediction, int64_t node_count,
                                 const NodeKind *kind)
{
    const SourceRow *requested = prediction->requested;
    const bool has_shards = requested->gpu_shards > 0;
    const int64_t units = has_shards ? requested->gpu_shards : requested->gpu_mps;
    const int64_t node_units = has_shards ? kind->shards : kind->mps;

    if (units <= 0)
        return may_hide_gpu_request(prediction->estimator, kind) ? UNKNOWN : 0;
    return MAX(node_count, ceil_divide(units * kind->gpus, node_units));
}

/* Corrects what allocation_compute_range() derives from the count of whole GPUs in `request`. */
static Allocation correct_for_gpus(const AllocationPrediction *prediction,
                                   const JobRequest *request, const NodeKind *kind,
                                   Allocation allocation)
{
    if (request->gpus || (request->grain == GRAIN_NODE && allocation.gpus))
        return allocation;
    allocation.gpus = count_shared_gpus(prediction, request->nodes, kind);
    if (scontrol_get_text(prediction->job, "CpusPerTres"))
        allocation.cpus = allocation.mem_bytes = UNKNOWN;
    if (is_known(request->mem_per_gpu_bytes))
        allocation.mem_bytes = UNKNOWN;
    return allocation;
}

static bool is_candidate_eligible(const AllocationPrediction *prediction, Span partition_name,
                                  const NodeCandidate *node_candidate)
{
    return comma_list_contains(node_candidate->partitions, partition_name) &&
           constraint_is_satisfied(scontrol_get_text(prediction->job, "Features"),
                                   node_candidate->kind.features) &&
           (prediction->requested->gpu_shards <= 0 || node_candidate->kind.shards > 0) &&
           (prediction->requested->gpu_mps <= 0 || node_candidate->kind.mps > 0);
}

static void widen_range(AllocationPrediction *prediction, Allocation candidate)
{
    const Allocation minimum = prediction->has_candidate ? prediction->minimum : candidate;
    const Allocation maximum = prediction->has_candidate ? prediction->maximum : candidate;

    static_assert(UNKNOWN < 0, "MIN() must keep UNKNOWN");
    prediction->minimum = (Allocation){ MIN(minimum.cpus, candidate.cpus),
                                        MIN(minimum.mem_bytes, candidate.mem_bytes),
                                        MIN(minimum.gpus, candidate.gpus) };
    prediction->maximum = (Allocation){ MAX(maximum.cpus, candidate.cpus),
                                        MAX(maximum.mem_bytes, candidate.mem_bytes),
                                        MAX(maximum.gpus, candidate.gpus) };
    prediction->has_candidate = true;
}

static void add_candidates(AllocationPrediction *prediction, Span partition_name,
                           JobRequest request)
{
    for (size_t i = 0; i < prediction->candidates->len; i++) {
        const NodeCandidate *node_candidate =
            &g_array_index(prediction->candidates, NodeCandidate, i);
        Allocation minimum, maximum;

        if (is_candidate_eligible(prediction, partition_name, node_candidate) &&
            allocation_compute_range(&request, &node_candidate->kind, &minimum, &maximum)) {
            widen_range(prediction,
                        correct_for_gpus(prediction, &request, &node_candidate->kind, minimum));
            widen_range(prediction,
                        correct_for_gpus(prediction, &request, &node_candidate->kind, maximum));
        }
    }
}

static void add_partition(AllocationPrediction *prediction, Span name, JobRequest request,
                          InferredJobOptions options)
{
    ScontrolRecord *partition = find_partition(prediction->estimator, name);
    const AllocationGrain grain = get_allocation_unit(prediction->estimator, partition);
    const AllocationGrain grains[] = { options.is_surely_exclusive ? GRAIN_NODE : grain,
                                       options.may_be_exclusive ? GRAIN_NODE : grain };
    const size_t grain_count = grains[0] == grains[1] ? 1 : 2;

    for (size_t i = 0; i < grain_count; i++) {
        request.grain = grains[i];
        add_candidates(prediction, name, request);
        if (options.may_have_default_memory)
            add_candidates(prediction, name,
                           apply_default_memory(prediction->estimator, partition, request));
    }
}

void estimator_predict_allocation(const AllocationEstimator *estimator, ScontrolRecord *job,
                                  const SourceRow *requested, Allocation *minimum,
                                  Allocation *maximum)
{
    const JobRequest request = parse_job_request(estimator, requested, job);
    const InferredJobOptions options = infer_job_options(estimator, job, &request);
    g_autoptr(GArray) candidates = list_job_candidates(estimator, job, request.nodes);
    AllocationPrediction prediction = { estimator, job, requested, candidates,
                                        .minimum = { UNKNOWN, UNKNOWN, UNKNOWN } };

    for (Span rest = span_from_string(scontrol_get_text(job, "Partition")); rest.length;)
        add_partition(&prediction, span_consume_field(&rest, ','), request, options);
    *minimum = prediction.minimum;
    *maximum = (Allocation){
        is_known(minimum->cpus) ? prediction.maximum.cpus : UNKNOWN,
        is_known(minimum->mem_bytes) ? prediction.maximum.mem_bytes : UNKNOWN,
        is_known(minimum->gpus) ? prediction.maximum.gpus : UNKNOWN,
    };
}
