#include "reports/content/explorer_page.h"

#include "reports/content/text_format.h"

static constexpr int MAX_BARS = 12;
static constexpr unsigned MAX_TIME_COLUMNS = 62;
static constexpr unsigned MAX_TIME_POINTS = 4000;

typedef struct {
    Document *document;
    const Comparison *comparison;
    const QuerySpec *spec;
    const char *period_name, *before_name;
} ExplorerPage;

static const char *format_period(Document *document, Period period, const QuerySpec *spec)
{
    g_autofree char *text = text_format_period(period, spec->session->zone);

    return document_format_text(document, "%s", text);
}

/* Returns a chart whose first series is the period before, if there is one. */
static Chart *create_chart(const ExplorerPage *page, ChartKind kind, int point_count)
{
    const ColumnDefinition *measure = page->comparison->measure;
    const bool is_limited = point_count < page->comparison->table->row_count;
    g_autofree char *title = g_strdup_printf(
        "%s by %s%s", measure->name, page->spec->by,
        is_limited ? document_format_text(page->document, ", the first %d", point_count) : "");
    Chart *chart = chart_new(kind, title, "", measure->unit, point_count);

    if (page->comparison->before_column)
        chart_append_series(chart, page->before_name, COLOR_RESERVED);
    chart_append_series(chart, page->period_name,
                        strstr(measure->name, "wasted") ? COLOR_WASTED : COLOR_USED);
    return chart;
}

static void set_point(const ExplorerPage *page, Chart *chart, int point, int row)
{
    const Comparison *comparison = page->comparison;
    const ResultRow values = { comparison->table, row };

    if (comparison->before_column)
        series_set_value(&chart->series[0], point, values, comparison->before_column);
    series_set_value(&chart->series[chart->series_count - 1], point, values,
                     comparison->measure->name);
}

static void add_group_chart(const ExplorerPage *page)
{
    const ResultTable *table = page->comparison->table;
    const int key_count = page->comparison->key_count;
    const bool is_compared = page->comparison->before_column != NULL;
    Chart *chart = create_chart(page, is_compared ? CHART_GROUPED_BARS : CHART_BARS,
                                MIN(table->row_count, MAX_BARS));

    /* A bar links to its last key, which the others qualify. */
    chart_set_labels(chart, table, result_table_get_column(table, key_count - 1)->name);
    for (int row = 0; row < chart->point_count; row++) {
        g_autoptr(GString) label = g_string_new(NULL);

        for (int i = 0; i < key_count; i++) {
            g_autofree char *key = cell_format_text(table, row, i);

            g_string_append_printf(label, "%s%s", i ? ", " : "", key);
        }
        chart_set_label(chart, row, label->str);
        set_point(page, chart, row, row);
    }
    document_add_chart(page->document, chart);
}

/* Has a point for each time in the warehouse's extent, so that a time without jobs is a gap. */
static void add_time_chart(const ExplorerPage *page, const Dimension *dimension)
{
    const Session *session = page->spec->session;
    const ResultTable *table = page->comparison->table;
    const Period extent = { MAX(page->spec->period.since, session->first_time),
                            MIN(page->spec->period.until, session->last_time + 1) };
    g_autoptr(GPtrArray) keys = comparison_list_time_keys(dimension, extent, session->zone);

    if (keys->len > MAX_TIME_POINTS) {
        document_add_text(page->document, BLOCK_PARAGRAPH,
                          "A chart has at most %s points. Choose a shorter period.",
                          format_count(MAX_TIME_POINTS).text);
        return;
    }

    const bool has_columns =
        keys->len <= MAX_TIME_COLUMNS &&
        (page->comparison->measure->unit != UNIT_EFFICIENCY || keys->len <= MAX_BARS);
    Chart *chart =
        create_chart(page, has_columns ? CHART_GROUPED_COLUMNS : CHART_LINES, (int)keys->len);
    chart->is_time_series = true;
    for (int point = 0, row = 0; point < chart->point_count; point++) {
        const char *key = keys->pdata[point];

        while (row < table->row_count && g_strcmp0(*result_table_get_row(table, row), key) < 0)
            row++;
        if (row < table->row_count && g_str_equal(*result_table_get_row(table, row), key))
            set_point(page, chart, point, row);
        chart_set_label(chart, point, key);
        chart_set_link(chart, point,
                       (DocumentLink){ .column = dimension->column.name, .value = key });
    }
    document_add_chart(page->document, chart);
}

static void add_comparison_note(const ExplorerPage *page, bool has_time)
{
    const Comparison *comparison = page->comparison;

    if (comparison->before_column)
        document_add_text(
            page->document, BLOCK_NOTE,
            "The period before is %s.%s " UNKNOWN_TEXT " also marks a group without jobs.%s",
            page->before_name,
            has_time
                ? " Its times are paired with those of this period in order, and a time that is incomplete has no change."
                : "",
            comparison->has_change ? ""
                                   : " The data does not cover both periods completely, so no "
                                     "change is computed.");
    else if (page->before_name)
        document_add_text(page->document, BLOCK_NOTE, "Nothing matches in the period before, %s.",
                          page->before_name);
}

DocumentTable *explorer_page_add_comparison(Document *document, const Comparison *comparison,
                                            const QuerySpec *spec)
{
    const Period before = comparison->period_before;
    const ExplorerPage page = { document, comparison, spec,
                                format_period(document, spec->period, spec),
                                before.since < before.until ? format_period(document, before, spec)
                                                            : NULL };
    const Dimension *first = dimension_find(result_table_get_column(comparison->table, 0)->name);
    bool has_time = false;

    for (int i = 0; i < comparison->key_count; i++)
        has_time |=
            dimension_find(result_table_get_column(comparison->table, i)->name)->grain != GRAIN_ANY;
    document_add_text(document, BLOCK_PARAGRAPH, "%s: %s", comparison->measure->name,
                      comparison->measure->comment);
    if (has_time && comparison->key_count == 1 && is_known(spec->session->last_time))
        add_time_chart(&page, first);
    else
        add_group_chart(&page);
    add_comparison_note(&page, has_time);
    return document_add_table(document, NULL, NULL, comparison->table, ALL_COLUMNS, 0);
}
