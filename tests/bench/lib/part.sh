# Common setup of a part: its own working directory and warehouse, which are removed when it exits.
# shellcheck shell=bash source-path=SCRIPTDIR
set -euo pipefail
shopt -s inherit_errexit
part=$(basename "$0")
work_directory=${BENCH_WORK:?run the parts through tests/bench/run}/$part
mkdir "$work_directory"
cd "$work_directory"
export SREPORT_EFF_DATA_DIR=$work_directory/warehouse

clean_up_part() {
    [[ -z ${portal_pid:-} ]] || kill "$portal_pid"
    [[ ! -d $SREPORT_EFF_DATA_DIR ]] || sreport-eff db stop 2>/dev/null
    rm -rf "$work_directory"
}
trap clean_up_part EXIT

exit_with_error() {
    echo "$part: $*" >&2
    exit 2
}
# scale_count N: prints N multiplied by BENCH_SCALE.
scale_count() { mawk -v n="$1" -v scale="${BENCH_SCALE:-1}" 'BEGIN { printf "%.0f", n * scale }'; }
# format_count N: prints N with thousands separators.
format_count() { sed -E ':more; s/([0-9])([0-9]{3})(,|$)/\1,\2\3/; t more' <<<"$1"; }
# expect_equal LABEL ACTUAL EXPECTED
expect_equal() { [[ $2 == "$3" ]] || exit_with_error "$1 is $2, expected $3"; }

# shellcheck source=../lib/timing.sh
. "$BENCH_SOURCE/lib/timing.sh"
# shellcheck source=../lib/table.sh
. "$BENCH_SOURCE/lib/table.sh"
# shellcheck source=../lib/warehouse.sh
. "$BENCH_SOURCE/lib/warehouse.sh"
# shellcheck source=../lib/inputs.sh
. "$BENCH_SOURCE/lib/inputs.sh"
