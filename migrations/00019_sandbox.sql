-- +goose Up

-- The simulated Stripe of `pawl dev --simulate`. It is kept here so that it always matches the rows beside it.
CREATE TABLE pawl.sandbox (
    singleton boolean PRIMARY KEY DEFAULT true CONSTRAINT sandbox_has_one_row CHECK (singleton),
    -- Its objects, as an S2 block.
    state bytea NOT NULL,
    -- The last of its events that Pawl was sent.
    delivered text NOT NULL,
    -- Open Checkouts have this port in their URLs.
    port integer NOT NULL
);
ALTER TABLE pawl.sandbox ENABLE ROW LEVEL SECURITY;

-- Sets the clock by which access is judged so many seconds ahead of real time. It replaces pawl.now()
-- instead of giving it a table to read, so a database whose clock never moved pays nothing.
-- +goose StatementBegin
CREATE FUNCTION pawl.set_clock_ahead(seconds bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- The lock keeps the mode as it is until this commits.
    IF seconds <> 0 AND (SELECT livemode FROM pawl.policy FOR SHARE) THEN
        RAISE 'the clock of a database in live mode cannot be moved';
    END IF;
    EXECUTE 'CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE RETURN statement_timestamp()'
        || CASE WHEN seconds <> 0 THEN format(' + %L::interval', seconds || ' seconds') ELSE '' END;
END $$;

-- Only the owner of pawl.now() may replace it, and a role that merely has grants may change the mode.
CREATE FUNCTION pawl.restore_real_time() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pawl.set_clock_ahead(0);
    RETURN NULL;
END $$;

-- Forgets every user and all that Stripe has told, and keeps the settings and the streams' positions.
CREATE FUNCTION pawl.reset_sandbox() RETURNS void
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
            '{migrations,policy,plans,stripe_accounts,notice_urls,reconciliation,streams,cursors,leases,instances,changes}'::name[]));
    UPDATE pawl.policy SET revision = gen_random_uuid() WHERE singleton;
    PERFORM pawl.set_clock_ahead(0);
END $$;
-- +goose StatementEnd

-- It does not ask whether the clock has moved: an update that has waited for a move would still see the old pawl.now().
CREATE TRIGGER live_mode_keeps_real_time AFTER UPDATE OF livemode ON pawl.policy
FOR EACH ROW WHEN (NEW.livemode AND NOT OLD.livemode) EXECUTE FUNCTION pawl.restore_real_time();

REVOKE ALL ON FUNCTION pawl.set_clock_ahead, pawl.restore_real_time, pawl.reset_sandbox FROM PUBLIC;
SELECT pawl.reset_api_privileges();
