/* Formats numbers, periods and filters for the sentences and titles of a document. */
#pragma once

#include "query/spec/spec.h"
#include "reports/document/document.h"

/* Each returns UNKNOWN_TEXT for NAN. */
#define text_format_amount(amount) quantity_format(QUANTITY(UNIT_AMOUNT, amount))
#define text_format_percent(ratio) quantity_format(QUANTITY(UNIT_RATIO, ratio))

/* Formats `day`, which counts from the epoch, with the g_date_time_format() `pattern`. */
FormatBuffer text_format_day(int64_t day, const char *pattern);

/* Returns the date of `time` in the zone of `session`, such as 2026-03-02. */
FormatBuffer text_format_date(const Session *session, int64_t time);

/* Returns "week 10 of 2026", "March 2026", "Q1 2026" or "2026", for use in a sentence; with
 * `is_abbreviated`, "week 10" or "Mar 2026". It is empty unless `period` is one calendar unit. */
FormatBuffer text_format_calendar_name(Period period, GTimeZone *zone, bool is_abbreviated);

/* Returns a title such as "March 2026", "Year 2026" or "All time", or else period_describe(). The
 * caller frees it. */
char *text_format_period(Period period, GTimeZone *zone);

/* Sets `title` and, as the subtitle, the period of `spec`, for a terminal page. */
void text_format_title(Document *document, const QuerySpec *spec, const char *title);

/* Sets the kind, title, subtitle and `as_of` of `document`. The subtitle has the period and the
 * filters of `spec`, except `titled_filters` (a bit for each FilterId). With `hides_names`, it
 * omits filter values that could identify another user. */
void text_format_header(Document *document, const QuerySpec *spec, const char *kind,
                        const char *title, unsigned titled_filters, bool hides_names);
