#include "query/query.h"

#include "query/findings/fetch.h"
#include "query/summary/listing.h"

#define DEFAULT_JOB_COLUMNS                                                                        \
    "job_id,username,partition,job_name,state,elapsed_s,cpus,cpu_eff,cpu_hours_wasted,mem_bytes,"  \
    "mem_eff,time_eff,findings"
#define DEFAULT_GPU_JOB_COLUMNS                                                                    \
    "job_id,username,job_name,state,elapsed_s,gpus,gpu_type,gpu_hours,gpu_hours_wasted,gpu_eff,"   \
    "gpu_mem_eff,cpu_eff,findings"
#define DEFAULT_STEP_COLUMNS                                                                       \
    "job_id,step_id,step_type,step_name,state,elapsed_s,nodes,tasks,cpus,cpu_used_s,cpu_eff,"      \
    "mem_peak_bytes,mem_method"
#define DEFAULT_FINDING_COLUMNS                                                                    \
    "job_id,username,code,certainty,cpu_hours,cpu_hours_at_stake,evidence"

void query_set_default_dimensions(QuerySpec *spec)
{
    char *const *users = spec->filters.lists[FILTER_USER];

    if (!spec->by)
        spec->by =
            g_strdup(spec->steps ? "step_type" : (users && !users[1] ? "user,partition" : "user"));
}

bool query_select_findings(QuerySpec *spec, GError **error)
{
    spec->findings = true;
    return !spec->steps ||
           fail_usage(error, "`findings` takes no --steps: findings apply to whole jobs");
}

Query *query_new(QuerySpec *spec, GError **error)
{
    Query query = { .spec = spec };

    if (spec->by) {
        if (!(query.summary = summary_new(spec->by, query_spec_get_measures(spec), error)))
            return NULL;
        spec->findings = query.summary->measures == &finding_measures;
    }
    query.projection = query.summary ? query.summary->projection : listing_new_projection(spec);
    return g_memdup2(&query, sizeof query);
}

void query_free(Query *query)
{
    if (query->summary)
        summary_free(query->summary);
    else
        projection_free(query->projection);
    g_free(query);
}

/* Returns whether `query` is about the GPUs of jobs: it has --gpu or the dimension gpu_type. */
static bool is_gpu_query(const Query *query)
{
    return query_spec_get_measures(query->spec) == &job_measures &&
           (query->spec->filters.with_gpus ||
            (query->summary &&
             g_ptr_array_find(query->summary->dimensions, dimension_find("gpu_type"), NULL)));
}

/* Times and sizes are in ascending order. Other rows, and all with a limit, are ranked by hours. */
static bool add_default_summary_order(const Query *query, GError **error)
{
    const SummarySpec *summary = query->summary;
    const char *hours = is_gpu_query(query) ? "-gpu_hours,-cpu_hours" : "-cpu_hours";
    const Dimension *const *dimensions = (const Dimension *const *)summary->dimensions->pdata;
    bool is_ranked = true;

    for (unsigned i = 0; i < summary->dimensions->len; i++)
        is_ranked &= dimensions[i]->grain == GRAIN_ANY && dimensions[i]->column.unit != UNIT_COUNT;
    for (unsigned i = 0; i < summary->dimensions->len && !is_ranked && !summary->limit; i++)
        if (!projection_add_sort_keys(summary->projection, dimensions[i]->column.name, error))
            return false;
    return projection_add_sort_keys(
        summary->projection, summary->measures == &finding_measures ? "-weight" : hours, error);
}

/* `-o +COLUMN` extends these in any `format`, and scripts read its output by position. So only a
 * table for people has the GPU efficiencies. */
static const char *get_default_totals(const Query *query, OutputFormat format)
{
    if (query->spec->findings)
        return DEFAULT_FINDING_TOTAL_COLUMNS;
    if (query->spec->steps)
        return "all";
    if (format != FORMAT_TABLE)
        return DEFAULT_TOTAL_COLUMNS ",gpu_hours";
    return is_gpu_query(query) ? GPU_TOTAL_COLUMNS : DEFAULT_TOTAL_COLUMNS ",gpu_hours,gpu_eff";
}

static bool prepare_summary(const Query *query, OutputFormat format, bool with_total,
                            GError **error)
{
    const QuerySpec *spec = query->spec;
    g_autofree char *defaults = g_strconcat(spec->by, ",", get_default_totals(query, format), NULL);

    query->summary->limit = spec->top;
    query->summary->with_total = with_total;
    query->projection->all_has_costs = true;
    return projection_select_columns(query->projection, spec->columns, defaults, format, error) &&
           projection_add_sort_keys(query->projection, spec->sort, error) &&
           add_default_summary_order(query, error);
}

static bool prepare_listing(const Query *query, OutputFormat format, GError **error)
{
    const QuerySpec *spec = query->spec;
    const char *defaults = spec->steps ? DEFAULT_STEP_COLUMNS : DEFAULT_JOB_COLUMNS;
    const char *ranking = !spec->top ? "" : (spec->steps ? "-cpu_hours" : "-cpu_hours_wasted");

    if (spec->findings) {
        defaults = DEFAULT_FINDING_COLUMNS;
        ranking = "-weight";
    } else if (is_gpu_query(query)) {
        defaults = format == FORMAT_TABLE ? DEFAULT_GPU_JOB_COLUMNS : defaults;
        ranking = spec->top ? "-gpu_hours_wasted,-gpu_hours" : "";
    }
    return projection_select_columns(query->projection, spec->columns, defaults, format, error) &&
           projection_add_sort_keys(query->projection, spec->sort ? spec->sort : ranking, error);
}

bool query_prepare(Query *query, OutputFormat format, bool with_total, GError **error)
{
    if (query->summary ? !prepare_summary(query, format, with_total, error)
                       : !prepare_listing(query, format, error))
        return false;
    projection_enable_warnings(query->projection);
    return true;
}

ResultTable *query_run(const Query *query, const RowConsumer *consumer, GError **error)
{
    query->projection->consumer = consumer ? *consumer : (RowConsumer){};
    return query->summary ? summary_fetch(query->summary, query->spec, error)
                          : listing_fetch(query->projection, query->spec, query->spec->top, error);
}
