/* Shows sections of the reports on a page. */
#pragma once

#include "reports/content/section_selection.h"
#include "server/pages/context.h"

/* What the sections read, from the fastest to the slowest. */
typedef enum {
    DETAIL_ROLLUPS, /* they omit what needs the records of jobs */
    DETAIL_BRIEF,   /* findings have an example job only if there are few jobs */
    DETAIL_FULL,
} SectionDetail;

/* Adds the NULL-terminated `sections` for the page's selection, and links their findings. */
[[nodiscard]] bool sections_add(PageContext *context, const ReportSection *const *sections,
                                SectionDetail detail, GError **error);
