/* The selected columns and sort keys of a query. */
#pragma once

#include "query/result_table.h"
#include "schema/measures.h"

typedef struct {
    const ColumnDefinition *column;
    bool is_descending;
} SortKey;

typedef struct {
    GPtrArray *available;    /* const ColumnDefinition */
    GPtrArray *columns;      /* const ColumnDefinition: the visible ones, then the hidden ones */
    GArray *visible_columns; /* OutputColumn */
    GArray *order;           /* SortKey */
    int key_count;           /* the number of leading `available` columns that are dimensions */
    bool all_has_costs;      /* whether the column list "all" includes cost_columns */
    bool names_costs;        /* a column list or sort key names one of cost_columns */
    GArray *warning_columns; /* see projection_enable_warnings() */
    RowConsumer consumer;    /* optional; passed to each table from projection_new_table() */
} Projection;

/* Takes ownership of `available`, an array of const ColumnDefinition pointers. */
Projection *projection_new(GPtrArray *available);
void projection_free(Projection *projection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Projection, projection_free)

/* `requested` is the value of --format. If it is NULL, FORMAT_TABLE selects `default_columns` and
 * any other `format` selects all. */
[[nodiscard]] bool projection_select_columns(Projection *projection, const char *requested,
                                             const char *default_columns, OutputFormat format,
                                             GError **error);

/* Adds the column `name` as a hidden one, unless projection_select_columns(), which must come
 * first, selected it. Returns its index, or -1 if it is not available. */
int projection_require_column(Projection *projection, const char *name);

/* `list` is a value of --sort, or NULL. */
[[nodiscard]] bool projection_add_sort_keys(Projection *projection, const char *list,
                                            GError **error);

/* These append the SELECT list, and the sort keys, each followed by a comma. */
void projection_append_columns(SqlBuilder *sql, const Projection *projection,
                               const MeasureSet *measures, TotalsScope scope);
void projection_append_order(SqlBuilder *sql, const Projection *projection,
                             const MeasureSet *measures, TotalsScope scope);

/* Returns a bit for each of `measures` that the columns and sort keys read in `scope`. See
 * column_get_scope(). */
uint64_t projection_get_measure_mask(const Projection *projection, const MeasureSet *measures,
                                     TotalsScope query_scope, TotalsScope scope);

/* Returns whether `column` is selected or is a sort key. */
bool projection_reads_column(const Projection *projection, const ColumnDefinition *column);
/* Returns whether a sort key is one of cost_columns. */
bool projection_sorts_by_cost(const Projection *projection);
/* Returns whether a column or sort key is one of cost_columns. */
bool projection_needs_costs(const Projection *projection);

ResultTable *projection_new_table(const Projection *projection);

extern const char smt_assumed_warning[], gpu_omitted_warning[];

/* Makes a result include `smt_assumed_warning` if a fetched value depends on an assumed number of
 * threads per core, `gpu_omitted_warning` if gpu_hours omits a job, and a warning for each reason
 * why a cost is incomplete. The columns must be selected already. */
void projection_enable_warnings(Projection *projection);

/* Appends the row `values` to `table`, with any warnings of projection_enable_warnings(). */
void projection_add_row(const Projection *projection, ResultTable *table,
                        const char *const *values);

/* Appends the rows of `sql` to `table`, and returns a new reference to it; NULL on failure. A row
 * with "t" at `total_flag_index`, which may be -1, is the total. */
[[nodiscard]] ResultTable *projection_load_rows(const Projection *projection, PGconn *conn,
                                                const SqlBuilder *sql, int total_flag_index,
                                                ResultTable *table, GError **error);

/* Returns `column` of `row`, which may be RESULT_TOTAL_ROW, as text for `unit`; NULL if it is
 * unknown. The caller frees it. */
typedef char *CellFormatter(const void *source, int row, const ColumnDefinition *column,
                            ColumnUnit unit);

/* Builds a table from the `row_count` rows of `source`, and a total if `with_total`. It has the
 * first `max_rows` rows (0 for all) after a stable sort by the keys of `projection`. */
ResultTable *projection_build_table(const Projection *projection, CellFormatter *format_cell,
                                    const void *source, int row_count, bool with_total,
                                    int max_rows);
