/* Predicts the allocation of a batch script on a cluster of the warehouse. */
#pragma once

#include "model/allocation/prediction.h"
#include "model/facts.h"
#include "schema/connection/session.h"

typedef struct {
    GString *script;    /* owned; the caller sets it */
    GPtrArray *notices; /* the problems of the script and the limits of the prediction, as text */
    ClusterConfig *config;
    ScriptPrediction prediction;
    bool depends_on_release; /* the Slurm release is unknown, and older releases differ */

    /* `prediction` borrows from the following members. */
    SbatchDirectives directives;
    GArray *nodes, *partitions; /* Node and PartitionConfig */
    GStringChunk *texts;
} ScriptCheck;

/* Returns the script at `path` ("-" for stdin), or NULL if sbatch could not read it. */
[[nodiscard]] GString *script_check_read_file(const char *path, GError **error);

/* Fills `check`, which has only `script`, for the sbatch options `overrides`. `cluster` may be NULL
 * if the warehouse has only one. The caller clears `check`, even on failure. */
[[nodiscard]] bool script_check_run(const Session *session, const char *cluster, char **overrides,
                                    ScriptCheck *check, GError **error);
void script_check_clear(ScriptCheck *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScriptCheck, script_check_clear)
