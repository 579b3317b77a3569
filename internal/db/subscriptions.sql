-- name: EnsureSubscriptions :exec
-- Most of them exist, and ON CONFLICT alone would build and check a whole row for each before finding that out.
INSERT INTO pawl.subscriptions (id)
SELECT new.id FROM (SELECT unnest(@ids::text[]) AS id) new
WHERE NOT EXISTS (SELECT FROM pawl.subscriptions known WHERE known.id = new.id)
ON CONFLICT DO NOTHING;

-- name: LockSubscriptions :many
SELECT * FROM pawl.subscriptions WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SaveSubscriptions :exec
UPDATE pawl.subscriptions
SET facts = new.facts, user_id = new.user_id, customer_id = new.customer_id, status = new.status, event_id = new.event_id,
    access_until = to_timestamp(nullif(new.access_until, 0)), reason = new.reason,
    protected_until = to_timestamp(nullif(new.protected_until, 0)), revoked_at = to_timestamp(nullif(new.revoked_at, 0)),
    live = new.live, since = to_timestamp(nullif(new.since, 0)), renewed_at = to_timestamp(nullif(new.renewed_at, 0)),
    plan = new.plan, price_id = new.price_id, price_interval = new.price_interval, quantity = new.quantity,
    period_start = to_timestamp(nullif(new.period_start, 0)), period_end = to_timestamp(nullif(new.period_end, 0)),
    trial_end = to_timestamp(nullif(new.trial_end, 0)), cancel_at = to_timestamp(nullif(new.cancel_at, 0)),
    pause_behavior = new.pause_behavior, kind = new.kind, grants = new.grants, zero_quantity = new.zero_quantity,
    billing_anchor = to_timestamp(nullif(new.billing_anchor, 0)), metered = new.metered, needs_from = new.needs_from,
    currency = new.currency, yearly_revenue = new.yearly_revenue
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts, unnest(@user_ids::text[]) AS user_id,
             unnest(@customer_ids::text[]) AS customer_id, unnest(@statuses::text[]) AS status, unnest(@event_ids::text[]) AS event_id,
             unnest(@access_until::bigint[]) AS access_until, unnest(@reasons::text[]) AS reason,
             unnest(@protected_until::bigint[]) AS protected_until, unnest(@revoked_at::bigint[]) AS revoked_at,
             unnest(@live::boolean[]) AS live, unnest(@since::bigint[]) AS since, unnest(@renewed_at::bigint[]) AS renewed_at,
             unnest(@plans::text[]) AS plan, unnest(@price_ids::text[]) AS price_id, unnest(@intervals::text[]) AS price_interval,
             unnest(@quantities::bigint[]) AS quantity, unnest(@period_start::bigint[]) AS period_start,
             unnest(@period_end::bigint[]) AS period_end, unnest(@trial_end::bigint[]) AS trial_end,
             unnest(@cancel_at::bigint[]) AS cancel_at, unnest(@pause_behaviors::text[]) AS pause_behavior,
             unnest(@kinds::text[]) AS kind, unnest(@grants::json[]) AS grants, unnest(@zero_quantities::boolean[]) AS zero_quantity,
             unnest(@billing_anchors::bigint[]) AS billing_anchor, unnest(@metered::json[]) AS metered,
             unnest(@needs_from::bigint[]) AS needs_from, unnest(@currencies::text[]) AS currency,
             unnest(@yearly_revenue::bigint[]) AS yearly_revenue) new
WHERE subscriptions.id = new.id;

-- name: SaveSubscriptionFacts :exec
UPDATE pawl.subscriptions SET facts = new.facts
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts) new
WHERE subscriptions.id = new.id;

-- name: GetSubscription :one
-- A row with no facts and no state is one that an operator named and then let go.
SELECT * FROM pawl.subscriptions WHERE id = @id AND (facts::text <> '{}' OR since IS NOT NULL);

-- name: ListSubscriptionIDsOfCustomers :many
SELECT id, customer_id FROM pawl.subscriptions WHERE customer_id = ANY(@customer_ids::text[]);

-- name: ListSubscriptionsOfUsers :many
SELECT * FROM pawl.subscriptions
WHERE user_id = ANY(@user_ids::text[]) AND id NOT IN (SELECT unnest(@except_ids::text[]));

-- name: ListSiblingSubscriptionIDs :many
-- The other subscriptions of the users who own these.
SELECT other.id FROM pawl.subscriptions s JOIN pawl.subscriptions other ON other.user_id = s.user_id AND other.id <> s.id
WHERE s.id = ANY(@ids::text[]) AND s.user_id <> '' LIMIT @page_size;

-- name: PageSubscriptionIDs :many
SELECT id FROM pawl.subscriptions WHERE id > @after_id ORDER BY id LIMIT @page_size;
