-- name: EnsureCustomers :exec
-- Most of them exist, and ON CONFLICT alone would build and check a whole row for each before finding that out.
INSERT INTO pawl.customers (id)
SELECT new.id FROM (SELECT unnest(@ids::text[]) AS id) new
WHERE NOT EXISTS (SELECT FROM pawl.customers known WHERE known.id = new.id)
ON CONFLICT DO NOTHING;

-- name: LockCustomers :many
SELECT id, facts, user_id FROM pawl.customers WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SaveCustomers :exec
UPDATE pawl.customers SET facts = new.facts, user_id = new.user_id, deleted = new.deleted
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts,
             unnest(@user_ids::text[]) AS user_id, unnest(@deleted::boolean[]) AS deleted) new
WHERE customers.id = new.id;

-- name: ListCustomers :many
SELECT id, facts FROM pawl.customers WHERE id = ANY(@ids::text[]);

-- name: AreOwnCustomers :many
-- For each user and customer, in their order, whether the customer is that user's own.
SELECT pawl.is_own_customer(g.user_id, g.customer_id)::boolean AS own
FROM (SELECT unnest(@user_ids::text[]) AS user_id, unnest(@customer_ids::text[]) AS customer_id, generate_subscripts(@user_ids::text[], 1) AS position) g
ORDER BY g.position;

-- name: PageCustomerIDs :many
SELECT id FROM pawl.customers WHERE id > @after_id ORDER BY id LIMIT @page_size;
