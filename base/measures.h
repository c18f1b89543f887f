/* The quantities that add up over jobs, periods and architectures. model/usage.c and
 * model/detail_usage.c compute them for the rollups, ten times faster than PostgreSQL would. The
 * views job_detail and step_detail and the function list_findings() compute them for queries that
 * read the jobs. tests/e2e/views_test.c and rollups_test.c check that the two agree. */
#pragma once

/* How a job's amount is prorated over periods and architectures. */
typedef enum {
    PRORATE_BY_CPUS,
    PRORATE_BY_NODES,
    PRORATE_BY_GPUS,
    PRORATE_AT_END, /* to the period in which the job ended, on its largest architecture */
    PRORATE_ONCE,   /* like PRORATE_AT_END, but a query clamps the end to its period */
} ProrationMethod;
constexpr int PRORATION_METHOD_COUNT = PRORATE_ONCE + 1;

/* Sums of prorated amounts are whole microseconds. Adding and subtracting them is exact up to 2.5
 * million hours in one row, so no total depends on the order of loading. */
constexpr int SUM_UNITS_PER_MS = 1000;

/* Lists each measure's name and proration method, in the order of the rollups' columns. The unit is
 * milliseconds of a resource, or a plain amount for AT_END. Energy is in joules, since 3.6e6 J is a
 * kWh as 3.6e6 ms is an hour. */
#define JOB_MEASURES(X)                                                                            \
    X(jobs, AT_END)                                                                                \
    X(used, BY_CPUS)                                                                               \
    X(smt, BY_CPUS)                                                                                \
    X(wasted, BY_CPUS)                                                                             \
    X(unmeasured, BY_CPUS)                                                                         \
    X(mem, BY_CPUS)                                                                                \
    X(mem_measured, BY_CPUS)                                                                       \
    X(mem_used, BY_CPUS)                                                                           \
    X(time_used, BY_CPUS)                                                                          \
    X(time_limit, BY_CPUS)                                                                         \
    X(gpu, BY_GPUS)                                                                                \
    X(smt_assumed, BY_CPUS)                                                                        \
    X(core, BY_CPUS)                                                                               \
    X(core_used, BY_CPUS)                                                                          \
    X(failed, BY_CPUS)                                                                             \
    X(timeout, BY_CPUS)                                                                            \
    X(billing, BY_CPUS)                                                                            \
    X(node, BY_NODES)                                                                              \
    X(node_excess, BY_NODES)                                                                       \
    X(energy, BY_CPUS)                                                                             \
    X(waits, AT_END)                                                                               \
    X(wait, AT_END)                                                                                \
    X(short_jobs, AT_END)                                                                          \
    X(gpu_measured, BY_GPUS)                                                                       \
    X(gpu_used, BY_GPUS)                                                                           \
    X(gpu_mem_measured, BY_GPUS)                                                                   \
    X(gpu_mem_used, BY_GPUS)                                                                       \
    X(gpu_omitted, BY_GPUS)                                                                        \
    X(core_allocated, BY_CPUS)                                                                     \
    X(node_wasted, BY_NODES)                                                                       \
    X(node_unmeasured, BY_NODES)                                                                   \
    X(billing_wasted, BY_CPUS)                                                                     \
    X(billing_unmeasured, BY_CPUS)

#define STEP_MEASURES(X)                                                                           \
    X(steps, AT_END)                                                                               \
    X(cpu, BY_CPUS)                                                                                \
    X(used, BY_CPUS)                                                                               \
    X(measured, BY_CPUS)                                                                           \
    X(measured_used, BY_CPUS)                                                                      \
    X(mem_measured, BY_CPUS)                                                                       \
    X(mem_used, BY_CPUS)

/* A third argument names the Measure.sql in schema/finding_columns.c. */
#define FINDING_MEASURES(X)                                                                        \
    X(found, ONCE)                                                                                 \
    X(found_first, ONCE)                                                                           \
    X(found_suspected, ONCE)                                                                       \
    X(held, BY_CPUS)                                                                               \
    X(held_first, BY_CPUS)                                                                         \
    X(cpu_stake, BY_CPUS)                                                                          \
    X(gpu_stake, BY_GPUS)                                                                          \
    X(mem_stake, BY_CPUS)                                                                          \
    X(node_stake, BY_NODES)                                                                        \
    X(booked_stake, BY_CPUS)                                                                       \
    X(cpu_certain, BY_CPUS)                                                                        \
    X(cpu_suspected, BY_CPUS)                                                                      \
    X(gpu_certain, BY_GPUS)                                                                        \
    X(gpu_suspected, BY_GPUS)                                                                      \
    X(mem_certain, BY_CPUS)                                                                        \
    X(mem_suspected, BY_CPUS)                                                                      \
    X(cpu_explained, BY_CPUS, cpu_explained_sql)                                                   \
    X(gpu_explained, BY_GPUS, gpu_explained_sql)

/* The units of rates. schema/functions/list_prices.sql numbers them in this order, from 1. */
typedef enum {
    CHARGE_CPU_HOUR,
    CHARGE_CORE_HOUR,
    CHARGE_GPU_HOUR,
    CHARGE_NODE_HOUR,
    CHARGE_GIB_HOUR,
    CHARGE_BILLING_HOUR,
} ChargeUnit;
constexpr int CHARGE_UNIT_COUNT = CHARGE_BILLING_HOUR + 1;
