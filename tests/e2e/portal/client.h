/* Starts `sreport-eff serve`, and sends it HTTP requests without starting further processes. */
#pragma once

#include "tests/e2e/harness/harness.h"

#define USER_HEADER "X-Remote-User"

/* The portal, or a proxy in front of it. */
typedef struct {
    TestProcess *process;
    const char *socket_path; /* NULL for TCP on 127.0.0.1 */
    int port;
    const char *token; /* NULL unless it is a personal portal */
} TestServer;

typedef struct {
    int status;
    const char *headers; /* with the status line; each line ends with a newline */
    const char *body;
} HttpReply;

/* Runs `sreport-eff serve ARGUMENTS` on the test's warehouse, and waits until it listens. */
TestServer *start_portal(const char *arguments);
/* Likewise for the whole command line `command`. */
TestServer *start_portal_command(const char *command);
/* Starts `command`, and waits until it listens on `socket_path` or, if that is NULL, on `port`. */
TestServer *start_server(const char *command, const char *socket_path, int port);
/* Sends SIGTERM, and expects exit status 0, so a leak fails the test. Returns the server's stderr.
 * A server that is not stopped is terminated at teardown. */
const char *stop_server(TestServer *server);

/* Sends `method`, `target`, the lines of `headers` and `body`, which may be NULL. It adds a Host
 * header unless there is one. Returns the socket, for receive_reply(). */
int send_request(const TestServer *server, const char *method, const char *target,
                 const char *headers, const char *body);
HttpReply receive_reply(int socket_descriptor);

/* Returns the header line that authenticates as `user` or, if that is NULL, with the token. */
const char *format_credentials(const TestServer *server, const char *user);

/* GET requests: with the token, as `user` behind a proxy, and with only the lines of `headers`. */
HttpReply http_get(const TestServer *server, const char *target);
HttpReply http_get_as(const TestServer *server, const char *user, const char *target);
HttpReply http_get_with_headers(const TestServer *server, const char *target, const char *headers);
/* Posts the URL-encoded `form` as `user`, or with the token if that is NULL. */
HttpReply http_post_form(const TestServer *server, const char *user, const char *target,
                         const char *form);

/* Expects `status`, and that the body contains `substring`. */
void expect_reply(HttpReply reply, int status, const char *substring);
