#include "query/job/array_summary.h"

#include "base/percentile.h"
#include "model/task_range.h"
#include "query/history/outliers.h"

#include <math.h>

/* The highest index that Slurm's MaxArraySize can allow. It bounds the memory of a range. */
static constexpr int64_t SLURM_MAX_TASK_INDEX = 4'000'000;

static const double percentile_fractions[PERCENTILE_COUNT] = { 0, 0.1, 0.5, 0.9, 0.99, 1 };

/* A value that is this close to the median is not an outlier. */
static const double min_outlier_differences[TASK_METRIC_COUNT] = {
    [TASK_METRIC_ELAPSED] = 30,
    [TASK_METRIC_MEMORY] = 64 * MIB,
    [TASK_METRIC_CPU] = 0.1,
};

static void set_task_state(ArraySummary *summary, int64_t index, JobState state)
{
    GByteArray *states = summary->task_states;
    const unsigned old_length = states->len;

    if (index >= old_length) {
        g_byte_array_set_size(states, (unsigned)index + 1);
        memset(states->data + old_length, 0, states->len - old_length);
    }
    if (states->data[index])
        summary->state_counts[states->data[index] - 1]--;
    else
        summary->task_count++;
    states->data[index] = (uint8_t)(state + 1);
    summary->state_counts[state]++;
}

static void add_range(ArraySummary *summary, const ArrayRecord *record)
{
    Span range = span_from_string(record->attributes->range);
    Span list = span_consume_field(&range, '%');

    parse_number(range, &summary->throttle);
    if (record->state == STATE_PENDING)
        summary->pending_range = record->attributes->range;
    for (TaskInterval interval; list.length;) {
        if (!task_range_consume_interval(&list, &interval) ||
            interval.last > SLURM_MAX_TASK_INDEX) {
            summary->has_truncated_range = true;
            return;
        }
        for (int64_t index = interval.first; index <= interval.last; index += interval.stride)
            set_task_state(summary, index, record->state);
    }
}

/* A pending range may be older than other records of its tasks, so those overwrite it. */
static void add_ranges(ArraySummary *summary, JobArray array)
{
    for (int has_ended = false; has_ended <= true; has_ended++)
        for (size_t i = 0; i < array.record_count; i++)
            if (array.records[i].attributes->range &&
                array_record_has_ended(&array.records[i]) == has_ended)
                add_range(summary, &array.records[i]);
}

/* The last run of a task that ran and ended. */
typedef struct {
    const ArrayRecord *record;
    double earlier_elapsed_s; /* in the records before a resize */
} FinishedTask;

/* Adds the task whose first record is `record`, and returns the record after its last. */
static const ArrayRecord *add_task(ArraySummary *summary, const ArrayRecord *record,
                                   const ArrayRecord *end, GArray *finished_tasks)
{
    FinishedTask task = { record, 0 };
    bool is_requeued = false;

    for (record++; record < end && record->index == task.record->index; record++) {
        if (record->attributes->range)
            continue;
        is_requeued |= task.record->state != STATE_RESIZING;
        task.earlier_elapsed_s =
            task.record->state == STATE_RESIZING
                ? task.earlier_elapsed_s + task.record->values[TASK_METRIC_ELAPSED]
                : 0;
        task.record = record;
    }
    set_task_state(summary, task.record->index, task.record->state);
    summary->requeued_count += is_requeued;
    /* A task that never started has 0 CPUs. */
    if (array_record_has_ended(task.record) &&
        task.record->attributes->requests[TASK_METRIC_CPU] != 0) {
        g_array_append_val(finished_tasks, task);
        summary->doubtful_peak_count +=
            task.record->is_peak_doubtful && !isnan(task.record->values[TASK_METRIC_MEMORY]);
    }
    return record;
}

static void add_outlier(TaskDistribution *distribution, TaskOutlier outlier)
{
    const double median = distribution->percentiles[PERCENTILE_MEDIAN];
    TaskOutlier *ranked = distribution->outliers;
    size_t rank = MIN(distribution->outlier_count, (size_t)MAX_RANKED_OUTLIERS);

    distribution->outlier_count++;
    for (; rank > 0 && fabs(ranked[rank - 1].value - median) < fabs(outlier.value - median); rank--)
        if (rank < MAX_RANKED_OUTLIERS)
            ranked[rank] = ranked[rank - 1];
    if (rank < MAX_RANKED_OUTLIERS)
        ranked[rank] = outlier;
}

static TaskDistribution compute_distribution(const FinishedTask *tasks, size_t task_count,
                                             TaskMetricId id)
{
    TaskDistribution distribution = { g_new(double, task_count), .min_request = NAN,
                                      .max_request = NAN };
    g_autofree double *task_values = g_new(double, task_count);
    g_autofree bool *is_outlier = g_new0(bool, task_count);

    for (size_t i = 0; i < task_count; i++) {
        const double request = tasks[i].record->attributes->requests[id];

        task_values[i] = tasks[i].record->values[id] +
                         (id == TASK_METRIC_ELAPSED ? tasks[i].earlier_elapsed_s : 0);
        if (!isnan(task_values[i]))
            distribution.values[distribution.value_count++] = task_values[i];
        distribution.min_request = fmin(distribution.min_request, request);
        distribution.max_request = fmax(distribution.max_request, request);
    }
    for (PercentileId percentile = 0; percentile < PERCENTILE_COUNT; percentile++)
        distribution.percentiles[percentile] = percentile_compute(
            distribution.values, distribution.value_count, percentile_fractions[percentile]);

    const double median =
        outliers_detect(task_values, (int)task_count, min_outlier_differences[id], is_outlier);
    for (size_t i = 0; i < task_count; i++) {
        /* A doubtful peak may be too low, so it is never a low outlier. */
        const bool is_lower_bound = id == TASK_METRIC_MEMORY && tasks[i].record->is_peak_doubtful;

        if (is_outlier[i] && (task_values[i] > median || !is_lower_bound))
            add_outlier(&distribution, (TaskOutlier){ tasks[i].record, task_values[i] });
    }
    return distribution;
}

ArraySummary array_summary_compute(JobArray array)
{
    const ArrayRecord *end = array.records + array.record_count;
    g_autoptr(GArray) finished_tasks = g_array_new(false, false, sizeof(FinishedTask));
    ArraySummary summary = { .attributes = array.records->attributes,
                             .record_count = array.record_count,
                             .submit_time = UNKNOWN,
                             .end_time = UNKNOWN,
                             .throttle = UNKNOWN,
                             .lacks_parent_record = true,
                             .task_states = g_byte_array_new() };

    for (const ArrayRecord *record = array.records; record < end; record++) {
        summary.lacks_parent_record &= record->has_other_raw_id;
        if (record->submit_time)
            summary.submit_time = get_known_min(summary.submit_time, record->submit_time);
        if (record->end_time)
            summary.end_time = MAX(summary.end_time, record->end_time);
    }
    add_ranges(&summary, array);
    for (const ArrayRecord *record = array.records; record < end;)
        record = record->attributes->range ? record + 1
                                           : add_task(&summary, record, end, finished_tasks);
    summary.finished_count = finished_tasks->len;
    for (TaskMetricId id = 0; id < TASK_METRIC_COUNT; id++)
        summary.distributions[id] = compute_distribution((const FinishedTask *)finished_tasks->data,
                                                         finished_tasks->len, id);
    return summary;
}

void array_summary_clear(ArraySummary *summary)
{
    for (TaskMetricId id = 0; id < TASK_METRIC_COUNT; id++)
        g_free(summary->distributions[id].values);
    g_byte_array_unref(summary->task_states);
}

size_t array_summary_count_tasks(const ArraySummary *summary, uint32_t state_mask)
{
    size_t count = 0;

    for (int state = 0; state < JOB_STATE_COUNT; state++)
        count += state_mask >> state & 1 ? summary->state_counts[state] : 0;
    return count;
}

char *array_summary_format_tasks(const ArraySummary *summary, uint32_t state_mask)
{
    const GByteArray *states = summary->task_states;
    g_autofree uint32_t *indices = g_new(uint32_t, array_summary_count_tasks(summary, state_mask));
    size_t count = 0;

    for (uint32_t index = 0; index < states->len; index++)
        if (states->data[index] && state_mask >> (states->data[index] - 1) & 1)
            indices[count++] = index;

    g_autofree char *list = task_range_format_indices(indices, count);
    return summary->throttle > 0 ? g_strdup_printf("%s%%%" G_GINT64_FORMAT, list, summary->throttle)
                                 : g_steal_pointer(&list);
}
