#include "query/utilization/packed_runs.h"

PGresult *packed_runs_fetch(const Session *session, const char *cluster, Period batch,
                            GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql->binary_result = true;
    sql_append(sql,
               "SELECT runs, first_start, last_end FROM eff_store.run_day"
               " WHERE cluster = %s AND day BETWEEN %s AND %s AND first_start <= %s ORDER BY day",
               sql_bind_text(sql, cluster), sql_bind_integer(sql, batch.since / DAY_S),
               sql_bind_integer(sql, (batch.until + session->longest_run_s) / DAY_S),
               sql_bind_integer(sql, batch.until));
    return db_run_query(session->conn, sql, error);
}

static int64_t get_binary_time(const PGresult *rows, int row, int column)
{
    int64_t time;

    memcpy(&time, PQgetvalue(rows, row, column), sizeof time);
    return GINT64_FROM_BE(time);
}

bool packed_runs_fill_window(const PGresult *days, SweepWindow *window)
{
    for (int row = 0; row < PQntuples(days); row++) {
        Span packed = db_get_bytes(days, row, 0);

        if (get_binary_time(days, row, 1) > window->period.until ||
            get_binary_time(days, row, 2) < window->period.since)
            continue;
        for (AllocationRun run = {}; run_unpack(&packed, &run);) {
            window_add_run(window, &run);
            if (window_exceeds_limit(window, 1))
                return false;
        }
    }
    return true;
}
