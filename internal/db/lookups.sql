-- name: Identify :many
-- Says what an id names and what that belongs to, the likeliest meaning first.
SELECT kind::text, parent::text FROM (
    SELECT 1 AS rank, 'user' AS kind, '' AS parent
    WHERE EXISTS (SELECT FROM pawl.users u WHERE u.id = @id::text) OR EXISTS (SELECT FROM pawl.customers c WHERE c.user_id = @id::text)
       OR EXISTS (SELECT FROM pawl.task_users t WHERE t.user_id = @id::text) OR EXISTS (SELECT FROM pawl.erasures e WHERE e.user_id = @id::text)
    UNION ALL SELECT 2, 'subscription', s.user_id FROM pawl.subscriptions s WHERE s.id = @id::text
    UNION ALL SELECT 3, 'customer', c.user_id FROM pawl.customers c WHERE c.id = @id::text
    UNION ALL SELECT 4, 'event', e.about FROM pawl.stripe_events e WHERE e.id = @id::text
    UNION ALL SELECT 5, 'invoice', i.subscription_id FROM pawl.invoices i WHERE i.id = @id::text
    UNION ALL SELECT 6, 'checkout', coalesce(
        (SELECT nullif(p.user_id, '') FROM pawl.purchases p WHERE p.id = c.id), c.facts ->> 'subscription', c.facts ->> 'customer', '') FROM pawl.checkouts c WHERE c.id = @id::text
    UNION ALL SELECT 7, 'payment', coalesce(
        (SELECT min(invoice) FROM json_object_keys(p.facts -> 'invoices') invoice), p.facts ->> 'purchase',
        nullif(p.facts -> 'charges' -> p.id ->> 'payment_intent', ''), '') FROM pawl.payments p WHERE p.id = @id::text
) meanings ORDER BY rank LIMIT 1;

-- name: SearchIDs :many
-- The ids are in C collation, so those with a prefix follow it in the index.
SELECT kind::text, id::text FROM (
    (SELECT 'user' AS kind, u.id FROM pawl.users u WHERE u.id >= @prefix::text ORDER BY u.id LIMIT @page_size::integer)
    UNION ALL (SELECT 'customer', c.id FROM pawl.customers c WHERE c.id >= @prefix::text ORDER BY c.id LIMIT @page_size::integer)
    UNION ALL (SELECT 'subscription', s.id FROM pawl.subscriptions s WHERE s.id >= @prefix::text ORDER BY s.id LIMIT @page_size::integer)
    UNION ALL (SELECT 'event', e.id FROM pawl.stripe_events e WHERE e.id >= @prefix::text ORDER BY e.id LIMIT @page_size::integer)
) nearby WHERE starts_with(id, @prefix::text);

-- name: FindCustomers :many
SELECT id, user_id, facts FROM pawl.customers WHERE user_id = nullif(@user_id::text, '') OR id = ANY(@ids::text[]) ORDER BY id;

-- name: FindSubscriptions :many
SELECT * FROM pawl.subscriptions
WHERE user_id = nullif(@user_id::text, '') OR customer_id = nullif(@customer_id::text, '') OR id = @id::text
ORDER BY since DESC NULLS LAST, id;

-- name: FindCheckouts :many
SELECT id, facts FROM pawl.checkouts WHERE (facts -> 'metadata')::jsonb @> jsonb_build_object(@key::text, @value::text);

-- name: FindFindings :many
SELECT DISTINCT ON (subject, kind) * FROM pawl.findings WHERE subject = ANY(@subjects::text[]) ORDER BY subject, kind, opened_at;

-- name: FindStripeEvents :many
-- The newest first, after the one that was asked for.
SELECT * FROM pawl.stripe_events WHERE about = ANY(@subjects::text[]) OR id = @id
ORDER BY id = @id DESC, coalesce(created_at, received_at) DESC, received_at DESC, id DESC LIMIT @page_size;

-- name: ListNewestStripeEvents :many
SELECT * FROM pawl.stripe_events WHERE payload IS NOT NULL ORDER BY consumed_at DESC LIMIT @page_size;

-- name: ListNewestChangesOfUser :many
SELECT * FROM pawl.changes WHERE user_id = @user_id ORDER BY id DESC LIMIT @page_size;
