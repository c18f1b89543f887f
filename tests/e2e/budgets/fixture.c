#include "tests/e2e/budgets/fixture.h"

static constexpr int JOB_DAY_COUNT = 40;
static constexpr int64_t DAY_US = 86400 * (int64_t)G_USEC_PER_SEC;
static constexpr int64_t MAX_TEST_DURATION_US = 60 * (int64_t)G_USEC_PER_SEC;

const char *format_relative_date(int day_offset)
{
    static int64_t today;

    if (!today) {
        const int64_t until_midnight_us = DAY_US - g_get_real_time() % DAY_US;

        /* The date must not change during the test. */
        if (until_midnight_us < MAX_TEST_DURATION_US)
            g_usleep((gulong)until_midnight_us + 1000);
        today = g_get_real_time() / DAY_US;
    }

    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((today + day_offset) * 86400);
    return free_at_teardown(g_date_time_format(date, "%F"), g_free);
}

const char *expand_dates(const char *text)
{
    for (const char *brace; (brace = strchr(text, '{'));) {
        char *end;
        const int day_offset = (int)strtol(brace + 1, &end, 10);

        text = format_string("%.*s%s%s", (int)(brace - text), text,
                             format_relative_date(day_offset), end + 1);
    }
    return text;
}

static void append_job(GString *jobs, int day_offset, const char *account, int cpus, int used_hours,
                       const char *gres)
{
    static int job_id;
    const char *run = format_string(
        "west|%s|cpu|COMPLETED|%sT00:00:00|%sT00:00:00|1-00:00:00|cpu=%d,mem=8G,node=1%s|%d:00:00",
        account, format_relative_date(day_offset), format_relative_date(day_offset + 1), cpus, gres,
        used_hours);

    g_string_append_printf(jobs, "%1$d|ann||%2$s\n%1$d.batch||1|%2$s\n", ++job_id, run);
}

void load_daily_jobs(void)
{
    g_autoptr(GString) jobs = g_string_new(
        "JobID|User|NTasks|Cluster|Account|Partition|State|Start|End|Elapsed|AllocTRES|TotalCPU\n");

    for (int day_offset = -JOB_DAY_COUNT; day_offset < 0; day_offset++) {
        append_job(jobs, day_offset, "physics", 10, 48, "");
        append_job(jobs, day_offset, "optics", 5, 120, ",gres/gpu=1");
    }
    write_file("jobs.psv", jobs->str);
    run_program("ingest jobs.psv --threads-per-core 1");
    run_sql("INSERT INTO eff_store.account (cluster, account, lineage) VALUES"
            " ('west', 'physics', '{physics}'), ('west', 'optics', '{physics,optics}'),"
            " ('west', 'biology', '{biology}')");
}

TestProcess *import_budgets(int status, const char *rows)
{
    write_file("budgets.csv", format_string(BUDGETS_HEADER "%s", expand_dates(rows)));
    return run_with_status(status, "budgets import budgets.csv");
}
