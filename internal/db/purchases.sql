-- name: EnsurePurchases :exec
INSERT INTO pawl.purchases (id) SELECT unnest(@ids::text[]) ON CONFLICT DO NOTHING;

-- name: LockPurchases :many
SELECT * FROM pawl.purchases WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SavePurchases :exec
UPDATE pawl.purchases SET facts = new.facts, user_id = new.user_id, customer_id = new.customer_id,
    currency = new.currency, cash_at = new.cash_at, paid = new.paid, returned = new.returned
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@facts::json[]) AS facts,
             unnest(@user_ids::text[]) AS user_id, unnest(@customer_ids::text[]) AS customer_id,
             unnest(@currencies::text[]) AS currency, unnest(@cash_at::bigint[]) AS cash_at,
             unnest(@paid::bigint[]) AS paid, unnest(@returned::bigint[]) AS returned) new
WHERE purchases.id = new.id;

-- name: ListPurchasesOfUsers :many
SELECT * FROM pawl.purchases WHERE user_id = ANY(@user_ids::text[]) ORDER BY id;

-- name: ListPurchaseIDsOfCustomers :many
SELECT id, customer_id FROM pawl.purchases WHERE customer_id = ANY(@customer_ids::text[]);

-- name: PagePurchaseIDs :many
SELECT id FROM pawl.purchases WHERE id > @after_id ORDER BY id LIMIT @page_size;
