#include "cli/command_table.h"
#include "cli/query_options.h"

#include "base/config.h"
#include "query/mail/effect.h"
#include "reports/mail/budget_warnings.h"

static constexpr int MAX_QUIET_DAYS = 3650;

typedef struct {
    QueryOptions query;
    NotifySettings settings;
    char *budget_thresholds;
    bool shows_effect, is_budgets_only;
} NotifyOptions;

/* clang-format off */
static const Parameter parameters[] = {
    FLAG_PARAMETER(NotifyOptions, settings.sends, "send", 0, "Send the mails, and record them"),
    INTEGER_PARAMETER(NotifyOptions, settings.quiet_days, "quiet-days", 0, "N", "Minimum days between mails to one user (default: 28)"),
    NUMBER_PARAMETER(NotifyOptions, settings.min_weight, "min-stake", 0, "HOURS", "Minimum weight of a finding, in CPU hours (default: 500)"),
    TEXT_PARAMETER(NotifyOptions, budget_thresholds, "budget-thresholds", 0, "LIST", "Warn at these percentages of a budget, or none (default: " DEFAULT_BUDGET_THRESHOLDS ")"),
    FLAG_PARAMETER(NotifyOptions, is_budgets_only, "budgets-only", 0, "Only warn about budgets"),
    FLAG_PARAMETER(NotifyOptions, shows_effect, "effect", 0, "List the mails that were sent, with the waste before and since"),
    {},
};
/* clang-format on */

static const ParameterGroup groups[] = {
    { "Options", parameters, 0 },
    FORMAT_GROUP(NULL),
    FILTER_GROUP,
    PERIOD_GROUP("the last 30 days; with --effect, mails of all time"),
    WAREHOUSE_GROUP,
    {},
};

static void clear_options(void *options)
{
    query_options_clear(options);
    mailer_clear(&((NotifyOptions *)options)->settings.mailer);
}

static bool check_options(NotifyOptions *options, GError **error)
{
    PeriodOptions *period = &options->query.spec.period_options;
    const int quiet_days = options->settings.quiet_days;

    if (quiet_days < 0 || quiet_days > MAX_QUIET_DAYS)
        return fail_usage(error, "--quiet-days %d is not in 0 to %d", quiet_days, MAX_QUIET_DAYS);
    if (!query_options_check(&options->query, NULL, error))
        return false;
    if (options->shows_effect && options->settings.sends)
        return fail_usage(error, "--effect cannot be combined with --send");
    if (options->shows_effect && (options->is_budgets_only || options->budget_thresholds))
        return fail_usage(error,
                          "--effect cannot be combined with --budgets-only or --budget-thresholds");
    if (!options->shows_effect && options->query.format != FORMAT_TABLE)
        return fail_usage(error, "--csv, --json and -P need --effect");
    period->all |= options->shows_effect && !period_options_have_bounds(period);
    return true;
}

static bool print_mail_effects(const QueryOptions *query, GError **error)
{
    g_autoptr(ResultTable) effects = mail_effect_fetch(&query->spec, error);

    if (effects && !effects->row_count)
        log_notice("No mails were sent.");
    if (effects && (effects->row_count || query->format != FORMAT_TABLE))
        result_table_write(effects, stdout, query->format, !query->format_options.no_header,
                           effects->row_count);
    return effects != NULL;
}

static void print_recipient(const MailMessage *message)
{
    printf("Sent to %s\n", *message->recipients);
}

static void print_preview(const MailMessage *message)
{
    static int preview_count;

    printf("%sTo: %s\nSubject: %s\n\n%s",
           preview_count++ ? "\n----------------------------------------\n\n" : "",
           *message->recipients, message->subject, message->body);
}

static bool send_mails(NotifyOptions *options, const GArray *thresholds, GError **error)
{
    QueryOptions *query = &options->query;
    NotifySettings *settings = &options->settings;
    bool is_empty = false;
    int rejected_count;

    settings->print_mail = settings->sends ? print_recipient : print_preview;
    if (!budget_warnings_send(settings, thresholds, &query->spec, &query->connection_options,
                              &rejected_count, error) ||
        (!options->is_budgets_only &&
         !notify_users(settings, &query->spec, &query->connection_options, &is_empty, error)))
        return false;
    if (is_empty)
        query_options_print_empty(&query->spec);
    return !rejected_count || fail(error, "sendmail rejected %s; the next run retries",
                                   format_plural(rejected_count, "budget warning").text);
}

static bool run_notify(void *data, char **, ExitStatus *, GError **error)
{
    NotifyOptions *options = data;
    QueryOptions *query = &options->query;
    g_autoptr(GKeyFile) config = config_read(query->connection_options.config, error);
    g_autoptr(GArray) thresholds =
        config ? budget_thresholds_parse(options->budget_thresholds ?: DEFAULT_BUDGET_THRESHOLDS,
                                         error)
               : NULL;

    if (!thresholds || !check_options(options, error) ||
        !mailer_configure(&options->settings.mailer, config, error) ||
        !query_options_open(query, error))
        return false;
    return options->shows_effect ? print_mail_effects(query, error)
                                 : send_mails(options, thresholds, error);
}

const Command notify_command = {
    .description =
        "Write each user a short mail about their highest-impact findings, with the fixes. Suspected\n"
        "findings are omitted. Also warn an account's coordinators once when its budget reaches each\n"
        "threshold. Without --send it only prints the mails.\n"
        "\n"
        "  sreport-eff notify --month last          Preview the mails\n"
        "  sreport-eff notify --month last --send   Send them, through sendmail\n"
        "  sreport-eff notify --effect              Whether waste fell after each mail",
    .groups = groups,
    COMMAND_OPTIONS(NotifyOptions, .query.spec.needs_all_jobs = true, .settings.quiet_days = 28,
                    .settings.min_weight = 500),
    .clear_options = clear_options,
    .run = run_notify,
};
