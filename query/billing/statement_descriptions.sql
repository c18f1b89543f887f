-- Continues a WITH list of statement.c that defines labelled_line: lines with their cluster_name,
-- kind and usage period.
described_line AS (
    SELECT *, lineage[1] AS department, eff_store.convert_from_us(quantity_us) AS quantity,
           eff_store.describe_statement_line(unit, rate_partition, rate_qos, rate_gpu_type, rate_valid_from, price,
                                             waiver, quantity_us, coalesce(usage_from::timestamp, '-infinity')) AS description
    FROM labelled_line
)
