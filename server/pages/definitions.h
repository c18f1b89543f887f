/* The pages of the portal. */
#pragma once

#include "server/pages/context.h"

extern const PageDefinition site_page, partition_page, architecture_page, department_page,
    account_page, user_page;
extern const PageDefinition job_page, array_page;
extern const PageDefinition jobs_page, findings_page, advice_page, gpus_page, utilization_page,
    fragmentation_page;
extern const PageDefinition budgets_page, statements_page;
extern const PageDefinition explorer_page, search_page, check_page;
