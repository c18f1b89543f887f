/* Slurm's host lists: `cn[001-004,9],r[1-2]c[1-2],login`. */
#pragma once

#include "base/units.h"

constexpr int HOSTLIST_MAX_HOSTS = 262144;
constexpr int HOSTLIST_MAX_NAME = 255;

/* Returns the number of hosts in `list` without expanding it, or UNKNOWN if `list` is malformed or
 * exceeds one of the limits above. */
int64_t hostlist_count_hosts(Span list);

/* `name` is NUL-terminated, and valid only during the call. */
typedef void (*HostVisitor)(const char *name, void *context);

/* Calls `visit` for each host of `list`, in order. `list` should pass hostlist_count_hosts();
 * otherwise a name that is too long is skipped. */
void hostlist_visit_hosts(Span list, HostVisitor visit, void *context);

/* Adds a copy of each host name in `list` to `set`, which must free its keys. */
void hostlist_add_to_set(Span list, GHashTable *set);

/* Returns the set of the host names in `list`. The caller unreferences it. */
GHashTable *hostlist_make_set(Span list);
