#include "ingest/slurm/queue/queue.h"

#include "base/containers.h"
#include "base/log.h"
#include "ingest/slurm/queue/estimator.h"
#include "ingest/slurm/queue/gpu_usage.h"
#include "ingest/slurm/queue/node.h"
#include "ingest/slurm/sstat.h"
#include "ingest/source/sacct/parser.h"

#include <inttypes.h>
#include <unistd.h>

/* sstat queries slurmctld and every node of each job. */
static constexpr int MAX_SAMPLED_JOBS = 100;

/* Parses `tres` as an AllocTRES cell. Returns a blank row if it is NULL or invalid. */
static SourceRow parse_tres(const char *tres)
{
    g_autoptr(GStringChunk) unused = g_string_chunk_new(1);
    SacctRow cells = { .repaired_texts = unused };

    sacct_row_begin(&cells);
    if (!tres || !read_alloc_tres(&cells, span_from_string(tres), 0))
        return blank_row;
    return cells.row;
}

typedef enum {
    STAGE_PENDING,
    STAGE_ALLOCATED,
    STAGE_SUSPENDED,
    STAGE_COMPLETING,
    STAGE_RELEASED, /* the job holds only a burst buffer */
    STAGE_FINISHED,
} JobStage;

/* A state flag replaces the base state in JobState. For unlisted flags, such as CONFIGURING,
 * EXPEDITING, REQUEUED, REQUEUE_FED, RESIZING, SIGNALING and STOPPED, NodeList decides. */
static JobStage get_job_stage(ScontrolRecord *job)
{
    static const struct {
        const char *states;
        JobStage stage;
    } stages[] = {
        { "PENDING,REQUEUE_HOLD,RESV_DEL_HOLD,SPECIAL_EXIT", STAGE_PENDING },
        { "SUSPENDED", STAGE_SUSPENDED },
        { "COMPLETING", STAGE_COMPLETING },
        { "STAGE_OUT", STAGE_RELEASED },
        /* REVOKED is a federated job that another cluster runs. */
        { "BOOT_FAIL,CANCELLED,COMPLETED,DEADLINE,FAILED,NODE_FAIL,OUT_OF_MEMORY,PREEMPTED,REVOKED,TIMEOUT",
          STAGE_FINISHED },
    };
    const Span state = span_from_string(scontrol_get_text(job, "JobState"));

    if (!state.length)
        return STAGE_FINISHED;
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
        if (comma_list_contains(stages[i].states, state))
            return stages[i].stage;
    return scontrol_get_text(job, "NodeList") ? STAGE_ALLOCATED : STAGE_PENDING;
}

/* Before Slurm 23.02, the key TRES has the request of a pending job, and later the allocation. */
static const char *get_tres(ScontrolRecord *job, const char *key)
{
    return scontrol_get_text(job, g_hash_table_contains(job, "TRES") ? "TRES" : key);
}

static char *format_job_id(ScontrolRecord *job)
{
    const char *task = scontrol_get_text(job, "ArrayTaskId");
    int64_t number;

    if (task)
        return g_strdup_printf(parse_number(span_from_string(task), &number) ? "%" PRId64 "_%s"
                                                                             : "%" PRId64 "_[%s]",
                               scontrol_get_number(job, "ArrayJobId"), task);
    if (scontrol_get_text(job, "HetJobId"))
        return g_strdup_printf("%" PRId64 "+%" PRId64, scontrol_get_number(job, "HetJobId"),
                               scontrol_get_number(job, "HetJobOffset"));
    return g_strdup(scontrol_get_text(job, "JobId"));
}

/* Derives a running job's request, which scontrol does not show before Slurm 23.02. */
static void derive_request(QueuedJob *job, const SourceRow *allocated)
{
    const int64_t per_cpu = scontrol_get_bytes(job->record, "MinMemoryCPU");

    job->cpus_req =
        multiply_if_known(job->task_count, scontrol_get_number(job->record, "CPUs/Task"));
    job->mem_req_bytes =
        is_known(per_cpu) ? multiply_if_known(per_cpu, job->cpus_req) : allocated->mem_bytes;
}

static Allocation get_allocation(ScontrolRecord *job, JobStage stage, const SourceRow *allocated)
{
    /* AllocTRES omits GPUs that are not accounted, so a count of 0 means unknown. */
    const int64_t gpus =
        MAX(gpu_usage_count_for_job(job), allocated->gpus > 0 ? allocated->gpus : UNKNOWN);
    const int64_t remaining_cpus = scontrol_get_number(job, "NumCPUs");

    if (stage == STAGE_RELEASED)
        return (Allocation){};
    /* A completing job has already released some of its nodes. */
    if (stage == STAGE_COMPLETING && remaining_cpus < allocated->cpus)
        return (Allocation){ remaining_cpus, UNKNOWN, gpus == 0 ? 0 : UNKNOWN };
    /* A suspended job releases its CPUs, but keeps its memory and GPUs. */
    return (Allocation){ stage == STAGE_SUSPENDED ? 0 : allocated->cpus, allocated->mem_bytes,
                         gpus };
}

static int64_t get_duration_s(ScontrolRecord *job, const char *key)
{
    int64_t ms;

    return parse_duration_ms(span_from_string(scontrol_get_text(job, key)), &ms) ? ms / 1000
                                                                                 : UNKNOWN;
}

static QueuedJob parse_queued_job(ScontrolRecord *record, JobStage stage,
                                  const AllocationEstimator *estimator)
{
    const SourceRow requested = parse_tres(get_tres(record, "ReqTRES")),
                    allocated = parse_tres(get_tres(record, "AllocTRES"));
    Span uid = span_from_string(scontrol_get_text(record, "UserId"));
    const Span user = span_consume_field(&uid, '(');
    QueuedJob job = {
        .record = record,
        .name = g_hash_table_lookup(record, "Name"),
        .reason = stage == STAGE_PENDING ? scontrol_get_text(record, "Reason") : NULL,
        .job_id = format_job_id(record),
        .user = g_strndup(user.data, user.length),
        .raw_id = scontrol_get_number(record, "JobId"),
        .elapsed_s = get_duration_s(record, "RunTime"),
        .timelimit_s = get_duration_s(record, "TimeLimit"),
        .node_count = scontrol_get_number(record, "NumNodes"),
        .task_count = scontrol_get_number(record, "NumTasks"),
        .is_pending = stage == STAGE_PENDING,
        .is_running = stage == STAGE_ALLOCATED,
        .cpus_req = requested.cpus,
        .mem_req_bytes = requested.mem_bytes,
        .cpu_used_s = UNKNOWN,
        .mem_used_bytes = UNKNOWN,
    };

    consume_number(&uid, &job.uid);

    if (job.is_pending) {
        estimator_predict_allocation(estimator, record, &requested, &job.minimum, &job.maximum);
        return job;
    }
    job.minimum = job.maximum = get_allocation(record, stage, &allocated);
    if (g_hash_table_contains(record, "TRES"))
        derive_request(&job, &allocated);
    return job;
}

static void queued_job_clear(void *job)
{
    g_free(((QueuedJob *)job)->job_id);
    g_free(((QueuedJob *)job)->user);
}

void queue_free(JobQueue *queue)
{
    g_array_unref(queue->jobs);
    g_array_unref(queue->nodes);
    g_clear_pointer(&queue->job_records, g_ptr_array_unref);
    g_clear_pointer(&queue->node_records, g_ptr_array_unref);
    g_free(queue->cluster);
    g_free(queue);
}

static bool matches_filter(const char *filter, const char *values)
{
    return !filter || comma_list_has_common_item(filter, values);
}

static bool is_job_selected(const QueueOptions *options, const QueuedJob *job)
{
    return matches_filter(options->users, job->user) &&
           matches_filter(options->accounts, scontrol_get_text(job->record, "Account")) &&
           matches_filter(options->partitions, scontrol_get_text(job->record, "Partition")) &&
           (matches_filter(options->ids, job->job_id) ||
            matches_filter(options->ids, scontrol_get_text(job->record, "JobId")) ||
            matches_filter(options->ids, scontrol_get_text(job->record, "ArrayJobId")) ||
            matches_filter(options->ids, scontrol_get_text(job->record, "HetJobId")));
}

static void add_step_usage(QueuedJob *job, const StepSample *step)
{
    if (is_known(step->cpu_ms))
        job->cpu_used_s = replace_unknown(job->cpu_used_s, 0) + step->cpu_ms / 1000;
    if (is_known(step->mem_bytes))
        job->mem_used_bytes = replace_unknown(job->mem_used_bytes, 0) + step->mem_bytes;
}

/* The usage of a job for which sstat fails stays UNKNOWN. */
static void sample_usage(const Slurm *slurm, GArray *jobs)
{
    g_autoptr(GHashTable) jobs_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GString) ids = g_string_new(NULL);

    for (size_t i = 0; i < jobs->len; i++) {
        QueuedJob *job = &g_array_index(jobs, QueuedJob, i);

        /* Only root may query other users' jobs. With a command prefix, the user is unknown. */
        if (job->is_pending || (!slurm->prefix && geteuid() != 0 && job->uid != geteuid()))
            continue;
        if (g_hash_table_size(jobs_by_id) == MAX_SAMPLED_JOBS) {
            log_notice("Usage is shown for the first %d running jobs; select fewer with -u or -j.",
                       MAX_SAMPLED_JOBS);
            break;
        }
        g_hash_table_insert(jobs_by_id, &job->raw_id, job);
        g_string_append_printf(ids, "%s%" PRId64, ids->len ? "," : "", job->raw_id);
    }
    if (!ids->len)
        return;

    g_autoptr(GArray) steps = ARRAY_NEW(StepSample);
    sstat_read_steps(slurm, SSTAT_JOB_IDS, ids->str, steps, NULL);
    FOR_EACH_ELEMENT (const StepSample, step, steps) {
        QueuedJob *job = g_hash_table_lookup(jobs_by_id, &step->raw_id);

        if (job)
            add_step_usage(job, step);
    }
}

static void add_jobs(JobQueue *queue, const QueueOptions *options,
                     const AllocationEstimator *estimator)
{
    for (size_t i = 0; i < queue->job_records->len && !options->only_nodes; i++) {
        const JobStage stage = get_job_stage(queue->job_records->pdata[i]);

        if (stage == STAGE_FINISHED)
            continue;

        QueuedJob job = parse_queued_job(queue->job_records->pdata[i], stage, estimator);
        if (is_job_selected(options, &job))
            g_array_append_val(queue->jobs, job);
        else
            queued_job_clear(&job);
    }
}

JobQueue *queue_read(const Slurm *slurm, const char *cluster, const QueueOptions *options,
                     GError **error)
{
    g_autoptr(JobQueue) queue = g_new0(JobQueue, 1);
    g_autoptr(GHashTable) config = scontrol_read_config(slurm, cluster, error);

    queue->jobs = g_array_new(false, false, sizeof(QueuedJob));
    queue->nodes = g_array_new(false, false, sizeof(QueueNode));
    g_array_set_clear_func(queue->jobs, queued_job_clear);
    if (!config || !(queue->job_records = scontrol_show(slurm, cluster, "job", error)) ||
        !(queue->node_records = scontrol_show(slurm, cluster, "node", error)))
        return NULL;
    queue->cluster = g_strdup(scontrol_get_text(config, "ClusterName"));
    text_convert_to_lowercase(queue->cluster);
    for (unsigned i = 0; i < queue->node_records->len; i++) {
        ScontrolRecord *record = queue->node_records->pdata[i];
        const QueueNode node = { record, node_get_total(record), node_get_free(record) };

        /* A FUTURE node has no capacity yet. Slurm 22.05 also omits powered-down cloud nodes from
         * its reply, unless PrivateData=cloud is set. */
        if (node_has_state(record, "FUTURE"))
            g_ptr_array_remove_index(queue->node_records, i--);
        else if (matches_filter(options->partitions, scontrol_get_text(record, "Partitions")))
            g_array_append_val(queue->nodes, node);
    }

    /* With PrivateData=partitions, slurmctld rejects this request from an unprivileged user. */
    g_autoptr(GPtrArray) partitions = scontrol_show(slurm, cluster, "partition", NULL);
    if (!partitions)
        partitions = g_ptr_array_new();

    const AllocationEstimator estimator = estimator_create(queue->node_records, partitions, config);
    add_jobs(queue, options, &estimator);
    g_array_unref(estimator.candidates);
    /* sstat has no option that selects a cluster. */
    if (!options->no_usage && !cluster)
        sample_usage(slurm, queue->jobs);
    return g_steal_pointer(&queue);
}
