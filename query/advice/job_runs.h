/* The runs of a recurring job, which are the input of advice. */
#pragma once

#include "base/enum_names.h"
#include "model/gpu_catalog.h"

/* A shorter run is not representative of its script, and would inflate the backtest's count. */
constexpr int MIN_RUN_S = 60;
/* The smallest advised memory. A run that is shorter than MIN_RUN_S and used less is ignored. */
constexpr int MIN_ADVISED_MIB = 512;

/* The capacity of one node of an architecture; the minimum if its nodes differ. */
typedef struct {
    const char *cluster, *name;
    int64_t cpus, mem_mib, threads_per_core;
    int64_t gpus;       /* the maximum */
    bool is_selectable; /* `name` is a feature of all its nodes, and needs no quoting */
} ArchCapacity;

/* One run of a recurring job. The integers from `tasks` on may be UNKNOWN. */
typedef struct {
    int64_t start_time, id_order, elapsed_s; /* `id_order` increases with the job id */
    int64_t nodes, cpus, threads_per_core;
    int64_t tasks; /* also UNKNOWN if steps ran concurrently */
    int64_t submit_time, end_time;
    /* Its own request. A user who sets another `timelimit_s` may expect another elapsed time, so
     * such a run is evidence for memory and CPUs, but only a lower bound for the time limit. */
    int64_t cpus_req, mem_req_bytes, timelimit_s;
    int64_t nodes_min, cpu_ms, mem_mib;
    int64_t need_mib;         /* the memory need; see run_layout_estimate_need_mib() */
    double period_fraction;   /* the fraction of the run that lies in the period */
    const ArchCapacity *arch; /* of its architectures, that with the fewest CPUs; or NULL */
    JobState state;
    StepType launcher;
    bool is_cpu_measured, is_mem_measured, is_out_of_memory, is_interactive;
    bool has_one_arch, has_mixed_nodes;

    int64_t required_gpus; /* see GpuActivity.required_count */
    int64_t gpu_mem_peak_bytes, gpu_capacity_bytes;
    double gpu_fraction, gpu_utilization; /* the mean utilization is 0 if unknown */
    bool is_gpu_measured;
} JobRun;

/* How the runs of a workflow rule request one resource. */
typedef enum {
    REQUEST_CONSTANT, /* also for every job that is not part of a workflow */
    REQUEST_SCALED,   /* retries request more than first attempts */
    REQUEST_VARYING,  /* a formula that accounting cannot see, which no fixed value may replace */
} RequestPattern;

typedef struct {
    char *cluster, *username, *account, *partition, *name, *name_pattern, *constraints,
        *last_job_id, *gpu_type;
    const GpuCatalog *gpu_catalog; /* NULL if no node of its cluster has GPUs */
    /* The request of the latest run; for a workflow rule, of its latest first attempts. */
    int64_t cpus_req, gpus, mem_req_bytes, timelimit_s;
    WorkflowEngine workflow_engine;
    char *workflow_rule; /* if NULL for a workflow, `has_generic_name` is true */
    RequestPattern cpus_pattern, mem_pattern, time_pattern;
    bool is_request_scaled; /* one of the patterns is REQUEST_SCALED */
    int64_t array_id;       /* UNKNOWN unless all runs are tasks of one array */
    int64_t last_id_order, last_job_key;
    bool has_varying_names, has_generic_name, counts_page_cache;
    GArray *runs; /* JobRun, ordered by start time */
} RecurringJob;
