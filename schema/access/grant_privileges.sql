-- Grants the privileges listed in eff_store.access. Only the owner can read a table that is in none
-- of the lists below.
DO $do$
DECLARE
    -- These tables contain no job data.
    site_tables CONSTANT text[] :=
        '{warehouse, cluster, cluster_alias, setting, sync_cursor, config_history, account, node, node_line, partition_line, rate,
          account_month_part, statement_period, statement_currency}';
    -- Each row belongs to one username and one account.
    user_tables CONSTANT text[] := '{job, usage_day, usage_month, user_month, user_year, user_finding_month, pruned_slice, statement_line}';
    -- Each row belongs to one account, and only its coordinators read it.
    account_tables CONSTANT text[] := '{coordinator, budget_entry}';
    -- Each row belongs to one job.
    job_tables CONSTANT text[] := '{step, finding, sample, series, job_node, current_usage}';
    -- Only analysts read these, since a subset of their rows could be mistaken for all.
    analyst_tables CONSTANT text[] :=
        '{partition_day, partition_month, outcome_day, outcome_month, size_day, size_month, label_day, label_month, step_day, step_month,
          finding_day, run_day, event, reservation, reject, mail, budget_warning, load, load_cluster, load_interval, source_page}';

    readers text;
    coordinators text;
    analysts text;
    rule record;
    routine_or_view text;
BEGIN
    SELECT CASE WHEN bool_or(role = '') THEN 'PUBLIC' ELSE string_agg(DISTINCT quote_ident(role), ', ') END,
           string_agg(DISTINCT quote_ident(role), ', ') FILTER (WHERE kind = 'coordinator'),
           string_agg(quote_ident(role), ', ') FILTER (WHERE kind = 'analyst')
    INTO readers, coordinators, analysts
    FROM eff_store.access WHERE role = '' OR role IN (SELECT rolname FROM pg_roles);
    IF readers IS NULL THEN
        RETURN;
    END IF;

    -- A policy for each kind of reader, so that a plain user's condition has no OR and can use an index.
    FOR rule IN
        SELECT * FROM (VALUES
            ('site', site_tables, NULL, readers, 'true'),
            -- The rows without a node give each cluster's registration time.
            ('site', '{event}', '(cluster, node, start_time)', readers, $$node = ''$$),
            ('own', user_tables, NULL, readers, 'username = current_user::text'),
            -- The policies of table job apply inside the subquery. For EXISTS the planner may hash
            -- all of the reader's jobs, even to test a few rows.
            ('own', job_tables, NULL, readers,
             '(SELECT true FROM eff_store.job WHERE job.job_key = %I.job_key)'),
            ('own', '{access}', NULL, readers,
             $$role = '' OR pg_has_role(to_regrole(quote_ident(role)), 'USAGE')$$),
            -- Every reader may query these, so that a view of them is empty and not an error.
            ('own', account_tables, NULL, readers, 'false'),
            -- The policy of table access leaves only the caller's rows of it.
            ('coordinator', user_tables || account_tables, NULL, coordinators,
             'account IN (SELECT unnest(account_subtree) FROM eff_store.access)'),
            ('analyst', user_tables || account_tables || job_tables || analyst_tables, NULL, analysts, 'true')
        ) AS rules (name, tables, columns, roles, condition), unnest(tables) AS relation
        WHERE roles IS NOT NULL
    LOOP
        EXECUTE format('CREATE POLICY %I ON eff_store.%I FOR SELECT TO %s USING (%s)',
                       rule.name, rule.relation, rule.roles, format(rule.condition, rule.relation));
        EXECUTE format('GRANT SELECT %s ON eff_store.%I TO %s', rule.columns, rule.relation, rule.roles);
    END LOOP;

    -- Grants only objects that run as the caller: no SECURITY DEFINER function, and no user's view
    -- that reads a table as its owner, directly or through other views. See secure_user_views.sql.
    FOR routine_or_view IN
        WITH RECURSIVE as_owner (oid, is_our_table) AS (
            SELECT oid, relnamespace = 'eff_store'::regnamespace AND relkind IN ('r', 'p')
            FROM pg_class WHERE relkind IN ('r', 'p', 'm', 'f')
            UNION
            SELECT v.oid, false FROM as_owner
            JOIN pg_depend d ON (d.refclassid, d.refobjid, d.classid) = ('pg_class'::regclass, as_owner.oid, 'pg_rewrite'::regclass)
            JOIN pg_rewrite r ON r.oid = d.objid
            JOIN pg_class v ON v.oid = r.ev_class
            WHERE v.oid NOT IN (SELECT view FROM eff_store.list_views())
              AND (is_our_table AND 'security_invoker=true' = ANY (v.reloptions)) IS NOT TRUE)
        SELECT 'SELECT ON ' || oid::regclass FROM pg_class
        WHERE oid IN (SELECT view FROM eff_store.list_views())
           OR relnamespace = 'eff'::regnamespace AND relkind = 'v' AND oid NOT IN (SELECT oid FROM as_owner)
        UNION ALL
        SELECT 'EXECUTE ON FUNCTION ' || oid::regprocedure FROM pg_proc
        WHERE pronamespace IN ('eff'::regnamespace, 'eff_store'::regnamespace) AND prokind <> 'p' AND NOT prosecdef
    LOOP
        EXECUTE format('GRANT %s TO %s', routine_or_view, readers);
    END LOOP;
    EXECUTE format('GRANT USAGE ON SCHEMA eff, eff_store TO %s', readers);
END $do$;
