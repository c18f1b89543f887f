#include "model/truncation.h"

#include "base/times.h"

/* Slurm moves a running job's Start when its nodes finish booting, but by less than this. */
static constexpr int64_t MAX_BOOT_DELAY_S = HOUR_S;

/* Windows such as `-S now-1day` overlap or miss each other by up to this. */
static constexpr int64_t MAX_WINDOW_DRIFT_S = 900;
/* CPU time above this multiple of the allocation is not a rounding error. */
static constexpr double MAX_CPU_RATIO = 1.05;

static bool is_midnight(int64_t time, GTimeZone *zone)
{
    return is_known(time) && time % ZONE_STEP_S == 0 &&
           day_get_start_time(zone, day_from_time(zone, time)) == time;
}

int64_t truncation_find_midnight_bounds(const SourceRow *row, GTimeZone *zone)
{
    /* sacct's -E time is often 23:59:59 instead of midnight. */
    const bool ends_at_midnight =
        is_known(row->end) && (is_midnight(row->end, zone) || is_midnight(row->end + 1, zone));
    const int bounds = (is_midnight(row->start, zone) ? START_AT_MIDNIGHT : 0) |
                       (ends_at_midnight ? END_AT_MIDNIGHT : 0);

    return bounds ? bounds : UNKNOWN;
}

static bool has_midnight_flag(const SourceRow *row, int bound)
{
    return is_known(row->midnight_bounds) && row->midnight_bounds & bound;
}

/* Returns the last time at which `row` shows the run in progress. */
static int64_t get_last_seen_time(const SourceRow *row)
{
    return replace_unknown(row->end, row->start + replace_unknown(row->elapsed_s, 0) +
                                         replace_unknown(row->suspended_s, 0));
}

static bool are_adjacent_windows(const SourceRow *earlier, const SourceRow *later)
{
    if (!is_known(earlier->start) || !is_known(later->start) || earlier->start + 1 >= later->start)
        return false;

    const int64_t earlier_end = get_last_seen_time(earlier);
    const int64_t shorter_s =
        MIN(earlier_end - earlier->start, get_last_seen_time(later) - later->start);
    return ABS(earlier_end - later->start) <= CLAMP(shorter_s / 10, 1, MAX_WINDOW_DRIFT_S);
}

/* sacct -T does not truncate TotalCPU, so a partial run can exceed its allocation. A run of zero
 * length is excluded: sacctmgr sets a runaway job's End to its Start. */
static bool exceeds_allocation(const SourceRow *row)
{
    return row->cpus > 0 && row->cpu_ms > 0 && get_last_seen_time(row) > row->start &&
           (double)row->cpu_ms > MAX_CPU_RATIO * 1000 * (double)row->cpus *
                                     (double)(get_last_seen_time(row) - row->start);
}

/* Truncation never changes State, and never increases the CPU time. */
static bool has_consistent_result(const SourceRow *report, const SourceRow *run)
{
    const bool contains_run = report->start <= run->start && report->end >= run->end;

    return report->phase != PHASE_FINISHED ||
           ((!is_known(report->state) || !is_known(run->state) || report->state == run->state) &&
            !(contains_run && is_known(report->cpu_ms) &&
              run->cpu_ms / 1000 > report->cpu_ms / 1000 + 1));
}

/* Returns true if `earlier` ended before `later` started, and not both of those times can be the
 * bounds of daily windows. One of the two reports is then a correction. */
static bool are_disjoint_runs(const SourceRow *earlier, const SourceRow *later)
{
    return is_known(earlier->end) && earlier->end < later->start &&
           !(has_midnight_flag(earlier, END_AT_MIDNIGHT) &&
             has_midnight_flag(later, START_AT_MIDNIGHT));
}

/* `is_over_allocation` is true if the CPU time of the latest report exceeds its allocation. */
static bool shows_earlier_start(const SourceRow *report, const SourceRow *run,
                                bool is_over_allocation)
{
    /* No cell shows `sacct -T`, so the Start of `run` is a window bound only on evidence: it is
     * local midnight, `report` is the adjacent window, both have a TotalCPU that the shorter run
     * cannot have used, or `report` saw the job running over MAX_BOOT_DELAY_S earlier. Any other
     * difference is a correction. shows_later_end() applies the first three to End. */
    if (!is_known(report->start) || report->start >= run->start ||
        !has_consistent_result(report, run))
        return false;
    if (report->phase == PHASE_RUNNING &&
        (run->phase == PHASE_RUNNING || run->start - report->start > MAX_BOOT_DELAY_S))
        return true;
    /* Only the record after a resize starts before its Submit, and then in every report. */
    return ((has_midnight_flag(run, START_AT_MIDNIGHT) && !are_disjoint_runs(report, run)) ||
            are_adjacent_windows(report, run) ||
            (is_over_allocation && report->cpu_ms == run->cpu_ms)) &&
           (report->start >= run->submit || run->start > run->submit);
}

static bool shows_later_end(const SourceRow *report, const SourceRow *run, bool is_over_allocation)
{
    return is_known(run->end) && report->end > run->end && has_consistent_result(report, run) &&
           ((has_midnight_flag(run, END_AT_MIDNIGHT) && !are_disjoint_runs(run, report)) ||
            are_adjacent_windows(run, report) ||
            (is_over_allocation && report->cpu_ms == run->cpu_ms));
}

static void copy_bound(SourceRow *run, const SourceRow *report, int bound)
{
    const int64_t bounds = (replace_unknown(run->midnight_bounds, 0) & ~bound) |
                           (has_midnight_flag(report, bound) ? bound : 0);

    run->midnight_bounds = bounds ? bounds : UNKNOWN;
}

/* `sacct -T` reports the suspended time per window, so this sums over distinct Starts. */
static int64_t sum_suspended_s(const SourceRow *const *reports, size_t count)
{
    int64_t sum_s = 0;

    for (size_t i = 0; i < count; i++) {
        bool is_counted = reports[i]->suspended_s <= 0;

        for (size_t j = 0; j < i && !is_counted; j++)
            is_counted = reports[j]->start == reports[i]->start && reports[j]->suspended_s > 0;
        sum_s += is_counted ? 0 : reports[i]->suspended_s;
    }
    return sum_s;
}

static void restore_elapsed(const SourceRow *const *reports, size_t count, int64_t last_time,
                            SourceRow *run)
{
    for (size_t i = 0; i < count; i++) {
        if (reports[i]->start == run->start && get_last_seen_time(reports[i]) == last_time &&
            is_known(reports[i]->elapsed_s)) {
            run->elapsed_s = reports[i]->elapsed_s;
            run->suspended_s = reports[i]->suspended_s;
            return;
        }
    }
    if (sum_suspended_s(reports, count))
        run->suspended_s = sum_suspended_s(reports, count);
    if (is_known(run->elapsed_s))
        run->elapsed_s = MAX(last_time - run->start - replace_unknown(run->suspended_s, 0), 0);
}

void truncation_restore_run(const SourceRow *const *reports, size_t count, SourceRow *merged)
{
    if (!is_known(merged->start))
        return;

    /* Copy each flag from the report that supplied the corresponding time. */
    merged->midnight_bounds = UNKNOWN;
    for (size_t i = count; i-- > 0;) {
        if (reports[i]->start == merged->start)
            copy_bound(merged, reports[i], START_AT_MIDNIGHT);
        if (reports[i]->end == merged->end)
            copy_bound(merged, reports[i], END_AT_MIDNIGHT);
    }

    const int64_t last_time = get_last_seen_time(merged);
    const bool is_over_allocation = exceeds_allocation(merged);
    SourceRow run = *merged;
    for (bool extended = true; extended;) {
        extended = false;
        for (size_t i = 0; i < count; i++) {
            if (shows_earlier_start(reports[i], &run, is_over_allocation)) {
                run.start = reports[i]->start;
                copy_bound(&run, reports[i], START_AT_MIDNIGHT);
                extended = true;
            }
            if (shows_later_end(reports[i], &run, is_over_allocation)) {
                run.end = reports[i]->end;
                copy_bound(&run, reports[i], END_AT_MIDNIGHT);
                extended = true;
            }
        }
    }
    if (run.start == merged->start && run.end == merged->end)
        return;
    restore_elapsed(reports, count, replace_unknown(run.end, last_time), &run);
    *merged = run;
}

bool truncation_is_part_of_run(const SourceRow *report, const SourceRow *run)
{
    const bool is_start_truncated =
        report->start > run->start && has_midnight_flag(report, START_AT_MIDNIGHT);
    const bool is_end_truncated =
        report->end < run->end && has_midnight_flag(report, END_AT_MIDNIGHT);

    return (is_start_truncated || is_end_truncated) &&
           (is_start_truncated || report->start == run->start) &&
           (is_end_truncated || report->end == run->end);
}

bool truncation_is_next_window(const SourceRow *earlier, const SourceRow *later)
{
    return has_midnight_flag(later, START_AT_MIDNIGHT) && is_known(earlier->start) &&
           earlier->start < later->start && !row_is_interrupted_run(earlier) &&
           ABS(get_last_seen_time(earlier) - later->start) <= 1;
}
