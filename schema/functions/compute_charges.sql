-- The arithmetic of charges. A quantity is a whole number of microseconds, and an amount is a price
-- times that. Both add up exactly, and are converted to hours and money only after they are summed.

-- The cast from float8 keeps only 15 digits, and bigint ends at 2.5e9 hours.
CREATE OR REPLACE FUNCTION eff_store.convert_to_numeric(quantity_us float8) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT CASE WHEN abs(quantity_us) < '9e18' THEN quantity_us::bigint::numeric ELSE quantity_us::numeric END
$$;

COMMENT ON FUNCTION eff_store.convert_to_numeric IS 'Internal: a whole number, without loss of digits.';

-- The scale of the divisor is the minimum scale of the quotient.
CREATE OR REPLACE FUNCTION eff_store.convert_from_us(value_us numeric, decimal_count integer = 6) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT trim_scale(round(value_us / 3600000000.000000000000000000, decimal_count))
$$;

COMMENT ON FUNCTION eff_store.convert_from_us IS 'Internal: a quantity in hours, or an amount in money.';

-- The arguments are sums of the measures of base/measures.h; a caller omits those of units without
-- a rate. Each result is indexed by unit_index. Every element is linear in the measures, so no
-- result depends on the grouping. The wasted node and billing hours are NULL only before
-- cluster.pricing_keys_time.
CREATE OR REPLACE FUNCTION eff_store.compute_quantities(
    used float8, smt float8, wasted float8, unmeasured float8,
    gpu float8, gpu_measured float8, gpu_used float8,
    core_allocated float8 = NULL, core float8 = NULL, core_used float8 = NULL,
    node float8 = NULL, node_wasted float8 = NULL, node_unmeasured float8 = NULL,
    mem float8 = NULL, mem_measured float8 = NULL, mem_used float8 = NULL,
    billing float8 = NULL, billing_wasted float8 = NULL, billing_unmeasured float8 = NULL)
RETURNS TABLE (quantities float8[], wasted_quantities float8[], unmeasured_quantities float8[])
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT ARRAY[used + smt + wasted + unmeasured, core_allocated, gpu, node, mem, billing],
       ARRAY[wasted, core - core_used, gpu_measured - gpu_used, node_wasted, mem_measured - mem_used, billing_wasted],
       ARRAY[unmeasured, core_allocated - core, gpu - coalesce(gpu_measured, '0'),
             CASE WHEN node_wasted IS NULL THEN node ELSE node_unmeasured END,
             mem - coalesce(mem_measured, '0'),
             CASE WHEN billing_wasted IS NULL THEN billing ELSE billing_unmeasured END]
$$;

COMMENT ON FUNCTION eff_store.compute_quantities IS
    'Internal: the allocated, wasted and unmeasured quantity of each unit.';

-- The arguments are a row of list_prices() and the result of compute_quantities().
CREATE OR REPLACE FUNCTION eff_store.compute_charge(
    unit_index integer, price numeric, is_known boolean,
    quantities float8[], wasted_quantities float8[], unmeasured_quantities float8[])
RETURNS TABLE (
    quantity_us numeric, wasted_us numeric, unmeasured_us numeric,
    amount_us numeric, amount_wasted_us numeric, amount_unmeasured_us numeric,
    cpu_unpriced_us float8, gpu_unpriced_us float8,
    is_missing boolean) -- the amount is unknown or unpriced
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT quantity_us, wasted_us, unmeasured_us,
       CASE WHEN price = 0 THEN 0 ELSE price * quantity_us END, price * wasted_us, price * unmeasured_us,
       CASE WHEN price IS NULL AND unit_index = 1 THEN quantity END,
       CASE WHEN price IS NULL AND unit_index = 3 THEN quantity END,
       CASE WHEN price IS NULL THEN quantity IS DISTINCT FROM '0' ELSE price > 0 AND quantity IS NULL END
FROM (SELECT quantity, eff_store.convert_to_numeric(quantity) AS quantity_us,
             eff_store.convert_to_numeric(coalesce(wasted_quantities[unit_index], '0')) AS wasted_us,
             eff_store.convert_to_numeric(coalesce(unmeasured_quantities[unit_index], '0')) AS unmeasured_us
      FROM (SELECT coalesce(quantities[unit_index], CASE WHEN is_known THEN '0'::float8 END) AS quantity) q) charge
$$;

COMMENT ON FUNCTION eff_store.compute_charge IS 'Internal: the quantity and amount of one unit.';

-- The arguments aggregate the results of compute_charge(), as in query/summary/pricing.c.
-- The cost is every known amount, as on a statement, so that it adds up over any grouping.
-- Rounding to microseconds can make a part slightly negative.
CREATE OR REPLACE FUNCTION eff_store.compute_cost_totals(
    amount_us numeric, amount_wasted_us numeric, amount_unmeasured_us numeric,
    cpu_unpriced_us float8, gpu_unpriced_us float8, is_missing boolean,
    first_currency text, last_currency text)
RETURNS TABLE (
    cost numeric, cost_wasted numeric, cost_unmeasured numeric, currency text,
    cpu_hours_unpriced float8, gpu_hours_unpriced float8, fully_priced boolean, has_mixed_currencies boolean)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT CASE WHEN first_currency = last_currency AND (amount_us > 0 OR NOT is_missing)
            THEN eff_store.convert_from_us(amount_us) END,
       CASE WHEN first_currency = last_currency AND (amount_unmeasured_us < amount_us OR amount_us = 0 AND NOT is_missing)
            THEN eff_store.convert_from_us(greatest(amount_wasted_us, 0)) END,
       CASE WHEN first_currency = last_currency AND (amount_us > 0 OR NOT is_missing)
            THEN eff_store.convert_from_us(greatest(amount_unmeasured_us, 0)) END,
       CASE WHEN first_currency = last_currency THEN nullif(first_currency, '') END,
       CASE WHEN is_missing IS NOT NULL THEN coalesce(cpu_unpriced_us, '0') / '3.6e9' END,
       CASE WHEN is_missing IS NOT NULL THEN coalesce(gpu_unpriced_us, '0') / '3.6e9' END,
       NOT is_missing, first_currency <> last_currency
$$;

COMMENT ON FUNCTION eff_store.compute_cost_totals IS 'Internal: the cost of a job or of a group of jobs.';
