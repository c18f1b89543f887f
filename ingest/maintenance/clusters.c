#include "ingest/maintenance/maintenance.h"

#include "base/embed.h"
#include "base/log.h"
#include "ingest/load/changes.h"
#include "ingest/load/clusters.h"
#include "ingest/load/load_log.h"
#include "ingest/load/totals.h"

static const char clusters_contents_sql[] = {
#embed "clusters_contents.sql" suffix(, 0)
};

static const char clusters_unused_sql[] = {
#embed "clusters_unused.sql" suffix(, 0)
};

static bool check_cluster_exists(const Session *session, const char *name, bool must_exist,
                                 GError **error)
{
    g_auto(GStrv) clusters = clusters_read_names(session, error);

    if (!clusters || !name || g_strv_contains((const char *const *)clusters, name) == must_exist)
        return clusters != NULL;

    g_autofree char *list = g_strjoinv(", ", clusters);
    return fail_with(error, must_exist ? ERROR_NOT_FOUND : ERROR_FAILED,
                     must_exist ? "there is no cluster %s; the warehouse has: %s"
                                : "there is a cluster %s already; the warehouse has: %s",
                     name, list);
}

bool clusters_require(const Session *session, const char *name, GError **error)
{
    return check_cluster_exists(session, name, true, error);
}

bool clusters_rename(ConnectionOptions *connection_options, char *old_name, char *new_name,
                     GError **error)
{
    text_convert_to_lowercase(old_name);
    text_convert_to_lowercase(new_name);

    g_autoptr(Session) session = cluster_check_name(new_name, error)
                                     ? session_open(connection_options, ACCESS_WRITE, error)
                                     : NULL;
    return session && check_cluster_exists(session, old_name, true, error) &&
           check_cluster_exists(session, new_name, false, error) &&
           cluster_rename(session, old_name, new_name, error) && session_commit(session, error);
}

static bool delete_cluster_rows(PGconn *conn, const char *name, GError **error)
{
    return clusters_run_on_tables(conn, "DELETE FROM %1$s WHERE %2$I = $1", true, name, NULL,
                                  error);
}

bool clusters_delete_unused(PGconn *conn, const char *names, GError **error)
{
    g_autoptr(PGresult) unused = db_query_text(conn, error, clusters_unused_sql, names, NULL);

    for (int row = 0; unused && row < PQntuples(unused); row++)
        if (!delete_cluster_rows(conn, db_get_text(unused, row, 0), error))
            return false;
    return unused != NULL;
}

/* Sets `is_alias` if `name` is a former name of a cluster; then only the alias is removed. */
static bool log_drop_preview(const Session *session, const char *name, bool *is_alias,
                             GError **error)
{
    g_autoptr(PGresult) contents =
        db_query_text(session->conn, error, clusters_contents_sql, name, NULL);

    if (!contents)
        return false;
    if ((*is_alias = db_get_text(contents, 0, 0) != NULL)) {
        log_notice(
            "%1$s is a former name of cluster %2$s. This removes only the name: later input that "
            "names %1$s creates a new cluster, and %2$s is unchanged.",
            name, db_get_text(contents, 0, 0));
        return true;
    }
    if (!clusters_require(session, name, error))
        return false;
    log_notice("From the warehouse in %s, this removes cluster %s:\n"
               "  %s with %s, and all its totals\n"
               "  %s, and its events, accounts and settings\n"
               "  its part of %s",
               session->display_name, name,
               format_plural(db_get_integer(contents, 0, 1), "job record").text,
               format_plural(db_get_integer(contents, 0, 2), "step").text,
               format_plural(db_get_integer(contents, 0, 3), "node").text,
               format_plural(db_get_integer(contents, 0, 4), "load").text);
    if (db_get_integer(contents, 0, 5))
        log_notice("Its closed statements remain, and the next open period credits their charges.");
    return true;
}

static bool drop_cluster(const Session *session, const char *name, GError **error)
{
    PGconn *conn = session->conn;

    /* A load that also has other clusters is kept, and its replay skips the rows of `name`. */
    return db_run_text(
               conn, error,
               "DELETE FROM eff_store.load WHERE load_id IN (SELECT load_id FROM eff_store.load_cluster"
               " GROUP BY 1 HAVING bool_and(cluster = $1))",
               name, NULL) &&
           db_run_text(conn, error,
                       "UPDATE eff_store.load_cluster SET cluster = NULL WHERE cluster = $1", name,
                       NULL) &&
           load_log_delete_unused_chunks(conn, error) && delete_cluster_rows(conn, name, error) &&
           changes_delete_dangling_rows(conn, error) && totals_reset_time_range(session, error);
}

bool clusters_drop(ConnectionOptions *connection_options, char *name, ConfirmCallback *confirm,
                   GError **error)
{
    g_autoptr(Session) session = session_open(connection_options, ACCESS_READ_OWN, error);
    bool is_alias;

    text_convert_to_lowercase(name);
    if (!session || !session_check_writable(session, error) ||
        !log_drop_preview(session, name, &is_alias, error))
        return false;
    g_clear_pointer(&session, session_close);
    if ((confirm && !confirm(error)) ||
        !(session = session_open(connection_options, ACCESS_WRITE, error)))
        return false;
    if (!(is_alias
              ? db_run_text(session->conn, error,
                            "DELETE FROM eff_store.cluster_alias WHERE old_name = $1", name, NULL)
              : drop_cluster(session, name, error)) ||
        !session_commit(session, error))
        return false;
    log_notice("Removed %s.", name);
    return true;
}
