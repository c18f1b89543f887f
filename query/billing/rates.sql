-- The columns of rates.c. A midnight is shown as a date.
SELECT replace(valid_from::timestamp::text, ' 00:00:00', ''), replace(valid_until::timestamp::text, ' 00:00:00', ''),
       cluster, partition, qos, gpu_type, unit, price, currency
FROM eff.rates
ORDER BY unit, cluster NULLS FIRST, partition NULLS FIRST, qos NULLS FIRST, gpu_type NULLS FIRST,
         valid_from NULLS FIRST
