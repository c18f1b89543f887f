# The benchmarks of `serve`. A request's time is curl's total, which excludes the start of curl.
# shellcheck shell=bash disable=SC2154 # select_placeholder_values sets $user and $job

start_portal() {
    local address
    mkfifo portal.out
    sreport-eff serve >portal.out 2>portal.log &
    portal_pid=$!
    read -r address <portal.out || exit_with_error "serve failed: $(<portal.log)"
    portal_origin=${address%/\?*}
    portal_curl=(curl --silent --noproxy '*' --header "Authorization: Bearer ${address#*=}")
}

stop_portal() {
    kill "$portal_pid"
    wait "$portal_pid"
    portal_pid=
    rm portal.out
}

# get_portal_kib FIELD: a field of /proc/PID/status.
get_portal_kib() { mawk -v field="$1:" '$1 == field { print $2 }' "/proc/$portal_pid/status"; }

# request_targets TARGET...: requests them on one connection, and prints each status and time.
request_targets() {
    local target arguments=()
    for target; do arguments+=(--output /dev/null "$portal_origin$target"); done
    "${portal_curl[@]}" --write-out '%{http_code} %{time_total}\n' "${arguments[@]}" || true
}

# time_request NAME TARGET
time_request() {
    local targets=()
    for _ in {0..15}; do targets+=("$2"); done
    request_targets "${targets[@]}" |
        mawk -v kib="$(get_portal_kib VmHWM)" '$1 != 200 { exit 1 } NR > 1 { print $2, kib }' \
            >"$(get_measurement_path "$1")" || exit_with_error "$2 failed: $(<portal.log)"
}

# benchmark_concurrent_clients TARGET...: 50 clients request them in a loop, for a minute.
benchmark_concurrent_clients() {
    local duration_s=60 client client_pids=() warm_kib final_kib
    local end_s=$((SECONDS + duration_s))
    for client in {1..50}; do
        while ((SECONDS < end_s)); do request_targets "$@"; done >"client-$client.log" &
        client_pids+=($!)
    done
    sleep $((duration_s / 3))
    warm_kib=$(get_portal_kib VmRSS)
    sleep $((end_s - SECONDS))
    final_kib=$(get_portal_kib VmRSS)
    wait "${client_pids[@]}"
    expect_equal 'the number of failed requests' "$(cat client-*.log | mawk '$1 != 200' | wc -l)" 0
    print_row "Memory after 50 clients for a minute ($(cat client-*.log | wc -l) requests, no error)" bytes \
        $((final_kib * 1024)) 'After 20 s' $((warm_kib * 1024)) 1.1 "$(get_portal_kib VmHWM)" ''
    rm client-*.log
}

benchmark_portal() {
    local account page summary='/api/v1/summary?month=last&by=user'
    select_placeholder_values
    account=$(sreport-eff --month last --by account --top 1 -o account -n -P)
    local -A pages=([site]='/site?month=last' [user]="/users/$user?month=last"
        [account]="/accounts/$account?month=last" [job]="/jobs/$job")

    start_portal
    budget_ms=1500 time_repeatedly summary-json sreport-eff --month last --by user --json
    time_request "\`$summary\`" "$summary"
    report_against_baseline "\`$summary\`" 'The same command' summary-json 0.7
    budget_ms=1500 time_repeatedly plain-summary sreport-eff --month last
    for page in site user account job; do
        time_request "The $page page" "${pages[$page]}"
        report_against_baseline "The $page page" "\`--month last\`" plain-summary 5
    done
    # Once is enough, in the part that has bounds.
    [[ -z ${has_bounds:-} ]] || benchmark_concurrent_clients "$summary" "${pages[@]}"
    stop_portal
}
