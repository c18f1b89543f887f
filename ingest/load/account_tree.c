#include "ingest/load/account_tree.h"

#include "base/embed.h"

static int compare_names(const void *a, const void *b, void *)
{
    return strcmp(a, b);
}

/* Binds $1 to the sorted accounts in `text`, and $2 to their parents. */
static void bind_parents(SqlBuilder *sql, const GString *text)
{
    g_autoptr(GTree) parents_by_account = g_tree_new_full(compare_names, NULL, g_free, g_free);
    g_autoptr(GPtrArray) accounts = g_ptr_array_new();
    g_autoptr(GPtrArray) parents = g_ptr_array_new();

    for (Span rest = { text->str, text->len }; rest.length;) {
        Span user = span_consume_field(&rest, '\n');
        const Span account = span_consume_field(&user, '|'),
                   parent = span_consume_field(&user, '|');

        if (account.length && !user.length)
            g_tree_insert(parents_by_account, g_strndup(account.data, account.length),
                          g_strndup(parent.length ? parent.data : "", parent.length));
    }
    for (GTreeNode *node = g_tree_node_first(parents_by_account); node;
         node = g_tree_node_next(node)) {
        g_ptr_array_add(accounts, g_tree_node_key(node));
        g_ptr_array_add(parents, g_tree_node_value(node));
    }
    g_ptr_array_add(accounts, NULL);
    g_ptr_array_add(parents, NULL);
    sql_bind_text_array(sql, (const char *const *)accounts->pdata);
    sql_bind_text_array(sql, (const char *const *)parents->pdata);
}

bool account_tree_store_poll(PGconn *conn, const char *cluster, int64_t observed_us,
                             const GString *text, GError **error)
{
    static const char statement[] = {
#embed "account_tree_poll.sql" suffix(, 0)
    };
    g_autoptr(SqlBuilder) sql = sql_new();

    if (!text->len)
        return true;
    sql_append(sql, "%s", statement);
    bind_parents(sql, text);
    sql_bind_text(sql, cluster);
    sql_bind_integer(sql, observed_us);

    g_autoptr(PGresult) recorded = db_run_query(conn, sql, error);
    return recorded && (!PQntuples(recorded) || account_tree_derive(conn, error));
}

bool account_tree_store_load(PGconn *conn, const char *cluster, int64_t load_id,
                             const GString *text, GError **error)
{
    static const char statement[] = {
#embed "account_tree_load.sql" suffix(, 0)
    };
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", statement);
    bind_parents(sql, text);
    sql_bind_text(sql, cluster);
    sql_bind_integer(sql, load_id);
    return db_run_statement(conn, sql, error);
}

bool account_tree_derive(PGconn *conn, GError **error)
{
    static const char insert_history[] = {
#embed "account_tree_history.sql" suffix(, 0)
    };
    static const char insert_lineages[] = {
#embed "account_tree_lineages.sql" suffix(, 0)
    };
    static const char insert_month_parts[] = {
#embed "account_tree_months.sql" suffix(, 0)
    };

    return db_run_text(conn, error,
                       "DELETE FROM eff_store.config_history WHERE kind = 'account';"
                       " DELETE FROM eff_store.account; DELETE FROM eff_store.account_month_part",
                       NULL) &&
           db_run_text(conn, error, insert_history, NULL) &&
           db_run_text(conn, error, insert_lineages, NULL) &&
           db_run_text(conn, error, insert_month_parts, NULL) &&
           db_run_text(conn, error,
                       "ANALYZE (SKIP_LOCKED) eff_store.account, eff_store.account_month_part",
                       NULL);
}
