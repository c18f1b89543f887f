-- A reader is a role that can log in and has a grant: by name, through a group, or under `db grant
-- users` by having jobs.
CREATE OR REPLACE FUNCTION eff_store.list_missing_portal_memberships()
RETURNS TABLE (portal name, reader name, is_privileged boolean)
LANGUAGE sql STABLE AS $$
WITH RECURSIVE granted (oid) AS (
    SELECT oid FROM pg_catalog.pg_roles
    WHERE rolname IN (SELECT role FROM eff_store.access WHERE kind <> 'portal')
       OR rolname IN (SELECT username FROM eff_store.user_month) AND EXISTS (SELECT FROM eff_store.access WHERE role = '')
    UNION
    SELECT member FROM pg_catalog.pg_auth_members JOIN granted ON roleid = granted.oid
    WHERE member NOT IN (SELECT oid FROM pg_catalog.pg_roles JOIN eff_store.access ON role = rolname AND kind = 'portal')
      -- From PostgreSQL 16 the owner is a member of each role that it created.
      AND member <> (SELECT nspowner FROM pg_catalog.pg_namespace WHERE nspname = 'eff_store')
), privileged (oid) AS (
    SELECT oid FROM pg_catalog.pg_roles
    WHERE rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication OR rolbypassrls OR rolname LIKE 'pg\_%'
       OR oid = (SELECT nspowner FROM pg_catalog.pg_namespace WHERE nspname = 'eff_store')
    UNION
    SELECT member FROM pg_catalog.pg_auth_members JOIN privileged ON roleid = privileged.oid
)
SELECT portal.rolname, reader.rolname, reader.oid IN (TABLE privileged)
FROM eff_store.access
JOIN pg_catalog.pg_roles portal ON portal.rolname = access.role AND access.kind = 'portal'
JOIN pg_catalog.pg_roles reader ON reader.oid IN (TABLE granted) AND reader.rolcanlogin AND reader.oid <> portal.oid
WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_auth_members WHERE (roleid, member) = (reader.oid, portal.oid))
$$;

COMMENT ON FUNCTION eff_store.list_missing_portal_memberships IS
    'Internal: the readers whose role a portal''s role cannot set.';
