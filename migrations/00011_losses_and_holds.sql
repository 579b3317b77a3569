-- +goose Up

-- Events that Pawl should have applied and does not have. A row stays until a
-- catch-up covers it or an operator dismisses it. Repeats widen the same row.
CREATE TABLE pawl.losses (
    stream text NOT NULL,
    -- lost_events, refused_signatures or wrong_mode.
    kind text NOT NULL,
    -- The events reached Pawl between these two times.
    since timestamptz NOT NULL,
    until timestamptz NOT NULL,
    -- Only grows, so a catch-up can tell whether more was lost while it ran.
    occurrences bigint NOT NULL,
    detail text NOT NULL,
    -- No instance starts an automatic catch-up before this time.
    catch_up_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (stream, kind)
);

ALTER TABLE pawl.streams
    -- Another stream has taken its place, and what it may have held is recorded as a loss.
    ADD COLUMN replaced boolean NOT NULL DEFAULT false,
    -- At the last audit, all cursors stood at audited_sequence, and their counts added up to audited_count.
    -- NULL means that the next audit has nothing to compare with.
    ADD COLUMN audited_sequence bigint,
    ADD COLUMN audited_count bigint NOT NULL DEFAULT 0,
    ADD COLUMN audited_stamp bigint NOT NULL DEFAULT 0;
ALTER TABLE pawl.streams ALTER COLUMN audited_sequence SET DEFAULT 0;
UPDATE pawl.streams s SET replaced = true
WHERE EXISTS (SELECT FROM pawl.streams newer WHERE newer.kind = s.kind AND newer.registered_at > s.registered_at);

-- How many messages the partition has taken from the stream.
ALTER TABLE pawl.cursors ADD COLUMN consumed bigint NOT NULL DEFAULT 0;
-- False for an instance of an earlier release, which moves cursors without counting.
ALTER TABLE pawl.instances ADD COLUMN counts boolean NOT NULL DEFAULT false;

-- Events that wait for an obstacle to go, such as an application's lock or
-- trigger. Those of one key are applied in the order of their ids.
CREATE TABLE pawl.held_events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stream text NOT NULL,
    partition integer NOT NULL,
    key bytea NOT NULL,
    body bytea NOT NULL,
    stored_at timestamptz NOT NULL,
    -- Empty for an event that only waits behind another of its key.
    cause text NOT NULL,
    held_at timestamptz NOT NULL DEFAULT now(),
    tried_at timestamptz NOT NULL DEFAULT now()
);
-- A hash index, because a producer's key may be longer than a B-tree entry.
CREATE INDEX held_events_by_key ON pawl.held_events USING hash (key);

-- Rows that the sweep, a recomputation or a repair had to leave out for the same reason.
CREATE TABLE pawl.held_rows (
    -- customer, subscription or user.
    kind text NOT NULL,
    id text COLLATE "C" NOT NULL,
    -- The job that left it out, which the change feed names once the row goes through.
    source text NOT NULL,
    cause text NOT NULL,
    held_at timestamptz NOT NULL DEFAULT now(),
    tried_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (kind, id)
);

-- Background jobs that keep failing. An instance renews its rows, so those of one that has died expire.
CREATE TABLE pawl.failing_jobs (
    instance text NOT NULL,
    job text NOT NULL,
    cause text NOT NULL,
    since timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (instance, job)
);

ALTER TABLE pawl.losses ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.held_events ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.held_rows ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.failing_jobs ENABLE ROW LEVEL SECURITY;

SELECT pawl.reset_api_privileges();
