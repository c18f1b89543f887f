#include "server/api/openapi.h"

#include "base/containers.h"
#include "base/embed.h"
#include "server/api/listings.h"

#include <json-c/json.h>

/* The parts that no table generates. */
static const char document_template[] = {
#embed "openapi.json" suffix(, 0)
};

/* Adds an empty object to `parent` as `key`, and returns it. */
static json_object *add_object(json_object *parent, const char *key)
{
    json_object *child = json_object_new_object();

    json_object_object_add(parent, key, child);
    return child;
}

static void add_string(json_object *parent, const char *key, const char *value)
{
    json_object_object_add(parent, key, json_object_new_string(value));
}

static json_object *describe_parameter(const Parameter *parameter)
{
    static const char *const schemas[] = {
        [PARAMETER_FLAG] = "{\"type\": \"boolean\"}",
        [PARAMETER_TEXT] = "{\"type\": \"string\"}",
        [PARAMETER_LIST] = "{\"type\": \"array\", \"items\": {\"type\": \"string\"}}",
        [PARAMETER_INTEGER] = "{\"type\": \"integer\"}",
        [PARAMETER_COUNT] = "{\"type\": \"integer\", \"minimum\": 1}",
        [PARAMETER_NUMBER] = "{\"type\": \"number\", \"minimum\": 0}",
    };
    json_object *description = json_object_new_object();

    add_string(description, "name", parameter->name);
    add_string(description, "in", "query");
    add_string(description, "description", parameter->help);
    json_object_object_add(description, "schema", json_tokener_parse(schemas[parameter->type]));
    return description;
}

static json_object *describe_unit(ColumnUnit unit)
{
    switch (unit) {
    case UNIT_TEXT:
        return json_tokener_parse("{\"type\": [\"string\", \"null\"]}");
    case UNIT_TIME:
        return json_tokener_parse("{\"type\": [\"string\", \"null\"], \"format\": \"date-time\"}");
    case UNIT_FLAG:
        return json_tokener_parse("{\"type\": [\"boolean\", \"null\"]}");
    case UNIT_LIST:
        return json_tokener_parse("{\"type\": [\"array\", \"null\"]}");
    default:
        return json_tokener_parse("{\"type\": [\"number\", \"null\"]}");
    }
}

static void describe_projection_columns(json_object *properties, const ApiListing *listing)
{
    g_autoptr(Projection) projection = listing->create_projection();

    for (unsigned i = 0; i < projection->available->len; i++) {
        const ColumnDefinition *column = projection->available->pdata[i];
        json_object *property = describe_unit(column->unit);

        if (column->comment)
            add_string(property, "description", column->comment);
        json_object_object_add(properties, column->name, property);
    }
}

static void describe_table_columns(json_object *properties, const ApiListing *listing)
{
    g_autoptr(ResultTable) table = listing->create_empty_table();

    FOR_EACH_ELEMENT (const OutputColumn, column, table->columns)
        json_object_object_add(properties, column->name, describe_unit(column->unit));
}

static void describe_rows(json_object *schema, const ApiListing *listing)
{
    add_string(schema, "type", "array");

    json_object *row = add_object(schema, "items");
    add_string(row, "type", "object");
    if (listing->create_projection)
        describe_projection_columns(add_object(row, "properties"), listing);
    else
        describe_table_columns(add_object(row, "properties"), listing);
}

static void describe_responses(json_object *responses, const ApiListing *listing)
{
    json_object *success = add_object(responses, "200");
    json_object *content = add_object(success, "content");

    add_string(success, "description",
               "The rows. Null is unknown. `by`, `steps` and `format` change the columns.");
    add_string(add_object(add_object(success, "headers"), WARNING_HEADER), "$ref",
               "#/components/headers/Warning");
    describe_rows(add_object(add_object(content, CONTENT_TYPE_JSON), "schema"), listing);
    add_string(add_object(add_object(content, "text/csv"), "schema"), "type", "string");
    add_string(add_object(responses, "default"), "$ref", "#/components/responses/Error");
}

static void describe_listing(json_object *paths, const char *name, const char *path,
                             const ApiListing *listing)
{
    json_object *operation = add_object(add_object(paths, path), "get");
    json_object *parameters = json_object_new_array();

    add_string(operation, "operationId", name);
    add_string(operation, "summary", listing->summary);
    json_object_object_add(operation, "parameters", parameters);
    for (const ParameterGroup *group = listing->groups; group->parameters; group++)
        for (const Parameter *parameter = group->parameters; parameter->name; parameter++)
            json_object_array_add(parameters, describe_parameter(parameter));
    describe_responses(add_object(operation, "responses"), listing);
}

bool openapi_serve_description(Request *request, Response *response, GError **)
{
    json_object *document = json_tokener_parse(document_template);
    json_object *paths = add_object(document, "paths");

    add_string(json_object_object_get(document, "info"), "version", VERSION);
    add_string(json_object_array_get_idx(json_object_object_get(document, "servers"), 0), "url",
               *request->base_path ? request->base_path : "/");
#define DESCRIBE_LISTING(name, path)                                                               \
    describe_listing(paths, #name, API_PREFIX path, &name##_api_listing);
    API_LISTINGS(DESCRIBE_LISTING)
    response->content_type = CONTENT_TYPE_JSON;
    fprintf(response->body, "%s\n",
            json_object_to_json_string_ext(document, JSON_C_TO_STRING_PRETTY |
                                                         JSON_C_TO_STRING_SPACED |
                                                         JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(document);
    return true;
}
