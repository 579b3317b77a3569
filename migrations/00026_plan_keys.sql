-- +goose Up

ALTER TABLE pawl.policy
    -- The percentages of a limit at which a notice is sent, in rising order.
    ADD COLUMN alerts integer[] NOT NULL DEFAULT '{}',
    ADD COLUMN owner_takes_seat boolean NOT NULL DEFAULT true;

ALTER TABLE pawl.plans
    ADD COLUMN hidden_prices text[] NOT NULL DEFAULT '{}',
    -- The plans that an add-on is sold with. If there are none, any will do.
    ADD COLUMN sold_with text[] NOT NULL DEFAULT '{}',
    ADD COLUMN seats_follow_members boolean NOT NULL DEFAULT false,
    -- By limit: {"price": a price id or a lookup key, "max": units past the limit}.
    ADD COLUMN overage jsonb NOT NULL DEFAULT '{}';
