#include "reports/content/budget_text.h"

#include "base/money.h"
#include "reports/content/text_format.h"

#include <math.h>

static bool is_money(ResultRow balance)
{
    return result_row_has_value(balance, "unit", "money");
}

const char *budget_get_unit_label(ResultRow balance)
{
    static const char *const labels[][2] = {
        { "cpu_hour", "CPU hours" }, { "core_hour", "core hours" },
        { "gpu_hour", "GPU hours" }, { "node_hour", "node hours" },
        { "gib_hour", "GiB-hours" }, { "billing_hour", "billing hours" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        if (result_row_has_value(balance, "unit", labels[i][0]))
            return labels[i][1];
    return result_row_get_text(balance, "currency") ?: "currency units";
}

double budget_get_days(ResultRow balance, const char *column)
{
    const char *text = result_row_get_text(balance, column);

    if (!text)
        return NAN;

    /* The text is in the warehouse's zone, so its UTC offset is dropped. */
    g_autofree char *local_text =
        g_strdup_printf("%.19s%sZ", text, strchr(text, ':') ? "" : " 00:00:00");
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(local_text, NULL);
    return time ? (double)g_date_time_to_unix(time) / DAY_S : NAN;
}

/* Returns the day before the date in `column`, or the day of the instant just before that time. */
static FormatBuffer format_last_day(ResultRow balance, const char *column)
{
    return format_day((int64_t)ceil(budget_get_days(balance, column)) - 1);
}

char *budget_format_title(ResultRow balance)
{
    const char *cluster = result_row_get_text(balance, "cluster"),
               *valid_from = result_row_get_text(balance, "valid_from");
    GString *title = g_string_new(is_money(balance) ? "Funds" : budget_get_unit_label(balance));

    title->str[0] = g_ascii_toupper(title->str[0]);
    g_string_append_printf(title, " of %s", result_row_get_text(balance, "account"));
    if (cluster)
        g_string_append_printf(title, " on %s", cluster);
    if (result_row_get_text(balance, "valid_until"))
        g_string_append_printf(title, ", %s to %s", valid_from ?: "up",
                               format_last_day(balance, "valid_until").text);
    else if (valid_from)
        g_string_append_printf(title, ", from %s", valid_from);
    return g_string_free(title, false);
}

/* Formats the absolute value of `column`, which must be known. */
static FormatBuffer format_magnitude(ResultRow balance, const char *column)
{
    const char *decimal = result_row_get_text(balance, column);

    return is_money(balance) ? format_money(decimal + (*decimal == '-'))
                             : format_amount(fabs(result_row_get_number(balance, column)));
}

char *budget_describe_balance(ResultRow balance)
{
    const char *unit = budget_get_unit_label(balance);
    const char *sign = result_row_get_number(balance, "amount") < 0 ? "-" : "";
    const FormatBuffer amount = format_magnitude(balance, "amount");
    GString *text = g_string_new(NULL);

    if (result_row_has_value(balance, "state", "upcoming")) {
        text_append_phrase(text, "The budget of %s%s %s has not started.", sign, amount.text, unit);
    } else if (!result_row_get_text(balance, "used")) {
        text_append_phrase(text, "The use of its %s%s %s is unknown.", sign, amount.text, unit);
    } else {
        text_append_phrase(text, "%s%s of %s%s %s were used",
                           result_row_get_text(balance, "incomplete") ? "At least " : "",
                           format_magnitude(balance, "used").text, sign, amount.text, unit);
        if (result_row_get_text(balance, "data_time"))
            text_append_phrase(text, "by %s", format_last_day(balance, "data_time").text);
        g_string_append_printf(text,
                               result_row_get_number(balance, "remaining") < 0
                                   ? ", which is %s too many."
                                   : ", which leaves %s.",
                               format_magnitude(balance, "remaining").text);
    }
    if (result_row_get_number(balance, "committed") > 0)
        text_append_phrase(text, "Running jobs may use another %s.",
                           format_magnitude(balance, "committed").text);
    if (result_row_get_number(balance, "scheduled") > 0)
        text_append_phrase(text, "Later entries add %s.",
                           format_magnitude(balance, "scheduled").text);
    return g_string_free(text, false);
}

char *budget_describe_forecast(ResultRow balance)
{
    const char *exhaustion_date = result_row_get_text(balance, "exhaustion_date");
    const double days_added = result_row_get_number(balance, "days_added");
    GString *text = g_string_new(NULL);

    if (exhaustion_date)
        text_append_phrase(text, "At the recent rate of %s a day, it runs out on %s.",
                           format_magnitude(balance, "daily_use").text, exhaustion_date);
    else if (result_row_get_number(balance, "expiring") > 0)
        text_append_phrase(text, "At the recent rate of %s a day, %s will expire unused.",
                           format_magnitude(balance, "daily_use").text,
                           format_magnitude(balance, "expiring").text);
    if (days_added >= 1)
        text_append_phrase(text, "Following the advice would save %s a day, and add about %s.",
                           format_magnitude(balance, "daily_saving").text,
                           format_plural((int64_t)days_added, "day").text);
    else if (exhaustion_date && days_added == 0)
        text_append_phrase(text, "The advice for recurring jobs would not add a day.");
    return g_string_free(text, false);
}
