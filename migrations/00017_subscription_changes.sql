-- +goose Up

-- The last call that Pawl made to change a subscription's items. It is stored before it is sent,
-- so that a second click or a retry after a crash repeats that call instead of making another.
-- A row holds only ids of Stripe's and quantities, and names no user.
CREATE TABLE pawl.item_changes (
    subscription_id text COLLATE "C" PRIMARY KEY,
    -- What the application asked for, by which the same request is known again.
    request text NOT NULL,
    idempotency_key uuid NOT NULL DEFAULT gen_random_uuid(),
    -- The call to Stripe, form-encoded. It is cleared once Stripe has given its answer.
    params text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now()
);

ALTER TABLE pawl.item_changes ENABLE ROW LEVEL SECURITY;

SELECT pawl.reset_api_privileges();
