#include "model/identity.h"

#include "model/truncation.h"
#include "model/usage_summary.h"

/* The maximum time by which a step starts after its job's End: node clocks differ. */
static constexpr int STEP_START_TOLERANCE_S = 300;

/* After a requeue, the new Submit and the previous End are recorded at different times. */
static constexpr int REQUEUE_TOLERANCE_S = 60;

static constexpr int KEY_LENGTH = 5;

static void build_sort_key(const SourceRow *row, int64_t key[KEY_LENGTH])
{
    const bool is_step = is_known(row->step);
    const int64_t origin = is_step ? row->start : row->submit;
    const bool has_times = is_known(row->start) || is_known(row->end);

    key[0] = (is_known(origin) ? 0 : (has_times ? 2 : 4)) + !is_known(row->raw_id);
    key[1] = replace_unknown(row->raw_id, row_get_composite_id(row));
    key[2] = replace_unknown(origin, row->start);
    key[3] = is_known(origin) ? UNKNOWN : row->end;
    key[4] = is_step ? row->run_key : row_get_run_key(row);
}

int identity_compare_rows(const SourceRow *a, const SourceRow *b)
{
    int64_t first[KEY_LENGTH], second[KEY_LENGTH];

    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    if (row_is_job(a) != row_is_job(b))
        return row_is_job(a) ? -1 : 1;
    build_sort_key(a, first);
    build_sort_key(b, second);
    for (size_t i = 0; i < KEY_LENGTH; i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return 0;
}

static bool are_known_unequal(int64_t a, int64_t b)
{
    return is_known(a) && is_known(b) && a != b;
}

static bool are_known_equal(int64_t a, int64_t b)
{
    return is_known(a) && a == b;
}

static bool ends_before(const SourceRow *a, const SourceRow *b)
{
    return is_known(a->end) && a->end < MAX(b->submit, b->start);
}

static bool starts_before_submit(const SourceRow *a, const SourceRow *b)
{
    return is_known(a->start) && a->start < b->submit;
}

void identity_shift_to_second_occurrence(SourceRow *job)
{
    const int64_t first = job->submit, shift_s = job->submit_ambiguity_s;

    job->submit += shift_s;
    job->submit_ambiguity_s = UNKNOWN;
    if (job->eligible >= first && job->eligible < job->submit)
        job->eligible += shift_s;
    if (job->start >= first && job->start < job->submit)
        job->start += shift_s;
    if (job->end >= first && job->end < MAX(job->submit, job->start))
        job->end += shift_s;
}

static bool is_second_occurrence(const SourceRow *local, const SourceRow *exact)
{
    if (!is_known(local->submit_ambiguity_s) ||
        local->submit + local->submit_ambiguity_s != exact->submit)
        return false;

    SourceRow second = *local;
    identity_shift_to_second_occurrence(&second);
    /* If `local` ended before the Submit of `exact`, `exact` may be the job's next run. */
    return !are_known_unequal(second.start, exact->start) &&
           !are_known_unequal(second.end, exact->end) &&
           (!is_known(local->end) || local->end > exact->submit ||
            are_known_equal(second.start, exact->start) || are_known_equal(second.end, exact->end));
}

bool identity_resolve_job_times(SourceRow *job, const SourceRow *other)
{
    const int64_t ambiguity_s = job->time_ambiguity_s;
    const bool start =
        is_known(ambiguity_s) && is_known(job->start) && job->start + ambiguity_s == other->start;
    const bool end =
        is_known(ambiguity_s) && is_known(job->end) && job->end + ambiguity_s == other->end;

    if (!start && !end)
        return false;
    if (start || (is_known(job->start) && is_known(job->elapsed_s) && !is_known(other->start)))
        job->start += ambiguity_s;
    if (end || (is_known(job->end) && !is_known(other->end) &&
                (is_known(job->elapsed_s) || job->end < job->start)))
        job->end += ambiguity_s;
    job->time_ambiguity_s = UNKNOWN;
    return true;
}

static int64_t get_implied_start(const SourceRow *job)
{
    return is_known(job->start) || !is_known(job->end) || !is_known(job->elapsed_s)
               ? job->start
               : job->end - job->elapsed_s;
}

/* Only the records of a resized job share a Start, so otherwise one of the two Ends is wrong. */
static bool is_corrected_end(const SourceRow *a, const SourceRow *b)
{
    const int64_t start = get_implied_start(a);

    return are_known_equal(start, get_implied_start(b)) && a->end > start && b->end > start &&
           is_known(a->state) && a->state != STATE_RESIZING && is_known(b->state) &&
           b->state != STATE_RESIZING;
}

/* Without Submit, a row matches a record with the same id and no conflicting time. The exceptions
 * are a corrected End, and the next daily window of `sacct -T`. */
RunMatch identity_match_run(const SourceRow *job, const SourceRow *record)
{
    if (!row_has_same_job_id(job, record))
        return MATCH_NONE;
    if (!are_known_unequal(job->submit, record->submit) &&
        (is_known(job->time_ambiguity_s) || is_known(record->time_ambiguity_s))) {
        SourceRow first = *job, second = *record;

        if (identity_resolve_job_times(&first, record) || identity_resolve_job_times(&second, job))
            return identity_match_run(&first, &second);
    }
    if (are_known_unequal(job->submit, record->submit))
        return is_second_occurrence(job, record) || is_second_occurrence(record, job)
                   ? MATCH_POSSIBLE
                   : MATCH_NONE;
    if (are_known_equal(job->submit, record->submit) || is_corrected_end(job, record) ||
        truncation_is_next_window(job, record) || truncation_is_next_window(record, job))
        return MATCH_SAME_TIME;
    if (are_known_unequal(job->start, record->start) || are_known_unequal(job->end, record->end))
        return MATCH_NONE;
    if (are_known_equal(job->start, record->start) || are_known_equal(job->end, record->end))
        return MATCH_SAME_TIME;
    if (ends_before(job, record) || ends_before(record, job) || starts_before_submit(job, record) ||
        starts_before_submit(record, job))
        return MATCH_NONE;

    /* Without a common time, an interrupted run matches only the same State and Elapsed. */
    if (job->phase == PHASE_FINISHED && record->phase == PHASE_FINISHED &&
        (row_is_interrupted_run(job) || row_is_interrupted_run(record)) &&
        (are_known_unequal(job->state, record->state) ||
         are_known_unequal(job->elapsed_s, record->elapsed_s)))
        return MATCH_NONE;
    return MATCH_POSSIBLE;
}

int64_t identity_get_latest_submit(const SourceRow *record)
{
    return is_known(record->submit)
               ? record->submit + replace_unknown(record->submit_ambiguity_s, 0)
               : INT64_MAX;
}

static bool is_shifted_by(int64_t from, int64_t to, int64_t shift_s)
{
    return !is_known(from) || !is_known(to) || to - from == shift_s;
}

int64_t identity_find_zone_shift_s(const SourceRow *from, const SourceRow *to)
{
    if (!is_known(from->end) || !is_known(to->end))
        return 0;

    const int64_t shift_s = to->end - from->end;
    const bool is_shifted = ABS(shift_s) <= MAX_ZONE_SHIFT_S && shift_s % ZONE_STEP_S == 0 &&
                            is_shifted_by(from->submit, to->submit, shift_s) &&
                            is_shifted_by(from->start, to->start, shift_s) &&
                            !are_known_unequal(from->elapsed_s, to->elapsed_s) &&
                            row_has_same_job_id(from, to);
    /* A shifted End alone does not show that `from` and `to` are the same run. */
    const bool is_confirmed = are_known_unequal(from->submit, to->submit) ||
                              are_known_unequal(from->start, to->start) ||
                              are_known_equal(from->elapsed_s, to->elapsed_s);
    return is_shifted && is_confirmed ? shift_s : 0;
}

bool identity_has_overlap(const SourceRow *a, const SourceRow *b)
{
    const SourceRow *earlier = a->end < b->end ? a : b, *later = earlier == a ? b : a;
    const int64_t origin = replace_unknown(
        later->submit,
        replace_unknown(later->start, later->end - replace_unknown(later->elapsed_s, 0)));

    return origin + REQUEUE_TOLERANCE_S < earlier->end;
}

int64_t identity_get_step_shift_s(const SourceRow *job, const SourceRow *step)
{
    const bool is_early = replace_unknown(step->start, step->end) < MAX(job->submit, job->start);

    return is_early ? replace_unknown(step->time_ambiguity_s, 0) : 0;
}

void identity_resolve_step_times(const SourceRow *job, SourceRow *step)
{
    const int64_t shift_s = identity_get_step_shift_s(job, step);

    /* If the step lasts `shift_s` or longer, its End is unambiguous and is not shifted. */
    if (is_known(step->end) && (!is_known(step->start) || step->end - step->start < shift_s))
        step->end += shift_s;
    if (is_known(step->start))
        step->start += shift_s;
}

TimeWindow identity_get_record_window(const SourceRow *record)
{
    return (TimeWindow){ replace_unknown(record->submit, replace_unknown(record->start, 0)),
                         is_known(record->end) ? record->end + STEP_START_TOLERANCE_S : INT64_MAX };
}

TimeWindow identity_get_step_window(const SourceRow *step)
{
    const int64_t time = replace_unknown(step->start, step->end);

    if (!is_known(time))
        return (TimeWindow){ INT64_MIN, INT64_MAX };

    const int64_t implied_start = is_known(step->elapsed_s) ? time - step->elapsed_s : INT64_MIN;
    return (TimeWindow){ replace_unknown(step->start, implied_start),
                         time + replace_unknown(step->time_ambiguity_s, 0) };
}

int64_t identity_score_step_match(const SourceRow *record, const SourceRow *step)
{
    if (!row_has_same_job_id(record, step))
        return UNKNOWN;

    int64_t time = replace_unknown(step->start, step->end);
    if (!is_known(time))
        return 0;
    time += identity_get_step_shift_s(record, step);

    const TimeWindow window = identity_get_record_window(record);
    const int64_t origin = window.first;
    /* Without Start or Elapsed, assume that the step started one second before its End. */
    const int64_t step_start =
        is_known(step->start) ? time : time - replace_unknown(step->elapsed_s, 1);
    const bool has_times = is_known(step->start) || is_known(step->elapsed_s);
    if (time < origin || (has_times && step_start > window.last))
        return UNKNOWN;

    /* A requeued job's new Submit can equal the Start of the previous run's last step. */
    const bool was_running = record->phase != PHASE_PENDING && !is_known(record->unstarted) &&
                             MAX(record->start, origin) <= step_start;
    /* Without Submit, a resized job's records have one Start; the step is in the first to end. */
    const bool had_ended = is_known(record->end) && record->end <= step_start &&
                           (is_known(step->start) || record->end < time);
    /* Prefers a record that had started, then the latest origin, then one that had not ended. */
    return (int64_t)was_running << 40 | origin << 1 | !had_ended;
}

int64_t identity_score_summary_match(const SourceRow *record, const SourceRow *row)
{
    UsageSummary header;

    if (!row_has_same_job_id(record, row) || are_known_unequal(record->submit, row->submit))
        return UNKNOWN;
    if (are_known_equal(record->submit, row->submit))
        return INT64_MAX;
    if (!usage_summary_parse_header(row->sampled_usage, &header) ||
        header.until <= MAX(record->submit, get_implied_start(record)) ||
        (is_known(record->end) && header.since >= record->end))
        return UNKNOWN;

    /* Without Submit, a resized job's records have one Start, so only End distinguishes them. */
    if (!is_known(record->end))
        return -REQUEUE_TOLERANCE_S;
    return -ABS(record->end - header.until);
}
