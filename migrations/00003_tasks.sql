-- +goose Up

-- The row that every change to a user's work locks first.
CREATE TABLE pawl.task_users (
    user_id text COLLATE "C" PRIMARY KEY,
    -- The latest start, end, clock-in or clock-out. Nothing new may happen before it.
    boundary timestamptz NOT NULL DEFAULT '-infinity',
    CONSTRAINT task_users_id_length CHECK (octet_length(user_id) BETWEEN 1 AND 255)
) WITH (fillfactor = 50);

CREATE TABLE pawl.work_days (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    user_id text COLLATE "C" NOT NULL REFERENCES pawl.task_users,
    day date NOT NULL,
    -- The first clock-in: reopening a day keeps it.
    clocked_in_at timestamptz NOT NULL,
    clocked_out_at timestamptz,
    CONSTRAINT work_days_one_per_date UNIQUE (user_id, day),
    CONSTRAINT work_days_close_after_opening CHECK (clocked_out_at >= clocked_in_at)
);

CREATE TABLE pawl.work_entries (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    day_id uuid NOT NULL REFERENCES pawl.work_days ON DELETE CASCADE,
    -- Orders entries that start and end at the same instant.
    ordinal bigint GENERATED ALWAYS AS IDENTITY,
    started_at timestamptz NOT NULL,
    ended_at timestamptz,
    duration_sec bigint GENERATED ALWAYS AS (floor(extract(epoch FROM ended_at - started_at))) STORED,
    user_id text COLLATE "C" NOT NULL,
    task text NOT NULL,
    CONSTRAINT work_entries_end_after_starting CHECK (ended_at >= started_at),
    CONSTRAINT work_entries_named CHECK (task <> '')
);
CREATE UNIQUE INDEX work_entries_one_open ON pawl.work_entries (user_id) WHERE ended_at IS NULL;
CREATE INDEX work_entries_by_start ON pawl.work_entries (user_id, started_at);
CREATE INDEX work_entries_by_day ON pawl.work_entries (day_id);

CREATE TABLE pawl.task_suggestions (
    user_id text COLLATE "C" NOT NULL,
    task text NOT NULL,
    uses bigint NOT NULL,
    last_used_at timestamptz NOT NULL,
    PRIMARY KEY (user_id, task)
) WITH (fillfactor = 70);

-- What each request asked and was answered, so that a repeat gets the first result.
CREATE TABLE pawl.task_requests (
    user_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    type text NOT NULL,
    day date NOT NULL,
    task text NOT NULL,
    started_at timestamptz,
    ended_at timestamptz,
    occurred_at timestamptz,
    -- Null for a direct call.
    stored_at timestamptz,

    action text NOT NULL,
    code text,
    day_id uuid,
    entry_id uuid,
    effective_at timestamptz,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX task_requests_by_age ON pawl.task_requests (created_at);

ALTER TABLE pawl.task_users ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.work_days ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.work_entries ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.task_suggestions ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.task_requests ENABLE ROW LEVEL SECURITY;

-- Trims Unicode's White_Space, the zero-width space and the byte order mark. They
-- are spelled as UTF-8 bytes, which a SQL_ASCII database reads the same way.
-- +goose StatementBegin
CREATE FUNCTION pawl.trim_task_name(p_name text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    spaces CONSTANT text := E'(?:[\t-\r ]|\xC2\x85|\xC2\xA0|\xE1\x9A\x80|\xE2\x80\x80|\xE2\x80\x81|\xE2\x80\x82'
        '|\xE2\x80\x83|\xE2\x80\x84|\xE2\x80\x85|\xE2\x80\x86|\xE2\x80\x87|\xE2\x80\x88|\xE2\x80\x89|\xE2\x80\x8A'
        '|\xE2\x80\x8B|\xE2\x80\xA8|\xE2\x80\xA9|\xE2\x80\xAF|\xE2\x81\x9F|\xE3\x80\x80|\xEF\xBB\xBF)+';
BEGIN
    RETURN regexp_replace(coalesce(p_name, ''), '^' || spaces || '|' || spaces || '$', '', 'g');
END $$;
-- +goose StatementEnd

-- Locks the user's row, creating it if need be, and returns their boundary.
-- +goose StatementBegin
CREATE FUNCTION pawl.lock_task_user(p_user_id text) RETURNS timestamptz
LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION pawl.add_work_entry(r pawl.task_requests, p_start timestamptz, p_end timestamptz) RETURNS uuid
LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- Removes [p_start, p_end) from the user's entries, on whatever day they are. It
-- returns p_end if an entry now starts there, else null.
-- +goose StatementBegin
CREATE FUNCTION pawl.clear_work_range(p_user_id text, p_start timestamptz, p_end timestamptz) RETURNS timestamptz
LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- Judges a new request, makes its change, and returns it with the result filled
-- in. The caller holds the user's lock.
-- +goose StatementBegin
CREATE FUNCTION pawl.perform_task_request(r pawl.task_requests, p_boundary timestamptz) RETURNS pawl.task_requests
LANGUAGE plpgsql AS $$
DECLARE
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

    r.code := CASE
        WHEN r.type IN ('task.switch', 'task.insert') AND r.task = '' THEN 'TASK_NAME_REQUIRED'
        WHEN r.type NOT IN ('task.switch', 'day.clock_in') AND r.day_id IS NULL THEN 'NO_WORK_DAY'
        WHEN r.type = 'task.switch' AND closed THEN 'DAY_CLOSED'
        WHEN moment < p_boundary THEN 'OUT_OF_ORDER'
        -- A boundary in a mistyped year would put all the user's later work out of order.
        WHEN moment > received_at + interval '24 hours' THEN 'INVALID_RANGE'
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
-- +goose StatementEnd

-- The one way to change a user's work, for the queue and for direct calls alike.
-- A request without an id is not remembered.
-- +goose StatementBegin
CREATE FUNCTION pawl.apply_task_request(r pawl.task_requests, OUT result pawl.task_requests, OUT duplicate boolean)
LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- Applies an array of task events, each with its stored_at, and returns an array
-- of their results.
-- +goose StatementBegin
CREATE FUNCTION pawl.apply_task_events(p_events jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- Removes everything that these tables hold about a user, and returns the number of work days.
-- +goose StatementBegin
CREATE FUNCTION pawl.erase_task_history(p_user_id text) RETURNS bigint
LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

REVOKE ALL ON FUNCTION
    pawl.trim_task_name, pawl.lock_task_user, pawl.add_work_entry, pawl.clear_work_range, pawl.perform_task_request,
    pawl.apply_task_request, pawl.apply_task_events, pawl.erase_task_history
FROM PUBLIC;
