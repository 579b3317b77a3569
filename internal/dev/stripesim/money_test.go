package stripesim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v76"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

// billed describes the lines of a subscription's latest invoice.
func billed(a *sim.Account, s sim.Subscription) string {
	var lines []string
	for _, line := range a.Invoice(s.LatestInvoice).Lines {
		lines = append(lines, fmt.Sprintf("%s %d to %s", line.Item.Price.LookupKey, line.Amount, line.End.Format(time.DateOnly)))
	}
	return strings.Join(lines, ", ")
}

func TestItemsWithMixedIntervalsRenewApart(t *testing.T) {
	a := newAccount(sim.Format{})
	s := sim.Must(a.Subscribe(sim.Order{Price: "price_year"}))
	a.Advance(15 * day)
	s = sim.Must(a.AddItem(s.ID, sim.Change{Price: "price_basic", Quantity: 2}))
	equal(t, "added", billed(a, s), "basic 1000 to 2026-05-01")
	equal(t, "the items' periods", lastPayload(t, a, "customer.subscription.updated").Get("data.object.items.data.#.current_period_end").Raw,
		fmt.Sprintf("[%d,%d]", april.AddDate(1, 0, 0).Unix(), april.AddDate(0, 1, 0).Unix()))

	a.SetFormat(sim.Format{Shape: sim.BeforeBasil})
	equal(t, "a month later", billed(a, sim.Must(a.Renew(s.ID))), "basic 2000 to 2026-06-01")
	equal(t, "the period before basil", lastPayload(t, a, "customer.subscription.updated").Get("data.object.current_period_end").Int(), april.AddDate(0, 2, 0).Unix())
	for range 11 {
		s = sim.Must(a.Renew(s.ID))
	}
	equal(t, "a year later", billed(a, s), "pro_yearly 36500 to 2028-04-01, basic 2000 to 2027-05-01")

	renewal, addOn := s.LatestInvoice, s.Items[1].ID
	a.SetTime(s.PeriodStart.Add(15 * day))
	s = sim.Must(a.RemoveItem(s.ID, sim.Change{Item: addOn}))
	equal(t, "removed", billed(a, s), "basic -1000 to 2027-05-01")
	equal(t, "what the credit is for", lastPayload(t, a, "invoice.paid").Get("data.object.lines.data.0.[subscription_item,proration_details.credited_items.invoice]").Raw,
		fmt.Sprintf("[%q,%q]", addOn, renewal))
	equal(t, "the period that is left", s.PeriodEnd, april.AddDate(2, 0, 0))
	if _, err := a.RemoveItem(s.ID, sim.Change{}); err == nil {
		t.Error("the last item was removed")
	}
}

func TestDeclinedUpgrades(t *testing.T) {
	a := newAccount(sim.Format{})
	upgrade := func(behavior sim.PaymentBehavior) (sim.Subscription, error) {
		return a.ChangePlan(subscribed(a, sim.Order{Price: "price_basic"}).ID, sim.Change{Price: "price_pro", Behavior: behavior, Declined: true})
	}
	price := func(s sim.Subscription) string { return a.Subscription(s.ID).Items[0].Price.ID }

	s := sim.Must(upgrade(sim.AllowIncomplete))
	equal(t, "by default", story(a), "updated:active charge.failed invoice.payment_failed updated:past_due")
	sim.Must(a.MarkUncollectible(s.LatestInvoice))
	equal(t, "written off", story(a), "invoice.marked_uncollectible updated:active")
	equal(t, "price after the write-off", price(s), "price_pro")

	s = sim.Must(upgrade(sim.PendingIfIncomplete))
	equal(t, "pending", lastPayload(t, a, "customer.subscription.updated").
		Get("data.object.[items.data.0.price.id,pending_update.subscription_items.0.price.id,pending_update.expires_at]").Raw,
		fmt.Sprintf(`["price_basic","price_pro",%d]`, april.Add(23*time.Hour).Unix()))
	equal(t, "pending", story(a), "updated:active charge.failed invoice.payment_failed")
	sim.Must(a.VoidInvoice(s.LatestInvoice))
	equal(t, "expired", story(a), "invoice.voided updated:active pending_update_expired:active")
	equal(t, "price after expiry", price(s), "price_basic")

	s = sim.Must(upgrade(sim.PendingIfIncomplete))
	sim.Must(a.PayInvoice(s.LatestInvoice))
	equal(t, "applied", lastPayload(t, a, "customer.subscription.pending_update_applied").Get("data.object.[items.data.0.price.id,pending_update]").Raw, `["price_pro",null]`)

	s, err := upgrade(sim.ErrorIfIncomplete)
	equal(t, "refused", err != nil, true)
	equal(t, "after the refusal", story(a)+price(s), "price_basic")
}

func TestTheNewestInvoiceThatIsNotVoidDecidesTheStatus(t *testing.T) {
	a := newAccount(sim.Format{})
	s := subscribed(a, sim.Order{Price: "price_pro"})
	older, newer := sim.Must(a.FailRenewal(s.ID)).LatestInvoice, sim.Must(a.FailRenewal(s.ID)).LatestInvoice
	sim.Must(a.VoidInvoice(newer))
	equal(t, "with the older one open", a.Subscription(s.ID).Status, sim.PastDue)
	sim.Must(a.PayInvoice(older))
	equal(t, "with the older one paid", a.Subscription(s.ID).Status, sim.Active)
}

func TestDunningWithAutomations(t *testing.T) {
	a := newAccount(sim.Format{})
	a.SetDunning(sim.Dunning{Retries: []time.Duration{day}, Then: sim.Canceled, Automations: true})
	s := sim.Must(a.FailRenewal(subscribed(a, sim.Order{Price: "price_pro"}).ID))
	equal(t, "the failure", lastPayload(t, a, "invoice.payment_failed").Get("data.object.[billing_reason,next_payment_attempt]").Raw, `["subscription_cycle",null]`)
	equal(t, "the update", lastPayload(t, a, "invoice.updated").Get("data.object.next_payment_attempt").Int(), april.Add(day).Unix())

	reason := func(sim.Subscription) string {
		return lastPayload(t, a, "customer.subscription.deleted").Get("data.object.cancellation_details.reason").Str
	}
	equal(t, "after the last retry", reason(sim.Must(a.Retry(s.ID, false))), "payment_failed")
	equal(t, "on request", reason(sim.Must(a.Cancel(subscribed(a, sim.Order{Price: "price_pro"}).ID))), "cancellation_requested")
}

func TestRefundsThatDoNotGoThrough(t *testing.T) {
	a := newAccount(sim.Format{})
	charge := a.Invoice(subscribed(a, sim.Order{Price: "price_pro"}).LatestInvoice).Charge
	refund := sim.Must(a.StartRefund(charge, 0))
	equal(t, "refunded while pending", a.Charge(charge).AmountRefunded, 3000)
	sim.Must(a.CancelRefund(refund.ID))
	equal(t, "canceled", lastPayload(t, a, "refund.updated").Get("data.[object.status,previous_attributes.status]").Raw, `["canceled","pending"]`)
	equal(t, "canceled", story(a), "refund.created charge.refunded refund.updated charge.refund.updated")

	refund = sim.Must(a.CompleteRefund(sim.Must(a.StartRefund(charge, 1000)).ID))
	if _, err := a.CancelRefund(refund.ID); err == nil {
		t.Error("a refund was canceled after it had succeeded")
	}
	sim.Must(a.FailRefund(refund.ID))
	equal(t, "failed", lastPayload(t, a, "refund.failed").Get("data.object.[status,amount]").Raw, `["failed",1000]`)
	equal(t, "refunded in the end", a.Charge(charge).AmountRefunded, 0)

	sim.Must(a.DisputeAmount(charge, 500))
	equal(t, "a partial dispute", lastPayload(t, a, "charge.dispute.created").Get("data.object.amount").Int(), 500)
}

func TestOneTimePurchases(t *testing.T) {
	f := serve(t)
	f.AddPrice(sim.Price{ID: "price_life", Amount: 9900, Interval: sim.OneTime})
	f.AddPrice(sim.Price{ID: "price_gift", Interval: sim.OneTime})
	open := func(mode, price string) (*stripe.CheckoutSession, error) {
		return f.api.CheckoutSessions.New(&stripe.CheckoutSessionParams{
			Mode: &mode, SuccessURL: new("https://example.com/done"),
			LineItems: []*stripe.CheckoutSessionLineItemParams{{Price: &price, Quantity: new(int64(1))}},
		})
	}
	equal(t, "a one-time price to subscribe to", refusal(open("subscription", "price_life")), "400 mode")
	equal(t, "a recurring price to pay once", refusal(open("payment", "price_pro")), "400 mode")
	equal(t, "one-time prices", sim.Must(count(f.api.Prices.List(&stripe.PriceListParams{Type: new("one_time")}))), 2)

	id := sim.Must(open("payment", "price_life")).ID
	sim.Must(f.DeclineCheckout(id))
	intent := sim.Must(f.PayCheckout(id)).PaymentIntent
	equal(t, "the event", lastPayload(t, f.Account, "checkout.session.completed").Get("data.object.[mode,payment_status,payment_intent,customer,line_items]").Raw,
		fmt.Sprintf(`["payment","paid",%q,null]`, intent))
	sim.Must(f.api.Refunds.New(&stripe.RefundParams{PaymentIntent: &intent}))
	equal(t, "by card", story(f.Account), "charge.failed charge.succeeded checkout.session.completed refund.created charge.refunded")
	read := sim.Must(f.api.CheckoutSessions.Get(id, &stripe.CheckoutSessionParams{Expand: stripe.StringSlice([]string{"payment_intent.latest_charge", "line_items"})}))
	equal(t, "refunded", read.PaymentIntent.LatestCharge.AmountRefunded, 9900)
	equal(t, "what was bought", read.LineItems.Data[0].Price.Type, "one_time")
	equal(t, "line items", sim.Must(count(f.api.CheckoutSessions.ListLineItems(&stripe.CheckoutSessionListLineItemsParams{Session: &id}))), 1)

	sim.Must(f.SettleDebit(sim.Must(f.DebitCheckout(sim.Must(open("payment", "price_life")).ID)).ID, false))
	equal(t, "by a debit that fails", story(f.Account), "charge.pending checkout.session.completed charge.failed checkout.session.async_payment_failed")
	equal(t, "sessions of a payment", sim.Must(count(f.api.CheckoutSessions.List(&stripe.CheckoutSessionListParams{PaymentIntent: &intent}))), 1)

	sim.Must(f.PayCheckout(sim.Must(open("payment", "price_gift")).ID))
	equal(t, "free", lastPayload(t, f.Account, "checkout.session.completed").Get("data.object.[payment_status,payment_intent]").Raw, `["no_payment_required",null]`)
}
