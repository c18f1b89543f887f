#include "query/advice/run_reader.h"

#include "base/embed.h"
#include "query/binary_value.h"
#include "query/spec/from_clause.h"

#include <math.h>

/* Applies if the threads per core are unknown, as in the computation of SMT hours. */
static constexpr int ASSUMED_THREADS_PER_CORE = 2;
/* Start-up dominates the GPU samples of a shorter run. */
static constexpr int MIN_GPU_RUN_S = 600;

/* The fields of the record in run_reader.sql. */
enum {
    FIELD_USER,
    FIELD_CLUSTER,
    FIELD_PARTITION,
    FIELD_CONSTRAINTS,
    FIELD_GPU_TYPE,
    FIELD_ACCOUNT,
    FIELD_NAME,
    FIELD_ID,
    FIELD_RULE,
    FIELD_ENGINE,
    FIELD_KEY,
    FIELD_ARRAY,
    FIELD_ID_ORDER,
    FIELD_CPUS_REQ,
    FIELD_GPUS,
    FIELD_MEM_REQ,
    FIELD_LIMIT,
    FIELD_SUBMIT_TIME,
    FIELD_START_TIME,
    FIELD_END_TIME,
    FIELD_ELAPSED,
    FIELD_PERIOD_FRACTION,
    FIELD_STATE,
    FIELD_LAUNCHER,
    FIELD_IS_SRUN_SESSION,
    FIELD_COVERAGE,
    FIELD_NODES,
    FIELD_NODES_MIN,
    FIELD_CPUS,
    FIELD_TASKS,
    FIELD_THREADS,
    FIELD_CPU_MS,
    FIELD_MEM,
    FIELD_NEED,
    FIELD_DOUBT,
    FIELD_ARCHES,
    FIELD_REQUIRED_GPUS,
    FIELD_GPU_UTILIZATION,
    FIELD_GPU_MEM_PEAK,
    FIELD_GPU_CAPACITY,
    FIELD_GPU_FRACTION,
    FIELD_COUNT,
};

static const char record_sql[] = {
#embed "run_reader.sql" suffix(, 0)
};

typedef struct {
    const ClusterCatalog *catalog;
    RunHandler handler;
    void *context;
} RunReader;

void run_reader_append_usage_filter(SqlBuilder *sql, const char *mem_doubt_column,
                                    const char *state_column)
{
    /* A workflow's short tasks also show how its rule sets the requests. */
    sql_append(sql,
               "j.nodes > 0 AND j.cpus > 0 AND j.elapsed_s >= 0 AND (j.elapsed_s >= %d"
               " OR j.cpu_ms >= %d OR j.mem_peak_bytes >> 20 >= %d OR %s = %d OR %s = %d"
               " OR j.workflow_rule IS NOT NULL)",
               MIN_RUN_S, MIN_RUN_S * 1000, MIN_ADVISED_MIB, mem_doubt_column,
               MEM_DOUBT_OUT_OF_MEMORY, state_column, STATE_OUT_OF_MEMORY);
}

static void append_query(SqlBuilder *sql, const QuerySpec *spec, UserRange users)
{
    const char *username = users.uses_index ? "j.username" : "coalesce(j.username, '')";
    QuerySpec job_spec = *spec;

    job_spec.steps = false;
    /* PostgreSQL deforms each scanned row up to the last column in the WHERE clause. The usage
     * filter reads the table's last columns, so there it would cost that for other users' rows. */
    sql_append(sql, "SELECT CASE WHEN ");
    run_reader_append_usage_filter(sql, "j.mem_doubt_code", "j.state_code");
    /* A component of a heterogeneous job has no script of its own. */
    sql_append(sql, " AND (j.job_id LIKE '%%+%%') IS NOT TRUE THEN\n%s END", record_sql);
    from_clause_append(sql, &job_spec, spec->period, (SliceOptions){});
    if (users.first)
        sql_append(sql, " AND %s >= %s", username, sql_bind_text(sql, users.first));
    if (users.end)
        sql_append(sql, " AND (%s < %s%s)", username, sql_bind_text(sql, users.end),
                   users.first ? "" : " OR j.username IS NULL");
}

/* A binary record has an int32 field count. Each field then has an int32 type, an int32 length,
 * which is -1 for NULL, and its bytes. */
static void split_record(const char *record, Span fields[static FIELD_COUNT])
{
    const char *next = record + sizeof(int32_t);

    for (int i = 0; i < FIELD_COUNT; i++) {
        const int64_t length =
            binary_decode_integer((Span){ next + sizeof(int32_t), sizeof(int32_t) });

        next += 2 * sizeof(int32_t);
        fields[i] = length < 0 ? (Span){} : (Span){ next, (size_t)length };
        next += fields[i].length;
    }
}

static void set_architecture(JobRun *run, const ClusterCatalog *catalog, const Span *fields)
{
    Span names = fields[FIELD_ARCHES];

    for (int count = 0; names.length; count++) {
        const ArchCapacity *arch = cluster_catalog_find_arch(catalog, fields[FIELD_CLUSTER],
                                                             span_consume_field(&names, ','));

        run->has_one_arch = count == 0;
        if (arch && run->arch)
            run->has_mixed_nodes |= arch->cpus != run->arch->cpus ||
                                    arch->threads_per_core != run->arch->threads_per_core;
        if (arch && (!run->arch || arch->cpus < run->arch->cpus))
            run->arch = arch;
    }
}

static void set_gpu_usage(JobRun *run, const Span *fields)
{
    run->required_gpus = binary_decode_integer(fields[FIELD_REQUIRED_GPUS]);
    run->gpu_mem_peak_bytes = binary_decode_integer(fields[FIELD_GPU_MEM_PEAK]);
    run->gpu_capacity_bytes = binary_decode_integer(fields[FIELD_GPU_CAPACITY]);
    run->gpu_fraction = binary_decode_real(fields[FIELD_GPU_FRACTION], 0);
    run->gpu_utilization = binary_decode_real(fields[FIELD_GPU_UTILIZATION], 0);
    run->is_gpu_measured = is_known(run->required_gpus) && run->elapsed_s >= MIN_GPU_RUN_S;
}

static JobRun decode_run(const ClusterCatalog *catalog, const Span *fields)
{
    const MemDoubt doubt = (MemDoubt)binary_decode_enum(fields[FIELD_DOUBT]);
    const Coverage coverage = (Coverage)binary_decode_enum(fields[FIELD_COVERAGE]);
    const int64_t mem_bytes = binary_decode_integer(fields[FIELD_MEM]);
    const double threads = binary_decode_real(fields[FIELD_THREADS], ASSUMED_THREADS_PER_CORE);
    JobRun run = {
        .start_time = binary_decode_integer(fields[FIELD_START_TIME]),
        .id_order = binary_decode_integer(fields[FIELD_ID_ORDER]),
        .elapsed_s = binary_decode_integer(fields[FIELD_ELAPSED]),
        .nodes = binary_decode_integer(fields[FIELD_NODES]),
        .cpus = binary_decode_integer(fields[FIELD_CPUS]),
        .threads_per_core = MAX((int64_t)ceil(threads), 1),
        .tasks = binary_decode_integer(fields[FIELD_TASKS]),
        .submit_time = binary_decode_time(fields[FIELD_SUBMIT_TIME]),
        .end_time = binary_decode_time(fields[FIELD_END_TIME]),
        .cpus_req = binary_decode_integer(fields[FIELD_CPUS_REQ]),
        .mem_req_bytes = binary_decode_integer(fields[FIELD_MEM_REQ]),
        .timelimit_s = binary_decode_integer(fields[FIELD_LIMIT]),
        .nodes_min = binary_decode_integer(fields[FIELD_NODES_MIN]),
        .cpu_ms = binary_decode_integer(fields[FIELD_CPU_MS]),
        .mem_mib = is_known(mem_bytes) ? mem_bytes / MIB : UNKNOWN,
        .need_mib = binary_decode_integer(fields[FIELD_NEED]),
        .period_fraction = binary_decode_real(fields[FIELD_PERIOD_FRACTION], 1),
        .state = (JobState)binary_decode_enum(fields[FIELD_STATE]),
        .launcher = (StepType)binary_decode_enum(fields[FIELD_LAUNCHER]),
    };

    run.is_cpu_measured = coverage == COVERAGE_FULL && is_known(run.cpu_ms);
    run.is_mem_measured = run.need_mib > 0 && doubt == MEM_DOUBT_NONE &&
                          (run.nodes == 1 || coverage == COVERAGE_FULL);
    run.is_out_of_memory = doubt == MEM_DOUBT_OUT_OF_MEMORY || run.state == STATE_OUT_OF_MEMORY;
    run.is_interactive = run.launcher == STEP_INTERACTIVE || fields[FIELD_IS_SRUN_SESSION].data;
    set_architecture(&run, catalog, fields);
    set_gpu_usage(&run, fields);
    return run;
}

static void consume_row(const char *const *values, void *context)
{
    const RunReader *reader = context;
    Span fields[FIELD_COUNT];

    if (!values[0])
        return;
    split_record(values[0], fields);
    reader->handler(
        &(RunRecord){
            .run = decode_run(reader->catalog, fields),
            .username = fields[FIELD_USER],
            .cluster = fields[FIELD_CLUSTER],
            .partition = fields[FIELD_PARTITION],
            .constraints = fields[FIELD_CONSTRAINTS],
            .gpu_type = fields[FIELD_GPU_TYPE],
            .account = fields[FIELD_ACCOUNT],
            .name = fields[FIELD_NAME],
            .job_id = fields[FIELD_ID],
            .workflow_rule = fields[FIELD_RULE],
            .workflow_engine = (WorkflowEngine)binary_decode_enum(fields[FIELD_ENGINE]),
            .job_key = binary_decode_integer(fields[FIELD_KEY]),
            .array_id = binary_decode_integer(fields[FIELD_ARRAY]),
            .gpus = binary_decode_integer(fields[FIELD_GPUS]),
        },
        reader->context);
}

bool run_reader_stream(const QuerySpec *spec, UserRange users, const ClusterCatalog *catalog,
                       RunHandler handler, void *context, GError **error)
{
    PGconn *conn = spec->session->conn;
    g_autoptr(SqlBuilder) sql = sql_new();

    append_query(sql, spec, users);
    sql->binary_result = true;
    /* Parallel workers would only copy rows to the leader, which must encode each one. */
    return db_run_text(conn, error, "SET LOCAL max_parallel_workers_per_gather = 0", NULL) &&
           db_stream_rows(conn, sql, consume_row, &(RunReader){ catalog, handler, context },
                          error) &&
           db_run_text(conn, error, "RESET max_parallel_workers_per_gather", NULL);
}
