#include "server/html/page_url.h"

#include "base/text.h"

/* Not g_uri_parse_params(), which rejects a parameter without a value. */
char *page_url_get_parameter(const char *url, const char *name)
{
    Span query = span_from_string(url);
    Span value = {};

    span_consume_field(&query, '?');
    while (query.length) {
        Span pair = span_consume_field(&query, '&');

        if (span_equals_string(span_consume_field(&pair, '='), name))
            value = pair;
    }

    g_autofree char *encoded = value.length ? g_strndup(value.data, value.length) : NULL;
    return encoded ? g_uri_unescape_string(g_strdelimit(encoded, "+", ' '), NULL) : NULL;
}

char *page_url_set_parameter(const char *url, const char *name, const char *value)
{
    Span query = span_from_string(url);
    const Span path = span_consume_field(&query, '?');
    GString *result = g_string_new_len(path.data, (gssize)path.length);
    char separator = '?';

    while (query.length) {
        const Span pair = span_consume_field(&query, '&');
        Span rest = pair;

        if (!pair.length || span_equals_string(span_consume_field(&rest, '='), name))
            continue;
        g_string_append_printf(result, "%c%.*s", separator, SPAN_ARGS(pair));
        separator = '&';
    }
    if (value) {
        g_string_append_printf(result, "%c%s=", separator, name);
        g_string_append_uri_escaped(result, value, ",", false);
    }
    return g_string_free(result, false);
}
