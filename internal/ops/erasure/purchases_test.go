package erasure_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// shop returns a user's one-time payments, of which only some bought a plan.
func shop(name string) (events [][]byte) {
	const paid = `"mode":"payment","payment_status":"paid","amount_total":1000,`
	const lifetime = paid + `"metadata":{"plan":"lifetime","note":"private-NAME"}`
	for i, e := range [][2]string{
		{"checkout.session.completed", `"id":"cs_guest_NAME","payment_intent":"pi_NAME","client_reference_id":"NAME",` + lifetime},
		{"charge.succeeded", `"id":"ch_declined_NAME","payment_intent":"pi_NAME"`},
		{"charge.refunded", `"id":"ch_NAME","payment_intent":"pi_NAME","amount":1000,"amount_refunded":1000`},
		{"customer.updated", `"id":"cus_NAME","metadata":{"user_id":"NAME"}`},
		{"checkout.session.completed", `"id":"cs_unnamed_NAME","customer":"cus_NAME",` + lifetime},
		// A mug, as a guest, and its dispute.
		{"checkout.session.completed", paid + `"id":"cs_mug_NAME","payment_intent":"pi_mug_NAME","client_reference_id":"NAME"`},
		{"charge.succeeded", `"id":"ch_mug_NAME","payment_intent":"pi_mug_NAME"`},
		{"charge.dispute.created", `"id":"dp_mug_NAME","charge":"ch_mug_NAME","status":"needs_response"`},
		// A shirt, with a customer that nothing else ties to the user.
		{"customer.created", `"id":"cus_shirt_NAME","name":"private-NAME"`},
		{"checkout.session.completed", paid + `"id":"cs_shirt_NAME","customer":"cus_shirt_NAME","metadata":{"user_id":"NAME","plan":"shirt"}`},
		// A card that is saved for later.
		{"checkout.session.completed", `"id":"cs_setup_NAME","mode":"setup","setup_intent":"seti_NAME","client_reference_id":"NAME"`},
		{"setup_intent.succeeded", `"id":"seti_NAME","payment_method":"pm_NAME"`},
		{"payment_method.updated", `"id":"pm_NAME"`},
	} {
		object := strings.ReplaceAll(`{"email":"private-NAME",`+e[1]+`}`, "NAME", name)
		events = append(events, pawltest.Event(fmt.Sprintf("evt_%s_%d", name, i), e[0], 1790812800, object))
	}
	return events
}

func TestErasureCoversEveryPaymentAndWhatComesAgain(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(c *service.Config) { c.Policy.Catalog = pawltest.Catalog(t, scenario.AccessPlans) })
	for _, name := range []string{"u1", "u2"} {
		p.Deliver(shop(name)...)
		p.Must(http.MethodPut, "/v1/users/"+name+"/grants/gift", `{"plan":"pro","until":null,"note":"private-`+name+`"}`)
	}
	p.Settle()
	p.Exec("UPDATE pawl.stripe_events SET ties = NULL WHERE about LIKE '%mug%'") // as an earlier release stored them
	everywhere := marks(t, p, "u2")
	entitlement := p.Entitlement("u1")
	if places := strings.Join(marks(t, p, "u1"), " "); !strings.Contains(places, "purchases") || !strings.Contains(places, "users") {
		t.Fatalf("the marks are in %s", places)
	}

	progress, err := request(t, p, "u1")(pawltest.Patience)
	if left := marks(t, p, "u1"); err != nil || !progress.Done || progress.Removed.GrantNotes != 1 || len(left) > 0 {
		t.Errorf("got %+v, %v, and marks in %v", progress, err, left)
	}

	// Stripe sends it all again, and then an import reads the customer.
	p.Deliver(shop("u1")...)
	awaitClean(t, p, "u1")
	fetched := schema.Fetched{JSON: []byte(`{"id":"cus_shirt_u1","object":"customer","email":"private-u1","metadata":{"note":"private-u1"}}`), At: time.Now()}
	if _, err := billing.New(billing.Config{Pool: p.Pool}).ApplyFetched(t.Context(), store.SourceImport, []schema.Fetched{fetched}); err != nil {
		t.Fatal(err)
	}
	awaitClean(t, p, "u1")

	if got := p.Ask("SELECT count(payload) FROM pawl.stripe_events"); got != strconv.Itoa(len(shop("u2"))) {
		t.Errorf("%s payloads are left", got)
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
