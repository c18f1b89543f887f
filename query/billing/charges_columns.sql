unit, rate_valid_from, rate_cluster, rate_partition, rate_qos, rate_gpu_type, price, currency, waiver,
sum(quantity_us) AS quantity_us,
eff_store.convert_from_us(sum(quantity_us)) AS quantity,
eff_store.convert_from_us(sum(wasted_us) FILTER (WHERE quantity_us IS NOT NULL)) AS quantity_wasted,
eff_store.convert_from_us(sum(unmeasured_us) FILTER (WHERE quantity_us IS NOT NULL)) AS quantity_unmeasured,
eff_store.convert_from_us(sum(amount_us)) AS amount,
eff_store.convert_from_us(sum(amount_wasted_us) FILTER (WHERE amount_us IS NOT NULL)) AS amount_wasted,
eff_store.convert_from_us(sum(amount_unmeasured_us) FILTER (WHERE amount_us IS NOT NULL)) AS amount_unmeasured
