-- The parameters are the members of a BudgetEntry, in order. Returns the amount that was added, or
-- NULL; the budget's earlier total, or NULL if it is new; its new total; whether the entry corrects
-- an earlier one; and whether another budget overlaps it.
WITH request AS (
    SELECT $1 AS account, $2 AS unit,
           coalesce((SELECT cluster FROM eff_store.cluster_alias WHERE old_name = $3), $3, '') AS cluster,
           $4::numeric AS amount,
           coalesce(date 'epoch' + $5::integer, '-infinity') AS valid_from,
           date 'epoch' + $6::integer AS valid_until,
           coalesce($7, '') AS note, $8::boolean AS is_total
), budgets AS (
    SELECT e.valid_until, min(e.valid_from) AS valid_from, sum(e.amount) AS total,
           sum(e.amount) FILTER (WHERE (e.valid_from, e.note) = (r.valid_from, r.note)) AS matching_total
    FROM request r JOIN eff_store.budget_entry e USING (account, cluster, unit)
    GROUP BY e.valid_until
), target AS (
    -- A budget with a matching entry comes first, so that importing a file again changes nothing.
    SELECT b.* FROM budgets b, request r
    WHERE coalesce(b.valid_until = r.valid_until,
                   daterange(b.valid_from, b.valid_until)
                       @> CASE WHEN is_total THEN greatest(r.valid_from, current_date) ELSE r.valid_from END)
    ORDER BY matching_total IS NULL OR is_total, b.valid_until LIMIT 1
), change AS (
    SELECT account, cluster, unit, note, total, matching_total IS NOT NULL AND NOT is_total AS is_correction,
           CASE WHEN is_total THEN total ELSE matching_total END AS stored_amount, r.amount,
           CASE WHEN is_total AND total IS NOT NULL
                THEN least(greatest(t.valid_from, current_date), t.valid_until - 1)
                ELSE r.valid_from END AS valid_from,
           coalesce(t.valid_until, r.valid_until, 'infinity') AS valid_until
    FROM request r LEFT JOIN target t ON true
), added AS (
    INSERT INTO eff_store.budget_entry (account, cluster, unit, amount, valid_from, valid_until, note)
    SELECT account, cluster, unit, trim_scale(amount - coalesce(stored_amount, 0)), valid_from, valid_until, note
    FROM change WHERE amount IS DISTINCT FROM stored_amount
    RETURNING amount
)
SELECT a.amount, trim_scale(c.total), trim_scale(c.total + a.amount), is_correction,
       EXISTS (SELECT FROM budgets b WHERE b.valid_from < c.valid_until AND c.valid_from < b.valid_until)
FROM change c LEFT JOIN added a ON true
