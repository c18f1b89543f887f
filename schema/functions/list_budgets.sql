-- A budget's id is that of its first entry, and is not stable.
CREATE OR REPLACE FUNCTION eff_store.list_budgets(entry_ids bigint[])
RETURNS TABLE (
    budget_id bigint, account text, cluster text, unit text, valid_from date, valid_until date, note text,
    entry_days date[], entry_amounts numeric[]) -- sorted by day
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT min(entry_id), account, cluster, unit, min(valid_from), valid_until,
       (array_agg(note ORDER BY valid_from, entry_id))[1],
       array_agg(valid_from ORDER BY valid_from, entry_id), array_agg(amount ORDER BY valid_from, entry_id)
FROM eff_store.budget_entry WHERE entry_id IN (SELECT unnest(entry_ids))
GROUP BY account, cluster, unit, valid_until
$$;

COMMENT ON FUNCTION eff_store.list_budgets IS 'Internal: the budgets that entry_ids form.';

-- The ranges of a budget are disjoint. They exclude the jobs without times, which the rollups store
-- under January 1970.
CREATE OR REPLACE FUNCTION eff_store.list_budget_ranges(entry_ids bigint[], purpose text, end_day date)
RETURNS SETOF eff_store.budget_range
LANGUAGE sql STABLE PARALLEL SAFE SET enable_nestloop = off SET jit = off AS $$
WITH budgets AS (
    SELECT budget_id, account, cluster, unit, valid_from, valid_until FROM eff_store.list_budgets(entry_ids)
), members AS (
    SELECT b.*, a.cluster AS member_cluster, a.account AS member, a.days
    FROM budgets b JOIN (SELECT *, unnest(lineage) AS ancestor FROM eff_store.account) a ON a.ancestor = b.account
    WHERE a.account <> b.account AND b.account <> 'root'
    UNION ALL
    SELECT b.*, c.name, b.account, '(,)' FROM budgets b, eff_store.cluster c WHERE b.account <> 'root'
    UNION ALL
    SELECT b.*, u.*, '(,)'
    FROM budgets b, (SELECT DISTINCT cluster, coalesce(account, '') FROM eff_store.user_month
                     WHERE EXISTS (SELECT FROM budgets WHERE account = 'root')) u
    WHERE b.account = 'root'
)
SELECT budget_id, purpose,
       array_position('{cpu_hour,core_hour,gpu_hour,node_hour,gib_hour,billing_hour}', unit),
       member_cluster, member, range_start, range_end
FROM members,
     LATERAL (SELECT greatest(valid_from, lower(days), '1970-02-01') AS range_start,
                     least(valid_until, upper(days), end_day) AS range_end) bounds
WHERE cluster IN ('', member_cluster) AND range_start < range_end
$$;

COMMENT ON FUNCTION eff_store.list_budget_ranges IS
    'Internal: the accounts that each budget covers before end_day, in the tree of the time.';

-- If there are none, both results are end_day.
CREATE OR REPLACE FUNCTION eff_store.find_whole_months(purpose text, first_day date, end_day date)
RETURNS TABLE (first_month date, end_month date)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT CASE WHEN purpose = 'total' AND low < high THEN low ELSE end_day END,
       CASE WHEN purpose = 'total' AND low < high THEN high ELSE end_day END
FROM (SELECT (date_trunc('month', (first_day - 1)::timestamp) + interval '1 month')::date AS low,
             date_trunc('month', end_day::timestamp)::date AS high) months
$$;

COMMENT ON FUNCTION eff_store.find_whole_months IS 'Internal: the part of a budget_range that the monthly rollup covers.';
