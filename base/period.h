/* The period of a query: the half-open interval [since, until), in epoch seconds. */
#pragma once

#include "base/parameter.h"
#include "base/times.h"

typedef struct {
    int64_t since, until;
} Period;

/* This period also includes the jobs without timestamps. */
#define ALL_TIME ((Period){ MISSING_TIME, MAX_TIME + 1 })

static inline bool period_is_all(Period period)
{
    return period.since == MISSING_TIME;
}

static inline Period period_intersect(Period a, Period b)
{
    return (Period){ MAX(a.since, b.since), MIN(a.until, b.until) };
}

/* Returns 0 if `period` is empty. */
static inline int64_t period_get_length_s(Period period)
{
    return MAX(period.until - period.since, 0);
}

typedef struct {
    char *since, *until, *week, *month, *quarter, *year;
    bool all;
} PeriodOptions;

extern const Parameter period_parameters[];

/* Whether `options` has any option other than --all. */
bool period_options_have_bounds(const PeriodOptions *options);

/* Converts `options` to `period`. Without options it is the last 30 days including today, or
 * ALL_TIME if `all_by_default`. Fails with ERROR_INVALID_ARGUMENT for invalid or conflicting
 * options. */
[[nodiscard]] bool period_resolve(const PeriodOptions *options, bool all_by_default,
                                  GTimeZone *zone, int64_t now, Period *period, GError **error);

typedef enum {
    PERIOD_UNIT_WEEK, /* ISO 8601: it starts on Monday */
    PERIOD_UNIT_MONTH,
    PERIOD_UNIT_QUARTER,
    PERIOD_UNIT_YEAR,
    PERIOD_UNIT_NONE,
} PeriodUnit;

/* Returns the first day of the `unit` that is `offset` units after the one that contains `day`. */
int64_t period_get_unit_first_day(PeriodUnit unit, int64_t day, int offset);

/* Returns the unit of which `period` is exactly one, or PERIOD_UNIT_NONE. */
PeriodUnit period_get_unit(Period period, GTimeZone *zone);

static inline bool period_is_month(Period period, GTimeZone *zone)
{
    return period_get_unit(period, zone) == PERIOD_UNIT_MONTH;
}

/* Returns the option that selects one `unit`, such as "--week". `unit` is not PERIOD_UNIT_NONE. */
const char *period_unit_get_option(PeriodUnit unit);

/* Returns the value of that option for `period`: 2026-W10, 2026-03, 2026-Q1 or 2026. It is empty
 * if `period` is not one calendar unit. */
FormatBuffer period_format_calendar_value(Period period, GTimeZone *zone);

/* Returns the period just before `period` with the same number of months, days or seconds. */
Period period_get_previous(Period period, GTimeZone *zone);

/* Returns a text such as "2026-03-01 to 2026-03-31". The caller frees it. */
char *period_describe(Period period, GTimeZone *zone);
