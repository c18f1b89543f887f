#include "tests/e2e/advice/history.h"

SUITE(advice_command);

static void load_three_recurring_jobs(void)
{
    ADD_RUNS(10, "big", .cpus_req = 16, .user = "bob");
    ADD_RUNS(12, "small", .mem_mib = 16384);
    ADD_RUNS(20, "fine");
    ADD_RUNS(2, "rare");
    load_runs();
}

Test(advice_command, rows_are_sorted_by_score_and_accept_output_options)
{
    load_three_recurring_jobs();
    expect_text(join_column(query_rows("advise --all"), "job_name"), "big small fine");
    expect_text(join_column(query_rows("advise --all -u ann"), "job_name"), "small fine");
    expect_text(join_column(query_rows("advise --all --sort -runs --top 2"), "job_name"),
                "fine small");
    /* Sort numerically by `runs`, which is not a selected column. */
    ADD_RUNS(100, "frequent", .user = "cid");
    load_runs();
    expect_text(run_program("advise --all -P -n -o name --sort -runs")->out,
                "frequent\nfine\nsmall\nbig\n");
    expect_text(run_program("advise --all --csv -o name,runs,options -u ann")->out,
                "job_name,runs,options\nsmall,12,'--mem=6G\nfine,20,\n");
    expect_match(run_program("advise --all -o +mem_verdict")->out,
                 "^ann +small +12 .*--mem=6G +advised");
    expect_contains(run_program("advise -o help")->out, "runs_killed");
    expect_contains(run_program("advise --all --state COMPLETED")->err, "only the runs that match");
    expect_contains(
        run_program(
            "advise --all --finding mem-overrequest,time-overrequest,low-cpu,serial-on-many")
            ->err,
        "only the runs that match");
    run_with_status(STATUS_USAGE, "advise --by user");
    run_with_status(STATUS_USAGE, "advise -o nothing");
    run_with_status(STATUS_USAGE, "advise 123");
}

Test(advice_command, period_filters_runs_and_prorates_hours)
{
    load_three_recurring_jobs();
    expect_cells(query_row("advise -u bob -S 2026-01-01T00:30:00"),
                 "runs=10 cpu_hours=152 cpu_hours_saved=133");
    expect_cells(query_row("advise -u bob -S 2026-01-01T01:30:00"), "runs=9 options=null");

    const TestProcess *empty = run_program("advise --month 2025-01");
    expect_text(empty->out, "");
    expect_contains(empty->err, "No jobs match");
    expect_text(run_program("advise --month 2025-01 --json")->out, "[]\n");
}

Test(advice_command, page_shows_options_reasons_and_totals)
{
    load_three_recurring_jobs();

    const char *page = run_program("advise --all")->out;
    expect_contains(page, "\"big\" of bob: 10 runs, most recently job 1010\n");
    expect_contains(page, "\n#SBATCH --nodes=1\n#SBATCH --ntasks=1\n#SBATCH --cpus-per-task=1\n"
                          "#SBATCH --mem=4000M\n");
    expect_contains(page, "kept 1.0 of its 16 CPUs busy");
    expect_contains(page, "3 recurring jobs, 2 with advice. 2 runs did not recur.");
    expect_contains(page, "140 CPU hours, 120 GiB hours");
}

/* The whole page may be pasted into a script. */
Test(advice_command, names_and_features_cannot_escape_comments)
{
    const char *filler = free_at_teardown(g_strnfill(85, 'x'), g_free);
    const char *name = format_string("$(touch pwned) \033[2J\r%s #SBATCH --qos=x %s `touch pwned`\n"
                                     "touch pwned %s\\ '\"",
                                     filler, filler, filler);

    write_file("odd.conf", "NodeName=cn1000 CPUs=64 Features=a;touch$IFS>pwned\n"
                           "NodeName=cn4000 CPUs=384 Features=big\n");
    ADD_RUNS(5, "odd", .cpus_req = 64, .busy_cpus = 60, .limit_minutes = 10080);
    ADD_RUNS(5, "odd", .cpus_req = 64, .busy_cpus = 60, .limit_minutes = 10080, .cpus = 384,
             .nodelist = "cn4000", .mem_mib = 6 * 4000);
    load_runs_with_nodes("--nodes odd.conf");
    run_sql(format_string("UPDATE eff_store.job SET job_name = $q$%s$q$, partition = $q$%s$q$",
                          name, name));
    expect_text(run_sql("SELECT arch FROM eff.nodes WHERE cpus = 64"), "a;touch$IFS>pwned");
    expect_cells(query_row("advise --all"), "nodes_verdict=no-safe-feature time_verdict=advised");

    const char *page = run_program("advise --all")->out;
    expect_contains(page, "touch pwned");
    for (char **line = split_lines(page); *line; line++)
        cr_expect(!**line || g_str_equal(*line, "#SBATCH --time=04:00:00") ||
                      (g_str_has_prefix(*line, "# ") && !strpbrk(*line, "\033\r") &&
                       !g_str_has_suffix(*line, "\\")),
                  "%s", *line);
    write_file("page.sh", page);
    run_command(STATUS_SUCCESS, "bash -e page.sh");
    cr_expect(!g_file_test("pwned", G_FILE_TEST_EXISTS));
}

Test(advice_command, user_page_shows_the_first_advice_that_other_runs_allow)
{
    ADD_RUNS(10, "first", .mem_mib = 65536);
    ADD_RUNS(10, "second", .mem_mib = 49152);
    ADD_RUNS(10, "third", .mem_mib = 40960);
    ADD_RUNS(10, "fourth", .mem_mib = 32768);
    ADD_RUNS(10, "fifth", .mem_mib = 16384);
    ADD_RUNS(1, "first", .peak_mib = 6000, .mem_mib = 8192);
    ADD_RUNS(1, "second", .peak_mib = 6000, .mem_mib = 8192);
    ADD_RUNS(1, "third", .peak_mib = 6000, .mem_mib = 8192);
    load_runs();
    expect_text(run_program("advise --all -P -n -o name,options --top 1")->out,
                "fourth|--mem=6G\n");
    expect_match(run_program("--all --user ann")->out, "^advise +fourth: --mem=6G");
}
