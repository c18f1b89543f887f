#include "query/budgets/warning_log.h"

#include "base/embed.h"

static const char coordinators_sql[] = {
#embed "warning_log_coordinators.sql" suffix(, 0)
};

static const char find_sql[] = {
#embed "warning_log_find.sql" suffix(, 0)
};

static const char add_sql[] = {
#embed "warning_log_add.sql" suffix(, 0)
};

GStrv budget_fetch_coordinators(const Session *session, ResultRow balance, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", coordinators_sql);
    sql_bind_text(sql, result_row_get_text(balance, "account"));
    sql_bind_text(sql, result_row_get_text(balance, "cluster"));

    g_autoptr(PGresult) users = db_run_query(session->conn, sql, error);
    return users ? db_copy_column(users, 0) : NULL;
}

static void bind_warning(SqlBuilder *sql, const BudgetWarning *warning)
{
    sql_bind_text(sql, result_row_get_text(warning->balance, "account"));
    sql_bind_text(sql, result_row_get_text(warning->balance, "cluster"));
    sql_bind_text(sql, result_row_get_text(warning->balance, "unit"));
    sql_bind_text(sql, result_row_get_text(warning->balance, "valid_until"));
    sql_bind_text(sql, warning->address);
    sql_bind_integer(sql, warning->threshold_percent);
    sql_bind_text(sql, result_row_get_text(warning->balance, "amount"));
}

bool budget_warning_check_sent(const Session *session, const BudgetWarning *warning, bool *is_sent,
                               GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", find_sql);
    bind_warning(sql, warning);

    g_autoptr(PGresult) rows = db_run_query(session->conn, sql, error);
    *is_sent = rows && PQntuples(rows) > 0;
    return rows != NULL;
}

bool budget_warning_claim(const Session *writer, const BudgetWarning *warning, int64_t *warning_id,
                          GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", add_sql);
    bind_warning(sql, warning);
    sql_bind_text(sql, result_row_get_text(warning->balance, "used"));

    g_autoptr(PGresult) rows = db_run_query(writer->conn, sql, error);
    *warning_id = rows && PQntuples(rows) ? db_get_integer(rows, 0, 0) : UNKNOWN;
    return rows != NULL;
}

bool budget_warning_delete(const Session *writer, int64_t warning_id, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "DELETE FROM eff_store.budget_warning WHERE warning_id = %s",
               sql_bind_integer(sql, warning_id));
    return db_run_statement(writer->conn, sql, error);
}
