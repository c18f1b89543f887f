/* Generates docs/reference-*.md from the command, column, finding and setting tables. */
#pragma once

#include "base/error.h"

/* Writes the pages to `output_directory`. `example_config` is the text of sreport-eff.conf. */
[[nodiscard]] bool reference_write_pages(const char *output_directory, const char *example_config,
                                         GError **error);
