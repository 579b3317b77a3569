-- +goose Up

-- The Checkout sessions that Pawl opened. (pawl.checkouts holds what Stripe reported of any session.)
CREATE TABLE pawl.checkout_sessions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id text COLLATE "C" NOT NULL,
    -- An abandoned session never got past creating, so nobody has its URL.
    state text NOT NULL DEFAULT 'creating'
        CONSTRAINT checkout_sessions_state_known CHECK (state IN ('creating', 'open', 'complete', 'expired', 'abandoned')),
    plan text NOT NULL,
    -- A digest of what is bought, by which the same purchase is known again.
    purchase text NOT NULL,
    idempotency_key uuid NOT NULL DEFAULT gen_random_uuid(),
    -- The call to Stripe, form-encoded. It may hold an email, and is kept only while it may be repeated.
    params text NOT NULL,
    session_id text COLLATE "C" NOT NULL DEFAULT '',
    url text NOT NULL DEFAULT '',
    expires_at timestamptz NOT NULL,
    -- What a complete session made.
    customer_id text COLLATE "C" NOT NULL DEFAULT '',
    subscription_id text COLLATE "C" NOT NULL DEFAULT '',
    changed_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT open_session_has_a_url CHECK (state <> 'open' OR (session_id <> '' AND url <> ''))
);
CREATE UNIQUE INDEX one_open_checkout_per_user ON pawl.checkout_sessions (user_id) WHERE state IN ('creating', 'open');
CREATE INDEX checkout_sessions_by_user ON pawl.checkout_sessions (user_id, id);
CREATE INDEX checkout_sessions_by_session ON pawl.checkout_sessions (session_id);
CREATE INDEX checkout_sessions_by_age ON pawl.checkout_sessions (changed_at);

ALTER TABLE pawl.checkout_sessions ENABLE ROW LEVEL SECURITY;
