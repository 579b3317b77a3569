-- +goose Up

-- For pruning, and for the newest events. It shrinks as payloads go.
CREATE INDEX stripe_events_with_payload ON pawl.stripe_events (consumed_at) WHERE payload IS NOT NULL;

-- Finds a user's sessions that led to no subscription of theirs.
CREATE INDEX checkouts_by_metadata ON pawl.checkouts USING gin (((facts -> 'metadata')::jsonb) jsonb_path_ops);

-- Requests to erase a user. The consumers carry them out, since only they can reach an embedded stream.
CREATE TABLE pawl.erasures (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id text COLLATE "C" NOT NULL,
    requested_at timestamptz NOT NULL DEFAULT now(),
    -- Only spares other instances the same work: every step can be taken twice.
    claimed_until timestamptz NOT NULL DEFAULT 'epoch',
    finished_at timestamptz,
    -- Why the last try failed or, once finished, why the request was refused.
    obstacle text NOT NULL DEFAULT '',
    removed json NOT NULL DEFAULT '{}'
);
CREATE INDEX erasures_by_user ON pawl.erasures (user_id);
CREATE INDEX erasures_pending ON pawl.erasures (claimed_until) WHERE finished_at IS NULL;

ALTER TABLE pawl.erasures ENABLE ROW LEVEL SECURITY;
