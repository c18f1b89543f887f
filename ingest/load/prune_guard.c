#include "ingest/load/prune_guard.h"

#include "base/times.h"
#include "ingest/load/wire.h"
#include "model/identity.h"

#include <stdlib.h>

/* A row of eff_store.pruned_id. */
typedef struct {
    int64_t first_id, last_id, last_time;
} PrunedRange;

struct PruneGuard {
    int64_t pruned_time, unidentified_time; /* see eff_store.cluster */
    int64_t polled_since, polled_until;     /* UNKNOWN without polls */
    size_t range_count;
    PrunedRange ranges[]; /* disjoint and ascending */
};

bool prune_guard_read(const Session *session, const char *cluster, PruneGuard **guard,
                      GError **error)
{
    const int64_t pruned_time =
        pruning_get(session->prunings, span_from_string(cluster)).pruned_time;

    *guard = NULL;
    if (!is_known(pruned_time))
        return true;

    g_autoptr(PGresult) times =
        db_query_text(session->conn, error,
                      "SELECT unidentified_time, backfilled_to, watermark FROM eff_store.cluster"
                      " LEFT JOIN eff_store.sync_cursor ON cluster = name WHERE name = $1",
                      cluster, NULL);
    g_autoptr(SqlBuilder) sql = sql_new();

    sql->binary_result = true;
    sql_append(sql,
               "SELECT first_id, last_id, last_time FROM eff_store.pruned_id WHERE cluster = %s"
               " ORDER BY first_id",
               sql_bind_text(sql, cluster));

    g_autoptr(PGresult) ranges = times ? db_run_query(session->conn, sql, error) : NULL;
    if (!ranges)
        return false;

    const size_t range_count = (size_t)PQntuples(ranges);
    *guard = g_malloc(sizeof(PruneGuard) + range_count * sizeof(PrunedRange));
    **guard = (PruneGuard){ pruned_time, db_get_integer(times, 0, 0), db_get_integer(times, 0, 1),
                            db_get_integer(times, 0, 2), range_count };
    for (int row = 0; row < PQntuples(ranges); row++)
        (*guard)->ranges[row] =
            (PrunedRange){ wire_get_integer(ranges, row, 0), wire_get_integer(ranges, row, 1),
                           wire_get_integer(ranges, row, 2) };
    return true;
}

bool prune_guard_read_load_ids(const Session *session, GHashTable *load_ids, GError **error)
{
    if (!is_known(session->steps_pruned_time))
        return true;

    g_autoptr(PGresult) loads = db_query_text(
        session->conn, error, "SELECT load_id FROM eff_store.load WHERE is_pruned", NULL);
    for (int row = 0; loads && row < PQntuples(loads); row++)
        g_hash_table_add(load_ids,
                         g_memdup2(&(int64_t){ db_get_integer(loads, row, 0) }, sizeof(int64_t)));
    return loads != NULL;
}

static int compare_id_with_range(const void *id_pointer, const void *range_pointer)
{
    const int64_t id = *(const int64_t *)id_pointer;
    const PrunedRange *range = range_pointer;

    return (id > range->last_id) - (id < range->first_id);
}

/* A run that starts after the pruned runs of `id` is a requeue or a reuse of the id. The margin
 * allows for a dump that is parsed in another time zone. `last_time` is that of the whole id range,
 * so a later run of a requeued job can match too; skipping it avoids counting a job twice. */
static bool matches_id(const PruneGuard *guard, int64_t id, int64_t start_time)
{
    const PrunedRange *range =
        bsearch(&id, guard->ranges, guard->range_count, sizeof *range, compare_id_with_range);

    return range && start_time < MIN(guard->pruned_time, range->last_time + MAX_ZONE_SHIFT_S);
}

static bool matches_row(const PruneGuard *guard, const SourceRow *row, int64_t start_time)
{
    const bool may_lack_raw_id = !is_known(row->raw_id) || start_time <= guard->unidentified_time;

    return matches_id(guard, row->raw_id, start_time) ||
           (may_lack_raw_id && matches_id(guard, row->parent_id, start_time));
}

bool prune_guard_matches_job(const PruneGuard *guard, const JobFacts *facts)
{
    /* The id ranges omit array tasks that had no JobIDRaw, and jobs that format 2 pruned. So every
     * job that ended up to `unidentified_time` may be a pruned one, whatever its id. */
    if (facts->ended && facts->run_until != MISSING_TIME &&
        facts->run_until <= guard->unidentified_time)
        return true;
    /* A pending job's `run_from` is its Submit, but a hold may have made it eligible later. */
    return matches_row(guard, facts->row,
                       MAX(facts->run_from, facts->ended ? UNKNOWN : facts->eligible));
}

bool prune_guard_matches_orphans(const PruneGuard *guard, const JobRecord *record)
{
    for (size_t i = 0; i < record->report_count; i++) {
        const SourceRow *step = record->reports[i];

        if (!matches_row(guard, step,
                         replace_unknown(step->start, replace_unknown(step->end, MISSING_TIME))))
            return false;
    }
    return true;
}

bool prune_guard_overlaps_job(const PruneGuard *guard, const JobFacts *facts)
{
    return facts->run_from != MISSING_TIME && facts->run_from < guard->pruned_time;
}

bool prune_guard_was_polled(const PruneGuard *guard, const JobFacts *facts)
{
    return facts->run_until >= guard->polled_since && facts->run_until <= guard->polled_until;
}
