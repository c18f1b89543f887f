#include "tests/e2e/access/fixture.h"

#include "tests/e2e/harness/dump.h"

#include <sys/stat.h>
#include <unistd.h>

const char *get_test_role_name(const char *name)
{
    return format_string("%s_%d", name, getpid());
}

TestProcess *run_as_test_role(const char *name, int status, const char *arguments)
{
    return run_command(status, "%s --db \"%s user=%s\"", build_bare_command(arguments),
                       get_conninfo(), get_test_role_name(name));
}

PGconn *connect_as_test_role(const char *name)
{
    PGconn *conn = free_at_teardown(
        PQconnectdb(format_string("%s user=%s", get_conninfo(), get_test_role_name(name))),
        (GDestroyNotify)PQfinish);

    cr_assert(PQstatus(conn) == CONNECTION_OK, "%s", PQerrorMessage(conn));
    return conn;
}

/* Every user has jobs in every account. */
static const char *write_jobs(void)
{
    static const char *const users[] = { "ann", "bob", "cyd" };
    static const char *const accounts[] = { "physics", "optics", "biology" };

    simulate_cluster(300, 40, "2026-03-20");

    const SacctDump *dump = dump_read("sacct.psv", '|');
    for (unsigned i = 0, job = 0; i < dump->rows->len; i++) {
        char **row = dump->rows->pdata[i];

        if (!dump_is_step(dump, row))
            *dump_get_cell(dump, row, "User") = (char *)get_test_role_name(users[++job % 3]);
        *dump_get_cell(dump, row, "Account") = (char *)accounts[job / 3 % 3];
    }
    return dump_write(dump, NULL, '|');
}

void access_fixture_insert_rows(const char *cluster)
{
    run_sql(format_string(
        "INSERT INTO eff_store.account VALUES ('%1$s', 'physics', '{physics}'),"
        " ('%1$s', 'optics', '{physics,optics}'), ('%1$s', 'biology', '{biology}');"
        "INSERT INTO eff_store.budget_entry (account, cluster, unit, amount, valid_from, valid_until, note)"
        " SELECT unnest('{physics,optics,biology}'::text[]), '', 'cpu_hour', 1e7, '-infinity', 'infinity', '';"
        "INSERT INTO eff_store.mail (username, address, sent_time, since_time, until_time, findings)"
        " VALUES ('%2$s', 'bob@example.org', 1, 1, 2, '{}');"
        "INSERT INTO eff_store.sample SELECT job_key, 'epoch', 2, 3 FROM eff_store.job WHERE raw_id %% 7 = 0;"
        "INSERT INTO eff_store.sample SELECT job_key, '1970-01-02', 0, 0 FROM eff_store.job WHERE raw_id %% 7 = 0;"
        "INSERT INTO eff_store.sampled_run (job_key, load_id, observed_us, source, cluster)"
        " SELECT job_key, 1, 1, 3, cluster FROM eff_store.job WHERE raw_id %% 5 = 0;"
        "INSERT INTO eff_store.series (job_key, source, metric, start_time, end_time, interval_s, means, peaks,"
        " partly_measured_s) SELECT job_key, source, 0, 'epoch', '1970-01-02', 86400, '{1}', '{2}', '{NULL}'"
        " FROM eff_store.sampled_run;"
        "INSERT INTO eff_store.current_usage SELECT job_key, now(), now(), 1 FROM eff_store.job WHERE raw_id %% 7 = 0;"
        "INSERT INTO eff_store.job_node SELECT job_key, 'n1', 1, 1, 1 FROM eff_store.job WHERE raw_id %% 7 = 0",
        cluster, get_test_role_name("bob")));
}

void access_fixture_load(void)
{
    run_sql(
        format_string("CREATE ROLE %1$s LOGIN CREATEROLE; GRANT CREATE ON DATABASE %2$s TO %1$s",
                      get_test_role_name("owner"), run_sql("SELECT current_database()")));
    write_file("bad.psv", "JobID|Elapsed\n99999999|a while\n");
    run_as_test_role("owner", STATUS_ROWS_REJECTED,
                     format_string("ingest %s bad.psv " SIMULATED_NODES, write_jobs()));
    access_fixture_insert_rows("demo");
}

void access_fixture_load_and_grant(void)
{
    access_fixture_load();
    run_as_test_role("owner", STATUS_SUCCESS, "db grant users");
    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db grant coordinator %s physics", get_test_role_name("cyd")));
    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db grant analyst %s", get_test_role_name("dee")));
}

const char *share_test_directory(void)
{
    cr_assert(chmod(g_getenv(SCRATCH_VARIABLE), 0711) == 0 && chmod(".", 0711) == 0);
    return free_at_teardown(g_get_current_dir(), g_free);
}
