/* The settings that affect metrics. They are stored in the warehouse, so all users share them. */
#pragma once

#include "base/rules.h"
#include "schema/connection/session.h"

typedef enum {
    SETTING_TIMEZONE,
    SETTING_ARCH_FEATURES,
    SETTING_THREADS_PER_CORE,
    SETTING_SAMPLE_INTERVAL,
    SETTING_SSH_ADOPTED,
    SETTING_CPU_HOUR_PRICE,
    SETTING_GPU_HOUR_PRICE,
    SETTING_CURRENCY,
    SETTING_CHARGE_NODE_FAILURES,
    SETTING_CHARGE_PREEMPTED,
    SETTING_CO2_PER_KWH,

    SETTING_EXEMPT_USERS,
    SETTING_EXEMPT_ACCOUNTS,
    SETTING_EXEMPT_PARTITIONS,
    SETTING_EXEMPT_QOS,
    SETTING_FINDINGS_OFF,
    SETTING_FIRST_THRESHOLD, /* followed by the rest of THRESHOLDS in base/rules.h */
    SETTING_FLOOD_JOBS = SETTING_FIRST_THRESHOLD + THRESHOLD_COUNT,
    SETTING_COUNT,
} SettingId;

typedef struct SettingDefinition {
    const char *name, *value_help, *help;
    const char *default_value; /* NULL if there is no default */
    /* Returns the canonical form of `value`, which the caller frees, or NULL if it is invalid. */
    char *(*normalize)(const struct SettingDefinition *setting, const char *value);
    bool requires_derivation; /* a change requires deriving the stored jobs again */
    int min, max;             /* the range of a numeric setting */
} SettingDefinition;

extern const SettingDefinition settings[SETTING_COUNT];

/* Fails with ERROR_INVALID_ARGUMENT unless `value` is valid for setting `id`. "" is valid for every
 * setting but the time zone. */
[[nodiscard]] bool setting_validate_value(SettingId id, const char *value, GError **error);

/* Stores the validated `value` for `cluster`; "" restores the default. A NULL `cluster` sets it for
 * all clusters and removes their overrides. Sets `*changed` to true if the time zone changed, or a
 * setting that requires deriving the jobs again. */
[[nodiscard]] bool setting_store_value(Session *session, const char *cluster, SettingId id,
                                       const char *value, bool *changed, GError **error);

/* Returns the effective settings of `cluster` as one row, with a column for each SettingId. A
 * stored value overrides the one polled from Slurm, which overrides the default. The caller frees
 * the result. */
[[nodiscard]] PGresult *settings_read_for_cluster(const Session *session, const char *cluster,
                                                  GError **error);
