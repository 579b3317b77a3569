package erasure_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func TestErasureCoversPurchasesAndNotes(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(c *service.Config) { c.Policy.Catalog = pawltest.Catalog(t, scenario.AccessPlans) })
	for _, name := range []string{"u1", "u2"} {
		event := func(id, eventType, object string) []byte {
			return pawltest.Event("evt_"+id+name, eventType, 1790812800, strings.ReplaceAll(`{"email":"private-NAME",`+object+`}`, "NAME", name))
		}
		const paid = `"mode":"payment","payment_status":"paid","amount_total":1000,"metadata":{"plan":"lifetime","note":"private-NAME"}`
		p.Deliver(
			event("guest", "checkout.session.completed", `"id":"cs_guest_NAME","payment_intent":"pi_NAME","client_reference_id":"NAME",`+paid),
			event("refund", "charge.refunded", `"id":"ch_NAME","payment_intent":"pi_NAME","amount":1000,"amount_refunded":1000`),
			event("customer", "customer.updated", `"id":"cus_NAME","metadata":{"user_id":"NAME"}`),
			event("unnamed", "checkout.session.completed", `"id":"cs_unnamed_NAME","customer":"cus_NAME",`+paid),
		)
		p.Must(http.MethodPut, "/v1/users/"+name+"/grants/gift", `{"plan":"pro","until":null,"note":"private-`+name+`"}`)
	}
	p.Settle()
	everywhere, entitlement := marks(t, p, "u2"), p.Entitlement("u1")
	if places := strings.Join(marks(t, p, "u1"), " "); !strings.Contains(places, "purchases") || !strings.Contains(places, "users") {
		t.Fatalf("the marks are in %s", places)
	}

	progress, err := request(t, p, "u1")(pawltest.Patience)
	if left := marks(t, p, "u1"); err != nil || !progress.Done || progress.Removed.GrantNotes != 1 || len(left) > 0 {
		t.Errorf("got %+v, %v, and marks in %v", progress, err, left)
	}
	if diff := cmp.Diff(everywhere, marks(t, p, "u2")) + cmp.Diff(entitlement, p.Entitlement("u1")); diff != "" {
		t.Error(diff)
	}
}

func TestErasureWaitsForAHeldEvent(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	p.Exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''not now''; END';
		CREATE TRIGGER refuse BEFORE INSERT ON pawl.workspaces FOR EACH ROW WHEN (NEW.owner_id = 'u1') EXECUTE FUNCTION refuse()`)
	p.Deliver(subscription("u1", "canceled"))
	await := request(t, p, "u1")
	pawltest.Eventually(t, "the erasure to meet the held event", func() bool {
		progress, err := await(0)
		if err != nil || progress.Done {
			t.Fatalf("got %+v, %v", progress, err)
		}
		return strings.Contains(progress.Obstacle, "is held")
	})
	p.Exec("DROP TRIGGER refuse ON pawl.workspaces")
	if progress, err := await(pawltest.Patience); err != nil || progress.Removed.Payloads != 1 || len(marks(t, p, "u1")) > 0 {
		t.Errorf("got %+v, %v, and marks in %v", progress, err, marks(t, p, "u1"))
	}
}
