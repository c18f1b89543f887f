#include "server/pages/url.h"

#include "query/spec/spec.h"

static void clear_parameter(void *data)
{
    UrlParameter *parameter = data;

    g_free(parameter->name);
    g_free(parameter->value);
}

Url *url_new(const char *path, const char *name, const Url *source)
{
    g_autofree char *segment = name ? g_uri_escape_string(name, NULL, false) : NULL;
    Url *url = g_new(Url, 1);

    *url =
        (Url){ g_strjoin("/", path, segment, NULL), g_array_new(true, true, sizeof(UrlParameter)) };
    g_array_set_clear_func(url->parameters, clear_parameter);
    for (const UrlParameter *parameter = source ? url_list_parameters(source) : NULL;
         parameter && parameter->name; parameter++)
        url_append(url, parameter->name, parameter->value);
    return url;
}

Url *url_copy(const Url *url)
{
    return url_new(url->path, NULL, url);
}

void url_free(Url *url)
{
    g_free(url->path);
    g_array_unref(url->parameters);
    g_free(url);
}

const UrlParameter *url_list_parameters(const Url *url)
{
    return &g_array_index(url->parameters, UrlParameter, 0);
}

const char *url_get(const Url *url, const char *name)
{
    const char *value = NULL;

    for (const UrlParameter *parameter = url_list_parameters(url); parameter->name; parameter++)
        if (g_str_equal(parameter->name, name))
            value = parameter->value;
    return value;
}

void url_append(Url *url, const char *name, const char *value)
{
    const UrlParameter parameter = { g_strdup(name), g_strdup(value) };

    g_array_append_val(url->parameters, parameter);
}

void url_set(Url *url, const char *name, const char *value)
{
    const unsigned old_count = url->parameters->len;

    /* Append first, as `value` may belong to a parameter that is removed. */
    if (value)
        url_append(url, name, value);
    for (unsigned i = old_count; i-- > 0;)
        if (g_str_equal(url_list_parameters(url)[i].name, name))
            g_array_remove_index(url->parameters, i);
}

bool url_has_any(const Url *url, const Parameter *parameters)
{
    for (; parameters->name; parameters++)
        if (url_get(url, parameters->name))
            return true;
    return false;
}

void url_remove_all(Url *url, const Parameter *parameters)
{
    for (; parameters->name; parameters++)
        url_set(url, parameters->name, NULL);
}

static void append_time(Url *url, const char *name, int64_t time, GTimeZone *zone)
{
    FormatBuffer formatted = format_time(zone, time);

    url_append(url, name, g_strdelimit(formatted.text, " ", 'T'));
}

void url_set_period(Url *url, Period period, GTimeZone *zone)
{
    const PeriodUnit unit = period_get_unit(period, zone);

    url_remove_all(url, period_parameters);
    if (period_is_all(period)) {
        url_append(url, "all", "true");
    } else if (unit != PERIOD_UNIT_NONE) {
        url_append(url, period_unit_get_option(unit) + strlen("--"),
                   period_format_calendar_value(period, zone).text);
    } else {
        append_time(url, "since", period.since, zone);
        if (period.until != ALL_TIME.until)
            append_time(url, "until", period.until, zone);
    }
}

char *url_format(const Url *url)
{
    GString *text = g_string_new(url->path);
    char separator = '?';

    for (const UrlParameter *parameter = url_list_parameters(url); parameter->name; parameter++) {
        g_string_append_c(text, separator);
        g_string_append_uri_escaped(text, parameter->name, NULL, false);
        g_string_append_c(text, '=');
        g_string_append_uri_escaped(text, parameter->value, ",:", false);
        separator = '&';
    }
    return g_string_free(text, false);
}

static void append_shell_word(GString *command, const char *word)
{
    const bool is_plain =
        *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,:/@")];
    g_autofree char *quoted = is_plain ? NULL : g_shell_quote(word);

    g_string_append_printf(command, " %s", quoted ?: word);
}

char *url_format_command(const Url *url, const char *subcommand)
{
    static const ParameterGroup groups[] = { { .parameters = filter_parameters },
                                             { .parameters = period_parameters },
                                             { .parameters = projection_parameters },
                                             {} };
    GString *command = g_string_new("sreport-eff");

    if (subcommand)
        append_shell_word(command, subcommand);
    for (const UrlParameter *parameter = url_list_parameters(url); parameter->name; parameter++) {
        const Parameter *option = parameters_find(groups, parameter->name, 0);
        const bool is_flag = option && option->type == PARAMETER_FLAG;

        if (is_flag && g_str_equal(parameter->value, "false"))
            continue;
        if (g_str_equal(parameter->name, "format"))
            g_string_append(command, " -o");
        else
            g_string_append_printf(command, " --%s", parameter->name);
        if (!is_flag)
            append_shell_word(command, parameter->value);
    }
    return g_string_free(command, false);
}
