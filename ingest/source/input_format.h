/* Detects the format of an input from its first bytes, never from its file name. */
#pragma once

#include "ingest/source/input.h"

typedef enum {
    INPUT_UNSUPPORTED,
    INPUT_SACCT_TEXT,
    INPUT_JSON_JOBS,
    INPUT_PROFILE_HDF5,
    INPUT_PROFILE_CSV,
    INPUT_EVENTS,
    INPUT_ASSOCIATIONS,

    /* The remaining formats are node inventories. */
    INPUT_SLURM_CONF,
    INPUT_SCONTROL_NODES,
    INPUT_SINFO,
    INPUT_JSON_NODES,
} InputFormat;

static inline bool is_inventory_format(InputFormat format)
{
    return format >= INPUT_SLURM_CONF;
}

/* Returns the format of `input`, by default sacct text. Sets `error` if it is unsupported.
 * `columns` is the value of --columns, or NULL. */
[[nodiscard]] InputFormat input_detect_format(const InputStream *input, const char *columns,
                                              GError **error);
