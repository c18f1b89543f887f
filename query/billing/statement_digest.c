#include "query/billing/statement_digest.h"

#include "base/embed.h"

static const char digest_sql[] = {
#embed "statement_digest.sql" suffix(, 0)
};

bool statement_digest_compare(const Session *session, Period period, bool updates_digest,
                              bool *is_unchanged, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    /* A role that sees only some rows cannot compute the digest. */
    *is_unchanged = false;
    if (session->access_scope.user)
        return true;
    sql_append(sql, "%s", digest_sql);
    if (updates_digest)
        sql_append(
            sql,
            ", updated AS (UPDATE eff_store.statement_period SET input_digest = (TABLE result) WHERE since_time = $1)");
    sql_append(
        sql,
        " SELECT FROM eff_store.statement_period, result WHERE since_time = $1 AND input_digest = digest");
    sql_bind_integer(sql, period.since);
    sql_bind_integer(sql, period.until);
    sql_bind_text(sql, VERSION);

    g_autoptr(PGresult) matches = db_run_query(session->conn, sql, error);
    *is_unchanged = matches && PQntuples(matches) > 0;
    return matches != NULL;
}
