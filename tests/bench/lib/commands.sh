# The read-only commands, with their baselines and bounds. A part that uses them must define
#
#   report_result NAME EXTENT [BASELINE BOUND]
#
# EXTENT is how much data the command reads: a `month`, `all` history, or every `row` to print it.
# shellcheck shell=bash disable=SC2034 # the parts use these variables

# Sets the values for the placeholders USER, JOB and NAME: the month's user with the most jobs, its
# most wasteful job, and that user's most frequent job name.
select_placeholder_values() {
    user=$(sreport-eff --by user --sort -jobs --top 1 -o username -n -P)
    job=$(sreport-eff jobs --top 1 -o job_id -n -P)
    job_name=$(sreport-eff --user "$user" --by name --sort -jobs --top 1 -o job_name -n -P)
    [[ $user && $job && $job_name ]] || exit_with_error 'the last 30 days have no jobs'
}

# time_command WORDS: measures `sreport-eff WORDS` under the name `WORDS`.
time_command() {
    local words=${1/USER/$user}
    words=${words/JOB/$job}
    read -ra words <<<"${words/NAME/$job_name}"
    time_repeatedly "\`${1:-sreport-eff}\`" sreport-eff "${words[@]}"
}

# benchmark_command EXTENT WORDS [BASELINE BOUND]
benchmark_command() {
    time_command "$2"
    report_result "\`${2:-sreport-eff}\`" "$1" "${@:3}"
}

benchmark_headline_commands() {
    local budget_ms=${headline_budget_ms:-1500}
    benchmark_command month '' headline
    benchmark_command month '--user USER' headline
    benchmark_command month 'job JOB' headline
}

benchmark_summaries() {
    benchmark_command month '--by user' duckdb 0.5
    benchmark_command all '--all --by user' duckdb 0.5
    benchmark_command month '--month last --by partition,arch --csv' duckdb 1
    benchmark_command month '--by user --json'
    benchmark_command month '--by user -P'
    benchmark_command month '--by state' duckdb 0.5
    benchmark_command month '--by size' duckdb 0.5
    benchmark_command month '--by name' duckdb 5
    benchmark_command month '--by array'
    benchmark_command month '--steps' duckdb 0.5
    benchmark_command all '--all --by month'
    benchmark_command all '--all --user USER'
    benchmark_command month 'metrics'
}

benchmark_costs() {
    run_quietly run_sql "INSERT INTO eff_store.rate VALUES ('-infinity', '', '', '', '', 'cpu_hour', 0.02),
        ('-infinity', '', 'himem', '', '', 'cpu_hour', 0.05), ('-infinity', '', 'compute', 'long', '', 'cpu_hour', 0.03),
        ('-infinity', '', '', '', '', 'gpu_hour', 1.5), ('-infinity', '', '', '', 'a100', 'gpu_hour', 2.5)"
    benchmark_command month '--month last --by account'
    benchmark_command month '--month last --by account -o +cost' without-cost 2
    benchmark_command month 'jobs --month last -o +cost'
    run_quietly run_sql 'DELETE FROM eff_store.rate'
}

benchmark_listings() {
    benchmark_command month 'jobs'
    benchmark_command month 'jobs --csv'
    benchmark_command month 'jobs --json'
    benchmark_command month 'jobs -P'
    benchmark_command month 'jobs --steps --csv'
    benchmark_command month 'jobs --top 20' duckdb 5
    benchmark_command month 'jobs --user USER'
    benchmark_command month 'jobs --nodelist cn[2001-2004]' duckdb 5
    benchmark_command month 'job JOB --json'
    benchmark_command all 'history NAME --user USER'
}

benchmark_analyses() {
    benchmark_command month 'findings --user USER' overview 5
    benchmark_command month 'findings' overview 10
    benchmark_command month 'findings --csv'
    benchmark_command month 'advise --user USER' overview 5
    benchmark_command month 'advise'
    benchmark_command month 'utilization' overview 5
    benchmark_command month 'fragmentation' overview 10
    benchmark_command month 'notify'
    benchmark_command month 'notify --effect'
    printf '%s\n' '#!/bin/sh' '#SBATCH -n 64 --mem-per-cpu 2G -t 2:00:00' 'mpirun ./model' >job.sh
    allowed_status=4 benchmark_command month 'check job.sh'
}

benchmark_reports() {
    benchmark_command month 'report --out site.pdf' overview 25
    benchmark_command month 'report --anonymous --out site.pdf' overview 25
    benchmark_command month 'report --out site.html'
    benchmark_command month 'report --out site.xlsx'
    benchmark_command month 'report --as csv --out csv'
    benchmark_command month 'report --user USER --out user.pdf'
    benchmark_command month 'report --jobs JOB --out job.pdf'
    benchmark_command month 'report --each account --as pdf --out accounts'
    benchmark_command all 'history NAME --user USER --out history.pdf'
}

benchmark_lookups() {
    benchmark_command all 'db status'
    benchmark_command month 'db set'
    benchmark_command month 'db grant'
    benchmark_command month 'db rejects'
    benchmark_command month 'db loads'
    time_repeatedly "\`sql\`, one row" sreport-eff sql 'TABLE clusters'
    report_result "\`sql\`, one row" month
}

benchmark_full_history() {
    local dimensions
    for dimensions in state launcher size coverage gpu_type state,month size,month; do
        benchmark_command all "--all --by $dimensions" duckdb 0.5
    done
    benchmark_command all '--all --steps' duckdb 0.5
    benchmark_command all 'findings --all' duckdb 1
    benchmark_command all '--all --by name --top 20' duckdb 5
    benchmark_command all '--all --by user --nodelist cn[2001-2004]' duckdb 5
    benchmark_command all '--all --by user --state FAILED' duckdb 5
    benchmark_command all 'jobs --all --top 20' duckdb 5
    benchmark_command all 'utilization --all'
    benchmark_command all 'fragmentation --all'
    benchmark_command all 'report --all --out all.pdf' month-report 2
}

# count(v) forces PostgreSQL to compute every column of every row.
benchmark_views() {
    local view
    for view in $(run_sql "SELECT viewname FROM pg_views WHERE schemaname = 'eff' ORDER BY 1"); do
        time_repeatedly "All of \`eff.$view\`" "${psql[@]:?}" -c "SELECT count(v) FROM eff.$view v"
        report_result "All of \`eff.$view\`" row
    done
}

# One command of each type, for parts where the full set would take too long.
benchmark_representative_commands() {
    benchmark_command month '--by user'
    benchmark_command month '--steps'
    benchmark_command month 'jobs'
    benchmark_command month 'jobs --steps --csv'
    benchmark_command month 'jobs --nodelist cn[2001-2004]'
    benchmark_command all 'history NAME --user USER'
    benchmark_command month 'findings'
    benchmark_command month 'advise'
    benchmark_command month 'utilization'
    benchmark_command month 'fragmentation'
    benchmark_command month 'notify'
    benchmark_command month 'report --out site'
    benchmark_command month 'report --user USER --out user'
    benchmark_command month 'report --jobs JOB --out job'
    benchmark_command month 'report --each account --as csv --out accounts'
    benchmark_command all 'report --all --out all.pdf'
    benchmark_command row 'db export'
}
