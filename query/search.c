#include "query/search.h"

#include "base/embed.h"
#include "query/spec/filters.h"

static const char names_sql[] = {
#embed "search_names.sql" suffix(, 0)
};

static const OutputColumn columns[] = {
    { "kind", "Kind", .unit = UNIT_TEXT },
    { "name", "Name", .unit = UNIT_TEXT },
};

static void add_match(const char *const *values, void *matches)
{
    result_table_add_row(matches, values);
}

static bool add_job(ResultTable *matches, const Session *session, const char *text, GError **error)
{
    const Filters filters = { .lists[FILTER_JOBS] = (char *[]){ (char *)text, NULL } };
    g_autoptr(SqlBuilder) sql = sql_new();
    int64_t unused;

    if (!filters_parse_job_id(text, &unused, &unused, &unused))
        return true;
    sql_append(sql, "SELECT 'job', %s::text FROM eff_store.job_detail j", sql_bind_text(sql, text));
    filters_append_where(sql, &filters, session, ALL_TIME);
    sql_append(sql, " LIMIT 1");
    return db_stream_rows(session->conn, sql, add_match, matches, error);
}

ResultTable *search_fetch_matches(const Session *session, const char *text, int limit,
                                  GError **error)
{
    g_autoptr(ResultTable) matches = result_table_new(columns, G_N_ELEMENTS(columns));
    g_autoptr(SqlBuilder) sql = sql_new();

    if (!add_job(matches, session, text, error))
        return NULL;
    sql_append(sql,
               "WITH search (text) AS (SELECT lower(%s::text COLLATE \"default\")) %s LIMIT %d",
               sql_bind_text(sql, text), names_sql, limit - matches->row_count);
    return db_stream_rows(session->conn, sql, add_match, matches, error) ? g_steal_pointer(&matches)
                                                                         : NULL;
}
