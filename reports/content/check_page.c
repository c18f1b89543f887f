#include "reports/content/check_page.h"

#include "model/allocation/simulated_job.h"
#include "model/derive.h"

#include <inttypes.h>

static const OutputColumn columns[] = {
    { "arch", "Arch", UNIT_TEXT, .is_key = true },
    { "placement", "Placement", UNIT_TEXT, .is_key = true },
    { "nodes", "Nodes", UNIT_COUNT, .max_width = 0 },
    { "tasks", "Tasks", UNIT_COUNT, .max_width = 0 },
    { "cpus_req", "CPUs\nrequested", UNIT_COUNT, .max_width = 0 },
    { "cpus_least", "", UNIT_COUNT, .is_floor_of_next = true },
    { "cpus", "CPUs\nallocated", UNIT_COUNT, .max_width = 0 },
    { "mem_least_bytes", "", UNIT_BYTES, .is_floor_of_next = true },
    { "mem_bytes", "Mem\nallocated", UNIT_BYTES, .max_width = 0 },
    { "gpus_least", "", UNIT_COUNT, .is_floor_of_next = true },
    { "gpus", "GPUs", UNIT_COUNT, .max_width = 0 },
    { "findings", "Findings", UNIT_LIST, .max_width = 0 },
};

static const char *const style_names[] = {
    [PLACEMENT_PACKED] = "packed",
    [PLACEMENT_MIXED] = "mixed",
    [PLACEMENT_SCATTERED] = "scattered",
};

/* The findings of one rule. The texts are from the placement with the most recoverable time. */
typedef struct {
    unsigned placement_count;
    bool is_suspected;
    double recoverable_ms;
    const char *condition, *evidence, *sbatch_line; /* owned by the Document */
} RuleSummary;

ResultTable *check_page_new_table(void)
{
    return result_table_new(columns, G_N_ELEMENTS(columns));
}

static void add_placement_row(ResultTable *rows, const CandidatePlacement *placement,
                              const JobFacts *facts)
{
    const int64_t numbers[] = { placement->nodes->len,        placement->tasks,
                                placement->cpus_req,          placement->minimum.cpus,
                                placement->maximum.cpus,      placement->minimum.mem_bytes,
                                placement->maximum.mem_bytes, placement->minimum.gpus,
                                placement->maximum.gpus };
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    GString *codes = g_string_new("{");

    g_ptr_array_add(values, g_strndup(facts->arch.data, facts->arch.length));
    g_ptr_array_add(values, g_strdup(style_names[placement->style]));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        g_ptr_array_add(values,
                        is_known(numbers[i]) ? g_strdup_printf("%" PRId64, numbers[i]) : NULL);
    for (RuleId id = 0; id < RULE_COUNT; id++)
        if (facts->finding_bits >> id & 1)
            g_string_append_printf(codes, "%s%s", codes->len > 1 ? "," : "", rules[id].code);
    g_ptr_array_add(values, g_string_free(g_string_append_c(codes, '}'), false));
    result_table_add_row(rows, (const char *const *)values->pdata);
}

static const char *describe_placement(Document *page, const CandidatePlacement *placement,
                                      const JobFacts *facts)
{
    if (placement->style == PLACEMENT_PACKED)
        return document_format_text(page, "it runs on %.*s", SPAN_ARGS(facts->arch));
    return placement->style == PLACEMENT_MIXED ? "Slurm mixes node types"
                                               : "Slurm scatters it, as it may on a busy cluster";
}

static void summarize_findings(Document *page, const CandidatePlacement *placement,
                               const JobFacts *facts, RuleSummary *summaries)
{
    for (RuleId id = 0; id < RULE_COUNT; id++) {
        const Finding *finding = &facts->findings[id];
        RuleSummary *summary = &summaries[id];

        if (!(facts->finding_bits >> id & 1) ||
            (summary->placement_count++ && !(finding->recoverable_ms > summary->recoverable_ms)))
            continue;
        summary->recoverable_ms = finding->recoverable_ms;
        summary->is_suspected = finding->suspected;
        summary->condition = describe_placement(page, placement, facts);
        summary->evidence = document_format_text(page, "%s", finding->evidence->str);
        summary->sbatch_line = finding->sbatch->len
                                   ? document_format_text(page, "#SBATCH %s", finding->sbatch->str)
                                   : NULL;
    }
}

static void add_finding(Document *page, const FindingRule *rule, const RuleSummary *summary,
                        unsigned placement_count)
{
    g_autofree char *conflicts = rule_get_conflicting_options(summary->sbatch_line, true);

    document_add_break(page, BLOCK_SPACER);
    document_add_field(page, true, "Finding", "%s: %s", rule->code, rule->title);
    if (summary->placement_count < placement_count)
        document_add_field(page, false, "possible", "if %s%s", summary->condition,
                           summary->placement_count > 1 ? ", and in other placements of the table"
                                                        : "");
    else
        document_add_field(page, false, summary->is_suspected ? "suspected" : "certain",
                           "in every placement%s%s",
                           placement_count > 1 ? "; the values apply if " : "",
                           placement_count > 1 ? summary->condition : "");
    document_add_field(page, false, "evidence", "%s", summary->evidence);
    document_add_field(page, false, "fix", "%s", rule->fix);
    if (summary->sbatch_line)
        document_add_field(page, false, "", "%s", summary->sbatch_line);
    if (conflicts)
        document_add_field(page, false, "remove", "%s (if present)", conflicts);
}

/* Returns whether `job` has a finding in any of `placements`. */
static bool add_component(Document *page, ResultTable *all_rows, const SimulatedJob *job,
                          const GArray *placements)
{
    g_autoptr(ResultTable) rows = check_page_new_table();
    JobFacts *facts = job_facts_new();
    RuleSummary summaries[RULE_COUNT] = {};
    bool has_finding = false;

    for (int i = 0; i < (int)placements->len; i++) {
        const CandidatePlacement *placement = &g_array_index(placements, CandidatePlacement, i);

        job_simulate(job, placement, facts);
        add_placement_row(rows, placement, facts);
        result_table_add_row(all_rows, result_table_get_row(rows, i));
        summarize_findings(page, placement, facts, summaries);
        has_finding |= facts->finding_bits != 0;
    }
    job_facts_free(facts);
    document_add_table(page, NULL, NULL, rows, ALL_COLUMNS, 0);
    for (RuleId id = 0; id < RULE_COUNT; id++)
        if (summaries[id].placement_count)
            add_finding(page, &rules[id], &summaries[id], placements->len);
    return has_finding;
}

static bool add_components(Document *page, ResultTable *all_rows, const CheckedScript *checked)
{
    const ScriptPrediction *prediction = checked->prediction;
    const bool is_heterogeneous = prediction->components->len > 1;
    g_autoptr(GString) options = g_string_new(NULL);
    ScriptSummary summary = { .options = options };
    bool has_finding = false;

    script_summarize((Span){ checked->script->str, checked->script->len }, &summary);
    /* The task count in the script covers all components of a heterogeneous job, so ignore it. */
    if (is_heterogeneous)
        summary.tasks = UNKNOWN;
    for (guint i = 0; i < prediction->components->len; i++) {
        const ComponentPrediction *component =
            &g_array_index(prediction->components, ComponentPrediction, i);
        const SimulatedJob job = { checked->config, &component->sbatch, &summary, checked->user,
                                   component->has_several_architectures };

        if (is_heterogeneous)
            document_add_text(page, BLOCK_HEADING, "Component %u", i);
        has_finding |= add_component(page, all_rows, &job, component->placements);
    }
    return has_finding;
}

bool check_page_add_prediction(Document *page, ResultTable *all_rows, const CheckedScript *checked)
{
    const ProblemList *problems = &checked->prediction->problems;

    if (!problems_allow_prediction(problems) || add_components(page, all_rows, checked) ||
        problems->messages)
        return true;
    document_add_text(page, BLOCK_PARAGRAPH, "No findings.%s",
                      checked->depends_on_release ? " Older releases of Slurm may differ." : "");
    return false;
}
