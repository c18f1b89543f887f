/* The main table of a page that lists jobs, steps or findings. PostgreSQL sorts it. */
#pragma once

#include "server/pages/context.h"

/* The parameters that a page with a listing declares. */
#define LISTING_PARAMETERS "format,sort,page"

/* Adds the requested page of the rows that `spec` selects, or writes them all as the response. Adds
 * nothing if there are none. `title` may be NULL. */
[[nodiscard]] bool listing_add_table(PageContext *context, const QuerySpec *spec, const char *title,
                                     GError **error);

/* Adds the inputs that keep the listing's columns and order. */
void listing_add_inputs(const PageContext *context, Form *form);
