package stripesim

import (
	"cmp"
	"net/http"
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

// PaymentBehavior says what becomes of a change whose invoice is declined.
type PaymentBehavior int

const (
	AllowIncomplete     PaymentBehavior = iota // The change applies all the same, and the subscription is past due.
	PendingIfIncomplete                        // The items stay, and the change waits in pending_update.
	ErrorIfIncomplete                          // The call fails, and nothing changes.
)

const pendingUpdateLife = 23 * time.Hour

// Change is a new price or quantity for an item of a subscription. What is left zero stays as it is.
type Change struct {
	Item      string // An item's id. The first item if empty.
	Price     string
	Quantity  int64
	Replace   bool // Delete the item and add one with a new id, instead of editing it.
	Proration Proration
	Behavior  PaymentBehavior
	Declined  bool // The invoice for the change, if it asks for money, fails.
	Debited   bool // That invoice stays open while a bank debit is on its way. Pay it or fail it later.
}

// PendingUpdate is a change that waits for its invoice. Paying that applies it, and voiding it discards it.
// Stripe voids it at ExpiresAt: see [Account.VoidInvoice].
type PendingUpdate struct {
	Invoice   string
	Items     []Item
	Anchor    time.Time
	ExpiresAt time.Time
}

// ChangePlan upgrades, downgrades or changes seats. A price with another interval, such as yearly to monthly,
// begins a new period now for every item and is invoiced at once; unused time becomes the customer's credit.
func (a *Account) ChangePlan(id string, change Change) (Subscription, error) {
	return step(a, &a.subscriptions, id, func(s *Subscription) error { return a.changeItem(s, change) })
}

// AddItem adds the change's price as a further item. It joins the billing cycle, whatever its interval.
func (a *Account) AddItem(id string, change Change) (Subscription, error) {
	return step(a, &a.subscriptions, id, func(s *Subscription) error {
		price, err := a.priceOnSale("items[0][price]", change.Price)
		if err != nil {
			return err
		}
		item := Item{ID: a.newID("si"), Price: price, Quantity: cmp.Or(change.Quantity, 1), Created: a.now()}
		return a.updateItems(s, append(slices.Clone(s.Items), item), change)
	})
}

// RemoveItem removes the change's item.
func (a *Account) RemoveItem(id string, change Change) (Subscription, error) {
	return step(a, &a.subscriptions, id, func(s *Subscription) error {
		i, err := s.indexOf(change.Item)
		if err != nil {
			return err
		}
		return a.updateItems(s, slices.Delete(slices.Clone(s.Items), i, i+1), change)
	})
}

func (a *Account) changeItem(s *Subscription, change Change) error {
	i, err := s.indexOf(change.Item)
	if err != nil {
		return err
	}
	items := slices.Clone(s.Items)
	if items[i].Price, err = a.priceOnSale("items[0][price]", cmp.Or(change.Price, items[i].Price.ID)); err != nil {
		return err
	}
	items[i].Quantity = cmp.Or(change.Quantity, items[i].Quantity)
	if change.Replace {
		items[i].ID, items[i].Created = a.newID("si"), a.now()
	}
	return a.updateItems(s, items, change)
}

func (s Subscription) indexOf(item string) (int, error) {
	i := slices.IndexFunc(s.Items, func(other Item) bool { return item == "" || other.ID == item })
	if i < 0 {
		return 0, badReference("items[0][id]", "subscription item", item)
	}
	return i, nil
}

// updateItems gives a subscription a new list of items, billed as the change says.
func (a *Account) updateItems(s *Subscription, items []Item, change Change) error {
	if err := s.checkItems(items); err != nil || slices.EqualFunc(items, s.Items, Item.sameTerms) {
		return err
	}
	q := a.quote(*s, items, change.Proration)
	declined := change.Declined && q.dueNow && total(s.Prorations)+total(q.lines) > a.customers.get(s.Customer).Credit
	if declined && change.Behavior == ErrorIfIncomplete {
		return refuse("Your card was declined.").withType("card_error").withCode("card_declined").withStatus(http.StatusPaymentRequired)
	}
	a.discardPendingUpdate(s)

	before := *s
	if declined && change.Behavior == PendingIfIncomplete {
		// Earlier prorations keep waiting, or they would be lost with an invoice that is voided.
		s.Prorations = nil
		invoice := a.draft(s, "subscription_update", q.lines)
		s.Prorations = before.Prorations
		expires := a.now().Add(pendingUpdateLife)
		for _, item := range slices.Concat(s.Items, q.items) {
			expires = clamp(expires, a.now(), item.PeriodEnd)
		}
		s.PendingUpdate = PendingUpdate{Invoice: invoice.ID, Items: q.items, Anchor: q.anchor, ExpiresAt: expires}
		a.emitUpdate(before, s)
		a.fail(invoice)
		return nil
	}
	s.Anchor = q.anchor
	s.setItems(q.items)
	if !q.dueNow {
		s.Prorations = slices.Concat(s.Prorations, q.lines)
		a.emitUpdate(before, s)
		return nil
	}
	invoice := a.draft(s, "subscription_update", q.lines)
	a.emitUpdate(before, s)
	switch a.finalize(invoice); {
	case declined:
		a.fail(invoice)
	case change.Debited && invoice.AmountDue > 0:
		a.attempt(invoice, ChargePending)
	default:
		a.pay(invoice)
	}
	return nil
}

func (s Subscription) checkItems(items []Item) error {
	switch {
	case !slices.Contains(renewing, s.Status):
		return refuse("The subscription %s is %s, so its items cannot be changed.", s.ID, s.Status)
	case len(items) == 0:
		return refuse("A subscription must have at least one item.").about("items")
	}
	for i, item := range items {
		if item.Price.Interval == OneTime {
			return refuse("The price %s is not recurring.", item.Price.ID).about("items")
		}
		if slices.ContainsFunc(items[:i], func(other Item) bool { return other.Price.ID == item.Price.ID }) {
			return refuse("The price %s is already on this subscription.", item.Price.ID).about("items")
		}
	}
	return nil
}

func (a *Account) applyPendingUpdate(s *Subscription) {
	before, update := *s, s.PendingUpdate
	s.Anchor, s.PendingUpdate = update.Anchor, PendingUpdate{}
	s.setItems(update.Items)
	a.emitUpdate(before, s)
	a.emit("customer.subscription.pending_update_applied", *s)
}

// discardPendingUpdate voids the invoice of a waiting change, as a newer change, a renewal or a cancellation does.
func (a *Account) discardPendingUpdate(s *Subscription) {
	if invoice := a.invoices.get(s.PendingUpdate.Invoice); invoice != nil {
		a.writeOff(invoice, InvoiceVoid)
	}
}
