CREATE OR REPLACE VIEW eff.budget_entries AS
SELECT entry_id, account, nullif(cluster, '') AS cluster, unit, amount,
       nullif(valid_from, '-infinity') AS valid_from,
       nullif(valid_until, 'infinity') AS valid_until,
       nullif(note, '') AS note, author, entry_time
FROM eff_store.budget_entry();

-- schema/views.c adds the comments of the columns.
COMMENT ON VIEW eff.budget_entries IS
    'One row for each grant, top-up, refund or correction. A budget is the entries with the same account, cluster, unit and valid_until.';
