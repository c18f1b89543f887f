/* Who may use the portal: the token, the Host header and the proxy's uid. */
#include "tests/e2e/portal/client.h"

#include <signal.h>
#include <unistd.h>

SUITE(portal_authentication);

#define SUMMARY "/api/v1/summary"
#define SITE_OPTIONS "--socket portal.socket --user-header " USER_HEADER
/* The owner of the test's warehouse. */
#define OWNER "sreport_eff"

Test(portal_authentication, the_token_is_required_and_becomes_a_cookie)
{
    TestServer *portal = start_portal("--listen localhost:0");
    const char *cookie = format_string("sreport-eff-token-%d=%s", portal->port, portal->token);
    const char *const invalid_headers[] = {
        "",
        "Authorization: Bearer \n",
        format_string("Authorization: Bearer %.47s\n", portal->token),
        format_string("Authorization: Bearer %.47sx\n", portal->token),
        format_string("Cookie: %s0\n", cookie),
        (USER_HEADER ": " OWNER "\n"),
    };

    for (size_t i = 0; i < G_N_ELEMENTS(invalid_headers); i++)
        expect_reply(http_get_with_headers(portal, SUMMARY, invalid_headers[i]), 401, "token");
    expect_reply(http_get_with_headers(portal, "/?token=0", ""), 401, "token");
    expect_reply(http_get_with_headers(portal, "/api/v1/openapi.json", ""), 401, "token");

    const HttpReply login = http_get_with_headers(
        portal, format_string("//users/a%%2Fb?month=last&token=%s", portal->token), "");
    expect_reply(login, 303, "");
    expect_contains(login.headers, "Location: /users/a%2Fb?month=last\n");
    expect_contains(login.headers,
                    format_string("Set-Cookie: %s; Path=/; HttpOnly; SameSite=Lax\n", cookie));

    const HttpReply reply =
        http_get_with_headers(portal, SUMMARY, format_string("Cookie: a=b; %s\n", cookie));
    expect_reply(reply, 200, "[]");
    expect_contains(reply.headers, "Content-Security-Policy: default-src 'none';");
    expect_not_contains(reply.headers, "unsafe");
    expect_contains(reply.headers, "X-Content-Type-Options: nosniff\n");
    expect_contains(reply.headers, "Cache-Control: no-store\n");
    expect_not_contains(stop_server(portal), portal->token);
}

static void expect_host_status(const TestServer *portal, const char *user, const char *host,
                               int status)
{
    const char *headers = format_string("Host: %s\n%s", host, format_credentials(portal, user));

    expect_reply(http_get_with_headers(portal, SUMMARY, headers), status,
                 status == 200 ? "[]" : "Host header");
}

Test(portal_authentication, a_foreign_host_header_is_refused)
{
    TestServer *portal = start_portal("");

    expect_host_status(portal, NULL, "127.0.0.1:9000", 200);
    expect_host_status(portal, NULL, "LocalHost", 200);
    expect_host_status(portal, NULL, "[::1]:80", 200);
    expect_host_status(portal, NULL, "example.org", 403);
    expect_host_status(portal, NULL, "localhost.example.org:80", 403);
    expect_host_status(portal, NULL, "localhost:80@example.org", 403);
    expect_host_status(portal, NULL, "", 403);
    stop_server(portal);

    write_file("site.conf", "[portal]\nurl = https://HPC.example.org:8443/efficiency/\n");
    portal = start_portal(SITE_OPTIONS " --config site.conf --allow-host alias.example.org");
    expect_host_status(portal, OWNER, "hpc.example.org", 200);
    expect_host_status(portal, OWNER, "alias.example.org", 200);
    expect_host_status(portal, OWNER, "example.org", 403);
    expect_reply(http_get_as(portal, OWNER, "/efficiency/api/v1/openapi.json"), 200,
                 "\"url\": \"/efficiency\"");
    stop_server(portal);
}

Test(portal_authentication, the_user_header_counts_only_from_the_proxy)
{
    TestServer *portal = start_portal(SITE_OPTIONS);

    expect_reply(http_get_as(portal, OWNER, SUMMARY), 200, "[]");
    expect_reply(http_get_with_headers(portal, SUMMARY, ""), 403, "one " USER_HEADER " header");
    expect_reply(http_get_as(portal, "", SUMMARY), 403, "one " USER_HEADER " header");
    expect_reply(http_get_as(portal, OWNER "\nx-remote-user: " OWNER, SUMMARY), 403,
                 "one " USER_HEADER " header");
    /* The server's own role may read everything, and SET ROLE "none" would select it. */
    expect_reply(http_get_as(portal, "none", SUMMARY), 403, "has no access");
    expect_reply(http_get_as(portal, "a\"; RESET ROLE; --", SUMMARY), 403, "has no access");
    expect_contains(run_with_status(STATUS_FAILED, "serve " SITE_OPTIONS)->err,
                    "cannot listen on portal.socket: Address already in use");

    /* The socket file of a killed server is replaced. */
    cr_assert(kill(portal->process->pid, SIGKILL) == 0);
    wait_for_status(g_steal_pointer(&portal->process), STATUS_KILLED);
    portal = start_portal(format_string(SITE_OPTIONS " --proxy-user %u", geteuid() + 1));
    expect_reply(http_get_as(portal, OWNER, SUMMARY), 403, "--proxy-user");
    stop_server(portal);
    cr_expect(!g_file_test("portal.socket", G_FILE_TEST_EXISTS));
}

Test(portal_authentication, unsafe_options_are_refused)
{
    static const char *const cases[][2] = {
        { "--listen host.invalid:0", "is not a loopback address" },
        { "--socket portal.socket", "--socket needs --user-header" },
        { "--user-header " USER_HEADER, "need --socket" },
        { "--passenger", "PASSENGER_SPAWN_WORK_DIR" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_contains(run_with_status(STATUS_USAGE, "serve %s", cases[i][0])->err, cases[i][1]);
}
