#include "ingest/sync/recheck.h"

#include "ingest/sync/rotation.h"
#include "ingest/sync/stored_jobs.h"
#include "ingest/sync/window_iterator.h"

#include <inttypes.h>

static constexpr int64_t LATEST_RECORD_COUNT = 10'000;
static constexpr int64_t LATEST_RECORD_COUNT_AFTER_MODIFY = 200'000;
/* Limits the queries: with a small MaxQueryTimeRange, even a few records span many windows. */
static constexpr int MAX_LATEST_WINDOW_COUNT = 40;
/* Each day lists the last RECENT_AGE_S once and a thirtieth of all history, however often it
 * resyncs. With 10,000 jobs a day for five years, that is 930,000 rows a day. */
static constexpr int64_t RECENT_AGE_S = 32 * DAY_S;
static constexpr int64_t HISTORY_CYCLE_S = 30 * DAY_S;

typedef struct {
    LoadBuffer *buffer;
    GPtrArray *ids_without_usage;
    Period remaining;   /* the job end times that are neither pruned nor compared yet */
    int64_t first_time; /* the earliest time of any stored job */
    int64_t window_s;   /* the window size for the latest records */
} RecheckContext;

static bool compare_listing(RecheckContext *recheck, const LiveRecordList *listing, GError **error)
{
    g_autofree StoredJobStatus *stored = stored_jobs_find(
        recheck->buffer->session, recheck->buffer->cursor.cluster, listing, COMPARE_FIELDS, error);

    if (!stored)
        return false;
    for (size_t i = listing->records->len; i-- > 0;) {
        const LiveRecord *record = live_records_get(listing, i);

        /* A listing does not show late steps. If Slurm has purged steps, every job lacks usage, so
         * the refetch is limited to one request. */
        if (!stored[i].is_current)
            load_buffer_request_record(recheck->buffer, listing, record);
        else if (record->started && stored[i].lacks_usage &&
                 recheck->ids_without_usage->len < FETCHER_MAX_IDS_WITHOUT_RANGE)
            g_ptr_array_add(recheck->ids_without_usage, live_record_format_id(record));
    }
    fetcher_add_checkpoint(recheck->buffer->fetcher, 0);
    return load_buffer_drain(recheck->buffer, 0, NULL, error);
}

/* Compares the jobs that ended in `period`, newest first. Sets `period->until` to the stop time. */
static bool compare_period(RecheckContext *recheck, Period *period, int max_window_count,
                           GError **error)
{
    WindowIterator windows = { .slurm = recheck->buffer->slurm,
                               .cluster = recheck->buffer->cluster,
                               .position = MIN(period->until, recheck->remaining.until),
                               .end_time = MAX(period->since, recheck->remaining.since),
                               .size_s = recheck->window_s,
                               .registered = recheck->first_time };

    for (int i = 0; i < max_window_count && windows.position > windows.end_time; i++) {
        g_autoptr(LiveRecordList) listing = window_iterator_next(&windows, error);

        if (!listing || !compare_listing(recheck, listing, error))
            return false;
    }
    period->until = windows.position;
    return true;
}

/* sacctmgr's transaction log identifies a job only by its DBIndex, which sacct cannot select by. If
 * sacctmgr fails, the periodic recheck finds the change later. */
static bool has_modified_jobs(const LoadBuffer *buffer, int64_t since)
{
    g_autofree char *cluster = g_strconcat("cluster=", buffer->cluster, NULL);
    g_autofree char *start = g_strdup_printf("start=uts%" PRId64, since - 1);
    g_autoptr(GString) transactions = g_string_new(NULL);

    slurm_append_output(buffer->slurm, transactions, NULL, "sacctmgr", "-nP", "show", "transaction",
                        cluster, start, "format=Action,Info", NULL);
    /* Comment changes are ignored, because some sites' epilogs set one on every job. */
    return g_regex_match_simple("^Modify Job\\|.*\\b(wckey|tres_alloc) ?=", transactions->str,
                                G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool compare_latest_jobs(RecheckContext *recheck, int64_t now, GError **error)
{
    const Session *session = recheck->buffer->session;
    const SyncCursor *cursor = &recheck->buffer->cursor;
    int64_t since;

    if (!stored_jobs_find_nth_end(session, cursor->cluster, LATEST_RECORD_COUNT, &since, error))
        return false;
    recheck->window_s = MAX(now - replace_unknown(since, SLURM_FIRST_TIME), 1);
    if (is_known(since) && has_modified_jobs(recheck->buffer, cursor->rechecked) &&
        !stored_jobs_find_nth_end(session, cursor->cluster, LATEST_RECORD_COUNT_AFTER_MODIFY,
                                  &since, error))
        return false;

    Period period = { replace_unknown(since, SLURM_FIRST_TIME), now };
    if (!compare_period(recheck, &period, MAX_LATEST_WINDOW_COUNT, error))
        return false;
    recheck->remaining.until = period.until;
    return true;
}

/* `interval` must lie within one UTC day, and thus within one cycle of each RecheckCycle. */
static bool recheck_due_jobs(RecheckContext *recheck, Period interval, int64_t now, GError **error)
{
    const RecheckCycle recent = { SLURM_FIRST_TIME, RECENT_AGE_S, DAY_S };
    const RecheckCycle history = { recheck->first_time, INT64_MAX, HISTORY_CYCLE_S };
    const Period last_day = { MAX(interval.since, now - DAY_S), interval.until };
    Period slice = rotation_get_slice(&history, interval);

    /* A record that slurmdbd received late may end before all stored records. */
    if (interval.since % HISTORY_CYCLE_S == 0)
        slice.since = SLURM_FIRST_TIME;
    if (!compare_period(recheck, &slice, INT_MAX, error))
        return false;
    if (last_day.since >= last_day.until)
        return true;
    slice = rotation_get_slice(&recent, last_day);
    return compare_period(recheck, &slice, INT_MAX, error);
}

bool recheck_history(LoadBuffer *buffer, int64_t until, int64_t now, GError **error)
{
    Session *session = buffer->session;
    SyncCursor *cursor = &buffer->cursor;
    const int64_t pruned_time =
        pruning_get(session->prunings, span_from_string(cursor->cluster)).pruned_time;
    g_autoptr(GPtrArray) ids_without_usage = g_ptr_array_new_with_free_func(g_free);
    RecheckContext recheck = {
        .buffer = buffer,
        .ids_without_usage = ids_without_usage,
        .remaining = { MAX(pruned_time, SLURM_FIRST_TIME), until },
        .first_time = MAX(replace_unknown(session->first_time, now), SLURM_FIRST_TIME),
    };

    cursor->rechecked = CLAMP(replace_unknown(cursor->rechecked, now), now - HISTORY_CYCLE_S, now);
    if (!compare_latest_jobs(&recheck, now, error))
        return false;
    /* Commits after each day, so that an interrupted recheck resumes there. */
    while (cursor->rechecked < now) {
        const Period interval = { cursor->rechecked,
                                  MIN((cursor->rechecked / DAY_S + 1) * DAY_S, now) };

        if (!recheck_due_jobs(&recheck, interval, now, error))
            return false;
        cursor->rechecked = interval.until;
        if (!sync_cursor_commit(session, cursor, error))
            return false;
    }
    return load_buffer_refetch(buffer, ids_without_usage, error);
}
