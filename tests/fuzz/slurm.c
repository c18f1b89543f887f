/* Fuzzes the output of Slurm's commands. No command runs: each prints the input's next section. */
#include "tests/fuzz/fuzz.h"

#include "base/containers.h"
#include "base/subprocess.h"
#include "ingest/load/cluster_config.h"
#include "ingest/samples/sstat_reading.h"
#include "ingest/slurm/job_queries.h"
#include "ingest/slurm/layouts.h"
#include "ingest/slurm/lookup/controller_config.h"
#include "ingest/slurm/lookup/pending_reasons.h"
#include "ingest/slurm/lookup/period_jobs.h"
#include "ingest/slurm/queue/queue.h"
#include "ingest/slurm/scripts.h"
#include "ingest/slurm/sstat.h"
#include "ingest/slurm/visibility.h"

static Span remaining_sections;
static GMutex sections_mutex;

REPLACE_FUNCTION(bool, subprocess_run, const char *const *, const SubprocessOptions *options,
                 GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sections_mutex);

    if (!remaining_sections.length)
        return fail(error, "the input has no further section");

    const Span output = span_consume_field(&remaining_sections, SECTION_SEPARATOR);
    g_string_append_len(options->stdout_buffer, output.data, (gssize)output.length);
    return true;
}

/* Returns a Slurm whose commands print the sections of `bytes`. */
static const Slurm *open_slurm(Span bytes)
{
    static JobSource source;
    static atomic_bool is_cancelled;
    static const Slurm slurm = { .source = &source,
                                 .is_cancelled = &is_cancelled,
                                 .delimiter = "|" };

    source.release = 0;
    remaining_sections = bytes;
    return &slurm;
}

/* The sections are scontrol's configuration, jobs, nodes and partitions, and sstat's output. */
static void fuzz_queue(Span bytes, const char *)
{
    g_autoptr(JobQueue) queue = queue_read(open_slurm(bytes), NULL, &(QueueOptions){}, NULL);

    if (!queue)
        return;
    FOR_EACH_ELEMENT (const QueueNode, node, queue->nodes)
        g_assert(node->free.cpus <= node->total.cpus && node->free.gpus <= node->total.gpus);
}

/* The sections are scontrol's configuration, nodes and partitions. */
static void fuzz_inventory(Span bytes, const char *)
{
    const Slurm *slurm = open_slurm(bytes);
    g_autoptr(GHashTable) config = scontrol_read_config(slurm, NULL, NULL);
    g_autoptr(GPtrArray) nodes = scontrol_show(slurm, NULL, "node", NULL);
    g_autoptr(GPtrArray) partitions = scontrol_show(slurm, NULL, "partition", NULL);

    if (!partitions)
        return;

    g_autoptr(GString) text = scontrol_format_conf(config, nodes, partitions);
    g_autoptr(SlurmConf) conf = slurm_conf_parse_generated(text, NULL);
    cluster_config_free(controller_config_build(conf, config));
}

/* The sections are sacct's version, jobs and batch scripts, and scontrol's jobs and nodes. */
static void fuzz_poll(Span bytes, const char *)
{
    const Slurm *slurm = open_slurm(bytes);
    g_autoptr(LiveRecordList) jobs = slurm_list_active(slurm, "lab", FUZZ_NOW, NULL);
    char ids[] = "1";

    if (!jobs)
        return;

    g_autoptr(GString) script_rows =
        scripts_fetch(slurm, "lab", &(JobSelection){ ids, 0, FUZZ_NOW }, jobs, NULL);
    g_autoptr(GPtrArray) records = scontrol_show(slurm, NULL, "job", NULL);
    g_autoptr(GString) layout_rows =
        records ? layouts_format_rows(slurm, "lab", records, jobs->records) : NULL;
    g_assert(!script_rows || g_utf8_validate(script_rows->str, (gssize)script_rows->len, NULL));
    g_assert(!layout_rows || strlen(layout_rows->str) == layout_rows->len);
}

/* The sections are sacct's version and steps, and sstat's output. */
static void fuzz_sampling(Span bytes, const char *)
{
    const Slurm *slurm = open_slurm(bytes);
    g_autoptr(GArray) readings = ARRAY_NEW(JobReading);
    const JobReading reading = job_reading_create(7, FUZZ_NOW, NULL, 0);

    g_array_set_clear_func(readings, (GDestroyNotify)job_reading_clear);
    g_array_append_val(readings, reading);
    if (job_readings_list_steps(readings, slurm, "lab", NULL) &&
        job_readings_sample_steps(readings, slurm, NULL))
        g_assert(job_reading_count_requests(&g_array_index(readings, JobReading, 0)) >= 0);
}

static void fuzz_squeue(Span bytes, const char *)
{
    g_auto(PendingReasons) reasons = { .slurm = open_slurm(bytes), .job_ids = "7" };
    SourceRow row = blank_row;

    row.raw_id = 7;
    row.state = STATE_PENDING;
    pending_reasons_update_row(&reasons, &row);
    g_assert(!row.wait_reason.length ||
             g_utf8_validate(row.wait_reason.data, (gssize)row.wait_reason.length, NULL));
}

/* Both results become arguments of commands, which ssh passes to a shell. */
static void fuzz_lists(Span bytes, const char *)
{
    const Slurm *slurm = open_slurm(bytes);
    g_auto(GStrv) clusters = slurm_list_clusters(slurm, NULL);
    g_auto(GStrv) ids =
        period_jobs_list_ids(slurm, "lab", &(PeriodSelection){ .period = ALL_TIME }, NULL);

    for (char **cluster = clusters; cluster && *cluster; cluster++)
        g_assert(!strpbrk(*cluster, " \n;&|$`'\"()<>*"));
    for (char **id = ids; id && *id; id++)
        g_assert(!(*id)[strspn(*id, G_CSET_DIGITS)]);
}

/* The sections are sacctmgr's configuration, the login name and its AdminLevel. */
static void fuzz_visibility(Span bytes, const char *)
{
    const Slurm *slurm = open_slurm(bytes);
    g_autoptr(GHashTable) config = slurmdbd_read_config(slurm, NULL);

    if (config)
        (void)visibility_get(slurm, config, "jobs", &(JobVisibility){}, NULL);
}

const FuzzParser fuzz_parsers[] = {
    { "queue", fuzz_queue },
    { "inventory", fuzz_inventory },
    { "poll", fuzz_poll },
    { "sampling", fuzz_sampling },
    { "squeue", fuzz_squeue },
    { "lists", fuzz_lists },
    { "visibility", fuzz_visibility },
    {},
};
