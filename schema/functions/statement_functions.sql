-- The arguments are columns of eff_store.statement_line, and the start of the line's usage period.
CREATE OR REPLACE FUNCTION eff_store.describe_statement_line(
    unit text, rate_partition text, rate_qos text, rate_gpu_type text, rate_valid_from timestamp,
    price numeric, waiver text, quantity_us numeric, usage_from timestamp)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT concat_ws(', ',
    CASE unit WHEN 'cpu_hour' THEN 'CPU' WHEN 'core_hour' THEN 'Core' WHEN 'gpu_hour' THEN 'GPU'
              WHEN 'node_hour' THEN 'Node' WHEN 'gib_hour' THEN 'GiB' ELSE 'Billing' END || ' hours',
    rate_gpu_type, 'partition ' || rate_partition, 'QOS ' || rate_qos,
    CASE WHEN rate_valid_from > usage_from THEN 'from ' || to_char(rate_valid_from, 'YYYY-MM-DD') END,
    CASE waiver WHEN 'node_failure' THEN 'node failure waived' WHEN 'preempted' THEN 'preemption waived' END,
    CASE WHEN price IS NULL THEN 'unpriced' END,
    CASE WHEN quantity_us IS NULL THEN 'quantity unknown' END)
$$;

COMMENT ON FUNCTION eff_store.describe_statement_line IS 'Internal: the rate of a statement line, in words.';

-- A row without a job_id has the rest of the line's quantity, so that the rows add up to it. Less
-- than a second is rounding.
CREATE OR REPLACE FUNCTION eff_store.list_statement_line_jobs(
    line_quantity_us numeric, price numeric, job_ids text[], job_quantities_us float8[])
RETURNS TABLE (job_id text, quantity numeric, amount numeric)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT job_id, eff_store.convert_from_us(quantity_us), eff_store.convert_from_us(price * quantity_us)
FROM (SELECT job_id, eff_store.convert_to_numeric(sum(quantity_us))
      FROM unnest(job_ids, job_quantities_us) AS slice (job_id, quantity_us) GROUP BY job_id
      UNION ALL
      SELECT NULL, line_quantity_us - eff_store.convert_to_numeric(coalesce(sum(quantity_us), '0'))
      FROM unnest(job_quantities_us) AS quantity_us
      HAVING job_ids IS NULL OR abs(line_quantity_us - sum(quantity_us)) >= '1e6') AS job (job_id, quantity_us)
$$;

COMMENT ON FUNCTION eff_store.list_statement_line_jobs IS 'Internal: the jobs of a statement line.';
