-- Inserts the rates in the arrays $1 to $8, which are the columns of rates_select.sql. A time that is
-- 0 is absent.
INSERT INTO eff_store.rate (unit, cluster, partition, qos, gpu_type, valid_from, price)
SELECT unit, cluster, partition, qos, gpu_type, change.time, change.price
FROM unnest($1::text[], $2::text[], $3::bigint[], $4::bigint[], $5::text[], $6::text[], $7::text[], $8::text[])
         AS rate (unit, price, valid_from, valid_until, cluster, partition, qos, gpu_type),
     LATERAL (VALUES (coalesce(to_timestamp(nullif(valid_from, 0)), '-infinity'), price::numeric),
                     (to_timestamp(nullif(valid_until, 0)), NULL)) AS change (time, price)
WHERE change.time IS NOT NULL
