#include "model/load_interval.h"

static constexpr int64_t MAX_MONTH_S = 31 * DAY_S;
/* If queued jobs keep this fraction of the mean allocation busy, no jobs are missing. */
static constexpr double FULL_QUEUE_FRACTION = 0.8;

/* Consecutive elements of a histogram. */
typedef struct {
    const JobSummary *hours;
    const JobSummary *suffix_sums; /* element i sums hour i and all later hours of the load */
    size_t hour_count;
    JobSummary total;
} HistogramSegment;

/* The longest gaps in a segment: with no job running, and between two job ends. */
typedef struct {
    int64_t idle_s, between_ends_s;
} SegmentGaps;

/* `sacct -S A -E B` also prints jobs that began before A or ended after B, without the others of
 * those times. So A is at most the first end, and B at least the last eligible time. */
typedef struct {
    TimeDirection direction; /* outward from the segment */
    int64_t inner;           /* the first job end, or the last eligible time */
    int64_t outer;           /* the first job start, or the last job end */
    bool is_partial;         /* jobs are missing between `inner` and `outer` */
} SegmentEdge;

int64_t calendar_find_boundary(GTimeZone *zone, int64_t time, CalendarUnit unit,
                               TimeDirection direction)
{
    const bool is_later = direction == LATER;
    const int64_t day = day_from_time(zone, time - is_later);

    return day_get_start_time(zone, unit == CALENDAR_MONTH ? month_get_first_day(day, is_later)
                                                           : day + is_later);
}

static HistogramSegment slice_segment(const HistogramSegment *whole, size_t first_index,
                                      size_t end_index)
{
    HistogramSegment segment = { whole->hours + first_index, whole->suffix_sums + first_index,
                                 end_index - first_index, whole->hours[first_index] };

    for (size_t i = 1; i < segment.hour_count; i++)
        job_summary_add(&segment.total, &segment.hours[i]);
    return segment;
}

/* Returns the typical time in which SIGNIFICANT_JOB_COUNT jobs end. The rate is taken between the
 * quartiles of the end times, so long jobs at the edges do not lower it. */
static int64_t estimate_significant_gap_s(const HistogramSegment *segment)
{
    const int64_t job_count = segment->total.job_count;
    int64_t ended_count = 0, first_quartile = UNKNOWN, third_quartile = UNKNOWN;

    if (job_count <= MAX_SPARSE_JOB_COUNT)
        return MAX_TIME;
    for (const JobSummary *hour = segment->hours; !is_known(third_quartile); hour++) {
        ended_count += hour->job_count;
        if (!is_known(first_quartile) && 4 * ended_count >= job_count)
            first_quartile = hour->first_end;
        if (4 * ended_count >= 3 * job_count)
            third_quartile = hour->last_end;
    }
    return MAX(2 * SIGNIFICANT_JOB_COUNT * MAX(third_quartile - first_quartile, HOUR_S) / job_count,
               HOUR_S);
}

/* Time after the last eligible time does not count, as the dump may lack the jobs of that time. */
static SegmentGaps measure_gaps(const HistogramSegment *segment)
{
    const int64_t last_eligible = segment->total.last_eligible;
    SegmentGaps gaps = {};

    for (size_t i = 1; i < segment->hour_count; i++) {
        const int64_t gap_start = segment->hours[i - 1].last_end;
        const int64_t next_start = MIN(segment->suffix_sums[i].first_start, last_eligible);
        const int64_t next_end = MIN(segment->hours[i].first_end, last_eligible);

        gaps.idle_s = MAX(gaps.idle_s, next_start - gap_start);
        gaps.between_ends_s = MAX(gaps.between_ends_s, next_end - gap_start);
    }
    return gaps;
}

static int64_t resolve_edge(const SegmentEdge *edge, SegmentGaps gaps,
                            const LoadIntervalOptions *options)
{
    const TimeDirection direction = edge->direction;
    const int64_t max_from_inner_s = edge->is_partial ? MAX(gaps.between_ends_s, HOUR_S) : MAX_TIME;

    /* Prefer a month or day boundary near the edge: it is probably sacct's -S or -E. */
    for (CalendarUnit unit = CALENDAR_MONTH; unit <= CALENDAR_DAY; unit++) {
        const int64_t boundary = calendar_find_boundary(
            options->zone, edge->inner + (edge->inner == edge->outer ? 0 : direction), unit,
            direction);
        const int64_t idle_s = (boundary - edge->outer) * direction;

        if (idle_s >= 0 && idle_s <= gaps.idle_s &&
            (boundary - edge->inner) * direction <= max_from_inner_s &&
            (direction == EARLIER || boundary <= replace_unknown(options->observed_time, MAX_TIME)))
            return boundary;
    }
    if (!edge->is_partial)
        return edge->outer;

    const int64_t midnight =
        calendar_find_boundary(options->zone, edge->inner, CALENDAR_DAY, direction);
    return (edge->outer - midnight) * direction >= 0 &&
                   (midnight - edge->inner) * direction <= max_from_inner_s
               ? midnight
               : edge->inner;
}

/* Returns true if the jobs that were pending at the last eligible time then kept the cluster near
 * its mean utilization. */
static bool ends_with_full_queue(const HistogramSegment *segment)
{
    const JobSummary *total = &segment->total;
    double queued_cpu_s = 0;

    for (size_t i = 0; i < segment->hour_count; i++)
        if (segment->hours[i].first_start > total->last_eligible)
            queued_cpu_s += segment->hours[i].cpu_s;
    return queued_cpu_s > 0 &&
           queued_cpu_s * (double)(total->last_end - MIN(total->first_end, total->last_eligible)) >=
               FULL_QUEUE_FRACTION * total->cpu_s *
                   (double)(total->last_end - total->last_eligible);
}

static void append_interval(GArray *intervals, HistogramSegment *segment,
                            const LoadIntervalOptions *options)
{
    if (ends_with_full_queue(segment))
        segment->total.last_eligible = segment->total.last_end;

    const JobSummary *total = &segment->total;
    const int64_t significant_gap_s = estimate_significant_gap_s(segment);
    const SegmentGaps gaps = measure_gaps(segment);
    const SegmentEdge first = { EARLIER, total->first_end, total->first_start,
                                total->first_end - total->first_start > significant_gap_s };
    const SegmentEdge last = { LATER, total->last_eligible, total->last_end,
                               total->last_end - total->last_eligible > significant_gap_s };
    Period period = { resolve_edge(&first, gaps, options), resolve_edge(&last, gaps, options) };

    /* All jobs were eligible before the first job end, so sacct's window lies in between. */
    if (period.since >= period.until)
        period = (Period){ MAX(total->last_eligible, total->first_start), total->first_end };
    if (period.since < period.until)
        g_array_append_vals(intervals,
                            &(LoadInterval){ period, total->job_count, total->first_job_id,
                                             total->last_job_id, gaps.idle_s,
                                             options->observed_time },
                            1);
}

/* Returns true if `load` lacks jobs before hour `index`. `earlier` sums the preceding hours. */
static bool has_missing_jobs_before(const HistogramSegment *load, size_t index,
                                    const JobSummary *earlier, int64_t significant_gap_s,
                                    const LoadIntervalOptions *options)
{
    const JobSummary *next = &load->hours[index], *later = &load->suffix_sums[index];
    const int64_t idle_s = later->first_start - earlier->last_end;
    const int64_t between_ends_s = next->first_end - earlier->last_end;

    if (options->mixes_loads && between_ends_s > MAX(significant_gap_s, DAY_S))
        return true;
    if (idle_s > MAX_MONTH_S && load->total.job_count < SIGNIFICANT_JOB_COUNT)
        return true;
    if (idle_s > MAX_IDLE_GAP_S)
        return later->first_job_id - earlier->last_job_id > SIGNIFICANT_JOB_COUNT;
    /* Long jobs can span the gap between two dumps, so detect it by missing job ids. */
    return between_ends_s > MAX(significant_gap_s, MAX_IDLE_GAP_S) &&
           next->last_job_id - earlier->last_job_id - next->job_count > SIGNIFICANT_JOB_COUNT;
}

/* An interval runs from the first start to the last end, with two exceptions. An edge with only
 * long jobs is excluded, unless a queue keeps it busy. An idle edge extends to the month boundary
 * or midnight if the dump has an idle gap as long: a dump of February with jobs only on weekdays
 * covers the month from Saturday 1st. has_missing_jobs_before() splits the load at gaps. */
GArray *infer_load_intervals(const EndHistogram *histogram, const LoadIntervalOptions *options)
{
    GArray *intervals = g_array_new(false, false, sizeof(LoadInterval));
    g_autoptr(GArray) hours = end_histogram_list_hours(histogram);
    const size_t hour_count = hours->len;

    if (!hour_count)
        return intervals;

    g_autofree JobSummary *suffix_sums = g_memdup2(hours->data, hour_count * sizeof(JobSummary));
    for (size_t i = hour_count - 1; i > 0; i--)
        job_summary_add(&suffix_sums[i - 1], &suffix_sums[i]);

    const HistogramSegment load = { (const JobSummary *)hours->data, suffix_sums, hour_count,
                                    suffix_sums[0] };
    const int64_t significant_gap_s = estimate_significant_gap_s(&load);
    JobSummary earlier = load.hours[0];
    for (size_t first_index = 0, i = 1; i <= hour_count; i++) {
        if (i < hour_count &&
            !has_missing_jobs_before(&load, i, &earlier, significant_gap_s, options)) {
            job_summary_add(&earlier, &load.hours[i]);
            continue;
        }

        HistogramSegment segment = slice_segment(&load, first_index, i);
        const bool is_scattered =
            segment.hour_count < hour_count && segment.total.job_count <= MAX_SPARSE_JOB_COUNT;
        /* Jobs that were eligible in the dump's window, and ran long after it. */
        const bool is_backlog =
            first_index > 0 && segment.total.last_eligible < load.hours[first_index - 1].last_end;
        if (!is_scattered && !is_backlog)
            append_interval(intervals, &segment, options);
        first_index = i;
        earlier = load.hours[MIN(i, hour_count - 1)];
    }
    return intervals;
}
