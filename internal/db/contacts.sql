-- name: SaveContacts :exec
-- The newest report of a field wins, whatever the order of arrival. Rows are locked in the order of their keys.
INSERT INTO pawl.contacts AS known (subject, field, value, seen_at, precedence, term, last_term)
SELECT DISTINCT ON (subject, field) subject, field, value, seen_at, precedence, term, last_term
FROM (SELECT unnest(@subjects::text[]) AS subject, unnest(@fields::text[]) AS field, unnest(@texts::text[]) AS value,
             unnest(@seen_at::bigint[]) AS seen_at, unnest(@precedences::integer[]) AS precedence,
             unnest(@terms::text[]) AS term, unnest(@last_terms::text[]) AS last_term) seen
ORDER BY subject, field, seen_at DESC, precedence DESC, value COLLATE "C" DESC
ON CONFLICT (subject, field) DO UPDATE
SET value = excluded.value, seen_at = excluded.seen_at, precedence = excluded.precedence, term = excluded.term, last_term = excluded.last_term
WHERE (excluded.seen_at, excluded.precedence, excluded.value) > (known.seen_at, known.precedence, known.value);

-- name: EraseContacts :execrows
DELETE FROM pawl.contacts WHERE subject = ANY(@subjects::text[]);

-- name: ListContacts :many
SELECT subject, field, value FROM pawl.contacts WHERE subject = ANY(@subjects::text[]) ORDER BY seen_at, subject;

-- name: ListContactsOfUsers :many
-- The last row counts. A stranger who paid a Payment Link in a user's name must not replace the user's own email.
-- The subqueries hide from the planner how many users there are, or it would read whole tables for each page of an export.
SELECT owned.user_id::text AS user_id, c.field, c.value
FROM (SELECT k.user_id, k.id,
             -- The first test spares most rows the call, which is slow.
             k.facts ->> 'payment_link' IS NOT NULL AND pawl.is_tied_only_by_link(k.facts, k.user_id) AS doubtful
      FROM pawl.customers k WHERE k.user_id = ANY((SELECT @users::text[])::text[])
      UNION ALL
      SELECT p.user_id, p.id, coalesce((p.facts ->> 'payment_link')::boolean, false)
      FROM pawl.purchases p WHERE p.user_id = ANY((SELECT @users::text[])::text[])) owned
JOIN pawl.contacts c ON c.subject = owned.id
ORDER BY owned.doubtful DESC, c.seen_at, c.subject;

-- name: ListOwnerlessContactsOfUsers :many
-- The last row counts.
SELECT b.user_id, c.field, c.value FROM pawl.ownerless_customers b JOIN pawl.contacts c ON c.subject = b.customer_id
WHERE b.user_id = ANY((SELECT @users::text[])::text[]) ORDER BY c.seen_at, c.subject;

-- name: SearchContacts :many
-- The terms are in C collation, so those with a prefix follow it in the index. An empty user means that nobody owns the subject.
SELECT hit.subject::text AS subject, hit.found::text AS found,
       coalesce(bought.user_id, (SELECT k.user_id FROM pawl.customers k WHERE k.id = hit.subject),
                (SELECT p.user_id FROM pawl.purchases p WHERE p.id = hit.subject), '')::text AS user_id
FROM ((SELECT c.subject, c.term AS found FROM pawl.contacts c WHERE c.term >= @prefix::text ORDER BY c.term LIMIT @page_size::integer)
      UNION ALL
      (SELECT c.subject, c.last_term FROM pawl.contacts c WHERE c.last_term >= @prefix::text ORDER BY c.last_term LIMIT @page_size::integer)) hit
LEFT JOIN LATERAL (SELECT DISTINCT b.user_id FROM pawl.ownerless_customers b WHERE b.customer_id = hit.subject LIMIT @page_size::integer) bought ON true
WHERE starts_with(hit.found, @prefix::text)
ORDER BY hit.found, hit.subject, user_id;

-- name: ListUsersOfOwnerlessCustomer :many
SELECT DISTINCT b.user_id FROM pawl.ownerless_customers b WHERE b.customer_id = @customer_id LIMIT 2;
