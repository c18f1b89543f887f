#include "cli/command_table.h"
#include "cli/query_options.h"

#include "base/config.h"
#include "reports/delivery.h"

typedef struct {
    QueryOptions query;
    ReportDelivery delivery;
} ReportOptions;

/* clang-format off */
static const Parameter parameters[] = {
    TEXT_PARAMETER(ReportOptions, delivery.each, "each", 0, "WHO", "A separate report for each user, account or department"),
    LIST_PARAMETER(ReportOptions, delivery.recipients, "mail", 0, "LIST", "Send it to these addresses, through sendmail"),
    TEXT_PARAMETER(ReportOptions, delivery.sections, "sections", 0, "LIST", "Only these sections: summary,trend; or all but these: -users,-method"),
    FLAG_PARAMETER(ReportOptions, delivery.is_anonymous, "anonymous", 0, "Omit the names of users and jobs"),
    FLAG_PARAMETER(ReportOptions, delivery.shows_names, "with-names", 0, "Show them, even if the configuration file omits them"),
    COUNT_PARAMETER(ReportOptions, query.spec.top, "top", 0, "N", "Rows that a table shows in PDF and HTML (default: 25)"),
    {},
};
/* clang-format on */

static const ParameterGroup groups[] = {
    { "Output", destination_parameters, offsetof(ReportOptions, delivery.destination) },
    { NULL, parameters, 0 },
    FILTER_GROUP,
    DEFAULT_PERIOD_GROUP,
    WAREHOUSE_GROUP,
    {},
};

static void clear_options(void *options)
{
    query_options_clear(options);
    mailer_clear(&((ReportOptions *)options)->delivery.mailer);
}

static bool run_report(void *data, char **, ExitStatus *, GError **error)
{
    QueryOptions *query = data;
    ReportDelivery *delivery = &((ReportOptions *)data)->delivery;
    g_autoptr(GKeyFile) config = config_read(query->connection_options.config, error);
    bool is_empty;

    if (!config || !query_options_check(query, NULL, error) ||
        !report_delivery_resolve(delivery, &query->spec, config, error) ||
        !query_options_open(query, error) ||
        !report_deliver(delivery, &query->spec, &query->connection_options, &is_empty, error))
        return false;
    if (is_empty)
        query_options_print_empty(&query->spec);
    return true;
}

const Command report_command = {
    .description =
        "Write a report: on the site, or on the user, account or job that the filters name.\n"
        "\n"
        "  sreport-eff report --month last --out DIR                  PDF, HTML, XLSX and CSV\n"
        "  sreport-eff report --month last --out site.pdf             One format\n"
        "  sreport-eff report --month last --each account --out DIR   A report for each account\n"
        "  sreport-eff report --month last --mail ADDRESS             The PDF, by mail\n"
        "\n"
        "It prints the path of each file that it writes.",
    .groups = groups,
    COMMAND_OPTIONS(ReportOptions, .delivery.destination.print_path = puts),
    .clear_options = clear_options,
    .run = run_report,
};
