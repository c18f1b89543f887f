/* Collects the versioned metadata of a cluster: nodes, partitions, settings, the account tree,
 * coordinators, events and reservations. */
#pragma once

#include "ingest/slurm/scontrol.h"
#include "ingest/sync/sync_cursor.h"

/* Commits the metadata and updates `cursor`. If only the slurmctld queries fail, it sets
 * `controller_error` and stores the rest. */
[[nodiscard]] bool cluster_metadata_collect(Session *session, const Slurm *slurm, int64_t now,
                                            SyncCursor *cursor, bool *has_controller,
                                            GError **controller_error, GError **error);
