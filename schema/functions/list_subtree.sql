-- Each of `ancestors` is in the result even if the tree lacks it. The rows of an account are disjoint.
CREATE OR REPLACE FUNCTION eff_store.list_subtree(ancestors text[])
RETURNS TABLE (cluster text, account text, during int8range, days daterange)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT cluster, account, during, days FROM eff_store.account WHERE lineage && ancestors AND account <> ALL (ancestors)
UNION ALL
SELECT DISTINCT name, ancestor COLLATE "C", '(,)'::int8range, '(,)'::daterange FROM eff_store.cluster, unnest(ancestors) AS ancestor
$$;

COMMENT ON FUNCTION eff_store.list_subtree IS
    'Internal: the accounts that are in or below ancestors, and the periods in which they are.';
