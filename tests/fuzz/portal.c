/* Fuzzes the portal's requests: URLs, forms, cookies and headers. A session has no connection, so a
 * handler checks its parameters, builds its first statement, and fails when it sends that. */
#include "tests/fuzz/fuzz.h"

#include "base/containers.h"
#include "base/times.h"
#include "server/dispatch.h"
#include "server/html/page_url.h"

#include <json-c/json.h>

#define BASE_PATH "/eff"
/* The seeds contain it, and no page may have it unescaped. */
#define MARKUP "<fuzz"

REPLACE_FUNCTION(Session *, session_open, ConnectionOptions *options, AccessMode, GError **)
{
    const PruningTimes cluster = { "lab", UNKNOWN, UNKNOWN };
    Session *session = g_new(Session, 1);

    *session = (Session){
        .role = g_strdup(options->role ?: "owner"),
        .display_name = g_strdup("database"),
        .zone_name = g_strdup(g_time_zone_get_identifier(fuzz_get_zone())),
        .zone = g_time_zone_ref(fuzz_get_zone()),
        .first_time = FUZZ_NOW - DAY_S,
        .last_time = FUZZ_NOW,
        .prunings = g_array_append_val(ARRAY_NEW(PruningTimes), cluster),
        .steps_pruned_time = UNKNOWN,
        .pruned_time = UNKNOWN,
    };
    if (options->role)
        session->access_scope = (AccessScope){ g_strdup(options->role), text_split_list("optics") };
    return session;
}

static void check_response(const Response *response)
{
    const GByteArray *bytes = response->spool.bytes;
    g_autofree char *body = bytes && bytes->len ? g_strndup((char *)bytes->data, bytes->len) : NULL;

    FOR_EACH_ELEMENT (const ResponseHeader, header, response->headers) {
        g_assert(text_is_printable_ascii(header->value));
        g_assert(!g_str_equal(header->name, "Location") ||
                 g_str_has_prefix(header->value, BASE_PATH "/"));
    }
    if (body && g_str_equal(response->content_type, CONTENT_TYPE_HTML))
        g_assert(g_utf8_validate(body, -1, NULL) && !strstr(body, MARKUP));
    if (body && g_str_equal(response->content_type, CONTENT_TYPE_JSON))
        g_assert(json_object_put(json_tokener_parse(body)));
}

/* The sections of `text` are the target; the headers Host, Authorization and Content-Type; the
 * cookie, or the proxy's user; and the body, which makes the request a POST. */
static void handle_request(AuthenticationMode mode, const char *text)
{
    static char host[] = "localhost", token[] = "0123456789abcdef", cookie_name[] = "token";
    static const ServerLimits limits = DEFAULT_LIMITS;
    const Authenticator authenticator = { mode,        (char *[]){ host, NULL }, token,
                                          cookie_name, "X-Remote-User",          .proxy_uid = 0 };
    g_autoptr(AdmissionQueue) queue = admission_queue_new((AdmissionLimits){ 1, 1, 1, 0 });
    /* An unreadable configuration prevents both slow PDFs and any connection. */
    const Dispatcher dispatcher = { &authenticator, &limits, BASE_PATH, "/dev/null/absent",
                                    .admission_queue = queue };
    const char *sections[6] = { "" };
    g_auto(GStrv) parts =
        g_strsplit(text, (char[]){ SECTION_SEPARATOR, '\0' }, G_N_ELEMENTS(sections));
    g_auto(Response) response;

    memcpy(sections, parts, g_strv_length(parts) * sizeof *parts);

    const HttpMessage message = {
        .method = sections[5] ? HTTP_POST : HTTP_GET,
        .target = sections[0],
        .content_type = sections[3],
        .body = span_from_string(sections[5]),
        .credentials = { sections[1], sections[2], sections[4], sections[4], sections[4] != NULL,
                         .peer_uid = 0 },
    };
    response_init(&response);
    dispatcher_handle_message(&dispatcher, &message, &response);
    check_response(&response);
    /* Without the token, in any encoding, a request gets only an error or an asset. */
    if (mode == AUTHENTICATION_TOKEN && !strstr(text, token) && !strchr(text, '%'))
        g_assert(response.status >= HTTP_BAD_REQUEST || strstr(message.target, "assets"));
}

static void fuzz_token_request(Span, const char *text)
{
    handle_request(AUTHENTICATION_TOKEN, text);
}

static void fuzz_proxy_request(Span, const char *text)
{
    handle_request(AUTHENTICATION_PROXY, text);
}

/* Returns `target` decoded and encoded again, or NULL if it is invalid. The caller frees it. */
static char *normalize_target(const char *target)
{
    g_auto(Request) request;

    request_init(&request, HTTP_GET, BASE_PATH, NULL);
    return request_parse_target(&request, target, NULL) ? request_format_target(&request, "token")
                                                        : NULL;
}

static void fuzz_url(Span, const char *text)
{
    g_autofree char *normalized = normalize_target(text);
    g_autofree char *renormalized = normalized ? normalize_target(normalized) : NULL;
    g_autofree char *edited = page_url_set_parameter(text, "zoom", text);
    g_autofree char *value = page_url_get_parameter(edited, "zoom");

    g_assert(g_strcmp0(normalized, renormalized) == 0);
    g_assert(g_str_equal(value ?: "", text));
}

const FuzzParser fuzz_parsers[] = {
    { "token", fuzz_token_request },
    { "proxy", fuzz_proxy_request },
    { "url", fuzz_url },
    {},
};
