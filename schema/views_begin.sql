-- Runs before the functions and views are defined. An internal one may change in ways that CREATE OR
-- REPLACE refuses, and cannot be dropped while a view in eff depends on it. So each is renamed here,
-- and views_end.sql drops it. Its comment marks an object as internal; the last two patterns are
-- the comments of format 2.
DO $$
DECLARE
    object record;
BEGIN
    FOR object IN
        SELECT objoid, (pg_identify_object(classoid, objoid, 0)).*
        FROM pg_description
        WHERE classoid IN ('pg_class'::regclass, 'pg_proc'::regclass) AND objsubid = 0
          AND description LIKE ANY ('{Internal: %, A field of a stored step.%, The rows of that table which %}')
    LOOP
        IF object.schema = 'eff_store' AND object.type IN ('view', 'function')
           AND object.identity NOT LIKE 'eff_store.obsolete%' THEN
            EXECUTE format('ALTER %s %s RENAME TO %I', object.type, object.identity, 'obsolete_' || object.objoid);
        END IF;
    END LOOP;
END $$;
