/* The page of `check`: a script's allocation in each candidate placement, and its findings. */
#pragma once

#include "model/allocation/prediction.h"
#include "model/facts.h"
#include "reports/document/document.h"

ResultTable *check_page_new_table(void);

typedef struct {
    const ClusterConfig *config;
    const GString *script;
    const ScriptPrediction *prediction;
    const char *user;        /* who would submit it */
    bool depends_on_release; /* older releases of Slurm would allocate something else */
} CheckedScript;

/* Adds a table and the findings of each component of the prediction to `page`, and all placements
 * to `all_rows`. Adds nothing if a problem prevents a prediction. Returns whether there is a
 * finding or a problem. */
bool check_page_add_prediction(Document *page, ResultTable *all_rows, const CheckedScript *checked);
