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
	Declined  bool      // The invoice for the change, if it asks for money, fails.
	Debited   bool      // That invoice stays open while a bank debit is on its way. Pay it or fail it later.
	Restart   bool      // Every item begins a new period now, which is invoiced at once. It ends a trial.
	At        time.Time // The proration_date; now if zero.
}

// PendingUpdate is a change that waits for its invoice. Paying that applies it, and voiding it discards it.
// Stripe voids it at ExpiresAt: see [Account.VoidInvoice].
type PendingUpdate struct {
	Invoice   string
	Items     []Item
	Anchor    time.Time
	ExpiresAt time.Time
}

// ChangePlan upgrades, downgrades or changes seats. In classic mode a price with another interval, such as yearly to monthly,
// begins a new period now for every item and is invoiced at once. In flexible mode the anchor stays, and the change is prorated.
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
	items, err := a.itemsAfter(*s, change)
	if err != nil {
		return err
	}
	return a.updateItems(s, items, change)
}

func (a *Account) itemsAfter(s Subscription, change Change) ([]Item, error) {
	i, err := s.indexOf(change.Item)
	if err != nil {
		return nil, err
	}
	items := slices.Clone(s.Items)
	if change.Price != "" && change.Price != items[i].Price.ID {
		items[i].Price, err = a.priceOnSale("items[0][price]", change.Price)
	}
	items[i].Quantity = cmp.Or(change.Quantity, items[i].Quantity)
	if change.Replace {
		items[i].ID = a.newID("si")
		items[i].Created = a.now()
	}
	return items, err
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
	if err := s.checkItems(items); err != nil {
		return err
	}
	return a.tryBill(s, items, change, func(*Subscription) {})
}

// tryBill is like bill, but changes nothing if the caller wants an error for a card that is declined.
func (a *Account) tryBill(s *Subscription, items []Item, change Change, edit func(*Subscription)) error {
	if change.Behavior == ErrorIfIncomplete && s.changedBy(items, change) {
		next := *s
		edit(&next)
		if a.declines(next, a.quote(next, items, change), change) {
			return errDeclined()
		}
	}
	a.bill(s, items, change, edit)
	return nil
}

func (s Subscription) changedBy(items []Item, change Change) bool {
	return change.Restart || !slices.EqualFunc(s.place(items, s.PeriodStart), s.Items, Item.sameTerms)
}

// declines reports whether a change asks a card for money that it will not give.
func (a *Account) declines(s Subscription, q quote, change Change) bool {
	charged := q.dueNow && s.DaysUntilDue == 0
	return charged && change.Declined && s.sweptBy(change).compose(q.lines, a.now()).Total > a.customers.get(s.Customer).Credit
}

// bill gives a subscription new items, and whatever else edit sets, which applies first.
func (a *Account) bill(s *Subscription, items []Item, change Change, edit func(*Subscription)) {
	changed := s.changedBy(items, change)
	keepsWaiting := len(items) < len(s.Items) && a.has(UpdatesKeepWaiting)
	if changed && !keepsWaiting {
		a.discardPendingUpdate(s)
	}
	before := *s
	edit(s)
	q := quote{items: s.place(items, a.now()), anchor: s.Anchor}
	if changed {
		q = a.quote(*s, items, change)
	}
	if !q.dueNow {
		s.adopt(q.items, q.anchor)
		s.Prorations = slices.Concat(s.Prorations, q.lines)
		a.emitUpdate(before, s)
		return
	}
	declined := a.declines(*s, q, change)
	waiting := when(change.leavesProrations(*s), s.Prorations)
	*s = s.sweptBy(change)
	invoice := a.draft(s, "subscription_update", q.lines)
	s.Prorations = waiting
	debited := change.Debited && invoice.Total > a.customers.get(s.Customer).Credit
	unpaid := declined || debited && a.has(DebitsWait)
	if unpaid && change.Behavior == PendingIfIncomplete {
		a.holdUpdate(s, q, invoice)
	} else {
		s.adopt(q.items, q.anchor)
	}
	a.emitUpdate(before, s)
	a.settle(invoice, change.outcome())
	if debited && a.has(DebitsArePastDue) {
		a.setStatus(s, PastDue)
	}
}

// leavesProrations reports whether earlier prorations keep waiting, instead of joining the change's invoice.
// They would be lost with the invoice of a pending update that expires.
func (c Change) leavesProrations(s Subscription) bool {
	return c.Behavior == PendingIfIncomplete && (s.Flexible || c.Declined)
}

// sweptBy returns the subscription with only those waiting prorations that join the change's invoice.
func (s Subscription) sweptBy(change Change) Subscription {
	s.Prorations = when(!change.leavesProrations(s), s.Prorations)
	return s
}

func (c Change) outcome() ChargeStatus {
	switch {
	case c.Declined:
		return ChargeFailed
	case c.Debited:
		return ChargePending
	}
	return ChargeSucceeded
}

// adopt takes on a change's items. A new anchor ends a trial.
func (s *Subscription) adopt(items []Item, anchor time.Time) {
	if s.Status == Trialing && !anchor.Equal(s.Anchor) {
		s.Status = Active
		s.TrialEnd = anchor
	}
	s.Anchor = anchor
	s.setItems(items)
}

// holdUpdate has a change wait for its invoice. Usage on that invoice counts as billed, so it is lost if the change expires.
func (a *Account) holdUpdate(s *Subscription, q quote, invoice *Invoice) {
	expires := a.now().Add(pendingUpdateLife)
	for _, item := range slices.Concat(s.Items, q.items) {
		expires = clamp(expires, a.now(), item.PeriodEnd)
	}
	invoice.Pending = true
	s.PendingUpdate = PendingUpdate{Invoice: invoice.ID, Items: q.items, Anchor: q.anchor, ExpiresAt: expires}
	s.Items = slices.Clone(s.Items)
	for _, line := range q.lines {
		if i, err := s.indexOf(line.Item.ID); err == nil && line.Item.Price.metered() {
			s.Items[i].UsageFrom = line.End
		}
	}
}

func (s Subscription) checkItems(items []Item) error {
	switch {
	case !slices.Contains(renewing, s.Status):
		return refuse("The subscription %s is %s, so its items cannot be changed.", s.ID, s.Status)
	case len(items) == 0:
		return refuse("A subscription must have at least one item.").about("items")
	}
	for i, item := range items {
		if err := item.Price.checkCurrency(s.Currency); err != nil {
			return err
		}
		if old, err := s.indexOf(item.ID); err == nil && s.Items[old].Price.metered() != item.Price.metered() {
			return refuse("An item cannot change between a metered and a licensed price.").about("items")
		}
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
	before := *s
	s.adopt(s.PendingUpdate.Items, s.PendingUpdate.Anchor)
	s.PendingUpdate = PendingUpdate{}
	if s.Status == Paused {
		a.unpause(before, s)
	} else {
		a.emitUpdate(before, s)
	}
	a.emit("customer.subscription.pending_update_applied", *s)
}

// discardPendingUpdate voids the invoice of a waiting change, as a newer change, a renewal or a cancellation does.
func (a *Account) discardPendingUpdate(s *Subscription) {
	if invoice := a.invoices.get(s.PendingUpdate.Invoice); invoice != nil {
		a.writeOff(invoice, InvoiceVoid)
	}
}
