-- Those of the roles $1 that are also a person's or the owner's.
SELECT unnest($1::text[]) COLLATE "C"
INTERSECT
(SELECT current_user::text UNION SELECT username FROM eff_store.user_month
 UNION SELECT role FROM eff_store.access WHERE kind <> 'portal')
