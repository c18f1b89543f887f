# A year of $jobs jobs, compared with psql and DuckDB. Bounds apply if $has_bounds is set.
# shellcheck shell=bash source-path=SCRIPTDIR
days=365
# shellcheck source=../lib/size.sh
. "$BENCH_SOURCE/lib/size.sh"
# shellcheck source=../lib/portal.sh
. "$BENCH_SOURCE/lib/portal.sh"

# report_against_baseline NAME BASELINE-LABEL BASELINE BOUND
report_against_baseline() { print_time_row "$1" "$2" "$3" "${has_bounds:+$4}"; }
report_result() {
    case ${3:-duckdb} in
    headline) report_against_baseline "$1" DuckDB duckdb 0.5 ;;
    duckdb) report_against_baseline "$1" DuckDB duckdb "${4:-}" ;;
    overview) report_against_baseline "$1" "\`sreport-eff\`" "\`sreport-eff\`" "$4" ;;
    without-cost) report_against_baseline "$1" 'The same without cost' "\`--month last --by account\`" "$4" ;;
    month-report) report_against_baseline "$1" "The month's PDF" "\`report --out site.pdf\`" "$4" ;;
    one-report) report_against_baseline "$1" "The median user's alone" one-report "$4" ;;
    first-load) print_time_row "$1" 'The first load' 'First load' ;;
    esac
}

print_table_header "$heading: loading and bulk reading"
time_first_load_and_copy
measure_warehouse_size
report_against_baseline 'First load' "psql \`\\copy\`" copy 1.5
print_disk_usage_row "${has_bounds:+1.3}"
compare_views_with_tables
compare_export_with_copy

print_table_header "$heading: commands and views"
time_duckdb
benchmark_read_commands
benchmark_full_history
benchmark_other_exports
benchmark_views

print_table_header "$heading: the portal"
benchmark_portal

print_table_header "$heading: changes"
time_after_checkpoint 'The same file again' sreport-eff ingest "$input/sacct.psv"
report_against_baseline 'The same file again' 'The first load' 'First load' 0.5
time_nightly_loads
benchmark_nightly_unload
benchmark_statements
benchmark_small_writes
benchmark_full_rewrites
time_nightly_load_into_empty
report_against_baseline "A night's load" 'That night alone' night-alone 2
