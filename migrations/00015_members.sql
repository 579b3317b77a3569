-- +goose Up

-- An owner belongs to their own team, even before it has a workspace.
CREATE FUNCTION pawl.is_member(p_owner_id text, p_user_id text) RETURNS boolean
LANGUAGE sql STABLE
RETURN p_user_id = p_owner_id OR EXISTS (
    SELECT FROM pawl.workspaces w JOIN pawl.workspace_members m ON m.workspace_id = w.id
    WHERE w.owner_id = p_owner_id AND m.user_id = p_user_id);

-- It is meant for row-level security policies, so having no user or no owner is no error.
-- The body is PL/pgSQL, which keeps its plans from one row to the next.
-- +goose StatementBegin
CREATE FUNCTION pawl_api.has_feature(feature text, owner_id text) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    IF pawl.is_member(owner_id, pawl.signed_in_user()) THEN
        RETURN coalesce(feature = ANY ((pawl.entitlement(owner_id)).features), false);
    END IF;
    RETURN false;
END $$;
-- +goose StatementEnd

-- A role that an operator has passed to pawl.grant_api gets the new function too.
-- +goose StatementBegin
DO $$
DECLARE
    web_role regrole;
BEGIN
    FOR web_role IN
        SELECT acl.grantee FROM pg_proc, aclexplode(proacl) acl WHERE oid = 'pawl_api.has_feature(text)'::regprocedure AND acl.grantee <> 0
    LOOP
        EXECUTE format('GRANT EXECUTE ON FUNCTION pawl_api.has_feature(text, text) TO %s', web_role);
    END LOOP;
END $$;
-- +goose StatementEnd

REVOKE ALL ON FUNCTION pawl.is_member FROM PUBLIC;
SELECT pawl.reset_api_privileges();
