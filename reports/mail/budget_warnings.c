#include "reports/mail/budget_warnings.h"

#include "base/log.h"
#include "query/budgets/budgets.h"
#include "query/budgets/days_added.h"
#include "query/budgets/warning_log.h"
#include "reports/content/budget_text.h"

#include <math.h>

static constexpr int MAX_THRESHOLD_PERCENT = 1000;

typedef struct {
    const NotifySettings *settings;
    const QuerySpec *spec;
    Session *writer; /* writes the log outside the read snapshot; NULL for a preview */
    int mail_count, repeated_count, rejected_count;
} WarningContext;

static int compare_integers(const void *first, const void *second)
{
    return *(const int *)first - *(const int *)second;
}

GArray *budget_thresholds_parse(const char *list, GError **error)
{
    g_autoptr(GArray) thresholds = g_array_new(false, false, sizeof(int));
    g_auto(GStrv) items = text_split_list(list);
    bool is_valid = *items != NULL;

    if (g_str_equal(list, "none"))
        return g_steal_pointer(&thresholds);
    for (char **item = items; is_valid && *item; item++) {
        int64_t percent;

        is_valid = parse_number(span_from_string(*item), &percent) && percent >= 1 &&
                   percent <= MAX_THRESHOLD_PERCENT;
        if (is_valid)
            g_array_append_vals(thresholds, &(int){ (int)percent }, 1);
    }
    if (!is_valid)
        return fail_null(error, ERROR_INVALID_ARGUMENT,
                         "--budget-thresholds \"%s\" is not none or a list of percentages from 1 "
                         "to %d",
                         list, MAX_THRESHOLD_PERCENT);
    g_array_sort(thresholds, compare_integers);
    return g_steal_pointer(&thresholds);
}

/* Returns the highest of `thresholds` that `balance` has reached, or 0. */
static int find_reached_threshold(ResultRow balance, const GArray *thresholds)
{
    /* Whole millionths, since the test must agree with that of budget_warning_check_sent(). */
    const double used = round(result_row_get_number(balance, "used") * 1e6),
                 amount = round(result_row_get_number(balance, "amount") * 1e6);
    int reached = 0;

    for (unsigned i = 0; i < thresholds->len; i++)
        if (used > 0 && used * 100 >= amount * g_array_index(thresholds, int, i))
            reached = g_array_index(thresholds, int, i);
    return reached;
}

static void append_paragraph(GString *body, const char *text)
{
    g_autofree char *escaped = text_escape_for_terminal(text);

    if (!*text)
        return;
    text_append_wrapped(body, escaped, 0, MAIL_WIDTH);
    g_string_append(body, "\n\n");
}

static char *format_subject(const BudgetWarning *warning)
{
    g_autofree char *account =
        text_escape_for_terminal(result_row_get_text(warning->balance, "account"));

    return g_strdup_printf("Account %s has used at least %d%% of its budget in %s", account,
                           warning->threshold_percent, budget_get_unit_label(warning->balance));
}

/* `user` is NULL for a mail to the site. */
static char *format_body(const Mailer *mailer, ResultRow balance, const char *user)
{
    const char *account = result_row_get_text(balance, "account");
    g_autofree char *title = budget_format_title(balance);
    g_autofree char *description = budget_describe_balance(balance);
    g_autofree char *summary = g_strdup_printf("%s: %s", title, description);
    g_autofree char *forecast = budget_describe_forecast(balance);
    g_autofree char *escaped_account = text_escape_for_terminal(account);
    g_autofree char *quoted_account = g_shell_quote(escaped_account);
    g_autofree char *advice_command = days_added_format_command(balance);
    g_autofree char *url = mailer_format_portal_url(mailer, "accounts", account);
    g_autoptr(GString) body = g_string_new(NULL);

    append_paragraph(body, summary);
    append_paragraph(body, forecast);
    append_paragraph(body, user ? "" : "The account has no coordinator to send this to.");
    g_string_append_printf(body,
                           "To see the balance, and which jobs could request less:\n\n"
                           "  sreport-eff budgets --account %s\n  %s\n",
                           quoted_account, advice_command);
    if (url)
        g_string_append_printf(body, "  %s\n", url);
    return user ? mailer_format_for_user(mailer, user, body->str)
                : mailer_append_signature(mailer, body->str);
}

/* Succeeds if sendmail rejects the address, so that the remaining mails are still sent. */
static bool send_logged_mail(WarningContext *context, const BudgetWarning *warning,
                             const MailMessage *message, GError **error)
{
    g_autoptr(GError) cause = NULL;
    int64_t warning_id;

    if (!budget_warning_claim(context->writer, warning, &warning_id, error))
        return false;
    if (!is_known(warning_id))
        return true;

    const MailStatus status = mail_send(&context->settings->mailer, message, &cause);
    if (status == MAIL_ACCEPTED) {
        context->mail_count++;
        context->settings->print_mail(message);
        return true;
    }
    if (status != MAIL_UNCONFIRMED && !budget_warning_delete(context->writer, warning_id, error))
        return false;
    if (status != MAIL_REJECTED)
        return fail(error, "%s", cause->message);
    log_notice("No mail for %s: %s", warning->address, cause->message);
    context->rejected_count++;
    return true;
}

static bool warn_recipient(WarningContext *context, const BudgetWarning *warning, const char *user,
                           GError **error)
{
    bool is_sent;

    if (!budget_warning_check_sent(context->writer ?: context->spec->session, warning, &is_sent,
                                   error))
        return false;
    context->repeated_count += is_sent;
    if (is_sent)
        return true;

    g_autofree char *subject = format_subject(warning);
    g_autofree char *body = format_body(&context->settings->mailer, warning->balance, user);
    const MailMessage message = { (char *[]){ (char *)warning->address, NULL }, subject, body,
                                  NULL };
    if (context->writer)
        return send_logged_mail(context, warning, &message, error);
    context->mail_count++;
    context->settings->print_mail(&message);
    return true;
}

/* `user` is NULL for the site. */
static bool is_recipient_selected(const Filters *filters, const char *user)
{
    const char *const *included = (const char *const *)filters->lists[FILTER_USER];
    const char *const *excluded = (const char *const *)filters->lists[FILTER_EXCLUDE_USER];

    return (!included || (user && g_strv_contains(included, user))) &&
           !(excluded && user && g_strv_contains(excluded, user));
}

/* Returns the address in [mail] from, which may be `Name <address>`, or NULL. */
static char *get_site_address(const Mailer *mailer)
{
    const char *bracket = mailer->from ? strrchr(mailer->from, '<') : NULL;
    g_autofree char *address =
        bracket ? g_strndup(bracket + 1, strcspn(bracket + 1, ">")) : g_strdup(mailer->from);

    return address && mail_is_address(address) ? g_steal_pointer(&address) : NULL;
}

static bool warn_site(WarningContext *context, BudgetWarning warning, GError **error)
{
    g_autofree char *address = get_site_address(&context->settings->mailer);
    g_autofree char *subject = format_subject(&warning);

    warning.address = address;
    if (!address)
        log_notice("%s. No mail: it has no coordinator, and [mail] from is not set.", subject);
    return !address || warn_recipient(context, &warning, NULL, error);
}

static bool warn_coordinators(WarningContext *context, BudgetWarning warning, GError **error)
{
    const Filters *filters = &context->spec->filters;
    g_auto(GStrv) users = budget_fetch_coordinators(context->spec->session, warning.balance, error);

    if (!users)
        return false;
    if (!*users)
        return !is_recipient_selected(filters, NULL) || warn_site(context, warning, error);
    for (char **user = users; *user; user++) {
        g_autofree char *address = is_recipient_selected(filters, *user)
                                       ? mailer_get_address(&context->settings->mailer, *user)
                                       : NULL;

        warning.address = address;
        if (address && !warn_recipient(context, &warning, *user, error))
            return false;
    }
    return true;
}

static void log_summary(const WarningContext *context, const ResultTable *balances,
                        const GArray *thresholds, int reached_count)
{
    double max_share = 0;

    for (int row = 0; row < balances->row_count; row++)
        max_share = fmax(max_share, result_table_get_number(balances, row, "used_share"));
    if (!reached_count)
        log_notice("No budget has reached %d%% (--budget-thresholds); the highest use is %.0f%%.",
                   g_array_index(thresholds, int, 0), floor(max_share * 100));
    else
        log_notice("%s %s.%s", context->writer ? "Sent" : "Would send",
                   format_plural(context->mail_count, "budget warning").text,
                   !context->writer && context->mail_count ? " Nothing was sent: add --send." : "");
    if (context->repeated_count)
        log_notice("Skipped %s already sent at that threshold.",
                   format_plural(context->repeated_count, "budget warning").text);
}

bool budget_warnings_send(const NotifySettings *settings, const GArray *thresholds,
                          const QuerySpec *spec, ConnectionOptions *connection_options,
                          int *rejected_count, GError **error)
{
    *rejected_count = 0;
    if (!thresholds->len)
        return true;

    const QuerySpec current_spec = budgets_make_current_spec(spec);
    g_autoptr(ResultTable) balances = budgets_fetch_balances(&current_spec, error);
    if (!balances || !balances->row_count)
        return balances != NULL;

    g_autoptr(Session) writer =
        settings->sends ? session_open(connection_options, ACCESS_EDIT, error) : NULL;
    WarningContext context = { settings, spec, .writer = writer };
    int reached_count = 0;
    if (settings->sends && (!writer || !session_commit_edit(writer, error)))
        return false;
    for (ResultRow row = { balances, 0 }; row.index < balances->row_count; row.index++) {
        const BudgetWarning warning = { row, find_reached_threshold(row, thresholds), NULL };

        reached_count += warning.threshold_percent > 0;
        if (warning.threshold_percent &&
            (!days_added_fill_row(&current_spec, balances, row.index, error) ||
             !warn_coordinators(&context, warning, error)))
            return false;
    }
    log_summary(&context, balances, thresholds, reached_count);
    *rejected_count = context.rejected_count;
    return true;
}
