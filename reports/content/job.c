#include "reports/content/job.h"

#include "query/job/details.h"
#include "query/result_transform.h"
#include "reports/content/array_page.h"
#include "reports/content/finding_card.h"
#include "reports/content/job_explanation.h"
#include "reports/content/job_usage.h"
#include "reports/content/job_wait.h"
#include "reports/content/text_format.h"

static constexpr int TERMINAL_MAX_STEPS = 30;
static constexpr int TERMINAL_MAX_INTERVALS = 56;
static constexpr int REPORT_MAX_INTERVALS = 240;

/* Returns `prefix`, the display text of `column`, and `suffix`, as a text of `document`. */
static const char *format_cell(Document *document, const char *prefix, ResultRow job,
                               const char *column, const char *suffix)
{
    g_autofree char *text =
        cell_format_text(job.table, job.index, result_table_find_column(job.table, column));

    return document_format_text(document, "%s%s%s", prefix, text, suffix);
}

static void add_tiles(Document *document, ResultRow job)
{
    const bool has_smt = GET_NUMBER("cpu_hours_smt") > 0 && IS_KNOWN("core_eff");
    const char *memory_method =
        IS_KNOWN("mem_method") ? format_cell(document, ", method ", job, "mem_method", "") : "";
    const Tile tiles[] = {
        { "Elapsed", cell_get_quantity(job.table, job.index, "elapsed_s"),
          format_cell(document, "limit ", job, "timelimit_s", ""), NULL, .color = COLOR_RESERVED },
        { "Peak memory", cell_get_quantity(job.table, job.index, "mem_peak_bytes"),
          IS_KNOWN("mem_bytes") ? format_cell(document, "of ", job, "mem_bytes", memory_method)
                                : NULL,
          IS_KNOWN("mem_doubt") ? format_cell(document, "may be too low: ", job, "mem_doubt", "")
                                : NULL,
          .color = COLOR_MUTED },
        { "CPU efficiency", cell_get_quantity(job.table, job.index, "cpu_eff"),
          format_cell(document, "of ", job, "cpus", " CPUs"),
          has_smt ? format_cell(document, "", job, "core_eff", " of physical cores") : NULL,
          .color = COLOR_USED },
        { "Wasted", cell_get_quantity(job.table, job.index, "cpu_hours_wasted"),
          format_cell(document, "of ", job, "cpu_hours", " CPU hours"), NULL,
          .color = COLOR_WASTED },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(tiles); i++)
        document_add_tile(document, tiles[i]);
    document_mark_illustration(document);
}

static void add_hours_chart(Document *document, ResultRow job, const char *title,
                            const SeriesColumn *buckets, int bucket_count)
{
    Chart *chart = chart_new(CHART_PERCENT_BARS, title, "share of allocated", UNIT_AMOUNT, 1);

    chart_set_label(chart, 0, "This job");
    for (int i = 0; i < bucket_count; i++)
        chart_append_series(chart, buckets[i].name, buckets[i].color)->values[0] =
            GET_NUMBER(buckets[i].column);
    if (document_add_chart(document, chart))
        document_mark_illustration(document);
}

static void add_steps(Document *document, const Session *session, ResultTable *steps, int max_steps)
{
    if (document_add_table(document, NULL, "Steps", steps, DETAILED_STEP_COLUMNS, max_steps)
            ->shown_row_count < steps->row_count)
        document_add_text(document, BLOCK_NOTE, "`sreport-eff jobs ID --steps` lists all steps.");
    if (!steps->row_count && session && is_known(session->steps_pruned_time))
        document_add_text(document, BLOCK_PARAGRAPH,
                          "The steps of jobs that ended before %s were pruned.",
                          text_format_date(session, session->steps_pruned_time).text);
}

static void add_findings(Document *document, ResultTable *all_findings, const char *record)
{
    g_autoptr(ResultTable) findings = result_table_filter_equal(all_findings, "record", record);

    if (!findings->row_count)
        return;
    /* The terminal omits this heading, because it labels each card. */
    document_add_text(document, BLOCK_HEADING, "Findings");
    document_mark_illustration(document);
    for (int row = 0; row < findings->row_count; row++)
        finding_add_card(document, (ResultRow){ findings, row });
}

/* `session` is NULL without a warehouse. */
static void add_records(Document *document, const Session *session, const JobDetails *details,
                        int max_steps)
{
    for (ResultRow job = { details->jobs, details->first_row }; job.index < job.table->row_count;
         job.index++) {
        const char *record = result_row_get_text(job, "record");
        g_autoptr(ResultTable) steps = result_table_filter_equal(details->steps, "record", record);

        if (job.table->row_count > 1)
            document_add_text(document, BLOCK_SECTION, "Job %s, record %d of %d",
                              result_row_get_text(job, "job_id"), job.index + 1,
                              job.table->row_count);
        job_explanation_add_identity(document, job);
        document_add_break(document, BLOCK_SPACER);
        add_tiles(document, job);
        add_hours_chart(document, job, "CPU hours by use", hour_buckets, ALLOCATED_BUCKET_COUNT);
        if (IS_KNOWN("gpu_eff"))
            add_hours_chart(document, job, "GPU hours by use", gpu_hour_buckets, GPU_BUCKET_COUNT);
        add_steps(document, session, steps, max_steps);
        job_wait_add_fields(document, job, &details->waits[job.index - details->first_row]);
        job_explanation_add_metrics(document, job, steps);
        job_explanation_add_seff(document, job, steps);
        document_add_break(document, BLOCK_SPACER);
        job_usage_add_plots(document, job, &details->usage[job.index - details->first_row]);
        if (details->findings)
            add_findings(document, details->findings, record);
    }
}

/* Returns the records that `spec` selects, and sets `*has_too_many` if they are not added. */
static ResultTable *add_selected_records(Document *document, const QuerySpec *spec, int max_steps,
                                         int max_intervals, bool *has_too_many, GError **error)
{
    g_auto(JobDetails) details = {};

    if (!job_details_fetch(&details, spec, false, max_intervals, error))
        return NULL;
    *has_too_many = details.jobs->row_count && !details.steps;
    if (details.first_row)
        g_ptr_array_add(
            document->warnings,
            g_strdup_printf("These are its last %d runs; `sreport-eff jobs ID` lists all %d.",
                            MAX_DETAILED_RECORDS, details.jobs->row_count));
    if (details.findings)
        warnings_merge(document->warnings, details.findings);
    if (details.steps)
        add_records(document, spec->session, &details, max_steps);
    return result_table_ref(details.jobs);
}

Document *job_page_compose(const QuerySpec *spec, bool *has_too_many, GError **error)
{
    g_autoptr(Document) document = document_new();
    g_auto(GStrv) other_ids = array_page_add_arrays(document, spec, error);
    QuerySpec other_spec = *spec;

    if (!other_ids || !*other_ids)
        return other_ids ? g_steal_pointer(&document) : NULL;
    other_spec.filters.lists[FILTER_JOBS] = other_ids;

    g_autoptr(ResultTable) records = add_selected_records(
        document, &other_spec, TERMINAL_MAX_STEPS, TERMINAL_MAX_INTERVALS, has_too_many, error);
    return records ? g_steal_pointer(&document) : NULL;
}

ResultTable *job_page_add_records(Document *document, const QuerySpec *spec, GError **error)
{
    QuerySpec serial_spec = *spec;

    /* The portal's connections have loaded the catalogs, so a second one would save little. */
    serial_spec.connection_options = NULL;
    return add_selected_records(document, &serial_spec, 0, REPORT_MAX_INTERVALS, &(bool){}, error);
}

static void add_data_table(Document *document, const char *name, const char *title,
                           ResultTable *listing)
{
    g_autoptr(ResultTable) rows =
        result_table_drop_column(listing, result_table_find_column(listing, "record"));

    document_add_table(document, name, title, rows, NULL, 0);
}

bool job_report_add_records(Document *document, const QuerySpec *spec, int max_steps,
                            GError **error)
{
    g_auto(JobDetails) details = {};
    g_auto(GStrv) other_ids = array_page_add_arrays(document, spec, error);
    const bool has_arrays = document->blocks->len > 0;
    QuerySpec other_spec = *spec;

    if (!other_ids)
        return false;
    /* A report on small arrays alone also has the pages and tables of their tasks. */
    if (*other_ids)
        other_spec.filters.lists[FILTER_JOBS] = other_ids;
    if (!job_details_fetch(&details, &other_spec, true, REPORT_MAX_INTERVALS, error))
        return false;
    if (has_arrays && *other_ids && details.jobs->row_count && !details.steps)
        document_add_text(document, BLOCK_PARAGRAPH,
                          "The other job ids are omitted, because they have more than %d records.",
                          MAX_DETAILED_RECORDS);
    if (!details.steps)
        return true;
    add_records(document, spec->session, &details, max_steps);
    add_data_table(document, "jobs", "Job records", details.jobs);
    add_data_table(document, "steps", "Steps", details.steps);
    add_data_table(document, "findings", "Findings", details.findings);
    return true;
}
