#include "query/billing/statement.h"

#include "base/containers.h"
#include "base/embed.h"
#include "query/billing/statement_lines.h"
#include "query/billing/statement_sums.h"
#include "query/result_selection.h"

#include <inttypes.h>

static const char stored_lines_sql[] = {
#embed "statement_stored_lines.sql" suffix(, 0)
};
static const char descriptions_sql[] = {
#embed "statement_descriptions.sql" suffix(, 0)
};
static const char unknown_accounts_sql[] = {
#embed "statement_unknown_accounts.sql" suffix(, 0)
};

typedef struct {
    OutputColumn output;
    const char *line_expression, *job_expression; /* NULL if that listing lacks the column */
} StatementColumn;

/* clang-format off */
const Parameter statement_filter_parameters[] = {
    LIST_PARAMETER(QuerySpec, filters.lists[FILTER_ACCOUNT], "account", 'A', "LIST", "The lines of these accounts"),
    LIST_PARAMETER(QuerySpec, filters.lists[FILTER_DEPARTMENT], "department", 0, "LIST", "The lines of these accounts, and of any that were below them in the tree"),
    LIST_PARAMETER(QuerySpec, filters.lists[FILTER_USER], "user", 'u', "LIST", "The lines of these users"),
    LIST_PARAMETER(QuerySpec, filters.lists[FILTER_CLUSTER], "cluster", 'M', "LIST", "The lines of these clusters"),
    {},
};

const Parameter statement_output_parameters[] = {
    TEXT_PARAMETER(QuerySpec, by, "by", 0, "WHAT", "job lists the jobs of each line; account, department or user sums the lines"),
    TEXT_PARAMETER(QuerySpec, columns, "format", 'o', "LIST", "These columns; +COLUMN adds, all shows all, help explains"),
    TEXT_PARAMETER(QuerySpec, sort, "sort", 0, "LIST", "Order by these columns; -COLUMN puts the largest first"),
    {},
};

#define KEY_COLUMN(name, heading) { { name, heading, UNIT_TEXT, .is_key = true }, name, name }
static const StatementColumn statement_columns[] = {
    KEY_COLUMN("period_from", "From"),
    KEY_COLUMN("period_until", "Until"),
    KEY_COLUMN("status", "Status"),
    KEY_COLUMN("kind", "Kind"),
    KEY_COLUMN("usage_from", "Usage\nfrom"),
    KEY_COLUMN("usage_until", "Usage\nuntil"),
    { { "cluster", "Cluster", UNIT_TEXT, .is_key = true }, "cluster_name", "cluster_name" },
    KEY_COLUMN("department", "Department"),
    KEY_COLUMN("account", "Account"),
    KEY_COLUMN("username", "User"),
    { { "job_id", "Job", UNIT_TEXT, .is_key = true }, NULL, "job_id" },
    KEY_COLUMN("description", "Rate"),
    KEY_COLUMN("unit", "Unit"),
    KEY_COLUMN("rate_partition", "Partition"),
    KEY_COLUMN("rate_qos", "QOS"),
    KEY_COLUMN("rate_gpu_type", "GPU type"),
    KEY_COLUMN("waiver", "Waiver"),
    /* UNIT_MONEY, as the rounding of UNIT_AMOUNT is too coarse to check an amount. */
    { { "quantity", "Quantity", .unit = UNIT_MONEY }, "quantity", "j.quantity" },
    { { "price", "Price", .unit = UNIT_PRICE }, "price", "price" },
    { { "amount", "Amount", .unit = UNIT_MONEY }, "amount", "j.amount" },
    { { "amount_wasted", "Wasted", .unit = UNIT_MONEY }, "amount_wasted", NULL },
    { { "amount_unmeasured", "Unmeasured", .unit = UNIT_MONEY }, "amount_unmeasured", NULL },
    KEY_COLUMN("currency", "Currency"),
};
/* clang-format on */

/* It is a total order on stored values, so a closed statement always has the same. */
#define LINE_ORDER                                                                                 \
    "kind DESC, usage_from, account, username, cluster_name, unit, rate_partition NULLS FIRST,"    \
    " rate_qos NULLS FIRST, rate_gpu_type NULLS FIRST, waiver NULLS FIRST,"                        \
    " rate_valid_from NULLS FIRST, price, lineage, quantity_us"

typedef struct {
    const QuerySpec *spec;
    const StatementPeriod *part;
    bool is_by_job;
    ResultTable *rows;
    int max_rows;
} RowReader;

static const char *get_expression(const StatementColumn *column, bool is_by_job)
{
    return is_by_job ? column->job_expression : column->line_expression;
}

static const char *bind_bound(SqlBuilder *sql, const FormatBuffer *bound)
{
    return sql_bind_text(sql, *bound->text ? bound->text : NULL);
}

/* One row past `max_rows` shows that the limit is exceeded. */
static void add_row(const char *const *values, void *context)
{
    const RowReader *reader = context;

    if (reader->rows->row_count <= reader->max_rows)
        result_table_add_row(reader->rows, values);
}

/* Completes and runs `sql`, a WITH list that defines labelled_line. */
static bool read_rows(const RowReader *reader, SqlBuilder *sql, GError **error)
{
    const char *separator = " SELECT ";

    sql_append(sql, ", %s", descriptions_sql);
    for (size_t i = 0; i < G_N_ELEMENTS(statement_columns); i++) {
        const char *expression = get_expression(&statement_columns[i], reader->is_by_job);

        if (expression)
            sql_append(sql, "%s%s", separator, expression);
        separator = ", ";
    }
    sql_append(sql, " FROM (SELECT %s AS period_from, %s AS period_until, '%s' AS status) part,",
               bind_bound(sql, &reader->part->from), bind_bound(sql, &reader->part->until),
               statement_status_names[reader->part->status]);
    sql_append(sql, reader->is_by_job
                        ? " described_line, eff_store.list_statement_line_jobs(quantity_us, price,"
                          " job_ids, job_quantities_us) j ORDER BY " LINE_ORDER
                          ", length(job_id), job_id COLLATE \"C\", j.quantity"
                        : " described_line ORDER BY " LINE_ORDER);
    return db_stream_rows(reader->spec->session->conn, sql, add_row, (void *)reader, error) &&
           (reader->rows->row_count <= reader->max_rows ||
            fail_with(
                error, ERROR_LIMIT_EXCEEDED,
                "the statement exceeds the limit of %d rows; choose a shorter period or an account",
                reader->max_rows));
}

static bool read_stored_rows(const RowReader *reader, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "WITH labelled_line AS (%s WHERE period_since_time = %" PRId64,
               stored_lines_sql, reader->part->period.since);
    statement_lines_append_filters(sql, reader->spec, true);
    sql_append(sql, ")");
    return read_rows(reader, sql, error);
}

/* A LineQueryHandler. */
static bool read_computed_rows(SqlBuilder *sql, const StatementPeriod *usage_period, void *reader,
                               GError **error)
{
    sql_append(sql,
               ", labelled_line AS (SELECT *, cluster AS cluster_name, '%s' AS kind,"
               " %s AS usage_from, %s AS usage_until FROM line)",
               usage_period->status == STATEMENT_CLOSED ? "adjustment" : "charge",
               bind_bound(sql, &usage_period->from), bind_bound(sql, &usage_period->until));
    return read_rows(reader, sql, error);
}

/* Stored lines have only these keys. */
static bool check_filters(const Filters *filters, GError **error)
{
    bool has_other_filter = filters->min_hours > 0 || filters->with_gpus || filters->without_gpus;

    for (FilterId id = 0; id < FILTER_COUNT; id++)
        has_other_filter |= filters->lists[id] && id != FILTER_ACCOUNT && id != FILTER_DEPARTMENT &&
                            id != FILTER_USER && id != FILTER_CLUSTER;
    return !has_other_filter ||
           fail_usage(error, "the only filters of a statement are --account, --department, --user "
                             "and --cluster");
}

ResultTable *statement_new_table(bool is_by_job)
{
    ResultTable *rows = result_table_new(NULL, 0);

    for (size_t i = 0; i < G_N_ELEMENTS(statement_columns); i++)
        if (get_expression(&statement_columns[i], is_by_job))
            result_table_add_column(rows, &statement_columns[i].output);
    return rows;
}

/* A misspelled name, or a parent given as --account, would otherwise look free of charges. */
static bool warn_of_account_filters(const QuerySpec *spec, ResultTable *rows, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();
    char *const *accounts = spec->filters.lists[FILTER_ACCOUNT];
    char *const *departments = spec->filters.lists[FILTER_DEPARTMENT];

    /* The policies may hide the only evidence of an account. */
    if (spec->session->access_scope.user || (!accounts && !departments))
        return true;
    sql_append(sql, "%s", unknown_accounts_sql);
    sql_bind_text_array(sql, accounts ? (const char *const *)accounts : (const char *[]){ NULL });
    sql_bind_text_array(sql,
                        departments ? (const char *const *)departments : (const char *[]){ NULL });

    g_autoptr(PGresult) names = db_run_query(spec->session->conn, sql, error);
    for (int row = 0; names && row < PQntuples(names); row++) {
        g_autofree char *warning = g_strdup_printf(
            db_get_integer(names, row, 1)
                ? "Account \"%s\" has subaccounts, which --department includes and --account does not."
                : "The warehouse has no account \"%s\".",
            db_get_text(names, row, 0));

        result_table_add_warning(rows, warning);
    }
    return names != NULL;
}

static ResultTable *fetch_rows(const QuerySpec *spec, bool is_by_job, int max_rows, GError **error)
{
    g_autoptr(ResultTable) rows = statement_new_table(is_by_job);
    g_auto(StatementPlan) plan = {};
    RowReader reader = { spec, NULL, is_by_job, rows, max_rows };
    const LineQueryRequest request = {
        spec, &plan, is_by_job, rows, read_computed_rows, .context = &reader
    };

    if (!check_filters(&spec->filters, error) || !warn_of_account_filters(spec, rows, error) ||
        !statement_plan_init(&plan, spec->session, spec->period, error))
        return NULL;
    FOR_EACH_ELEMENT (const StatementPeriod, part, plan.parts) {
        reader.part = part;
        if (part->status == STATEMENT_CLOSED
                ? !read_stored_rows(&reader, error)
                : !statement_lines_build_queries(&request, part, error))
            return NULL;
    }
    return g_steal_pointer(&rows);
}

void statement_set_default_period(QuerySpec *spec)
{
    if (!spec->period_options.all && !period_options_have_bounds(&spec->period_options))
        spec->period_options.month = g_strdup("last");
}

ResultTable *statement_fetch_lines(const QuerySpec *spec, GError **error)
{
    return fetch_rows(spec, false, INT_MAX, error);
}

ResultTable *statement_fetch_jobs(const QuerySpec *spec, GError **error)
{
    return fetch_rows(spec, true, INT_MAX, error);
}

typedef struct {
    const char *by, *sum_key, *table_columns;
} Listing;

static const Listing *find_listing(const char *by, GError **error)
{
    static const Listing listings[] = {
        { NULL, NULL, "kind,account,username,description,quantity,price,amount,currency" },
        { "job", NULL, "kind,account,username,job_id,description,quantity,price,amount,currency" },
        { "account", "account", NULL },
        { "department", "department", NULL },
        { "user", "username", NULL },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(listings); i++)
        if (g_strcmp0(by, listings[i].by) == 0)
            return &listings[i];
    return fail_null(error, ERROR_INVALID_ARGUMENT,
                     "--by \"%s\" is not one of: job account department user", by);
}

ResultTable *statement_new_listing_table(const char *by, GError **error)
{
    const Listing *listing = find_listing(by, error);

    if (!listing)
        return NULL;

    g_autoptr(ResultTable) rows = statement_new_table(by && !listing->sum_key);
    return listing->sum_key ? statement_sum_lines(rows, listing->sum_key) : g_steal_pointer(&rows);
}

ResultTable *statement_fetch_listing(const QuerySpec *spec, OutputFormat format, int max_jobs,
                                     GError **error)
{
    const Listing *listing = find_listing(spec->by, error);

    if (!listing)
        return NULL;

    const char *sum_key = listing->sum_key;
    const bool is_by_job = spec->by && !sum_key;
    g_autoptr(ResultTable) rows =
        fetch_rows(spec, is_by_job, is_by_job ? max_jobs : INT_MAX, error);
    if (!rows)
        return NULL;

    g_autoptr(GPtrArray) caveats = statement_list_caveats(rows);
    for (unsigned i = 0; i < caveats->len; i++)
        result_table_add_warning(rows, caveats->pdata[i]);
    if (!spec->by)
        statement_set_total(rows);

    g_autoptr(ResultTable) sums = sum_key ? statement_sum_lines(rows, sum_key) : NULL;
    return result_table_select(sums ?: rows, spec->columns, spec->sort,
                               format == FORMAT_TABLE ? listing->table_columns : NULL, error);
}
