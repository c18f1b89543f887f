/* The pages of `sreport-eff` without a subcommand. They have no blocks if no job matches. */
#pragma once

#include "query/spec/spec.h"
#include "reports/document/document.h"

/* Partitions, architectures, and the users who waste most. */
[[nodiscard]] Document *overview_compose_site(const QuerySpec *spec, GError **error);

/* One screen for the one user of `spec`: totals by partition, the change from the previous period,
 * the worst jobs and recommendations. */
[[nodiscard]] Document *overview_compose_user(const QuerySpec *spec, GError **error);
