package stripesim

import (
	"cmp"
	"maps"
	"time"
)

// Order says what to subscribe to. Only Price is required.
type Order struct {
	ID           string // Of the subscription; generated if empty.
	Customer     string // A new one is made if empty.
	Price        string
	Quantity     int64            // 1 if zero.
	AddOns       []string         // Prices of further items, of any interval.
	Quantities   map[string]int64 // Of add-ons, by price; 1 if left out.
	Flexible     bool             // The billing mode. In classic mode the API refuses to mix intervals.
	TrialDays    int
	Anchor       time.Time // The first renewal, at most an interval away. The time until then is prorated.
	FreeToAnchor bool      // That time is not billed, so there is no first invoice.
	DaysUntilDue int       // If set, invoices are sent by email, and Stripe charges nothing by itself.
	NoCard       bool      // The trial ends in status paused.
	TestClock    bool      // Lists leave the subscription out, unless they name its customer.
	Metadata     Metadata

	Coupon        string
	PromotionCode string    // Its id.
	TaxRates      []TaxRate // For the items that have none of their own.
	Currency      string    // One of the prices' Currencies. Dollars if empty.
	Presentment   Presentment

	ItemTaxRates map[string][]TaxRate // By price.
}

// Presentment is the currency in which Adaptive Pricing has a buyer pay. The merchant's amounts stay as they are.
type Presentment struct {
	Currency string
	Rate     float64 // Its smallest units for one cent.
}

// Subscribe starts a subscription as the API does: it is born active or trialing, its first invoice paid or, if emailed, sent.
func (a *Account) Subscribe(order Order) (Subscription, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s, err := a.start(order, Active)
	if err != nil {
		return Subscription{}, err
	}
	if invoice := a.invoices.get(s.LatestInvoice); invoice != nil {
		a.settle(invoice, ChargeSucceeded)
	}
	return *s, nil
}

// start creates a subscription and its first invoice, if it has one, which is left for the caller to collect.
func (a *Account) start(order Order, status Status) (*Subscription, error) {
	s, lines, err := a.prepare(order)
	switch {
	case err != nil:
		return nil, err
	case s.Items[0].Price.Interval == OneTime:
		return nil, refuse("A subscription needs a recurring price.").about("items[0][price]")
	case a.subscriptions.get(s.ID) != nil:
		return nil, refuse("The subscription %s already exists.", s.ID).withCode("resource_already_exists")
	}
	if s.Customer == "" {
		s.Customer = a.addCustomer(Customer{}).ID
	}
	customer, err := a.existingCustomer(s.Customer)
	if err != nil {
		return nil, err
	}
	s.Status = cmp.Or(s.Status, when(len(lines) > 0, status), Active)
	s.Clock = customer.Clock
	s.TestClock = s.TestClock || s.Clock != ""
	a.subscriptions.add(s.ID, s)
	customer.Subscriptions = append(customer.Subscriptions, s.ID)
	if len(lines) > 0 {
		a.draft(s, "subscription_create", lines)
	}
	a.emit("customer.subscription.created", *s)
	return s, nil
}

// prepare works out the subscription that an order would start now, and its first lines. It stores nothing.
func (a *Account) prepare(order Order) (*Subscription, []Line, error) {
	items, err := a.itemsOf(order)
	if err != nil {
		return nil, nil, err
	}
	discount, err := a.redeem(order.Coupon, order.PromotionCode)
	if err != nil {
		return nil, nil, err
	}
	now := a.now()
	s := &Subscription{
		ID: cmp.Or(order.ID, a.newID("sub")), Customer: order.Customer, Items: items, Metadata: maps.Clone(order.Metadata), Created: now,
		Flexible: order.Flexible, NoCard: order.NoCard, TestClock: order.TestClock, DaysUntilDue: order.DaysUntilDue,
		Discount: discount, TaxRates: order.TaxRates, Currency: order.Currency, Presentment: order.Presentment,
	}
	s.restartPeriods(now)
	var lines []Line
	switch {
	case order.Anchor.IsZero() && order.TrialDays > 0:
		s.Status = Trialing
		s.TrialEnd = now.AddDate(0, 0, order.TrialDays)
		s.runUntil(s.TrialEnd)
		return s, a.periodLines(s, s.Items), nil
	case order.Anchor.IsZero():
		lines = a.periodLines(s, s.Items)
	case order.TrialDays > 0 || !order.Anchor.After(now) || order.Anchor.After(s.PeriodEnd):
		return nil, nil, refuse("The anchor must lie within the first interval, and is not simulated beside a trial.").about("billing_cycle_anchor")
	default:
		s.runUntil(order.Anchor.UTC().Truncate(time.Second))
		for _, item := range s.Items {
			if !order.FreeToAnchor && !item.Price.metered() {
				lines = append(lines, a.debit(*s, item, now))
			}
		}
	}
	// Classic mode shows a meter on the first invoice, with nothing used.
	for _, item := range s.Items {
		if item.Price.metered() && !s.Flexible && !order.FreeToAnchor {
			lines = append(lines, a.freeLine(item, now))
		}
	}
	return s, lines, nil
}

// runUntil makes a first period that ends at the anchor.
func (s *Subscription) runUntil(anchor time.Time) {
	s.Anchor = anchor
	for i := range s.Items {
		s.Items[i].PeriodEnd = anchor
	}
	s.setItems(s.Items)
}

func (a *Account) itemsOf(order Order) ([]Item, error) {
	var items []Item
	for i, id := range append([]string{order.Price}, order.AddOns...) {
		price, err := a.priceOnSale("line_items[0][price]", id)
		if err != nil {
			return nil, err
		}
		if i > 0 && (price.Interval == OneTime) != (items[0].Price.Interval == OneTime) {
			return nil, refuse("One-time and recurring prices in one order are not simulated.").about("line_items")
		}
		if err := price.checkCurrency(order.Currency); err != nil {
			return nil, err
		}
		quantity := cmp.Or(when(i == 0, order.Quantity), order.Quantities[id], 1)
		items = append(items, Item{
			ID: a.newID("si"), Price: price, Quantity: when(!price.metered(), quantity), Created: a.now(),
			Currency: order.Currency, TaxRates: order.ItemTaxRates[id],
		})
	}
	return items, nil
}
