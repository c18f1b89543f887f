/* Follows the portal's links on a simulated cluster, as each kind of viewer. */
#include "base/text.h"
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/portal_pages/fixture.h"
#include "tests/e2e/reports/readers.h"

SUITE_WITHOUT_WAREHOUSE(portal_navigation);

/* Returns the kind of page that `target` opens: "/users/", "/jobs" or "/jobs/". */
static const char *get_page_kind(const char *target)
{
    return replace_regex(replace_regex(target, "\\?.*", ""), "(?<=.)/.*", "/");
}

/* Opens one page of each kind that links lead to from the start page, and expects that none has
 * `hidden_text`. Returns the kinds that were not reached. */
static const char *crawl_pages(const char *hidden_text)
{
    GPtrArray *targets = pointer_array_new(), *kinds = pointer_array_new();
    GString *unreached = free_at_teardown(g_string_new(NULL), string_free);

    g_ptr_array_add(targets, "/");
    g_ptr_array_add(kinds, "/");
    for (unsigned i = 0; i < targets->len; i++) {
        const char *html = get_page(200, targets->pdata[i]);

        cr_expect(!strstr(html, hidden_text), "%s has %s", (char *)targets->pdata[i], hidden_text);
        for (char **link = list_links(html); *link; link++) {
            const char *kind = get_page_kind(*link);

            if (g_ptr_array_find_with_equal_func(kinds, kind, g_str_equal, NULL))
                continue;
            g_ptr_array_add(kinds, (void *)kind);
            g_ptr_array_add(targets, *link);
        }
    }
    for (
        const char *const *kind = (const char *const *)split_string(
            "/site /partitions/ /architectures/ /departments/ /accounts/ /users/ /jobs/ "
            "/jobs /findings /advice /gpus /utilization /fragmentation /explore /budgets /statements "
            "/check",
            ' ');
        *kind; kind++)
        if (!g_ptr_array_find_with_equal_func(kinds, *kind, g_str_equal, NULL))
            g_string_append_printf(unreached, "%s ", *kind);
    return unreached->str;
}

static void expect_user_pages(void)
{
    const char *ann = get_test_role_name("ann"), *bob = get_test_role_name("bob");
    const char *job_of_bob = run_sql(
        format_string("SELECT job_id FROM eff.jobs WHERE username = '%s' AND array_id IS NULL "
                      "ORDER BY 1 LIMIT 1",
                      bob));

    set_page_viewer(ann);
    expect_contains(get_page(200, "/"), format_string("<h1>%s</h1>", ann));
    expect_contains(crawl_pages(bob), "/site /departments/");
    expect_link(get_page(200, "/?all=true"),
                format_string("/accounts/biology?all=true&user=%s", ann));
    expect_not_contains(get_page(200, format_string("/accounts/biology?all=true&user=%s", ann)),
                        "class=\"filters\"");
    expect_contains(get_page(403, format_string("/users/%s", bob)),
                    "You may see only your own jobs");
    get_page(403, "/users/nobody");
    get_page(403, "/accounts/biology");
    get_page(403, "/utilization");
    get_page(404, format_string("/jobs/%s", job_of_bob));
    expect_contains(get_page(200, "/search?q=bob"), "No match");
    expect_contains(get_page(200, format_string("/search?q=%s", job_of_bob)), "No match");
    expect_not_contains(get_page(200, "/search?q=_"), bob);
}

Test(portal_navigation, each_viewer_reaches_only_their_own_pages)
{
    access_fixture_load_and_grant();
    expect_user_pages();

    /* cyd coordinates physics and optics. */
    set_page_viewer(get_test_role_name("cyd"));
    expect_not_contains(get_page(200, "/site?all=true"), "biology");
    expect_not_contains(get_page(200, "/"), "/utilization");
    expect_contains(get_page(200, "/search?q=bob"), get_test_role_name("bob"));
    get_page(403, "/accounts/biology");

    set_page_viewer(get_test_role_name("dee"));
    expect_contains(get_page(200, "/"), "<h1>Overview</h1>");
    expect_text(crawl_pages("no such text"), "");
}

Test(portal_navigation, commands_and_downloads_have_the_figures_of_their_tables)
{
    simulate_cluster(400, 40, "2026-03-20");
    run_program("ingest sacct.psv " SIMULATED_NODES);

    const char *user = run_sql("SELECT username FROM eff.jobs WHERE end_time > '2026-03-01' "
                               "GROUP BY 1 ORDER BY sum(cpu_hours_wasted) DESC NULLS LAST LIMIT 1");
    expect_commands_print_tables("/site?sort-users=-cpu_eff", 5);
    expect_commands_print_tables(format_string("/users/%s", user), 4);
    expect_commands_print_tables("/jobs?state=COMPLETED&gpu=false&format=%2Bwait_s", 1);
    expect_commands_print_tables("/findings?finding=low-cpu", 2);
    expect_commands_print_tables("/advice?all=true", 1);
    expect_commands_print_tables("/gpus", 1);
    expect_commands_print_tables("/fragmentation", 3);
    expect_match(get_page(200, format_string("/users/%s", user)),
                 "(?s)highest impact.*class=\"tiles");
    cr_expect(count_occurrences(get_page(200, "/utilization"),
                                "Down and reserved time are unknown") == 1);
    expect_match(
        request_page("/check", "script=%23!/bin/sh%0A%23SBATCH+-n+65+-p+compute+-t+60%0Aa").body,
        "<pre[^>]*>#SBATCH --constraint=");

    const char *array_id = run_sql("SELECT array_id FROM eff.jobs WHERE array_id IS NOT NULL "
                                   "GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1");
    expect_link(get_page(200, "/explore?all=true&by=array"), format_string("/arrays/%s", array_id));
    expect_link(get_page(200, format_string("/arrays/%s", array_id)),
                format_string("/jobs/%s_1", array_id));

    const char *pdf_path = download_pdf("/site?month=2026-03");
    expect_contains(read_pdf_text(pdf_path), user);
    expect_valid_pdf_layout(pdf_path);
}
