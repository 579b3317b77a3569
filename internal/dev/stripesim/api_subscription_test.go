package stripesim_test

import (
	"testing"

	"github.com/stripe/stripe-go/v76"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

// These are the refusals that code which changes subscriptions has to find its way round.
func TestTheAPIRefusesChangesAsStripeDoes(t *testing.T) {
	t.Parallel()
	f := serve(t)
	monthly, yearly, extra := f.AddPrice(sim.Price{Amount: 1000}), f.AddPrice(sim.Price{Amount: 9000, Interval: sim.Yearly}), f.AddPrice(sim.Price{Amount: 300})
	subscribe := func(customer sim.Customer) sim.Subscription {
		return sim.Must(f.Subscribe(sim.Order{Price: monthly.ID, Customer: f.AddCustomer(customer).ID}))
	}
	add := func(s sim.Subscription, price sim.Price, behavior string) string {
		return refusal(f.api.Subscriptions.Update(s.ID, &stripe.SubscriptionParams{
			Items: []*stripe.SubscriptionItemsParams{{Price: &price.ID}}, PaymentBehavior: &behavior, ProrationBehavior: new("always_invoice"),
		}))
	}
	scheduled := sim.Must(f.ScheduleChange(subscribe(sim.Customer{}).ID, sim.Change{Price: extra.ID}))
	for name, test := range map[string][2]string{
		"mixed intervals in classic mode": {add(subscribe(sim.Customer{}), yearly, "allow_incomplete"), "400 items"},
		"a pending update for a debit":    {add(subscribe(sim.Customer{PaysByDebit: true}), extra, "pending_if_incomplete"), "400 payment_behavior"},
		"a declined card":                 {add(subscribe(sim.Customer{Declines: true}), extra, "error_if_incomplete"), "402 card_declined"},
		"ending past a schedule":          {refusal(f.api.Subscriptions.Cancel(scheduled.ID, nil)), "400 invalid_request_error"},
	} {
		if test[0] != test[1] {
			t.Errorf("%s: got %s, want %s", name, test[0], test[1])
		}
	}

	sim.Must(f.ChangePlan(scheduled.ID, sim.Change{Quantity: 5}))
	if item := sim.Must(f.Renew(scheduled.ID)).Items[0]; item.Price.ID != extra.ID || item.Quantity != 1 {
		t.Errorf("the next phase left %d of %s, and should overwrite a direct change", item.Quantity, item.Price.ID)
	}
}
