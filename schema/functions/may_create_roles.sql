CREATE OR REPLACE FUNCTION eff_store.may_create_roles() RETURNS boolean
LANGUAGE sql STABLE
AS $$ SELECT rolcreaterole OR rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user $$;

COMMENT ON FUNCTION eff_store.may_create_roles IS 'Internal: whether the caller may create roles.';
