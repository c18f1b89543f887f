/* The contents of the portal's pages, on jobs whose figures are computed by hand. */
#include "base/text.h"
#include "tests/e2e/portal_pages/fixture.h"
#include "tests/e2e/reports/readers.h"

SUITE(portal_pages);

#define HEADER "JobID|User|Account|Partition|JobName|State|Start|End|AllocCPUS|NNodes|TotalCPU\n"

/* CPU hours, allocated and used. February: ann 4 and 2, cyd 1 and 1. March: ann 6 and 6, bob 8 and
 * 2, and 1 unmeasured hour of <i>. */
static void load_jobs(void)
{
    write_file(
        "jobs.psv", HEADER
        "1|ann|physics|cpu|fit|COMPLETED|2026-02-01T00:00:00|2026-02-01T01:00:00|4|1|02:00:00\n"
        "2|cyd|physics|cpu|fit|COMPLETED|2026-02-03T00:00:00|2026-02-03T01:00:00|1|1|01:00:00\n"
        "3|ann|physics|cpu|fit|COMPLETED|2026-03-01T00:00:00|2026-03-01T01:00:00|6|1|06:00:00\n"
        "4|bob|anneal|big|a, b|FAILED|2026-03-31T22:00:00|2026-03-31T23:00:00|8|1|02:00:00\n"
        "5|<i>|anneal|big|it's|COMPLETED|2026-03-05T00:00:00|2026-03-05T01:00:00|1|1|\n");
    run_program("ingest jobs.psv");
}

Test(portal_pages, explorer_pairs_each_group_with_the_period_before)
{
    load_jobs();
    expect_text(get_page(200, "/explore?month=2026-03&by=user&download=csv"),
                "username,cpu_hours,cpu_hours_before,change\n"
                "bob,8,,\nann,6,4,0.5\n<i>,1,,\ncyd,,1,\n");
    /* An efficiency changes by a difference, and unmeasured waste is unknown. */
    expect_contains(get_page(200, "/explore?month=2026-03&by=user&measure=cpu_eff&download=csv"),
                    "\nann,1,0.5,0.5\n");
    expect_contains(
        get_page(200, "/explore?month=2026-03&by=user&measure=cpu_hours_wasted&download=csv"),
        "\n<i>,,,\n");
    expect_text(get_page(200, "/explore?month=2026-03&by=day&download=csv"),
                "day,cpu_hours,cpu_hours_before,change\n"
                "2026-03-01,6,4,0.5\n2026-03-03,,1,\n2026-03-05,1,,\n2026-03-31,8,,\n");
    /* 1 March is a Sunday, so the first week is incomplete in both periods. */
    expect_contains(get_page(200, "/explore?month=2026-03&by=week&download=csv"),
                    "\n2026-W09,6,4,\n2026-W10,1,1,0\n");
    /* The data covers only half of the period before. */
    expect_text(get_page(200, "/explore?since=2026-02-15&until=2026-03-15&by=account&download=csv"),
                "account,cpu_hours,cpu_hours_before\nphysics,6,5\nanneal,1,\n");
    expect_text(get_page(200, "/explore?all=true&by=partition&by=user&sort=username&download=csv"),
                "partition,username,cpu_hours\nbig,<i>,1\ncpu,ann,10\nbig,bob,8\ncpu,cyd,1\n");
    run_sql("INSERT INTO eff_store.rate VALUES ('-infinity', '', '', '', '', 'cpu_hour', 0.25)");
    expect_match(get_page(200, "/explore?month=2026-03&by=user&measure=cost&download=csv"),
                 "\nann,1\\.50*,1(\\.0*)?,0\\.5,\n");
    expect_contains(get_page(200, "/explore?month=2026-03&by=day&measure=cost"), ">1.50<");
    expect_contains(get_page(400, "/explore?measure=size"), "<select");
    expect_contains(get_page(400, "/explore?by=height"), "Unknown dimension");
}

Test(portal_pages, links_keep_the_selection_and_lead_one_level_down)
{
    load_jobs();

    /* Without recent jobs, the default period is the last month that has any. */
    const char *html = get_page(200, "/");
    expect_link(html, "/partitions/big?month=2026-03");
    expect_link(html, "/users/%3Ci%3E?month=2026-03");
    expect_link(html, "/site?month=2026-02");
    expect_link(html, "/jobs?since=2026-03-05&until=2026-03-06");
    expect_not_contains(html, "<i>");
    expect_link(get_page(200, "/partitions/big?month=2026-03"),
                "/users/bob?partition=big&month=2026-03");
    expect_link(get_page(200, "/users/bob?month=2026-03"), "/jobs/4");
    expect_link(get_page(200, "/jobs/4"), "/accounts/anneal?month=2026-03");
    expect_link(get_page(200, "/explore?year=2026&by=month,state"),
                "/jobs?month=2026-03&state=FAILED");

    html = get_page(200, "/jobs?month=2026-03");
    expect_link(html, "/jobs?month=2026-03&name=it%27s");
    expect_not_contains(html, "name=a,");
    expect_contains(*find_in_html(get_page(200, "/jobs?name=it%27s"), "<pre[^>]*>([^<]*)"),
                    "--name 'it'\\''s'");
    /* A form submits its empty inputs, and the period that the entered dates replace. */
    expect_text(get_page(200, "/jobs?month=2026-03&since=2026-02-02&until=2026-02-04&user=&"
                              "format=job_id&download=csv"),
                "job_id\n2\n");
}

Test(portal_pages, search_opens_an_exact_match_and_lists_others)
{
    load_jobs();
    expect_text(request_page("/search?q=+4+", NULL).location, "/jobs/4");
    expect_text(request_page("/search?q=ANN", NULL).location, "/users/ann");
    expect_text(request_page("/search?q=physics", NULL).location, "/accounts/physics");
    expect_link(get_page(200, "/search?q=an"), "/accounts/anneal");
    expect_link(get_page(200, "/search?q=an"), "/users/ann");
    expect_contains(get_page(200, "/search?q=%25"), "No match");
    expect_contains(get_page(200, "/search?q=99"), "No match");
}

Test(portal_pages, pages_without_figures_say_why)
{
    char **paths = split_string(
        "/ /jobs /findings /advice /gpus /utilization /fragmentation /explore /statements", ' ');

    for (char **path = paths; *path; path++)
        expect_contains(get_page(200, *path), "The warehouse is empty");
    expect_contains(get_page(200, "/budgets"), "No budgets");
    expect_contains(get_page(200, "/statements"), "There are no charges");
    expect_not_contains(get_page(200, "/"), "no timestamps");
    load_jobs();
    for (char **path = paths + 1; *path; path++)
        expect_link(get_page(200, format_string("%s?month=2020-01", *path)),
                    format_string("%s?month=2026-03", *path));
    expect_contains(get_page(200, "/gpus?month=2026-03"), "No GPU hours");
    expect_contains(get_page(200, "/advice?user=bob"), "No recurring jobs");
    expect_not_contains(get_page(200, "/jobs/5"), "of n/a");
    expect_not_contains(get_page(200, "/jobs/5"), "/architectures/unknown");
    expect_link(get_page(200, "/users/cyd?month=2026-03"), "/users/cyd?month=2026-02");
    expect_contains(get_page(404, "/users/nobody"), "nobody");
    expect_contains(get_page(200, "/users/operator"), "No jobs match");
    expect_contains(get_page(404, "/jobs/99"), "no job 99");
    expect_contains(get_page(400, "/jobs/abc"), "not a job id");
    expect_contains(get_page(400, "/site?steps=true"), "no parameter");
    expect_contains(get_page(400, "/site?month=13"), "--month");
    expect_contains(get_page(400, "/site?sort-users=height"), "height");
    expect_contains(get_page(400, "/site?download=zip"), "csv or pdf");
    expect_contains(get_page(404, "/site?download=csv&table=none"), "no table none");
    cr_expect(g_str_has_prefix(get_page(200, "/site?month=2020-01&download=pdf"), "%PDF"));
    expect_contains(request_page("/check", "script=%23!/bin/sh").body, "has no nodes");
}

Test(portal_pages, tables_page_and_sort_all_their_rows)
{
    g_autoptr(GString) dump = g_string_new(HEADER);

    for (int id = 1; id <= 250; id++)
        g_string_append_printf(dump,
                               "%1$d|u%1$03d|physics|cpu|fit|COMPLETED|2026-03-01T00:00:00|"
                               "2026-03-01T01:00:00|%1$d|1|01:00:00\n",
                               id);
    write_file("jobs.psv", dump->str);
    run_program("ingest jobs.psv");

    /* The jobs with the most CPUs waste most, and come first. */
    const char *html = get_page(200, "/jobs?month=2026-03&page=2");
    char **ids = find_in_html(html, "href=\"/jobs/(\\d+)\"");
    cr_assert(g_strv_length(ids) == 100);
    expect_text(ids[0], "150");
    expect_text(ids[99], "51");
    expect_link(html, "/jobs?month=2026-03&page=3");
    expect_contains(html, "Rows 101 to 200 of 250");
    expect_link(get_page(200, "/jobs?month=2026-03"), "/jobs?month=2026-03&page=3");
    html = get_page(200, "/jobs?sort=cpus&page=3");
    expect_contains(html, "Rows 201 to 250 of 250");
    expect_text(*find_in_html(html, "href=\"/jobs/(\\d+)\""), "201");
    get_page(404, "/jobs?page=4");
    get_page(400, "/jobs?page=0");
    get_page(400, "/jobs?page=1001");

    html = get_page(200, "/site?sort-users=cpu_hours&page-users=2");
    expect_contains(html, "Rows 26 to 50 of 250");
    expect_contains(html, ">u026<");
    expect_not_contains(html, ">u025<");
    get_page(404, "/site?page-users=11");
    cr_expect(count_occurrences(get_page(200, "/site?download=csv&table=users"), "\n") == 251);

    expect_contains(read_pdf_text(download_pdf("/site?page-users=2")), "rows 26 to 50 of 250");
    run_program("db set cpu-hour-price 1");
    expect_contains(read_pdf_text(download_pdf("/statements?month=2026-03")), "u250");

    set_max_download_rows(250);
    cr_expect(count_occurrences(get_page(200, "/jobs?page=2&download=csv"), "\n") == 251);
    set_max_download_rows(249);
    expect_not_contains(get_page(422, "/jobs?download=csv"), "u001");
}

Test(portal_pages, check_predicts_a_pasted_script)
{
    static const char form[] = "script=%23!/bin/sh%0D%0A%23SBATCH+-n+2+--mem=1G%0D%0Asrun+a"
                               "%3C/textarea%3E&options=-t+10";

    write_file("slurm.conf", "ClusterName=lab\nNodeName=n[1-2] CPUs=4 RealMemory=8192\n"
                             "PartitionName=cpu Nodes=n[1-2] Default=YES\n");
    write_file("job.sh", "#!/bin/sh\n#SBATCH -n 2 --mem=1G\nsrun a\n");
    run_program("ingest --nodes slurm.conf");

    const char *html = request_page("/check", form).body;
    expect_not_contains(html, "DOS line breaks");
    cr_expect(count_occurrences(html, "</textarea>") == 1);
    expect_contains(html, "<table");
    expect_not_contains(html, "/architectures/");
    expect_text(request_page("/check", format_string("%s&download=csv", form)).body,
                wait_for_exit(start_program("check job.sh --csv"))->out);
    expect_text(request_page("/check", format_string("%s+-p+cpu,cpu&download=csv", form)).body,
                request_page("/check", format_string("%s&download=csv", form)).body);
    cr_expect(request_page("/check", "script=x&options=%27").status == 400);
    expect_contains(request_page("/check", "script=echo").body, "does not start with #!");
}

/* At 0.25 a CPU hour, March costs ann 1.50 and bob 2.00. physics has used 11 of its 40 hours. */
Test(portal_pages, budgets_and_statements_lead_to_accounts_and_jobs)
{
    load_jobs();
    write_file("rates.csv", "valid_from,unit,price\n2026-01-01,cpu_hour,0.25\n");
    write_file("budgets.csv", "account,unit,amount,valid_from\nphysics,cpu_hour,40,2026-02-01\n");
    run_program("rates import rates.csv");
    run_program("budgets import budgets.csv");

    const char *html = get_page(200, "/budgets");
    expect_link(html, "/budgets?account=physics");
    expect_link(get_page(200, "/budgets?account=physics"), "/accounts/physics");
    expect_contains(html, ">29.0<");
    expect_link(get_page(200, "/accounts/physics"), "/budgets?account=physics&month=2026-03");
    expect_contains(get_page(400, "/budgets?partition=cpu"), "no parameter");
    expect_not_contains(get_page(200, "/accounts/physics?partition=cpu"), "/budgets?account");
    expect_contains(get_page(200, "/statements?month=2026-03&account=physics"), "Total: 1.50");
    expect_link(get_page(200, "/statements?month=2026-03&by=job"), "/jobs/4");
    for (char **target = split_string("/budgets /statements?month=2026-03 "
                                      "/statements?month=2026-03&by=job",
                                      ' ');
         *target; target++)
        expect_commands_print_tables(*target, 1);
}

/* At 0.25 a CPU hour: job 4 has 8 hours, of which 6 are idle; 5 has 1 unmeasured hour; the tasks of
 * array 6 have 2 each, of which 1 is idle; and only the last 2 of the 4 hours of job 7 have a rate.
 */
Test(portal_pages, a_job_or_array_shows_its_cost)
{
    load_jobs();
    expect_not_contains(get_page(200, "/jobs/4"), ">cost<");
    write_file(
        "more.psv", HEADER
        "6_1|ann|physics|cpu|fit|COMPLETED|2026-03-01T00:00:00|2026-03-01T01:00:00|2|1|01:00:00\n"
        "6_2|ann|physics|cpu|fit|COMPLETED|2026-03-01T00:00:00|2026-03-01T01:00:00|2|1|01:00:00\n"
        "7|ann|physics|cpu|fit|COMPLETED|2026-02-28T22:00:00|2026-03-01T02:00:00|1|1|04:00:00\n");
    write_file("rates.csv", "valid_from,unit,price\n2026-03-01,cpu_hour,0.25\n");
    run_program("ingest more.psv");
    run_program("rates import rates.csv");
    expect_match(get_page(200, "/jobs/4"), ">cost<.*>2.00, of which 1.50 was wasted<");
    expect_match(get_page(200, "/jobs/5"), ">cost<.*>0.25<");
    expect_match(get_page(200, "/arrays/6"), ">cost<.*>1.00, of which 0.50 was wasted<");
    expect_contains(get_page(200, "/jobs/7"),
                    ">0.50, of which 0.00 was wasted; some hours could not be priced<");
    expect_match(get_page(200, "/jobs/1"), ">cost<.*>unknown<");
}
