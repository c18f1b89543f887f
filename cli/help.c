#include "cli/help.h"

static constexpr int TERM_WIDTH = 27;
static constexpr int LINE_WIDTH = 100;

const Parameter help_parameter = { .name = "help", .short_name = 'h', .help = "Show this help" };

static void help_list_free(void *data)
{
    HelpList *list = data;

    g_ptr_array_unref(list->terms);
    g_ptr_array_unref(list->descriptions);
    g_free(list);
}

void help_start_list(CommandHelp *help, HelpListKind kind, const char *title)
{
    HelpList *list = g_new(HelpList, 1);

    *list = (HelpList){ kind, title, g_ptr_array_new_null_terminated(1, g_free, true),
                        g_ptr_array_new_with_free_func(g_free) };
    g_ptr_array_add(help->lists, list);
}

void help_add_entry(CommandHelp *help, const char *term, const char *description)
{
    const HelpList *list = help->lists->pdata[help->lists->len - 1];

    g_ptr_array_add(list->terms, g_strdup(term));
    g_ptr_array_add(list->descriptions, g_strdup(description));
}

void help_add_columns(CommandHelp *help, const char *title, const GPtrArray *columns)
{
    help_start_list(help, HELP_COLUMNS,
                    title ? title : "Columns (CSV and JSON have all unless -o is given)");
    for (unsigned i = 0; i < columns->len; i++) {
        const ColumnDefinition *column = columns->pdata[i];

        help_add_entry(help, column->name, column->comment);
    }
}

bool help_list_shows_descriptions(const HelpList *list)
{
    return list->kind != HELP_DIMENSIONS && list->kind != HELP_COLUMNS;
}

static void add_parameter(CommandHelp *help, const Parameter *parameter)
{
    g_autoptr(GString) term = g_string_new(NULL);

    if (parameter->short_name)
        g_string_printf(term, "-%c, ", parameter->short_name);
    g_string_append_printf(term, "--%s", parameter->name);
    if (parameter->value_name)
        g_string_append_printf(term, "=%s", parameter->value_name);
    help_add_entry(help, term->str, parameter->help);
}

static int compare_list_kinds(const void *first, const void *second)
{
    return (int)(*(HelpList *const *)first)->kind - (int)(*(HelpList *const *)second)->kind;
}

CommandHelp *help_new(const Command *command, const char *name)
{
    CommandHelp *help = g_new(CommandHelp, 1);

    *help = (CommandHelp){ command,
                           g_strchomp(g_strdup_printf("sreport-eff%s%s [OPTION...] %s",
                                                      name ? " " : "", name ? name : "",
                                                      command->operands ? command->operands : "")),
                           g_ptr_array_new_with_free_func(help_list_free) };
    for (const ParameterGroup *group = command->groups; group->parameters; group++) {
        if (group->title)
            help_start_list(help, HELP_OPTIONS, group->title);
        for (const Parameter *parameter = group->parameters; parameter->name; parameter++)
            add_parameter(help, parameter);
    }
    help_start_list(help, HELP_OPTIONS, "Help");
    add_parameter(help, &help_parameter);
    if (command->add_help_lists)
        command->add_help_lists(help);
    g_ptr_array_sort(help->lists, compare_list_kinds);
    return help;
}

void help_free(CommandHelp *help)
{
    g_free(help->usage);
    g_ptr_array_unref(help->lists);
    g_free(help);
}

/* Prints `term`, then `text` from column `indent`: on the same line if `term` is short enough. */
static void print_entry(const char *term, int indent, const char *text)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    if (*term && (int)strlen(term) + 3 > indent)
        g_string_printf(lines, "  %s\n%*s", term, indent, "");
    else
        g_string_printf(lines, "  %-*s", indent - 2, term);
    text_append_wrapped(lines, text, (size_t)indent, LINE_WIDTH);
    puts(lines->str);
}

void help_print(const CommandHelp *help)
{
    const Command *command = help->command;
    const char *notes = command->notes;

    printf("Usage:\n  %s\n\n%s\n", help->usage, command->description);
    for (unsigned i = 0; i < help->lists->len; i++) {
        const HelpList *list = help->lists->pdata[i];
        g_autofree char *names = g_strjoinv(" ", (char **)list->terms->pdata);

        printf("\n%s:\n", list->title);
        if (!help_list_shows_descriptions(list)) {
            print_entry("", 2, names);
            continue;
        }
        for (unsigned entry = 0; entry < list->terms->len; entry++)
            print_entry(list->terms->pdata[entry], TERM_WIDTH, list->descriptions->pdata[entry]);
    }
    if (notes)
        printf("\n%s\n", notes);
}

void help_print_columns(const Projection *projection)
{
    for (unsigned i = 0; i < projection->available->len; i++) {
        const ColumnDefinition *column = projection->available->pdata[i];
        g_autoptr(GString) text = g_string_new(NULL);

        g_string_printf(text, "%-*s", TERM_WIDTH - 1, column->name);
        text_append_wrapped(text, column->comment, TERM_WIDTH - 1, LINE_WIDTH - 4);
        puts(text->str);
    }
}
