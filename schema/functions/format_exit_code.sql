CREATE OR REPLACE FUNCTION eff_store.format_exit_code(code integer) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT (code / 256)::text || ':' || (code % 256)::text $$;

COMMENT ON FUNCTION eff_store.format_exit_code IS 'Internal: status * 256 + signal as status:signal.';
