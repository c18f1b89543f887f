/* The first page: a summary sentence, key metrics and caveats. */
#include "reports/content/front_page.h"

#include "query/utilization/loaded_intervals.h"

#include <math.h>

/* A period is complete from this loaded fraction. Below 1, as a period may end in the future. */
static constexpr double MIN_COMPLETE_COVERAGE = 0.95;
/* A smaller share rounds to 0%, and is not mentioned. */
static constexpr double MIN_SHARE = 0.005;

/* Used and wasted hours are unknown, not zero, if nothing was measured. */
static double get_measured_total(const ResultTable *table, const char *column)
{
    return isnan(get_total(table, "cpu_eff")) ? NAN : get_total(table, column);
}

static double compute_measured_share(const ResultTable *table)
{
    const double allocated = get_total(table, "cpu_hours");

    return (allocated - get_total(table, "cpu_hours_unmeasured")) / allocated;
}

/* Formats `hours` as a percentage of the allocated CPU hours. */
static FormatBuffer format_share(const FrontPage *page, double hours)
{
    return text_format_percent(hours / get_total(page->totals, "cpu_hours"));
}

static FormatBuffer format_utilization(const FrontPage *page)
{
    return text_format_percent(get_total(page->totals, "cpu_hours") /
                               get_total(page->capacity, "cpu_hours_capacity"));
}

/* Returns the share of `period` for which all jobs are loaded: the minimum over the clusters. */
static double compute_coverage(const ReportContext *context, ReportPeriod period)
{
    const GArray *loaded_clusters = report_context_get_result(context, &loaded_intervals_query);
    const Period bounds = report_context_get_period(context, period);
    g_autoptr(ResultTable) clusters = report_context_get_table(context, &cluster_totals_query);
    double coverage = 1;

    for (unsigned i = 0; i < loaded_clusters->len; i++) {
        const LoadedIntervals *loaded = &g_array_index(loaded_clusters, LoadedIntervals, i);
        int64_t covered_s = 0;

        for (unsigned j = 0; j < loaded->intervals->len; j++) {
            const Period interval = g_array_index(loaded->intervals, Period, j);

            covered_s +=
                MAX(MIN(interval.until, bounds.until) - MAX(interval.since, bounds.since), 0);
        }
        if (result_table_find_row(clusters, "cluster", loaded->cluster) < clusters->row_count)
            coverage = fmin(coverage, (double)covered_s / (double)(bounds.until - bounds.since));
    }
    return coverage;
}

bool section_is_period_complete(const ReportContext *context, ReportPeriod period)
{
    return compute_coverage(context, period) >= MIN_COMPLETE_COVERAGE;
}

static bool is_previous_complete(const ReportContext *context)
{
    return section_is_period_complete(context, PERIOD_PREVIOUS);
}

static bool needs_previous_capacity(const ReportContext *context)
{
    return utilization_is_reportable(context) && is_previous_complete(context);
}

static void *fetch_loaded_intervals(const ReportContext *, const QuerySpec *spec, GError **error)
{
    return loaded_intervals_read(spec, error);
}

static void *fetch_capacity(const ReportContext *, const QuerySpec *spec, GError **error)
{
    return utilization_fetch(UTILIZATION_MODE_CAPACITY, spec,
                             &(UtilizationTableSpec){ .by = "cluster" }, 1, error);
}

/* clang-format off */
const ReportQuery loaded_intervals_query = {
    .fetch = fetch_loaded_intervals, .free_result = (GDestroyNotify)g_array_unref };
static const ReportQuery unended_query = {
    .summary = { "cluster", "cluster", "cpu_hours", .jobs = JOBS_UNENDED } };
static const ReportQuery previous_totals_query = {
    { .by = "cluster", .sort = "-cpu_hours" }, PERIOD_PREVIOUS, .is_needed = is_previous_complete };
static const ReportQuery previous_capacity_query = {
    .period = PERIOD_PREVIOUS, .is_slow = true, .is_needed = needs_previous_capacity,
    .fetch = fetch_capacity, .free_result = (GDestroyNotify)utilization_result_free };
/* clang-format on */

/* Returns the name of `period` if it is a calendar unit, else `fallback`. */
static const char *format_period_name(const FrontPage *page, ReportPeriod period,
                                      const char *fallback)
{
    GTimeZone *zone = page->context->spec->session->zone;
    const FormatBuffer name =
        text_format_calendar_name(report_context_get_period(page->context, period), zone, true);

    return *name.text ? document_format_text(page->document, "%s", name.text) : fallback;
}

/* Returns NULL if the periods are not comparable. */
static const char *format_change(const FrontPage *page, double current, double previous)
{
    const double percent = round(100 * (current / previous - 1));

    if (!page->is_complete || !isfinite(percent))
        return NULL;
    if (percent == 0)
        return document_format_text(page->document, "Same as %s", page->previous_name);
    if (percent >= 1000)
        return document_format_text(page->document, "%.0f times %s", current / previous,
                                    page->previous_name);
    return document_format_text(page->document, "%s%.0f%% on %s", percent > 0 ? "+" : "−",
                                fabs(percent), page->previous_name);
}

static void add_summary_text(const FrontPage *page)
{
    const double allocated = get_total(page->totals, "cpu_hours");
    const double wasted = get_total(page->totals, "cpu_hours_wasted");
    const double smt = get_total(page->totals, "cpu_hours_smt");
    const double measured_share = compute_measured_share(page->totals);
    const double suspected = findings_sum_suspected_waste(page->context);
    g_autoptr(GString) lead = g_string_new(NULL);

    g_string_printf(lead, "Jobs were allocated %s CPU hours", text_format_amount(allocated).text);
    if (page->capacity)
        g_string_append_printf(lead, ", a utilization of %s", format_utilization(page).text);
    if (page->capacity && page->partial_coverage)
        g_string_append_printf(lead, " from %s", page->partial_coverage);
    g_string_append_c(lead, '.');
    if (isnan(allocated))
        g_string_assign(lead, "The data does not give the jobs' CPU hours.");
    else if (allocated == 0)
        g_string_assign(lead, "No job was allocated any CPU time.");
    else if (isnan(get_total(page->totals, "cpu_eff")))
        g_string_append(lead, " Accounting measured none of them, so usage and waste are unknown.");
    else
        g_string_append_printf(lead, " Of these hours, %s were used and %s were wasted.",
                               format_share(page, get_total(page->totals, "cpu_hours_used")).text,
                               format_share(page, wasted).text);
    if (smt / allocated >= MIN_SHARE)
        g_string_append_printf(
            lead, " Another %s were idle SMT threads of busy cores, which is not waste.",
            format_share(page, smt).text);
    if (measured_share > 0 && measured_share < 1 - MIN_SHARE)
        g_string_append_printf(lead, " The remaining %s could not be measured.",
                               text_format_percent(1 - measured_share).text);
    if (suspected >= MIN_SHARE * wasted && suspected > 0)
        g_string_append_printf(lead, " Of the %s wasted hours, %s are only suspected.",
                               text_format_amount(wasted).text, text_format_amount(suspected).text);
    document_add_text(page->document, BLOCK_LEAD, "%s", lead->str);
}

/* Returns a tile with the total of `column`, and its change since the previous period. */
static Tile build_total_tile(const FrontPage *page, const char *label, ColumnUnit unit,
                             const char *column, const char *detail, ColorRole color)
{
    const double total = get_total(page->totals, column);

    return (Tile){ label, QUANTITY(unit, total), detail,
                   format_change(page, total, get_total(page->previous_totals, column)),
                   .color = color };
}

static void add_bucket_tile(const FrontPage *page, const SeriesColumn *bucket)
{
    const double hours = get_measured_total(page->totals, bucket->column);
    const double previous = get_measured_total(page->previous_totals, bucket->column);
    const char *detail = isnan(hours)
                             ? "nothing was measured"
                             : document_format_text(page->document, "CPU hours, %s of allocated",
                                                    format_share(page, hours).text);

    document_add_tile(page->document,
                      (Tile){ bucket->name, QUANTITY(UNIT_AMOUNT, hours), detail,
                              format_change(page, hours, previous), .color = bucket->color });
}

static bool has_capacity_tile(const FrontPage *page)
{
    return !report_context_is_personal(page->context) && !page->context->skips_slow_queries;
}

static void add_main_tiles(const FrontPage *page)
{
    const double capacity = get_total(page->capacity, "cpu_hours_capacity");
    const Tile capacity_tile = {
        "Capacity", QUANTITY(UNIT_AMOUNT, capacity),
        page->capacity ? "CPU hours" : "node or job data is incomplete",
        format_change(page, capacity, get_total(page->previous_capacity, "cpu_hours_capacity")),
        .color = COLOR_RESERVED
    };
    const char *detail = page->capacity
                             ? document_format_text(page->document, "CPU hours, %s of capacity",
                                                    format_utilization(page).text)
                             : "CPU hours";

    document_add_tile(page->document, !has_capacity_tile(page)
                                          ? build_total_tile(page, "Jobs", UNIT_COUNT, "jobs",
                                                             "ended in the period", COLOR_RESERVED)
                                          : capacity_tile);
    document_add_tile(page->document, build_total_tile(page, "Allocated", UNIT_AMOUNT, "cpu_hours",
                                                       detail, COLOR_MUTED));
    add_bucket_tile(page, &hour_buckets[0]);
    add_bucket_tile(page, &hour_buckets[2]);
}

static void add_minor_tile(const FrontPage *page, const char *label, Quantity quantity,
                           const char *detail)
{
    document_add_tile(page->document, (Tile){ label, quantity, detail, .color = COLOR_NONE });
}

static void add_efficiency_tile(const FrontPage *page, const char *label, const char *column)
{
    const double previous = get_total(page->previous_totals, column);
    const char *comparison = document_format_text(
        page->document, "%s in %s", text_format_percent(previous).text, page->previous_name);

    add_minor_tile(page, label, cell_get_quantity(page->totals, RESULT_TOTAL_ROW, column),
                   isfinite(previous) ? comparison : NULL);
}

static void add_gpu_tiles(const FrontPage *page)
{
    const Tile hours =
        build_total_tile(page, "GPU hours", UNIT_AMOUNT, "gpu_hours", NULL, COLOR_NONE);
    const Quantity share = QUANTITY(UNIT_RATIO, section_compute_gpu_measured_share(page->totals));

    add_minor_tile(page, hours.label, hours.quantity, hours.change);
    add_minor_tile(
        page, "GPU efficiency", cell_get_quantity(page->totals, RESULT_TOTAL_ROW, "gpu_eff"),
        document_format_text(page->document, "%s of hours measured", quantity_format(share).text));
}

static void add_minor_tiles(const FrontPage *page)
{
    Document *document = page->document;
    const ReportCharge charge = charges_compute_total(page->context);

    add_minor_tile(page, "Measured", QUANTITY(UNIT_RATIO, compute_measured_share(page->totals)),
                   "of allocated hours");
    if (has_capacity_tile(page))
        document_add_tile(document,
                          build_total_tile(page, "Jobs", UNIT_COUNT, "jobs", NULL, COLOR_NONE));
    add_efficiency_tile(page, "Memory used", "mem_eff");
    if (isnan(charge.cost) && isnan(charge.co2_kg))
        add_efficiency_tile(page, "Time limit used", "time_eff");
    if (get_total(page->totals, "gpu_hours") > 0)
        add_gpu_tiles(page);
    if (!isnan(charge.cost))
        add_minor_tile(
            page,
            document_format_text(document, "Cost%s%s", *charge.currency ? ", " : "",
                                 charge.currency),
            QUANTITY(UNIT_AMOUNT, charge.cost),
            document_format_text(document, "%s of it wasted%s",
                                 text_format_amount(charge.cost_wasted).text,
                                 charge.has_unpriced_hours ? "; omits unpriced hours" : ""));
    if (!isnan(charge.co2_kg))
        add_minor_tile(
            page, "CO2, kg", QUANTITY(UNIT_AMOUNT, charge.co2_kg),
            document_format_text(document, "from %s kWh",
                                 text_format_amount(get_total(page->totals, "energy_kwh")).text));
}

static void add_hours_chart(const FrontPage *page)
{
    const bool shows_capacity = !isnan(get_total(page->capacity, "cpu_hours_idle"));
    const bool shows_previous =
        get_total(page->previous_totals, "cpu_hours") > 0 &&
        (!shows_capacity || !isnan(get_total(page->previous_capacity, "cpu_hours_idle")));
    Chart *chart = chart_new(CHART_PERCENT_BARS, "Usage breakdown",
                             shows_capacity ? "CPU hours of capacity" : "CPU hours allocated",
                             UNIT_AMOUNT, 1 + shows_previous);

    /* Percentages of capacity would contradict the tiles, which show shares of allocated hours. */
    chart->shows_amounts = true;
    for (int i = 0; i < (shows_capacity ? MAX_CHART_SERIES : ALLOCATED_BUCKET_COUNT); i++) {
        const SeriesColumn *bucket = &hour_buckets[i];
        /* Read allocated hours from the same totals as the tiles: utilization may omit jobs. */
        const bool is_allocated = i < ALLOCATED_BUCKET_COUNT;
        double *values = chart_append_series(chart, bucket->name, bucket->color)->values;

        values[0] = get_total(is_allocated ? page->totals : page->capacity, bucket->column);
        if (shows_previous)
            values[1] = get_total(is_allocated ? page->previous_totals : page->previous_capacity,
                                  bucket->column);
    }
    chart_set_label(chart, 0, format_period_name(page, PERIOD_CURRENT, "This period"));
    if (shows_previous)
        chart_set_label(chart, 1, format_period_name(page, PERIOD_PREVIOUS, "Previous"));
    /* Without the chart, the two rows of secondary tiles would form one. */
    if (!document_add_chart(page->document, chart))
        document_add_break(page->document, BLOCK_SPACER);
}

static void append_coverage_caveats(const FrontPage *page, GString *text)
{
    const ReportContext *context = page->context;
    const bool is_bounded = context->spec->period.until != ALL_TIME.until;
    const double allocated = get_total(page->totals, "cpu_hours");
    const double covered_hours =
        page->partial_coverage ? get_total(page->utilization->tables[0], "cpu_hours") : NAN;

    if (is_bounded && !page->is_complete && !section_has_pruned_jobs(context, PERIOD_CURRENT))
        g_string_append_printf(
            text, " The data is complete for only %s of this period, so hours are not compared.",
            text_format_percent(compute_coverage(context, PERIOD_CURRENT)).text);
    else if (is_bounded && !is_previous_complete(context))
        g_string_append_printf(text, " %s, so there is no comparison.",
                               section_has_pruned_jobs(context, PERIOD_PREVIOUS)
                                   ? "Jobs of the previous period were pruned"
                                   : "The data does not cover the previous period");
    /* Explain why the utilization sections show fewer CPU hours than the front page. */
    if (!page->capacity && covered_hours < (1 - MIN_SHARE) * allocated)
        g_string_append_printf(
            text, " The warehouse has all jobs only from %s, which has %s of these %s CPU hours.",
            page->partial_coverage, text_format_amount(covered_hours).text,
            text_format_amount(allocated).text);
}

static void add_caveats(const FrontPage *page)
{
    g_autoptr(ResultTable) unended = report_context_get_table(page->context, &unended_query);
    g_autoptr(GString) text = g_string_new(NULL);

    if (get_total(unended, "cpu_hours") > 0)
        g_string_printf(text,
                        "Provisional: %s of the allocated hours belong to jobs that were still "
                        "running, and count as unmeasured until those end.",
                        format_share(page, get_total(unended, "cpu_hours")).text);
    else if (unended->row_count)
        g_string_assign(text, "Some jobs have not ended, and have no hours in the report yet.");
    else
        g_string_assign(text, "No hours are provisional: every job in the report has ended.");
    append_coverage_caveats(page, text);
    if (page->capacity && isnan(get_total(page->capacity, "cpu_hours_down")))
        g_string_append(text, " Node downtime and reservations are unknown, and count as idle.");
    if (get_total(page->totals, "cpu_hours_smt_assumed") > 0)
        g_string_append(
            text, " Some nodes have no inventory, and are assumed to have two threads per core.");
    document_add_text(page->document, BLOCK_NOTE, "%s", text->str);
}

/* Utilization omits intervals in which jobs may be missing. Returns its table by cluster if that
 * includes nearly all hours of `totals`, else NULL. `utilization` may be NULL. */
static const ResultTable *get_comparable_capacity(const UtilizationResult *utilization,
                                                  const ResultTable *totals)
{
    const ResultTable *clusters = utilization ? utilization->tables[0] : NULL;

    return get_total(clusters, "cpu_hours_capacity") > 0 &&
                   get_total(clusters, "cpu_hours") >=
                       (1 - MIN_SHARE) * get_total(totals, "cpu_hours")
               ? clusters
               : NULL;
}

static void add_front_page(Document *document, const ReportContext *context)
{
    const UtilizationResult *utilization = report_context_get_result(context, &utilization_query);
    g_autoptr(ResultTable) totals = report_context_get_table(context, &cluster_totals_query);
    g_autoptr(ResultTable) previous_totals =
        is_previous_complete(context) ? report_context_get_table(context, &previous_totals_query)
                                      : result_table_new_like(totals);
    FrontPage page = { document, context, totals, previous_totals, .utilization = utilization };

    page.capacity = get_comparable_capacity(utilization, totals);
    page.previous_utilization = report_context_get_result(context, &previous_capacity_query);
    page.previous_capacity = get_comparable_capacity(page.previous_utilization, previous_totals);
    if (utilization && !utilization->covers_period)
        page.partial_coverage = utilization->covered_text;
    page.is_complete = section_is_period_complete(context, PERIOD_CURRENT);
    page.previous_name = format_period_name(&page, PERIOD_PREVIOUS, "the previous period");
    add_summary_text(&page);
    section_add_pruning_notice(document, context);
    add_main_tiles(&page);
    service_tiles_add(&page);
    add_hours_chart(&page);
    add_minor_tiles(&page);
    add_caveats(&page);
    document_add_table(document, "clusters_before", "Totals of the previous period",
                       previous_totals, NULL, 0);
}

const ReportSection front_page_section = {
    add_front_page,
    { &utilization_query, &previous_capacity_query, &previous_totals_query, &unended_query,
      &activity_query, &previous_activity_query, FINDING_TOTALS_QUERIES },
};
