#include "ingest/sync/verify.h"

#include "base/embed.h"
#include "base/enum_names.h"
#include "ingest/slurm/visibility.h"
#include "ingest/sync/comparison.h"

#include <inttypes.h>
#include <math.h>

/* slurmdbd rolls up an hour within this time after its end. */
static constexpr int64_t ROLLUP_DELAY_S = INT64_C(10) * 60;
/* The warehouse rounds each job's share of a period, and sreport does not. */
static constexpr int ROUNDING_S = 1;

/* CPU seconds: both totals, and bounds on (sreport - warehouse) for each known cause. */
typedef struct {
    double warehouse, sreport;
    double resized;     /* exact excess: time before a resize, counted twice */
    double reserved;    /* maximum excess: unused time of reservations */
    double running;     /* maximum excess: time of running jobs since their last fetch */
    double suspended;   /* maximum excess or deficit: suspended jobs that cross a period bound */
    double unrolled;    /* maximum deficit: hours that slurmdbd has not rolled up yet */
    double overwritten; /* maximum deficit: earlier time of the CPUs that a resize released */
} CpuTimeTotals;

static const char sums_query[] = {
#embed "reconciliation.sql"
    , 0
};

/* Returns sreport's total minus the nearest total that the known causes explain. */
static double compute_unexplained_s(const CpuTimeTotals *totals)
{
    const double maximum = totals->warehouse + totals->resized + totals->reserved +
                           totals->running + totals->suspended;
    const double minimum = totals->warehouse +
                           (totals->unrolled > 0 ? -totals->unrolled : totals->resized) -
                           totals->suspended - totals->overwritten;

    if (totals->sreport > maximum + ROUNDING_S)
        return totals->sreport - maximum;
    return totals->sreport < minimum - ROUNDING_S ? totals->sreport - minimum : 0;
}

static void add_explanation(GArray *diagnostics, double cpu_s, const char *reason)
{
    if (cpu_s >= 1)
        diagnostics_add(diagnostics, DIAGNOSTIC_INFO, "explained", "up to %s s: %s",
                        format_count(cpu_s).text, reason);
}

static void report_totals(const CpuTimeTotals *totals, GArray *diagnostics)
{
    const double unexplained_s = compute_unexplained_s(totals);

    diagnostics_add(diagnostics, DIAGNOSTIC_INFO, "CPU time",
                    "%s s allocated by sreport, %s s in the warehouse",
                    format_count(totals->sreport).text, format_count(totals->warehouse).text);
    if (fabs(totals->sreport - totals->warehouse) < 1)
        return;
    /* Slurm 22.05 counts the time before a resize twice. From 26.05.1, Slurm counts it with the
     * allocation after the resize. */
    if (totals->resized >= 1)
        diagnostics_add(diagnostics, DIAGNOSTIC_INFO, "explained",
                        "%s s: Slurm counts the time before a resize twice",
                        format_count(totals->resized).text);
    add_explanation(diagnostics, totals->reserved,
                    "sreport counts reservations in full, used or not");
    add_explanation(diagnostics, totals->running,
                    "running or runaway jobs have accrued time since they were last fetched");
    add_explanation(
        diagnostics, totals->suspended,
        "the warehouse spreads the time of suspended jobs evenly, across the period's bounds");
    if (totals->sreport <= totals->warehouse + totals->resized - 1)
        add_explanation(diagnostics, totals->overwritten,
                        "Slurm overwrites the allocation before a resize with the smaller one");
    if (totals->sreport < totals->warehouse)
        add_explanation(diagnostics, totals->unrolled,
                        "slurmdbd has not rolled up the last hour yet");
    if (unexplained_s != 0)
        diagnostics_add(
            diagnostics, DIAGNOSTIC_PROBLEM, "GAP", "sreport has %s s %s",
            format_count(fabs(unexplained_s)).text,
            unexplained_s > 0
                ? "more than that explains; jobs are missing, or were purged before they were read"
                : "less than that explains; its rollups may be purged, or predate late records");
}

/* Compares the allocated CPU time in `period`, which must be whole hours, with sreport's. */
static bool check_cpu_time(const VerifyContext *context, Period period, GError **error)
{
    const int64_t now = context->now;
    CpuTimeTotals totals;
    double *const sums[] = { &totals.warehouse,  &totals.resized,  &totals.running,
                             &totals.suspended,  &totals.unrolled, &totals.reserved,
                             &totals.overwritten };
    const int64_t rolled =
        period.until - (period.until - (now - ROLLUP_DELAY_S) + HOUR_S - 1) / HOUR_S * HOUR_S;
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", sums_query);
    sql_bind_text(sql, context->cursor.cluster);
    sql_bind_integer(sql, period.since);
    sql_bind_integer(sql, period.until);
    sql_bind_integer(sql, CLAMP(rolled, period.since, period.until));
    sql_bind_integer(sql, now);
    sql_bind_integer(sql, STATE_RESIZING);

    g_autoptr(PGresult) row = db_run_query(context->session->conn, sql, error);
    g_autofree char *start = g_strdup_printf("start=uts%" PRId64, period.since);
    g_autofree char *end = g_strdup_printf("end=uts%" PRId64, period.until);
    g_autoptr(GString) text = NULL;
    if (!row || !(text = slurm_run(context->slurm, error, "sreport", "-n", "-P", "-t", "seconds",
                                   "-T", "cpu", "-M", context->cursor.slurm_cluster, "cluster",
                                   "utilization", start, end, "format=Allocated", NULL)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        *sums[i] = g_ascii_strtod(PQgetvalue(row, 0, (int)i), NULL);
    /* sreport prints nothing for a period without rollups. */
    totals.sreport = g_ascii_strtod(text->str, NULL);
    report_totals(&totals, context->diagnostics);
    return true;
}

/* sreport has only whole local hours, which in some zones start on the half hour of UTC. */
static int64_t truncate_to_hour(GTimeZone *zone, int64_t time)
{
    return time - (time - day_get_start_time(zone, day_from_time(zone, time))) % HOUR_S;
}

static bool verify_cluster(VerifyContext *context, const char *cluster,
                           const PeriodOptions *options, GError **error)
{
    const Session *session = context->session;
    const int64_t now = context->now = g_get_real_time() / G_USEC_PER_SEC;
    SyncCursor *cursor = &context->cursor;
    Period period;

    if (!period_resolve(options, false, session->zone, now, &period, error) ||
        !sync_cursor_read(session, cluster, now, cursor, error))
        return false;

    period.since = session_warn_steps_pruned(session, cursor->cluster, period.since);

    /* Jobs that ended after the last poll are not missing, unless --until includes them. */
    const int64_t until =
        options->until ? period.until : MIN(period.until, replace_unknown(cursor->polled, now) + 1);
    period = (Period){ truncate_to_hour(session->zone, MAX(period.since, SLURM_FIRST_TIME)),
                       MIN(until, now + HOUR_S) };
    const Period hours = { period.since,
                           truncate_to_hour(session->zone,
                                            period.until + (options->until ? HOUR_S - 1 : 0)) };
    if (period.since >= period.until)
        return fail(error, "cluster %s was last read before that period; run `sreport-eff ingest`",
                    cluster);

    g_autofree char *description = period_describe(period, session->zone);
    diagnostics_add(context->diagnostics, DIAGNOSTIC_HEADING, cursor->cluster, "%s", description);
    return comparison_check_records(context, period, error) &&
           (hours.since >= hours.until || check_cpu_time(context, hours, error));
}

/* Appends the verdict on one cluster, whose results start at `first_index` in `diagnostics`. */
static void add_verdict(GArray *diagnostics, size_t first_index, JobVisibility visibility)
{
    if (visibility != VISIBILITY_COMPLETE) {
        diagnostics_add(diagnostics, DIAGNOSTIC_PROBLEM, "GAP", "the comparison is incomplete: %s",
                        visibility_describe(visibility));
        diagnostics_add(diagnostics, DIAGNOSTIC_INFO, "fix", VISIBILITY_FIX);
    } else if (diagnostics_has_problem(diagnostics, first_index)) {
        diagnostics_add(
            diagnostics, DIAGNOSTIC_INFO, "fix",
            "`sreport-eff ingest --again-since TIME` reads a period again; `sreport-eff doctor` looks for the cause");
    } else {
        diagnostics_add(diagnostics, DIAGNOSTIC_INFO, "result", "nothing is missing");
    }
}

bool verify_run(const SlurmOptions *slurm_options, ConnectionOptions *connection_options,
                const PeriodOptions *period_options, GArray *diagnostics, GError **error)
{
    g_autoptr(Slurm) slurm = slurm_open(slurm_options, connection_options->config, error);
    g_autoptr(Session) session =
        slurm ? session_open(connection_options, ACCESS_READ, error) : NULL;
    g_auto(GStrv) clusters = session ? slurm_list_clusters(slurm, error) : NULL;
    g_autoptr(GHashTable) dbd_config = clusters ? slurmdbd_read_config(slurm, error) : NULL;
    JobVisibility visibility;

    if (!dbd_config || !visibility_get(slurm, dbd_config, "jobs", &visibility, error))
        return false;

    const bool purges_jobs = is_known(scontrol_get_number(dbd_config, "PurgeJobAfter"));
    VerifyContext context = { session, slurm, diagnostics,
                              .slurm_has_all_jobs =
                                  visibility == VISIBILITY_COMPLETE && !purges_jobs };
    for (char **cluster = clusters; *cluster; cluster++) {
        const unsigned first_index = diagnostics->len;

        if (!verify_cluster(&context, *cluster, period_options, error)) {
            g_array_set_size(diagnostics, first_index);
            return false;
        }
        add_verdict(diagnostics, first_index, visibility);
    }
    return true;
}
