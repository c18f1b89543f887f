-- Creates a login role, without a password, for each user or coordinator in Slurm who has none.
DO $$
DECLARE
    login text;
BEGIN
    FOR login IN
        SELECT username FROM (SELECT username FROM eff_store.user_month UNION SELECT username FROM eff_store.coordinator) AS users
        WHERE username ~ '^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,62}$' AND username !~ '^([0-9]+|pg_.*|public|none)$'
          AND username NOT IN (SELECT rolname FROM pg_roles)
    LOOP
        BEGIN
            EXECUTE format('CREATE ROLE %I LOGIN', login);
        EXCEPTION WHEN duplicate_object OR unique_violation THEN
            NULL; -- another warehouse on this server created it concurrently
        END;
    END LOOP;
END $$;
