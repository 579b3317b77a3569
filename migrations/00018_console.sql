-- +goose Up

-- The newest email and name of each buyer. They are personal data, and an erasure deletes them.
CREATE TABLE pawl.contacts (
    -- A customer's id or, for a purchase without a customer, its Checkout session's.
    subject text COLLATE "C" NOT NULL,
    field text NOT NULL CHECK (field IN ('email', 'name')),
    value text COLLATE "C" NOT NULL,
    -- When Stripe had this value, in Unix seconds, and which of that second's reports counts.
    seen_at bigint NOT NULL,
    precedence integer NOT NULL,
    -- What a search compares: the value without case or accents, and its last word or its domain.
    term text COLLATE "C" NOT NULL,
    last_term text COLLATE "C" NOT NULL,
    PRIMARY KEY (subject, field)
) WITH (fillfactor = 85);
CREATE INDEX contacts_by_term ON pawl.contacts (term);
CREATE INDEX contacts_by_last_term ON pawl.contacts (last_term);

-- The lists that a user is in. These are columns, and not an index's expressions, because a
-- renewal leaves them as they are and so still writes no index entry.
ALTER TABLE pawl.users
    ADD COLUMN list_plan text COLLATE "C" NOT NULL GENERATED ALWAYS AS (coalesce(phases -> 0 ->> 'plan', '')) STORED,
    ADD COLUMN list_state text COLLATE "C" NOT NULL GENERATED ALWAYS AS (CASE
        WHEN phases -> 0 ->> 'has_access' = 'true' THEN CASE
            WHEN reason IN ('purchase', 'granted', 'protected') THEN reason
            WHEN reason = 'grace' OR status IN ('past_due', 'unpaid') THEN 'past_due'
            WHEN cancel_at IS NOT NULL OR status = 'canceled' THEN 'canceling'
            WHEN reason = 'trial' THEN 'trial'
            ELSE 'active' END
        WHEN reason = 'grace' OR status IN ('past_due', 'unpaid') THEN 'unpaid'
        WHEN reason = 'revoked' THEN 'revoked'
        WHEN access_until IS NOT NULL OR status = 'canceled' THEN 'ended'
        ELSE 'none' END) STORED;
CREATE INDEX users_by_list ON pawl.users (list_plan, list_state, id);

-- What operators did. A row is written before its action begins, and is never pruned.
CREATE TABLE pawl.actions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- One request has a row for each thing that it acts on.
    request text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    acted_at timestamptz NOT NULL DEFAULT pawl.now(),
    via text NOT NULL,
    actor text NOT NULL,
    kind text NOT NULL,
    subject text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    -- Who owned the subject before, if the action gave it to another.
    former_user_id text COLLATE "C" NOT NULL,
    summary text NOT NULL,
    note text NOT NULL,
    outcome text NOT NULL DEFAULT 'started' CHECK (outcome IN ('started', 'done', 'failed')),
    result text NOT NULL DEFAULT '',
    UNIQUE (request, position)
);
CREATE INDEX actions_by_subject ON pawl.actions (subject, id);
CREATE INDEX actions_by_user ON pawl.actions (user_id);
CREATE INDEX actions_by_former_user ON pawl.actions (former_user_id) WHERE former_user_id <> '';

ALTER TABLE pawl.contacts ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.actions ENABLE ROW LEVEL SECURITY;
SELECT pawl.reset_api_privileges();
