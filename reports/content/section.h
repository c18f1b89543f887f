/* The sections of reports, and the queries and totals that they share. To add a section, define a
 * ReportSection in any file here, name it in section_selection.c, and list it in report.c. */
#pragma once

#include "reports/content/context.h"
#include "reports/content/text_format.h"

constexpr int MAX_SECTION_QUERIES = 12;

typedef struct {
    /* Reads the results of `queries`, and adds nothing if there is nothing to show. */
    void (*compose)(Document *document, const ReportContext *context);
    const ReportQuery *queries[MAX_SECTION_QUERIES];
} ReportSection;

/* Returns the report on the site, or on the account, user or jobs that `context` selects; NULL on
 * failure. It first runs the queries of the report's sections that have no result yet. */
[[nodiscard]] Document *report_compose(ReportContext *context, GError **error);

/* Adds the NULL-terminated `sections` to `document`, after running their queries. Adds nothing if
 * no job matches. */
[[nodiscard]] bool report_add_sections(Document *document, ReportContext *context,
                                       const ReportSection *const *sections, GError **error);

/* Like `cluster_totals_query`, these run before the queries of any section. */
extern const ReportQuery cluster_settings_query, cluster_costs_query, loaded_intervals_query;

/* Queries that several sections read. The first table of `utilization_query` is by cluster. */
extern const ReportQuery arch_totals_query, node_memory_query, utilization_query;

/* The queries that findings_sum_suspected_waste() reads. */
extern const ReportQuery finding_totals_query, finding_user_totals_query;
#define FINDING_TOTALS_QUERIES &finding_totals_query, &finding_user_totals_query

/* Returns the part of cpu_hours_wasted that belongs to suspected findings; NAN if unknown. */
double findings_sum_suspected_waste(const ReportContext *context);

/* Whether the warehouse has the jobs of nearly all of `period`, so that it can be compared. */
bool section_is_period_complete(const ReportContext *context, ReportPeriod period);

/* Whether the report may show the capacity of the nodes. */
bool utilization_is_reportable(const ReportContext *context);

/* Whether the GPU hours of the report's jobs are positive or unknown. */
bool section_may_have_gpu_hours(const ReportContext *context);

/* Returns the measured part of the total GPU hours of `totals`; NAN if there are none. */
double section_compute_gpu_measured_share(const ResultTable *totals);

/* Adds a paragraph if the total row of `totals` has gpu_hours_omitted. */
void section_add_omitted_gpu_hours(Document *document, const ResultTable *totals);

/* Returns false if the key of `totals` is unknown in every row, as when the input lacked it. */
bool section_has_known_key(const ResultTable *totals);

/* The total cost and CO2, for a tile. Each number is NAN if it is unknown. */
typedef struct {
    double cost, cost_wasted, co2_kg;
    const char *currency;    /* "" if not set; the context owns it */
    bool has_price, has_co2; /* true if there is any rate, or a cluster with a known CO2 value */
    bool has_unpriced_hours;
} ReportCharge;

/* Returns the sum over all clusters. The cost is NAN if their currencies differ. */
ReportCharge charges_compute_total(const ReportContext *context);

/* Whether `db prune` has removed any jobs of `period`, or all jobs of the current period. */
bool section_has_pruned_jobs(const ReportContext *context, ReportPeriod period);
bool section_is_fully_pruned(const ReportContext *context);

/* If jobs of the period were pruned, adds a paragraph that says which metrics are affected. */
void section_add_pruning_notice(Document *document, const ReportContext *context);

/* Adds the heading of content that needs job records. If only a part of the period was pruned, the
 * heading names the day on which the records start. */
void section_add_job_heading(Document *document, const ReportContext *context, BlockKind kind,
                             const char *title);
