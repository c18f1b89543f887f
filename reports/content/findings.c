/* The sections on findings, and on the actions with the highest impact. */
#include "base/rules.h"
#include "query/findings/examples.h"
#include "query/findings/unexplained_waste.h"
#include "query/result_transform.h"
#include "reports/content/finding_card.h"
#include "reports/content/section_selection.h"

#include <math.h>

static constexpr int MAX_ACTIONS = 3;
static constexpr int MAX_NAMED_USERS = 3;
static constexpr double MIN_NAMED_SHARE = 0.1;
#define PRUNED_TEXT "Findings are unknown, as the jobs were pruned."

static void *fetch_examples(const ReportContext *context, const QuerySpec *spec, GError **error)
{
    return findings_fetch_examples(spec, context->each, false, error);
}

/* The evidence of an example may quote a job's name or script. */
static bool needs_examples(const ReportContext *context)
{
    g_autoptr(ResultTable) totals = report_context_get_table(context, &cluster_totals_query);

    return report_context_is_personal(context) && !context->is_anonymous &&
           !(context->max_example_jobs &&
             result_table_get_number(totals, RESULT_TOTAL_ROW, "jobs") > context->max_example_jobs);
}

/* clang-format off */
const ReportQuery finding_totals_query = {
    { .by = "finding", .sort = "-weight" }, .is_slow = true, .is_needed = report_context_is_single_user };
const ReportQuery finding_user_totals_query = {
    { .by = "finding,user", .sort = "-weight" }, .is_slow = true, .is_needed = report_context_has_many_users };
static const ReportQuery examples_query = {
    .is_slow = true, .is_needed = needs_examples, .fetch = fetch_examples };
/* clang-format on */

/* Returns the totals by code. A job has one user, so the totals by user add up to them. */
static ResultTable *get_code_totals(const ReportContext *context)
{
    if (report_context_is_single_user(context))
        return report_context_get_table(context, &finding_totals_query);

    g_autoptr(ResultTable) user_totals =
        report_context_get_table(context, &finding_user_totals_query);
    return result_table_roll_up(user_totals, "weight");
}

double findings_sum_suspected_waste(const ReportContext *context)
{
    if (context->skips_slow_queries)
        return NAN;

    g_autoptr(ResultTable) totals = get_code_totals(context);
    double hours = 0;

    /* Skips the rule unmeasured-nodes, whose hours count mostly as unmeasured, not as wasted. */
    for (ResultRow row = { totals, 0 }; row.index < totals->row_count; row.index++)
        if (!result_row_has_value(row, "code", rules[RULE_unmeasured_nodes].code))
            hours += fmax(result_row_get_number(row, "cpu_hours_suspected"), 0);
    return hours;
}

static bool is_only_suspected(ResultRow totals)
{
    return result_row_get_number(totals, "suspected") == result_row_get_number(totals, "jobs");
}

/* Appends " of 7 users, among them user1 (60%), user2 (21%)" for the code in `totals`. It never
 * names a user whose findings are only suspected. */
static void append_users(GString *text, const ReportContext *context, ResultRow totals)
{
    const char *weight_column =
        finding_get_impact_metric(totals)->is_recoverable ? "weight_certain" : "weight";
    g_autoptr(ResultTable) users = report_context_get_table(context, &finding_user_totals_query);
    g_autoptr(GString) names = g_string_new(NULL);
    const char *last_user = NULL;
    bool has_unknown_user = false;
    int user_count = 0, named_count = 0;

    for (ResultRow row = { users, 0 }; row.index < users->row_count; row.index++) {
        if (!result_row_has_value(row, "code", result_row_get_text(totals, "code")))
            continue;

        const char *user = result_row_get_text(row, "username");
        const double share = result_row_get_number(row, weight_column) /
                             result_row_get_number(totals, weight_column);
        has_unknown_user |= !user;
        if (!user)
            continue;
        last_user = user;
        user_count++;
        if (share >= MIN_NAMED_SHARE && !is_only_suspected(row) && named_count++ < MAX_NAMED_USERS)
            g_string_append_printf(names, "%s%s (%s)", names->len ? ", " : "", user,
                                   text_format_percent(share).text);
    }
    if (user_count == 1 && names->len && !has_unknown_user)
        g_string_append_printf(text, " of %s", last_user);
    else if (user_count)
        g_string_append_printf(text, " of %s%s%s%s", has_unknown_user ? "at least " : "",
                               format_plural(user_count, "user").text,
                               names->len ? ", among them " : "", names->str);
}

/* Adds a card for the code in `totals`. `rank` is 0 for none. */
static void add_code_card(Document *document, const ReportContext *context, ResultRow totals,
                          int rank)
{
    Card card = finding_build_card(totals);
    const ImpactMetric *metric = finding_get_impact_metric(totals);
    const double suspected_jobs = result_row_get_number(totals, "suspected");
    g_autoptr(ResultTable) examples = report_context_get_table(context, &examples_query);
    const ResultRow example = { examples, result_table_find_row(examples, "code", card.tag) };
    g_autoptr(GString) text =
        g_string_new(format_plural((int64_t)result_row_get_number(totals, "jobs"), "job").text);

    append_users(text, context, totals);
    g_string_append_c(text, '.');
    if (is_only_suspected(totals)) {
        g_string_append(text, " Only suspected: accounting cannot prove it.");
        card.is_alert = false;
        card.status = "suspected";
    } else if (suspected_jobs > 0) {
        g_string_append_printf(text, " In %s of the jobs it is only suspected.",
                               format_count(suspected_jobs).text);
    }
    if (!card.status && metric->suspected_column &&
        result_row_get_text(totals, metric->suspected_column)) {
        card.quantity.value = result_row_get_number(totals, metric->certain_column);
        g_string_append_printf(
            text, " The total excludes their %s hours.",
            text_format_amount(result_row_get_number(totals, metric->suspected_column)).text);
    }
    if (example.index < examples->row_count) {
        g_autofree char *description = finding_describe_example(example);

        g_string_append_printf(text, " Job %s", description);
        card.code = finding_format_sbatch_line(document, example);
    }
    card.number = rank;
    card.text = text->str;
    document_add_card(document, card);
}

static void add_action_section(Document *document, const ReportContext *context)
{
    static const char *const headings[MAX_ACTIONS + 1] = {
        "Actions", "The action with the highest impact", "Two actions with the highest impact",
        "Three actions with the highest impact"
    };
    g_autoptr(ResultTable) totals = get_code_totals(context);
    g_autoptr(ResultTable) certain = result_table_filter_positive(totals, "weight_certain");
    g_autoptr(ResultTable) actions = result_table_sort(
        certain, &(ResultSortKey){ result_table_find_column(certain, "weight_certain"), true }, 1,
        MAX_ACTIONS);

    section_add_job_heading(document, context, BLOCK_HEADING, headings[actions->row_count]);
    if (section_is_fully_pruned(context))
        document_add_text(document, BLOCK_PARAGRAPH, PRUNED_TEXT);
    else if (!actions->row_count)
        document_add_text(document, BLOCK_PARAGRAPH, "No certain finding has recoverable hours.%s",
                          totals->row_count &&
                                  section_selection_contains(context->sections, &findings_section)
                              ? " The Findings section lists the others."
                              : "");
    for (int row = 0; row < actions->row_count; row++)
        add_code_card(document, context, (ResultRow){ actions, row }, row + 1);
}

static void add_unexplained_waste(Document *document, const ReportContext *context,
                                  const ResultTable *finding_totals)
{
    g_autoptr(ResultTable) job_totals = report_context_get_table(context, &cluster_totals_query);
    g_autofree char *unexplained =
        unexplained_waste_describe(context->spec, job_totals, finding_totals);

    if (unexplained)
        document_add_text(document, BLOCK_PARAGRAPH, "Waste that no finding explains: %s.",
                          unexplained);
}

static void add_findings(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) totals = get_code_totals(context);
    g_autoptr(ResultTable) user_totals =
        report_context_get_table(context, &finding_user_totals_query);
    const bool is_personal = report_context_is_personal(context);

    if (!totals->row_count && is_personal && section_is_fully_pruned(context))
        document_add_text(document, BLOCK_PARAGRAPH, PRUNED_TEXT);
    else if (!totals->row_count && is_personal)
        document_add_text(document, BLOCK_PARAGRAPH, "There are no findings for %s jobs.",
                          section_has_pruned_jobs(context, PERIOD_CURRENT) ? "the remaining"
                                                                           : "these");
    if (!totals->row_count && is_personal)
        add_unexplained_waste(document, context, totals);
    if (!totals->row_count)
        return;

    g_autofree char *columns = is_personal ? NULL : finding_list_nonempty_columns(totals);
    section_add_job_heading(document, context, BLOCK_SECTION, "Findings");
    document_add_text(
        document, BLOCK_PARAGRAPH,
        "Inefficient practices, highest impact first, each with its fix. No recoverable hour is counted twice. %s",
        needs_examples(context)
            ? "An #SBATCH line is given only if it holds for every run of that job."
        : is_personal ? ""
                      : "The total counts a job once, however many findings it has.");
    add_unexplained_waste(document, context, totals);
    document_add_table(document, "findings", "By finding", totals, columns, 0);
    if (user_totals->row_count)
        document_add_table(document, "findings_users", "By finding and user", user_totals, NULL, 0);
    for (int row = 0; row < totals->row_count; row++)
        add_code_card(document, context, (ResultRow){ totals, row }, 0);
}

const ReportSection actions_section = { add_action_section,
                                        { FINDING_TOTALS_QUERIES, &examples_query } };
const ReportSection findings_section = { add_findings,
                                         { FINDING_TOTALS_QUERIES, &examples_query } };
