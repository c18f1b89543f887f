#include "ingest/load/clusters.h"

#include "ingest/load/wire.h"

GStrv clusters_read_names(const Session *session, GError **error)
{
    g_autoptr(PGresult) result =
        db_query_text(session->conn, error, "SELECT name FROM eff_store.cluster ORDER BY 1", NULL);

    return result ? db_copy_column(result, 0) : NULL;
}

GHashTable *cluster_map_read(PGconn *conn, int64_t load_id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_text(
        conn, error,
        "SELECT old_name, cluster, 0 FROM eff_store.cluster_alias UNION ALL"
        " SELECT input_name, cluster, 1 FROM eff_store.load_cluster WHERE load_id = $1 ORDER BY 3",
        wire_format_integer(load_id).text, NULL);
    GHashTable *map = rows ? g_hash_table_new(NULL, NULL) : NULL;

    for (int row = 0; rows && row < PQntuples(rows); row++) {
        const char *cluster = db_get_text(rows, row, 1);

        g_hash_table_insert(
            map, GUINT_TO_POINTER(g_quark_from_string(db_get_text(rows, row, 0))),
            GUINT_TO_POINTER(cluster ? g_quark_from_string(cluster) : DROPPED_CLUSTER));
    }
    return map;
}

GQuark cluster_map_get(GHashTable *map, GQuark input_name)
{
    const GQuark cluster = GPOINTER_TO_UINT(g_hash_table_lookup(map, GUINT_TO_POINTER(input_name)));

    return cluster ? cluster : input_name;
}

bool clusters_fail_adoption(const char *name, GError **error)
{
    return fail(error,
                "the stored jobs have no cluster name, and may not belong to cluster %s; "
                "name them first with `sreport-eff db rename-cluster " DEFAULT_CLUSTER " NAME`",
                name);
}

static GQuark get_any_cluster(GHashTable *set)
{
    GHashTableIter iterator;
    void *quark = NULL;

    g_hash_table_iter_init(&iterator, set);
    g_hash_table_iter_next(&iterator, &quark, NULL);
    return GPOINTER_TO_UINT(quark);
}

static void add_name(GHashTable *set, const char *name)
{
    g_hash_table_add(set, GUINT_TO_POINTER(g_quark_from_string(name)));
}

/* Unnamed rows go to `requested`, else to the only cluster of the input and the warehouse, else to
 * DEFAULT_CLUSTER. If that is the only stored cluster, it takes the single name in the input. */
bool clusters_assign(const char *const *stored, const char *requested, GHashTable *input_clusters,
                     ClusterAssignment *assignment, GError **error)
{
    const bool only_default = stored[0] && !stored[1] && g_str_equal(stored[0], DEFAULT_CLUSTER);
    const bool has_unnamed = g_hash_table_contains(input_clusters, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    GHashTableIter iterator;

    *assignment = (ClusterAssignment){};
    g_hash_table_iter_init(&iterator, input_clusters);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        if (name)
            g_hash_table_add(names, name);
    if (requested && has_unnamed)
        add_name(names, requested);
    if (only_default && get_any_cluster(names) &&
        !g_hash_table_contains(names,
                               GUINT_TO_POINTER(g_quark_from_static_string(DEFAULT_CLUSTER)))) {
        assignment->default_renamed_to = get_any_cluster(names);
        if (g_hash_table_size(names) > 1)
            return clusters_fail_adoption(g_quark_to_string(assignment->default_renamed_to), error);
    }
    if (!has_unnamed)
        return true;

    for (const char *const *name = stored; *name && !assignment->default_renamed_to; name++)
        add_name(names, *name);
    if (!requested && g_hash_table_size(names) > 1)
        return fail(error, "some input names no cluster, and there are several; pass "
                           "--cluster NAME, or add Cluster to sacct's -o list");
    assignment->fallback_cluster =
        requested || !get_any_cluster(names)
            ? g_quark_from_string(requested ? requested : DEFAULT_CLUSTER)
            : get_any_cluster(names);
    return true;
}

bool cluster_check_name(const char *name, GError **error)
{
    return (*name && g_utf8_validate(name, -1, NULL) && !strchr(name, ',')) ||
           fail_usage(error,
                      "\"%s\" cannot be a cluster's name: expected non-empty UTF-8 without commas",
                      name);
}

bool cluster_register(const Session *session, const char *name, GError **error)
{
    return db_run_text(session->conn, error,
                       "INSERT INTO eff_store.cluster VALUES ($1) ON CONFLICT DO NOTHING", name,
                       NULL);
}

bool clusters_run_on_tables(PGconn *conn, const char *pattern, bool skips_billing_tables,
                            const char *first, const char *second, GError **error)
{
    g_autoptr(PGresult) statements = db_query_text(
        conn, error,
        "SELECT format($1, attrelid::regclass, attname) FROM pg_attribute JOIN pg_class c ON c.oid = attrelid"
        " WHERE relnamespace = 'eff_store'::regnamespace AND relkind = 'r'"
        " AND (attname = 'cluster' OR (relname, attname) = ('cluster', 'name'))"
        " AND NOT ($2 AND relname ~ '^(rate|budget|statement)(_|$)')",
        pattern, skips_billing_tables ? "true" : "false", NULL);

    for (int row = 0; statements && row < PQntuples(statements); row++)
        if (!db_run_text(conn, error, db_get_text(statements, row, 0), first, second, NULL))
            return false;
    return statements != NULL;
}

bool cluster_rename(const Session *session, const char *old_name, const char *new_name,
                    GError **error)
{
    PGconn *conn = session->conn;

    return clusters_run_on_tables(conn, "UPDATE %1$s SET %2$I = $2 WHERE %2$I = $1", false,
                                  old_name, new_name, error) &&
           db_run_text(conn, error,
                       "UPDATE eff_store.cluster SET adoption_time = NULL WHERE name = $1",
                       new_name, NULL) &&
           db_run_text(conn, error, "DELETE FROM eff_store.cluster_alias WHERE old_name = $1",
                       new_name, NULL) &&
           (g_str_equal(old_name, DEFAULT_CLUSTER) || g_str_equal(new_name, DEFAULT_CLUSTER) ||
            db_run_text(conn, error, "INSERT INTO eff_store.cluster_alias VALUES ($1, $2)",
                        old_name, new_name, NULL));
}

bool cluster_adopt_default(const Session *session, const char *name, GError **error)
{
    return cluster_rename(session, DEFAULT_CLUSTER, name, error) &&
           db_run_text(session->conn, error,
                       "UPDATE eff_store.cluster SET adoption_time = now() WHERE name = $1", name,
                       NULL);
}

bool cluster_revert_adoption(const Session *session, GError **error)
{
    g_autoptr(PGresult) adopted = db_query_text(
        session->conn, error,
        "SELECT name FROM eff_store.cluster c WHERE adoption_time > (SELECT max(load_time) FROM eff_store.load)"
        " AND NOT EXISTS (SELECT FROM eff_store.cluster WHERE name <> c.name)"
        " AND NOT EXISTS (TABLE eff_store.sync_cursor)",
        NULL);

    return adopted && (PQntuples(adopted) == 0 ||
                       cluster_rename(session, db_get_text(adopted, 0, 0), DEFAULT_CLUSTER, error));
}
