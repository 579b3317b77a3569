-- name: HasCustomersWhoPaid :one
SELECT (EXISTS (SELECT FROM pawl.subscriptions) OR EXISTS (SELECT FROM pawl.purchases))::boolean;

-- name: IsDatabaseInUse :one
SELECT (EXISTS (SELECT FROM pawl.users) OR EXISTS (SELECT FROM pawl.usage_counts) OR EXISTS (SELECT FROM pawl.work_days)
    OR EXISTS (SELECT FROM pawl.subscriptions) OR EXISTS (SELECT FROM pawl.purchases)
    OR EXISTS (SELECT FROM pawl.stripe_accounts WHERE livemode))::boolean;

-- name: ListPricesInUse :many
-- The prices of the subscriptions that are live or still give access: those of their items or, where only an invoice is known, its price.
SELECT coalesce(item ->> 'price', s.price_id)::text AS price, coalesce(item ->> 'lookup_key', '')::text AS lookup_key,
       coalesce(item ->> 'product', '')::text AS product, count(DISTINCT s.id) AS subscriptions
FROM pawl.subscriptions s LEFT JOIN LATERAL jsonb_path_query(s.facts::jsonb, '$.snapshots[*].items[*]') item ON true
WHERE s.live OR s.access_until > pawl.now()
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1;

-- name: ListPlansHeldWithoutSubscription :many
SELECT source, coalesce(plan, while_plan)::text AS plan, count(*) AS grants FROM pawl.grants
WHERE source <> 'subscription' AND until > pawl.now() AND coalesce(plan, while_plan) IS NOT NULL GROUP BY 1, 2 ORDER BY 3 DESC, 2, 1;

-- name: PageSubscriptionsInUse :many
-- Those that have an owner, and are live or still give access.
SELECT s.id, s.facts, coalesce(c.facts, '{}')::json AS customer FROM pawl.subscriptions s LEFT JOIN pawl.customers c ON c.id = s.customer_id
WHERE s.id > @after_id AND s.user_id <> '' AND (s.live OR s.access_until > pawl.now())
ORDER BY s.id LIMIT @page_size;

-- name: PagePurchasesInUse :many
-- Those whose owner still has something by a purchase.
SELECT p.id, p.facts, coalesce(c.facts, '{}')::json AS customer FROM pawl.purchases p LEFT JOIN pawl.customers c ON c.id = p.customer_id
WHERE p.id > @after_id AND EXISTS (
    SELECT FROM pawl.users u, json_array_elements(u.grants) held
    WHERE u.id = p.user_id AND held ->> 'source' = 'purchase' AND to_timestamp((held ->> 'access_until')::bigint) > pawl.now())
ORDER BY p.id LIMIT @page_size;
