-- For each reason, the number of readers for whom the roles $1 cannot act, and the first names.
SELECT is_privileged, count(DISTINCT reader), array_to_string((array_agg(DISTINCT reader))[:5], ', ')
FROM eff_store.list_missing_portal_memberships() WHERE portal = ANY ($1::text[]) GROUP BY 1 ORDER BY 1
