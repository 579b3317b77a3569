-- +goose Up

-- Workspaces -----------------------------------------------------------------

-- A new workspace takes its id from its owner's, so that it gets the same one when its
-- events are applied again after a restore. Existing workspaces keep their random ids.
-- +goose StatementBegin
CREATE FUNCTION pawl.assign_workspace_id() RETURNS trigger
LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd
REVOKE ALL ON FUNCTION pawl.assign_workspace_id FROM PUBLIC;

ALTER TABLE pawl.workspaces ALTER COLUMN id DROP DEFAULT;
CREATE TRIGGER assign_id BEFORE INSERT ON pawl.workspaces
FOR EACH ROW WHEN (NEW.id IS NULL) EXECUTE FUNCTION pawl.assign_workspace_id();

-- Erasure --------------------------------------------------------------------

-- An older instance knows neither purchases nor notes. Under this name it cannot claim a request, and leaves it to a newer one.
ALTER TABLE pawl.erasures RENAME COLUMN claimed_until TO leased_until;

-- Tasks ----------------------------------------------------------------------

-- The ways in which producers have written a user's id in a subject, other than Pawl's
-- own. With them, an erasure finds the user's messages without listing everyone's subjects.
CREATE TABLE pawl.task_subject_tokens (
    user_id text COLLATE "C" NOT NULL,
    token bytea NOT NULL,
    PRIMARY KEY (user_id, token)
);
ALTER TABLE pawl.task_subject_tokens ENABLE ROW LEVEL SECURITY;
-- Nobody recorded them until now. The likely one is an id that was not escaped at all.
INSERT INTO pawl.task_subject_tokens
SELECT user_id, convert_to(user_id, 'UTF8') FROM pawl.task_users WHERE user_id ~ '[^A-Za-z0-9_-]' AND user_id !~ '[.*>[:space:]]';

-- Judges a new request, makes its change, and returns it with the result filled
-- in. The caller holds the user's lock.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION pawl.perform_task_request(r pawl.task_requests, p_boundary timestamptz) RETURNS pawl.task_requests
LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

SELECT pawl.reset_api_privileges();
