-- name: EnsureUsers :exec
-- Most of them exist, and ON CONFLICT alone would build and check a whole row for each before finding that out.
INSERT INTO pawl.users (id)
SELECT new.id FROM (SELECT unnest(@ids::text[]) AS id) new
WHERE NOT EXISTS (SELECT FROM pawl.users known WHERE known.id = new.id)
ON CONFLICT DO NOTHING;

-- name: LockUsers :many
-- All instances judge deadlines by the database's clock, as it stands after any wait for a lock.
SELECT sqlc.embed(u), (pawl.now() + (clock_timestamp() - statement_timestamp()))::timestamptz AS now, clock_timestamp()::timestamptz AS real_now
FROM pawl.users u WHERE u.id = ANY(@ids::text[]) ORDER BY u.id FOR UPDATE;

-- name: SaveUsers :exec
UPDATE pawl.users
SET version = new.version, due_at = to_timestamp(nullif(new.due_at, 0)), facts = new.facts, grants = new.grants, phases = new.phases::jsonb,
    access_until = to_timestamp(nullif(new.access_until, 0)), reason = new.reason, protected_until = to_timestamp(nullif(new.protected_until, 0)),
    current_subscription_id = new.current_id, customer_id = new.customer_id, subscribed_plan = new.plan, status = new.status,
    price_id = new.price_id, price_interval = new.price_interval, quantity = new.quantity, zero_quantity = new.zero_quantity,
    period_start = to_timestamp(nullif(new.period_start, 0)), period_end = to_timestamp(nullif(new.period_end, 0)),
    trial_end = to_timestamp(nullif(new.trial_end, 0)), cancel_at = to_timestamp(nullif(new.cancel_at, 0)),
    pause_behavior = new.pause_behavior
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@versions::bigint[]) AS version, unnest(@due_at::bigint[]) AS due_at,
             unnest(@facts::json[]) AS facts, unnest(@grants::json[]) AS grants, unnest(@phases::text[]) AS phases,
             unnest(@access_until::bigint[]) AS access_until, unnest(@reasons::text[]) AS reason,
             unnest(@protected_until::bigint[]) AS protected_until, unnest(@current_ids::text[]) AS current_id,
             unnest(@customer_ids::text[]) AS customer_id, unnest(@plans::text[]) AS plan, unnest(@statuses::text[]) AS status,
             unnest(@price_ids::text[]) AS price_id, unnest(@intervals::text[]) AS price_interval,
             unnest(@quantities::bigint[]) AS quantity, unnest(@zero_quantities::boolean[]) AS zero_quantity,
             unnest(@period_start::bigint[]) AS period_start, unnest(@period_end::bigint[]) AS period_end,
             unnest(@trial_end::bigint[]) AS trial_end, unnest(@cancel_at::bigint[]) AS cancel_at,
             unnest(@pause_behaviors::text[]) AS pause_behavior) new
WHERE users.id = new.id;

-- name: ListDueUserIDs :many
SELECT u.id FROM pawl.users u
WHERE u.due_at <= pawl.now() AND NOT EXISTS (SELECT FROM pawl.held_rows h WHERE h.kind = 'user' AND h.id = u.id)
ORDER BY due_at LIMIT @page_size;

-- name: PageUserIDs :many
SELECT id FROM pawl.users WHERE id > @after_id ORDER BY id LIMIT @page_size;

-- name: ListGrantsOfUser :many
SELECT source, source_id, coalesce(plan, '')::text AS plan, add_on, quantity, coalesce(extract(epoch FROM starts_at), 0)::bigint AS starts_at,
       until, reason, running, coalesce(note, '')::text AS note,
       coalesce(limits, 'null')::jsonb AS limits, coalesce(features, 'null')::jsonb AS features, coalesce(while_plan, '')::text AS while_plan
FROM pawl.grants WHERE user_id = @user_id ORDER BY until DESC, source, source_id, plan;

-- name: ListEntitlements :many
-- The row with the empty id stands for a user who has no row.
-- The subquery hides from the planner how many ids there are, or it would plan again for every short list.
SELECT u.id, u.version, u.access_until, u.reason, u.current_subscription_id, u.customer_id, u.subscribed_plan, u.status,
       u.price_id, u.price_interval, u.quantity, u.zero_quantity, u.period_start, u.period_end, u.trial_end, u.cancel_at, u.pause_behavior,
       (pawl.present_phase(u.phases) - '{until,metering}'::text[])::text AS phase
FROM pawl.users u WHERE u.id = ANY((SELECT @ids::text[])::text[])
UNION ALL
SELECT '', 0, NULL, 'none', '', '', '', '', '', '', 0, false, NULL, NULL, NULL, NULL, '', default_phase::text FROM pawl.policy;
