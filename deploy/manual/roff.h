/* Generates man pages. The caller frees each result. */
#pragma once

#include "cli/help.h"

/* `page_name` is, for example, "sreport-eff-jobs". `related_pages` are in section 1, and end with
 * NULL. Only the main page has the sections on the environment and the exit status. */
char *roff_format_command_page(const CommandHelp *help, const char *page_name, const char *purpose,
                               bool is_main_page, const char *const *related_pages);

/* Builds the page from `example`, the text of sreport-eff.conf. */
char *roff_format_config_page(const char *example);
