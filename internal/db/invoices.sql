-- name: EnsureInvoices :exec
INSERT INTO pawl.invoices (id) SELECT unnest(@ids::text[]) ON CONFLICT DO NOTHING;

-- name: LockInvoices :many
SELECT id, facts, horizon FROM pawl.invoices WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SaveInvoices :exec
UPDATE pawl.invoices SET facts = new.facts, subscription_id = new.subscription_id, horizon = new.horizon
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts, unnest(@subscription_ids::text[]) AS subscription_id,
             unnest(@horizons::bigint[]) AS horizon) new
WHERE invoices.id = new.id;

-- name: ListNeededInvoices :many
-- The invoices of each subscription whose horizon is not before the time that is given with it.
SELECT i.id, i.subscription_id, i.facts
FROM (SELECT unnest(@subscription_ids::text[]) AS id, unnest(@needs_from::bigint[]) AS needs_from) s
JOIN pawl.invoices i ON i.subscription_id = s.id AND i.horizon >= s.needs_from;

-- name: PageInvoiceIDs :many
SELECT id FROM pawl.invoices WHERE id > @after_id ORDER BY id LIMIT @page_size;

-- name: ListInvoicesOfSubscriptions :many
SELECT id, facts FROM pawl.invoices WHERE subscription_id = ANY(@subscription_ids::text[]);
