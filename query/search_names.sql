-- The users and accounts whose name contains search.text, with the closest matches first.
SELECT kind, name
FROM (SELECT DISTINCT username, account FROM eff_store.user_month) AS owner,
     LATERAL (VALUES ('user', username), ('account', account)) AS candidate (kind, name),
     search
WHERE strpos(lower(name COLLATE "default"), search.text) > 0
GROUP BY kind, name, search.text
ORDER BY lower(name COLLATE "default") <> search.text,
         strpos(lower(name COLLATE "default"), search.text) > 1, name, kind DESC
