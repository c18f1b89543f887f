/* The division of a period among the rollups and the job rows. */
#include "base/containers.h"
#include "query/summary/branches.h"

#include <criterion/criterion.h>

static constexpr int64_t FIRST_TIME = 1767225600; /* 2026-01-01 */
static constexpr int HOUR_COUNT = 1500 * 24;

static int64_t draw_time(GRand *rand, GTimeZone *zone)
{
    const int64_t time = FIRST_TIME + (int64_t)g_rand_int_range(rand, 0, HOUR_COUNT) * HOUR_S;
    const int64_t day = day_from_time(zone, time);

    switch (g_rand_int_range(rand, 0, 4)) {
    case 0:
        return day_get_start_time(zone, month_get_first_day(day, 0));
    case 1:
        return day_get_start_time(zone, period_get_unit_first_day(PERIOD_UNIT_YEAR, day, 0));
    case 2:
        return day_get_start_time(zone, day);
    default:
        return time;
    }
}

/* Asserts that a change in `days` of a rollup of `grain` is at the start of one of its rows. */
static void assert_no_row_spans_change(GTimeZone *zone, Grain grain, Period days,
                                       const GArray *change_times)
{
    FOR_EACH_ELEMENT (const int64_t, time, change_times) {
        const int64_t day = day_from_time(zone, *time);

        if (day >= days.since && day < days.until)
            cr_assert_eq(*time, day_get_start_time(zone, grain_get_first_day(grain, day, 0)));
    }
}

static int compare_periods(const void *a, const void *b)
{
    return int64_compare(((const Period *)a)->since, ((const Period *)b)->since);
}

static void assert_partition(const QuerySpec *spec, const GArray *branches,
                             const GArray *change_times)
{
    GTimeZone *zone = spec->session->zone;
    g_autoptr(GArray) parts = ARRAY_NEW(Period);
    int64_t covered_until = spec->period.since;

    FOR_EACH_ELEMENT (const Branch, branch, branches)
        FOR_EACH_ELEMENT (const Period, interval, branch->intervals) {
            Period part = *interval;

            if (branch->rollup) {
                assert_no_row_spans_change(zone, branch->rollup->grain, part, change_times);
                part = (Period){ day_get_start_time(zone, part.since),
                                 day_get_start_time(zone, part.until) };
            }
            g_array_append_val(parts, part);
        }
    g_array_sort(parts, compare_periods);
    FOR_EACH_ELEMENT (const Period, part, parts) {
        cr_assert_eq(part->since, covered_until);
        covered_until = part->until;
    }
    cr_assert_eq(covered_until, spec->period.until);
}

Test(branches, at_most_six_partition_the_period_and_no_rollup_row_spans_a_change)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(GTimeZone) zone = zone_open("Europe/Paris", NULL);
    g_autoptr(ResultTable) table = result_table_new(NULL, 0);
    Session session = { .zone = zone, .last_time = MAX_TIME, .pruned_time = UNKNOWN };
    const Rollup daily = { .grain = GRAIN_DAY, .retention = ROLLUP_RETAINED };
    const Rollup monthly = { .grain = GRAIN_MONTH, .retention = ROLLUP_RETAINED };
    const Rollup yearly = { .grain = GRAIN_YEAR, .retention = ROLLUP_RETAINED };
    int month_branch_count = 0, year_branch_count = 0;

    for (int round = 0; round < 500; round++) {
        const int64_t first = draw_time(rand, zone), second = draw_time(rand, zone);
        const QuerySpec spec = { .session = &session,
                                 .period = { MIN(first, second), MAX(first, second) } };
        g_autoptr(GArray) change_times = ARRAY_NEW(int64_t);

        for (int i = 0; i < round % 20; i++)
            g_array_append_vals(change_times, &(int64_t){ draw_time(rand, zone) }, 1);

        const RollupChoice choice = { round % 3 ? &daily : NULL, &monthly,
                                      round % 7 ? &yearly : NULL };
        g_autoptr(GArray) branches = branches_plan(&spec, choice, change_times, table);
        cr_assert(branches->len >= 1 && branches->len <= 6);
        assert_partition(&spec, branches, change_times);
        FOR_EACH_ELEMENT (const Branch, branch, branches) {
            month_branch_count += branch->rollup == &monthly;
            year_branch_count += branch->rollup == &yearly;
        }
    }
    cr_expect_gt(month_branch_count, 100);
    cr_expect_gt(year_branch_count, 20);
}
