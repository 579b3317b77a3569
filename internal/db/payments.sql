-- name: EnsurePayments :exec
INSERT INTO pawl.payments (id) SELECT unnest(@ids::text[]) ON CONFLICT DO NOTHING;

-- name: LockPayments :many
SELECT id, facts FROM pawl.payments WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SavePayments :exec
UPDATE pawl.payments SET facts = new.facts
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts) new
WHERE payments.id = new.id;
