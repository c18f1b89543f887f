#include "server/authentication.h"

#include <errno.h>
#include <sys/random.h>

#define TOKEN_PARAMETER "token"
#define BEARER_PREFIX "Bearer "
static constexpr size_t TOKEN_BYTES = 24;

void authenticator_clear(Authenticator *authenticator)
{
    g_strfreev(authenticator->allowed_hosts);
    g_free(authenticator->token);
    g_free(authenticator->cookie_name);
}

bool authenticator_generate_token(Authenticator *authenticator, int port, GError **error)
{
    unsigned char bytes[TOKEN_BYTES];

    if (getentropy(bytes, sizeof bytes) != 0)
        return fail(error, "cannot generate a token: %s", g_strerror(errno));

    GString *token = g_string_new(NULL);
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(token, "%02x", bytes[i]);
    authenticator->token = g_string_free(token, false);
    /* A browser shares cookies among the ports of a host. */
    authenticator->cookie_name = g_strdup_printf("sreport-eff-token-%d", port);
    return true;
}

/* Takes the same time wherever the first difference is. `candidate` may be NULL. */
static bool is_valid_token(const Authenticator *authenticator, const char *candidate)
{
    const char *token = authenticator->token;
    volatile unsigned difference = 0;

    if (!token || !candidate || strlen(candidate) != strlen(token))
        return false;
    for (size_t i = 0; token[i]; i++)
        difference |= (unsigned)(token[i] ^ candidate[i]);
    return difference == 0;
}

/* The port is ignored, since a tunnel or a proxy changes it. */
static bool is_allowed_host(const Authenticator *authenticator, const char *header)
{
    const char *colon = strrchr(header, ':');
    const bool has_port = colon && !colon[1 + strspn(colon + 1, G_CSET_DIGITS)];
    g_autofree char *host = g_ascii_strdown(header, has_port ? colon - header : -1);

    return g_strv_contains((const char *const *)authenticator->allowed_hosts, host);
}

static HttpStatus check_token(const Authenticator *authenticator, const Credentials *credentials,
                              const Request *request, GError **error)
{
    const char *header = credentials->authorization;
    const bool is_bearer =
        header && g_ascii_strncasecmp(header, BEARER_PREFIX, strlen(BEARER_PREFIX)) == 0;

    if (is_valid_token(authenticator, credentials->cookie) ||
        is_valid_token(authenticator, request_get_parameter(request, TOKEN_PARAMETER)) ||
        (is_bearer && is_valid_token(authenticator, header + strlen(BEARER_PREFIX))))
        return HTTP_OK;
    error_set(error, ERROR_PERMISSION_DENIED,
              "the token is missing or wrong; open the address that `sreport-eff serve` printed, "
              "or send its token as `Authorization: Bearer TOKEN`");
    return HTTP_UNAUTHORIZED;
}

static HttpStatus check_proxy(const Authenticator *authenticator, const Credentials *credentials,
                              GError **error)
{
    const char *user = credentials->user;

    if (credentials->peer_uid != authenticator->proxy_uid)
        error_set(error, ERROR_PERMISSION_DENIED,
                  "the connection comes from uid %u, which is not that of --proxy-user",
                  credentials->peer_uid);
    else if (credentials->user_header_count != 1 || !*user || !g_utf8_validate(user, -1, NULL))
        error_set(error, ERROR_PERMISSION_DENIED,
                  "the proxy must send one %s header, with the name of the authenticated user",
                  authenticator->user_header);
    else
        return HTTP_OK;
    return HTTP_FORBIDDEN;
}

HttpStatus authenticator_check_request(const Authenticator *authenticator,
                                       const Credentials *credentials, Request *request,
                                       GError **error)
{
    const AuthenticationMode mode = authenticator->mode;
    const char *host = credentials->host ? credentials->host : "";
    HttpStatus status = HTTP_OK;

    if (!is_allowed_host(authenticator, host)) {
        g_autofree char *excerpt = text_format_excerpt(span_from_string(host));

        error_set(error, ERROR_PERMISSION_DENIED,
                  "the Host header \"%s\" is not a name of this server; see --allow-host", excerpt);
        return HTTP_FORBIDDEN;
    }
    if (mode == AUTHENTICATION_TOKEN)
        status = check_token(authenticator, credentials, request, error);
    else if (mode == AUTHENTICATION_PROXY)
        status = check_proxy(authenticator, credentials, error);
    if (status != HTTP_OK)
        return status;
    request->connection_options.role = mode == AUTHENTICATION_PROXY ? credentials->user : NULL;
    request->user = mode == AUTHENTICATION_PROXY ? credentials->user : g_get_user_name();
    return HTTP_OK;
}

bool authenticator_exchange_token(const Authenticator *authenticator, const Request *request,
                                  Response *response)
{
    if (!is_valid_token(authenticator, request_get_parameter(request, TOKEN_PARAMETER)))
        return false;

    g_autofree char *target = request_format_target(request, TOKEN_PARAMETER);
    g_autofree char *cookie = g_strdup_printf("%s=%s; Path=/; HttpOnly; SameSite=Lax",
                                              authenticator->cookie_name, authenticator->token);
    response_redirect(response, target);
    response_add_header(response, "Set-Cookie", cookie);
    return true;
}
