package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// An overrideFixture is a Pawl in which user_1, who is cus_1, had sub_A until it was cancelled in 2025.
type overrideFixture struct {
	*pawltest.Pawl
	t *testing.T
}

func newOverrideFixture(t *testing.T) overrideFixture {
	f := overrideFixture{pawltest.Start(t), t}
	f.Deliver([]byte(`{"id": "evt_1", "object": "event", "type": "customer.subscription.deleted", "created": 1738368000, "livemode": false,
		"data": {"object": {"id": "sub_A", "object": "subscription", "customer": "cus_1", "created": 1735689600, "status": "canceled",
		"ended_at": 1738368000, "metadata": {"user_id": "user_1"}, "items": {"object": "list", "data": [
		{"id": "si_1", "price": {"id": "price_pro"}, "quantity": 1, "current_period_start": 1735689600, "current_period_end": 1738368000}]}}}}`))
	f.Settle()
	return f
}

func (f overrideFixture) run(args, stdin string) outcome {
	f.t.Helper()
	cmd := command(f.t.Context(), f.t, append(strings.Fields(args), "--database-url", f.Config.DatabaseURL)...)
	cmd.Stdin = strings.NewReader(stdin)
	return finish(f.t, cmd)
}

func (f overrideFixture) expectAccess(user, want string) {
	f.t.Helper()
	answer := f.Get("/v1/users/" + user + "/entitlement")
	if got := fmt.Sprint(answer.Get("reason"), " ", answer.Get("access_until")); strings.TrimSpace(got) != want {
		f.t.Errorf("%s has %s, want %s", user, got, want)
	}
}

func (f overrideFixture) expectJSON(o outcome, path, want string) {
	f.t.Helper()
	if got := gjson.Get(o.stdout, path+"|@ugly").Raw; got != want {
		f.t.Errorf("%s is %s, want %s, in:\n%s%s", path, got, want, o.stdout, o.stderr)
	}
}

const endedAccess = "ended 2025-02-01T00:00:00Z"

func TestProtectCommand(t *testing.T) {
	f := newOverrideFixture(t)
	f.run("protect sub_A --started-at 2025-01-01 --dry-run", "").expect(t, 0, "2025-04-01T00:00:00Z", "nothing was written")
	f.expectAccess("user_1", endedAccess)
	f.run("protect sub_A --started-at 2025-01-01", "").expect(t, 0, "Values changed")
	f.expectAccess("user_1", "protected 2025-04-01T00:00:00Z")

	const file = "Subscription;Start date;Days;Note\nsub_A;01.01.2025;60;\nsub_New;;;\n"
	f.run("protect --csv -", file+"sub_C;soon;;\n").expect(t, 1, "nothing was written", `row 4: started_at "soon"`)
	f.expectAccess("user_1", "protected 2025-04-01T00:00:00Z")
	applied := f.run("protect --csv - --json", file).expect(t, 0, "not read: Note")
	f.expectJSON(applied, "[ids,unknown,without_start,floors_lowered]", `[2,["sub_New"],1,1]`)
	f.expectJSON(applied, `changes.#(field=="protected_until").[id,before,after]`, `["sub_A","2025-04-01T00:00:00Z","2025-03-02T00:00:00Z"]`)
	f.expectJSON(f.run("protect --csv - --json", file), "changes", "[]")

	f.run("protect --csv - --lift", file).expect(t, 0, "Floors lowered or lifted: 1")
	f.expectAccess("user_1", endedAccess)
	if f.run("protect sub_A --started-at now --days 1", "").expect(t, 0); !f.Entitlement("user_1").HasAccess {
		t.Error("a protection that starts now gives no access")
	}
}

func TestLinkCommand(t *testing.T) {
	f := newOverrideFixture(t)
	f.run("link cus_1 user_2 --dry-run", "").expect(t, 0, "user_2", "nothing was written")
	f.expectAccess("user_2", "none")
	f.expectJSON(f.run("link cus_1 user_2 --json", ""), "unknown", "[]")
	f.expectAccess("user_1", "none")
	f.expectAccess("user_2", endedAccess)

	f.run("link --csv -", "id,user_id\nsub_A,user_3\ncus_typo,user_4\n").expect(t, 0, "No subscription is known yet for: cus_typo.")
	f.expectAccess("user_3", endedAccess)
	f.run("link sub_A --lift", "").expect(t, 0)
	f.expectAccess("user_2", endedAccess)
	f.run("link --csv - --lift", "customer\ncus_1\n").expect(t, 0)
	f.expectAccess("user_1", endedAccess)
}

func TestOverridesCheckTheirArguments(t *testing.T) {
	for args, want := range map[string]string{
		"protect":                                 "either an id or --csv",
		"protect sub_A":                           "--started-at is missing",
		"protect cus_1 --started-at now":          "not a subscription's id",
		"protect sub_A --started-at 1/2/2026":     "--date-order",
		"protect sub_A --started-at now --days 0": "--days must be",
		"protect sub_A --lift --days 3":           "--lift takes neither",
		"link cus_1":                              "the user is missing",
		"link user_1 cus_1":                       `"user_1" is not a customer's`,
		"link cus_1 user_1 --lift":                "--lift takes no user",
		"link --csv absent.csv":                   "absent.csv",
	} {
		run(t, strings.Fields(args)...).expect(t, 1, want)
	}
}

func TestRepairCommand(t *testing.T) {
	f := newOverrideFixture(t)
	f.run("protect sub_A --started-at 2025-01-01", "").expect(t, 0)
	f.run("repair", "").expect(t, 0, "Every row is what its facts give")
	if _, err := f.Pool.Exec(t.Context(), `
		UPDATE pawl.customers SET user_id = 'stranger';
		UPDATE pawl.subscriptions SET protected_until = NULL, access_until = '2025-01-15T00:00:00Z'`); err != nil {
		t.Fatal(err)
	}

	const want = `[["subscriptions","access_until","2025-04-01T00:00:00Z"],["customers","user_id","user_1"],` +
		`["subscriptions","protected_until","2025-04-01T00:00:00Z"]]`
	f.run("repair", "").expect(t, 1, "2025-01-15T00:00:00Z (below its floor)", "--apply mends them")
	f.expectJSON(f.run("repair --json", "").expect(t, 1), "differences.#.[table,field,derived]", want)
	f.expectJSON(f.run("repair --json --apply", "").expect(t, 0), "differences.#.[table,field,derived]", want)
	f.expectAccess("user_1", "protected 2025-04-01T00:00:00Z")
	f.run("repair", "").expect(t, 0, "Every row is what its facts give")
}
