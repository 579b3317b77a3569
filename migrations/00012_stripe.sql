-- +goose Up

-- The Stripe account that this database follows, in each mode.
CREATE TABLE pawl.stripe_accounts (
    livemode boolean PRIMARY KEY,
    id text NOT NULL,
    -- True if an operator named the account, and false if Pawl learnt it from an API key.
    chosen boolean NOT NULL
);
ALTER TABLE pawl.stripe_accounts ENABLE ROW LEVEL SECURITY;

SELECT pawl.reset_api_privileges();
