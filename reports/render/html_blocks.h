#pragma once

#include "reports/render/html_writer.h"

/* Appends the blocks of `document`, as the content of a <main>. */
void html_append_blocks(const HtmlWriter *writer, const Document *document);

/* Appends a <nav> with a link to each BLOCK_SECTION of `document`. */
void html_append_section_links(GString *html, const Document *document);
