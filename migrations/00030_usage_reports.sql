-- +goose Up

ALTER TABLE pawl.usage_reports
    -- When an open report is sealed, unless its period ends first. Then, when it is next tried. It follows the clock of access.
    ADD COLUMN due_at timestamptz NOT NULL DEFAULT pawl.now() + interval '5 minutes',
    ADD COLUMN failures integer NOT NULL DEFAULT 0,
    ADD COLUMN problem text NOT NULL DEFAULT '',
    -- It is no use of anyone's, but fills the price's free first tier.
    ADD COLUMN free_tier boolean NOT NULL DEFAULT false,
    -- Stripe can never take it. It has a sent_at all the same, so that it stops waiting.
    ADD COLUMN abandoned boolean NOT NULL DEFAULT false,
    -- Its period is over, and agreed with the meter and the invoice.
    ADD COLUMN audited boolean NOT NULL DEFAULT false;
CREATE INDEX usage_reports_to_seal ON pawl.usage_reports (least(due_at, period_end)) WHERE sealed_at IS NULL;
CREATE INDEX usage_reports_to_send ON pawl.usage_reports (due_at) WHERE sealed_at IS NOT NULL AND sent_at IS NULL;
CREATE INDEX usage_reports_by_customer ON pawl.usage_reports (customer_id, greatest(first_used_at, period_start));
CREATE INDEX usage_reports_waiting ON pawl.usage_reports (customer_id) WHERE sent_at IS NULL;

-- The report that takes up to so many units off the meter that a count was last billed to.
-- It takes no more than that item was billed in the period, and nothing once the period is over.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION pawl.overage_credit(p_user_id text, p_name text, p_units bigint) RETURNS pawl.usage_reports
LANGUAGE plpgsql STABLE AS $$
DECLARE
    r pawl.usage_reports;
BEGIN
    SELECT * INTO r FROM pawl.usage_reports u WHERE u.user_id = p_user_id AND u.name = p_name ORDER BY u.first_used_at DESC LIMIT 1;
    SELECT -least(p_units, coalesce(sum(u.quantity), 0)) INTO r.quantity FROM pawl.usage_reports u
    WHERE (u.subscription_id, u.price_id, u.item_id, u.period_start) = (r.subscription_id, r.price_id, r.item_id, r.period_start)
      AND r.period_end > pawl.now() AND NOT u.free_tier;
    RETURN r;
END $$;
-- +goose StatementEnd

-- See rules.Metered.
CREATE INDEX subscriptions_awaiting_meters ON pawl.subscriptions (id) WHERE metered ->> 'awaited' = 'true';

-- The tries at giving a subscription the metered prices that it awaits.
CREATE TABLE pawl.meter_attempts (
    subscription_id text COLLATE "C" PRIMARY KEY,
    attempts integer NOT NULL DEFAULT 1,
    due_at timestamptz NOT NULL
);
ALTER TABLE pawl.meter_attempts ENABLE ROW LEVEL SECURITY;
