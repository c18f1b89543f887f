#include "schema/connection/migrate.h"

#include "base/embed.h"
#include "base/times.h"
#include "schema/access.h"
#include "schema/views.h"

/* clang-format off */
/* A released migration never changes. */
static const char *const migrations[] = {
    (const char[]){
#embed "../migrations/001_warehouse.sql" suffix(,)
    0 },
    (const char[]){
#embed "../migrations/002_mail.sql" suffix(,)
    0 },
    (const char[]){
#embed "../migrations/003_plain_storage.sql" suffix(,)
    0 },
    (const char[]){
#embed "../migrations/004_jobs.sql" suffix(,)
#embed "../migrations/004_inventory.sql" suffix(,)
#embed "../migrations/004_names.sql" suffix(,)
#embed "../migrations/004_edit_lock.sql" suffix(,)
#embed "../migrations/004_portal.sql" suffix(,)
#embed "../migrations/004_current_usage.sql" suffix(,)
#embed "../migrations/004_gpus.sql" suffix(,)
#embed "../migrations/004_gpu_advice.sql" suffix(,)
#embed "../migrations/004_samples.sql" suffix(,)
#embed "../migrations/004_prometheus.sql" suffix(,)
#embed "../migrations/004_run_layout.sql" suffix(,)
#embed "../migrations/004_job_facts.sql" suffix(,)
#embed "../migrations/004_rates.sql" suffix(,)
#embed "../migrations/004_charge_rollups.sql" suffix(,)
#embed "../migrations/004_prunable_rollups.sql" suffix(,)
#embed "../migrations/004_statements.sql" suffix(,)
#embed "../migrations/004_account_tree.sql" suffix(,)
#embed "../migrations/004_budgets.sql" suffix(,)
#embed "../migrations/004_pruned_slices.sql" suffix(,)
    0 },
};

static const char drop_format2_tables[] = {
#embed "../migrations/003_plain_storage_end.sql" suffix(,)
    0 };
/* clang-format on */

int schema_get_version(void)
{
    return G_N_ELEMENTS(migrations);
}

static bool check_encoding(PGconn *conn, GError **error)
{
    const char *encoding = PQparameterStatus(conn, "server_encoding");

    return g_strcmp0(encoding, "UTF8") == 0 || g_strcmp0(encoding, "SQL_ASCII") == 0 ||
           fail(error,
                "the database's encoding is %s, which cannot store every job name; "
                "create a database with `createdb -E UTF8 -T template0`",
                encoding);
}

static bool store_local_time_zone(PGconn *conn, GError **error)
{
    g_autofree char *name = zone_get_local_name();
    g_autoptr(GTimeZone) zone = zone_open(name, NULL);

    if (!zone)
        return fail(error,
                    "the local time zone, \"%s\", is not in the tz database; run this "
                    "once with TZ set to a name such as Europe/Paris",
                    name);
    return db_run_text(conn, error,
                       "INSERT INTO eff_store.warehouse (version, timezone) VALUES (0, $1)", name,
                       NULL);
}

static bool apply_migrations(PGconn *conn, int version, int target_version, GError **error)
{
    for (int next = version; next < target_version; next++)
        if (!db_run_text(conn, error, migrations[next], NULL) ||
            (next == 0 && !store_local_time_zone(conn, error)))
            return false;
    return true;
}

bool schema_create_tables(PGconn *conn, int version, GError **error)
{
    return check_encoding(conn, error) && apply_migrations(conn, 0, version, error) &&
           (version < FIRST_PLAIN_FORMAT || db_run_text(conn, error, drop_format2_tables, NULL));
}

bool schema_begin_migration(PGconn *conn, int version, GError **error)
{
    g_autofree char *view_hash = views_get_hash();
    g_autoptr(SqlBuilder) update = sql_new();

    sql_append(update, "UPDATE eff_store.warehouse SET version = %d, view_hash = %s",
               schema_get_version(), sql_bind_text(update, view_hash));
    return (version ? apply_migrations(conn, version, schema_get_version(), error)
                    : schema_create_tables(conn, schema_get_version(), error)) &&
           views_define(conn, error) && db_run_statement(conn, update, error);
}

bool schema_finish_migration(PGconn *conn, int version, GError **error)
{
    return (version == 0 || version >= FIRST_PLAIN_FORMAT ||
            db_run_text(conn, error, drop_format2_tables, NULL)) &&
           access_reapply_grants(conn, error);
}

bool schema_finish_derivation(PGconn *conn, GError **error)
{
    g_autofree char *version = g_strdup_printf("%d", DERIVATION_VERSION);

    return db_run_text(conn, error,
                       "UPDATE eff_store.warehouse SET derivation_version = $1,"
                       " pending_derivation_version = NULL, derived_until_key = NULL",
                       version, NULL);
}
