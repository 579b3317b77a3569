-- name: ListSubscriptionsByUserPrefix :many
SELECT * FROM pawl.subscriptions WHERE starts_with(user_id, @prefix::text) ORDER BY id;
