-- A digest of everything from which release $3 computes the charges from $1 to $2, in epoch seconds.
-- `result` has no row if they need the job rows, because a bound or a change of rate is not at a
-- midnight. statement_digest.c completes this WITH list.
WITH period AS MATERIALIZED (
    SELECT *, since::date AS first_day, until::date AS end_day
    FROM (SELECT to_timestamp($1::bigint), to_timestamp($2::bigint), int8range($1::bigint, $2::bigint))
        AS bounds (since, until, seconds)
), boundary (time) AS (
    SELECT unnest(ARRAY[since, until]) FROM period
    UNION ALL SELECT valid_from FROM eff_store.rate, period WHERE valid_from > since AND valid_from < until
    UNION ALL SELECT to_timestamp(lower(during)) FROM eff_store.account, period WHERE seconds @> lower(during)
), grain AS MATERIALIZED (
    SELECT bool_and(time = time::date) AS has_whole_days,
           bool_and(time = date_trunc('month', time)) AS has_whole_months
    FROM boundary
), usage (cluster, account, content) AS (
    SELECT cluster, account, record_send(u) FROM eff_store.usage_month u
    WHERE (SELECT has_whole_months FROM grain)
      AND day >= (SELECT first_day FROM period) AND day < (SELECT end_day FROM period)
    UNION ALL
    SELECT cluster, account, record_send(u) FROM eff_store.usage_day u
    WHERE (SELECT has_whole_days AND NOT has_whole_months FROM grain)
      AND day >= (SELECT first_day FROM period) AND day < (SELECT end_day FROM period)
), input (content) AS (
    SELECT content FROM usage
    UNION ALL SELECT record_send(r) FROM eff_store.rate r, period WHERE valid_from < until
    UNION ALL SELECT record_send(s) FROM eff_store.setting s
    UNION ALL SELECT record_send(ROW(cluster, account, lineage, during * seconds)) FROM eff_store.account, period
              WHERE during && seconds AND (cluster, account) IN (SELECT cluster, account FROM usage)
    UNION ALL SELECT record_send(ROW($3::text, view_hash, timezone)) FROM eff_store.warehouse
), result AS (
    SELECT sha256(string_agg(content, '' ORDER BY content)) AS digest FROM input
    HAVING (SELECT has_whole_days FROM grain)
)
