-- The coordinators of account $1 on cluster $2, which is NULL for any. A group role is not a person.
SELECT username FROM eff_store.coordinator WHERE account = $1 AND cluster = coalesce($2, cluster)
UNION
SELECT role COLLATE "C" FROM eff_store.access
WHERE kind = 'coordinator' AND $1 = ANY (account_subtree)
  AND role NOT IN (SELECT rolname FROM pg_roles WHERE NOT rolcanlogin)
ORDER BY 1
