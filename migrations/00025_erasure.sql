-- +goose Up
-- The ids that tie an event to a buyer: see contacts.Ties. Null for an older event, until an erasure reads its payload.
ALTER TABLE pawl.stripe_events ADD COLUMN ties text[] COLLATE "C";
CREATE INDEX stripe_events_by_tie ON pawl.stripe_events USING gin (ties) WHERE ties <> '{}';
CREATE INDEX stripe_events_untied ON pawl.stripe_events (id)
WHERE ties IS NULL AND payload IS NOT NULL AND (outcome IN ('ignored', 'dead') OR NOT starts_with(about, 'sub_'));

-- See erasure.scope.
ALTER TABLE pawl.erasures ADD COLUMN scope text NOT NULL DEFAULT 'all'
    CONSTRAINT erasures_scope_known CHECK (scope IN ('all', 'restored', 'events'));

CREATE TABLE pawl.erased_users (
    user_id   text COLLATE "C" PRIMARY KEY,
    erased_at timestamptz NOT NULL
);
INSERT INTO pawl.erased_users
SELECT user_id, max(finished_at) FROM pawl.erasures WHERE finished_at IS NOT NULL AND obstacle = '' GROUP BY user_id;

-- An event that is tied to one of these is erased whenever it arrives.
CREATE TABLE pawl.erased_subjects (
    subject text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (subject, user_id)
);
CREATE INDEX erased_subjects_by_user ON pawl.erased_subjects (user_id);

-- How far this database has read the stream PAWL_ERASURES.
CREATE TABLE pawl.erasure_cursor (
    singleton boolean PRIMARY KEY DEFAULT true CONSTRAINT erasure_cursor_has_one_row CHECK (singleton),
    stream_id text NOT NULL,
    sequence  bigint NOT NULL
);

ALTER TABLE pawl.erased_users ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.erased_subjects ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.erasure_cursor ENABLE ROW LEVEL SECURITY;

-- +goose StatementBegin
-- Takes only what came before an erasure, because the user may have returned since.
CREATE FUNCTION pawl.erase_task_history_before(p_user_id text, p_before timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pawl.lock_task_user(p_user_id);
    DELETE FROM pawl.task_requests WHERE user_id = p_user_id AND coalesce(stored_at, created_at) < p_before;
    IF NOT EXISTS (SELECT FROM pawl.task_requests WHERE user_id = p_user_id) THEN
        PERFORM pawl.erase_task_history(p_user_id);
        RETURN;
    END IF;
    DELETE FROM pawl.work_days d WHERE d.user_id = p_user_id
        AND NOT EXISTS (SELECT FROM pawl.task_requests r WHERE r.user_id = p_user_id AND r.day = d.day);
    DELETE FROM pawl.work_entries e WHERE e.user_id = p_user_id
        AND NOT EXISTS (SELECT FROM pawl.task_requests r WHERE r.user_id = p_user_id AND r.task = e.task);
    DELETE FROM pawl.task_suggestions s WHERE s.user_id = p_user_id
        AND NOT EXISTS (SELECT FROM pawl.work_entries e WHERE e.user_id = p_user_id AND e.task = s.task);
END $$;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION pawl.erase_task_history_before FROM PUBLIC;

-- +goose StatementBegin
-- Whoever opens a Payment Link chooses its client_reference_id, so that alone does not make their customer the user's.
CREATE FUNCTION pawl.is_tied_only_by_link(customer json, user_id text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT coalesce((customer ->> 'payment_link')::boolean AND customer #>> '{names,client_reference_id,value}' = user_id, false)
       AND customer ->> 'linked_user' IS DISTINCT FROM user_id
       AND NOT EXISTS (
           SELECT FROM pawl.policy p, unnest(p.user_keys) key
           WHERE key <> 'client_reference_id' AND user_id IN (customer -> 'own' -> 'metadata' ->> key, customer -> 'names' -> key ->> 'value'))
$$;
-- +goose StatementEnd

-- A reset keeps the erasures' cursor as it keeps the others, or the erased users would be read back.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION pawl.reset_sandbox() RETURNS void
LANGUAGE plpgsql AS $$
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
            '{migrations,policy,plans,stripe_accounts,notice_urls,reconciliation,streams,cursors,erasure_cursor,leases,instances,changes,journal_marks}'::name[]));
    UPDATE pawl.policy SET revision = gen_random_uuid() WHERE singleton;
    PERFORM pawl.set_clock_ahead(0);
END $$;
-- +goose StatementEnd
