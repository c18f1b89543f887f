/* The subcommands, in the order of --help. NAME_command is defined in cli/NAME.c, except
 * that `fragmentation` is in cli/utilization.c.
 *
 * A row's macro selects the executable that runs it, so that a query loads no library for loading
 * or drawing: sreport-eff itself, sreport-eff-ingest, sreport-eff-reports or sreport-eff-server. */
#pragma once

#include "cli/command.h"

/* clang-format off */
#define COMMAND_TABLE(QUERY, INGEST, REPORTS, SERVER) \
    QUERY(jobs, "", "One row for each job record, or each step") \
    QUERY(findings, "", "Bad practices, their cost in hours, and the fix") \
    INGEST(check, "SCRIPT", "The findings of a batch script, before it is submitted") \
    QUERY(job, "ID", "One job explained") \
    QUERY(advise, "", "Better #SBATCH lines for recurring jobs, backtested on their history") \
    QUERY(utilization, "", "Capacity, allocated and idle hours, and queue waits") \
    QUERY(fragmentation, "", "Jobs on too many nodes, and stranded CPUs and GPUs") \
    INGEST(now, "", "Running and pending jobs, and free resources") \
    REPORTS(history, "NAME", "Memory, time and efficiency of a recurring job, run by run") \
    REPORTS(report, "", "A site's, account's or user's report as PDF, HTML, XLSX and CSV") \
    REPORTS(notify, "", "Mail each user their highest-impact findings") \
    SERVER(serve, "", "The portal: pages for a browser, and a JSON API") \
    INGEST(rates, "", "The dated prices of CPU, GPU and other hours; import them from CSV") \
    REPORTS(statement, "", "What each account is charged for a period; close a period") \
    INGEST(budgets, "", "What is left of each budget, and when it runs out") \
    INGEST(ingest, "[FILE]", "Synchronize with slurmdbd, or load the output of sacct") \
    INGEST(daemon, "", "Synchronize with slurmdbd continuously") \
    INGEST(verify, "", "Compare a period with Slurm") \
    INGEST(doctor, "", "Check the connections, the lag and Slurm's settings") \
    QUERY(metrics, "", "Lag, efficiency and waste for Prometheus") \
    QUERY(sql, "[QUERY]", "psql on the warehouse") \
    INGEST(db, "", "Settings and maintenance of the warehouse") \
    INGEST(demo, "", "Load and query a simulated cluster")
/* clang-format on */

#define DECLARE_COMMAND(name, ...) extern const Command name##_command;
COMMAND_TABLE(DECLARE_COMMAND, DECLARE_COMMAND, DECLARE_COMMAND, DECLARE_COMMAND)

/* The default command, which runs if no subcommand is given. */
extern const Command summary_command;
