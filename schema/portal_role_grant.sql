-- A privileged role is left out, since whoever controls the portal could set it. From PostgreSQL 16
-- the owner may grant only the roles that it administers; a load must not fail for the others.
DO $$
DECLARE
    missing record;
BEGIN
    FOR missing IN SELECT rolname FROM pg_roles JOIN eff_store.access ON role = rolname AND kind = 'portal' WHERE rolinherit
    LOOP
        BEGIN
            EXECUTE format('ALTER ROLE %I NOINHERIT', missing.rolname);
        EXCEPTION WHEN insufficient_privilege THEN
            NULL;
        END;
    END LOOP;
    FOR missing IN SELECT * FROM eff_store.list_missing_portal_memberships() WHERE NOT is_privileged
    LOOP
        BEGIN
            EXECUTE format('GRANT %I TO %I', missing.reader, missing.portal);
        EXCEPTION WHEN insufficient_privilege OR invalid_grant_operation OR unique_violation THEN
            NULL;
        END;
    END LOOP;
END $$;
