package rules

import (
	"cmp"

	"github.com/pawl/pawl/schema"
)

// State is what a subscription's facts give. The tags are its columns' names.
type State struct {
	ID       string `json:"id"`
	User     string `json:"user_id"`
	Customer string `json:"customer_id"`
	Status   string `json:"status"`
	// Event is the one whose snapshot won.
	Event string `json:"event_id"`
	Deadline
	Floor     schema.Time `json:"protected_until"`
	RevokedAt schema.Time `json:"revoked_at"`
	// Live is true while the subscription is paid for or on trial, and not revoked.
	Live bool `json:"live"`
	// Since is the subscription's age, and Renewed the start of its current
	// period. With no snapshot, both come from its payments.
	Since   schema.Time `json:"since"`
	Renewed schema.Time `json:"renewed_at"`

	Plan          string      `json:"plan"`
	Price         string      `json:"price_id"`
	Interval      string      `json:"price_interval"`
	Quantity      int64       `json:"quantity"`
	PeriodStart   schema.Time `json:"period_start"`
	PeriodEnd     schema.Time `json:"period_end"`
	TrialEnd      schema.Time `json:"trial_end"`
	CancelAt      schema.Time `json:"cancel_at"`
	PauseBehavior string      `json:"pause_behavior"`
}

// A Derivation is a subscription's state and how it came about.
type Derivation struct {
	State
	Steps Steps
	// Snapshot is the winning one, if there is any.
	Snapshot *Snapshot
	// Ambiguous is true if only its event id made the snapshot win.
	Ambiguous bool
	// Heard is false while only an operator has mentioned the subscription.
	Heard    bool
	Findings []Finding
}

// history is a subscription's facts, with the few that the rules single out.
type history struct {
	*Subscription
	policy    *Policy
	invoices  []*Invoice
	snapshot  *Snapshot
	ambiguous bool
	checkout  *Checkout
	// lastPaid is the last-created invoice that paid for a period.
	lastPaid *Invoice
}

func newHistory(policy *Policy, facts *Subscription, invoices []*Invoice) *history {
	h := &history{Subscription: facts, policy: policy, invoices: invoices}
	h.snapshot, h.ambiguous = policy.winner(facts.Snapshots)
	// Stripe makes a subscription from one session; should several claim it, the furthest counts.
	for _, checkout := range facts.Checkouts {
		h.checkout = cmp.Or(h.checkout, &Checkout{})
		h.checkout.Merge(checkout)
	}
	for _, invoice := range invoices {
		if paysPeriod(invoice) && (h.lastPaid == nil || h.compareCreation(invoice, h.lastPaid) > 0) {
			h.lastPaid = invoice
		}
	}
	return h
}

// compareCreation orders invoices by age. Within a second, the one for the period now
// running came last, else the one that reaches further.
func (h *history) compareCreation(a, b *Invoice) int {
	running := func(i *Invoice) bool { return h.snapshot != nil && i.PeriodEnd == h.snapshot.PeriodEnd }
	return cmp.Or(cmp.Compare(a.created(), b.created()), compareBool(running(a), running(b)), cmp.Compare(a.PeriodEnd, b.PeriodEnd), cmp.Compare(a.Event, b.Event))
}

// CustomerID returns the customer whose facts Derive needs.
func CustomerID(policy *Policy, facts *Subscription, invoices []*Invoice) string {
	return newHistory(policy, facts, invoices).customerID()
}

func (h *history) customerID() (id string) {
	if h.snapshot != nil && h.snapshot.Customer != "" {
		return h.snapshot.Customer
	}
	if h.checkout != nil {
		id = h.checkout.Customer
	}
	for _, invoice := range h.invoices {
		id = max(id, invoice.Customer)
	}
	return id
}

// Derive returns the state of the subscription with this id.
func Derive(policy *Policy, id string, facts *Subscription, invoices []*Invoice, customer *Customer) Derivation {
	h := newHistory(policy, facts, invoices)
	d := Derivation{
		Steps: h.deadline(), Snapshot: h.snapshot, Ambiguous: h.ambiguous,
		Heard: h.snapshot != nil || h.checkout != nil || len(invoices) > 0,
	}
	d.State = State{
		ID: id, Customer: h.customerID(), Deadline: d.Steps.Revocation,
		Floor: facts.Protection.Floor(), RevokedAt: h.revokedAt(), CancelAt: h.cancelAt(),
	}
	d.Since, d.Renewed = h.paymentTimes()
	if s := h.snapshot; s != nil {
		d.Status, d.Event, d.PauseBehavior = s.Status, s.Event, s.PauseBehavior
		d.PeriodStart, d.PeriodEnd, d.TrialEnd = s.PeriodStart, s.PeriodEnd, s.TrialEnd
		d.Since, d.Renewed = cmp.Or(s.Created, s.At), s.PeriodStart
	}
	d.Live = d.RevokedAt == 0 && (d.Status == StatusActive || d.Status == StatusTrialing || d.Steps.Payment.Reason == ReasonPayment)

	plan, item, listed := h.plan()
	d.Plan, d.Price, d.Interval, d.Quantity = plan, item.Price, item.Interval, item.Quantity

	claims := h.claims(customer)
	if len(claims) > 0 {
		d.User = claims[0].user
	}
	d.Findings = subscriptionFindings(d, claims, listed || len(policy.Catalog.Plans) == 0)
	return d
}

// paymentTimes returns the time of the earliest fact and of the latest payment.
func (h *history) paymentTimes() (first, paid schema.Time) {
	if c := h.checkout; c != nil {
		first = c.FirstSeen
		if c.State == schema.CheckoutPaid {
			paid = c.At
		}
	}
	for _, invoice := range h.invoices {
		first, paid = earliest(first, invoice.FirstSeen), max(paid, invoice.PaidAt)
	}
	return first, paid
}

// plan returns the plan's name, the item behind it, and whether the catalog lists that item.
func (h *history) plan() (name string, item schema.Item, listed bool) {
	var items []schema.Item
	switch {
	case h.snapshot != nil:
		items = h.snapshot.Items
	case h.lastPaid != nil:
		items = h.lastPaid.Items
	}
	plan, item, listed := h.policy.Catalog.Match(items)
	name = plan.Name
	if !listed && len(items) > 0 {
		item = items[0]
		name = cmp.Or(item.LookupKey, item.Price)
	}

	checkout := h.unseenCheckout()
	if checkout == nil || checkout.Metadata["plan"] == "" {
		return name, item, listed
	}
	bought := checkout.Metadata["plan"]
	// From basil on an invoice shows no lookup key, so it may miss a plan that the Checkout names.
	_, inCatalog := h.policy.Catalog.Plan(bought)
	if h.unseenInvoice() == nil || name == "" || h.snapshot == nil && !listed && inCatalog {
		return bought, item, listed || inCatalog
	}
	return name, item, listed
}

// A claim is one place that names a subscription's owner.
type claim struct{ user, source string }

// claims returns who is named as the owner, the strongest first. An operator's word stands alone.
func (h *history) claims(customer *Customer) (claims []claim) {
	if user := cmp.Or(h.LinkedUser, customer.LinkedUser); user != "" {
		return []claim{{user, "an operator"}}
	}
	add := func(user, source string) {
		if user != "" {
			claims = append(claims, claim{user, source})
		}
	}
	if h.snapshot != nil {
		add(h.policy.User(h.snapshot.Metadata), "its metadata")
	}
	if h.checkout != nil {
		add(h.policy.User(h.checkout.Metadata), "its Checkout session")
	}
	add(customer.Owner(h.policy), "its customer")
	return claims
}
