-- +goose Up

-- Waits for the batches under way, and holds back new ones, so that none can deadlock with what follows.
SELECT pg_advisory_xact_lock(hashtextextended('pawl.policy', 0));

-- Facts of version 2 ---------------------------------------------------------

-- The newest lookup key that each price was seen with. It is cached with the policy.
CREATE TABLE pawl.lookup_keys (
    price_id text COLLATE "C" PRIMARY KEY,
    lookup_key text COLLATE "C" NOT NULL,
    -- The event's time, in Unix seconds.
    seen_at bigint NOT NULL
) WITH (fillfactor = 50);
INSERT INTO pawl.lookup_keys (price_id, lookup_key, seen_at)
SELECT DISTINCT ON (1) item ->> 'price', item ->> 'lookup_key', (snapshot ->> 'at')::bigint
FROM pawl.subscriptions, json_array_elements(facts -> 'snapshots') snapshot, json_array_elements(snapshot -> 'items') item
WHERE item ->> 'lookup_key' <> ''
ORDER BY 1, 3 DESC, 2 DESC;

-- One-time purchases, by the id of their Checkout session. The columns after facts are derived.
CREATE TABLE pawl.purchases (
    id text COLLATE "C" PRIMARY KEY,
    facts json NOT NULL DEFAULT '{}',
    user_id text COLLATE "C" NOT NULL DEFAULT '',
    customer_id text COLLATE "C" NOT NULL DEFAULT ''
) WITH (fillfactor = 85);
CREATE INDEX purchases_by_user ON pawl.purchases (user_id);
CREATE INDEX purchases_by_customer ON pawl.purchases (customer_id);

ALTER TABLE pawl.subscriptions
    ADD COLUMN kind text NOT NULL DEFAULT 'plan',
    -- Null in a row that version 1 wrote, until the upgrade reaches it.
    ADD COLUMN grants json,
    ADD COLUMN zero_quantity boolean NOT NULL DEFAULT false,
    ADD COLUMN billing_anchor timestamptz;
ALTER TABLE pawl.subscriptions ALTER COLUMN grants SET DEFAULT '[]';

-- An upgrade first reads the kept payloads again, in the order of their ids, and then recomputes.
ALTER TABLE pawl.recomputation
    ADD COLUMN source text NOT NULL DEFAULT 'policy',
    ADD COLUMN reread_after text;
INSERT INTO pawl.recomputation (source, reread_after)
SELECT 'upgrade', '' WHERE EXISTS (SELECT FROM pawl.stripe_events) OR EXISTS (SELECT FROM pawl.subscriptions)
ON CONFLICT (singleton) DO UPDATE SET stage = 0, after_id = '', source = 'upgrade', reread_after = '';

-- An older instance may still run during an upgrade. It would drop the fields that it does not know, and
-- pass over events that now have a rule. It would also take the upgrade's recomputation for one of its
-- own, whose stages differ. It takes this SQLSTATE for an outage, and leaves its events in the stream.
-- +goose StatementBegin
CREATE FUNCTION pawl.refuse_older_writer() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    RAISE object_not_in_prerequisite_state
        USING MESSAGE = 'a newer Pawl has upgraded this database, so this instance applies nothing more; replace it';
END $$;

DO $$
DECLARE
    facts_table text;
BEGIN
    FOREACH facts_table IN ARRAY '{stripe_events,payments,invoices,checkouts,customers,subscriptions,purchases,users,recomputation}'::text[] LOOP
        EXECUTE format($trigger$
            CREATE TRIGGER facts_version BEFORE INSERT OR UPDATE OR DELETE ON pawl.%I FOR EACH STATEMENT
            WHEN (current_setting('application_name') = 'pawl transaction' AND current_setting('pawl.facts_version', true) IS DISTINCT FROM '2')
            EXECUTE FUNCTION pawl.refuse_older_writer()$trigger$, facts_table);
    END LOOP;
END $$;
-- +goose StatementEnd

-- The entitlement ------------------------------------------------------------
-- The writer stores each user's entitlement whole, with its future. So a read is
-- one lookup, needs no rule, and is right by the clock while Pawl is stopped.

-- The phase of a user of whom nothing is known.
ALTER TABLE pawl.policy ADD COLUMN default_phase jsonb;
UPDATE pawl.policy SET revision = gen_random_uuid(), default_phase = jsonb_build_object(
    'until', 253402300799, 'has_access', false, 'plan', default_plan, 'add_ons', '[]'::jsonb,
    'features', coalesce((SELECT features FROM pawl.plans WHERE name = default_plan), '{}'),
    'limits', coalesce((SELECT limits FROM pawl.plans WHERE name = default_plan), '{}'))
WHERE singleton;
ALTER TABLE pawl.policy ALTER COLUMN default_phase SET NOT NULL;

ALTER TABLE pawl.users
    -- What operators have said: the manual grants. Every other column is derived.
    ADD COLUMN facts json NOT NULL DEFAULT '{}',
    -- The grants of purchases, and the manual ones. A subscription's are in its own row.
    ADD COLUMN grants json NOT NULL DEFAULT '[]',
    -- What the user has, until each time at which that changes. The first is as the change feed last gave it.
    -- It is empty only between the row's insert and its first update, in one transaction.
    ADD COLUMN phases jsonb NOT NULL DEFAULT '[]',
    ADD COLUMN access_until timestamptz,
    ADD COLUMN reason text NOT NULL DEFAULT 'none',
    ADD COLUMN protected_until timestamptz,
    ADD COLUMN customer_id text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN subscribed_plan text NOT NULL DEFAULT '',
    ADD COLUMN status text NOT NULL DEFAULT '',
    ADD COLUMN price_id text NOT NULL DEFAULT '',
    ADD COLUMN price_interval text NOT NULL DEFAULT '',
    ADD COLUMN quantity bigint NOT NULL DEFAULT 0,
    ADD COLUMN zero_quantity boolean NOT NULL DEFAULT false,
    ADD COLUMN period_start timestamptz,
    ADD COLUMN period_end timestamptz,
    ADD COLUMN trial_end timestamptz,
    ADD COLUMN cancel_at timestamptz,
    ADD COLUMN pause_behavior text NOT NULL DEFAULT '',
    ADD CONSTRAINT protected_access_is_never_shortened CHECK (
        protected_until IS NULL OR (access_until IS NOT NULL AND access_until >= protected_until));

-- Each user starts from what the change feed last gave, so one whose answer stays the same gets no entry.
UPDATE pawl.users
SET (phases, access_until, reason, protected_until, customer_id, subscribed_plan, status, price_id, price_interval,
     quantity, period_start, period_end, trial_end, cancel_at, pause_behavior) = (
    SELECT CASE WHEN published IS NULL THEN jsonb_build_array(policy.default_phase)
                WHEN e.has_access THEN jsonb_build_array(last.phase || jsonb_build_object('until', extract(epoch FROM e.access_until)::bigint), policy.default_phase)
                ELSE jsonb_build_array(last.phase) END,
           e.access_until, coalesce(e.reason, 'none'),
           (SELECT max(least(s.protected_until, s.access_until, e.access_until)) FROM pawl.subscriptions s
            WHERE s.user_id = users.id AND s.protected_until IS NOT NULL AND e.access_until IS NOT NULL),
           coalesce(e.customer_id, ''), coalesce(e.subscribed_plan, ''), coalesce(e.status, ''), coalesce(e.price_id, ''),
           coalesce(e."interval", ''), coalesce(e.quantity, 0), e.current_period_start, e.current_period_end,
           e.trial_end, e.cancel_at, coalesce(e.pause_collection, '')
    FROM pawl.policy, json_populate_record(NULL::pawl.entitlements, coalesce(published, '{}')) e,
         LATERAL (SELECT policy.default_phase || jsonb_build_object(
             'has_access', e.has_access, 'plan', e.plan, 'features', e.features, 'limits', e.limits) AS phase) last)
WHERE true;

-- Replaced, and not dropped, so that an application's views, policies and grants on it stay.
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
     jsonb_to_record(jsonb_path_query_first(u.phases, '$[*] ? (@.until > $now)', jsonb_build_object('now', extract(epoch FROM pawl.now()))))
         AS phase (has_access boolean, plan text, features text[], limits jsonb, add_ons text[]);

ALTER TABLE pawl.users DROP COLUMN published, DROP COLUMN longest_subscription_id;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION pawl.entitlement(user_id text) RETURNS pawl.entitlements
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    e pawl.entitlements;
BEGIN
    SELECT * INTO e FROM pawl.entitlements known WHERE known.user_id = entitlement.user_id;
    IF NOT FOUND THEN
        e := jsonb_populate_record(e, (SELECT default_phase FROM pawl.policy));
        e.user_id := entitlement.user_id;
        e.reason := 'none';
        e.version := 0;
    END IF;
    RETURN e;
END $$;
-- +goose StatementEnd

CREATE VIEW pawl.grants AS
SELECT held.user_id::text AS user_id,
       g.source::text AS source,
       g.source_id::text AS source_id,
       nullif(g.plan, '')::text AS plan,
       coalesce(g.add_on, false)::boolean AS add_on,
       g.quantity::bigint AS quantity,
       to_timestamp(g."from")::timestamptz AS starts_at,
       to_timestamp(g.access_until)::timestamptz AS until,
       g.reason::text AS reason,
       (to_timestamp(coalesce(g."from", 0)) <= pawl.now() AND pawl.now() < to_timestamp(g.access_until))::boolean AS running,
       g.note::text AS note
FROM (SELECT s.user_id, s.grants FROM pawl.subscriptions s WHERE s.user_id <> '' UNION ALL SELECT u.id, u.grants FROM pawl.users u) held,
     json_to_recordset(held.grants)
         AS g (source text, source_id text, plan text, add_on boolean, quantity bigint, "from" bigint, access_until bigint, reason text, note text);

ALTER TABLE pawl.lookup_keys ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.purchases ENABLE ROW LEVEL SECURITY;
SELECT pawl.reset_api_privileges();
