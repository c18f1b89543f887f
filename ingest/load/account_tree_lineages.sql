-- Derives the lineages of each account. A move holds from the start of the day on which it was
-- observed. An account's first parent also applies to earlier jobs, and its last to later ones.
WITH RECURSIVE parent_by_day AS (
    SELECT DISTINCT ON (cluster, name, day) cluster, name, value AS parent, day
    FROM (SELECT *, CASE WHEN row_number() OVER (PARTITION BY cluster, name ORDER BY since_time NULLS FIRST) > 1
                         THEN (to_timestamp(since_time) AT TIME ZONE timezone)::date END AS day
          FROM eff_store.config_history, eff_store.warehouse WHERE kind = 'account') AS history
    ORDER BY cluster, name, day, since_time DESC),
parents AS MATERIALIZED (
    SELECT cluster, name, parent,
           daterange(day, lead(day) OVER (PARTITION BY cluster, name ORDER BY day NULLS FIRST)) AS days
    FROM parent_by_day),
tree (cluster, name, lineage, days) AS (
    SELECT cluster, name, ARRAY[name], days FROM parents WHERE parent IN ('root', '')
    UNION ALL
    SELECT child.cluster, child.name, lineage || child.name, child.days * tree.days
    FROM parents child JOIN tree ON (child.cluster, child.parent) = (tree.cluster, tree.name)
    WHERE child.parent <> 'root' AND child.days && tree.days)
INSERT INTO eff_store.account
-- Where midnight occurs twice PostgreSQL takes the second, so the day before is converted instead.
SELECT cluster, name, lineage,
       int8range(extract(epoch FROM (lower(days) - interval '1 s') AT TIME ZONE timezone)::bigint + 1,
                 extract(epoch FROM (upper(days) - interval '1 s') AT TIME ZONE timezone)::bigint + 1),
       days
FROM tree, eff_store.warehouse
