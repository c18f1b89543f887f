#include "ingest/load/totals.h"

#include "base/containers.h"
#include "base/embed.h"
#include "base/period.h"
#include "base/times.h"
#include "ingest/load/rollup_inputs.h"
#include "ingest/load/run_days.h"
#include "ingest/load/wire.h"

static constexpr unsigned FROZEN_BATCH_JOBS = 10000;

struct TotalsUpdater {
    const Session *session;
    RollupDeltas *deltas;
    RunDayBuffer *run_days;
    int64_t first_time, last_time, longest_run_s;
};

TotalsUpdater *totals_new(const Session *session)
{
    TotalsUpdater *totals = g_new0(TotalsUpdater, 1);

    totals->session = session;
    totals->deltas = rollup_deltas_new(session);
    totals->run_days = run_days_new(session->conn);
    totals->first_time = INT64_MAX;
    return totals;
}

void totals_free(TotalsUpdater *totals)
{
    rollup_deltas_free(totals->deltas);
    run_days_free(totals->run_days);
    g_free(totals);
}

void totals_add_job(TotalsUpdater *totals, Span cluster, const JobFacts *facts)
{
    rollup_inputs_add_facts(totals->deltas, cluster, facts);
    run_days_add_job(totals->run_days, cluster, facts);
    if (facts->run_from != MISSING_TIME)
        totals->first_time = MIN(totals->first_time, facts->run_from);
    totals->last_time = MAX(totals->last_time, facts->run_until);
    totals->longest_run_s = MAX(totals->longest_run_s, facts->run_until - facts->run_from);
}

void totals_add_usage_rows(TotalsUpdater *totals, const PGresult *rows, int sign)
{
    rollup_inputs_add_rows(totals->deltas, rows, ROWS_OF_JOB, sign);
}

void totals_append_deletion_query(SqlBuilder *sql)
{
    sql_append(sql, ", stale_days AS (" INVALIDATE_RUN_DAYS("deleted") ") ");
    rollup_inputs_append_query(sql, "deleted", ROWS_OF_JOB);
}

static bool extend_time_range(TotalsUpdater *totals, GError **error)
{
    return totals->first_time == INT64_MAX ||
           db_run_text(
               totals->session->conn, error,
               "UPDATE eff_store.warehouse SET first_time = least(first_time, $1::bigint),"
               " last_time = greatest(last_time, $2::bigint), longest_run_s = greatest(longest_run_s, $3::bigint)",
               wire_format_integer(totals->first_time).text,
               wire_format_integer(totals->last_time).text,
               wire_format_integer(totals->longest_run_s).text, NULL);
}

static bool apply_sums(TotalsUpdater *totals, GError **error)
{
    return rollup_deltas_apply(totals->deltas, error) && extend_time_range(totals, error);
}

bool totals_spill(TotalsUpdater *totals, GError **error)
{
    return run_days_spill(totals->run_days, error) &&
           (!rollup_deltas_are_full(totals->deltas) || apply_sums(totals, error));
}

bool totals_finish(TotalsUpdater *totals, GError **error)
{
    return apply_sums(totals, error) && run_days_finish(totals->run_days, error);
}

/* `statement` deletes or inserts rows of eff_store.frozen_job for the keys in `job_keys`. */
static bool change_frozen_jobs(TotalsUpdater *totals, const char *statement, const GArray *job_keys,
                               int sign, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "WITH changed AS (%s job_key = ANY (%s) RETURNING *) ", statement,
               sql_bind_integer_array(sql, job_keys));
    rollup_inputs_append_query(sql, "changed", ROWS_OF_FROZEN_JOB);

    g_autoptr(PGresult) rows = db_run_query(totals->session->conn, sql, error);
    if (rows)
        rollup_inputs_add_rows(totals->deltas, rows, ROWS_OF_FROZEN_JOB, sign);
    return rows != NULL;
}

bool totals_update_frozen(const Session *session, const GArray *job_keys, GError **error)
{
    if (!job_keys->len)
        return true;

    g_autoptr(TotalsUpdater) totals = totals_new(session);
    g_autoptr(GArray) batch = g_array_new(false, false, sizeof(int64_t));
    for (unsigned first = 0; first < job_keys->len; first += FROZEN_BATCH_JOBS) {
        g_array_append_vals(g_array_set_size(batch, 0), &g_array_index(job_keys, int64_t, first),
                            MIN(FROZEN_BATCH_JOBS, job_keys->len - first));
        if (!change_frozen_jobs(totals, "DELETE FROM eff_store.frozen_job WHERE", batch, -1,
                                error) ||
            !change_frozen_jobs(totals, INSERT_FROZEN_JOBS " AND", batch, 1, error) ||
            !totals_spill(totals, error))
            return false;
    }
    return apply_sums(totals, error);
}

/* Deletes the rows of `rollup` for `cluster` that meet `condition`, in which $2 is the first day
 * that is not pruned. */
static bool delete_rollup_rows(const Session *session, const Rollup *rollup,
                               const PruningTimes *cluster, const char *condition, GError **error)
{
    const int64_t pruned_time = rollup_deltas_get_pruned_time(*cluster, rollup->measures);
    const FormatBuffer first_day =
        format_day(day_from_time(session->zone, replace_unknown(pruned_time, MIN_TIME)));
    g_autofree char *statement =
        g_strdup_printf("DELETE FROM %s WHERE cluster = $1 AND (%s)", rollup->table, condition);

    return db_run_text(session->conn, error, statement, cluster->cluster, first_day.text, NULL);
}

/* Replaces the rows of `yearly` with the sums of its months. */
static bool resum_years(PGconn *conn, const Rollup *yearly, GError **error)
{
    g_autoptr(SumTable) table = sum_table_new(yearly);
    g_autofree char *statement = g_strdup_printf("DELETE FROM %s", yearly->table);

    return db_run_text(conn, error, statement, NULL) &&
           sum_table_add_rollup(table, rollup_find_monthly(yearly), conn, error) &&
           sum_table_apply_deltas(table, conn, error);
}

bool totals_clear(const Session *session, GError **error)
{
    for (const Rollup *rollup = rollups; rollup < rollups + ROLLUP_COUNT; rollup++)
        FOR_EACH_ELEMENT (const PruningTimes, cluster, session->prunings)
            if (!delete_rollup_rows(session, rollup, cluster, "day = 'epoch' OR day >= $2", error))
                return false;
    /* Pruning ends at the start of a month, which can be inside a year. */
    for (const Rollup *rollup = rollups; rollup < rollups + ROLLUP_COUNT; rollup++)
        if (rollup->grain == GRAIN_YEAR && !resum_years(session->conn, rollup, error))
            return false;
    return db_run_text(session->conn, error, "DELETE FROM eff_store.run_day", NULL);
}

bool totals_delete_pruned(const Session *session, GError **error)
{
    for (const Rollup *rollup = rollups; rollup < rollups + ROLLUP_COUNT; rollup++)
        FOR_EACH_ELEMENT (const PruningTimes, cluster, session->prunings)
            if (rollup->retention == ROLLUP_PRUNABLE &&
                !delete_rollup_rows(session, rollup, cluster, "day > 'epoch' AND day < $2", error))
                return false;
    return true;
}

bool totals_reset_time_range(const Session *session, GError **error)
{
    static const char statement[] = {
#embed "totals_time_range.sql" suffix(, 0)
    };

    return db_run_text(session->conn, error, statement, NULL);
}

static bool add_usage_batch(const PGresult *rows, void *totals, GError **error)
{
    totals_add_usage_rows(totals, rows, 1);
    return totals_spill(totals, error);
}

bool totals_rebuild(const Session *session, GError **error)
{
    g_autoptr(TotalsUpdater) totals = totals_new(session);
    g_autoptr(SqlBuilder) usage = sql_new();

    rollup_inputs_append_query(usage, "eff_store.job", ROWS_OF_JOB);
    return totals_clear(session, error) &&
           db_run_text(session->conn, error, INVALIDATE_RUN_DAYS("eff_store.job"), NULL) &&
           wire_fetch_batches(session->conn, usage->text->str, add_usage_batch, totals, error) &&
           totals_finish(totals, error) && totals_reset_time_range(session, error);
}
