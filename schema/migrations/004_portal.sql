-- The role of a site's portal is a member of each reader's role: see schema/portal_role.h.
ALTER TABLE eff_store.access DROP CONSTRAINT access_kind_check,
    ADD CONSTRAINT access_kind_check CHECK (kind IN ('user', 'coordinator', 'analyst', 'portal'));
