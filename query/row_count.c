#include "query/row_count.h"

#include "query/summary/listing.h"
#include "schema/connection/db.h"

static void store_row_count(const char *const *values, void *row_count)
{
    *(int64_t *)row_count = g_ascii_strtoll(values[0], NULL, 10);
}

bool listing_count_rows(const QuerySpec *spec, int64_t *row_count, GError **error)
{
    g_autoptr(Projection) projection = listing_new_projection(spec);
    g_autoptr(SqlBuilder) sql = sql_new();

    projection_require_column(projection, "cluster");

    g_autoptr(ResultTable) discarded_warnings = projection_new_table(projection);
    sql_append(sql, "SELECT count(*) FROM (");
    listing_append_subquery(sql, projection, spec, discarded_warnings);
    sql_append(sql, ") listing");
    return db_stream_rows(spec->session->conn, sql, store_row_count, row_count, error);
}
