-- +goose Up

-- PostgREST calls by name. has_feature(p_feature) and has_feature(feature, owner_id) name the feature differently, and an argument
-- cannot be renamed without dropping the policies that call it. So a third function takes "feature" alone.
-- It needs a type of its own. PostgreSQL prefers text to a domain, so a call by position never comes here.
CREATE DOMAIN pawl_api.feature_name AS text;

CREATE FUNCTION pawl_api.has_feature(feature pawl_api.feature_name) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = ''
RETURN pawl_api.has_feature(p_feature => feature::text);
