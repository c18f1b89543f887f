#include "query/advice/advice.h"

#include "base/containers.h"
#include "query/advice/advice_format.h"
#include "query/advice/backtest.h"
#include "query/advice/backtest_counts.h"
#include "query/advice/filtered_history.h"
#include "query/advice/larger_request.h"
#include "query/advice/recommendation.h"
#include "query/advice/siblings.h"
#include "query/advice/user_jobs.h"

static constexpr int MIN_RECURRING_RUNS = 3;
/* Each check reads the user's whole history, so advice_fetch_first() includes the runner-up. */
static constexpr unsigned FIRST_CHECK_COUNT = 2;

static void advice_free(void *data)
{
    Advice *advice = data;

    if (!advice)
        return;

    char *const texts[] = { advice->cluster,     advice->username, advice->account,
                            advice->partition,   advice->name,     advice->constraints,
                            advice->last_job_id, advice->options,  advice->removed_options };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (AdviceTopic topic = 0; topic < TOPIC_COUNT; topic++)
        g_free(advice->reasons[topic]);
    g_free(advice->workflow.rule);
    g_free(advice);
}

void advice_list_free(AdviceList *list)
{
    g_ptr_array_unref(list->entries);
    g_free(list);
}

/* Flags for the option groups that a variant of an Advice omits. They form its array index. */
enum : unsigned {
    OMITS_TIME = 1,
    OMITS_RESOURCES = 2,
    VARIANT_COUNT = 4
};

/* The advice for a recurring job, before its check against other runs selects a variant. */
typedef struct {
    /* One that changes the GPUs is followed by its fallback. They borrow from `variants`. */
    ProposedOptions proposals[2];
    unsigned proposal_count;
    Advice *variants[2 * VARIANT_COUNT]; /* VARIANT_COUNT for each of `proposals` */
    const Advice *best_variant;          /* the first by compare_advice() */
} AdviceCandidate;

static void clear_candidate(void *data)
{
    AdviceCandidate *candidate = data;

    for (size_t i = 0; i < G_N_ELEMENTS(candidate->variants); i++)
        advice_free(candidate->variants[i]);
}

typedef struct {
    AdviceList *list;
    GArray *candidates;    /* AdviceCandidate */
    GHashTable *histories; /* from filtered_history_fetch() */
    const PGresult *partition_limits;
} AdviceCollector;

static Advice *advice_new(const RunStatistics *stats, RecommendedRequest request,
                          const BacktestResult *backtest)
{
    const RecurringJob *job = stats->job;
    Advice *advice = g_new(Advice, 1);

    *advice = (Advice){
        .cluster = g_strdup(job->cluster),
        .username = g_strdup(job->username),
        .account = g_strdup(job->account),
        .partition = g_strdup(job->partition),
        .name = g_strdup(job->has_varying_names ? job->name_pattern : job->name),
        .constraints = g_strdup(job->constraints),
        .last_job_id = g_strdup(job->last_job_id),
        .cpus_req = job->cpus_req,
        .gpus = job->gpus,
        .mem_req_bytes = job->mem_req_bytes,
        .timelimit_s = job->timelimit_s,
        .run_count = job->runs->len,
        .last_job_key = job->last_job_key,
        .cpu_hours = stats->cpu_hours,
        .savings = predict_savings(&request, job),
        .backtest = *backtest,
    };
    advice_set_texts(advice, &request, stats);
    return advice;
}

static int compare_advice(const void *first, const void *second)
{
    const Advice *a = *(const Advice *const *)first, *b = *(const Advice *const *)second;

    if (!a->options != !b->options)
        return a->options ? -1 : 1;
    if (a->savings.score != b->savings.score)
        return a->savings.score > b->savings.score ? -1 : 1;
    if (a->cpu_hours != b->cpu_hours)
        return a->cpu_hours > b->cpu_hours ? -1 : 1;
    return g_strcmp0(a->last_job_id, b->last_job_id);
}

/* Adds the proposal for `request`, whose complete variant is `advice`. The runs are freed before
 * siblings_check_options() is called, so every variant is built now. */
static void add_proposal(AdviceCandidate *candidate, const RunStatistics *stats,
                         RecommendedRequest request, Advice *advice)
{
    Advice **variants = candidate->variants + (size_t)candidate->proposal_count * VARIANT_COUNT;

    for (unsigned i = 0; i < VARIANT_COUNT; i++) {
        RecommendedRequest variant = i & OMITS_TIME ? recommendation_drop_time(request) : request;

        if (i & OMITS_RESOURCES)
            variant = recommendation_drop_resources(variant, ADVICE_OTHER_RUNS);
        variants[i] = i ? advice_new(stats, variant, &advice->backtest) : advice;
        if (!candidate->best_variant ||
            compare_advice((const void *)&variants[i], (const void *)&candidate->best_variant) < 0)
            candidate->best_variant = variants[i];
    }
    candidate->proposals[candidate->proposal_count++] =
        (ProposedOptions){ .job_key = stats->job->last_job_key,
                           .username = advice->username,
                           .job_name = advice->name,
                           .options = advice->options ? advice->options : "" };
}

/* Applies the rules that `request` of recommendation.h does not include. */
static RecommendedRequest finish_request(const AdviceCollector *collector,
                                         const UserHistory *history, const JobBacktest *backtest,
                                         const RunStatistics *stats, RecommendedRequest request)
{
    request =
        user_history_restrict_request(history, MAX_TIME, &backtest->unrestricted, stats, request);
    request = larger_request_add(stats, collector->partition_limits, request);
    /* If several requests have one name, a line could be put in the wrong script. */
    if (request.larger_limit_s && history->second_name_time == INT64_MAX && history->job_count > 1)
        request = recommendation_drop_time(request);
    return request;
}

static void collect_job(AdviceCollector *collector, const RecurringJob *job,
                        const UserHistory *history, const JobBacktest *backtest)
{
    AdviceList *list = collector->list;

    if (job->runs->len < MIN_RECURRING_RUNS) {
        list->non_recurring_run_count += job->runs->len;
        return;
    }

    const RunStatistics stats = run_statistics_compute(job);
    const RecommendedRequest request =
        finish_request(collector, history, backtest, &stats, recommendation_compute(&stats));
    Advice *advice = advice_new(&stats, request, &backtest->advised);

    backtest_add_result(&list->backtest, &backtest->advised);
    if (!advice->options) {
        g_ptr_array_add(list->entries, advice);
        return;
    }

    AdviceCandidate candidate = {};
    add_proposal(&candidate, &stats, request, advice);
    if (request.gpus) {
        const RecommendedRequest fallback = finish_request(
            collector, history, backtest, &stats, recommendation_compute_with_same_gpus(&stats));

        add_proposal(&candidate, &stats, fallback,
                     advice_new(&stats, fallback, &backtest->advised));
    }
    g_array_append_val(collector->candidates, candidate);
}

static void collect_user_jobs(const RecurringJob *const *jobs, size_t job_count, void *context)
{
    AdviceCollector *collector = context;
    const UserHistory *complete_history = filtered_history_find(collector->histories, jobs[0]);
    g_autofree JobBacktest *backtests = g_new(JobBacktest, job_count);
    const UserHistory selected_history = backtest_replay_jobs(
        jobs, job_count, complete_history ? complete_history->second_name_time : INT64_MAX,
        backtests);

    for (size_t i = 0; i < job_count; i++)
        collect_job(collector, jobs[i], complete_history ? complete_history : &selected_history,
                    &backtests[i]);
}

/* Returns the index of the variant that holds for every run of the checked `proposal`. */
static unsigned select_variant(const ProposedOptions *proposal)
{
    const bool omits_resources = proposal->exceeds_resources || proposal->has_unmeasured_run;

    return omits_resources * OMITS_RESOURCES + proposal->exceeds_time * OMITS_TIME;
}

/* Checks the `candidates` from `first` up to but excluding `end` against their other runs, moves
 * the variant that holds for each to `entries`, and sorts those. */
static bool check_candidates(const Session *session, GArray *candidates, unsigned first,
                             unsigned end, GPtrArray *entries, GError **error)
{
    g_autoptr(GArray) proposals = ARRAY_NEW(ProposedOptions);

    for (unsigned i = first; i < end; i++) {
        const AdviceCandidate *candidate = &g_array_index(candidates, AdviceCandidate, i);

        g_array_append_vals(proposals, candidate->proposals, candidate->proposal_count);
    }
    if (!siblings_check_options(session, proposals, error))
        return false;
    for (unsigned i = first, proposal_index = 0; i < end; i++) {
        AdviceCandidate *candidate = &g_array_index(candidates, AdviceCandidate, i);
        const ProposedOptions *checked = &g_array_index(proposals, ProposedOptions, proposal_index);
        unsigned selected = select_variant(checked);

        if (candidate->proposal_count > 1 && selected & OMITS_RESOURCES)
            selected = VARIANT_COUNT + select_variant(checked + 1);
        g_ptr_array_add(entries, g_steal_pointer(&candidate->variants[selected]));
        proposal_index += candidate->proposal_count;
    }
    g_ptr_array_sort(entries, compare_advice);
    return true;
}

static int compare_candidates(const void *first, const void *second)
{
    const AdviceCandidate *a = first, *b = second;

    return compare_advice((const void *)&a->best_variant, (const void *)&b->best_variant);
}

/* Like check_candidates() for all `candidates`, but leaves only the first of `entries`. */
static bool check_leading_candidates(const Session *session, GArray *candidates, GPtrArray *entries,
                                     GError **error)
{
    const unsigned checked_count = MIN(candidates->len, FIRST_CHECK_COUNT);
    unsigned end = checked_count;

    g_array_sort(candidates, compare_candidates);
    if (!check_candidates(session, candidates, 0, checked_count, entries, error))
        return false;
    while (
        end < candidates->len &&
        compare_advice((const void *)&g_array_index(candidates, AdviceCandidate, end).best_variant,
                       (const void *)entries->pdata) < 0)
        end++;
    if (!check_candidates(session, candidates, checked_count, end, entries, error))
        return false;
    g_ptr_array_set_size(entries, entries->len ? 1 : 0);
    return true;
}

/* Returns true if `filters` can select some runs of a job and exclude others. */
static bool has_run_filter(const Filters *filters)
{
    return filters->lists[FILTER_STATE] || filters->lists[FILTER_JOBS] ||
           filters->lists[FILTER_NODES] || filters->lists[FILTER_ARCH] ||
           filters->lists[FILTER_FINDING] || filters->min_hours > 0;
}

static AdviceList *fetch_list(const QuerySpec *spec, bool by_account, bool is_first_only,
                              GError **error)
{
    g_autoptr(AdviceList) list = g_new0(AdviceList, 1);
    g_autoptr(GArray) candidates = ARRAY_NEW(AdviceCandidate);
    g_autoptr(PGresult) limits = larger_request_fetch_limits(spec->session->conn, error);
    g_autoptr(GHashTable) histories = limits ? filtered_history_fetch(spec, error) : NULL;

    g_array_set_clear_func(candidates, clear_candidate);
    list->entries = g_ptr_array_new_with_free_func(advice_free);
    if (!histories ||
        !user_jobs_foreach(spec, by_account, collect_user_jobs,
                           &(AdviceCollector){ list, candidates, histories, limits }, error))
        return NULL;
    if (is_first_only ? !check_leading_candidates(spec->session, candidates, list->entries, error)
                      : !check_candidates(spec->session, candidates, 0, candidates->len,
                                          list->entries, error))
        return NULL;
    if (has_run_filter(&spec->filters))
        list->warning =
            "Margins, savings and the backtest cover only the runs that match the filters.";
    return g_steal_pointer(&list);
}

AdviceList *advice_fetch(const QuerySpec *spec, bool by_account, GError **error)
{
    return fetch_list(spec, by_account, false, error);
}

AdviceList *advice_fetch_first(const QuerySpec *spec, GError **error)
{
    return fetch_list(spec, false, true, error);
}
