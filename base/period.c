#include "base/period.h"

static constexpr int DEFAULT_DAYS = 30;
static constexpr int WEEK_DAYS = 7;

/* clang-format off */
const Parameter period_parameters[] = {
    TEXT_PARAMETER(PeriodOptions, since, "since", 'S', "TIME", "Start of the period: 2026-03-01, 2026-03-01T08:00, 7d, now-12hours"),
    TEXT_PARAMETER(PeriodOptions, until, "until", 'E', "TIME", "End of the period; a date alone means 00:00, as in sacct"),
    TEXT_PARAMETER(PeriodOptions, week, "week", 0, "WEEK", "One ISO week, from Monday: 2026-W10, last or this"),
    TEXT_PARAMETER(PeriodOptions, month, "month", 0, "MONTH", "One month: 2026-03, last or this"),
    TEXT_PARAMETER(PeriodOptions, quarter, "quarter", 0, "QUARTER", "One quarter: 2026-Q1, last or this"),
    TEXT_PARAMETER(PeriodOptions, year, "year", 0, "YEAR", "One year: 2026, last or this"),
    FLAG_PARAMETER(PeriodOptions, all, "all", 0, "All time in the warehouse"),
    {},
};

static const struct {
    const char *option, *example;
    const char *separator; /* between the year and the unit's number in it; NULL for a year */
    int month_count;       /* 0 for a week */
} calendar_units[PERIOD_UNIT_NONE] = {
    [PERIOD_UNIT_WEEK] = { "--week", "2026-W10", "-W", 0 },
    [PERIOD_UNIT_MONTH] = { "--month", "2026-03", "-", 1 },
    [PERIOD_UNIT_QUARTER] = { "--quarter", "2026-Q1", "-Q", 3 },
    [PERIOD_UNIT_YEAR] = { "--year", "2026", NULL, 12 },
};
/* clang-format on */

static Period make_day_period(GTimeZone *zone, int64_t first_day, int64_t end_day)
{
    return (Period){ MAX(day_get_start_time(zone, first_day), MIN_TIME),
                     day_get_start_time(zone, end_day) };
}

static GDateTime *convert_day_to_date(int64_t day)
{
    return g_date_time_new_from_unix_utc(day * DAY_S);
}

int64_t period_get_unit_first_day(PeriodUnit unit, int64_t day, int offset)
{
    const int month_count = calendar_units[unit].month_count;
    g_autoptr(GDateTime) date = convert_day_to_date(day);

    if (unit == PERIOD_UNIT_WEEK)
        return day + 1 - g_date_time_get_day_of_week(date) + (int64_t)offset * WEEK_DAYS;
    return month_get_first_day(day, offset * month_count -
                                        (g_date_time_get_month(date) - 1) % month_count);
}

static Period make_unit_period(PeriodUnit unit, GTimeZone *zone, int64_t day, int offset)
{
    return make_day_period(zone, period_get_unit_first_day(unit, day, offset),
                           period_get_unit_first_day(unit, day, offset + 1));
}

/* Parses a value such as 2026-Q1. Returns false if its year has no such `unit`. */
static bool parse_calendar_value(PeriodUnit unit, const char *text, int64_t *first_day)
{
    constexpr int MAX_WEEK_COUNT = 53;
    const char *separator = calendar_units[unit].separator;
    g_autofree char *upper_case = g_ascii_strup(text, -1);
    Span rest = span_from_string(upper_case);
    int64_t year, number = 1;

    if (!consume_number(&rest, &year) || year <= 1970 || year >= 2106 ||
        (separator ? !span_consume_prefix(&rest, separator) || !parse_number(rest, &number)
                   : rest.length > 0) ||
        number < 1 || number > MAX_WEEK_COUNT)
        return false;
    /* January 4 is in the first unit of its year, even in its first ISO week. */
    *first_day = period_get_unit_first_day(unit, day_from_date(year, 1, 4), (int)number - 1);
    return *first_day < period_get_unit_first_day(unit, day_from_date(year + 1, 1, 4), 0);
}

static bool resolve_calendar_value(PeriodUnit unit, const char *text, GTimeZone *zone,
                                   int64_t today, Period *period, GError **error)
{
    const bool is_last = g_str_equal(text, "last");
    int64_t day = today;

    if (!is_last && !g_str_equal(text, "this") && !parse_calendar_value(unit, text, &day))
        return fail_usage(error, "invalid %s \"%s\"; use %s, last or this",
                          calendar_units[unit].option, text, calendar_units[unit].example);
    *period = make_unit_period(unit, zone, day, is_last ? -1 : 0);
    return true;
}

bool period_options_have_bounds(const PeriodOptions *options)
{
    return options->since || options->until || options->week || options->month ||
           options->quarter || options->year;
}

bool period_resolve(const PeriodOptions *options, bool all_by_default, GTimeZone *zone, int64_t now,
                    Period *period, GError **error)
{
    const char *const calendar_values[PERIOD_UNIT_NONE] = { options->week, options->month,
                                                            options->quarter, options->year };
    const int64_t today = day_from_time(zone, now);
    int option_count = (options->since || options->until) + options->all;

    for (PeriodUnit unit = 0; unit < PERIOD_UNIT_NONE; unit++)
        option_count += calendar_values[unit] != NULL;
    if (option_count > 1)
        return fail_usage(error, "--since and --until, --week, --month, --quarter, --year, and "
                                 "--all are mutually exclusive");
    for (PeriodUnit unit = 0; unit < PERIOD_UNIT_NONE; unit++)
        if (calendar_values[unit])
            return resolve_calendar_value(unit, calendar_values[unit], zone, today, period, error);
    if (options->all || (option_count == 0 && all_by_default)) {
        *period = ALL_TIME;
        return true;
    }

    period->until = day_get_start_time(zone, today + 1);
    if (options->until &&
        !time_parse_option("--until", options->until, zone, now, &period->until, error))
        return false;

    const int64_t end_day = day_from_time(zone, period->until - 1) + 1;
    period->since =
        all_by_default ? MIN_TIME : make_day_period(zone, end_day - DEFAULT_DAYS, end_day).since;
    if (options->since &&
        !time_parse_option("--since", options->since, zone, now, &period->since, error))
        return false;
    if (!options->until && period->since >= period->until)
        period->until = ALL_TIME.until;
    return period->since < period->until ||
           fail_usage(error, "the period is empty: --until %s is not after --since %s",
                      format_time(zone, period->until).text, format_time(zone, period->since).text);
}

static bool is_whole_days(Period period, GTimeZone *zone)
{
    return day_get_start_time(zone, day_from_time(zone, period.since)) == period.since &&
           day_get_start_time(zone, day_from_time(zone, period.until)) == period.until;
}

PeriodUnit period_get_unit(Period period, GTimeZone *zone)
{
    const int64_t day = day_from_time(zone, period.since);
    PeriodUnit unit = 0;

    for (; unit < PERIOD_UNIT_NONE; unit++) {
        const Period candidate = make_unit_period(unit, zone, day, 0);

        if (period.since == candidate.since && period.until == candidate.until)
            break;
    }
    return unit;
}

const char *period_unit_get_option(PeriodUnit unit)
{
    return calendar_units[unit].option;
}

FormatBuffer period_format_calendar_value(Period period, GTimeZone *zone)
{
    g_autoptr(GDateTime) date = convert_day_to_date(day_from_time(zone, period.since));
    const int year = g_date_time_get_year(date), month = g_date_time_get_month(date);
    FormatBuffer value = {};

    switch (period_get_unit(period, zone)) {
    case PERIOD_UNIT_WEEK:
        g_snprintf(value.text, sizeof value.text, "%d-W%02d",
                   g_date_time_get_week_numbering_year(date), g_date_time_get_week_of_year(date));
        break;
    case PERIOD_UNIT_MONTH:
        g_snprintf(value.text, sizeof value.text, "%d-%02d", year, month);
        break;
    case PERIOD_UNIT_QUARTER:
        g_snprintf(value.text, sizeof value.text, "%d-Q%d", year, month / 3 + 1);
        break;
    case PERIOD_UNIT_YEAR:
        g_snprintf(value.text, sizeof value.text, "%d", year);
        break;
    case PERIOD_UNIT_NONE:
        break;
    }
    return value;
}

Period period_get_previous(Period period, GTimeZone *zone)
{
    const int64_t first_day = day_from_time(zone, period.since),
                  end_day = day_from_time(zone, period.until);
    int months = 0;

    if (!is_whole_days(period, zone))
        return (Period){ MAX(2 * period.since - period.until, MIN_TIME), period.since };
    while (month_get_first_day(first_day, months) < end_day)
        months++;
    if (month_get_first_day(first_day, 0) == first_day &&
        month_get_first_day(first_day, months) == end_day)
        return make_day_period(zone, month_get_first_day(first_day, -months), first_day);
    return make_day_period(zone, 2 * first_day - end_day, first_day);
}

char *period_describe(Period period, GTimeZone *zone)
{
    if (period_is_all(period))
        return g_strdup("all time");
    if (period.until == ALL_TIME.until)
        return g_strdup_printf("%s onward", format_time(zone, period.since).text);
    if (is_whole_days(period, zone))
        return g_strdup_printf("%s to %s", format_time(zone, period.since).text,
                               format_day(day_from_time(zone, period.until) - 1).text);
    return g_strdup_printf("%s until %s", format_time(zone, period.since).text,
                           format_time(zone, period.until).text);
}
