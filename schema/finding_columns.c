/* The columns of a finding, from schema/functions/list_findings.sql, and of a group of findings. */
#include "base/rules.h"
#include "schema/measures.h"

/* The part of a finding's recoverable time that is wasted time of its job `j`. The recoverable time
 * of unmeasured-nodes also has the job's unmeasured time, that of out-of-memory is the whole run,
 * that of idle-gpu may be unmeasured, and that of gpu-hoards-node is of other GPUs. */
static_assert(RULE_unmeasured_nodes == 13 && RULE_gpu_hoards_node == 17);
static const char cpu_explained_sql[] =
    "CASE WHEN f.cpu_stake_amount > 0 THEN least(coalesce(j.wasted_amount, 0), f.cpu_stake_amount"
    " - CASE f.rule WHEN 13 THEN j.unmeasured_amount ELSE 0 END) END";
static const char gpu_explained_sql[] =
    "CASE WHEN f.rule <> 17 AND f.gpu_stake_amount > 0"
    " THEN least(coalesce(j.gpu_measured_amount - j.gpu_used_amount, 0), f.gpu_stake_amount) END";

static const Measure measures[] = { FINDING_MEASURES(MEASURE_ROW) };

/* clang-format off */
static const ColumnDefinition row_columns[] = {
    { "code", "Finding", UNIT_TEXT, .comment = "The finding's stable code, such as low-cpu." },
    { "title", "Practice", UNIT_TEXT, .comment = "A short description of the practice." },
    { "certainty", "Certainty", UNIT_TEXT, .comment = "certain, or suspected if the accounting data also allows a harmless explanation." },
    { "evidence", "Evidence", UNIT_TEXT, .comment = "The job's metrics that support the finding." },
    { "fix", "Fix", UNIT_TEXT, .comment = "The recommended change." },
    { "sbatch", "For this\nrun only", UNIT_TEXT, .comment = "Options sized for this run alone. They are not advice: other runs of the job may need more." },
    { "cpu_hours", "CPU h\naffected", UNIT_AMOUNT, .measures = "held",
      .comment = "All the CPU hours of the job. Each of its findings repeats them." },
};

static const ColumnDefinition totals[] = {
    { "jobs", "Jobs\naffected", UNIT_COUNT, .measures = "found found_first",
      .comment = "Job records with a finding that ran in the period, each counted once." },
    { "findings", "Findings", UNIT_COUNT, .measures = "found", .comment = "The number of findings." },
    { "suspected", "Suspected\nfindings", UNIT_COUNT, .measures = "found_suspected", .comment = "Findings that accounting cannot prove." },
    { "cpu_hours", "CPU h\naffected", UNIT_AMOUNT, .measures = "held held_first",
      .comment = "All the CPU hours of the affected jobs, each counted once." },
    { "cpu_hours_at_stake", "CPU h\nrecoverable", UNIT_AMOUNT, .measures = "cpu_stake",
      .comment = "Recoverable CPU hours: idle, unmeasured or lost because of the finding. No two findings count the same hour; NULL if accounting cannot quantify them." },
    { "gpu_hours_at_stake", "GPU h\nrecoverable", UNIT_AMOUNT, .measures = "gpu_stake",
      .comment = "Recoverable GPU hours: idle or unavailable to other jobs." },
    { "mem_gib_hours_at_stake", "GiB h\nrecoverable", UNIT_AMOUNT, .measures = "mem_stake",
      .comment = "Recoverable GiB-hours of memory: unused, and unavailable to other jobs." },
    { "node_hours_at_stake", "Node h\nrecoverable", UNIT_AMOUNT, .measures = "node_stake",
      .comment = "Recoverable node hours: those on more nodes than the job needed." },
    { "booked_hours_at_stake", "Unused\nlimit h", UNIT_AMOUNT, .measures = "booked_stake",
      .comment = "Unused time limit: CPU hours that the scheduler planned for, and that were never run." },
    { "weight", "Weight", UNIT_AMOUNT, .measures = "held held_first cpu_stake gpu_stake mem_stake node_stake",
      .comment = "Impact, for ranking only: 1 per recoverable CPU hour, 16 per GPU hour, 1/4 per GiB-hour, 1 per node hour, and 1% of cpu_hours." },
};
/* clang-format on */

const MeasureSet finding_measures = { measures, G_N_ELEMENTS(measures), "f",
                                      "compute_finding_totals" };
const ColumnSet finding_columns = COLUMNS(row_columns), finding_total_columns = COLUMNS(totals);
