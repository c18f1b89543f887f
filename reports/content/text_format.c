#include "reports/content/text_format.h"

static constexpr int MAX_FILTER_VALUES = 4;

FormatBuffer text_format_day(int64_t day, const char *pattern)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(day * DAY_S);
    g_autofree char *text = g_date_time_format(date, pattern);
    FormatBuffer formatted;

    g_strlcpy(formatted.text, text, sizeof formatted.text);
    return formatted;
}

FormatBuffer text_format_date(const Session *session, int64_t time)
{
    return format_day(day_from_time(session->zone, time));
}

FormatBuffer text_format_calendar_name(Period period, GTimeZone *zone, bool is_abbreviated)
{
    const int64_t day = day_from_time(zone, period.since);
    const FormatBuffer value = period_format_calendar_value(period, zone);
    FormatBuffer name = {};

    switch (period_get_unit(period, zone)) {
    case PERIOD_UNIT_WEEK:
        return text_format_day(day, is_abbreviated ? "week %-V" : "week %-V of %G");
    case PERIOD_UNIT_MONTH:
        return text_format_day(day, is_abbreviated ? "%b %Y" : "%B %Y");
    case PERIOD_UNIT_QUARTER:
        g_snprintf(name.text, sizeof name.text, "%s %.4s", strchr(value.text, 'Q'), value.text);
        return name;
    default:
        return value;
    }
}

char *text_format_period(Period period, GTimeZone *zone)
{
    const FormatBuffer name = text_format_calendar_name(period, zone, false);
    g_autofree char *dates = period_describe(period, zone);
    char *text;

    switch (period_get_unit(period, zone)) {
    case PERIOD_UNIT_WEEK:
        text = g_strdup_printf("%s (%s)", name.text, dates);
        break;
    case PERIOD_UNIT_YEAR:
        text = g_strconcat("year ", name.text, NULL);
        break;
    default:
        text = g_strdup(*name.text ? name.text : dates);
    }
    *text = g_ascii_toupper(*text);
    return text;
}

static void append_filter(GString *text, const char *label, char *const *values, bool with_values)
{
    const unsigned count = g_strv_length((char **)values);

    g_string_append_printf(text, "  ·  %s: %s", label, with_values ? "" : "some");
    for (unsigned i = 0; with_values && i < MIN(count, MAX_FILTER_VALUES); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", values[i]);
    if (with_values && count > MAX_FILTER_VALUES)
        g_string_append_printf(text, " and %u more", count - MAX_FILTER_VALUES);
}

void text_format_title(Document *document, const QuerySpec *spec, const char *title)
{
    g_autofree char *period = period_describe(spec->period, spec->session->zone);

    document->title = document_format_text(document, "%s", title);
    document->subtitle = document_format_text(document, "%s", period);
}

void text_format_header(Document *document, const QuerySpec *spec, const char *kind,
                        const char *title, unsigned titled_filters, bool hides_names)
{
    const Session *session = spec->session;
    const Filters *filters = &spec->filters;
    g_autofree char *period = text_format_period(spec->period, session->zone);
    g_autoptr(GString) subtitle = g_string_new(period);

    for (FilterId id = 0; id < FILTER_COUNT; id++)
        if (filters->lists[id] && !(titled_filters >> id & 1))
            append_filter(subtitle, filter_get_title(id).label, filters->lists[id],
                          filter_get_title(id).is_public || !hides_names);
    if (filters->with_gpus || filters->without_gpus)
        g_string_append_printf(subtitle, "  ·  jobs %s GPUs",
                               filters->with_gpus ? "with" : "without");
    if (filters->min_hours > 0)
        g_string_append_printf(subtitle, "  ·  jobs of at least %g CPU hours", filters->min_hours);
    document->kind = kind;
    document->title = document_format_text(document, "%s", title);
    document->subtitle = document_format_text(document, "%s", subtitle->str);
    document->as_of =
        is_known(session->last_time)
            ? document_format_text(document, "Data as of %.16s, %s",
                                   format_time(session->zone, session->last_time).text,
                                   session->zone_name)
            : "The data has no timestamps";
}
