package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// State is what a subscription's facts give. The tags are its columns' names.
type State struct {
	ID       string `json:"id"`
	User     string `json:"user_id"`
	Customer string `json:"customer_id"`
	Kind     Kind   `json:"kind"`
	// Event is the one whose snapshot won.
	Event  string  `json:"event_id"`
	Grants []Grant `json:"grants"`
	// Deadline is the latest among the grants of its plans or, if it has only add-ons, of those.
	Deadline
	Floor     schema.Time `json:"protected_until"`
	RevokedAt schema.Time `json:"revoked_at"`
	// Live is true while the subscription is paid for or on trial, and not revoked.
	Live bool `json:"live"`
	// Since is the subscription's age, and Renewed the start of its current
	// period. With no snapshot, both come from its payments.
	Since   schema.Time `json:"since"`
	Renewed schema.Time `json:"renewed_at"`

	Terms
	BillingAnchor schema.Time `json:"billing_anchor"`
	Metered       Metered     `json:"metered"`
}

// A Kind says what a subscription sells.
type Kind string

// The kinds.
const (
	// KindPlan has a plan or an unlisted price, and maybe add-ons. Only this kind can be a user's current subscription.
	KindPlan Kind = "plan"
	// KindAddOns has add-ons alone.
	KindAddOns Kind = "add_ons"
	// KindOtherProduct has no listed price, and the plans file says to ignore those.
	KindOtherProduct Kind = "other_product"
)

// A Derivation is a subscription's state and how it came about.
type Derivation struct {
	State
	// Items has a verdict for each item that gives grants, the main one first.
	Items []Verdict
	// Decisive is the one among them that sets the subscription's deadline.
	Decisive Verdict
	// Snapshot is the winning one, if there is any.
	Snapshot *Snapshot
	// Ambiguous is true if only its event id made the snapshot win.
	Ambiguous bool
	// Heard is false while only an operator has mentioned the subscription.
	Heard bool
	// NeedsFrom says which invoices the result rests on. Those with an earlier Horizon cannot change it.
	NeedsFrom schema.Time
	Findings  []Finding
	Revenue   Revenue
}

// Derive returns the state of the subscription with this id.
func Derive(policy *Policy, id string, facts *Subscription, invoices []*Invoice, customer *Customer) Derivation {
	l := newLedger(policy, facts, invoices)
	d := Derivation{
		Snapshot:  l.snapshot,
		Ambiguous: l.ambiguous,
		Heard:     l.snapshot != nil || l.checkout != nil || len(invoices) > 0,
		NeedsFrom: l.needsFrom,
	}
	d.ID = id
	d.Customer = l.customerID()
	d.Kind = KindOtherProduct
	d.Reason = ReasonNone

	all := l.readItems(id)
	main := all[0]
	l.items = l.granting(all)
	if len(l.items) > 0 {
		main = l.items[0]
	}
	d.describe(l, main)

	claims := l.claims(customer)
	if len(claims) > 0 {
		d.User = claims[0].user
	}
	if len(l.items) > 0 {
		l.readLines(all)
		d.judgeItems(l)
		d.Metered = Metered{RestartedAt: l.restartedAt(&d.State), Meters: l.meters(&d, all), Awaited: l.awaitsMeters(&d)}
		d.Revenue = l.revenue(&d.State)
		d.Findings = l.findings(d, claims)
	}
	return d
}

// describe fills in what Stripe says of the subscription and its main item.
func (s *State) describe(l *ledger, main *item) {
	s.Plan = main.holds.Plan
	s.Price = main.Price
	s.Interval = main.Interval
	s.Quantity = main.Quantity
	s.ZeroQuantity = main.ZeroQuantity
	if l.snapshot == nil {
		s.Since, s.Renewed = l.paymentTimes()
		return
	}
	s.Status = l.snapshot.Status
	s.Event = l.snapshot.Event
	s.Since = cmp.Or(l.snapshot.Created, l.snapshot.At)
	s.Renewed = main.PeriodStart
	s.PeriodStart = main.PeriodStart
	s.PeriodEnd = main.PeriodEnd
	s.BillingAnchor = l.snapshot.BillingAnchor
	s.TrialEnd = l.snapshot.TrialEnd
	s.CancelAt = l.cancelAt()
	s.PauseBehavior = l.snapshot.PauseBehavior
}

func (d *Derivation) judgeItems(l *ledger) {
	for _, it := range l.items {
		verdict := l.judge(it)
		d.Items = append(d.Items, verdict)
		for _, ruling := range verdict.Rulings {
			d.Grants = append(d.Grants, ruling.Grant)
		}
	}
	onlyAddOns := d.Items[0].Holds.AddOn
	d.Kind = KindPlan
	if onlyAddOns {
		d.Kind = KindAddOns
	}

	// The subscription's own deadline is that of its plans or, with no plan, of its add-ons.
	deciding := slices.DeleteFunc(slices.Clone(d.Items), func(v Verdict) bool { return v.Holds.AddOn != onlyAddOns })
	d.Decisive = slices.MaxFunc(deciding, func(a, b Verdict) int { return cmp.Compare(a.Last.Until, b.Last.Until) })
	d.Deadline = d.Decisive.Last.Deadline
	d.Floor = l.Protection.Floor()
	if !slices.ContainsFunc(deciding, func(v Verdict) bool { return v.Reversal.At == 0 }) {
		d.RevokedAt = d.Decisive.Reversal.At
	}
	d.Live = d.RevokedAt == 0 && (PaidOrOnTrial(d.Status) || d.Decisive.NewPayment)
}

// paymentTimes returns the time of the earliest fact and of the latest payment.
func (l *ledger) paymentTimes() (first, paid schema.Time) {
	if c := l.checkout; c != nil {
		first = c.FirstSeen
		if c.State == schema.CheckoutPaid {
			paid = c.At
		}
	}
	for _, invoice := range l.invoices {
		first = earliest(first, invoice.FirstSeen)
		paid = max(paid, invoice.PaidAt)
	}
	return first, paid
}
