-- Subtracting 0.25 keeps a rounding error from raising an exact power of two to the next.
CREATE OR REPLACE FUNCTION eff_store.round_up_to_power_of_two(number bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT 1::bigint << ceil(ln(number - 0.25::float8) / ln(2::float8))::integer $$;

COMMENT ON FUNCTION eff_store.round_up_to_power_of_two IS
    'Internal: the smallest power of two that is at least number, which must be positive.';
