#include "ingest/load/metadata_store.h"

#include "base/embed.h"

bool metadata_store_values(const MetadataStore *store, const char *kind, GHashTable *values,
                           bool *changed, GError **error)
{
    static const char statement[] = {
#embed "config_history.sql" suffix(, 0)
    };
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(values, NULL);
    g_autofree const char **texts = g_new0(const char *, g_hash_table_size(values) + 1);
    g_autoptr(SqlBuilder) sql = sql_new();

    for (size_t i = 0; names[i]; i++)
        texts[i] = g_hash_table_lookup(values, names[i]);
    sql_append(sql, "%s", statement);
    sql_bind_text_array(sql, names);
    sql_bind_text_array(sql, texts);
    sql_bind_text(sql, store->cluster);
    sql_bind_text(sql, kind);
    sql_bind_integer(sql, store->now);

    g_autoptr(PGresult) changes = db_run_query(store->conn, sql, error);
    if (changes && changed)
        *changed = PQntuples(changes) > 0;
    return changes != NULL;
}

/* Appends the CTE `lines`: each line's `cell` array, times and `last_text`, which starts at cell
 * `last_cell` and may contain the delimiter. Continuation lines lack times and are dropped. */
static void append_lines_cte(SqlBuilder *sql, const GString *text, int last_cell)
{
    sql_append(
        sql,
        "WITH lines AS (SELECT cell, cell[1]::bigint AS start_time,"
        " nullif(substring(cell[2] FROM '^[0-9]{1,10}$'), '0')::bigint AS end_time,"
        " array_to_string(cell[%d:], '|') AS last_text"
        " FROM unnest(string_to_array(%s, chr(10))) AS line, string_to_array(line, '|') AS cell"
        " WHERE line ~ '^[0-9]{9,10}[|]' AND cardinality(cell) >= %d) ",
        last_cell, sql_bind_text(sql, text->str), last_cell);
}

bool metadata_store_events(const MetadataStore *store, const GString *text, bool is_polled,
                           GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    /* An older file may show an event as open, so a stored end_time is never cleared. */
    append_lines_cte(sql, text, 6);
    sql_append(
        sql,
        "INSERT INTO eff_store.event SELECT DISTINCT ON (cell[3], start_time)"
        " %s, cell[3], start_time, end_time, nullif(cell[4], ''), cell[5], last_text, %s FROM lines"
        " ORDER BY cell[3], start_time, end_time DESC NULLS LAST"
        " ON CONFLICT (cluster, node, start_time) DO UPDATE SET (is_polled, end_time, state, tres, reason) ="
        " (excluded.is_polled OR event.is_polled, coalesce(excluded.end_time, event.end_time), coalesce(excluded.state, event.state),"
        " coalesce(nullif(excluded.tres, ''), event.tres),"
        " CASE WHEN excluded.reason ~ '(^|[+])$' AND event.reason <> '' THEN event.reason ELSE excluded.reason END)",
        sql_bind_text(sql, store->cluster), is_polled ? "true" : "false");
    return db_run_statement(store->conn, sql, error);
}

bool metadata_store_reservations(const MetadataStore *store, const GString *text, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    append_lines_cte(sql, text, 7);
    sql_append(
        sql,
        "INSERT INTO eff_store.reservation SELECT DISTINCT ON (cell[3], start_time)"
        " %s, cell[3], start_time, end_time, last_text, nullif(cell[4], ''), nullif(cell[5], ''), cell[6], %s FROM lines"
        " ON CONFLICT (cluster, id, start_time) DO UPDATE SET (end_time, name, flags, nodelist, tres, seen_time) ="
        " (excluded.end_time, excluded.name, excluded.flags, excluded.nodelist, excluded.tres, excluded.seen_time)",
        sql_bind_text(sql, store->cluster), sql_bind_integer(sql, store->now));
    /* Slurm does not retain a reservation that is deleted or moved before it starts. */
    return db_run_text(
               store->conn, error,
               "DELETE FROM eff_store.reservation WHERE cluster = $1 AND seen_time < start_time",
               store->cluster, NULL) &&
           db_run_statement(store->conn, sql, error);
}

bool metadata_store_coordinators(const MetadataStore *store, const GString *text, GError **error)
{
    static const char statement[] = {
#embed "metadata_store_coordinators.sql" suffix(, 0)
    };
    g_autofree char *valid_text = g_utf8_make_valid(text->str, -1);

    return db_run_text(store->conn, error, statement, store->cluster, valid_text, NULL);
}
