-- +goose Up

-- The sums that the console shows. Amounts are in the currency's smallest unit. The writer derives these
-- columns, and the upgrade that migration 23 asks for fills them in old rows.

ALTER TABLE pawl.subscriptions
    -- Empty unless the subscription is being paid for.
    ADD COLUMN currency text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN yearly_revenue bigint NOT NULL DEFAULT 0;

ALTER TABLE pawl.invoices
    ADD COLUMN currency text COLLATE "C" NOT NULL DEFAULT '',
    -- When it was paid, or from when it is owed, in Unix seconds.
    ADD COLUMN cash_at bigint NOT NULL DEFAULT 0,
    ADD COLUMN paid bigint NOT NULL DEFAULT 0,
    ADD COLUMN returned bigint NOT NULL DEFAULT 0,
    ADD COLUMN owed bigint NOT NULL DEFAULT 0;
-- The sums are read from this index alone, which is far smaller than the facts.
CREATE INDEX invoices_paid ON pawl.invoices (cash_at) INCLUDE (currency, paid, returned, subscription_id) WHERE paid > 0;
CREATE INDEX invoices_owed ON pawl.invoices (subscription_id) WHERE owed > 0;

ALTER TABLE pawl.purchases
    ADD COLUMN currency text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN cash_at bigint NOT NULL DEFAULT 0,
    ADD COLUMN paid bigint NOT NULL DEFAULT 0,
    ADD COLUMN returned bigint NOT NULL DEFAULT 0;

-- A subscription whose last event never came stops counting when its access ends.
CREATE VIEW pawl.paying_subscriptions AS
SELECT user_id, customer_id, plan, currency, yearly_revenue FROM pawl.subscriptions
WHERE currency <> '' AND access_until > (SELECT pawl.now());

-- A card that is declined at sign-up leaves no debt, and neither does a change that waits for its payment.
CREATE VIEW pawl.failing_invoices AS
SELECT s.user_id, i.currency, i.owed
FROM pawl.invoices i JOIN pawl.subscriptions s ON s.id = i.subscription_id
WHERE i.owed > 0 AND i.cash_at <= (SELECT extract(epoch FROM pawl.now())::bigint)
  AND s.kind <> 'other_product' AND s.status IN ('active', 'past_due', 'unpaid', 'paused')
  AND NOT coalesce((s.facts -> 'proposals')::jsonb ? i.id, false);

-- A subscription that goes on decides a user's list, even if a grant, a purchase or a protection lasts longer.
ALTER TABLE pawl.users DROP COLUMN list_state;
ALTER TABLE pawl.users
    ADD COLUMN list_state text COLLATE "C" NOT NULL GENERATED ALWAYS AS (CASE
        WHEN phases -> 0 ->> 'has_access' = 'true' THEN CASE
            WHEN reason = 'grace' OR status IN ('past_due', 'unpaid') THEN 'past_due'
            WHEN reason IN ('purchase', 'granted', 'protected') AND status NOT IN ('active', 'trialing') THEN reason
            WHEN cancel_at IS NOT NULL OR status = 'canceled' THEN 'canceling'
            WHEN reason = 'trial' OR status = 'trialing' THEN 'trial'
            ELSE 'active' END
        WHEN reason = 'grace' OR status IN ('past_due', 'unpaid') THEN 'unpaid'
        WHEN reason = 'revoked' THEN 'revoked'
        WHEN access_until IS NOT NULL OR status = 'canceled' THEN 'ended'
        ELSE 'none' END) STORED,
    -- When their trial or their access ends. It is null for a subscription that renews, so a renewal writes no index entry,
    -- and for access with no end. A subscription may renew several times before the date of its cancellation.
    ADD COLUMN list_ends_at timestamptz GENERATED ALWAYS AS (nullif(CASE
        WHEN phases -> 0 ->> 'has_access' IS DISTINCT FROM 'true' THEN NULL
        WHEN status = 'trialing' THEN least(trial_end, access_until)
        WHEN status = '' AND reason = 'payment' THEN NULL
        WHEN status = 'active' AND reason <> 'grace' AND cancel_at IS NULL THEN NULL
        WHEN status = 'active' AND reason <> 'grace' THEN greatest(cancel_at, access_until)
        ELSE access_until END, '9999-01-01Z')) STORED;
CREATE INDEX users_by_list ON pawl.users (list_plan, list_state, id);
CREATE INDEX users_by_end ON pawl.users (list_ends_at, id) WHERE list_ends_at IS NOT NULL;

-- The users who have what a customer with no owner pays for, as after a link of a subscription alone. An empty user is nobody.
CREATE VIEW pawl.ownerless_customers AS
SELECT customer_id, user_id
FROM (SELECT customer_id, user_id FROM pawl.subscriptions UNION ALL SELECT customer_id, user_id FROM pawl.purchases) bought
WHERE customer_id <> '' AND NOT EXISTS (SELECT FROM pawl.customers k WHERE k.id = bought.customer_id AND k.user_id <> '');
