-- name: EnsureCheckouts :exec
INSERT INTO pawl.checkouts (id) SELECT unnest(@ids::text[]) ON CONFLICT DO NOTHING;

-- name: LockCheckouts :many
SELECT id, facts FROM pawl.checkouts WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SaveCheckouts :exec
UPDATE pawl.checkouts SET facts = new.facts, state = new.state
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts, unnest(@states::text[]) AS state) new
WHERE checkouts.id = new.id;
