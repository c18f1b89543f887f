#include "query/spec/projection.h"

#include "base/containers.h"
#include "query/result_transform.h"
#include "query/spec/dimensions.h"

static constexpr int HELP_WIDTH = 96;
/* Applies to default columns; a column that --format names is not truncated. */
static constexpr int DEFAULT_TEXT_WIDTH = 20;

const char smt_assumed_warning[] =
    "SMT hours assume two threads per core: see `sreport-eff ingest --help`, --nodes.";
const char gpu_omitted_warning[] =
    "GPU hours omit jobs whose fraction of a GPU is unknown: see the column gpu_hours_omitted. "
    "Shards need an inventory, and MIG slices need gres/gpu:TYPE in AccountingStorageTRES.";

/* A result gets `message` if column `index` has a positive number, or else `flag_value`. */
typedef struct {
    int index;
    const char *message;
    const char *flag_value; /* "t" or "f"; NULL if the column is a number */
} WarningColumn;

static const ColumnDefinition mixed_currencies_column = { "has_mixed_currencies", "", UNIT_FLAG,
                                                          .sql = "costs.has_mixed_currencies" };

static bool is_cost_column(const ColumnDefinition *column)
{
    return columns_find(&cost_columns, column->name) == column;
}

Projection *projection_new(GPtrArray *available)
{
    Projection *projection = g_new(Projection, 1);

    *projection =
        (Projection){ available, g_ptr_array_new(), g_array_new(false, false, sizeof(OutputColumn)),
                      g_array_new(false, false, sizeof(SortKey)),
                      .warning_columns = ARRAY_NEW(WarningColumn) };
    return projection;
}

void projection_free(Projection *projection)
{
    g_ptr_array_unref(projection->available);
    g_ptr_array_unref(projection->columns);
    g_array_unref(projection->visible_columns);
    g_array_unref(projection->order);
    g_array_unref(projection->warning_columns);
    g_free(projection);
}

static int find_column_index(const GPtrArray *columns, const char *name)
{
    for (unsigned i = 0; i < columns->len; i++)
        if (g_ascii_strcasecmp(((const ColumnDefinition *)columns->pdata[i])->name, name) == 0)
            return (int)i;
    return -1;
}

static void report_unknown_column(const Projection *projection, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) lines = g_string_new("  ");

    for (unsigned i = 0; i < projection->available->len; i++)
        g_string_append_printf(names, "%s%s", i ? " " : "",
                               ((const ColumnDefinition *)projection->available->pdata[i])->name);
    text_append_wrapped(lines, names->str, 2, HELP_WIDTH);
    error_set(error, ERROR_INVALID_ARGUMENT,
              "unknown column \"%s\"; -o help describes the valid columns:\n%s", name, lines->str);
}

static const ColumnDefinition *find_column(const Projection *projection, const char *name,
                                           GError **error)
{
    static const char *const sacct_aliases[][2] = { { "jobname", "job_name" },
                                                    { "jobid", "job_id" } };
    const Dimension *dimension = dimension_find(name);
    int index = find_column_index(projection->available, name);

    if (index < 0 && dimension)
        index = find_column_index(projection->available, dimension->column.name);
    for (size_t i = 0; i < G_N_ELEMENTS(sacct_aliases) && index < 0; i++)
        if (g_ascii_strcasecmp(name, sacct_aliases[i][0]) == 0)
            index = find_column_index(projection->available, sacct_aliases[i][1]);
    if (index >= 0)
        return projection->available->pdata[index];
    if (error)
        report_unknown_column(projection, name, error);
    return NULL;
}

static void add_visible_column(Projection *projection, const ColumnDefinition *column,
                               size_t max_width, bool is_floor)
{
    const bool is_key =
        find_column_index(projection->available, column->name) < projection->key_count;
    const OutputColumn visible_columns = { column->name, column->heading, column->unit,
                                           max_width,    is_floor,        is_key };

    g_ptr_array_add(projection->columns, (void *)column);
    g_array_append_val(projection->visible_columns, visible_columns);
}

static bool is_column_visible(const Projection *projection, const ColumnDefinition *column)
{
    for (unsigned i = 0; i < projection->visible_columns->len; i++)
        if (projection->columns->pdata[i] == column &&
            !g_array_index(projection->visible_columns, OutputColumn, i).is_floor_of_next)
            return true;
    return false;
}

static void select_column(Projection *projection, const ColumnDefinition *column,
                          OutputFormat format, bool is_default)
{
    g_autofree char *floor_name = g_strconcat(column->name, "_floor", NULL);
    const ColumnDefinition *floor =
        format == FORMAT_TABLE ? find_column(projection, floor_name, NULL) : NULL;
    const bool is_long_text =
        g_str_has_suffix(column->name, "_name") || g_str_equal(column->name, "nodelist");

    if (is_column_visible(projection, column))
        return;
    if (floor)
        add_visible_column(projection, floor, 0, true);
    add_visible_column(projection, column, is_default && is_long_text ? DEFAULT_TEXT_WIDTH : 0,
                       false);
}

static bool select_listed_columns(Projection *projection, const char *list, OutputFormat format,
                                  bool is_default, GError **error)
{
    g_auto(GStrv) names = text_split_list(list);

    for (char **item = names; *item; item++) {
        const char *name = *item + (**item == '+');
        const bool is_all = g_ascii_strcasecmp(name, "all") == 0;
        const ColumnDefinition *column = is_all ? NULL : find_column(projection, name, error);

        for (unsigned i = 0; is_all && i < projection->available->len; i++)
            if (projection->all_has_costs || !is_cost_column(projection->available->pdata[i]))
                select_column(projection, projection->available->pdata[i], format, false);
        projection->names_costs |= column && is_cost_column(column);
        if (column)
            select_column(projection, column, format, is_default);
        else if (!is_all)
            return false;
    }
    return *names || fail_usage(error, "no column is given");
}

bool projection_select_columns(Projection *projection, const char *requested,
                               const char *default_columns, OutputFormat format, GError **error)
{
    if (!requested)
        return select_listed_columns(projection, format == FORMAT_TABLE ? default_columns : "all",
                                     format, true, error);
    if ((*requested != '+' ||
         select_listed_columns(projection, default_columns, format, true, error)) &&
        select_listed_columns(projection, requested, format, false, error))
        return true;
    g_prefix_error(error, "--format: ");
    return false;
}

int projection_require_column(Projection *projection, const char *name)
{
    const ColumnDefinition *column = find_column(projection, name, NULL);

    if (column && find_column_index(projection->columns, name) < 0)
        g_ptr_array_add(projection->columns, (void *)column);
    return find_column_index(projection->columns, name);
}

bool projection_add_sort_keys(Projection *projection, const char *list, GError **error)
{
    g_auto(GStrv) names = text_split_list(list ? list : "");

    for (char **name = names; *name; name++) {
        const SortKey key = {
            find_column(projection, *name + (**name == '-' || **name == '+'), error), **name == '-'
        };

        if (!key.column) {
            g_prefix_error(error, "--sort: ");
            return false;
        }
        projection->names_costs |= is_cost_column(key.column);
        g_array_append_val(projection->order, key);
    }
    return true;
}

void projection_append_columns(SqlBuilder *sql, const Projection *projection,
                               const MeasureSet *measures, TotalsScope scope)
{
    for (unsigned i = 0; i < projection->columns->len; i++) {
        const ColumnDefinition *column = projection->columns->pdata[i];

        sql_append(sql, "%s", i ? ", " : "");
        column_append_sql(sql, column, measures, scope);
        sql_append(sql, " AS \"%s\"", column->name);
    }
}

void projection_append_order(SqlBuilder *sql, const Projection *projection,
                             const MeasureSet *measures, TotalsScope scope)
{
    for (unsigned i = 0; i < projection->order->len; i++) {
        const SortKey *key = &g_array_index(projection->order, SortKey, i);

        /* coalesce() keeps PostgreSQL from scanning the column's whole index to avoid a sort. */
        sql_append(sql, "coalesce(");
        if (g_str_equal(key->column->name, "job_id"))
            sql_append(sql, "j.id_order");
        else
            column_append_sql(sql, key->column, measures, scope);
        sql_append(sql, key->is_descending ? ") DESC NULLS LAST, " : "), ");
    }
}

static uint64_t get_mask_in_scope(const ColumnDefinition *column, const MeasureSet *measures,
                                  TotalsScope query_scope, TotalsScope scope)
{
    return column_get_scope(column, query_scope) == scope ? measures_get_mask(measures, column) : 0;
}

uint64_t projection_get_measure_mask(const Projection *projection, const MeasureSet *measures,
                                     TotalsScope query_scope, TotalsScope scope)
{
    uint64_t mask = 0;

    for (unsigned i = 0; i < projection->columns->len; i++)
        mask |= get_mask_in_scope(projection->columns->pdata[i], measures, query_scope, scope);
    for (unsigned i = 0; i < projection->order->len; i++)
        mask |= get_mask_in_scope(g_array_index(projection->order, SortKey, i).column, measures,
                                  query_scope, scope);
    return mask;
}

bool projection_reads_column(const Projection *projection, const ColumnDefinition *column)
{
    FOR_EACH_ELEMENT (const SortKey, key, projection->order)
        if (key->column == column)
            return true;
    return g_ptr_array_find(projection->columns, column, NULL);
}

bool projection_sorts_by_cost(const Projection *projection)
{
    FOR_EACH_ELEMENT (const SortKey, key, projection->order)
        if (is_cost_column(key->column))
            return true;
    return false;
}

bool projection_needs_costs(const Projection *projection)
{
    for (unsigned i = 0; i < projection->columns->len; i++)
        if (is_cost_column(projection->columns->pdata[i]))
            return true;
    return projection->names_costs;
}

ResultTable *projection_new_table(const Projection *projection)
{
    ResultTable *table = result_table_new((const OutputColumn *)projection->visible_columns->data,
                                          projection->visible_columns->len);

    for (unsigned i = projection->visible_columns->len; i < projection->columns->len; i++)
        result_table_add_hidden_column(
            table, ((const ColumnDefinition *)projection->columns->pdata[i])->name);
    table->consumer = projection->consumer;
    return table;
}

static void add_warning_column(Projection *projection, int index, const char *message,
                               const char *flag_value)
{
    if (index >= 0)
        g_array_append_vals(projection->warning_columns,
                            &(WarningColumn){ index, message, flag_value }, 1);
}

static void enable_cost_warnings(Projection *projection)
{
    const int priced_index = projection_require_column(projection, "fully_priced");

    add_warning_column(
        projection, priced_index,
        "Cost omits hours that are unpriced or whose quantity is unknown: see the columns "
        "cpu_hours_unpriced, gpu_hours_unpriced and fully_priced.",
        "f");
    g_ptr_array_add(projection->columns, (void *)&mixed_currencies_column);
    add_warning_column(
        projection, (int)projection->columns->len - 1,
        "Costs in different currencies are not added up: use --by cluster or --cluster.", "t");
}

void projection_enable_warnings(Projection *projection)
{
    if (find_column_index(projection->columns, "cpu_hours_smt") >= 0 ||
        find_column_index(projection->columns, "cpu_hours_wasted") >= 0)
        add_warning_column(projection,
                           projection_require_column(projection, "cpu_hours_smt_assumed"),
                           smt_assumed_warning, NULL);
    if (find_column_index(projection->columns, "gpu_hours") >= 0)
        add_warning_column(projection, projection_require_column(projection, "gpu_hours_omitted"),
                           gpu_omitted_warning, NULL);
    if (projection_needs_costs(projection))
        enable_cost_warnings(projection);
}

typedef struct {
    const Projection *projection;
    ResultTable *table;
    int total_flag_index;
} RowLoader;

static bool triggers_warning(const WarningColumn *warning, const char *value)
{
    return value && (warning->flag_value ? g_str_equal(value, warning->flag_value)
                                         : g_ascii_strtod(value, NULL) > 0);
}

static void load_row(const char *const *values, void *context)
{
    const RowLoader *loader = context;

    if (loader->total_flag_index >= 0 && *values[loader->total_flag_index] == 't')
        result_table_set_total(loader->table, values);
    else
        result_table_add_row(loader->table, values);
    FOR_EACH_ELEMENT (const WarningColumn, warning, loader->projection->warning_columns)
        if (triggers_warning(warning, values[warning->index]))
            result_table_add_warning(loader->table, warning->message);
}

void projection_add_row(const Projection *projection, ResultTable *table, const char *const *values)
{
    load_row(values, &(RowLoader){ projection, table, .total_flag_index = -1 });
}

ResultTable *projection_load_rows(const Projection *projection, PGconn *conn, const SqlBuilder *sql,
                                  int total_flag_index, ResultTable *table, GError **error)
{
    RowLoader loader = { projection, table, total_flag_index };

    return db_stream_rows(conn, sql, load_row, &loader, error) ? result_table_ref(table) : NULL;
}

ResultTable *projection_build_table(const Projection *projection, CellFormatter *format_cell,
                                    const void *source, int row_count, bool with_total,
                                    int max_rows)
{
    const unsigned key_count = projection->order->len;
    g_autoptr(ResultTable) table = projection_new_table(projection);
    g_autoptr(GPtrArray) columns = g_ptr_array_copy(projection->columns, NULL, NULL);
    g_autofree ResultSortKey *keys = g_new(ResultSortKey, key_count);

    /* Each sort key gets a hidden column. A time is a number there, because local time as text is
     * out of order at the end of daylight saving time. */
    for (unsigned i = 0; i < key_count; i++) {
        const SortKey *key = &g_array_index(projection->order, SortKey, i);
        const OutputColumn hidden = { "sort_key", "",
                                      .unit = key->column->unit == UNIT_TEXT ? UNIT_TEXT
                                                                             : UNIT_AMOUNT };

        keys[i] = (ResultSortKey){ (int)columns->len, key->is_descending };
        g_ptr_array_add(columns, (void *)key->column);
        g_array_append_val(table->columns, hidden);
    }
    for (int row = with_total ? RESULT_TOTAL_ROW : 0; row < row_count; row++) {
        g_autoptr(GPtrArray) cells = g_ptr_array_new_full(columns->len, g_free);

        for (int i = 0; i < (int)columns->len; i++)
            g_ptr_array_add(cells, format_cell(source, row, columns->pdata[i],
                                               result_table_get_column(table, i)->unit));
        (row == RESULT_TOTAL_ROW ? result_table_set_total
                                 : result_table_add_row)(table, (const char *const *)cells->pdata);
    }
    return result_table_sort(table, keys, key_count, max_rows);
}
