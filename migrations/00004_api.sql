-- +goose Up

-- The user whose JWT PostgREST verified, or null. Once a connection has served
-- a request, the setting reads as '' instead of null.
CREATE FUNCTION pawl.signed_in_user() RETURNS text
LANGUAGE sql STABLE
RETURN nullif(nullif(current_setting('request.jwt.claims', true), '')::jsonb ->> 'sub', '');

-- Runs one operation as the signed-in user, on the day named by id or by date. A
-- refusal is raised, which also undoes the record of the request. An empty
-- search_path would still find the caller's temporary types first; this one does not.
-- +goose StatementBegin
CREATE FUNCTION pawl.call_task_operation(
    p_type text, p_request_id text, p_day_id uuid DEFAULT NULL, p_day date DEFAULT NULL, p_name text DEFAULT NULL,
    p_started_at timestamptz DEFAULT NULL, p_ended_at timestamptz DEFAULT NULL
) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    r pawl.task_requests;
BEGIN
    r.user_id := pawl.signed_in_user();
    IF r.user_id IS NULL OR octet_length(r.user_id) > 255 THEN
        RAISE invalid_authorization_specification USING MESSAGE = 'UNAUTHORIZED',
            HINT = 'Sign in: the JWT must have a sub of 1 to 255 bytes.';
    ELSIF octet_length(p_request_id) NOT BETWEEN 1 AND 255 THEN
        RAISE 'INVALID_REQUEST_ID' USING HINT = 'A request id is 1 to 255 bytes long, or null.';
    ELSIF char_length(p_name) > 500 THEN
        RAISE 'TASK_NAME_TOO_LONG' USING HINT = 'A task name is at most 500 characters long.';
    END IF;

    IF p_type = 'day.clock_in' THEN
        IF (p_day BETWEEN '1970-01-01' AND '2999-12-31') IS NOT TRUE THEN
            RAISE 'INVALID_RANGE' USING HINT = 'A day is a date from 1970 to 2999.';
        END IF;
        r.day := p_day;
    ELSE
        -- Under the lock, or a switch could recreate a day that is being erased.
        PERFORM pawl.lock_task_user(r.user_id);
        SELECT day INTO r.day FROM pawl.work_days WHERE id = p_day_id AND user_id = r.user_id;
        IF NOT FOUND THEN
            RAISE 'NO_WORK_DAY';
        END IF;
    END IF;

    r.id := p_request_id;
    r.type := p_type;
    r.task := p_name;
    r.started_at := p_started_at;
    r.ended_at := p_ended_at;
    r := (pawl.apply_task_request(r)).result;
    IF r.code IS NOT NULL THEN
        RAISE USING MESSAGE = r.code;
    END IF;
    RETURN jsonb_build_object('action', r.action, 'day_id', r.day_id, 'entry_id', r.entry_id,
        'effective_at', to_char(r.effective_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'));
END $$;
-- +goose StatementEnd

-- These run as their owner. As the caller they would need write grants, with
-- which users could edit their own hours.
CREATE FUNCTION pawl_api.clock_in(p_day date, p_request_id text DEFAULT NULL) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = ''
RETURN pawl.call_task_operation('day.clock_in', p_request_id, p_day => p_day);

CREATE FUNCTION pawl_api.switch_task(p_day_id uuid, p_name text, p_request_id text DEFAULT NULL) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = ''
RETURN pawl.call_task_operation('task.switch', p_request_id, p_day_id, p_name => p_name);

CREATE FUNCTION pawl_api.insert_task(
    p_day_id uuid, p_name text, p_started_at timestamptz, p_ended_at timestamptz, p_request_id text DEFAULT NULL
) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = ''
RETURN pawl.call_task_operation('task.insert', p_request_id, p_day_id,
    p_name => p_name, p_started_at => p_started_at, p_ended_at => p_ended_at);

CREATE FUNCTION pawl_api.delete_task(
    p_day_id uuid, p_started_at timestamptz, p_ended_at timestamptz, p_request_id text DEFAULT NULL
) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = ''
RETURN pawl.call_task_operation('task.delete', p_request_id, p_day_id,
    p_started_at => p_started_at, p_ended_at => p_ended_at);

CREATE FUNCTION pawl_api.clock_out(p_day_id uuid, p_request_id text DEFAULT NULL) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = ''
RETURN pawl.call_task_operation('day.clock_out', p_request_id, p_day_id);

-- These two are meant for row-level security policies, so having no user is no error.
CREATE FUNCTION pawl_api.my_entitlement() RETURNS pawl.entitlements
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = ''
RETURN CASE WHEN pawl.signed_in_user() IS NOT NULL THEN pawl.entitlement(pawl.signed_in_user()) END;

CREATE FUNCTION pawl_api.has_feature(p_feature text) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = ''
RETURN coalesce(p_feature = ANY ((pawl_api.my_entitlement()).features), false);

-- The views run as the caller, under these policies. So even the GRANT ALL that
-- Supabase suggests for an exposed schema lets nobody write through them.
CREATE POLICY own_rows ON pawl.work_days FOR SELECT USING (user_id = (SELECT pawl.signed_in_user()));
CREATE POLICY own_rows ON pawl.work_entries FOR SELECT USING (user_id = (SELECT pawl.signed_in_user()));
CREATE POLICY own_rows ON pawl.task_suggestions FOR SELECT USING (user_id = (SELECT pawl.signed_in_user()));

CREATE VIEW pawl_api.work_days WITH (security_invoker) AS
SELECT id, user_id, day, clocked_in_at, clocked_out_at FROM pawl.work_days;

CREATE VIEW pawl_api.work_entries WITH (security_invoker) AS
SELECT id, user_id, day_id, task, started_at, ended_at, duration_sec FROM pawl.work_entries;

CREATE VIEW pawl_api.task_suggestions WITH (security_invoker) AS
SELECT user_id, task, uses, last_used_at FROM pawl.task_suggestions;

-- Gives a role what signed-in users get. An operator runs it for a role that is
-- created after this migration, or has another name.
-- +goose StatementBegin
CREATE FUNCTION pawl.grant_api(p_role regrole) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA pawl_api TO %s', p_role);
    EXECUTE format('GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA pawl_api TO %s', p_role);
    EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA pawl_api TO %s', p_role);
    -- The views need these. Without USAGE on the schema pawl, the role cannot name them itself.
    EXECUTE format('GRANT SELECT ON pawl.work_days, pawl.work_entries, pawl.task_suggestions TO %s', p_role);
    EXECUTE format('GRANT EXECUTE ON FUNCTION pawl.signed_in_user TO %s', p_role);
END $$;
-- +goose StatementEnd

-- Default privileges may give PostgREST's roles every new object. This takes back
-- all but what grant_api gives. A later migration that adds objects ends with it.
-- +goose StatementBegin
CREATE FUNCTION pawl.reset_api_privileges() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    web_role regrole;
BEGIN
    REVOKE ALL ON SCHEMA pawl, pawl_api FROM PUBLIC;
    REVOKE ALL ON ALL TABLES IN SCHEMA pawl, pawl_api FROM PUBLIC;
    REVOKE ALL ON ALL FUNCTIONS IN SCHEMA pawl_api FROM PUBLIC;
    FOR web_role IN SELECT oid FROM pg_roles WHERE rolname IN ('anon', 'authenticated') LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA pawl, pawl_api FROM %s', web_role);
        EXECUTE format('REVOKE ALL ON ALL TABLES IN SCHEMA pawl, pawl_api FROM %s', web_role);
        EXECUTE format('REVOKE ALL ON ALL SEQUENCES IN SCHEMA pawl, pawl_api FROM %s', web_role);
        EXECUTE format('REVOKE ALL ON ALL FUNCTIONS IN SCHEMA pawl, pawl_api FROM %s', web_role);
    END LOOP;
    PERFORM pawl.grant_api(oid) FROM pg_roles WHERE rolname = 'authenticated';
END $$;
-- +goose StatementEnd

REVOKE ALL ON FUNCTION pawl.signed_in_user, pawl.call_task_operation, pawl.grant_api, pawl.reset_api_privileges FROM PUBLIC;
SELECT pawl.reset_api_privileges();
