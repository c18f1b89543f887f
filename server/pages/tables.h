/* The sorting, paging, CSV download and equivalent command of each table of a page. */
#pragma once

#include "server/pages/context.h"

constexpr int MAIN_PAGE_ROWS = 100;
constexpr int MAX_TABLE_ROWS = 100'000;

/* Where the rows of a table come from. */
typedef struct {
    const char *id;       /* names it in parameters and file names */
    bool is_main;         /* it uses `sort` and `page` rather than `sort-ID` and `page-ID` */
    bool has_fixed_order; /* its cells are formatted text, which cannot be sorted */
    const char *command;  /* prints the same rows; may be NULL */
} TableSource;

/* Returns the requested sort order of the table, or NULL. */
const char *table_get_sort(const PageContext *context, const TableSource *source);

[[nodiscard]] bool table_get_page_number(const PageContext *context, const TableSource *source,
                                         int *page_number, GError **error);

bool table_is_csv_requested(const PageContext *context, const TableSource *source);

/* Returns the shown columns of `table` as a comma list. The caller frees it. */
char *table_join_shown_columns(const DocumentTable *table);

/* Completes `controls` from `source`, and attaches them to `table`. */
void table_attach_controls(PageContext *context, DocumentTable *table, const TableSource *source,
                           TableControls controls);

/* For a table that has all its rows: sorts them, and either keeps those of the requested page or
 * writes them all as the response. */
[[nodiscard]] bool table_add_controls(PageContext *context, DocumentTable *table,
                                      const TableSource *source, GError **error);

bool tables_has_shown_table(const Document *document);

/* Calls table_add_controls() for each shown table. Its command is `subcommand` (NULL
 * for the summary) by the table's key columns. */
[[nodiscard]] bool tables_add_section_controls(PageContext *context, const char *subcommand,
                                               GError **error);
