# The benchmarks for one size of the simulated cluster: $jobs jobs over $days days.
# shellcheck shell=bash source-path=SCRIPTDIR disable=SC2034 # the parts use these variables
# shellcheck source=../lib/commands.sh
. "$BENCH_SOURCE/lib/commands.sh"

input=$(get_simulation "${jobs:?}" "${days:?}")
rounds=${BENCH_ROUNDS:-3}
heading="$(format_count "$jobs") jobs over $(format_count "$days") days"

# The time includes creating the tables and loading the nodes.
time_first_load() {
    [[ -d $SREPORT_EFF_DATA_DIR ]] || reset_warehouse "$input/slurm.conf"
    drop_warehouse
    time_after_checkpoint 'First load' sreport-eff ingest --nodes "$input/slurm.conf" "${features:?}" "$input/sacct.psv"
}

# Each round loads the text into a new all-text table, and then into an empty warehouse.
time_first_load_and_copy() {
    local columns round
    columns=$(head -n 1 "$input/sacct.psv" | sed 's/[^|]*/"&" text/g; s/|/, /g')
    replace_or_constraints -e 1d "$input/sacct.psv" >plain.psv
    reset_warehouse "$input/slurm.conf"
    for round in $(seq 0 "$rounds"); do
        run_quietly run_sql "DROP TABLE IF EXISTS public.raw; CREATE TABLE public.raw ($columns) WITH (autovacuum_enabled = off)"
        # Round 0 only warms the server.
        time_after_checkpoint "$( ((round)) && echo copy || echo warm-up)" \
            "${psql[@]:?}" -c "\\copy public.raw FROM plain.psv (DELIMITER '|')"
        ((round == 0)) || time_first_load
    done
    rm plain.psv
}

# Call it after the first load. Sets $database_bytes, which includes the system catalogs and excludes
# the all-text table.
measure_warehouse_size() {
    expect_job_count "$jobs"
    vacuum_warehouse
    record_size 'First load'
    database_bytes=$(run_sql "SELECT pg_database_size(current_database())
                          - coalesce(pg_total_relation_size(to_regclass('public.raw')), 0)")
}
# print_disk_usage_row [BOUND]
print_disk_usage_row() {
    print_size_row 'The database on disk' "$database_bytes" "sacct's text" "$(stat -c %s "$input/sacct.psv")" "$@"
}

# DuckDB reads the same jobs with precomputed hours, from a file in its native format.
time_duckdb() {
    sreport-eff jobs --all --csv -o job_id,username,cpu_hours,cpu_hours_used,cpu_hours_wasted >jobs.csv
    duckdb jobs.duckdb -c "CREATE TABLE jobs AS FROM read_csv('jobs.csv', types = { job_id: 'text' })"
    rm jobs.csv
    expect_equal "DuckDB's number of jobs" "$(duckdb -csv -noheader jobs.duckdb -c 'SELECT count(*) FROM jobs')" "$jobs"
    sync -f .
    budget_ms=3000 time_repeatedly duckdb duckdb -readonly jobs.duckdb -c \
        'SELECT username, count(*), sum(cpu_hours), sum(cpu_hours_used), sum(cpu_hours_wasted) FROM jobs GROUP BY 1'
}

# compare_query LABEL QUERY: QUERY names its tables in schema SCHEMA.
compare_query() {
    local query=${2//$'\n'/ } # hyperfine cannot parse bash's quoting of a newline
    local view_query=${query//SCHEMA/eff} table_query=${query//SCHEMA/plain}
    expect_equal "the checksum of $1" "$(run_sql "$view_query" | sort | cksum)" "$(run_sql "$table_query" | sort | cksum)"
    budget_ms=1500 time_repeatedly plain-query "${psql[@]}" -c "$table_query"
    budget_ms=1500 time_repeatedly "$1" "${psql[@]}" -c "$view_query"
    report_against_baseline "$1" 'Plain tables' plain-query 1.25
}

# Compares queries on the views with the same queries on indexed tables that hold the same rows.
compare_views_with_tables() {
    local day
    run_sql 'DROP TABLE public.raw; CREATE SCHEMA plain;
         CREATE TABLE plain.jobs AS TABLE eff.jobs; CREATE TABLE plain.steps AS TABLE eff.steps;
         CREATE INDEX ON plain.jobs (job_id); CREATE INDEX ON plain.jobs (job_key);
         CREATE INDEX ON plain.jobs (username); CREATE INDEX ON plain.jobs (end_time);
         CREATE INDEX ON plain.steps (job_id); CREATE INDEX ON plain.steps (job_key)'
    vacuum_warehouse
    select_placeholder_values
    day=$(date -d "$BENCH_TODAY -1 day" +%F)
    compare_query 'A job by its id' "SELECT * FROM SCHEMA.jobs WHERE job_id = '$job'"
    compare_query 'Its steps' "SELECT * FROM SCHEMA.steps WHERE job_id = '$job'"
    compare_query "A day's jobs" "SELECT job_id, username, cpu_hours, cpu_eff FROM SCHEMA.jobs
        WHERE end_time >= '$day' AND end_time < '$BENCH_TODAY'"
    compare_query 'Steps joined to jobs' "SELECT j.state, step_type, count(*), max(s.mem_peak_bytes)
        FROM SCHEMA.steps s JOIN SCHEMA.jobs j USING (job_key) GROUP BY 1, 2"
    compare_query 'An aggregate over steps' \
        'SELECT step_type, count(*), sum(cpus), max(cpu_used_s) FROM SCHEMA.steps GROUP BY 1'
    compare_query "One user's jobs" \
        "SELECT job_id, end_time, cpu_hours, cpu_eff FROM SCHEMA.jobs WHERE username = '$user'"
    run_quietly run_sql 'DROP SCHEMA plain CASCADE'
}

compare_export_with_copy() {
    local columns
    columns=$(sreport-eff jobs --top 1 --csv | sed -n '1 { s/\r//; s/[^,]*/"&"/gp }')
    for _ in $(seq "$rounds"); do
        time_once copy-out "${psql[@]}" -c "\\copy (SELECT $columns FROM eff.jobs) TO pstdout (FORMAT csv, HEADER)"
        time_once "\`jobs --all --csv\`" sreport-eff jobs --all --csv
    done
    report_against_baseline "\`jobs --all --csv\`" "psql \`\\copy\` of those columns" copy-out 1.2
}

benchmark_other_exports() {
    benchmark_command row 'jobs --all --json'
    benchmark_command row 'db export'
}

benchmark_per_user_reports() {
    local users
    mapfile -t users < <(sreport-eff --by user --top 500 -o username -n -P)
    time_repeatedly one-report sreport-eff report --user "${users[${#users[@]} / 2]}" --out one.pdf
    time_repeatedly 'A PDF for each of up to 500 users' \
        sreport-eff report --user "$(IFS=, && echo "${users[*]}")" --each user --as pdf --out users
    report_result 'A PDF for each of up to 500 users' month one-report 100
}

benchmark_read_commands() {
    select_placeholder_values
    benchmark_headline_commands
    benchmark_summaries
    benchmark_costs
    benchmark_listings
    benchmark_analyses
    benchmark_reports
    benchmark_per_user_reports
    benchmark_lookups
}

# write_nightly_dumps ROUND
write_nightly_dumps() {
    mawk -v since="$(date -d "$BENCH_TODAY -1 day" +%FT%T)" -v id_offset=$(($1 * 20000000)) \
        -f "$BENCH_SOURCE/inputs/night.awk" "$input/recent.psv"
}
time_nightly_loads() {
    local round
    for round in 1 2 3 4 5; do
        write_nightly_dumps "$round"
        run_quietly sreport-eff ingest evening.psv
        time_after_checkpoint "A night's load" sreport-eff ingest night.psv
    done
    record_size "A night's load"
}
benchmark_nightly_unload() {
    time_after_checkpoint "\`db unload\` of a night" sreport-eff db unload --yes "$(run_sql 'SELECT max(load_id) FROM eff.loads')"
    report_result "\`db unload\` of a night" month first-load
}
# Deletes all jobs from the warehouse.
time_nightly_load_into_empty() {
    for _ in 1 2 3; do
        reset_warehouse "$input/slurm.conf"
        time_after_checkpoint night-alone sreport-eff ingest night.psv
    done
}

# benchmark_write_command WORDS: HALF in WORDS is replaced by half the number of months of history.
benchmark_write_command() {
    local words
    read -ra words <<<"${1/HALF/$((days / 61 + 1))}"
    time_after_checkpoint "\`$1\`" sreport-eff "${words[@]}"
    record_size "\`$1\`"
    report_result "\`$1\`" row first-load
}
# Closes the last whole month, after the ten before it, whose adjustments it has to recompute.
benchmark_statements() {
    local months_ago month
    run_quietly sreport-eff rates import --replace - <<<$'unit,price\ncpu_hour,0.02\ngpu_hour,1.50'
    for months_ago in {11..1}; do
        month=$(date -d "${BENCH_TODAY%-*}-01 -$months_ago months" +%Y-%m)
        ((months_ago == 1)) || run_quietly sreport-eff statement close --month "$month"
    done
    benchmark_command month "statement --month $month --by account"
    time_after_checkpoint "\`statement close\`" sreport-eff statement close --month "$month"
    report_result "\`statement close\`" month overview 25
}

benchmark_small_writes() {
    benchmark_write_command 'db grant users'
    benchmark_write_command 'db revoke users'
    benchmark_write_command 'db rejects --retry'
    benchmark_write_command 'db set cpu-hour-price 0.02'
    time_after_checkpoint "\`db stop\`" sreport-eff db stop
    report_result "\`db stop\`" row first-load
    time_once 'A summary that starts the server' sreport-eff
    report_result 'A summary that starts the server' row first-load
}
benchmark_full_rewrites() {
    local words
    benchmark_write_command 'db backup backup'
    drop_warehouse
    for words in 'db restore backup' 'db resum' 'db set low-cpu-percent 50' 'db rebuild' \
        'db rename-cluster demo west' 'db prune --steps --keep-months HALF --yes' \
        'db prune --keep-months HALF --yes' 'db drop-cluster west --yes'; do
        benchmark_write_command "$words"
        vacuum_warehouse
    done
    rm backup
}
