/* Decides who sent a request, in each of the three ways to run the server. */
#pragma once

#include "server/request.h"
#include "server/response.h"

#include <sys/types.h>

constexpr uid_t UNKNOWN_UID = (uid_t)-1;

typedef enum {
    AUTHENTICATION_TOKEN,     /* whoever has the token is the server's own user */
    AUTHENTICATION_PROXY,     /* the proxy names the user in a header */
    AUTHENTICATION_PASSENGER, /* whoever reaches the private socket is the server's own user */
} AuthenticationMode;

typedef struct {
    AuthenticationMode mode;
    GStrv allowed_hosts;       /* lowercase, without ports */
    char *token, *cookie_name; /* for AUTHENTICATION_TOKEN */
    const char *user_header;   /* for AUTHENTICATION_PROXY */
    uid_t proxy_uid;           /* likewise */
} Authenticator;

/* The parts of a request that identify its sender. An absent header is NULL. */
typedef struct {
    const char *host, *authorization;
    const char *cookie;    /* the value of the cookie `cookie_name` */
    const char *user;      /* the value of `user_header` */
    int user_header_count; /* how often that header occurs */
    uid_t peer_uid;        /* UNKNOWN_UID for TCP */
} Credentials;

void authenticator_clear(Authenticator *authenticator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Authenticator, authenticator_clear)

/* Sets a random `token`, and the `cookie_name` for a server on `port`. */
[[nodiscard]] bool authenticator_generate_token(Authenticator *authenticator, int port,
                                                GError **error);

/* Returns HTTP_OK and sets the user and the role of `request`, which borrows them from
 * `credentials`. Otherwise returns the status of the refusal, and sets `error`. */
[[nodiscard]] HttpStatus authenticator_check_request(const Authenticator *authenticator,
                                                     const Credentials *credentials,
                                                     Request *request, GError **error);

/* If the URL of `request` has the token, sets the cookie, redirects to the same URL without the
 * token and returns true. */
bool authenticator_exchange_token(const Authenticator *authenticator, const Request *request,
                                  Response *response);
