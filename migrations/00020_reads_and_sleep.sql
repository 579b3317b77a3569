-- +goose Up

-- Set while an instance sleeps: where a command can wake it.
ALTER TABLE pawl.instances ADD COLUMN wake_url text NOT NULL DEFAULT '';

-- A policy may call it for every row. PL/pgSQL keeps its plans from one row to the next, and nested SQL functions do not.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION pawl_api.has_feature(p_feature text) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    signed_in text := pawl.signed_in_user();
BEGIN
    RETURN signed_in IS NOT NULL AND coalesce(p_feature = ANY ((pawl.entitlement(signed_in)).features), false);
END $$;
-- +goose StatementEnd
