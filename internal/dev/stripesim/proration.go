package stripesim

import (
	"cmp"
	"slices"
	"time"
)

// Proration says how a change in the middle of a period is billed.
type Proration int

const (
	InvoiceNow   Proration = iota // always_invoice
	InvoiceLater                  // create_prorations: the lines join the next invoice.
	NoProration                   // none
)

// Change is a new price or quantity for a subscription's first item. What is left zero stays as it is.
type Change struct {
	Price     string
	Quantity  int64
	Proration Proration
	Declined  bool // The invoice for the change, if it asks for money, fails.
}

// ChangePlan upgrades, downgrades or changes seats. A price with another interval, such as yearly to monthly,
// begins a new period now and is invoiced at once; unused time becomes the customer's credit.
func (a *Account) ChangePlan(id string, change Change) (Subscription, error) {
	return step(a, &a.subscriptions, id, func(s *Subscription) error { return a.changePlan(s, change) })
}

func (a *Account) changePlan(s *Subscription, change Change) error {
	if !slices.Contains(renewing, s.Status) {
		return refuse("The subscription %s is %s, so its items cannot be changed.", s.ID, s.Status)
	}
	old := s.Items[0]
	price, err := a.priceOnSale("items[0][price]", cmp.Or(change.Price, old.Price.ID))
	if err != nil {
		return err
	}
	item := Item{ID: old.ID, Price: price, Quantity: cmp.Or(change.Quantity, old.Quantity)}
	if item == old {
		return nil
	}

	before := *s
	s.Items = slices.Concat([]Item{item}, s.Items[1:])
	invoice := a.billChange(s, old, change.Proration)
	a.emitUpdate(before, s)
	switch {
	case invoice == nil:
	case change.Declined:
		a.fail(invoice)
	default:
		a.pay(invoice)
	}
	return nil
}

// billChange returns the draft invoice for the replacement of old, or nil if none is due yet.
func (a *Account) billChange(s *Subscription, old Item, proration Proration) *Invoice {
	if s.Status == Trialing {
		return nil
	}
	newPeriod := old.Price.Interval != s.Items[0].Price.Interval
	if proration != NoProration {
		s.prorations = append(s.prorations, a.prorate(s, old, -1))
		if !newPeriod {
			s.prorations = append(s.prorations, a.prorate(s, s.Items[0], +1))
		}
	}
	switch {
	case newPeriod:
		s.beginPeriod(a.now())
		return a.draft(s, "subscription_update", a.periodLines(s))
	case proration == InvoiceNow:
		return a.draft(s, "subscription_update", nil)
	}
	return nil
}

// prorate charges (sign +1) or credits (-1) an item for the rest of the period.
func (a *Account) prorate(s *Subscription, item Item, sign int64) Line {
	whole := s.PeriodEnd.Sub(s.PeriodStart)
	left := min(max(s.PeriodEnd.Sub(a.now()), 0), whole)
	return Line{
		ID: a.newID("il"), Item: item, Proration: true, Start: s.PeriodEnd.Add(-left), End: s.PeriodEnd,
		Amount: sign * item.Price.Amount * item.Quantity * int64(left/time.Second) / int64(whole/time.Second),
	}
}
