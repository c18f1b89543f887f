/* Calls the handlers of the portal's pages in the test's process, on the test's warehouse. */
#pragma once

#include "tests/e2e/harness/harness.h"

typedef struct {
    int status;
    const char *body;
    size_t size;
    const char *location; /* of a redirect, or NULL */
} PageResponse;

/* Later requests use the role `name`, and allow downloads of `max_rows` rows. */
void set_page_viewer(const char *name);
void set_max_download_rows(int max_rows);

/* `form` is the body of a POST, or NULL for a GET. */
PageResponse request_page(const char *target, const char *form);
/* Returns the body of a GET. Fails the test unless the response has `status`. */
const char *get_page(int status, const char *target);
/* Saves the PDF of the page `target`, which has a query, and returns the file's path. */
const char *download_pdf(const char *target);

/* Returns the first group of each match of `pattern` in `html`, with entities decoded. */
char **find_in_html(const char *html, const char *pattern);
/* Returns the targets of the links in `html`, without fragments. */
char **list_links(const char *html);
void expect_link(const char *html, const char *target);

/* Expects that the page `target` has at least `min_table_count` tables, and that the command of
 * each prints every line of its CSV file. */
void expect_commands_print_tables(const char *target, size_t min_table_count);
