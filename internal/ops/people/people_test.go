package people_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

const start = 1790812800

func customer(user, eventType string, at int64, fields string) []byte {
	return pawltest.Event(fmt.Sprint("evt_", user, eventType, at), eventType, at, fmt.Sprintf(`{"id":"cus_%s","metadata":{"user_id":%[1]q},%s}`, user, fields))
}

func subscription(user, price, fields string) []byte {
	return pawltest.Event("evt_sub_"+user, "customer.subscription.updated", start,
		fmt.Sprintf(`{"id":"sub_%s","customer":"cus_%[1]s","metadata":{"user_id":%[1]q},"items":{"data":[{"price":{"id":%q}}]},%s}`, user, price, fields))
}

func withAccessPlans(t *testing.T) func(*service.Config) {
	return func(config *service.Config) { config.Policy.Catalog = pawltest.Catalog(t, scenario.AccessPlans) }
}

func TestPeopleAreFoundByEmailOrName(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, withAccessPlans(t))
	q := db.New(p.Pool)
	finds := func(text string, want ...string) {
		t.Helper()
		found, err := people.Search(t.Context(), q, text, 3)
		var got []string
		for _, person := range found.People {
			got = append(got, fmt.Sprint(person.ID, " ", person.Email, " ", person.Name))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q finds %q and %v, want %q", text, got, err, want)
		}
	}
	// The newest comes first, and an invoice that is paid last still shows the address of its finalization.
	for _, event := range [][]byte{
		customer("u1", "customer.updated", start+10, `"email":"New@One.example","name":null`),
		customer("u1", "customer.created", start+10, `"email":"zz@one.example","name":"Première  Élan"`),
		pawltest.Event("evt_in", "invoice.paid", start+20, fmt.Sprintf(
			`{"id":"in_1","subscription":"sub_u1","customer":"cus_u1","customer_email":"old@one.example","status_transitions":{"finalized_at":%d}}`, start)),
		customer("u2", "customer.created", start, `"email":7,"name":"Second\u0000"`),
		pawltest.Event("evt_cs", "checkout.session.completed", start, `{"id":"cs_1","mode":"payment","payment_status":"paid","metadata":{"plan":"lifetime"},
			"client_reference_id":"u3","customer_details":{"email":"guest@two.example","name":"Guest"}}`),
		pawltest.Event("evt_cs2", "checkout.session.completed", start, `{"id":"cs_2","mode":"subscription","payment_status":"paid","subscription":"sub_x",
			"customer":"cus_x","customer_details":[],"customer_email":"unowned@two.example"}`),
	} {
		p.Play(scenario.Step{Event: event})
	}
	const first, guest = "u1 New@One.example Première  Élan", "u3 guest@two.example Guest"
	for _, text := range []string{"new@one.example", " NEW@", "premiere el", "ÉLAN", "@one.example", "Anyone <new@one.example>", "A <new@one.example>,", "new@one.example."} {
		finds(text, first)
	}
	for _, text := range []string{"old@one.example", "zz@", "%", "_", " ", "\x00"} {
		finds(text)
	}
	finds("second", "u2  Second\uFFFD")
	finds("guest", guest)
	finds("two.example", "cus_x unowned@two.example ", guest)

	p.Play(scenario.Step{Event: subscription("u1", "price_pro", `"status":"canceled","ended_at":1790812800`)})
	for _, user := range []string{"u1", "u3"} {
		id, err := erasure.Request(t.Context(), q, user)
		if err != nil {
			t.Fatal(err)
		}
		if progress, err := erasure.Await(t.Context(), q, id, pawltest.Patience); err != nil || progress.Removed.Contacts != 2 {
			t.Errorf("erasing %s: %+v, %v", user, progress, err)
		}
	}
	if left := p.Ask("SELECT string_agg(subject, ' ' ORDER BY subject) FROM pawl.contacts"); left != "cus_u2 cus_x" {
		t.Errorf("the contacts of %s are left", left)
	}
}

func TestAStrangerWhoPaysALinkDoesNotReplaceAUsersEmail(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, withAccessPlans(t))
	p.Deliver(
		customer("u1", "customer.created", start, `"email":"own@one.example"`),
		pawltest.Event("evt_cs", "checkout.session.completed", start+60, `{"id":"cs_1","mode":"subscription","payment_status":"paid","payment_link":"plink_1",
			"subscription":"sub_x","customer":"cus_x","client_reference_id":"u1","customer_details":{"email":"stranger@two.example"}}`),
	)
	p.Settle()
	found, err := people.Search(t.Context(), db.New(p.Pool), "stranger@two.example", 3)
	if err != nil || len(found.People) != 1 {
		t.Fatalf("found %+v and %v", found, err)
	}
	if got := found.People[0]; got.ID != "u1" || got.Email != "own@one.example" {
		t.Errorf("found %+v", got)
	}
}

func TestUsersAreListedByPlanAndState(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, withAccessPlans(t))
	q := db.New(p.Pool)
	p.Exec("CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE RETURN '2026-10-02Z'::timestamptz")
	const running = `"current_period_end":1793491200,`
	p.Deliver(
		subscription("a", "price_pro", running+`"status":"active"`), subscription("b", "price_basic", running+`"status":"active"`),
		subscription("c", "price_pro", running+`"status":"active"`), subscription("d", "price_pro", running+`"status":"trialing"`),
		subscription("e", "price_pro", running+`"status":"active","cancel_at_period_end":true`), subscription("f", "price_pro", running+`"status":"past_due"`),
		subscription("g", "price_pro", running+`"status":"unpaid"`), subscription("h", "price_pro", running+`"status":"canceled","ended_at":1790812800`),
		subscription("i", "price_pro", running+`"status":"incomplete"`),
		customer("b", "customer.created", start, `"email":"+b@one.example","name":"=1+1,\"x\""`),
	)
	p.Settle()
	p.Must("PUT", "/v1/users/j/grants/gift", `{"plan":"basic","until":null}`)

	counts, err := new(people.Counter).Read(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	for filter, want := range map[people.Filter]string{
		{}: "abcdefghij", {Plan: "pro"}: "acdef", {Plan: "basic"}: "bj", {Plan: "pro", State: "active"}: "ac", {Plan: "nothing"}: "",
		{State: "active"}: "abc", {State: "trial"}: "d", {State: "canceling"}: "e", {State: "past_due"}: "f",
		{State: "unpaid"}: "g", {State: "ended"}: "h", {State: "none"}: "i", {State: "granted"}: "j",
	} {
		var got, after string
		for more := true; more; {
			var page []people.Person
			if page, more, err = people.List(t.Context(), q, filter, after, 2); err != nil {
				t.Fatal(err)
			}
			for _, person := range page {
				got, after = got+person.ID, person.ID
			}
		}
		if got != want || counts.Of(filter) != int64(len(want)) {
			t.Errorf("%+v lists %q and counts %d, want %q", filter, got, counts.Of(filter), want)
		}
	}

	var file strings.Builder
	const want = "\uFEFFuser_id,email,name,plan,state,access_until,customer_id,ends_at,currency,monthly_revenue,failing_amount\n" +
		`b,'+b@one.example,"'=1+1,""x""",basic,active,2026-11-02T00:00:00Z,cus_b,,,,` + "\nj,,,basic,granted,9999-01-01T00:00:00Z,,,,,\n"
	if err := people.WriteCSV(t.Context(), q, people.Filter{Plan: "basic"}, &file); err != nil || file.String() != want {
		t.Errorf("the file is %q, with %v", file.String(), err)
	}
}
