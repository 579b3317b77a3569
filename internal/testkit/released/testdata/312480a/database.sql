--
-- PostgreSQL database dump
--

\restrict 9cewR38F3ZNPlSW7RTTrRWx3TZ2IssPtQs1OXHThAWuF06oMePEjgTmEmt9YOKe

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: app; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA app;


--
-- Name: pawl; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA pawl;


--
-- Name: pawl_api; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA pawl_api;


--
-- Name: usage; Type: TYPE; Schema: pawl; Owner: -
--

CREATE TYPE pawl.usage AS (
	allowed boolean,
	used bigint,
	"limit" bigint,
	remaining bigint,
	resets_at timestamp with time zone
);


--
-- Name: now(); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.now() RETURNS timestamp with time zone
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN statement_timestamp();


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: users; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.users (
    id text NOT NULL COLLATE pg_catalog."C",
    version bigint DEFAULT 0 NOT NULL,
    current_subscription_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    due_at timestamp with time zone,
    facts json DEFAULT '{}'::json NOT NULL,
    grants json DEFAULT '[]'::json NOT NULL,
    phases jsonb DEFAULT '[]'::jsonb NOT NULL,
    access_until timestamp with time zone,
    reason text DEFAULT 'none'::text NOT NULL,
    protected_until timestamp with time zone,
    customer_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    subscribed_plan text DEFAULT ''::text NOT NULL,
    status text DEFAULT ''::text NOT NULL,
    price_id text DEFAULT ''::text NOT NULL,
    price_interval text DEFAULT ''::text NOT NULL,
    quantity bigint DEFAULT 0 NOT NULL,
    zero_quantity boolean DEFAULT false NOT NULL,
    period_start timestamp with time zone,
    period_end timestamp with time zone,
    trial_end timestamp with time zone,
    cancel_at timestamp with time zone,
    pause_behavior text DEFAULT ''::text NOT NULL,
    list_plan text GENERATED ALWAYS AS (COALESCE(((phases -> 0) ->> 'plan'::text), ''::text)) STORED NOT NULL COLLATE pg_catalog."C",
    list_state text GENERATED ALWAYS AS (
CASE
    WHEN (((phases -> 0) ->> 'has_access'::text) = 'true'::text) THEN
    CASE
        WHEN (reason = ANY (ARRAY['purchase'::text, 'granted'::text, 'protected'::text])) THEN reason
        WHEN ((reason = 'grace'::text) OR (status = ANY (ARRAY['past_due'::text, 'unpaid'::text]))) THEN 'past_due'::text
        WHEN ((cancel_at IS NOT NULL) OR (status = 'canceled'::text)) THEN 'canceling'::text
        WHEN (reason = 'trial'::text) THEN 'trial'::text
        ELSE 'active'::text
    END
    WHEN ((reason = 'grace'::text) OR (status = ANY (ARRAY['past_due'::text, 'unpaid'::text]))) THEN 'unpaid'::text
    WHEN (reason = 'revoked'::text) THEN 'revoked'::text
    WHEN ((access_until IS NOT NULL) OR (status = 'canceled'::text)) THEN 'ended'::text
    ELSE 'none'::text
END) STORED NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT protected_access_is_never_shortened CHECK (((protected_until IS NULL) OR ((access_until IS NOT NULL) AND (access_until >= protected_until))))
)
WITH (fillfactor='70');


--
-- Name: entitlements; Type: VIEW; Schema: pawl; Owner: -
--

CREATE VIEW pawl.entitlements AS
 SELECT u.id AS user_id,
    phase.has_access,
    u.access_until,
    u.reason,
    u.version,
    phase.plan,
    phase.features,
    phase.limits,
    NULLIF(u.subscribed_plan, ''::text) AS subscribed_plan,
    NULLIF(u.current_subscription_id, ''::text) AS subscription_id,
    NULLIF(u.customer_id, ''::text) AS customer_id,
    NULLIF(u.status, ''::text) AS status,
    NULLIF(u.price_id, ''::text) AS price_id,
    NULLIF(u.price_interval, ''::text) AS "interval",
        CASE
            WHEN ((u.quantity <> 0) OR u.zero_quantity) THEN u.quantity
            ELSE NULL::bigint
        END AS quantity,
    u.period_start AS current_period_start,
    u.period_end AS current_period_end,
    u.trial_end,
    u.cancel_at,
    NULLIF(u.pause_behavior, ''::text) AS pause_collection,
    phase.add_ons
   FROM pawl.users u,
    LATERAL jsonb_to_record(jsonb_path_query_first(u.phases, '$[*]?(@."until" > $"now")'::jsonpath, jsonb_build_object('now', EXTRACT(epoch FROM pawl.now())))) phase(has_access boolean, plan text, features text[], limits jsonb, add_ons text[]);


--
-- Name: entitlement(text); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.entitlement(user_id text) RETURNS pawl.entitlements
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO ''
    AS $$
DECLARE
    e pawl.entitlements;
BEGIN
    SELECT * INTO e FROM pawl.entitlements known WHERE known.user_id = entitlement.user_id;
    IF NOT FOUND THEN
        e := jsonb_populate_record(e, (SELECT default_phase FROM pawl.policy));
        e.user_id := entitlement.user_id;
        e.reason := 'none';
        e.version := 0;
    END IF;
    RETURN e;
END $$;


--
-- Name: plan_of(text); Type: FUNCTION; Schema: app; Owner: -
--

CREATE FUNCTION app.plan_of(user_id text) RETURNS text
    LANGUAGE sql STABLE
    RETURN (pawl.entitlement(user_id)).plan;


--
-- Name: task_requests; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.task_requests (
    user_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    day date NOT NULL,
    task text NOT NULL,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    occurred_at timestamp with time zone,
    stored_at timestamp with time zone,
    action text NOT NULL,
    code text,
    day_id uuid,
    entry_id uuid,
    effective_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL
);


--
-- Name: add_work_entry(pawl.task_requests, timestamp with time zone, timestamp with time zone); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.add_work_entry(r pawl.task_requests, p_start timestamp with time zone, p_end timestamp with time zone) RETURNS uuid
    LANGUAGE plpgsql
    AS $$
DECLARE
    added uuid;
BEGIN
    INSERT INTO pawl.work_entries (user_id, day_id, task, started_at, ended_at)
    VALUES (r.user_id, r.day_id, r.task, p_start, p_end)
    RETURNING id INTO added;

    INSERT INTO pawl.task_suggestions AS s VALUES (r.user_id, r.task, 1, p_start)
    ON CONFLICT (user_id, task) DO UPDATE SET uses = s.uses + 1, last_used_at = greatest(s.last_used_at, p_start);
    RETURN added;
END $$;


--
-- Name: apply_task_events(jsonb); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.apply_task_events(p_events jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
    requests pawl.task_requests[] := ARRAY(SELECT jsonb_populate_recordset(NULL::pawl.task_requests, p_events));
    request pawl.task_requests;
    locking text;
    applied record;
    results jsonb[] := '{}';
BEGIN
    -- Sorted, so that two batches never wait for each other.
    FOR locking IN SELECT DISTINCT user_id FROM unnest(requests) ORDER BY user_id LOOP
        PERFORM pawl.lock_task_user(locking);
    END LOOP;

    FOREACH request IN ARRAY requests LOOP
        applied := pawl.apply_task_request(request);
        results := results || jsonb_build_object(
            'action', (applied.result).action, 'code', (applied.result).code, 'duplicate', applied.duplicate);
    END LOOP;
    RETURN to_jsonb(results);
END $$;


--
-- Name: apply_task_request(pawl.task_requests); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.apply_task_request(r pawl.task_requests, OUT result pawl.task_requests, OUT duplicate boolean) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
    boundary timestamptz := pawl.lock_task_user(r.user_id);
BEGIN
    r.task := pawl.trim_task_name(r.task);
    SELECT * INTO result FROM pawl.task_requests WHERE user_id = r.user_id AND id = r.id;
    duplicate := FOUND;

    IF NOT duplicate THEN
        result := pawl.perform_task_request(r, boundary);
        result.created_at := now();
        IF r.id IS NOT NULL THEN
            INSERT INTO pawl.task_requests VALUES (result.*);
        END IF;
    ELSIF (r.type, r.day, r.task, r.started_at, r.ended_at)
            IS DISTINCT FROM (result.type, result.day, result.task, result.started_at, result.ended_at)
        -- A direct call has no way to say occurred_at, so that counts between two queued events only.
        OR r.stored_at IS NOT NULL AND result.stored_at IS NOT NULL AND r.occurred_at IS DISTINCT FROM result.occurred_at
    THEN
        duplicate := false;
        result := r;
        result.action := 'rejected';
        result.code := 'ID_REUSED';
    END IF;
END $$;


--
-- Name: assign_workspace_id(); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.assign_workspace_id() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    digits text := encode(sha256(convert_to('pawl.workspace ' || NEW.owner_id, 'UTF8')), 'hex');
BEGIN
    -- The two eights are the version and the variant of a UUID with custom content.
    NEW.id := left(overlay(overlay(digits PLACING '8' FROM 13) PLACING '8' FROM 17), 32);
    -- The application may have handed that workspace to another owner.
    IF (SELECT owner_id FROM pawl.workspaces WHERE id = NEW.id) <> NEW.owner_id THEN
        NEW.id := gen_random_uuid();
    END IF;
    RETURN NEW;
END $$;


--
-- Name: call_task_operation(text, text, uuid, date, text, timestamp with time zone, timestamp with time zone); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.call_task_operation(p_type text, p_request_id text, p_day_id uuid DEFAULT NULL::uuid, p_day date DEFAULT NULL::date, p_name text DEFAULT NULL::text, p_started_at timestamp with time zone DEFAULT NULL::timestamp with time zone, p_ended_at timestamp with time zone DEFAULT NULL::timestamp with time zone) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: clear_work_range(text, timestamp with time zone, timestamp with time zone); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.clear_work_range(p_user_id text, p_start timestamp with time zone, p_end timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
DECLARE
    entry pawl.work_entries;
    resumed_at timestamptz;
BEGIN
    FOR entry IN
        SELECT * FROM pawl.work_entries
        WHERE user_id = p_user_id AND started_at < p_end
          -- Entries never overlap, so only the last to start before the range can reach into it.
          AND started_at >= (SELECT coalesce(max(started_at), p_start) FROM pawl.work_entries
                             WHERE user_id = p_user_id AND started_at < p_start)
          AND (started_at >= p_start OR coalesce(ended_at, 'infinity') > p_start)
    LOOP
        IF coalesce(entry.ended_at, 'infinity') > p_end THEN
            resumed_at := p_end;
            IF entry.started_at < p_start THEN
                UPDATE pawl.work_entries SET ended_at = p_start WHERE id = entry.id;
                INSERT INTO pawl.work_entries (user_id, day_id, task, started_at, ended_at)
                VALUES (p_user_id, entry.day_id, entry.task, p_end, entry.ended_at);
            ELSE
                UPDATE pawl.work_entries SET started_at = p_end WHERE id = entry.id;
            END IF;
        ELSIF entry.started_at < p_start THEN
            UPDATE pawl.work_entries SET ended_at = p_start WHERE id = entry.id;
        ELSE
            DELETE FROM pawl.work_entries WHERE id = entry.id;
        END IF;
    END LOOP;
    RETURN resumed_at;
END $$;


--
-- Name: consume(text, text, bigint, text); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.consume(user_id text, name text, amount bigint DEFAULT 1, id text DEFAULT NULL::text) RETURNS pawl.usage
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    c pawl.usage_counts;
    earlier pawl.usage_requests;
    e pawl.entitlements;
    stored boolean;
    cap bigint;
BEGIN
    IF (octet_length(user_id) BETWEEN 1 AND 255) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = 'INVALID_USER_ID', HINT = 'user_id is 1 to 255 bytes long.';
    ELSIF amount IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'INVALID_AMOUNT', HINT = 'amount is a whole number, and not null.';
    ELSIF octet_length(id) NOT BETWEEN 1 AND 255 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'INVALID_REQUEST_ID', HINT = 'id is 1 to 255 bytes long, or null.';
    ELSIF name = 'seats' THEN
        RAISE wrong_object_type USING MESSAGE = 'NOT_COUNTED', HINT = 'Seats are taken by the members of a team.';
    END IF;

    -- It runs a second time if another caller stores the user's first count meanwhile.
    LOOP
        SELECT * INTO c FROM pawl.usage_counts u WHERE u.user_id = consume.user_id AND u.name = consume.name FOR UPDATE;
        stored := FOUND;
        IF id IS NOT NULL THEN
            SELECT * INTO earlier FROM pawl.usage_requests r WHERE r.user_id = consume.user_id AND r.name = consume.name AND r.id = consume.id;
            IF FOUND THEN
                RETURN pawl.usage_figures(true, earlier.used, earlier."limit", earlier.resets_at);
            END IF;
        END IF;

        e := pawl.entitlement(user_id);
        cap := pawl.whole_limit(e.limits, name);
        IF cap IS NULL THEN
            RAISE no_data_found USING MESSAGE = 'UNKNOWN_LIMIT', HINT = 'name must be a limit of some plan or add-on.';
        END IF;
        c := pawl.running_count(c, name, e.subscription_id);
        IF amount > greatest(cap - c.used, 0) THEN
            RETURN pawl.usage_figures(false, c.used, cap, c.resets_at);
        END IF;

        c.used := greatest(c.used + amount, 0);
        IF amount > 0 THEN
            c.first_used_at := coalesce(c.first_used_at, pawl.now());
        END IF;
        IF stored THEN
            UPDATE pawl.usage_counts u SET used = c.used, first_used_at = c.first_used_at, resets_at = c.resets_at
            WHERE u.user_id = consume.user_id AND u.name = consume.name;
        ELSE
            INSERT INTO pawl.usage_counts (user_id, name, used, first_used_at, resets_at)
            VALUES (consume.user_id, consume.name, c.used, c.first_used_at, c.resets_at) ON CONFLICT DO NOTHING;
        END IF;
        EXIT WHEN FOUND;
    END LOOP;

    IF id IS NOT NULL THEN
        INSERT INTO pawl.usage_requests (user_id, name, id, used, "limit", resets_at)
        VALUES (consume.user_id, consume.name, consume.id, c.used, cap, c.resets_at);
    END IF;
    RETURN pawl.usage_figures(true, c.used, cap, c.resets_at);
END $$;


--
-- Name: erase_task_history(text); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.erase_task_history(p_user_id text) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    days bigint;
BEGIN
    PERFORM pawl.lock_task_user(p_user_id);
    DELETE FROM pawl.task_requests WHERE user_id = p_user_id;
    DELETE FROM pawl.task_suggestions WHERE user_id = p_user_id;
    DELETE FROM pawl.work_days WHERE user_id = p_user_id;
    GET DIAGNOSTICS days = ROW_COUNT;
    DELETE FROM pawl.task_users WHERE user_id = p_user_id;
    RETURN days;
END $$;


--
-- Name: grant_api(regrole); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.grant_api(p_role regrole) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA pawl_api TO %s', p_role);
    EXECUTE format('GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA pawl_api TO %s', p_role);
    EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA pawl_api TO %s', p_role);
    -- The views need these. Without USAGE on the schema pawl, the role cannot name them itself.
    EXECUTE format('GRANT SELECT ON pawl.work_days, pawl.work_entries, pawl.task_suggestions TO %s', p_role);
    EXECUTE format('GRANT EXECUTE ON FUNCTION pawl.signed_in_user TO %s', p_role);
END $$;


--
-- Name: workspace_members; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.workspace_members (
    workspace_id uuid NOT NULL,
    user_id text NOT NULL,
    role text DEFAULT 'member'::text NOT NULL
);


--
-- Name: workspaces; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.workspaces (
    id uuid NOT NULL,
    owner_id text NOT NULL,
    limits jsonb DEFAULT '{}'::jsonb NOT NULL
)
WITH (fillfactor='70');


--
-- Name: is_member(text, text); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.is_member(p_owner_id text, p_user_id text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((p_user_id = p_owner_id) OR (EXISTS (SELECT FROM (pawl.workspaces w JOIN pawl.workspace_members m ON ((m.workspace_id = w.id))) WHERE ((w.owner_id = is_member.p_owner_id) AND (m.user_id = is_member.p_user_id)))));


--
-- Name: lock_task_user(text); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.lock_task_user(p_user_id text) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
DECLARE
    latest timestamptz;
BEGIN
    -- An erasure can remove the row while this waits for it.
    LOOP
        SELECT boundary INTO latest FROM pawl.task_users WHERE user_id = p_user_id FOR UPDATE;
        IF FOUND THEN
            RETURN latest;
        END IF;
        INSERT INTO pawl.task_users (user_id) VALUES (p_user_id) ON CONFLICT DO NOTHING;
    END LOOP;
END $$;


--
-- Name: next_billing_day(timestamp with time zone, timestamp with time zone); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.next_billing_day(p_anchor timestamp with time zone, p_at timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE
    RETURN (SELECT (min(candidates.anniversary) AT TIME ZONE 'UTC'::text) AS timezone FROM (SELECT (next_billing_day.p_anchor AT TIME ZONE 'UTC'::text) AS anchor, (next_billing_day.p_at AT TIME ZONE 'UTC'::text) AS at) utc, LATERAL (SELECT ((((EXTRACT(year FROM utc.at) - EXTRACT(year FROM utc.anchor)) * (12)::numeric) + EXTRACT(month FROM utc.at)) - EXTRACT(month FROM utc.anchor)) AS months) gap, LATERAL (VALUES ((utc.anchor + make_interval(months => (gap.months)::integer))), ((utc.anchor + make_interval(months => ((gap.months)::integer + 1))))) candidates(anniversary) WHERE (candidates.anniversary > utc.at));


--
-- Name: perform_task_request(pawl.task_requests, timestamp with time zone); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.perform_task_request(r pawl.task_requests, p_boundary timestamp with time zone) RETURNS pawl.task_requests
    LANGUAGE plpgsql
    AS $$
DECLARE
    -- How far a device's clock may be off.
    skew CONSTANT interval := '5 minutes';
    closed boolean;
    running record;
    received_at timestamptz;
    moment timestamptz;
    new_boundary timestamptz;
BEGIN
    SELECT id, clocked_out_at IS NOT NULL INTO r.day_id, closed
    FROM pawl.work_days WHERE user_id = r.user_id AND day = r.day FOR UPDATE;

    -- Only now, with both locks held, may the clock be read.
    received_at := coalesce(r.stored_at, clock_timestamp());
    moment := coalesce(r.occurred_at, received_at);
    -- The stream's clock and the database's need not agree.
    IF r.occurred_at IS NULL AND p_boundary <= moment + interval '2 seconds' THEN
        moment := greatest(moment, p_boundary);
    END IF;
    -- A device with a fast clock has left the boundary in the future. What the user does meanwhile follows it.
    -- A retried dead letter also finds the boundary ahead of its own time, but because of later events.
    IF p_boundary > received_at AND p_boundary <= received_at + skew AND moment >= received_at - skew THEN
        IF EXISTS (SELECT FROM pawl.task_requests earlier WHERE earlier.user_id = r.user_id AND earlier.code IS NULL
                   AND earlier.stored_at <= received_at AND earlier.occurred_at >= p_boundary) THEN
            moment := greatest(moment, p_boundary);
        END IF;
    END IF;

    r.code := CASE
        WHEN r.type IN ('task.switch', 'task.insert') AND r.task = '' THEN 'TASK_NAME_REQUIRED'
        WHEN r.type NOT IN ('task.switch', 'day.clock_in') AND r.day_id IS NULL THEN 'NO_WORK_DAY'
        WHEN r.type = 'task.switch' AND closed THEN 'DAY_CLOSED'
        WHEN moment < p_boundary THEN 'OUT_OF_ORDER'
        -- Local time sent as UTC, say. It would put the user's next hours of work out of order.
        WHEN moment > received_at + skew THEN 'INVALID_RANGE'
        WHEN r.type IN ('task.insert', 'task.delete')
            AND (r.started_at >= 'epoch' AND r.started_at < r.ended_at AND r.ended_at <= moment) IS NOT TRUE
            THEN 'INVALID_RANGE'
    END;
    IF r.code IS NOT NULL THEN
        r.action := 'rejected';
        RETURN r;
    END IF;

    r.effective_at := moment;
    new_boundary := moment;
    IF r.day_id IS NULL THEN
        INSERT INTO pawl.work_days (user_id, day, clocked_in_at) VALUES (r.user_id, r.day, moment)
        RETURNING id INTO r.day_id;
    END IF;

    CASE r.type
    WHEN 'task.switch' THEN
        SELECT id, day_id, task INTO running FROM pawl.work_entries WHERE user_id = r.user_id AND ended_at IS NULL;
        IF running.day_id = r.day_id AND running.task = r.task THEN
            r.action := 'continued';
            r.entry_id := running.id;
        ELSE
            UPDATE pawl.work_entries SET ended_at = moment WHERE id = running.id;
            r.action := 'started';
            r.entry_id := pawl.add_work_entry(r, moment, NULL);
        END IF;

    WHEN 'day.clock_in' THEN
        -- closed is null for a day that was just created.
        r.action := CASE WHEN NOT closed THEN 'continued' ELSE 'clocked_in' END;
        UPDATE pawl.work_days SET clocked_out_at = NULL WHERE id = r.day_id AND closed;

    WHEN 'day.clock_out' THEN
        IF closed THEN
            r.action := 'continued';
        ELSE
            r.action := 'clocked_out';
            UPDATE pawl.work_entries SET ended_at = moment
            WHERE user_id = r.user_id AND ended_at IS NULL AND day_id = r.day_id
            RETURNING id INTO r.entry_id;
            UPDATE pawl.work_days SET clocked_out_at = moment WHERE id = r.day_id;
        END IF;

    WHEN 'task.insert' THEN
        r.action := 'inserted';
        PERFORM pawl.clear_work_range(r.user_id, r.started_at, r.ended_at);
        r.entry_id := pawl.add_work_entry(r, r.started_at, r.ended_at);
        new_boundary := r.ended_at;

    WHEN 'task.delete' THEN
        r.action := 'deleted';
        new_boundary := pawl.clear_work_range(r.user_id, r.started_at, r.ended_at);
    END CASE;

    -- Written even if it stays the same: a REPEATABLE READ caller whose snapshot
    -- lacks this change then fails to lock the row, and cannot act on old entries.
    IF r.action <> 'continued' THEN
        UPDATE pawl.task_users SET boundary = greatest(boundary, new_boundary) WHERE user_id = r.user_id;
    END IF;
    RETURN r;
END $$;


--
-- Name: refuse_older_writer(); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.refuse_older_writer() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE object_not_in_prerequisite_state
        USING MESSAGE = 'a newer Pawl has upgraded this database, so this instance applies nothing more; replace it';
END $$;


--
-- Name: reset_api_privileges(); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.reset_api_privileges() RETURNS void
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: reset_sandbox(); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.reset_sandbox() RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('pawl.policy', 0));
    IF (SELECT livemode FROM pawl.policy) THEN
        RAISE 'a database in live mode cannot be reset';
    END IF;
    -- In one statement, the order of the tables does not matter to their foreign keys.
    EXECUTE (
        SELECT 'WITH ' || string_agg(format('%I AS (DELETE FROM pawl.%1$I)', tablename), ', ') || ' DELETE FROM pawl.changes WHERE id > 0'
        FROM pg_catalog.pg_tables
        WHERE schemaname = 'pawl' AND tablename <> ALL (
            '{migrations,policy,plans,stripe_accounts,notice_urls,reconciliation,streams,cursors,leases,instances,changes}'::name[]));
    UPDATE pawl.policy SET revision = gen_random_uuid() WHERE singleton;
    PERFORM pawl.set_clock_ahead(0);
END $_$;


--
-- Name: restore_real_time(); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.restore_real_time() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
    PERFORM pawl.set_clock_ahead(0);
    RETURN NULL;
END $$;


--
-- Name: usage_counts; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.usage_counts (
    user_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    used bigint DEFAULT 0 NOT NULL,
    first_used_at timestamp with time zone,
    resets_at timestamp with time zone,
    CONSTRAINT usage_is_never_negative CHECK ((used >= 0))
)
WITH (fillfactor='70');


--
-- Name: running_count(pawl.usage_counts, text, text); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.running_count(c pawl.usage_counts, p_name text, p_subscription_id text) RETURNS pawl.usage_counts
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    reset text := (SELECT resets ->> p_name FROM pawl.policy);
BEGIN
    -- The plans file may have made the window shorter since it began.
    IF c.first_used_at IS NOT NULL AND (c.resets_at IS NULL OR reset = 'day') THEN
        c.resets_at := pawl.usage_window_end(reset, p_subscription_id, c.first_used_at);
    END IF;
    IF c.first_used_at IS NULL OR c.resets_at <= pawl.now() THEN
        c.used := 0;
        c.first_used_at := NULL;
        c.resets_at := pawl.usage_window_end(reset, p_subscription_id, pawl.now());
    END IF;
    RETURN c;
END $$;


--
-- Name: set_clock_ahead(bigint); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.set_clock_ahead(seconds bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    -- The lock keeps the mode as it is until this commits.
    IF seconds <> 0 AND (SELECT livemode FROM pawl.policy FOR SHARE) THEN
        RAISE 'the clock of a database in live mode cannot be moved';
    END IF;
    EXECUTE 'CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE RETURN statement_timestamp()'
        || CASE WHEN seconds <> 0 THEN format(' + %L::interval', seconds || ' seconds') ELSE '' END;
END $$;


--
-- Name: signed_in_user(); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.signed_in_user() RETURNS text
    LANGUAGE sql STABLE
    RETURN NULLIF(((NULLIF(current_setting('request.jwt.claims'::text, true), ''::text))::jsonb ->> 'sub'::text), ''::text);


--
-- Name: trim_task_name(text); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.trim_task_name(p_name text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
DECLARE
    spaces CONSTANT text := E'(?:[\t-\r ]|\xC2\x85|\xC2\xA0|\xE1\x9A\x80|\xE2\x80\x80|\xE2\x80\x81|\xE2\x80\x82'
        '|\xE2\x80\x83|\xE2\x80\x84|\xE2\x80\x85|\xE2\x80\x86|\xE2\x80\x87|\xE2\x80\x88|\xE2\x80\x89|\xE2\x80\x8A'
        '|\xE2\x80\x8B|\xE2\x80\xA8|\xE2\x80\xA9|\xE2\x80\xAF|\xE2\x81\x9F|\xE3\x80\x80|\xEF\xBB\xBF)+';
BEGIN
    RETURN regexp_replace(coalesce(p_name, ''), '^' || spaces || '|' || spaces || '$', '', 'g');
END $_$;


--
-- Name: usage_by_name(text); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.usage_by_name(p_user_id text) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    e pawl.entitlements := pawl.entitlement(p_user_id);
BEGIN
    RETURN (
        SELECT coalesce(json_object_agg(n.name, pawl.usage_figures(c.used < cap, c.used, cap, c.resets_at)), '{}')
        FROM pawl.limit_names n
        LEFT JOIN pawl.usage_counts stored ON stored.user_id = p_user_id AND stored.name = n.name
        CROSS JOIN pawl.running_count(stored, n.name, e.subscription_id) c
        CROSS JOIN pawl.whole_limit(e.limits, n.name) cap
        WHERE n.name <> 'seats');
END $$;


--
-- Name: usage_figures(boolean, bigint, bigint, timestamp with time zone); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.usage_figures(allowed boolean, used bigint, "limit" bigint, resets_at timestamp with time zone) RETURNS pawl.usage
    LANGUAGE sql IMMUTABLE
    RETURN ROW(allowed, used, "limit", GREATEST(("limit" - used), (0)::bigint), resets_at)::pawl.usage;


--
-- Name: usage_window_end(text, text, timestamp with time zone); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.usage_window_end(p_reset text, p_subscription_id text, p_at timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    anchor timestamptz;
BEGIN
    IF p_reset = 'day' THEN
        RETURN date_trunc('day', p_at, 'UTC') + interval '24 hours';
    ELSIF p_reset IS NULL THEN
        RETURN NULL;
    END IF;
    -- Where Stripe's own anchor is not known, the period's end shows the billing day,
    -- unless the plan renews within a month, or a short month has pulled that end forward.
    SELECT CASE
        WHEN s.billing_anchor IS NOT NULL THEN s.billing_anchor
        WHEN s.price_interval IN ('day', 'week') THEN s.period_start
        WHEN extract(day FROM (s.period_end AT TIME ZONE 'UTC') + interval '1 day') = 1
         AND extract(day FROM s.period_start AT TIME ZONE 'UTC') > extract(day FROM s.period_end AT TIME ZONE 'UTC') THEN s.period_start
        ELSE s.period_end END
    INTO anchor FROM pawl.subscriptions s WHERE s.id = p_subscription_id AND s.access_until > pawl.now();
    RETURN pawl.next_billing_day(coalesce(anchor, 'epoch'), p_at);
END $$;


--
-- Name: whole_limit(jsonb, text); Type: FUNCTION; Schema: pawl; Owner: -
--

CREATE FUNCTION pawl.whole_limit(p_limits jsonb, p_name text) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    IF p_limits ? p_name THEN
        RETURN least(greatest(floor((p_limits ->> p_name)::numeric), 0), 9007199254740991);
    END IF;
    RETURN (SELECT 0 FROM pawl.limit_names WHERE name = p_name);
END $$;


--
-- Name: clock_in(date, text); Type: FUNCTION; Schema: pawl_api; Owner: -
--

CREATE FUNCTION pawl_api.clock_in(p_day date, p_request_id text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO ''
    RETURN pawl.call_task_operation('day.clock_in'::text, p_request_id, p_day => p_day);


--
-- Name: clock_out(uuid, text); Type: FUNCTION; Schema: pawl_api; Owner: -
--

CREATE FUNCTION pawl_api.clock_out(p_day_id uuid, p_request_id text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO ''
    RETURN pawl.call_task_operation('day.clock_out'::text, p_request_id, p_day_id);


--
-- Name: delete_task(uuid, timestamp with time zone, timestamp with time zone, text); Type: FUNCTION; Schema: pawl_api; Owner: -
--

CREATE FUNCTION pawl_api.delete_task(p_day_id uuid, p_started_at timestamp with time zone, p_ended_at timestamp with time zone, p_request_id text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO ''
    RETURN pawl.call_task_operation('task.delete'::text, p_request_id, p_day_id, p_started_at => p_started_at, p_ended_at => p_ended_at);


--
-- Name: has_feature(text); Type: FUNCTION; Schema: pawl_api; Owner: -
--

CREATE FUNCTION pawl_api.has_feature(p_feature text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO ''
    AS $$
DECLARE
    signed_in text := pawl.signed_in_user();
BEGIN
    RETURN signed_in IS NOT NULL AND coalesce(p_feature = ANY ((pawl.entitlement(signed_in)).features), false);
END $$;


--
-- Name: has_feature(text, text); Type: FUNCTION; Schema: pawl_api; Owner: -
--

CREATE FUNCTION pawl_api.has_feature(feature text, owner_id text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO ''
    AS $$
BEGIN
    IF pawl.is_member(owner_id, pawl.signed_in_user()) THEN
        RETURN coalesce(feature = ANY ((pawl.entitlement(owner_id)).features), false);
    END IF;
    RETURN false;
END $$;


--
-- Name: insert_task(uuid, text, timestamp with time zone, timestamp with time zone, text); Type: FUNCTION; Schema: pawl_api; Owner: -
--

CREATE FUNCTION pawl_api.insert_task(p_day_id uuid, p_name text, p_started_at timestamp with time zone, p_ended_at timestamp with time zone, p_request_id text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO ''
    RETURN pawl.call_task_operation('task.insert'::text, p_request_id, p_day_id, p_name => p_name, p_started_at => p_started_at, p_ended_at => p_ended_at);


--
-- Name: my_entitlement(); Type: FUNCTION; Schema: pawl_api; Owner: -
--

CREATE FUNCTION pawl_api.my_entitlement() RETURNS pawl.entitlements
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO ''
    RETURN CASE WHEN (pawl.signed_in_user() IS NOT NULL) THEN pawl.entitlement(pawl.signed_in_user()) ELSE NULL::pawl.entitlements END;


--
-- Name: switch_task(uuid, text, text); Type: FUNCTION; Schema: pawl_api; Owner: -
--

CREATE FUNCTION pawl_api.switch_task(p_day_id uuid, p_name text, p_request_id text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO ''
    RETURN pawl.call_task_operation('task.switch'::text, p_request_id, p_day_id, p_name => p_name);


--
-- Name: accounts; Type: VIEW; Schema: app; Owner: -
--

CREATE VIEW app.accounts AS
 SELECT entitlements.user_id,
    entitlements.has_access,
    entitlements.access_until,
    entitlements.reason,
    entitlements.version,
    entitlements.plan,
    entitlements.features,
    entitlements.limits,
    entitlements.subscribed_plan,
    entitlements.subscription_id,
    entitlements.customer_id,
    entitlements.status,
    entitlements.price_id,
    entitlements."interval",
    entitlements.quantity,
    entitlements.current_period_start,
    entitlements.current_period_end,
    entitlements.trial_end,
    entitlements.cancel_at,
    entitlements.pause_collection,
    entitlements.add_ons
   FROM pawl.entitlements;


--
-- Name: projects; Type: TABLE; Schema: app; Owner: -
--

CREATE TABLE app.projects (
    name text NOT NULL,
    workspace_id uuid NOT NULL,
    owner_id text NOT NULL
);


--
-- Name: actions; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.actions (
    id bigint NOT NULL,
    request text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    acted_at timestamp with time zone DEFAULT pawl.now() NOT NULL,
    via text NOT NULL,
    actor text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    former_user_id text NOT NULL COLLATE pg_catalog."C",
    summary text NOT NULL,
    note text NOT NULL,
    outcome text DEFAULT 'started'::text NOT NULL,
    result text DEFAULT ''::text NOT NULL,
    CONSTRAINT actions_outcome_check CHECK ((outcome = ANY (ARRAY['started'::text, 'done'::text, 'failed'::text])))
);


--
-- Name: actions_id_seq; Type: SEQUENCE; Schema: pawl; Owner: -
--

ALTER TABLE pawl.actions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pawl.actions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: changes; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.changes (
    id bigint NOT NULL,
    recorded_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    source text NOT NULL,
    causes json NOT NULL,
    before json NOT NULL,
    after json NOT NULL
);


--
-- Name: changes_id_seq; Type: SEQUENCE; Schema: pawl; Owner: -
--

ALTER TABLE pawl.changes ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME pawl.changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: checkout_sessions; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.checkout_sessions (
    id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    state text DEFAULT 'creating'::text NOT NULL,
    plan text NOT NULL,
    purchase text NOT NULL,
    idempotency_key uuid DEFAULT gen_random_uuid() NOT NULL,
    params text NOT NULL,
    session_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    url text DEFAULT ''::text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    customer_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    subscription_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    one_time boolean DEFAULT false NOT NULL,
    trial_dropped boolean DEFAULT false NOT NULL,
    CONSTRAINT checkout_sessions_state_known CHECK ((state = ANY (ARRAY['creating'::text, 'open'::text, 'complete'::text, 'expired'::text, 'abandoned'::text]))),
    CONSTRAINT open_session_has_a_url CHECK (((state <> 'open'::text) OR ((session_id <> ''::text) AND (url <> ''::text))))
);


--
-- Name: checkout_sessions_id_seq; Type: SEQUENCE; Schema: pawl; Owner: -
--

ALTER TABLE pawl.checkout_sessions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pawl.checkout_sessions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: checkouts; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.checkouts (
    id text NOT NULL COLLATE pg_catalog."C",
    state text DEFAULT ''::text NOT NULL,
    facts json DEFAULT '{}'::json NOT NULL
)
WITH (fillfactor='85');


--
-- Name: contacts; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.contacts (
    subject text NOT NULL COLLATE pg_catalog."C",
    field text NOT NULL,
    value text NOT NULL COLLATE pg_catalog."C",
    seen_at bigint NOT NULL,
    precedence integer NOT NULL,
    term text NOT NULL COLLATE pg_catalog."C",
    last_term text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT contacts_field_check CHECK ((field = ANY (ARRAY['email'::text, 'name'::text])))
)
WITH (fillfactor='85');


--
-- Name: cursors; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.cursors (
    stream_id text NOT NULL,
    partition integer NOT NULL,
    sequence bigint DEFAULT 0 NOT NULL,
    stamp bigint DEFAULT 0 NOT NULL,
    consumed bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='10');


--
-- Name: customers; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.customers (
    id text NOT NULL COLLATE pg_catalog."C",
    user_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    deleted boolean DEFAULT false NOT NULL,
    facts json DEFAULT '{}'::json NOT NULL
)
WITH (fillfactor='85');


--
-- Name: dead_letters; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.dead_letters (
    id bigint NOT NULL,
    stream text NOT NULL,
    key bytea NOT NULL,
    event_id text NOT NULL,
    body bytea NOT NULL,
    digest bytea NOT NULL,
    cause text NOT NULL,
    attempts integer DEFAULT 1 NOT NULL,
    stored_at timestamp with time zone NOT NULL,
    failed_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: dead_letters_id_seq; Type: SEQUENCE; Schema: pawl; Owner: -
--

ALTER TABLE pawl.dead_letters ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pawl.dead_letters_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: erasures; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.erasures (
    id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    requested_at timestamp with time zone DEFAULT now() NOT NULL,
    leased_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    obstacle text DEFAULT ''::text NOT NULL,
    removed json DEFAULT '{}'::json NOT NULL
);


--
-- Name: erasures_id_seq; Type: SEQUENCE; Schema: pawl; Owner: -
--

ALTER TABLE pawl.erasures ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pawl.erasures_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: failing_jobs; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.failing_jobs (
    instance text NOT NULL,
    job text NOT NULL,
    cause text NOT NULL,
    since timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);


--
-- Name: fetches; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.fetches (
    subject text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL,
    object_kind text NOT NULL,
    object_id text NOT NULL,
    reason text NOT NULL,
    event_id text NOT NULL,
    due_at timestamp with time zone NOT NULL,
    attempts integer DEFAULT 0 NOT NULL
);


--
-- Name: findings; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.findings (
    subject text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    scope text NOT NULL,
    user_id text NOT NULL,
    subscription_id text NOT NULL,
    detail text NOT NULL,
    opened_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: subscriptions; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.subscriptions (
    id text NOT NULL COLLATE pg_catalog."C",
    facts json DEFAULT '{}'::json NOT NULL,
    user_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    customer_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    status text DEFAULT ''::text NOT NULL,
    event_id text DEFAULT ''::text NOT NULL,
    access_until timestamp with time zone,
    reason text DEFAULT 'none'::text NOT NULL,
    protected_until timestamp with time zone,
    revoked_at timestamp with time zone,
    live boolean DEFAULT false NOT NULL,
    since timestamp with time zone,
    renewed_at timestamp with time zone,
    plan text DEFAULT ''::text NOT NULL,
    price_id text DEFAULT ''::text NOT NULL,
    price_interval text DEFAULT ''::text NOT NULL,
    quantity bigint DEFAULT 0 NOT NULL,
    period_start timestamp with time zone,
    period_end timestamp with time zone,
    trial_end timestamp with time zone,
    cancel_at timestamp with time zone,
    pause_behavior text DEFAULT ''::text NOT NULL,
    kind text DEFAULT 'plan'::text NOT NULL,
    grants json DEFAULT '[]'::json,
    zero_quantity boolean DEFAULT false NOT NULL,
    billing_anchor timestamp with time zone,
    CONSTRAINT protected_deadline_is_never_shortened CHECK (((protected_until IS NULL) OR ((access_until IS NOT NULL) AND (access_until >= LEAST(protected_until, revoked_at)))))
)
WITH (fillfactor='70');


--
-- Name: grants; Type: VIEW; Schema: pawl; Owner: -
--

CREATE VIEW pawl.grants AS
 SELECT held.user_id,
    g.source,
    g.source_id,
    NULLIF(g.plan, ''::text) AS plan,
    COALESCE(g.add_on, false) AS add_on,
    g.quantity,
    to_timestamp((g."from")::double precision) AS starts_at,
    to_timestamp((g.access_until)::double precision) AS until,
    g.reason,
    ((to_timestamp((COALESCE(g."from", (0)::bigint))::double precision) <= pawl.now()) AND (pawl.now() < to_timestamp((g.access_until)::double precision))) AS running,
    g.note
   FROM ( SELECT s.user_id,
            s.grants
           FROM pawl.subscriptions s
          WHERE (s.user_id <> ''::text)
        UNION ALL
         SELECT u.id,
            u.grants
           FROM pawl.users u) held,
    LATERAL json_to_recordset(held.grants) g(source text, source_id text, plan text, add_on boolean, quantity bigint, "from" bigint, access_until bigint, reason text, note text);


--
-- Name: held_events; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.held_events (
    id bigint NOT NULL,
    stream text NOT NULL,
    partition integer NOT NULL,
    key bytea NOT NULL,
    body bytea NOT NULL,
    stored_at timestamp with time zone NOT NULL,
    cause text NOT NULL,
    held_at timestamp with time zone DEFAULT now() NOT NULL,
    tried_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: held_events_id_seq; Type: SEQUENCE; Schema: pawl; Owner: -
--

ALTER TABLE pawl.held_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pawl.held_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: held_rows; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.held_rows (
    kind text NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    cause text NOT NULL,
    held_at timestamp with time zone DEFAULT now() NOT NULL,
    tried_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: import_position; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.import_position (
    singleton boolean DEFAULT true NOT NULL,
    listing text NOT NULL,
    after_id text NOT NULL,
    CONSTRAINT import_position_has_one_row CHECK (singleton)
);


--
-- Name: instances; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.instances (
    stream_id text NOT NULL,
    id text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    counts boolean DEFAULT false NOT NULL,
    wake_url text DEFAULT ''::text NOT NULL
);


--
-- Name: invoices; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.invoices (
    id text NOT NULL COLLATE pg_catalog."C",
    subscription_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    facts json DEFAULT '{}'::json NOT NULL
)
WITH (fillfactor='85');


--
-- Name: item_changes; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.item_changes (
    subscription_id text NOT NULL COLLATE pg_catalog."C",
    request text NOT NULL,
    idempotency_key uuid DEFAULT gen_random_uuid() NOT NULL,
    params text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: leases; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.leases (
    stream_id text NOT NULL,
    partition integer NOT NULL,
    owner text DEFAULT ''::text NOT NULL,
    expires_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL
);


--
-- Name: plans; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.plans (
    name text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    prices text[] NOT NULL,
    features text[] NOT NULL,
    limits jsonb NOT NULL,
    add_on boolean DEFAULT false NOT NULL,
    per_unit jsonb DEFAULT '{}'::jsonb NOT NULL,
    one_time_seconds bigint DEFAULT 0 NOT NULL,
    title text DEFAULT ''::text NOT NULL,
    trial_days integer DEFAULT 0 NOT NULL
);


--
-- Name: limit_names; Type: VIEW; Schema: pawl; Owner: -
--

CREATE VIEW pawl.limit_names AS
 SELECT DISTINCT jsonb_object_keys((plans.limits || plans.per_unit)) AS name
   FROM pawl.plans;


--
-- Name: lookup_keys; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.lookup_keys (
    price_id text NOT NULL COLLATE pg_catalog."C",
    lookup_key text NOT NULL COLLATE pg_catalog."C",
    seen_at bigint NOT NULL
)
WITH (fillfactor='50');


--
-- Name: losses; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.losses (
    stream text NOT NULL,
    kind text NOT NULL,
    since timestamp with time zone NOT NULL,
    until timestamp with time zone NOT NULL,
    occurrences bigint NOT NULL,
    detail text NOT NULL,
    catch_up_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: migrations; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);


--
-- Name: migrations_id_seq; Type: SEQUENCE; Schema: pawl; Owner: -
--

ALTER TABLE pawl.migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME pawl.migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: notice_marks; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.notice_marks (
    user_id text NOT NULL COLLATE pg_catalog."C",
    mark text NOT NULL COLLATE pg_catalog."C",
    stored_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: notice_queues; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.notice_queues (
    url text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    claim text DEFAULT ''::text NOT NULL,
    failing boolean DEFAULT false NOT NULL
);


--
-- Name: notice_urls; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.notice_urls (
    url text NOT NULL COLLATE pg_catalog."C",
    paused_at timestamp with time zone
);


--
-- Name: notices; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.notices (
    id text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    occurred_at timestamp with time zone DEFAULT pawl.now() NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    state text DEFAULT 'waiting'::text NOT NULL,
    place bigint GENERATED ALWAYS AS (
CASE
    WHEN (state = 'waiting'::text) THEN number
    ELSE NULL::bigint
END) STORED,
    attempts integer DEFAULT 0 NOT NULL,
    attempted_at timestamp with time zone,
    last_error text DEFAULT ''::text NOT NULL,
    data json NOT NULL,
    CONSTRAINT notices_state_known CHECK ((state = ANY (ARRAY['waiting'::text, 'delivered'::text, 'given_up'::text])))
);


--
-- Name: notices_number_seq; Type: SEQUENCE; Schema: pawl; Owner: -
--

ALTER TABLE pawl.notices ALTER COLUMN number ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME pawl.notices_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: payments; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.payments (
    id text NOT NULL COLLATE pg_catalog."C",
    facts json DEFAULT '{}'::json NOT NULL
)
WITH (fillfactor='85');


--
-- Name: policy; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.policy (
    singleton boolean DEFAULT true NOT NULL,
    revision uuid DEFAULT gen_random_uuid() NOT NULL,
    livemode boolean NOT NULL,
    leeway_seconds bigint NOT NULL,
    grace_seconds bigint NOT NULL,
    keep_on_refund boolean NOT NULL,
    user_keys text[] NOT NULL,
    default_plan text,
    ignore_other_prices boolean DEFAULT false NOT NULL,
    resets jsonb DEFAULT '{}'::jsonb NOT NULL,
    default_phase jsonb NOT NULL,
    notify boolean DEFAULT false NOT NULL,
    CONSTRAINT policy_has_one_row CHECK (singleton)
);


--
-- Name: purchases; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.purchases (
    id text NOT NULL COLLATE pg_catalog."C",
    facts json DEFAULT '{}'::json NOT NULL,
    user_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    customer_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='85');


--
-- Name: recomputation; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.recomputation (
    singleton boolean DEFAULT true NOT NULL,
    stage integer DEFAULT 0 NOT NULL,
    after_id text DEFAULT ''::text NOT NULL,
    source text DEFAULT 'policy'::text NOT NULL,
    reread_after text,
    CONSTRAINT recomputation_has_one_row CHECK (singleton)
);


--
-- Name: reconciliation; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.reconciliation (
    singleton boolean DEFAULT true NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    failed boolean DEFAULT false NOT NULL,
    succeeded_at timestamp with time zone,
    running_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    CONSTRAINT reconciliation_has_one_row CHECK (singleton)
);


--
-- Name: sandbox; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.sandbox (
    singleton boolean DEFAULT true NOT NULL,
    state bytea NOT NULL,
    delivered text NOT NULL,
    port integer NOT NULL,
    CONSTRAINT sandbox_has_one_row CHECK (singleton)
);


--
-- Name: streams; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.streams (
    id text NOT NULL,
    kind text NOT NULL,
    embedded boolean NOT NULL,
    registered_at timestamp with time zone DEFAULT now() NOT NULL,
    replaced boolean DEFAULT false NOT NULL,
    audited_sequence bigint DEFAULT 0,
    audited_count bigint DEFAULT 0 NOT NULL,
    audited_stamp bigint DEFAULT 0 NOT NULL
);


--
-- Name: stripe_accounts; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.stripe_accounts (
    livemode boolean NOT NULL,
    id text NOT NULL,
    chosen boolean NOT NULL
);


--
-- Name: stripe_events; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.stripe_events (
    id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    about text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    outcome text NOT NULL,
    detail text NOT NULL,
    created_at timestamp with time zone,
    received_at timestamp with time zone NOT NULL,
    consumed_at timestamp with time zone DEFAULT now() NOT NULL,
    payload bytea,
    CONSTRAINT stripe_events_outcome_known CHECK ((outcome = ANY (ARRAY['applied'::text, 'stale'::text, 'ignored'::text, 'dead'::text])))
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY pawl.stripe_events ALTER COLUMN payload SET STORAGE EXTERNAL;


--
-- Name: task_subject_tokens; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.task_subject_tokens (
    user_id text NOT NULL COLLATE pg_catalog."C",
    token bytea NOT NULL
);


--
-- Name: task_suggestions; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.task_suggestions (
    user_id text NOT NULL COLLATE pg_catalog."C",
    task text NOT NULL,
    uses bigint NOT NULL,
    last_used_at timestamp with time zone NOT NULL
)
WITH (fillfactor='70');


--
-- Name: task_users; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.task_users (
    user_id text NOT NULL COLLATE pg_catalog."C",
    boundary timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    CONSTRAINT task_users_id_length CHECK (((octet_length(user_id) >= 1) AND (octet_length(user_id) <= 255)))
)
WITH (fillfactor='50');


--
-- Name: usage_requests; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.usage_requests (
    user_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    used bigint NOT NULL,
    "limit" bigint NOT NULL,
    resets_at timestamp with time zone,
    recorded_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL
);


--
-- Name: work_days; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.work_days (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    day date NOT NULL,
    clocked_in_at timestamp with time zone NOT NULL,
    clocked_out_at timestamp with time zone,
    CONSTRAINT work_days_close_after_opening CHECK ((clocked_out_at >= clocked_in_at))
);


--
-- Name: work_entries; Type: TABLE; Schema: pawl; Owner: -
--

CREATE TABLE pawl.work_entries (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    day_id uuid NOT NULL,
    ordinal bigint NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    duration_sec bigint GENERATED ALWAYS AS (floor(EXTRACT(epoch FROM (ended_at - started_at)))) STORED,
    user_id text NOT NULL COLLATE pg_catalog."C",
    task text NOT NULL,
    CONSTRAINT work_entries_end_after_starting CHECK ((ended_at >= started_at)),
    CONSTRAINT work_entries_named CHECK ((task <> ''::text))
);


--
-- Name: work_entries_ordinal_seq; Type: SEQUENCE; Schema: pawl; Owner: -
--

ALTER TABLE pawl.work_entries ALTER COLUMN ordinal ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pawl.work_entries_ordinal_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: task_suggestions; Type: VIEW; Schema: pawl_api; Owner: -
--

CREATE VIEW pawl_api.task_suggestions WITH (security_invoker='true') AS
 SELECT task_suggestions.user_id,
    task_suggestions.task,
    task_suggestions.uses,
    task_suggestions.last_used_at
   FROM pawl.task_suggestions;


--
-- Name: work_days; Type: VIEW; Schema: pawl_api; Owner: -
--

CREATE VIEW pawl_api.work_days WITH (security_invoker='true') AS
 SELECT work_days.id,
    work_days.user_id,
    work_days.day,
    work_days.clocked_in_at,
    work_days.clocked_out_at
   FROM pawl.work_days;


--
-- Name: work_entries; Type: VIEW; Schema: pawl_api; Owner: -
--

CREATE VIEW pawl_api.work_entries WITH (security_invoker='true') AS
 SELECT work_entries.id,
    work_entries.user_id,
    work_entries.day_id,
    work_entries.task,
    work_entries.started_at,
    work_entries.ended_at,
    work_entries.duration_sec
   FROM pawl.work_entries;


--
-- Data for Name: projects; Type: TABLE DATA; Schema: app; Owner: -
--

COPY app.projects (name, workspace_id, owner_id) FROM stdin;
project of steady	e5ab33d4-efa1-8fae-8206-37b1d5d90b97	steady
project of canceled	1dcf5c9e-091d-83ab-81d7-4b40fd60c8b3	canceled
\.


--
-- Data for Name: actions; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.actions (id, request, "position", acted_at, via, actor, kind, subject, user_id, former_user_id, summary, note, outcome, result) FROM stdin;
1	BIUFYAK5MGPAFNWU7JLGZJ2E6I	1	2026-12-31 08:46:37.001302+00	api	API token	protect	sub_protected	protected		Protect sub_protected for 90 days from 2090-01-01T00:00:00Z		done	
2	FKYVW7PGFMYKUVVSPGM7MT3D7D	1	2026-12-31 08:46:37.29103+00	api	API token	link	cus_linked	linked		Link cus_linked to linked		done	
3	AEWZLGFFTSPES3IFFGKDKZ77OR	1	2026-12-31 08:46:37.352602+00	api	API token	grant	granted	granted		Grant pro as "gift" until 2090-06-01T00:00:00Z		done	
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.changes (id, recorded_at, user_id, version, source, causes, before, after) FROM stdin;
13	2026-12-31 08:46:33.562648+00		0		[]	null	null
14	2026-12-31 08:46:35.426647+00	steady	1	webhook	["evt_steady_1"]	{"user_id":"steady","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"steady","has_access":true,"access_until":"2090-01-08T00:00:00Z","reason":"payment","version":1,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":"sub_steady","customer_id":"cus_steady","status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}
15	2026-12-31 08:46:35.471372+00	steady	2	webhook	["evt_steady_2"]	{"user_id":"steady","has_access":true,"access_until":"2090-01-08T00:00:00Z","reason":"payment","version":1,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":"sub_steady","customer_id":"cus_steady","status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"steady","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":2,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_steady","customer_id":"cus_steady","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
16	2026-12-31 08:46:35.844177+00	trial	1	webhook	["evt_trial_1"]	{"user_id":"trial","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"trial","has_access":true,"access_until":"2090-01-16T00:00:00Z","reason":"trial","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_trial","customer_id":"cus_trial","status":"trialing","price_id":"price_pro","interval":"month","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2090-01-15T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
17	2026-12-31 08:46:35.915734+00	past-due	1	webhook	["evt_past-due_1"]	{"user_id":"past-due","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"past-due","has_access":true,"access_until":"2090-02-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_past-due","customer_id":"cus_past-due","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2090-02-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
18	2026-12-31 08:46:36.114096+00	past-due	2	webhook	["evt_past-due_4"]	{"user_id":"past-due","has_access":true,"access_until":"2090-02-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_past-due","customer_id":"cus_past-due","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2090-02-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"past-due","has_access":true,"access_until":"2090-02-08T00:00:00Z","reason":"grace","version":2,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_past-due","customer_id":"cus_past-due","status":"past_due","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-02-01T00:00:00Z","current_period_end":"2090-03-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
19	2026-12-31 08:46:36.196952+00	past-due	3	webhook	["evt_past-due_5"]	{"user_id":"past-due","has_access":true,"access_until":"2090-02-08T00:00:00Z","reason":"grace","version":2,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_past-due","customer_id":"cus_past-due","status":"past_due","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-02-01T00:00:00Z","current_period_end":"2090-03-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"past-due","has_access":true,"access_until":"2090-02-05T00:00:00Z","reason":"grace","version":3,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_past-due","customer_id":"cus_past-due","status":"past_due","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-02-01T00:00:00Z","current_period_end":"2090-03-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
20	2026-12-31 08:46:36.26426+00	refunded	1	webhook	["evt_refunded_1"]	{"user_id":"refunded","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"refunded","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_refunded","customer_id":"cus_refunded","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
30	2026-12-31 08:46:37.79369+00	second-subscription	2	webhook	["evt_second-subscription_4"]	{"user_id":"second-subscription","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_second-subscription","customer_id":"cus_second-subscription","status":"active","price_id":"price_basic","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"second-subscription","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":2,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_second-subscription","customer_id":"cus_second-subscription","status":"active","price_id":"price_basic","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
31	2026-12-31 08:46:37.850069+00	failed-debit	1	webhook	["evt_failed-debit_1"]	{"user_id":"failed-debit","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"failed-debit","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_failed-debit","customer_id":"cus_failed-debit","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
21	2026-12-31 08:46:36.518572+00	refunded	2	webhook	["evt_refunded_4"]	{"user_id":"refunded","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_refunded","customer_id":"cus_refunded","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"refunded","has_access":true,"access_until":"2090-01-04T00:00:00Z","reason":"revoked","version":2,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_refunded","customer_id":"cus_refunded","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
22	2026-12-31 08:46:36.586719+00	canceled	1	webhook	["evt_canceled_1"]	{"user_id":"canceled","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"canceled","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_canceled","customer_id":"cus_canceled","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
23	2026-12-31 08:46:36.758515+00	canceled	2	webhook	["evt_canceled_4"]	{"user_id":"canceled","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_canceled","customer_id":"cus_canceled","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"canceled","has_access":false,"access_until":"2020-01-01T00:00:00Z","reason":"ended","version":2,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_canceled","customer_id":"cus_canceled","status":"canceled","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
24	2026-12-31 08:46:36.833151+00	protected	1	webhook	["evt_protected_1"]	{"user_id":"protected","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"protected","has_access":true,"access_until":"2090-02-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_protected","customer_id":"cus_protected","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2090-02-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
25	2026-12-31 08:46:37.04419+00	protected	2	protection	["protection"]	{"user_id":"protected","has_access":true,"access_until":"2090-02-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_protected","customer_id":"cus_protected","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2090-02-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"protected","has_access":true,"access_until":"2090-04-01T00:00:00Z","reason":"protected","version":2,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_protected","customer_id":"cus_protected","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2090-02-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
26	2026-12-31 08:46:37.323972+00	linked	1	link	["link"]	{"user_id":"linked","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"linked","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_linked","customer_id":"cus_linked","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
27	2026-12-31 08:46:37.370895+00	granted	1	grant	["grant"]	{"user_id":"granted","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"granted","has_access":true,"access_until":"2090-06-01T00:00:00Z","reason":"granted","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}
28	2026-12-31 08:46:37.501613+00	renews-later	1	webhook	["evt_renews-later_1"]	{"user_id":"renews-later","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"renews-later","has_access":true,"access_until":"2090-02-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_renews-later","customer_id":"cus_renews-later","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2090-02-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
29	2026-12-31 08:46:37.650926+00	second-subscription	1	webhook	["evt_second-subscription_1"]	{"user_id":"second-subscription","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"second-subscription","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_second-subscription","customer_id":"cus_second-subscription","status":"active","price_id":"price_basic","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
32	2026-12-31 08:46:37.947237+00	failed-debit	2	webhook	["evt_failed-debit_3"]	{"user_id":"failed-debit","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_failed-debit","customer_id":"cus_failed-debit","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"failed-debit","has_access":true,"access_until":"2090-01-12T00:00:00Z","reason":"grace","version":2,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_failed-debit","customer_id":"cus_failed-debit","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
33	2026-12-31 08:46:37.991995+00	refunded-add-on	1	webhook	["evt_refunded-add-on_1"]	{"user_id":"refunded-add-on","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"refunded-add-on","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_refunded-add-on","customer_id":"cus_refunded-add-on","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
34	2026-12-31 08:46:38.366905+00	declined-upgrade	1	webhook	["evt_declined-upgrade_1"]	{"user_id":"declined-upgrade","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"declined-upgrade","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_declined-upgrade","customer_id":"cus_declined-upgrade","status":"active","price_id":"price_basic","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
40	2026-12-31 08:46:39.321807+00	charged-back-upgrade	2	webhook	["evt_charged-back-upgrade_4"]	{"user_id":"charged-back-upgrade","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_charged-back-upgrade","customer_id":"cus_charged-back-upgrade","status":"active","price_id":"price_basic","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"charged-back-upgrade","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":2,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_charged-back-upgrade","customer_id":"cus_charged-back-upgrade","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
41	2026-12-31 08:46:39.55209+00	refunded-last-month	1	webhook	["evt_refunded-last-month_1"]	{"user_id":"refunded-last-month","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"refunded-last-month","has_access":true,"access_until":"2090-02-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_refunded-last-month","customer_id":"cus_refunded-last-month","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2090-02-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
42	2026-12-31 08:46:39.775639+00	refunded-last-month	2	webhook	["evt_refunded-last-month_4"]	{"user_id":"refunded-last-month","has_access":true,"access_until":"2090-02-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_refunded-last-month","customer_id":"cus_refunded-last-month","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2090-02-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"refunded-last-month","has_access":true,"access_until":"2090-03-02T00:00:00Z","reason":"active","version":2,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_refunded-last-month","customer_id":"cus_refunded-last-month","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-02-01T00:00:00Z","current_period_end":"2090-03-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
35	2026-12-31 08:46:38.614236+00	declined-upgrade	2	webhook	["evt_declined-upgrade_4"]	{"user_id":"declined-upgrade","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_declined-upgrade","customer_id":"cus_declined-upgrade","status":"active","price_id":"price_basic","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"declined-upgrade","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"grace","version":2,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_declined-upgrade","customer_id":"cus_declined-upgrade","status":"past_due","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
36	2026-12-31 08:46:38.761591+00	unpaid-year	1	webhook	["evt_unpaid-year_1"]	{"user_id":"unpaid-year","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"unpaid-year","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_unpaid-year","customer_id":"cus_unpaid-year","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
37	2026-12-31 08:46:38.922738+00	unpaid-year	2	webhook	["evt_unpaid-year_4"]	{"user_id":"unpaid-year","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_unpaid-year","customer_id":"cus_unpaid-year","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"unpaid-year","has_access":true,"access_until":"2091-01-08T00:00:00Z","reason":"grace","version":2,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_unpaid-year","customer_id":"cus_unpaid-year","status":"past_due","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2091-01-01T00:00:00Z","current_period_end":"2092-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
38	2026-12-31 08:46:39.027483+00	unpaid-year	3	webhook	["evt_unpaid-year_6"]	{"user_id":"unpaid-year","has_access":true,"access_until":"2091-01-08T00:00:00Z","reason":"grace","version":2,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_unpaid-year","customer_id":"cus_unpaid-year","status":"past_due","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2091-01-01T00:00:00Z","current_period_end":"2092-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"unpaid-year","has_access":true,"access_until":"2092-01-02T00:00:00Z","reason":"active","version":3,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_unpaid-year","customer_id":"cus_unpaid-year","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2091-01-01T00:00:00Z","current_period_end":"2092-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
39	2026-12-31 08:46:39.193215+00	charged-back-upgrade	1	webhook	["evt_charged-back-upgrade_1"]	{"user_id":"charged-back-upgrade","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"charged-back-upgrade","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_charged-back-upgrade","customer_id":"cus_charged-back-upgrade","status":"active","price_id":"price_basic","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
43	2026-12-31 08:46:39.816273+00	refunded-last-month	3	webhook	["evt_refunded-last-month_5"]	{"user_id":"refunded-last-month","has_access":true,"access_until":"2090-03-02T00:00:00Z","reason":"active","version":2,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_refunded-last-month","customer_id":"cus_refunded-last-month","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-02-01T00:00:00Z","current_period_end":"2090-03-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"refunded-last-month","has_access":true,"access_until":"2090-02-01T00:00:00Z","reason":"revoked","version":3,"plan":"basic","features":[],"limits":{"monthly":1000},"add_ons":[],"subscribed_plan":"basic","subscription_id":"sub_refunded-last-month","customer_id":"cus_refunded-last-month","status":"active","price_id":"price_basic","interval":"month","quantity":1,"current_period_start":"2090-02-01T00:00:00Z","current_period_end":"2090-03-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
44	2026-12-31 08:46:39.850798+00	credit-note	1	webhook	["evt_credit-note_1"]	{"user_id":"credit-note","has_access":false,"access_until":null,"reason":"none","version":0,"plan":"free","features":[],"limits":{"monthly":50},"add_ons":[],"subscribed_plan":null,"subscription_id":null,"customer_id":null,"status":null,"price_id":null,"interval":null,"quantity":null,"current_period_start":null,"current_period_end":null,"trial_end":null,"cancel_at":null,"pause_collection":null}	{"user_id":"credit-note","has_access":true,"access_until":"2091-01-02T00:00:00Z","reason":"active","version":1,"plan":"pro","features":["export"],"limits":{"monthly":10000},"add_ons":[],"subscribed_plan":"pro","subscription_id":"sub_credit-note","customer_id":"cus_credit-note","status":"active","price_id":"price_pro","interval":"year","quantity":1,"current_period_start":"2090-01-01T00:00:00Z","current_period_end":"2091-01-01T00:00:00Z","trial_end":null,"cancel_at":null,"pause_collection":null}
\.


--
-- Data for Name: checkout_sessions; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.checkout_sessions (id, user_id, state, plan, purchase, idempotency_key, params, session_id, url, expires_at, customer_id, subscription_id, changed_at, one_time, trial_dropped) FROM stdin;
\.


--
-- Data for Name: checkouts; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.checkouts (id, state, facts) FROM stdin;
cs_pruned-invoice	paid	{"event":"evt_pruned-invoice_1","at":3786912000,"state":"paid","subscription":"sub_pruned-invoice","customer":"cus_pruned-invoice","metadata":{"client_reference_id":"pruned-invoice"},"first_seen":3786912000}
cs_steady	paid	{"event":"evt_steady_1","at":3786912000,"state":"paid","subscription":"sub_steady","customer":"cus_steady","metadata":{"client_reference_id":"steady"},"first_seen":3786912000}
\.


--
-- Data for Name: contacts; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.contacts (subject, field, value, seen_at, precedence, term, last_term) FROM stdin;
\.


--
-- Data for Name: cursors; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.cursors (stream_id, partition, sequence, stamp, consumed) FROM stdin;
R54HCZDY2AQC52MQBCIZFTOSBU	0	2	1798706795751850651	0
R54HCZDY2AQC52MQBCIZFTOSBU	1	2	1798706795751850651	0
R54HCZDY2AQC52MQBCIZFTOSBU	3	2	1798706795751850651	2
FZOH25QDTEHEJFURKL3NZ3IJPC	1	102	1798706800332203971	22
FZOH25QDTEHEJFURKL3NZ3IJPC	2	98	1798706799882160449	12
R54HCZDY2AQC52MQBCIZFTOSBU	2	2	1798706795751850651	0
FZOH25QDTEHEJFURKL3NZ3IJPC	3	95	1798706799715934644	34
FZOH25QDTEHEJFURKL3NZ3IJPC	0	96	1798706799796980290	34
\.


--
-- Data for Name: customers; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.customers (id, user_id, deleted, facts) FROM stdin;
cus_pruned-year	pruned-year	f	{"names":{"user_id":{"event":"evt_pruned-year_1","at":3786912000,"value":"pruned-year"}}}
cus_pruned-renewal	pruned-renewal	f	{"names":{"user_id":{"event":"evt_pruned-renewal_1","at":3786912000,"value":"pruned-renewal"}}}
cus_pruned-invoice	pruned-invoice	f	{"names":{"client_reference_id":{"event":"evt_pruned-invoice_1","at":3786912000,"value":"pruned-invoice"}}}
cus_pruned-refund	pruned-refund	f	{"names":{"user_id":{"event":"evt_pruned-refund_1","at":3786912000,"value":"pruned-refund"}}}
cus_pruned-debt	pruned-debt	f	{"names":{"user_id":{"event":"evt_pruned-debt_1","at":3786912000,"value":"pruned-debt"}}}
cus_pruned-upgrade	pruned-upgrade	f	{"names":{"user_id":{"event":"evt_pruned-upgrade_1","at":3786912000,"value":"pruned-upgrade"}}}
cus_pruned-two-items	pruned-two-items	f	{"names":{"user_id":{"event":"evt_pruned-two-items_1","at":3786912000,"value":"pruned-two-items"}}}
cus_steady	steady	f	{"names":{"client_reference_id":{"event":"evt_steady_1","at":3786912000,"value":"steady"},"user_id":{"event":"evt_steady_2","at":3786912000,"value":"steady"}}}
cus_trial	trial	f	{"names":{"user_id":{"event":"evt_trial_1","at":3786912000,"value":"trial"}}}
cus_past-due	past-due	f	{"names":{"user_id":{"event":"evt_past-due_1","at":3786912000,"value":"past-due"}}}
cus_refunded	refunded	f	{"names":{"user_id":{"event":"evt_refunded_1","at":3786912000,"value":"refunded"}}}
cus_canceled	canceled	f	{"names":{"user_id":{"event":"evt_canceled_1","at":3786912000,"value":"canceled"}}}
cus_protected	protected	f	{"names":{"user_id":{"event":"evt_protected_1","at":3786912000,"value":"protected"}}}
cus_linked	linked	f	{"linked_user":"linked"}
cus_renews-later	renews-later	f	{"names":{"user_id":{"event":"evt_renews-later_1","at":3786912000,"value":"renews-later"}}}
cus_second-subscription	second-subscription	f	{"names":{"user_id":{"event":"evt_second-subscription_1","at":3786912000,"value":"second-subscription"}}}
cus_failed-debit	failed-debit	f	{"names":{"user_id":{"event":"evt_failed-debit_1","at":3786912000,"value":"failed-debit"}}}
cus_refunded-add-on	refunded-add-on	f	{"names":{"user_id":{"event":"evt_refunded-add-on_1","at":3786912000,"value":"refunded-add-on"}}}
cus_declined-upgrade	declined-upgrade	f	{"names":{"user_id":{"event":"evt_declined-upgrade_1","at":3786912000,"value":"declined-upgrade"}}}
cus_unpaid-year	unpaid-year	f	{"names":{"user_id":{"event":"evt_unpaid-year_1","at":3786912000,"value":"unpaid-year"}}}
cus_charged-back-upgrade	charged-back-upgrade	f	{"names":{"user_id":{"event":"evt_charged-back-upgrade_1","at":3786912000,"value":"charged-back-upgrade"}}}
cus_refunded-last-month	refunded-last-month	f	{"names":{"user_id":{"event":"evt_refunded-last-month_1","at":3786912000,"value":"refunded-last-month"}}}
cus_credit-note	credit-note	f	{"names":{"user_id":{"event":"evt_credit-note_1","at":3786912000,"value":"credit-note"}}}
\.


--
-- Data for Name: dead_letters; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.dead_letters (id, stream, key, event_id, body, digest, cause, attempts, stored_at, failed_at) FROM stdin;
1	stripe	\\x7375625f64616d61676564	evt_damaged_1	\\x7b226964223a226576745f64616d616765645f31222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e63726561746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375735f64616d61676564222c226964223a227375625f64616d61676564222c22737461747573223a377d7d7d	\\x9dd8cc0c380ffb3f62691e298d0c43a7c0d8513824b8f456384a63d477953563	subscription: status has the wrong type or is out of range	1	2026-12-31 08:46:37.416589+00	2026-12-31 08:46:37.420183+00
\.


--
-- Data for Name: erasures; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.erasures (id, user_id, requested_at, leased_until, finished_at, obstacle, removed) FROM stdin;
\.


--
-- Data for Name: failing_jobs; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.failing_jobs (instance, job, cause, since, expires_at) FROM stdin;
\.


--
-- Data for Name: fetches; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.fetches (subject, scope, object_kind, object_id, reason, event_id, due_at, attempts) FROM stdin;
sub_pruned-invoice	subscription	subscription	sub_pruned-invoice	no_snapshot		2026-12-31 08:47:32.422766+00	0
\.


--
-- Data for Name: findings; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.findings (subject, kind, scope, user_id, subscription_id, detail, opened_at) FROM stdin;
sub_pruned-refund	revoked_but_billing	subscription	pruned-refund	sub_pruned-refund	sub_pruned-refund was revoked at 2090-01-04T00:00:00Z because its payment went back, but is still active in Stripe. Cancel it there.	2026-12-31 08:46:32.855231+00
sub_refunded	revoked_but_billing	subscription	refunded	sub_refunded	sub_refunded was revoked at 2090-01-04T00:00:00Z because its payment went back, but is still active in Stripe. Cancel it there.	2026-12-31 08:46:36.492017+00
second-subscription	duplicate_subscription	user	second-subscription	sub_second-subscription_2	second-subscription has 2 live subscriptions: sub_second-subscription is current, beside sub_second-subscription_2. Keep one, and cancel the rest.	2026-12-31 08:46:37.772587+00
sub_failed-debit	active_but_unpaid	subscription	failed-debit	sub_failed-debit	sub_failed-debit is active in Stripe, but its invoice for pro went unpaid at 2090-01-05T00:00:00Z and was then voided or written off. Collect the money or cancel it there. To forgive the invoice, give a grant.	2026-12-31 08:46:37.932953+00
sub_refunded-last-month	revoked_but_billing	subscription	refunded-last-month	sub_refunded-last-month	sub_refunded-last-month was revoked at 2090-02-01T00:00:00Z because its payment went back, but is still active in Stripe. Cancel it there.	2026-12-31 08:46:39.799585+00
\.


--
-- Data for Name: held_events; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.held_events (id, stream, partition, key, body, stored_at, cause, held_at, tried_at) FROM stdin;
1	stripe	1	\\x7375625f68656c64	\\x7b226964223a226576745f68656c645f31222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375735f68656c64222c226964223a227375625f68656c64222c226f626a656374223a22737562736372697074696f6e222c22737461747573223a22616374697665222c2263726561746564223a333738363931323030302c226d65746164617461223a7b22757365725f6964223a2268656c64227d2c226974656d73223a7b2264617461223a5b7b226964223a2273695f7375625f68656c645f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274223a333738363931323030302c2263757272656e745f706572696f645f656e64223a333831383434383030302c227072696365223a7b226964223a2270726963655f70726f222c22726563757272696e67223a7b22696e74657276616c223a2279656172222c22696e74657276616c5f636f756e74223a317d7d7d5d7d7d7d7d	2026-12-31 08:46:40.316329+00	the database refused it: new row for relation "workspaces" violates check constraint "obstacle" (SQLSTATE 23514)	2026-12-31 08:46:40.499122+00	2026-12-31 08:46:40.499122+00
2	stripe	1	\\x7375625f68656c64	\\x7b226964223a226576745f68656c645f32222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375735f68656c64222c226964223a22696e5f68656c645f31222c226f626a656374223a22696e766f696365222c22737461747573223a2270616964222c2262696c6c696e675f726561736f6e223a22737562736372697074696f6e5f637265617465222c2263726561746564223a333738363931323030302c2263757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f647565223a313030302c22616d6f756e745f70616964223a313030302c22617474656d70746564223a747275652c22617474656d70745f636f756e74223a312c226e6578745f7061796d656e745f617474656d7074223a6e756c6c2c22706172656e74223a7b2274797065223a22737562736372697074696f6e5f64657461696c73222c22737562736372697074696f6e5f64657461696c73223a7b22737562736372697074696f6e223a227375625f68656c64227d7d2c226c696e6573223a7b2264617461223a5b7b22616d6f756e74223a313030302c227175616e74697479223a312c22706572696f64223a7b227374617274223a333738363931323030302c22656e64223a333831383434383030307d2c2270726963696e67223a7b2270726963655f64657461696c73223a7b227072696365223a2270726963655f70726f227d7d2c22706172656e74223a7b2274797065223a22737562736372697074696f6e5f6974656d5f64657461696c73222c22737562736372697074696f6e5f6974656d5f64657461696c73223a7b22737562736372697074696f6e223a227375625f68656c64222c22737562736372697074696f6e5f6974656d223a2273695f7375625f68656c645f706c616e222c2270726f726174696f6e223a66616c73657d7d7d5d7d7d7d7d	2026-12-31 08:46:40.332203+00		2026-12-31 08:46:40.50505+00	2026-12-31 08:46:40.50505+00
\.


--
-- Data for Name: held_rows; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.held_rows (kind, id, source, cause, held_at, tried_at) FROM stdin;
\.


--
-- Data for Name: import_position; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.import_position (singleton, listing, after_id) FROM stdin;
\.


--
-- Data for Name: instances; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.instances (stream_id, id, expires_at, counts, wake_url) FROM stdin;
\.


--
-- Data for Name: invoices; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.invoices (id, subscription_id, facts) FROM stdin;
in_pruned-year_1	sub_pruned-year	{"version":2,"event":"evt_pruned-year_2","state":"paid","subscription":"sub_pruned-year","customer":"cus_pruned-year","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_pruned-year_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_pruned-year_1":""}}
in_pruned-renewal_1	sub_pruned-renewal	{"version":2,"event":"evt_pruned-renewal_2","state":"paid","subscription":"sub_pruned-renewal","customer":"cus_pruned-renewal","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_pruned-renewal_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3789590400,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_pruned-renewal_1":""}}
in_pruned-renewal_2	sub_pruned-renewal	{"version":2,"event":"evt_pruned-renewal_4","state":"paid","subscription":"sub_pruned-renewal","customer":"cus_pruned-renewal","created":3789590400,"reason":"subscription_cycle","lines":[{"id":"si_sub_pruned-renewal_plan","price":"price_basic","quantity":1,"period_start":3789590400,"period_end":3792009600,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3789590400,"paid_at":3789590400,"paid_by":{"pi_pruned-renewal_2":""}}
in_pruned-invoice_1	sub_pruned-invoice	{"version":2,"event":"evt_pruned-invoice_2","state":"paid","subscription":"sub_pruned-invoice","customer":"cus_pruned-invoice","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_pruned-invoice_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_pruned-invoice_1":""}}
in_pruned-refund_1	sub_pruned-refund	{"version":2,"event":"evt_pruned-refund_2","state":"paid","subscription":"sub_pruned-refund","customer":"cus_pruned-refund","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_pruned-refund_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_pruned-refund_1":""},"returns":{"ch_pruned-refund_1":{"payment_intent":"pi_pruned-refund_1","amount":1000,"totals":{"3787171200":1000},"refunded":1000,"refunded_in_full_at":3787171200,"share":1000}}}
in_pruned-debt_1	sub_pruned-debt	{"version":2,"event":"evt_pruned-debt_2","state":"paid","subscription":"sub_pruned-debt","customer":"cus_pruned-debt","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_pruned-debt_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3789590400,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_pruned-debt_1":""}}
in_pruned-debt_2	sub_pruned-debt	{"version":2,"event":"evt_pruned-debt_5","state":"open","subscription":"sub_pruned-debt","customer":"cus_pruned-debt","created":3789590400,"reason":"subscription_cycle","lines":[{"id":"si_sub_pruned-debt_plan","price":"price_basic","quantity":1,"period_start":3789590400,"period_end":3792009600,"amount":1000}],"currency":"usd","amount_due":1000,"first_seen":3789590400,"failures":{"3789590400":{"event":"evt_pruned-debt_5","next_attempt":3789849600}}}
in_pruned-upgrade_1	sub_pruned-upgrade	{"version":2,"event":"evt_pruned-upgrade_2","state":"paid","subscription":"sub_pruned-upgrade","customer":"cus_pruned-upgrade","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_pruned-upgrade_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_pruned-upgrade_1":""}}
in_pruned-upgrade_2	sub_pruned-upgrade	{"version":2,"event":"evt_pruned-upgrade_5","state":"paid","subscription":"sub_pruned-upgrade","customer":"cus_pruned-upgrade","created":3787257600,"reason":"subscription_update","lines":[{"id":"si_sub_pruned-upgrade_plan","price":"price_basic","quantity":1,"period_start":3787257600,"period_end":3818448000,"amount":-990,"proration":true},{"id":"si_sub_pruned-upgrade_plan","price":"price_pro","quantity":1,"period_start":3787257600,"period_end":3818448000,"amount":1990,"proration":true}],"amount_paid":1000,"currency":"usd","first_seen":3787257600,"paid_at":3787257600,"paid_by":{"pi_pruned-upgrade_2":""}}
in_pruned-two-items_1	sub_pruned-two-items	{"version":2,"event":"evt_pruned-two-items_2","state":"paid","subscription":"sub_pruned-two-items","customer":"cus_pruned-two-items","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_pruned-two-items_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":500},{"id":"si_sub_pruned-two-items_storage","price":"price_storage","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":500}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_pruned-two-items_1":""}}
in_steady_1	sub_steady	{"version":2,"event":"evt_steady_3","state":"paid","subscription":"sub_steady","customer":"cus_steady","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_steady_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_steady_1":""}}
in_past-due_1	sub_past-due	{"version":2,"event":"evt_past-due_2","state":"paid","subscription":"sub_past-due","customer":"cus_past-due","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_past-due_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3789590400,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_past-due_1":""}}
in_past-due_2	sub_past-due	{"version":2,"event":"evt_past-due_5","state":"open","subscription":"sub_past-due","customer":"cus_past-due","created":3789590400,"reason":"subscription_cycle","lines":[{"id":"si_sub_past-due_plan","price":"price_basic","quantity":1,"period_start":3789590400,"period_end":3792009600,"amount":1000}],"currency":"usd","amount_due":1000,"first_seen":3789590400,"failures":{"3789590400":{"event":"evt_past-due_5","next_attempt":3789849600}}}
in_linked_1	sub_linked	{"version":2,"event":"evt_linked_2","state":"paid","subscription":"sub_linked","customer":"cus_linked","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_linked_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_linked_1":""}}
in_refunded_1	sub_refunded	{"version":2,"event":"evt_refunded_2","state":"paid","subscription":"sub_refunded","customer":"cus_refunded","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_refunded_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_refunded_1":""},"returns":{"ch_refunded_1":{"payment_intent":"pi_refunded_1","amount":1000,"totals":{"3787171200":1000},"refunded":1000,"refunded_in_full_at":3787171200,"share":1000}}}
in_canceled_1	sub_canceled	{"version":2,"event":"evt_canceled_2","state":"paid","subscription":"sub_canceled","customer":"cus_canceled","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_canceled_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_canceled_1":""}}
in_protected_1	sub_protected	{"version":2,"event":"evt_protected_2","state":"paid","subscription":"sub_protected","customer":"cus_protected","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_protected_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3789590400,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_protected_1":""}}
in_renews-later_1	sub_renews-later	{"version":2,"event":"evt_renews-later_2","state":"paid","subscription":"sub_renews-later","customer":"cus_renews-later","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_renews-later_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3789590400,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_renews-later_1":""}}
in_second-subscription_1	sub_second-subscription	{"version":2,"event":"evt_second-subscription_2","state":"paid","subscription":"sub_second-subscription","customer":"cus_second-subscription","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_second-subscription_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_second-subscription_1":""}}
in_refunded-add-on_1	sub_refunded-add-on	{"version":2,"event":"evt_refunded-add-on_2","state":"paid","subscription":"sub_refunded-add-on","customer":"cus_refunded-add-on","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_refunded-add-on_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":500},{"id":"si_sub_refunded-add-on_storage","price":"price_storage","quantity":1,"period_start":3786912000,"period_end":3789590400,"amount":500}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_refunded-add-on_1":""}}
in_charged-back-upgrade_2	sub_charged-back-upgrade	{"version":2,"event":"evt_charged-back-upgrade_5","state":"paid","subscription":"sub_charged-back-upgrade","customer":"cus_charged-back-upgrade","created":3787257600,"reason":"subscription_update","lines":[{"id":"si_sub_charged-back-upgrade_plan","price":"price_basic","quantity":1,"period_start":3787257600,"period_end":3818448000,"amount":-990,"proration":true},{"id":"si_sub_charged-back-upgrade_plan","price":"price_pro","quantity":1,"period_start":3787257600,"period_end":3818448000,"amount":1990,"proration":true}],"amount_paid":1000,"currency":"usd","first_seen":3787257600,"paid_at":3787257600,"paid_by":{"pi_charged-back-upgrade_2":""},"returns":{"ch_charged-back-upgrade_2":{"payment_intent":"pi_charged-back-upgrade_2","disputes":{"dp_charged-back-upgrade_2":{"amount":1000,"lost":[3788640000]}},"share":1000}}}
in_failed-debit_1	sub_failed-debit	{"version":2,"event":"evt_failed-debit_3","state":"written_off","subscription":"sub_failed-debit","customer":"cus_failed-debit","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_failed-debit_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"currency":"usd","amount_due":1000,"attempted":true,"first_seen":3787257600,"written_off_at":3787257600,"failures":{"3787257600":{"event":"evt_failed-debit_2"}}}
in_refunded-add-on_2	sub_refunded-add-on	{"version":2,"event":"evt_refunded-add-on_5","state":"paid","subscription":"sub_refunded-add-on","customer":"cus_refunded-add-on","created":3789590400,"reason":"subscription_cycle","lines":[{"id":"si_sub_refunded-add-on_storage","price":"price_storage","quantity":1,"period_start":3789590400,"period_end":3792009600,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3789590400,"paid_at":3789590400,"paid_by":{"pi_refunded-add-on_2":""},"returns":{"ch_refunded-add-on_2":{"payment_intent":"pi_refunded-add-on_2","amount":1000,"totals":{"3789676800":1000},"refunded":1000,"refunded_in_full_at":3789676800,"share":1000}}}
in_declined-upgrade_1	sub_declined-upgrade	{"version":2,"event":"evt_declined-upgrade_2","state":"paid","subscription":"sub_declined-upgrade","customer":"cus_declined-upgrade","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_declined-upgrade_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_declined-upgrade_1":""}}
in_declined-upgrade_2	sub_declined-upgrade	{"version":2,"event":"evt_declined-upgrade_5","state":"open","subscription":"sub_declined-upgrade","customer":"cus_declined-upgrade","created":3787257600,"reason":"subscription_update","lines":[{"id":"si_sub_declined-upgrade_plan","price":"price_basic","quantity":1,"period_start":3787257600,"period_end":3818448000,"amount":-990,"proration":true},{"id":"si_sub_declined-upgrade_plan","price":"price_pro","quantity":1,"period_start":3787257600,"period_end":3818448000,"amount":4950,"proration":true}],"currency":"usd","amount_due":3960,"id":"in_declined-upgrade_2","first_seen":3787257600,"failures":{"3787257600":{"event":"evt_declined-upgrade_5","next_attempt":3787603200}}}
in_unpaid-year_2	sub_unpaid-year	{"version":2,"event":"evt_unpaid-year_5","state":"open","subscription":"sub_unpaid-year","customer":"cus_unpaid-year","created":3818448000,"reason":"subscription_cycle","lines":[{"id":"si_sub_unpaid-year_plan","price":"price_pro","quantity":1,"period_start":3818448000,"period_end":3849984000,"amount":120000}],"currency":"usd","amount_due":120000,"first_seen":3818448000,"failures":{"3818448000":{"event":"evt_unpaid-year_5"}}}
in_refunded-last-month_1	sub_refunded-last-month	{"version":2,"event":"evt_refunded-last-month_2","state":"paid","subscription":"sub_refunded-last-month","customer":"cus_refunded-last-month","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_refunded-last-month_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3789590400,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_refunded-last-month_1":""},"returns":{"ch_refunded-last-month_1":{"payment_intent":"pi_refunded-last-month_1","amount":1000,"totals":{"3789590400":1000},"refunded":1000,"refunded_in_full_at":3789590400,"share":1000}}}
in_credit-note_1	sub_credit-note	{"version":2,"event":"evt_credit-note_2","state":"paid","subscription":"sub_credit-note","customer":"cus_credit-note","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_credit-note_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_credit-note_1":""}}
in_unpaid-year_1	sub_unpaid-year	{"version":2,"event":"evt_unpaid-year_2","state":"paid","subscription":"sub_unpaid-year","customer":"cus_unpaid-year","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_unpaid-year_plan","price":"price_pro","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_unpaid-year_1":""}}
in_unpaid-year_3	sub_unpaid-year	{"version":2,"event":"evt_unpaid-year_7","state":"paid","subscription":"sub_unpaid-year","customer":"cus_unpaid-year","created":3818880000,"reason":"subscription_update","lines":[{"id":"si_sub_unpaid-year_storage","price":"price_storage","quantity":1,"period_start":3818880000,"period_end":3849984000,"amount":1000,"proration":true}],"amount_paid":1000,"currency":"usd","first_seen":3818880000,"paid_at":3818880000,"paid_by":{"pi_unpaid-year_3":""}}
in_charged-back-upgrade_1	sub_charged-back-upgrade	{"version":2,"event":"evt_charged-back-upgrade_2","state":"paid","subscription":"sub_charged-back-upgrade","customer":"cus_charged-back-upgrade","created":3786912000,"reason":"subscription_create","lines":[{"id":"si_sub_charged-back-upgrade_plan","price":"price_basic","quantity":1,"period_start":3786912000,"period_end":3818448000,"amount":1000}],"amount_paid":1000,"currency":"usd","first_seen":3786912000,"paid_at":3786912000,"paid_by":{"pi_charged-back-upgrade_1":""}}
\.


--
-- Data for Name: item_changes; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.item_changes (subscription_id, request, idempotency_key, params, started_at) FROM stdin;
\.


--
-- Data for Name: leases; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.leases (stream_id, partition, owner, expires_at) FROM stdin;
FZOH25QDTEHEJFURKL3NZ3IJPC	0		1970-01-01 00:00:00+00
FZOH25QDTEHEJFURKL3NZ3IJPC	1		1970-01-01 00:00:00+00
FZOH25QDTEHEJFURKL3NZ3IJPC	2		1970-01-01 00:00:00+00
FZOH25QDTEHEJFURKL3NZ3IJPC	3		1970-01-01 00:00:00+00
R54HCZDY2AQC52MQBCIZFTOSBU	0		1970-01-01 00:00:00+00
R54HCZDY2AQC52MQBCIZFTOSBU	1		1970-01-01 00:00:00+00
R54HCZDY2AQC52MQBCIZFTOSBU	2		1970-01-01 00:00:00+00
R54HCZDY2AQC52MQBCIZFTOSBU	3		1970-01-01 00:00:00+00
\.


--
-- Data for Name: lookup_keys; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.lookup_keys (price_id, lookup_key, seen_at) FROM stdin;
\.


--
-- Data for Name: losses; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.losses (stream, kind, since, until, occurrences, detail, catch_up_at) FROM stdin;
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.migrations (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2026-12-31 08:46:30.749162
2	1	t	2026-12-31 08:46:30.762818
3	2	t	2026-12-31 08:46:30.81524
4	3	t	2026-12-31 08:46:30.981503
5	4	t	2026-12-31 08:46:31.052716
6	5	t	2026-12-31 08:46:31.08122
7	6	t	2026-12-31 08:46:31.103471
8	7	t	2026-12-31 08:46:31.119275
9	8	t	2026-12-31 08:46:31.143492
10	9	t	2026-12-31 08:46:31.151706
11	10	t	2026-12-31 08:46:31.160381
12	11	t	2026-12-31 08:46:31.288721
13	12	t	2026-12-31 08:46:31.341277
14	13	t	2026-12-31 08:46:31.355474
15	14	t	2026-12-31 08:46:31.376049
16	15	t	2026-12-31 08:46:31.411496
17	16	t	2026-12-31 08:46:31.424257
18	17	t	2026-12-31 08:46:31.506393
19	18	t	2026-12-31 08:46:31.52898
20	19	t	2026-12-31 08:46:31.62965
21	20	t	2026-12-31 08:46:31.669448
\.


--
-- Data for Name: notice_marks; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.notice_marks (user_id, mark, stored_at) FROM stdin;
\.


--
-- Data for Name: notice_queues; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.notice_queues (url, user_id, due_at, claim, failing) FROM stdin;
\.


--
-- Data for Name: notice_urls; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.notice_urls (url, paused_at) FROM stdin;
\.


--
-- Data for Name: notices; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.notices (id, url, number, user_id, type, occurred_at, stored_at, state, attempts, attempted_at, last_error, data) FROM stdin;
\.


--
-- Data for Name: payments; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.payments (id, facts) FROM stdin;
pi_pruned-year_1	{"invoices":{"in_pruned-year_1":1000}}
pi_pruned-renewal_1	{"invoices":{"in_pruned-renewal_1":1000}}
pi_pruned-renewal_2	{"invoices":{"in_pruned-renewal_2":1000}}
pi_pruned-invoice_1	{"invoices":{"in_pruned-invoice_1":1000}}
ch_pruned-refund_1	{"charges":{"ch_pruned-refund_1":{"payment_intent":"pi_pruned-refund_1","amount":1000,"totals":{"3787171200":1000},"refunded":1000,"refunded_in_full_at":3787171200}}}
pi_pruned-refund_1	{"invoices":{"in_pruned-refund_1":1000},"charges":{"ch_pruned-refund_1":{"payment_intent":"pi_pruned-refund_1","amount":1000,"totals":{"3787171200":1000},"refunded":1000,"refunded_in_full_at":3787171200}}}
pi_pruned-debt_1	{"invoices":{"in_pruned-debt_1":1000}}
pi_pruned-upgrade_1	{"invoices":{"in_pruned-upgrade_1":1000}}
pi_pruned-upgrade_2	{"invoices":{"in_pruned-upgrade_2":1000}}
pi_pruned-two-items_1	{"invoices":{"in_pruned-two-items_1":1000}}
pi_steady_1	{"invoices":{"in_steady_1":1000}}
pi_past-due_1	{"invoices":{"in_past-due_1":1000}}
ch_refunded_1	{"charges":{"ch_refunded_1":{"payment_intent":"pi_refunded_1","amount":1000,"totals":{"3787171200":1000},"refunded":1000,"refunded_in_full_at":3787171200}}}
pi_refunded_1	{"invoices":{"in_refunded_1":1000},"charges":{"ch_refunded_1":{"payment_intent":"pi_refunded_1","amount":1000,"totals":{"3787171200":1000},"refunded":1000,"refunded_in_full_at":3787171200}}}
pi_canceled_1	{"invoices":{"in_canceled_1":1000}}
pi_protected_1	{"invoices":{"in_protected_1":1000}}
pi_linked_1	{"invoices":{"in_linked_1":1000}}
pi_renews-later_1	{"invoices":{"in_renews-later_1":1000}}
pi_second-subscription_1	{"invoices":{"in_second-subscription_1":1000}}
pi_refunded-add-on_1	{"invoices":{"in_refunded-add-on_1":1000}}
ch_refunded-add-on_2	{"charges":{"ch_refunded-add-on_2":{"payment_intent":"pi_refunded-add-on_2","amount":1000,"totals":{"3789676800":1000},"refunded":1000,"refunded_in_full_at":3789676800}}}
pi_refunded-add-on_2	{"invoices":{"in_refunded-add-on_2":1000},"charges":{"ch_refunded-add-on_2":{"payment_intent":"pi_refunded-add-on_2","amount":1000,"totals":{"3789676800":1000},"refunded":1000,"refunded_in_full_at":3789676800}}}
pi_declined-upgrade_1	{"invoices":{"in_declined-upgrade_1":1000}}
pi_unpaid-year_1	{"invoices":{"in_unpaid-year_1":1000}}
pi_unpaid-year_3	{"invoices":{"in_unpaid-year_3":1000}}
pi_charged-back-upgrade_1	{"invoices":{"in_charged-back-upgrade_1":1000}}
ch_charged-back-upgrade_2	{"charges":{"ch_charged-back-upgrade_2":{"payment_intent":"pi_charged-back-upgrade_2","disputes":{"dp_charged-back-upgrade_2":{"amount":1000,"lost":[3788640000]}}}}}
pi_charged-back-upgrade_2	{"invoices":{"in_charged-back-upgrade_2":1000},"charges":{"ch_charged-back-upgrade_2":{"payment_intent":"pi_charged-back-upgrade_2","disputes":{"dp_charged-back-upgrade_2":{"amount":1000,"lost":[3788640000]}}}}}
ch_refunded-last-month_1	{"charges":{"ch_refunded-last-month_1":{"payment_intent":"pi_refunded-last-month_1","amount":1000,"totals":{"3789590400":1000},"refunded":1000,"refunded_in_full_at":3789590400}}}
pi_refunded-last-month_1	{"invoices":{"in_refunded-last-month_1":1000},"charges":{"ch_refunded-last-month_1":{"payment_intent":"pi_refunded-last-month_1","amount":1000,"totals":{"3789590400":1000},"refunded":1000,"refunded_in_full_at":3789590400}}}
pi_credit-note_1	{"invoices":{"in_credit-note_1":1000}}
\.


--
-- Data for Name: plans; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.plans (name, "position", prices, features, limits, add_on, per_unit, one_time_seconds, title, trial_days) FROM stdin;
pro	0	{price_pro}	{export}	{"monthly": 10000}	f	{}	0		0
basic	1	{price_basic}	{}	{"monthly": 1000}	f	{}	0		0
free	2	{}	{}	{"monthly": 50}	f	{}	0		0
\.


--
-- Data for Name: policy; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.policy (singleton, revision, livemode, leeway_seconds, grace_seconds, keep_on_refund, user_keys, default_plan, ignore_other_prices, resets, default_phase, notify) FROM stdin;
t	fdf46da0-9289-4637-831a-d666240e7b67	f	86400	604800	f	{client_reference_id,user_id}	free	f	{}	{"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}	f
\.


--
-- Data for Name: purchases; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.purchases (id, facts, user_id, customer_id) FROM stdin;
\.


--
-- Data for Name: recomputation; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.recomputation (singleton, stage, after_id, source, reread_after) FROM stdin;
\.


--
-- Data for Name: reconciliation; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.reconciliation (singleton, ended_at, failed, succeeded_at, running_until) FROM stdin;
t	2026-12-31 08:46:31.103471+00	f	\N	1970-01-01 00:00:00+00
\.


--
-- Data for Name: sandbox; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.sandbox (singleton, state, delivered, port) FROM stdin;
\.


--
-- Data for Name: streams; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.streams (id, kind, embedded, registered_at, replaced, audited_sequence, audited_count, audited_stamp) FROM stdin;
FZOH25QDTEHEJFURKL3NZ3IJPC	stripe	t	2026-12-31 08:46:31.753512+00	f	0	0	0
R54HCZDY2AQC52MQBCIZFTOSBU	tasks	t	2026-12-31 08:46:31.766146+00	f	2	2	1798706795751850651
\.


--
-- Data for Name: stripe_accounts; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.stripe_accounts (livemode, id, chosen) FROM stdin;
\.


--
-- Data for Name: stripe_events; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.stripe_events (id, type, about, source, outcome, detail, created_at, received_at, consumed_at, payload) FROM stdin;
evt_pruned-year_1	customer.subscription.updated	sub_pruned-year	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:31.724392+00	2026-12-31 08:46:31.828234+00	\N
evt_pruned-debt_1	customer.subscription.updated	sub_pruned-debt	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.917123+00	2026-12-31 08:46:32.928867+00	\N
evt_pruned-debt_2	invoice.paid	sub_pruned-debt	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.984723+00	2026-12-31 08:46:32.996566+00	\N
evt_pruned-debt_3	invoice_payment.paid	in_pruned-debt_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:33.036123+00	2026-12-31 08:46:33.04035+00	\N
evt_pruned-debt_4	customer.subscription.updated	sub_pruned-debt	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:33.086636+00	2026-12-31 08:46:33.099322+00	\N
evt_pruned-debt_5	invoice.payment_failed	sub_pruned-debt	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:33.150095+00	2026-12-31 08:46:33.156091+00	\N
evt_pruned-upgrade_1	customer.subscription.updated	sub_pruned-upgrade	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:33.213351+00	2026-12-31 08:46:33.216847+00	\N
evt_pruned-two-items_3	invoice_payment.paid	in_pruned-two-items_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:33.618229+00	2026-12-31 08:46:33.621761+00	\N
evt_pruned-year_2	invoice.paid	sub_pruned-year	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:31.893812+00	2026-12-31 08:46:31.899697+00	\N
evt_pruned-year_3	invoice_payment.paid	in_pruned-year_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:31.959799+00	2026-12-31 08:46:31.963966+00	\N
evt_pruned-renewal_1	customer.subscription.updated	sub_pruned-renewal	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.093288+00	2026-12-31 08:46:32.096523+00	\N
evt_pruned-renewal_2	invoice.paid	sub_pruned-renewal	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.16919+00	2026-12-31 08:46:32.176953+00	\N
evt_pruned-renewal_3	invoice_payment.paid	in_pruned-renewal_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.197092+00	2026-12-31 08:46:32.201644+00	\N
evt_pruned-renewal_4	invoice.paid	sub_pruned-renewal	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:32.260388+00	2026-12-31 08:46:32.261577+00	\N
evt_pruned-renewal_5	invoice_payment.paid	in_pruned-renewal_2	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:32.356087+00	2026-12-31 08:46:32.35945+00	\N
evt_pruned-invoice_1	checkout.session.completed	sub_pruned-invoice	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.421032+00	2026-12-31 08:46:32.422766+00	\N
evt_pruned-invoice_2	invoice.paid	sub_pruned-invoice	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.492955+00	2026-12-31 08:46:32.505834+00	\N
evt_pruned-invoice_3	invoice_payment.paid	in_pruned-invoice_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.592519+00	2026-12-31 08:46:32.59939+00	\N
evt_pruned-refund_1	customer.subscription.updated	sub_pruned-refund	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.651865+00	2026-12-31 08:46:32.654125+00	\N
evt_pruned-refund_2	invoice.paid	sub_pruned-refund	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.716508+00	2026-12-31 08:46:32.723683+00	\N
evt_pruned-refund_3	invoice_payment.paid	in_pruned-refund_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:32.777533+00	2026-12-31 08:46:32.785887+00	\N
evt_pruned-refund_4	charge.refunded	cus_pruned-refund	webhook	applied		2090-01-04 00:00:00+00	2026-12-31 08:46:32.852991+00	2026-12-31 08:46:32.855231+00	\N
evt_pruned-upgrade_2	invoice.paid	sub_pruned-upgrade	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:33.268626+00	2026-12-31 08:46:33.273406+00	\N
evt_pruned-upgrade_3	invoice_payment.paid	in_pruned-upgrade_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:33.320543+00	2026-12-31 08:46:33.327951+00	\N
evt_pruned-upgrade_4	customer.subscription.updated	sub_pruned-upgrade	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:33.360313+00	2026-12-31 08:46:33.367021+00	\N
evt_pruned-upgrade_5	invoice.paid	sub_pruned-upgrade	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:33.419991+00	2026-12-31 08:46:33.424476+00	\N
evt_pruned-upgrade_6	invoice_payment.paid	in_pruned-upgrade_2	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:33.477396+00	2026-12-31 08:46:33.478397+00	\N
evt_pruned-two-items_1	customer.subscription.updated	sub_pruned-two-items	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:33.550278+00	2026-12-31 08:46:33.556385+00	\N
evt_pruned-two-items_2	invoice.paid	sub_pruned-two-items	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:33.586648+00	2026-12-31 08:46:33.591616+00	\N
evt_steady_1	checkout.session.completed	sub_steady	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:35.261364+00	2026-12-31 08:46:35.342825+00	\\xe7026c7b226964223a226576745f7374656164795f31222c226f626a6563740518e4656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22636865636b6f75742e736573012d402e636f6d706c65746564222c2263726561010a903a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15843c7b22637573746f6d6572223a226375730da810222c22696401121d11113342870008222c220964242273756273637269707401ca282c22737461747573223a2211a828222c227061796d656e745f151c1470616964222c363b00003a010f198b08636c690133247265666572656e63655f059c0d1f087d7d7d
evt_steady_2	customer.subscription.updated	sub_steady	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:35.453245+00	2026-12-31 08:46:35.465818+00	\\xfd036c7b226964223a226576745f7374656164795f32222c226f626a6563740518f050656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c22637265050a903a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155809630dab04222c09bd087375620d0004222c153400222e820044222c22737461747573223a226163746976655e8c000c6d657461117f10757365725f0962095e287d2c226974656d73223a7b0da4005b2d400873695f1986a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f73746172743607013a220004656e2127143831383434380500107072696365210d0593050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512405f636f756e74223a317d7d7d5d7d7d7d7d
evt_steady_3	invoice.paid	sub_steady	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:35.523331+00	2026-12-31 08:46:35.524366+00	\\xb5066c7b226964223a226576745f7374656164795f33222c226f626a6563740518f069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a226375730d9a04222c09ac04696e11ab00311500040d7b2c222c22737461747573223a220d868c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6372656174655ead009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a120025001125107474656d7025070c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c227061722184043a7b316432be001864657461696c7301f62ed5001117043a7b32180009fc2d3f08227d7d218d046e6505272985045b7b0dd411d01c7175616e7469747905a714706572696f64012e10737461727436d70160656e64223a333831383434383030307d2c2270726963696e670130010b00652e9600051121a305190870726f058e76ec000c6974656d1544002c32d900361c0001a13d0e293411f64a3900012104695f1924305f706c616e222c2270726f726141254dab1c7d7d7d5d7d7d7d7d
evt_steady_4	invoice_payment.paid	in_steady_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:35.586076+00	2026-12-31 08:46:35.59221+00	\\xe6026c7b226964223a226576745f7374656164795f34222c226f626a6563740518f08a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375730da204222c09b410696e7061790d14045f312eb6003a86000131146e766f696365051c2e330020737461747573223a220da918616d6f756e745f050e183a313030302c220dcb08223a7b11e50d120c5f696e74291e3a11000c3a22706919980c7d7d7d7d
evt_trial_1	customer.subscription.updated	sub_trial	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:35.782551+00	2026-12-31 08:46:35.784474+00	\\xfb03687b226964223a226576745f747269616c5f31222c226f626a6563740517f050656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c22637265050a903a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096309aa04222c09bb087375621511113200222e80004c222c22737461747573223a22747269616c696e675e8c000c6d657461117f10757365725f0563053620227d2c226974656d7301910924005b2d3e0873695f1586a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f73746172743605013a220004656e292534383132313630302c227072696365017a0591050e205f70726f222c227265013c01d4011e406e74657276616c223a226d6f6e7468222c1513405f636f756e74223a317d7d7d5d7d7d7d7d
evt_past-due_1	customer.subscription.updated	sub_past-due	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:35.890559+00	2026-12-31 08:46:35.897153+00	\\x8a04747b226964223a226576745f706173742d6475655f31222c226f626a656374051af07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096315ad04222c09c1087375622e140015bf2e860044222c22737461747573223a226163746976655e90000c6d657461118310757365725f0564312120227d2c226974656d7301980927005b2d480873695f2e8a00a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274360f013a220054656e64223a333738393539303430302c227072696365017d0997010e005f21871463222c227265013e08696e670520386e74657276616c223a226d6f6e7468212e0d13405f636f756e74223a317d7d7d5d7d7d7d7d
evt_past-due_2	invoice.paid	sub_past-due	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:35.961756+00	2026-12-31 08:46:35.96423+00	\\xc306747b226964223a226576745f706173742d6475655f32222c226f626a656374051af069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a22637573159c04222c09b004696e19af00311500040d7f2c222c22737461747573223a220d8a8c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6372656174655eb1009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a120025041125107474656d70250b0c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c227061722188043a7b316832be001864657461696c7301f62ed5001117043a7b32180009fc354108227d7d2193046e650529298b045b7b0dd611d21c7175616e7469747905a914706572696f64012e10737461727436dd0108656e64051140393539303430307d2c2270726963696e670130010b00652e9800051121a50519106261736963059076f0000c6974656d1546002c32dd00361c0001a33d12293819fa4a3b00012304695f2e2600305f706c616e222c2270726f7261412d4db71c7d7d7d5d7d7d7d7d
evt_past-due_3	invoice_payment.paid	in_past-due_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.015492+00	2026-12-31 08:46:36.018436+00	\\xf002f0947b226964223a226576745f706173742d6475655f33222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a2263757315a430222c226964223a22696e70617919ba00311500043a8a0001330912053836350020737461747573223a220daf10616d6f756e2113016614313030302c220dd101950deb0d121c5f696e74656e7422152311110c3a2270692e9c000c7d7d7d7d
evt_past-due_4	customer.subscription.updated	sub_past-due	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:36.084422+00	2026-12-31 08:46:36.089369+00	\\x8c04747b226964223a226576745f706173742d6475655f34222c226f626a656374051af07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738393539303430302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096315ad04222c09c1087375622e140015bf2e860040222c22737461747573223a22706173745f09405292000c6d657461118510757365725f0566312320227d2c226974656d73019a0927005b2d4a0873695f2e8c00a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f73746172743611013a220054656e64223a333739323030393630302c227072696365017d0997010e005f21891463222c227265013e08696e670520386e74657276616c223a226d6f6e746821300d13405f636f756e74223a317d7d7d5d7d7d7d7d
evt_past-due_5	invoice.payment_failed	sub_past-due	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:36.17239+00	2026-12-31 08:46:36.177135+00	\\xcf06747b226964223a226576745f706173742d6475655f35222c226f626a656374051af073656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e7061796d656e745f6661696c6564222c2263726561746564223a333738393539303430302c226c6976656d6f6465223a66616c73652c2264617461223a7b15803c7b22637573746f6d6572223a2263757315a604222c09ba04696e19b900321500040d8978222c22737461747573223a226f70656e222c2262696c6c696e675f7265617305ce44737562736372697074696f6e5f6379636c655eb0006463757272656e6379223a22757364222c22746f74616c223a313001ce24616d6f756e745f6475653a120004706101ac0122107474656d7025070c747275651511045f63013a24223a312c226e6578745f313e0d1f2935283834393630302c227061722194043a7b317432c0001864657461696c7301f82ed7001117043a7b321800093e354320227d7d2c226c696e6505291c64617461223a5b7b0dd911d51c7175616e7469747905af14706572696f64012e0c737461720daa31df08656e6401114439323030393630307d2c2270726963696e670130010b00652e9800051104223a052404655f41580063059076f0000c6974656d1546002c01ce39cc321c0001a31d1d3efa004a3b00012304695f2e2001145f706c616e2201c7086f726109463066616c73657d7d7d5d7d7d7d7d
evt_refunded_1	customer.subscription.updated	sub_refunded	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.235982+00	2026-12-31 08:46:36.238894+00	\\x8704747b226964223a226576745f726566756e6465645f31222c226f626a656374051af07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096315ad04222c09c1087375622e140015bf2e860044222c22737461747573223a226163746976655e90000c6d657461118310757365725f0564312120227d2c226974656d7301980927005b2d480873695f2e8a00a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274360f013a220054656e64223a333831383434383030302c227072696365017d0597050e205f70726f222c227265013c08696e67051e346e74657276616c223a2279656172212b0d12405f636f756e74223a317d7d7d5d7d7d7d7d
evt_refunded_2	invoice.paid	sub_refunded	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.296977+00	2026-12-31 08:46:36.300742+00	\\xc106747b226964223a226576745f726566756e6465645f32222c226f626a656374051af069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a22637573159c04222c09b004696e19af00311500040d7f2c222c22737461747573223a220d8a8c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6372656174655eb1009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a120025041125107474656d70250b0c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c227061722188043a7b316832be001864657461696c7301f62ed5001117043a7b32180009fc354108227d7d2193046e650529298b045b7b0dd611d21c7175616e7469747905a914706572696f64012e10737461727436dd0160656e64223a333831383434383030307d2c2270726963696e670130010b00652e9800051121a505190870726f058e76ee000c6974656d1544002c32db00361c0001a13d10293619f84a3b00012304695f2e2600305f706c616e222c2270726f7261412b4db51c7d7d7d5d7d7d7d7d
evt_refunded_3	invoice_payment.paid	in_refunded_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.360255+00	2026-12-31 08:46:36.364156+00	\\xf002f0947b226964223a226576745f726566756e6465645f33222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a2263757315a404222c09b810696e7061791516045f312eba003a8a000133146e766f696365051c36350020737461747573223a220daf18616d6f756e745f050e183a313030302c220dd101950deb0d121c5f696e74656e7422152311110c3a2270692e9c000c7d7d7d7d
evt_refunded_4	charge.refunded	cus_refunded	webhook	applied		2090-01-04 00:00:00+00	2026-12-31 08:46:36.484849+00	2026-12-31 08:46:36.492017+00	\\xb302f0577b226964223a226576745f726566756e6465645f34222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a226368617267652e114dbc222c2263726561746564223a333738373137313230302c226c6976656d6f6465223a66616c73652c2264617461223a7b15793c7b22637573746f6d6572223a22637573159f04222c09b30463681513045f312eb200098254222c227061796d656e745f696e74656e74223a2270693633002c616d6f756e74223a31303030110e15221117113220223a747275657d7d7d
evt_canceled_1	customer.subscription.updated	sub_canceled	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.56107+00	2026-12-31 08:46:36.567831+00	\\x8704747b226964223a226576745f63616e63656c65645f31222c226f626a656374051af07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096315ad04222c09c1087375622e140015bf2e860044222c22737461747573223a226163746976655e90000c6d657461118310757365725f0564312120227d2c226974656d7301980927005b2d480873695f2e8a00a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274360f013a220054656e64223a333831383434383030302c227072696365017d0597050e205f70726f222c227265013c08696e67051e346e74657276616c223a2279656172212b0d12405f636f756e74223a317d7d7d5d7d7d7d7d
evt_canceled_2	invoice.paid	sub_canceled	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.627481+00	2026-12-31 08:46:36.629152+00	\\xc106747b226964223a226576745f63616e63656c65645f32222c226f626a656374051af069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a22637573159c04222c09b004696e19af00311500040d7f2c222c22737461747573223a220d8a8c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6372656174655eb1009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a120025041125107474656d70250b0c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c227061722188043a7b316832be001864657461696c7301f62ed5001117043a7b32180009fc354108227d7d2193046e650529298b045b7b0dd611d21c7175616e7469747905a914706572696f64012e10737461727436dd0160656e64223a333831383434383030307d2c2270726963696e670130010b00652e9800051121a505190870726f058e76ee000c6974656d1544002c32db00361c0001a13d10293619f84a3b00012304695f2e2600305f706c616e222c2270726f7261412b4db51c7d7d7d5d7d7d7d7d
evt_canceled_3	invoice_payment.paid	in_canceled_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.685843+00	2026-12-31 08:46:36.688318+00	\\xf002f0947b226964223a226576745f63616e63656c65645f33222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a2263757315a404222c09b810696e70617919ba00311500043a8a0001330912053836350020737461747573223a220daf18616d6f756e745f050e183a313030302c220dd101950deb0d121c5f696e74656e7422152311110c3a2270692e9c000c7d7d7d7d
evt_canceled_4	customer.subscription.deleted	sub_canceled	webhook	applied		2090-01-06 00:00:00+00	2026-12-31 08:46:36.73276+00	2026-12-31 08:46:36.733897+00	\\x9f04747b226964223a226576745f63616e63656c65645f34222c226f626a656374051af07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e64656c65746564222c2263726561746564223a333738373334343030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096315ad04222c09c1087375622e140015bf2e860020222c2273746174757301440ded3a920040363931323030302c226d65746164617461017b10757365725f0566312320227d2c226974656d73011f0927005b2d4a0873695f2e8c00a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274367f003a22002c656e64223a33383138343438059f107072696365017d0597050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512585f636f756e74223a317d7d7d5d7d2c22656e6465645f6101122c3537373833363830307d7d7d
evt_protected_1	customer.subscription.updated	sub_protected	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.801674+00	2026-12-31 08:46:36.811937+00	\\x8f04f0a87b226964223a226576745f70726f7465637465645f31222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b1558096319ae04222c09c30873756232150015c12e880044222c22737461747573223a226163746976655e9200406d65746164617461223a7b22757365725f0565352420227d2c226974656d73019b0928005b2d4c0873695f328c00a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f73746172743613013a220004656e293334393539303430302c227072696365017e0d99346963655f6261736963222c227265013e08696e670520406e74657276616c223a226d6f6e7468222c1513405f636f756e74223a317d7d7d5d7d7d7d7d
evt_protected_2	invoice.paid	sub_protected	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.869378+00	2026-12-31 08:46:36.873978+00	\\xc906f0a67b226964223a226576745f70726f7465637465645f32222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a22637573199d04222c09b204696e1914045f312eb1000d812c222c22737461747573223a220d8c9862696c6c696e675f726561736f6e223a22737562736372697074696f6e5f637265617465222c2209093ab3003063757272656e6379223a227573014d1c746f74616c223a3105d124616d6f756e745f6475653a1200057a1113107474656d70055a0c747275651511045f63013d44223a312c226e6578745f7061796d656e745f0d1f40223a6e756c6c2c22706172656e74223a7b316a32be001864657461696c7301f62ed5001117043a7b32180009fc394220227d7d2c226c696e65052a298e045b7b0dd711d31c7175616e7469747905aa14706572696f64012e107374617274362d0104656e293e40393539303430307d2c2270726963696e670130010b00652e9900051121a60519106261736963059076f1000c6974656d1546002c32de00361c0001a33d1329391dfb4a3c00012404695f322700305f706c616e222c2270726f726141304dbc1c7d7d7d5d7d7d7d7d
evt_protected_3	invoice_payment.paid	in_protected_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:36.938443+00	2026-12-31 08:46:36.943789+00	\\xf502787b226964223a226576745f70726f7465637465645f33222c226f626a656374051bf071656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a2263757319a510222c226964056f087061791dbc00311500043a8c000134091205393a360020737461747573223a220db218616d6f756e745f050e183a313030302c220dd401980dee0d121c5f696e74656e7422152311110c3a22706919b5185f31227d7d7d7d
evt_linked_1	customer.subscription.updated	sub_linked	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.080668+00	2026-12-31 08:46:37.088545+00	\\xf7036c7b226964223a226576745f6c696e6b65645f31222c226f626a6563740518f050656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c22637265050a903a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155809630dab04222c09bd087375621912113400222e820044222c22737461747573223a226163746976655e8c000c6d657461117f10757365725f056220227d2c226974656d73018c091f005b2d3a0873695f1980a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f73746172743601013a220004656e2121143831383434380500107072696365017b058d050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512405f636f756e74223a317d7d7d5d7d7d7d7d
evt_linked_2	invoice.paid	sub_linked	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.157323+00	2026-12-31 08:46:37.160474+00	\\xb5066c7b226964223a226576745f6c696e6b65645f32222c226f626a6563740518f069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a226375730d9a04222c09ac04696e11ab00311500040d7b2c222c22737461747573223a220d868c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6372656174655ead009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a120025001125107474656d7025070c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c227061722184043a7b316432be001864657461696c7301f62ed5001117043a7b32180009fc2d3f08227d7d218d046e6505272985045b7b0dd411d01c7175616e7469747905a714706572696f64012e10737461727436d70160656e64223a333831383434383030307d2c2270726963696e670130010b00652e9600051121a305190870726f058e76ec000c6974656d1544002c32d900361c0001a13d0e293411f64a3900012104695f1924305f706c616e222c2270726f726141254dab1c7d7d7d5d7d7d7d7d
evt_linked_3	invoice_payment.paid	in_linked_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.224316+00	2026-12-31 08:46:37.226161+00	\\xe6026c7b226964223a226576745f6c696e6b65645f33222c226f626a6563740518f08a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375730da204222c09b410696e70617911b600311500043a86000131091205362e330020737461747573223a220da918616d6f756e745f050e183a313030302c220dcb08223a7b11e50d120c5f696e74291e3a11000c3a22706919650c7d7d7d7d
evt_damaged_1	customer.subscription.created	sub_damaged	webhook	dead	subscription: status has the wrong type or is out of range	2090-01-01 00:00:00+00	2026-12-31 08:46:37.416589+00	2026-12-31 08:46:37.420183+00	\\xe001f0df7b226964223a226576745f64616d616765645f31222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e63726561746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375735f64616d61676564222c226964223a227375625f64616d61676564222c22737461747573223a377d7d7d
evt_renews-later_1	customer.subscription.updated	sub_renews-later	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.479585+00	2026-12-31 08:46:37.48506+00	\\x9e04847b226964223a226576745f72656e6577732d6c617465725f31222c226f626a656374051ef07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096332b10004222c09c9087375623e180015c72e8e0044222c22737461747573223a226163746976655e98000c6d657461118b10757365725f0568327c002c7d2c226974656d73223a7b22092b005b2d580873695f3e9200a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274361f013a220054656e64223a333738393539303430302c2270726963652125059f050e005f21971463222c227265013e08696e670520386e74657276616c223a226d6f6e7468213a0d13405f636f756e74223a317d7d7d5d7d7d7d7d
evt_renews-later_2	invoice.paid	sub_renews-later	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.526763+00	2026-12-31 08:46:37.533762+00	\\xdb06847b226964223a226576745f72656e6577732d6c617465725f32222c226f626a656374051ef069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a2263757332a00004222c09b804696e321700045f312eb7000d872c222c22737461747573223a220d928c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6372656174655eb9009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a1200250c1125107474656d7025130c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c227061722190043a7b317032be001864657461696c7301f62ed5001117043a7b32180009fc32450108227d7d219f046e65052d2997045b7b0dda11d61c7175616e7469747905ad14706572696f64012e10737461727436e90108656e64051140393539303430307d2c2270726963696e670130010b00652e9c00051121a90519106261736963059076f4000c6974656d1546002c32e100361c0001a33d16293c36fe004a3f00012704695f3e2a00305f706c616e222c2270726f726141394dcb1c7d7d7d5d7d7d7d7d
evt_renews-later_3	invoice_payment.paid	in_renews-later_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.577445+00	2026-12-31 08:46:37.585456+00	\\x8403f0987b226964223a226576745f72656e6577732d6c617465725f33222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a2263757332a80004222c09c010696e70617936c20000311500043a920001370912053c46390058737461747573223a2270616964222c22616d6f756e745f050e283a313030302c227061796d2117043a7b11f70d121c5f696e74656e7422152311110c3a2270693ea4000c7d7d7d7d
evt_second-subscription_1	customer.subscription.updated	sub_second-subscription	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.634198+00	2026-12-31 08:46:37.640821+00	\\xc004f0647b226964223a226576745f7365636f6e642d737562736372697074696f6e5f31222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e2e5300342e75706461746564222c22637265050aac3a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a6563740100115814223a226375734eb80004222c09d7087375625a1f00114e00222eef0044222c22737461747573223a226163746976655ea6000c6d657461119910757365725f096f46420120227d2c226974656d7301b909cb005b2d740873695f5aa000a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274363b013a220004656e215b143831383434380500107072696365018805ad050e285f6261736963222c227265013e08696e6705203c6e74657276616c223a2279656172222c1512405f636f756e74223a317d7d7d5d7d7d7d7d
evt_second-subscription_2	invoice.paid	sub_second-subscription	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.668689+00	2026-12-31 08:46:37.677511+00	\\x8507f0977b226964223a226576745f7365636f6e642d737562736372697074696f6e5f32222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a226375734ea70004222c09c604696e52c50000311500040d958c222c22737461747573223a2270616964222c2262696c6c696e675f726561736f6e223a22320a0109be5ec7003063757272656e6379223a227573014d58746f74616c223a313030302c22616d6f756e745f6475653a1200251a1125107474656d7025210c747275651511045f63013d44223a312c226e6578745f7061796d656e745f0d1f30223a6e756c6c2c22706172656e25302d7e32c8011864657461696c7301f62edf011117043a7b32180009fc4e4c0108227d7d21b4046e6505341c64617461223a5b7b0de111dd1c7175616e7469747905b414706572696f64012e10737461727436fe0104656e410f483831383434383030307d2c2270726963696e6701301070726963652ea300051121b00519106261736963059076fb000c6974656d1546002c32e800361c0001a33d1d29435205014a4600012e04695f5a3100145f706c616e2201dd086f7261615838223a66616c73657d7d7d5d7d7d7d7d
evt_failed-debit_3	invoice.voided	sub_failed-debit	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:37.924801+00	2026-12-31 08:46:37.932953+00	\\xd806847b226964223a226576745f6661696c65642d64656269745f33222c226f626a656374051ef06b656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e766f69646564222c2263726561746564223a333738373235373630302c226c6976656d6f6465223a66616c73652c2264617461223a7b15783c7b22637573746f6d6572223a2263757332a20004222c09ba04696e321700045f312eb9000d8978222c22737461747573223a22766f6964222c2262696c6c696e675f7265617305ce30737562736372697074696f6e5f09b03ab90010363931323001b93063757272656e6379223a227573014d1c746f74616c223a31051e24616d6f756e745f6475653a120004706101b10122107474656d7025100c747275651511045f63013a44223a312c226e6578745f7061796d656e745f0d1f28223a6e756c6c2c22706172218f043a7b316f32bb001864657461696c7301f32ed2001117043a7b321800093e32420108227d7d219c046e65052d1c64617461223a5b7b0dd711d31c7175616e7469747905ad14706572696f64012e10737461727425e6352d04656e21f7483831383434383030307d2c2270726963696e6701301070726963652e9c00051104223a052410655f70726f058e76f2000c6974656d1544002c01d039c9321c0001a11d1d4efc004a3f00012704695f3e2601145f706c616e2201cd086f7261094e45c61c7d7d7d5d7d7d7d7d
evt_charged-back-upgrade_7	charge.dispute.closed	ch_charged-back-upgrade_2	webhook	applied		2090-01-21 00:00:00+00	2026-12-31 08:46:39.491017+00	2026-12-31 08:46:39.496766+00	\\xf802f0a17b226964223a226576745f636861726765642d6261636b2d757067726164655f37222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a226368617267652e646973707574652e636c6f736564222c2263726561746564223a333738383634303030302c226c6976656d6f6465223a66616c73652c2264617461223a7b157f247b22637573746f6d6572015b04757352b10004222c09d1046470521f00045f322ed0000d9908222c22092c01580068663800487061796d656e745f696e74656e74223a227069662d0078616d6f756e74223a313030302c22737461747573223a226c6f7374227d7d7d
evt_second-subscription_3	invoice_payment.paid	in_second-subscription_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.717169+00	2026-12-31 08:46:37.72488+00	\\xa703f0b87b226964223a226576745f7365636f6e642d737562736372697074696f6e5f33222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375734eaf0004222c09ce10696e70617952d00000311500042c696e766f6963655f7061796d09da0d12054362400020737461747573223a220dd018616d6f756e745f050e183a313030302c221152183a7b2274797065052c05641c5f696e74656e7422152311110c3a2270695ab2000c7d7d7d7d
evt_second-subscription_4	customer.subscription.updated	sub_second-subscription_2	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:37.768+00	2026-12-31 08:46:37.772587+00	\\xc304f0647b226964223a226576745f7365636f6e642d737562736372697074696f6e5f34222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e2e5300342e75706461746564222c22637265050aac3a333738373235373630302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a6563740100115814223a226375734eb80004222c09d7087375624e1f00045f322ed7002ef10044222c22737461747573223a226163746976655ea8000c6d657461119b10757365725f097146440120227d2c226974656d7301bb09cd005b2d760873695f62a200a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274363f013a220004656e295f103939333630215f107072696365018a05af050e205f70726f222c227265013c08696e67051e386e74657276616c223a226d6f6e746821510d13405f636f756e74223a317d7d7d5d7d7d7d7d
evt_failed-debit_1	customer.subscription.updated	sub_failed-debit	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.821138+00	2026-12-31 08:46:37.827058+00	\\x9b04847b226964223a226576745f6661696c65642d64656269745f31222c226f626a656374051ef07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096332b10004222c09c9087375623e180015c72e8e0044222c22737461747573223a226163746976655e98000c6d657461118b10757365725f0568327c002c7d2c226974656d73223a7b22092b005b2d580873695f3e9200a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274361f013a220054656e64223a333831383434383030302c2270726963652125059f050e205f70726f222c227265013c08696e67051e346e74657276616c223a227965617221370d12405f636f756e74223a317d7d7d5d7d7d7d7d
evt_failed-debit_2	invoice.payment_failed	sub_failed-debit	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:37.876747+00	2026-12-31 08:46:37.877707+00	\\xe006847b226964223a226576745f6661696c65642d64656269745f32222c226f626a656374051eec656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e7061796d656e115abc222c2263726561746564223a333738373235373630302c226c6976656d6f6465223a66616c73652c2264617461223a7b15803c7b22637573746f6d6572223a2263757332aa0004222c09c204696e321700045f312ec1000d9178222c22737461747573223a226f70656e222c2262696c6c696e675f7265617305d630737562736372697074696f6e5f09b03ab90084363931323030302c2263757272656e6379223a22757364222c22746f74616c223a31051e24616d6f756e745f6475653a120004706101b120302c22617474656d7025100c747275651511045f63013a24223a312c226e6578745f31470d1f28223a6e756c6c2c227061722197043a7b317732bb001864657461696c7301f32ed2001117043a7b321800093e32420108227d7d219c046e65052d2994105b7b22616d0d9d05e51c7175616e7469747905ad14706572696f64012e10737461727425e6352d04656e21f7483831383434383030307d2c2270726963696e6701301070726963652e9c00051104223a052410655f70726f058e76f2000c6974656d1544002c01d039c9321c0001a11d1d4efc004a3f00012704695f3e2601145f706c616e2201cd086f7261094e45c61c7d7d7d5d7d7d7d7d
evt_refunded-add-on_4	customer.subscription.updated	sub_refunded-add-on	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:38.12957+00	2026-12-31 08:46:38.136156+00	\\xf405907b226964223a226576745f726566756e6465642d6164642d6f6e5f34222c226f626a6563740521f07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738393539303430302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155809633eb40004222c09cf087375624a1b00114600222e940044222c22737461747573223a226163746976653a9e0040363931323030302c226d65746164617461018710757365725f056b3a360120227d2c226974656d730126092e005b2d640873695f4a9800a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274368d003a22002c656e64223a3338313834343805ad107072696365018405a5050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512305f636f756e74223a317d7d7d2c0d475ac2001473746f726167213896c50035f001891de709c518373932303039365ec500196d5ec900106d6f6e74685aca00105d7d7d7d7d
evt_refunded-add-on_5	invoice.paid	sub_refunded-add-on	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:38.18494+00	2026-12-31 08:46:38.189354+00	\\xf106907b226964223a226576745f726566756e6465642d6164642d6f6e5f35222c226f626a6563740521f069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738393539303430302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a226375733ea30004222c09be04696e42bd0000321500040d8d2c222c22737461747573223a220d988862696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6379636c655ebe009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a120025111125107474656d7025180c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c227061722195043a7b317532bd001864657461696c7301f52ed4001117043a7b32180009fb3e470108227d7d21a7046e650530299f045b7b0ddd11d91c7175616e7469747905b014706572696f64012e10737461727436f10108656e6401114439323030393630307d2c2270726963696e670130010b00652e9f00051121ab05191873746f72616765059276f9000c6974656d1548002c32e600361c0001a53d1b29414203014a4200012a04695f4a2d0015a601da086f726141464dde1c7d7d7d5d7d7d7d7d
evt_refunded-add-on_1	customer.subscription.updated	sub_refunded-add-on	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:37.97487+00	2026-12-31 08:46:37.978342+00	\\xf405907b226964223a226576745f726566756e6465642d6164642d6f6e5f31222c226f626a6563740521f07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155809633eb40004222c09cf087375624a1b00114600222e940044222c22737461747573223a226163746976655e9e000c6d657461119110757365725f056b3a360120227d2c226974656d7301ad092e005b2d640873695f4a9800a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274362b013a220054656e64223a333831383434383030302c227072696365018405a5050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512305f636f756e74223a317d7d7d2c0d475ac2001473746f726167213811c515003418373839353930345ec500196d5ec900106d6f6e74685aca00105d7d7d7d7d
evt_refunded-add-on_2	invoice.paid	sub_refunded-add-on	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:38.021664+00	2026-12-31 08:46:38.029308+00	\\xa309907b226964223a226576745f726566756e6465642d6164642d6f6e5f32222c226f626a6563740521f069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a226375733ea30004222c09be04696e42bd0000311500040d8d2c222c22737461747573223a220d988c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6372656174655ebf009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a120025121125107474656d7025190c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c227061722196043a7b317632be001864657461696c7301f62ed5001117043a7b32180009fc3e480108227d7d21a8046e65053029a0045b7b0ddd08223a3501ea1c7175616e7469747905af14706572696f64012d10737461727436f10160656e64223a333831383434383030307d2c2270726963696e670130010b00652e9e00051121ab05190870726f058d76f4000c6974656d1544002c32e100361c0001a13d16293c42fe004a4200012a04695f4a2d00305f706c616e222c2270726f7261413f4dd70c7d7d7d2cfa32011837383935393034ba32011873746f72616765313615008f11a6523901105d7d7d7d7d
evt_refunded-add-on_3	invoice_payment.paid	in_refunded-add-on_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:38.075131+00	2026-12-31 08:46:38.078307+00	\\x9303907b226964223a226576745f726566756e6465642d6164642d6f6e5f33222c226f626a6563740521f071656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a226375733eab0004222c09c610696e7061793e1d00045f312ec8003a9800013a146e766f696365051c523c0020737461747573223a220dc418616d6f756e745f050e183a313030302c220de601aa2d000d120c5f696e7429393a11000c3a2270694aaa000c7d7d7d7d
evt_refunded-add-on_6	invoice_payment.paid	in_refunded-add-on_2	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:38.238101+00	2026-12-31 08:46:38.246085+00	\\x9303907b226964223a226576745f726566756e6465642d6164642d6f6e5f36222c226f626a6563740521f071656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738393539303430302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a226375733eab0004222c09c610696e7061793e1d00045f322ec8003a9800013a146e766f696365051c523c0020737461747573223a220dc418616d6f756e745f050e183a313030302c220de601aa2d000d120c5f696e7429393a11000c3a2270694aaa000c7d7d7d7d
evt_refunded-add-on_7	charge.refunded	cus_refunded-add-on	webhook	applied		2090-02-02 00:00:00+00	2026-12-31 08:46:38.293646+00	2026-12-31 08:46:38.303187+00	\\xcf02907b226964223a226576745f726566756e6465642d6164642d6f6e5f37222c226f626a6563740521f081656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a226368617267652e726566756e646564222c2263726561746564223a333738393637363830302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a010b3ea60004222c09c10463683e1a00045f322ec000099054222c227061796d656e745f696e74656e74223a227069523a0024616d6f756e74223a313001a8090e15291117113920223a747275657d7d7d
evt_declined-upgrade_1	customer.subscription.updated	sub_declined-upgrade	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:38.343447+00	2026-12-31 08:46:38.355647+00	\\xb104947b226964223a226576745f6465636c696e65642d757067726164655f31222c226f626a6563740522f07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096342b50004222c09d1087375624e1c0015cf2e960044222c22737461747573223a226163746976655ea0000c6d657461119310757365725f056c4284002c7d2c226974656d73223a7b22092f005b2d680873695f4e9a00a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274362f013a220054656e64223a333831383434383030302c227072696365213505a7050e005f21a71463222c227265013e08696e670520346e74657276616c223a227965617221450d12405f636f756e74223a317d7d7d5d7d7d7d7d
evt_declined-upgrade_2	invoice.paid	sub_declined-upgrade	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:38.446833+00	2026-12-31 08:46:38.455724+00	\\xf306947b226964223a226576745f6465636c696e65642d757067726164655f32222c226f626a6563740522f069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a2263757342a40004222c09c004696e421b00045f312ebf000d8f2c222c22737461747573223a220d9a8c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6372656174655ec1009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a120025141125107474656d70251b0c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c227061722198043a7b317832be001864657461696c7301f62ed5001117043a7b32180009fc42490108227d7d21ab046e65053129a3045b7b0dde11da1c7175616e7469747905b114706572696f64012e10737461727436f50160656e64223a333831383434383030307d2c2270726963696e670130010b00652ea000051121ad0519106261736963059076f8000c6974656d1546002c32e500361c0001a33d1a29404602014a4300012b04695f4e2e00305f706c616e222c2270726f726141454ddf1c7d7d7d5d7d7d7d7d
evt_declined-upgrade_3	invoice_payment.paid	in_declined-upgrade_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:38.521264+00	2026-12-31 08:46:38.531254+00	\\x9803947b226964223a226576745f6465636c696e65642d757067726164655f33222c226f626a6563740522f08a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a2263757342ac0004222c09c810696e706179421e00045f312eca003a9a00013b146e766f696365051c563d0020737461747573223a220dc718616d6f756e745f050e183a313030302c220de908223a7b31030d120c5f696e74293c3a11000c3a2270694eac000c7d7d7d7d
evt_declined-upgrade_5	invoice.payment_failed	sub_declined-upgrade	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:38.673311+00	2026-12-31 08:46:38.675231+00	\\xb309947b226964223a226576745f6465636c696e65642d757067726164655f35222c226f626a6563740522f073656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e7061796d656e745f6661696c6564222c2263726561746564223a333738373235373630302c226c6976656d6f6465223a66616c73652c2264617461223a7b15803c7b22637573746f6d6572223a2263757342ae0004222c09ca04696e421b00045f322ec9000d9978222c22737461747573223a226f70656e222c2262696c6c696e675f7265617305de48737562736372697074696f6e5f7570646174655ec1009c63757272656e6379223a22757364222c22746f74616c223a333936302c22616d6f756e745f6475653a120004706101b50122107474656d7025180c747275651511345f636f756e74223a312c226e6578013114796d656e745f0d1f2946283630333230302c2270617221a5043a7b318532c1001864657461696c7301f92ed8001117043a7b321800093e424c0120227d7d2c226c696e6505311c64617461223a5b7b0de13c223a2d3939302c227175616e7469747905b714706572696f64012e0c737461720db231f860656e64223a333831383434383030307d2c2270726963696e670130010b00652ea000051104223a052404655f41710063059076f8000c6974656d1546002c01d639d5321c0001a31d1d5e02014a4300012b04695f4e3001305f706c616e222c2270726f7261095621e0107d7d7d2c7b4d1710223a34393531361500590870726f31341500aa105d7d7d7d7d
evt_unpaid-year_4	customer.subscription.updated	sub_unpaid-year	webhook	applied		2091-01-01 00:00:00+00	2026-12-31 08:46:38.887603+00	2026-12-31 08:46:38.889965+00	\\x9804807b226964223a226576745f756e706169642d796561725f34222c226f626a656374051df07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333831383434383030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155809632eb00004222c09c7087375623a1700113e00222e8c004c222c22737461747573223a22706173745f6475655e98000c6d657461118b10757365725f05693d2c20227d2c226974656d7301a3092a005b2d560873695f3a9200a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274361d013a220054656e64223a333834393938343030302c2270726963650180059d050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512405f636f756e74223a317d7d7d5d7d7d7d7d
evt_unpaid-year_5	invoice.payment_failed	sub_unpaid-year	webhook	applied		2091-01-01 00:00:00+00	2026-12-31 08:46:38.940181+00	2026-12-31 08:46:38.944265+00	\\xdf06807b226964223a226576745f756e706169642d796561725f35222c226f626a656374051df073656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e7061796d656e745f6661696c6564222c2263726561746564223a333831383434383030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15803c7b22637573746f6d6572223a226375732ea90004222c09c004696e32bf0000321500040d8f78222c22737461747573223a226f70656e222c2262696c6c696e675f7265617305d444737562736372697074696f6e5f6379636c655eb6006863757272656e6379223a22757364222c22746f74616c223a31323005d624616d6f756e745f647565421400216628223a302c22617474656d7025110c747275651511045f63013c24223a312c226e6578745f31480d1f28223a6e756c6c2c227061722198043a7b317832be001864657461696c7301f62ed5001117043a7b321800093e2e440120227d7d2c226c696e65052c1c64617461223a5b7b0dd819d41c7175616e7469747905ae14706572696f64013010737461727436e80108656e6401114434393938343030307d2c2270726963696e670130010b00652e9d00051104223a052410655f70726f059076f3000c6974656d1544002c01d139cd321c0001a11d1d4afd004a3e00012604695f3a2601145f706c616e2201cb086f7261094c3066616c73657d7d7d5d7d7d7d7d
evt_charged-back-upgrade_4	customer.subscription.updated	sub_charged-back-upgrade	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:39.306099+00	2026-12-31 08:46:39.307377+00	\\xc304a47b226964223a226576745f636861726765642d6261636b2d757067726164655f34222c226f626a6563740526f07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738373235373630302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096352b90004222c09d9087375625e2000115000222e9e0044222c22737461747573223a226163746976653aa80040363931323030302c226d65746164617461019110757365725f05704e450120227d2c226974656d73012b0933005b2d780873695f5ea200a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f73746172743697003a22002c656e64223a3338313834343805b7107072696365018905af050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512405f636f756e74223a317d7d7d5d7d7d7d7d
evt_charged-back-upgrade_5	invoice.paid	sub_charged-back-upgrade	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:39.357716+00	2026-12-31 08:46:39.361392+00	\\xc609a47b226964223a226576745f636861726765642d6261636b2d757067726164655f35222c226f626a6563740526f069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738373235373630302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a2263757352a80004222c09c804696e56c70000321500040d972c222c22737461747573223a220da28c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f7570646174655ec9009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a1200251c1125107474656d7025230c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c2270617221a0043a7b318032be001864657461696c7301f62ed5001117043a7b32180009fc524d0108227d7d21b7046e65053529af045b7b0de23c223a2d3939302c227175616e7469747905b514706572696f64012e10737461727436010260656e64223a333831383434383030307d2c2270726963696e670130010b00652ea400051121b10519106261736963059076fc000c6974656d1546002c32e900361c0001a33d1e29445606014a4700012f04695f5e3200305f706c616e222c2270726f7261415129e60c7d7d7d2c393e00311500630870726f313c1500b2105d7d7d7d7d
evt_charged-back-upgrade_6	invoice_payment.paid	in_charged-back-upgrade_2	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:39.428236+00	2026-12-31 08:46:39.433526+00	\\xac03f0a07b226964223a226576745f636861726765642d6261636b2d757067726164655f36222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738373235373630302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a2263757352b00004222c09d010696e706179522200045f322ed2003aa200013f0912051c66410020737461747573223a220dd318616d6f756e745f050e303a313030302c227061796d656e05b90c74797065052c0512205f696e74656e74222c3e11000c3a2270695e73000c7d7d7d7d
evt_declined-upgrade_4	customer.subscription.updated	sub_declined-upgrade	webhook	applied		2090-01-05 00:00:00+00	2026-12-31 08:46:38.588605+00	2026-12-31 08:46:38.594108+00	\\xb104947b226964223a226576745f6465636c696e65642d757067726164655f34222c226f626a6563740522f07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738373235373630302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096342b50004222c09d1087375624e1c0015cf2e96004c222c22737461747573223a22706173745f6475653aa20040363931323030302c226d65746164617461018b10757365725f056e4286002c7d2c226974656d73223a7b22092f005b2d6a0873695f4e9c00a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274368f003a22002c656e64223a3338313834343805af10707269636501ac05a7050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512405f636f756e74223a317d7d7d5d7d7d7d7d
evt_unpaid-year_1	customer.subscription.updated	sub_unpaid-year	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:38.741939+00	2026-12-31 08:46:38.744274+00	\\x9604807b226964223a226576745f756e706169642d796561725f31222c226f626a656374051df07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155809632eb00004222c09c7087375623a1700113e00222e8c0044222c22737461747573223a226163746976655e96000c6d657461118910757365725f05673d2a20227d2c226974656d7301a1092a005b2d540873695f3a9000a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274361b013a220054656e64223a333831383434383030302c2270726963650180059d050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512405f636f756e74223a317d7d7d5d7d7d7d7d
evt_unpaid-year_2	invoice.paid	sub_unpaid-year	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:38.798185+00	2026-12-31 08:46:38.803341+00	\\xd306807b226964223a226576745f756e706169642d796561725f32222c226f626a656374051dd4656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e014fbc222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a226375732e9f0004222c09b604696e32b50000311500040d852c222c22737461747573223a220d907462696c6c696e675f726561736f6e223a22737562736372697074696f6e5f09ae5eb7006063757272656e6379223a22757364222c22746f74616c223a3105d524616d6f756e745f6475653a1200250a1113107474656d7025110c747275651511045f63013d44223a312c226e6578745f7061796d656e745f0d1f28223a6e756c6c2c22706172218e043a7b316e32be001864657461696c7301f62ed5001117043a7b32180009fc2e440108227d7d219c046e65052c2994045b7b0dd911d51c7175616e7469747905ac14706572696f64012e10737461727436e60104656e21f7483831383434383030307d2c2270726963696e6701301070726963652e9b00051121a805190870726f058e76f1000c6974656d1544002c32de00361c0001a13d13293932fb004a3e00012604695f3a2900145f706c616e2201cb086f726141344dc41c7d7d7d5d7d7d7d7d
evt_unpaid-year_3	invoice_payment.paid	in_unpaid-year_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:38.850894+00	2026-12-31 08:46:38.851961+00	\\xff02807b226964223a226576745f756e706169642d796561725f33222c226f626a656374051df08a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375732ea70004222c09be10696e70617932c00000311500043a900001360912053b42380020737461747573223a22016801f7146d6f756e745f050e183a313030302c220dda08223a7b11f40d120c5f696e74292d3a11000c3a2270692ebb00185f31227d7d7d7d
evt_unpaid-year_6	customer.subscription.updated	sub_unpaid-year	webhook	applied		2091-01-06 00:00:00+00	2026-12-31 08:46:39.004227+00	2026-12-31 08:46:39.006137+00	\\xdb05807b226964223a226576745f756e706169642d796561725f36222c226f626a656374051df07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333831383838303030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155809632eb00004222c09c7087375623a1700113e00222e8c0044222c22737461747573223a226163746976653e96000434340197142c226d657461118910757365725f05673d2a20227d2c226974656d730122092a005b2d540873695f3a9000a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274291b11853a22002c656e64223a3338343939383405a51070726963650180059d050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512305f636f756e74223a317d7d7d2c0d474abe001473746f726167212c9ac10000382145dac100196dcac500105d7d7d7d7d
evt_unpaid-year_7	invoice.paid	sub_unpaid-year	webhook	applied		2091-01-06 00:00:00+00	2026-12-31 08:46:39.067726+00	2026-12-31 08:46:39.07653+00	\\xd906807b226964223a226576745f756e706169642d796561725f37222c226f626a656374051dd4656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e014fbc222c2263726561746564223a333831383838303030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a226375732e9f0004222c09b604696e32b50000331500040d852c222c22737461747573223a220d908c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f7570646174655eb7006063757272656e6379223a22757364222c22746f74616c223a3105d524616d6f756e745f6475653a1200250a1113107474656d7025110c747275651511045f63013d44223a312c226e6578745f7061796d656e745f0d1f28223a6e756c6c2c22706172218e043a7b316e32be001864657461696c7301f62ed5001117043a7b32180009fc2e440108227d7d219c046e65052c2994045b7b0dd911d51c7175616e7469747905ac14706572696f64012e10737461727436e60104656e25f74434393938343030307d2c2270726963696e670130010b00652e9b00051121a805191873746f72616765059276f5000c6974656d1548002c32e200361c0001a53d17293d32ff004a3e00012604695f3a2900159e01d2086f7261413b29d01c7d7d7d5d7d7d7d7d
evt_unpaid-year_8	invoice_payment.paid	in_unpaid-year_3	webhook	applied		2091-01-06 00:00:00+00	2026-12-31 08:46:39.127404+00	2026-12-31 08:46:39.13395+00	\\xff02807b226964223a226576745f756e706169642d796561725f38222c226f626a656374051df08a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333831383838303030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375732ea70004222c09be10696e70617932c00000331500043a900001360912053b2e5100053820737461747573223a22011701f7146d6f756e745f050e183a313030302c220dda08223a7b11f40d120c5f696e74292d3a11000c3a2270693a6a000c7d7d7d7d
evt_charged-back-upgrade_1	customer.subscription.updated	sub_charged-back-upgrade	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:39.177876+00	2026-12-31 08:46:39.180442+00	\\xc504a47b226964223a226576745f636861726765642d6261636b2d757067726164655f31222c226f626a6563740526f07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b1558096352b90004222c09d9087375625e2000115000222e9e0044222c22737461747573223a226163746976655ea8000c6d657461119b10757365725f05704e450120227d2c226974656d7301bc0933005b2d780873695f5ea200a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274363f013a220054656e64223a333831383434383030302c227072696365018905af050e005f21b71463222c227265013e08696e6705203c6e74657276616c223a2279656172222c1512405f636f756e74223a317d7d7d5d7d7d7d7d
evt_charged-back-upgrade_2	invoice.paid	sub_charged-back-upgrade	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:39.229711+00	2026-12-31 08:46:39.233431+00	\\x8b07a47b226964223a226576745f636861726765642d6261636b2d757067726164655f32222c226f626a6563740526f069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a2263757352a80004222c09c804696e56c70000311500040d972c222c22737461747573223a220da28c62696c6c696e675f726561736f6e223a22737562736372697074696f6e5f6372656174655ec9009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a1200251c1125107474656d7025230c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c2270617221a0043a7b318032be001864657461696c7301f62ed5001117043a7b32180009fc524d0108227d7d21b7046e65053529af045b7b0de211de1c7175616e7469747905b514706572696f64012e10737461727436010260656e64223a333831383434383030307d2c2270726963696e670130010b00652ea400051121b10519106261736963059076fc000c6974656d1546002c32e900361c0001a33d1e29445606014a4700012f04695f5e3200305f706c616e222c2270726f726141514df31c7d7d7d5d7d7d7d7d
evt_charged-back-upgrade_3	invoice_payment.paid	in_charged-back-upgrade_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:39.281026+00	2026-12-31 08:46:39.283976+00	\\xac03f0a07b226964223a226576745f636861726765642d6261636b2d757067726164655f33222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a2263757352b00004222c09d010696e706179522200045f312ed2003aa200013f0912051c66410020737461747573223a220dd318616d6f756e745f050e303a313030302c227061796d656e05b90c74797065052c0512205f696e74656e74222c3e11000c3a2270695e73000c7d7d7d7d
evt_refunded-last-month_1	customer.subscription.updated	sub_refunded-last-month	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:39.539256+00	2026-12-31 08:46:39.543843+00	\\xc104f0a87b226964223a226576745f726566756e6465642d6c6173742d6d6f6e74685f31222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155804223a010b4eb80004222c09d7087375625a1f0015d52e9c0044222c22737461747573223a226163746976655ea6000c6d657461119910757365725f056f4a420120227d2c226974656d7301b90932005b2d740873695f5aa000a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274363b013a220030656e64223a3337383935393034215b107072696365018805ad050e285f6261736963222c227265013e08696e670520246e74657276616c223a224507214f0d13405f636f756e74223a317d7d7d5d7d7d7d7d
evt_refunded-last-month_4	customer.subscription.updated	sub_refunded-last-month	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:39.715934+00	2026-12-31 08:46:39.723966+00	\\xc104f0a87b226964223a226576745f726566756e6465642d6c6173742d6d6f6e74685f34222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738393539303430302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155804223a010b4eb80004222c09d7087375625a1f0015d52e9c0044222c22737461747573223a226163746976655ea6000c6d657461119910757365725f056f4a420120227d2c226974656d7301b90932005b2d740873695f5aa000a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274363b013a220030656e64223a3337393230303936215b107072696365018805ad050e285f6261736963222c227265013e08696e670520246e74657276616c223a224507214f0d13405f636f756e74223a317d7d7d5d7d7d7d7d
evt_refunded-last-month_5	charge.refunded	cus_refunded-last-month	webhook	applied		2090-02-01 00:00:00+00	2026-12-31 08:46:39.79698+00	2026-12-31 08:46:39.799585+00	\\xdf02f0627b226964223a226576745f726566756e6465642d6c6173742d6d6f6e74685f35222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a226368617267652e1158bc222c2263726561746564223a333738393539303430302c226c6976656d6f6465223a66616c73652c2264617461223a7b1579247b22637573746f6d657201550875735f11521daa04222c09c90463684e1e00045f312ec80054636861726765222c227061796d656e745f696e74656e01e2047069623e002c616d6f756e74223a31303030110e152d1117113d20223a747275657d7d7d
evt_credit-note_1	customer.subscription.updated	sub_credit-note	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:39.842441+00	2026-12-31 08:46:39.846959+00	\\x9604807b226964223a226576745f6372656469742d6e6f74655f31222c226f626a656374051df07a656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22637573746f6d65722e737562736372697074696f6e2e75706461746564222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b1587007b155809632eb00004222c09c7087375623a1700113e00222e8c0044222c22737461747573223a226163746976655e96000c6d657461118910757365725f05673d2a20227d2c226974656d7301a1092a005b2d540873695f3a9000a05f706c616e222c227175616e74697479223a312c2263757272656e745f706572696f645f7374617274361b013a220054656e64223a333831383434383030302c2270726963650180059d050e205f70726f222c227265013c08696e67051e3c6e74657276616c223a2279656172222c1512405f636f756e74223a317d7d7d5d7d7d7d7d
evt_credit-note_4	credit_note.created	cus_credit-note	webhook	ignored	no rule concerns this type of event	2090-01-04 00:00:00+00	2026-12-31 08:46:39.98809+00	2026-12-31 08:46:39.992618+00	\\xf102f05a7b226964223a226576745f6372656469742d6e6f74655f34222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a226372656469745f0149282e63726561746564222c22110a903a333738373137313230302c226c6976656d6f6465223a66616c73652c2264617461223a7b157d247b22637573746f6d657201590475732ea60004222c09bd04636e2e1600045f312ebc000919058c012f106e766f696301a4006946340008747970011a20706f73745f7061796d09f51473746174757301320873737505c924616d6f756e74223a313001c22c6f75745f6f665f62616e645f361a004af100087d7d7d
evt_refunded-last-month_2	invoice.paid	sub_refunded-last-month	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:39.59973+00	2026-12-31 08:46:39.603732+00	\\x8507f0977b226964223a226576745f726566756e6465642d6c6173742d6d6f6e74685f32222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a226375734ea70004222c09c604696e52c50000311500040d95c0222c22737461747573223a2270616964222c2262696c6c696e675f726561736f6e223a22737562736372697074696f6e5f09be5ec7003063757272656e6379223a227573014d58746f74616c223a313030302c22616d6f756e745f6475653a1200251a1125107474656d7025210c747275651511045f63013d44223a312c226e6578745f7061796d656e745f0d1f30223a6e756c6c2c22706172656e25302d7e32be001864657461696c7301f64e1700043a7b32180009fc4e4c0108227d7d21b4046e6505341c64617461223a5b7b0de111dd1c7175616e7469747905b414706572696f64012e10737461727436fe0104656e490f40393539303430307d2c2270726963696e670130010b006515ba111121b00519106261736963059076fb000c6974656d1546002c32e800361c0001a33d1d29435205014a4600012e04695f5a3100305f706c616e222c2270726f7261414e38223a66616c73657d7d7d5d7d7d7d7d
evt_refunded-last-month_3	invoice_payment.paid	in_refunded-last-month_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:39.659035+00	2026-12-31 08:46:39.664371+00	\\xa703f0b87b226964223a226576745f726566756e6465642d6c6173742d6d6f6e74685f33222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b226f626a656374223a7b22637573746f6d6572223a226375734eaf0004222c09ce10696e70617952d00000311500043aa000013e0912054362400020737461747573223a220dd018616d6f756e745f050e283a313030302c227061796d212c183a7b2274797065052c05121c5f696e74656e7422152311110c3a2270695ab2000c7d7d7d7d
evt_credit-note_2	invoice.paid	sub_credit-note	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:39.88216+00	2026-12-31 08:46:39.888888+00	\\xd306807b226964223a226576745f6372656469742d6e6f74655f32222c226f626a656374051df069656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963652e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b15763c7b22637573746f6d6572223a226375732e9f0004222c09b604696e32b50000311500040d852c222c22737461747573223a220d906c62696c6c696e675f726561736f6e223a22737562736372697074696f05510061056209093ab7009c63757272656e6379223a22757364222c22746f74616c223a313030302c22616d6f756e745f6475653a1200250a1125107474656d70055a0c747275651511345f636f756e74223a312c226e6578013414796d656e745f0d1f28223a6e756c6c2c22706172218e043a7b316e32be001864657461696c7301f62ed5001117043a7b32180009fc01f331f908227d7d219c046e65052c2994045b7b0dd911d51c7175616e7469747905ac14706572696f64012e107374617274362f0104656e2140483831383434383030307d2c2270726963696e6701301070726963652e9b00051121a805190870726f058e76f1000c6974656d1544002c32de00361c0001a13d13293932fb004a3e00012604695f3a2900145f706c616e2201cb086f726141344dc41c7d7d7d5d7d7d7d7d
evt_credit-note_3	invoice_payment.paid	in_credit-note_1	webhook	applied		2090-01-01 00:00:00+00	2026-12-31 08:46:39.937931+00	2026-12-31 08:46:39.946239+00	\\xff02f0977b226964223a226576745f6372656469742d6e6f74655f33222c226f626a656374223a226576656e74222c226170695f76657273696f6e223a22323032352d30372d33302e626173696c222c2274797065223a22696e766f6963655f7061796d656e742e70616964222c2263726561746564223a333738363931323030302c226c6976656d6f6465223a66616c73652c2264617461223a7b157e3c7b22637573746f6d6572223a226375732ea70004222c09be10696e70617932c00000311500043a900001360912053b42380020737461747573223a220db818616d6f756e745f050e283a313030302c227061796d2114183a7b2274797065052c05120c5f696e74292d3a11000c3a2270692ebb00185f31227d7d7d7d
\.


--
-- Data for Name: subscriptions; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.subscriptions (id, facts, user_id, customer_id, status, event_id, access_until, reason, protected_until, revoked_at, live, since, renewed_at, plan, price_id, price_interval, quantity, period_start, period_end, trial_end, cancel_at, pause_behavior, kind, grants, zero_quantity, billing_anchor) FROM stdin;
sub_pruned-year	{"snapshots":[{"event":"evt_pruned-year_1","at":3786912000,"customer":"cus_pruned-year","status":"active","created":3786912000,"items":[{"id":"si_sub_pruned-year_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"pruned-year"}}],"good_at":3786912000}	pruned-year	cus_pruned-year	active	evt_pruned-year_1	2091-01-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_pruned-year","item":"si_sub_pruned-year_plan","plan":"pro","quantity":1,"access_until":3818534400,"reason":"active"}]	f	\N
sub_pruned-renewal	{"snapshots":[{"event":"evt_pruned-renewal_1","at":3786912000,"customer":"cus_pruned-renewal","status":"active","created":3786912000,"items":[{"id":"si_sub_pruned-renewal_plan","price":"price_basic","interval":"month","quantity":1}],"period_start":3786912000,"period_end":3789590400,"metadata":{"user_id":"pruned-renewal"}}],"good_at":3786912000}	pruned-renewal	cus_pruned-renewal	active	evt_pruned-renewal_1	2090-03-02 00:00:00+00	payment	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	basic	price_basic	month	1	2090-01-01 00:00:00+00	2090-02-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_pruned-renewal","item":"si_sub_pruned-renewal_plan","plan":"basic","quantity":1,"access_until":3792096000,"reason":"payment"}]	f	\N
sub_pruned-invoice	{"checkouts":{"cs_pruned-invoice":{"event":"evt_pruned-invoice_1","at":3786912000,"state":"paid","subscription":"sub_pruned-invoice","customer":"cus_pruned-invoice","metadata":{"client_reference_id":"pruned-invoice"},"first_seen":3786912000}}}	pruned-invoice	cus_pruned-invoice			2091-01-02 00:00:00+00	payment	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro		1	\N	\N	\N	\N		plan	[{"source":"subscription","source_id":"sub_pruned-invoice","item":"si_sub_pruned-invoice_plan","plan":"pro","quantity":1,"access_until":3818534400,"reason":"payment"}]	f	\N
sub_pruned-refund	{"snapshots":[{"event":"evt_pruned-refund_1","at":3786912000,"customer":"cus_pruned-refund","status":"active","created":3786912000,"items":[{"id":"si_sub_pruned-refund_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"pruned-refund"}}],"good_at":3786912000}	pruned-refund	cus_pruned-refund	active	evt_pruned-refund_1	2090-01-04 00:00:00+00	revoked	\N	2090-01-04 00:00:00+00	f	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_pruned-refund","item":"si_sub_pruned-refund_plan","plan":"pro","quantity":1,"access_until":3787171200,"reason":"revoked"}]	f	\N
sub_pruned-upgrade	{"snapshots":[{"event":"evt_pruned-upgrade_4","at":3787257600,"customer":"cus_pruned-upgrade","status":"active","created":3786912000,"items":[{"id":"si_sub_pruned-upgrade_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"pruned-upgrade"}}],"good_at":3787257600}	pruned-upgrade	cus_pruned-upgrade	active	evt_pruned-upgrade_4	2091-01-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_pruned-upgrade","item":"si_sub_pruned-upgrade_plan","plan":"pro","quantity":1,"access_until":3818534400,"reason":"active"}]	f	\N
sub_pruned-debt	{"snapshots":[{"event":"evt_pruned-debt_4","at":3789590400,"customer":"cus_pruned-debt","status":"past_due","created":3789590400,"items":[{"id":"si_sub_pruned-debt_plan","price":"price_basic","interval":"month","quantity":1}],"period_start":3789590400,"period_end":3792009600,"metadata":{"user_id":"pruned-debt"}}],"past_due_since":{"3789590400":3789590400},"good_at":3786912000}	pruned-debt	cus_pruned-debt	past_due	evt_pruned-debt_4	2090-02-05 00:00:00+00	grace	\N	\N	f	2090-02-01 00:00:00+00	2090-02-01 00:00:00+00	basic	price_basic	month	1	2090-02-01 00:00:00+00	2090-03-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_pruned-debt","item":"si_sub_pruned-debt_plan","plan":"basic","quantity":1,"access_until":3789936000,"reason":"grace"}]	f	\N
sub_pruned-two-items	{"snapshots":[{"event":"evt_pruned-two-items_1","at":3786912000,"customer":"cus_pruned-two-items","status":"active","created":3786912000,"items":[{"id":"si_sub_pruned-two-items_plan","price":"price_pro","interval":"year","quantity":1},{"id":"si_sub_pruned-two-items_storage","price":"price_storage","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"pruned-two-items"}}],"good_at":3786912000}	pruned-two-items	cus_pruned-two-items	active	evt_pruned-two-items_1	2091-01-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_pruned-two-items","item":"si_sub_pruned-two-items_plan","plan":"pro","quantity":1,"access_until":3818534400,"reason":"active"}]	f	\N
sub_steady	{"snapshots":[{"event":"evt_steady_2","at":3786912000,"customer":"cus_steady","status":"active","created":3786912000,"items":[{"id":"si_sub_steady_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"steady"}}],"good_at":3786912000,"checkouts":{"cs_steady":{"event":"evt_steady_1","at":3786912000,"state":"paid","subscription":"sub_steady","customer":"cus_steady","metadata":{"client_reference_id":"steady"},"first_seen":3786912000}}}	steady	cus_steady	active	evt_steady_2	2091-01-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_steady","item":"si_sub_steady_plan","plan":"pro","quantity":1,"access_until":3818534400,"reason":"active"}]	f	\N
sub_trial	{"snapshots":[{"event":"evt_trial_1","at":3786912000,"customer":"cus_trial","status":"trialing","created":3786912000,"items":[{"id":"si_sub_trial_plan","price":"price_pro","interval":"month","quantity":1}],"period_start":3786912000,"period_end":3788121600,"metadata":{"user_id":"trial"}}],"good_at":3786912000}	trial	cus_trial	trialing	evt_trial_1	2090-01-16 00:00:00+00	trial	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	month	1	2090-01-01 00:00:00+00	2090-01-15 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_trial","item":"si_sub_trial_plan","plan":"pro","quantity":1,"access_until":3788208000,"reason":"trial"}]	f	\N
sub_refunded	{"snapshots":[{"event":"evt_refunded_1","at":3786912000,"customer":"cus_refunded","status":"active","created":3786912000,"items":[{"id":"si_sub_refunded_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"refunded"}}],"good_at":3786912000}	refunded	cus_refunded	active	evt_refunded_1	2090-01-04 00:00:00+00	revoked	\N	2090-01-04 00:00:00+00	f	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_refunded","item":"si_sub_refunded_plan","plan":"pro","quantity":1,"access_until":3787171200,"reason":"revoked"}]	f	\N
sub_second-subscription_2	{"snapshots":[{"event":"evt_second-subscription_4","at":3787257600,"customer":"cus_second-subscription","status":"active","created":3787257600,"items":[{"id":"si_sub_second-subscription_2_plan","price":"price_pro","interval":"month","quantity":1}],"period_start":3787257600,"period_end":3789936000,"metadata":{"user_id":"second-subscription"}}],"good_at":3787257600}	second-subscription	cus_second-subscription	active	evt_second-subscription_4	2090-02-06 00:00:00+00	active	\N	\N	t	2090-01-05 00:00:00+00	2090-01-05 00:00:00+00	pro	price_pro	month	1	2090-01-05 00:00:00+00	2090-02-05 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_second-subscription_2","item":"si_sub_second-subscription_2_plan","plan":"pro","quantity":1,"access_until":3790022400,"reason":"active"}]	f	\N
sub_failed-debit	{"snapshots":[{"event":"evt_failed-debit_1","at":3786912000,"customer":"cus_failed-debit","status":"active","created":3786912000,"items":[{"id":"si_sub_failed-debit_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"failed-debit"}}],"good_at":3786912000}	failed-debit	cus_failed-debit	active	evt_failed-debit_1	2090-01-12 00:00:00+00	grace	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_failed-debit","item":"si_sub_failed-debit_plan","plan":"pro","quantity":1,"access_until":3787862400,"reason":"grace"}]	f	\N
sub_linked	{"snapshots":[{"event":"evt_linked_1","at":3786912000,"customer":"cus_linked","status":"active","created":3786912000,"items":[{"id":"si_sub_linked_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000}],"good_at":3786912000}	linked	cus_linked	active	evt_linked_1	2091-01-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_linked","item":"si_sub_linked_plan","plan":"pro","quantity":1,"access_until":3818534400,"reason":"active"}]	f	\N
sub_past-due	{"snapshots":[{"event":"evt_past-due_4","at":3789590400,"customer":"cus_past-due","status":"past_due","created":3789590400,"items":[{"id":"si_sub_past-due_plan","price":"price_basic","interval":"month","quantity":1}],"period_start":3789590400,"period_end":3792009600,"metadata":{"user_id":"past-due"}}],"past_due_since":{"3789590400":3789590400},"good_at":3786912000}	past-due	cus_past-due	past_due	evt_past-due_4	2090-02-05 00:00:00+00	grace	\N	\N	f	2090-02-01 00:00:00+00	2090-02-01 00:00:00+00	basic	price_basic	month	1	2090-02-01 00:00:00+00	2090-03-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_past-due","item":"si_sub_past-due_plan","plan":"basic","quantity":1,"access_until":3789936000,"reason":"grace"}]	f	\N
sub_canceled	{"snapshots":[{"event":"evt_canceled_4","at":3787344000,"customer":"cus_canceled","status":"canceled","created":3786912000,"items":[{"id":"si_sub_canceled_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"ended_at":1577836800,"metadata":{"user_id":"canceled"}}],"good_at":3786912000}	canceled	cus_canceled	canceled	evt_canceled_4	2020-01-01 00:00:00+00	ended	\N	\N	f	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_canceled","item":"si_sub_canceled_plan","plan":"pro","quantity":1,"access_until":1577836800,"reason":"ended"}]	f	\N
sub_protected	{"snapshots":[{"event":"evt_protected_1","at":3786912000,"customer":"cus_protected","status":"active","created":3786912000,"items":[{"id":"si_sub_protected_plan","price":"price_basic","interval":"month","quantity":1}],"period_start":3786912000,"period_end":3789590400,"metadata":{"user_id":"protected"}}],"good_at":3786912000,"protection":{"start":3786912000,"days":90}}	protected	cus_protected	active	evt_protected_1	2090-04-01 00:00:00+00	protected	2090-04-01 00:00:00+00	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	basic	price_basic	month	1	2090-01-01 00:00:00+00	2090-02-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_protected","item":"si_sub_protected_plan","plan":"basic","quantity":1,"access_until":3794688000,"reason":"protected"}]	f	\N
sub_renews-later	{"snapshots":[{"event":"evt_renews-later_1","at":3786912000,"customer":"cus_renews-later","status":"active","created":3786912000,"items":[{"id":"si_sub_renews-later_plan","price":"price_basic","interval":"month","quantity":1}],"period_start":3786912000,"period_end":3789590400,"metadata":{"user_id":"renews-later"}}],"good_at":3786912000}	renews-later	cus_renews-later	active	evt_renews-later_1	2090-02-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	basic	price_basic	month	1	2090-01-01 00:00:00+00	2090-02-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_renews-later","item":"si_sub_renews-later_plan","plan":"basic","quantity":1,"access_until":3789676800,"reason":"active"}]	f	\N
sub_second-subscription	{"snapshots":[{"event":"evt_second-subscription_1","at":3786912000,"customer":"cus_second-subscription","status":"active","created":3786912000,"items":[{"id":"si_sub_second-subscription_plan","price":"price_basic","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"second-subscription"}}],"good_at":3786912000}	second-subscription	cus_second-subscription	active	evt_second-subscription_1	2091-01-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	basic	price_basic	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_second-subscription","item":"si_sub_second-subscription_plan","plan":"basic","quantity":1,"access_until":3818534400,"reason":"active"}]	f	\N
sub_refunded-add-on	{"snapshots":[{"event":"evt_refunded-add-on_4","at":3789590400,"customer":"cus_refunded-add-on","status":"active","created":3786912000,"items":[{"id":"si_sub_refunded-add-on_plan","price":"price_pro","interval":"year","quantity":1},{"id":"si_sub_refunded-add-on_storage","price":"price_storage","interval":"month","quantity":1,"period_start":3789590400,"period_end":3792009600}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"refunded-add-on"}}],"good_at":3789590400}	refunded-add-on	cus_refunded-add-on	active	evt_refunded-add-on_4	2091-01-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_refunded-add-on","item":"si_sub_refunded-add-on_plan","plan":"pro","quantity":1,"access_until":3818534400,"reason":"active"}]	f	\N
sub_declined-upgrade	{"snapshots":[{"event":"evt_declined-upgrade_4","at":3787257600,"customer":"cus_declined-upgrade","status":"past_due","created":3786912000,"items":[{"id":"si_sub_declined-upgrade_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"declined-upgrade"}}],"past_due_since":{"3787257600":3787257600},"good_at":3786912000}	declined-upgrade	cus_declined-upgrade	past_due	evt_declined-upgrade_4	2091-01-02 00:00:00+00	grace	\N	\N	f	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_declined-upgrade","item":"si_sub_declined-upgrade_plan","plan":"basic","quantity":1,"access_until":3818534400,"reason":"grace"}]	f	\N
sub_unpaid-year	{"snapshots":[{"event":"evt_unpaid-year_6","at":3818880000,"customer":"cus_unpaid-year","status":"active","created":3818448000,"items":[{"id":"si_sub_unpaid-year_plan","price":"price_pro","interval":"year","quantity":1,"period_start":3818448000,"period_end":3849984000},{"id":"si_sub_unpaid-year_storage","price":"price_storage","interval":"year","quantity":1}],"period_start":3818880000,"period_end":3849984000,"metadata":{"user_id":"unpaid-year"}}],"past_due_since":{"3818448000":3818448000},"good_at":3818880000}	unpaid-year	cus_unpaid-year	active	evt_unpaid-year_6	2092-01-02 00:00:00+00	active	\N	\N	t	2091-01-01 00:00:00+00	2091-01-01 00:00:00+00	pro	price_pro	year	1	2091-01-01 00:00:00+00	2092-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_unpaid-year","item":"si_sub_unpaid-year_plan","plan":"pro","quantity":1,"access_until":3850070400,"reason":"active"}]	f	\N
sub_charged-back-upgrade	{"snapshots":[{"event":"evt_charged-back-upgrade_4","at":3787257600,"customer":"cus_charged-back-upgrade","status":"active","created":3786912000,"items":[{"id":"si_sub_charged-back-upgrade_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"charged-back-upgrade"}}],"good_at":3787257600}	charged-back-upgrade	cus_charged-back-upgrade	active	evt_charged-back-upgrade_4	2091-01-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_charged-back-upgrade","item":"si_sub_charged-back-upgrade_plan","plan":"pro","quantity":1,"access_until":3818534400,"reason":"active"}]	f	\N
sub_refunded-last-month	{"snapshots":[{"event":"evt_refunded-last-month_4","at":3789590400,"customer":"cus_refunded-last-month","status":"active","created":3789590400,"items":[{"id":"si_sub_refunded-last-month_plan","price":"price_basic","interval":"month","quantity":1}],"period_start":3789590400,"period_end":3792009600,"metadata":{"user_id":"refunded-last-month"}}],"good_at":3789590400}	refunded-last-month	cus_refunded-last-month	active	evt_refunded-last-month_4	2090-02-01 00:00:00+00	revoked	\N	2090-02-01 00:00:00+00	f	2090-02-01 00:00:00+00	2090-02-01 00:00:00+00	basic	price_basic	month	1	2090-02-01 00:00:00+00	2090-03-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_refunded-last-month","item":"si_sub_refunded-last-month_plan","plan":"basic","quantity":1,"access_until":3789590400,"reason":"revoked"}]	f	\N
sub_credit-note	{"snapshots":[{"event":"evt_credit-note_1","at":3786912000,"customer":"cus_credit-note","status":"active","created":3786912000,"items":[{"id":"si_sub_credit-note_plan","price":"price_pro","interval":"year","quantity":1}],"period_start":3786912000,"period_end":3818448000,"metadata":{"user_id":"credit-note"}}],"good_at":3786912000}	credit-note	cus_credit-note	active	evt_credit-note_1	2091-01-02 00:00:00+00	active	\N	\N	t	2090-01-01 00:00:00+00	2090-01-01 00:00:00+00	pro	price_pro	year	1	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N		plan	[{"source":"subscription","source_id":"sub_credit-note","item":"si_sub_credit-note_plan","plan":"pro","quantity":1,"access_until":3818534400,"reason":"active"}]	f	\N
\.


--
-- Data for Name: task_requests; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.task_requests (user_id, id, type, day, task, started_at, ended_at, occurred_at, stored_at, action, code, day_id, entry_id, effective_at, created_at) FROM stdin;
steady	req_steady_5	task.switch	2025-03-03	Review	\N	\N	2025-03-03 09:00:00+00	2026-12-31 08:46:35.683247+00	started	\N	85c781d5-1dfa-40a1-b681-e8f4756b94bb	6616d691-0924-4a16-9f82-b91d4f1ee670	2025-03-03 09:00:00+00	2026-12-31 08:46:35.692549+00
steady	req_steady_6	task.switch	2025-03-03	Mail	\N	\N	2025-03-03 10:00:00+00	2026-12-31 08:46:35.75185+00	started	\N	85c781d5-1dfa-40a1-b681-e8f4756b94bb	08ab4d23-d842-4bbc-8355-3e4f40e799c7	2025-03-03 10:00:00+00	2026-12-31 08:46:35.758769+00
\.


--
-- Data for Name: task_subject_tokens; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.task_subject_tokens (user_id, token) FROM stdin;
\.


--
-- Data for Name: task_suggestions; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.task_suggestions (user_id, task, uses, last_used_at) FROM stdin;
steady	Review	1	2025-03-03 09:00:00+00
steady	Mail	1	2025-03-03 10:00:00+00
\.


--
-- Data for Name: task_users; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.task_users (user_id, boundary) FROM stdin;
steady	2025-03-03 10:00:00+00
\.


--
-- Data for Name: usage_counts; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.usage_counts (user_id, name, used, first_used_at, resets_at) FROM stdin;
\.


--
-- Data for Name: usage_requests; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.usage_requests (user_id, name, id, used, "limit", resets_at, recorded_at) FROM stdin;
\.


--
-- Data for Name: users; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.users (id, version, current_subscription_id, due_at, facts, grants, phases, access_until, reason, protected_until, customer_id, subscribed_plan, status, price_id, price_interval, quantity, zero_quantity, period_start, period_end, trial_end, cancel_at, pause_behavior) FROM stdin;
pruned-year	1	sub_pruned-year	2091-01-02 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3818534400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	active	\N	cus_pruned-year	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
pruned-renewal	2	sub_pruned-renewal	2090-02-02 00:00:00+00	{}	[]	[{"plan": "basic", "until": 3792096000, "limits": {"monthly": 1000}, "add_ons": [], "features": [], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-03-02 00:00:00+00	payment	\N	cus_pruned-renewal	basic	active	price_basic	month	1	f	2090-01-01 00:00:00+00	2090-02-01 00:00:00+00	\N	\N	
pruned-invoice	2	sub_pruned-invoice	2090-01-08 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3818534400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	payment	\N	cus_pruned-invoice	pro		price_pro		1	f	\N	\N	\N	\N	
pruned-refund	2	sub_pruned-refund	2090-01-01 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3787171200, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-01-04 00:00:00+00	revoked	\N	cus_pruned-refund	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
pruned-debt	3	sub_pruned-debt	2090-02-02 00:00:00+00	{}	[]	[{"plan": "basic", "until": 3789936000, "limits": {"monthly": 1000}, "add_ons": [], "features": [], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-02-05 00:00:00+00	grace	\N	cus_pruned-debt	basic	past_due	price_basic	month	1	f	2090-02-01 00:00:00+00	2090-03-01 00:00:00+00	\N	\N	
pruned-upgrade	2	sub_pruned-upgrade	2091-01-02 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3818534400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	active	\N	cus_pruned-upgrade	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
pruned-two-items	1	sub_pruned-two-items	2091-01-02 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3818534400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	active	\N	cus_pruned-two-items	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
steady	2	sub_steady	2090-01-08 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3818534400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	active	\N	cus_steady	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
trial	1	sub_trial	2090-01-12 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3788208000, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-01-16 00:00:00+00	trial	\N	cus_trial	pro	trialing	price_pro	month	1	f	2090-01-01 00:00:00+00	2090-01-15 00:00:00+00	\N	\N	
past-due	3	sub_past-due	2090-02-02 00:00:00+00	{}	[]	[{"plan": "basic", "until": 3789936000, "limits": {"monthly": 1000}, "add_ons": [], "features": [], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-02-05 00:00:00+00	grace	\N	cus_past-due	basic	past_due	price_basic	month	1	f	2090-02-01 00:00:00+00	2090-03-01 00:00:00+00	\N	\N	
refunded	2	sub_refunded	2090-01-01 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3787171200, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-01-04 00:00:00+00	revoked	\N	cus_refunded	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
canceled	2	sub_canceled	2091-01-02 00:00:00+00	{}	[]	[{"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2020-01-01 00:00:00+00	ended	\N	cus_canceled	pro	canceled	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
protected	2	sub_protected	2090-02-02 00:00:00+00	{}	[]	[{"plan": "basic", "until": 3794688000, "limits": {"monthly": 1000}, "add_ons": [], "features": [], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-04-01 00:00:00+00	protected	2090-04-01 00:00:00+00	cus_protected	basic	active	price_basic	month	1	f	2090-01-01 00:00:00+00	2090-02-01 00:00:00+00	\N	\N	
linked	1	sub_linked	2091-01-02 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3818534400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	active	\N	cus_linked	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
granted	1		2090-05-29 00:00:00+00	{"grants":{"gift":{"plan":"pro","quantity":1,"until":3799958400}}}	[{"source":"manual","source_id":"gift","plan":"pro","quantity":1,"access_until":3799958400,"reason":"granted"}]	[{"plan": "pro", "until": 3799958400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-06-01 00:00:00+00	granted	\N						0	f	\N	\N	\N	\N	
renews-later	1	sub_renews-later	2090-02-02 00:00:00+00	{}	[]	[{"plan": "basic", "until": 3789676800, "limits": {"monthly": 1000}, "add_ons": [], "features": [], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-02-02 00:00:00+00	active	\N	cus_renews-later	basic	active	price_basic	month	1	f	2090-01-01 00:00:00+00	2090-02-01 00:00:00+00	\N	\N	
second-subscription	2	sub_second-subscription	2090-02-06 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3790022400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "basic", "until": 3818534400, "limits": {"monthly": 1000}, "add_ons": [], "features": [], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	active	\N	cus_second-subscription	basic	active	price_basic	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
refunded-add-on	1	sub_refunded-add-on	2091-01-02 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3818534400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	active	\N	cus_refunded-add-on	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
declined-upgrade	2	sub_declined-upgrade	2091-01-02 00:00:00+00	{}	[]	[{"plan": "basic", "until": 3818534400, "limits": {"monthly": 1000}, "add_ons": [], "features": [], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	grace	\N	cus_declined-upgrade	pro	past_due	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
unpaid-year	3	sub_unpaid-year	2091-01-02 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3850070400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2092-01-02 00:00:00+00	active	\N	cus_unpaid-year	pro	active	price_pro	year	1	f	2091-01-01 00:00:00+00	2092-01-01 00:00:00+00	\N	\N	
failed-debit	2	sub_failed-debit	2090-01-12 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3787862400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-01-12 00:00:00+00	grace	\N	cus_failed-debit	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
charged-back-upgrade	2	sub_charged-back-upgrade	2091-01-02 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3818534400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	active	\N	cus_charged-back-upgrade	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
refunded-last-month	3	sub_refunded-last-month	2090-01-29 00:00:00+00	{}	[]	[{"plan": "basic", "until": 3789590400, "limits": {"monthly": 1000}, "add_ons": [], "features": [], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2090-02-01 00:00:00+00	revoked	\N	cus_refunded-last-month	basic	active	price_basic	month	1	f	2090-02-01 00:00:00+00	2090-03-01 00:00:00+00	\N	\N	
credit-note	1	sub_credit-note	2091-01-02 00:00:00+00	{}	[]	[{"plan": "pro", "until": 3818534400, "limits": {"monthly": 10000}, "add_ons": [], "features": ["export"], "has_access": true}, {"plan": "free", "until": 253402300799, "limits": {"monthly": 50}, "add_ons": [], "features": [], "has_access": false}]	2091-01-02 00:00:00+00	active	\N	cus_credit-note	pro	active	price_pro	year	1	f	2090-01-01 00:00:00+00	2091-01-01 00:00:00+00	\N	\N	
\.


--
-- Data for Name: work_days; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.work_days (id, user_id, day, clocked_in_at, clocked_out_at) FROM stdin;
85c781d5-1dfa-40a1-b681-e8f4756b94bb	steady	2025-03-03	2025-03-03 09:00:00+00	\N
\.


--
-- Data for Name: work_entries; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.work_entries (id, day_id, ordinal, started_at, ended_at, user_id, task) FROM stdin;
6616d691-0924-4a16-9f82-b91d4f1ee670	85c781d5-1dfa-40a1-b681-e8f4756b94bb	1	2025-03-03 09:00:00+00	2025-03-03 10:00:00+00	steady	Review
08ab4d23-d842-4bbc-8355-3e4f40e799c7	85c781d5-1dfa-40a1-b681-e8f4756b94bb	2	2025-03-03 10:00:00+00	\N	steady	Mail
\.


--
-- Data for Name: workspace_members; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.workspace_members (workspace_id, user_id, role) FROM stdin;
40a390a4-7cbc-8bd0-84ab-8ee0d3cf4492	pruned-year	admin
1cafcd94-cda6-8798-8bb4-e7e5e93cd118	pruned-renewal	admin
8a6d3109-940a-8a13-8095-a68596356e0c	pruned-invoice	admin
be99929a-cc0f-8fc8-8036-d2bdff21c9e4	pruned-refund	admin
8c70bc22-f14e-868b-8a52-007d800ddd09	pruned-debt	admin
72aafb78-40e1-8f42-8fdd-a8ac5b73f248	pruned-upgrade	admin
68347766-ada7-89c0-8b24-8b7ccca974fc	pruned-two-items	admin
e5ab33d4-efa1-8fae-8206-37b1d5d90b97	steady	admin
e8887685-d21e-8013-86d0-79ce91d69276	trial	admin
a5fa2c19-5569-8860-8e44-ab9454e923c7	past-due	admin
244f794f-7813-88bc-8c65-0b603abc84de	refunded	admin
1dcf5c9e-091d-83ab-81d7-4b40fd60c8b3	canceled	admin
21e9c2b8-944f-82cb-8e6d-e5129d1171e3	protected	admin
b056313d-8fc7-881d-831c-13ec73f713c9	linked	admin
d016a8eb-4d05-8545-85a3-998a83a42897	granted	admin
3b20e32f-aa14-8d23-8cc5-895422752471	renews-later	admin
ab990c0d-42fc-821c-8bc9-4b3418ea5fcc	second-subscription	admin
2a041656-2b18-8b79-8989-abb7fac7b4fb	failed-debit	admin
f3e2a79f-8f17-83a8-8137-444d3dab3582	refunded-add-on	admin
459a6b6a-1dbd-8141-8c37-dbd649c45640	declined-upgrade	admin
4f49e450-9662-83c5-8ff3-a8885fb91827	unpaid-year	admin
d86232ea-0fb6-8099-8203-2d166aa4c52d	charged-back-upgrade	admin
5e22d5f3-1e56-800c-85cb-b4f8dd68c2c0	refunded-last-month	admin
8b8d81d4-4fbb-81ba-8053-b98faec27f9c	credit-note	admin
e5ab33d4-efa1-8fae-8206-37b1d5d90b97	colleague	member
\.


--
-- Data for Name: workspaces; Type: TABLE DATA; Schema: pawl; Owner: -
--

COPY pawl.workspaces (id, owner_id, limits) FROM stdin;
40a390a4-7cbc-8bd0-84ab-8ee0d3cf4492	pruned-year	{"monthly": 10000}
1cafcd94-cda6-8798-8bb4-e7e5e93cd118	pruned-renewal	{"monthly": 1000}
8a6d3109-940a-8a13-8095-a68596356e0c	pruned-invoice	{"monthly": 10000}
be99929a-cc0f-8fc8-8036-d2bdff21c9e4	pruned-refund	{"monthly": 10000}
8c70bc22-f14e-868b-8a52-007d800ddd09	pruned-debt	{"monthly": 1000}
72aafb78-40e1-8f42-8fdd-a8ac5b73f248	pruned-upgrade	{"monthly": 10000}
68347766-ada7-89c0-8b24-8b7ccca974fc	pruned-two-items	{"monthly": 10000}
e5ab33d4-efa1-8fae-8206-37b1d5d90b97	steady	{"monthly": 10000}
e8887685-d21e-8013-86d0-79ce91d69276	trial	{"monthly": 10000}
a5fa2c19-5569-8860-8e44-ab9454e923c7	past-due	{"monthly": 1000}
244f794f-7813-88bc-8c65-0b603abc84de	refunded	{"monthly": 10000}
1dcf5c9e-091d-83ab-81d7-4b40fd60c8b3	canceled	{"monthly": 50}
21e9c2b8-944f-82cb-8e6d-e5129d1171e3	protected	{"monthly": 1000}
b056313d-8fc7-881d-831c-13ec73f713c9	linked	{"monthly": 10000}
d016a8eb-4d05-8545-85a3-998a83a42897	granted	{"monthly": 10000}
3b20e32f-aa14-8d23-8cc5-895422752471	renews-later	{"monthly": 1000}
ab990c0d-42fc-821c-8bc9-4b3418ea5fcc	second-subscription	{"monthly": 10000}
2a041656-2b18-8b79-8989-abb7fac7b4fb	failed-debit	{"monthly": 10000}
f3e2a79f-8f17-83a8-8137-444d3dab3582	refunded-add-on	{"monthly": 10000}
459a6b6a-1dbd-8141-8c37-dbd649c45640	declined-upgrade	{"monthly": 1000}
4f49e450-9662-83c5-8ff3-a8885fb91827	unpaid-year	{"monthly": 10000}
d86232ea-0fb6-8099-8203-2d166aa4c52d	charged-back-upgrade	{"monthly": 10000}
5e22d5f3-1e56-800c-85cb-b4f8dd68c2c0	refunded-last-month	{"monthly": 1000}
8b8d81d4-4fbb-81ba-8053-b98faec27f9c	credit-note	{"monthly": 10000}
\.


--
-- Name: actions_id_seq; Type: SEQUENCE SET; Schema: pawl; Owner: -
--

SELECT pg_catalog.setval('pawl.actions_id_seq', 3, true);


--
-- Name: changes_id_seq; Type: SEQUENCE SET; Schema: pawl; Owner: -
--

SELECT pg_catalog.setval('pawl.changes_id_seq', 44, true);


--
-- Name: checkout_sessions_id_seq; Type: SEQUENCE SET; Schema: pawl; Owner: -
--

SELECT pg_catalog.setval('pawl.checkout_sessions_id_seq', 1, false);


--
-- Name: dead_letters_id_seq; Type: SEQUENCE SET; Schema: pawl; Owner: -
--

SELECT pg_catalog.setval('pawl.dead_letters_id_seq', 1, true);


--
-- Name: erasures_id_seq; Type: SEQUENCE SET; Schema: pawl; Owner: -
--

SELECT pg_catalog.setval('pawl.erasures_id_seq', 1, false);


--
-- Name: held_events_id_seq; Type: SEQUENCE SET; Schema: pawl; Owner: -
--

SELECT pg_catalog.setval('pawl.held_events_id_seq', 2, true);


--
-- Name: migrations_id_seq; Type: SEQUENCE SET; Schema: pawl; Owner: -
--

SELECT pg_catalog.setval('pawl.migrations_id_seq', 21, true);


--
-- Name: notices_number_seq; Type: SEQUENCE SET; Schema: pawl; Owner: -
--

SELECT pg_catalog.setval('pawl.notices_number_seq', 1, false);


--
-- Name: work_entries_ordinal_seq; Type: SEQUENCE SET; Schema: pawl; Owner: -
--

SELECT pg_catalog.setval('pawl.work_entries_ordinal_seq', 2, true);


--
-- Name: projects projects_pkey; Type: CONSTRAINT; Schema: app; Owner: -
--

ALTER TABLE ONLY app.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (name);


--
-- Name: actions actions_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (id);


--
-- Name: actions actions_request_position_key; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.actions
    ADD CONSTRAINT actions_request_position_key UNIQUE (request, "position");


--
-- Name: changes changes_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (id);


--
-- Name: checkout_sessions checkout_sessions_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.checkout_sessions
    ADD CONSTRAINT checkout_sessions_pkey PRIMARY KEY (id);


--
-- Name: checkouts checkouts_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.checkouts
    ADD CONSTRAINT checkouts_pkey PRIMARY KEY (id);


--
-- Name: contacts contacts_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.contacts
    ADD CONSTRAINT contacts_pkey PRIMARY KEY (subject, field);


--
-- Name: cursors cursors_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (stream_id, partition);


--
-- Name: customers customers_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);


--
-- Name: dead_letters dead_letters_once; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.dead_letters
    ADD CONSTRAINT dead_letters_once UNIQUE (stream, digest);


--
-- Name: dead_letters dead_letters_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.dead_letters
    ADD CONSTRAINT dead_letters_pkey PRIMARY KEY (id);


--
-- Name: erasures erasures_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (id);


--
-- Name: failing_jobs failing_jobs_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.failing_jobs
    ADD CONSTRAINT failing_jobs_pkey PRIMARY KEY (instance, job);


--
-- Name: fetches fetches_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.fetches
    ADD CONSTRAINT fetches_pkey PRIMARY KEY (subject, scope);


--
-- Name: findings findings_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (subject, scope, kind);


--
-- Name: held_events held_events_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.held_events
    ADD CONSTRAINT held_events_pkey PRIMARY KEY (id);


--
-- Name: held_rows held_rows_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.held_rows
    ADD CONSTRAINT held_rows_pkey PRIMARY KEY (kind, id);


--
-- Name: import_position import_position_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.import_position
    ADD CONSTRAINT import_position_pkey PRIMARY KEY (singleton);


--
-- Name: instances instances_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.instances
    ADD CONSTRAINT instances_pkey PRIMARY KEY (stream_id, id);


--
-- Name: invoices invoices_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.invoices
    ADD CONSTRAINT invoices_pkey PRIMARY KEY (id);


--
-- Name: item_changes item_changes_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.item_changes
    ADD CONSTRAINT item_changes_pkey PRIMARY KEY (subscription_id);


--
-- Name: leases leases_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (stream_id, partition);


--
-- Name: lookup_keys lookup_keys_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.lookup_keys
    ADD CONSTRAINT lookup_keys_pkey PRIMARY KEY (price_id);


--
-- Name: losses losses_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.losses
    ADD CONSTRAINT losses_pkey PRIMARY KEY (stream, kind);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);


--
-- Name: notice_marks notice_marks_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.notice_marks
    ADD CONSTRAINT notice_marks_pkey PRIMARY KEY (user_id, mark);


--
-- Name: notice_queues notice_queues_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.notice_queues
    ADD CONSTRAINT notice_queues_pkey PRIMARY KEY (url, user_id);


--
-- Name: notice_urls notice_urls_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.notice_urls
    ADD CONSTRAINT notice_urls_pkey PRIMARY KEY (url);


--
-- Name: notices notices_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id, url);


--
-- Name: payments payments_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.payments
    ADD CONSTRAINT payments_pkey PRIMARY KEY (id);


--
-- Name: plans plans_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (name);


--
-- Name: policy policy_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.policy
    ADD CONSTRAINT policy_pkey PRIMARY KEY (singleton);


--
-- Name: purchases purchases_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.purchases
    ADD CONSTRAINT purchases_pkey PRIMARY KEY (id);


--
-- Name: recomputation recomputation_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.recomputation
    ADD CONSTRAINT recomputation_pkey PRIMARY KEY (singleton);


--
-- Name: reconciliation reconciliation_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.reconciliation
    ADD CONSTRAINT reconciliation_pkey PRIMARY KEY (singleton);


--
-- Name: sandbox sandbox_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.sandbox
    ADD CONSTRAINT sandbox_pkey PRIMARY KEY (singleton);


--
-- Name: streams streams_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (id);


--
-- Name: stripe_accounts stripe_accounts_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.stripe_accounts
    ADD CONSTRAINT stripe_accounts_pkey PRIMARY KEY (livemode);


--
-- Name: stripe_events stripe_events_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.stripe_events
    ADD CONSTRAINT stripe_events_pkey PRIMARY KEY (id);


--
-- Name: subscriptions subscriptions_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id);


--
-- Name: task_requests task_requests_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.task_requests
    ADD CONSTRAINT task_requests_pkey PRIMARY KEY (user_id, id);


--
-- Name: task_subject_tokens task_subject_tokens_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.task_subject_tokens
    ADD CONSTRAINT task_subject_tokens_pkey PRIMARY KEY (user_id, token);


--
-- Name: task_suggestions task_suggestions_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.task_suggestions
    ADD CONSTRAINT task_suggestions_pkey PRIMARY KEY (user_id, task);


--
-- Name: task_users task_users_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.task_users
    ADD CONSTRAINT task_users_pkey PRIMARY KEY (user_id);


--
-- Name: usage_counts usage_counts_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.usage_counts
    ADD CONSTRAINT usage_counts_pkey PRIMARY KEY (user_id, name);


--
-- Name: usage_requests usage_requests_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.usage_requests
    ADD CONSTRAINT usage_requests_pkey PRIMARY KEY (user_id, name, id);


--
-- Name: users users_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);


--
-- Name: work_days work_days_one_per_date; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.work_days
    ADD CONSTRAINT work_days_one_per_date UNIQUE (user_id, day);


--
-- Name: work_days work_days_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.work_days
    ADD CONSTRAINT work_days_pkey PRIMARY KEY (id);


--
-- Name: work_entries work_entries_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.work_entries
    ADD CONSTRAINT work_entries_pkey PRIMARY KEY (id);


--
-- Name: workspace_members workspace_members_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.workspace_members
    ADD CONSTRAINT workspace_members_pkey PRIMARY KEY (workspace_id, user_id);


--
-- Name: workspaces workspaces_one_per_owner; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.workspaces
    ADD CONSTRAINT workspaces_one_per_owner UNIQUE (owner_id);


--
-- Name: workspaces workspaces_pkey; Type: CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.workspaces
    ADD CONSTRAINT workspaces_pkey PRIMARY KEY (id);


--
-- Name: actions_by_former_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX actions_by_former_user ON pawl.actions USING btree (former_user_id) WHERE (former_user_id <> ''::text);


--
-- Name: actions_by_subject; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX actions_by_subject ON pawl.actions USING btree (subject, id);


--
-- Name: actions_by_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX actions_by_user ON pawl.actions USING btree (user_id);


--
-- Name: changes_by_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX changes_by_user ON pawl.changes USING btree (user_id);


--
-- Name: checkout_sessions_by_age; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX checkout_sessions_by_age ON pawl.checkout_sessions USING btree (changed_at);


--
-- Name: checkout_sessions_by_session; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX checkout_sessions_by_session ON pawl.checkout_sessions USING btree (session_id);


--
-- Name: checkout_sessions_by_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX checkout_sessions_by_user ON pawl.checkout_sessions USING btree (user_id, id);


--
-- Name: checkouts_by_metadata; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX checkouts_by_metadata ON pawl.checkouts USING gin ((((facts -> 'metadata'::text))::jsonb) jsonb_path_ops);


--
-- Name: contacts_by_last_term; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX contacts_by_last_term ON pawl.contacts USING btree (last_term);


--
-- Name: contacts_by_term; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX contacts_by_term ON pawl.contacts USING btree (term);


--
-- Name: customers_by_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX customers_by_user ON pawl.customers USING btree (user_id);


--
-- Name: dead_letters_by_event; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX dead_letters_by_event ON pawl.dead_letters USING btree (event_id);


--
-- Name: erasures_by_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX erasures_by_user ON pawl.erasures USING btree (user_id);


--
-- Name: erasures_pending; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX erasures_pending ON pawl.erasures USING btree (leased_until) WHERE (finished_at IS NULL);


--
-- Name: fetches_by_due_time; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX fetches_by_due_time ON pawl.fetches USING btree (due_at);


--
-- Name: held_events_by_key; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX held_events_by_key ON pawl.held_events USING hash (key);


--
-- Name: invoices_by_subscription; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX invoices_by_subscription ON pawl.invoices USING btree (subscription_id);


--
-- Name: notice_marks_by_age; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX notice_marks_by_age ON pawl.notice_marks USING btree (stored_at);


--
-- Name: notice_queues_by_due_time; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX notice_queues_by_due_time ON pawl.notice_queues USING btree (url, failing, due_at) WHERE (due_at > '-infinity'::timestamp with time zone);


--
-- Name: notices_by_age; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX notices_by_age ON pawl.notices USING btree (state, stored_at);


--
-- Name: notices_by_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX notices_by_user ON pawl.notices USING btree (user_id, url, place);


--
-- Name: one_open_checkout_per_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE UNIQUE INDEX one_open_checkout_per_user ON pawl.checkout_sessions USING btree (user_id) WHERE (state = ANY (ARRAY['creating'::text, 'open'::text]));


--
-- Name: purchases_by_customer; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX purchases_by_customer ON pawl.purchases USING btree (customer_id);


--
-- Name: purchases_by_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX purchases_by_user ON pawl.purchases USING btree (user_id);


--
-- Name: stripe_events_by_subject; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX stripe_events_by_subject ON pawl.stripe_events USING btree (about);


--
-- Name: stripe_events_with_payload; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX stripe_events_with_payload ON pawl.stripe_events USING btree (consumed_at) WHERE (payload IS NOT NULL);


--
-- Name: subscriptions_by_customer; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX subscriptions_by_customer ON pawl.subscriptions USING btree (customer_id);


--
-- Name: subscriptions_by_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX subscriptions_by_user ON pawl.subscriptions USING btree (user_id);


--
-- Name: task_requests_by_age; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX task_requests_by_age ON pawl.task_requests USING btree (created_at);


--
-- Name: usage_counts_by_reset_time; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX usage_counts_by_reset_time ON pawl.usage_counts USING btree (resets_at) WHERE (resets_at IS NOT NULL);


--
-- Name: usage_requests_by_time; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX usage_requests_by_time ON pawl.usage_requests USING btree (recorded_at);


--
-- Name: users_by_due_time; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX users_by_due_time ON pawl.users USING btree (due_at) WHERE (due_at IS NOT NULL);


--
-- Name: users_by_list; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX users_by_list ON pawl.users USING btree (list_plan, list_state, id);


--
-- Name: work_entries_by_day; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX work_entries_by_day ON pawl.work_entries USING btree (day_id);


--
-- Name: work_entries_by_start; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX work_entries_by_start ON pawl.work_entries USING btree (user_id, started_at);


--
-- Name: work_entries_one_open; Type: INDEX; Schema: pawl; Owner: -
--

CREATE UNIQUE INDEX work_entries_one_open ON pawl.work_entries USING btree (user_id) WHERE (ended_at IS NULL);


--
-- Name: workspace_members_by_user; Type: INDEX; Schema: pawl; Owner: -
--

CREATE INDEX workspace_members_by_user ON pawl.workspace_members USING btree (user_id);


--
-- Name: workspaces assign_id; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER assign_id BEFORE INSERT ON pawl.workspaces FOR EACH ROW WHEN ((new.id IS NULL)) EXECUTE FUNCTION pawl.assign_workspace_id();


--
-- Name: checkouts facts_version; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER facts_version BEFORE INSERT OR DELETE OR UPDATE ON pawl.checkouts FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'pawl transaction'::text) AND (current_setting('pawl.facts_version'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION pawl.refuse_older_writer();


--
-- Name: customers facts_version; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER facts_version BEFORE INSERT OR DELETE OR UPDATE ON pawl.customers FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'pawl transaction'::text) AND (current_setting('pawl.facts_version'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION pawl.refuse_older_writer();


--
-- Name: invoices facts_version; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER facts_version BEFORE INSERT OR DELETE OR UPDATE ON pawl.invoices FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'pawl transaction'::text) AND (current_setting('pawl.facts_version'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION pawl.refuse_older_writer();


--
-- Name: payments facts_version; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER facts_version BEFORE INSERT OR DELETE OR UPDATE ON pawl.payments FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'pawl transaction'::text) AND (current_setting('pawl.facts_version'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION pawl.refuse_older_writer();


--
-- Name: purchases facts_version; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER facts_version BEFORE INSERT OR DELETE OR UPDATE ON pawl.purchases FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'pawl transaction'::text) AND (current_setting('pawl.facts_version'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION pawl.refuse_older_writer();


--
-- Name: recomputation facts_version; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER facts_version BEFORE INSERT OR DELETE OR UPDATE ON pawl.recomputation FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'pawl transaction'::text) AND (current_setting('pawl.facts_version'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION pawl.refuse_older_writer();


--
-- Name: stripe_events facts_version; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER facts_version BEFORE INSERT OR DELETE OR UPDATE ON pawl.stripe_events FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'pawl transaction'::text) AND (current_setting('pawl.facts_version'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION pawl.refuse_older_writer();


--
-- Name: subscriptions facts_version; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER facts_version BEFORE INSERT OR DELETE OR UPDATE ON pawl.subscriptions FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'pawl transaction'::text) AND (current_setting('pawl.facts_version'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION pawl.refuse_older_writer();


--
-- Name: users facts_version; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER facts_version BEFORE INSERT OR DELETE OR UPDATE ON pawl.users FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'pawl transaction'::text) AND (current_setting('pawl.facts_version'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION pawl.refuse_older_writer();


--
-- Name: policy live_mode_keeps_real_time; Type: TRIGGER; Schema: pawl; Owner: -
--

CREATE TRIGGER live_mode_keeps_real_time AFTER UPDATE OF livemode ON pawl.policy FOR EACH ROW WHEN ((new.livemode AND (NOT old.livemode))) EXECUTE FUNCTION pawl.restore_real_time();


--
-- Name: projects projects_workspace_id_fkey; Type: FK CONSTRAINT; Schema: app; Owner: -
--

ALTER TABLE ONLY app.projects
    ADD CONSTRAINT projects_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES pawl.workspaces(id) ON DELETE CASCADE;


--
-- Name: cursors cursors_stream_id_fkey; Type: FK CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.cursors
    ADD CONSTRAINT cursors_stream_id_fkey FOREIGN KEY (stream_id) REFERENCES pawl.streams(id) ON DELETE CASCADE;


--
-- Name: instances instances_stream_id_fkey; Type: FK CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.instances
    ADD CONSTRAINT instances_stream_id_fkey FOREIGN KEY (stream_id) REFERENCES pawl.streams(id) ON DELETE CASCADE;


--
-- Name: leases leases_stream_id_fkey; Type: FK CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.leases
    ADD CONSTRAINT leases_stream_id_fkey FOREIGN KEY (stream_id) REFERENCES pawl.streams(id) ON DELETE CASCADE;


--
-- Name: work_days work_days_user_id_fkey; Type: FK CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.work_days
    ADD CONSTRAINT work_days_user_id_fkey FOREIGN KEY (user_id) REFERENCES pawl.task_users(user_id);


--
-- Name: work_entries work_entries_day_id_fkey; Type: FK CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.work_entries
    ADD CONSTRAINT work_entries_day_id_fkey FOREIGN KEY (day_id) REFERENCES pawl.work_days(id) ON DELETE CASCADE;


--
-- Name: workspace_members workspace_members_workspace_id_fkey; Type: FK CONSTRAINT; Schema: pawl; Owner: -
--

ALTER TABLE ONLY pawl.workspace_members
    ADD CONSTRAINT workspace_members_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES pawl.workspaces(id) ON DELETE CASCADE;


--
-- Name: projects everyone; Type: POLICY; Schema: app; Owner: -
--

CREATE POLICY everyone ON app.projects USING (true);


--
-- Name: projects exporters; Type: POLICY; Schema: app; Owner: -
--

CREATE POLICY exporters ON app.projects AS RESTRICTIVE FOR INSERT WITH CHECK (pawl_api.has_feature('export'::text));


--
-- Name: projects paying_only; Type: POLICY; Schema: app; Owner: -
--

CREATE POLICY paying_only ON app.projects AS RESTRICTIVE USING ((pawl.entitlement(owner_id)).has_access);


--
-- Name: projects; Type: ROW SECURITY; Schema: app; Owner: -
--

ALTER TABLE app.projects ENABLE ROW LEVEL SECURITY;

--
-- Name: actions; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.actions ENABLE ROW LEVEL SECURITY;

--
-- Name: changes; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.changes ENABLE ROW LEVEL SECURITY;

--
-- Name: checkout_sessions; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.checkout_sessions ENABLE ROW LEVEL SECURITY;

--
-- Name: checkouts; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.checkouts ENABLE ROW LEVEL SECURITY;

--
-- Name: contacts; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.contacts ENABLE ROW LEVEL SECURITY;

--
-- Name: cursors; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.cursors ENABLE ROW LEVEL SECURITY;

--
-- Name: customers; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.customers ENABLE ROW LEVEL SECURITY;

--
-- Name: dead_letters; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.dead_letters ENABLE ROW LEVEL SECURITY;

--
-- Name: erasures; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.erasures ENABLE ROW LEVEL SECURITY;

--
-- Name: failing_jobs; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.failing_jobs ENABLE ROW LEVEL SECURITY;

--
-- Name: fetches; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.fetches ENABLE ROW LEVEL SECURITY;

--
-- Name: findings; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.findings ENABLE ROW LEVEL SECURITY;

--
-- Name: workspace_members granted_roles; Type: POLICY; Schema: pawl; Owner: -
--

CREATE POLICY granted_roles ON pawl.workspace_members USING (true);


--
-- Name: workspaces granted_roles; Type: POLICY; Schema: pawl; Owner: -
--

CREATE POLICY granted_roles ON pawl.workspaces FOR SELECT USING (true);


--
-- Name: held_events; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.held_events ENABLE ROW LEVEL SECURITY;

--
-- Name: held_rows; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.held_rows ENABLE ROW LEVEL SECURITY;

--
-- Name: import_position; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.import_position ENABLE ROW LEVEL SECURITY;

--
-- Name: instances; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.instances ENABLE ROW LEVEL SECURITY;

--
-- Name: invoices; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.invoices ENABLE ROW LEVEL SECURITY;

--
-- Name: item_changes; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.item_changes ENABLE ROW LEVEL SECURITY;

--
-- Name: leases; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.leases ENABLE ROW LEVEL SECURITY;

--
-- Name: lookup_keys; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.lookup_keys ENABLE ROW LEVEL SECURITY;

--
-- Name: losses; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.losses ENABLE ROW LEVEL SECURITY;

--
-- Name: migrations; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.migrations ENABLE ROW LEVEL SECURITY;

--
-- Name: notice_marks; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.notice_marks ENABLE ROW LEVEL SECURITY;

--
-- Name: notice_queues; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.notice_queues ENABLE ROW LEVEL SECURITY;

--
-- Name: notice_urls; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.notice_urls ENABLE ROW LEVEL SECURITY;

--
-- Name: notices; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.notices ENABLE ROW LEVEL SECURITY;

--
-- Name: task_suggestions own_rows; Type: POLICY; Schema: pawl; Owner: -
--

CREATE POLICY own_rows ON pawl.task_suggestions FOR SELECT USING ((user_id = ( SELECT pawl.signed_in_user() AS signed_in_user)));


--
-- Name: work_days own_rows; Type: POLICY; Schema: pawl; Owner: -
--

CREATE POLICY own_rows ON pawl.work_days FOR SELECT USING ((user_id = ( SELECT pawl.signed_in_user() AS signed_in_user)));


--
-- Name: work_entries own_rows; Type: POLICY; Schema: pawl; Owner: -
--

CREATE POLICY own_rows ON pawl.work_entries FOR SELECT USING ((user_id = ( SELECT pawl.signed_in_user() AS signed_in_user)));


--
-- Name: payments; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.payments ENABLE ROW LEVEL SECURITY;

--
-- Name: plans; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.plans ENABLE ROW LEVEL SECURITY;

--
-- Name: policy; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.policy ENABLE ROW LEVEL SECURITY;

--
-- Name: purchases; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.purchases ENABLE ROW LEVEL SECURITY;

--
-- Name: recomputation; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.recomputation ENABLE ROW LEVEL SECURITY;

--
-- Name: reconciliation; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.reconciliation ENABLE ROW LEVEL SECURITY;

--
-- Name: sandbox; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.sandbox ENABLE ROW LEVEL SECURITY;

--
-- Name: streams; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.streams ENABLE ROW LEVEL SECURITY;

--
-- Name: stripe_accounts; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.stripe_accounts ENABLE ROW LEVEL SECURITY;

--
-- Name: stripe_events; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.stripe_events ENABLE ROW LEVEL SECURITY;

--
-- Name: subscriptions; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.subscriptions ENABLE ROW LEVEL SECURITY;

--
-- Name: task_requests; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.task_requests ENABLE ROW LEVEL SECURITY;

--
-- Name: task_subject_tokens; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.task_subject_tokens ENABLE ROW LEVEL SECURITY;

--
-- Name: task_suggestions; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.task_suggestions ENABLE ROW LEVEL SECURITY;

--
-- Name: task_users; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.task_users ENABLE ROW LEVEL SECURITY;

--
-- Name: usage_counts; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.usage_counts ENABLE ROW LEVEL SECURITY;

--
-- Name: usage_requests; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.usage_requests ENABLE ROW LEVEL SECURITY;

--
-- Name: users; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.users ENABLE ROW LEVEL SECURITY;

--
-- Name: work_days; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.work_days ENABLE ROW LEVEL SECURITY;

--
-- Name: work_entries; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.work_entries ENABLE ROW LEVEL SECURITY;

--
-- Name: workspace_members; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.workspace_members ENABLE ROW LEVEL SECURITY;

--
-- Name: workspaces; Type: ROW SECURITY; Schema: pawl; Owner: -
--

ALTER TABLE pawl.workspaces ENABLE ROW LEVEL SECURITY;

--
-- Name: SCHEMA app; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA app TO app_reader;


--
-- Name: SCHEMA pawl; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA pawl TO app_reader;


--
-- Name: TABLE entitlements; Type: ACL; Schema: pawl; Owner: -
--

GRANT SELECT ON TABLE pawl.entitlements TO app_reader;


--
-- Name: FUNCTION entitlement(user_id text); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.entitlement(user_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION pawl.entitlement(user_id text) TO app_reader;


--
-- Name: FUNCTION add_work_entry(r pawl.task_requests, p_start timestamp with time zone, p_end timestamp with time zone); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.add_work_entry(r pawl.task_requests, p_start timestamp with time zone, p_end timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION apply_task_events(p_events jsonb); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.apply_task_events(p_events jsonb) FROM PUBLIC;


--
-- Name: FUNCTION apply_task_request(r pawl.task_requests, OUT result pawl.task_requests, OUT duplicate boolean); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.apply_task_request(r pawl.task_requests, OUT result pawl.task_requests, OUT duplicate boolean) FROM PUBLIC;


--
-- Name: FUNCTION assign_workspace_id(); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.assign_workspace_id() FROM PUBLIC;


--
-- Name: FUNCTION call_task_operation(p_type text, p_request_id text, p_day_id uuid, p_day date, p_name text, p_started_at timestamp with time zone, p_ended_at timestamp with time zone); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.call_task_operation(p_type text, p_request_id text, p_day_id uuid, p_day date, p_name text, p_started_at timestamp with time zone, p_ended_at timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION clear_work_range(p_user_id text, p_start timestamp with time zone, p_end timestamp with time zone); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.clear_work_range(p_user_id text, p_start timestamp with time zone, p_end timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION consume(user_id text, name text, amount bigint, id text); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.consume(user_id text, name text, amount bigint, id text) FROM PUBLIC;


--
-- Name: FUNCTION erase_task_history(p_user_id text); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.erase_task_history(p_user_id text) FROM PUBLIC;


--
-- Name: FUNCTION grant_api(p_role regrole); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.grant_api(p_role regrole) FROM PUBLIC;


--
-- Name: TABLE workspace_members; Type: ACL; Schema: pawl; Owner: -
--

GRANT SELECT ON TABLE pawl.workspace_members TO app_reader;


--
-- Name: TABLE workspaces; Type: ACL; Schema: pawl; Owner: -
--

GRANT SELECT ON TABLE pawl.workspaces TO app_reader;


--
-- Name: FUNCTION is_member(p_owner_id text, p_user_id text); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.is_member(p_owner_id text, p_user_id text) FROM PUBLIC;


--
-- Name: FUNCTION lock_task_user(p_user_id text); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.lock_task_user(p_user_id text) FROM PUBLIC;


--
-- Name: FUNCTION perform_task_request(r pawl.task_requests, p_boundary timestamp with time zone); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.perform_task_request(r pawl.task_requests, p_boundary timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION reset_api_privileges(); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.reset_api_privileges() FROM PUBLIC;


--
-- Name: FUNCTION reset_sandbox(); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.reset_sandbox() FROM PUBLIC;


--
-- Name: FUNCTION restore_real_time(); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.restore_real_time() FROM PUBLIC;


--
-- Name: FUNCTION running_count(c pawl.usage_counts, p_name text, p_subscription_id text); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.running_count(c pawl.usage_counts, p_name text, p_subscription_id text) FROM PUBLIC;


--
-- Name: FUNCTION set_clock_ahead(seconds bigint); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.set_clock_ahead(seconds bigint) FROM PUBLIC;


--
-- Name: FUNCTION signed_in_user(); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.signed_in_user() FROM PUBLIC;


--
-- Name: FUNCTION trim_task_name(p_name text); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.trim_task_name(p_name text) FROM PUBLIC;


--
-- Name: FUNCTION usage_by_name(p_user_id text); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.usage_by_name(p_user_id text) FROM PUBLIC;


--
-- Name: FUNCTION usage_window_end(p_reset text, p_subscription_id text, p_at timestamp with time zone); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.usage_window_end(p_reset text, p_subscription_id text, p_at timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION whole_limit(p_limits jsonb, p_name text); Type: ACL; Schema: pawl; Owner: -
--

REVOKE ALL ON FUNCTION pawl.whole_limit(p_limits jsonb, p_name text) FROM PUBLIC;


--
-- Name: FUNCTION clock_in(p_day date, p_request_id text); Type: ACL; Schema: pawl_api; Owner: -
--

REVOKE ALL ON FUNCTION pawl_api.clock_in(p_day date, p_request_id text) FROM PUBLIC;


--
-- Name: FUNCTION clock_out(p_day_id uuid, p_request_id text); Type: ACL; Schema: pawl_api; Owner: -
--

REVOKE ALL ON FUNCTION pawl_api.clock_out(p_day_id uuid, p_request_id text) FROM PUBLIC;


--
-- Name: FUNCTION delete_task(p_day_id uuid, p_started_at timestamp with time zone, p_ended_at timestamp with time zone, p_request_id text); Type: ACL; Schema: pawl_api; Owner: -
--

REVOKE ALL ON FUNCTION pawl_api.delete_task(p_day_id uuid, p_started_at timestamp with time zone, p_ended_at timestamp with time zone, p_request_id text) FROM PUBLIC;


--
-- Name: FUNCTION has_feature(p_feature text); Type: ACL; Schema: pawl_api; Owner: -
--

REVOKE ALL ON FUNCTION pawl_api.has_feature(p_feature text) FROM PUBLIC;


--
-- Name: FUNCTION has_feature(feature text, owner_id text); Type: ACL; Schema: pawl_api; Owner: -
--

REVOKE ALL ON FUNCTION pawl_api.has_feature(feature text, owner_id text) FROM PUBLIC;


--
-- Name: FUNCTION insert_task(p_day_id uuid, p_name text, p_started_at timestamp with time zone, p_ended_at timestamp with time zone, p_request_id text); Type: ACL; Schema: pawl_api; Owner: -
--

REVOKE ALL ON FUNCTION pawl_api.insert_task(p_day_id uuid, p_name text, p_started_at timestamp with time zone, p_ended_at timestamp with time zone, p_request_id text) FROM PUBLIC;


--
-- Name: FUNCTION my_entitlement(); Type: ACL; Schema: pawl_api; Owner: -
--

REVOKE ALL ON FUNCTION pawl_api.my_entitlement() FROM PUBLIC;


--
-- Name: FUNCTION switch_task(p_day_id uuid, p_name text, p_request_id text); Type: ACL; Schema: pawl_api; Owner: -
--

REVOKE ALL ON FUNCTION pawl_api.switch_task(p_day_id uuid, p_name text, p_request_id text) FROM PUBLIC;


--
-- Name: TABLE accounts; Type: ACL; Schema: app; Owner: -
--

GRANT SELECT ON TABLE app.accounts TO app_reader;


--
-- Name: TABLE projects; Type: ACL; Schema: app; Owner: -
--

GRANT SELECT ON TABLE app.projects TO app_reader;


--
-- PostgreSQL database dump complete
--

\unrestrict 9cewR38F3ZNPlSW7RTTrRWx3TZ2IssPtQs1OXHThAWuF06oMePEjgTmEmt9YOKe

