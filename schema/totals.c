/* The measures of jobs and steps, and the columns that are computed from them. */
#include "schema/measures.h"

static const Measure job_measure_rows[] = { JOB_MEASURES(MEASURE_ROW) };
static const Measure step_measure_rows[] = { STEP_MEASURES(MEASURE_ROW) };

/* clang-format off */
static const ColumnDefinition job_totals[] = {
    { "jobs", "Jobs", UNIT_COUNT, .measures = "jobs", .comment = "Job records that ended in the period." },
    { "cpu_hours", "CPU\nhours", UNIT_AMOUNT, .measures = "used smt wasted unmeasured",
      .comment = "CPU hours allocated: used + smt + wasted + unmeasured." },
    { "cpu_hours_used", "Used\nhours", UNIT_AMOUNT, .measures = "used", .comment = "CPU hours used, capped at those measured." },
    { "cpu_hours_smt", "SMT\nhours", UNIT_AMOUNT, .measures = "smt",
      .comment = "CPU hours of the idle sibling threads of cores that were deliberately run with one thread. This is not waste." },
    { "cpu_hours_wasted", "Wasted\nhours", UNIT_AMOUNT, .measures = "wasted", .comment = "CPU hours that were measured and idle." },
    { "cpu_hours_unmeasured", "Unmeas.\nhours", UNIT_AMOUNT, .measures = "unmeasured",
      .comment = "CPU hours that accounting did not measure, those of running jobs included." },
    { "cpu_hours_failed", "Failed\nhours", UNIT_AMOUNT, .measures = "failed",
      .comment = "CPU hours allocated to FAILED, OUT_OF_MEMORY, NODE_FAIL and BOOT_FAIL jobs. They overlap used, smt, wasted and unmeasured." },
    { "cpu_hours_timeout", "Timeout\nhours", UNIT_AMOUNT, .measures = "timeout",
      .comment = "CPU hours allocated to jobs that reached their time limit. They overlap used, smt, wasted and unmeasured." },
    { "cpu_hours_smt_assumed", "SMT\nassumed", UNIT_AMOUNT, .measures = "smt_assumed",
      .comment = "The part of cpu_hours_smt that assumes two threads per core, because no inventory lists the nodes." },
    { "cpu_eff", "CPU\neff", UNIT_EFFICIENCY, .measures = "used smt wasted", .comment = "CPU efficiency: used / measured CPU hours." },
    { "cpu_eff_floor", "CPU eff\nfloor", UNIT_RATIO, .measures = "used smt wasted unmeasured",
      .comment = "Used / allocated CPU hours: the lower bound of cpu_eff, if all unmeasured time was idle." },
    { "core_hours_measured", "Core h\nmeasured", UNIT_AMOUNT, .measures = "core",
      .comment = "Measured hours of physical cores, where threads per core are known." },
    { "core_hours_used", "Core h\nused", UNIT_AMOUNT, .measures = "core_used",
      .comment = "CPU hours used, capped at core_hours_measured." },
    { "core_eff", "Core\neff", UNIT_EFFICIENCY, .measures = "core_used core",
      .comment = "Used / measured physical-core time, at most 1; NULL where threads per core are unknown." },
    { "mem_gib_hours", "Mem\nGiB-h", UNIT_AMOUNT, .measures = "mem", .comment = "GiB-hours of memory allocated." },
    { "mem_gib_hours_measured", "Measured\nGiB-h", UNIT_AMOUNT, .measures = "mem_measured",
      .comment = "The part of mem_gib_hours whose peak was measured reliably." },
    { "mem_gib_hours_used", "Used\nGiB-h", UNIT_AMOUNT, .measures = "mem_used",
      .comment = "The measured GiB-hours up to each job's peak." },
    { "mem_gib_hours_wasted", "Wasted\nGiB-h", UNIT_AMOUNT, .measures = "mem_measured mem_used",
      .comment = "The measured GiB-hours above each job's peak." },
    { "mem_eff", "Mem\neff", UNIT_EFFICIENCY, .measures = "mem_used mem_measured", .comment = "Memory efficiency: used / measured GiB-hours." },
    { "time_eff", "Time\neff", UNIT_EFFICIENCY, .measures = "time_used time_limit",
      .comment = "Elapsed time / time limit, for jobs that ended. A group weights the jobs by CPUs." },
    { "gpu_hours", "GPU\nhours", UNIT_AMOUNT, .measures = "gpu", .comment = "GPU hours allocated: used + wasted + unmeasured. A MIG slice or shard counts as its fraction of a GPU." },
    { "billing_hours", "Billing\nhours", UNIT_AMOUNT, .measures = "billing", .comment = "Billing units times hours." },
    { "node_hours", "Node\nhours", UNIT_AMOUNT, .measures = "node",
      .comment = "Nodes times hours. A shared node counts for each of its jobs." },
    { "node_hours_excess", "Excess\nnode-h", UNIT_AMOUNT, .measures = "node_excess",
      .comment = "Fragmentation: nodes beyond nodes_min times hours, where an inventory lists the nodes." },
    { "wait_s_mean", "Mean\nwait", UNIT_SECONDS, .measures = "wait waits",
      .comment = "The mean queue wait of the jobs that ran and ended in the period." },
    { "energy_kwh", "kWh", UNIT_AMOUNT, .measures = "energy",
      .comment = "The nodes' energy, apportioned by the job's share of their CPUs. It needs an inventory." },
    { "gpu_hours_used", "GPU h\nused", UNIT_AMOUNT, .measures = "gpu gpu_measured gpu_used",
      .comment = "Measured GPU hours times their mean utilization." },
    { "gpu_hours_wasted", "GPU h\nwasted", UNIT_AMOUNT, .measures = "gpu gpu_measured gpu_used",
      .comment = "GPU hours that were measured and idle." },
    { "gpu_hours_unmeasured", "GPU h\nunmeas.", UNIT_AMOUNT, .measures = "gpu gpu_measured",
      .comment = "GPU hours whose mean utilization is unknown." },
    { "gpu_eff", "GPU\neff", UNIT_EFFICIENCY, .measures = "gpu gpu_measured gpu_used",
      .comment = "GPU efficiency: used / measured GPU hours; NULL if none were used and most are unmeasured." },
    { "gpu_eff_floor", "GPU eff\nfloor", UNIT_RATIO, .measures = "gpu gpu_measured gpu_used",
      .comment = "Used / allocated GPU hours: the lower bound of gpu_eff, if all unmeasured time was idle." },
    { "gpu_gib_hours_measured", "GPU GiB-h\nmeasured", UNIT_AMOUNT, .measures = "gpu_mem_measured",
      .comment = "GiB-hours of the memory of the GPUs whose size and peak were measured." },
    { "gpu_gib_hours_used", "GPU GiB-h\nused", UNIT_AMOUNT, .measures = "gpu_mem_used",
      .comment = "Those GiB-hours up to each job's peak." },
    { "gpu_mem_eff", "GPU mem\neff", UNIT_EFFICIENCY, .measures = "gpu_mem_measured gpu_mem_used",
      .comment = "GPU memory efficiency: used / measured GiB-hours of GPU memory." },
    { "gpu_hours_omitted", "GPU h\nomitted", UNIT_AMOUNT, .measures = "gpu gpu_omitted",
      .comment = "Hours of devices whose fraction of a GPU is unknown, each counted as a whole GPU. They are not in gpu_hours or any cost." },
    { "core_hours", "Core\nhours", UNIT_AMOUNT, .measures = "core_allocated",
      .comment = "Hours of physical cores allocated, where threads per core are known." },
};

/* Each is a column of compute_cost_totals(), as `costs`. */
static const ColumnDefinition costs[] = {
    { "cost", "Cost", UNIT_MONEY, "costs.cost",
      .comment = "Allocated hours at the rates that were in force, without unpriced or unknown hours; NULL if currencies differ." },
    { "cost_wasted", "Wasted\ncost", UNIT_MONEY, "costs.cost_wasted",
      .comment = "The part of cost that is for hours that were measured and idle; NULL if none were measured." },
    { "cost_unmeasured", "Unmeas.\ncost", UNIT_MONEY, "costs.cost_unmeasured",
      .comment = "The part of cost that is for hours whose usage is unknown." },
    { "currency", "Currency", UNIT_TEXT, "costs.currency", .comment = "The currency of cost." },
    { "cpu_hours_unpriced", "CPU h\nunpriced", UNIT_AMOUNT, "costs.cpu_hours_unpriced",
      .comment = "CPU hours without a rate for CPU, core, node or billing hours; NULL if there are no rates at all." },
    { "gpu_hours_unpriced", "GPU h\nunpriced", UNIT_AMOUNT, "costs.gpu_hours_unpriced",
      .comment = "GPU hours without a rate for GPU, node or billing hours; NULL if there are no rates at all." },
    { "fully_priced", "Fully\npriced", UNIT_FLAG, "costs.fully_priced",
      .comment = "Whether no hours are unpriced, and every quantity that has a price is known." },
};

static const ColumnDefinition step_totals[] = {
    { "steps", "Steps", UNIT_COUNT, .measures = "steps", .comment = "Steps that ended, or were last seen, in the period." },
    { "cpu_hours", "Step CPU\nhours", UNIT_AMOUNT, .measures = "cpu",
      .comment = "CPU hours allocated to steps. Steps share CPUs, so this exceeds the CPU hours of their jobs." },
    { "cpu_hours_used", "Used\nhours", UNIT_AMOUNT, .measures = "used", .comment = "CPU hours that steps used, not capped." },
    { "cpu_eff", "CPU\neff", UNIT_EFFICIENCY, .measures = "measured_used measured",
      .comment = "CPU efficiency: used / allocated CPU time, for steps that reported usage." },
    { "mem_eff", "Mem\neff", UNIT_EFFICIENCY, .measures = "mem_used mem_measured",
      .comment = "Memory efficiency: peak / allocated memory, weighted by time." },
};
/* clang-format on */

const MeasureSet job_measures = { job_measure_rows, G_N_ELEMENTS(job_measure_rows), "j",
                                  "compute_job_totals" };
const MeasureSet step_measures = { step_measure_rows, G_N_ELEMENTS(step_measure_rows), "s",
                                   "compute_step_totals" };
const ColumnSet job_total_columns = COLUMNS(job_totals), step_total_columns = COLUMNS(step_totals);
const ColumnSet cost_columns = COLUMNS(costs);
