package stripesim

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"
	"time"
)

// state is all that an account keeps from one run to the next. Only exported fields are saved, so the objects have no others.
type state struct {
	Ahead          time.Duration
	Prices         []*Price
	Customers      []*Customer
	Subscriptions  []*Subscription
	Invoices       []*Invoice
	Payments       []*Payment
	Charges        []*Charge
	Refunds        []*Refund
	Disputes       []*Dispute
	Checkouts      []*Checkout
	PortalSessions []*PortalSession
	Events         []*Event
	Products       []*Product
	Schedules      []*Schedule
	Clocks         []*TestClock
	Coupons        []*Coupon
	PromotionCodes []*PromotionCode
	TaxRates       []*TaxRate
	Meters         []*Meter
	MeterEvents    []*MeterEvent
	CreditNotes    []*CreditNote
}

// The names are stored with each event's object, so they must not change.
func init() {
	for name, object := range map[string]Object{
		"subscription": Subscription{}, "invoice": Invoice{}, "checkout": Checkout{}, "customer": Customer{}, "charge": Charge{},
		"payment": Payment{}, "invoice_payment": InvoicePayment{}, "refund": Refund{}, "dispute": Dispute{}, "schedule": Schedule{},
		"credit_note": CreditNote{},
	} {
		gob.RegisterName(name, object)
	}
}

// Save returns the account's objects and its clock, for [Account.Load].
func (a *Account) Save() ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var saved bytes.Buffer
	err := gob.NewEncoder(&saved).Encode(state{
		Ahead: a.offset, Prices: a.prices.rows, Customers: a.customers.rows, Subscriptions: a.subscriptions.rows,
		Invoices: a.invoices.rows, Payments: a.payments.rows, Charges: a.charges.rows, Refunds: a.refunds.rows, Disputes: a.disputes.rows,
		Checkouts: a.checkouts.rows, PortalSessions: a.portalSessions.rows, Events: a.events.rows,
		Coupons: a.coupons.rows, PromotionCodes: a.promotionCodes.rows, TaxRates: a.taxRates.rows, Meters: a.meters.rows,
		MeterEvents: a.usage.events.rows, CreditNotes: a.creditNotes.rows, Products: a.products.rows, Schedules: a.schedules.rows, Clocks: a.clocks.rows,
	})
	return saved.Bytes(), err
}

// Load replaces the account's objects and its clock with saved ones. Given nothing, it empties the account.
func (a *Account) Load(saved []byte) error {
	var s state
	if len(saved) > 0 {
		if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(&s); err != nil {
			return fmt.Errorf("read the simulated Stripe's saved state: %w", err)
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.offset = s.Ahead
	a.prices = tableOf(s.Prices, func(p *Price) string { return p.ID })
	a.customers = tableOf(s.Customers, func(c *Customer) string { return c.ID })
	a.subscriptions = tableOf(s.Subscriptions, func(s *Subscription) string { return s.ID })
	a.invoices = tableOf(s.Invoices, func(i *Invoice) string { return i.ID })
	a.payments = tableOf(s.Payments, func(p *Payment) string { return p.ID })
	a.charges = tableOf(s.Charges, func(c *Charge) string { return c.ID })
	a.refunds = tableOf(s.Refunds, func(r *Refund) string { return r.ID })
	a.disputes = tableOf(s.Disputes, func(d *Dispute) string { return d.ID })
	a.checkouts = tableOf(s.Checkouts, func(c *Checkout) string { return c.ID })
	a.portalSessions = tableOf(s.PortalSessions, func(p *PortalSession) string { return p.ID })
	a.events = tableOf(s.Events, eventID)
	a.coupons = tableOf(s.Coupons, func(c *Coupon) string { return c.ID })
	a.promotionCodes = tableOf(s.PromotionCodes, func(p *PromotionCode) string { return p.ID })
	a.taxRates = tableOf(s.TaxRates, func(r *TaxRate) string { return r.ID })
	a.meters = tableOf(s.Meters, func(m *Meter) string { return m.ID })
	a.creditNotes = tableOf(s.CreditNotes, func(n *CreditNote) string { return n.ID })
	a.products = tableOf(s.Products, func(p *Product) string { return p.ID })
	a.schedules = tableOf(s.Schedules, func(s *Schedule) string { return s.ID })
	a.clocks = tableOf(s.Clocks, func(c *TestClock) string { return c.ID })
	a.usage = usageLog{}
	for _, e := range s.MeterEvents {
		a.usage.add(e)
	}
	return nil
}

func eventID(e *Event) string { return e.ID }

func tableOf[T any](rows []*T, id func(*T) string) (t table[T]) {
	for _, row := range rows {
		t.add(id(row), row)
	}
	return t
}

// EventsAfter returns the events that follow the one with this id, oldest first. For an unknown id it returns them all.
func (a *Account) EventsAfter(id string) []Event {
	a.mu.Lock()
	defer a.mu.Unlock()
	if at, ok := a.events.index[id]; ok {
		return values(a.events.rows[at+1:])
	}
	return values(a.events.rows)
}

// ForgetEvents drops the events that came more than keep before the one with this id.
func (a *Account) ForgetEvents(id string, keep int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if first := a.events.index[id] - keep; first > 0 {
		a.events = tableOf(slices.Clone(a.events.rows[first:]), eventID)
	}
}

// InUse returns the ids of what can be made through the API, and has not been deleted, archived or ended.
func (a *Account) InUse() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Concat(
		a.clocks.ids(func(*TestClock) bool { return true }),
		a.coupons.ids(func(*Coupon) bool { return true }),
		a.promotionCodes.ids(func(p *PromotionCode) bool { return !p.Inactive }),
		a.customers.ids(func(c *Customer) bool { return !c.Deleted }),
		a.subscriptions.ids(func(s *Subscription) bool { return !s.Ended() }),
		a.checkouts.ids(func(c *Checkout) bool { return c.Status == CheckoutOpen }),
		a.products.ids(func(p *Product) bool { return !p.Archived }),
		a.prices.ids(func(p *Price) bool { return !p.Archived }),
		a.meters.ids(func(m *Meter) bool { return !m.Inactive }),
	)
}

func (t *table[T]) ids(wanted func(*T) bool) (ids []string) {
	for id, i := range t.index {
		if wanted(t.rows[i]) {
			ids = append(ids, id)
		}
	}
	return ids
}
