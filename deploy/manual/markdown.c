#include "deploy/manual/markdown.h"

#include "base/rules.h"

#define CODE_FENCE "```\n"

char *markdown_escape_text(const char *text)
{
    GString *escaped = g_string_new(*text == '#' ? "\\" : "");
    bool is_code = false;

    for (; *text; text++) {
        if (*text == '`')
            is_code = !is_code;
        else if (!is_code && strchr("\\*<[~", *text))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *text);
    }
    return g_string_free(escaped, false);
}

void markdown_append_block(Page *page, const char *format, ...)
{
    va_list arguments;

    if (page->text->len)
        g_string_append_c(page->text, '\n');
    va_start(arguments, format);
    g_string_append_vprintf(page->text, format, arguments);
    va_end(arguments);
    g_string_append_c(page->text, '\n');
}

void markdown_append_row(Page *page, const char *header, const char *const *cells)
{
    if (!g_str_has_suffix(page->text->str, " |\n")) {
        markdown_append_block(page, "| %s |", header);
        for (const char *const *cell = cells; *cell; cell++)
            g_string_append(page->text, "|---");
        g_string_append(page->text, "|\n");
    }
    for (const char *const *cell = cells; *cell; cell++) {
        g_autofree char *markup =
            cell == cells ? g_strdup_printf("`%s`", *cell) : markdown_escape_text(*cell);
        g_autoptr(GString) text = g_string_new(markup);

        g_string_replace(text, "|", "\\|", 0);
        g_string_append_printf(page->text, "| %s ", text->str);
    }
    g_string_append(page->text, "|\n");
}

/* A command is one section of the Markdown page, without the headings of a man page. */
static void skip_section(Page *, const char *)
{
}

static void append_subsection(Page *page, const char *title)
{
    markdown_append_block(page, "### `%s`", title);
}

static void append_synopsis(Page *page, const char *synopsis)
{
    markdown_append_block(page, "`%s`", synopsis);
}

static void append_paragraph(Page *page, const char *text)
{
    g_autofree char *escaped = markdown_escape_text(text);

    markdown_append_block(page, "%s", escaped);
}

/* Consecutive lines share one code block. */
static void append_example(Page *page, const char *line)
{
    if (g_str_has_suffix(page->text->str, CODE_FENCE))
        g_string_truncate(page->text, page->text->len - strlen(CODE_FENCE));
    else
        markdown_append_block(page, "```text");
    g_string_append_printf(page->text, "%s\n" CODE_FENCE, line);
}

static void append_entry(Page *page, const char *term, const char *description)
{
    g_autofree char *name = g_strchomp(g_strdup(term));

    markdown_append_row(page, "Name | Description", (const char *[]){ name, description, NULL });
}

/* Returns the section that already describes `key`. If there is none, records the current section
 * for it and returns NULL. */
static const char *find_or_add_section(MarkdownPage *markdown, const char *key)
{
    const char *section = g_hash_table_lookup(markdown->option_sections, key);

    if (!section)
        g_hash_table_insert(markdown->option_sections, g_strdup(key),
                            (void *)markdown->command_name);
    return section;
}

/* Returns the text that identifies `count` options of `list`, from index `first`. */
static char *format_options_key(const HelpList *list, unsigned first, unsigned count)
{
    GString *key = g_string_new(NULL);

    for (unsigned i = first; i < first + count; i++)
        g_string_append_printf(key, "%s\n%s\n", (char *)list->terms->pdata[i],
                               (char *)list->descriptions->pdata[i]);
    return g_string_free(key, false);
}

/* Appends a row for each option of `list` that the page lacks, and links to the others. */
static void append_new_options(MarkdownPage *markdown, const HelpList *list)
{
    g_autoptr(GString) links = g_string_new(NULL);

    for (unsigned i = 0; i < list->terms->len; i++) {
        g_autofree char *key = format_options_key(list, i, 1);
        const char *section = find_or_add_section(markdown, key);
        const char *term = list->terms->pdata[i];

        if (section)
            g_string_append_printf(links, "%s[`%s`](#%s)", links->len ? ", " : "", term, section);
        else
            append_entry(&markdown->page, term, list->descriptions->pdata[i]);
    }
    if (links->len)
        markdown_append_block(&markdown->page, "Described above: %s.", links->str);
}

/* `title` is escaped. A list that an earlier command has too becomes a link to that command. */
static void append_options(MarkdownPage *markdown, const HelpList *list, const char *title)
{
    g_autofree char *options = format_options_key(list, 0, list->terms->len);
    /* The prefix distinguishes a list of one option from that option. */
    g_autofree char *key = g_strconcat("list\n", options, NULL);
    const char *section = find_or_add_section(markdown, key);

    if (section) {
        markdown_append_block(&markdown->page, "**%s:** as for [`%s`](#%s).", title, section,
                              section);
    } else {
        markdown_append_block(&markdown->page, "**%s:**", title);
        append_new_options(markdown, list);
    }
}

static void append_list(Page *page, const HelpList *list)
{
    MarkdownPage *markdown = (MarkdownPage *)page;
    g_autofree char *title = markdown_escape_text(list->title);
    g_autofree char *names = g_strjoinv("`, `", (char **)list->terms->pdata);

    switch (list->kind) {
    case HELP_SUBCOMMANDS:
        markdown_append_block(page, "**%s:**", title);
        for (unsigned i = 0; i < list->terms->len; i++)
            append_entry(page, list->terms->pdata[i], list->descriptions->pdata[i]);
        break;
    case HELP_OPTIONS:
        append_options(markdown, list, title);
        break;
    case HELP_TERMS:
        markdown_append_block(page, "**%s:** see the [reference](reference-%s.md).", title,
                              rule_find_by_code(*list->terms->pdata) ? "findings" : "settings");
        break;
    case HELP_DIMENSIONS:
        markdown_append_block(page, "**%s:** `%s`.", title, names);
        break;
    case HELP_COLUMNS:
        markdown_append_block(page, "**%s:** see the [columns](reference-columns.md#%s).", title,
                              markdown->command_name);
        break;
    }
}

static const PageFormat markdown_format = {
    .append_section = skip_section,
    .append_subsection = append_subsection,
    .append_synopsis = append_synopsis,
    .append_paragraph = append_paragraph,
    .append_example = append_example,
    .append_entry = append_entry,
    .append_list = append_list,
};

MarkdownPage *markdown_page_new(void)
{
    MarkdownPage *markdown = g_new(MarkdownPage, 1);

    *markdown = (MarkdownPage){
        .page = { &markdown_format, g_string_new(NULL) },
        .option_sections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return markdown;
}

void markdown_page_free(MarkdownPage *markdown)
{
    g_string_free(markdown->page.text, true);
    g_hash_table_unref(markdown->option_sections);
    g_free(markdown);
}
