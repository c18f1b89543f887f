#include "model/covered_time.h"

#include "base/containers.h"

typedef struct {
    Period period;
    const LoadInterval *latest; /* the interval that ends last */
    int64_t last_job_id;
    int64_t idle_gap_s; /* the longest gap between the intervals that is known to be idle */
} IntervalChain;

/* Returns true if `dump` overlaps most of `interval`, and at its mean rate has far more jobs there.
 * A short interval is exempt, since a quiet night's dump may overlap a busier one. */
static bool is_denser_in_overlap(const LoadInterval *dump, const LoadInterval *interval)
{
    constexpr double MIN_DENSITY_RATIO = 10;
    const int64_t length_s = period_get_length_s(interval->period);
    const int64_t overlap_s = period_get_length_s(period_intersect(dump->period, interval->period));

    return length_s > MAX_IDLE_GAP_S && 2 * overlap_s > length_s &&
           (double)dump->job_count * (double)overlap_s /
                   (double)period_get_length_s(dump->period) >=
               MIN_DENSITY_RATIO * (double)interval->job_count;
}

/* Returns true if `interval` has only a few jobs from the ids or the time of a larger dump, as
 * `sacct -j` prints. Such a load must not extend the covered time. */
static bool is_partial_reload(const LoadInterval *interval, const GArray *intervals)
{
    if (interval->job_count > MAX_SPARSE_JOB_COUNT)
        return false;
    FOR_EACH_ELEMENT (const LoadInterval, dump, intervals) {
        const bool contains_ids = dump->first_job_id <= interval->first_job_id &&
                                  dump->last_job_id >= interval->last_job_id;

        if (dump->job_count >= SIGNIFICANT_JOB_COUNT &&
            dump->period.since < interval->period.until &&
            dump->period.until > interval->period.since &&
            (contains_ids || is_denser_in_overlap(dump, interval)))
            return true;
    }
    return false;
}

/* Returns true if each day in `days` has an empty dump, made on that day or the next. */
static bool has_empty_dumps(Period days, const GArray *empty_dump_times, GTimeZone *zone)
{
    int64_t day = day_from_time(zone, days.since), previous_dump_day = UNKNOWN;

    for (unsigned i = 0; i < empty_dump_times->len; i++) {
        const int64_t time = g_array_index(empty_dump_times, int64_t, i);

        if (time < days.since || time > days.until + 2 * DAY_S)
            continue;

        const int64_t dump_day = day_from_time(zone, time);
        day += dump_day != previous_dump_day && (dump_day == day || dump_day == day + 1);
        previous_dump_day = dump_day;
    }
    return day >= day_from_time(zone, days.until);
}

/* Returns false, with `chain` unchanged, if a dump may be missing before `next`. */
static bool extend_chain(IntervalChain *chain, const LoadInterval *next,
                         const GArray *empty_dump_times, GTimeZone *zone)
{
    const int64_t gap_s = next->period.since - chain->period.until;
    const Period skipped_days = {
        calendar_find_boundary(zone, chain->period.until, CALENDAR_DAY, LATER),
        calendar_find_boundary(zone, next->period.since, CALENDAR_DAY, EARLIER),
    };
    const bool skips_days = skipped_days.since < skipped_days.until;
    const bool is_idle =
        (gap_s <= MAX_IDLE_GAP_S && next->first_job_id == chain->last_job_id + 1) ||
        (skips_days && has_empty_dumps(skipped_days, empty_dump_times, zone));

    if (skips_days && !is_idle && gap_s > MIN(chain->latest->idle_gap_s, next->idle_gap_s))
        return false;
    if (is_idle)
        chain->idle_gap_s = MAX(chain->idle_gap_s, gap_s);
    if (next->period.until > chain->period.until) {
        chain->period.until = next->period.until;
        chain->latest = next;
    }
    chain->last_job_id = MAX(chain->last_job_id, next->last_job_id);
    return true;
}

/* Returns `time` extended over idle time to a month or day boundary, as for a single dump. */
static int64_t extend_to_boundary(const IntervalChain *chain, int64_t time, TimeDirection direction,
                                  GTimeZone *zone)
{
    for (CalendarUnit unit = CALENDAR_MONTH; unit <= CALENDAR_DAY; unit++) {
        const int64_t boundary = calendar_find_boundary(zone, time, unit, direction);

        if ((boundary - time) * direction <= chain->idle_gap_s &&
            (direction == EARLIER ||
             boundary <= replace_unknown(chain->latest->observed_time, MAX_TIME)))
            return boundary;
    }
    return time;
}

static void append_chain(GArray *periods, const IntervalChain *chain, GTimeZone *zone)
{
    Period period = { extend_to_boundary(chain, chain->period.since, EARLIER, zone),
                      extend_to_boundary(chain, chain->period.until, LATER, zone) };

    while (periods->len && g_array_index(periods, Period, periods->len - 1).until >= period.since) {
        const Period previous = g_array_index(periods, Period, periods->len - 1);

        period = (Period){ MIN(previous.since, period.since), MAX(previous.until, period.until) };
        g_array_set_size(periods, periods->len - 1);
    }
    g_array_append_val(periods, period);
}

GArray *covered_time_join_intervals(const GArray *intervals, const GArray *empty_dump_times,
                                    GTimeZone *zone)
{
    GArray *periods = ARRAY_NEW(Period);
    IntervalChain chain = {};

    FOR_EACH_ELEMENT (const LoadInterval, next, intervals) {
        if (is_partial_reload(next, intervals) ||
            (chain.latest && extend_chain(&chain, next, empty_dump_times, zone)))
            continue;
        if (chain.latest)
            append_chain(periods, &chain, zone);
        chain = (IntervalChain){ next->period, next, next->last_job_id, 0 };
    }
    if (chain.latest)
        append_chain(periods, &chain, zone);
    return periods;
}
