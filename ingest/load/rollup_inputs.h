/* Passes jobs with their steps and findings to RollupDeltas, from derived facts or stored rows. */
#pragma once

#include "ingest/load/rollup_deltas.h"

void rollup_inputs_add_facts(RollupDeltas *deltas, Span cluster, const JobFacts *facts);

typedef enum {
    ROWS_OF_JOB,
    ROWS_OF_FROZEN_JOB,
} StoredJobTable;

/* Appends a query with a row for each architecture of each row of the relation `jobs`, which has
 * the columns of `table`. */
void rollup_inputs_append_query(SqlBuilder *sql, const char *jobs, StoredJobTable table);

/* Adds `rows`, the result of that query, times `sign`, which is 1 or -1. */
void rollup_inputs_add_rows(RollupDeltas *deltas, const PGresult *rows, StoredJobTable table,
                            int sign);
