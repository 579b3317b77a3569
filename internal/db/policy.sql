-- name: SharePolicy :exec
-- An advisory lock, because FOR SHARE would write to the row in every batch.
SELECT pg_advisory_xact_lock_shared(hashtextextended('pawl.policy', 0));

-- name: LockPolicy :exec
SELECT pg_advisory_xact_lock(hashtextextended('pawl.policy', 0));

-- name: GetPolicy :one
SELECT * FROM pawl.policy;

-- name: UpdatePolicy :exec
UPDATE pawl.policy
SET revision = gen_random_uuid(), livemode = @livemode, leeway_seconds = @leeway_seconds, grace_seconds = @grace_seconds,
    max_grace_seconds = @max_grace_seconds, keep_on_refund = @keep_on_refund, user_keys = @user_keys, default_plan = nullif(@default_plan::text, ''),
    ignore_other_prices = @ignore_other_prices, resets = @resets, default_phase = @default_phase,
    alerts = coalesce(@alerts::integer[], '{}'), owner_takes_seat = @owner_takes_seat
WHERE singleton;

-- name: ListPlans :many
SELECT * FROM pawl.plans ORDER BY position;

-- name: DeletePlans :exec
DELETE FROM pawl.plans WHERE true;

-- name: InsertPlan :exec
INSERT INTO pawl.plans (name, position, prices, features, limits, add_on, per_unit, one_time_seconds, title, trial_days,
                        hidden_prices, sold_with, seats_follow_members, overage)
VALUES (@name, @position, coalesce(@prices::text[], '{}'), coalesce(@features::text[], '{}'), @limits,
        @add_on, @per_unit, @one_time_seconds, @title, @trial_days,
        coalesce(@hidden_prices::text[], '{}'), coalesce(@sold_with::text[], '{}'), @seats_follow_members, @overage);

-- name: StartRecomputation :exec
-- It starts over, but does not skip a stage that only an upgrade has.
INSERT INTO pawl.recomputation (singleton)
SELECT true WHERE EXISTS (SELECT FROM pawl.subscriptions) OR EXISTS (SELECT FROM pawl.customers)
    OR EXISTS (SELECT FROM pawl.purchases) OR EXISTS (SELECT FROM pawl.users)
ON CONFLICT (singleton) DO UPDATE SET stage = least(recomputation.stage, 0), after_id = '';

-- name: LockRecomputation :many
SELECT * FROM pawl.recomputation FOR UPDATE SKIP LOCKED;

-- name: GetRecomputation :many
SELECT * FROM pawl.recomputation;

-- name: AdvanceReread :exec
UPDATE pawl.recomputation SET reread_after = @reread_after WHERE singleton;

-- name: AdvanceRecomputation :exec
UPDATE pawl.recomputation SET stage = @stage, after_id = @after_id WHERE singleton;

-- name: FinishRecomputation :exec
DELETE FROM pawl.recomputation WHERE singleton;

-- name: IsRecomputing :one
SELECT EXISTS (SELECT FROM pawl.recomputation);
