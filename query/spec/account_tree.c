#include "query/spec/account_tree.h"

#include "base/embed.h"

bool account_tree_add_change_times(const QuerySpec *spec, bool by_department, GArray *change_times,
                                   GError **error)
{
    static const char query[] = {
#embed "account_tree_changes.sql" suffix(, 0)
    };
    const char *const *departments = (const char *const *)spec->filters.lists[FILTER_DEPARTMENT];

    if (!by_department && !departments)
        return true;

    g_autoptr(SqlBuilder) sql = sql_new();
    sql_append(sql, "%s", query);
    sql_bind_integer(sql, spec->period.since);
    sql_bind_integer(sql, spec->period.until);
    sql_bind_integer(sql, by_department);
    sql_bind_text_array(sql, departments ? departments : (const char *[]){ NULL });

    g_autoptr(PGresult) times = db_run_query(spec->session->conn, sql, error);
    for (int row = 0; times && row < PQntuples(times); row++)
        g_array_append_vals(change_times, &(int64_t){ db_get_integer(times, row, 0) }, 1);
    return times != NULL;
}
