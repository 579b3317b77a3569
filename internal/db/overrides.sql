-- name: ListIDsWithoutSubscription :many
-- Those of the ids, of subscriptions, customers or purchases, that no event has tied to a subscription or a purchase.
SELECT given.id::text FROM unnest(@ids::text[]) AS given (id)
WHERE NOT EXISTS (SELECT FROM pawl.subscriptions s WHERE s.id = given.id AND s.since IS NOT NULL)
  AND NOT EXISTS (SELECT FROM pawl.subscriptions s WHERE s.customer_id = given.id)
  AND NOT EXISTS (SELECT FROM pawl.purchases p WHERE p.id = given.id AND p.facts -> 'session' IS NOT NULL)
  AND NOT EXISTS (SELECT FROM pawl.purchases p WHERE p.customer_id = given.id)
ORDER BY 1;

-- name: ListSubscriptionOwners :many
SELECT user_id FROM pawl.subscriptions WHERE id = ANY(@ids::text[]);

-- name: ListFactsOfUsers :many
SELECT id, facts FROM pawl.users WHERE id = ANY(@ids::text[]);

-- name: GetAccessClock :one
SELECT pawl.now()::timestamptz;

-- name: ListFactsOfProtectedSubscriptions :many
SELECT id, facts FROM pawl.subscriptions WHERE id = ANY(@ids::text[]) AND protected_until IS NOT NULL;
