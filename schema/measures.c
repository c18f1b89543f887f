#include "schema/measures.h"

static constexpr int64_t MS_PER_HOUR = 3'600'000;

static const char *const share_columns[] = {
    [PRORATE_BY_CPUS] = "cpu_share",
    [PRORATE_BY_NODES] = "node_share",
    [PRORATE_BY_GPUS] = "gpu_share",
};

static const char *const totals_aliases[] = {
    [SCOPE_WHOLE_ROW] = "run_totals",
    [SCOPE_ROW_SLICE] = "slice_totals",
    [SCOPE_SUMS] = "totals",
};

static bool is_prorated(const Measure *measure)
{
    return measure->proration != PRORATE_AT_END && measure->proration != PRORATE_ONCE;
}

bool measures_have_proration(const MeasureSet *measures, ProrationMethod proration)
{
    for (size_t i = 0; i < measures->count; i++)
        if (measures->items[i].proration == proration)
            return true;
    return false;
}

uint64_t measures_get_mask(const MeasureSet *measures, const ColumnDefinition *column)
{
    uint64_t mask = 0;

    for (Span names = span_from_string(column->measures); names.length;) {
        const Span name = span_consume_field(&names, ' ');

        for (size_t i = 0; i < measures->count; i++)
            mask |= (uint64_t)span_equals_string(name, measures->items[i].name) << i;
    }
    return mask;
}

void measures_append_totals(SqlBuilder *sql, const MeasureSet *measures, uint64_t mask,
                            TotalsScope scope, const char *is_single_rule)
{
    if (!mask)
        return;
    sql_append(sql, ", LATERAL eff_store.%s('%" G_GINT64_FORMAT "'", measures->totals_function,
               MS_PER_HOUR * (scope == SCOPE_SUMS ? SUM_UNITS_PER_MS : 1));
    if (is_single_rule)
        sql_append(sql, ", is_single_rule => %s", is_single_rule);
    for (size_t i = 0; i < measures->count; i++) {
        const Measure *measure = &measures->items[i];

        if (!(mask >> i & 1) || measure->sql)
            continue;
        if (scope == SCOPE_SUMS)
            sql_append(sql, ", %1$s => j.%1$s", measure->name);
        else
            sql_append(sql, ", %1$s => %2$s.%1$s_amount", measure->name, measures->relation);
        if (scope == SCOPE_ROW_SLICE && is_prorated(measure))
            sql_append(sql, " * c.%s", share_columns[measure->proration]);
    }
    sql_append(sql, ") %s", totals_aliases[scope]);
}

void measures_append_sum_inputs(SqlBuilder *sql, const MeasureSet *measures, uint64_t mask)
{
    sql_append(sql, ", c.is_last, c.holds_end");
    for (size_t i = 0; i < G_N_ELEMENTS(share_columns); i++)
        sql_append(sql, ", c.%1$s * %2$d::float8 AS scaled_%1$s", share_columns[i],
                   SUM_UNITS_PER_MS);
    for (size_t i = 0; i < measures->count; i++) {
        const Measure *measure = &measures->items[i];

        if (!(mask >> i & 1))
            continue;
        if (measure->sql)
            sql_append(sql, ", %s AS %s_amount", measure->sql, measure->name);
        else
            sql_append(sql, ", %s.%s_amount", measures->relation, measure->name);
    }
}

const char *measure_format_slice_amount(SqlBuilder *sql, const Measure *measure)
{
    return sql_adopt_string(sql, g_strdup_printf("round(%s_amount * scaled_%s)", measure->name,
                                                 share_columns[measure->proration]));
}

void measures_append_sums(SqlBuilder *sql, const MeasureSet *measures, uint64_t mask)
{
    for (size_t i = 0; i < measures->count; i++) {
        const Measure *measure = &measures->items[i];

        if (!(mask >> i & 1))
            continue;
        if (is_prorated(measure))
            sql_append(sql, ", sum(%s)", measure_format_slice_amount(sql, measure));
        else
            sql_append(sql, ", sum(%s_amount::float8) FILTER (WHERE %s)", measure->name,
                       measure->proration == PRORATE_ONCE ? "is_last" : "holds_end");
        sql_append(sql, " AS \"%s\"", measure->name);
    }
}

TotalsScope column_get_scope(const ColumnDefinition *column, TotalsScope scope)
{
    return scope == SCOPE_ROW_SLICE && column->unit != UNIT_AMOUNT ? SCOPE_WHOLE_ROW : scope;
}

void column_append_sql(SqlBuilder *sql, const ColumnDefinition *column, const MeasureSet *measures,
                       TotalsScope scope)
{
    if (column->sql)
        sql_append(sql, "%s", column->sql);
    else if (column->measures)
        sql_append(sql, "%s.%s", totals_aliases[column_get_scope(column, scope)], column->name);
    else if (scope == SCOPE_SUMS || columns_find(&job_columns, column->name) == column)
        sql_append(sql, "j.%s", column->name);
    else
        sql_append(sql, "%s.%s", measures->relation, column->name);
}
