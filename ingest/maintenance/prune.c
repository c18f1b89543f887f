#include "ingest/maintenance/maintenance.h"

#include "base/embed.h"
#include "base/log.h"
#include "ingest/load/changes.h"
#include "ingest/load/totals.h"
#include "schema/measures.h"

#include <inttypes.h>

static const char preview_query[] = {
#embed "prune_scope.sql" suffix(, )
#embed "prune_preview.sql" suffix(, 0)
};
static const char prune_text[] = {
#embed "prune_scope.sql" suffix(, )
#embed "prune_text.sql" suffix(, 0)
};
static const char prune_steps[] = {
#embed "prune_steps.sql" suffix(, 0)
};
static const char prune_slices[] = {
#embed "prune_slices.sql" suffix(, 0)
};
static const char prune_jobs[] = {
#embed "prune_jobs.sql" suffix(, 0)
};

typedef enum {
    COLUMN_JOB_COUNT,
    COLUMN_STEP_COUNT,
    COLUMN_TEXT_BYTES,
    COLUMN_CLUSTERS,
    COLUMN_OPEN_JOB_COUNT,
} PreviewColumn;

static constexpr int MAX_KEPT_MONTHS = 600;

/* Uses the clock of the server: a client whose clock is ahead would remove current jobs. */
static bool resolve_cutoff(const Session *session, const PruneOptions *options, int64_t *cutoff,
                           GError **error)
{
    g_autoptr(PGresult) clock = db_query_text(
        session->conn, error, "SELECT floor(extract(epoch FROM now()))::bigint", NULL);
    Period month;

    if (!clock)
        return false;

    const int64_t now = db_get_integer(clock, 0, 0);
    if (!options->before) {
        const int64_t first_day = month_get_first_day(day_from_time(session->zone, now),
                                                      -MIN(options->keep_months, MAX_KEPT_MONTHS));

        *cutoff = day_get_start_time(session->zone, MAX(first_day, 1));
        return true;
    }
    if (!period_resolve(&(PeriodOptions){ .month = options->before }, false, session->zone, now,
                        &month, NULL))
        return fail_usage(error, "--before takes a month, such as 2025-01, not \"%s\"",
                          options->before);
    *cutoff = month.since;
    return *cutoff <= now ||
           fail_usage(error, "--before cannot be after this month; the server's date is %s",
                      format_day(day_from_time(session->zone, now)).text);
}

/* Sets `has_work` if something would be removed. */
static bool log_preview(const Session *session, const PruneOptions *options, int64_t cutoff,
                        bool *has_work, GError **error)
{
    g_autofree char *time = g_strdup_printf("%" PRId64, cutoff);
    g_autoptr(PGresult) counts = db_query_text(session->conn, error, preview_query, time,
                                               options->cluster ? options->cluster : "",
                                               options->steps_only ? "t" : "f", NULL);

    if (!counts)
        return false;

    const int64_t job_count = db_get_integer(counts, 0, COLUMN_JOB_COUNT);
    const int64_t text_bytes = db_get_integer(counts, 0, COLUMN_TEXT_BYTES);
    const int64_t open_job_count = db_get_integer(counts, 0, COLUMN_OPEN_JOB_COUNT);
    const FormatBuffer day = format_day(day_from_time(session->zone, cutoff));
    if (!(*has_work = job_count || text_bytes)) {
        log_notice("Nothing from before %s is left to prune.", day.text);
        return true;
    }
    log_notice("From the warehouse in %s, this removes what ended before %s:\n"
               "  %s %s %s\n  %s of archived text",
               session->display_name, day.text,
               format_plural(db_get_integer(counts, 0, COLUMN_STEP_COUNT), "step").text,
               options->steps_only ? "of" : "and their",
               format_plural(job_count, "job record").text, format_bytes((double)text_bytes).text);
    if (job_count)
        log_notice(
            "Clusters: %s. The totals stay, but no later load or setting can correct these jobs.",
            db_get_text(counts, 0, COLUMN_CLUSTERS));
    if (open_job_count)
        log_notice("Last seen before then, not ended, and stay: %s.",
                   format_plural(open_job_count, "job record").text);
    return true;
}

/* The keys of eff_store.pruned_slice other than start_time and arch. */
#define SLICE_KEYS                                                                                 \
    "day, cluster, username, account, partition, qos, gpu_job, gpu_type, interruption, unknown_units"

/* Deletes the jobs of `cluster` that ended before `cutoff`, in epoch seconds, and adds their slices
 * on split days to eff_store.pruned_slice. */
static bool delete_jobs(PGconn *conn, const char *cutoff, const char *cluster, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "INSERT INTO eff_store.pruned_slice (start_time, arch, " SLICE_KEYS);
    for (size_t i = 0; i < job_measures.count; i++)
        sql_append(sql, ", \"%s\"", job_measures.items[i].name);
    sql_append(sql, ") SELECT low, arch, " SLICE_KEYS);
    measures_append_sums(sql, &job_measures, UINT64_MAX);
    sql_append(sql, " FROM (SELECT low, coalesce(p.arch, j.arch) AS arch, " SLICE_KEYS);
    measures_append_sum_inputs(sql, &job_measures, UINT64_MAX);
    sql_append(sql, " %s) slices GROUP BY low, arch, " SLICE_KEYS, prune_slices);
    return db_run_text(conn, error, sql->text->str, cutoff, cluster, NULL) &&
           db_run_text(conn, error, prune_jobs, cutoff, cluster, NULL);
}

static bool remove_old_rows(Session *session, const PruneOptions *options, int64_t cutoff,
                            GError **error)
{
    PGconn *conn = session->conn;
    g_autofree char *time = g_strdup_printf("%" PRId64, cutoff);
    g_autofree char *last_time = g_strdup_printf("%" PRId64, MAX_TIME);
    g_autoptr(PGresult) clusters =
        db_query_text(conn, error, prune_text, time, options->cluster ? options->cluster : "",
                      options->steps_only ? "t" : "f", last_time, NULL);

    /* The lock of ACCESS_EDIT: no rate may split another day before this commits. */
    if (!clusters ||
        (!options->steps_only &&
         !db_run_text(conn, error, "LOCK eff_store.edit_lock IN SHARE UPDATE EXCLUSIVE MODE",
                      NULL)))
        return false;
    for (int row = 0; row < PQntuples(clusters); row++) {
        const char *cluster = db_get_text(clusters, row, 0);

        if (!(options->steps_only ? db_run_text(conn, error, prune_steps, time, cluster, NULL)
                                  : delete_jobs(conn, time, cluster, error)))
            return false;
    }

    g_autoptr(TotalsUpdater) totals = totals_new(session);
    return changes_delete_dangling_rows(conn, error) && totals_finish(totals, error) &&
           session_reload(session, error) && totals_delete_pruned(session, error) &&
           session_commit(session, error) &&
           db_run_text(
               conn, error,
               "VACUUM (SKIP_LOCKED) eff_store.job, eff_store.step, eff_store.finding, eff_store.sample,"
               " eff_store.job_node, eff_store.source_page, eff_store.archive,"
               " eff_store.load_chunk, eff_store.run_day, eff_store.sampled_run, eff_store.series",
               NULL);
}

bool prune_history(ConnectionOptions *connection_options, const PruneOptions *options,
                   ConfirmCallback *confirm, GError **error)
{
    int64_t cutoff;
    bool has_work;

    if (!options->before == (options->keep_months < 0))
        return fail_usage(error, "prune takes either --before MONTH or --keep-months N");

    g_autoptr(Session) session = session_open(connection_options, ACCESS_READ_OWN, error);
    if (!session || !session_check_writable(session, error) ||
        !clusters_require(session, options->cluster, error) ||
        !resolve_cutoff(session, options, &cutoff, error) ||
        !log_preview(session, options, cutoff, &has_work, error))
        return false;
    if (!has_work)
        return true;

    /* Closing the session lets loads continue during the confirmation. */
    g_autofree char *zone_name = g_strdup(session->zone_name);
    g_clear_pointer(&session, session_close);
    if (confirm && !confirm(error))
        return false;
    session = session_open(connection_options, ACCESS_WRITE, error);
    if (session && !g_str_equal(zone_name, session->zone_name))
        return fail(error, "nothing was removed, as the time zone has just been changed");
    if (!session || !clusters_require(session, options->cluster, error) ||
        !remove_old_rows(session, options, cutoff, error))
        return false;
    log_notice("Pruned. PostgreSQL reuses the space for new jobs.");
    return true;
}
