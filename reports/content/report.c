/* Composes a report from the sections of its type, and states which jobs were pruned. */
#include "reports/content/job.h"
#include "reports/content/section_selection.h"

static constexpr int MAX_TITLE_CLUSTERS = 4;

bool section_has_pruned_jobs(const ReportContext *context, ReportPeriod period)
{
    return report_context_get_period(context, period).since < context->spec->session->pruned_time;
}

bool section_is_fully_pruned(const ReportContext *context)
{
    return context->spec->period.until <= context->spec->session->pruned_time;
}

void section_add_pruning_notice(Document *document, const ReportContext *context)
{
    const Session *session = context->spec->session;

    if (section_has_pruned_jobs(context, PERIOD_CURRENT))
        document_add_text(document, BLOCK_PARAGRAPH,
                          "The records of jobs that ended before %s were pruned. %s %s.",
                          text_format_date(session, session->pruned_time).text,
                          report_context_needs_job_records(context)
                              ? "With these filters all metrics need them, and"
                              : "Daily totals remain, but findings and other per-job metrics",
                          section_is_fully_pruned(context) ? "are unknown for this period"
                                                           : "start on that day");
}

void section_add_job_heading(Document *document, const ReportContext *context, BlockKind kind,
                             const char *title)
{
    const Session *session = context->spec->session;

    if (section_has_pruned_jobs(context, PERIOD_CURRENT) && !section_is_fully_pruned(context))
        document_add_text(document, kind, "%s, from %s", title,
                          text_format_date(session, session->pruned_time).text);
    else
        document_add_text(document, kind, "%s", title);
}

static void add_page_break(Document *document, const ReportContext *)
{
    document_add_break(document, BLOCK_PAGE_BREAK);
}

static void add_empty_notice(Document *document, const ReportContext *context)
{
    const Session *session = context->spec->session;

    document_add_text(document, BLOCK_LEAD, "No %sjobs match in this period.",
                      section_has_pruned_jobs(context, PERIOD_CURRENT) ? "remaining " : "");
    section_add_pruning_notice(document, context);
    if (is_known(session->last_time))
        document_add_text(document, BLOCK_PARAGRAPH, "The warehouse holds jobs from %s to %s.",
                          text_format_date(session, session->first_time).text,
                          text_format_date(session, session->last_time).text);
    else
        document_add_text(
            document, BLOCK_PARAGRAPH,
            "The warehouse has no jobs with timestamps; --all includes those without.");
}

static void add_methodology(Document *document, const ReportContext *context)
{
    static const char *const topics[][2] = {
        { "Hours",
          "A CPU hour is one Slurm CPU, which is a hardware thread where cores have two, allocated "
          "for an hour. Hours are clipped to the period, and a job's usage is spread evenly over its "
          "run. Jobs are counted in the period in which they end." },
        { "Used, SMT, wasted, unmeasured",
          "Every allocated hour is exactly one of these. Used is the CPU time that Slurm's accounting "
          "reported. SMT is the idle second thread of a core that the job kept busy, which is good "
          "practice. Wasted is measured and idle. Unmeasured is what accounting did not record: "
          "running jobs, and nodes on which a job started nothing through Slurm. It never counts as "
          "waste." },
        { "Efficiency",
          "A group's efficiency is a ratio of sums, so large jobs weigh more. CPU efficiency is used "
          "over measured hours; in a range such as 5-100%, the lower bound applies if the unmeasured "
          "hours were idle. Memory efficiency is each job's peak over its allocation, weighted by "
          "time, without jobs whose peak is unreliable. Time efficiency is elapsed time over the "
          "limit. Tables highlight an efficiency below 25%." },
        { "Findings",
          "A finding is a rule that a job's metrics match, at the site's thresholds. It is only "
          "suspected if the accounting data has another explanation. For ranking, a GPU hour weighs "
          "as 16 CPU hours, and 4 GiB-hours or a node hour as one." },
        { "Unknown",
          UNKNOWN_TEXT " marks a value that is unknown or not applicable. It is never zero." },
    };

    document_add_text(document, BLOCK_SECTION, "Method");
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++)
        document_add_card(document, (Card){ .title = topics[i][0], .text = topics[i][1] });
    if (context->is_anonymous)
        document_add_card(
            document,
            (Card){
                .title = "Names",
                .text =
                    "Users are numbered by their CPU hours in the period. An account or partition is "
                    "numbered too if its name contains a user's. Job names are omitted." });
}

/* clang-format off */
static const ReportSection page_break = { .compose = add_page_break };
static const ReportSection empty_section = { .compose = add_empty_notice };
const ReportSection method_section = { .compose = add_methodology };

static const ReportSection *const site_sections[] = {
    &front_page_section, &actions_section, &page_break, &budgets_section, &trend_section,
    &utilization_section, &partitions_section, &architectures_section, &accounts_section,
    &charges_section, &users_section, &outcomes_section, &fragmentation_section, &gpus_section,
    &waits_section, &sizes_section, &memory_section, &demand_section, &findings_section,
    &method_section, NULL,
};
static const ReportSection *const account_sections[] = {
    &front_page_section, &budgets_section, &findings_section, &advice_section, &users_section,
    &worst_jobs_section, &outcomes_section, &trend_section, &partitions_section, &charges_section,
    &method_section, NULL,
};
static const ReportSection *const user_sections[] = {
    &front_page_section, &findings_section, &advice_section, &worst_jobs_section, &trend_section,
    &partitions_section, &accounts_section, &charges_section, &method_section, NULL,
};
static const ReportSection *const empty_sections[] = { &empty_section, &budgets_section, &trend_section, NULL };
/* clang-format on */

/* These run first and in order, as their results decide which other queries are needed. */
static const ReportQuery *const initial_queries[] = { &cluster_totals_query,
                                                      &cluster_settings_query, &cluster_costs_query,
                                                      &loaded_intervals_query };

static char *format_cluster_names(const ResultTable *clusters, char **filter_values)
{
    GString *names = g_string_new(NULL);

    for (int row = 0; row < MIN(clusters->row_count, MAX_TITLE_CLUSTERS); row++)
        g_string_append_printf(names, "%s%s", row ? ", " : "",
                               result_table_get_text(clusters, row, "cluster"));
    if (clusters->row_count > MAX_TITLE_CLUSTERS)
        g_string_append_printf(names, " and %d more", clusters->row_count - MAX_TITLE_CLUSTERS);
    /* "default" is the cluster of input that names none. */
    if (!names->len || g_str_equal(names->str, "default"))
        g_string_assign(names,
                        filter_values && !filter_values[1] ? *filter_values : "Slurm cluster");
    return g_string_free(names, false);
}

/* Sets the header of `document`, and returns the sections of that report type. */
static const ReportSection *const *start_report(Document *document, const ReportContext *context,
                                                const ResultTable *clusters)
{
    const QuerySpec *spec = context->spec;
    const char *account = report_context_get_sole_value(context, FILTER_ACCOUNT);
    const char *user = report_context_get_sole_value(context, FILTER_USER);
    char *const *departments = spec->filters.lists[FILTER_DEPARTMENT];
    g_autofree char *site = format_cluster_names(clusters, spec->filters.lists[FILTER_CLUSTER]);

    if (user && g_strcmp0(context->each, "account") != 0) {
        text_format_header(document, spec, "User report", user, 1U << FILTER_USER, context->each);
        return user_sections;
    }
    if (account) {
        text_format_header(document, spec, "Account report", account, 1U << FILTER_ACCOUNT,
                           context->each || context->is_anonymous);
        return account_sections;
    }
    if (departments && !departments[1])
        text_format_header(document, spec, "Department report", *departments,
                           1U << FILTER_DEPARTMENT, context->is_anonymous);
    else
        text_format_header(document, spec, "Efficiency report", site, 1U << FILTER_CLUSTER,
                           context->is_anonymous);
    return site_sections;
}

static bool run_initial_queries(ReportContext *context, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(initial_queries); i++)
        if (!report_context_run_queries(context, &initial_queries[i], 1, error))
            return false;
    return true;
}

static bool add_sections(Document *document, ReportContext *context,
                         const ReportSection *const *sections, GError **error)
{
    g_autoptr(GPtrArray) queries = g_ptr_array_new();

    for (const ReportSection *const *section = sections; *section; section++)
        for (int i = 0; i < MAX_SECTION_QUERIES && (*section)->queries[i]; i++)
            g_ptr_array_add(queries, (void *)(*section)->queries[i]);
    if (!report_context_run_queries(context, (const ReportQuery **)queries->pdata, queries->len,
                                    error))
        return false;
    for (; *sections; sections++)
        (*sections)->compose(document, context);
    return true;
}

bool report_add_sections(Document *document, ReportContext *context,
                         const ReportSection *const *sections, GError **error)
{
    if (!run_initial_queries(context, error))
        return false;

    g_autoptr(ResultTable) clusters = report_context_get_table(context, &cluster_totals_query);
    return !clusters->row_count || add_sections(document, context, sections, error);
}

/* Returns those of `sections` that `selection` contains, NULL-terminated. The caller frees it. */
static const ReportSection **select_sections(const ReportSection *const *sections,
                                             const char *selection)
{
    GPtrArray *selected = g_ptr_array_new();
    bool needs_page_break = false;

    for (; *sections; sections++) {
        if (*sections == &page_break) {
            needs_page_break = selected->len > 0;
        } else if (section_selection_contains(selection, *sections)) {
            if (needs_page_break)
                g_ptr_array_add(selected, (void *)&page_break);
            g_ptr_array_add(selected, (void *)*sections);
            needs_page_break = false;
        }
    }
    g_ptr_array_add(selected, NULL);
    return (const ReportSection **)g_ptr_array_free(selected, false);
}

static bool compose_sections(Document *document, ReportContext *context, GError **error)
{
    if (!run_initial_queries(context, error))
        return false;

    g_autoptr(ResultTable) clusters = report_context_get_table(context, &cluster_totals_query);
    g_autofree const ReportSection **sections =
        select_sections(start_report(document, context, clusters), context->sections);
    if (!*sections)
        return fail_usage(error, "--sections \"%s\" selects no section of this report (%s)",
                          context->sections, document->kind);
    document_add_table(document, "clusters", "Totals by cluster", clusters, NULL, 0);
    if (!add_sections(document, context, clusters->row_count ? sections : empty_sections, error))
        return false;
    /* The selected sections after a page break may all have been empty. */
    if (document_get_blocks(document)[document->blocks->len - 1].kind == BLOCK_PAGE_BREAK)
        g_array_set_size(document->blocks, document->blocks->len - 1);
    if (document->blocks->len == 1)
        document_add_text(document, BLOCK_PARAGRAPH, "The selected sections have no data.");
    return true;
}

Document *report_compose(ReportContext *context, GError **error)
{
    g_autoptr(Document) document = document_new();
    char **ids = context->each ? NULL : context->spec->filters.lists[FILTER_JOBS];
    g_autofree char *id_list = ids ? g_strjoinv(", ", ids) : NULL;

    if (ids && !job_report_add_records(document, context->spec, context->max_rows, error))
        return NULL;
    if (ids && document->blocks->len)
        text_format_header(document, context->spec, "Job report",
                           document_format_text(document, "Job%s %s", ids[1] ? "s" : "", id_list),
                           1U << FILTER_JOBS, false);
    else if (!compose_sections(document, context, error))
        return NULL;
    return g_steal_pointer(&document);
}
