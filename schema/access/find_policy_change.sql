-- Returns a row if the roles that are coordinators differ from those that the policies name.
SELECT WHERE ARRAY(SELECT oid FROM pg_roles
                   WHERE rolname IN (SELECT role FROM eff_store.access WHERE kind = 'coordinator') ORDER BY 1)
          <> ARRAY(SELECT unnest(polroles) FROM pg_policy
                   WHERE polrelid = 'eff_store.job'::regclass AND polname = 'coordinator' ORDER BY 1)
