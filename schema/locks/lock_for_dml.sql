-- PL/pgSQL for locks.c: takes ROW EXCLUSIVE on every table, so that no later request can queue
-- ahead of the transaction's writes.
BEGIN
    EXECUTE (SELECT format('LOCK %s IN ROW EXCLUSIVE MODE NOWAIT', string_agg(oid::regclass::text, ', '))
             FROM pg_class
             WHERE relnamespace = 'eff_store'::regnamespace AND relkind = 'r'
               AND has_table_privilege(oid, 'UPDATE'));
END;
