-- name: ListUnpaidInvoices :many
-- Those that are open or uncollectible.
SELECT id, facts FROM pawl.invoices
WHERE subscription_id = ANY(@subscription_ids::text[]) AND (facts ->> 'state' = 'open' OR facts ->> 'uncollectible' = 'true');

-- name: WatchDueDates :exec
UPDATE pawl.invoices SET tell_at = to_timestamp(new.due_at)
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@due_at::bigint[]) AS due_at) new
WHERE invoices.id = new.id;

-- name: TakeDueInvoices :many
WITH due AS MATERIALIZED (
    SELECT id FROM pawl.invoices WHERE tell_at <= pawl.now() ORDER BY tell_at LIMIT @page_size FOR UPDATE SKIP LOCKED
)
UPDATE pawl.invoices i SET tell_at = NULL FROM due WHERE i.id = due.id
RETURNING i.id, i.subscription_id, i.facts;
