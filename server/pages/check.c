/* The form of `check`. A script is posted, as a URL would put it in logs. */
#include "ingest/slurm/script_check.h"
#include "reports/content/check_page.h"
#include "server/pages/definitions.h"

static const char example_script[] =
    "#!/bin/bash\n#SBATCH --ntasks=64\n#SBATCH --mem=200G\n#SBATCH --time=12:00:00\nsrun ./simulate";

static void add_form(const PageContext *context)
{
    const GArray *clusters = context->session->prunings;
    Form *form = portal_page_add_form(context->page, context->definition->path, "Check", true);

    form_add_input(form,
                   (FormInput){ INPUT_TEXTAREA, "script", "Batch script",
                                url_get(context->url, "script"), .placeholder = example_script });
    form_add_input(form,
                   (FormInput){ INPUT_TEXT, "options", "sbatch options",
                                url_get(context->url, "options"), .placeholder = "--nodes=2" });
    if (clusters->len > 1) {
        form_add_input(form, (FormInput){ INPUT_SELECT, "cluster", "Cluster",
                                          .value = url_get(context->url, "cluster") });
        for (unsigned i = 0; i < clusters->len; i++) {
            const char *name = g_array_index(clusters, PruningTimes, i).cluster;

            form_add_option(form, name, name);
        }
    }
    form_add_input(form, (FormInput){ INPUT_SELECT, DOWNLOAD_PARAMETER, .label = "Result" });
    form_add_option(form, "", "on this page");
    form_add_option(form, "pdf", "as PDF");
    form_add_option(form, "csv", "as CSV");
}

static GStrv split_options(const char *text, GError **error)
{
    g_autoptr(GError) shell_error = NULL;
    GStrv options;

    if (!text[strspn(text, " \t")])
        return g_new0(char *, 1);
    if (g_shell_parse_argv(text, NULL, &options, &shell_error))
        return options;
    return fail_null(error, ERROR_INVALID_ARGUMENT, "options \"%s\": %s", text,
                     shell_error->message);
}

/* No timeout applies to a prediction, whose time grows faster than the size of its options. */
static bool check_option_size(const char *script, const char *options, GError **error)
{
    size_t size = strlen(options);

    for (Span lines = span_from_string(script); lines.length;) {
        Span line = span_consume_field(&lines, '\n');

        if (span_consume_prefix(&line, "#SBATCH"))
            size += line.length;
    }
    return size <= MAX_SBATCH_OPTION_BYTES ||
           fail_with(error, ERROR_LIMIT_EXCEEDED,
                     "the sbatch options have %zu bytes, which exceeds the limit of %zu", size,
                     MAX_SBATCH_OPTION_BYTES);
}

/* The terminal aligns these lines as fields. As code, each gets a Copy button. */
static void convert_sbatch_fields_to_code(Document *document)
{
    for (unsigned i = 0; i < document->blocks->len; i++) {
        DocumentBlock *block = &g_array_index(document->blocks, DocumentBlock, i);

        if (block->kind == BLOCK_FIELD && g_str_has_prefix(block->field.text, "#SBATCH "))
            *block = (DocumentBlock){ BLOCK_CODE, .text = block->field.text };
    }
}

static void add_result(PageContext *context, const ScriptCheck *check)
{
    Document *document = context->page->document;
    const CheckedScript checked = { check->config, check->script, &check->prediction,
                                    context->page->viewer, check->depends_on_release };
    g_autoptr(ResultTable) placements = check_page_new_table();

    for (unsigned i = 0; i < check->notices->len; i++) {
        g_autofree char *notice = document_convert_backticks(check->notices->pdata[i]);

        document_add_text(document, BLOCK_PARAGRAPH, "%s", notice);
    }
    check_page_add_prediction(document, placements, &checked);
    convert_sbatch_fields_to_code(document);
    /* An architecture without jobs has no page. */
    context->page->build_url = NULL;
    if (context->is_csv_requested) {
        page_start_download(context, NULL, "csv", CONTENT_TYPE_CSV);
        result_table_write(placements, context->response->body, FORMAT_CSV, true,
                           placements->row_count);
    }
}

static bool compose_check(PageContext *context, GError **error)
{
    const char *script = url_get(context->url, "script");
    g_auto(ScriptCheck) check = {};

    add_form(context);
    if (!script) {
        document_add_text(context->page->document, BLOCK_PARAGRAPH,
                          "Paste a batch script to see what Slurm would allocate for it on each "
                          "architecture, and the findings that it would get. The script is neither "
                          "run nor stored. The command “sreport-eff check” does the same.");
        return true;
    }

    const char *option_text = url_get(context->url, "options") ?: "";
    if (!check_option_size(script, option_text, error))
        return false;

    g_auto(GStrv) options = split_options(option_text, error);
    check.script = g_string_new(script);
    /* A browser submits each line break as CRLF, which sbatch would refuse. */
    g_string_replace(check.script, "\r\n", "\n", 0);
    if (!options || !script_check_run(context->session, url_get(context->url, "cluster"), options,
                                      &check, error))
        return false;
    add_result(context, &check);
    return true;
}

const PageDefinition check_page = { "/check", "Check a script",
                                    .parameters = "script,options,cluster",
                                    .compose = compose_check };
