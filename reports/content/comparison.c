#include "reports/content/comparison.h"

#include "query/result_transform.h"
#include "reports/content/section.h"

#include <math.h>

typedef struct {
    Comparison *comparison;
    ResultTable *current, *before; /* `before` may be NULL */
    /* For each key column: NULL, or a map from a time key of `before` to that of `current`. */
    GPtrArray *time_key_maps;
    GHashTable *partial_time_keys; /* those of `current` that either period has only in part */
} Join;

GPtrArray *comparison_list_measures(const Query *query)
{
    const GPtrArray *available = query->projection->available;
    GPtrArray *measures = g_ptr_array_new();

    for (unsigned i = (unsigned)query->projection->key_count; i < available->len; i++)
        if (!unit_is_text(((const ColumnDefinition *)available->pdata[i])->unit))
            g_ptr_array_add(measures, available->pdata[i]);
    return measures;
}

/* Returns the key of the time `dimension` for `day`, as the summary formats it. */
static FormatBuffer format_time_key(const Dimension *dimension, int64_t day)
{
    static const char *const patterns[][2] = { { "week", "%G-W%V" },
                                               { "month", "%Y-%m" },
                                               { "year", "%Y" } };

    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (g_str_equal(dimension->name, patterns[i][0]))
            return text_format_day(day, patterns[i][1]);
    return format_day(day);
}

GPtrArray *comparison_list_time_keys(const Dimension *dimension, Period period, GTimeZone *zone)
{
    const int64_t last_day = day_from_time(zone, period.until - 1);
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);

    for (int64_t day = day_from_time(zone, period.since); day <= last_day; day++) {
        const FormatBuffer key = format_time_key(dimension, day);

        if (!keys->len || !g_str_equal(keys->pdata[keys->len - 1], key.text))
            g_ptr_array_add(keys, g_strdup(key.text));
    }
    return keys;
}

static const ColumnDefinition *find_measure(const Query *query, const char *name, GError **error)
{
    g_autoptr(GPtrArray) measures = comparison_list_measures(query);
    g_autoptr(GString) names = g_string_new(NULL);

    for (unsigned i = 0; i < measures->len; i++) {
        const ColumnDefinition *measure = measures->pdata[i];

        if (g_str_equal(measure->name, name))
            return measure;
        g_string_append_printf(names, " %s", measure->name);
    }
    return fail_null(error, ERROR_INVALID_ARGUMENT,
                     "unknown measure \"%s\"; valid measures by %s:%s", name, query->spec->by,
                     names->str);
}

static ResultTable *fetch_groups(const QuerySpec *spec, Period period,
                                 const ColumnDefinition *measure, int max_groups, GError **error)
{
    /* With these, cell_get_quantity() can tell hours that were not measured from 0. */
    static const char *const coverage_columns[] = { "cpu_hours", "cpu_eff", "gpu_hours",
                                                    "gpu_hours_unmeasured" };
    g_autofree char *columns = g_strjoin(",", spec->by, measure->name, NULL);
    g_autofree char *sort = g_strconcat("-", measure->name, NULL);
    g_auto(ShiftedSpec) shifted = {};

    if (!shifted_spec_init(&shifted, spec, period, error))
        return NULL;
    shifted.columns = columns;
    shifted.sort = sort;
    shifted.top = max_groups;

    g_autoptr(Query) query = query_new(&shifted, error);
    if (!query || !query_prepare(query, FORMAT_TABLE, true, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(coverage_columns); i++)
        projection_require_column(query->projection, coverage_columns[i]);
    if (measure->unit == UNIT_MONEY)
        projection_require_column(query->projection, "currency");

    ResultTable *groups = query_run(query, NULL, error);
    if (groups && groups->row_count == max_groups) {
        g_autofree char *warning = g_strdup_printf(
            "Only the %s largest groups of each period are listed; the total includes all.",
            format_count(max_groups).text);

        result_table_add_warning(groups, warning);
    }
    return groups;
}

/* Sets `has_change` if the warehouse has the jobs of both periods. */
static bool check_completeness(Comparison *comparison, const QuerySpec *spec, GError **error)
{
    static const ReportQuery *const queries[] = { &cluster_totals_query, &loaded_intervals_query };
    g_auto(ReportContext) context = {};
    QuerySpec job_spec = *spec;

    job_spec.steps = job_spec.findings = false;
    report_context_init(&context, &job_spec, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        if (!report_context_run_queries(&context, &queries[i], 1, error))
            return false;
    comparison->has_change = section_is_period_complete(&context, PERIOD_CURRENT) &&
                             section_is_period_complete(&context, PERIOD_PREVIOUS);
    return true;
}

static void free_time_key_map(void *map)
{
    if (map)
        g_hash_table_unref(map);
}

/* Returns NULL unless `dimension` is a time. */
static GHashTable *map_time_keys(const Dimension *dimension, const QuerySpec *spec, Period before)
{
    if (dimension->grain == GRAIN_ANY)
        return NULL;

    GTimeZone *zone = spec->session->zone;
    g_autoptr(GPtrArray) keys = comparison_list_time_keys(dimension, spec->period, zone);
    g_autoptr(GPtrArray) keys_before = comparison_list_time_keys(dimension, before, zone);
    GHashTable *map = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned i = 0; i < MIN(keys->len, keys_before->len); i++)
        g_hash_table_insert(map, g_strdup(keys_before->pdata[i]), g_strdup(keys->pdata[i]));
    return map;
}

/* Adds the keys of the time `dimension` that a bound of either period, or of the data, divides. */
static void add_partial_time_keys(const Join *join, const Dimension *dimension, GHashTable *map,
                                  const QuerySpec *spec)
{
    const Period before = join->comparison->period_before;
    GTimeZone *zone = spec->session->zone;
    const struct {
        int64_t time;
        bool is_before;
    } bounds[] = {
        { spec->period.since, false },
        { MIN(spec->period.until, spec->session->last_time + 1), false },
        { before.since, true },
        { before.until, true },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        const FormatBuffer key = format_time_key(dimension, day_from_time(zone, bounds[i].time));
        const char *current_key =
            bounds[i].is_before ? g_hash_table_lookup(map, key.text) : key.text;

        if (current_key &&
            g_str_equal(key.text,
                        format_time_key(dimension, day_from_time(zone, bounds[i].time - 1)).text))
            g_hash_table_add(join->partial_time_keys, g_strdup(current_key));
    }
}

static bool is_ratio(ColumnUnit unit)
{
    return unit == UNIT_RATIO || unit == UNIT_EFFICIENCY;
}

/* Returns a table with the columns of the result, and sets `before_column`. The names are interned,
 * as they must be static.
 */
static ResultTable *create_table(const Join *join)
{
    Comparison *comparison = join->comparison;
    ResultTable *table = result_table_new((const OutputColumn *)join->current->columns->data,
                                          (size_t)join->current->visible_column_count);

    for (int i = comparison->key_count; join->before && i < join->current->visible_column_count;
         i++) {
        OutputColumn column = *result_table_get_column(join->current, i);
        g_autofree char *name = g_strconcat(column.name, "_before", NULL);

        column.name = g_intern_string(name);
        column.heading = "Period\nbefore";
        result_table_add_column(table, &column);
        comparison->before_column = column.name;
    }
    if (comparison->has_change)
        result_table_add_column(
            table,
            &(OutputColumn){ "change",
                             is_ratio(comparison->measure->unit) ? "Change\nin points" : "Change",
                             .unit = UNIT_RATIO });
    if (comparison->measure->unit == UNIT_MONEY)
        result_table_add_column(table,
                                &(OutputColumn){ "currency", "Currency", .unit = UNIT_TEXT });
    warnings_merge(table->warnings, join->current);
    if (join->before)
        warnings_merge(table->warnings, join->before);
    return table;
}

/* Appends the measure of `row`, after any lower bound, to `values`. Returns the measure. */
static double append_measure(GPtrArray *values, const Join *join, ResultRow row)
{
    const char *const *cells = result_table_get_row(row.table, row.index);
    const double value =
        cells ? cell_get_quantity(row.table, row.index, join->comparison->measure->name).value
              : NAN;

    for (int i = join->comparison->key_count; i < row.table->visible_column_count; i++)
        g_ptr_array_add(values, cells && !isnan(value) ? (void *)cells[i] : NULL);
    return value;
}

/* Returns NAN for sums over a part of a day, week, month or year, which are not comparable. */
static double compute_change(const Join *join, const char *const *keys, double current,
                             double before)
{
    if (is_ratio(join->comparison->measure->unit))
        return current - before;
    for (int i = 0; i < join->comparison->key_count; i++)
        if (keys[i] && join->time_key_maps->pdata[i] &&
            g_hash_table_contains(join->partial_time_keys, keys[i]))
            return NAN;
    return current / before - 1;
}

/* Returns the currency of a group. Its amounts are not comparable if `*is_mixed` is set. */
static const char *get_currency(const Join *join, int current_index, int before_index,
                                bool *is_mixed)
{
    const char *current = result_table_get_text(join->current, current_index, "currency");
    const char *before =
        join->before ? result_table_get_text(join->before, before_index, "currency") : NULL;

    *is_mixed = current && before && !g_str_equal(current, before);
    return current ?: before;
}

/* An index of `row_count` stands for a group that its table lacks. */
static void add_row(const Join *join, const char *const *keys, int current_index, int before_index)
{
    const Comparison *comparison = join->comparison;
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    const bool is_money = comparison->measure->unit == UNIT_MONEY;
    bool has_mixed_currencies = false;
    const char *currency =
        is_money ? get_currency(join, current_index, before_index, &has_mixed_currencies) : NULL;

    for (int i = 0; i < comparison->key_count; i++)
        g_ptr_array_add(values, (void *)keys[i]);
    if (has_mixed_currencies)
        before_index = join->before->row_count;

    const double current =
        append_measure(values, join, (ResultRow){ join->current, current_index });
    const double before =
        join->before ? append_measure(values, join, (ResultRow){ join->before, before_index })
                     : NAN;
    if (comparison->has_change)
        g_ptr_array_add(values,
                        (void *)result_table_format_number(
                            comparison->table, compute_change(join, keys, current, before)));
    if (is_money)
        g_ptr_array_add(values, (void *)currency);
    (current_index == RESULT_TOTAL_ROW ? result_table_set_total : result_table_add_row)(
        comparison->table, (const char *const *)values->pdata);
}

/* Returns a text that identifies the group with `keys`. The caller frees it. */
static char *encode_keys(const char *const *keys, int key_count)
{
    GString *encoded = g_string_new(NULL);

    for (int i = 0; i < key_count; i++)
        g_string_append_printf(encoded, "%zu:%s", keys[i] ? strlen(keys[i]) + 1 : 0, keys[i] ?: "");
    return g_string_free(encoded, false);
}

/* Sets `keys` to those of `row` of the period before, with the times of the current period. Returns
 * false for a time that has no counterpart, such as the 31st day beside a month of 30. */
static bool translate_keys(const Join *join, int row, const char **keys)
{
    for (int i = 0; i < join->comparison->key_count; i++) {
        GHashTable *map = join->time_key_maps->pdata[i];

        keys[i] = result_table_get_row(join->before, row)[i];
        if (map && (!keys[i] || !(keys[i] = g_hash_table_lookup(map, keys[i]))))
            return false;
    }
    return true;
}

static void add_rows(const Join *join)
{
    const int key_count = join->comparison->key_count;
    const int before_count = join->before ? join->before->row_count : 0;
    g_autofree const char **keys = g_new0(const char *, (size_t)key_count);
    g_autoptr(GHashTable) unpaired = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    add_row(join, keys, RESULT_TOTAL_ROW, RESULT_TOTAL_ROW);
    for (int row = 0; row < before_count; row++)
        if (translate_keys(join, row, keys))
            g_hash_table_insert(unpaired, encode_keys(keys, key_count), GINT_TO_POINTER(row));
    for (int row = 0; row < join->current->row_count; row++) {
        const char *const *cells = result_table_get_row(join->current, row);
        g_autofree char *group = encode_keys(cells, key_count);
        void *index;
        const bool is_paired = g_hash_table_lookup_extended(unpaired, group, NULL, &index);

        add_row(join, cells, row, is_paired ? GPOINTER_TO_INT(index) : before_count);
        g_hash_table_remove(unpaired, group);
    }
    for (int row = 0; row < before_count; row++) {
        g_autofree char *group =
            translate_keys(join, row, keys) ? encode_keys(keys, key_count) : NULL;

        if (group && g_hash_table_contains(unpaired, group))
            add_row(join, keys, join->current->row_count, row);
    }
}

/* Sorts by the leading dimensions that are times or sizes. The sort is stable. */
static void sort_by_ordinal_keys(Comparison *comparison, const GPtrArray *dimensions)
{
    g_autoptr(ResultTable) ranked = comparison->table;
    g_autofree ResultSortKey *keys = g_new0(ResultSortKey, dimensions->len);
    unsigned count = 0;

    for (; count < dimensions->len; count++) {
        const Dimension *dimension = dimensions->pdata[count];

        if (dimension->grain == GRAIN_ANY && dimension->column.unit != UNIT_COUNT &&
            dimension->column.unit != UNIT_BYTES)
            break;
        keys[count].column_index = (int)count;
    }
    comparison->is_ranked = count == 0;
    comparison->table = result_table_sort(ranked, keys, count, 0);
}

bool comparison_fetch(Comparison *comparison, const QuerySpec *spec, const char *measure,
                      int max_groups, GError **error)
{
    QuerySpec query_spec = *spec;
    g_autoptr(Query) query = query_new(&query_spec, error);
    g_autoptr(ResultTable) current = NULL;
    g_autoptr(ResultTable) before = NULL;

    if (!query || !(comparison->measure = find_measure(query, measure, error)) ||
        !(current = fetch_groups(spec, spec->period, comparison->measure, max_groups, error)))
        return false;
    if (spec->period.since > MIN_TIME && spec->period.until != ALL_TIME.until) {
        comparison->period_before = period_get_previous(spec->period, spec->session->zone);
        if (!(before = fetch_groups(spec, comparison->period_before, comparison->measure,
                                    max_groups, error)) ||
            (before->row_count && !check_completeness(comparison, spec, error)))
            return false;
    }

    const GPtrArray *dimensions = query->summary->dimensions;
    g_autoptr(GPtrArray) time_key_maps = g_ptr_array_new_with_free_func(free_time_key_map);
    g_autoptr(GHashTable) partial_time_keys =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Join join = { comparison, current, before && before->row_count ? before : NULL,
                        time_key_maps, partial_time_keys };
    for (unsigned i = 0; join.before && i < dimensions->len; i++) {
        GHashTable *map = map_time_keys(dimensions->pdata[i], spec, comparison->period_before);

        g_ptr_array_add(time_key_maps, map);
        if (map)
            add_partial_time_keys(&join, dimensions->pdata[i], map, spec);
    }
    comparison->key_count = (int)dimensions->len;
    comparison->table = create_table(&join);
    if (current->row_count)
        add_rows(&join);
    sort_by_ordinal_keys(comparison, dimensions);
    return true;
}

void comparison_clear(Comparison *comparison)
{
    g_clear_pointer(&comparison->table, result_table_unref);
}
