#include "model/job_row_set.h"

#include "base/containers.h"
#include "base/error.h"
#include "model/identity.h"
#include "model/merge.h"
#include "model/pack.h"
#include "model/plausibility.h"
#include "model/resize.h"

#include <inttypes.h>
#include <stdlib.h>

/* A row, and the index of the record that it belongs to. */
typedef struct {
    SourceRow *row;
    size_t record_index;
    unsigned origins;
    uint32_t sequence; /* the order in which it was added */
} RowEntry;

/* Time bounds that avoid comparing a row with every record: a scrontab job keeps its id for all its
 * runs. Records that are not in time order only widen the bounds. */
typedef struct {
    size_t first_report;
    int64_t latest_submit, latest_time; /* maxima up to this record */
    int64_t earliest_time;              /* the minimum from this record on */
} RecordBounds;

struct JobRowSet {
    GPtrArray *pool; /* rows are allocated separately, so pointers stay valid as it grows */
    size_t pool_used;

    /* Each array has `capacity` elements. */
    RowEntry *reports;
    const SourceRow **ordered, **steps;
    JobRecord *records;
    RecordBounds *bounds; /* one for each record */
    size_t capacity;

    size_t report_count, record_count;
    uint32_t next_sequence;
    int64_t excluded_load_id;    /* 0 for none */
    GHashTable *pruned_load_ids; /* see job_row_set_retain_pruned_rows(); may be NULL */
};

JobRowSet *job_row_set_new(void)
{
    return g_memdup2(&(JobRowSet){ .pool = g_ptr_array_new_with_free_func(g_free) },
                     sizeof(JobRowSet));
}

void job_row_set_free(JobRowSet *set)
{
    g_ptr_array_unref(set->pool);
    g_free(set->reports);
    g_free(set->ordered);
    g_free(set->steps);
    g_free(set->records);
    g_free(set->bounds);
    g_free(set);
}

void job_row_set_clear(JobRowSet *set)
{
    set->pool_used = set->report_count = set->record_count = 0;
    set->next_sequence = 0;
    set->pruned_load_ids = NULL;
}

void job_row_set_exclude_load(JobRowSet *set, int64_t load_id)
{
    set->excluded_load_id = load_id;
}

void job_row_set_retain_pruned_rows(JobRowSet *set, GHashTable *pruned_load_ids)
{
    set->pruned_load_ids = pruned_load_ids;
}

static SourceRow *allocate_row(JobRowSet *set)
{
    if (set->pool_used == set->pool->len)
        g_ptr_array_add(set->pool, g_new(SourceRow, 1));
    return set->pool->pdata[set->pool_used++];
}

/* Skips the sort if the rows are already sorted, as they usually are. */
static void sort_reports(JobRowSet *set, GCompareFunc compare)
{
    for (size_t i = 1; i < set->report_count; i++) {
        if (compare(&set->reports[i - 1], &set->reports[i]) > 0) {
            qsort(set->reports, set->report_count, sizeof(RowEntry), compare);
            return;
        }
    }
}

/* Orders by identity, then by precedence, then by descending input position. */
static int compare_identities(const void *a, const void *b)
{
    const RowEntry *first = a, *second = b;
    int order = identity_compare_rows(first->row, second->row);

    if (!order)
        order = merge_compare_precedence(first->row, second->row);
    return order ? order : int64_compare(second->sequence, first->sequence);
}

static int compare_record_indexes(const void *a, const void *b)
{
    const RowEntry *first = a, *second = b;
    const int order = int64_compare((int64_t)first->record_index, (int64_t)second->record_index);

    return order ? order : compare_identities(a, b);
}

/* Merges the reports from index `first` on that have equal identity and precedence, and so belong
 * to one load, into the first. Returns the index after the last of them. */
static size_t merge_equal_precedence(JobRowSet *set, size_t first)
{
    RowEntry *report = &set->reports[first];
    size_t end = first + 1;

    set->ordered[0] = report->row;
    for (; end < set->report_count; end++) {
        const RowEntry *other = &set->reports[end];

        if (identity_compare_rows(report->row, other->row) != 0 ||
            merge_compare_precedence(report->row, other->row) != 0)
            break;
        set->ordered[end - first] = other->row;
        report->origins |= other->origins;
    }
    if (end - first > 1) {
        SourceRow merged_row;

        merge_reports(set->ordered, end - first, &merged_row);
        *report->row = merged_row;
    }
    return end;
}

static bool is_from_pruned_load(const JobRowSet *set, const SourceRow *row)
{
    return set->pruned_load_ids && !row_is_summary_only(row) &&
           (!is_known(row->load_id) || g_hash_table_contains(set->pruned_load_ids, &row->load_id));
}

/* Returns the report among the first `count` that makes `row` redundant, or NULL. */
static RowEntry *find_superseding_report(const JobRowSet *set, size_t count, const SourceRow *row)
{
    for (size_t i = count; i-- > 0;) {
        RowEntry *report = &set->reports[i];

        if (identity_compare_rows(report->row, row) != 0)
            break;
        if (!merge_is_redundant(row, report->row))
            continue;
        /* Keeps the stored rows unchanged when the same file is loaded again. */
        if (i + 1 == count && row->observed_us == report->row->observed_us &&
            row_has_same_content(row, report->row))
            report->row->load_id = row->load_id;
        if (!is_from_pruned_load(set, row) || is_from_pruned_load(set, report->row))
            return report;
    }
    return NULL;
}

/* Discards the redundant reports. Rows of different loads are never combined here, so that
 * removing a load can remove just its rows. */
static void remove_redundant_reports(JobRowSet *set)
{
    size_t kept = 0, free_index = set->report_count;

    sort_reports(set, compare_identities);
    for (size_t first = 0, end; first < set->report_count; first = end) {
        end = merge_equal_precedence(set, first);

        const RowEntry report = set->reports[first];
        RowEntry *superseding = find_superseding_report(set, kept, report.row);
        for (size_t i = superseding ? first : first + 1; i < end; i++)
            set->pool->pdata[--free_index] = set->reports[i].row;
        if (superseding) {
            superseding->origins |= report.origins;
        } else {
            set->pool->pdata[kept] = report.row;
            set->reports[kept++] = report;
        }
    }
    /* Truncating to JOB_MAX_ROWS drops the steps with the highest numbers, which sort last. */
    set->pool_used = set->report_count = MIN(kept, JOB_MAX_ROWS);
}

static void add_report(JobRowSet *set, SourceRow *row, unsigned origins)
{
    if (set->report_count == set->capacity) {
        set->capacity = set->capacity * 2 + 8;
        set->reports = g_renew(RowEntry, set->reports, set->capacity);
        set->ordered = g_renew(const SourceRow *, set->ordered, set->capacity);
        set->steps = g_renew(const SourceRow *, set->steps, set->capacity);
        set->records = g_renew(JobRecord, set->records, set->capacity + 1);
        set->bounds = g_renew(RecordBounds, set->bounds, set->capacity);
    }
    set->reports[set->report_count++] =
        (RowEntry){ .row = row, .origins = origins, .sequence = set->next_sequence++ };
}

bool job_row_set_add_packed(JobRowSet *set, Span packed, unsigned origins, GError **error)
{
    /* Each row is a delta from the previous row as it was unpacked, before any check or merge. */
    for (SourceRow unpacked = blank_row; packed.length;) {
        if (!unpack_row(&unpacked, &packed, &unpacked))
            return fail(error, "a stored job record is corrupt");
        if (unpacked.load_id == set->excluded_load_id)
            continue;

        SourceRow *row = allocate_row(set);
        *row = unpacked;
        plausibility_check_row(row);
        add_report(set, row, origins);
        if (set->report_count >= JOB_MAX_ROWS + JOB_MAX_ROWS / 4)
            remove_redundant_reports(set);
    }
    return true;
}

static const SourceRow *merge_rows(JobRowSet *set, const SourceRow *const *reports, size_t count)
{
    if (count == 1)
        return reports[0];

    SourceRow *row = allocate_row(set);
    merge_reports(reports, count, row);
    return row;
}

/* Returns the index of the only record that matches `job`; `record_count` for none or several. */
static size_t find_run(const JobRowSet *set, const SourceRow *job)
{
    size_t found = set->record_count, candidate_count = 0, elapsed_match = found,
           elapsed_matches = 0;

    for (size_t i = set->record_count; i-- > 0;) {
        if (set->bounds[i].latest_submit < job->submit)
            break;

        const RunMatch match = identity_match_run(job, set->records[i].job);

        if (match == MATCH_SAME_TIME)
            return i;
        if (match == MATCH_POSSIBLE && candidate_count++ == 0)
            found = i;
        if (match == MATCH_POSSIBLE && is_known(job->elapsed_s) &&
            job->elapsed_s == set->records[i].job->elapsed_s && elapsed_matches++ == 0)
            elapsed_match = i;
    }
    if (candidate_count == 1)
        return found;
    /* Of several possible records, selects the only one with the same Elapsed. */
    return elapsed_matches == 1 && set->record_count < JOB_TIME_INDEX_MIN_RUNS ? elapsed_match
                                                                               : set->record_count;
}

/* The rows of a record differ in Submit only if an ambiguous local time means its second
 * occurrence. Replaces such `rows` with shifted copies. */
static void resolve_ambiguous_submit(JobRowSet *set, const SourceRow **rows, size_t count)
{
    int64_t submit = UNKNOWN;

    for (size_t i = 0; i < count; i++)
        submit = MAX(submit, rows[i]->submit);
    for (size_t i = 0; i < count; i++) {
        if (!is_known(rows[i]->submit_ambiguity_s) || rows[i]->submit == submit)
            continue;

        SourceRow *second = memcpy(allocate_row(set), rows[i], sizeof *second);
        identity_shift_to_second_occurrence(second);
        rows[i] = second;
    }
}

static void resolve_ambiguous_times(JobRowSet *set, const SourceRow **rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t other = 0; other < count && is_known(rows[i]->time_ambiguity_s); other++) {
            SourceRow resolved = *rows[i];

            if (identity_resolve_job_times(&resolved, rows[other]))
                rows[i] = memcpy(allocate_row(set), &resolved, sizeof resolved);
        }
    }
}

static void update_submit_bounds(JobRowSet *set, size_t changed)
{
    for (size_t i = changed; i < set->record_count; i++)
        set->bounds[i].latest_submit = MAX(identity_get_latest_submit(set->records[i].job),
                                           i ? set->bounds[i - 1].latest_submit : INT64_MIN);
}

static void update_time_bounds(JobRowSet *set)
{
    int64_t latest = INT64_MIN, earliest = INT64_MAX;

    for (size_t i = 0, back = set->record_count; back-- > 0; i++) {
        latest = MAX(latest, identity_get_record_window(set->records[i].job).last);
        earliest = MIN(earliest, identity_get_record_window(set->records[back].job).first);
        set->bounds[i].latest_time = latest;
        set->bounds[back].earliest_time = earliest;
    }
}

/* Groups the job rows, which sort first, into records. Returns the number of job rows. */
static size_t build_records(JobRowSet *set)
{
    size_t job_rows = 0;

    for (; job_rows < set->report_count && row_is_job(set->reports[job_rows].row); job_rows++) {
        RowEntry *report = &set->reports[job_rows];
        size_t count = 0;

        if (job_rows > 0 && identity_compare_rows(report[-1].row, report->row) == 0)
            report->record_index = report[-1].record_index;
        else
            report->record_index = find_run(set, report->row);
        if (report->record_index == set->record_count)
            set->bounds[set->record_count++].first_report = job_rows;
        for (size_t i = set->bounds[report->record_index].first_report; i <= job_rows; i++)
            if (set->reports[i].record_index == report->record_index)
                set->ordered[count++] = set->reports[i].row;
        resolve_ambiguous_submit(set, set->ordered, count);
        resolve_ambiguous_times(set, set->ordered, count);
        set->records[report->record_index] =
            (JobRecord){ .job = merge_rows(set, set->ordered, count) };
        update_submit_bounds(set, report->record_index);
    }
    update_time_bounds(set);
    return job_rows;
}

static size_t find_first_record_from(const JobRowSet *set, int64_t time)
{
    size_t low = 0, high = set->record_count;

    while (low < high) {
        const size_t middle = (low + high) / 2;

        if (set->bounds[middle].latest_time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the index of the record of `step`, or `record_count` if `step` is an orphan. */
static size_t find_step_record(const JobRowSet *set, size_t job_rows, const SourceRow *step)
{
    const TimeWindow window = identity_get_step_window(step);
    size_t found = set->record_count;
    int64_t best_score = UNKNOWN, tied_score = UNKNOWN;

    for (size_t i = 0; i < job_rows && is_known(step->run_key); i++) {
        const SourceRow *job = set->reports[i].row;

        if (row_get_run_key(job) == step->run_key && row_has_same_job_id(job, step))
            return set->reports[i].record_index;
    }
    for (size_t i = find_first_record_from(set, window.first);
         i < set->record_count && set->bounds[i].earliest_time <= window.last; i++) {
        const int64_t score = identity_score_step_match(set->records[i].job, step);

        /* Records with an equal or unknown Start are ordered by End. */
        if (score > best_score)
            found = i;
        else if (score == best_score && is_known(score) &&
                 (score == 0 || (!is_known(set->records[i].job->start) &&
                                 !(score & 1 && is_known(set->records[found].job->end)))))
            tied_score = best_score;
        best_score = MAX(best_score, score);
    }
    return tied_score == best_score ? set->record_count : found;
}

/* Returns the index of the record of the summary-only `row`; `record_count` for none or a tie. */
static size_t find_summary_record(const JobRowSet *set, const SourceRow *row)
{
    size_t found = set->record_count;
    int64_t best_score = UNKNOWN;

    for (size_t i = find_first_record_from(set, row->submit);
         i < set->record_count && best_score < INT64_MAX; i++) {
        const int64_t score = identity_score_summary_match(set->records[i].job, row);

        if (score >= best_score)
            found = score > best_score ? i : set->record_count;
        best_score = MAX(best_score, score);
    }
    return found;
}

/* Replaces the job row of `record` with a copy that has the best summary of `count` `reports`. */
static void attach_summary(JobRowSet *set, JobRecord *record, const SourceRow *const *reports,
                           size_t count)
{
    SourceRow *job = memcpy(allocate_row(set), record->job, sizeof *job);

    job->sampled_usage = merge_select_summary(reports, count);
    record->job = job;
}

/* Sets the conflict flags of `record` from the `count` `reports` that gave `merged_row`. */
static void flag_conflicts(JobRecord *record, const RowEntry *reports, size_t count,
                           const SourceRow *merged_row)
{
    const bool has_steps = is_known(record->reports[record->report_count - 1]->step);
    unsigned overruled = 0, accepted = 0;

    for (size_t i = 0; i < count && count > 1; i++)
        *(merge_is_overruled(reports[i].row, merged_row, has_steps) ? &overruled : &accepted) |=
            reports[i].origins;
    record->is_corrected |= overruled & (FROM_STORE | FROM_PRUNED) && accepted & FROM_INPUT;
    record->is_input_overruled |= overruled & FROM_INPUT;
}

/* Fills a record from its source rows at index `first` on. Returns the next row index. */
static size_t collect_steps(JobRowSet *set, size_t record_index, size_t first)
{
    JobRecord *record = &set->records[record_index];
    size_t end = first;

    for (; end < set->report_count && set->reports[end].record_index == record_index; end++) {
        const RowEntry *report = &set->reports[end];

        set->ordered[end] = report->row;
        record->origins |= report->origins;
        record->job_origins |= row_is_job(report->row) ? report->origins : 0;
    }
    record->reports = set->ordered + first;
    record->report_count = end - first;
    record->is_truncated = set->report_count == JOB_MAX_ROWS;
    record->steps = set->steps + first;
    for (size_t i = first, next = first; i < end && record->job; i = next) {
        while (next < end && set->ordered[next]->step == set->ordered[i]->step &&
               row_is_job(set->ordered[next]) == row_is_job(set->ordered[i]))
            next++;
        if (row_is_summary_only(set->ordered[i])) {
            attach_summary(set, record, set->ordered + first, next - first);
            continue;
        }

        const SourceRow *row = record->job;
        if (is_known(set->ordered[i]->step))
            row = set->steps[first + record->step_count++] =
                merge_rows(set, set->ordered + i, next - i);
        flag_conflicts(record, set->reports + i, next - i, row);
    }
    return end;
}

static void link_resized_records(JobRecord *records, size_t count)
{
    for (size_t i = 0; i + 1 < count && records[i + 1].job; i++) {
        if (resize_is_continuation(records[i].job, records[i + 1].job)) {
            records[i].resized_to = &records[i + 1];
            records[i + 1].resized_from = &records[i];
        }
    }
}

bool job_row_set_resolve_records(JobRowSet *set, const JobRecord **records, size_t *count,
                                 GError **error)
{
    remove_redundant_reports(set);
    if (set->report_count > JOB_MAX_RUNS && row_is_job(set->reports[JOB_MAX_RUNS].row))
        return fail(error, "job %" PRId64 " has more than %d runs, which is the limit",
                    replace_unknown(set->reports[0].row->raw_id, set->reports[0].row->parent_id),
                    JOB_MAX_RUNS);

    const size_t job_rows = build_records(set);
    for (RowEntry *report = set->reports + job_rows; report < set->reports + set->report_count;
         report++)
        report->record_index = is_known(report->row->step)
                                   ? find_step_record(set, job_rows, report->row)
                                   : find_summary_record(set, report->row);
    if (set->report_count > job_rows)
        set->records[set->record_count] = (JobRecord){};
    sort_reports(set, compare_record_indexes);

    *count = 0;
    for (size_t first = 0; first < set->report_count; ++*count)
        first = collect_steps(set, *count, first);
    link_resized_records(set->records, *count);
    *records = set->records;
    return true;
}
