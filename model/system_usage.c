#include "model/system_usage.h"

#include "model/resize.h"

#include <stdckdint.h>

/* TotalCPU and SystemCPU omit killed processes. SystemCPU is used only if TotalCPU is at least this
 * fraction of the job's CPU time. */
static constexpr double MIN_TOTAL_CPU_FRACTION = 0.95;

static int64_t add_if_known(int64_t sum, int64_t value)
{
    return is_known(sum) && is_known(value) && !ckd_add(&sum, sum, value) ? sum : UNKNOWN;
}

/* Returns the SystemCPU of the rows whose TotalCPU is `total_ms`: the steps', else the job's. */
static int64_t find_system_ms(const JobRecord *record, int64_t total_ms)
{
    int64_t steps_total_ms = 0, steps_system_ms = 0;

    for (size_t i = 0; i < record->step_count; i++) {
        if (record->steps[i]->cpu_ms <= 0)
            continue;
        steps_total_ms = add_if_known(steps_total_ms, record->steps[i]->cpu_ms);
        steps_system_ms = add_if_known(steps_system_ms, record->steps[i]->cpu_system_ms);
    }
    if (record->job->cpu_ms == total_ms && is_known(record->job->cpu_system_ms))
        return record->job->cpu_system_ms;
    /* The job's TotalCPU can exceed the sum by the fractions of a second that sacct truncates. */
    return (double)steps_total_ms >= MIN_TOTAL_CPU_FRACTION * (double)total_ms ? steps_system_ms
                                                                               : UNKNOWN;
}

/* Returns the job's CPU time in whole seconds, as sacct would give it. sacct truncates each step's
 * polled CPU time to seconds and libslurm does not, yet both must give the same result. */
static int64_t truncate_cpu_ms(const JobRecord *record, const JobFacts *facts)
{
    int64_t cpu_ms = MAX(facts->cpu_ms, 0);

    for (size_t i = 0; i < record->step_count; i++) {
        const int64_t polled_ms = record->steps[i]->cpu_polled_ms;
        const int64_t step_total_ms = MAX(record->steps[i]->cpu_ms, 0);

        if (polled_ms > step_total_ms)
            cpu_ms -= MIN(polled_ms % 1000, polled_ms - step_total_ms);
    }
    return cpu_ms - cpu_ms % 1000;
}

static void derive_system_time(const JobRecord *record, JobFacts *facts)
{
    const int64_t total_ms = replace_unknown(facts->cpu_total_ms, facts->cpu_ms);
    const int64_t truncated_cpu_ms = truncate_cpu_ms(record, facts);

    if (total_ms <= 0 || (double)total_ms < MIN_TOTAL_CPU_FRACTION * (double)truncated_cpu_ms)
        return;
    facts->cpu_system_ms = MIN(find_system_ms(record, total_ms), total_ms);
    facts->cpu_system_share = double_from_known(facts->cpu_system_ms) / (double)total_ms;
}

/* Returns true if `cause` implies that the loaded steps contain all processes of the job. */
static bool are_steps_complete(CoverageCause cause)
{
    return cause == CAUSE_ALL_NODES || cause == CAUSE_LONE_STEP || cause == CAUSE_SSH_ADOPTED ||
           cause == CAUSE_EXTERN_WORK || cause == CAUSE_USAGE_BEYOND_SHARE;
}

/* Returns the sum of number `field` over the steps, or UNKNOWN if a working step lacks it. */
static int64_t sum_disk_bytes(const JobRecord *record, const JobFacts *facts, size_t field)
{
    int64_t sum_bytes = 0;
    bool has_value = false;

    for (size_t i = 0; i < record->step_count; i++) {
        const SourceRow *step = record->steps[i];
        const int64_t bytes = step->numbers[field];
        /* An RSS of 0 means that the step ended before it was sampled. */
        const bool is_measured =
            bytes > 0 || (bytes == 0 && MAX(step->max_rss_bytes, step->total_rss_bytes) != 0);

        if (!is_measured && facts->steps[i].working)
            return UNKNOWN;
        if (is_measured)
            sum_bytes = add_if_known(sum_bytes, bytes);
        has_value |= is_measured;
    }
    return has_value ? sum_bytes : UNKNOWN;
}

void system_usage_derive_facts(const JobRecord *record, CoverageCause accounted_cause,
                               JobFacts *facts)
{
    facts->cpu_system_ms = facts->disk_read_bytes = facts->disk_write_bytes = UNKNOWN;
    facts->cpu_system_share = NAN;
    /* Accounting does not say in which record of a resized job the usage occurred. */
    if (!facts->ended || record_is_resized(record) || accounted_cause == CAUSE_USAGE_LOST)
        return;
    derive_system_time(record, facts);
    if (!are_steps_complete(accounted_cause))
        return;
    facts->disk_read_bytes = sum_disk_bytes(record, facts, ROW_INDEX_disk_read_bytes);
    facts->disk_write_bytes = sum_disk_bytes(record, facts, ROW_INDEX_disk_write_bytes);
}
