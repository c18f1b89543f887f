/* Charts as inline SVG. */
#pragma once

#include "reports/render/html_writer.h"

/* Appends the pattern of COLOR_UNMEASURED, which a page with charts needs once. */
void html_append_hatch_pattern(GString *html);

/* Appends a figure with the id c`index`, and a wide and a narrow drawing. If `writer` resolves
 * links, each point also gets a focusable element of class "point", whose aria-label has a line for
 * its label and one for each value. `reset_href` is NULL, or the page without the zoom that `chart`
 * shows. */
void html_append_chart(const HtmlWriter *writer, const Chart *chart, int index,
                       const char *reset_href);

/* Returns the text that identifies `point` of a time series, or NULL if `chart` is not one. The
 * caller frees it. */
char *html_format_point_key(const Chart *chart, int point);
