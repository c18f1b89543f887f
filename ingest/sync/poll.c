#include "ingest/sync/poll.h"

#include "ingest/load/progress.h"
#include "ingest/slurm/layouts.h"
#include "ingest/sync/cluster_metadata.h"
#include "ingest/sync/load_buffer.h"
#include "ingest/sync/recheck.h"
#include "ingest/sync/stored_jobs.h"
#include "ingest/sync/window_iterator.h"

static constexpr int64_t OVERLAP_S = INT64_C(15) * 60;
static constexpr int64_t RESYNC_INTERVAL_S = HOUR_S;
static constexpr int64_t RESYNC_LOOKBACK_S = 2 * DAY_S;
/* A killed step's usage can arrive this long after its job's end. A resync finds the usage that an
 * unresponsive node sends later. */
static constexpr int USAGE_DELAY_S = 120;
/* The maximum lag of the watermark on an idle cluster, which bounds the time range of a poll. */
static constexpr int64_t MAX_WATERMARK_LAG_S = 7 * DAY_S;
/* A poll restarts if another command changes its cursor. */
static constexpr int MAX_ATTEMPT_COUNT = 3;

typedef struct {
    LoadBuffer *buffer;
    SyncCursor *cursor;  /* the cursor of `buffer` */
    int64_t now, newest; /* the poll's start, and the latest time in its listings */
    int64_t refetch_since;
    int64_t window_s; /* the window size for recent jobs, or 0 */
    bool resync, found_ended, has_controller;
    GPtrArray *refetch_ids;   /* the ids of stored jobs to fetch again */
    GError *controller_error; /* a slurmctld failure; jobs are still loaded */
} ClusterPoll;

static WindowIterator create_window_iterator(const ClusterPoll *poll, int64_t from, int64_t to)
{
    return (WindowIterator){ .slurm = poll->buffer->slurm,
                             .cluster = poll->buffer->cluster,
                             .position = from,
                             .end_time = to,
                             .size_s = poll->window_s,
                             .registered = replace_unknown(poll->cursor->registered, poll->now) };
}

/* Loads a listing that has invalid rows unchanged, so that they are recorded as rejects. */
static void append_invalid_rows(ClusterPoll *poll, const LiveRecordList *listing)
{
    if (listing->has_invalid_rows)
        load_buffer_append(poll->buffer, listing->text, listing->observed_us);
}

/* Enqueues the records of `listing` that are missing or stale in the warehouse. Appends the running
 * records that have no layout to `without_layout`, which may be NULL. */
static bool request_changed_records(ClusterPoll *poll, const LiveRecordList *listing,
                                    GArray *without_layout, GError **error)
{
    g_autofree StoredJobStatus *stored =
        stored_jobs_find(poll->buffer->session, poll->cursor->cluster, listing,
                         poll->resync ? COMPARE_FIELDS : COMPARE_STATE, error);

    append_invalid_rows(poll, listing);
    for (size_t i = 0; stored && i < listing->records->len; i++) {
        const LiveRecord *record = live_records_get(listing, i);

        poll->newest = MAX(poll->newest, MAX(record->end, MAX(record->submit, record->start)));
        /* Before the first poll, a stored record is from a file, which may lack columns. */
        if (!stored[i].is_current || !is_known(poll->cursor->polled)) {
            load_buffer_request_record(poll->buffer, listing, record);
            poll->found_ended |= record->ended;
        } else if (record->started && record->ended &&
                   (record->end >= poll->refetch_since ||
                    (poll->resync && stored[i].lacks_usage))) {
            g_ptr_array_add(poll->refetch_ids, live_record_format_id(record));
        }
        /* slurmctld never reports a runaway job, so only a resync repeats the query. */
        if (without_layout && record->started && !record->ended && !stored[i].has_layout &&
            (poll->resync ? poll->has_controller : !stored[i].is_current))
            g_array_append_vals(without_layout, record, 1);
    }
    return stored != NULL;
}

/* slurmdbd omits the steps that ended before a query's time range, without an error. So windows
 * only find ids, and each job is then fetched for its whole run. Selecting by end time finds each
 * run of a requeued job, and the jobs that were never eligible. */
static bool load_ended_jobs(ClusterPoll *poll, int64_t since, GError **error)
{
    for (WindowIterator windows =
             create_window_iterator(poll, CLAMP(since, SLURM_FIRST_TIME, poll->now), poll->now + 1);
         !window_iterator_is_done(&windows);) {
        g_autoptr(LiveRecordList) listing = window_iterator_next(&windows, error);

        if (!listing || !request_changed_records(poll, listing, NULL, error))
            return false;
        poll->window_s = windows.size_s;
        if (!window_iterator_is_done(&windows))
            fetcher_add_checkpoint(poll->buffer->fetcher, MAX(poll->cursor->watermark,
                                                              MIN(poll->newest, windows.position)));
        if (!load_buffer_drain(poll->buffer, FETCHER_BACKLOG, &poll->cursor->watermark, error))
            return false;
    }
    return true;
}

/* Returns job text with the layouts of `without_layout`, or NULL if there are none. */
static GString *fetch_layouts(ClusterPoll *poll, const GArray *without_layout)
{
    const LoadBuffer *buffer = poll->buffer;
    g_autoptr(GPtrArray) jobs =
        without_layout->len && !poll->controller_error
            ? scontrol_show(buffer->slurm, buffer->cluster, "job", &poll->controller_error)
            : NULL;

    return jobs ? layouts_format_rows(buffer->slurm, buffer->cluster, jobs, without_layout) : NULL;
}

static bool load_active_jobs(ClusterPoll *poll, GError **error)
{
    LoadBuffer *buffer = poll->buffer;
    g_autoptr(LiveRecordList) listing =
        slurm_list_active(buffer->slurm, buffer->cluster, poll->now, error);
    g_autoptr(GArray) without_layout = g_array_new(false, false, sizeof(LiveRecord));

    if (!listing || !request_changed_records(poll, listing, without_layout, error))
        return false;

    g_autoptr(GString) layouts = fetch_layouts(poll, without_layout);
    fetcher_add_checkpoint(poll->buffer->fetcher, poll->cursor->watermark);
    if (!load_buffer_drain(poll->buffer, 0, &poll->cursor->watermark, error))
        return false;
    /* Layouts are committed last, or a crash could leave a record with only a layout. */
    load_buffer_append(buffer, layouts, listing->observed_us);
    return load_buffer_commit(buffer, error);
}

static bool poll_new_jobs(ClusterPoll *poll, int64_t since, GError **error)
{
    Session *session = poll->buffer->session;
    SyncCursor *cursor = poll->cursor;
    const bool may_have_late_usage =
        poll->resync ||
        cursor->polled < replace_unknown(cursor->last_job_end_seen_time, 0) + USAGE_DELAY_S;

    poll->refetch_since = may_have_late_usage ? cursor->watermark - USAGE_DELAY_S : INT64_MAX;
    /* Refetching open records updates the steps of running jobs. It also finds runaway jobs that an
     * administrator has closed, whose end time precedes every window. */
    if ((poll->resync &&
         !stored_jobs_list_open_ids(session, cursor->cluster, poll->refetch_ids, error)) ||
        !load_ended_jobs(poll, since, error) || !load_active_jobs(poll, error) ||
        !load_buffer_refetch(poll->buffer, poll->refetch_ids, error))
        return false;

    /* The watermark follows record times, because slurmctld replays old records after an outage. */
    cursor->watermark =
        CLAMP(MAX(cursor->watermark, poll->newest), poll->now - MAX_WATERMARK_LAG_S, poll->now);
    cursor->polled = poll->now;
    if (poll->found_ended)
        cursor->last_job_end_seen_time = poll->now;
    if (poll->resync)
        cursor->resynced = poll->now;
    return sync_cursor_commit(session, cursor, error);
}

/* Loads history in reverse order: recent jobs matter most, and windows start small where jobs are
 * dense. */
static bool backfill_history(ClusterPoll *poll, GError **error)
{
    for (WindowIterator windows =
             create_window_iterator(poll, poll->cursor->backfilled_to, SLURM_FIRST_TIME);
         !window_iterator_is_done(&windows);) {
        g_autoptr(LiveRecordList) listing = window_iterator_next(&windows, error);

        if (!listing)
            return false;
        append_invalid_rows(poll, listing);
        for (size_t i = 0; i < listing->records->len; i++)
            load_buffer_request_record(poll->buffer, listing, live_records_get(listing, i));
        fetcher_add_checkpoint(poll->buffer->fetcher, windows.position);
        if (!load_buffer_drain(poll->buffer,
                               window_iterator_is_done(&windows) ? 0 : FETCHER_BACKLOG,
                               &poll->cursor->backfilled_to, error))
            return false;
    }
    poll->cursor->backfilled_to = SLURM_FIRST_TIME;
    poll->cursor->rechecked = poll->now;
    return sync_cursor_commit(poll->buffer->session, poll->cursor, error);
}

static bool run_poll(ClusterPoll *poll, GError **error)
{
    LoadBuffer *buffer = poll->buffer;
    SyncCursor *cursor = poll->cursor;

    /* The transaction checks the warehouse's release before any of its tables is read. */
    if (!session_begin(buffer->session, error) ||
        !sync_cursor_read(buffer->session, buffer->cluster, poll->now, cursor, error) ||
        !db_run_text(buffer->session->conn, error, "ROLLBACK", NULL))
        return false;
    poll->resync |= cursor->resynced <= poll->now - RESYNC_INTERVAL_S;
    if (poll->resync &&
        !cluster_metadata_collect(buffer->session, buffer->slurm, poll->now, cursor,
                                  &poll->has_controller, &poll->controller_error, error))
        return false;

    g_autoptr(JobFetcher) fetcher =
        fetcher_new(buffer->slurm, buffer->cluster, cursor->stores_scripts);
    const int64_t since =
        MIN(cursor->watermark, poll->now) -
        (poll->resync && is_known(cursor->polled) ? RESYNC_LOOKBACK_S : OVERLAP_S);
    buffer->fetcher = fetcher;
    if (!poll_new_jobs(poll, since, error))
        return false;
    if (cursor->backfilled_to > SLURM_FIRST_TIME)
        return backfill_history(poll, error);
    return !poll->resync || recheck_history(buffer, since, poll->now, error);
}

/* Sets `is_stale` if the poll failed because another command changed the cursor. */
static SyncStatus try_poll(LoadBuffer buffer, bool resync, bool *is_stale, GError **error)
{
    g_autoptr(GString) text = buffer.text = g_string_new(NULL);
    g_autoptr(GPtrArray) refetch_ids = g_ptr_array_new_with_free_func(g_free);
    ClusterPoll poll = {
        .buffer = &buffer,
        .cursor = &buffer.cursor,
        .now = g_get_real_time() / G_USEC_PER_SEC,
        .newest = UNKNOWN,
        .resync = resync,
        .refetch_ids = refetch_ids,
    };

    progress_show_status(buffer.cluster);
    const bool succeeded = run_poll(&poll, error);
    progress_show_status(NULL);

    g_autoptr(GError) controller_error = poll.controller_error;
    *is_stale = buffer.cursor.is_stale && db_run_text(buffer.session->conn, NULL, "ROLLBACK", NULL);
    if (!succeeded)
        return SYNC_FAILED;
    if (!controller_error)
        return SYNC_DONE;
    error_set(error, ERROR_UNAVAILABLE, "its jobs are loaded, but slurmctld did not respond: %s",
              controller_error->message);
    return SYNC_WITHOUT_CONTROLLER;
}

SyncStatus sync_poll_cluster(Session *session, const Slurm *slurm, const char *cluster, bool resync,
                             LoadResult *total, GError **error)
{
    const LoadBuffer buffer = {
        .session = session, .slurm = slurm, .cluster = cluster, .total = total
    };
    SyncStatus status = SYNC_FAILED;
    bool is_stale = true;

    for (int attempt = 0; is_stale && attempt < MAX_ATTEMPT_COUNT; attempt++) {
        g_clear_error(error);
        status = try_poll(buffer, resync, &is_stale, error);
    }
    if (status != SYNC_DONE)
        g_prefix_error(error, "cluster %s: ", cluster);
    return status;
}
