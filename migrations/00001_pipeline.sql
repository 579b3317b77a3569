-- +goose Up

CREATE SCHEMA IF NOT EXISTS pawl;
CREATE SCHEMA IF NOT EXISTS pawl_api;

-- Every JetStream stream that has fed this database. A recreated stream has a new id.
CREATE TABLE pawl.streams (
    id text PRIMARY KEY,
    kind text NOT NULL,
    embedded boolean NOT NULL,
    registered_at timestamptz NOT NULL DEFAULT now()
);

-- How far each partition has been applied. A batch compares and advances its
-- cursor in the transaction that applies it, which fences out a former owner.
CREATE TABLE pawl.cursors (
    stream_id text NOT NULL REFERENCES pawl.streams ON DELETE CASCADE,
    partition integer NOT NULL,
    sequence bigint NOT NULL DEFAULT 0,
    -- When the stream stored that message, in Unix nanoseconds. A stream that
    -- lost messages reuses their sequence numbers, but not their times.
    stamp bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (stream_id, partition)
) WITH (fillfactor = 10);

-- Leases only spread the work. They stand apart from the cursors so that
-- renewing one never waits for a batch.
CREATE TABLE pawl.leases (
    stream_id text NOT NULL REFERENCES pawl.streams ON DELETE CASCADE,
    partition integer NOT NULL,
    owner text NOT NULL DEFAULT '',
    expires_at timestamptz NOT NULL DEFAULT 'epoch',
    PRIMARY KEY (stream_id, partition)
);

-- The processes that want a share of a stream's partitions.
CREATE TABLE pawl.instances (
    stream_id text NOT NULL REFERENCES pawl.streams ON DELETE CASCADE,
    id text NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (stream_id, id)
);

CREATE TABLE pawl.dead_letters (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stream text NOT NULL,
    -- A producer can put any bytes in a key.
    key bytea NOT NULL,
    -- Empty if the event has no readable id.
    event_id text NOT NULL,
    body bytea NOT NULL,
    -- Of key and body: the same message is kept once, however often it returns.
    digest bytea NOT NULL,
    cause text NOT NULL,
    attempts integer NOT NULL DEFAULT 1,
    stored_at timestamptz NOT NULL,
    failed_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT dead_letters_once UNIQUE (stream, digest)
);
CREATE INDEX dead_letters_by_event ON pawl.dead_letters (event_id);

ALTER TABLE pawl.streams ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.cursors ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.leases ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.instances ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.dead_letters ENABLE ROW LEVEL SECURITY;

-- +goose StatementBegin
DO $$ BEGIN ALTER TABLE pawl.migrations ENABLE ROW LEVEL SECURITY; END $$;
-- +goose StatementEnd
