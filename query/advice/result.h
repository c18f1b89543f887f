/* The advice for one recurring job, with its savings and its backtest. */
#pragma once

#include "query/advice/workflow_settings.h"

#include <stdint.h>

typedef enum {
    TOPIC_NODES, /* includes --constraint */
    TOPIC_CPUS,
    TOPIC_MEMORY,
    TOPIC_TIME,
    TOPIC_GPUS,
    TOPIC_COUNT,
} AdviceTopic;

/* Runs that were tested against advice from earlier runs, and those that it would have killed. */
typedef struct {
    int64_t tried, killed;
} BacktestCounts;

typedef struct {
    BacktestCounts all;
    BacktestCounts memory, time, fewer_cpus, gpus; /* may overlap */
} BacktestResult;

/* The hours that the runs in the period would have saved with the advice. */
typedef struct {
    double cpu_hours, mem_gib_hours, node_hours, gpu_hours;
    double limit_cpu_hours; /* saved in time limits, which affect scheduling but not charges */
    double score;           /* a weighted sum of the others, for ranking */
} ResourceSavings;

/* The advice for one recurring job. An unknown string is NULL, and an unknown integer UNKNOWN. */
typedef struct {
    /* Unsanitized user input. If the runs' names differ, `name` is their pattern. */
    char *cluster, *username, *account, *partition, *name, *constraints, *last_job_id;
    int64_t cpus_req, gpus, mem_req_bytes, timelimit_s;
    int64_t run_count, last_job_key;
    double cpu_hours;

    /* For example "--mem=4G --time=02:00:00", or NULL for no advice. Each word is one #SBATCH line,
     * and contains only letters, digits and the characters -=:_. */
    char *options;
    char *removed_options; /* conflicting options to remove from the script, or NULL */
    /* "advised", "fits", or why there is no advice; NULL for TOPIC_GPUS of a job without GPUs. */
    const char *status_codes[TOPIC_COUNT];
    char *reasons[TOPIC_COUNT]; /* NULL where no explanation is needed */
    ResourceSavings savings;
    BacktestResult backtest;
    WorkflowSettings workflow; /* `options` in the terms of its engine */
} Advice;

/* Returns true if the reason for `topic` explains a smaller request, or suggests a larger one. */
bool advice_suggests_change(const Advice *advice, AdviceTopic topic);

/* Returns a text such as "1,200 CPU hours, 300 GiB hours", or "" if `saving` is negligible. The
 * caller frees it. */
char *savings_describe(const ResourceSavings *savings);

/* Returns a sentence that summarizes `backtest`. The caller frees it. */
char *backtest_describe(const BacktestResult *backtest);
