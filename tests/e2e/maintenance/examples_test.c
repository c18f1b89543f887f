/* Runs the documented commands, except those that tests/lab/manual_test.c runs. */
#include "tests/e2e/harness/dump.h"
#include "tests/e2e/harness/manual.h"

SUITE(examples);

static void create_example_files(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();

    simulate_cluster(2500, 70, free_at_teardown(g_date_time_format(now, "%F"), g_free));
    write_file(
        "job.sh",
        "#!/bin/sh\n#SBATCH --nodes=1 --ntasks-per-node=128 --constraint=rome\nsrun ./app\n");
    write_file("sendmail", "#!/bin/sh\ncat >>mailbox\n");
    write_file("tests.conf",
               "[mail]\nsendmail = sh sendmail\nfrom = hpc@example.org\ndomain = example.org\n");
    write_file("rates.csv", "valid_from,unit,price\n2026-01-01,cpu_hour,0.02\n");
    write_file("budgets.csv", "account,unit,amount\nphysics,cpu_hour,1000\n");
    run_command(STATUS_SUCCESS, "cp capture/profile.h5 job_59.h5");
    run_program("ingest sacct.psv associations.psv " SIMULATED_NODES);
    run_program("db backup loaded.backup");
}

/* Returns `command` with the names of this warehouse, and with paths in the test directory. */
static const char *adapt_command(const char *command, const char *user, const char *job_id,
                                 const char *job_name)
{
    const char *const changes[][2] = {
        { "\\buser[0-9]{3}\\b", user },
        { "\\b117023\\b", job_id },
        { "'flow_\\*'|nightly-build", job_name },
        { "--cluster west", "--cluster demo" },
        { "ingest job_59", "ingest --cluster demo job_59" },
        { "(?<= )/(backup|srv)/", "" },
        { "--db \"host=db.example.org[^\"]*\"", "--data-dir restored" },
        { "db prune", "db prune --yes" },
        { "db unload", "db unload --yes" },
        { "db drop-cluster west", "db drop-cluster --yes demo" },
        { "sreport-eff (?=report|notify)", "sreport-eff --config tests.conf " },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        command = replace_regex(command, changes[i][0], changes[i][1]);
    return command;
}

Test(examples, of_the_manual_run)
{
    char **commands = list_documented_commands(false);

    create_example_files();

    char **names = split_string(
        run_sql("SELECT concat_ws(' ', username, max(job_id_raw), job_name) FROM eff.jobs"
                " WHERE end_time > now() - interval '6 days' GROUP BY username, job_name"
                " ORDER BY max(cardinality(findings)) > 0 DESC, count(*) DESC LIMIT 1"),
        ' ');
    g_setenv("SREPORT_EFF_DB", get_conninfo(), true);
    for (char **documented = commands; *documented; documented++) {
        const char *command = adapt_command(*documented, names[0], names[1], names[2]);
        const TestProcess *process = wait_for_exit(start_documented_command(command));

        cr_expect(process->status == STATUS_SUCCESS ||
                      (process->status == STATUS_PROBLEMS_FOUND && strstr(command, " check ")),
                  "%s\n%s", command, process->err);
        if (strstr(command, "restored"))
            wait_for_status(
                start_documented_command("sreport-eff db stop --data-dir restored; rm -r restored"),
                STATUS_SUCCESS);
        if (g_regex_match_simple(" db (prune|unload|drop-cluster|set .)", command, 0, 0)) {
            run_sql("SET client_min_messages = error; DROP SCHEMA eff, eff_store CASCADE");
            run_program("db restore loaded.backup");
        }
    }
    cr_expect_gt(g_strv_length(commands), 50);
}
