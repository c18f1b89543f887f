/* Accumulates deltas for one rollup in memory, and applies them to its table. */
#pragma once

#include "model/usage.h"
#include "schema/connection/db.h"
#include "schema/rollups.h"

/* NULL is an empty `text` or an UNKNOWN `number`, according to the key's type. */
typedef union {
    Span text;
    int64_t number;
} SumKeyValue;

typedef struct {
    bool gpu_job;
    SumKeyValue values[KEY_COUNT];
} SumKey;

/* Returns the value of `key` from a cell of the binary result `rows`, into which it points. */
SumKeyValue sum_key_read_value(RollupKey key, const PGresult *rows, int row, int column);

/* A rollup row's sums, in the order of its MeasureSet; that of jobs is the largest. The counts
 * detect when subtraction makes a sum NULL or the row empty. */
typedef struct {
    double sums[MEASURE_COUNT];
    int32_t known[MEASURE_COUNT]; /* the number of job slices with a value in each sum */
    int32_t slices;
} MeasureSums;

typedef struct SumTable SumTable;

SumTable *sum_table_new(const Rollup *rollup);
void sum_table_free(SumTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SumTable, sum_table_free)

/* Returns the delta for `key` and `day`, initially zero. Key columns that the rollup lacks are
 * ignored. */
MeasureSums *sum_table_get_sums(SumTable *table, const SumKey *key, int64_t day);
size_t sum_table_get_size(const SumTable *table);

/* Adds the deltas in `table` to `coarser`, whose rollup_find_source() it must be. */
void sum_table_roll_up(const SumTable *table, SumTable *coarser);

/* Adds the stored rows of `finer`, which has the same keys and measures, to `table`. */
[[nodiscard]] bool sum_table_add_rollup(SumTable *table, const Rollup *finer, PGconn *conn,
                                        GError **error);

/* Rewrites the affected rows of the rollup, and empties `table`. */
[[nodiscard]] bool sum_table_apply_deltas(SumTable *table, PGconn *conn, GError **error);
