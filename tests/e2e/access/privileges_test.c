/* Tests which rows PostgreSQL lets each role read, with any client. */
#include "tests/e2e/access/fixture.h"

SUITE_WITHOUT_WAREHOUSE(privileges);

#define IN_OUR_SCHEMAS " IN ('eff'::regnamespace, 'eff_store'::regnamespace)"

/* The relations that every role may read in full. Add only those that contain no job data. */
static const char *const public_relations[] = {
    "eff.accounts",
    "eff.clusters",
    "eff.nodes",
    "eff.partition_history",
    "eff.partitions",
    "eff.rates",
    "eff.slurm_settings",
    "eff_store.account",
    "eff_store.account_month_part",
    "eff_store.cluster",
    "eff_store.cluster_alias",
    "eff_store.cluster_extent",
    "eff_store.covered_time",
    "eff_store.get_default_flood_jobs",
    "eff_store.list_all_slice_bounds",
    "eff_store.list_loaded_intervals",
    "eff_store.list_missing_portal_memberships",
    "eff_store.list_months",
    "eff_store.list_rate_changes",
    "eff_store.list_views",
    "eff_store.may_create_roles",
    "eff_store.config_history",
    "eff_store.node",
    "eff_store.node_line",
    "eff_store.partition_line",
    "eff_store.rate",
    "eff_store.sees_all_jobs",
    "eff_store.setting",
    "eff_store.statement_currency",
    "eff_store.statement_period",
    "eff_store.sync_cursor",
    "eff_store.warehouse",
    "eff_store.access",
    NULL,
};

#define PUBLIC_COLUMN_PATTERN "^event.(cluster|node|start_time)$"

/* Returns every table, view and sequence, and a call of each function without parameters. */
static char **list_relations(void)
{
    return split_lines(run_sql(
        "SELECT oid::regclass::text FROM pg_class WHERE relkind NOT IN ('i', 'I', 'c') AND relnamespace" IN_OUR_SCHEMAS
        " UNION ALL SELECT oid::regprocedure::text FROM pg_proc WHERE pronargs = 0 AND pronamespace" IN_OUR_SCHEMAS
        " ORDER BY 1"));
}

/* Returns the first value of `query`, "" if it has no rows, or NULL if permission is denied. */
static const char *try_sql(PGconn *conn, const char *query)
{
    PGresult *result = free_at_teardown(PQexec(conn, query), (GDestroyNotify)PQclear);

    if (g_strcmp0(PQresultErrorField(result, PG_DIAG_SQLSTATE), "42501") == 0)
        return NULL;
    cr_assert(!*PQresultErrorMessage(result), "%s\n%s", query, PQerrorMessage(conn));
    return PQntuples(result) ? PQgetvalue(result, 0, 0) : "";
}

static const char *compute_digest(PGconn *conn, const char *source, const char *condition)
{
    return try_sql(
        conn,
        format_string(
            "SELECT count(*) || ' ' || coalesce(md5(string_agg(r::text, '' ORDER BY r::text)), '')"
            " FROM (SELECT * FROM %s) r WHERE %s",
            source, condition));
}

/* Returns the digest of the rows of `source` that match `condition`; NULL without job columns. */
static const char *compute_job_rows_digest(PGconn *owner, const char *source, const char *condition)
{
    PGresult *description = free_at_teardown(
        PQexec(owner, format_string("SELECT * FROM %s LIMIT 0", source)), (GDestroyNotify)PQclear);

    if (PQfnumber(description, "username") >= 0 && PQfnumber(description, "account") >= 0)
        return compute_digest(owner, source, condition);
    /* A row with an account and no user, such as a budget, is visible only by its account. */
    if (PQfnumber(description, "account") >= 0 && PQfnumber(description, "job_key") < 0)
        return compute_digest(
            owner, source,
            format_string("EXISTS (SELECT FROM (SELECT NULL::text AS username) no_user WHERE %s)",
                          condition));
    if (PQfnumber(description, "job_key") < 0)
        return NULL;
    return compute_digest(
        owner, source,
        format_string("job_key IN (SELECT job_key FROM eff.jobs WHERE %s)", condition));
}

/* Returns the relations and columns through which role `name` can read anything other than public
 * data and the rows of the jobs that match `condition`. */
static const char *find_leaks(const char *name, const char *condition)
{
    PGconn *reader = connect_as_test_role(name), *owner = connect_as_test_role("owner");
    const char *leaked = "";

    for (char **source = list_relations(); *source; source++) {
        const char *digest = compute_digest(reader, *source, "true");

        if (digest && !g_strv_contains(public_relations, split_string(*source, '(')[0]) &&
            g_strcmp0(digest, compute_job_rows_digest(owner, *source, condition)) != 0)
            leaked = format_string("%s%s ", leaked, *source);
    }
    /* Also find the readable columns of tables that the role cannot read in full. */
    return format_string(
        "%s%s", leaked,
        run_sql(format_string(
            "SELECT string_agg(relname || '.' || attname || ' ', '') FROM pg_class c JOIN pg_attribute ON attrelid = c.oid"
            " WHERE relnamespace" IN_OUR_SCHEMAS
            " AND has_column_privilege('%1$s', c.oid, attnum, 'SELECT')"
            " AND NOT has_table_privilege('%1$s', c.oid, 'SELECT') AND relname || '.' || attname !~ '" PUBLIC_COLUMN_PATTERN
            "'",
            get_test_role_name(name))));
}

static const char *format_user_condition(const char *name)
{
    return format_string("username = '%s'", get_test_role_name(name));
}

Test(privileges, each_role_reads_only_its_own_rows_of_every_relation)
{
    static const char *const views[] = { "jobs",        "steps",         "findings",
                                         "usage_daily", "usage_monthly", "profiles",
                                         "job_nodes",   "samples",       "charges" };

    access_fixture_load_and_grant();
    expect_text(find_leaks("ann", format_user_condition("ann")), "");
    expect_text(find_leaks("cyd", format_string("%s OR account IN ('physics', 'optics')",
                                                format_user_condition("cyd"))),
                "");

    PGconn *ann = connect_as_test_role("ann"), *analyst = connect_as_test_role("dee"),
           *owner = connect_as_test_role("owner");
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        const char *view = format_string("eff.%s", views[i]),
                   *digest = compute_digest(ann, view, "true");

        cr_expect(digest && *digest != '0' &&
                      !g_str_equal(digest, compute_digest(owner, view, "true")),
                  "%s", view);
    }
    for (char **source = list_relations(); *source; source++)
        if (g_str_has_prefix(*source, "eff."))
            cr_expect(g_strcmp0(compute_digest(analyst, *source, "true"),
                                compute_digest(owner, *source, "true")) == 0,
                      "an analyst does not read all of %s", *source);
    cr_expect(!compute_digest(analyst, "eff_store.archive", "true"));
    cr_expect(!compute_digest(analyst, "eff_store.pseudonym", "true"));
    for (char **table = split_string("orphan_step,load_chunk,sampled_run", ','); *table; table++)
        cr_expect(!compute_digest(analyst, format_string("eff_store.%s", *table), "true"), "%s",
                  *table);
    expect_text(run_sql_on(ann, "SELECT eff.expand_nodelist('n[1-2]')"), "n1\nn2");
    expect_text(run_sql_on(ann, "SELECT kind FROM eff_store.access"), "user");
    expect_text(run_sql_on(ann, "SELECT tablename FROM pg_stats WHERE schemaname = 'eff_store'"),
                "");
    expect_text(
        run_sql(format_string(
            "SELECT oid::regclass FROM pg_class, unnest('{%s,%s,%s}'::text[]) AS who WHERE relnamespace" IN_OUR_SCHEMAS
            " AND has_table_privilege(who, oid, 'INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')",
            get_test_role_name("ann"), get_test_role_name("cyd"), get_test_role_name("dee"))),
        "");
    expect_text(
        run_sql("SELECT proname FROM pg_proc WHERE prosecdef AND pronamespace" IN_OUR_SCHEMAS), "");
}

Test(privileges, objects_added_later_are_denied_or_restricted)
{
    access_fixture_load_and_grant();

    PGconn *owner = connect_as_test_role("owner"), *ann = connect_as_test_role("ann");
    run_sql_on(owner,
               "CREATE TABLE eff_store.later AS SELECT username, account FROM eff.jobs;"
               "CREATE TABLE eff.copied AS TABLE eff_store.later;"
               "CREATE MATERIALIZED VIEW eff.kept AS TABLE eff_store.later;"
               "CREATE VIEW eff_store.inner_view AS SELECT username, account FROM eff_store.job;"
               "CREATE VIEW eff.of_inner AS TABLE eff_store.inner_view;"
               "CREATE VIEW eff.of_kept AS TABLE eff.kept;"
               "CREATE VIEW eff.of_later AS TABLE eff_store.later;"
               "CREATE VIEW eff.of_views AS SELECT username, account FROM eff.jobs;"
               "CREATE VIEW eff.of_both AS SELECT username, account FROM eff_store.job()"
               " UNION ALL SELECT username, account FROM eff_store.job;"
               "CREATE VIEW eff.plain AS SELECT username, account FROM eff_store.job");
    expect_text(find_leaks("ann", format_user_condition("ann")), "");

    /* Verify that find_leaks() detects a leak. */
    run_sql_on(
        owner,
        "GRANT SELECT ON eff.plain, eff_store.later TO PUBLIC; GRANT SELECT (address) ON eff_store.mail TO PUBLIC;"
        "CREATE FUNCTION eff.total() RETURNS bigint LANGUAGE sql SECURITY DEFINER"
        " AS 'SELECT count(*) FROM eff_store.job'");
    expect_text(find_leaks("ann", format_user_condition("ann")),
                "eff.plain eff.total() eff_store.later mail.address ");

    run_as_test_role("owner", STATUS_SUCCESS, "db grant users");
    expect_text(find_leaks("ann", format_user_condition("ann")), "");
    if (PQserverVersion(ann) >= 150000)
        expect_text(run_sql_on(ann, "SELECT DISTINCT username FROM eff.plain"),
                    get_test_role_name("ann"));
    else
        cr_expect(!compute_digest(ann, "eff.plain", "true"));
    expect_text(run_sql_on(ann, "SELECT DISTINCT username FROM eff.of_views"),
                get_test_role_name("ann"));
}

Test(privileges, nothing_is_readable_before_a_grant_or_after_a_revoke)
{
    access_fixture_load();
    run_sql(format_string("CREATE ROLE %s LOGIN; CREATE ROLE %s LOGIN", get_test_role_name("ann"),
                          get_test_role_name("bob")));

    const char *before = snapshot_views();
    PGconn *ann = connect_as_test_role("ann"), *bob = connect_as_test_role("bob");
    for (char **source = list_relations(); *source; source++)
        cr_expect(!compute_digest(ann, *source, "true"), "%s", *source);
    expect_contains(run_as_test_role("ann", STATUS_FAILED, "--all")->err, "sreport-eff db grant");

    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db grant user %s", get_test_role_name("ann")));
    expect_text(run_sql_on(ann, "SELECT DISTINCT username FROM eff.jobs"),
                get_test_role_name("ann"));
    cr_expect(!compute_digest(bob, "eff.jobs", "true"));
    assert_same_text(snapshot_views(), before, "the owner's views");

    expect_contains(run_as_test_role("owner", STATUS_FAILED, "db revoke users")->err,
                    "nothing was changed");
    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db revoke user %s", get_test_role_name("ann")));
    for (char **source = list_relations(); *source; source++)
        cr_expect(!compute_digest(ann, *source, "true"), "%s", *source);
}

Test(privileges, a_grant_applies_to_group_members_and_follows_the_account_tree)
{
    const char *accounts =
        format_string("SELECT DISTINCT account FROM eff.jobs WHERE username = '%s' ORDER BY 1",
                      get_test_role_name("bob"));

    access_fixture_load();
    run_sql(format_string("CREATE ROLE %1$s; CREATE ROLE %2$s LOGIN IN ROLE %1$s",
                          get_test_role_name("staff"), get_test_role_name("eve")));
    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db grant coordinator %s physics", get_test_role_name("staff")));

    PGconn *eve = connect_as_test_role("eve");
    expect_text(run_sql_on(eve, accounts), "optics\nphysics");
    run_sql("INSERT INTO eff_store.account VALUES ('other', 'optics', '{biology,optics}')");
    run_as_test_role("owner", STATUS_SUCCESS, "ingest cases/scarf.psv");
    expect_text(run_sql_on(eve, accounts), "physics");
    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db grant coordinator %s biology", get_test_role_name("staff")));
    run_as_test_role(
        "owner", STATUS_SUCCESS,
        format_string("db revoke coordinator %s physics", get_test_role_name("staff")));
    expect_text(run_sql_on(eve, accounts), "biology");
    run_as_test_role("owner", STATUS_SUCCESS,
                     format_string("db grant analyst %s", get_test_role_name("staff")));
    expect_text(run_sql_on(eve, accounts), "biology\noptics\nphysics");
    expect_not_contains(run_as_test_role("eve", STATUS_SUCCESS, "--all")->err, "Only");
}

/* tests/lab/controller_test.c reads the coordinators from Slurm. */
Test(privileges, a_coordinator_in_slurm_gets_access_only_with_that_of_a_user)
{
    const char *accounts = "SELECT DISTINCT account FROM eff.jobs ORDER BY 1";
    const char *eve_name = get_test_role_name("eve");

    access_fixture_load();
    run_sql(format_string("INSERT INTO eff_store.coordinator VALUES ('demo', 'physics', '%s')",
                          eve_name));
    expect_not_contains(
        run_as_test_role("owner", STATUS_SUCCESS,
                         format_string("db grant user %s", get_test_role_name("ann")))
            ->out,
        eve_name);
    run_as_test_role("owner", STATUS_SUCCESS, "db grant users");

    PGconn *eve = connect_as_test_role("eve");
    expect_text(run_sql_on(eve, accounts), "optics\nphysics");
    expect_text(run_sql_on(connect_as_test_role("ann"), "TABLE eff_store.coordinator"), "");
    expect_contains(run_as_test_role("owner", STATUS_FAILED,
                                     format_string("db revoke coordinator %s physics", eve_name))
                        ->err,
                    "is a coordinator of physics in Slurm");
    run_as_test_role("owner", STATUS_SUCCESS, "db revoke users");
    cr_expect(!try_sql(eve, accounts));
}

Test(privileges, loads_create_roles_for_new_users_if_permitted)
{
    const char *long_name = format_string("%s%060d", get_test_role_name("x"), 0);
    const char *created_roles_query = format_string(
        "SELECT rolname FROM pg_roles WHERE rolname ~ '^(new|late|x)%s' AND rolcanlogin",
        get_test_role_name(""));

    access_fixture_load_and_grant();
    write_file(
        "new.psv",
        format_string(
            "JobID|User|Elapsed\n900001|%s|1:00\n900002|pg_user|1:00\n900003|public|1:00\n900004|%s|1:00\n900005|x\"; --|1:00\n",
            get_test_role_name("new"), long_name));
    run_as_test_role("owner", STATUS_SUCCESS, "ingest new.psv");
    expect_text(run_sql(created_roles_query), get_test_role_name("new"));
    expect_text(run_as_test_role("new", STATUS_SUCCESS, "jobs --all -o job_id -P -n")->out,
                "900001\n");

    run_sql(format_string("ALTER ROLE %s NOCREATEROLE", get_test_role_name("owner")));
    write_file("late.psv",
               format_string("JobID|User|Elapsed\n900006|%s|1:00\n", get_test_role_name("late")));
    run_as_test_role("owner", STATUS_SUCCESS, "ingest late.psv");
    expect_contains(run_as_test_role("owner", STATUS_SUCCESS, "db grant users")->err,
                    "lacks CREATEROLE");
    expect_contains(run_as_test_role("owner", STATUS_FAILED,
                                     format_string("db grant user %s", get_test_role_name("late")))
                        ->err,
                    format_string("CREATE ROLE %s LOGIN", get_test_role_name("late")));
    expect_text(run_sql(created_roles_query), get_test_role_name("new"));
    run_sql(format_string("CREATE ROLE %s LOGIN", get_test_role_name("late")));
    expect_text(run_as_test_role("late", STATUS_SUCCESS, "jobs --all -o job_id -P -n")->out,
                "900006\n");
}

Test(privileges, grants_persist_through_a_restore)
{
    access_fixture_load_and_grant();
    expect_contains(run_as_test_role("dee", STATUS_FAILED, "db backup part.backup")->err,
                    "only the owner");
    run_as_test_role("owner", STATUS_SUCCESS, "db backup all.backup");
    use_new_database();
    run_sql(format_string("GRANT CREATE ON DATABASE %s TO %s", run_sql("SELECT current_database()"),
                          get_test_role_name("owner")));
    run_as_test_role("owner", STATUS_SUCCESS, "db restore all.backup");
    expect_text(run_sql_on(connect_as_test_role("ann"), "SELECT DISTINCT username FROM eff.jobs"),
                get_test_role_name("ann"));
    expect_text(find_leaks("ann", format_user_condition("ann")), "");
}

Test(privileges, invalid_grants_are_rejected_and_role_names_are_quoted)
{
    static const char *const invalid_arguments[] = {
        "grant everyone",           "grant users ann",     "grant user",
        "grant analyst ''",         "grant analyst ,",     "grant coordinator ann",
        "grant coordinator ann ''", "grant users -M demo", "revoke"
    };
    const char *special_name = get_test_role_name("O\"Neil; x");

    run_program("ingest cases/scarf.psv");
    for (size_t i = 0; i < G_N_ELEMENTS(invalid_arguments); i++)
        run_with_status(STATUS_USAGE, "db %s", invalid_arguments[i]);
    run_with_status(STATUS_USAGE, "db grant analyst %064d", 0);
    run_with_status(STATUS_FAILED, "db grant analyst public");
    expect_text(run_sql("TABLE eff_store.access"), "");

    expect_match(run_program("db grant analyst '%s'", special_name)->out,
                 format_string("^%s +analyst +all jobs", special_name));
    expect_text(
        run_sql(format_string(
            "SELECT set_config('role', '%s', false); SELECT count(*) FROM eff.jobs", special_name)),
        "12");
}
