/* Recommended #SBATCH lines for the recurring jobs of a user or an account. */
#include "reports/content/advice.h"

#include "query/advice/advice.h"
#include "reports/content/advice_config.h"
#include "reports/content/section.h"

static constexpr int MAX_CARDS = 6;

/* Returns the lines to copy to a job script or to an engine's configuration. The caller frees them.
 */
static char *format_code(const Advice *advice)
{
    if (advice->workflow.engine) {
        char *config = advice_config_format(&advice, 1);

        return config ? config : advice_config_describe(&advice->workflow);
    }

    g_auto(GStrv) options = g_strsplit(advice->options, " ", -1);
    GString *lines = g_string_new(NULL);

    for (char **option = options; *option; option++)
        g_string_append_printf(lines, "#SBATCH %s\n", *option);
    if (advice->removed_options)
        g_string_append_printf(lines, "# Remove, if present: %s\n", advice->removed_options);
    return g_string_free(lines, false);
}

void advice_add_card(Document *document, const Advice *advice, bool with_user)
{
    const char *subject = advice_config_get_subject(advice);
    g_autofree char *code = format_code(advice);
    g_autofree char *saving = savings_describe(&advice->savings);
    g_autofree char *backtest = backtest_describe(&advice->backtest);
    g_autoptr(GString) text = g_string_new(format_plural(advice->run_count, "run").text);
    g_autoptr(GString) reasons = g_string_new(NULL);

    if (advice->workflow.engine) {
        const EngineTerms *terms = advice_config_get_terms(advice->workflow.engine);

        g_string_append_printf(text, " of this %s %s", terms->name, terms->rule_term);
    }
    if (with_user && advice->username)
        g_string_append_printf(text, " %s %s", advice->workflow.engine ? "by" : "of",
                               advice->username);
    if (advice->last_job_id)
        g_string_append_printf(text, ", most recently job %s", advice->last_job_id);
    g_string_append_printf(text, ". %s%s%s%s", *saving ? "It would have saved " : "", saving,
                           *saving ? ". " : "", backtest);
    for (AdviceTopic topic = 0; topic < TOPIC_COUNT; topic++)
        if (advice->reasons[topic] && advice_suggests_change(advice, topic))
            g_string_append_printf(reasons, "%s%s", reasons->len ? " " : "",
                                   advice->reasons[topic]);
    document_add_card(document,
                      (Card){ .title = subject ? subject : "Unnamed jobs",
                              .tag = advice->partition,
                              .text = text->str,
                              .fix = reasons->str,
                              .code = code,
                              .link = { .column = "job_id", .value = advice->last_job_id } });
}

/* clang-format off */
static const OutputColumn columns[] = {
    { "username", "", .unit = UNIT_TEXT }, { "job_name", "", .unit = UNIT_TEXT },
    { "runs", "", .unit = UNIT_COUNT }, { "cpu_hours_saved", "", .unit = UNIT_AMOUNT },
    { "mem_gib_hours_saved", "", .unit = UNIT_AMOUNT }, { "runs_tried", "", .unit = UNIT_COUNT },
    { "runs_killed", "", .unit = UNIT_COUNT }, { "options", "", .unit = UNIT_TEXT },
    { "gpu_hours_saved", "", .unit = UNIT_AMOUNT },
};
/* clang-format on */

static bool is_by_account(const ReportContext *context)
{
    return g_strcmp0(context->each, "account") == 0;
}

static void *fetch_advice(const ReportContext *context, const QuerySpec *spec, GError **error)
{
    return advice_fetch(spec, is_by_account(context), error);
}

/* Advice is for a job of a given name, which its lines and reasons may quote. */
static bool may_name_jobs(const ReportContext *context)
{
    return !context->is_anonymous;
}

static const ReportQuery advice_query = { .is_slow = true,
                                          .is_needed = may_name_jobs,
                                          .fetch = fetch_advice,
                                          .free_result = (GDestroyNotify)advice_list_free };

static void add_advice(Document *document, const ReportContext *context)
{
    const char *account = is_by_account(context) ? context->subject : NULL;
    const char *user = report_context_get_sole_value(context, FILTER_USER);
    const AdviceList *list = report_context_get_result(context, &advice_query);
    g_autoptr(ResultTable) table = result_table_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; list && i < list->entries->len; i++) {
        const Advice *advice = list->entries->pdata[i];

        if (!advice->options || g_strcmp0(advice->account, account) != 0 ||
            (user && g_strcmp0(advice->username, user) != 0))
            continue;
        if (!table->row_count) {
            section_add_job_heading(document, context, BLOCK_SECTION, "Advice for recurring jobs");
            document_add_text(
                document, BLOCK_PARAGRAPH,
                "Computed from each job's runs in the period, and checked against all its other "
                "runs. A # in a name stands for the part that varies.");
        }
        if (table->row_count < MAX_CARDS)
            advice_add_card(document, advice, !user);
        result_table_add_row(
            table,
            (const char *[]){
                advice->username, advice_config_get_subject(advice),
                result_table_format_number(table, (double)advice->run_count),
                result_table_format_number(table, advice->savings.cpu_hours),
                result_table_format_number(table, advice->savings.mem_gib_hours),
                result_table_format_number(table, (double)advice->backtest.all.tried),
                result_table_format_number(table, (double)advice->backtest.all.killed),
                advice->options, result_table_format_number(table, advice->savings.gpu_hours) });
    }
    if (table->row_count > MAX_CARDS)
        document_add_text(document, BLOCK_NOTE, "The command “sreport-eff advise” has %d more.",
                          table->row_count - MAX_CARDS);
    if (table->row_count)
        document_add_table(document, "advice", "Advice", table, NULL, 0);
}

const ReportSection advice_section = { add_advice, { &advice_query } };
