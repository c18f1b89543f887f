/* The JSON API, compared with the command line. */
#include "tests/e2e/deploy/deploy.h"
#include "tests/e2e/portal/client.h"

SUITE(portal_api);

#define RECURRING_RUN(day)                                                                         \
    "90" #day "|other|user1|nightly|COMPLETED|4|10:00|1-00:00:00|2025-06-0" #day "T00:00:00|10:00\n"

static json_object *get_member(json_object *document, const char *pointer)
{
    json_object *member = NULL;

    cr_assert(json_pointer_get(document, pointer, &member) == 0, "there is no %s", pointer);
    return member;
}

static void expect_described_options(json_object *description)
{
    json_object *parameters = get_member(description, "/paths/~1api~1v1~1findings/get/parameters");
    const char *names = format_string(" %s ", join_column(parameters, "name"));

    for (char **option =
             find_captures(run_program("findings --help")->out, "^ +(?:-., )?--([\\w-]+)");
         *option; option++) {
        const bool is_local =
            g_regex_match_simple("^(db|data-dir|config|help|parsable2|noheader)$", *option, 0, 0);

        cr_expect(!strstr(names, format_string(" %s ", *option)) == is_local, "--%s", *option);
    }
}

/* Expects that `description` has each column of the first row of `target`, with its type. */
static void expect_described_columns(const TestServer *portal, json_object *description,
                                     const char *target)
{
    json_object *columns = get_member(
        description,
        format_string(
            "/paths/~1api~1v1~1%s/get/responses/200/content/application~1json/schema/items/properties",
            replace_regex(*split_string(target, '?'), "/", "~1")));
    JsonRow *row =
        rows_get_row(parse_rows(http_get(portal, format_string("/api/v1/%s", target)).body), 0);

    json_object_object_foreach(row, column, value)
    {
        const char *types =
            json_object_get_string(get_member(columns, format_string("/%s/type", column)));

        if (value)
            cr_expect(!!strstr(types, "string") == json_object_is_type(value, json_type_string),
                      "%s of %s has the types %s", column, target, types);
    }
}

static void expect_complete_description(const TestServer *portal)
{
    static const char *const targets[] = {
        "summary?all",
        "jobs?all",
        "findings?all",
        "advise?all",
        "utilization?month=2026-03",
        "fragmentation?month=2026-03",
        "history?name=sol*",
        "rates",
        "statement?month=2026-03",
        "statement/periods",
        "budgets?month=2026-03",
        "budgets/entries",
    };
    json_object *description =
        free_at_teardown(json_tokener_parse(http_get(portal, "/api/v1/openapi.json").body),
                         (GDestroyNotify)(void (*)(void))json_object_put);

    expect_text(json_object_get_string(get_member(description, "/info/version")), VERSION);
    expect_described_options(description);
    cr_expect(json_object_object_length(get_member(description, "/paths")) ==
              G_N_ELEMENTS(targets));
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        expect_described_columns(portal, description, targets[i]);
}

static void expect_documented_responses(const TestServer *portal)
{
    for (char **example = find_captures(read_file(SOURCE_ROOT "/docs/api.md"),
                                        "^    \\$ curl .*\"\\$URL(.*\"\\n(?:    .*\\n)+)");
         *example; example++) {
        const char *target = *split_string(*example, '"');

        assert_same_text(http_get(portal, target).body,
                         replace_regex(strchr(*example, '\n') + 1, "(?m)^    ", ""), target);
    }
}

Test(portal_api, each_listing_matches_its_command_its_description_and_the_manual)
{
    static const char *const cases[][2] = {
        { "summary?month=2026-03", "--month 2026-03 --json" },
        { "summary?all&by=account,month&user=user1&user=user2&sort=-jobs&format=%2Bgpu_eff&csv=true",
          "--all --by account,month --user user1,user2 --sort -jobs -o +gpu_eff --csv" },
        { "jobs?all=true&top=3", "jobs --all --top 3 --json" },
        { "findings?all", "findings --all --json" },
        { "advise?all&top=1", "advise --all --top 1 --json" },
        { "utilization?month=2026-03&by=partition",
          "utilization --month 2026-03 --by partition --json" },
        { "fragmentation?month=2026-03", "fragmentation --month 2026-03 --json" },
        { "history?name=sol*", "history sol* --json" },
        { "rates", "rates --json" },
        { "statement?month=2026-03&account=physics",
          "statement --month 2026-03 -A physics --json" },
        { "statement/periods?csv", "statement periods --csv" },
        { "budgets?month=2026-03", "budgets --month 2026-03 --json" },
        { "budgets/entries", "budgets entries --json" },
    };

    /* No job of SMALL_SITE recurs often enough for advice. */
    write_file(
        "recurring.psv",
        "JobID|Cluster|User|JobName|State|AllocCPUS|TotalCPU|Timelimit|Start|Elapsed\n" RECURRING_RUN(
            1) RECURRING_RUN(2) RECURRING_RUN(3) RECURRING_RUN(4) RECURRING_RUN(5));
    run_program("ingest recurring.psv " SMALL_SITE);
    write_file("rates.csv", "valid_from,unit,price\n2026-01-01,cpu_hour,0.02\n");
    run_program("rates import rates.csv");
    write_file("budgets.csv", "account,unit,amount,valid_from\nphysics,cpu_hour,500,2026-03-01\n");
    run_program("budgets import budgets.csv");
    run_program("statement close --month 2026-02");

    TestServer *portal = start_portal("");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const HttpReply reply = http_get(portal, format_string("/api/v1/%s", cases[i][0]));

        expect_reply(reply, 200, "");
        cr_expect(!g_str_equal(reply.body, "[]\n"), "%s has no rows", cases[i][0]);
        assert_same_text(reply.body, run_program("%s", cases[i][1])->out, cases[i][0]);
        expect_contains(reply.headers, strstr(cases[i][0], "csv")
                                           ? "Content-Type: text/csv; charset=utf-8\n"
                                           : "Content-Type: application/json\n");
    }
    /* The figures are those of the table in cookbook_test.c. */
    expect_text(
        http_get(portal, "/api/v1/summary?month=2026-03&by=account&format=account,cpu_hours&csv")
            .body,
        "account,cpu_hours\nphysics,200\nbiology,124\n");
    expect_text(http_get(portal, "/api/v1/jobs?month=2020-01").body, "[]\n");
    expect_text(http_get(portal, "/api/v1/jobs?all&min-hours=1e308").body, "[]\n");
    expect_complete_description(portal);
    expect_documented_responses(portal);
    stop_server(portal);
}

Test(portal_api, an_invalid_request_gets_its_status_and_a_message)
{
    static const struct {
        const char *target;
        int status;
        const char *message;
    } cases[] = {
        { "/api/v1/summary?db=other", 400, "unknown parameter \\\"db\\\"" },
        { "/api/v1/summary?data-dir=data", 400, "unknown parameter" },
        { "/api/v1/summary?config=site.conf", 400, "unknown parameter" },
        { "/api/v1/jobs?from=slurm", 400, "unknown parameter" },
        { "/api/v1/jobs?jobs=./slurm-1.out", 400, "slurm-1.out" },
        { "/api/v1/history?name=a&out=a.html", 400, "unknown parameter" },
        { "/api/v1/history", 400, "one job name" },
        { "/api/v1/summary?top=0", 400, "--top takes an integer, 1 or more" },
        { "/api/v1/summary?by=user;select+1", 400, "user;select 1" },
        { "/api/v1/jobs?sort=job_id--", 400, "job_id--" },
        { "/api/v1/jobs?format=help", 400, "openapi.json" },
        { "/api/v1/findings?steps", 400, "--steps" },
        { "/api/v1/advise?by=user", 400, "--by" },
        { "/api/v1/utilization?by=state", 400, "state" },
        { "/api/v1/summary?user=%ff", 400, "UTF-8" },
        { "/api/v1/summary?user=a%00b", 400, "UTF-8" },
        { "/api/v1/sql", 404, "{\"status\":404,\"error\":" },
        { "/assets/missing.css", 404, "" },
    };
    TestServer *portal = start_portal("");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_reply(http_get(portal, cases[i].target), cases[i].status, cases[i].message);

    const HttpReply post = http_post_form(portal, NULL, "/api/v1/summary", "by=user");
    expect_reply(post, 405, "GET");
    expect_contains(post.headers, "Allow: GET, HEAD\n");
    stop_server(portal);
}

Test(portal_api, each_serve_command_of_the_manual_starts)
{
    for (char **command = find_captures(read_file(SOURCE_ROOT "/docs/portal-site.md"),
                                        "^ {4,}(?:\\$ )?sreport-eff serve(.*)");
         *command; command++)
        stop_server(
            start_portal(replace_regex(replace_regex(*command, ":8080", ":0"), "/run/\\w+/", "")));
}
