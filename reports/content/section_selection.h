/* The names of the sections of reports, and the selection that --sections makes among them. */
#pragma once

#include "reports/content/section.h"

extern const ReportSection accounts_section, actions_section, advice_section, architectures_section,
    budgets_section, charges_section, demand_section, findings_section, fragmentation_section,
    front_page_section, gpus_section, memory_section, method_section, outcomes_section,
    partitions_section, sizes_section, trend_section, users_section, utilization_section,
    waits_section, worst_jobs_section;

/* Fails with ERROR_INVALID_ARGUMENT unless each item of the comma list `selection` is the name of a
 * section, or such a name after "-". */
[[nodiscard]] bool section_selection_check(const char *selection, GError **error);

/* Whether `selection` lists `section`, or lists only exclusions of others. NULL selects all. */
bool section_selection_contains(const char *selection, const ReportSection *section);
