package stripesync_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestAdoptingAnAccountAsTheGuideSays(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	_, _, err := policy.Store(w.Ctx, w.Pool, policy.Settings{Catalog: pawltest.Catalog(t, `
default_plan: free
plans: {pro: {prices: [price_pro]}, free: {}}
add_ons: {pack: {prices: [price_pack], one_time: forever, per_unit: {credits: 10}}}`)})
	w.Check(err)
	w.Exec(`CREATE TABLE users (id bigint, plan text);
		INSERT INTO users VALUES (1, 'pro'), (2, 'pro'), (3, NULL), (4, 'free'), (5, 'pro'), (6, 'free')`)
	w.Subscribe("paying", "1", "price_pro")
	w.Subscribe("refunded", "2", "price_pro")
	stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_refunded"), 0))
	w.Subscribe("missed", "6", "price_pro")
	named := w.Stripe.AddCustomer(stripesim.Customer{Metadata: stripesim.Metadata{"user_id": "3"}})
	unnamed := w.Stripe.AddCustomer(stripesim.Customer{})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_pack", Amount: 100, Interval: stripesim.OneTime})
	packs := stripesim.CheckoutParams{Order: stripesim.Order{Price: "price_pack", Quantity: 7}, ClientReferenceID: "1", Metadata: stripesim.Metadata{"plan": "pack"}}
	stripesim.Must(w.Stripe.PayCheckout(stripesim.Must(w.Stripe.OpenCheckout(packs)).ID))
	w.Lose()

	stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{}))
	stripesim.Must(w.Writer.ApplyOverrides(w.Ctx, []store.Override{{Customer: unnamed.ID, Link: "4"}}, false))
	stripetest.Equal(t, "credits", w.Entitlement("1").Limits["credits"], 70)

	guard := checkout.New(checkout.Config{Pool: w.Pool, Writer: w.Writer, Stripe: w.NewClient(w.Stripe.APIKey())})
	for user, customer := range map[string]string{"3": named.ID, "4": unnamed.ID} {
		to := stripesim.Must(guard.Checkout(w.Ctx, checkout.Request{UserID: user, Plan: "pro", SuccessURL: "https://app.test"}))
		stripetest.Equal(t, "the customer of user "+user, w.Stripe.Checkout(*to.SessionID).Customer, customer)
	}

	_, guide, _ := strings.Cut(string(stripesim.Must(os.ReadFile("../../../docs/stripe.md"))), "```sql\n")
	query, _, _ := strings.Cut(guide, ";")
	var differences string
	w.Check(w.Pool.QueryRow(w.Ctx, "SELECT string_agg(d::text, ' ' ORDER BY id) FROM ("+query+") d").Scan(&differences))
	stripetest.Equal(t, "differences", differences, "(2,pro,free,revoked) (5,pro,free,none) (6,free,pro,active)")
}
