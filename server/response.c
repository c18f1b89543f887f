#include "server/response.h"

#include "base/containers.h"

static void clear_header(void *header)
{
    g_free(((ResponseHeader *)header)->value);
}

void response_init(Response *response)
{
    *response = (Response){
        .status = HTTP_OK,
        .content_type = CONTENT_TYPE_HTML,
        .headers = ARRAY_NEW(ResponseHeader),
    };
    g_array_set_clear_func(response->headers, clear_header);
    response->body = spool_open(&response->spool);
}

void response_clear(Response *response)
{
    fclose(response->body);
    spool_clear(&response->spool);
    g_array_unref(response->headers);
}

void response_reset(Response *response)
{
    response_clear(response);
    response_init(response);
}

void response_add_header(Response *response, const char *name, const char *value)
{
    GString *encoded = g_string_new(NULL);

    for (; *value; value++) {
        if (g_ascii_isprint(*value))
            g_string_append_c(encoded, *value);
        else
            g_string_append_printf(encoded, "%%%02X", (unsigned char)*value);
    }
    g_array_append_vals(response->headers, &(ResponseHeader){ name, g_string_free(encoded, false) },
                        1);
}

void response_redirect(Response *response, const char *target)
{
    response->status = HTTP_SEE_OTHER;
    response_add_header(response, "Location", target);
}

void response_set_download_name(Response *response, const char *file_name)
{
    g_autofree char *ascii_name =
        g_strcanon(g_strdup(file_name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.", '_');
    g_autofree char *encoded_name = g_uri_escape_string(file_name, NULL, false);
    g_autofree char *value = g_strdup_printf("attachment; filename=\"%s\"; filename*=UTF-8''%s",
                                             ascii_name, encoded_name);

    response_add_header(response, "Content-Disposition", value);
}

void response_write_bytes(Response *response, GBytes *bytes)
{
    if (g_bytes_get_size(bytes))
        fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes), response->body);
}

bool response_flush(Response *response, GError **error)
{
    fflush(response->body);
    return !response->spool.write_errno ||
           fail(error, "cannot write the response to a temporary file in %s: %s", g_get_tmp_dir(),
                g_strerror(response->spool.write_errno));
}

HttpStatus http_status_from_error(const GError *error)
{
    switch (error_get_code(error)) {
    case ERROR_INVALID_ARGUMENT:
        return HTTP_BAD_REQUEST;
    case ERROR_NOT_FOUND:
        return HTTP_NOT_FOUND;
    case ERROR_PERMISSION_DENIED:
        return HTTP_FORBIDDEN;
    case ERROR_UNAVAILABLE:
    case ERROR_VERSION_MISMATCH:
        return HTTP_SERVICE_UNAVAILABLE;
    case ERROR_TIMEOUT:
        return HTTP_GATEWAY_TIMEOUT;
    case ERROR_LIMIT_EXCEEDED:
        return HTTP_UNPROCESSABLE_CONTENT;
    case ERROR_FAILED:
        break;
    }
    return HTTP_INTERNAL_SERVER_ERROR;
}
