/* The menus and the form that surround a page's document. */
#pragma once

#include "server/pages/context.h"

/* Adds the portal's sections that the viewer may open. `period` has the period options that they
 * keep, and may be NULL, as may `session` and `current_path`. */
void navigation_add_main_menu(PortalPage *page, const Session *session, const Url *period,
                              const char *current_path);

/* Adds the breadcrumbs, tabs, filters and form. It needs no bound `spec`. */
void navigation_add_selection(const PageContext *context);

/* Adds the links to other periods. `spec` must be bound. */
void navigation_add_periods(const PageContext *context);
