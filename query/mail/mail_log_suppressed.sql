-- Whether a mail to user $1 was sent fewer than $2 days ago, and whether one covers most of the
-- period [$3, $4). It compares dates, so that a run at a fixed hour does not depend on seconds.
SELECT bool_or(to_timestamp(sent_time)::date > current_date - $2::integer)::integer,
       bool_or(2 * (least(until_time, $4::bigint) - greatest(since_time, $3::bigint)) > $4 - $3)::integer
FROM eff_store.mail WHERE username = $1::text
