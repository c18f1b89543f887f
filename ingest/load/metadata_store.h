/* Stores a cluster's configuration, events and reservations, with their history, and its
 * coordinators. */
#pragma once

#include "schema/connection/db.h"

typedef struct {
    PGconn *conn;
    const char *cluster;
    int64_t now;
} MetadataStore;

/* Records `values`, which maps every current name of `kind` to its value. A changed value starts a
 * new period; the first values of a kind also apply to all earlier times. `changed` may be NULL. */
[[nodiscard]] bool metadata_store_values(const MetadataStore *store, const char *kind,
                                         GHashTable *values, bool *changed, GError **error);

/* Below, `text` is the output of `sacctmgr -nP` with a METADATA_*_FORMAT. The free-text field is
 * last. */
#define METADATA_EVENT_FORMAT "Start,End,NodeName,State,TRES,Reason"
#define METADATA_RESERVATION_FORMAT "Start,End,ID,Flags,NodeNames,TRES,Name"
[[nodiscard]] bool metadata_store_events(const MetadataStore *store, const GString *text,
                                         bool is_polled, GError **error);
[[nodiscard]] bool metadata_store_reservations(const MetadataStore *store, const GString *text,
                                               GError **error);

/* Replaces the cluster's coordinators. Store the account tree first. */
#define METADATA_COORDINATOR_FORMAT "Account,Coordinators"
[[nodiscard]] bool metadata_store_coordinators(const MetadataStore *store, const GString *text,
                                               GError **error);
