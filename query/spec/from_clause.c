#include "query/spec/from_clause.h"

#include "base/containers.h"
#include "base/rules.h"

#include <inttypes.h>

/* A step may end seconds after its job, or lack times, so its run is clamped to the job's. OFFSET 0
 * computes the bounds once for each step, not once for each use. */
static const char step_run_sql[] =
    ", LATERAL (SELECT run_from, greatest(run_from, least(date_part('epoch', s.end_time)::bigint, j.run_until)) AS run_until"
    " FROM (SELECT least(greatest(date_part('epoch', s.start_time)::bigint, j.run_from), j.run_until)"
    " AS run_from) step_start OFFSET 0) r";

/* Appends to `bounds` the start of each part of `period`, then its end; and to `days` the day of
 * each part. The first part is for jobs without times, and has day 0. */
static void list_slice_bounds(const Session *session, Period period, SliceOptions slicing,
                              GArray *bounds, GArray *days)
{
    const int64_t first_time = MAX(period.since, replace_unknown(session->first_time, MIN_TIME));
    const int64_t end_time = MIN(period.until, replace_unknown(session->last_time, MIN_TIME) + 1);
    const unsigned split_count = slicing.split_times ? slicing.split_times->len : 0;
    unsigned split_index = 0;

    g_array_append_vals(bounds, &(int64_t){ MISSING_TIME }, 1);
    g_array_append_vals(days, &(int64_t){ MISSING_TIME }, 1);
    for (int64_t time = first_time; time < end_time;) {
        const int64_t day = day_from_time(session->zone, time);

        g_array_append_val(bounds, time);
        g_array_append_val(days, day);
        while (split_index < split_count &&
               g_array_index(slicing.split_times, int64_t, split_index) <= time)
            split_index++;
        time =
            slicing.by_day ? MAX(day_get_start_time(session->zone, day + 1), time + 1) : end_time;
        if (split_index < split_count)
            time = MIN(time, g_array_index(slicing.split_times, int64_t, split_index));
    }
    g_array_append_vals(bounds, &(int64_t){ MAX(end_time, first_time) }, 1);
}

/* Appends a row `b` for each part of `period` that run `r` overlaps. */
static void append_period_parts(SqlBuilder *sql, const Session *session, Period period,
                                SliceOptions slicing)
{
    g_autoptr(GArray) bounds = ARRAY_NEW(int64_t);
    g_autoptr(GArray) days = ARRAY_NEW(int64_t);

    list_slice_bounds(session, period, slicing, bounds, days);

    const char *array = sql_bind_integer_array(sql, bounds);
    sql_append(sql,
               ", unnest((%s)[width_bucket(greatest(r.run_from, %" PRId64 "), %s)"
               " : least(width_bucket(r.run_until, %s), %u)]) AS low"
               ", LATERAL (SELECT low, (%s)[width_bucket(low, %s) + 1] AS high,"
               " DATE 'epoch' + nullif((%s)[width_bucket(low, %s)], 0)::integer AS day) b",
               array, period.since, array, array, bounds->len - 1, array, array,
               sql_bind_integer_array(sql, days), array);
}

/* For a listing: sums the shares of the job's architectures that are in `arches`. */
static void append_selected_arch_parts(SqlBuilder *sql, const char *arches)
{
    sql_append(
        sql,
        " LEFT JOIN LATERAL (SELECT j.arch, sum(cpu_share) AS cpu_share, sum(node_share) AS node_share,"
        " sum(gpu_share) AS gpu_share, 1 AS ordinality, count(*) > 0 AS kept FROM unnest(j.arch_parts) part"
        " WHERE part.arch = ANY (%s) AND j.arch <> ALL (%s)) p ON true",
        arches, arches);
}

static const char *bind_arch_filter(SqlBuilder *sql, const QuerySpec *spec)
{
    char *const *arches = spec->filters.lists[FILTER_ARCH];

    return arches ? sql_bind_text_array(sql, (const char *const *)arches) : NULL;
}

/* Returns an SQL expression for the share of run `r` that is within `b`, and within the time that
 * its account was in --department. That is `share` unless the account moved during `period`. `sql`
 * owns it. */
static const char *format_department_share(SqlBuilder *sql, const QuerySpec *spec, Period period,
                                           const char *share)
{
    const char *departments =
        sql_bind_text_array(sql, (const char *const *)spec->filters.lists[FILTER_DEPARTMENT]);

    return sql_adopt_string(
        sql,
        g_strdup_printf(
            "CASE WHEN (j.cluster, j.account) IN (SELECT cluster, account FROM eff_store.list_subtree(%1$s)"
            " WHERE NOT during @> int8range(%2$" PRId64 ", %3$" PRId64 "))"
            " THEN (SELECT coalesce(sum(eff_store.compute_run_share(r.run_from, r.run_until, since, until)), 0)"
            " FROM eff_store.list_subtree(%1$s) subtree,"
            " greatest(b.low, lower(during)) since, least(b.high, upper(during)) until"
            " WHERE (subtree.cluster, subtree.account) = (j.cluster, j.account)"
            " AND since < until AND r.run_until >= since AND r.run_from < until) ELSE %4$s END",
            departments, period.since, MAX(period.since, period.until), share));
}

void from_clause_append_tables(SqlBuilder *sql, const QuerySpec *spec)
{
    char *const *codes = spec->filters.lists[FILTER_FINDING];

    sql_append(sql, " FROM eff_store.job_detail j");
    if (spec->steps)
        sql_append(sql, " JOIN eff_store.step_detail s ON s.job_key = j.job_key");
    if (spec->findings)
        sql_append(sql,
                   " CROSS JOIN eff_store.list_findings(j.job_key, j.finding_rules, j.cluster,"
                   " j.username, j.run_until, j.elapsed_s, j.cpus, %s) f",
                   codes ? filters_format_rules(sql, rule_get_mask(codes)) : "NULL");
}

void from_clause_append_slices(SqlBuilder *sql, const QuerySpec *spec, Period period,
                               SliceOptions slicing)
{
    const bool is_split = slicing.by_day || slicing.split_times;
    const char *share = period_is_all(period) && !is_split
                            ? "1::float8"
                            : "eff_store.compute_run_share(r.run_from, r.run_until, b.low, b.high)";
    const bool is_clipped = slicing.clips_to_department && spec->filters.lists[FILTER_DEPARTMENT];

    if (slicing.by_arch)
        sql_append(sql, " LEFT JOIN unnest(j.arch_parts) WITH ORDINALITY p ON true");
    else if (spec->filters.lists[FILTER_ARCH])
        append_selected_arch_parts(sql, bind_arch_filter(sql, spec));
    else
        sql_append(
            sql,
            " CROSS JOIN (SELECT NULL::text, 1::float8, 1::float8, 1::float8, 1) p (arch, cpu_share, node_share, gpu_share, ordinality)");
    sql_append(sql, "%s",
               spec->steps ? step_run_sql : ", LATERAL (SELECT j.run_from, j.run_until) r");
    if (is_split)
        append_period_parts(sql, spec->session, period, slicing);
    else
        sql_append(sql, ", (SELECT %" PRId64 "::bigint AS low, %" PRId64 "::bigint AS high) b",
                   period.since, period.until);
    sql_append(
        sql,
        ", LATERAL (SELECT %s AS share%s) t, LATERAL (SELECT coalesce(p.arch, j.arch) AS arch,"
        " share * coalesce(p.cpu_share, 1) AS cpu_share, share * coalesce(p.node_share, 1) AS node_share,"
        " share * coalesce(p.gpu_share, 1) AS gpu_share, greatest(r.run_from, b.low) AS instant,"
        " r.run_until < b.high AND coalesce(p.ordinality, 1) = 1 AS holds_end,"
        " least(r.run_until, %" PRId64 ") < b.high AND coalesce(p.ordinality, 1) = 1 AS is_last) c",
        is_clipped ? format_department_share(sql, spec, period, share) : share,
        is_clipped ? " OFFSET 0" : "", spec->period.until - 1);
}

void from_clause_append_where(SqlBuilder *sql, const QuerySpec *spec, Period period,
                              SliceOptions slicing)
{
    const char *arches = bind_arch_filter(sql, spec);
    Filters filters = spec->filters;

    /* list_findings() applies FILTER_FINDING itself. */
    if (spec->findings)
        filters.lists[FILTER_FINDING] = NULL;
    filters_append_where(sql, &filters, spec->session, period);
    if (slicing.split_times)
        filters_append_department_test(sql, &filters, "subtree.during @> c.instant");
    if (spec->steps && !period_is_all(period))
        sql_append(sql,
                   " AND (r.run_until >= %" PRId64 " AND r.run_from < %" PRId64 ")::integer <> 0",
                   period.since, period.until);
    if (arches && slicing.by_arch)
        sql_append(sql, " AND (j.arch = ANY (%1$s) OR p.arch = ANY (%1$s))", arches);
    else if (arches)
        sql_append(sql, " AND (j.arch = ANY (%s) OR p.kept)", arches);
}

void from_clause_append(SqlBuilder *sql, const QuerySpec *spec, Period period, SliceOptions slicing)
{
    from_clause_append_tables(sql, spec);
    from_clause_append_slices(sql, spec, period, slicing);
    from_clause_append_where(sql, spec, period, slicing);
}
