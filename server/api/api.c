#include "server/api/api.h"

#include "base/containers.h"
#include "server/api/listings.h"
#include "server/api/openapi.h"

#include <json-c/json_object.h>

/* Only the listing's own table is accepted, so no parameter can name a file or a database. */
static bool parse_options(const ApiListing *listing, const Request *request, ApiOptions *options,
                          GError **error)
{
    FOR_EACH_ELEMENT (const RequestParameter, pair, request->parameters) {
        const Parameter *parameter = parameters_find(listing->groups, pair->name, 0);
        const bool is_bare_flag = parameter && parameter->type == PARAMETER_FLAG && !*pair->value;

        if (!parameters_set(listing->groups, options, pair->name, is_bare_flag ? NULL : pair->value,
                            error))
            return false;
    }
    if (options->csv && options->json)
        return fail_usage(error, "choose one of csv and json");
    if (g_strcmp0(options->spec.columns, "help") == 0)
        return fail_usage(error, "format=help is not supported; " API_PREFIX
                                 "openapi.json describes the columns");
    return filters_check(&options->spec.filters, error);
}

static bool serve_listing(const ApiListing *listing, Request *request, Response *response,
                          GError **error)
{
    ApiOptions options = { .spec.connection_options = &request->connection_options };
    bool is_success = parse_options(listing, request, &options, error);

    if (is_success) {
        g_auto(RowWriter) writer = { .request = request,
                                     .response = response,
                                     .format = options.csv ? FORMAT_CSV : FORMAT_JSON };
        g_autoptr(ResultTable) table = listing->fetch(&options, request->session, &writer, error);

        is_success = row_writer_finish(&writer, table, options.spec.scope_warning, error);
    }
    parameters_clear(listing->groups, &options);
    query_spec_clear(&options.spec);
    return is_success;
}

#define DEFINE_HANDLER(name, path)                                                                 \
    static bool serve_##name(Request *request, Response *response, GError **error)                 \
    {                                                                                              \
        return serve_listing(&name##_api_listing, request, response, error);                       \
    }
API_LISTINGS(DEFINE_HANDLER)

#define LISTING_ROUTE(name, path) { HTTP_GET, API_PREFIX path, serve_##name, .is_static = false },
/* clang-format off */
const Route api_routes[] = {
    { HTTP_GET, API_PREFIX "openapi.json", openapi_serve_description, .is_static = true },
    API_LISTINGS(LISTING_ROUTE)
    {},
};
/* clang-format on */

bool api_has_path(const Request *request)
{
    return g_strcmp0(*request->segments, "api") == 0;
}

void api_write_error(Response *response, const char *message)
{
    json_object *text = json_object_new_string(message);

    response->content_type = CONTENT_TYPE_JSON;
    fprintf(response->body, "{\"status\":%d,\"error\":%s}\n", response->status,
            json_object_to_json_string_ext(text, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(text);
}
