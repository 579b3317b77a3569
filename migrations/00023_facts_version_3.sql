-- +goose Up

-- Waits for the batches under way, and holds back new ones, so that none can deadlock with what follows.
SELECT pg_advisory_xact_lock(hashtextextended('pawl.policy', 0));

-- Older writers ----------------------------------------------------------------
-- They would drop the facts that they do not know, and derive by other rules. With the cursors
-- guarded too, an older instance only stores events, and needs no mark of its own.

-- +goose StatementBegin
DO $$
DECLARE
    guarded text;
BEGIN
    FOREACH guarded IN ARRAY '{cursors,stripe_events,payments,invoices,checkouts,customers,subscriptions,purchases,users,recomputation}'::text[] LOOP
        EXECUTE format('DROP TRIGGER IF EXISTS facts_version ON pawl.%I', guarded);
        EXECUTE format($trigger$
            CREATE TRIGGER facts_version BEFORE INSERT OR UPDATE OR DELETE ON pawl.%I FOR EACH STATEMENT
            WHEN (current_setting('application_name') = 'pawl transaction' AND current_setting('pawl.facts_version', true) IS DISTINCT FROM '3')
            EXECUTE FUNCTION pawl.refuse_older_writer()$trigger$, guarded);
    END LOOP;
END $$;
-- +goose StatementEnd

ALTER TABLE pawl.instances DROP COLUMN counts;

-- Facts of version 1 -----------------------------------------------------------
-- Their payloads may be pruned, so they are converted as they stand.

-- An invoice had a summary in place of its lines: the items that it charged for, and the end of their period.
-- The lines' amounts are lost, so they share what was paid. A whole period was charged for even if no cash is recorded.
UPDATE pawl.invoices
SET facts = (facts::jsonb - '{period_end,items,whole_period}'::text[] || jsonb_build_object('lines', (
    SELECT jsonb_agg(item || jsonb_build_object(
               'period_start', coalesce(facts::jsonb -> 'created', facts::jsonb -> 'first_seen'),
               'period_end', facts::jsonb -> 'period_end',
               'amount', greatest((paid + place - 1) / jsonb_array_length(items), (whole OR paid > 0)::integer),
               'proration', paid > 0 AND NOT whole) ORDER BY place)
    FROM (SELECT coalesce(facts::jsonb -> 'items', '[{"price": ""}]') AS items,
                 coalesce((facts ->> 'amount_paid')::bigint, 0) AS paid,
                 facts -> 'whole_period' IS NOT NULL AS whole) summary,
         jsonb_array_elements(items) WITH ORDINALITY AS line (item, place))))::json
WHERE facts -> 'period_end' IS NOT NULL;

-- The times of past_due snapshots were the values of an object, in version 2 as well.
UPDATE pawl.subscriptions
SET facts = (facts::jsonb - 'past_due_since' || jsonb_build_object('past_due_at',
    (SELECT jsonb_agg(DISTINCT value::bigint ORDER BY value::bigint) FROM json_each_text(facts -> 'past_due_since'))))::json
WHERE facts -> 'past_due_since' IS NOT NULL;

-- The time of the newest snapshot in good standing was not kept apart.
UPDATE pawl.subscriptions SET facts = (facts::jsonb || jsonb_build_object('good_at', facts::jsonb #> '{snapshots,0,at}'))::json
WHERE facts -> 'good_at' IS NULL
  AND EXISTS (SELECT FROM json_array_elements(facts -> 'snapshots') snapshot WHERE snapshot ->> 'status' IN ('active', 'trialing'));

-- A subscription had no grants. It gave its one plan until its one deadline.
UPDATE pawl.subscriptions
SET grants = CASE WHEN access_until IS NULL THEN '[]' ELSE json_build_array(json_build_object(
    'source', 'subscription', 'source_id', id, 'plan', plan, 'quantity', greatest(quantity, 1),
    'access_until', extract(epoch FROM access_until)::bigint, 'reason', reason)) END
WHERE grants IS NULL;
ALTER TABLE pawl.subscriptions ALTER COLUMN grants SET NOT NULL;

-- Held work --------------------------------------------------------------------
-- A row that a job had to leave out waits beside the events, as an entry of the stream "rows".
-- Its key is the row's kind and id, and its body is the job's source.

ALTER TABLE pawl.held_events
    DROP COLUMN partition,
    DROP COLUMN tried_at,
    -- Set by a try that fails. A key is due once this has passed for all of its entries.
    ADD COLUMN retry_at timestamptz;

INSERT INTO pawl.held_events (stream, key, body, stored_at, cause, held_at)
SELECT 'rows', convert_to(kind || ':' || id, 'UTF8'), convert_to(source, 'UTF8'), held_at, cause, held_at FROM pawl.held_rows;
DROP TABLE pawl.held_rows;

-- Materialized, because the key of an event need not be text.
CREATE VIEW pawl.held_rows AS
WITH entries AS MATERIALIZED (
    SELECT convert_from(key, 'UTF8') AS name, cause, held_at FROM pawl.held_events WHERE stream = 'rows'
)
SELECT split_part(name, ':', 1)::text AS kind, substr(name, strpos(name, ':') + 1)::text AS id, cause, held_at FROM entries;

-- The invoices that an event needs ---------------------------------------------
-- Both are in Unix seconds. Their defaults have every invoice read, until the upgrade reaches the rows.

-- The latest time that the invoice bears on.
ALTER TABLE pawl.invoices ADD COLUMN horizon bigint NOT NULL DEFAULT 253402300799;
DROP INDEX pawl.invoices_by_subscription;
CREATE INDEX invoices_by_subscription ON pawl.invoices (subscription_id, horizon);

-- No invoice with an earlier horizon can change the subscription's state.
ALTER TABLE pawl.subscriptions ADD COLUMN needs_from bigint NOT NULL DEFAULT 0;

-- The present phase ------------------------------------------------------------

-- The view and Pawl's own reads both pick a user's phase with this. PostgreSQL inlines it.
CREATE FUNCTION pawl.present_phase(phases jsonb) RETURNS jsonb LANGUAGE sql STABLE
RETURN CASE
    -- It is nearly always the first, and this test is cheaper than the search.
    WHEN (phases -> 0 -> 'until')::float8 > date_part('epoch', pawl.now()) THEN phases -> 0
    ELSE jsonb_path_query_first(phases, '$[*] ? (@.until > $now)', jsonb_build_object('now', extract(epoch FROM pawl.now())))
END;
-- Whoever may read the view must be able to call it.
GRANT EXECUTE ON FUNCTION pawl.present_phase(jsonb) TO PUBLIC;

CREATE OR REPLACE VIEW pawl.entitlements AS
SELECT u.id AS user_id,
       phase.has_access::boolean AS has_access,
       u.access_until,
       u.reason,
       u.version,
       phase.plan::text AS plan,
       phase.features::text[] AS features,
       phase.limits::jsonb AS limits,
       nullif(u.subscribed_plan, '')::text AS subscribed_plan,
       nullif(u.current_subscription_id, '')::text AS subscription_id,
       nullif(u.customer_id, '')::text AS customer_id,
       nullif(u.status, '')::text AS status,
       nullif(u.price_id, '')::text AS price_id,
       nullif(u.price_interval, '')::text AS "interval",
       (CASE WHEN u.quantity <> 0 OR u.zero_quantity THEN u.quantity END)::bigint AS quantity,
       u.period_start AS current_period_start,
       u.period_end AS current_period_end,
       u.trial_end,
       u.cancel_at,
       nullif(u.pause_behavior, '')::text AS pause_collection,
       phase.add_ons::text[] AS add_ons
FROM pawl.users u,
     jsonb_to_record(pawl.present_phase(u.phases)) AS phase (has_access boolean, plan text, features text[], limits jsonb, add_ons text[]);

-- The upgrade ------------------------------------------------------------------
-- The kept payloads are read again, and then every row is derived again, beginning with the invoices' horizons.

INSERT INTO pawl.recomputation (source, reread_after, stage)
SELECT 'upgrade', '', -1 WHERE EXISTS (SELECT FROM pawl.stripe_events) OR EXISTS (SELECT FROM pawl.subscriptions) OR EXISTS (SELECT FROM pawl.users)
ON CONFLICT (singleton) DO UPDATE SET stage = excluded.stage, after_id = '', source = 'upgrade', reread_after = '';
