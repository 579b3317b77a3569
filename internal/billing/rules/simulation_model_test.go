package rules_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/convergence"
	"github.com/pawl/pawl/schema"
)

// model puts simulated events through the decoder and the rules, with maps in place of the writer's tables.
// The simulator tells it whose event is whose and what each charge paid, which the writer has to find out.
type model struct {
	t      *testing.T
	policy *rules.Policy
	users  map[string]*modelUser
	heard  []heard
}

// heard is a delivery with its event decoded, which takes most of a delivery's time.
type heard struct {
	*convergence.Delivery
	decoded *schema.StripeEvent
}

type modelUser struct {
	rules.User
	current       string
	subscriptions map[string]*rules.Subscription
	invoices      map[string]*rules.Invoice
	purchases     map[string]*rules.Purchase
	payments      map[string]*rules.Payment // By payment intent.
}

func newModel(t *testing.T) *model {
	m := &model{t: t, policy: new(rules.DefaultPolicy()), users: map[string]*modelUser{}}
	m.policy.Catalog = stripesim.Must(policy.ParsePlans([]byte(convergence.Plans)))
	return m
}

func (m *model) Fork() convergence.Model {
	fork := &model{t: m.t, policy: m.policy, users: map[string]*modelUser{}, heard: slices.Clip(m.heard)}
	for _, d := range m.heard {
		fork.file(d)
	}
	return fork
}

func (m *model) Deliver(delivery convergence.Delivery) {
	d := heard{Delivery: &delivery}
	if d.Event.Object != nil {
		e, err := schema.DecodeStripeEvent(d.Event.Payload())
		if err != nil {
			m.t.Errorf("%v: %s", err, d.Event.Payload())
			return
		}
		d.decoded = &e
	}
	m.heard = append(m.heard, d)
	m.file(d)
}

func (m *model) file(d heard) {
	u := m.users[d.User]
	if u == nil {
		u = &modelUser{
			User: rules.User{Grants: map[string]rules.ManualGrant{}}, subscriptions: map[string]*rules.Subscription{},
			invoices: map[string]*rules.Invoice{}, purchases: map[string]*rules.Purchase{}, payments: map[string]*rules.Payment{},
		}
		m.users[d.User] = u
	}
	switch p, g := d.Protection, d.Grant; {
	case p != nil:
		entry(u.subscriptions, p.Subscription).Protection = &rules.Protection{Start: schema.TimeOf(p.StartedAt), Days: p.Days}
	case g == nil:
		u.apply(d.decoded, d.Event)
	case g.Withdrawn:
		delete(u.Grants, g.Key)
	case g.Until == nil:
		u.Grants[g.Key] = rules.ManualGrant{Plan: g.Plan, Quantity: g.Quantity, Until: rules.NoEnd}
	default:
		u.Grants[g.Key] = rules.ManualGrant{Plan: g.Plan, Quantity: g.Quantity, Until: schema.TimeOf(g.Until)}
	}
}

func (u *modelUser) apply(e *schema.StripeEvent, event stripesim.Event) {
	goesBack := func(intent, charge string, facts rules.Charge) {
		entry(u.payments, intent).Merge(rules.Payment{Charges: map[string]rules.Charge{charge: facts}})
	}
	switch {
	case e.Ignored != "":
	case e.Subscription != nil:
		entry(u.subscriptions, e.Subscription.ID).Merge(rules.SubscriptionFacts(e))
	case e.Purchase != nil:
		entry(u.purchases, e.Purchase.ID).Merge(rules.PurchaseFacts(e))
		entry(u.payments, e.Purchase.PaymentIntent).Purchase = e.Purchase.ID
	case e.Checkout != nil:
		facts := rules.Subscription{Checkouts: map[string]rules.Checkout{e.Checkout.ID: rules.CheckoutFacts(e)}}
		entry(u.subscriptions, event.Object.(stripesim.Checkout).Subscription).Merge(facts)
	case e.Invoice != nil:
		entry(u.invoices, e.Invoice.ID).Merge(rules.InvoiceFacts(e))
		entry(u.payments, event.Object.(stripesim.Invoice).PaymentIntent).Invoices = map[string]int64{e.Invoice.ID: 0}
	case e.CreditNote != nil:
		entry(u.invoices, e.CreditNote.Invoice).Merge(rules.CreditNoteFacts(e))
	case e.Charge != nil:
		goesBack(e.Charge.PaymentIntent, e.Charge.ID, rules.RefundFacts(e))
	case e.Refund != nil:
		goesBack(e.Refund.PaymentIntent, e.Refund.Charge, rules.RefundFacts(e))
	case e.Dispute != nil:
		goesBack(e.Dispute.PaymentIntent, e.Dispute.Charge, rules.DisputeFacts(e))
	}
	for _, payment := range u.payments {
		if len(payment.Charges) == 0 {
			continue
		}
		for id := range payment.Invoices {
			u.invoices[id].Merge(payment.InvoiceFacts(id))
		}
		if payment.Purchase != "" {
			u.purchases[payment.Purchase].Merge(payment.PurchaseFacts())
		}
	}
}

func (m *model) Answers(user string, moments []time.Time) (a convergence.Answers) {
	u := m.users[user]
	held := rules.Holdings{Purchases: u.purchases, User: u.User}
	for id, facts := range u.subscriptions {
		invoices := slices.DeleteFunc(slices.Collect(maps.Values(u.invoices)), func(i *rules.Invoice) bool { return i.Subscription != id })
		held.Subscriptions = append(held.Subscriptions, rules.Derive(m.policy, id, facts, invoices, &rules.Customer{}).State)
	}
	held.Current = rules.Current(m.policy, u.current, held.Subscriptions)
	u.current = held.Current.ID

	line := rules.Entitle(m.policy, held, schema.TimeOf(&moments[0]))
	a.Entitlement = convergence.Entitlement{AccessUntil: utc(line.Until), Reason: string(line.Reason), Terms: convergence.Terms{
		Subscription: line.Subscription, Customer: line.Customer, Status: line.Status, Plan: line.Plan, Price: line.Price,
		Interval: line.Interval, Quantity: line.Quantity, PeriodStart: utc(line.PeriodStart), PeriodEnd: utc(line.PeriodEnd),
		TrialEnd: utc(line.TrialEnd), CancelAt: utc(line.CancelAt),
	}}
	for _, at := range moments {
		phase := line.Phases[slices.IndexFunc(line.Phases, func(p rules.Phase) bool { return p.Until > schema.TimeOf(&at) })]
		access := convergence.Access{At: at, Plan: phase.Plan, Limits: map[string]int64{}}
		for name, limit := range phase.Limits {
			access.Limits[name] = int64(limit)
		}
		a.Future = append(a.Future, access)
	}
	return a
}

func utc(t schema.Time) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return *t.UTC()
}
