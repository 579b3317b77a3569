package stripesync_test

import (
	"testing"
	"time"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func payByLink(w *stripetest.World, user string, order sim.Order) sim.Checkout {
	session := sim.Must(w.Stripe.OpenCheckout(sim.CheckoutParams{Order: order, ClientReferenceID: user, PaymentLink: "plink_1"}))
	return sim.Must(w.Stripe.PayCheckout(session.ID))
}

func wantUnmatched(w *stripetest.World, count int) {
	w.Helper()
	stripetest.Equal(w, "unmatched payments", w.Count("pawl.findings WHERE kind = 'unmatched_payment'"), count)
}

func TestPaymentLinksGoByTheirItems(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SellEverything()
	w.Stripe.AddPrice(sim.Price{ID: "price_mug", Amount: 900, Interval: sim.OneTime})
	sell := func(plans string) {
		_, _, err := policy.Store(w.Ctx, w.Pool, policy.Settings{Catalog: pawltest.Catalog(t, plans)})
		w.Check(err)
		w.Check(w.Writer.Recompute(w.Ctx))
	}
	sell(`plans: {pass: {prices: [price_pass], one_time: 30d}}`)

	paidAt := w.Stripe.Now()
	payByLink(w, "ann", sim.Order{Price: "price_pass", Quantity: 2})
	payByLink(w, "bob", sim.Order{Price: "price_life"})
	payByLink(w, "cy", sim.Order{Price: "price_mug"})
	payByLink(w, "", sim.Order{Price: "price_mug"})
	w.Deliver()
	wantUnmatched(w, 0)
	fetchAll(w)
	stripetest.Equal(t, "the length of two passes", w.Entitlement("ann").AccessUntil.Sub(paidAt).Round(time.Minute), 60*day)
	wantUnmatched(w, 2)
	stripetest.Equal(t, "findings", w.Count("pawl.findings"), 2)

	sell(stripetest.FullPlans) // It lists bob's price, and takes the mug for another product.
	w.WantPlan("bob", "lifetime")
	wantUnmatched(w, 0)
}

func TestWithoutAKeyAPaymentLinkIsLeftToTheOperator(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SellEverything()
	w.Writer = billing.New(billing.Config{Pool: w.Pool})
	settled := payByLink(w, "ann", sim.Order{Price: "price_life"})
	refunded := payByLink(w, "bob", sim.Order{Price: "price_life"})
	w.Deliver()
	wantUnmatched(w, 2)

	sim.Must(w.Writer.ApplyOverrides(w.Ctx, []store.Override{{Purchase: settled.ID, Link: "ann"}}, false))
	sim.Must(w.Stripe.Refund(w.Stripe.Payment(refunded.PaymentIntent).LatestCharge, 0))
	w.Deliver()
	wantUnmatched(w, 0)
}

func TestCreditNotesAndPaymentLinksAreFoundWithoutTheirWebhooks(t *testing.T) {
	for name, find := range map[string]func(*stripetest.World){
		"import": func(w *stripetest.World) { sim.Must(w.Import(w.Ctx, stripesync.ImportOptions{})) },
		"reconcile": func(w *stripetest.World) {
			sim.Must(w.Reconcile(w.Ctx, stripesync.ReconcileOptions{Apply: true, MaxRevocations: 1}))
		},
		"catch-up": func(w *stripetest.World) {
			sim.Must(w.CatchUp(w.Ctx, time.Now().Add(-day), func(int) {}))
			fetchAll(w)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := stripetest.New(t)
			w.SellEverything()
			invoice := w.Subscribe("a", "ann", "price_pro").LatestInvoice
			w.Subscribe("c", "cy", "price_pro")
			w.Deliver()
			// Half goes back to the card, and half by a transfer.
			sim.Must(w.Stripe.IssueCreditNote(sim.CreditNote{Invoice: invoice, Refunded: 1000, OutOfBand: 1000}))
			payByLink(w, "bob", sim.Order{Price: "price_life"})
			sim.Must(w.Stripe.OpenDispute(w.LatestCharge("sub_c")))
			w.Stripe.Advance(time.Minute)

			find(w)
			stripetest.Equal(t, "ann's reason", w.Entitlement("ann").Reason, rules.ReasonRevoked)
			w.WantPlan("bob", "lifetime")
			stripetest.Equal(t, "open disputes", w.Count("pawl.findings WHERE kind = 'dispute_open' AND user_id = 'cy'"), 1)
		})
	}
}

func TestAFailureFetchesTheYearThatWasPaidBeforePawl(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SellEverything()
	s := sim.Must(w.Stripe.Subscribe(sim.Order{Price: "price_pro_year", Metadata: sim.Metadata{"user_id": "ann"}}))
	// So many changes that the year's invoice is not among the newest.
	for seats := range int64(30) {
		w.Stripe.Advance(day)
		sim.Must(w.Stripe.ChangePlan(s.ID, sim.Change{Price: "price_pro_year", Quantity: seats + 2, Proration: sim.InvoiceNow}))
	}
	w.Lose()
	sim.Must(w.Stripe.AddItem(s.ID, sim.Change{Price: "price_storage", Proration: sim.InvoiceNow, Declined: true}))
	w.Deliver()
	fetchAll(w)
	stripetest.Equal(t, "the year's invoice", w.Count("pawl.invoices WHERE id = '"+s.LatestInvoice+"'"), 1)
	stripetest.Equal(t, "access until", w.Entitlement("ann").AccessUntil.Unix(), s.PeriodEnd.Add(day).Unix())
}

func TestAnInvoiceThatIsCutAtTenLinesIsFetchedWhole(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	s := w.Subscribe("a", "ann", "price_pro")
	for seats := range int64(6) {
		w.Stripe.Advance(time.Minute)
		sim.Must(w.Stripe.ChangePlan(s.ID, sim.Change{Price: "price_pro", Quantity: seats + 2, Proration: sim.InvoiceLater}))
	}
	invoice := sim.Must(w.Stripe.FailRenewal(s.ID)).LatestInvoice
	lines := func(count string) int {
		return w.Count("pawl.invoices WHERE id = '" + invoice + "' AND json_array_length(facts -> 'lines') = " + count)
	}
	w.Deliver()
	stripetest.Equal(t, "cut", lines("10"), 1)
	fetchAll(w)
	stripetest.Equal(t, "whole", lines("13"), 1)

	sim.Must(w.Stripe.PayInvoice(invoice))
	w.Deliver()
	fetchAll(w)
	stripetest.Equal(t, "whole once paid", lines("13"), 1)
}
