-- The statements that remove every membership of the roles $1.
SELECT format('REVOKE %s FROM %s', string_agg(DISTINCT roleid::regrole::text, ', '), member::regrole)
FROM pg_auth_members JOIN pg_roles ON pg_roles.oid = member
WHERE rolname = ANY ($1::text[]) GROUP BY member
