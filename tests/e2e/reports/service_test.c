/* Utilization, wait times, active users, job outcomes and demand in the site's report. */
#include "tests/e2e/reports/readers.h"

#define QUARTER "--quarter 2026-Q2"
#define WORKBOOK "out/report-2026-Q2.xlsx"
#define HEADER "JobID|User|Account|Partition|State|Submit|Start|End|NodeList|AllocTRES\n"
/* 8 CPUs on 4 cores, with 4 GiB per core. */
#define THIN_NODE "Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=16384 Features=thin"
#define OTHER_LINES                                                                                \
    "NodeName=g1 Sockets=1 CoresPerSocket=4 RealMemory=32768 Gres=gpu:a100:2 Features=big\n"       \
    "PartitionName=main Nodes=ALL\n"

SUITE(report_service);

/* Loads March 31 and April 1. The job of March runs on `march_node`. */
static void load_two_days(const char *thin_nodes, const char *march_node)
{
    write_file("slurm.conf",
               format_string("ClusterName=site\n%s " THIN_NODE "\n" OTHER_LINES, thin_nodes));
    write_file(
        "jobs.psv",
        format_string(
            HEADER
            "1|u1|a|main|COMPLETED|2026-03-30T23:00:00|2026-03-31T00:00:00|2026-03-31T12:00:00|%s|cpu=8,mem=8G,node=1\n"
            "2|u1|a|main|COMPLETED|2026-04-01T00:00:00|2026-04-01T00:00:00|2026-04-01T10:00:00|n1|cpu=2,mem=2G,node=1\n"
            "3|u2|a|main|OUT_OF_MEMORY|2026-03-31T23:50:00|2026-04-01T00:00:00|2026-04-01T10:00:00|n2|cpu=2,mem=8G,node=1\n"
            "4|u2|b|main|TIMEOUT|2026-04-01T11:40:00|2026-04-01T12:00:00|2026-04-01T17:00:00|n[1-2]|cpu=16,mem=32G,node=2\n"
            "5|u3|b|main|CANCELLED|2026-04-01T10:30:00|2026-04-01T12:00:00|2026-04-02T00:00:00|g1|cpu=4,mem=8G,node=1,gres/gpu=1,gres/gpu:a100=1\n",
            march_node));
    run_program(
        "ingest --nodes slurm.conf --nodes-since 1971-01-01 --arch-features thin,big jobs.psv");
}

static JsonRows *report_months(void)
{
    run_program("report " QUARTER " --sections trend --as xlsx --out out");
    return read_xlsx_rows(WORKBOOK, "service_months");
}

static void expect_demand(void)
{
    /* Jobs 2, 3 and 4 have 10, 10 and 40 core hours, at 2, 8 and 4 GiB per core. */
    expect_cells(find_row(read_xlsx_rows(WORKBOOK, "demand"), "arch", "thin"),
                 "nodes=2 cores_per_node=4 node_mem_per_core_bytes=4294967296 "
                 "more_memory_share=0.16667 wider_share=0.66667");
    expect_contains(read_file("out/report-2026-Q2.demand_memory.csv"),
                    "thin,0,1073741824,0,0\nthin,1073741824,2147483648,10,0\n"
                    "thin,2147483648,4294967296,40,0\nthin,4294967296,8589934592,10,10\n");
    expect_contains(read_file("out/report-2026-Q2.demand_width.csv"),
                    "thin,0,1,20,0\nthin,1,4,0,0\nthin,4,16,40,40\n");
    expect_cells(find_row(read_xlsx_rows(WORKBOOK, "demand_gpus"), "gpu_type", "a100"),
                 "arch=big gpu_hours=12 arch_gpus=2 gpu_hours_capacity=48 capacity_share=0.25 "
                 "wait_s_mean=5400");
}

Test(report_service, the_figures_match_the_arithmetic)
{
    load_two_days("NodeName=n[1-2]", "n1");
    run_program("report " QUARTER " --out out");
    expect_valid_pdf_layout("out/report-2026-Q2.pdf");

    /* April has 20 + 20 + 80 + 48 of 480 CPU hours, and waits of 0, 10, 20 and 90 minutes. */
    const char *first_page = collapse_spaces(
        run_command(STATUS_SUCCESS, "pdftotext -layout -l 1 out/report-2026-Q2.pdf -")->out);
    expect_contains(first_page, "\nQ2 2026\n");
    expect_match(first_page, "Utilization Median wait Mean wait Active users Active accounts "
                             "Failed, timed out\\s+35% 00:15:00 00:30:00 3 2 60%");

    JsonRows *months = read_xlsx_rows(WORKBOOK, "service_months");
    expect_cells(rows_get_row(months, 0),
                 "cpu_hours_capacity=480 cpu_utilization=0.2 gpu_utilization=0 wait_s_mean=3600 "
                 "active_users=1 active_accounts=1 failed_share=0");
    expect_cells(rows_get_row(months, 1),
                 "cpu_utilization=0.35 gpu_utilization=0.25 wait_s_mean=1800 active_users=3 "
                 "active_accounts=2 failed_share=0.11905 timeout_share=0.47619");
    expect_contains(read_html_text("out/report-2026-Q2.html"),
                    "Of the 4 jobs that ended, 25% completed, 25% failed, 25% timed out and 25% "
                    "were cancelled.");
    expect_cells(find_row(read_xlsx_rows(WORKBOOK, "outcomes"), "state", "CANCELLED"),
                 "jobs=1 cpu_hours=48 cpu_hours_share=0.28571");
    expect_demand();
}

Test(report_service, a_month_with_unlisted_nodes_has_no_utilization)
{
    load_two_days("NodeName=n[1-2]", "retired1");

    JsonRows *months = report_months();
    expect_cells(rows_get_row(months, 0), "cpu_utilization=null active_users=1");
    expect_cells(rows_get_row(months, 1), "cpu_utilization=0.35");
}

Test(report_service, a_month_before_its_nodes_were_listed_has_no_utilization)
{
    load_two_days("NodeName=n1", "n2");
    write_file("later.conf", "ClusterName=site\nNodeName=n[1-2] " THIN_NODE "\n" OTHER_LINES);
    run_program("ingest --nodes later.conf --nodes-since 2026-04-01");

    JsonRows *months = report_months();
    expect_cells(rows_get_row(months, 0), "cpu_utilization=null");
    expect_cells(rows_get_row(months, 1), "cpu_utilization=0.35");
}

Test(report_service, a_cloud_node_counts_while_jobs_run_on_it)
{
    load_two_days("NodeName=n[1-2] " THIN_NODE "\nNodeName=c1 State=CLOUD", "c1");
    expect_cells(rows_get_row(report_months(), 0), "cpu_hours_capacity=576");
}
