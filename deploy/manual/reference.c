#include "deploy/manual/reference.h"

#include "deploy/manual/markdown.h"
#include "query/billing/statement_column_help.h"
#include "query/spec/dimensions.h"
#include "schema/budget_columns.h"
#include "schema/settings.h"

static const char *get_section_name(const DocumentedCommand *entry)
{
    return entry->name ? entry->name : "sreport-eff";
}

static void append_commands(MarkdownPage *markdown, const char *)
{
    Page *page = &markdown->page;

    markdown_append_block(page, "This page has the `--help` of every command. An option that "
                                "commands share is described once, under\nthe first of them. "
                                "[Querying](commands.md) explains filters, periods and output.");
    for (const DocumentedCommand *entry = documented_commands; entry->command; entry++) {
        g_autoptr(CommandHelp) help = help_new(entry->command, entry->name);

        markdown->command_name = get_section_name(entry);
        markdown_append_block(page, "## %s", markdown->command_name);
        page_append_command(page, help);
    }
    markdown_append_block(page, "## Environment");
    page_append_environment(page);
    markdown_append_block(page, "## Exit status");
    page_append_exit_statuses(page);
}

static void append_column(Page *page, const char *name, const char *comment)
{
    markdown_append_row(page, "Column | Meaning", (const char *[]){ name, comment, NULL });
}

/* Appends a section with the column lists in the help of `entry`, if it has any. */
static void append_command_columns(Page *page, const DocumentedCommand *entry)
{
    g_autoptr(CommandHelp) help = help_new(entry->command, entry->name);
    bool has_heading = false;

    for (unsigned i = 0; i < help->lists->len; i++) {
        const HelpList *list = help->lists->pdata[i];

        if (list->kind != HELP_COLUMNS)
            continue;
        if (has_heading)
            markdown_append_block(page, "### %s", list->title);
        else
            markdown_append_block(page, "## %s", get_section_name(entry));
        has_heading = true;
        for (unsigned column = 0; column < list->terms->len; column++)
            append_column(page, list->terms->pdata[column], list->descriptions->pdata[column]);
    }
}

static void append_columns(MarkdownPage *markdown, const char *)
{
    /* The column sets that `-o help` describes and --help does not list. */
    static const struct {
        const char *title;
        const ColumnSet *columns;
    } other_sets[] = {
        { "Totals of steps", &step_total_columns },
        { "Totals of findings", &finding_total_columns },
        { "statement", &statement_column_help },
        { "budgets entries", &budget_entry_columns },
    };
    Page *page = &markdown->page;

    markdown_append_block(page, "`--by` takes the dimensions below, and `-o` and `--sort` take "
                                "the columns of their command.\n[Figures](figures.md) explains "
                                "how they are computed, and the [schema](schema.md) has the "
                                "columns\nof the SQL views.");
    markdown_append_block(page, "## Dimensions");
    for (const Dimension *dimension = dimension_table; dimension->name; dimension++)
        markdown_append_row(page, "Dimension | Column | Meaning",
                            (const char *[]){ dimension->name, dimension->column.name,
                                              dimension->column.comment, NULL });
    for (const DocumentedCommand *entry = documented_commands; entry->command; entry++)
        append_command_columns(page, entry);
    for (size_t i = 0; i < G_N_ELEMENTS(other_sets); i++) {
        const ColumnSet *columns = other_sets[i].columns;

        markdown_append_block(page, "## %s", other_sets[i].title);
        for (size_t column = 0; column < columns->count; column++)
            append_column(page, columns->items[column].name, columns->items[column].comment);
    }
}

static void append_setting(Page *page, const SettingDefinition *setting)
{
    markdown_append_row(page, "Setting | Default | Value | Effect",
                        (const char *[]){ setting->name,
                                          setting->default_value ? setting->default_value : "",
                                          setting->value_help, setting->help, NULL });
}

/* The help of a rule's threshold names the rule before a colon: "idle-gpu and unused-gpus: ...". */
static bool is_threshold_of_rule(const SettingDefinition *setting, const FindingRule *rule)
{
    g_autofree char *pattern = g_strdup_printf("^([^:]* )?%s( [^:]*)?:", rule->code);

    return g_regex_match_simple(pattern, setting->help, 0, 0);
}

static void append_findings(MarkdownPage *markdown, const char *)
{
    static const char *const resource_names[] = {
        [RECOVERABLE_NONE] = "none that accounting can quantify",
        [RECOVERABLE_CPU] = "CPU hours",
        [RECOVERABLE_GPU] = "GPU hours",
        [RECOVERABLE_MEMORY] = "GiB-hours of memory",
        [RECOVERABLE_NODE] = "node hours",
        [RECOVERABLE_TIME_LIMIT] = "CPU hours of unused time limit",
    };
    Page *page = &markdown->page;

    markdown_append_block(page, "A finding names one bad practice of one job. This page has the "
                                "fix and the thresholds of each.\n[Findings](findings.md) "
                                "explains how to list them and when each is reported.");
    for (const FindingRule *rule = rules; rule < rules + RULE_COUNT; rule++) {
        g_autofree char *title = markdown_escape_text(rule->title);
        g_autofree char *fix = markdown_escape_text(rule->fix);

        markdown_append_block(page, "## `%s`", rule->code);
        markdown_append_block(page, "%s ([conditions](findings.md#%s)). Recoverable: %s.", title,
                              rule->code, resource_names[rule->resource]);
        markdown_append_block(page, "**Fix:** %s", fix);
        for (size_t id = SETTING_FIRST_THRESHOLD; id < SETTING_COUNT; id++)
            if (is_threshold_of_rule(&settings[id], rule))
                append_setting(page, &settings[id]);
    }
}

static void append_settings(MarkdownPage *markdown, const char *example_config)
{
    Page *page = &markdown->page;

    markdown_append_block(page, "## Warehouse settings");
    markdown_append_block(page,
                          "These are stored in the warehouse, so all users share them. "
                          "`sreport-eff db set NAME VALUE` changes\none, and the value `\"\"` "
                          "restores its default. Settings other than prices apply to history at "
                          "once.");
    for (size_t id = 0; id < SETTING_COUNT; id++) {
        if (id == SETTING_EXEMPT_USERS)
            markdown_append_block(page, "## Settings of findings");
        append_setting(page, &settings[id]);
    }
    markdown_append_block(page, "## Configuration file");
    page_append_config(page, example_config);
}

bool reference_write_pages(const char *output_directory, const char *example_config, GError **error)
{
    static const struct {
        const char *file_name, *title;
        void (*append_content)(MarkdownPage *markdown, const char *example_config);
    } pages[] = {
        { "reference-commands.md", "Command reference", append_commands },
        { "reference-columns.md", "Column reference", append_columns },
        { "reference-findings.md", "Finding reference", append_findings },
        { "reference-settings.md", "Setting reference", append_settings },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        g_autoptr(MarkdownPage) markdown = markdown_page_new();
        g_autofree char *path = g_build_filename(output_directory, pages[i].file_name, NULL);

        markdown_append_block(&markdown->page, "# %s", pages[i].title);
        markdown_append_block(&markdown->page,
                              "<!-- Generated by deploy/manual/write-reference. Do not edit. -->");
        pages[i].append_content(markdown, example_config);
        if (!g_file_set_contents(path, markdown->page.text->str, -1, error))
            return false;
    }
    return true;
}
