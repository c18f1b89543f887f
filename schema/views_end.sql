-- Drops the objects that views_begin.sql renamed, the newest first since it may depend on older ones.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT command FROM (
            SELECT oid, relnamespace, relname, 'DROP VIEW ' || oid::regclass FROM pg_class WHERE relkind = 'v'
            UNION ALL
            SELECT oid, pronamespace, proname, 'DROP FUNCTION ' || oid::regprocedure FROM pg_proc
        ) AS objects (oid, namespace, name, command)
        WHERE namespace = 'eff_store'::regnamespace AND name = 'obsolete_' || oid
        ORDER BY oid DESC
    LOOP
        BEGIN
            EXECUTE statement;
        EXCEPTION WHEN dependent_objects_still_exist THEN
            NULL; -- a user's view reads it
        END;
    END LOOP;
END $$;
