-- name: EnsureCustomers :exec
INSERT INTO pawl.customers (id) SELECT unnest(@ids::text[]) ON CONFLICT DO NOTHING;

-- name: LockCustomers :many
SELECT id, facts, user_id FROM pawl.customers WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SaveCustomers :exec
UPDATE pawl.customers SET facts = new.facts, user_id = new.user_id, deleted = new.deleted
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts,
             unnest(@user_ids::text[]) AS user_id, unnest(@deleted::boolean[]) AS deleted) new
WHERE customers.id = new.id;

-- name: ListCustomers :many
SELECT id, facts FROM pawl.customers WHERE id = ANY(@ids::text[]);

-- name: PageCustomerIDs :many
SELECT id FROM pawl.customers WHERE id > @after_id ORDER BY id LIMIT @page_size;
