-- name: GetStripeAccount :one
-- The id is empty while no account is known.
SELECT coalesce(max(id), '')::text AS id, coalesce(bool_or(chosen), false)::boolean AS chosen
FROM pawl.stripe_accounts WHERE livemode = @livemode;

-- name: SaveStripeAccount :exec
-- An account that was learnt never replaces one that an operator chose.
INSERT INTO pawl.stripe_accounts (livemode, id, chosen) VALUES (@livemode, @id, @chosen)
ON CONFLICT (livemode) DO UPDATE SET id = excluded.id, chosen = excluded.chosen
WHERE excluded.chosen OR NOT stripe_accounts.chosen;

-- name: ListNewestSubscriptionIDs :many
SELECT id FROM pawl.subscriptions WHERE since IS NOT NULL ORDER BY live DESC, since DESC LIMIT @page_size;
