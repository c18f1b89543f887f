#include "query/live/costs.h"

#include "base/containers.h"
#include "model/usage.h"
#include "query/live/selection.h"

#include <json-c/json_object.h>

typedef struct {
    const QuerySpec *spec;
    const RateSummary *rates;
    uint64_t measure_mask;
    json_object *slices; /* an array of objects, whose members are the columns of the usage query */
    int row_count;
} SliceCollector;

static void add_text_member(json_object *slice, const char *name, Span text)
{
    if (text.length)
        json_object_object_add(slice, name,
                               json_object_new_string_len(text.data, (int)text.length));
}

static void add_integer_member(json_object *slice, const char *name, int64_t value)
{
    json_object_object_add(slice, name, json_object_new_int64(value));
}

static void add_slice(const SliceCollector *collector, const LiveRow *row, const JobUsage *usage,
                      Period bounds)
{
    json_object *slice = json_object_new_object();
    double measures[MEASURE_COUNT];

    add_integer_member(slice, "row_index", collector->row_count);
    add_text_member(slice, "class_cluster", span_from_string(row->cluster->name));
    add_text_member(slice, "class_partition", row->job->partition);
    add_text_member(slice, "class_qos", row->job->qos);
    add_text_member(slice, "class_gpu_type", row->job->gpu_type);
    json_object_object_add(slice, "class_gpu_job", json_object_new_boolean(usage_has_gpus(usage)));
    add_integer_member(slice, "class_interruption", usage_get_interruption(&usage->job));
    add_integer_member(slice, "class_unknown_units", usage_get_unknown_units(&usage->job));
    add_integer_member(slice, "class_time", bounds.since);
    usage_compute_measures(usage, bounds.since, bounds.until, measures);
    for (int i = 0; i < MEASURE_COUNT; i++)
        if (collector->measure_mask >> i & 1 && isfinite(measures[i]))
            json_object_object_add(slice, job_measures.items[i].name,
                                   json_object_new_double(measures[i]));
    json_object_array_add(collector->slices, slice);
}

/* Returns the interval around `time` that is inside the period and one day, and has no change of
 * rate. */
static Period find_slice_bounds(const SliceCollector *collector, int64_t time)
{
    GTimeZone *zone = collector->spec->session->zone;
    const Period period = collector->spec->period;
    const int64_t day = day_from_time(zone, time);
    Period bounds = { MAX(day_get_start_time(zone, day), period.since),
                      MIN(MAX(day_get_start_time(zone, day + 1), time + 1), period.until) };

    FOR_EACH_ELEMENT (const int64_t, change_time, collector->rates->change_times)
        if (*change_time <= time)
            bounds.since = MAX(bounds.since, *change_time);
        else
            bounds.until = MIN(bounds.until, *change_time);
    return bounds;
}

static bool is_part_selected(const QuerySpec *spec, const JobFacts *job, const JobUsage *usage)
{
    char *const *arches = spec->filters.lists[FILTER_ARCH];

    for (char *const *arch = arches; arch && *arch; arch++)
        if (span_equals_string(job->arch, *arch) || span_equals_string(usage->part.arch, *arch))
            return true;
    return !arches;
}

/* Splits the run as the rollups do, so that its cost stays the same when it is stored. */
static void collect_slices(const LiveRow *row, void *context)
{
    SliceCollector *collector = context;
    const Period period = collector->spec->period;

    for (size_t part = 0; part < usage_count_parts(row->job); part++) {
        const JobUsage usage = usage_extract_part(row->job, part);

        if (!usage_is_counted(&usage) || !is_part_selected(collector->spec, row->job, &usage))
            continue;
        for (int64_t time = MAX(usage.run_from, period.since);
             time <= usage.run_until && time < period.until;) {
            const Period bounds = find_slice_bounds(collector, time);

            add_slice(collector, row, &usage, bounds);
            time = bounds.until;
        }
    }
    collector->row_count++;
}

static void append_usage_query(SqlBuilder *sql, const void *context)
{
    const SliceCollector *collector = context;

    sql_append(sql,
               "SELECT * FROM json_to_recordset(%s::json) AS slices (row_index integer,"
               " class_cluster text, class_partition text, class_qos text, class_gpu_type text,"
               " class_gpu_job boolean, class_interruption smallint, class_unknown_units smallint,"
               " class_time bigint",
               sql_bind_text(
                   sql, json_object_to_json_string_ext(collector->slices, JSON_C_TO_STRING_PLAIN)));
    for (size_t i = 0; i < job_measures.count; i++)
        if (collector->measure_mask >> i & 1)
            sql_append(sql, ", \"%s\" float8", job_measures.items[i].name);
    sql_append(sql, ")");
}

PGresult *live_costs_fetch(const QuerySpec *spec, const RateSummary *rates, GError **error)
{
    SliceCollector collector = { spec, rates, rate_summary_get_measure_mask(rates),
                                 .slices = json_object_new_array() };
    g_autoptr(SqlBuilder) sql = sql_new();
    PGresult *costs = NULL;

    if (live_rows_visit(spec, collect_slices, &collector, error)) {
        sql_append(
            sql, "SELECT costs.* FROM generate_series(0, %d) row_index LEFT JOIN (SELECT row_index",
            collector.row_count - 1);
        pricing_append_cost_aggregates(sql);
        sql_append(sql, " FROM ");
        pricing_append_usage_charges(sql, rates, append_usage_query, &collector);
        sql_append(sql, " GROUP BY 1) sums USING (row_index)");
        pricing_append_costs(sql, "sums");
        sql_append(sql, " ORDER BY row_index");
        costs = db_run_query(spec->session->conn, sql, error);
    }
    json_object_put(collector.slices);
    return costs;
}
