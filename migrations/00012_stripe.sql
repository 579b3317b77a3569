-- +goose Up

-- The Stripe account that this database follows, in each mode.
CREATE TABLE pawl.stripe_accounts (
    livemode boolean PRIMARY KEY,
    id text NOT NULL,
    -- True if an operator named the account, and false if Pawl learnt it from an API key.
    chosen boolean NOT NULL
);
ALTER TABLE pawl.stripe_accounts ENABLE ROW LEVEL SECURITY;

ALTER TABLE pawl.checkout_sessions
    -- True for a session in payment mode, which makes no subscription.
    ADD COLUMN one_time boolean NOT NULL DEFAULT false,
    -- True if a trial was asked for, and the session has none.
    ADD COLUMN trial_dropped boolean NOT NULL DEFAULT false;

SELECT pawl.reset_api_privileges();
