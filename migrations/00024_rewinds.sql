-- +goose Up

-- A 410 gives up one notice, and pauses no URL.
ALTER TABLE pawl.notice_urls DROP COLUMN paused_at;

-- The newest marks that were made for the journal, which is a stream. If the journal
-- ends with a later mark that is not here, the database has gone back. See ops/journal.
CREATE TABLE pawl.journal_marks (
    mark timestamptz PRIMARY KEY,
    -- The mark's entry lists the change feed up to this id.
    change_id bigint NOT NULL
);
-- The table is never empty. A backup from before the journal is known to reach its last change.
INSERT INTO pawl.journal_marks (mark, change_id)
SELECT CASE WHEN id = 0 THEN 'epoch' ELSE recorded_at END, id FROM pawl.changes ORDER BY id DESC LIMIT 1;

-- Users of whom the application may know an entitlement that the database has lost. Each is told again.
CREATE TABLE pawl.restatements (
    user_id text COLLATE "C" PRIMARY KEY,
    -- The highest version that the application may have.
    told_version bigint NOT NULL
);

ALTER TABLE pawl.journal_marks ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.restatements ENABLE ROW LEVEL SECURITY;

-- A reset is no rewind, so it keeps the marks.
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
            '{migrations,policy,plans,stripe_accounts,notice_urls,reconciliation,streams,cursors,leases,instances,changes,journal_marks}'::name[]));
    UPDATE pawl.policy SET revision = gen_random_uuid() WHERE singleton;
    PERFORM pawl.set_clock_ahead(0);
END $$;
-- +goose StatementEnd
