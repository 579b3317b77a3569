package convergence

import (
	"slices"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// whim is something that a user or an operator may do now.
type whim struct {
	name   string
	weight int
	do     func()
}

func (w *Workload) followWhim(u *user, step *Step) {
	whims := w.purchases(u)
	if len(u.subscriptions) > 0 {
		// Mostly the newest subscription, but old ones are refunded and disputed too.
		id := u.subscriptions[len(u.subscriptions)-1]
		if w.chance(0.25) {
			id = pick(w.random, u.subscriptions...)
		}
		s := w.Stripe.Subscription(id)
		whims = slices.Concat(whims, w.edits(u, s), w.moneyBack(u, s), w.operations(u, s, step))
	}
	total := 0
	for _, whim := range whims {
		total += whim.weight
	}
	drawn := w.random.IntN(total)
	for _, whim := range whims {
		if drawn -= whim.weight; drawn < 0 {
			step.Name = whim.name
			whim.do()
			return
		}
	}
}

// weightIf rules a whim out unless it is possible.
func weightIf(possible bool, weight int) int {
	if possible {
		return weight
	}
	return 0
}

func (w *Workload) purchases(u *user) []whim {
	if u.declined != "" {
		return []whim{{"pay with another card", 30, func() {
			u.customer, u.declined = must(w.Stripe.PayCheckout(u.declined)).Customer, ""
		}}}
	}
	if slices.ContainsFunc(u.subscriptions, func(id string) bool { return !w.Stripe.Subscription(id).Ended() }) {
		return []whim{{"buy a duplicate", 2, func() { w.checkOut(u, w.order(u), w.Stripe.PayCheckout) }}}
	}
	return []whim{
		{"subscribe", 8, func() { w.subscribe(u, w.order(u)) }},
		{"check out", 16, func() { w.checkOut(u, w.order(u), w.Stripe.PayCheckout) }},
		{"start a trial", 10, func() {
			order := w.order(u)
			order.TrialDays, order.NoCard = pick(w.random, 7, 14, 30), w.chance(0.3)
			w.checkOut(u, order, w.Stripe.PayCheckout)
		}},
		{"check out by debit", weightIf(u.debit == "", 5), func() {
			if c := w.checkOut(u, w.order(u), w.Stripe.DebitCheckout); !c.Paid {
				u.debit = c.ID
			}
		}},
		{"check out, declined", 5, func() {
			// A session that never completes names no subscription, so the subscription must name its user.
			order := w.order(u)
			order.Metadata = u.label()
			if c := w.checkOut(u, order, w.Stripe.DeclineCheckout); !c.Paid {
				u.declined = c.ID
			}
		}},
	}
}

func (u *user) label() stripesim.Metadata { return stripesim.Metadata{"user_id": u.id} }

// order names the user in the subscription only half the time. Otherwise a session or a customer has to.
func (w *Workload) order(u *user) stripesim.Order {
	order := stripesim.Order{
		ID:       "sub_" + strconv.FormatUint(w.random.Uint64(), 36),
		Price:    pick(w.random, prices[0], prices[0], prices[1], prices[1], prices[2], prices[3]).ID,
		Quantity: pick[int64](w.random, 1, 1, 3),
	}
	if w.chance(0.8) {
		order.Customer = u.customer
	}
	if w.chance(0.5) {
		order.Metadata = u.label()
	}
	u.subscriptions = append(u.subscriptions, order.ID)
	return order
}

func (w *Workload) subscribe(u *user, order stripesim.Order) {
	if order.Customer == "" && order.Metadata == nil {
		order.Customer = w.Stripe.AddCustomer(stripesim.Customer{Metadata: u.label()}).ID
	}
	u.customer = must(w.Stripe.Subscribe(order)).Customer
}

func (w *Workload) checkOut(u *user, order stripesim.Order, submit func(string) (stripesim.Checkout, error)) stripesim.Checkout {
	price := prices[slices.IndexFunc(prices, func(p stripesim.Price) bool { return p.ID == order.Price })]
	session := must(submit(must(w.Stripe.OpenCheckout(stripesim.CheckoutParams{
		Order: order, ClientReferenceID: u.id, Metadata: stripesim.Metadata{"plan": planOf(price)},
	})).ID))
	u.customer = w.Stripe.Subscription(order.ID).Customer
	return session
}

func (w *Workload) edits(u *user, s stripesim.Subscription) []whim {
	if s.Ended() || s.Status == stripesim.Incomplete {
		return nil
	}
	stripe, item := w.Stripe, s.Items[0]
	running := slices.Contains(billed, s.Status)
	awaitsDebit := u.debit != "" && stripe.Checkout(u.debit).Subscription == s.ID
	changeable := running && s.Status != stripesim.Unpaid && !awaitsDebit
	change := func(change stripesim.Change) {
		change.Proration = pick(w.random, stripesim.InvoiceNow, stripesim.InvoiceNow, stripesim.InvoiceLater, stripesim.NoProration)
		change.Declined = w.chance(u.failRate)
		must(stripe.ChangePlan(s.ID, change))
	}
	// prices holds basic and pro by the month, then by the year.
	at := slices.IndexFunc(prices, func(p stripesim.Price) bool { return p.ID == item.Price.ID })
	yearly, pro := at >= 2, at%2 == 1
	last := stripe.Invoice(s.LatestInvoice)
	behind := (s.Status == stripesim.PastDue || s.Status == stripesim.Unpaid) &&
		(last.Status == stripesim.InvoiceOpen || last.Status == stripesim.InvoiceDraft)

	return []whim{
		{"upgrade", weightIf(changeable && !pro, 10), func() { change(stripesim.Change{Price: prices[at+1].ID}) }},
		{"downgrade", weightIf(changeable && pro, 6), func() { change(stripesim.Change{Price: prices[at-1].ID}) }},
		{"monthly to yearly", weightIf(changeable && !yearly, 3), func() { change(stripesim.Change{Price: prices[at+2].ID}) }},
		{"yearly to monthly", weightIf(changeable && yearly, 8), func() { change(stripesim.Change{Price: prices[at-2].ID}) }},
		{"change seats", weightIf(changeable, 6), func() { change(stripesim.Change{Quantity: item.Quantity%4 + 1}) }},
		{"cancel at period end", weightIf(running && s.CancelAt.IsZero(), 4), func() { must(stripe.CancelAtPeriodEnd(s.ID)) }},
		{"cancel at a date", weightIf(running && s.CancelAt.IsZero(), 4), func() {
			must(stripe.CancelAt(s.ID, pick(w.random, s.PeriodEnd, stripe.Now().Add(w.within(60*day)))))
		}},
		{"keep subscription", weightIf(!s.CancelAt.IsZero(), 10), func() { must(stripe.KeepSubscription(s.ID)) }},
		{"cancel now", 4, func() { must(stripe.Cancel(s.ID)) }},
		{"pause collection", weightIf(running && !s.CollectionPaused, 1), func() { must(stripe.PauseCollection(s.ID, true)) }},
		{"resume collection", weightIf(s.CollectionPaused, 15), func() { must(stripe.PauseCollection(s.ID, false)) }},
		{"resume", weightIf(s.Status == stripesim.Paused, 20), func() { must(stripe.Resume(s.ID)) }},
		{"pay what is overdue", weightIf(behind, 20), func() { must(stripe.PayInvoice(last.ID)) }},
		{"void invoice", weightIf(behind, 2), func() { must(stripe.VoidInvoice(last.ID)) }},
		{"mark uncollectible", weightIf(behind, 2), func() { must(stripe.MarkUncollectible(last.ID)) }},
		{"edit metadata", 2, func() {
			metadata := stripesim.Metadata{"note": strconv.Itoa(w.random.Int())}
			if s.Metadata["user_id"] != "" {
				metadata["user_id"] = u.id
			}
			must(stripe.SetMetadata(s.ID, metadata))
		}},
	}
}

func (w *Workload) moneyBack(u *user, s stripesim.Subscription) []whim {
	stripe := w.Stripe
	recent := s.Invoices[max(len(s.Invoices)-3, 0):]
	charge := stripe.Charge(stripe.Invoice(pick(w.random, s.LatestInvoice, pick(w.random, recent...))).Charge)
	left := charge.Amount - charge.AmountRefunded
	dispute := stripe.Dispute(charge.Dispute)
	kept := charge.Status == stripesim.ChargeSucceeded && left > 0
	refundable := kept && (dispute.ID == "" || dispute.Status == stripesim.DisputeWon)

	return []whim{
		{"refund in part", weightIf(refundable && left > 1, 4), func() { must(stripe.Refund(charge.ID, 1+w.random.Int64N(left-1))) }},
		{"refund in full", weightIf(refundable, 6), func() { must(stripe.Refund(charge.ID, 0)) }},
		{"dispute", weightIf(kept && dispute.ID == "", 4), func() { u.disputes = append(u.disputes, must(stripe.OpenDispute(charge.ID)).ID) }},
		{"win a lost dispute", weightIf(dispute.Status == stripesim.DisputeLost, 10), func() {
			must(stripe.CloseDispute(dispute.ID, stripesim.DisputeWon))
		}},
	}
}

func (w *Workload) operations(u *user, s stripesim.Subscription, step *Step) []whim {
	return []whim{
		// Once for a subscription, because of two protections the later call wins, and so order would matter.
		{"protect", weightIf(w.Auditor.subscriptions[s.ID].protection == nil, 5), func() {
			step.Protection = &Protection{
				Subscription: s.ID, StartedAt: pick[*time.Time](w.random, &s.Created, new(step.At), new(step.At), nil), Days: pick(w.random, 90, 90, 365),
			}
		}},
		{"close dispute", weightIf(len(u.disputes) > 0, 15), func() { w.closeDispute(u, step) }},
		{"delete customer", weightIf(u.customer != "" && u.declined == "", 1), func() {
			must(w.Stripe.DeleteCustomer(u.customer))
			u.customer = ""
		}},
	}
}
