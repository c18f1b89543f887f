#include "deploy/manual/roff.h"

#include "deploy/manual/page.h"

/* Appends `markup`, then `text` escaped so that a copy from the rendered page works in a shell. */
static void append_line(GString *page, const char *markup, const char *text)
{
    static const char *const escapes[256] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['~'] = "\\(ti", ['^'] = "\\(ha", [','] = ",\\:",
    };

    g_string_append_printf(page, "%s%s", markup, *text == '.' ? "\\&" : "");
    for (; *text; text++) {
        if (escapes[(unsigned char)*text] && !g_str_has_prefix(text, ", "))
            g_string_append(page, escapes[(unsigned char)*text]);
        else
            g_string_append_c(page, *text);
    }
    g_string_append(page, strstr(markup, "\\fB") ? "\\fR\n" : "\n");
}

static void append_section(Page *page, const char *title)
{
    g_string_append_printf(page->text, ".SH %s\n", title);
}

static void append_subsection(Page *page, const char *title)
{
    append_line(page->text, ".SS\n", title);
}

static void append_synopsis(Page *page, const char *synopsis)
{
    append_line(page->text, "\\fB", synopsis);
}

static void append_paragraph(Page *page, const char *text)
{
    append_line(page->text, ".PP\n", text);
}

static void append_example(Page *page, const char *line)
{
    append_line(page->text, ".IP\n", line);
}

static void append_entry(Page *page, const char *term, const char *description)
{
    append_line(page->text, ".TP\n\\fB", term);
    append_line(page->text, "", description);
}

static void append_list(Page *page, const HelpList *list)
{
    g_autofree char *title = g_strconcat(list->title, ":", NULL);

    append_subsection(page, title);
    for (unsigned i = 0; i < list->terms->len; i++) {
        if (help_list_shows_descriptions(list))
            append_entry(page, list->terms->pdata[i], list->descriptions->pdata[i]);
        else
            append_line(page->text, "", list->terms->pdata[i]);
    }
}

static const PageFormat roff_format = {
    .append_section = append_section,
    .append_subsection = append_subsection,
    .append_synopsis = append_synopsis,
    .append_paragraph = append_paragraph,
    .append_example = append_example,
    .append_entry = append_entry,
    .append_list = append_list,
};

static GString *begin_page(const char *name, int section, const char *purpose)
{
    GString *page = g_string_new(NULL);
    g_autofree char *title = g_ascii_strup(name, -1);
    g_autofree char *line = g_strdup_printf("%s - %s", name, purpose);

    g_string_printf(page, ".TH %s %d \"\" \"sreport-eff " VERSION "\"\n.nh\n.ad l\n", title,
                    section);
    append_line(page, ".SH NAME\n", line);
    return page;
}

char *roff_format_command_page(const CommandHelp *help, const char *page_name, const char *purpose,
                               bool is_main_page, const char *const *related_pages)
{
    Page page = { &roff_format, begin_page(page_name, 1, purpose) };

    page_append_command(&page, help);
    if (is_main_page) {
        append_section(&page, "ENVIRONMENT");
        page_append_environment(&page);
        append_section(&page, "EXIT STATUS");
        page_append_exit_statuses(&page);
    }
    append_section(&page, "SEE ALSO");
    for (; *related_pages; related_pages++)
        g_string_append_printf(page.text, ".BR %s (1),\n", *related_pages);
    g_string_append(page.text, ".BR sreport-eff.conf (5)\n");
    return g_string_free(page.text, false);
}

char *roff_format_config_page(const char *example)
{
    Page page = { &roff_format, begin_page("sreport-eff.conf", 5, "Configuration of sreport-eff") };

    page_append_config(&page, example);
    append_section(&page, "SEE ALSO");
    g_string_append(page.text, ".BR sreport-eff (1),\n.BR sreport-eff-db (1)\n");
    return g_string_free(page.text, false);
}
