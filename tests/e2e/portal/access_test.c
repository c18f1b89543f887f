/* Requests every route of the server as a stranger, a user, a coordinator and an analyst. */
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/portal/samples.h"

SUITE_WITHOUT_WAREHOUSE(portal_access);

/* The portal has one connection, so each request reuses that of the previous one. */
static TestServer *start_site_portal(void)
{
    return start_portal_command(
        build_bare_command(format_string("serve --socket portal.socket --user-header " USER_HEADER
                                         " --max-requests 1 --db \"%s user=%s\"",
                                         get_conninfo(), get_test_role_name("portal"))));
}

/* Loads jobs that neither ann nor cyd may see, inside the time range of the others. */
static void load_hidden_jobs(void)
{
    write_file(
        "more.psv",
        format_string(
            "JobID|JobIDRaw|Cluster|User|Account|JobName|Partition|State|AllocCPUS|TotalCPU|Start|End\n"
            "%1$s|%1$s|demo|%2$s|biology|" HIDDEN "_job|cpu|FAILED|64|00:01:00|%4$s\n"
            "%3$s_1|77000003|demo|%2$s|" HIDDEN "_lab|" HIDDEN
            "_task|cpu|COMPLETED|64|00:01:00|%4$s\n"
            "%3$s_2|77000004|demo|%2$s|" HIDDEN "_lab|" HIDDEN
            "_task|cpu|COMPLETED|64|00:01:00|%4$s\n",
            HIDDEN_JOB, get_test_role_name(HIDDEN), HIDDEN_ARRAY,
            "2026-03-05T00:00:00|2026-03-06T00:00:00"));
    run_as_test_role("owner", STATUS_SUCCESS, "ingest more.psv");
}

static void import_budget(const char *account, const char *note)
{
    write_file("budgets.csv", format_string("account,unit,amount,valid_from,note\n"
                                            "%s,cpu_hour,50000,2026-03-01,%s\n",
                                            account, note));
    run_as_test_role("owner", STATUS_SUCCESS, "budgets import budgets.csv");
}

/* March is closed, so the hidden jobs become adjustments in April. */
static void set_up_billing(void)
{
    write_file("rates.csv", "valid_from,unit,price\n2026-01-01,cpu_hour,0.02\n");
    run_as_test_role("owner", STATUS_SUCCESS, "rates import rates.csv");
    run_as_test_role("owner", STATUS_SUCCESS, "statement close --month 2026-03");
    import_budget("physics", "grant");
}

static void expect_no_name(const char *text, const SampleRequest *request, const char *name)
{
    cr_expect(!strstr(text, name) || strstr(request->target, name) ||
                  (request->form && strstr(request->form, name)),
              "%s shows %s", request->target, name);
}

static const char *list_visible_users(const TestServer *portal, const char *name)
{
    return http_get_as(portal, get_test_role_name(name),
                       "/api/v1/summary?all&by=user&format=username&sort=username&csv")
        .body;
}

/* Loads the hidden rows between two rounds of requests. */
static void expect_no_route_depends_on_hidden_rows(const TestServer *portal)
{
    static const char *const viewers[] = { "ann", "cyd" };
    GPtrArray *before = pointer_array_new();
    unsigned analyst_count = 0, success_count = 0, index = 0;

    const SampleRequest *requests = list_sample_requests();
    for (const SampleRequest *request = requests; request->target; request++)
        for (size_t i = 0; i < G_N_ELEMENTS(viewers); i++)
            g_ptr_array_add(before,
                            (void *)describe_reply(send_sample(portal, viewers[i], request)));
    load_hidden_jobs();
    import_budget("biology", HIDDEN "_grant");

    for (const SampleRequest *request = requests; request->target; request++) {
        const HttpReply analyst = send_sample(portal, "dee", request);
        const HttpReply stranger = send_sample(portal, "stranger", request);

        cr_expect(analyst.status == 200 || analyst.status == 303,
                  "%s has status %d for an analyst\n%s", request->target, analyst.status,
                  analyst.body);
        analyst_count += strstr(analyst.body, HIDDEN "_") != NULL;
        expect_reply(stranger, request->is_static ? 200 : 403,
                     request->is_static ? "" : "no access");
        for (size_t i = 0; i < G_N_ELEMENTS(viewers); i++) {
            const HttpReply reply = send_sample(portal, viewers[i], request);
            const char *label = format_string("%s as %s", request->target, viewers[i]);

            cr_expect(reply.status < 500, "%s has status %d\n%s", label, reply.status, reply.body);
            success_count += reply.status == 200;
            assert_same_text(describe_reply(reply), before->pdata[index++], label);
            if (g_str_equal(viewers[i], "ann"))
                expect_no_name(reply.body, request, get_test_role_name("bob"));
        }
    }
    cr_expect(analyst_count >= 15, "only %u routes show the hidden jobs to an analyst",
              analyst_count);
    cr_expect(success_count >= index / 2, "only %u of %u requests succeeded", success_count, index);
}

static void expect_portal_acts_only_for_readers(const TestServer *portal)
{
    const char *ann = get_test_role_name("ann"), *bob = get_test_role_name("bob");
    const char *only_ann = format_string("username\n%s\n", ann);
    const char *find_backend = format_string(
        "SELECT pid FROM pg_stat_activity WHERE usename = '%s' ORDER BY backend_start DESC LIMIT 1",
        get_test_role_name("portal"));

    expect_contains(list_visible_users(portal, "dee"), bob);

    /* A statement of the analyst fails, and then a user gets the same connection. */
    const char *backend = run_sql(find_backend);
    run_sql("ALTER VIEW eff_store.step_detail RENAME TO renamed");
    expect_reply(http_get_as(portal, get_test_role_name("dee"), "/api/v1/jobs?all&steps"), 500,
                 "the request failed");
    run_sql("ALTER VIEW eff_store.renamed RENAME TO step_detail");
    expect_text(list_visible_users(portal, "ann"), only_ann);
    expect_text(run_sql(find_backend), backend);

    expect_contains(list_visible_users(portal, "owner"), "has no access");
    expect_text(run_sql_on(connect_as_test_role("portal"), "SELECT count(*) FROM eff.jobs"), "0");
    run_sql(format_string("ALTER ROLE %s NOLOGIN", bob));
    expect_contains(list_visible_users(portal, "bob"), "may not log in");

    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db revoke portal %s", get_test_role_name("portal")));
    expect_contains(list_visible_users(portal, "ann"), "has no access");
}

Test(portal_access, each_viewer_sees_only_the_rows_of_their_role)
{
    access_fixture_load_and_grant();
    set_up_billing();
    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db grant portal %s", get_test_role_name("portal")));

    TestServer *portal = start_site_portal();
    expect_contains(list_visible_users(portal, HIDDEN), "has no access");
    expect_no_route_depends_on_hidden_rows(portal);
    /* The load has made the portal's role a member of the new user's. */
    expect_text(list_visible_users(portal, HIDDEN),
                format_string("username\n%s\n", get_test_role_name(HIDDEN)));
    expect_text(stop_server(portal), "");

    portal = start_site_portal();
    expect_portal_acts_only_for_readers(portal);
    expect_match(stop_server(portal), "Status 500 for /api/v1/jobs .*step_detail");
}
