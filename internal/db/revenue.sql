-- name: CountPayers :one
-- A buyer whom nothing ties to a user counts by their customer.
SELECT (SELECT count(*) FROM (SELECT DISTINCT coalesce(nullif(p.user_id, ''), p.customer_id) FROM pawl.paying_subscriptions p) payer) AS payers,
       count(*) FILTER (WHERE s.status = 'trialing' AND s.kind = 'plan' AND s.access_until > (SELECT pawl.now())) AS trials,
       count(*) AS subscriptions
FROM pawl.subscriptions s;

-- name: SumRevenue :many
SELECT currency, plan, count(*) AS subscriptions, sum(yearly_revenue)::bigint AS yearly
FROM pawl.paying_subscriptions GROUP BY currency, plan ORDER BY currency, yearly DESC, plan;

-- name: SumFailingInvoices :many
SELECT currency, count(*) AS invoices, sum(owed)::bigint AS owed FROM pawl.failing_invoices GROUP BY currency;

-- name: SumCashByPeriod :many
-- The periods begin at the given times, which rise. The first has the number 1.
SELECT currency::text, width_bucket(cash_at, @starts::bigint[])::integer AS period, count(*) AS payments,
       sum(paid)::bigint AS paid, sum(returned)::bigint AS returned
FROM (SELECT i.currency, i.cash_at, i.paid, i.returned FROM pawl.invoices i
      WHERE i.paid > 0 AND NOT EXISTS (SELECT FROM pawl.subscriptions s WHERE s.id = i.subscription_id AND s.kind = 'other_product')
      UNION ALL
      SELECT p.currency, p.cash_at, p.paid, p.returned FROM pawl.purchases p WHERE p.paid > 0) cash
WHERE cash_at >= (@starts::bigint[])[1]
GROUP BY 1, 2;

-- name: SumMoneyOfUsers :many
-- The subqueries hide from the planner how many users there are, or it would read whole tables for each page of an export.
SELECT user_id::text, currency::text, sum(yearly)::bigint AS yearly, sum(owed)::bigint AS owed
FROM (SELECT p.user_id, p.currency, p.yearly_revenue AS yearly, 0 AS owed FROM pawl.paying_subscriptions p
      WHERE p.user_id = ANY((SELECT @users::text[])::text[])
      UNION ALL
      SELECT f.user_id, f.currency, 0, f.owed FROM pawl.failing_invoices f
      WHERE f.user_id = ANY((SELECT @users::text[])::text[])) money
GROUP BY user_id, currency ORDER BY user_id, currency;
