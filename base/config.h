/* The configuration file. It holds only the settings that are local to a host. */
#pragma once

#include "base/error.h"

#define SYSTEM_CONFIG "/etc/sreport-eff.conf"

/* The valid keys, as "[group] key", NULL-terminated. deploy/sreport-eff.conf describes them. */
extern const char *const config_keys[];

/* Returns the case-insensitive edit distance from `input` to the lowercase `name`, for ranking
 * suggestions. A substring match ranks between one edit and two. */
size_t compute_edit_distance(const char *input, const char *name);

/* Like g_key_file_load_from_file(), but `path` may also be a pipe, whose contents later calls
 * reuse. Fails for more than 1 MiB. Thread-safe. */
[[nodiscard]] bool config_load_key_file(GKeyFile *file, const char *path, GError **error);

/* Reads `path`, or SYSTEM_CONFIG if `path` is NULL; only the latter may be absent. Returns a key
 * file that the caller frees, or NULL if the file is unreadable or has an unknown key. */
[[nodiscard]] GKeyFile *config_read(const char *path, GError **error);

/* If `*value` is NULL, sets it to a copy of the value of `key` in `group`, if there is one. */
void config_copy_if_unset(GKeyFile *config, const char *group, const char *key, char **value);
