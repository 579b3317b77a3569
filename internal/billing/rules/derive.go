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
	Status   string `json:"status"`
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

	// Plan, Price, Interval and Quantity are those of its main item.
	Plan          string      `json:"plan"`
	Price         string      `json:"price_id"`
	Interval      string      `json:"price_interval"`
	Quantity      int64       `json:"quantity"`
	ZeroQuantity  bool        `json:"zero_quantity"`
	PeriodStart   schema.Time `json:"period_start"`
	PeriodEnd     schema.Time `json:"period_end"`
	BillingAnchor schema.Time `json:"billing_anchor"`
	TrialEnd      schema.Time `json:"trial_end"`
	CancelAt      schema.Time `json:"cancel_at"`
	PauseBehavior string      `json:"pause_behavior"`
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
	Heard    bool
	Findings []Finding
}

// history is a subscription's facts, with the few that the rules single out.
type history struct {
	*Subscription
	policy    *Policy
	snapshot  *Snapshot
	ambiguous bool
	checkout  *Checkout
	// Derive sorts the invoices, the oldest first, and finds the items that give grants.
	invoices []*Invoice
	items    []*item
}

func newHistory(policy *Policy, facts *Subscription, invoices []*Invoice) *history {
	h := &history{Subscription: facts, policy: policy, invoices: invoices}
	h.snapshot, h.ambiguous = policy.winner(facts.Snapshots)
	// Stripe makes a subscription from one session; should several claim it, the furthest counts.
	for _, checkout := range facts.Checkouts {
		h.checkout = cmp.Or(h.checkout, &Checkout{})
		h.checkout.Merge(checkout)
	}
	return h
}

// compareCreation orders invoices by age. Within a second, the one for a change came last,
// else the one most like the subscription as it now is, else the one that reaches further.
func (h *history) compareCreation(a, b *Invoice) int {
	if order := cmp.Compare(a.created(), b.created()); order != 0 {
		return order
	}
	return cmp.Or(compareBool(a.Reason == reasonUpdate, b.Reason == reasonUpdate), cmp.Compare(h.likeness(a), h.likeness(b)),
		cmp.Compare(a.reach(), b.reach()), cmp.Compare(a.Event, b.Event))
}

// likeness counts how many of the snapshot's prices and period ends an invoice charges for.
func (h *history) likeness(invoice *Invoice) (n int) {
	if h.snapshot == nil {
		return 0
	}
	count := func(matches func(schema.Line) bool) {
		if slices.ContainsFunc(invoice.lines(), func(l schema.Line) bool { return !l.Credit() && matches(l) }) {
			n++
		}
	}
	for _, it := range h.snapshot.Items {
		count(func(l schema.Line) bool { return l.Price == it.Price })
		count(func(l schema.Line) bool { return l.PeriodEnd == cmp.Or(it.PeriodEnd, h.snapshot.PeriodEnd) })
	}
	return n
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
	h := newHistory(policy, facts, slices.Clone(invoices))
	h.invoices = slices.DeleteFunc(h.invoices, func(i *Invoice) bool { return slices.Contains(facts.Proposals, i.ID) })
	slices.SortFunc(h.invoices, h.compareCreation)
	d := Derivation{Snapshot: h.snapshot, Ambiguous: h.ambiguous, Heard: h.snapshot != nil || h.checkout != nil || len(invoices) > 0}
	d.State = State{ID: id, Customer: h.customerID(), Kind: KindOtherProduct, Deadline: Deadline{Reason: ReasonNone}, CancelAt: h.cancelAt()}
	d.Since, d.Renewed = h.paymentTimes()

	all := h.readItems(id)
	main := all[0]
	if h.items = h.granting(all); len(h.items) > 0 {
		main = h.items[0]
	}
	d.Plan, d.Price, d.Interval, d.Quantity, d.ZeroQuantity = main.holds.Plan, main.Price, main.Interval, main.Quantity, main.ZeroQuantity
	if s := h.snapshot; s != nil {
		d.Status, d.Event, d.PauseBehavior = s.Status, s.Event, s.PauseBehavior
		d.PeriodStart, d.PeriodEnd, d.BillingAnchor, d.TrialEnd = main.PeriodStart, main.PeriodEnd, s.BillingAnchor, s.TrialEnd
		d.Since, d.Renewed = cmp.Or(s.Created, s.At), main.PeriodStart
	}
	claims := h.claims(customer)
	if len(claims) > 0 {
		d.User = claims[0].user
	}
	if len(h.items) > 0 {
		d.judgeItems(h)
		d.Findings = h.findings(d, claims)
	}
	return d
}

func (d *Derivation) judgeItems(h *history) {
	for _, it := range h.items {
		v := h.judge(it)
		d.Items, d.Grants = append(d.Items, v), append(d.Grants, v.Grants...)
	}
	if d.Kind = KindPlan; d.Items[0].Holds.AddOn {
		d.Kind = KindAddOns
	}
	verdicts := deciding(d.Items)
	d.Decisive = slices.MaxFunc(verdicts, func(a, b Verdict) int { return cmp.Compare(a.Steps.Revocation.Until, b.Steps.Revocation.Until) })
	d.Deadline, d.Floor = d.Decisive.Steps.Revocation, h.Protection.Floor()
	if !slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Reversal.At == 0 }) {
		d.RevokedAt = d.Decisive.Reversal.At
	}
	d.Live = d.RevokedAt == 0 && (PaidOrOnTrial(d.Status) || d.Decisive.PaidUnseen)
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
