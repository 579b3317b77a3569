-- name: SealDueReports :execrows
-- A report that an application's transaction holds is left for the next time.
UPDATE pawl.usage_reports SET sealed_at = pawl.now(), due_at = pawl.now() WHERE id = ANY(ARRAY(
    SELECT r.id FROM pawl.usage_reports r WHERE r.sealed_at IS NULL AND least(r.due_at, r.period_end) <= pawl.now()
    ORDER BY least(r.due_at, r.period_end) LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));

-- name: SealAllReports :exec
UPDATE pawl.usage_reports SET sealed_at = pawl.now(), due_at = pawl.now() WHERE id = ANY(ARRAY(
    SELECT r.id FROM pawl.usage_reports r WHERE r.sealed_at IS NULL FOR UPDATE SKIP LOCKED));

-- name: SealReportsOfCustomer :exec
UPDATE pawl.usage_reports SET sealed_at = pawl.now(), due_at = pawl.now()
WHERE customer_id = @customer_id AND sent_at IS NULL AND sealed_at IS NULL;

-- name: ClaimDueReports :many
UPDATE pawl.usage_reports SET due_at = pawl.now() + make_interval(secs => @lease::float8) WHERE id = ANY(ARRAY(
    SELECT r.id FROM pawl.usage_reports r WHERE r.sealed_at IS NOT NULL AND r.sent_at IS NULL AND r.due_at <= pawl.now()
    ORDER BY r.due_at LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED))
RETURNING customer_id;

-- name: ListCustomersWithUnsentReports :many
SELECT DISTINCT customer_id FROM pawl.usage_reports WHERE sent_at IS NULL AND sealed_at IS NOT NULL;

-- name: ListUnsentReports :many
SELECT sqlc.embed(r), pawl.now()::timestamptz AS now FROM pawl.usage_reports r
WHERE r.customer_id = @customer_id AND r.sent_at IS NULL AND r.sealed_at IS NOT NULL
ORDER BY r.first_used_at, r.free_tier DESC, r.id LIMIT @max_rows::integer;

-- name: AddFreeTierReport :exec
INSERT INTO pawl.usage_reports
    (id, user_id, name, customer_id, subscription_id, price_id, item_id, period_start, period_end, quantity, first_used_at, last_used_at, sealed_at, free_tier)
SELECT @id::uuid, '', r.name, r.customer_id, r.subscription_id, r.price_id, r.item_id, r.period_start, r.period_end, @quantity::bigint,
       r.first_used_at, r.first_used_at, pawl.now(), true
FROM pawl.usage_reports r WHERE r.id = @first_excess::uuid
ON CONFLICT (id) DO NOTHING;

-- name: GetReport :one
SELECT * FROM pawl.usage_reports WHERE id = @id;

-- name: EndReport :exec
UPDATE pawl.usage_reports SET sent_at = pawl.now(), abandoned = @abandoned, problem = @problem WHERE id = @id AND sent_at IS NULL;

-- name: PostponeReports :exec
UPDATE pawl.usage_reports SET due_at = pawl.now() + make_interval(secs => @seconds::float8), failures = failures + 1, problem = @problem
WHERE id = ANY(ARRAY(
    SELECT r.id FROM pawl.usage_reports r
    WHERE r.customer_id = @customer_id AND r.price_id = @price_id AND r.sent_at IS NULL AND r.sealed_at IS NOT NULL FOR UPDATE SKIP LOCKED));

-- name: SumReports :many
-- What was reported, by price, for a span of a customer's meters. A report is fresh while a summary may still lack it.
SELECT price_id, (sent_at IS NOT NULL AND NOT abandoned)::boolean AS sent,
       (coalesce(sent_at, first_used_at) > pawl.now() - make_interval(secs => @lag::float8) AND NOT abandoned)::boolean AS fresh,
       sum(greatest(quantity, 0))::bigint AS added, sum(least(quantity, 0))::bigint AS taken
FROM pawl.usage_reports
WHERE customer_id = @customer_id AND greatest(first_used_at, period_start) >= @since::timestamptz AND greatest(first_used_at, period_start) < @until::timestamptz
GROUP BY 1, 2, 3;

-- name: GetOldestReportAge :one
SELECT coalesce(extract(epoch FROM pawl.now() - min(first_used_at)), 0)::float8 FROM pawl.usage_reports WHERE sent_at IS NULL;

-- name: PageMeteredSubscriptions :many
SELECT s.id, s.user_id, s.status, s.metered, pawl.now()::timestamptz AS now FROM pawl.subscriptions s
WHERE s.id > @after::text
  AND (s.metered -> 'meters' IS NOT NULL OR EXISTS (SELECT FROM pawl.usage_reports r WHERE r.subscription_id = s.id AND NOT r.audited))
ORDER BY s.id LIMIT @page_size::integer;

-- name: ListReportedPeriods :many
SELECT customer_id, price_id, period_start, max(period_end)::timestamptz AS period_end, sum(quantity)::bigint AS quantity,
       coalesce(sum(quantity) FILTER (WHERE free_tier), 0)::bigint AS free_units, bool_and(audited)::boolean AS audited
FROM pawl.usage_reports WHERE subscription_id = @subscription_id
GROUP BY customer_id, price_id, period_start ORDER BY price_id, period_start;

-- name: SumReportsSentBy :one
SELECT coalesce(sum(quantity), 0)::bigint FROM pawl.usage_reports
WHERE subscription_id = @subscription_id AND price_id = @price_id AND period_start = @period_start
  AND sent_at <= @sent_by::timestamptz AND NOT abandoned;

-- name: MarkPeriodAudited :exec
UPDATE pawl.usage_reports SET audited = true
WHERE subscription_id = @subscription_id AND price_id = @price_id AND period_start = @period_start AND sent_at IS NOT NULL;

-- name: ClaimAwaitedMeters :many
-- The wait for the next try doubles from a minute to 17 hours.
WITH settled AS (
    DELETE FROM pawl.meter_attempts old WHERE NOT EXISTS (
        SELECT FROM pawl.subscriptions s WHERE s.id = old.subscription_id AND s.metered ->> 'awaited' = 'true')
)
INSERT INTO pawl.meter_attempts AS known (subscription_id, due_at)
SELECT s.id, pawl.now() + interval '1 minute' FROM pawl.subscriptions s
WHERE s.metered ->> 'awaited' = 'true'
  AND NOT EXISTS (SELECT FROM pawl.meter_attempts a WHERE a.subscription_id = s.id AND a.due_at > pawl.now())
ORDER BY s.id LIMIT @max_rows::integer
ON CONFLICT (subscription_id) DO UPDATE
SET attempts = known.attempts + 1, due_at = pawl.now() + make_interval(mins => 1 << least(known.attempts, 10))
WHERE known.due_at <= pawl.now()
RETURNING subscription_id;
