/* A session: a connection to a warehouse, inside one transaction. */
#pragma once

#include "schema/connection/options.h"
#include "schema/connection/state.h"

typedef enum {
    ACCESS_READ,     /* one snapshot for all queries; fails for a restricted role */
    ACCESS_READ_OWN, /* also allows a restricted role; the caller must apply `access_scope` */
    ACCESS_WRITE,    /* waits for other writers; changes need session_commit() */
    ACCESS_CREATE,   /* like ACCESS_WRITE, but creates the warehouse if there is none */
    ACCESS_UPGRADE,  /* like ACCESS_WRITE; every other mode first upgrades the warehouse */
    /* Writes tables that no load writes, such as rates, in one snapshot. It waits for other edits,
     * but not for the writers' lock. Changes need session_commit_edit(). */
    ACCESS_EDIT,
    ACCESS_EDIT_READING_JOBS, /* likewise, but like a reader it waits for a large first load */
} AccessMode;

/* Resolves `connection_options`, connects and begins a transaction. Returns NULL on failure. */
[[nodiscard]] Session *session_open(ConnectionOptions *connection_options, AccessMode access,
                                    GError **error);
[[nodiscard]] bool session_commit(Session *session, GError **error);
[[nodiscard]] bool session_commit_edit(Session *session, GError **error);

/* Fails if opening with ACCESS_WRITE would fail, but takes no lock. It is for a reader that
 * previews a change. */
[[nodiscard]] bool session_check_writable(Session *session, GError **error);

/* Fails unless the role can read every row of `table` in eff_store, or of all tables if that is
 * NULL. `action` completes "role ann may not ...". */
[[nodiscard]] bool session_check_unrestricted(const Session *session, const char *table,
                                              const char *action, GError **error);

/* Returns the id of a reader's snapshot as an SQL literal. The caller frees it. */
[[nodiscard]] char *session_export_snapshot(const Session *session, GError **error);

/* Opens a second reader in `snapshot`, which `first` exported. It does not use the connection of
 * `first`, so any thread may call it. */
[[nodiscard]] Session *session_open_in_snapshot(const Session *first, const char *snapshot,
                                                ConnectionOptions *connection_options,
                                                GError **error);

/* Opens or creates the warehouse and commits, for a long-running process. Each session_begin() then
 * starts a write transaction and waits for other writers. After an error, close the session. */
[[nodiscard]] Session *session_open_committed(ConnectionOptions *connection_options,
                                              GError **error);
[[nodiscard]] bool session_begin(Session *session, GError **error);

bool session_is_release_error(const GError *error);

/* Like session_begin(), with ACCESS_UPGRADE. */
[[nodiscard]] bool session_begin_upgrade(Session *session, GError **error);

/* Logs the location of the warehouse if `session` created it. */
void session_log_creation(const Session *session);

/* Reads the time zone, the time range and the rest of the session's state again. */
[[nodiscard]] bool session_reload(Session *session, GError **error);

void session_close(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_close)

/* Returns a warning that the jobs before `pruned_time`, or only their steps if `is_steps_only`,
 * were pruned. The caller frees it. */
char *session_describe_pruning(const Session *session, int64_t pruned_time, bool is_steps_only);

/* Logs that warning if steps of `cluster` (NULL for all) after `since` were pruned. Returns the
 * time from which all steps exist, at least `since`. */
int64_t session_warn_steps_pruned(const Session *session, const char *cluster, int64_t since);
