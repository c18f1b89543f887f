/* Generates Markdown. No line is indented, since the tests run indented commands as examples. */
#pragma once

#include "deploy/manual/page.h"

typedef struct {
    Page page;                /* first, so that the format's functions can cast its address */
    const char *command_name; /* the heading of the current command's section; borrowed */
    /* Maps the text of an option, or of a whole list of options, to the `command_name` of the
     * section that describes it. */
    GHashTable *option_sections;
} MarkdownPage;

MarkdownPage *markdown_page_new(void);
void markdown_page_free(MarkdownPage *markdown);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MarkdownPage, markdown_page_free)

/* Starts a block, such as a paragraph or a heading, and appends the formatted text unescaped. */
[[gnu::format(printf, 2, 3)]] void markdown_append_block(Page *page, const char *format, ...);

/* Appends a table row of the plain texts `cells`, which end with NULL; the first is set as code.
 * Unless the page ends with a table, starts one with `header`, such as "Name | Description". */
void markdown_append_row(Page *page, const char *header, const char *const *cells);

/* Returns `text` with its markup characters escaped, except in code spans. The caller frees it. */
char *markdown_escape_text(const char *text);
