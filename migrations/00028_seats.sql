-- +goose Up

-- The oldest members have the seats. Those who were there before this column count as having joined together.
ALTER TABLE pawl.workspace_members ADD COLUMN joined_at timestamptz NOT NULL DEFAULT now();
ALTER TABLE pawl.workspace_members ALTER COLUMN joined_at SET DEFAULT clock_timestamp();
CREATE INDEX workspace_members_by_age ON pawl.workspace_members (workspace_id, joined_at, user_id);

-- The seats that the change will leave. While it is under way, no newcomer gets one beyond them.
ALTER TABLE pawl.item_changes ADD COLUMN seats bigint;

-- The teams whose quantity in Stripe may differ from their size. Each cause adds a row of its own, so none waits for a lock.
CREATE TABLE pawl.seat_checks (
    id       uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id text COLLATE "C" NOT NULL,
    -- The pause gathers invitations that are sent together.
    due_at   timestamptz NOT NULL DEFAULT pawl.now() + interval '2 seconds',
    state    text NOT NULL DEFAULT 'asked' CONSTRAINT seat_checks_state_known CHECK (state IN ('asked', 'running', 'waiting')),
    failures integer NOT NULL DEFAULT 0,
    problem  text NOT NULL DEFAULT '',
    -- Pawl is not able to set the quantity, so the seats that were bought are the cap.
    refused  boolean NOT NULL DEFAULT false
);
CREATE INDEX seat_checks_by_owner ON pawl.seat_checks (owner_id);
CREATE INDEX seat_checks_by_due_time ON pawl.seat_checks (due_at);
ALTER TABLE pawl.seat_checks ENABLE ROW LEVEL SECURITY;

-- +goose StatementBegin
-- A trigger, because an application may write members itself.
CREATE FUNCTION pawl.ask_seat_check() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    INSERT INTO pawl.seat_checks (owner_id)
    SELECT w.owner_id FROM pawl.workspaces w
    WHERE w.id IN (OLD.workspace_id, NEW.workspace_id) AND w.owner_id <> coalesce(NEW.user_id, OLD.user_id)
      AND EXISTS (SELECT FROM pawl.plans WHERE seats_follow_members);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER ask_seat_check AFTER INSERT OR DELETE OR UPDATE OF workspace_id ON pawl.workspace_members
FOR EACH ROW EXECUTE FUNCTION pawl.ask_seat_check();

-- +goose StatementBegin
-- A customer that has no owner is the user's if it pays for nobody else.
CREATE FUNCTION pawl.is_own_customer(p_user_id text, p_customer_id text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    c pawl.customers;
BEGIN
    SELECT * INTO c FROM pawl.customers WHERE id = p_customer_id;
    RETURN p_customer_id <> '' AND c.deleted IS NOT TRUE AND NOT pawl.is_tied_only_by_link(c.facts, p_user_id)
       AND CASE WHEN c.user_id <> '' THEN c.user_id = p_user_id ELSE NOT EXISTS (
           SELECT FROM pawl.subscriptions other WHERE other.customer_id = p_customer_id AND other.user_id NOT IN ('', p_user_id)) END;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
-- Whether a team's subscription is one whose quantity Pawl sets. It is paid up if it grants all that Stripe shows, and not on loan.
-- An operator's own limit of seats for the team goes first.
CREATE FUNCTION pawl.bills_by_members(p_owner_id text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM pawl.entitlements e JOIN pawl.plans p ON p.name = e.plan
        WHERE e.user_id = p_owner_id AND p.seats_follow_members AND e.subscribed_plan = e.plan
          AND e.status IN ('active', 'trialing') AND e.pause_collection IS NULL
          AND pawl.is_own_customer(p_owner_id, e.customer_id)
          AND EXISTS (
              SELECT FROM pawl.grants g
              WHERE g.user_id = p_owner_id AND g.running AND g.source_id = e.subscription_id AND g.plan = e.plan
                AND g.quantity = e.quantity AND g.reason <> 'grace')
          AND NOT EXISTS (
              SELECT FROM pawl.grants g
              WHERE g.user_id = p_owner_id AND g.running AND g.limits ? 'seats' AND coalesce(g.while_plan, e.plan) = e.plan));
END $$;
-- +goose StatementEnd

-- Whether the team has no cap, because its newcomers will be billed.
CREATE FUNCTION pawl.seats_follow_members(p_owner_id text) RETURNS boolean
LANGUAGE sql STABLE
RETURN pawl.bills_by_members(p_owner_id) AND NOT EXISTS (SELECT FROM pawl.seat_checks WHERE owner_id = p_owner_id AND refused);

-- +goose StatementBegin
-- The newest members, for whom the team has no seat at this moment. The owner is never among them.
CREATE FUNCTION pawl.unseated_members(p_owner_id text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    seats bigint := pawl.whole_limit((pawl.entitlement(p_owner_id)).limits, 'seats') - (SELECT owner_takes_seat::integer FROM pawl.policy);
    beyond text[];
BEGIN
    IF seats IS NULL THEN
        RETURN '{}';
    END IF;
    beyond := ARRAY(
        SELECT m.user_id FROM pawl.workspace_members m
        WHERE m.workspace_id = (SELECT id FROM pawl.workspaces WHERE owner_id = p_owner_id) AND m.user_id <> p_owner_id
        ORDER BY m.joined_at, m.user_id OFFSET greatest(seats, 0));
    IF beyond = '{}' OR pawl.seats_follow_members(p_owner_id) THEN
        RETURN '{}';
    END IF;
    RETURN beyond;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
-- Whether a user has what the team has. It is false for a null.
CREATE FUNCTION pawl.is_seated(owner_id text, user_id text) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    IF pawl.is_member(owner_id, user_id) THEN
        RETURN user_id = owner_id OR user_id <> ALL (pawl.unseated_members(owner_id));
    END IF;
    RETURN false;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION pawl_api.has_feature(feature text, owner_id text) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    IF pawl.is_seated(owner_id, pawl.signed_in_user()) THEN
        RETURN coalesce(feature = ANY ((pawl.entitlement(owner_id)).features), false);
    END IF;
    RETURN false;
END $$;
-- +goose StatementEnd

REVOKE ALL ON FUNCTION pawl.ask_seat_check, pawl.is_own_customer, pawl.bills_by_members, pawl.seats_follow_members,
    pawl.unseated_members, pawl.is_seated FROM PUBLIC;
