#include "tests/e2e/portal/client.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static constexpr unsigned long POLL_INTERVAL_US = 5000;

static void terminate_server(void *data)
{
    g_autofree TestServer *server = data;

    if (server->process && kill(server->process->pid, SIGTERM) == 0)
        waitpid(server->process->pid, NULL, 0);
}

static TestServer *spawn_server(const char *command)
{
    TestServer *server = g_new0(TestServer, 1);

    server->process = start_command(command);
    return free_at_teardown(server, terminate_server);
}

static void wait_for_next_poll(const TestProcess *process)
{
    cr_assert(!has_exited(process), "%s\nexited before it listened:\n%s", process->command,
              read_file(process->err_path));
    g_usleep(POLL_INTERVAL_US);
}

TestServer *start_portal_command(const char *command)
{
    TestServer *server = spawn_server(command);
    const char *output;

    while (!strchr(output = read_file(server->process->out_path), '\n'))
        wait_for_next_poll(server->process);

    const char *address = *split_lines(output);
    if (!g_str_has_prefix(address, "http:")) {
        server->socket_path = address;
        return server;
    }
    cr_assert(g_regex_match_simple("^http://127\\.0\\.0\\.1:[1-9]\\d*/\\?token=[0-9a-f]{48}$",
                                   address, 0, 0),
              "unexpected address: %s", address);
    server->port = (int)strtol(strrchr(address, ':') + 1, NULL, 10);
    server->token = strchr(address, '=') + 1;
    return server;
}

TestServer *start_portal(const char *arguments)
{
    return start_portal_command(build_command(format_string("serve %s", arguments)));
}

/* Returns -1 if nothing listens. */
static int connect_to_server(const TestServer *server)
{
    struct sockaddr_un local = { .sun_family = AF_UNIX };
    const struct sockaddr_in loopback = { .sin_family = AF_INET,
                                          .sin_port = htons((uint16_t)server->port),
                                          .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    const bool is_local = server->socket_path != NULL;
    const int descriptor = socket(is_local ? AF_UNIX : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    cr_assert(descriptor >= 0);
    g_strlcpy(local.sun_path, is_local ? server->socket_path : "", sizeof local.sun_path);
    if ((is_local ? connect(descriptor, (const struct sockaddr *)&local, sizeof local)
                  : connect(descriptor, (const struct sockaddr *)&loopback, sizeof loopback)) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

TestServer *start_server(const char *command, const char *socket_path, int port)
{
    TestServer *server = spawn_server(command);
    int descriptor;

    server->socket_path = socket_path;
    server->port = port;
    while ((descriptor = connect_to_server(server)) < 0)
        wait_for_next_poll(server->process);
    close(descriptor);
    return server;
}

const char *stop_server(TestServer *server)
{
    TestProcess *process = g_steal_pointer(&server->process);

    cr_assert(kill(process->pid, SIGTERM) == 0);
    return wait_for_status(process, STATUS_SUCCESS)->err;
}

int send_request(const TestServer *server, const char *method, const char *target,
                 const char *headers, const char *body)
{
    const int descriptor = connect_to_server(server);

    cr_assert(descriptor >= 0, "cannot connect to %s\n%s", server->process->command,
              read_file(server->process->err_path));
    /* With HTTP/1.0 the body of a reply ends with the connection. */
    cr_assert(dprintf(descriptor, "%s %s HTTP/1.0\r\n%s%sContent-Length: %zu\r\n\r\n%s", method,
                      target, strstr(headers, "Host:") ? "" : "Host: localhost\r\n",
                      replace_regex(headers, "\n", "\r\n"), body ? strlen(body) : 0,
                      body ? body : "") > 0);
    return descriptor;
}

HttpReply receive_reply(int socket_descriptor)
{
    GString *received = g_string_new(NULL);
    char buffer[65536];

    for (ssize_t size; (size = read(socket_descriptor, buffer, sizeof buffer)) > 0;)
        g_string_append_len(received, buffer, size);
    close(socket_descriptor);

    char *text = free_at_teardown(g_string_free(received, false), g_free);
    char *end_of_headers = strstr(text, "\r\n\r\n");
    cr_assert(end_of_headers && g_str_has_prefix(text, "HTTP/1."), "not an HTTP reply: \"%s\"",
              text);
    end_of_headers[2] = '\0';
    return (HttpReply){ (int)strtol(strchr(text, ' '), NULL, 10), replace_regex(text, "\r", ""),
                        end_of_headers + 4 };
}

const char *format_credentials(const TestServer *server, const char *user)
{
    return user ? format_string(USER_HEADER ": %s\n", user)
                : format_string("Authorization: Bearer %s\n", server->token);
}

HttpReply http_get_with_headers(const TestServer *server, const char *target, const char *headers)
{
    return receive_reply(send_request(server, "GET", target, headers, NULL));
}

HttpReply http_get_as(const TestServer *server, const char *user, const char *target)
{
    return http_get_with_headers(server, target, format_credentials(server, user));
}

HttpReply http_get(const TestServer *server, const char *target)
{
    return http_get_as(server, NULL, target);
}

HttpReply http_post_form(const TestServer *server, const char *user, const char *target,
                         const char *form)
{
    const char *headers = format_string("%sContent-Type: application/x-www-form-urlencoded\n",
                                        format_credentials(server, user));

    return receive_reply(send_request(server, "POST", target, headers, form));
}

void expect_reply(HttpReply reply, int status, const char *substring)
{
    cr_expect(reply.status == status && strstr(reply.body, substring),
              "expected status %d and \"%s\", got:\n%s\n%.2000s", status, substring, reply.headers,
              reply.body);
}
