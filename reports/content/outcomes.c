/* The jobs and their hours by final state. */
#include "query/result_transform.h"
#include "reports/content/section.h"

#include <math.h>

typedef struct {
    const char *name, *predicate;
    const char *states[5]; /* NULL-terminated */
} JobOutcome;

/* clang-format off */
/* "Failed" has the states of cpu_hours_failed. */
static const JobOutcome outcomes[] = {
    { "Completed", "completed", { "COMPLETED" } },
    { "Failed", "failed", { "FAILED", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL" } },
    { "Timed out", "timed out", { "TIMEOUT" } },
    { "Cancelled", "were cancelled", { "CANCELLED" } },
};

static const OutputColumn columns[] = {
    { "state", "State", UNIT_TEXT, .is_key = true },
    { "jobs", "Jobs", .unit = UNIT_COUNT },
    { "jobs_share", "Share of\njobs", .unit = UNIT_RATIO },
    { "cpu_hours", "CPU\nhours", .unit = UNIT_AMOUNT },
    { "cpu_hours_share", "Share of\nhours", .unit = UNIT_RATIO },
};

static const ReportQuery states_query = { { "state", "state", .columns = "jobs,cpu_hours" }, .is_slow = true };
/* clang-format on */

static ResultTable *build_state_table(const ReportContext *context)
{
    g_autoptr(ResultTable) totals = report_context_get_table(context, &states_query);
    g_autoptr(ResultTable) table = result_table_new(columns, G_N_ELEMENTS(columns));

    for (int row = RESULT_TOTAL_ROW; totals->row_count && row < totals->row_count; row++) {
        const char *values[G_N_ELEMENTS(columns)] = { result_table_get_text(totals, row, "state") };

        /* Each sum is followed by its share. */
        for (size_t i = 1; i < G_N_ELEMENTS(columns); i += 2) {
            values[i] = result_table_get_text(totals, row, columns[i].name);
            values[i + 1] = result_table_format_number(
                table, result_table_get_number(totals, row, columns[i].name) /
                           result_table_get_number(totals, RESULT_TOTAL_ROW, columns[i].name));
        }
        (row == RESULT_TOTAL_ROW ? result_table_set_total : result_table_add_row)(table, values);
    }
    return result_table_sort(table, &(ResultSortKey){ 1, true }, 1, 0);
}

static double sum_outcome(const ResultTable *states, const JobOutcome *outcome, const char *column)
{
    double sum = 0;

    for (const char *const *state = outcome->states; *state; state++)
        sum += fmax(
            result_table_get_number(states, result_table_find_row(states, "state", *state), column),
            0);
    return sum;
}

static void add_introduction(Document *document, const ResultTable *states)
{
    const double job_count = result_table_get_number(states, RESULT_TOTAL_ROW, "jobs");
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(outcomes) && job_count > 0; i++)
        g_string_append_printf(
            text, "%s %s %s", i + 1 < G_N_ELEMENTS(outcomes) ? "," : " and",
            text_format_percent(sum_outcome(states, &outcomes[i], "jobs_share")).text,
            outcomes[i].predicate);
    if (job_count > 0)
        document_add_text(document, BLOCK_PARAGRAPH,
                          "Of the %s that ended%s. Failed includes out of memory and node "
                          "failures. A job that timed out or was cancelled may have saved results.",
                          format_plural((int64_t)job_count, "job").text, text->str);
}

static void add_outcome_chart(Document *document, const ResultTable *states, const char *title,
                              const char *unit_label, const char *column)
{
    constexpr int outcome_count = G_N_ELEMENTS(outcomes);
    Chart *chart = chart_new(CHART_BARS, title, unit_label, UNIT_RATIO, outcome_count);
    double *shares = chart_append_series(chart, title, COLOR_USED)->values;

    chart->charts_per_row = 2;
    for (int i = 0; i < outcome_count; i++) {
        chart_set_label(chart, i, outcomes[i].name);
        shares[i] = sum_outcome(states, &outcomes[i], column);
    }
    document_add_chart(document, chart);
}

static void add_outcomes(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) states = build_state_table(context);

    if (!section_has_known_key(states))
        return;
    section_add_job_heading(document, context, BLOCK_SECTION, "Job outcomes");
    add_introduction(document, states);
    add_outcome_chart(document, states, "Jobs", "share of those that ended", "jobs_share");
    add_outcome_chart(document, states, "CPU hours", "share of allocated", "cpu_hours_share");
    document_add_table(document, "outcomes", "By state", states, ALL_COLUMNS, 0);
}

const ReportSection outcomes_section = { add_outcomes, { &states_query } };
