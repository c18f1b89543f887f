#include "query/billing/rates.h"

#include "base/embed.h"
#include "query/result_selection.h"

static const char rates_sql[] = {
#embed "rates.sql" suffix(, 0)
};

/* clang-format off */
const Parameter rates_output_parameters[] = {
    TEXT_PARAMETER(QuerySpec, columns, "format", 'o', "LIST", "These columns; help explains them"),
    TEXT_PARAMETER(QuerySpec, sort, "sort", 0, "LIST", "Order by these columns; -COLUMN puts the largest first"),
    {},
};

static const ColumnDefinition definitions[] = {
    { "valid_from", "From", UNIT_TEXT, .comment = "The time from which the rate is in force; empty for all history." },
    { "valid_until", "Until", UNIT_TEXT, .comment = "The time at which it was replaced or ended; empty if it was not." },
    { "cluster", "Cluster", UNIT_TEXT, .comment = "A selector: the cluster, or empty for all." },
    { "partition", "Partition", UNIT_TEXT, .comment = "A selector: the partition, or empty for all." },
    { "qos", "QOS", UNIT_TEXT, .comment = "A selector: the QOS, or empty for all." },
    { "gpu_type", "GPU type", UNIT_TEXT, .comment = "A selector: the GPU type, or empty for all." },
    { "unit", "Unit", UNIT_TEXT, .comment = "cpu_hour, core_hour, gpu_hour, node_hour, gib_hour or billing_hour." },
    { "price", "Price", UNIT_PRICE, .comment = "The price of one unit." },
    { "currency", "Currency", UNIT_TEXT, .comment = "The setting currency. A cluster that has its own currency is charged in that." },
};
/* clang-format on */

const ColumnSet rate_columns = COLUMNS(definitions);

static OutputColumn get_output_column(size_t index)
{
    return (OutputColumn){ definitions[index].name, definitions[index].heading,
                           .unit = definitions[index].unit };
}

ResultTable *rates_new_table(void)
{
    ResultTable *table = result_table_new(NULL, 0);

    for (size_t i = 0; i < rate_columns.count; i++) {
        const OutputColumn column = get_output_column(i);

        result_table_add_column(table, &column);
    }
    return table;
}

ResultTable *rates_fetch(const Session *session, const char *columns, const char *sort,
                         GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", rates_sql);

    g_autoptr(ResultTable) rates = result_table_fetch(session->conn, sql, error);
    if (!rates)
        return NULL;
    for (size_t i = 0; i < rate_columns.count; i++)
        g_array_index(rates->columns, OutputColumn, i) = get_output_column(i);
    return result_table_select(rates, columns, sort, NULL, error);
}
