/* Checks #SBATCH options against every stored run of a job, regardless of period and filters. Those
 * are the runs of the same user and cluster with the same name pattern or array id, or else with
 * the same workflow rule. */
#pragma once

#include "schema/connection/session.h"

typedef struct {
    /* These identify one run. The strings are borrowed; `username` and `job_name` may be NULL. */
    int64_t job_key;
    const char *username, *job_name;
    const char *options; /* separated by spaces; other words, such as #SBATCH, are ignored */

    /* Set by siblings_check_options(): each is true if any run of the job ... */
    bool exceeds_resources;  /* needed more memory, CPUs or GPUs, or other nodes or tasks */
    bool exceeds_time;       /* needed more than --time */
    bool has_unmeasured_run; /* would get less memory, CPUs or GPUs, and its usage is unknown */
} ProposedOptions;

/* Sets the result members of each ProposedOptions in `proposals`. It reads their users' runs once,
 * and again if any of them changes the GPUs. */
[[nodiscard]] bool siblings_check_options(const Session *session, GArray *proposals,
                                          GError **error);
