#include "ingest/maintenance/rates.h"

#include "base/containers.h"
#include "base/embed.h"
#include "base/log.h"
#include "ingest/maintenance/maintenance.h"
#include "ingest/source/decimals.h"

static const char select_sql[] = {
#embed "rates_select.sql" suffix(, 0)
};
static const char insert_sql[] = {
#embed "rates_insert.sql" suffix(, 0)
};
static const char unused_selectors_sql[] = {
#embed "rates_unused_selectors.sql" suffix(, 0)
};

/* The search for overlaps is quadratic. */
static constexpr size_t MAX_ROW_COUNT = 10000;
static constexpr size_t MAX_PRICE_INTEGER_DIGITS = 10;

/* The columns of rates_select.sql and of `csv_columns`. */
enum {
    COLUMN_UNIT,
    COLUMN_PRICE,
    COLUMN_VALID_FROM,
    COLUMN_VALID_UNTIL,
    COLUMN_FIRST_SELECTOR,
    COLUMN_CURRENCY = COLUMN_FIRST_SELECTOR + RATE_SELECTOR_COUNT, /* only in a file */
};

/* clang-format off */
static const CsvColumn csv_columns[] = {
    { "unit", CSV_TEXT, true }, { "price", CSV_DECIMAL, true },
    { "valid_from", CSV_TIME, false }, { "valid_until", CSV_TIME, false },
    { "cluster", CSV_TEXT, false }, { "partition", CSV_TEXT, false },
    { "qos", CSV_TEXT, false }, { "gpu_type", CSV_TEXT, false },
    { "currency", CSV_TEXT, false },
};
/* clang-format on */

/* Returns the normalized schedule, which the caller unreferences. */
static GArray *read_schedule(PGconn *conn, GError **error)
{
    g_autoptr(PGresult) rows = db_query_text(conn, error, select_sql, NULL);

    if (!rows)
        return NULL;

    GArray *schedule = ARRAY_NEW(Rate);
    for (int row = 0; row < PQntuples(rows); row++) {
        Rate rate = {
            .unit = g_intern_string(db_get_text(rows, row, COLUMN_UNIT)),
            .price = g_intern_string(db_get_text(rows, row, COLUMN_PRICE)),
            .valid_from =
                replace_unknown(db_get_integer(rows, row, COLUMN_VALID_FROM), RATE_ALL_HISTORY),
            .valid_until = db_get_integer(rows, row, COLUMN_VALID_UNTIL),
            .input_row = RATE_STORED,
        };

        for (int i = 0; i < RATE_SELECTOR_COUNT; i++)
            rate.selectors[i] = g_intern_string(db_get_text(rows, row, COLUMN_FIRST_SELECTOR + i));
        g_array_append_val(schedule, rate);
    }
    rate_schedule_normalize(schedule);
    return schedule;
}

/* Binds the values of `column` in `schedule` as an array. */
static void bind_column(SqlBuilder *sql, const GArray *schedule, int column)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_autoptr(GArray) times = ARRAY_NEW(int64_t);
    const bool is_time = csv_columns[column].type == CSV_TIME;

    FOR_EACH_ELEMENT (const Rate, rate, schedule) {
        const int64_t time =
            column == COLUMN_VALID_FROM ? rate->valid_from : replace_unknown(rate->valid_until, 0);

        if (is_time)
            g_array_append_val(times, time);
        else if (column >= COLUMN_FIRST_SELECTOR)
            g_ptr_array_add(texts, (void *)(rate->selectors[column - COLUMN_FIRST_SELECTOR] ?: ""));
        else
            g_ptr_array_add(texts, (void *)(column == COLUMN_UNIT ? rate->unit : rate->price));
    }
    g_ptr_array_add(texts, NULL);
    if (is_time)
        sql_bind_integer_array(sql, times);
    else
        sql_bind_text_array(sql, (const char *const *)texts->pdata);
}

/* Replaces the `stored` rates with `schedule`, and commits. */
static bool commit_schedule(Session *session, const GArray *stored, const GArray *schedule,
                            GError **error)
{
    const RateChanges changes = rate_schedule_compare(stored, schedule);
    g_autoptr(SqlBuilder) insert = sql_new();

    if (!changes.added_count && !changes.changed_count && !changes.removed_count) {
        log_notice("The rates are unchanged.");
        return session_commit_edit(session, error);
    }
    sql_append(insert, "%s", insert_sql);
    for (int column = 0; column < COLUMN_CURRENCY; column++)
        bind_column(insert, schedule, column);
    if (!db_run_text(session->conn, error, "DELETE FROM eff_store.rate", NULL) ||
        !db_run_statement(session->conn, insert, error) || !session_commit_edit(session, error))
        return false;
    log_notice("Rates: %d added, %d changed, %d removed.", changes.added_count,
               changes.changed_count, changes.removed_count);
    return true;
}

/* A misspelled selector leaves its jobs at a less specific rate. The check is skipped if it would
 * wait for a load. */
static void warn_unused_selectors(PGconn *conn)
{
    g_autoptr(PGresult) selectors =
        db_run_text(conn, NULL, "BEGIN READ ONLY; SET LOCAL lock_timeout = 50", NULL)
            ? db_query_text(conn, NULL, unused_selectors_sql, NULL)
            : NULL;

    if (selectors && db_get_text(selectors, 0, 0))
        log_notice("No job so far has %s; check the spelling and case.",
                   db_get_text(selectors, 0, 0));
}

/* Returns the interned lowercase form of `text`, which may be NULL. */
static const char *intern_lowercase(const char *text)
{
    g_autofree char *copy = g_strdup(text);

    text_convert_to_lowercase(copy);
    return g_intern_string(copy);
}

CsvTable *rates_read_csv(const char *path, const char *date_order, GError **error)
{
    return csv_table_read(path, csv_columns, G_N_ELEMENTS(csv_columns), date_order, error);
}

Rate rates_parse_row(CsvTable *table, size_t row, GTimeZone *zone)
{
    const int64_t valid_from = csv_table_get_time(table, row, COLUMN_VALID_FROM, zone);
    const int64_t valid_until = csv_table_get_time(table, row, COLUMN_VALID_UNTIL, zone);
    Rate rate = { .unit = intern_lowercase(csv_table_get_text(table, row, COLUMN_UNIT)),
                  .price = g_intern_string(csv_table_get_decimal(table, row, COLUMN_PRICE)),
                  .valid_from = valid_from > MIN_TIME ? valid_from : RATE_ALL_HISTORY,
                  .valid_until = valid_until < MAX_TIME ? valid_until : UNKNOWN,
                  .input_row = row };

    for (size_t i = 0; i < RATE_SELECTOR_COUNT; i++)
        rate.selectors[i] = (i == RATE_SELECTOR_CLUSTER ? intern_lowercase : g_intern_string)(
            csv_table_get_text(table, row, COLUMN_FIRST_SELECTOR + i));
    if (rate.unit && !g_strv_contains(rate_unit_names, rate.unit)) {
        g_autofree char *names = g_strjoinv(", ", (char **)rate_unit_names);
        g_autofree char *excerpt = text_format_excerpt(span_from_string(rate.unit));

        csv_table_add_error(table, row, "unit \"%s\" is not one of: %s", excerpt, names);
    }
    if (rate.price && (*rate.price == '-' || strcspn(rate.price, ".") > MAX_PRICE_INTEGER_DIGITS))
        csv_table_add_error(table, row, "price %s is negative or has more than %zu integer digits",
                            rate.price, MAX_PRICE_INTEGER_DIGITS);
    if (is_known(valid_until) && valid_until <= valid_from)
        csv_table_add_error(table, row, "valid_until %s is not after valid_from %s",
                            format_time(zone, valid_until).text,
                            format_time(zone, valid_from).text);
    return rate;
}

/* Returns the int64_t times at which a pruned day has been split: see eff_store.pruned_slice. */
static GArray *read_split_times(PGconn *conn, GError **error)
{
    g_autoptr(PGresult) rows = db_query_text(conn, error,
                                             "SELECT change_time FROM eff_store.list_rate_changes()"
                                             " UNION SELECT start_time FROM eff_store.pruned_slice",
                                             NULL);
    GArray *times = rows ? ARRAY_NEW(int64_t) : NULL;

    for (int row = 0; rows && row < PQntuples(rows); row++)
        g_array_append_vals(times, &(int64_t){ db_get_integer(rows, row, 0) }, 1);
    return times;
}

/* Adds an error to `table` if `time`, the value of `column` in `row`, is inside a pruned day. That
 * day has sums only between its midnights and `split_times`. `time` may be UNKNOWN. */
static void check_pruned_time(const Session *session, const GArray *split_times, CsvTable *table,
                              size_t row, int column, int64_t time)
{
    if (time <= MIN_TIME || time >= session->pruned_time)
        return;

    const int64_t day = day_from_time(session->zone, time);
    if (time == day_get_start_time(session->zone, day) ||
        day_get_start_time(session->zone, day + 1) <= session->first_time)
        return;
    FOR_EACH_ELEMENT (const int64_t, split_time, split_times)
        if (*split_time == time)
            return;
    csv_table_add_error(table, row,
                        "%s %s is inside a day whose jobs were pruned; use %s or %s instead",
                        csv_columns[column].name, format_time(session->zone, time).text,
                        format_day(day).text, format_day(day + 1).text);
}

/* A rate has no currency of its own, so one in `row` must be that of `cluster`. */
static bool check_currency(const Session *session, CsvTable *table, size_t row, const char *cluster,
                           GError **error)
{
    const char *currency = csv_table_get_text(table, row, COLUMN_CURRENCY);
    g_autoptr(PGresult) values =
        currency ? settings_read_for_cluster(session, cluster ?: "", error) : NULL;
    const char *setting = values ? db_get_text(values, 0, SETTING_CURRENCY) : NULL;

    if (setting && g_ascii_strcasecmp(currency, setting) != 0)
        csv_table_add_error(table, row, "currency \"%s\" differs from the setting currency, %s",
                            currency, setting);
    return !currency || values;
}

/* Returns a message about `overlap`, which the caller frees. `table` is NULL without a file. */
static char *describe_overlap(const RateOverlap *overlap, const CsvTable *table, GTimeZone *zone)
{
    const bool is_stored = overlap->other->input_row == RATE_STORED;
    g_autofree char *rate = rate_describe(overlap->rate, zone);
    g_autofree char *other = rate_describe(overlap->other, zone);
    GString *message = g_string_new(rate);

    if (is_stored)
        g_string_append_printf(message, " overlaps a stored rate of equal rank, %s", other);
    else
        g_string_append_printf(message, " overlaps the rate of equal rank on line %d, %s",
                               csv_table_get_line_number(table, overlap->other->input_row), other);
    if (!overlap->is_same_series)
        g_string_append(message, "; add a rate with the selectors of both");
    else if (is_stored)
        g_string_append(message, "; to correct it, import all rates with --replace");
    return g_string_free(message, false);
}

/* Adds the rates of `table` to `schedule` and normalizes it. Fails with a list of invalid lines. */
static bool merge_file(const Session *session, CsvTable *table, GArray *schedule, GError **error)
{
    g_autoptr(GArray) rates = ARRAY_NEW(Rate);
    g_autoptr(GArray) split_times = read_split_times(session->conn, error);

    if (!split_times)
        return false;
    for (size_t row = 0; row < csv_table_get_row_count(table); row++) {
        const Rate rate = rates_parse_row(table, row, session->zone);

        if (row == MAX_ROW_COUNT)
            csv_table_add_error(table, row, "a file may have at most %zu rates", MAX_ROW_COUNT);
        check_pruned_time(session, split_times, table, row, COLUMN_VALID_FROM, rate.valid_from);
        check_pruned_time(session, split_times, table, row, COLUMN_VALID_UNTIL, rate.valid_until);
        if (!check_currency(session, table, row, rate.selectors[RATE_SELECTOR_CLUSTER], error))
            return false;
        g_array_append_val(rates, rate);
    }
    if (!csv_table_check_errors(table, error))
        return false;
    FOR_EACH_ELEMENT (const Rate, rate, rates)
        rate_schedule_add(schedule, *rate);
    rate_schedule_normalize(schedule);

    g_autoptr(GArray) overlaps = rate_schedule_find_overlaps(schedule);
    FOR_EACH_ELEMENT (const RateOverlap, overlap, overlaps) {
        g_autofree char *message = describe_overlap(overlap, table, session->zone);

        csv_table_add_error(table, overlap->input_row, "%s", message);
    }
    return csv_table_check_errors(table, error);
}

static Session *open_or_create_warehouse(ConnectionOptions *connection_options, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Session *session = session_open(connection_options, ACCESS_EDIT, &cause);

    if (session)
        return session;
    if (error_get_code(cause) != ERROR_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }

    g_autoptr(Session) creator = session_open_committed(connection_options, error);
    return creator ? session_open(connection_options, ACCESS_EDIT, error) : NULL;
}

bool rates_import(ConnectionOptions *connection_options, const char *path,
                  const RateImportOptions *options, GError **error)
{
    g_autoptr(CsvTable) table = rates_read_csv(path, options->date_order, error);
    g_autoptr(Session) session = table ? open_or_create_warehouse(connection_options, error) : NULL;
    g_autoptr(GArray) stored = session ? read_schedule(session->conn, error) : NULL;

    if (!stored)
        return false;

    g_autoptr(GArray) schedule = options->replaces_all ? ARRAY_NEW(Rate) : g_array_copy(stored);
    if (!merge_file(session, table, schedule, error) ||
        !commit_schedule(session, stored, schedule, error))
        return false;
    warn_unused_selectors(session->conn);
    return true;
}

bool rates_set_price(ConnectionOptions *connection_options, SettingId id, const char *cluster,
                     const char *value, GError **error)
{
    FormatBuffer price;

    if (*value && !decimal_normalize(value, DECIMAL_SEPARATOR_POINT, &price))
        return fail_usage(error, "%s cannot be \"%s\"; expected %s", settings[id].name, value,
                          settings[id].value_help);

    g_autoptr(Session) session = session_open(connection_options, ACCESS_EDIT, error);
    g_autoptr(GArray) stored = session && clusters_require(session, cluster, error)
                                   ? read_schedule(session->conn, error)
                                   : NULL;
    if (!stored)
        return false;

    g_autoptr(GArray) schedule = g_array_copy(stored);
    rate_schedule_set_price(
        schedule, g_intern_static_string(id == SETTING_CPU_HOUR_PRICE ? "cpu_hour" : "gpu_hour"),
        g_intern_string(cluster), *value ? g_intern_string(price.text) : NULL,
        g_get_real_time() / G_USEC_PER_SEC);
    rate_schedule_normalize(schedule);

    g_autoptr(GArray) overlaps = rate_schedule_find_overlaps(schedule);
    if (overlaps->len) {
        g_autofree char *message =
            describe_overlap(&g_array_index(overlaps, RateOverlap, 0), NULL, session->zone);

        return fail(error, "cannot set %s: %s", settings[id].name, message);
    }
    if (!commit_schedule(session, stored, schedule, error))
        return false;
    FOR_EACH_ELEMENT (const Rate, rate, schedule) {
        g_autofree char *description = rate_describe(rate, session->zone);

        if (rate->input_row != RATE_STORED)
            log_notice("The new rate is %s%s.", description,
                       rate->valid_from == RATE_ALL_HISTORY
                           ? ", for all history"
                           : "; earlier hours keep their price, which `sreport-eff rates import "
                             "--replace` can correct");
    }
    return true;
}
