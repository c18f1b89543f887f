-- The body of job_charge for an adjustment: each job's quantity in current_job_charge minus that in
-- booked. See statement_lines.c.
SELECT cluster, lineage, account, username, unit, rate_partition, rate_qos, rate_gpu_type, price, waiver,
       quantity_us IS NULL AS is_unknown, job_id, sum(quantity_us) AS quantity_us
FROM (SELECT cluster, lineage, account, username, unit, rate_partition, rate_qos, rate_gpu_type, price, waiver,
             job_id, quantity_us
      FROM current_job_charge
      UNION ALL
      SELECT cluster, lineage, account, username, unit, rate_partition, rate_qos, rate_gpu_type, price, waiver,
             job.job_id, -job.quantity_us
      FROM booked, unnest(job_ids, job_quantities_us) AS job (job_id, quantity_us)) AS job_entry
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
-- Less than a millisecond is the rounding of a run that is now split at other times.
HAVING (abs(sum(quantity_us)) < '1000') IS NOT TRUE
