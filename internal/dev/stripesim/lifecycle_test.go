package stripesim_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

const day = 24 * time.Hour

// april has 30 days, which keeps prorations round.
var april = time.Date(2026, time.April, 1, 0, 0, 0, 0, time.UTC)

func newAccount(format sim.Format) *sim.Account {
	a := sim.New(sim.Config{Seed: 1, Start: april, Format: format})
	a.AddPrice(sim.Price{ID: "price_basic", Product: "prod_basic", LookupKey: "basic", Amount: 1000})
	a.AddPrice(sim.Price{ID: "price_pro", Product: "prod_pro", LookupKey: "pro", Amount: 3000})
	a.AddPrice(sim.Price{ID: "price_year", Product: "prod_pro", LookupKey: "pro_yearly", Amount: 36500, Interval: sim.Yearly})
	return a
}

func subscribed(a *sim.Account, order sim.Order) sim.Subscription {
	s := sim.Must(a.Subscribe(order))
	a.TakeEvents()
	return s
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// story lists the events since the last call, without those about drafts and payment intents.
func story(a *sim.Account) string {
	var told []string
	for _, e := range a.TakeEvents() {
		switch object := e.Object.(type) {
		case sim.Payment:
		case sim.Subscription:
			told = append(told, strings.TrimPrefix(e.Type, "customer.subscription.")+":"+string(object.Status))
		default:
			if !slices.Contains([]string{"invoice.created", "invoice.finalized", "invoice.updated", "invoice.payment_succeeded"}, e.Type) {
				told = append(told, e.Type)
			}
		}
	}
	return strings.Join(told, " ")
}

func lastPayload(t *testing.T, a *sim.Account, eventType string) gjson.Result {
	t.Helper()
	for _, e := range slices.Backward(a.Events()) {
		if e.Type == eventType {
			return gjson.ParseBytes(e.Payload())
		}
	}
	t.Fatalf("no %s event", eventType)
	return gjson.Result{}
}

func TestCheckoutStories(t *testing.T) {
	a := newAccount(sim.Format{})
	open := func(trialDays int) string {
		return sim.Must(a.OpenCheckout(sim.CheckoutParams{Order: sim.Order{Price: "price_pro", TrialDays: trialDays}})).ID
	}
	const paid = "charge.succeeded invoice.paid invoice_payment.paid"

	id := open(0)
	sim.Must(a.DeclineCheckout(id))
	equal(t, "declined", story(a), "customer.created created:incomplete charge.failed invoice.payment_failed")
	sim.Must(a.PayCheckout(id))
	equal(t, "second card", story(a), paid+" updated:active checkout.session.completed")
	if _, err := a.PayCheckout(id); err == nil {
		t.Error("a session was paid twice")
	}

	equal(t, "a trial says paid", sim.Must(a.PayCheckout(open(14))).Paid, true)
	equal(t, "trial", story(a), "customer.created created:trialing invoice.paid checkout.session.completed")

	id = open(0)
	equal(t, "a debit says paid", sim.Must(a.DebitCheckout(id)).Paid, false)
	equal(t, "debit", story(a), "customer.created created:active charge.pending checkout.session.completed")
	failed := sim.Must(a.SettleDebit(id, false))
	equal(t, "failed debit", story(a), "charge.failed invoice.payment_failed invoice.voided checkout.session.async_payment_failed")
	equal(t, "status after a failed debit", a.Subscription(failed.Subscription).Status, sim.Active)

	id = sim.Must(a.DebitCheckout(open(0))).ID
	a.TakeEvents()
	sim.Must(a.SettleDebit(id, true))
	equal(t, "settled debit", story(a), paid+" checkout.session.async_payment_succeeded")

	id = sim.Must(a.DeclineCheckout(open(0))).ID
	a.TakeEvents()
	a.Advance(day)
	equal(t, "status a day later", a.Checkout(id).Status, sim.CheckoutExpired)
	equal(t, "abandoned", story(a), "invoice.voided updated:incomplete_expired checkout.session.expired")
}

func TestFailedRenewalIsRetriedAndThenGivenUp(t *testing.T) {
	for then, last := range map[sim.Status]string{sim.Canceled: " deleted:canceled", sim.Unpaid: " updated:unpaid", sim.PastDue: ""} {
		a := newAccount(sim.Format{Shape: sim.BeforeBasil})
		a.SetDunning(sim.Dunning{Retries: []time.Duration{3 * day}, Then: then})
		s := subscribed(a, sim.Order{Price: "price_pro"})
		a.SetTime(s.PeriodEnd)
		s = sim.Must(a.FailRenewal(s.ID))
		equal(t, "next attempt", a.Invoice(s.LatestInvoice).NextAttempt, april.Add(33*day))
		equal(t, "first failure", story(a), "updated:active charge.failed invoice.payment_failed updated:past_due")
		sim.Must(a.Retry(s.ID, false))
		equal(t, "last failure", story(a), "charge.failed invoice.payment_failed"+last)
		equal(t, "active once paid", sim.Must(a.Retry(s.ID, true)).Status == sim.Active, then != sim.Canceled)
	}
}

func TestProrations(t *testing.T) {
	amounts := func(invoice sim.Invoice) (all []int64) {
		for _, line := range invoice.Lines {
			all = append(all, line.Amount)
		}
		return append(all, invoice.AmountDue)
	}
	a := newAccount(sim.Format{})
	now, later := subscribed(a, sim.Order{Price: "price_basic"}), subscribed(a, sim.Order{Price: "price_basic"})
	yearly := subscribed(a, sim.Order{Price: "price_year"})
	a.Advance(15 * day)

	now = sim.Must(a.ChangePlan(now.ID, sim.Change{Price: "price_pro"}))
	equal(t, "upgrade: lines and amount due", amounts(a.Invoice(now.LatestInvoice)), []int64{-500, 1500, 1000})
	equal(t, "period end after an upgrade", now.PeriodEnd, april.Add(30*day))

	sim.Must(a.ChangePlan(later.ID, sim.Change{Quantity: 4, Proration: sim.InvoiceLater}))
	equal(t, "seats, billed at renewal", amounts(a.Invoice(sim.Must(a.Renew(later.ID)).LatestInvoice)), []int64{-500, 2000, 4000, 5500})

	monthly := sim.Must(a.ChangePlan(yearly.ID, sim.Change{Price: "price_pro"}))
	equal(t, "yearly to monthly", amounts(a.Invoice(monthly.LatestInvoice)), []int64{-35000, 3000, 0})
	equal(t, "the new period's end", monthly.PeriodEnd, april.Add(45*day))
	equal(t, "credit after a renewal", a.Customer(sim.Must(a.Renew(yearly.ID)).Customer).Credit, 29000)
}

func TestHowPeriodsEnd(t *testing.T) {
	a := newAccount(sim.Format{})
	classic, flexible := subscribed(a, sim.Order{Price: "price_pro"}), subscribed(a, sim.Order{Price: "price_pro"})
	held, cardless := subscribed(a, sim.Order{Price: "price_pro"}), subscribed(a, sim.Order{Price: "price_pro", TrialDays: 7, NoCard: true})
	sim.Must(a.CancelAtPeriodEnd(classic.ID))
	equal(t, "cancel_at_period_end", sim.Must(a.CancelAt(flexible.ID, flexible.PeriodEnd)).CancelAtPeriodEnd, false)
	sim.Must(a.PauseCollection(held.ID, true))
	a.TakeEvents()

	for _, s := range []sim.Subscription{classic, flexible} {
		equal(t, "ended_at", sim.Must(a.Renew(s.ID)).EndedAt, s.PeriodEnd)
		equal(t, "scheduled cancellation", story(a), "deleted:canceled")
	}
	sim.Must(a.Renew(held.ID))
	equal(t, "paused collection", story(a), "updated:active invoice.voided")
	sim.Must(a.Renew(cardless.ID))
	equal(t, "trial without a card", story(a), "updated:paused paused:paused")
	equal(t, "resumed", sim.Must(a.Resume(cardless.ID)).Status, sim.Active)
	a.TakeEvents()
	sim.Must(a.DeleteCustomer(held.Customer))
	equal(t, "deleted customer", story(a), "deleted:canceled customer.deleted")

	a.SetTime(time.Date(2027, time.January, 31, 0, 0, 0, 0, time.UTC))
	equal(t, "a month from 31 January", subscribed(a, sim.Order{Price: "price_pro"}).PeriodEnd.Format(time.DateOnly), "2027-02-28")
}

func TestPreviousAttributesHoldOnlyWhatChanged(t *testing.T) {
	for shape, renewal := range map[sim.Shape]string{
		sim.Basil:       `["items","latest_invoice"]`,
		sim.BeforeBasil: `["current_period_end","current_period_start","latest_invoice"]`,
	} {
		a := newAccount(sim.Format{Shape: shape})
		s := subscribed(a, sim.Order{Price: "price_basic", Metadata: sim.Metadata{"kept": "1", "gone": "2"}})
		previous := func(sim.Subscription) gjson.Result {
			return lastPayload(t, a, "customer.subscription.updated").Get("data.previous_attributes")
		}
		equal(t, "renewal", previous(sim.Must(a.Renew(s.ID))).Get("@keys").Raw, renewal)
		equal(t, "cancellation", previous(sim.Must(a.CancelAtPeriodEnd(s.ID))).Raw, `{"cancel_at":null,"cancel_at_period_end":false,"canceled_at":null,"cancellation_details":{"reason":null}}`)
		equal(t, "pause", previous(sim.Must(a.PauseCollection(s.ID, true))).Raw, `{"pause_collection":null}`)
		equal(t, "metadata", previous(sim.Must(a.SetMetadata(s.ID, sim.Metadata{"kept": "1", "new": "3"}))).Raw, `{"metadata":{"gone":"2","new":null}}`)
		equal(t, "price", previous(sim.Must(a.ChangePlan(s.ID, sim.Change{Price: "price_pro"}))).Get("items.data.0.price.id").Str, "price_basic")
		a.TakeEvents()
		sim.Must(a.PauseCollection(s.ID, true))
		equal(t, "a change to the same value", story(a), "")
	}
}

func TestEachShapeKeepsItsFactsInItsOwnPlace(t *testing.T) {
	facts := []struct{ event, old, basil string }{
		{"customer.subscription.created", "current_period_end", "items.data.0.current_period_end"},
		{"invoice.paid", "subscription", "parent.subscription_details.subscription"},
		{"invoice.paid", "lines.data.0.subscription_item", "lines.data.0.parent.subscription_item_details.subscription_item"},
		{"invoice.paid", "lines.data.0.price.id", "lines.data.0.pricing.price_details.price"},
		{"invoice.paid", "payment_intent", ""},
		{"charge.succeeded", "invoice", ""},
	}
	for _, shape := range []sim.Shape{sim.Basil, sim.BeforeBasil} {
		a := newAccount(sim.Format{Shape: shape, FullSize: true})
		sim.Must(a.Subscribe(sim.Order{Price: "price_pro"}))
		for _, fact := range facts {
			object := lastPayload(t, a, fact.event).Get("data.object")
			equal(t, fact.old, object.Get(fact.old).Exists(), shape == sim.BeforeBasil)
			equal(t, fact.basil, object.Get(fact.basil).Exists(), shape == sim.Basil && fact.basil != "")
		}
		equal(t, "invoice_payment.paid is sent", strings.Contains(story(a), "invoice_payment.paid"), shape == sim.Basil)
	}
}

func busyAccount(format sim.Format) *sim.Account {
	a := newAccount(format)
	c := sim.Must(a.PayCheckout(sim.Must(a.OpenCheckout(sim.CheckoutParams{Order: sim.Order{Price: "price_basic"}})).ID))
	sim.Must(a.SetCustomerMetadata(c.Customer, sim.Metadata{"user_id": "user_1"}))
	sim.Must(a.ChangePlan(c.Subscription, sim.Change{Price: "price_pro"}))
	sim.Must(a.Refund(a.Invoice(c.Invoice).Charge, 1))
	sim.Must(a.CloseDispute(sim.Must(a.OpenDispute(a.Invoice(c.Invoice).Charge)).ID, sim.DisputeWon))
	return a
}

func TestPayloadsAreValidAndRepeatable(t *testing.T) {
	for _, format := range []sim.Format{{}, {FullSize: true}, {Shape: sim.BeforeBasil}, {Shape: sim.BeforeBasil, FullSize: true}, {Thin: true}} {
		events, again := busyAccount(format).Events(), busyAccount(format).Events()
		for i, e := range events {
			if !jsontext.Value(e.Payload()).IsValid() {
				t.Errorf("%+v: invalid JSON or a repeated name in %s", format, e.Payload())
			}
			equal(t, "the same seed's payload", string(again[i].Payload()), string(e.Payload()))
		}
		if slices.IsSortedFunc(events, func(a, b sim.Event) int { return strings.Compare(a.ID, b.ID) }) {
			t.Error("event ids sort by time")
		}
	}
}

func TestFormats(t *testing.T) {
	a := newAccount(sim.Format{FullSize: true})
	sim.Must(a.Subscribe(sim.Order{Price: "price_pro"}))
	for _, eventType := range []string{"customer.subscription.created", "invoice.paid"} {
		if size := len(lastPayload(t, a, eventType).Raw); size < 4000 || size > 5000 {
			t.Errorf("a full-size %s has %d bytes", eventType, size)
		}
	}

	a.SetFormat(sim.Format{Thin: true})
	s := sim.Must(a.Subscribe(sim.Order{Price: "price_pro"}))
	equal(t, "thin event", lastPayload(t, a, "customer.subscription.created").Get("[object,type,created,related_object.url,data]").Raw,
		`["v2.core.event","v1.customer.subscription.created","2026-04-01T00:00:00.000Z","/v1/subscriptions/`+s.ID+`"]`)

	a.SetFormat(sim.Format{CutLists: true})
	sim.Must(a.Renew(s.ID))
	equal(t, "cut lines", lastPayload(t, a, "invoice.paid").Get("data.object.lines.[data,has_more]").Raw, `[[],true]`)
}

func BenchmarkFullSizePayload(b *testing.B) {
	a := newAccount(sim.Format{FullSize: true})
	sim.Must(a.CancelAtPeriodEnd(subscribed(a, sim.Order{Price: "price_pro"}).ID))
	event := a.Events()[0]
	for b.Loop() {
		b.SetBytes(int64(len(event.Payload())))
	}
}
