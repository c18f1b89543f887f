#include "query/live/merger.h"

#include "query/live/costs.h"
#include "query/live/evaluators.h"

#include <stdlib.h>

/* A sort key of the listing. Exactly one of `column` and `sql` is set. */
typedef struct {
    const ColumnDefinition *column;
    const char *sql;
    ColumnEvaluator *evaluate;
    ColumnUnit unit;
    bool is_descending;
} MergeKey;

/* The value of a MergeKey in one row. */
typedef struct {
    Span text;
    long double number; /* holds every int64_t exactly; NAN for NULL */
} KeyValue;

typedef struct {
    const char **cells;
    KeyValue keys[];
} SortableRow;

typedef struct {
    const Projection *projection;
    GTimeZone *zone;
    GArray *keys; /* MergeKey */
    ColumnEvaluator **evaluators;
    GString *buffer;
    GStringChunk *texts;
    const PGresult *costs; /* from live_costs_fetch(), or NULL */

    GPtrArray *live_rows; /* SortableRow */
    unsigned next_live_index;
    KeyValue *stored_keys; /* of the current row of the warehouse */
    int limit;
    ResultTable *table;
} RowMerger;

static Value evaluate_id_order(const EvaluatorInput *input)
{
    const JobFacts *job = input->row->job;

    return value_from_integer(
        replace_unknown(job->composite_id, multiply_if_known(job->raw_id, 1 << 30)));
}

static Value evaluate_run_until(const EvaluatorInput *input)
{
    return value_from_integer(input->row->job->run_until);
}

static Value evaluate_state_code(const EvaluatorInput *input)
{
    return value_from_integer(input->row->job->state ? input->row->job->state : UNKNOWN);
}

static Value evaluate_step_order(const EvaluatorInput *input)
{
    return value_from_integer(input->row->step->number);
}

static Value evaluate_step_component(const EvaluatorInput *input)
{
    return value_from_integer(input->row->step->component);
}

static Value evaluate_rule(const EvaluatorInput *input)
{
    return value_from_integer(input->row->rule);
}

static void add_expression_key(GArray *keys, const char *sql, ColumnEvaluator *evaluate,
                               bool is_descending)
{
    g_array_append_vals(keys, &(MergeKey){ NULL, sql, evaluate, UNIT_COUNT, is_descending }, 1);
}

static void add_column_key(GArray *keys, const ColumnDefinition *column, bool is_descending)
{
    const MergeKey key = { column, NULL, evaluator_find(column), column->unit, is_descending };

    if (g_str_equal(column->name, "job_id"))
        add_expression_key(keys, "j.id_order", evaluate_id_order, is_descending);
    else
        g_array_append_val(keys, key);
}

/* Returns the MergeKeys of the ORDER BY clause in query/summary/listing.c. */
static GArray *list_keys(const Projection *projection, const QuerySpec *spec)
{
    GArray *keys = ARRAY_NEW(MergeKey);

    FOR_EACH_ELEMENT (const SortKey, key, projection->order)
        add_column_key(keys, key->column, key->is_descending);
    add_column_key(keys, columns_find(&job_columns, "cluster"), false);
    add_column_key(keys, columns_find(&job_columns, "job_id"), false);
    add_column_key(keys, columns_find(&job_columns, "submit_time"), false);
    add_expression_key(keys, "j.run_until", evaluate_run_until, false);
    add_column_key(keys, columns_find(&job_columns, "elapsed_s"), false);
    add_expression_key(keys, "j.state_code", evaluate_state_code, false);
    if (spec->steps) {
        add_expression_key(keys, "s.id_order", evaluate_step_order, false);
        add_expression_key(keys, "s.component", evaluate_step_component, false);
    }
    if (spec->findings)
        add_expression_key(keys, "f.rule", evaluate_rule, false);
    return keys;
}

void merger_append_sort_columns(SqlBuilder *sql, const Projection *projection,
                                const QuerySpec *spec, TotalsScope scope)
{
    g_autoptr(GArray) keys = list_keys(projection, spec);

    FOR_EACH_ELEMENT (const MergeKey, key, keys) {
        sql_append(sql, key->unit == UNIT_TIME ? ", date_part('epoch', " : ", (");
        if (key->column)
            column_append_sql(sql, key->column, query_spec_get_measures(spec), scope);
        else
            sql_append(sql, "%s", key->sql);
        sql_append(sql, ")");
    }
}

/* The result borrows `text`, which is in PostgreSQL's format or NULL. A time is a number. */
static KeyValue parse_key_value(const char *text, ColumnUnit unit)
{
    if (!text)
        return (KeyValue){ .number = NAN };
    /* Without its closing brace, a list sorts before the lists that it is a prefix of. */
    if (unit == UNIT_TEXT || unit == UNIT_FLAG || unit == UNIT_LIST)
        return (KeyValue){ .text = { text, strlen(text) - (unit == UNIT_LIST) } };
    return (KeyValue){ .number = strtold(text, NULL) };
}

/* NULL is last in both directions. */
static int compare_keys(const GArray *keys, const KeyValue *first, const KeyValue *second)
{
    for (unsigned i = 0; i < keys->len; i++) {
        const long double first_number = first[i].number, second_number = second[i].number;
        const int null_order = (isnan(first_number) != 0) - (isnan(second_number) != 0);
        const int order = first[i].text.length && second[i].text.length
                              ? span_compare(first[i].text, second[i].text)
                              : (first_number > second_number) - (first_number < second_number);

        if (null_order)
            return null_order;
        if (order)
            return g_array_index(keys, MergeKey, i).is_descending ? -order : order;
    }
    return 0;
}

static int compare_rows(const void *first, const void *second, void *keys)
{
    return compare_keys(keys, (*(SortableRow *const *)first)->keys,
                        (*(SortableRow *const *)second)->keys);
}

static void free_row(void *row)
{
    g_free(((SortableRow *)row)->cells);
    g_free(row);
}

/* Returns a cell of the next live row. A column without an evaluator is a cost, or else unknown. */
static const char *format_cell(const RowMerger *merger, const ColumnDefinition *column,
                               ColumnEvaluator *evaluate, const EvaluatorInput *input,
                               ColumnUnit unit)
{
    if (evaluate)
        return value_format(evaluate(input), unit, merger->zone, merger->texts);

    const int index = merger->costs ? PQfnumber(merger->costs, column->name) : -1;
    return index < 0 ? NULL : db_get_text(merger->costs, (int)merger->live_rows->len, index);
}

static void collect_live_row(const LiveRow *live_row, void *context)
{
    const RowMerger *merger = context;
    const GPtrArray *columns = merger->projection->columns;
    SortableRow *row = g_malloc(sizeof *row + merger->keys->len * sizeof *row->keys);
    EvaluatorInput input;

    evaluator_input_init(&input, live_row, merger->buffer);
    row->cells = g_new(const char *, columns->len + 1);
    for (unsigned i = 0; i < columns->len; i++)
        row->cells[i] = format_cell(merger, columns->pdata[i], merger->evaluators[i], &input,
                                    ((const ColumnDefinition *)columns->pdata[i])->unit);
    row->cells[columns->len] =
        value_format(value_from_integer(live_row->record), UNIT_ID, NULL, merger->texts);
    for (unsigned i = 0; i < merger->keys->len; i++) {
        const MergeKey *key = &g_array_index(merger->keys, MergeKey, i);
        const ColumnUnit unit = key->unit == UNIT_TIME ? UNIT_SECONDS : key->unit;

        row->keys[i] =
            parse_key_value(format_cell(merger, key->column, key->evaluate, &input, unit), unit);
    }
    g_ptr_array_add(merger->live_rows, row);
}

static void add_row(const RowMerger *merger, const char *const *cells)
{
    if (!merger->limit || merger->table->row_count < merger->limit)
        projection_add_row(merger->projection, merger->table, cells);
}

/* Adds the remaining live rows that sort before `bound`, or all of them if it is NULL. */
static void add_live_rows(RowMerger *merger, const KeyValue *bound)
{
    for (; merger->next_live_index < merger->live_rows->len; merger->next_live_index++) {
        const SortableRow *row = merger->live_rows->pdata[merger->next_live_index];

        if (bound && compare_keys(merger->keys, row->keys, bound) >= 0)
            return;
        add_row(merger, row->cells);
    }
}

static void merge_stored_row(const char *const *values, void *context)
{
    RowMerger *merger = context;
    const char *const *key_texts = values + merger->table->columns->len;

    for (unsigned i = 0; i < merger->keys->len; i++)
        merger->stored_keys[i] =
            parse_key_value(key_texts[i], g_array_index(merger->keys, MergeKey, i).unit);
    add_live_rows(merger, merger->stored_keys);
    add_row(merger, values);
}

bool merger_load_rows(const Projection *projection, const QuerySpec *spec, const RateSummary *rates,
                      const SqlBuilder *sql, int limit, ResultTable *table, GError **error)
{
    g_autoptr(GArray) keys = list_keys(projection, spec);
    g_autofree ColumnEvaluator **evaluators = g_new(ColumnEvaluator *, projection->columns->len);
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GPtrArray) live_rows = g_ptr_array_new_with_free_func(free_row);
    g_autofree KeyValue *stored_keys = g_new(KeyValue, keys->len);
    g_autoptr(PGresult) costs = rates->units ? live_costs_fetch(spec, rates, error) : NULL;
    RowMerger merger = {
        projection, spec->live->zone,           keys,  evaluators, buffer, texts, costs,
        live_rows,  .stored_keys = stored_keys, limit, table
    };

    for (unsigned i = 0; i < projection->columns->len; i++)
        evaluators[i] = evaluator_find(projection->columns->pdata[i]);
    if ((rates->units && !costs) || !live_rows_visit(spec, collect_live_row, &merger, error))
        return false;
    g_ptr_array_sort_with_data(live_rows, compare_rows, keys);
    if (sql && !db_stream_rows(spec->session->conn, sql, merge_stored_row, &merger, error))
        return false;
    add_live_rows(&merger, NULL);
    return true;
}
