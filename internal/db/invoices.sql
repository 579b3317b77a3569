-- name: EnsureInvoices :exec
INSERT INTO pawl.invoices (id) SELECT unnest(@ids::text[]) ON CONFLICT DO NOTHING;

-- name: LockInvoices :many
SELECT id, facts, horizon, currency, cash_at, paid, returned, owed FROM pawl.invoices WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SaveInvoices :exec
UPDATE pawl.invoices SET facts = new.facts, subscription_id = new.subscription_id, horizon = new.horizon,
    currency = new.currency, cash_at = new.cash_at, paid = new.paid, returned = new.returned, owed = new.owed
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts, unnest(@subscription_ids::text[]) AS subscription_id,
             unnest(@horizons::bigint[]) AS horizon, unnest(@currencies::text[]) AS currency, unnest(@cash_at::bigint[]) AS cash_at,
             unnest(@paid::bigint[]) AS paid, unnest(@returned::bigint[]) AS returned, unnest(@owed::bigint[]) AS owed) new
WHERE invoices.id = new.id;

-- name: ListNeededInvoices :many
-- The invoices of each subscription whose horizon is not before the time that is given with it.
SELECT i.id, i.subscription_id, i.facts
FROM (SELECT unnest(@subscription_ids::text[]) AS id, unnest(@needs_from::bigint[]) AS needs_from) s
JOIN pawl.invoices i ON i.subscription_id = s.id AND i.horizon >= s.needs_from;

-- name: ListRecentInvoices :many
-- Of the subscriptions' invoices, those that the rules last needed, and those with the given ids. One may come twice.
SELECT i.id, i.facts FROM pawl.subscriptions s JOIN pawl.invoices i ON i.subscription_id = s.id AND i.horizon >= s.needs_from
WHERE s.id = ANY(@subscription_ids::text[])
UNION ALL
SELECT n.id, n.facts FROM pawl.invoices n WHERE n.id = ANY(@ids::text[]);

-- name: PageInvoiceIDs :many
SELECT id FROM pawl.invoices WHERE id > @after_id ORDER BY id LIMIT @page_size;

-- name: ListInvoicesOfSubscriptions :many
SELECT id, facts FROM pawl.invoices WHERE subscription_id = ANY(@subscription_ids::text[]);

-- name: ListInvoicesOfCustomer :many
-- Those that were finalized or written off last.
SELECT i.id, i.facts FROM pawl.subscriptions s JOIN pawl.invoices i ON i.subscription_id = s.id WHERE s.customer_id = @customer_id
ORDER BY greatest((i.facts -> 'balance' ->> 'at')::bigint, (i.facts ->> 'written_off_at')::bigint, 0) DESC LIMIT @page_size;

-- name: GetOtherRenewal :one
-- When another subscription of the customer's may next get an invoice, or 0. The row has only its main item's period, so with more items that is any time.
SELECT coalesce(min(CASE WHEN json_array_length(facts -> 'snapshots' -> 0 -> 'items') = 1 THEN extract(epoch FROM period_end) ELSE 1 END), 0)::bigint
FROM pawl.subscriptions WHERE customer_id = @customer_id AND id <> @subscription_id AND status IN ('trialing', 'active', 'past_due');

-- name: PageInvoicesOfCustomers :many
-- The newest first, beginning after the invoice with the given id, if any. It leaves out drafts, other products,
-- and what a declined card leaves behind at sign-up.
SELECT i.id, i.facts, s.id AS subscription_id
FROM pawl.subscriptions s JOIN pawl.invoices i ON i.subscription_id = s.id
WHERE s.customer_id = ANY(@customer_ids::text[]) AND s.kind <> 'other_product' AND i.facts ->> 'draft' IS NULL
  AND (i.facts ->> 'state' = 'paid' OR s.status NOT IN ('', 'incomplete', 'incomplete_expired'))
  AND (@after_id::text = '' OR (coalesce((i.facts ->> 'created')::bigint, 0), i.id) < (@after_created::bigint, @after_id))
ORDER BY coalesce((i.facts ->> 'created')::bigint, 0) DESC, i.id DESC
LIMIT @page_size;
