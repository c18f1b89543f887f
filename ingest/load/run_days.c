#include "ingest/load/run_days.h"

#include "base/embed.h"
#include "base/times.h"
#include "ingest/load/wire.h"
#include "schema/rollups.h"

static constexpr size_t MAX_PACKED_BYTES = 8 << 20;
static constexpr int64_t DAY_COUNT = MAX_TIME / DAY_S + 1;
/* Longer runs get rows of their own. A reader needs each row whose first_start is before the end of
 * its period, so one long run would make it read the day's other runs in all earlier periods. */
static constexpr int64_t MAX_SHORT_RUN_S = 8 * DAY_S;

/* A row of eff_store.run_day. */
typedef struct RunDay {
    char *cluster;
    bool has_long_runs;
    int64_t first_start, first_end, last_end;
    RunPacker *packer;
    struct RunDay *next;
} RunDay;

struct RunDayBuffer {
    PGconn *conn;
    GPtrArray *rows;                /* RunDay */
    RunDay *rows_by_day[DAY_COUNT]; /* the elements of `rows`: a list per day */
    size_t packed_bytes;
};

static void run_day_free(void *pointer)
{
    RunDay *day = pointer;

    run_packer_free(day->packer);
    g_free(day->cluster);
    g_free(day);
}

RunDayBuffer *run_days_new(PGconn *conn)
{
    RunDayBuffer *days = g_new0(RunDayBuffer, 1);

    days->conn = conn;
    days->rows = g_ptr_array_new_with_free_func(run_day_free);
    return days;
}

void run_days_free(RunDayBuffer *days)
{
    g_ptr_array_unref(days->rows);
    g_free(days);
}

static RunDay **get_day_list(RunDayBuffer *days, int64_t end_time)
{
    const int64_t day = end_time / DAY_S;

    g_assert(day >= 0 && day < DAY_COUNT);
    return &days->rows_by_day[day];
}

static void add_run(RunDayBuffer *days, Span cluster, const AllocationRun *run)
{
    const bool is_long = run->until - run->from > MAX_SHORT_RUN_S;
    RunDay **link = get_day_list(days, run->until);

    while (*link &&
           ((*link)->has_long_runs != is_long || !span_equals_string(cluster, (*link)->cluster)))
        link = &(*link)->next;
    if (!*link) {
        *link = g_new(RunDay, 1);
        **link = (RunDay){ .cluster = g_strndup(cluster.data, cluster.length),
                           .has_long_runs = is_long,
                           .first_start = INT64_MAX,
                           .first_end = INT64_MAX,
                           .packer = run_packer_new() };
        g_ptr_array_add(days->rows, *link);
    }

    RunDay *day = *link;
    const size_t bytes_before = run_packer_get_bytes(day->packer).length;
    run_packer_add(day->packer, run);
    days->packed_bytes += run_packer_get_bytes(day->packer).length - bytes_before;
    day->first_start = MIN(day->first_start, run->from);
    day->first_end = MIN(day->first_end, run->until);
    day->last_end = MAX(day->last_end, run->until);
}

/* A run without GPUs gets the most common value, one GPU, because runs are delta-encoded. */
static int64_t compute_run_gpu_units(int64_t gpus, double gpu_fraction)
{
    if (gpus <= 0)
        return UNITS_PER_GPU;
    return isnan(gpu_fraction) ? UNKNOWN : convert_to_gpu_units(gpu_fraction);
}

void run_days_add_job(RunDayBuffer *days, Span cluster, const JobFacts *facts)
{
    const GArray *parts = facts->arch_parts;

    if (facts->nodes <= 0 || facts->run_from == MISSING_TIME)
        return;

    const AllocationRun run = {
        .id = replace_unknown(facts->raw_id, facts->composite_id),
        .from = facts->run_from,
        .until = facts->run_until,
        .elapsed_s = facts->elapsed_s,
        .wait_s = facts->wait_s,
        .cpus = facts->cpus,
        .mem_bytes = facts->mem_bytes,
        .gpus = facts->gpus,
        .nodes_excess = is_known(facts->nodes_min) ? facts->nodes - facts->nodes_min : UNKNOWN,
        .ended = facts->ended,
        .gpu_units = compute_run_gpu_units(facts->gpus, facts->gpu_fraction),
        .user = facts->user,
        .account = facts->account,
        .partition = facts->partition,
        .largest_arch = parts->len ? g_array_index(parts, ArchPart, 0).arch : facts->arch,
        .reservation = facts->reservation,
        .nodelist = facts->nodelist,
        .cpus_per_node = facts->row->cpus_per_node,
        .mem_per_node = facts->row->mem_per_node,
    };
    add_run(days, cluster, &run);
}

static bool store_runs(RunDayBuffer *days, GError **error)
{
    g_autoptr(GString) rows = g_string_new(NULL);

    for (unsigned i = 0; i < days->rows->len; i++) {
        const RunDay *day = days->rows->pdata[i];

        wire_put_bits(rows, 6, 2);
        wire_put_bytes(rows, span_from_string(day->cluster));
        wire_put_integer(rows, day->last_end / DAY_S, 4);
        wire_put_integer(rows, day->first_start, 8);
        wire_put_integer(rows, day->first_end, 8);
        wire_put_integer(rows, day->last_end, 8);
        wire_put_bytes(rows, run_packer_get_bytes(day->packer));
        *get_day_list(days, day->last_end) = NULL;
    }
    g_ptr_array_set_size(days->rows, 0);
    days->packed_bytes = 0;
    return wire_copy_rows(days->conn, "eff_store.run_day", "", rows, error);
}

bool run_days_spill(RunDayBuffer *days, GError **error)
{
    return days->packed_bytes <= MAX_PACKED_BYTES || store_runs(days, error);
}

static bool pack_day_from_jobs(RunDayBuffer *days, const char *cluster, int64_t day, GError **error)
{
    static const char query[] = {
#embed "run_days_select.sql" suffix(, 0)
    };
    g_autoptr(SqlBuilder) sql = sql_new();

    sql->binary_result = true;
    sql_append(sql, "%s", query);
    sql_bind_text(sql, cluster);
    sql_bind_integer(sql, day * DAY_S);
    sql_bind_integer(sql, (day + 1) * DAY_S);
    sql_bind_integer(sql, CAUSE_RUNAWAY);

    g_autoptr(PGresult) rows = db_run_query(days->conn, sql, error);
    const int fraction_column = PQfnumber(rows, "gpu_fraction");
    for (int row = 0; rows && row < PQntuples(rows); row++) {
        int column = 0;
        AllocationRun run;

#define READ_NUMBER(name) run.name = wire_get_integer(rows, row, column++);
#define READ_TEXT(name) run.name = db_get_bytes(rows, row, column++);
        RUN_NUMBERS(READ_NUMBER)
        RUN_TEXTS(READ_TEXT)
        run.gpu_units = compute_run_gpu_units(run.gpus, wire_get_real(rows, row, fraction_column));
        add_run(days, span_from_string(cluster), &run);
    }
    return rows != NULL;
}

bool run_days_finish(RunDayBuffer *days, GError **error)
{
    if (!store_runs(days, error))
        return false;

    /* A run cannot be removed from a packed day, so a day with a deleted job is repacked. */
    g_autoptr(PGresult) stale = db_query_text(
        days->conn, error,
        "WITH deleted AS (DELETE FROM eff_store.run_day WHERE (cluster, day) IN"
        " (SELECT cluster, day FROM eff_store.run_day WHERE runs IS NULL) RETURNING cluster, day)"
        " SELECT DISTINCT cluster, day FROM deleted",
        NULL);
    for (int row = 0; stale && row < PQntuples(stale); row++)
        if (!pack_day_from_jobs(days, db_get_text(stale, row, 0), db_get_integer(stale, row, 1),
                                error) ||
            !run_days_spill(days, error))
            return false;
    return stale && store_runs(days, error);
}
