-- It has no data. ACCESS_EDIT locks it, so that edits of rates, budgets and statements run one at a
-- time: see schema/connection/session.c.
CREATE TABLE eff_store.edit_lock ();
