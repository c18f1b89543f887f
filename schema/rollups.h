/* Precomputed data that spares queries a scan of the jobs: the measures summed by day, month or
 * year, and the jobs' runs in packed form. A month or year is stored under its first day. */
#pragma once

#include "base/units.h"
#include "schema/measures.h"

#include <math.h>

typedef enum {
    GRAIN_ANY, /* not a time dimension */
    GRAIN_YEAR,
    GRAIN_MONTH,
    GRAIN_DAY,
} Grain;

/* Returns the first day of the year, month or day that is `offset` such units after that of `day`.
 */
int64_t grain_get_first_day(Grain grain, int64_t day, int offset);

/* The dimensions by which a rollup can be grouped. Every rollup also has `day` and `gpu_job`. A new
 * key goes at the end, and ingest/load/rollup_inputs.c sets its value. */
typedef enum {
    KEY_CLUSTER,
    KEY_USER,
    KEY_ACCOUNT,
    KEY_PARTITION,
    KEY_ARCH,
    KEY_QOS,
    /* In a retained rollup, these three are NULL before eff_store.cluster.pricing_keys_time. */
    KEY_GPU_TYPE,
    KEY_INTERRUPTION,
    KEY_UNKNOWN_UNITS, /* separates unknown quantities, which a sum would hide */
    KEY_STATE,
    KEY_LAUNCHER,
    KEY_COVERAGE,
    KEY_SIZE,
    KEY_MEM_SIZE,
    KEY_RESERVATION,
    KEY_WCKEY,
    KEY_WAIT_REASON,
    KEY_WORKFLOW_ENGINE,
    KEY_STEP_TYPE,
    KEY_RULE,
    /* For short-job-flood, the job's user and last day, as in eff_store.list_floods(); else NULL.
     */
    KEY_FLOOD_USER,
    KEY_FLOOD_DAY,
    KEY_COUNT,
} RollupKey;

typedef struct {
    const char *column;
    size_t integer_bytes; /* the size of the column's integer type, or 0 if it is text */
} RollupKeyDefinition;

extern const RollupKeyDefinition rollup_keys[KEY_COUNT];

typedef enum {
    /* It keeps the totals of pruned months. */
    ROLLUP_RETAINED = 1,
    /* It only replaces a scan of the stored rows, and is not valid for a time that was pruned. */
    ROLLUP_PRUNABLE = 2,
} RollupRetention;

typedef struct {
    const char *table;
    const MeasureSet *measures;
    Grain grain;
    RollupRetention retention;
    unsigned keys; /* a bit for each RollupKey */
} Rollup;

/* The rollups of each MeasureSet are sorted by size. */
constexpr int ROLLUP_COUNT = 16;
extern const Rollup rollups[ROLLUP_COUNT];

/* Returns the smallest rollup of `measures` that has all of the names in `columns`, `grain`
 * or a finer one, and a RollupRetention in `retention_mask`; or NULL. */
const Rollup *rollup_find_smallest(const MeasureSet *measures, const GPtrArray *columns,
                                   Grain grain, unsigned retention_mask);

/* Returns the largest rollup from whose sums those of `rollup` follow, which may be `rollup`. */
const Rollup *rollup_find_source(const Rollup *rollup);

/* Returns the rollup that differs from `yearly` only in having GRAIN_MONTH. One must exist. */
const Rollup *rollup_find_monthly(const Rollup *yearly);

/* The value of `gpu_units` for a whole GPU. `gpu_units` is the fraction of each GPU that was
 * allocated to a run. Every common number of MIG slices, shards or MPS percent divides this value,
 * so the fractions of a GPU add up exactly. */
constexpr int64_t UNITS_PER_GPU = INT64_C(720720) * 400;

static inline int64_t convert_to_gpu_units(double gpus)
{
    return llround(gpus * (double)UNITS_PER_GPU);
}

/* The fields of a run: the resources allocated to a job, its nodes and its times. Rollups cannot
 * tell which jobs shared a node, and a month of packed runs is read ten times faster than its job
 * rows. The fields are stored by position. */
/* clang-format off */
#define RUN_NUMBERS(X) \
    X(id) X(from) X(until) X(elapsed_s) X(wait_s) X(cpus) X(mem_bytes) X(gpus) X(nodes_excess) X(ended) \
    X(gpu_units)
#define RUN_TEXTS(X) \
    X(user) X(account) X(partition) X(largest_arch) X(reservation) X(nodelist) X(cpus_per_node) \
    X(mem_per_node)
/* clang-format on */

typedef struct {
#define NUMBER_MEMBER(name) int64_t name;
#define TEXT_MEMBER(name) Span name;
    RUN_NUMBERS(NUMBER_MEMBER)
    RUN_TEXTS(TEXT_MEMBER)
#undef NUMBER_MEMBER
#undef TEXT_MEMBER
} AllocationRun;

/* Serializes a sequence of runs, each delta-encoded against the previous one. */
typedef struct RunPacker RunPacker;

RunPacker *run_packer_new(void);
void run_packer_free(RunPacker *packer);
void run_packer_add(RunPacker *packer, const AllocationRun *run);
/* The result is valid until `packer` is changed or freed. */
Span run_packer_get_bytes(const RunPacker *packer);

/* Decodes the next run from `packed` and advances `packed`. Returns false at the end. `run` must be
 * zeroed for the first call, and unchanged between calls. Its texts point into the packed bytes,
 * and are NUL-terminated unless empty. */
bool run_unpack(Span *packed, AllocationRun *run);
