package stripesim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	prorationsByName = map[string]Proration{"always_invoice": InvoiceNow, "create_prorations": InvoiceLater, "": InvoiceLater, "none": NoProration}
	behaviorsByName  = map[string]PaymentBehavior{"pending_if_incomplete": PendingIfIncomplete, "error_if_incomplete": ErrorIfIncomplete}
)

// oneOf reads a parameter that has a fixed set of values. It is empty if left out.
func (c *call) oneOf(name string, values ...string) string {
	value := c.form.Get(name)
	if c.form.Has(name) && !slices.Contains(values, value) {
		c.reject(refuse("Invalid %s: must be one of %s.", name, strings.Join(values, ", ")).about(name))
	}
	return value
}

func (c *call) proration(name string) Proration {
	return prorationsByName[c.oneOf(name, "always_invoice", "create_prorations", "none")]
}

// ongoing treats a subscription that has ended as missing, though it can still be fetched.
func (a *Account) ongoing(id string) (*Subscription, error) {
	if s := a.subscriptions.get(id); s != nil && !s.Ended() {
		return s, nil
	}
	return nil, noSuch("subscription", id)
}

func (s Subscription) checkUnscheduled() error {
	if s.Schedule.ID != "" {
		return refuse("The subscription %s is managed by the schedule %s, so its cancellation cannot be changed directly.", s.ID, s.Schedule.ID)
	}
	return nil
}

func (a *Account) cancelSubscription(c *call) (any, error) {
	s, err := a.ongoing(c.id)
	if err != nil {
		return nil, err
	}
	if err := s.checkUnscheduled(); err != nil {
		return nil, err
	}
	if c.form.Get("invoice_now") == "true" {
		a.endWithInvoice(s, a.now(), "subscription_update", when(c.form.Get("prorate") == "true", a.unusedTime(*s)), a.charge)
	} else {
		a.end(s, a.now(), CancellationRequested)
	}
	return s.wire(c.view), nil
}

func (a *Account) updateSubscription(c *call) (any, error) {
	s, err := a.ongoing(c.id)
	switch {
	case err != nil:
	case c.form.Has("cancel_at") || c.form.Has("cancel_at_period_end"):
		err = a.updateCancellation(c, s)
	default:
		err = a.updateItemsAsAsked(c, s)
	}
	if err != nil {
		return nil, err
	}
	return s.wire(c.view), nil
}

func (a *Account) updateCancellation(c *call, s *Subscription) error {
	atPeriodEnd := c.oneOf("cancel_at_period_end", "true", "false")
	var at time.Time
	if c.form.Get("cancel_at") != "" {
		at = c.time("cancel_at")
	}
	if len(c.form) > 1 {
		c.reject(refuse("cancel_at and cancel_at_period_end are each simulated only alone.").about("cancel_at"))
	}
	if err := cmp.Or(c.err, s.checkUnscheduled()); err != nil {
		return err
	}
	before := *s
	switch {
	case atPeriodEnd == "true":
		a.scheduleEnd(s, s.PeriodEnd, !s.Flexible)
	case !at.IsZero():
		a.scheduleEnd(s, at, false)
	case (atPeriodEnd == "false") == s.CancelAtPeriodEnd:
		// Each of the two parameters undoes only its own kind of cancellation.
		s.withdrawEnd()
	}
	a.emitUpdate(before, s)
	return nil
}

func (a *Account) updateItemsAsAsked(c *call, s *Subscription) error {
	items, customer := a.readItems(c, "items", *s), a.customers.get(s.Customer)
	change := Change{
		Proration: c.proration("proration_behavior"), Declined: customer.Declines, Debited: customer.PaysByDebit,
		Behavior: behaviorsByName[c.oneOf("payment_behavior", "allow_incomplete", "pending_if_incomplete", "error_if_incomplete")],
	}
	if change.Behavior == PendingIfIncomplete && (change.Debited || len(items) < len(s.Items)) {
		c.reject(refuse("Pending updates support neither bank debits nor deleted items.").about("payment_behavior"))
	}
	if c.err != nil {
		return c.err
	}
	return a.updateItems(s, items, change)
}

// readItems returns the items that a subscription would have after the edits in the array of that name.
func (a *Account) readItems(c *call, name string, s Subscription) []Item {
	items := slices.Clone(s.Items)
	for n := 0; ; n++ {
		param := func(field string) string { return fmt.Sprintf("%s[%d][%s]", name, n, field) }
		id, price := c.form.Get(param("id")), c.form.Get(param("price"))
		if id == "" && price == "" {
			break
		}
		if id == "" {
			id = a.newID("si")
			items = append(items, Item{ID: id, Created: a.now()})
		}
		i := slices.IndexFunc(items, func(item Item) bool { return item.ID == id })
		switch {
		case i < 0:
			c.reject(badReference(param("id"), "subscription item", id))
			continue
		case c.form.Get(param("deleted")) == "true":
			items = slices.Delete(items, i, i+1)
			continue
		case price != "" && price != items[i].Price.ID:
			var err error
			items[i].Price, err = a.priceOnSale(param("price"), price)
			items[i].Quantity = 1
			c.reject(err)
		}
		items[i].Quantity = cmp.Or(c.number(param("quantity"), 1, maxQuantity), items[i].Quantity)
	}
	mixed := slices.ContainsFunc(items, func(item Item) bool { return item.Price.Interval != items[0].Price.Interval })
	if mixed && (!s.Flexible || c.view.shape == BeforeBasil) {
		c.reject(refuse("All prices on a subscription must have the same interval, except in flexible billing mode from basil on.").about(name))
	}
	return items
}

// previewInvoice shows the invoice that a change would make now or, if it would make none, the next renewal's.
func (a *Account) previewInvoice(c *call) (any, error) {
	s, err := a.ongoing(c.required("subscription"))
	if err != nil {
		return nil, cmp.Or(c.err, err)
	}
	items, proration := a.readItems(c, "subscription_details[items]", *s), c.proration("subscription_details[proration_behavior]")
	if c.form.Get("subscription_details[cancel_now]") == "true" {
		items = nil
	} else {
		c.reject(s.checkItems(items))
	}
	if c.err != nil {
		return nil, c.err
	}
	q := a.quote(*s, items, Change{Proration: proration})
	invoice := s.compose(q.lines, a.now())
	if !q.dueNow && items != nil {
		invoice = s.compose(append(q.lines, a.periodLines(&Subscription{Status: Active}, q.items)...), s.PeriodEnd)
	}
	invoice.ID = a.newID("upcoming_in")
	invoice.BillingReason = "upcoming"
	invoice.useCredit(a.customers.get(s.Customer).Credit)
	return invoice.wire(c.view), nil
}
