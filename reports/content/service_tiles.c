/* The tiles of the first page on utilization, wait times, active users and job outcomes. */
#include "query/activity.h"
#include "reports/content/front_page.h"

/* Wait times are shown if the sweep includes this share of the CPU hours. */
static constexpr double MIN_SWEPT_SHARE = 0.995;

static void *fetch_activity(const ReportContext *context, const QuerySpec *spec, GError **error)
{
    return activity_fetch(spec, context->each ? context->each : "", error);
}

static bool needs_previous_activity(const ReportContext *context)
{
    return report_context_has_many_users(context) &&
           section_is_period_complete(context, PERIOD_PREVIOUS);
}

/* clang-format off */
const ReportQuery activity_query = { .is_needed = report_context_has_many_users, .fetch = fetch_activity };
const ReportQuery previous_activity_query = {
    .period = PERIOD_PREVIOUS, .is_needed = needs_previous_activity, .fetch = fetch_activity };
/* clang-format on */

/* `previous` is NAN if the periods are not comparable. */
static void add_tile(const FrontPage *page, const char *label, Quantity quantity,
                     const char *detail, double previous)
{
    const char *comparison = document_format_text(
        page->document, "%s in %s", quantity_format(QUANTITY(quantity.unit, previous)).text,
        page->previous_name);

    document_add_tile(page->document,
                      (Tile){ label, quantity, detail,
                              isfinite(previous) && isfinite(quantity.value) ? comparison : NULL,
                              .color = COLOR_NONE });
}

static double compute_utilization(const ResultTable *totals, const ResultTable *capacity)
{
    return get_total(totals, "cpu_hours") / get_total(capacity, "cpu_hours_capacity");
}

/* Returns NAN if `utilization` is NULL, or omits jobs of `totals`. */
static double get_median_wait(const UtilizationResult *utilization, const ResultTable *totals)
{
    const ResultTable *clusters = utilization ? utilization->tables[0] : NULL;

    return get_total(clusters, "cpu_hours") >= MIN_SWEPT_SHARE * get_total(totals, "cpu_hours")
               ? get_total(clusters, "wait_s_median")
               : NAN;
}

static void add_wait_tiles(const FrontPage *page)
{
    const double median = get_median_wait(page->utilization, page->totals);

    if (!isnan(median))
        add_tile(page, "Median wait", QUANTITY(UNIT_SECONDS, median), NULL,
                 get_median_wait(page->previous_utilization, page->previous_totals));
    add_tile(page, "Mean wait", QUANTITY(UNIT_SECONDS, get_total(page->totals, "wait_s_mean")),
             NULL, get_total(page->previous_totals, "wait_s_mean"));
}

static void add_activity_tile(const FrontPage *page, const char *label, const char *column)
{
    g_autoptr(ResultTable) current = report_context_get_table(page->context, &activity_query);
    g_autoptr(ResultTable) previous =
        report_context_get_table(page->context, &previous_activity_query);

    add_tile(page, label, QUANTITY(UNIT_COUNT, result_table_get_number(current, 0, column)),
             "with any job",
             page->is_complete && previous->row_count ? result_table_get_number(previous, 0, column)
                                                      : NAN);
}

static double compute_unsuccessful_share(const ResultTable *totals)
{
    return (get_total(totals, "cpu_hours_failed") + get_total(totals, "cpu_hours_timeout")) /
           get_total(totals, "cpu_hours");
}

void service_tiles_add(const FrontPage *page)
{
    if (page->utilization)
        add_tile(page, "Utilization",
                 QUANTITY(UNIT_RATIO, compute_utilization(page->totals, page->capacity)),
                 page->capacity ? "of CPU capacity" : "capacity is unknown",
                 compute_utilization(page->previous_totals, page->previous_capacity));
    add_wait_tiles(page);
    if (report_context_has_many_users(page->context))
        add_activity_tile(page, "Active users", "active_users");
    if (!report_context_is_personal(page->context))
        add_activity_tile(page, "Active accounts", "active_accounts");
    add_tile(page, "Failed, timed out",
             QUANTITY(UNIT_RATIO, compute_unsuccessful_share(page->totals)), "of allocated hours",
             compute_unsuccessful_share(page->previous_totals));
}
