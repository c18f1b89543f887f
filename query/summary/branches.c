#include "query/summary/branches.h"

#include "base/containers.h"

#include <inttypes.h>

typedef struct {
    const QuerySpec *spec;
    RollupChoice choice;
    GTimeZone *zone;
    GArray *change_times; /* sorted, and inside the period */
    const GArray *all_change_times;
    GArray *branches;
    ResultTable *table;
} BranchPlanner;

static void clear_branch(void *pointer)
{
    Branch *branch = pointer;

    g_array_unref(branch->intervals);
    g_array_unref(branch->change_times);
}

static int compare_times(const void *a, const void *b)
{
    return int64_compare(*(const int64_t *)a, *(const int64_t *)b);
}

/* Appends [since, until) unless it is empty, and merges it with a last interval that it touches. */
static void add_interval(GArray *intervals, int64_t since, int64_t until)
{
    Period *last = intervals->len ? &g_array_index(intervals, Period, intervals->len - 1) : NULL;

    if (since >= until)
        return;
    if (last && last->until >= since)
        last->until = until;
    else
        g_array_append_vals(intervals, &(Period){ since, until }, 1);
}

/* Appends to `result` the parts of `interval` that the sorted `excluded` do not cover. */
static void add_difference(GArray *result, Period interval, const GArray *excluded)
{
    FOR_EACH_ELEMENT (const Period, exclusion, excluded) {
        add_interval(result, interval.since, MIN(exclusion->since, interval.until));
        interval.since = MAX(interval.since, exclusion->until);
    }
    add_interval(result, interval.since, interval.until);
}

static void add_branch(const BranchPlanner *planner, const Rollup *rollup, GArray *intervals)
{
    if (intervals->len)
        g_array_append_vals(planner->branches,
                            &(Branch){ .rollup = rollup,
                                       .intervals = g_array_ref(intervals),
                                       .change_times = g_array_ref(planner->change_times) },
                            1);
}

/* Returns the part of `period` that was not pruned, and warns if that is not all of it. */
static Period exclude_pruned_time(const QuerySpec *spec, Period period, ResultTable *table)
{
    g_autofree char *warning = query_spec_describe_pruning(spec, period.since);

    result_table_add_warning(table, warning);
    period.since = MAX(period.since, query_spec_get_pruned_time(spec));
    period.until = MAX(period.until, period.since);
    return period;
}

/* The branch is added even if all of `period` is pruned, so that a plan is never empty. */
static void add_jobs_branch(const BranchPlanner *planner, Period period)
{
    g_autoptr(GArray) intervals = ARRAY_NEW(Period);

    period = exclude_pruned_time(planner->spec, period, planner->table);
    add_branch(planner, NULL, g_array_append_val(intervals, period));
}

/* Adds the job rows of `intervals`, whose bounds are midnights or change times, and the sums of
 * those that were pruned. */
static void add_slice_branches(const BranchPlanner *planner, GArray *intervals)
{
    GArray *branches = planner->branches;

    add_branch(planner, NULL, intervals);
    if (!intervals->len ||
        g_array_index(intervals, Period, 0).since >= query_spec_get_pruned_time(planner->spec))
        return;
    add_branch(planner, planner->choice.for_days, intervals);
    g_array_index(branches, Branch, branches->len - 1).reads_pruned_slices = true;
}

static bool is_slice_bound(const BranchPlanner *planner, int64_t time)
{
    FOR_EACH_ELEMENT (const int64_t, change_time, planner->all_change_times)
        if (*change_time == time)
            return true;
    return time == day_get_start_time(planner->zone, day_from_time(planner->zone, time));
}

/* Adds the branches for `period`, of which no rollup covers any part. */
static void add_partial_period_branches(const BranchPlanner *planner, Period period)
{
    const Rollup *rollup = planner->choice.for_days;
    g_autoptr(GArray) intervals = ARRAY_NEW(Period);

    if (rollup && rollup->retention == ROLLUP_RETAINED && is_slice_bound(planner, period.since) &&
        is_slice_bound(planner, period.until))
        add_slice_branches(planner, g_array_append_val(intervals, period));
    else
        add_jobs_branch(planner, period);
}

/* Adds a branch of job rows for each of `days` that has a change inside it, and returns those. */
static GArray *add_changed_days_branch(const BranchPlanner *planner, Period days)
{
    GArray *changed_days = ARRAY_NEW(Period);
    g_autoptr(GArray) intervals = ARRAY_NEW(Period);

    FOR_EACH_ELEMENT (const int64_t, time, planner->change_times) {
        const int64_t day = day_from_time(planner->zone, *time);
        const int64_t start_time = day_get_start_time(planner->zone, day);

        if (*time == start_time || day < days.since || day >= days.until)
            continue;
        add_interval(changed_days, day, day + 1);
        add_interval(intervals, start_time, day_get_start_time(planner->zone, day + 1));
    }
    add_slice_branches(planner, intervals);
    return changed_days;
}

/* Returns the whole months or years in `days` that have no change inside them. */
static GArray *list_unchanged_units(const BranchPlanner *planner, Grain grain, Period days)
{
    g_autoptr(GArray) changed_units = ARRAY_NEW(Period);
    GArray *units = ARRAY_NEW(Period);

    FOR_EACH_ELEMENT (const int64_t, time, planner->change_times) {
        const int64_t first_day =
            grain_get_first_day(grain, day_from_time(planner->zone, *time), 0);

        if (*time != day_get_start_time(planner->zone, first_day))
            add_interval(changed_units, first_day, grain_get_first_day(grain, first_day, 1));
    }
    add_difference(units,
                   (Period){ grain_get_first_day(grain, days.since - 1, 1),
                             grain_get_first_day(grain, days.until, 0) },
                   changed_units);
    return units;
}

/* Adds the branches for `months`, which are the unchanged ones in `days`. */
static void add_month_branches(const BranchPlanner *planner, Period days, const GArray *months)
{
    g_autoptr(GArray) years = planner->choice.for_years
                                  ? list_unchanged_units(planner, GRAIN_YEAR, days)
                                  : ARRAY_NEW(Period);
    g_autoptr(GArray) outside_years = ARRAY_NEW(Period);

    FOR_EACH_ELEMENT (const Period, interval, months)
        add_difference(outside_years, *interval, years);
    add_branch(planner, planner->choice.for_months, outside_years);
    add_branch(planner, planner->choice.for_years, years);
}

/* Adds the branches for the parts of `days` that are not in `months`. */
static void add_day_branches(const BranchPlanner *planner, Period days, const GArray *months)
{
    g_autoptr(GArray) outside_months = ARRAY_NEW(Period);

    add_difference(outside_months, days, months);
    if (!planner->choice.for_days) {
        FOR_EACH_ELEMENT (Period, interval, outside_months)
            *interval = (Period){ day_get_start_time(planner->zone, interval->since),
                                  day_get_start_time(planner->zone, interval->until) };
        add_branch(planner, NULL, outside_months);
        return;
    }

    g_autoptr(GArray) changed_days = add_changed_days_branch(planner, days);
    g_autoptr(GArray) unchanged_days = ARRAY_NEW(Period);
    FOR_EACH_ELEMENT (const Period, interval, outside_months)
        add_difference(unchanged_days, *interval, changed_days);
    add_branch(planner, planner->choice.for_days, unchanged_days);
}

static void add_unfinished_runs_branch(const BranchPlanner *planner, int64_t until)
{
    GArray *branches = planner->branches;

    if (!measures_have_proration(query_spec_get_measures(planner->spec), PRORATE_ONCE) ||
        until > planner->spec->session->last_time)
        return;
    /* Job rows that reach the period's end count these runs themselves. */
    FOR_EACH_ELEMENT (const Branch, branch, branches)
        if (!branch->rollup &&
            g_array_index(branch->intervals, Period, branch->intervals->len - 1).until == until)
            return;
    add_jobs_branch(planner, (Period){ until - 1, until });
    g_array_index(branches, Branch, branches->len - 1).is_unfinished_runs = true;
}

static void add_branches(const BranchPlanner *planner, Period period)
{
    GTimeZone *zone = planner->zone;
    const bool is_all = period_is_all(period);
    const bool has_all_later_jobs = period.until > planner->spec->session->last_time;
    Period days = { is_all ? MISSING_TIME : day_from_time(zone, period.since - 1) + 1,
                    day_from_time(zone, period.until) };
    const bool has_whole_day = days.since < days.until;
    const Period head = { period.since, day_get_start_time(zone, days.since) };
    const Period tail = { day_get_start_time(zone, days.until), period.until };

    /* After the last job the rest of the month is empty, so the monthly rollup can cover it. */
    if (has_all_later_jobs)
        days.until = month_get_first_day(days.until, 1);

    g_autoptr(GArray) months = planner->choice.for_months
                                   ? list_unchanged_units(planner, GRAIN_MONTH, days)
                                   : ARRAY_NEW(Period);
    if (!has_whole_day || (!planner->choice.for_days && !months->len)) {
        add_partial_period_branches(planner, period);
        return;
    }
    if (!is_all && head.since < head.until)
        add_partial_period_branches(planner, head);
    if (!has_all_later_jobs && tail.since < tail.until)
        add_partial_period_branches(planner, tail);
    add_day_branches(planner, days, months);
    add_month_branches(planner, days, months);
    add_unfinished_runs_branch(planner, period.until);
}

GArray *branches_plan(const QuerySpec *spec, RollupChoice choice, const GArray *change_times,
                      ResultTable *table)
{
    const Session *session = spec->session;
    const Rollup *rollup = choice.for_days ? choice.for_days : choice.for_months;
    const Period period = rollup && rollup->retention == ROLLUP_PRUNABLE
                              ? exclude_pruned_time(spec, spec->period, table)
                              : spec->period;
    g_autoptr(GArray) relevant_times = ARRAY_NEW(int64_t);
    const BranchPlanner planner = { spec,           choice,       session->zone,
                                    relevant_times, change_times, ARRAY_NEW(Branch),
                                    table };

    g_array_set_clear_func(planner.branches, clear_branch);
    FOR_EACH_ELEMENT (const int64_t, time, change_times)
        if (*time > MAX(period.since, MIN_TIME) && *time < period.until &&
            *time <= session->last_time)
            g_array_append_val(relevant_times, *time);
    g_array_sort(relevant_times, compare_times);
    add_branches(&planner, period);
    return planner.branches;
}

/* Omits the short jobs of a rollup of findings that were not in a flood. A job can end after the
 * last of `days`. */
static void append_flood_test(SqlBuilder *sql, const GArray *days, const Session *session)
{
    sql_append(sql,
               " AND (j.flood_day IS NULL OR (j.cluster, j.flood_username, j.flood_day)"
               " IN (SELECT * FROM eff_store.list_floods(%" PRId64 ", %" PRId64 ")))",
               g_array_index(days, Period, 0).since,
               g_array_index(days, Period, days->len - 1).until + session->longest_run_s / DAY_S +
                   1);
}

void branch_append_rollup_rows(SqlBuilder *sql, const Branch *branch, const QuerySpec *spec)
{
    const bool is_slice = branch->reads_pruned_slices;
    const char *separator = "";

    sql_append(sql, " FROM %s j, LATERAL (SELECT %s AS instant) c WHERE (",
               is_slice ? "eff_store.pruned_slice" : branch->rollup->table,
               is_slice ? "j.start_time" : "date_part('epoch', j.day::timestamptz)::bigint");
    FOR_EACH_ELEMENT (const Period, interval, branch->intervals) {
        if (is_slice)
            sql_append(sql, "%sj.start_time >= %" PRId64 " AND j.start_time < %" PRId64, separator,
                       interval->since, interval->until);
        else
            sql_append(sql, "%sj.day >= '%s' AND j.day < '%s'", separator,
                       format_day(interval->since).text, format_day(interval->until).text);
        separator = " OR ";
    }
    sql_append(sql, ")");
    if (branch->rollup->keys >> KEY_FLOOD_DAY & 1)
        append_flood_test(sql, branch->intervals, spec->session);
    filters_append_rollup_conditions(sql, &spec->filters);
}

/* Appends the condition that slice `c` is in one of `intervals`, whose `bounds` split the slices.
 * The condition on end_time is for the indexes, as in filters_append_where(). */
static void append_interval_test(SqlBuilder *sql, const GArray *intervals, const GArray *bounds,
                                 const Session *session)
{
    sql_append(sql, " AND width_bucket(c.instant, %s) %% 2 = 1 AND (",
               sql_bind_integer_array(sql, bounds));
    FOR_EACH_ELEMENT (const Period, interval, intervals)
        sql_append(sql,
                   "j.end_time BETWEEN to_timestamp(%" PRId64 ") AND to_timestamp(%" PRId64 ") OR ",
                   interval->since, interval->until + session->longest_run_s);
    sql_append(sql, "j.end_time IS NULL OR j.is_runaway)");
}

void branch_append_job_rows(SqlBuilder *sql, const Branch *branch, const QuerySpec *spec,
                            SliceOptions slicing)
{
    const GArray *intervals = branch->intervals;
    const Period period = { g_array_index(intervals, Period, 0).since,
                            g_array_index(intervals, Period, intervals->len - 1).until };
    g_autoptr(GArray) bounds = ARRAY_NEW(int64_t);
    g_autoptr(GArray) candidates = g_array_copy(branch->change_times);
    g_autoptr(GArray) split_times = ARRAY_NEW(int64_t);

    FOR_EACH_ELEMENT (const Period, interval, intervals)
        g_array_append_vals(bounds, (int64_t[]){ interval->since, interval->until }, 2);
    g_array_sort(g_array_append_vals(candidates, bounds->data, bounds->len), compare_times);
    FOR_EACH_ELEMENT (const int64_t, time, candidates)
        if (*time > period.since && *time < period.until)
            g_array_append_val(split_times, *time);
    slicing.split_times = split_times->len ? split_times : NULL;
    from_clause_append(sql, spec, period, slicing);
    /* A pending job adds no group, as in usage_is_counted(). */
    sql_append(sql, period.since < period.until ? " AND (j.ended OR j.nodes > 0)" : " AND false");
    if (branch->is_unfinished_runs)
        sql_append(sql, " AND j.run_until >= %" PRId64, period.until);
    if (intervals->len > 1)
        append_interval_test(sql, intervals, bounds, spec->session);
}
