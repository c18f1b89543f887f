#include "ingest/load/job_rows.h"

#include "base/times.h"
#include "ingest/load/wire.h"
#include "model/gpu_activity.h"
#include "model/node_usage.h"
#include "model/profile.h"
#include "model/run_layout.h"
#include "model/steps.h"

#include <xxhash.h>

#define put_BOOL(out, value) wire_put_integer(out, value, 1)
#define put_FLAG(out, value) put_BOOL(out, (value) ? 1 : UNKNOWN)
#define put_CODE(out, value) wire_put_integer(out, (value) ? (int64_t)(value) : UNKNOWN, 2)
#define put_INT2(out, value) wire_put_integer(out, value, 2)
#define put_INT4(out, value) wire_put_integer(out, MIN(value, INT32_MAX), 4)
#define put_INT8(out, value) wire_put_integer(out, value, 8)
#define put_FLOAT8 wire_put_real
#define put_TEXT wire_put_bytes
#define put_TIME wire_put_time

/* X(column, type, value) for each column after job_key, which is first in every table. */
#define JOB_COLUMNS(X)                                                                             \
    X(run_from, INT8, job->run_until == MISSING_TIME ? UNKNOWN : job->run_from)                    \
    X(run_until, INT8, job->run_until == MISSING_TIME ? UNKNOWN : job->run_until)                  \
    X(end_time, TIME, job->end)                                                                    \
    X(raw_id, INT8, job->raw_id)                                                                   \
    X(composite_id, INT8, job->composite_id)                                                       \
    X(mem_bytes, INT8, job->mem_bytes)                                                             \
    X(used_ms, FLOAT8, job->used_ms)                                                               \
    X(smt_ms, FLOAT8, job->smt_ms)                                                                 \
    X(wasted_ms, FLOAT8, job->wasted_ms)                                                           \
    X(unmeasured_ms, FLOAT8, job->unmeasured_ms)                                                   \
    X(elapsed_s, INT4, job->elapsed_s)                                                             \
    X(cpus, INT4, job->cpus)                                                                       \
    X(nodes, INT4, job->nodes)                                                                     \
    X(gpus, INT4, job->gpus)                                                                       \
    X(state, CODE, job->state)                                                                     \
    X(ended, BOOL, job->ended)                                                                     \
    X(short_job, BOOL, job->short_job)                                                             \
    X(username, TEXT, job->user)                                                                   \
    X(account, TEXT, job->account)                                                                 \
    X(partition, TEXT, job->partition)                                                             \
    X(qos, TEXT, job->qos)                                                                         \
    X(arch, TEXT, job->arch)                                                                       \
    X(job_id, JOB_ID, job)                                                                         \
    X(job_name, TEXT, job->name)                                                                   \
    X(nodelist, TEXT, job->nodelist)                                                               \
    X(constraints, TEXT, job->constraints)                                                         \
    X(gpu_type, TEXT, job->gpu_type)                                                               \
    X(finding_rules, RULES, job->finding_bits)                                                     \
    X(mem_measured_bytes, INT8, job->mem_measured_bytes)                                           \
    X(mem_peak_bytes, INT8, job->mem_peak_bytes)                                                   \
    X(core_ms, FLOAT8, job->core_ms)                                                               \
    X(energy_j, FLOAT8, job->energy_j)                                                             \
    X(billing, INT8, job->billing)                                                                 \
    X(wait_s, INT8, job->wait_s)                                                                   \
    X(array_id, INT8, job->array_id)                                                               \
    X(submit_time, TIME, job->submit)                                                              \
    X(cpu_ms, INT8, job->cpu_ms)                                                                   \
    X(mem_req_bytes, INT8, job->mem_req_bytes)                                                     \
    X(threads_per_core, FLOAT8, job->threads_per_core)                                             \
    X(start_time, TIME, job->start)                                                                \
    X(eligible_time, TIME, job->eligible)                                                          \
    X(node_energy_j, INT8, job->node_energy_j)                                                     \
    X(timelimit_s, INT4, job->timelimit_s)                                                         \
    X(nodes_min, INT4, job->nodes_min)                                                             \
    X(cpus_req, INT4, job->cpus_req)                                                               \
    X(tasks, INT4, job->tasks)                                                                     \
    X(nodes_measured, INT4, job->nodes_measured)                                                   \
    X(exit_code, INT4, job->exit_code)                                                             \
    X(step_count, INT4, (int64_t)job->step_count)                                                  \
    X(mem_doubt, CODE, job->mem_doubt)                                                             \
    X(launcher, CODE, job->launcher)                                                               \
    X(coverage, CODE, job->coverage)                                                               \
    X(coverage_cause, CODE, job->coverage_cause)                                                   \
    X(smt_rule, CODE, job->smt_rule)                                                               \
    X(mem_method, CODE, job->mem_method)                                                           \
    X(steps_pruned, BOOL, false)                                                                   \
    X(cpu_total_ms, INT8, job->cpu_total_ms)                                                       \
    X(resize_overcount_s, INT8, job->resize_overcount_s)                                           \
    X(gpu_mem_peak_bytes, INT8, job->gpu_mem_peak_bytes)                                           \
    X(gpu_util_peak, FLOAT8, job->gpu_util_peak)                                                   \
    X(gpu_util_mean, FLOAT8, job->gpu_util_mean)                                                   \
    X(gpu_fraction, FLOAT8, job->gpu_fraction)                                                     \
    X(gpu_used_ms, FLOAT8, job->gpu_used_ms)                                                       \
    X(gpu_wasted_ms, FLOAT8, job->gpu_wasted_ms)                                                   \
    X(gpu_mem_bytes, INT8, job->gpu_mem_bytes)                                                     \
    X(gpu_source, CODE, job->gpu_source)                                                           \
    X(gpus_required, INT4, gpu_activity_count_required(job))                                       \
    X(sluid, TEXT, job->row->sluid)                                                                \
    X(original_sluid, TEXT, job->row->original_sluid)                                              \
    X(cpus_per_task, INT4, job->row->cpus_per_task)                                                \
    X(script_tasks, INT4, job->row->script_tasks)                                                  \
    X(exclusive, BOOL, MIN(replace_unknown(job->row->whole_nodes, job->row->exclusive), 1))        \
    X(reservation, TEXT, job->reservation)                                                         \
    X(wckey, TEXT, job->wckey)                                                                     \
    X(cpus_per_node, TEXT, job->row->cpus_per_node)                                                \
    X(mem_per_node, TEXT, job->row->mem_per_node)                                                  \
    X(tasks_per_node, TEXT, job->row->tasks_per_node)                                              \
    X(script_launcher, TEXT, job->row->script_launcher)                                            \
    X(script_options, TEXT, job->row->script_options)                                              \
    X(mem_need_mib, INT8, run_layout_estimate_need_mib(job))                                       \
    X(has_concurrent_steps, FLAG, run_layout_has_concurrent_steps(job))                            \
    X(is_srun_session, FLAG, run_layout_is_srun_session(job))                                      \
    X(cpu_system_ms, INT8, job->cpu_system_ms)                                                     \
    X(disk_read_bytes, INT8, job->disk_read_bytes)                                                 \
    X(disk_write_bytes, INT8, job->disk_write_bytes)                                               \
    X(workflow_engine, CODE, job->workflow_engine)                                                 \
    X(workflow_rule, TEXT, job->workflow_rule)                                                     \
    X(wait_reason, TEXT, job->wait_reason)                                                         \
    X(cancelled_by, TEXT, job->cancelled_by)                                                       \
    X(failed_node, TEXT, job->failed_node)

#define STEP_COLUMNS(X)                                                                            \
    X(cpu_ms, INT8, step->cpu_ms)                                                                  \
    X(mem_bytes, INT8, step->mem_bytes)                                                            \
    X(mem_peak_bytes, INT8, step->mem_peak_bytes)                                                  \
    X(max_rss_bytes, INT8, step->max_rss_bytes)                                                    \
    X(start_time, TIME, step->start)                                                               \
    X(end_time, TIME, step->end)                                                                   \
    X(elapsed_s, INT4, step->elapsed_s)                                                            \
    X(cpus, INT4, step->cpus)                                                                      \
    X(nodes, INT4, step->nodes)                                                                    \
    X(tasks, INT4, step->tasks)                                                                    \
    X(gpus, INT4, step->gpus)                                                                      \
    X(exit_code, INT4, step->exit_code)                                                            \
    X(number, INT4, step->number < 0 ? UNKNOWN : step->number)                                     \
    X(type, CODE, step->type)                                                                      \
    X(state, CODE, step->state)                                                                    \
    X(mem_method, CODE, step->mem_method)                                                          \
    X(working, BOOL, step->working)                                                                \
    X(in_peak, BOOL, step->in_peak)                                                                \
    X(nodelist, TEXT, step->nodelist)                                                              \
    X(name, TEXT, step->name)                                                                      \
    X(component, INT2, step->component)                                                            \
    X(gpu_util_peak, FLOAT8, step_get_gpu_util_peak(step))                                         \
    X(gpu_mem_peak_bytes, INT8, step->gpu_mem_peak_bytes)

#define FINDING_COLUMNS(X)                                                                         \
    X(stake_ms, FLOAT8, finding->recoverable_ms)                                                   \
    X(rule, INT2, rule)                                                                            \
    X(suspected, BOOL, finding->suspected)                                                         \
    X(evidence, TEXT, ((Span){ finding->evidence->str, finding->evidence->len }))                  \
    X(sbatch, TEXT, ((Span){ finding->sbatch->str, finding->sbatch->len }))

#define SAMPLE_COLUMNS(X)                                                                          \
    X(time, TIME, sample.time)                                                                     \
    X(mem_bytes, INT8, sample.kib * 1024)                                                          \
    X(cpus_used, FLOAT8, (double)sample.millicpus / 1000)

#define JOB_NODE_COLUMNS(X)                                                                        \
    X(node, TEXT, usage.node)                                                                      \
    X(cpus, INT8, usage.cpus)                                                                      \
    X(cpu_ms, INT8, usage.cpu_ms)                                                                  \
    X(mem_peak_bytes, INT8, usage.mem_bytes)                                                       \
    X(gpus, INT8, usage.gpus)                                                                      \
    X(gpu_util_sum_permille, INT8, usage.gpu_permille)                                             \
    X(gpu_mem_peak_bytes, INT8, usage.gpu_mem_bytes)

#define COLUMN_NAME(name, type, value) ", " #name
#define COUNT_COLUMN(name, type, value) 1 + /* NOLINT(bugprone-macro-parentheses) */
#define PUT_COLUMN(name, type, value) put_##type(out, value);
#define PUT_ROW(COLUMNS, extra_count)                                                              \
    wire_put_bits(out, COLUMNS(COUNT_COLUMN) 1 + (extra_count), 2);                                \
    put_INT8(out, context->job_key);                                                               \
    COLUMNS(PUT_COLUMN)

/* arch_parts, digest, cluster and is_time_indexed. Of these, the digest covers only arch_parts. */
static constexpr int JOB_EXTRA_COLUMN_COUNT = 4;

const JobTableLayout job_tables[JOB_TABLE_COUNT] = {
    [TABLE_JOB] = { "eff_store.job",
                    "job_key" JOB_COLUMNS(
                        COLUMN_NAME) ", arch_parts, digest, cluster, is_time_indexed" },
    [TABLE_STEP] = { "eff_store.step", "job_key" STEP_COLUMNS(COLUMN_NAME) },
    [TABLE_FINDING] = { "eff_store.finding", "job_key" FINDING_COLUMNS(COLUMN_NAME) },
    [TABLE_SAMPLE] = { "eff_store.sample", "job_key" SAMPLE_COLUMNS(COLUMN_NAME) },
    [TABLE_JOB_NODE] = { "eff_store.job_node", "job_key" JOB_NODE_COLUMNS(COLUMN_NAME) },
};

static void put_JOB_ID(GString *out, const JobFacts *job)
{
    char digits[20];
    size_t first = sizeof digits;

    if (job->job_id.length || !is_known(job->raw_id)) {
        wire_put_bytes(out, job->job_id);
        return;
    }
    for (int64_t rest = job->raw_id; rest || first == sizeof digits; rest /= 10)
        digits[--first] = (char)('0' + rest % 10);
    wire_put_bytes(out, (Span){ digits + first, sizeof digits - first });
}

static void put_RULES(GString *out, uint32_t finding_bits)
{
    if (!finding_bits) {
        wire_put_null(out);
        return;
    }

    const size_t array = wire_begin_array(out, OID_INT2, (size_t)__builtin_popcount(finding_bits));
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        if (finding_bits >> rule & 1)
            put_INT2(out, rule);
    wire_end_value(out, array);
}

static void put_arch_parts(GString *out, uint32_t element_oid, const GArray *parts)
{
    if (!parts->len) {
        wire_put_null(out);
        return;
    }

    const size_t array = wire_begin_array(out, element_oid, parts->len);
    for (size_t i = 0; i < parts->len; i++) {
        const ArchPart *part = &g_array_index(parts, ArchPart, i);
        const double shares[] = { part->cpu_share, part->node_share, part->gpu_share };
        const size_t element = wire_begin_value(out);

        wire_put_bits(out, 1 + G_N_ELEMENTS(shares), 4);
        wire_put_bits(out, OID_TEXT, 4);
        put_TEXT(out, part->arch);
        for (size_t j = 0; j < G_N_ELEMENTS(shares); j++) {
            wire_put_bits(out, OID_FLOAT8, 4);
            put_FLOAT8(out, shares[j]);
        }
        wire_end_value(out, element);
    }
    wire_end_value(out, array);
}

/* Appends the rows of `job` in `table`. For TABLE_JOB, omits the columns after arch_parts. */
static void put_table_rows(GString *out, JobTable table, const JobFacts *job,
                           const JobRowContext *context)
{
    if (table == TABLE_JOB) {
        PUT_ROW(JOB_COLUMNS, JOB_EXTRA_COLUMN_COUNT)
        put_arch_parts(out, context->arch_part_oid, job->arch_parts);
    } else if (table == TABLE_STEP) {
        for (const StepFacts *step = job->steps; step < job->steps + job->step_count; step++) {
            PUT_ROW(STEP_COLUMNS, 0)
        }
    } else if (table == TABLE_FINDING) {
        for (uint32_t bits = job->finding_bits; bits; bits &= bits - 1) {
            const RuleId rule = (RuleId)__builtin_ctz(bits);
            const Finding *finding = &job->findings[rule];

            PUT_ROW(FINDING_COLUMNS, 0)
        }
    } else if (table == TABLE_SAMPLE) {
        Span list = { job->profile->str, job->profile->len };

        for (ProfileSample sample; list.length && profile_consume_sample(&list, &sample);) {
            PUT_ROW(SAMPLE_COLUMNS, 0)
        }
    } else {
        Span list = job->node_usage;

        for (NodeUsage usage; list.length && node_usage_consume_item(&list, &usage);) {
            PUT_ROW(JOB_NODE_COLUMNS, 0)
        }
    }
}

int64_t job_rows_append(GString *const *buffers, const JobFacts *job, const JobRowContext *context)
{
    uint64_t hash = 0;

    for (JobTable table = 0; table < JOB_TABLE_COUNT; table++) {
        GString *out = buffers[table];
        const size_t start = out->len;

        put_table_rows(out, table, job, context);
        if (out->len > start)
            hash = hash * 31 + XXH3_64bits(out->str + start, out->len - start);
    }

    const int64_t digest = (int64_t)(hash >> 1);
    put_INT8(buffers[TABLE_JOB], digest);
    put_TEXT(buffers[TABLE_JOB], context->cluster);
    put_BOOL(buffers[TABLE_JOB], context->is_time_indexed);
    return digest;
}
