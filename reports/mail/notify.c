#include "reports/mail/notify.h"

#include "base/log.h"
#include "base/rules.h"
#include "query/findings/examples.h"
#include "query/mail/mail_log.h"
#include "reports/content/finding_card.h"
#include "reports/content/section.h"

static constexpr int MAX_FINDINGS = 3;
#define INDENT "   "

typedef struct {
    const NotifySettings *settings;
    Session *writer; /* writes the mail log outside the read snapshot; NULL for a preview */
    int mail_count, rejected_count;
    int suppressed_counts[SUPPRESSION_COUNT];
    int finding_user_count; /* the users who have a certain finding */
    /* The users whose findings all weigh less than `min_weight`, and the largest such weight. */
    int below_threshold_count;
    double max_weight_below_threshold;
} NotifyContext;

static void *fetch_certain_examples(const ReportContext *report, const QuerySpec *spec,
                                    GError **error)
{
    return findings_fetch_examples(spec, report->each, true, error);
}

static const ReportQuery examples_query = { .fetch = fetch_certain_examples };

/* Appends `label` and the text, whose later lines are indented by the width of `label`. */
G_GNUC_PRINTF(3, 4)
static void append_paragraph(GString *body, const char *label, const char *format, ...)
{
    DECLARE_FORMATTED(text, format);
    g_autofree char *escaped = text_escape_for_terminal(text);

    text_append_wrapped(g_string_append(body, label), escaped, strlen(label), MAIL_WIDTH);
    g_string_append(body, "\n\n");
}

/* A URL has a line of its own, so that it is never wrapped. */
static void append_portal_link(GString *body, const Mailer *mailer, const char *indent,
                               const char *collection, const char *name)
{
    g_autofree char *url = mailer_format_portal_url(mailer, collection, name);

    if (url)
        g_string_append_printf(body, "%s%s\n\n", indent, url);
}

static void append_finding(GString *body, const Mailer *mailer, ResultRow example)
{
    const FindingRule *rule = rule_find_by_code(result_row_get_text(example, "code"));
    const ImpactMetric *metric = finding_get_impact_metric(example);
    const char *sbatch = result_row_get_text(example, "sbatch");
    const double job_count = result_row_get_number(example, "jobs");
    g_autofree char *number = g_strdup_printf("%d. ", example.index + 1);
    g_autofree char *description = finding_describe_example(example);

    append_paragraph(
        body, number, "%s: %s, %s %s.", rule->title, format_plural((int64_t)job_count, "job").text,
        text_format_amount(result_row_get_number(example, metric->column)).text, metric->label);
    append_paragraph(body, INDENT, "%s %s", job_count > 1 ? "For example, job" : "Job",
                     description);
    append_portal_link(body, mailer, INDENT "  ", "jobs", result_row_get_text(example, "job_id"));
    append_paragraph(body, INDENT, "%s%s", rule->fix,
                     sbatch ? " This fits every recorded run of that job:" : "");
    if (sbatch) {
        g_autofree char *line = rule_format_sbatch_line(sbatch);
        g_autofree char *escaped = text_escape_for_terminal(line);

        g_string_append_printf(body, INDENT "  %s\n\n", escaped);
    }
}

/* Returns `user` as a shell word. */
static char *quote_user(const char *user)
{
    g_autofree char *escaped = text_escape_for_terminal(user);

    return mail_is_address(user) && !strchr(user, '\'') ? g_strdup(user) : g_shell_quote(escaped);
}

/* Returns the mail to `context->subject` about the first `finding_count` rows of `examples`. */
static char *format_body(const ReportContext *context, const ResultTable *examples,
                         int finding_count, const Mailer *mailer)
{
    GTimeZone *zone = context->spec->session->zone;
    const Period period = report_context_get_available_period(context, PERIOD_CURRENT);
    const PeriodUnit unit = period_get_unit(context->spec->period, zone);
    const FormatBuffer first_date = format_day(day_from_time(zone, period.since));
    const int64_t last_day = day_from_time(zone, period.until - 1);
    const FormatBuffer name = text_format_calendar_name(context->spec->period, zone, false);
    g_autofree char *period_text =
        unit != PERIOD_UNIT_NONE
            ? g_strconcat("in ", name.text, NULL)
            : g_strdup_printf("from %s to %s", first_date.text, format_day(last_day).text);
    g_autofree char *quoted_user = quote_user(context->subject);
    g_autoptr(GString) body = g_string_new(NULL);

    append_paragraph(
        body, "",
        "Slurm's records of your jobs %s suggest %s. Jobs that request only what they use tend to "
        "start sooner, and leave more capacity for others.",
        period_text, finding_count > 1 ? "a few changes" : "a change");
    for (int row = 0; row < finding_count; row++)
        append_finding(body, mailer, (ResultRow){ examples, row });
    append_paragraph(
        body, "", "This is based only on accounting data, which cannot show your reasons.%s",
        mailer->from ? " If it looks wrong, or you would like help, please reply." : "");
    append_paragraph(body, "", "To see all your findings:");
    append_portal_link(body, mailer, "  ", "users", context->subject);
    g_string_append_printf(body, "  sreport-eff findings --user %s", quoted_user);
    if (unit != PERIOD_UNIT_NONE)
        g_string_append_printf(body, " %s %s", period_unit_get_option(unit),
                               period_format_calendar_value(context->spec->period, zone).text);
    else
        g_string_append_printf(body, " -S %s -E %s", first_date.text,
                               format_day(last_day + 1).text);
    return mailer_format_for_user(mailer, context->subject, body->str);
}

/* Succeeds if sendmail rejects the address, so that the remaining mails are still sent. */
static bool send_logged_mail(NotifyContext *context, const MailMessage *message, int64_t log_id,
                             GError **error)
{
    g_autoptr(GError) cause = NULL;
    const MailStatus status = mail_send(&context->settings->mailer, message, &cause);

    if (status != MAIL_UNCONFIRMED &&
        !mail_log_set_result(context->writer, log_id, status == MAIL_ACCEPTED, error))
        return false;
    if (status == MAIL_ACCEPTED)
        context->settings->print_mail(message);
    else if (status == MAIL_REJECTED)
        log_notice("No mail for %s: %s", *message->recipients, cause->message);
    else
        return fail(error, "%s", cause->message);
    context->mail_count += status == MAIL_ACCEPTED;
    context->rejected_count += status == MAIL_REJECTED;
    return true;
}

/* Sets `codes` to those of the first rows of `findings` that reach the threshold, and returns their
 * count. */
static int select_findings(NotifyContext *context, const ResultTable *findings, const char **codes)
{
    int count = 0;

    for (; count < MAX_FINDINGS &&
           result_table_get_number(findings, count, "weight") >= context->settings->min_weight;
         count++)
        codes[count] = result_table_get_text(findings, count, "code");
    context->finding_user_count += findings->row_count > 0;
    if (findings->row_count && !count) {
        context->below_threshold_count++;
        context->max_weight_below_threshold = fmax(context->max_weight_below_threshold,
                                                   result_table_get_number(findings, 0, "weight"));
    }
    return count;
}

static bool notify_user(NotifyContext *context, const ReportContext *report, GError **error)
{
    const NotifySettings *settings = context->settings;
    g_autoptr(ResultTable) findings = report_context_get_table(report, &examples_query);
    const char *codes[MAX_FINDINGS + 1] = {};
    const int count = select_findings(context, findings, codes);
    g_autofree char *address =
        count ? mailer_get_address(&settings->mailer, report->subject) : NULL;
    const MailLogEntry entry = { report->subject, address,
                                 report_context_get_available_period(report, PERIOD_CURRENT), codes,
                                 settings->quiet_days };
    int64_t log_id = UNKNOWN;
    MailSuppression suppression;

    if (!address)
        return true;
    if (context->writer
            ? !mail_log_claim(context->writer, &entry, &suppression, &log_id, error)
            : !mail_log_check_suppressed(report->spec->session, &entry, &suppression, error))
        return false;
    context->suppressed_counts[suppression]++;
    if (suppression != SUPPRESSION_NONE)
        return true;

    g_autofree char *body = format_body(report, findings, count, &settings->mailer);
    const MailMessage message = { (char *[]){ address, NULL },
                                  count > 1 ? "Suggestions for your Slurm jobs"
                                            : "A suggestion for your Slurm jobs",
                                  body, NULL };
    if (context->writer)
        return send_logged_mail(context, &message, log_id, error);
    settings->print_mail(&message);
    context->mail_count++;
    return true;
}

static void log_skipped_users(const NotifyContext *context)
{
    const NotifySettings *settings = context->settings;
    const int *suppressed_counts = context->suppressed_counts;

    if (suppressed_counts[SUPPRESSION_SAME_PERIOD])
        log_notice("Skipped %s already mailed about the same period.",
                   format_plural(suppressed_counts[SUPPRESSION_SAME_PERIOD], "user").text);
    if (suppressed_counts[SUPPRESSION_QUIET_DAYS])
        log_notice("Skipped %s mailed within --quiet-days %d.",
                   format_plural(suppressed_counts[SUPPRESSION_QUIET_DAYS], "user").text,
                   settings->quiet_days);
    /* The weight is rounded down, so that it selects the finding as a value of --min-stake. */
    if (context->below_threshold_count && !context->mail_count)
        log_notice(
            "Skipped %s with no finding that reaches --min-stake %.15g; the largest weight is %.15g CPU hours.",
            format_plural(context->below_threshold_count, "user").text, settings->min_weight,
            floor(context->max_weight_below_threshold * 10) / 10);
}

/* Logs why the matching jobs of `user_count` users have no certain finding. */
static bool log_absent_findings(const QuerySpec *spec, unsigned user_count, GError **error)
{
    if (!user_count) {
        log_notice("No user's jobs match the filters in this period.");
        return true;
    }

    g_autoptr(ResultTable) suspected = findings_fetch_examples(spec, "user", false, error);
    if (suspected && suspected->row_count)
        log_notice(
            "The findings are only suspected, and such findings are never mailed; `sreport-eff findings` lists them.");
    else if (suspected)
        log_notice(
            "No matching job has a finding. A job must exceed thresholds such as min-elapsed and min-cpu-hours, which `sreport-eff db --help` lists.");
    return suspected != NULL;
}

static bool notify_subjects(NotifyContext *context, ReportContext *report, GError **error)
{
    g_auto(GStrv) users = report_context_fetch_subjects(report, error);

    if (!users ||
        !report_context_run_queries(report, (const ReportQuery *[]){ &examples_query }, 1, error))
        return false;
    for (char **user = users; *user; user++) {
        report->subject = *user;
        if (!notify_user(context, report, error))
            return false;
    }
    log_notice("%s %s.%s", context->writer ? "Sent" : "Would send",
               format_plural(context->mail_count, "mail").text,
               !context->writer && context->mail_count ? " Nothing was sent: add --send." : "");
    log_skipped_users(context);
    if (!context->finding_user_count &&
        !log_absent_findings(report->spec, g_strv_length(users), error))
        return false;
    return !context->rejected_count || fail(error, "sendmail rejected %s; the next run retries",
                                            format_plural(context->rejected_count, "mail").text);
}

bool notify_users(const NotifySettings *settings, QuerySpec *spec,
                  ConnectionOptions *connection_options, bool *is_empty, GError **error)
{
    g_autoptr(Session) writer =
        settings->sends ? session_open(connection_options, ACCESS_WRITE, error) : NULL;
    g_autofree char *pruning_warning = query_spec_describe_pruning(spec, spec->period.since);
    g_auto(ReportContext) report = {};

    if (settings->sends && (!writer || !session_commit(writer, error)))
        return false;
    /* A mail names its period, which must not include a time whose jobs were pruned. */
    if (pruning_warning) {
        log_notice("%s", pruning_warning);
        spec->period.since = MIN(query_spec_get_pruned_time(spec), spec->period.until);
    }
    report_context_init(&report, spec, "user");

    const Period available = report_context_get_available_period(&report, PERIOD_CURRENT);
    *is_empty = available.since >= available.until && spec->period.since < spec->period.until;
    return available.since >= available.until ||
           notify_subjects(&(NotifyContext){ settings, .writer = writer }, &report, error);
}
