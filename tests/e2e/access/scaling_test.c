/* Tests the setups of docs/scaling.md: a replica, PgBouncer and postgres_fdw. */
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/harness/dump.h"
#include "tests/e2e/portal/samples.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

SUITE_WITHOUT_WAREHOUSE(scaling);

/* Returns a path to the socket directory that the PostgreSQL user can always access. */
static const char *get_socket_path(const char *data_dir)
{
    return format_string("/proc/%d/cwd", read_server_pid(data_dir));
}

static TestProcess *run_in_data_dir(const char *data_dir, int status, const char *arguments)
{
    return run_command(status, "%s --data-dir %s", build_bare_command(arguments), data_dir);
}

static PGconn *connect_to(const char *conninfo, const char *role)
{
    PGconn *conn = free_at_teardown(PQconnectdb(format_string("%s user=%s", conninfo, role)),
                                    (GDestroyNotify)PQfinish);

    cr_assert(PQstatus(conn) == CONNECTION_OK, "%s", PQerrorMessage(conn));
    return conn;
}

/* Adds rows to the views that access_fixture_insert_rows() leaves empty. */
static void fill_remaining_views(const char *cluster)
{
    run_sql(format_string(
        "INSERT INTO eff_store.event VALUES ('%1$s', 'cn1', 1772409600, 1772496000, 'DOWN', 'cpu=4', 'fan');"
        "INSERT INTO eff_store.reservation VALUES ('%1$s', '1', 1772409600, 1772496000, 'course', '', 'cn1', 'cpu=4', 1);"
        "INSERT INTO eff_store.config_history (cluster, kind, name, value) VALUES ('%1$s', 'slurm.conf', 'SLURM_VERSION', '26.05.1'),"
        " ('%1$s', 'account', 'physics', 'root')",
        cluster));
    write_file("rates.csv", "valid_from,unit,price\n2026-01-01,cpu_hour,0.02\n");
    run_program("rates import rates.csv");
    run_program("statement close --month 2026-02");
}

static void load_fixture(void)
{
    access_fixture_load_and_grant();
    fill_remaining_views("demo");
    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db grant portal %s", get_test_role_name("portal")));
}

/* Returns the row count and a hash of the rows, or "denied". */
static const char *compute_digest(PGconn *conn, const char *schema, const char *view)
{
    PGresult *result = free_at_teardown(
        PQexec(
            conn,
            format_string(
                "SELECT count(*) || ' ' || md5(coalesce(string_agg(r::text, '' ORDER BY r::text), '')) FROM %s.%s r",
                schema, view)),
        (GDestroyNotify)PQclear);

    if (g_strcmp0(PQresultErrorField(result, PG_DIAG_SQLSTATE), "42501") == 0)
        return "denied";
    cr_assert(PQntuples(result) == 1, "%s.%s: %s", schema, view, PQerrorMessage(conn));
    return PQgetvalue(result, 0, 0);
}

/* Expects that each view of `eff` on `direct` has the same rows as the relation of that name in
 * `schema` on `indirect`. With `requires_rows`, no view may be empty or denied. */
static void expect_same_views(PGconn *direct, PGconn *indirect, const char *schema,
                              bool requires_rows)
{
    char **views = split_lines(
        run_sql_on(direct, "SELECT viewname FROM pg_views WHERE schemaname = 'eff' ORDER BY 1"));

    cr_assert(g_strv_length(views) >= 25);
    for (char **view = views; *view; view++) {
        const char *expected = compute_digest(direct, "eff", *view);

        assert_same_text(compute_digest(indirect, schema, *view), expected, *view);
        cr_expect(!requires_rows || strtol(expected, NULL, 10) > 0,
                  "eff.%s has the digest %s; add rows in fill_remaining_views()", *view, expected);
    }
}

/* Compares `conninfo` with the test's warehouse, for an analyst and for a coordinator. */
static void expect_same_views_for_each_role(const char *conninfo)
{
    expect_same_views(connect_as_test_role("dee"), connect_to(conninfo, get_test_role_name("dee")),
                      "eff", true);
    expect_same_views(connect_as_test_role("cyd"), connect_to(conninfo, get_test_role_name("cyd")),
                      "eff", false);
}

/* With three connections, a page also opens further sessions in its snapshot. */
static TestServer *start_site_portal(const char *socket_path, const char *conninfo)
{
    return start_portal_command(build_bare_command(format_string(
        "serve --socket %s --user-header " USER_HEADER " --max-requests 3 --db \"%s user=%s\"",
        socket_path, conninfo, get_test_role_name("portal"))));
}

/* Requests each route from a portal on `conninfo` and from one on the test's warehouse. The viewers
 * alternate, so a role that outlived its request would show. The analyst repeats a refused one. */
static void expect_same_portal(const char *conninfo)
{
    static const char *const viewers[] = { "ann", "dee", "cyd" };
    TestServer *direct = start_site_portal("direct.socket", get_conninfo());
    TestServer *indirect = start_site_portal("indirect.socket", conninfo);
    const SampleRequest *requests = list_sample_requests();

    for (size_t i = 0; requests[i].target; i++) {
        for (const char *viewer = viewers[i % G_N_ELEMENTS(viewers)];; viewer = "dee") {
            const HttpReply reply = send_sample(indirect, viewer, &requests[i]);
            const char *label = format_string("%s as %s", requests[i].target, viewer);

            assert_same_text(describe_reply(reply),
                             describe_reply(send_sample(direct, viewer, &requests[i])), label);
            if (reply.status != 403)
                break;
            cr_assert(!g_str_equal(viewer, "dee"), "%s is refused\n%s", label, reply.body);
        }
    }
    /* A portal logs each status of 500 or more. */
    expect_text(stop_server(indirect), "");
    stop_server(direct);
}

Test(scaling, a_streaming_replica_serves_queries_and_rejects_loads)
{
    static const char *const queries[] = { "--all", "--all --user user001", "utilization --all",
                                           "sql 'SELECT count(*) FROM jobs'" };

    use_data_dir("primary");
    run_program("ingest --nodes cases/scarf-nodes.conf");
    /* The fixture's owner creates the warehouse, so that all of it reaches the replica as WAL. */
    run_sql("SET client_min_messages = warning; DROP SCHEMA eff, eff_store CASCADE");
    run_sql("ALTER SYSTEM SET wal_level = replica");
    run_sql("ALTER SYSTEM SET max_wal_senders = 4");
    run_program("db stop");
    /* A query starts the server, and then fails for lack of a warehouse. */
    run_with_status(STATUS_FAILED, "--all");
    run_program("db stop");
    run_command(STATUS_SUCCESS, "cp -a primary replica");
    run_with_status(STATUS_FAILED, "--all");
    load_fixture();
    write_file("replica/postgres/standby.signal", "");
    write_file(
        "replica/postgres/postgresql.auto.conf",
        format_string(
            "wal_level = replica\nmax_wal_senders = 4\nprimary_conninfo = 'host=%s user=sreport_eff'\n",
            get_socket_path("primary")));
    cr_assert(chmod("replica/postgres/standby.signal", 0666) == 0 &&
              chmod("replica/postgres/postgresql.auto.conf", 0644) == 0);

    /* This starts the replica, which may have no warehouse yet. */
    wait_for_exit(start_command(build_bare_command("--all --data-dir replica")));

    const char *conninfo = format_string("host=%s dbname=postgres", get_socket_path("replica"));
    const char *replay_query = format_string("SELECT pg_last_wal_replay_lsn() >= '%s'",
                                             run_sql("SELECT pg_current_wal_flush_lsn()"));
    for (PGconn *replica = connect_to(conninfo, "sreport_eff");
         *run_sql_on(replica, replay_query) != 't';)
        g_usleep(G_USEC_PER_SEC / 20);
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        assert_same_text(run_in_data_dir("replica", STATUS_SUCCESS, queries[i])->out,
                         run_program("%s", queries[i])->out, queries[i]);
    run_in_data_dir("replica", STATUS_SUCCESS, "report --all --out replica.html");
    run_program("report --all --out primary.html");
    assert_same_text(read_file("replica.html"), read_file("primary.html"), "the report");
    expect_same_views_for_each_role(conninfo);
    expect_same_portal(conninfo);
    expect_contains(
        run_in_data_dir("replica", STATUS_FAILED, "statement close --month 2026-03")->err,
        "is a replica");
    expect_contains(run_in_data_dir("replica", STATUS_FAILED, "ingest sacct.psv")->err,
                    "is a replica");
    run_in_data_dir("replica", STATUS_SUCCESS, "db stop");
}

/* Starts PgBouncer with its socket in pool/, and waits until it accepts `pooled_conninfo`. */
static TestProcess *start_pooler(const char *pooled_conninfo)
{
    cr_assert(mkdir("pool", 0) == 0 && chmod("pool", 0777) == 0);
    write_file("pool/users",
               run_sql(format_string(
                   "SELECT format('\"%%s\" \"\"', rolname) FROM pg_roles WHERE rolname ~ '%s$'",
                   get_test_role_name(""))));
    write_file(
        "pool/ini",
        format_string(
            "[databases]\npooled = host=%s dbname=%s\n[pgbouncer]\npool_mode = transaction\ndefault_pool_size = 3\n"
            "listen_addr =\nunix_socket_dir = %s/pool\nauth_type = trust\nauth_file = pool/users\n",
            get_socket_path(format_string("%s/" SHARED_DATA_DIR, g_getenv(SCRATCH_VARIABLE))),
            run_sql("SELECT current_database()"), share_test_directory()));
    cr_assert(chmod("pool/users", 0644) == 0 && chmod("pool/ini", 0644) == 0);

    TestProcess *pooler = start_command(format_string(
        "%s /usr/sbin/pgbouncer pool/ini",
        geteuid() == 0 ? "setpriv --reuid=postgres --regid=postgres --clear-groups" : ""));
    for (; PQping(pooled_conninfo) != PQPING_OK; g_usleep(G_USEC_PER_SEC / 50))
        cr_assert(!has_exited(pooler), "%s", read_file(pooler->err_path));
    return pooler;
}

Test(scaling, pgbouncer_pools_the_transactions_of_each_role)
{
    static const char *const queries[] = { "--all", "jobs --all --csv", "findings --all",
                                           "sql 'SELECT max(end_time), count(*) FROM jobs'",
                                           "sql --csv 'SELECT count(*) FROM jobs'" };
    static const char *const names[] = { "owner", "ann" };
    const char *conninfo =
        format_string("host=%s/pool port=6432 dbname=pooled", share_test_directory());
    const char *pooled_conninfo = format_string("%s user=", conninfo);
    const char *owner_option =
        format_string("--db '%s%s'", pooled_conninfo, get_test_role_name("owner"));

    load_fixture();

    const char *path = run_sql_on(connect_as_test_role("owner"), "SHOW search_path");
    TestProcess *pooler =
        start_pooler(format_string("%s%s", pooled_conninfo, get_test_role_name("owner")));
    write_file("more.psv",
               format_string("JobID|User|Elapsed\n900001|%s|1:00\n", get_test_role_name("ann")));
    expect_contains(
        run_command(STATUS_SUCCESS, "%s %s", build_bare_command("ingest more.psv"), owner_option)
            ->err,
        "1 new");
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++)
        for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
            assert_same_text(
                run_command(STATUS_SUCCESS, "%s --db '%s%s'", build_bare_command(queries[i]),
                            pooled_conninfo, get_test_role_name(names[n]))
                    ->out,
                run_as_test_role(names[n], STATUS_SUCCESS, queries[i])->out, queries[i]);
    run_command(STATUS_SUCCESS, "%s %s", build_bare_command("report --all --out pooled.html"),
                owner_option);
    run_as_test_role("owner", STATUS_SUCCESS, "report --all --out direct.html");
    assert_same_text(read_file("pooled.html"), read_file("direct.html"), "the report");
    expect_same_views_for_each_role(conninfo);
    expect_same_portal(conninfo);

    /* Check that no command or request has left a setting on any pooled connection. */
    PGconn *owner_conn = NULL;
    for (int i = 0; i < 3; i++) {
        owner_conn = connect_to(conninfo, get_test_role_name("owner"));
        expect_text(run_sql_on(owner_conn, "BEGIN; SHOW search_path"), path);
        expect_text(
            run_sql_on(connect_to(conninfo, get_test_role_name("portal")),
                       "BEGIN; SELECT current_user || ' ' || current_setting('statement_timeout')"),
            format_string("%s 0", get_test_role_name("portal")));
    }
    expect_not_contains(read_file(pooler->err_path), "client disconnect while server");

    /* With one free connection, the page's second session must time out. */
    run_sql_on(owner_conn, "ROLLBACK; SELECT 1");
    assert_same_text(
        run_command(STATUS_SUCCESS, "%s %s", build_bare_command("--all"), owner_option)->out,
        run_as_test_role("owner", STATUS_SUCCESS, "--all")->out, "--all");
    expect_not_contains(read_file(pooler->err_path), "query_wait_timeout");
    kill(pooler->pid, SIGKILL);
    wait_for_exit(pooler);
}

/* Returns SQL block number `index` of docs/scaling.md, counting from 0. */
static const char *read_documented_sql(unsigned index)
{
    char **parts = free_at_teardown(g_regex_split_simple("^```(?:sql)?$",
                                                         read_file(SOURCE_ROOT "/docs/scaling.md"),
                                                         G_REGEX_MULTILINE, 0),
                                    (GDestroyNotify)g_strfreev);

    cr_assert(g_strv_length(parts) > 2 * index + 1);
    return parts[2 * index + 1];
}

/* Loads `path` in the data directory `cluster`, for the role `hub`. */
static void create_remote_warehouse(const char *cluster, const char *path, bool fills_every_view)
{
    const char *hba_path = format_string("%s/postgres/shared_hba.conf", cluster);

    use_data_dir(cluster);
    if (fills_every_view) {
        write_file("slurm.conf", replace_regex(read_file("slurm.conf"), "=demo\\b",
                                               format_string("=%s", cluster)));
        write_file("bad.psv", "JobID|Elapsed\n99999999|a while\n");
        run_with_status(STATUS_ROWS_REJECTED, "ingest %s bad.psv " SIMULATED_NODES, path);
        access_fixture_insert_rows(cluster);
        fill_remaining_views(cluster);
    } else {
        run_program("ingest %s", path);
    }
    run_program("db grant analyst hub");
    /* postgres_fdw connects as its server's OS user, not as `hub`, so trust all users. */
    write_file(hba_path, "local all all trust\n");
    cr_assert(chmod(hba_path, 0644) == 0);
    use_new_database();
    run_in_data_dir(cluster, STATUS_SUCCESS, "--all");
}

Test(scaling, postgres_fdw_imports_each_view_and_pushes_aggregates_down)
{
    static const char *const clusters[] = { "east", "west" };
    const char *paths[G_N_ELEMENTS(clusters)];
    const char *setup =
        replace_regex(read_documented_sql(0), "dbname 'slurm_eff'", "dbname 'postgres'");

    simulate_cluster(300, 40, "2026-03-20");
    for (size_t i = 0; i < G_N_ELEMENTS(clusters); i++) {
        const SacctDump *part =
            dump_slice(dump_read("sacct.psv", '|'), (double)i / 2, (double)(i + 1) / 2);

        for (unsigned row = 0; row < part->rows->len; row++)
            *dump_get_cell(part, part->rows->pdata[row], "Cluster") = (char *)clusters[i];

        paths[i] = dump_write(part, NULL, '|');
        create_remote_warehouse(clusters[i], paths[i], i == 0);
        setup = replace_regex(setup, format_string("%s\\.example\\.org", clusters[i]),
                              get_socket_path(clusters[i]));
    }
    cr_assert(!strstr(setup, "example.org"));
    run_program("ingest %s %s", paths[0], paths[1]);

    PGconn *hub = connect_to_warehouse();
    run_sql_on(hub, setup);
    expect_same_views(
        connect_to(format_string("host=%s dbname=postgres", get_socket_path("east")), "hub"), hub,
        "east", true);

    const char *query = read_documented_sql(1), *rows = "SELECT r FROM (%s) r";
    const char *plan = run_sql_on(hub, format_string("EXPLAIN (VERBOSE) %s", query));
    const char *result = run_sql_on(hub, replace_regex(rows, "%s", query));
    cr_expect(count_occurrences(plan, "Relations: Aggregate on") == 2, "%s", plan);
    expect_match(plan,
                 "Remote SQL: SELECT .*sum\\(cpu_hours\\).* FROM eff.usage_monthly .*GROUP BY");
    expect_match(result, "^\\(east,(.*\n)+\\(west,");
    assert_same_text(result,
                     run_sql(replace_regex(rows, "%s", replace_regex(query, "sites\\.", "eff."))),
                     "the sums");
    for (size_t i = 0; i < G_N_ELEMENTS(clusters); i++)
        run_in_data_dir(clusters[i], STATUS_SUCCESS, "db stop");
}
