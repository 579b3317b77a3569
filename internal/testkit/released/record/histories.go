package main

import "fmt"

const plans = `
default_plan: free
plans:
  pro: {prices: [price_pro], limits: {monthly: 10000}, features: [export]}
  basic: {prices: [price_basic], limits: {monthly: 1000}}
  free: {limits: {monthly: 50}}
`

// application is what an application builds on Pawl's public SQL objects.
const application = `
CREATE SCHEMA app;
CREATE TABLE app.projects (name text PRIMARY KEY, workspace_id uuid NOT NULL REFERENCES pawl.workspaces ON DELETE CASCADE, owner_id text NOT NULL);
INSERT INTO app.projects SELECT 'project of ' || owner_id, id, owner_id FROM pawl.workspaces WHERE owner_id IN ('steady', 'canceled');
INSERT INTO pawl.workspace_members SELECT id, 'colleague' FROM pawl.workspaces WHERE owner_id = 'steady';

CREATE VIEW app.accounts AS SELECT * FROM pawl.entitlements;
CREATE FUNCTION app.plan_of(user_id text) RETURNS text LANGUAGE sql STABLE RETURN (pawl.entitlement(user_id)).plan;

ALTER TABLE app.projects ENABLE ROW LEVEL SECURITY;
CREATE POLICY everyone ON app.projects USING (true);
CREATE POLICY paying_only ON app.projects AS RESTRICTIVE USING ((pawl.entitlement(owner_id)).has_access);
CREATE POLICY exporters ON app.projects AS RESTRICTIVE FOR INSERT WITH CHECK (pawl_api.has_feature('export'));

GRANT USAGE ON SCHEMA pawl, app TO app_reader;
GRANT SELECT ON pawl.entitlements, pawl.workspaces, pawl.workspace_members, app.projects, app.accounts TO app_reader;
GRANT EXECUTE ON FUNCTION pawl.entitlement(text) TO app_reader;
`

var (
	proYear    = item{"plan", "price_pro", 0, 365}
	basicYear  = item{"plan", "price_basic", 0, 365}
	basicMonth = item{"plan", "price_basic", 0, 31}
)

func storage(from, to int) item { return item{"storage", "price_storage", from, to} }

// upgrade returns the lines of a change from basic to pro on day 4 of a year.
func upgrade(price int) []line {
	return []line{prorate(item{"plan", "price_basic", 4, 365}, -990), prorate(item{"plan", "price_pro", 4, 365}, price)}
}

// longAgo returns the histories whose payloads are pruned afterwards.
func longAgo() []step {
	return join(
		tell("pruned-year").subscribe(proYear),
		tell("pruned-renewal").subscribe(basicMonth).pay(31, "subscription_cycle", charge(item{"plan", "price_basic", 31, 59}, 1000)),
		tell("pruned-invoice").checkout().pay(0, "subscription_create", charge(proYear, 1000)),
		tell("pruned-refund").subscribe(proYear).refund(3),
		tell("pruned-debt").subscribe(basicMonth).renewalFails(),
		tell("pruned-upgrade").subscribe(basicYear).snapshot(4, "active", proYear).pay(4, "subscription_update", upgrade(1990)...),
		tell("pruned-two-items").subscribe(proYear, storage(0, 365)),
	)
}

// lately returns the histories whose payloads are kept.
func lately() []step {
	debit := charge(proYear, 1000)
	secondYear := item{"plan", "price_pro", 365, 730}
	return join(
		tell("steady").checkout().subscribe(proYear).
			task(`"type":"task.switch","task":"Review","occurred_at":"2025-03-03T09:00:00Z"`).
			task(`"type":"task.switch","task":"Mail","occurred_at":"2025-03-03T10:00:00Z"`),
		tell("trial").snapshot(0, "trialing", item{"plan", "price_pro", 0, 14}),
		tell("past-due").subscribe(basicMonth).renewalFails(),
		tell("refunded").subscribe(proYear).refund(3),
		tell("canceled").subscribe(proYear).endedLongAgo(),
		tell("protected").subscribe(basicMonth).
			call("PUT /v1/subscriptions/sub_protected/protection", `{"started_at":"2090-01-01T00:00:00Z","days":90}`),
		tell("linked").unnamed().subscribe(proYear).call("PUT /v1/customers/cus_linked/owner", `{"user_id":"linked"}`),
		tell("granted").call("PUT /v1/users/granted/grants/gift", `{"plan":"pro","until":"2090-06-01T00:00:00Z"}`),
		tell("damaged").event(0, "customer.subscription.created", `"id":"sub_damaged","status":7`),
		tell("renews-later").subscribe(basicMonth),

		// The first release answers these otherwise than the rules do now.
		tell("second-subscription").subscribe(basicYear).another().snapshot(4, "active", item{"plan", "price_pro", 4, 35}),
		tell("failed-debit").snapshot(0, "active", proYear).
			invoice(4, "payment_failed", "open", "subscription_create", 0, debit).again().invoice(4, "voided", "void", "subscription_create", 0, debit),
		tell("refunded-add-on").subscribe(proYear, storage(0, 31)).snapshot(31, "active", proYear, storage(31, 59)).
			pay(31, "subscription_cycle", charge(storage(31, 59), 1000)).refund(32),
		tell("declined-upgrade").subscribe(basicYear).snapshot(4, "past_due", proYear).
			invoice(4, "payment_failed", "open", "subscription_update", 8, upgrade(4950)...),

		// So does the second release with these.
		tell("unpaid-year").subscribe(proYear).snapshot(365, "past_due", secondYear).
			invoice(365, "payment_failed", "open", "subscription_cycle", 0, charge(secondYear, 120000)).
			snapshot(370, "active", secondYear, storage(370, 730)).pay(370, "subscription_update", prorate(storage(370, 730), 1000)),
		tell("charged-back-upgrade").subscribe(basicYear).snapshot(4, "active", proYear).pay(4, "subscription_update", upgrade(1990)...).loseDispute(20),
		tell("refunded-last-month").subscribe(basicMonth).snapshot(31, "active", item{"plan", "price_basic", 31, 59}).refund(31),
		tell("credit-note").subscribe(proYear).sendBackOutsideStripe(3),
	)
}

// obstacle refuses one user's workspace, so that the release holds the events of obstructed.
const obstacle = "ALTER TABLE pawl.workspaces ADD CONSTRAINT obstacle CHECK (owner_id <> 'held')"

func obstructed() []step {
	return join(tell("held").snapshot(0, "active", proYear).invoice(0, "paid", "paid", "subscription_create", 0, charge(proYear, 1000)))
}

// backlog returns what the release stores and never applies.
func backlog() []step {
	next := item{"plan", "price_basic", 31, 59}
	return join(
		tell("newcomer").checkout().subscribe(proYear),
		tell("renews-later").resume().snapshot(31, "active", next).pay(31, "subscription_cycle", charge(next, 1000)),
		tell("steady").resume().task(`"type":"day.clock_out","occurred_at":"2025-03-03T12:00:00Z"`),
	)
}

func (h *history) subscribe(items ...item) *history {
	var lines []line
	for _, i := range items {
		lines = append(lines, charge(i, 1000/len(items)))
	}
	return h.snapshot(0, "active", items...).pay(0, "subscription_create", lines...)
}

func (h *history) renewalFails() *history {
	next := item{"plan", "price_basic", 31, 59}
	return h.snapshot(31, "past_due", next).invoice(31, "payment_failed", "open", "subscription_cycle", 34, charge(next, 1000))
}

// endedLongAgo cancels with an end in 2020, so that one user has no access whenever the tests run.
func (h *history) endedLongAgo() *history {
	return h.event(5, "customer.subscription.deleted", h.subscription("canceled", proYear)+`,"ended_at":1577836800`)
}

func (h *history) task(fields string) *history {
	return h.call("POST /v1/tasks/events", fmt.Sprintf(`{"id":%q,"user_id":%q,"day":"2025-03-03",%s}`, h.nextID("req"), h.user, fields))
}
