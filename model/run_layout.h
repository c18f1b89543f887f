/* What the steps of a run show about its layout. Advice reads these for every run, so they are
 * stored with the job, where they also outlast pruned steps. */
#pragma once

#include "model/facts.h"

/* Returns the MiB that a job on several nodes needs if each node is sized for the fullest. Returns
 * UNKNOWN for a job on one node, or without a measured peak. */
int64_t run_layout_estimate_need_mib(const JobFacts *facts);

/* Returns true if several srun steps were running at the memory peak. They need more tasks than
 * the largest of them has. */
bool run_layout_has_concurrent_steps(const JobFacts *facts);

/* Returns true for a job of one task that `srun --pty` or the like started without a batch step. */
bool run_layout_is_srun_session(const JobFacts *facts);
