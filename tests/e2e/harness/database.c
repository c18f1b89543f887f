#include "tests/e2e/harness/harness.h"

#include "schema/connection/session.h"

#include <unistd.h>

#define CONNINFO_FORMAT "host='%s/postgres' user=sreport_eff dbname=%s"
#define TEMPLATE_WAREHOUSE "template_warehouse"

static const char *database_name;    /* on the shared server; NULL if the test uses `data_dir` */
static const char *pending_template; /* NULL once the database exists; its first use creates it */
static const char *data_dir;

static const char *format_conninfo(const char *directory, const char *name)
{
    const char *absolute_path =
        g_path_is_absolute(directory)
            ? directory
            : format_string("%s/%s", (char *)free_at_teardown(g_get_current_dir(), g_free),
                            directory);

    return format_string(CONNINFO_FORMAT, absolute_path, name);
}

static const char *format_shared_conninfo(const char *name)
{
    return format_conninfo(format_string("%s/" SHARED_DATA_DIR, g_getenv(SCRATCH_VARIABLE)), name);
}

static PGconn *open_connection(const char *connection_string)
{
    PGconn *conn = PQconnectdb(connection_string);

    cr_assert(PQstatus(conn) == CONNECTION_OK, "%s", PQerrorMessage(conn));
    return conn;
}

static const char *connect_and_query(const char *connection_string, const char *query)
{
    PGconn *conn = open_connection(connection_string);
    const char *output = run_sql_on(conn, query);

    PQfinish(conn);
    return output;
}

bool prepare_shared_server(const char *scratch_directory)
{
    /* Durability is off, because the crash tests use their own servers. */
    static const char *const statements[] = {
        "ALTER SYSTEM SET fsync = off",
        "ALTER SYSTEM SET full_page_writes = off",
        "SELECT pg_reload_conf()",
        ("CREATE DATABASE " TEMPLATE_WAREHOUSE),
    };
    g_autofree char *directory = g_build_filename(scratch_directory, SHARED_DATA_DIR, NULL);
    g_autofree char *maintenance_conninfo = g_strdup_printf(CONNINFO_FORMAT, directory, "postgres");
    g_auto(ConnectionOptions)
        options = { .conninfo = g_strdup_printf(CONNINFO_FORMAT, directory, TEMPLATE_WAREHOUSE) };
    PGconn *conn = PQconnectdb(maintenance_conninfo);
    g_autoptr(GError) error = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        PQclear(PQexec(conn, statements[i]));
    PQfinish(conn);

    g_autoptr(Session) session = session_open_committed(&options, &error);
    if (!session)
        g_printerr("cannot create " TEMPLATE_WAREHOUSE ": %s\n", error->message);
    return session != NULL;
}

void release_database(void)
{
    if (database_name && !pending_template)
        connect_and_query(format_shared_conninfo("postgres"),
                          format_string("DROP DATABASE %s (FORCE)", database_name));
    if (data_dir)
        run_program("db stop");
    database_name = pending_template = data_dir = NULL;
}

static void use_template(const char *template_name)
{
    release_database();
    database_name = format_string("test_%d", getpid());
    pending_template = template_name;
}

void use_new_warehouse(void)
{
    use_template(g_str_equal(g_getenv("TZ"), "UTC") ? TEMPLATE_WAREHOUSE : "template1");
}

void use_new_database(void)
{
    use_template("template1");
}

void use_data_dir(const char *directory)
{
    release_database();
    data_dir = directory;
}

static void create_database(const char *template_name)
{
    PGconn *conn = open_connection(format_shared_conninfo("postgres"));
    /* From PostgreSQL 15 the default strategy writes each page to the WAL too. */
    const char *strategy = PQserverVersion(conn) >= 150'000 ? "STRATEGY FILE_COPY" : "";

    run_sql_on(conn, format_string("CREATE DATABASE %s TEMPLATE %s %s", database_name,
                                   template_name, strategy));
    PQfinish(conn);
}

const char *get_conninfo(void)
{
    if (pending_template)
        create_database(g_steal_pointer(&pending_template));
    return database_name ? format_shared_conninfo(database_name)
                         : format_conninfo(data_dir, "postgres");
}

const char *get_warehouse_option(void)
{
    return format_string(
        "%s %s", database_name ? "--db" : "--data-dir",
        (char *)free_at_teardown(g_shell_quote(database_name ? get_conninfo() : data_dir), g_free));
}

PGconn *connect_to_warehouse(void)
{
    return free_at_teardown(open_connection(get_conninfo()), (GDestroyNotify)PQfinish);
}

const char *run_sql_on(PGconn *conn, const char *query)
{
    PGresult *result = PQexec(conn, query);
    GString *lines = g_string_new(NULL);

    cr_assert(!*PQresultErrorMessage(result) && result, "%s\n%s", query, PQerrorMessage(conn));
    for (int row = 0; row < PQntuples(result); row++)
        g_string_append(g_string_append(lines, row ? "\n" : ""), PQgetvalue(result, row, 0));
    PQclear(result);
    return free_at_teardown(g_string_free(lines, false), g_free);
}

const char *run_sql(const char *query)
{
    return connect_and_query(get_conninfo(), query);
}

double query_number(const char *query)
{
    const char *output = run_sql(query);

    return *output ? g_ascii_strtod(output, NULL) : NAN;
}

const char *wait_for_row(const TestProcess *process, const char *query)
{
    constexpr unsigned long MIN_DELAY_US = 10'000;
    constexpr unsigned long MAX_DELAY_US = 100'000;
    PGconn *conn = open_connection(get_conninfo());
    const char *output;

    for (unsigned long delay_us = MIN_DELAY_US; !*(output = run_sql_on(conn, query));
         delay_us = MIN(delay_us * 5 / 4, MAX_DELAY_US)) {
        cr_assert(!has_exited(process), "%s\nexited before this query returned a row: %s\n%s",
                  process->command, query, read_file(process->err_path));
        g_usleep(delay_us);
    }
    PQfinish(conn);
    return output;
}

const char *snapshot_views(void)
{
    /* Lists the columns other than job_key. WITHOUT_JOB_KEY takes four times the CPU time. */
    static const char build_query[] =
        "SELECT string_agg(format('SELECT %L || ROW(%s) FROM %s', name || ' ', columns, name),"
        "                  ' UNION ALL ') || ' ORDER BY 1'"
        " FROM unnest('{eff.jobs, eff.steps, eff.findings, eff.usage_daily, eff.usage_monthly,"
        "  eff_store.outcome_day, eff_store.step_day, eff_store.finding_day,"
        "  eff_store.user_year}'::text[]) AS name,"
        " LATERAL (SELECT string_agg(quote_ident(attname), ',' ORDER BY attnum) AS columns"
        "  FROM pg_attribute WHERE attrelid = name::regclass AND attnum > 0"
        "  AND attname <> 'job_key') a";
    PGconn *conn = open_connection(get_conninfo());
    const char *snapshot = run_sql_on(conn, run_sql_on(conn, build_query));

    PQfinish(conn);
    return snapshot;
}

pid_t read_server_pid(const char *directory)
{
    const long pid =
        strtol(read_file(format_string("%s/postgres/postmaster.pid", directory)), NULL, 10);

    cr_assert(pid > 1);
    return (pid_t)pid;
}
