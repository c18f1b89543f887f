/* Run by the build: generates the man pages, bash's completion and the Markdown reference. */
#include "cli/command_table.h"
#include "deploy/manual/page.h"
#include "deploy/manual/reference.h"
#include "deploy/manual/roff.h"

#include <errno.h>

/* Indexes in argv. */
enum {
    EXAMPLE_CONFIG_PATH = 1,
    COMPLETION_FUNCTIONS_PATH,
    PAGE_DIRECTORY,
    CONFIG_PAGE_PATH,
    COMPLETION_PATH,
    REFERENCE_DIRECTORY,
    ARGUMENT_COUNT
};

#define PAGE_NAME(name, ...) "sreport-eff-" #name,
static const char *const subcommand_pages[] = { COMMAND_TABLE(PAGE_NAME, PAGE_NAME, PAGE_NAME,
                                                              PAGE_NAME) NULL };
static const char *const main_page[] = { "sreport-eff", NULL };

static void append_option(GString *script, const Parameter *parameter)
{
    if (parameter->short_name)
        g_string_append_printf(script, "-%c ", parameter->short_name);
    g_string_append_printf(script, "--%s ", parameter->name);
}

static void append_options(GString *script, const char *variable, const Command *command,
                           bool with_flags)
{
    g_string_append_printf(script, "        %s=' ", variable);
    for (const ParameterGroup *group = command->groups; group->parameters; group++)
        for (const Parameter *parameter = group->parameters; parameter->name; parameter++)
            if (with_flags || parameter->type != PARAMETER_FLAG)
                append_option(script, parameter);
    if (with_flags)
        append_option(script, &help_parameter);
    g_string_append(script, "'\n");
}

/* Appends the first word of each term in the lists of `kind`. */
static void append_terms(GString *script, const char *variable, const CommandHelp *help,
                         HelpListKind kind)
{
    g_string_append_printf(script, "        %s=' ", variable);
    for (unsigned i = 0; i < help->lists->len; i++) {
        const HelpList *list = help->lists->pdata[i];

        for (char **term = (char **)list->terms->pdata; list->kind == kind && *term; term++)
            g_string_append_printf(script, "%.*s ", (int)strcspn(*term, " "), *term);
    }
    g_string_append(script, "'\n");
}

/* Appends the branch of a `case` statement that sets the word lists of completion.bash for the
 * subcommand `name`, which is "" for the default command. */
static void append_completion_case(GString *script, const char *name, const CommandHelp *help)
{
    g_string_append_printf(script, "    '%s')\n", name);
    append_options(script, "options", help->command, true);
    append_options(script, "with_values", help->command, false);
    append_terms(script, "subcommands", help, HELP_SUBCOMMANDS);
    append_terms(script, "terms", help, HELP_TERMS);
    append_terms(script, "dimensions", help, HELP_DIMENSIONS);
    append_terms(script, "columns", help, HELP_COLUMNS);
    g_string_append(script, "        ;;\n");
}

static bool create_directory(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0755) == 0 ||
           fail(error, "cannot create %s: %s", path, g_strerror(errno));
}

/* Writes the man pages to `page_directory`, and appends each command's words to `completion`. */
static bool write_command_pages(const char *page_directory, GString *completion, GError **error)
{
    g_string_append(completion, "\n_sreport_eff_words() {\n    case $1 in\n");
    for (const DocumentedCommand *entry = documented_commands; entry->command; entry++) {
        const char *name = entry->name;
        g_autoptr(CommandHelp) help = help_new(entry->command, name);
        g_autofree char *page_name = g_strjoin("-", "sreport-eff", name, NULL);
        g_autofree char *path = g_strdup_printf("%s/%s.1", page_directory, page_name);
        g_autofree char *page = roff_format_command_page(help, page_name, entry->purpose, !name,
                                                         name ? main_page : subcommand_pages);

        if (!g_file_set_contents(path, page, -1, error))
            return false;
        append_completion_case(completion, name ? name : "", help);
    }
    g_string_append(completion, "    esac\n}\n");
    return true;
}

static bool write_manual(char **argv, GError **error)
{
    g_autofree char *example = NULL;
    g_autofree char *functions = NULL;

    if (!g_file_get_contents(argv[EXAMPLE_CONFIG_PATH], &example, NULL, error) ||
        !g_file_get_contents(argv[COMPLETION_FUNCTIONS_PATH], &functions, NULL, error) ||
        !page_check_config_keys(example, error))
        return false;

    g_autoptr(GString) completion = g_string_new(functions);
    g_autofree char *config_page = roff_format_config_page(example);
    return g_file_set_contents(argv[CONFIG_PAGE_PATH], config_page, -1, error) &&
           create_directory(argv[PAGE_DIRECTORY], error) &&
           write_command_pages(argv[PAGE_DIRECTORY], completion, error) &&
           g_file_set_contents(argv[COMPLETION_PATH], completion->str, -1, error) &&
           create_directory(argv[REFERENCE_DIRECTORY], error) &&
           reference_write_pages(argv[REFERENCE_DIRECTORY], example, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (argc != ARGUMENT_COUNT) {
        console_write_message("See deploy/manual/meson.build for the arguments.");
        return STATUS_USAGE;
    }
    return write_manual(argv, &error) ? STATUS_SUCCESS : (int)console_report_error(error);
}
