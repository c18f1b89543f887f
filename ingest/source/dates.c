#include "ingest/source/dates.h"

const char *const date_order_names[] = { NULL, "dmy", "mdy" };

DateOrder date_order_parse(const char *name)
{
    for (DateOrder order = DATE_DAY_FIRST; order <= DATE_MONTH_FIRST; order++)
        if (g_strcmp0(name, date_order_names[order]) == 0)
            return order;
    return DATE_ORDER_UNKNOWN;
}

bool date_order_check(const char *name, GError **error)
{
    return !name || date_order_parse(name) ||
           fail_usage(error, "--date-order must be dmy or mdy, not \"%s\"", name);
}

typedef struct {
    int64_t value;
    size_t digit_count; /* 0 for a month name */
} DatePart;

typedef struct {
    int64_t year, month, day, hour, minute, second;
} DateTimeFields;

static void skip_characters(Span *text, const char *characters)
{
    while (text->length && *text->data && strchr(characters, *text->data))
        *text = span_drop_bytes(*text, 1);
}

/* Consumes a word that starts with one of the three-letter `names`. Returns its number from 1, or
 * 0. */
static int64_t consume_name(Span *text, const char *names)
{
    for (int64_t i = 0; text->length >= 3 && g_ascii_isalpha(*text->data) && names[3 * i]; i++) {
        if (g_ascii_strncasecmp(text->data, names + 3 * i, 3) == 0) {
            skip_characters(text, G_CSET_a_2_z G_CSET_A_2_Z);
            return i + 1;
        }
    }
    return 0;
}

static bool consume_date_part(Span *text, DatePart *part)
{
    const size_t old_length = text->length;

    if (consume_number(text, &part->value)) {
        part->digit_count = old_length - text->length;
        return true;
    }
    *part = (DatePart){ consume_name(text, "janfebmaraprmayjunjulaugsepoctnovdec"), 0 };
    return part->value > 0;
}

static bool resolve_date_order(DateParser *parser, int64_t first, int64_t second, bool *day_first)
{
    DateOrder implied_order =
        first > 12 ? DATE_DAY_FIRST : (second > 12 ? DATE_MONTH_FIRST : DATE_EITHER);

    parser->seen_orders |= first == second ? 0 : implied_order;
    if (parser->order)
        implied_order = parser->order;
    *day_first = implied_order == DATE_DAY_FIRST;
    if (implied_order == DATE_EITHER && first != second)
        parser->reason = "its day and month could be either way round; pass --date-order";
    return !parser->reason;
}

static bool consume_date(DateParser *parser, Span *text, DateTimeFields *fields)
{
    DatePart parts[3];
    bool has_dots = false;

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        has_dots |= i && text->length && *text->data == '.';
        skip_characters(text, i ? "-/., " : "");
        if (!consume_date_part(text, &parts[i]))
            return false;
    }
    if (parts[0].digit_count == 4) {
        *fields = (DateTimeFields){ .year = parts[0].value,
                                    .month = parts[1].value,
                                    .day = parts[2].value };
        return true;
    }

    /* Every locale that uses dots puts the day first. */
    const bool has_month_name = !parts[0].digit_count || !parts[1].digit_count;
    bool day_first = has_month_name ? parts[0].digit_count > 0 : has_dots;
    if (parts[2].digit_count != 4 &&
        (parts[2].digit_count != 2 || !(has_month_name || has_dots || parser->order))) {
        parser->reason =
            "its year could be any of its numbers; pass --date-order if it is the last";
        return false;
    }
    if (!has_month_name && !has_dots &&
        !resolve_date_order(parser, parts[0].value, parts[1].value, &day_first))
        return false;
    *fields = (DateTimeFields){ .year = parts[2].value + (parts[2].digit_count == 2 ? 2000 : 0),
                                .month = parts[day_first].value,
                                .day = parts[!day_first].value };
    return true;
}

/* Finnish, Danish and Italian times are separated by dots. */
static bool consume_time_of_day(Span *text, bool are_seconds_optional, DateTimeFields *fields)
{
    int64_t fraction;

    if (!consume_number(text, &fields->hour))
        return false;

    const char *separator = text->length && *text->data == '.' ? "." : ":";
    if (!span_consume_prefix(text, separator) || !consume_number(text, &fields->minute) ||
        (span_consume_prefix(text, separator) ? !consume_number(text, &fields->second)
                                              : !are_seconds_optional) ||
        ((span_consume_prefix(text, ".") || span_consume_prefix(text, ",")) &&
         !consume_number(text, &fraction)))
        return false;
    while (span_consume_prefix(text, " ") || span_consume_prefix(text, "\u202f") ||
           span_consume_prefix(text, "\u00a0"))
        continue;

    const bool is_pm = span_consume_prefix(text, "PM") || span_consume_prefix(text, "pm") ||
                       span_consume_prefix(text, "p.m.");
    if (is_pm || span_consume_prefix(text, "AM") || span_consume_prefix(text, "am") ||
        span_consume_prefix(text, "a.m.")) {
        if (fields->hour > 12)
            return false;
        fields->hour = fields->hour % 12 + (is_pm ? 12 : 0);
    }
    return true;
}

bool parse_clock_seconds(Span text, int64_t *seconds)
{
    DateTimeFields fields;

    if (!consume_time_of_day(&text, false, &fields) || text.length || fields.hour > INT32_MAX ||
        fields.minute > 59 || fields.second > 59)
        return false;
    *seconds = (fields.hour * 60 + fields.minute) * 60 + fields.second;
    return true;
}

/* Parses `Mar  2 10:00:00 2026`, the format of strftime's `%c`. */
static bool consume_ctime_format(Span *text, DateTimeFields *fields)
{
    Span rest = *text;
    DatePart month;

    if (!rest.length || !g_ascii_isalpha(*rest.data) || !consume_date_part(&rest, &month))
        return false;
    fields->month = month.value;
    skip_characters(&rest, " ");
    if (!consume_number(&rest, &fields->day) || !span_consume_prefix(&rest, " ") ||
        !consume_time_of_day(&rest, false, fields) || !consume_number(&rest, &fields->year))
        return false;
    *text = rest;
    return true;
}

static bool consume_date_time(DateParser *parser, Span *text, DateTimeFields *fields)
{
    /* Spreadsheets prefix text cells with an apostrophe. */
    span_consume_prefix(text, "'");
    if (consume_name(text, "montuewedthufrisatsun"))
        skip_characters(text, ", ");
    if (consume_ctime_format(text, fields))
        return true;
    if (!consume_date(parser, text, fields))
        return false;
    skip_characters(text, " .,T-_");
    if (parser->is_time_optional)
        return !text->length || consume_time_of_day(text, true, fields);
    if (consume_time_of_day(text, false, fields))
        return true;
    /* A Submit without seconds would duplicate a run that is stored with its exact time. */
    parser->reason = "it has lost its seconds; format the cells as yyyy-mm-dd hh:mm:ss";
    return false;
}

/* printf() would double the load time of a file with such dates. */
static char *write_two_digits(char *pos, int64_t value, char suffix)
{
    pos[0] = (char)(value > 99 ? '?' : '0' + value / 10);
    pos[1] = (char)('0' + value % 10);
    pos[2] = suffix;
    return pos + 2 + (suffix != '\0');
}

bool date_normalize(DateParser *parser, Span text, FormatBuffer *iso)
{
    DateTimeFields fields;
    Span rest = text;
    int64_t days;

    parser->reason = NULL;
    if (consume_number(&rest, &days) && text.length - rest.length == 5) {
        parser->reason =
            "it is a spreadsheet's count of days; format the cells as yyyy-mm-dd hh:mm:ss";
        return false;
    }
    if (!consume_date_time(parser, &text, &fields) ||
        (text = span_trim(text)).length > strlen("+01:00"))
        return false;
    if (span_equals_string(text, "UTC") || span_equals_string(text, "GMT"))
        text = SPAN("Z");

    char *pos = write_two_digits(iso->text, fields.year / 100, '\0');
    pos = write_two_digits(write_two_digits(pos, fields.year % 100, '-'), fields.month, '-');
    pos = write_two_digits(write_two_digits(pos, fields.day, 'T'), fields.hour, ':');
    pos = write_two_digits(write_two_digits(pos, fields.minute, ':'), fields.second, '\0');
    *(char *)mempcpy(pos, text.data, text.length) = '\0';
    return true;
}
