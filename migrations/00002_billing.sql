-- +goose Up

-- Policy ---------------------------------------------------------------------

CREATE TABLE pawl.policy (
    singleton boolean PRIMARY KEY DEFAULT true CONSTRAINT policy_has_one_row CHECK (singleton),
    -- Random, not counted, so that a restored database never matches a cached policy by chance.
    revision uuid NOT NULL DEFAULT gen_random_uuid(),
    livemode boolean NOT NULL,
    leeway_seconds bigint NOT NULL,
    grace_seconds bigint NOT NULL,
    keep_on_refund boolean NOT NULL,
    user_keys text[] NOT NULL,
    default_plan text
);
INSERT INTO pawl.policy (livemode, leeway_seconds, grace_seconds, keep_on_refund, user_keys)
VALUES (true, 24 * 3600, 7 * 24 * 3600, false, '{client_reference_id,user_id}');

CREATE TABLE pawl.plans (
    name text COLLATE "C" PRIMARY KEY,
    position integer NOT NULL,
    prices text[] NOT NULL,
    features text[] NOT NULL,
    limits jsonb NOT NULL
);

-- Holds a row while a change of policy is still being worked through.
CREATE TABLE pawl.recomputation (
    singleton boolean PRIMARY KEY DEFAULT true CONSTRAINT recomputation_has_one_row CHECK (singleton),
    -- Customers, then subscriptions, then users, each in the order of their ids.
    stage integer NOT NULL DEFAULT 0,
    after_id text NOT NULL DEFAULT ''
);

-- Events ---------------------------------------------------------------------

CREATE TABLE pawl.stripe_events (
    id text COLLATE "C" PRIMARY KEY,
    type text NOT NULL,
    -- The id of the subscription, else the customer, charge or invoice, that it concerns.
    about text COLLATE "C" NOT NULL,
    source text NOT NULL,
    outcome text NOT NULL CONSTRAINT stripe_events_outcome_known CHECK (outcome IN ('applied', 'stale', 'ignored', 'dead')),
    detail text NOT NULL,
    created_at timestamptz,
    received_at timestamptz NOT NULL,
    consumed_at timestamptz NOT NULL DEFAULT now(),
    -- An S2 block, because text and jsonb refuse some of what Stripe sends. NULL once pruned.
    payload bytea
) WITH (toast_tuple_target = 8160);
ALTER TABLE pawl.stripe_events ALTER COLUMN payload SET STORAGE EXTERNAL;
CREATE INDEX stripe_events_by_subject ON pawl.stripe_events (about);

-- Facts ----------------------------------------------------------------------
-- Each row's facts are merged from its events so that order cannot matter. A row
-- starts empty, because a row must exist before it can be locked.

-- One row for a charge's id and one for its payment intent's: events name either.
CREATE TABLE pawl.payments (
    id text COLLATE "C" PRIMARY KEY,
    facts json NOT NULL DEFAULT '{}'
) WITH (fillfactor = 85);

CREATE TABLE pawl.invoices (
    id text COLLATE "C" PRIMARY KEY,
    subscription_id text COLLATE "C" NOT NULL DEFAULT '',
    facts json NOT NULL DEFAULT '{}'
) WITH (fillfactor = 85);
CREATE INDEX invoices_by_subscription ON pawl.invoices (subscription_id);

CREATE TABLE pawl.checkouts (
    id text COLLATE "C" PRIMARY KEY,
    state text NOT NULL DEFAULT '',
    facts json NOT NULL DEFAULT '{}'
) WITH (fillfactor = 85);

CREATE TABLE pawl.customers (
    id text COLLATE "C" PRIMARY KEY,
    user_id text COLLATE "C" NOT NULL DEFAULT '',
    deleted boolean NOT NULL DEFAULT false,
    facts json NOT NULL DEFAULT '{}'
) WITH (fillfactor = 85);
CREATE INDEX customers_by_user ON pawl.customers (user_id);

-- Every column after facts is derived from the facts. Unknown text is empty.
CREATE TABLE pawl.subscriptions (
    id text COLLATE "C" PRIMARY KEY,
    facts json NOT NULL DEFAULT '{}',
    user_id text COLLATE "C" NOT NULL DEFAULT '',
    customer_id text COLLATE "C" NOT NULL DEFAULT '',
    status text NOT NULL DEFAULT '',
    event_id text NOT NULL DEFAULT '',
    access_until timestamptz,
    reason text NOT NULL DEFAULT 'none',
    protected_until timestamptz,
    revoked_at timestamptz,
    live boolean NOT NULL DEFAULT false,
    since timestamptz,
    renewed_at timestamptz,
    plan text NOT NULL DEFAULT '',
    price_id text NOT NULL DEFAULT '',
    price_interval text NOT NULL DEFAULT '',
    quantity bigint NOT NULL DEFAULT 0,
    period_start timestamptz,
    period_end timestamptz,
    trial_end timestamptz,
    cancel_at timestamptz,
    pause_behavior text NOT NULL DEFAULT '',
    -- Holds against any writer. A CHECK passes on NULL, so a missing deadline is ruled out by name.
    CONSTRAINT protected_deadline_is_never_shortened CHECK (
        protected_until IS NULL OR (access_until IS NOT NULL AND access_until >= least(protected_until, revoked_at)))
) WITH (fillfactor = 70);
CREATE INDEX subscriptions_by_user ON pawl.subscriptions (user_id);
CREATE INDEX subscriptions_by_customer ON pawl.subscriptions (customer_id);

-- Users ----------------------------------------------------------------------

-- A user holds no deadline of their own, so there is none to shorten here.
CREATE TABLE pawl.users (
    id text COLLATE "C" PRIMARY KEY,
    version bigint NOT NULL DEFAULT 0,
    current_subscription_id text COLLATE "C" NOT NULL DEFAULT '',
    longest_subscription_id text COLLATE "C" NOT NULL DEFAULT '',
    -- The entitlement as the change feed last gave it.
    published json,
    -- When to look whether the deadline has passed. A renewal leaves it alone,
    -- which spares the index; the look then moves it.
    due_at timestamptz
) WITH (fillfactor = 70);
CREATE INDEX users_by_due_time ON pawl.users (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE pawl.workspaces (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id text NOT NULL CONSTRAINT workspaces_one_per_owner UNIQUE,
    limits jsonb NOT NULL DEFAULT '{}'
) WITH (fillfactor = 70);

CREATE TABLE pawl.workspace_members (
    workspace_id uuid NOT NULL REFERENCES pawl.workspaces ON DELETE CASCADE,
    user_id text NOT NULL,
    role text NOT NULL DEFAULT 'member',
    PRIMARY KEY (workspace_id, user_id)
);
CREATE INDEX workspace_members_by_user ON pawl.workspace_members (user_id);

-- Ids are drawn under a lock that is held until commit, so they become visible in order.
CREATE TABLE pawl.changes (
    id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    recorded_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    user_id text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    source text NOT NULL,
    causes json NOT NULL,
    before json NOT NULL,
    after json NOT NULL
);
CREATE INDEX changes_by_user ON pawl.changes (user_id);
-- A cursor is good while its row exists. This row is the cursor of an empty feed.
INSERT INTO pawl.changes (id, user_id, version, source, causes, before, after) VALUES (0, '', 0, '', '[]', 'null', 'null');

-- Work for people and for the fetcher ----------------------------------------

-- The open findings. One closes by being deleted.
CREATE TABLE pawl.findings (
    -- The id of the user or the subscription that it is about.
    subject text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    -- What keeps it up to date: 'subscription' and 'user' are the writer's.
    scope text NOT NULL,
    user_id text NOT NULL,
    subscription_id text NOT NULL,
    detail text NOT NULL,
    opened_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (subject, scope, kind)
);

-- Objects to read from Stripe's API.
CREATE TABLE pawl.fetches (
    -- The row whose facts call for the fetch or, for a thin event, the event's id.
    subject text COLLATE "C" NOT NULL,
    scope text NOT NULL,
    object_kind text NOT NULL,
    object_id text NOT NULL,
    reason text NOT NULL,
    -- The event that last called for it. A fetch settles the request only if this has not changed meanwhile.
    event_id text NOT NULL,
    due_at timestamptz NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    PRIMARY KEY (subject, scope)
);
CREATE INDEX fetches_by_due_time ON pawl.fetches (due_at);

-- What applications read -----------------------------------------------------

-- The plan in effect follows the clock at each read, so it never waits for the sweep.
CREATE VIEW pawl.entitlements AS
SELECT u.id AS user_id,
       coalesce(l.access_until > statement_timestamp(), false)::boolean AS has_access,
       l.access_until,
       coalesce(l.reason, 'none')::text AS reason,
       u.version,
       effective.name::text AS plan,
       coalesce(p.features, '{}')::text[] AS features,
       coalesce(p.limits, '{}')::jsonb AS limits,
       nullif(c.plan, '')::text AS subscribed_plan,
       c.id AS subscription_id,
       nullif(c.customer_id, '')::text AS customer_id,
       nullif(c.status, '')::text AS status,
       nullif(c.price_id, '')::text AS price_id,
       nullif(c.price_interval, '')::text AS "interval",
       nullif(c.quantity, 0)::bigint AS quantity,
       c.period_start AS current_period_start,
       c.period_end AS current_period_end,
       c.trial_end,
       c.cancel_at,
       nullif(c.pause_behavior, '')::text AS pause_collection
FROM pawl.users u
LEFT JOIN pawl.subscriptions c ON c.id = u.current_subscription_id
LEFT JOIN pawl.subscriptions l ON l.id = u.longest_subscription_id
CROSS JOIN LATERAL (
    SELECT coalesce(CASE WHEN l.access_until > statement_timestamp() THEN nullif(c.plan, '') END,
                    (SELECT default_plan FROM pawl.policy)) AS name
) effective
LEFT JOIN pawl.plans p ON p.name = effective.name;

-- SECURITY DEFINER gives it the view's standing: a grant on it is all that a reader needs.
-- +goose StatementBegin
CREATE FUNCTION pawl.entitlement(user_id text) RETURNS pawl.entitlements
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    e pawl.entitlements;
BEGIN
    SELECT * INTO e FROM pawl.entitlements known WHERE known.user_id = entitlement.user_id;
    IF NOT FOUND THEN
        SELECT entitlement.user_id, false, 'none', 0, policy.default_plan, coalesce(p.features, '{}'), coalesce(p.limits, '{}')
        INTO e.user_id, e.has_access, e.reason, e.version, e.plan, e.features, e.limits
        FROM pawl.policy LEFT JOIN pawl.plans p ON p.name = policy.default_plan;
    END IF;
    RETURN e;
END $$;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION pawl.entitlement(text) FROM PUBLIC;

ALTER TABLE pawl.policy ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.plans ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.recomputation ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.stripe_events ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.payments ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.invoices ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.checkouts ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.customers ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.subscriptions ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.users ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.workspaces ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.workspace_members ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.changes ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.findings ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.fetches ENABLE ROW LEVEL SECURITY;

-- The application's server reaches these two tables by plain grants. Signed-in
-- users have no way into this schema, whatever they are granted on its tables.
CREATE POLICY granted_roles ON pawl.workspaces FOR SELECT USING (true);
CREATE POLICY granted_roles ON pawl.workspace_members USING (true);
