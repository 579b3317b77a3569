-- +goose Up

-- What a user has used of one limit. Only pawl.consume writes it, under the row's lock.
CREATE TABLE pawl.usage_counts (
    user_id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    used bigint NOT NULL DEFAULT 0 CONSTRAINT usage_is_never_negative CHECK (used >= 0),
    -- When the first use of this window was counted. Until then it is null, and resets_at may still move.
    first_used_at timestamptz,
    resets_at timestamptz,
    PRIMARY KEY (user_id, name)
) WITH (fillfactor = 70);
CREATE INDEX usage_counts_by_reset_time ON pawl.usage_counts (resets_at) WHERE resets_at IS NOT NULL;

-- The answer to each allowed use that had an id.
CREATE TABLE pawl.usage_requests (
    user_id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    used bigint NOT NULL,
    "limit" bigint NOT NULL,
    resets_at timestamptz,
    recorded_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    PRIMARY KEY (user_id, name, id)
);
CREATE INDEX usage_requests_by_time ON pawl.usage_requests (recorded_at);

ALTER TABLE pawl.usage_counts ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.usage_requests ENABLE ROW LEVEL SECURITY;

CREATE TYPE pawl.usage AS (allowed boolean, used bigint, "limit" bigint, remaining bigint, resets_at timestamptz);

CREATE FUNCTION pawl.usage_figures(allowed boolean, used bigint, "limit" bigint, resets_at timestamptz) RETURNS pawl.usage
LANGUAGE sql IMMUTABLE
RETURN ROW(allowed, used, "limit", greatest("limit" - used, 0), resets_at)::pawl.usage;

CREATE VIEW pawl.limit_names AS
SELECT DISTINCT jsonb_object_keys(limits || per_unit)::text AS name FROM pawl.plans;

-- One of an entitlement's limits, as a whole number from 0 to "unlimited".
-- It is 0 if only other plans have the name, and null if no plan has it.
-- +goose StatementBegin
CREATE FUNCTION pawl.whole_limit(p_limits jsonb, p_name text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF p_limits ? p_name THEN
        RETURN least(greatest(floor((p_limits ->> p_name)::numeric), 0), 9007199254740991);
    END IF;
    RETURN (SELECT 0 FROM pawl.limit_names WHERE name = p_name);
END $$;
-- +goose StatementEnd

-- The first monthly anniversary of the anchor that is later than p_at. Months are added to the anchor
-- itself, never to an earlier anniversary, so that January 31 gives February 28 and then March 31.
-- The sums are done in UTC, whatever the session's time zone.
CREATE FUNCTION pawl.next_billing_day(p_anchor timestamptz, p_at timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT min(anniversary) AT TIME ZONE 'UTC'
    FROM (SELECT p_anchor AT TIME ZONE 'UTC' AS anchor, p_at AT TIME ZONE 'UTC' AS at) utc,
         LATERAL (SELECT (extract(year FROM at) - extract(year FROM anchor)) * 12 + extract(month FROM at) - extract(month FROM anchor) AS months) gap,
         LATERAL (VALUES (anchor + make_interval(months => months::integer)), (anchor + make_interval(months => months::integer + 1))) candidates (anniversary)
    WHERE anniversary > at);

-- The end of the day or month that holds p_at. It is null for a limit that never resets.
-- +goose StatementBegin
CREATE FUNCTION pawl.usage_window_end(p_reset text, p_subscription_id text, p_at timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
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
-- +goose StatementEnd

-- A stored count as it stands now: a window that has ended gives way to an empty one.
-- So a reset needs no job. With no count stored, every field of c is null.
-- +goose StatementBegin
CREATE FUNCTION pawl.running_count(c pawl.usage_counts, p_name text, p_subscription_id text) RETURNS pawl.usage_counts
LANGUAGE plpgsql STABLE AS $$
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
-- +goose StatementEnd

-- Counts a use if the limit allows it. The HTTP route calls this too.
--
-- Whatever it records, it also writes the count's row. A caller at REPEATABLE READ whose snapshot
-- misses another's use therefore gets a serialization failure, and never counts from old figures.
-- +goose StatementBegin
CREATE FUNCTION pawl.consume(user_id text, name text, amount bigint DEFAULT 1, id text DEFAULT NULL) RETURNS pawl.usage
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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
-- +goose StatementEnd

-- The figures of every counted limit, by name. Here, allowed says whether one more use would be.
-- +goose StatementBegin
CREATE FUNCTION pawl.usage_by_name(p_user_id text) RETURNS json
LANGUAGE plpgsql STABLE AS $$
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
-- +goose StatementEnd

REVOKE ALL ON FUNCTION pawl.consume, pawl.usage_by_name, pawl.running_count, pawl.usage_window_end, pawl.whole_limit FROM PUBLIC;
SELECT pawl.reset_api_privileges();
