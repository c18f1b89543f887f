#include "query/live/selection.h"

#include "base/hostlist.h"
#include "model/usage.h"

/* The values of --jobs, as sorted arrays of int64_t, since a directory can give thousands. */
typedef struct {
    GArray *raw_ids;
    GArray *composite_ids; /* of single tasks and components */
    GArray *parent_ids;    /* of whole arrays and heterogeneous jobs */
} JobIdSet;

typedef struct {
    const QuerySpec *spec;
    JobIdSet ids;
    GHashTable *nodes; /* the host names of --nodelist */
    bool has_node_match;
    const LiveCluster *cluster;
    int64_t last_record;
    LiveRowVisitor *visit;
    void *context;
} RowSelector;

static bool contains_text(char *const *values, Span text)
{
    for (; *values; values++)
        if (span_equals_string(text, *values))
            return true;
    return false;
}

static bool matches_department(const RowSelector *selector, const JobFacts *job, char **values)
{
    const Period period = selector->spec->period;
    const Period run = { MAX(job->run_from, period.since), MIN(job->run_until + 1, period.until) };
    const GArray *lineages = live_cluster_get_lineages(selector->cluster, job->account);

    if (!lineages)
        return contains_text(values, job->account);
    FOR_EACH_ELEMENT (const AccountLineage, lineage, lineages)
        for (char **name = lineage->accounts; *name; name++)
            if (lineage->period.since < run.until && run.since < lineage->period.until &&
                contains_text(values, span_from_string(*name)))
                return true;
    return contains_text(values, job->account);
}

static bool matches_state(const JobFacts *job, char **values)
{
    for (; *values; values++)
        if (filters_parse_state(*values) == job->state)
            return true;
    return false;
}

static int compare_ids(const void *first, const void *second)
{
    return int64_compare(*(const int64_t *)first, *(const int64_t *)second);
}

/* Fills the empty arrays of `set` from `values`, which may be NULL. */
static void fill_id_set(const JobIdSet *set, char *const *values)
{
    for (int64_t raw_id, first_id, last_id;
         values && *values && filters_parse_job_id(*values, &raw_id, &first_id, &last_id);
         values++) {
        g_array_append_val(set->raw_ids, raw_id);
        if (first_id == last_id)
            g_array_append_val(set->composite_ids, first_id);
        else if (first_id < last_id)
            g_array_append_val(set->parent_ids, raw_id);
    }
    g_array_sort(set->raw_ids, compare_ids);
    g_array_sort(set->composite_ids, compare_ids);
    g_array_sort(set->parent_ids, compare_ids);
}

static bool contains_id(GArray *ids, int64_t id)
{
    return g_array_binary_search(ids, &id, compare_ids, NULL);
}

static bool matches_job_id(const JobIdSet *set, const JobFacts *job)
{
    return contains_id(set->raw_ids, job->raw_id) ||
           (is_known(job->composite_id) && (contains_id(set->composite_ids, job->composite_id) ||
                                            contains_id(set->parent_ids, job->row->parent_id)));
}

static void match_node(const char *name, void *context)
{
    RowSelector *selector = context;

    selector->has_node_match |= g_hash_table_contains(selector->nodes, name);
}

static bool matches_nodes(RowSelector *selector, const JobFacts *job)
{
    selector->has_node_match = false;
    if (is_known(hostlist_count_hosts(job->nodelist)))
        hostlist_visit_hosts(job->nodelist, match_node, selector);
    return selector->has_node_match;
}

/* Returns the fractions of `job` that are on `arches`, which is NULL for all. */
static ArchPart sum_arch_parts(const JobFacts *job, char *const *arches)
{
    ArchPart sum = {};

    if (!arches || contains_text(arches, job->arch))
        return (ArchPart){ job->arch, 1, 1, 1 };
    FOR_EACH_ELEMENT (const ArchPart, part, job->arch_parts)
        if (contains_text(arches, part->arch))
            sum = (ArchPart){ job->arch, sum.cpu_share + part->cpu_share,
                              sum.node_share + part->node_share, sum.gpu_share + part->gpu_share };
    return sum;
}

/* The switch has no default, so that a new filter does not compile without a case. */
static bool matches_filter(RowSelector *selector, const JobFacts *job, FilterId id, char **values)
{
    switch (id) {
    case FILTER_USER:
        return contains_text(values, job->user);
    case FILTER_EXCLUDE_USER:
        return !contains_text(values, job->user);
    case FILTER_ACCOUNT:
        return contains_text(values, job->account);
    case FILTER_DEPARTMENT:
        return matches_department(selector, job, values);
    case FILTER_PARTITION:
        return contains_text(values, job->partition);
    case FILTER_CLUSTER:
        return contains_text(values, span_from_string(selector->cluster->name));
    case FILTER_QOS:
        return contains_text(values, job->qos);
    case FILTER_STATE:
        return matches_state(job, values);
    case FILTER_JOBS:
        return matches_job_id(&selector->ids, job);
    case FILTER_NODES:
        return matches_nodes(selector, job);
    case FILTER_NAME:
        return contains_text(values, job->name);
    case FILTER_ARCH:
        return sum_arch_parts(job, values).arch.length > 0;
    case FILTER_GPU_TYPE:
        return contains_text(values, job->gpu_type);
    case FILTER_FINDING:
        return (live_job_get_finding_bits(job) & rule_get_mask(values)) != 0;
    case FILTER_COUNT:
        break;
    }
    g_assert_not_reached();
}

static bool matches_filters(RowSelector *selector, const JobFacts *job)
{
    const Filters *filters = &selector->spec->filters;
    const double allocated_ms = job->used_ms + job->smt_ms + job->wasted_ms + job->unmeasured_ms;

    for (FilterId id = 0; id < FILTER_COUNT; id++)
        if (filters->lists[id] && !matches_filter(selector, job, id, filters->lists[id]))
            return false;
    return !(job->gpus > 0 ? filters->without_gpus : filters->with_gpus) &&
           (filters->min_hours <= 0 || allocated_ms >= filters->min_hours * HOUR_S * 1000);
}

static bool overlaps_period(Period period, int64_t run_from, int64_t run_until)
{
    return run_until >= period.since && run_from < period.until;
}

/* Visits `row` with its slice, unless its run is outside the period. */
static void visit_slice(const RowSelector *selector, LiveRow row, int64_t run_from,
                        int64_t run_until)
{
    const Period period = selector->spec->period;

    if (!overlaps_period(period, run_from, run_until))
        return;

    const double share = usage_compute_run_share(run_from, run_until, period.since, period.until);
    const ArchPart part = sum_arch_parts(row.job, selector->spec->filters.lists[FILTER_ARCH]);
    row.slice = (ArchPart){ part.arch, share * part.cpu_share, share * part.node_share,
                            share * part.gpu_share };
    selector->visit(&row, selector->context);
}

static void visit_job(const JobFacts *job, int record_index, void *context)
{
    RowSelector *selector = context;
    const QuerySpec *spec = selector->spec;
    LiveRow row = { selector->cluster, job, .record = --selector->last_record };

    if (g_hash_table_contains(selector->cluster->stored_indexes, GINT_TO_POINTER(record_index)) ||
        !overlaps_period(spec->period, job->run_from, job->run_until) ||
        !matches_filters(selector, job))
        return;
    if (spec->findings) {
        char *const *codes = spec->filters.lists[FILTER_FINDING];
        const uint32_t bits =
            live_job_get_finding_bits(job) & (codes ? rule_get_mask(codes) : UINT32_MAX);

        for (row.rule = 0; row.rule < RULE_COUNT; row.rule++)
            if (bits >> row.rule & 1)
                visit_slice(selector, row, job->run_from, job->run_until);
    } else if (spec->steps) {
        /* A step may end seconds after its job, or lack times. */
        for (size_t i = 0; i < job->step_count; i++) {
            const int64_t run_from = CLAMP(job->steps[i].start, job->run_from, job->run_until);

            row.step = &job->steps[i];
            visit_slice(selector, row, run_from,
                        MAX(run_from, get_known_min(row.step->end, job->run_until)));
        }
    } else {
        visit_slice(selector, row, job->run_from, job->run_until);
    }
}

bool live_rows_visit(const QuerySpec *spec, LiveRowVisitor *visit, void *context, GError **error)
{
    g_autoptr(GArray) raw_ids = ARRAY_NEW(int64_t);
    g_autoptr(GArray) composite_ids = ARRAY_NEW(int64_t);
    g_autoptr(GArray) parent_ids = ARRAY_NEW(int64_t);
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RowSelector selector = {
        spec, { raw_ids, composite_ids, parent_ids }, nodes, .visit = visit, .context = context
    };

    fill_id_set(&selector.ids, spec->filters.lists[FILTER_JOBS]);
    for (char **list = spec->filters.lists[FILTER_NODES]; list && *list; list++)
        hostlist_add_to_set(span_from_string(*list), nodes);
    FOR_EACH_ELEMENT (const LiveCluster, cluster, spec->live->clusters) {
        selector.cluster = cluster;
        if (!job_collection_visit_jobs(cluster->jobs, cluster->config, visit_job, &selector, error))
            return false;
    }
    return true;
}

static void count_row(const LiveRow *, void *row_count)
{
    ++*(int *)row_count;
}

bool live_rows_count_records(const QuerySpec *spec, int *record_count, GError **error)
{
    QuerySpec job_spec = *spec;

    job_spec.steps = job_spec.findings = false;
    *record_count = 0;
    return live_rows_visit(&job_spec, count_row, record_count, error);
}
