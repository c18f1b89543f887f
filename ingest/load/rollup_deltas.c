#include "ingest/load/rollup_deltas.h"

#include "base/containers.h"
#include "base/period.h"
#include "base/times.h"

static constexpr int64_t DAY_COUNT = MAX_TIME / DAY_S + 3;
static constexpr size_t MAX_PENDING_ROWS = 210000;
/* The length from which a run is deferred while the tables are full. */
static constexpr int64_t MIN_DEFERRED_RUN_S = 8 * DAY_S;

struct RollupDeltas {
    const Session *session;
    SumTable *tables[ROLLUP_COUNT]; /* NULL for a rollup that is summed from another */
    int64_t day_starts[DAY_COUNT];  /* a cache; 0 if not yet computed */
    GArray *deferred;               /* DeferredContribution, in the order of arrival */
    GStringChunk *deferred_texts;
};

/* What one job, step or finding adds to the rollups of its MeasureSet. */
typedef struct {
    const JobDelta *job;
    const MeasureSet *measures;
    const JobUsage *run;   /* only the times and the part are read */
    const double *amounts; /* of the whole run */
    unsigned retention_mask;
    Period period; /* a day must start in it */
} Contribution;

/* A long run can add a row for each of its days, and the caller cannot store rows in the middle of
 * a batch. So it is copied, and rollup_deltas_apply() divides it among its days. */
typedef struct {
    Contribution contribution; /* its pointers must be reset to the members below */
    JobDelta job;
    JobUsage run;
    double amounts[MEASURE_COUNT];
} DeferredContribution;

RollupDeltas *rollup_deltas_new(const Session *session)
{
    RollupDeltas *deltas = g_new0(RollupDeltas, 1);

    deltas->session = session;
    deltas->deferred = ARRAY_NEW(DeferredContribution);
    deltas->deferred_texts = g_string_chunk_new(4096);
    for (int i = 0; i < ROLLUP_COUNT; i++)
        if (rollup_find_source(&rollups[i]) == &rollups[i])
            deltas->tables[i] = sum_table_new(&rollups[i]);
    return deltas;
}

void rollup_deltas_free(RollupDeltas *deltas)
{
    for (int i = 0; i < ROLLUP_COUNT; i++)
        g_clear_pointer(&deltas->tables[i], sum_table_free);
    g_array_unref(deltas->deferred);
    g_string_chunk_free(deltas->deferred_texts);
    g_free(deltas);
}

static int64_t get_day_start(RollupDeltas *deltas, int64_t day)
{
    if (!deltas->day_starts[day] && day != MISSING_TIME)
        deltas->day_starts[day] = day_get_start_time(deltas->session->zone, day);
    return deltas->day_starts[day];
}

/* Returns the local day of `time`. Every UTC offset is less than a day. */
static int64_t find_day(RollupDeltas *deltas, int64_t time)
{
    int64_t day = MAX(time, MISSING_TIME) / DAY_S + 1;

    while (day > MISSING_TIME && get_day_start(deltas, day) > time)
        day--;
    return day;
}

static void add_day(RollupDeltas *deltas, const Contribution *contribution, int64_t day)
{
    const MeasureSet *measures = contribution->measures;
    const int sign = contribution->job->sign;
    double weights[PRORATION_METHOD_COUNT], sums[MEASURE_COUNT];
    int32_t known[MEASURE_COUNT];

    usage_compute_weights(contribution->run, get_day_start(deltas, day),
                          get_day_start(deltas, day + 1), weights);
    for (size_t i = 0; i < measures->count; i++) {
        const double sum = rint(contribution->amounts[i] * weights[measures->items[i].proration]);

        sums[i] = isnan(sum) ? 0 : sign * sum;
        known[i] = isnan(sum) ? 0 : sign;
    }
    for (int index = 0; index < ROLLUP_COUNT; index++) {
        if (!deltas->tables[index] || rollups[index].measures != measures ||
            !(rollups[index].retention & contribution->retention_mask))
            continue;

        MeasureSums *row = sum_table_get_sums(deltas->tables[index], &contribution->job->key, day);
        row->slices += sign;
        for (size_t i = 0; i < measures->count; i++) {
            row->sums[i] += sums[i];
            row->known[i] += known[i];
        }
    }
}

static void divide_among_days(RollupDeltas *deltas, const Contribution *contribution)
{
    const JobUsage *run = contribution->run;

    for (int64_t day = find_day(deltas, run->run_from);
         get_day_start(deltas, day) <= run->run_until; day++) {
        const int64_t start_time = get_day_start(deltas, day);

        if (day == MISSING_TIME ||
            (start_time >= contribution->period.since && start_time < contribution->period.until))
            add_day(deltas, contribution, day);
    }
}

static void defer_contribution(RollupDeltas *deltas, const Contribution *contribution)
{
    DeferredContribution copy = { *contribution, *contribution->job, .run = *contribution->run };

    memcpy(copy.amounts, contribution->amounts, contribution->measures->count * sizeof(double));
    for (int key = 0; key < KEY_COUNT; key++) {
        Span *text = &copy.job.key.values[key].text;

        if (!rollup_keys[key].integer_bytes && text->length)
            text->data =
                g_string_chunk_insert_len(deltas->deferred_texts, text->data, (gssize)text->length);
    }
    g_array_append_val(deltas->deferred, copy);
}

/* The tables stay full until they are applied, so a run is never subtracted before it is added.
 * Steps need no deferral: their rollup has few rows for each day. */
static void add_days(RollupDeltas *deltas, const Contribution *contribution)
{
    const JobUsage *run = contribution->run;

    if (!usage_is_counted(&contribution->job->usage))
        return;
    if (run->run_until - run->run_from >= MIN_DEFERRED_RUN_S &&
        contribution->measures != &step_measures && rollup_deltas_are_full(deltas))
        defer_contribution(deltas, contribution);
    else
        divide_among_days(deltas, contribution);
}

int64_t rollup_deltas_get_pruned_time(PruningTimes pruning, const MeasureSet *measures)
{
    return measures == &step_measures ? pruning.steps_pruned_time : pruning.pruned_time;
}

static void add_unpruned_days(RollupDeltas *deltas, const JobDelta *job, const MeasureSet *measures,
                              const JobUsage *run, const double *amounts)
{
    const Session *session = deltas->session;
    const int64_t pruned_time =
        is_known(session->steps_pruned_time) || is_known(session->pruned_time)
            ? rollup_deltas_get_pruned_time(
                  pruning_get(session->prunings, job->key.values[KEY_CLUSTER].text), measures)
            : UNKNOWN;

    add_days(deltas, &(Contribution){ job,
                                      measures,
                                      run,
                                      amounts,
                                      ROLLUP_RETAINED | ROLLUP_PRUNABLE,
                                      { pruned_time, INT64_MAX } });
}

static void set_computed_keys(JobDelta *job)
{
    const MeasureInputs *inputs = &job->usage.job;
    const unsigned unknown_units = usage_get_unknown_units(inputs);
    SumKeyValue *values = job->key.values;

    job->key.gpu_job = usage_has_gpus(&job->usage);
    values[KEY_INTERRUPTION].number = usage_get_interruption(inputs);
    values[KEY_UNKNOWN_UNITS].number = unknown_units ? unknown_units : UNKNOWN;
    values[KEY_SIZE].number = usage_round_cpus(inputs);
    values[KEY_MEM_SIZE].number = usage_round_mem_per_cpu_bytes(inputs);
}

void rollup_deltas_add_job(RollupDeltas *deltas, JobDelta *job)
{
    double amounts[MEASURE_COUNT];

    set_computed_keys(job);
    usage_compute_run_measures(&job->usage.job, amounts);
    add_unpruned_days(deltas, job, &job_measures, &job->usage, amounts);
}

void rollup_deltas_add_frozen_job(RollupDeltas *deltas, JobDelta *job, Period period,
                                  int64_t pricing_keys_time)
{
    double amounts[MEASURE_COUNT];
    Contribution contribution = {
        job, &job_measures, &job->usage, amounts, ROLLUP_RETAINED, period
    };

    set_computed_keys(job);
    usage_compute_run_measures(&job->usage.job, amounts);
    contribution.period.since = MAX(period.since, pricing_keys_time);
    add_days(deltas, &contribution);
    if (pricing_keys_time <= period.since)
        return;

    /* Clear what the rollups lack before `pricing_keys_time`. */
    job->key.values[KEY_GPU_TYPE].text = (Span){};
    job->key.values[KEY_INTERRUPTION].number = job->key.values[KEY_UNKNOWN_UNITS].number = UNKNOWN;
    for (int i = MEASURE_core_allocated; i < MEASURE_COUNT; i++)
        amounts[i] = NAN;
    contribution.period = (Period){ period.since, MIN(period.until, pricing_keys_time) };
    add_days(deltas, &contribution);
}

/* Steps and findings are not divided among architectures. */
static JobUsage make_whole_run(int64_t run_from, int64_t run_until)
{
    return (JobUsage){ .run_from = run_from,
                       .run_until = run_until,
                       .part = { .cpu_share = 1, .node_share = 1, .gpu_share = 1 },
                       .is_largest_part = true };
}

void rollup_deltas_add_step(RollupDeltas *deltas, JobDelta *job, const StepInputs *step)
{
    double amounts[STEP_MEASURE_COUNT];
    JobUsage run = make_whole_run(0, 0);

    job->key.values[KEY_STEP_TYPE].number = (int64_t)step->type;
    step_usage_compute_run(step, &job->usage, &run.run_from, &run.run_until);
    step_usage_compute_measures(step, amounts);
    add_unpruned_days(deltas, job, &step_measures, &run, amounts);
}

void rollup_deltas_add_finding(RollupDeltas *deltas, JobDelta *job, const FindingInputs *finding)
{
    const JobUsage run = make_whole_run(job->usage.run_from, job->usage.run_until);
    const bool is_flood = (RuleId)finding->rule == RULE_short_job_flood;
    SumKeyValue *values = job->key.values;
    double job_amounts[MEASURE_COUNT], amounts[FINDING_MEASURE_COUNT];

    values[KEY_RULE].number = (int64_t)finding->rule;
    values[KEY_FLOOD_USER].text = is_flood ? values[KEY_USER].text : (Span){};
    values[KEY_FLOOD_DAY].number = is_flood ? find_day(deltas, run.run_until) : UNKNOWN;
    usage_compute_run_measures(&job->usage.job, job_amounts);
    finding_usage_compute_measures(finding, &job->usage.job, job_amounts, amounts);
    add_unpruned_days(deltas, job, &finding_measures, &run, amounts);
}

bool rollup_deltas_are_full(const RollupDeltas *deltas)
{
    size_t row_count = 0;

    for (int i = 0; i < ROLLUP_COUNT; i++)
        row_count += deltas->tables[i] ? sum_table_get_size(deltas->tables[i]) : 0;
    return row_count > MAX_PENDING_ROWS;
}

static bool apply_tables(RollupDeltas *deltas, GError **error)
{
    /* A source follows the rollups that are summed from it, so it is emptied after them. */
    for (int i = 0; i < ROLLUP_COUNT; i++) {
        g_autoptr(SumTable) coarser = deltas->tables[i] ? NULL : sum_table_new(&rollups[i]);

        if (coarser)
            sum_table_roll_up(deltas->tables[rollup_find_source(&rollups[i]) - rollups], coarser);
        if (!sum_table_apply_deltas(coarser ? coarser : deltas->tables[i], deltas->session->conn,
                                    error))
            return false;
    }
    return true;
}

bool rollup_deltas_apply(RollupDeltas *deltas, GError **error)
{
    FOR_EACH_ELEMENT (DeferredContribution, deferred, deltas->deferred) {
        if (rollup_deltas_are_full(deltas) && !apply_tables(deltas, error))
            return false;
        deferred->contribution.job = &deferred->job;
        deferred->contribution.run = &deferred->run;
        deferred->contribution.amounts = deferred->amounts;
        divide_among_days(deltas, &deferred->contribution);
    }
    g_array_set_size(deltas->deferred, 0);
    g_string_chunk_clear(deltas->deferred_texts);
    return apply_tables(deltas, error);
}
