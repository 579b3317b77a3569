-- name: CountUsersByList :many
SELECT list_plan, list_state, count(*) AS users FROM pawl.users GROUP BY list_plan, list_state ORDER BY list_plan, list_state;

-- name: PageUserIDsOfLists :many
-- Jumps through users_by_list to each pair of a plan and a state, takes a page of every pair that is
-- wanted, and merges those. So the cost grows with the number of pairs, and not with the number of users.
WITH RECURSIVE lists AS (
    (SELECT u.list_plan, u.list_state FROM pawl.users u ORDER BY u.list_plan, u.list_state LIMIT 1)
    UNION ALL
    SELECT following.list_plan, following.list_state FROM lists l, LATERAL (
        SELECT u.list_plan, u.list_state FROM pawl.users u WHERE (u.list_plan, u.list_state) > (l.list_plan, l.list_state)
        ORDER BY u.list_plan, u.list_state LIMIT 1) following
)
SELECT page.id::text AS id FROM lists l, LATERAL (
    SELECT u.id, u.list_plan, u.list_state FROM pawl.users u WHERE (u.list_plan, u.list_state, u.id) > (l.list_plan, l.list_state, @after::text)
    ORDER BY u.list_plan, u.list_state, u.id LIMIT @page_size::integer) page
WHERE (@plan::text = '' OR l.list_plan = @plan::text) AND (@state::text = '' OR l.list_state = @state::text)
  AND page.list_plan = l.list_plan AND page.list_state = l.list_state
ORDER BY page.id LIMIT @page_size::integer;

-- name: ListUserSummaries :many
SELECT id, list_plan, list_state, list_ends_at, access_until, customer_id FROM pawl.users WHERE id = ANY(@ids::text[]);

-- name: ScanUserSummaries :many
-- For an export, whose pages together read each user once. One page of a rare list may read them all.
SELECT id, list_plan, list_state, list_ends_at, access_until, customer_id FROM pawl.users
WHERE id > @after::text AND (@plan::text = '' OR list_plan = @plan::text) AND (@state::text = '' OR list_state = @state::text)
ORDER BY id LIMIT @page_size::integer;

-- name: ListSubscriptionsOfOtherUsers :many
-- Finds the subscriptions that are billed to a user's customers and belong to someone else.
SELECT id, user_id, customer_id FROM pawl.subscriptions WHERE customer_id = ANY(@customers::text[]) AND user_id <> @user_id ORDER BY id LIMIT 20;

-- name: PageEndingUserIDs :many
SELECT id FROM pawl.users
WHERE (list_ends_at, id) > (@after_time::timestamptz, @after_id::text) AND list_ends_at < @before::timestamptz
ORDER BY list_ends_at, id LIMIT @page_size::integer;
