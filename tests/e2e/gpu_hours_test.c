/* GPU hours and efficiency in summaries, views, metrics, rankings and reports. */
#include "tests/e2e/reports/readers.h"

#define HEADER "JobID|User|Partition|State|Start|End|AllocTRES|TotalCPU|SampledUsage\n"
/* Ten hours around the start of March 3, and the header of their summary. */
#define TEN_HOURS "|gpu|COMPLETED|1772474400|1772510400|"
#define SUMMARY "|10:00:00|prometheus,1772474400,1772510400,,"
#define GIB_20 "21474836480"
#define GIB_80 "85899345920"
#define MARCH "--month 2026-03"

SUITE(gpu_hours);

/* idle: 0% of 2 GPUs. busy: 95%, and half a run at 50%. slice: 70% of 3g. unsampled: 8 GPUs. */
static void load_jobs(void)
{
    /* clang-format off */
    write_file("jobs.psv", HEADER
        "1|idle" TEN_HOURS "cpu=1,gres/gpu:h100=2" SUMMARY
            ";gpu,g1,0,1,36000,0,0,0," GIB_80 ";gpu,g1,1,1,36000,0,0,0," GIB_80 "\n"
        "2|busy" TEN_HOURS "cpu=64,gres/gpu:h100=1" SUMMARY ";gpu,g2,0,1,36000,34200000,1000," GIB_20 "," GIB_80 "\n"
        "3|busy" TEN_HOURS "cpu=64,gres/gpu:a100=1" SUMMARY ";gpu,g3,0,1,18000,9000000,1000,,\n"
        "4|slice" TEN_HOURS "cpu=1,gres/gpu:3g.40gb=1" SUMMARY ";gpu,g4,0,1,36000,25200000,1000,,\n"
        "5|unsampled" TEN_HOURS "cpu=8,gres/gpu:a100=8|10:00:00|\n"
        "6|cpu" TEN_HOURS "cpu=8|10:00:00|\n");
    /* clang-format on */
    run_program("ingest jobs.psv");
}

static void expect_user_totals(JsonRows *rows)
{
    expect_cells(find_row(rows, "username", "idle"),
                 "gpu_hours=20 gpu_hours_used=0 gpu_hours_wasted=20 gpu_hours_unmeasured=0 "
                 "gpu_eff=0 gpu_mem_eff=0");
    expect_cells(find_row(rows, "username", "busy"),
                 "gpu_hours=20 gpu_hours_used=12 gpu_hours_wasted=3 gpu_hours_unmeasured=5 "
                 "gpu_eff=0.8 gpu_eff_floor=0.6 gpu_mem_eff=0.25");
    expect_cells(find_row(rows, "username", "slice"),
                 "gpu_hours=4.286 gpu_hours_used=3.0 gpu_hours_unmeasured=0 gpu_eff=0.7");
    expect_cells(find_row(rows, "username", "unsampled"),
                 "gpu_hours_used=0 gpu_hours_wasted=0 gpu_hours_unmeasured=80 gpu_eff=null "
                 "gpu_eff_floor=null gpu_mem_eff=null");
    expect_cells(find_row(rows, "username", "cpu"), "gpu_hours_unmeasured=0 gpu_eff=null");
}

Test(gpu_hours, add_up_in_rollups_job_rows_views_and_metrics)
{
    load_jobs();
    expect_user_totals(query_rows(MARCH " --by user"));
    expect_user_totals(query_rows(MARCH " --by user,state"));
    expect_user_totals(parse_rows(run_sql("SELECT json_agg(u) FROM eff.usage_monthly u")));
    expect_cells(find_row(query_rows(MARCH " --by gpu_type"), "gpu_type", "h100"),
                 "gpu_hours=30 gpu_hours_wasted=20.5 gpu_eff=0.3167 gpu_mem_eff=0.08333");
    expect_cells(query_row("jobs 3"), "gpu_hours_used=2.5 gpu_hours_unmeasured=5 gpu_eff=0.5 "
                                      "gpu_eff_floor=0.25 gpu_mem_eff=null gpu_source=prometheus");
    expect_cells(query_row("jobs 2 -S 2026-03-03 -E 2026-03-04"),
                 "gpu_hours=4 gpu_hours_used=3.8 gpu_eff=0.95 gpu_mem_bytes=" GIB_80);
    expect_cells(query_row("jobs 5"), "gpu_eff=null gpu_eff_floor=null gpu_source=null");

    const char *metrics = run_program("metrics " MARCH)->out;
    expect_match(metrics, "^sreport_eff_gpu_used_seconds{.*} 54000$");
    expect_match(metrics, "^sreport_eff_gpu_unmeasured_seconds{.*} 306000$");

    const char *expected = snapshot_views();
    run_program("db resum");
    assert_same_text(snapshot_views(), expected, "after db resum");
    run_program("db unload --yes 1");
    expect_text(run_sql("SELECT count(*) FROM eff.usage_daily"), "0");
}

Test(gpu_hours, a_few_idle_hours_are_not_the_efficiency_of_unmeasured_ones)
{
    load_jobs();
    expect_cells(query_row(MARCH " --by cluster --user idle,unsampled"),
                 "gpu_hours_wasted=20 gpu_hours_unmeasured=80 gpu_eff=null gpu_eff_floor=null");
}

Test(gpu_hours, rankings_are_by_gpu_waste_or_else_by_size)
{
    load_jobs();
    expect_match(run_program(MARCH)->out,
                 "^Most waste, .*\\nGPU jobs .*\\nidle .*\\nbusy .* 60-80% .*\\nslice .*\\n\\n");
    expect_match(run_program(MARCH " --exclude-user idle,busy,slice")->out,
                 "^Most hours, .*\\nGPU jobs .*\\nunsampled .* 80.0 +-\\n");
    expect_match(run_program(MARCH " --user busy")->out,
                 "^Total .* 20.0 +60-80%\\n\\nWorst .*\\nGPU jobs .*\\n3 .*\\n(?!2 )");
    expect_match(run_program(MARCH " --user unsampled")->out, "^Largest .*\\nGPU jobs .*\\n5 ");
    expect_text(join_column(query_rows("jobs --gpu --top 5 " MARCH), "job_id"), "1 3 4 2 5");
}

Test(gpu_hours, reports_show_efficiency_and_the_measured_share)
{
    load_jobs();
    run_program("report " MARCH " --as html,pdf --out out");
    expect_valid_pdf_layout("out/report-2026-03.pdf");

    const char *site = read_html_text("out/report-2026-03.html");
    expect_match(site, "GPU efficiency\\s+12-38%\\s+32% of hours measured");
    expect_contains(site, "Of these, 32% were measured: 15.0 hours were used and 24.3 were wasted");
    expect_match(site, "^h100 2 30.0 9.5 20.5 0 32% 8% ");
    expect_match(site, "^unsampled 1 80.0 n/a n/a 80.0 n/a n/a ");

    run_program("report " MARCH " --user unsampled --out user.html");
    expect_contains(read_html_text("user.html"), "no significant GPU waste was measured");
    run_program("report " MARCH " --exclude-user idle,busy,slice --out unsampled.html");
    expect_contains(read_html_text("unsampled.html"), "None were measured");
}

Test(gpu_hours, costs_count_wasted_hours_and_state_omitted_ones)
{
    write_file("slurm.conf", "NodeName=m1 CPUs=8 Gres=gpu:a100:1,gpu:1g.10gb:7\n");
    /* clang-format off */
    write_file("jobs.psv", "NodeList|" HEADER
        "m1|1|ann" TEN_HOURS "cpu=1,gres/gpu=2|10:00:00|\n"
        "m1|2|ann" TEN_HOURS "cpu=1,gres/gpu:a100=1" SUMMARY ";gpu,m1,0,1,36000,9000000,1000,,\n");
    /* clang-format on */
    run_program("ingest --nodes slurm.conf jobs.psv");
    expect_cells(query_row(MARCH " --by user"), "gpu_hours=10 gpu_hours_omitted=20");
    expect_cells(query_row(MARCH " --by user,state"), "gpu_hours=10 gpu_hours_omitted=20");
    expect_contains(run_program(MARCH " --by user")->err, "GPU hours omit jobs");
    expect_contains(run_program(MARCH)->out, "GPU hours omit jobs");
    cr_expect_null(strstr(run_program("jobs 2 -o gpu_hours")->err, "GPU hours omit jobs"));

    run_program("db set gpu-hour-price 2");
    run_program("report " MARCH " --out site.html");

    const char *site = read_html_text("site.html");
    expect_contains(site, "This omits up to 20.0 GPU hours");
    /* GPU hours, omitted hours, cost and wasted cost. */
    expect_match(site, "^Total .* 10.0 20.0 20.00 15.00");
}
