CREATE OR REPLACE VIEW eff.budgets AS
SELECT * FROM eff_store.compute_budgets(ARRAY(SELECT entry_id FROM eff_store.budget_entry()), 'infinity');

-- schema/views.c adds the comments of the columns.
COMMENT ON VIEW eff.budgets IS
    'One row for each budget, with today''s balance and forecast. A coordinator sees those of their accounts.';
