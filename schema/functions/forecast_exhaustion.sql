-- Times are days since the epoch. The entries that are later than today add to remaining on their
-- days. A forecast of more than 100 years is NULL.
CREATE OR REPLACE FUNCTION eff_store.forecast_exhaustion(
    remaining numeric, daily_use numeric, start_time numeric, today date, valid_until date,
    entry_days date[], entry_amounts numeric[])
RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    step_start numeric := start_time;
    step_end date;
    exhaustion_time numeric;
BEGIN
    IF daily_use <= 0 THEN
        RETURN NULL;
    END IF;
    FOR i IN 1 .. cardinality(entry_days) + 1 LOOP
        step_end := coalesce(entry_days[i], least(valid_until, today + 36525));
        CONTINUE WHEN step_end <= today AND i <= cardinality(entry_days);
        exhaustion_time := greatest(start_time + remaining / daily_use, step_start);
        IF exhaustion_time < step_end - date 'epoch' THEN
            RETURN exhaustion_time;
        END IF;
        remaining := remaining + entry_amounts[i];
        step_start := step_end - date 'epoch';
    END LOOP;
    RETURN NULL;
END $$;

COMMENT ON FUNCTION eff_store.forecast_exhaustion IS
    'Internal: when a budget runs out at daily_use; NULL if it lasts until valid_until.';
