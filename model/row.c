#include "model/row.h"

#include "base/hostlist.h"
#include "base/times.h"
#include "model/task_range.h"

/* The most by which Start can precede Submit, as it does in the record after a resize. */
static constexpr int64_t MAX_RUN_BEFORE_RESIZE_S = 400 * DAY_S;

#define BLANK_NUMBER(name, ...) .name = UNKNOWN,
const SourceRow blank_row = { ROW_NUMBERS(BLANK_NUMBER) };

bool row_has_same_content(const SourceRow *a, const SourceRow *b)
{
    for (size_t i = 0; i < ROW_NUMBER_COUNT; i++)
        if (a->numbers[i] != b->numbers[i] && i != ROW_INDEX_observed_us && i != ROW_INDEX_load_id)
            return false;
    for (size_t i = 0; i < ROW_TEXT_COUNT; i++)
        if (!span_equal(a->texts[i], b->texts[i]))
            return false;
    return true;
}

SourceRow row_copy_run_identity(const SourceRow *job)
{
    SourceRow row = blank_row;

    row.phase = PHASE_UNSTATED;
    row.raw_id = job->raw_id;
    row.parent_id = job->parent_id;
    row.array_task = job->array_task;
    row.het_offset = job->het_offset;
    row.submit = job->submit;
    row.start = job->start;
    return row;
}

bool row_is_summary_only(const SourceRow *row)
{
    if (!row->sampled_usage.length || row->phase != PHASE_UNSTATED)
        return false;

    const SourceRow identity = row_copy_run_identity(row);
    SourceRow rest = *row;

    rest.sampled_usage = (Span){};
    /* The parser adds these fields when it reads such a row from text. */
    rest.in_epoch = rest.midnight_bounds = rest.reports_constraints = UNKNOWN;
    rest.submit_ambiguity_s = rest.time_ambiguity_s = UNKNOWN;
    return row_has_same_content(&rest, &identity);
}

int64_t row_get_memory_request(const SourceRow *job, int64_t cpus, int64_t nodes)
{
    return replace_unknown(
        multiply_if_known(job->mem_req_per_node_bytes, nodes),
        replace_unknown(multiply_if_known(job->mem_req_per_cpu_bytes, cpus), job->mem_req_bytes));
}

int64_t row_get_elapsed_s(const SourceRow *row)
{
    if (is_known(row->elapsed_s) || !is_known(row->start) || !is_known(row->end))
        return row->elapsed_s;
    return MAX(row->end - row->start - replace_unknown(row->suspended_s, 0), 0);
}

int64_t row_get_node_count(const SourceRow *row)
{
    return is_known(row->nodes) || !row->nodelist.length ? row->nodes
                                                         : hostlist_count_hosts(row->nodelist);
}

/* The machine that loads a job may not have the cluster's users, so other uids are not resolved. */
Span row_get_cancelling_user(const SourceRow *job)
{
    int64_t uid;

    if (job->state != STATE_CANCELLED)
        return (Span){};
    if (!parse_number(job->cancelled_by, &uid))
        return job->cancelled_by;
    if (uid == job->uid && job->user.length)
        return job->user;
    return uid == 0 ? SPAN("root") : job->cancelled_by;
}

bool row_is_interrupted_run(const SourceRow *job)
{
    return job->state == STATE_REQUEUED || job->state == STATE_RESIZING ||
           job->state == STATE_PREEMPTED || job->state == STATE_NODE_FAIL;
}

int64_t row_get_run_key(const SourceRow *job)
{
    const int64_t time = replace_unknown(job->submit, replace_unknown(job->end, job->start));

    if (is_known(time))
        return time;
    return row_is_interrupted_run(job)
               ? -1 - (replace_unknown(job->elapsed_s, 0) * 256 + job->state)
               : 0;
}

static RowPhase infer_phase(const SourceRow *row)
{
    if (row->state == STATE_PENDING)
        return PHASE_PENDING;
    if (row->state == STATE_RUNNING || row->state == STATE_SUSPENDED)
        return PHASE_RUNNING;
    if (is_known(row->state) || is_known(row->end))
        return PHASE_FINISHED;
    if (row->phase == PHASE_RUNNING)
        return is_known(row->unstarted) ? PHASE_PENDING : PHASE_RUNNING;
    return PHASE_UNSTATED;
}

void row_keep_step_fields(SourceRow *row)
{
#define BLANK_IF_ANY(name)
#define BLANK_IF_JOB(name) row->name = blank_row.name;
#define BLANK_JOB_NUMBER(name, codec, phase, owner) BLANK_IF_##owner(name)
#define BLANK_JOB_TEXT(name, phase, owner) BLANK_IF_##owner(name)
    ROW_NUMBERS(BLANK_JOB_NUMBER)
    ROW_TEXTS(BLANK_JOB_TEXT)
}

static void normalize_step(SourceRow *step)
{
    /* For a step, Submit is the start time and ReqCPUS is the allocation. */
    step->start = replace_unknown(step->start, step->submit);
    step->cpus = replace_unknown(step->cpus, step->cpus_req);
    step->nodes = replace_unknown(step->nodes, step->nodes_req);

    row_keep_step_fields(step);
    if (step_get_number(step) < 0)
        step->name = (Span){};

    /* Until a step reports its end and usage, slurmdbd shows it with the state of its ended job. */
    if (step->phase == PHASE_FINISHED && is_known(step->state) && step->cpu_ms == 0 &&
        !is_known(step->cpu_polled_ms) && !is_known(step->max_rss_bytes)) {
        step->inherited_state = step->state;
        step->state = UNKNOWN;
    }
}

/* A time before SLURM_FIRST_TIME beside later ones comes from a clock that was reset, as does a
 * Start more than MAX_RUN_BEFORE_RESIZE_S before Submit. It becomes unknown, and so does an Elapsed
 * that counts from it. */
void row_drop_impossible_times(SourceRow *row)
{
    int64_t *const times[] = { &row->submit, &row->eligible, &row->start, &row->end };
    const int64_t latest_time = MAX(MAX(row->submit, row->start), row->end);

    if (latest_time < SLURM_FIRST_TIME)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (*times[i] < SLURM_FIRST_TIME)
            *times[i] = UNKNOWN;
    if (is_known(row->start) && row->start + MAX_RUN_BEFORE_RESIZE_S < row->submit)
        row->start = row->elapsed_s = UNKNOWN;
    if (!is_known(row->start) && row->elapsed_s > latest_time - SLURM_FIRST_TIME)
        row->elapsed_s = row->unstarted = UNKNOWN;
}

void row_normalize(SourceRow *row)
{
    row_drop_impossible_times(row);
    row->phase = infer_phase(row);
    /* For a Start or End that a job does not have yet, sacct -T prints its -S or -E time. */
    if (row->phase == PHASE_PENDING)
        row->start = UNKNOWN;
    if (row->phase == PHASE_PENDING || row->phase == PHASE_RUNNING)
        row->end = UNKNOWN;

    if (is_known(row->step))
        normalize_step(row);
}

int64_t task_range_count_tasks(Span range)
{
    Span list = span_consume_field(&range, '%');
    int64_t count = 0, throttle;

    if (!list.length || (range.length && !parse_number(range, &throttle)))
        return UNKNOWN;
    while (list.length) {
        Span unparsed = list;
        TaskInterval interval;

        /* sacct truncates a long task range with "..." at any position. */
        if (!task_range_consume_interval(&list, &interval) || interval.last > MAX_ARRAY_TASK)
            return span_contains(span_consume_field(&unparsed, ','), "...") ? count + 1 : UNKNOWN;
        count += (interval.last - interval.first) / interval.stride + 1;
    }
    return count;
}
