-- name: ListIDsWithoutSubscription :many
-- Those of the ids, of subscriptions or customers, that no event has tied to a subscription.
SELECT given.id::text FROM unnest(@ids::text[]) AS given (id)
WHERE NOT EXISTS (SELECT FROM pawl.subscriptions s WHERE s.id = given.id AND s.since IS NOT NULL)
  AND NOT EXISTS (SELECT FROM pawl.subscriptions s WHERE s.customer_id = given.id)
ORDER BY 1;

-- name: ListSubscriptionOwners :many
SELECT user_id FROM pawl.subscriptions WHERE id = ANY(@ids::text[]);
