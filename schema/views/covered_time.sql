-- The only definition of covered time: the commands, the reports and eff.capacity_daily read it. It
-- repeats columns of cluster_extent, so that a reader of both plans that view once.
CREATE OR REPLACE VIEW eff_store.covered_time AS
SELECT e.cluster, covered.since_time, covered.until_time,
       sees_all, first_start, last_end, registered_time, live_until
FROM eff_store.cluster_extent e LEFT JOIN LATERAL (
    WITH intervals AS (
        SELECT greatest(since_time, pruned_time) AS since_time, until_time
        FROM (
            -- A file's interval extends past the last resync only if polling has stopped.
            SELECT since_time, CASE WHEN until_time <= last_poll_time + 86400 AND until_time > live_until
                                    THEN live_until ELSE until_time END
            FROM eff_store.joined_interval WHERE cluster = e.cluster
            UNION ALL
            SELECT live_since, live_until) sources (since_time, until_time)
        WHERE greatest(since_time, pruned_time) < until_time
    ), marked AS (
        SELECT *, since_time > max(until_time) OVER (ORDER BY since_time, until_time
                                                     ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS follows_gap
        FROM intervals
    ), numbered AS (
        SELECT *, count(*) FILTER (WHERE follows_gap) OVER (ORDER BY since_time, until_time) AS gap_count
        FROM marked
    )
    SELECT min(since_time) AS since_time, max(until_time) AS until_time FROM numbered GROUP BY gap_count
) covered ON true;

COMMENT ON VIEW eff_store.covered_time IS
    'Internal: the disjoint intervals, in epoch seconds, for which the warehouse has all jobs of a cluster; one row with NULL times if there are none.';
