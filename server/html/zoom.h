/* ZOOM_PARAMETER is FIRST..LAST, the keys of two points. It applies to each time series of the page
 * that has both, so charts of the same time axis zoom together. */
#pragma once

#include "reports/render/html_writer.h"

/* An HtmlWriter's append_chart, whose context is a PortalPage. */
void zoom_append_chart(const HtmlWriter *writer, const Chart *chart, int index);
