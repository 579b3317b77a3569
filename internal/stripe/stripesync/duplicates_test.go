package stripesync_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripesync"
)

var keepTheLast = stripesync.DuplicateOptions{User: "ann", Keep: "sub_kept", Refund: true}

// payThreeTimes leaves ann with three subscriptions, one of them refunded, and one that she ended long ago.
func (w *world) payThreeTimes() {
	must(w.stripe.Cancel(w.subscribe("former", "ann", "price_basic").ID))
	w.subscribe("bystander", "bob", "price_basic")
	for _, name := range []string{"first", "refunded"} {
		w.subscribe(name, "ann", "price_basic")
		w.deliver()
	}
	w.subscribe("kept", "ann", "price_pro")
	must(w.stripe.Refund(w.latestCharge("sub_refunded"), 0))
	w.deliver()
	w.wantPlan("ann", "basic")
}

func (w *world) resolve(ctx context.Context, options stripesync.DuplicateOptions) error {
	plan, err := w.PlanResolution(ctx, options)
	if err != nil {
		return err
	}
	return w.Resolve(ctx, plan)
}

func (w *world) wantResolved() {
	w.Helper()
	equal(w, "refunds", len(w.stripe.Refunds()), 2)
	for name, want := range map[string]struct {
		ended    bool
		refunded int64
	}{"first": {true, 500}, "refunded": {true, 500}, "former": {true, 0}, "kept": {}, "bystander": {}} {
		equal(w, name+" has ended", w.stripe.Subscription("sub_"+name).Ended(), want.ended)
		equal(w, name+" got back", w.stripe.Charge(w.latestCharge("sub_"+name)).AmountRefunded, want.refunded)
	}
	equal(w, "current", *w.entitlement("ann").SubscriptionID, "sub_kept")
	equal(w, "the workspace's limit", w.count(`pawl.workspaces WHERE owner_id = 'ann' AND limits = '{"monthly": 10000}'`), 1)
	equal(w, "findings", w.count("pawl.findings"), 0)
}

func TestThreeDuplicatesResolveWithNoDoubleRefund(t *testing.T) {
	inBothShapes(t, func(w *world) {
		w.payThreeTimes()
		changes := w.count("pawl.changes")
		plan := must(w.PlanResolution(w.ctx, keepTheLast))
		if len(plan.Cancels) != 2 || len(plan.Refunds) != 2 || plan.Refunds[0].Amount != 500 || plan.Refunds[1].Skipped != "already refunded" {
			w.Fatalf("the plan is %+v", plan)
		}
		equal(w, "changes by planning", w.count("pawl.changes")+len(w.stripe.Events()), changes)

		w.check(w.Resolve(w.ctx, plan))
		w.wantResolved()
		w.check(w.resolve(w.ctx, keepTheLast))
		w.deliver()
		w.wantResolved()
		equal(w, "calls to refund", w.server.Calls(stripesim.CreateRefund), 1)
	})
}

func TestResolvingSurvivesEveryFault(t *testing.T) {
	crashAt := func(route stripesim.Route) func(*world) {
		return func(w *world) {
			ctx, crash := context.WithCancel(w.ctx)
			w.wantError(w.during(route, func() error { return w.resolve(ctx, keepTheLast) }, crash), "context canceled")
		}
	}
	for name, fault := range map[string]func(*world){
		"a lost answer to the refund":     func(w *world) { w.server.LoseReply(stripesim.CreateRefund, 1) },
		"a lost answer to a cancellation": func(w *world) { w.server.LoseReply(stripesim.CancelSubscription, 1) },
		"a 500 before the refund":         func(w *world) { w.server.Fail(stripesim.CreateRefund, 1) },
		"a 500 after the refund":          func(w *world) { w.server.FailAfterWork(stripesim.CreateRefund, 1) },
		"a crash after the refund":        crashAt(stripesim.CreateRefund),
		"a crash after a cancellation":    crashAt(stripesim.CancelSubscription),
		"a refund by hand since the plan": func(w *world) {
			plan := must(w.PlanResolution(w.ctx, keepTheLast))
			must(w.stripe.Refund(w.latestCharge("sub_first"), 0))
			w.check(w.Resolve(w.ctx, plan))
			equal(w, "calls to refund", w.server.Calls(stripesim.CreateRefund), 0)
		},
		"two operators at once": func(w *world) {
			var operators errgroup.Group
			for range 2 {
				operators.Go(func() error { return w.resolve(w.ctx, keepTheLast) })
			}
			w.check(operators.Wait())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.payThreeTimes()
			fault(w)
			w.check(w.resolve(w.ctx, keepTheLast))
			w.wantResolved()
		})
	}
}

func TestResolvingTouchesOnlyWhatWasAskedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.payThreeTimes()
	invoice := func(name string) []string { return []string{w.stripe.Subscription("sub_" + name).LatestInvoice} }
	for text, options := range map[string]stripesync.DuplicateOptions{
		`"sub_bystander" is not a subscription of "ann"`: {User: "ann", Keep: "sub_bystander"},
		`"sub_typo" is not a subscription of "ann"`:      {User: "ann", Keep: "sub_typo"},
		`"nobody" has no subscription`:                   {User: "nobody", Keep: "sub_kept"},
		"sub_former is canceled":                         {User: "ann", Keep: "sub_former"},
		"sub_refunded is revoked":                        {User: "ann", Keep: "sub_refunded"},
		invoice("kept")[0] + " is not of":                {User: "ann", Keep: "sub_kept", Refund: true, Invoices: invoice("kept")},
		invoice("bystander")[0] + " is not of":           {User: "ann", Keep: "sub_kept", Refund: true, Invoices: invoice("bystander")},
	} {
		w.wantError(w.resolve(w.ctx, options), text)
	}
	equal(t, "events in Stripe after the refusals", len(w.stripe.Events()), 0)

	unheard := must(w.stripe.Subscribe(stripesim.Order{Customer: w.stripe.Subscription("sub_kept").Customer, Price: "price_pro"}))
	w.check(w.resolve(w.ctx, stripesync.DuplicateOptions{User: "ann", Keep: "sub_kept"}))
	equal(t, "one that Pawl had not heard of has ended", w.stripe.Subscription(unheard.ID).Ended(), true)
	equal(t, "calls to refund", w.server.Calls(stripesim.CreateRefund), 0)

	must(w.stripe.Refund(w.latestCharge("sub_first"), 100))
	must(w.stripe.OpenDispute(w.latestCharge(unheard.ID)))
	w.check(w.resolve(w.ctx, stripesync.DuplicateOptions{User: "ann", Keep: "sub_kept", Refund: true, Invoices: append(invoice("first"), unheard.LatestInvoice)}))
	equal(t, "the rest of the named invoice", w.stripe.Refunds()[2].Amount, 400)
	equal(t, "calls to refund", w.server.Calls(stripesim.CreateRefund), 1)
}

func TestAPeriodThatWasUsedUpIsNoDuplicate(t *testing.T) {
	inBothShapes(t, func(w *world) {
		old := w.subscribe("old", "ann", "price_basic")
		must(w.stripe.FailRenewal(old.ID))
		w.stripe.SetTime(old.PeriodEnd.Add(48 * time.Hour))
		w.subscribe("kept", "ann", "price_pro")
		w.deliver()

		w.check(w.resolve(w.ctx, keepTheLast))
		equal(w, "the old one has ended", w.stripe.Subscription(old.ID).Ended(), true)
		equal(w, "refunds", len(w.stripe.Refunds()), 0)
		w.check(w.resolve(w.ctx, stripesync.DuplicateOptions{User: "ann", Keep: "sub_kept", Refund: true, Invoices: []string{old.LatestInvoice}}))
		equal(w, "refunds once it is named", len(w.stripe.Refunds()), 1)
	})
}

func TestResolvingStopsWhenTheKeptOneHasGone(t *testing.T) {
	for name, meanwhile := range map[string]func(*world){
		"canceled": func(w *world) { must(w.stripe.Cancel("sub_kept")) },
		"refunded": func(w *world) { must(w.stripe.Refund(w.latestCharge("sub_kept"), 0)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.payThreeTimes()
			plan := must(w.PlanResolution(w.ctx, keepTheLast))
			meanwhile(w)
			w.wantError(w.Resolve(w.ctx, plan), "--keep: sub_kept is")
			equal(t, "writes", w.server.Calls(stripesim.CreateRefund)+w.server.Calls(stripesim.CancelSubscription), 0)
		})
		t.Run(name+" halfway", func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.payThreeTimes()
			w.wantError(w.during(stripesim.CreateRefund, func() error { return w.resolve(w.ctx, keepTheLast) }, func() { meanwhile(w) }), "--keep: sub_kept is")
			equal(t, "cancellations", w.server.Calls(stripesim.CancelSubscription), 0)
		})
	}
}

func TestThePlanWarnsOfWhatTheUserWouldLose(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	debit := func(user string) string {
		order := stripesim.Order{Price: "price_pro", Metadata: stripesim.Metadata{"user_id": user}}
		return must(w.stripe.DebitCheckout(must(w.stripe.OpenCheckout(stripesim.CheckoutParams{Order: order})).ID)).Subscription
	}
	w.subscribe("early", "late", "price_pro")
	w.stripe.Advance(72 * time.Hour)
	w.stripe.AddPrice(stripesim.Price{ID: "price_year", Amount: 20000, Interval: stripesim.Yearly})
	for _, user := range []string{"plain", "leaving", "debited", "yearly", "late"} {
		w.subscribe(user, user, "price_pro")
	}
	w.subscribe("plain2", "plain", "price_pro")
	w.subscribe("leaving2", "leaving", "price_pro")
	w.subscribe("yearly2", "yearly", "price_year")
	must(w.stripe.CancelAtPeriodEnd("sub_leaving"))
	pending := debit("debited")
	w.deliver()

	for _, test := range []struct {
		options stripesync.DuplicateOptions
		warning string
	}{
		{stripesync.DuplicateOptions{User: "plain", Keep: "sub_plain"}, ""},
		{stripesync.DuplicateOptions{User: "late", Keep: "sub_late", Refund: true}, "is refunded in full, though"},
		{stripesync.DuplicateOptions{User: "leaving", Keep: "sub_leaving", Refund: true}, "sub_leaving is set to end"},
		{stripesync.DuplicateOptions{User: "debited", Keep: "sub_debited", Refund: true}, "of " + pending + " is open"},
		{stripesync.DuplicateOptions{User: "debited", Keep: pending, Refund: true}, pending + " has not been paid"},
		{stripesync.DuplicateOptions{User: "yearly", Keep: "sub_yearly"}, "sub_yearly2 is paid for until"},
		{stripesync.DuplicateOptions{User: "yearly", Keep: "sub_yearly", Refund: true}, ""},
	} {
		got := must(w.PlanResolution(w.ctx, test.options)).Warnings
		if len(got) != min(len(test.warning), 1) || !strings.Contains(strings.Join(got, ""), test.warning) {
			t.Errorf("%+v: got %q, want %q", test.options, got, test.warning)
		}
	}
}

func TestARefundThatFailedIsMadeAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.payThreeTimes()
	w.check(w.resolve(w.ctx, keepTheLast))
	must(w.stripe.FailRefund(w.stripe.Refunds()[1].ID))

	again := keepTheLast
	again.Invoices = []string{w.stripe.Subscription("sub_first").LatestInvoice}
	w.check(w.resolve(w.ctx, again))
	equal(t, "given back", w.stripe.Charge(w.latestCharge("sub_first")).AmountRefunded, 500)
}
