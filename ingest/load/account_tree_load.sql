-- Records the accounts $1 with parents $2 of cluster $3 in load $4. A replay replaces them.
INSERT INTO eff_store.account_observation
SELECT $3::text, load_id, round(extract(epoch FROM observed_time) * 1000000), $1::text[], $2::text[]
FROM eff_store.load WHERE load_id = $4::bigint
ON CONFLICT (load_id, cluster) DO UPDATE SET (accounts, parents) = (excluded.accounts, excluded.parents)
