#include "query/job/details.h"

#include "query/findings/fetch.h"
#include "query/live/live_jobs.h"
#include "query/parallel.h"
#include "query/summary/listing.h"
#include "schema/series_reader.h"

#include <math.h>
#include <stdatomic.h>

/* Returns the seconds from the first sample to that in `row`. */
static double get_offset_s(const ResultTable *samples, int row)
{
    return result_table_get_number(samples, row, "s") - result_table_get_number(samples, 0, "s");
}

/* A sample is valid until the next one. The last has no duration. */
static void aggregate_samples(ProfileSeries *series, const ResultTable *samples)
{
    const int last_row = samples->row_count - 1;

    for (int interval = 0, first_row = 0; interval < series->interval_count; interval++) {
        const double start_s = interval * series->interval_s, end_s = start_s + series->interval_s;
        const bool is_last = interval + 1 == series->interval_count;
        double max_bytes = NAN, cpu_s = 0, measured_s = 0;

        while (first_row < last_row && get_offset_s(samples, first_row + 1) <= start_s)
            first_row++;
        for (int row = first_row;
             row <= last_row && (is_last || get_offset_s(samples, row) < end_s); row++) {
            const double cpus = result_table_get_number(samples, row, "cpus_used");
            const double overlap_s = fmin(get_offset_s(samples, MIN(row + 1, last_row)), end_s) -
                                     fmax(get_offset_s(samples, row), start_s);

            max_bytes = fmax(max_bytes, result_table_get_number(samples, row, "mem_bytes"));
            cpu_s += isnan(cpus) ? 0 : cpus * overlap_s;
            measured_s += isnan(cpus) ? 0 : overlap_s;
        }
        series->mem_bytes[interval] = max_bytes;
        series->busy_cpus[interval] = measured_s > 0 ? cpu_s / measured_s : NAN;
    }
}

/* Fills `series`, which must be {}, with at most `max_intervals` intervals of 1 s or more. */
static bool fetch_profile(ProfileSeries *series, PGconn *conn, const char *job_key,
                          int max_intervals, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql,
               "SELECT extract(epoch FROM time) AS s, mem_bytes, cpus_used FROM eff_store.sample"
               " WHERE job_key = %s::bigint ORDER BY 1",
               sql_bind_text(sql, job_key));

    g_autoptr(ResultTable) samples = result_table_fetch(conn, sql, error);
    if (!samples || samples->row_count == 0)
        return samples != NULL;

    const double duration_s = fmax(get_offset_s(samples, samples->row_count - 1), 1);
    series->interval_count = (int)fmin(duration_s, max_intervals);
    series->interval_s = duration_s / series->interval_count;
    series->mem_bytes = g_new(double, (size_t)series->interval_count);
    series->busy_cpus = g_new(double, (size_t)series->interval_count);
    aggregate_samples(series, samples);
    return true;
}

/* Slurm's accounting has no samples, so a job from Slurm gets empty `usage`. */
static bool fetch_usage(UsageOverTime *usage, const Session *session, const char *record,
                        int max_intervals, GStringChunk *texts, GError **error)
{
    if (record_is_live(record))
        usage->series = ARRAY_NEW(Series);
    else if (fetch_profile(&usage->profile, session->conn, record, max_intervals, error))
        usage->series =
            series_reader_fetch(session->conn, g_ascii_strtoll(record, NULL, 10), texts, error);
    return usage->series != NULL;
}

void job_details_clear(JobDetails *details)
{
    g_clear_pointer(&details->jobs, result_table_unref);
    g_clear_pointer(&details->steps, result_table_unref);
    g_clear_pointer(&details->findings, result_table_unref);
    for (int i = 0; i < MAX_DETAILED_RECORDS; i++) {
        g_free(details->usage[i].profile.mem_bytes);
        g_free(details->usage[i].profile.busy_cpus);
        g_clear_pointer(&details->usage[i].series, g_array_unref);
    }
    g_clear_pointer(&details->texts, g_string_chunk_free);
}

static ResultTable *fetch_jobs(const QuerySpec *spec, bool is_for_export, int limit, GError **error)
{
    g_autoptr(Projection) projection = projection_new(columns_list_for_jobs());

    /* The page does not show this column, and its subquery is slow to plan. */
    if (!is_for_export)
        g_ptr_array_remove(projection->available, (void *)columns_find(&job_columns, "department"));
    return projection_select_columns(projection, "all", NULL, FORMAT_CSV, error)
               ? listing_fetch(projection, spec, limit, error)
               : NULL;
}

/* The context of the PartFetchers below, each of which sets its own members of `details`. */
typedef struct {
    JobDetails *details;
    bool is_for_export;
    int max_intervals;
    /* fetch_records() sets these, so that queries that have not started yet are skipped. */
    atomic_bool skips_details, skips_findings;
} DetailsRequest;

/* Fetches the usage and the wait of each record from `first_row`. */
static bool fetch_record_details(const DetailsRequest *request, Session *session, GError **error)
{
    JobDetails *details = request->details;

    details->texts = g_string_chunk_new(256);
    for (ResultRow job = { details->jobs, details->first_row }; job.index < job.table->row_count;
         job.index++) {
        UsageOverTime *usage = &details->usage[job.index - details->first_row];
        const char *record = result_row_get_text(job, "record");

        if (!fetch_usage(usage, session, record, request->max_intervals, details->texts, error) ||
            !wait_explain_job(&details->waits[job.index - details->first_row], job,
                              record_is_live(record) ? NULL : session, error))
            return false;
    }
    return true;
}

static bool has_findings(const JobDetails *details)
{
    for (ResultRow job = { details->jobs, details->first_row }; job.index < job.table->row_count;
         job.index++)
        if (!result_row_has_value(job, "findings", "{}"))
            return true;
    return false;
}

static bool fetch_records(void *context, const QuerySpec *spec, GError **error)
{
    DetailsRequest *request = context;
    JobDetails *details = request->details;

    details->jobs = fetch_jobs(spec, request->is_for_export, MAX_DETAILED_RECORDS + 1, error);
    if (!details->jobs)
        return false;
    if (details->jobs->row_count > MAX_DETAILED_RECORDS && !request->is_for_export &&
        result_row_has_value((ResultRow){ details->jobs, MAX_DETAILED_RECORDS }, "job_id",
                             result_table_get_text(details->jobs, 0, "job_id"))) {
        result_table_unref(details->jobs);
        if (!(details->jobs = fetch_jobs(spec, false, 0, error)))
            return false;
        details->first_row = MAX(details->jobs->row_count - MAX_DETAILED_RECORDS, 0);
    }

    const int record_count = details->jobs->row_count - details->first_row;
    request->skips_details = !record_count || record_count > MAX_DETAILED_RECORDS;
    request->skips_findings =
        request->skips_details || (!request->is_for_export && !has_findings(details));
    return request->skips_details || fetch_record_details(request, spec->session, error);
}

static bool fetch_steps(void *context, const QuerySpec *spec, GError **error)
{
    const DetailsRequest *request = context;

    if (request->skips_details)
        return true;

    g_autoptr(Projection) projection = projection_new(columns_list_for_steps());
    QuerySpec step_spec = *spec;

    step_spec.steps = true;
    return projection_select_columns(projection, NULL,
                                     DETAILED_STEP_COLUMNS ",max_rss_bytes,exit_code",
                                     request->is_for_export ? FORMAT_CSV : FORMAT_TABLE, error) &&
           (request->details->steps = listing_fetch(projection, &step_spec, 0, error));
}

static bool fetch_findings(void *context, const QuerySpec *spec, GError **error)
{
    const DetailsRequest *request = context;

    return request->skips_findings || (request->details->findings = findings_fetch(spec, 0, error));
}

bool job_details_fetch(JobDetails *details, const QuerySpec *spec, bool is_for_export,
                       int max_intervals, GError **error)
{
    static PartFetcher *const fetchers[] = { fetch_records, fetch_steps, fetch_findings, NULL };
    DetailsRequest request = { details, is_for_export, .max_intervals = max_intervals };
    QuerySpec part_spec = *spec;

    /* A second session starts before the records are counted, and these may select very many. */
    if (is_for_export || spec->live ||
        g_strv_length(spec->filters.lists[FILTER_JOBS]) > MAX_DETAILED_RECORDS)
        part_spec.connection_options = NULL;
    if (!parallel_fetch_parts(fetchers, &request, &part_spec, error))
        return false;
    if (request.skips_details)
        g_clear_pointer(&details->steps, result_table_unref);
    if (request.skips_findings)
        g_clear_pointer(&details->findings, result_table_unref);
    return true;
}
