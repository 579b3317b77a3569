package duplicates_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/duplicates"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

var keepTheLast = duplicates.Options{User: "ann", Keep: "sub_kept", Refund: true}

// payThreeTimes leaves ann with three subscriptions, one of them refunded, and one that she ended long ago.
func payThreeTimes(w *stripetest.World) {
	stripesim.Must(w.Stripe.Cancel(w.Subscribe("former", "ann", "price_basic").ID))
	w.Subscribe("bystander", "bob", "price_basic")
	for _, name := range []string{"first", "refunded"} {
		w.Subscribe(name, "ann", "price_basic")
		w.Deliver()
	}
	w.Subscribe("kept", "ann", "price_pro")
	stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_refunded"), 0))
	w.Deliver()
	w.WantPlan("ann", "pro")
}

func resolver(w *stripetest.World) *duplicates.Resolver {
	return duplicates.New(w.Pool, w.Writer, w.NewClient(w.Stripe.APIKey()))
}

func resolve(ctx context.Context, w *stripetest.World, options duplicates.Options) error {
	plan, err := resolver(w).Plan(ctx, options)
	if err != nil {
		return err
	}
	return resolver(w).Resolve(ctx, plan)
}

func wantResolved(w *stripetest.World) {
	w.Helper()
	stripetest.Equal(w, "refunds", len(w.Stripe.Refunds()), 2)
	for name, want := range map[string]struct {
		ended    bool
		refunded int64
	}{"first": {true, 500}, "refunded": {true, 500}, "former": {true, 0}, "kept": {}, "bystander": {}} {
		stripetest.Equal(w, name+" has ended", w.Stripe.Subscription("sub_"+name).Ended(), want.ended)
		stripetest.Equal(w, name+" got back", w.Stripe.Charge(w.LatestCharge("sub_"+name)).AmountRefunded, want.refunded)
	}
	stripetest.Equal(w, "current", *w.Entitlement("ann").SubscriptionID, "sub_kept")
	stripetest.Equal(w, "the workspace's limit", w.Count(`pawl.workspaces WHERE owner_id = 'ann' AND limits = '{"monthly": 10000}'`), 1)
	stripetest.Equal(w, "findings", w.Count("pawl.findings"), 0)
}

func TestThreeDuplicatesResolveWithNoDoubleRefund(t *testing.T) {
	stripetest.InBothShapes(t, func(w *stripetest.World) {
		payThreeTimes(w)
		changes := w.Count("pawl.changes")
		plan := stripesim.Must(resolver(w).Plan(w.Ctx, keepTheLast))
		if len(plan.Cancels) != 2 || len(plan.Refunds) != 2 || plan.Refunds[0].Amount != 500 || plan.Refunds[1].Skipped != "already refunded" {
			w.Fatalf("the plan is %+v", plan)
		}
		stripetest.Equal(w, "changes by planning", w.Count("pawl.changes")+len(w.Stripe.Events()), changes)

		w.Check(resolver(w).Resolve(w.Ctx, plan))
		wantResolved(w)
		w.Check(resolve(w.Ctx, w, keepTheLast))
		w.Deliver()
		wantResolved(w)
		stripetest.Equal(w, "calls to refund", w.Server.Calls(stripesim.CreateRefund), 1)
	})
}

func TestResolvingSurvivesEveryFault(t *testing.T) {
	crashAt := func(route stripesim.Route) func(*stripetest.World) {
		return func(w *stripetest.World) {
			ctx, crash := context.WithCancel(w.Ctx)
			w.WantError(w.During(route, func() error { return resolve(ctx, w, keepTheLast) }, crash), "context canceled")
		}
	}
	for name, fault := range map[string]func(*stripetest.World){
		"a lost answer to the refund":     func(w *stripetest.World) { w.Server.LoseReply(stripesim.CreateRefund, 1) },
		"a lost answer to a cancellation": func(w *stripetest.World) { w.Server.LoseReply(stripesim.CancelSubscription, 1) },
		"a 500 before the refund":         func(w *stripetest.World) { w.Server.Fail(stripesim.CreateRefund, 1) },
		"a 500 after the refund":          func(w *stripetest.World) { w.Server.FailAfterWork(stripesim.CreateRefund, 1) },
		"a crash after the refund":        crashAt(stripesim.CreateRefund),
		"a crash after a cancellation":    crashAt(stripesim.CancelSubscription),
		"a refund by hand since the plan": func(w *stripetest.World) {
			plan := stripesim.Must(resolver(w).Plan(w.Ctx, keepTheLast))
			stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_first"), 0))
			w.Check(resolver(w).Resolve(w.Ctx, plan))
			stripetest.Equal(w, "calls to refund", w.Server.Calls(stripesim.CreateRefund), 0)
		},
		"two operators at once": func(w *stripetest.World) {
			var operators errgroup.Group
			for range 2 {
				operators.Go(func() error { return resolve(w.Ctx, w, keepTheLast) })
			}
			w.Check(operators.Wait())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := stripetest.New(t)
			payThreeTimes(w)
			fault(w)
			w.Check(resolve(w.Ctx, w, keepTheLast))
			wantResolved(w)
		})
	}
}

func TestResolvingTouchesOnlyWhatWasAskedFor(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	payThreeTimes(w)
	invoice := func(name string) []string { return []string{w.Stripe.Subscription("sub_" + name).LatestInvoice} }
	for text, options := range map[string]duplicates.Options{
		`"sub_bystander" is not a subscription of "ann"`: {User: "ann", Keep: "sub_bystander"},
		`"sub_typo" is not a subscription of "ann"`:      {User: "ann", Keep: "sub_typo"},
		`"nobody" has no subscription`:                   {User: "nobody", Keep: "sub_kept"},
		"sub_former is canceled":                         {User: "ann", Keep: "sub_former"},
		"sub_refunded is revoked":                        {User: "ann", Keep: "sub_refunded"},
		invoice("kept")[0] + " is not of":                {User: "ann", Keep: "sub_kept", Refund: true, Invoices: invoice("kept")},
		invoice("bystander")[0] + " is not of":           {User: "ann", Keep: "sub_kept", Refund: true, Invoices: invoice("bystander")},
	} {
		w.WantError(resolve(w.Ctx, w, options), text)
	}
	stripetest.Equal(t, "events in Stripe after the refusals", len(w.Stripe.Events()), 0)

	unheard := stripesim.Must(w.Stripe.Subscribe(stripesim.Order{Customer: w.Stripe.Subscription("sub_kept").Customer, Price: "price_pro"}))
	w.Check(resolve(w.Ctx, w, duplicates.Options{User: "ann", Keep: "sub_kept"}))
	stripetest.Equal(t, "one that Pawl had not heard of has ended", w.Stripe.Subscription(unheard.ID).Ended(), true)
	stripetest.Equal(t, "calls to refund", w.Server.Calls(stripesim.CreateRefund), 0)

	stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_first"), 100))
	stripesim.Must(w.Stripe.OpenDispute(w.LatestCharge(unheard.ID)))
	w.Check(resolve(w.Ctx, w, duplicates.Options{User: "ann", Keep: "sub_kept", Refund: true, Invoices: append(invoice("first"), unheard.LatestInvoice)}))
	stripetest.Equal(t, "the rest of the named invoice", w.Stripe.Refunds()[2].Amount, 400)
	stripetest.Equal(t, "calls to refund", w.Server.Calls(stripesim.CreateRefund), 1)
}

func TestAPeriodThatWasUsedUpIsNoDuplicate(t *testing.T) {
	stripetest.InBothShapes(t, func(w *stripetest.World) {
		old := w.Subscribe("old", "ann", "price_basic")
		stripesim.Must(w.Stripe.FailRenewal(old.ID))
		w.Stripe.SetTime(old.PeriodEnd.Add(48 * time.Hour))
		w.Subscribe("kept", "ann", "price_pro")
		w.Deliver()

		w.Check(resolve(w.Ctx, w, keepTheLast))
		stripetest.Equal(w, "the old one has ended", w.Stripe.Subscription(old.ID).Ended(), true)
		stripetest.Equal(w, "refunds", len(w.Stripe.Refunds()), 0)
		w.Check(resolve(w.Ctx, w, duplicates.Options{User: "ann", Keep: "sub_kept", Refund: true, Invoices: []string{old.LatestInvoice}}))
		stripetest.Equal(w, "refunds once it is named", len(w.Stripe.Refunds()), 1)
	})
}

func TestResolvingStopsWhenTheKeptOneHasGone(t *testing.T) {
	for name, meanwhile := range map[string]func(*stripetest.World){
		"canceled": func(w *stripetest.World) { stripesim.Must(w.Stripe.Cancel("sub_kept")) },
		"refunded": func(w *stripetest.World) { stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_kept"), 0)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := stripetest.New(t)
			payThreeTimes(w)
			plan := stripesim.Must(resolver(w).Plan(w.Ctx, keepTheLast))
			meanwhile(w)
			w.WantError(resolver(w).Resolve(w.Ctx, plan), "--keep: sub_kept is")
			stripetest.Equal(t, "writes", w.Server.Calls(stripesim.CreateRefund)+w.Server.Calls(stripesim.CancelSubscription), 0)
		})
		t.Run(name+" halfway", func(t *testing.T) {
			t.Parallel()
			w := stripetest.New(t)
			payThreeTimes(w)
			w.WantError(w.During(stripesim.CreateRefund, func() error { return resolve(w.Ctx, w, keepTheLast) }, func() { meanwhile(w) }), "--keep: sub_kept is")
			stripetest.Equal(t, "cancellations", w.Server.Calls(stripesim.CancelSubscription), 0)
		})
	}
}

func TestThePlanWarnsOfWhatTheUserWouldLose(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	debit := func(user string) string {
		order := stripesim.Order{Price: "price_pro", Metadata: stripesim.Metadata{"user_id": user}}
		return stripesim.Must(w.Stripe.DebitCheckout(stripesim.Must(w.Stripe.OpenCheckout(stripesim.CheckoutParams{Order: order})).ID)).Subscription
	}
	w.Subscribe("early", "late", "price_pro")
	w.Stripe.Advance(72 * time.Hour)
	w.Stripe.AddPrice(stripesim.Price{ID: "price_year", Amount: 20000, Interval: stripesim.Yearly})
	for _, user := range []string{"plain", "leaving", "debited", "yearly", "late"} {
		w.Subscribe(user, user, "price_pro")
	}
	w.Subscribe("plain2", "plain", "price_pro")
	w.Subscribe("leaving2", "leaving", "price_pro")
	w.Subscribe("yearly2", "yearly", "price_year")
	stripesim.Must(w.Stripe.CancelAtPeriodEnd("sub_leaving"))
	pending := debit("debited")
	w.Deliver()

	for _, test := range []struct {
		options duplicates.Options
		warning string
	}{
		{duplicates.Options{User: "plain", Keep: "sub_plain"}, ""},
		{duplicates.Options{User: "late", Keep: "sub_late", Refund: true}, "is refunded in full, though"},
		{duplicates.Options{User: "leaving", Keep: "sub_leaving", Refund: true}, "sub_leaving is set to end"},
		{duplicates.Options{User: "debited", Keep: "sub_debited", Refund: true}, "of " + pending + " is open"},
		{duplicates.Options{User: "debited", Keep: pending, Refund: true}, pending + " has not been paid"},
		{duplicates.Options{User: "yearly", Keep: "sub_yearly"}, "sub_yearly2 is paid for until"},
		{duplicates.Options{User: "yearly", Keep: "sub_yearly", Refund: true}, ""},
	} {
		got := stripesim.Must(resolver(w).Plan(w.Ctx, test.options)).Warnings
		if len(got) != min(len(test.warning), 1) || !strings.Contains(strings.Join(got, ""), test.warning) {
			t.Errorf("%+v: got %q, want %q", test.options, got, test.warning)
		}
	}
}

func TestARefundThatFailedIsMadeAgain(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	payThreeTimes(w)
	w.Check(resolve(w.Ctx, w, keepTheLast))
	stripesim.Must(w.Stripe.FailRefund(w.Stripe.Refunds()[1].ID))

	again := keepTheLast
	again.Invoices = []string{w.Stripe.Subscription("sub_first").LatestInvoice}
	w.Check(resolve(w.Ctx, w, again))
	stripetest.Equal(t, "given back", w.Stripe.Charge(w.LatestCharge("sub_first")).AmountRefunded, 500)
}

func TestAnAddOnsDebtIsStillCollected(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SellEverything()
	w.Stripe.SetQuirks(stripesim.CancelingStopsAllRetries)
	customer := w.Subscribe("kept", "ann", "price_pro").Customer
	for id, price := range map[string]string{"sub_twice": "price_basic", "sub_storage": "price_storage"} {
		stripesim.Must(w.Stripe.Subscribe(stripesim.Order{ID: id, Price: price, Customer: customer, Metadata: stripesim.Metadata{"user_id": "ann"}}))
	}
	debt := stripesim.Must(w.Stripe.FailRenewal("sub_storage")).LatestInvoice
	w.Deliver()
	w.Check(resolve(w.Ctx, w, duplicates.Options{User: "ann", Keep: "sub_kept"}))
	stripetest.Equal(t, "the duplicate has ended", w.Stripe.Subscription("sub_twice").Ended(), true)
	stripetest.Equal(t, "a planned retry", !w.Stripe.Invoice(debt).NextAttempt.IsZero(), true)
}
