/* Fuzzes the parsers of single values: numbers, times, options, names and batch scripts. */
#include "tests/fuzz/fuzz.h"

#include "base/containers.h"
#include "base/hostlist.h"
#include "base/money.h"
#include "base/period.h"
#include "ingest/maintenance/maintenance.h"
#include "ingest/slurm/lookup/controller_config.h"
#include "ingest/source/dates.h"
#include "ingest/source/decimals.h"
#include "ingest/source/inventory/gres.h"
#include "model/allocation/constraint.h"
#include "model/allocation/script_summary.h"
#include "model/gpu_spec.h"
#include "model/mig.h"
#include "model/node_usage.h"
#include "model/profile.h"
#include "model/usage_summary.h"
#include "model/workflow.h"
#include "query/advice/job_name.h"
#include "query/job/output_files.h"
#include "query/spec/filters.h"
#include "reports/content/check_page.h"
#include "reports/content/section_selection.h"
#include "reports/mail/budget_warnings.h"
#include "server/listener.h"

static void fuzz_number(Span bytes, const char *text)
{
    int64_t value, reparsed;
    FormatBuffer decimal, renormalized;

    g_assert(!parse_scaled_number(bytes, 1024, MIB, &value) || value >= 0);
    g_assert(!parse_time_limit(text, &value) || !is_known(value) || value >= 0);
    g_assert(!parse_clock_seconds(bytes, &value) || value >= 0);
    if (parse_duration_ms(bytes, &value) && value < INT64_C(1000) * INT32_MAX) {
        const int64_t seconds = value / 1000;

        g_assert(
            parse_duration_ms(span_from_string(format_duration((double)seconds).text), &reparsed) &&
            reparsed == seconds * 1000);
    }
    if (decimal_normalize(text, DECIMAL_SEPARATOR_COMMA, &decimal) ||
        decimal_normalize(text, DECIMAL_SEPARATOR_POINT, &decimal))
        g_assert(decimal_normalize(decimal.text, DECIMAL_SEPARATOR_POINT, &renormalized) &&
                 g_str_equal(decimal.text, renormalized.text));
    format_money(text);
    format_price(text);
}

static void check_period(PeriodOptions options)
{
    GTimeZone *zone = fuzz_get_zone();
    Period period;

    if (!period_resolve(&options, false, zone, FUZZ_NOW, &period, NULL))
        return;
    g_assert(period.since < period.until);
    period_format_calendar_value(period, zone);
    g_free(period_describe(period_get_previous(period, zone), zone));
}

static void fuzz_time(Span bytes, const char *text)
{
    char *value = (char *)text;
    TimestampCandidates candidates;

    g_assert(
        !time_parse_timestamp(&(TimestampParser){ .zone = fuzz_get_zone() }, bytes, &candidates) ||
        candidates.earlier <= candidates.later);
    for (DateOrder order = DATE_ORDER_UNKNOWN; order <= DATE_MONTH_FIRST; order++)
        date_normalize(&(DateParser){ .order = order, .is_time_optional = bytes.length % 2 }, bytes,
                       &(FormatBuffer){});
    check_period((PeriodOptions){ .since = value });
    check_period((PeriodOptions){ .until = value });
    check_period((PeriodOptions){ .week = value });
    check_period((PeriodOptions){ .month = value });
    check_period((PeriodOptions){ .quarter = value });
    check_period((PeriodOptions){ .year = value });
}

static void count_host(const char *name, void *count)
{
    g_assert(*name && strlen(name) <= HOSTLIST_MAX_NAME);
    ++*(int64_t *)count;
}

static void fuzz_list(Span bytes, const char *text)
{
    const int64_t host_count = hostlist_count_hosts(bytes);
    int64_t visited_count = 0;

    if (host_count > 0 && host_count < 5000) {
        hostlist_visit_hosts(bytes, count_host, &visited_count);
        g_assert(visited_count == host_count);
    }
    task_range_count_tasks(bytes);
    g_strfreev(text_split_list(text));
    if (constraint_is_valid(text)) {
        g_strfreev(constraint_list_features(text));
        g_strfreev(constraint_list_matching_features(text));
        constraint_is_satisfied(text, "amd,rome,ib");
    }
}

static void fuzz_gres(Span bytes, const char *)
{
    MigProfile profile;

    gres_count_gpus(bytes, &(Span){});
    g_free(gres_format_gpu_types(bytes));
    gpu_spec_parse_type(bytes);
    g_assert(!mig_parse_type(bytes, &profile) || !(profile.fraction <= 0 || profile.fraction > 1));
}

/* The queries' parameters are in portal.c. */
static void fuzz_option(Span, const char *text)
{
    g_autoptr(GArray) thresholds = budget_thresholds_parse(text, NULL);

    (void)section_selection_check(text, NULL);
    (void)settings_parse_change((char *[]){ (char *)text, NULL }, &(LoadRequest){}, NULL);
    (void)slurm_release_parse(text, &(SlurmRelease){});
    listener_parse_loopback_host(text, 0, &(SocketAddress){});
    for (unsigned i = 0; thresholds && i < thresholds->len; i++)
        g_assert(g_array_index(thresholds, int, i) > 0);
}

static void fuzz_name(Span bytes, const char *text)
{
    g_autofree char *escaped = text_escape_for_terminal(text);
    g_autofree char *excerpt = text_format_excerpt(bytes);
    g_autofree char *job_id = output_file_parse_job_id(text);
    g_autoptr(GString) pattern = g_string_new(NULL);
    int64_t unused;

    g_assert(g_utf8_validate(escaped, -1, NULL) && !strchr(escaped, '\033'));
    g_assert(g_utf8_validate(excerpt, -1, NULL));
    g_assert(!job_id || filters_parse_job_id(job_id, &unused, &unused, &unused));
    job_name_append_pattern(pattern, escaped);
    g_assert(g_utf8_validate(pattern->str, -1, NULL));
    job_name_is_generic(pattern->str);
}

/* The sections are JobName, Comment, SubmitLine and StdOut. */
static void fuzz_workflow(Span bytes, const char *)
{
    SourceRow job = blank_row;
    WorkflowTexts texts;

    job.name = texts.job_name = span_consume_field(&bytes, SECTION_SEPARATOR);
    texts.comment = span_consume_field(&bytes, SECTION_SEPARATOR);
    texts.submit_line = span_consume_field(&bytes, SECTION_SEPARATOR);
    texts.stdout_path = bytes;

    const Span label = workflow_extract_label(&texts);
    g_assert(!label.length || workflow_is_label(label));
    workflow_is_group_label_of(label, texts.comment);
    workflow_is_partial_log_path(texts.stdout_path);
    workflow_recognize_job(&job, &(Span){});
}

static void fuzz_usage(Span bytes, const char *)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(UsageSummary) summary;

    usage_summary_init(&summary);
    profile_is_valid(bytes);
    if (node_usage_is_valid(bytes)) {
        node_usage_summarize_gpus(bytes, &summary);
    } else if (usage_summary_parse(bytes, &summary)) {
        usage_summary_append_text(&summary, text);
        g_assert(usage_summary_parse((Span){ text->str, text->len }, &summary));
    }
}

static const ClusterConfig *get_cluster_config(void)
{
    static ClusterConfig *config;

    if (config)
        return config;

    g_autoptr(GString) text = g_string_new(
        "NodeName=cn[1-4] Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=64000 Features=rome,ib\n"
        "NodeName=gpu[1-2] CPUs=16 RealMemory=32000 Features=genoa Gres=gpu:a100:4,shard:8\n");
    g_autoptr(SlurmConf) conf = slurm_conf_parse_generated(text, NULL);
    return config = controller_config_build(conf, NULL);
}

static PartitionConfig create_partition(const char *name, const char *nodelist, bool is_default)
{
    /* clang-format off */
    return (PartitionConfig){
        name, nodelist, is_default, .is_exclusive = !is_default, .max_timelimit_s = DAY_S,
        .min_nodes = UNKNOWN, .max_nodes = UNKNOWN,
        .default_mem_per_cpu_bytes = GIB, .default_mem_per_node_bytes = UNKNOWN, .default_mem_per_gpu_bytes = UNKNOWN,
        .default_cpus_per_gpu = 2, .max_mem_per_cpu_bytes = 4 * GIB, .max_mem_per_node_bytes = UNKNOWN,
    };
    /* clang-format on */
}

/* Does what `check` does, from the script to the page. */
static void fuzz_script(Span, const char *text)
{
    const ClusterConfig *config = get_cluster_config();
    const PartitionConfig partition_rows[] = { create_partition("cpu", "cn[1-4],gpu[1-2]", true),
                                               create_partition("gpu", "gpu[1-2]", false) };
    g_autoptr(GString) script = g_string_new(text);
    g_autoptr(GString) options = g_string_new(NULL);
    g_autoptr(GArray) nodes = nodes_list_current(config->inventory);
    g_autoptr(GArray) partitions = ARRAY_NEW(PartitionConfig);
    const ClusterResources cluster = {
        nodes, g_array_append_vals(partitions, partition_rows, G_N_ELEMENTS(partition_rows)),
        allocation_parse_policy("select/cons_tres", "CR_Core_Memory")
    };
    g_auto(SbatchDirectives) directives = directives_parse(span_from_string(text));
    g_auto(ScriptPrediction) prediction =
        prediction_make(&cluster, &directives, (char *[]){ NULL },
                        (SlurmRelease)(script->len % (SLURM_LATEST + 1)));
    g_autoptr(Document) page = document_new();
    g_autoptr(ResultTable) placements = check_page_new_table();

    check_page_add_prediction(page, placements,
                              &(CheckedScript){ config, script, &prediction, .user = "ann" });
    script_summarize(span_from_string(text), &(ScriptSummary){ .options = options });
    g_assert(g_utf8_validate(options->str, (gssize)options->len, NULL));
}

const FuzzParser fuzz_parsers[] = {
    { "number", fuzz_number },     { "time", fuzz_time },
    { "list", fuzz_list },         { "gres", fuzz_gres },
    { "option", fuzz_option },     { "name", fuzz_name },
    { "workflow", fuzz_workflow }, { "usage", fuzz_usage },
    { "script", fuzz_script },     {},
};
