/* Selects the warehouse from options, the environment, the configuration file or the default. */
#pragma once

#include "base/parameter.h"

typedef struct ConnectionPool ConnectionPool;

typedef struct {
    char *conninfo; /* for an external server */
    char *data_dir; /* for a private server */
    char *config;
    /* Both are borrowed. With `pool`, every session is a reader on one of its connections, and runs
     * as `role` unless that is NULL. See schema/connection/pool.h. */
    ConnectionPool *pool;
    const char *role;
} ConnectionOptions;

void connection_options_clear(ConnectionOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ConnectionOptions, connection_options_clear)

/* --db, --data-dir and --config. */
extern const Parameter connection_parameters[];

/* Fills the unset `options`. On success exactly one of `conninfo` and `data_dir` is set. */
[[nodiscard]] bool connection_options_resolve(ConnectionOptions *options, GError **error);

/* Returns the user's data directory `name`, such as ~/.local/share/NAME. The caller frees it. */
char *get_personal_data_directory(const char *name);
