#include "tests/unit/check.h"

#include "base/period.h"

static constexpr int64_t NOW =
    BASE_TIME + 44 * DAY_S + 10 * HOUR_S; /* noon of 2026-04-15 in Paris */

static Period resolve_period(const PeriodOptions *options, bool all_by_default)
{
    g_autoptr(GError) error = NULL;
    Period period;

    require(period_resolve(options, all_by_default, get_time_zone("Europe/Paris"), NOW, &period,
                           &error),
            "%s", error->message);
    return period;
}

static void expect_period(Period period, const char *expected)
{
    g_autofree char *text = period_describe(period, get_time_zone("Europe/Paris"));

    expect_text("period", text, expected);
}

Test(period, follows_the_options)
{
    static const struct {
        PeriodOptions options;
        bool all_by_default;
        const char *period;
    } cases[] = {
        { {}, false, "2026-03-17 to 2026-04-15" },
        { {}, true, "all time" },
        { { .all = true }, false, "all time" },
        { { .month = "2024-02" }, false, "2024-02-01 to 2024-02-29" },
        { { .month = "2025-12" }, true, "2025-12-01 to 2025-12-31" },
        { { .month = "last" }, false, "2026-03-01 to 2026-03-31" },
        { { .month = "this" }, false, "2026-04-01 to 2026-04-30" },
        { { .week = "2026-W10" }, false, "2026-03-02 to 2026-03-08" },
        { { .week = "2026-w1" }, false, "2025-12-29 to 2026-01-04" },
        { { .week = "2026-W53" }, false, "2026-12-28 to 2027-01-03" },
        { { .week = "2027-W01" }, false, "2027-01-04 to 2027-01-10" },
        { { .week = "last" }, false, "2026-04-06 to 2026-04-12" },
        { { .week = "this" }, true, "2026-04-13 to 2026-04-19" },
        { { .quarter = "2025-Q4" }, false, "2025-10-01 to 2025-12-31" },
        { { .quarter = "last" }, false, "2026-01-01 to 2026-03-31" },
        { { .quarter = "this" }, false, "2026-04-01 to 2026-06-30" },
        { { .year = "2024" }, false, "2024-01-01 to 2024-12-31" },
        { { .year = "last" }, false, "2025-01-01 to 2025-12-31" },
        { { .year = "this" }, false, "2026-01-01 to 2026-12-31" },
        { { .since = "2026-01-01" }, false, "2026-01-01 to 2026-04-15" },
        { { .since = "2026-01-01" }, true, "2026-01-01 to 2026-04-15" },
        { { .since = "7d" }, false, "2026-04-08 12:00:00 until 2026-04-16" },
        { { .since = "2027-01-01" }, false, "2027-01-01 onward" },
        { { .until = "2026-02-01" }, false, "2026-01-02 to 2026-01-31" },
        { { .since = "2026-03-01", .until = "2026-03-02" }, false, "2026-03-01 to 2026-03-01" },
        { { .since = "today", .until = "now" }, false, "2026-04-15 until 2026-04-15 12:00:00" },
    };

    FOR_EACH_CASE (c, cases)
        expect_period(resolve_period(&c->options, c->all_by_default), c->period);
}

Test(period, a_month_uses_the_time_zone)
{
    const Period march = resolve_period(&(PeriodOptions){ .month = "2026-03" }, false);

    expect_number("start", march.since, BASE_TIME - DAY_S - HOUR_S);
    expect_number("length", march.until - march.since, 31 * DAY_S - HOUR_S);
}

Test(period, only_all_time_includes_jobs_without_times)
{
    expect_true("--all",
                resolve_period(&(PeriodOptions){ .all = true }, false).since <= MISSING_TIME);
    expect_true("1970", resolve_period(&(PeriodOptions){ .since = "1970-01-01" }, false).since >
                            MISSING_TIME);
    expect_number("a job id with an end",
                  resolve_period(&(PeriodOptions){ .until = "now" }, true).since, MIN_TIME);
}

Test(period, rejects_invalid_options)
{
    static const struct {
        PeriodOptions options;
        const char *message;
    } cases[] = {
        { { .since = "7d", .all = true }, "mutually exclusive" },
        { { .until = "now", .month = "last" }, "mutually exclusive" },
        { { .month = "last", .all = true }, "mutually exclusive" },
        { { .month = "March" }, "invalid --month \"March\"" },
        { { .month = "2026" }, "invalid --month" },
        { { .month = "2026-00" }, "invalid --month" },
        { { .month = "2026-13" }, "invalid --month" },
        { { .month = "26-03" }, "invalid --month" },
        { { .month = "9999-03" }, "invalid --month" },
        { { .month = "2026-03-01" }, "invalid --month" },
        { { .week = "last", .year = "last" }, "mutually exclusive" },
        { { .since = "7d", .quarter = "last" }, "mutually exclusive" },
        { { .week = "2025-W53" }, "invalid --week \"2025-W53\"; use 2026-W10, last or this" },
        { { .week = "2026-W00" }, "invalid --week" },
        { { .week = "2026-10" }, "invalid --week" },
        { { .quarter = "2026-Q5" }, "invalid --quarter \"2026-Q5\"" },
        { { .quarter = "Q1" }, "invalid --quarter" },
        { { .year = "2026-01" }, "invalid --year \"2026-01\"" },
        { { .year = "" }, "invalid --year" },
        { { .since = "soon" }, "--since: invalid time \"soon\"" },
        { { .until = "late" }, "--until: invalid time \"late\"" },
        { { .since = "2026-03-01", .until = "2026-03-01" }, "empty" },
        { { .since = "2026-03-02", .until = "2026-03-01" }, "--until 2026-03-01" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(GError) error = NULL;
        Period period;

        expect_true(c->message, !period_resolve(&c->options, false, get_time_zone("UTC"), NOW,
                                                &period, &error));
        expect_error(c->message, error, ERROR_INVALID_ARGUMENT, c->message);
    }
}

Test(period, the_previous_period_has_the_same_length)
{
    static const struct {
        PeriodOptions options;
        const char *previous;
    } cases[] = {
        { { .month = "2026-03" }, "2026-02-01 to 2026-02-28" },
        { { .week = "2026-W01" }, "2025-12-22 to 2025-12-28" },
        { { .week = "2026-W13" }, "2026-03-16 to 2026-03-22" }, /* has 167 hours */
        { { .quarter = "2026-Q2" }, "2026-01-01 to 2026-03-31" },
        { { .year = "2025" }, "2024-01-01 to 2024-12-31" },
        { { .since = "2026-01-01", .until = "2026-04-01" }, "2025-10-01 to 2025-12-31" },
        { { .since = "2026-03-30", .until = "2026-04-06" }, "2026-03-23 to 2026-03-29" },
        { { .since = "2026-03-01", .until = "2026-03-11" }, "2026-02-19 to 2026-02-28" },
        { { .since = "2026-03-22", .until = "2026-04-01" }, "2026-03-12 to 2026-03-21" },
        { { .since = "08:00", .until = "11:00" }, "2026-04-15 05:00:00 until 2026-04-15 08:00:00" },
    };

    FOR_EACH_CASE (c, cases)
        expect_period(
            period_get_previous(resolve_period(&c->options, false), get_time_zone("Europe/Paris")),
            c->previous);
}

Test(period, a_calendar_unit_is_recognized_by_its_bounds)
{
    static const struct {
        PeriodOptions options;
        const char *value;
    } cases[] = {
        { { .since = "2025-12-29", .until = "2026-01-05" }, "2026-W01" },
        { { .month = "2026-01" }, "2026-01" },
        { { .quarter = "2026-Q1" }, "2026-Q1" },
        { { .since = "2025-10-01", .until = "2026-01-01" }, "2025-Q4" },
        { { .year = "this" }, "2026" },
        { { .since = "2026-02-01", .until = "2026-05-01" }, "" },
        { { .since = "2026-03-03", .until = "2026-03-10" }, "" },
        { { .since = "2027-01-01" }, "" },
        { { .all = true }, "" },
    };

    FOR_EACH_CASE (c, cases)
        expect_text("value",
                    period_format_calendar_value(resolve_period(&c->options, false),
                                                 get_time_zone("Europe/Paris"))
                        .text,
                    c->value);
}
