/* What a page says in place of figures. */
#pragma once

#include "server/pages/context.h"

/* Says that no job matches, and offers the periods in which one may. Fails with ERROR_NOT_FOUND if
 * the viewer can see no job of the page's subject at any time. */
[[nodiscard]] bool notices_set_empty(PageContext *context, GError **error);

/* Shows `notice`, which says what the selected jobs lack. If no job is selected, it calls
 * notices_set_empty() instead. */
[[nodiscard]] bool notices_set_no_results(PageContext *context, Notice notice, GError **error);

/* Shows `message` as the reason for the HTTP `status`. */
void notices_set_error(PortalPage *page, HttpStatus status, const char *message);
