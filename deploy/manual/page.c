#include "deploy/manual/page.h"

#include "base/config.h"
#include "cli/command_table.h"

#define COMMAND_ROW(name, operands, purpose) { &name##_command, #name, purpose },
const DocumentedCommand documented_commands[] = {
    { &summary_command, NULL, "Efficiency and waste of a Slurm cluster" },
    COMMAND_TABLE(COMMAND_ROW, COMMAND_ROW, COMMAND_ROW, COMMAND_ROW){},
};

/* In `text`, a blank line ends a paragraph, and an indented line is an example. */
static void append_paragraphs(Page *page, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++) {
        if (**line == ' ') {
            page->format->append_example(page, *line + strspn(*line, " "));
        } else if (**line) {
            g_autoptr(GString) paragraph = g_string_new(*line);

            while (line[1] && *line[1] && *line[1] != ' ')
                g_string_append_printf(paragraph, " %s", *++line);
            page->format->append_paragraph(page, paragraph->str);
        }
    }
}

/* Appends the lists whose kind is from `first_kind` to `last_kind`. */
static void append_lists(Page *page, const CommandHelp *help, HelpListKind first_kind,
                         HelpListKind last_kind)
{
    for (unsigned i = 0; i < help->lists->len; i++) {
        const HelpList *list = help->lists->pdata[i];

        if (list->kind >= first_kind && list->kind <= last_kind)
            page->format->append_list(page, list);
    }
}

void page_append_command(Page *page, const CommandHelp *help)
{
    const PageFormat *format = page->format;
    const HelpList *last_list = help->lists->pdata[help->lists->len - 1];
    const char *notes = help->command->notes;

    format->append_section(page, "SYNOPSIS");
    format->append_synopsis(page, help->usage);
    format->append_section(page, "DESCRIPTION");
    append_paragraphs(page, help->command->description);
    append_lists(page, help, HELP_SUBCOMMANDS, HELP_SUBCOMMANDS);
    format->append_section(page, "OPTIONS");
    append_lists(page, help, HELP_OPTIONS, HELP_OPTIONS);
    if (notes || last_list->kind > HELP_OPTIONS)
        format->append_section(page, "NOTES");
    append_lists(page, help, HELP_TERMS, HELP_COLUMNS);
    append_paragraphs(page, notes ? notes : "");
}

void page_append_environment(Page *page)
{
    page->format->append_entry(page, "SREPORT_EFF_DB, SREPORT_EFF_DATA_DIR",
                               "As --db and --data-dir. They override " SYSTEM_CONFIG ".");
    page->format->append_entry(
        page, "SREPORT_EFF_LOCK_TIMEOUT",
        "Seconds that an upgrade, grant or restore waits for readers (default: 30).");
    page->format->append_entry(page, "NO_COLOR", "Turns colour off.");
}

void page_append_exit_statuses(Page *page)
{
    page->format->append_entry(page, "0", "Success, even if no job matched.");
    page->format->append_entry(page, "1", "Failure, or `job ID` found no such job.");
    page->format->append_entry(page, "2", "Invalid usage.");
    page->format->append_entry(page, "3", "Loaded, with rejected rows.");
    page->format->append_entry(page, "4", "check, verify or doctor found a problem.");
}

/* A paragraph of the example is a [group], or lines of "# text" and perhaps "#key = value". */
static void append_config_paragraph(Page *page, const char *paragraph)
{
    g_auto(GStrv) lines = g_strsplit(paragraph, "\n", -1);
    const char *last_line = lines[g_strv_length(lines) - 1];
    g_autoptr(GString) comment = g_string_new(NULL);

    for (char **line = lines; *line && g_str_has_prefix(*line, "# "); line++)
        g_string_append_printf(comment, "%s%s", comment->len ? " " : "", *line + 2);
    if (*last_line == '[')
        page->format->append_subsection(page, last_line);
    else if (g_str_has_prefix(last_line, "# "))
        page->format->append_paragraph(page, comment->str);
    else
        page->format->append_entry(page, last_line + 1, comment->str);
}

void page_append_config(Page *page, const char *example)
{
    g_autofree char *text = g_strstrip(g_strdup(example));
    g_auto(GStrv) paragraphs = g_strsplit(text, "\n\n", -1);

    page->format->append_section(page, "SYNOPSIS");
    page->format->append_synopsis(page, SYSTEM_CONFIG);
    page->format->append_section(page, "DESCRIPTION");
    page->format->append_paragraph(
        page, "Lines of key = value under a [group], and comments that start with #. An unknown "
              "key is an error. The values below are examples.");
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        append_config_paragraph(page, *paragraph);
}

bool page_check_config_keys(const char *example, GError **error)
{
    for (const char *const *key = config_keys; *key; key++) {
        g_autofree char *line = g_strdup_printf("\n#%s = ", strchr(*key, ' ') + 1);

        if (!strstr(example, line))
            return fail(error, "deploy/sreport-eff.conf does not describe %s", *key);
    }
    return true;
}
