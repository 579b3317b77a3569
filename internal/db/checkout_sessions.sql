-- name: LockCheckoutSlot :exec
SELECT pg_advisory_xact_lock(hashtextextended('pawl.checkout ' || @user_id::text, 0));

-- name: GetLastCheckoutSession :one
-- Only a user's last session can be creating or open. All instances judge its age by the database's clock.
SELECT s.*, extract(epoch FROM clock_timestamp() - s.changed_at)::float8 AS age_seconds, coalesce(c.facts, '{}')::json AS reported
FROM pawl.checkout_sessions s LEFT JOIN pawl.checkouts c ON c.id = s.session_id
WHERE s.user_id = @user_id ORDER BY s.id DESC LIMIT 1;

-- name: InsertCheckoutSession :one
INSERT INTO pawl.checkout_sessions (user_id, plan, purchase, params, expires_at, one_time, trial_dropped)
VALUES (@user_id, @plan, @purchase, @params, @expires_at, @one_time, @trial_dropped) RETURNING id, idempotency_key;

-- name: OpenCheckoutSession :execrows
-- Everyone who repeats the stored call gets the same session, and may say so.
UPDATE pawl.checkout_sessions SET state = 'open', session_id = @session_id, url = @url, params = '', changed_at = now()
WHERE id = @id AND (state = 'creating' OR state = 'open' AND session_id = @session_id);

-- name: AbandonCheckoutSession :exec
UPDATE pawl.checkout_sessions SET state = 'abandoned', params = '', changed_at = now() WHERE id = @id AND state = 'creating';

-- name: CloseCheckoutSession :exec
UPDATE pawl.checkout_sessions SET state = @state, customer_id = @customer_id, subscription_id = @subscription_id, url = '', changed_at = now()
WHERE session_id = @session_id AND state = 'open';

-- name: ListOwnCustomerIDs :many
-- The customers that are a user's own and not deleted, the most recently subscribed first. An id other than '' asks about that one customer.
SELECT known.id::text
FROM (SELECT own.id FROM pawl.customers own WHERE own.user_id = @user_id
      UNION SELECT billed.customer_id FROM pawl.subscriptions billed WHERE billed.user_id = @user_id
      UNION SELECT made.customer_id FROM pawl.checkout_sessions made WHERE made.user_id = @user_id) known
WHERE @only_id::text IN ('', known.id) AND pawl.is_own_customer(@user_id, known.id)
ORDER BY (SELECT max(s.since) FROM pawl.subscriptions s WHERE s.customer_id = known.id) DESC NULLS LAST, known.id
LIMIT @page_size;

-- name: EraseCheckoutSessions :execrows
-- A session that is open by now began after the erasure did, and its row is what keeps it from being sold twice.
DELETE FROM pawl.checkout_sessions WHERE user_id = @user_id AND state <> 'open';

-- name: PruneCheckoutSessions :execrows
-- An open session stays until Stripe has said that it is closed: it may have been paid.
DELETE FROM pawl.checkout_sessions WHERE id IN (
    SELECT s.id FROM pawl.checkout_sessions s
    WHERE s.changed_at < @before
      AND (s.state <> 'open' OR EXISTS (SELECT FROM pawl.checkouts c WHERE c.id = s.session_id AND c.state NOT IN ('', 'open')))
    ORDER BY s.changed_at LIMIT @page_size);

-- name: HasCheckoutExpiryArrived :one
-- An event about a session is filed under its customer if it has one.
SELECT EXISTS (
    SELECT FROM pawl.stripe_events e
    WHERE e.about IN (@session_id::text, (SELECT c.facts->>'customer' FROM pawl.checkouts c WHERE c.id = @session_id::text))
      AND e.type = 'checkout.session.expired' AND e.received_at > now() - interval '1 minute');
