-- What `notify` has sent. A row is committed before its mail leaves, so that no crash repeats one.
CREATE TABLE eff_store.mail (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    username text COLLATE "C" NOT NULL,
    address text NOT NULL,
    sent_time bigint NOT NULL,
    accepted boolean NOT NULL DEFAULT false, -- sendmail was seen to take it
    since_time bigint NOT NULL, -- the period that it was about
    until_time bigint NOT NULL,
    findings text[] NOT NULL
);
CREATE INDEX ON eff_store.mail (username);
