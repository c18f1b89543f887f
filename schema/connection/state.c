#include "schema/connection/state.h"

#include "base/containers.h"
#include "base/times.h"
#include "schema/connection/migrate.h"
#include "schema/views.h"

#include <inttypes.h>

static const char state_query[] =
    "SELECT *, set_config('TimeZone', timezone, true), pg_is_in_recovery() AS is_replica,"
    " row_security_active(tableoid) AS is_limited, has_table_privilege(tableoid, 'UPDATE') AS may_write"
    " FROM eff_store.warehouse";

static constexpr PruningTimes NO_PRUNING = { nullptr, UNKNOWN, UNKNOWN };

static GArray *read_prunings(PGconn *conn, GError **error)
{
    g_autoptr(PGresult) rows = db_query_text(
        conn, error,
        "SELECT name, steps_pruned_time, pruned_time FROM eff_store.cluster ORDER BY 1", NULL);
    GArray *prunings = rows ? ARRAY_NEW(PruningTimes) : NULL;

    for (int row = 0; rows && row < PQntuples(rows); row++) {
        const PruningTimes pruning = { g_intern_string(db_get_text(rows, row, 0)),
                                       db_get_integer(rows, row, 1), db_get_integer(rows, row, 2) };

        g_array_append_val(prunings, pruning);
    }
    return prunings;
}

PruningTimes pruning_get(const GArray *prunings, Span cluster)
{
    FOR_EACH_ELEMENT (const PruningTimes, pruning, prunings)
        if (span_equals_string(cluster, pruning->cluster))
            return *pruning;
    return NO_PRUNING;
}

PruningTimes pruning_get_latest(const GArray *prunings, const char *const *clusters)
{
    PruningTimes latest = NO_PRUNING;

    FOR_EACH_ELEMENT (const PruningTimes, pruning, prunings) {
        if (clusters && !g_strv_contains(clusters, pruning->cluster))
            continue;
        latest.steps_pruned_time = MAX(latest.steps_pruned_time, pruning->steps_pruned_time);
        latest.pruned_time = MAX(latest.pruned_time, pruning->pruned_time);
    }
    return latest;
}

static int64_t get_integer(const PGresult *state, const char *name)
{
    return db_get_integer(state, 0, PQfnumber(state, name));
}

static bool get_flag(const PGresult *state, const char *name)
{
    return *PQgetvalue(state, 0, PQfnumber(state, name)) == 't';
}

static bool read_versions(Session *session, const PGresult *state, GError **error)
{
    g_autofree char *view_hash = views_get_hash();
    const int64_t derivation = get_integer(state, "derivation_version");
    const int64_t pending = get_integer(state, "pending_derivation_version");

    if (MAX(derivation, pending) > DERIVATION_VERSION)
        return fail_with(error, ERROR_VERSION_MISMATCH,
                         "the warehouse in %s has derivation version %" PRId64
                         ", and this sreport-eff supports only %d; upgrade sreport-eff",
                         session->display_name, MAX(derivation, pending), DERIVATION_VERSION);
    session->has_current_schema =
        g_strcmp0(db_get_text(state, 0, PQfnumber(state, "view_hash")), view_hash) == 0;
    session->has_current_derivation = derivation == DERIVATION_VERSION;
    session->derived_until_key =
        pending == DERIVATION_VERSION ? get_integer(state, "derived_until_key") : 0;
    return true;
}

void session_select_clusters(Session *session, const char *const *clusters)
{
    const PruningTimes latest = pruning_get_latest(session->prunings, clusters);

    session->steps_pruned_time = latest.steps_pruned_time;
    session->pruned_time = latest.pruned_time;
}

bool state_read(Session *session, const char *preamble, WarehouseState *found, GError **error)
{
    g_autofree char *statements = g_strconcat(preamble, state_query, NULL);
    PGresult *result = PQexec(session->conn, statements);
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const bool is_absent = g_strcmp0(sqlstate, "42P01") == 0 || g_strcmp0(sqlstate, "3F000") == 0;
    const bool is_denied = g_strcmp0(sqlstate, "42501") == 0;
    g_autoptr(PGresult) state =
        db_check_result(session->conn, result, is_absent || is_denied ? NULL : error);

    *found = (WarehouseState){};
    if (is_denied || (state && !PQntuples(state)))
        return fail_with(
            error, ERROR_PERMISSION_DENIED,
            "cannot read the warehouse in %s: permission denied for role %s; its owner can "
            "grant access with `sreport-eff db grant`",
            session->display_name, session->role);
    if (!state) {
        g_prefix_error(error, "cannot read the warehouse in %s: ", session->display_name);
        return is_absent;
    }
    *found = (WarehouseState){ get_integer(state, "version"), get_flag(state, "is_replica"),
                               get_flag(state, "is_limited"), get_flag(state, "may_write") };
    if (found->version > schema_get_version())
        return fail_with(error, ERROR_VERSION_MISMATCH,
                         "the warehouse in %s has format %" PRId64
                         ", and this sreport-eff supports only %d; upgrade sreport-eff",
                         session->display_name, found->version, schema_get_version());
    session->format = (int)found->version;
    session->has_current_schema = false;
    if (found->version < schema_get_version())
        return true;
    if (!read_versions(session, state, error))
        return false;

    g_free(session->zone_name);
    g_clear_pointer(&session->zone, g_time_zone_unref);
    session->zone_name = g_strdup(db_get_text(state, 0, PQfnumber(state, "timezone")));
    session->zone = zone_open(session->zone_name, error);
    session->first_time = get_integer(state, "first_time");
    session->last_time = get_integer(state, "last_time");
    session->longest_run_s = get_integer(state, "longest_run_s");
    session->next_job_key = get_integer(state, "next_job_key");
    g_clear_pointer(&session->prunings, g_array_unref);
    if (!session->zone || !(session->prunings = read_prunings(session->conn, error)))
        return false;
    session_select_clusters(session, NULL);
    return true;
}
