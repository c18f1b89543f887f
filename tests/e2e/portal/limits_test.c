/* The portal's limits, and how it recovers from failures. */
#include "tests/e2e/deploy/deploy.h"
#include "tests/e2e/portal/client.h"

SUITE(portal_limits);

#define SUMMARY "/api/v1/summary?all&by=user&format=username&csv"
#define STEPS "/api/v1/jobs?all&steps"

static const char *repeat_letter(size_t count)
{
    return free_at_teardown(g_strnfill(count, 'a'), g_free);
}

/* Returns `prefix`, followed by `count` parameters. */
static const char *repeat_parameter(const char *prefix, size_t count)
{
    return format_string("%s%s", prefix, replace_regex(repeat_letter(count), "a", "csv&"));
}

Test(portal_limits, a_large_request_or_result_is_refused)
{
    run_program("ingest " SMALL_SITE);

    TestServer *portal = start_portal("--max-rows 3 --max-requests 1");
    expect_reply(http_get(portal, format_string(SUMMARY "&user=%s", repeat_letter(8192))), 414,
                 "8192 bytes");
    expect_reply(
        receive_reply(send_request(portal, "GET", SUMMARY, format_credentials(portal, NULL),
                                   repeat_letter(256 * 1024 + 1))),
        413, "262144 bytes");
    expect_reply(
        http_get_with_headers(portal, SUMMARY, format_string("A: %s\n", repeat_letter(66'000))),
        431, "");
    expect_reply(http_get(portal, repeat_parameter("/api/v1/rates?", 500)), 200, "");
    expect_reply(http_get(portal, repeat_parameter("/api/v1/rates?", 501)), 400, "500 parameters");
    expect_reply(http_get(portal, repeat_parameter("/api/v1/rates?", 4000)), 400, "500 parameters");
    expect_reply(http_post_form(portal, NULL, "/check", repeat_parameter("", 501)), 400,
                 "500 parameters");
    expect_reply(
        http_post_form(portal, NULL, "/check",
                       format_string("script=%%23SBATCH%1$s&options=-%1$s", repeat_letter(4096))),
        422, "8193 bytes");
    expect_reply(http_get(portal, "/api/v1/history?name=sol*&top=1001"), 422, "1000 runs");
    expect_reply(http_get(portal, "/api/v1/jobs?all"), 422, "limit of 3 rows");
    expect_reply(http_get(portal, "/api/v1/utilization?all&by=day"), 422, "limit of 3 rows");
    expect_reply(http_get(portal, "/api/v1/statement?all&by=job"), 422,
                 "statement exceeds the limit of 3 rows");
    expect_reply(http_get(portal, "/statements?all=true&by=job"), 422,
                 "statement exceeds the limit of 3 rows");
    cr_expect(count_rows(parse_rows(http_get(portal, "/api/v1/jobs?all&top=3").body)) == 3);
    stop_server(portal);
}

/* Makes queries of steps wait, until the returned connection's transaction ends. */
static PGconn *lock_steps(void)
{
    PGconn *conn = connect_to_warehouse();

    run_sql_on(conn, "BEGIN; LOCK eff_store.step");
    return conn;
}

/* Returns the socket, for receive_reply(). */
static int send_get(const TestServer *portal, const char *user, const char *target)
{
    return send_request(portal, "GET", target, format_credentials(portal, user), NULL);
}

static TestServer *start_site_portal(const char *socket_path)
{
    return start_portal(format_string("--socket %s --user-header " USER_HEADER
                                      " --max-requests 2 --queue-timeout 1 --statement-timeout 300",
                                      socket_path));
}

/* Each timeout has a portal of its own, so that all three expire in the same second. */
Test(portal_limits, a_slow_query_delays_no_other_user_and_each_wait_has_a_timeout)
{
    const char *ann = run_sql("SELECT current_database() || '_ann'");
    const char *bob = run_sql("SELECT current_database() || '_bob'");

    run_program("ingest " SMALL_SITE);
    run_program("db grant analyst %s,%s", ann, bob);

    TestServer *half_full_portal = start_site_portal("half.socket");
    TestServer *full_portal = start_site_portal("full.socket");
    TestServer *timeout_portal = start_portal("--statement-timeout 1");
    PGconn *lock = lock_steps();
    const int blocked[] = { send_get(half_full_portal, ann, STEPS),
                            send_get(full_portal, ann, STEPS), send_get(full_portal, bob, STEPS) };

    wait_for_row(full_portal->process,
                 "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
                 " AND wait_event_type = 'Lock' HAVING count(*) = 3");

    const int over_user_limit = send_get(half_full_portal, ann, SUMMARY);
    const int over_server_limit = send_get(full_portal, "sreport_eff", SUMMARY);
    const int cancelled = send_get(timeout_portal, NULL, STEPS);
    expect_reply(http_get_as(full_portal, bob, "/api/v1/openapi.json"), 200, "paths");
    expect_reply(receive_reply(over_user_limit), 429, "too many unfinished requests");
    expect_reply(http_get_as(half_full_portal, bob, SUMMARY), 200, "user3");
    expect_reply(receive_reply(cancelled), 504, "limit of 1 s");

    const HttpReply refusal = receive_reply(over_server_limit);
    expect_reply(refusal, 503, "limit of 2 concurrent requests");
    expect_contains(refusal.headers, "Retry-After: ");

    run_sql_on(lock, "ROLLBACK");
    for (size_t i = 0; i < G_N_ELEMENTS(blocked); i++)
        expect_reply(receive_reply(blocked[i]), 200, "step_id");
    expect_contains(stop_server(timeout_portal), "Status 504 for /api/v1/jobs of user");
    stop_server(half_full_portal);
    stop_server(full_portal);
}

Test(portal_limits, it_survives_a_restart_of_postgresql)
{
    use_data_dir("data");
    run_program("ingest " SMALL_SITE);

    /* With --db, the portal does not start the server itself. */
    TestServer *portal = start_portal_command(
        build_bare_command(format_string("serve --db \"%s\"", get_conninfo())));
    expect_reply(http_get(portal, SUMMARY), 200, "user3");
    run_program("db stop");
    run_program("jobs --top 1");
    expect_reply(http_get(portal, SUMMARY), 200, "user3");

    run_program("db stop");
    for (char **target = split_string(SUMMARY " /site", ' '); *target; target++) {
        const HttpReply reply = http_get(portal, *target);

        expect_reply(reply, 503, "the warehouse is unavailable");
        expect_not_contains(reply.body, "PGSQL");
    }
    run_program("jobs --top 1");
    expect_reply(http_get(portal, SUMMARY), 200, "user3");
    expect_match(stop_server(portal), "Status 503 for /site .*cannot connect.*PGSQL");
}

Test(portal_limits, it_does_not_upgrade_a_warehouse)
{
    TestServer *portal = start_portal("");

    run_sql("UPDATE eff_store.warehouse SET view_hash = 'outdated'");
    expect_reply(http_get(portal, SUMMARY), 503, "db upgrade");
    expect_text(run_sql("SELECT view_hash FROM eff_store.warehouse"), "outdated");
    stop_server(portal);
}
