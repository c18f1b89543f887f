#include "ingest/load/rollup_inputs.h"

#include "base/times.h"
#include "ingest/load/wire.h"

/* The keys that are columns of the job: X(key, SQL, the SumKeyValue's initializer). */
#define CODE(value) .number = (value) ? (int64_t)(value) : UNKNOWN
#define STORED_KEYS(X)                                                                             \
    X(CLUSTER, "j.cluster", .text = cluster)                                                       \
    X(USER, "j.username", .text = facts->user)                                                     \
    X(ACCOUNT, "j.account", .text = facts->account)                                                \
    X(PARTITION, "j.partition", .text = facts->partition)                                          \
    X(ARCH, "coalesce(p.arch, j.arch)", .text = job.usage.part.arch)                               \
    X(QOS, "j.qos", .text = facts->qos)                                                            \
    X(GPU_TYPE, "j.gpu_type", .text = facts->gpu_type)                                             \
    X(STATE, "j.state", CODE(facts->state))                                                        \
    X(LAUNCHER, "j.launcher", CODE(facts->launcher))                                               \
    X(COVERAGE, "j.coverage", CODE(facts->coverage))                                               \
    X(RESERVATION, "j.reservation", .text = facts->reservation)                                    \
    X(WCKEY, "j.wckey", .text = facts->wckey)                                                      \
    X(WAIT_REASON, "j.wait_reason", .text = facts->wait_reason)                                    \
    X(WORKFLOW_ENGINE, "j.workflow_engine", CODE(facts->workflow_engine))

void rollup_inputs_add_facts(RollupDeltas *deltas, Span cluster, const JobFacts *facts)
{
    JobDelta job = { .sign = 1 };

    for (size_t part = 0; part < usage_count_parts(facts); part++) {
        job.usage = usage_extract_part(facts, part);
#define SET_KEY(name, sql, value) job.key.values[KEY_##name] = (SumKeyValue){ value };
        STORED_KEYS(SET_KEY)
        rollup_deltas_add_job(deltas, &job);
    }
    for (size_t i = 0; i < facts->step_count; i++) {
        const StepInputs step = step_usage_extract_inputs(&facts->steps[i]);

        rollup_deltas_add_step(deltas, &job, &step);
    }
    for (uint32_t bits = facts->finding_bits; bits; bits &= bits - 1) {
        const FindingInputs finding =
            finding_usage_extract_inputs(facts, (RuleId)__builtin_ctz(bits));

        rollup_deltas_add_finding(deltas, &job, &finding);
    }
}

/* A column with the `inputs` of the job's rows in `table`, as one binary float8 after another. In a
 * statement that deletes those rows, the subquery still sees them. */
#define PACK_INPUT(name, sql) " || float8send(coalesce((" sql ")::float8, 'NaN'))"
#define PACKED_ROWS(table, inputs, condition)                                                      \
    ", CASE WHEN coalesce(p.ordinality, 1) = 1 AND " condition                                     \
    " THEN (SELECT string_agg(''::bytea" inputs(PACK_INPUT) ", NULL) FROM eff_store." table        \
                                                            " WHERE job_key = j.job_key) END"

void rollup_inputs_append_query(SqlBuilder *sql, const char *jobs, StoredJobTable table)
{
#define SELECT_KEY(name, key_sql, value) key_sql ", "
#define SELECT_INPUT(name) ", j." #name
    static const char job_columns_sql[] = STORED_KEYS(
        SELECT_KEY) "j.run_from, j.run_until, coalesce(p.ordinality, 1), coalesce(p.cpu_share, 1),"
                    " coalesce(p.node_share, 1), coalesce(p.gpu_share, 1)" MEASURE_INPUTS(
                        SELECT_INPUT);
    static const char *const last_columns_sql[] = {
        [ROWS_OF_JOB] = (PACKED_ROWS("step", STEP_INPUTS, "j.step_count > 0")
                             PACKED_ROWS("finding", FINDING_INPUTS, "j.finding_rules IS NOT NULL")),
        [ROWS_OF_FROZEN_JOB] =
            ", j.since_time, j.until_time, (SELECT pricing_keys_time FROM eff_store.cluster WHERE name = j.cluster)",
    };

    sql->binary_result = true;
    sql_append(sql,
               "SELECT %s%s FROM %s j LEFT JOIN unnest(j.arch_parts) WITH ORDINALITY p ON true",
               job_columns_sql, last_columns_sql[table], jobs);
}

static double consume_real(Span *packed)
{
    const int64_t bits = wire_read_integer((Span){ packed->data, sizeof bits });
    double value;

    memcpy(&value, &bits, sizeof value);
    *packed = span_drop_bytes(*packed, sizeof bits);
    return value;
}

static void add_packed_rows(RollupDeltas *deltas, JobDelta *job, Span steps, Span findings)
{
    while (steps.length) {
        StepInputs step;

#define READ_STEP_INPUT(name, sql) step.name = consume_real(&steps);
        STEP_INPUTS(READ_STEP_INPUT)
        rollup_deltas_add_step(deltas, job, &step);
    }
    while (findings.length) {
        FindingInputs finding;

#define READ_FINDING_INPUT(name, sql) finding.name = consume_real(&findings);
        FINDING_INPUTS(READ_FINDING_INPUT)
        rollup_deltas_add_finding(deltas, job, &finding);
    }
}

/* Reads the columns that every StoredJobTable has, and returns their number. */
static int read_job(const PGresult *rows, int row, JobDelta *job)
{
    JobUsage *usage = &job->usage;
    int column = 0;

#define READ_KEY(name, sql, value)                                                                 \
    job->key.values[KEY_##name] = sum_key_read_value(KEY_##name, rows, row, column++);
    STORED_KEYS(READ_KEY)
    usage->run_from = replace_unknown(wire_get_integer(rows, row, column++), MISSING_TIME);
    usage->run_until = replace_unknown(wire_get_integer(rows, row, column++), MISSING_TIME);
    usage->is_largest_part = wire_get_real(rows, row, column++) == 1;
    usage->part.cpu_share = wire_get_real(rows, row, column++);
    usage->part.node_share = wire_get_real(rows, row, column++);
    usage->part.gpu_share = wire_get_real(rows, row, column++);
#define READ_INPUT(name) usage->job.name = wire_get_real(rows, row, column++);
    MEASURE_INPUTS(READ_INPUT)
    return column;
}

void rollup_inputs_add_rows(RollupDeltas *deltas, const PGresult *rows, StoredJobTable table,
                            int sign)
{
    for (int row = 0; row < PQntuples(rows); row++) {
        JobDelta job = { .sign = sign };
        const int column = read_job(rows, row, &job);

        if (table == ROWS_OF_FROZEN_JOB) {
            rollup_deltas_add_frozen_job(deltas, &job,
                                         (Period){ wire_get_integer(rows, row, column),
                                                   wire_get_integer(rows, row, column + 1) },
                                         wire_get_integer(rows, row, column + 2));
        } else {
            rollup_deltas_add_job(deltas, &job);
            add_packed_rows(deltas, &job, db_get_bytes(rows, row, column),
                            db_get_bytes(rows, row, column + 1));
        }
    }
}
