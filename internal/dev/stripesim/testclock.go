package stripesim

import "time"

// TestClock is the time of the customers who were created on it. Their objects follow it in requests to the API,
// while their events still carry the account's time, as at Stripe.
type TestClock struct {
	ID     string
	Frozen time.Time
}

func (a *Account) createClock(c *call) (any, error) {
	c.required("frozen_time")
	clock := TestClock{ID: a.newID("clock"), Frozen: c.time("frozen_time")}
	if a.live {
		c.reject(refuse("Test clocks exist only in test mode."))
	}
	if c.err != nil {
		return nil, c.err
	}
	return a.clocks.add(clock.ID, &clock).wire(c.view), nil
}

// advanceClock is done when it answers, where Stripe's says "advancing" for a while.
func (a *Account) advanceClock(c *call, clock *TestClock) error {
	c.required("frozen_time")
	to := c.time("frozen_time")
	if !to.After(clock.Frozen) {
		c.reject(refuse("A test clock can only move forwards.").about("frozen_time"))
	}
	for _, s := range a.subscriptions.rows {
		if s.Clock != clock.ID || s.Ended() {
			continue
		}
		for _, item := range s.Items {
			if to.After(addMonths(clock.Frozen, 2*item.Price.Interval.months())) {
				c.reject(refuse("A test clock can advance by at most two of its subscriptions' shortest intervals.").about("frozen_time"))
			}
		}
	}
	if c.err != nil {
		return c.err
	}
	a.runSubscriptions(clock.ID, to, &a.frozen)
	clock.Frozen = to
	return nil
}

// deleteClock deletes its customers too.
func (a *Account) deleteClock(c *call) (any, error) {
	if a.clocks.get(c.id) == nil {
		return nil, noSuch("test clock", c.id)
	}
	for _, customer := range a.customers.rows {
		if customer.Clock == c.id && !customer.Deleted {
			a.deleteCustomer(customer)
		}
	}
	a.clocks.remove(c.id)
	return wireDeleted{ID: c.id, Object: "test_helpers.test_clock", Deleted: true}, nil
}

// frozenFor returns the time on the test clock that a request concerns, or zero.
func (a *Account) frozenFor(c *call) time.Time {
	ids := []string{c.id}
	for _, param := range []string{"test_clock", "customer", "subscription", "from_subscription", "invoice", "charge", "payment_intent", "payload[stripe_customer_id]"} {
		ids = append(ids, c.form.Get(param))
	}
	for _, id := range ids {
		if customer := a.customers.get(a.ownerOf(id)); customer != nil {
			id = customer.Clock
		}
		if clock := a.clocks.get(id); clock != nil {
			return clock.Frozen
		}
	}
	return time.Time{}
}

// ownerOf returns the id of an object's customer. Any other id it returns as it is.
func (a *Account) ownerOf(id string) string {
	if s := a.subscriptions.get(id); s != nil {
		return s.Customer
	}
	if schedule := a.schedules.get(id); schedule != nil {
		return schedule.Customer
	}
	if invoice := a.invoices.get(id); invoice != nil {
		return invoice.Customer
	}
	if charge := a.charges.get(id); charge != nil {
		return charge.Customer
	}
	if payment := a.payments.get(id); payment != nil {
		return payment.Customer
	}
	return id
}

type wireClock struct {
	ID     string `json:"id"`
	Object string `json:"object"`
	Frozen stamp  `json:"frozen_time"`
	Status string `json:"status"`
}

func (t TestClock) wire(view) any {
	return wireClock{ID: t.ID, Object: "test_helpers.test_clock", Frozen: stampOf(t.Frozen), Status: "ready"}
}
