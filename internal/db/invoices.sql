-- name: EnsureInvoices :exec
INSERT INTO pawl.invoices (id) SELECT unnest(@ids::text[]) ON CONFLICT DO NOTHING;

-- name: LockInvoices :many
SELECT id, facts FROM pawl.invoices WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SaveInvoices :exec
UPDATE pawl.invoices SET facts = new.facts, subscription_id = new.subscription_id
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts, unnest(@subscription_ids::text[]) AS subscription_id) new
WHERE invoices.id = new.id;

-- name: ListInvoicesOfSubscriptions :many
SELECT id, facts FROM pawl.invoices WHERE subscription_id = ANY(@subscription_ids::text[]);
