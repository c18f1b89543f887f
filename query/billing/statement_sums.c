#include "query/billing/statement_sums.h"

#include "query/billing/statement_periods.h"
#include "query/result_transform.h"

#include <inttypes.h>

enum {
    SUM_CHARGES,
    SUM_ADJUSTMENTS,
    SUM_AMOUNT,
    SUM_WASTED,
    SUM_UNMEASURED,
    SUM_COUNT
};

static const OutputColumn sum_columns[] = {
    [SUM_CHARGES] = { "charges", "Charges", .unit = UNIT_MONEY },
    [SUM_ADJUSTMENTS] = { "adjustments", "Adjustments", .unit = UNIT_MONEY },
    [SUM_AMOUNT] = { "amount", "Amount", .unit = UNIT_MONEY },
    [SUM_WASTED] = { "amount_wasted", "Wasted", .unit = UNIT_MONEY },
    [SUM_UNMEASURED] = { "amount_unmeasured", "Unmeasured", .unit = UNIT_MONEY },
    { "currency", "Currency", .unit = UNIT_TEXT },
    { "fully_priced", "Fully\npriced", .unit = UNIT_FLAG },
};

typedef struct {
    int64_t cents;
    bool has_value, has_overflow;
} MoneySum;

typedef struct {
    MoneySum sums[SUM_COUNT];
    bool has_missing_amount;
} LineSums;

/* `amount` has exactly two decimals, or is NULL. */
static void add_amount(MoneySum *sum, const char *amount)
{
    int64_t cents = 0;

    if (!amount)
        return;
    for (const char *digit = amount; *digit; digit++)
        if (g_ascii_isdigit(*digit))
            sum->has_overflow |= ckd_mul(&cents, cents, 10) || ckd_add(&cents, cents, *digit - '0');
    sum->has_overflow |= *amount == '-' ? ckd_sub(&sum->cents, sum->cents, cents)
                                        : ckd_add(&sum->cents, sum->cents, cents);
    sum->has_value = true;
}

/* Returns `sum` as a cell, which is in `buffer` or NULL. */
static const char *format_sum(MoneySum sum, FormatBuffer *buffer)
{
    g_snprintf(buffer->text, sizeof buffer->text, "%s%" PRId64 ".%02" PRId64,
               sum.cents < 0 ? "-" : "", imaxabs(sum.cents / 100), imaxabs(sum.cents % 100));
    return sum.has_value && !sum.has_overflow ? buffer->text : NULL;
}

/* Sums the rows of `lines` from `first_row` up to `end_row`. */
static LineSums sum_rows(const ResultTable *lines, int first_row, int end_row)
{
    LineSums result = {};

    for (ResultRow line = { lines, first_row }; line.index < end_row; line.index++) {
        const char *amount = result_row_get_text(line, "amount");
        const bool is_charge = result_row_has_value(line, "kind", "charge");

        add_amount(&result.sums[is_charge ? SUM_CHARGES : SUM_ADJUSTMENTS], amount);
        for (int i = SUM_AMOUNT; i < SUM_COUNT; i++)
            add_amount(&result.sums[i], result_row_get_text(line, sum_columns[i].name));
        result.has_missing_amount |= is_charge && !amount;
    }
    result.sums[SUM_CHARGES].has_value |= !result.has_missing_amount;
    result.sums[SUM_ADJUSTMENTS].has_value = true;
    return result;
}

/* Returns the index of the first row after `first_row` that differs from it in `column`, at most
 * `end_row`. */
static int find_group_end(const ResultTable *lines, const char *column, int first_row, int end_row)
{
    const char *value = result_table_get_text(lines, first_row, column);
    ResultRow line = { lines, first_row };

    while (line.index < end_row && result_row_has_value(line, column, value))
        line.index++;
    return line.index;
}

static bool has_one_currency(const ResultTable *lines)
{
    return lines->row_count > 0 &&
           find_group_end(lines, "currency", 0, lines->row_count) == lines->row_count;
}

typedef void RowSetter(ResultTable *table, const char *const *values);

/* Passes the sums of the rows from `first_row` up to `end_row` to `store_row`. */
static void store_sums(ResultTable *table, RowSetter *store_row, const char *key_value,
                       const ResultTable *lines, int first_row, int end_row)
{
    const LineSums sums = sum_rows(lines, first_row, end_row);
    const char *values[1 + G_N_ELEMENTS(sum_columns)] = {
        key_value, [1 + SUM_COUNT] = result_table_get_text(lines, first_row, "currency"),
        sums.has_missing_amount ? "f" : "t"
    };
    FormatBuffer buffers[SUM_COUNT];

    for (int i = 0; i < SUM_COUNT; i++)
        values[1 + i] = format_sum(sums.sums[i], &buffers[i]);
    store_row(table, values + G_N_ELEMENTS(values) - table->columns->len);
}

ResultTable *statement_sum_lines(ResultTable *lines, const char *key)
{
    const char *group_column = key ?: "currency";
    const ResultSortKey sort_keys[] = { { result_table_find_column(lines, group_column), false },
                                        { result_table_find_column(lines, "currency"), false } };
    g_autoptr(ResultTable) sorted = result_table_sort(lines, sort_keys, G_N_ELEMENTS(sort_keys), 0);
    ResultTable *table = result_table_new(NULL, 0);

    if (key)
        result_table_add_column(table, result_table_get_column(lines, sort_keys[0].column_index));
    for (size_t i = 0; i < G_N_ELEMENTS(sum_columns); i++)
        result_table_add_column(table, &sum_columns[i]);
    for (unsigned i = 0; i < lines->warnings->len; i++)
        result_table_add_warning(table, lines->warnings->pdata[i]);
    for (int row = 0, end_row; row < sorted->row_count; row = end_row) {
        end_row = find_group_end(sorted, "currency", row,
                                 find_group_end(sorted, group_column, row, sorted->row_count));
        store_sums(table, result_table_add_row, result_table_get_text(sorted, row, group_column),
                   sorted, row, end_row);
    }
    if (has_one_currency(lines))
        store_sums(table, result_table_set_total, NULL, lines, 0, lines->row_count);
    return table;
}

void statement_set_total(ResultTable *lines)
{
    if (!has_one_currency(lines))
        return;

    const LineSums sums = sum_rows(lines, 0, lines->row_count);
    g_autofree const char **values = g_new0(const char *, lines->columns->len);
    FormatBuffer buffer;
    for (int i = SUM_AMOUNT; i < SUM_COUNT; i++) {
        const char *value = format_sum(sums.sums[i], &buffer);

        /* A view does not copy its values. */
        values[result_table_find_column(lines, sum_columns[i].name)] =
            value ? g_string_chunk_insert(lines->texts, value) : NULL;
    }
    result_table_set_total(lines, values);
}

GPtrArray *statement_list_caveats(const ResultTable *lines)
{
    GPtrArray *caveats = g_ptr_array_new();
    bool has_unpriced = false, has_unknown = false, has_recomputed = false;

    for (ResultRow line = { lines, 0 }; line.index < lines->row_count; line.index++) {
        const char *quantity = result_row_get_text(line, "quantity");

        /* A negative quantity reverses hours that were unpriced. */
        has_unpriced |= !result_row_get_text(line, "price") && (!quantity || *quantity != '-');
        has_unknown |= !quantity && !result_row_get_text(line, "amount");
        has_recomputed |=
            result_row_has_value(line, "status", statement_status_names[STATEMENT_RECOMPUTED]);
    }
    if (has_unpriced)
        g_ptr_array_add(caveats, "Some hours have no rate. They are unpriced, and no total "
                                 "includes them.");
    if (has_unknown)
        g_ptr_array_add(caveats, "Some quantities are unknown, because Slurm's records lack them. "
                                 "No total includes them.");
    if (has_recomputed)
        g_ptr_array_add(caveats, "The period includes only a part of a closed period. That part "
                                 "is recomputed, and may differ from what was booked.");
    return caveats;
}
