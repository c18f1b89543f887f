CREATE OR REPLACE VIEW eff.accounts AS
SELECT cluster, name AS account,
       nullif(value, '') AS parent,
       (SELECT lineage FROM eff_store.account a
        WHERE (a.cluster, a.account) = (h.cluster, h.name) AND during && int8range(NULL, until_time)
          AND coalesce(lineage[cardinality(lineage) - 1], 'root') = coalesce(nullif(value, ''), 'root')
        ORDER BY during DESC LIMIT 1) COLLATE "C" AS lineage,
       to_timestamp(since_time) AS since_time,
       to_timestamp(until_time) AS until_time
FROM eff_store.config_history h WHERE kind = 'account';

COMMENT ON VIEW eff.accounts IS
    'The account tree: one row for each account and each of its successive parents.';
COMMENT ON COLUMN eff.accounts.cluster IS 'The cluster''s name.';
COMMENT ON COLUMN eff.accounts.account IS 'The account''s name.';
COMMENT ON COLUMN eff.accounts.parent IS 'The parent account in that period; NULL for root.';
COMMENT ON COLUMN eff.accounts.lineage IS
    'The path from the department down to the account, at the end of that period.';
COMMENT ON COLUMN eff.accounts.since_time IS 'When this parent was first observed; NULL if in the first poll or file.';
COMMENT ON COLUMN eff.accounts.until_time IS
    'When a change was first observed; NULL if the row is current.';
