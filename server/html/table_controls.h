#pragma once

#include "reports/render/html_writer.h"

/* An HtmlWriter's append_table, whose context is a PortalPage. Appends `table` with the links and
 * command of its TableControls. */
void table_controls_append_table(const HtmlWriter *writer, const DocumentTable *table, int index);
