#include "server/request.h"

#include "base/containers.h"

static void clear_parameter(void *data)
{
    RequestParameter *parameter = data;

    g_free(parameter->name);
    g_free(parameter->value);
}

static GArray *create_parameter_array(void)
{
    GArray *parameters = ARRAY_NEW(RequestParameter);

    g_array_set_clear_func(parameters, clear_parameter);
    return parameters;
}

void request_init(Request *request, HttpMethod method, const char *base_path,
                  const ServerLimits *limits)
{
    *request = (Request){
        .method = method,
        .base_path = base_path,
        .segments = g_new0(char *, 1),
        .parameters = create_parameter_array(),
        .form_fields = create_parameter_array(),
        .limits = limits,
    };
}

void request_clear(Request *request)
{
    g_strfreev(request->segments);
    g_array_unref(request->parameters);
    g_array_unref(request->form_fields);
    connection_options_clear(&request->connection_options);
}

/* Returns NULL for an invalid escape, a NUL byte or invalid UTF-8. */
static char *decode_component(Span encoded, bool is_plus_a_space, GError **error)
{
    g_autofree char *copy = g_strndup(encoded.data, encoded.length);
    g_autofree char *decoded =
        g_uri_unescape_string(is_plus_a_space ? g_strdelimit(copy, "+", ' ') : copy, NULL);

    if (decoded && strlen(copy) == encoded.length && g_utf8_validate(decoded, -1, NULL))
        return g_steal_pointer(&decoded);

    g_autofree char *excerpt = text_format_excerpt(encoded);
    return fail_null(error, ERROR_INVALID_ARGUMENT,
                     "the request has text that is not percent-encoded UTF-8: %s", excerpt);
}

static bool parse_parameters(GArray *parameters, Span encoded, GError **error)
{
    while (encoded.length) {
        Span pair = span_consume_field(&encoded, '&');

        if (!pair.length)
            continue;
        if (parameters->len == MAX_PARAMETER_COUNT)
            return fail_usage(error, "the request exceeds the limit of %u parameters",
                              MAX_PARAMETER_COUNT);

        char *name = decode_component(span_consume_field(&pair, '='), true, error);
        char *value =
            name ? decode_component(pair.length ? pair : span_from_string(""), true, error) : NULL;
        if (!value) {
            g_free(name);
            return false;
        }
        g_array_append_vals(parameters, &(RequestParameter){ name, value }, 1);
    }
    return true;
}

bool request_parse_target(Request *request, const char *target, GError **error)
{
    Span query = span_from_string(target);
    Span path = span_consume_field(&query, '?');
    Span relative_path = path;
    g_autoptr(GStrvBuilder) segments = g_strv_builder_new();

    if (*target != '/')
        return fail_usage(error, "the request's path must start with a slash");
    if (span_consume_prefix(&relative_path, request->base_path) &&
        (!relative_path.length || *relative_path.data == '/'))
        path = relative_path;
    while (path.length) {
        g_autofree char *segment = decode_component(span_consume_field(&path, '/'), false, error);

        if (!segment)
            return false;
        if (*segment)
            g_strv_builder_add(segments, segment);
    }
    g_strfreev(request->segments);
    request->segments = g_strv_builder_end(segments);
    return parse_parameters(request->parameters, query, error);
}

bool request_parse_form(Request *request, Span body, GError **error)
{
    return parse_parameters(request->form_fields, body, error);
}

static const char *find_last_value(const GArray *parameters, const char *name)
{
    const char *value = NULL;

    FOR_EACH_ELEMENT (const RequestParameter, parameter, parameters)
        if (g_str_equal(parameter->name, name))
            value = parameter->value;
    return value;
}

const char *request_get_parameter(const Request *request, const char *name)
{
    return find_last_value(request->parameters, name);
}

const char *request_get_form_field(const Request *request, const char *name)
{
    return find_last_value(request->form_fields, name);
}

char *request_format_target(const Request *request, const char *omitted_name)
{
    GString *target = g_string_new(request->base_path);
    char separator = '?';

    for (char **segment = request->segments; *segment; segment++)
        g_string_append_uri_escaped(g_string_append_c(target, '/'), *segment, NULL, false);
    if (!*request->segments)
        g_string_append_c(target, '/');
    FOR_EACH_ELEMENT (const RequestParameter, parameter, request->parameters) {
        if (g_str_equal(parameter->name, omitted_name))
            continue;
        g_string_append_uri_escaped(g_string_append_c(target, separator), parameter->name, NULL,
                                    false);
        g_string_append_uri_escaped(g_string_append_c(target, '='), parameter->value, ",", false);
        separator = '&';
    }
    return g_string_free(target, false);
}
