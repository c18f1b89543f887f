/* The section on cost and CO2. */
#include "reports/content/section.h"
#include "schema/settings.h"

#include <math.h>

/* Returns a table from each cluster's name to its settings_read_for_cluster(). */
static void *fetch_cluster_settings(const ReportContext *context, const QuerySpec *spec,
                                    GError **error)
{
    const ResultTable *clusters = report_context_get_result(context, &cluster_totals_query);
    g_autoptr(GHashTable) settings_by_cluster =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)PQclear);

    for (int row = 0; row < clusters->row_count; row++) {
        const char *cluster = result_table_get_text(clusters, row, "cluster");

        if (!cluster || g_hash_table_contains(settings_by_cluster, cluster))
            continue;

        PGresult *cluster_settings = settings_read_for_cluster(spec->session, cluster, error);
        if (!cluster_settings)
            return NULL;
        g_hash_table_insert(settings_by_cluster, g_strdup(cluster), cluster_settings);
    }
    return g_steal_pointer(&settings_by_cluster);
}

const ReportQuery cluster_settings_query = { .fetch = fetch_cluster_settings,
                                             .free_result = (GDestroyNotify)g_hash_table_unref };
const ReportQuery cluster_costs_query = { .summary = { .by = "cluster", .has_costs = true } };

/* Returns the CO2 of `row`, which has the totals of one cluster, or NAN if it is unknown. */
static double compute_co2_kg(const ReportContext *context, ResultRow row)
{
    GHashTable *settings_by_cluster =
        (GHashTable *)report_context_get_result(context, &cluster_settings_query);
    const char *grams_per_kwh =
        db_get_text(g_hash_table_lookup(settings_by_cluster, result_row_get_text(row, "cluster")),
                    0, SETTING_CO2_PER_KWH);

    return grams_per_kwh ? result_row_get_number(row, "energy_kwh") *
                               g_ascii_strtod(grams_per_kwh, NULL) / 1000
                         : NAN;
}

ReportCharge charges_compute_total(const ReportContext *context)
{
    g_autoptr(ResultTable) clusters = report_context_get_table(context, &cluster_costs_query);
    const ResultRow totals = { clusters, RESULT_TOTAL_ROW };
    const char *currency = result_row_get_text(totals, "currency");
    ReportCharge total = {
        .cost = result_row_get_number(totals, "cost"),
        .cost_wasted = result_row_get_number(totals, "cost_wasted"),
        .currency = currency ? currency : "",
        .has_price = result_row_get_text(totals, "fully_priced") != NULL,
        .has_unpriced_hours = result_row_has_value(totals, "fully_priced", "f"),
    };

    for (ResultRow row = { clusters, 0 }; row.index < clusters->row_count; row.index++) {
        const double co2_kg = compute_co2_kg(context, row);

        total.co2_kg += co2_kg;
        total.has_co2 |= !isnan(co2_kg);
    }
    return total;
}

static bool has_charges(const ReportContext *context)
{
    const ReportCharge total = charges_compute_total(context);

    return total.has_price || total.has_co2;
}

static const ReportQuery accounts_query = {
    { .by = "account,cluster", .sort = "-cpu_hours", .has_costs = true }, .is_needed = has_charges
};

/* clang-format off */
/* CSV and XLSX have this order, so a new column goes at the end. */
static const OutputColumn columns[] = {
    { "account", "Account", UNIT_TEXT, .is_key = true },
    { "cluster", "Cluster", UNIT_TEXT, .is_key = true },
    { "billing_hours", "Billing\nhours", .unit = UNIT_AMOUNT },
    { "cpu_hours", "CPU\nhours", .unit = UNIT_AMOUNT },
    { "gpu_hours", "GPU\nhours", .unit = UNIT_AMOUNT },
    { "energy_kwh", "kWh", .unit = UNIT_AMOUNT },
    { "cost", "Cost", .unit = UNIT_MONEY },
    { "cost_wasted", "Wasted\ncost", .unit = UNIT_MONEY },
    { "currency", "Currency", UNIT_TEXT, .is_key = true },
    { "co2_kg", "CO2\nkg", .unit = UNIT_AMOUNT },
    { "gpu_hours_omitted", "GPU h\nomitted", .unit = UNIT_AMOUNT },
    { "cost_unmeasured", "Unmeas.\ncost", .unit = UNIT_MONEY },
    { "cpu_hours_unpriced", "CPU h\nunpriced", .unit = UNIT_AMOUNT },
    { "gpu_hours_unpriced", "GPU h\nunpriced", .unit = UNIT_AMOUNT },
    { "fully_priced", "Fully\npriced", .unit = UNIT_FLAG },
};
/* clang-format on */

static void add_charge_row(ResultTable *table, const ReportContext *context, ResultRow totals)
{
    const bool is_total = totals.index == RESULT_TOTAL_ROW;
    const char *values[G_N_ELEMENTS(columns)];

    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (g_str_equal(columns[i].name, "co2_kg"))
            values[i] =
                result_table_format_number(table, is_total ? charges_compute_total(context).co2_kg
                                                           : compute_co2_kg(context, totals));
        else if (result_table_find_column(totals.table, columns[i].name) < 0)
            values[i] = context->subject; /* with --each account, `totals` has no account column */
        else
            values[i] = result_row_get_text(totals, columns[i].name);
    }
    (is_total ? result_table_set_total : result_table_add_row)(table, values);
}

/* Appends `column` to the comma list `names` if its total is positive. */
static void append_if_positive(GString *names, const ResultTable *totals, const char *column)
{
    if (result_table_get_number(totals, RESULT_TOTAL_ROW, column) > 0)
        g_string_append_printf(names, ",%s", column);
}

static char *list_shown_columns(const ResultTable *totals, const ReportCharge *total)
{
    GString *names = g_string_new("account,cluster,billing_hours,cpu_hours,gpu_hours");

    append_if_positive(names, totals, "gpu_hours_omitted");
    if (total->has_co2)
        g_string_append(names, ",energy_kwh,co2_kg");
    if (total->has_price)
        g_string_append(names, ",cost,cost_wasted,cost_unmeasured,currency");
    append_if_positive(names, totals, "cpu_hours_unpriced");
    append_if_positive(names, totals, "gpu_hours_unpriced");
    return g_string_free(names, false);
}

static void add_charges(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) totals = report_context_get_table(context, &accounts_query);
    g_autoptr(ResultTable) table = result_table_new(columns, G_N_ELEMENTS(columns));
    const ReportCharge total = charges_compute_total(context);

    if (!has_charges(context))
        return;
    for (int row = RESULT_TOTAL_ROW; row < totals->row_count; row++)
        add_charge_row(table, context, (ResultRow){ totals, row });

    g_autofree char *shown_columns = list_shown_columns(totals, &total);
    document_add_text(document, BLOCK_SECTION,
                      total.has_price ? (total.has_co2 ? "Cost and CO2" : "Cost") : "CO2");
    document_add_text(
        document, BLOCK_PARAGRAPH, "%s%s%s",
        total.has_price
            ? "Cost is allocated hours at the rates that were in force. Wasted cost is for "
              "hours that were measured and idle, and unmeasured cost for those whose usage is unknown. "
            : "",
        total.has_unpriced_hours
            ? "Cost omits hours that are unpriced or whose quantity is unknown. "
            : "",
        total.has_co2 ? "CO2 is for the energy that nodes measured while jobs ran, so it excludes "
                        "idle nodes, cooling and nodes without sensors."
                      : "");
    section_add_omitted_gpu_hours(document, totals);
    document_add_table(document, "charges", "By account", table, shown_columns, context->max_rows);
}

const ReportSection charges_section = { add_charges, { &accounts_query } };
