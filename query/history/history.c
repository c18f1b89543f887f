#include "query/history/history.h"

#include "base/containers.h"
#include "query/history/outliers.h"
#include "query/summary/listing.h"
#include "query/summary/summary_query.h"

#include <math.h>

static constexpr int DEFAULT_MAX_RUNS = 40;
static constexpr int MAX_NAMED_USERS = 8;
#define SHARED_COLUMNS                                                                             \
    "job_id,job_name,state,start_time,cpus,mem_bytes,mem_peak_bytes,elapsed_s,cpu_eff"

const RunMetric run_metrics[METRIC_COUNT] = {
    [METRIC_MEMORY] = { "Peak memory", "mem_peak_bytes", UNIT_BYTES, "mem_bytes", "memory",
                        64 * MIB },
    [METRIC_ELAPSED] = { "Elapsed", "elapsed_s", UNIT_SECONDS, "timelimit_s", "elapsed", 30 },
    [METRIC_CPU] = { "CPU efficiency", "cpu_eff", UNIT_EFFICIENCY, NULL, "CPU eff", 0.1 },
};

static void run_series_free(void *pointer)
{
    RunSeries *series = pointer;

    for (int id = 0; id < METRIC_COUNT; id++) {
        g_free(series->values[id]);
        g_free(series->is_outlier[id]);
    }
    g_free(series->step);
    g_free(series->rows);
    g_free(series);
}

void history_free(JobHistory *history)
{
    g_clear_pointer(&history->jobs, result_table_unref);
    g_clear_pointer(&history->steps, result_table_unref);
    g_ptr_array_unref(history->series);
    g_free(history->user);
    g_free(history);
}

static RunSeries *add_series(JobHistory *history, const char *step)
{
    RunSeries *series = g_new0(RunSeries, 1);

    series->step = g_strdup(step);
    series->table = step ? history->steps : history->jobs;
    series->rows = g_new(int, (size_t)history->jobs->row_count);
    for (int run = 0; run < history->jobs->row_count; run++)
        series->rows[run] = step ? -1 : run;
    g_ptr_array_add(history->series, series);
    return series;
}

/* Steps are matched by name, and repeated names in a run by ordinal: solve, solve #2. */
static void add_step_series(JobHistory *history)
{
    g_autoptr(GHashTable) series_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) run_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) name_counts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const ResultTable *steps = history->steps;

    for (int run = 0; run < history->jobs->row_count; run++)
        g_hash_table_insert(run_numbers,
                            (char *)result_table_get_text(history->jobs, run, "record"),
                            GINT_TO_POINTER(run + 1));
    for (int row = 0; row < steps->row_count; row++) {
        const int run = GPOINTER_TO_INT(g_hash_table_lookup(
                            run_numbers, result_table_get_text(steps, row, "record"))) -
                        1;
        const char *name = result_table_get_text(steps, row, "step_name");

        if (run < 0 || g_strcmp0(result_table_get_text(steps, row, "step_type"), "extern") == 0)
            continue;
        name = name ? name : result_table_get_text(steps, row, "step_id");

        char *run_key = g_strdup_printf("%d %s", run, name);
        const int ordinal = GPOINTER_TO_INT(g_hash_table_lookup(name_counts, run_key)) + 1;
        g_autofree char *key = g_strdup_printf(ordinal > 1 ? "%s #%d" : "%s", name, ordinal);
        RunSeries *series = g_hash_table_lookup(series_by_name, key);
        g_hash_table_insert(name_counts, run_key, GINT_TO_POINTER(ordinal));
        if (!series) {
            series = add_series(history, key);
            g_hash_table_insert(series_by_name, series->step, series);
        }
        series->rows[run] = row;
    }
}

static void compute_metrics(const JobHistory *history, RunSeries *series)
{
    const int run_count = history->jobs->row_count;

    for (int id = 0; id < METRIC_COUNT; id++) {
        series->values[id] = g_new(double, (size_t)run_count);
        series->is_outlier[id] = g_new0(bool, (size_t)run_count);
        for (int run = 0; run < run_count; run++)
            series->values[id][run] =
                series->rows[run] < 0 ? NAN
                                      : result_table_get_number(series->table, series->rows[run],
                                                                run_metrics[id].column);
        series->medians[id] = outliers_detect(
            series->values[id], run_count, run_metrics[id].min_difference, series->is_outlier[id]);
    }
}

/* Returns the last `max_runs` jobs that started and ended, oldest first. */
static ResultTable *fetch_runs(const QuerySpec *spec, int max_runs, GError **error)
{
    QuerySpec runs_spec = *spec;

    runs_spec.filters.condition =
        "(j.ended OR j.is_runaway) AND j.coverage_cause IS DISTINCT FROM 'not-started'";

    g_autoptr(ResultTable) listed =
        listing_query_fetch(&runs_spec, SHARED_COLUMNS ",timelimit_s,cpu_eff_floor",
                            "-start_time,-job_id", max_runs, error);
    ResultTable *runs = listed ? result_table_new_view(listed) : NULL;
    for (int row = listed ? listed->row_count : 0; row-- > 0;)
        result_table_add_row(runs, result_table_get_row(listed, row));
    return runs;
}

static ResultTable *fetch_steps(const QuerySpec *spec, const ResultTable *jobs, GError **error)
{
    g_autofree char **ids = g_new0(char *, (size_t)jobs->row_count + 1);
    QuerySpec steps_spec = *spec;

    for (int run = 0; run < jobs->row_count; run++)
        ids[run] = (char *)result_table_get_text(jobs, run, "job_id");
    steps_spec.filters.lists[FILTER_JOBS] = ids;
    steps_spec.period = ALL_TIME;
    steps_spec.steps = true;
    return listing_query_fetch(&steps_spec, SHARED_COLUMNS ",step_id,step_name,step_type", "", 0,
                               error);
}

/* Adds the job names in `summary` that match `pattern` to `names`, and sets `history->user`. Fails
 * if several users have such jobs and `spec` has no user filter, as their runs are not comparable.
 */
static bool match_names(JobHistory *history, const ResultTable *summary, const char *pattern,
                        const QuerySpec *spec, GPtrArray *names, bool *has_unknown_user,
                        GError **error)
{
    g_autoptr(GString) user_list = g_string_new(NULL);
    const char *last_user = NULL;
    int user_count = 0;

    for (ResultRow row = { summary, 0 }; row.index < summary->row_count; row.index++) {
        const char *name = result_row_get_text(row, "job_name");
        const char *user = result_row_get_text(row, "username");

        if (!name || !g_pattern_match_simple(pattern, name))
            continue;
        g_ptr_array_add(names, (char *)name);
        *has_unknown_user |= !user;
        if (!user || g_strcmp0(user, last_user) == 0)
            continue;
        last_user = user;
        if (user_count++ <= MAX_NAMED_USERS)
            g_string_append_printf(user_list, "%s%s", user_list->len ? ", " : "",
                                   user_count > MAX_NAMED_USERS ? "..." : user);
    }
    history->user = user_count == 1 ? g_strdup(last_user) : NULL;
    return user_count <= 1 || spec->filters.lists[FILTER_USER] ||
           fail_usage(error, "%d users have jobs named \"%s\"; choose with --user: %s", user_count,
                      pattern, user_list->str);
}

static bool fetch_matching_runs(JobHistory *history, const QuerySpec *spec, const char *pattern,
                                GError **error)
{
    static const SummaryQuery names_query = { "user,name", "user,name", .columns = "jobs" };
    char *exact_name[] = { (char *)pattern, NULL };
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
    bool has_unknown_user = false;
    QuerySpec matching_spec = *spec;

    matching_spec.filters.lists[FILTER_NAME] = strpbrk(pattern, "*?") ? NULL : exact_name;

    g_autoptr(ResultTable) summary = summary_query_fetch(&names_query, &matching_spec, NULL, error);
    if (!summary || !match_names(history, summary, pattern, spec, names, &has_unknown_user, error))
        return false;

    char *only_user[] = { history->user, NULL };
    matching_spec.filters.lists[FILTER_NAME] = (char **)names->pdata;
    /* Filter by user too: the job table has an index on the user, but none on the job name. */
    if (history->user && !has_unknown_user)
        matching_spec.filters.lists[FILTER_USER] = only_user;
    if (names->len && !(history->jobs = fetch_runs(
                            &matching_spec, spec->top ? spec->top : DEFAULT_MAX_RUNS, error)))
        return false;
    if (!history->jobs || !history->jobs->row_count)
        return fail_with(
            error, ERROR_NOT_FOUND,
            "no job named \"%s\" has run and ended; `sreport-eff --by name` lists names", pattern);
    history->steps = fetch_steps(&matching_spec, history->jobs, error);
    return history->steps != NULL;
}

JobHistory *history_fetch(const QuerySpec *spec, const char *pattern, GError **error)
{
    g_autoptr(JobHistory) history = g_new0(JobHistory, 1);

    history->series = g_ptr_array_new_with_free_func(run_series_free);
    if (!fetch_matching_runs(history, spec, pattern, error))
        return NULL;
    add_series(history, NULL);
    add_step_series(history);
    for (unsigned i = 0; i < history->series->len; i++)
        compute_metrics(history, history->series->pdata[i]);
    return g_steal_pointer(&history);
}

static void add_run_row(ResultTable *table, const RunSeries *series, int run)
{
    const unsigned last = table->columns->len - 1;
    g_autofree const char **values = g_new(const char *, last + 1);
    g_autoptr(GString) outlier_columns = g_string_new(NULL);

    for (int id = 0; id < METRIC_COUNT; id++)
        if (series->is_outlier[id][run])
            g_string_append_printf(outlier_columns, "%s%s", outlier_columns->len ? "," : "",
                                   run_metrics[id].column);
    values[0] = series->step;
    for (unsigned i = 1; i < last; i++)
        values[i] = result_table_get_text(series->table, series->rows[run],
                                          result_table_get_column(table, (int)i)->name);
    values[last] = outlier_columns->str;
    result_table_add_row(table, values);
}

ResultTable *history_new_table(void)
{
    g_autoptr(Projection) projection = listing_new_projection(&(QuerySpec){});
    ResultTable *table = result_table_new(&(OutputColumn){ "step", "Step", .unit = UNIT_TEXT }, 1);

    if (!projection_select_columns(projection, SHARED_COLUMNS, NULL, FORMAT_JSON, NULL))
        g_error("invalid history columns \"" SHARED_COLUMNS "\"");
    FOR_EACH_ELEMENT (const OutputColumn, column, projection->visible_columns)
        result_table_add_column(table, column);
    result_table_add_column(table, &(OutputColumn){ "unusual", "Unusual", .unit = UNIT_TEXT });
    return table;
}

ResultTable *history_build_table(const JobHistory *history)
{
    ResultTable *table = history_new_table();

    for (int run = 0; run < history->jobs->row_count; run++) {
        for (unsigned i = 0; i < history->series->len; i++) {
            const RunSeries *series = history->series->pdata[i];

            if (series->rows[run] >= 0)
                add_run_row(table, series, run);
        }
    }
    return table;
}
