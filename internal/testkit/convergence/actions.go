package convergence

import (
	"slices"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// An action is something that a user or an operator may choose to do now.
// Its weight is how likely it is beside the others, and zero while it is not possible.
type action struct {
	name   string
	weight int
	do     func()
}

// act draws one of the actions that are open to a user, and takes it.
func (w *Workload) act(u *user, step *Step) {
	actions := slices.Concat(w.signUps(u), w.extras(u), w.manualGrants(u, step))
	if len(u.subscriptions) > 0 {
		// Mostly the newest subscription, but old ones are refunded and disputed too.
		s := w.Stripe.Subscription(u.subscriptions[len(u.subscriptions)-1])
		if w.chance(0.35) {
			s = w.Stripe.Subscription(pick(w.random, u.subscriptions...))
		}
		recent := s.Invoices[max(len(s.Invoices)-3, 0):]
		charge := w.Stripe.Invoice(pick(w.random, s.LatestInvoice, pick(w.random, recent...))).Charge
		actions = slices.Concat(actions, w.itemChanges(u, s), w.edits(u, s), w.debts(s), w.moneyBack(u, charge, ""), w.operations(u, s, step))
	}
	if len(u.payments) > 0 {
		actions = append(actions, w.moneyBack(u, w.Stripe.Payment(pick(w.random, u.payments...)).LatestCharge, "purchase: ")...)
	}
	total := 0
	for _, a := range actions {
		total += a.weight
	}
	drawn := w.random.IntN(total)
	for _, a := range actions {
		if drawn -= a.weight; drawn < 0 {
			step.Name = a.name
			a.do()
			return
		}
	}
}

// weightIf rules an action out unless it is possible.
func weightIf(possible bool, weight int) int {
	if possible {
		return weight
	}
	return 0
}

// edits are the changes to a subscription that leave its items alone.
func (w *Workload) edits(u *user, s stripesim.Subscription) []action {
	if s.Ended() || s.Status == stripesim.Incomplete {
		return nil
	}
	stripe, running := w.Stripe, slices.Contains(billed, s.Status)
	return []action{
		{"cancel at period end", weightIf(running && s.CancelAt.IsZero(), 4), func() { must(stripe.CancelAtPeriodEnd(s.ID)) }},
		{"cancel at a date", weightIf(running && s.CancelAt.IsZero(), 4), func() {
			must(stripe.CancelAt(s.ID, pick(w.random, s.PeriodEnd, stripe.Now().Add(w.within(60*day)))))
		}},
		{"keep subscription", weightIf(!s.CancelAt.IsZero(), 10), func() { must(stripe.KeepSubscription(s.ID)) }},
		{"cancel now", 4, func() { must(stripe.Cancel(s.ID)) }},
		{"pause collection", weightIf(running && !s.CollectionPaused, 1), func() { must(stripe.PauseCollection(s.ID, true)) }},
		{"resume collection", weightIf(s.CollectionPaused, 15), func() { must(stripe.PauseCollection(s.ID, false)) }},
		{"resume", weightIf(s.Status == stripesim.Paused, 20), func() { must(stripe.Resume(s.ID)) }},
		{"edit metadata", 2, func() {
			metadata := stripesim.Metadata{"note": strconv.Itoa(w.random.Int())}
			if s.Metadata["user_id"] != "" {
				metadata["user_id"] = u.id
			}
			must(stripe.SetMetadata(s.ID, metadata))
		}},
	}
}

// itemChanges are upgrades, downgrades, seats and add-ons, billed in every way that Stripe offers.
func (w *Workload) itemChanges(u *user, s stripesim.Subscription) []action {
	awaitsDebit := u.debit != "" && w.Stripe.Checkout(u.debit).Subscription == s.ID
	if !slices.Contains(billed, s.Status) || s.Status == stripesim.Unpaid || awaitsDebit {
		return nil
	}
	type method func(string, stripesim.Change) (stripesim.Subscription, error)
	apply := func(call method, change stripesim.Change) func() {
		return func() {
			change.Proration = pick(w.random, stripesim.InvoiceNow, stripesim.InvoiceNow, stripesim.InvoiceLater, stripesim.NoProration)
			change.Behavior = pick(w.random, stripesim.AllowIncomplete, stripesim.AllowIncomplete, stripesim.PendingIfIncomplete)
			change.Declined = w.chance(u.failRate)
			must(call(s.ID, change))
		}
	}
	edit, item := w.Stripe.ChangePlan, pick(w.random, s.Items...)
	actions := []action{{"change quantity", 6, apply(edit, stripesim.Change{Item: item.ID, Quantity: item.Quantity%4 + 1})}}
	plan, ok := planItem(s)
	if !ok {
		return actions
	}

	product, interval := productOf(plan.Price), plan.Price.Interval
	to := func(product string, interval stripesim.Interval) stripesim.Change {
		return stripesim.Change{Item: plan.ID, Price: recurringPrice(product, interval)}
	}
	// Some applications change a plan by deleting its item and adding another.
	replacement := to("pro", interval)
	replacement.Replace = true
	extra := pick(w.random, extraPrices...)
	lacksExtra := !slices.ContainsFunc(s.Items, func(item stripesim.Item) bool { return item.Price.ID == extra })
	return append(actions,
		action{"upgrade", weightIf(product == "basic", 10), apply(edit, to("pro", interval))},
		action{"upgrade by a new item", weightIf(product == "basic", 3), apply(edit, replacement)},
		action{"downgrade", weightIf(product == "pro", 6), apply(edit, to("basic", interval))},
		action{"monthly to yearly", weightIf(interval == stripesim.Monthly, 3), apply(edit, to(product, stripesim.Yearly))},
		action{"yearly to monthly", weightIf(interval == stripesim.Yearly, 6), apply(edit, to(product, stripesim.Monthly))},
		action{"add an item", weightIf(lacksExtra && !w.config.PlansOnly, 8), apply(w.Stripe.AddItem, stripesim.Change{Price: extra})},
		action{"remove an item", weightIf(item.ID != plan.ID, 8), apply(w.Stripe.RemoveItem, stripesim.Change{Item: item.ID})},
	)
}

// debts are the ways to settle one of a subscription's failed invoices, even after it was canceled.
func (w *Workload) debts(s stripesim.Subscription) []action {
	var failed []stripesim.Invoice
	for _, id := range s.Invoices {
		invoice := w.Stripe.Invoice(id)
		overdue := invoice.Unsettled() && invoice.BillingReason != "subscription_create" && (invoice.Attempts > 0 || s.Status == stripesim.Unpaid)
		if overdue || invoice.Status == stripesim.InvoiceUncollectible {
			failed = append(failed, invoice)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	invoice := pick(w.random, failed[len(failed)-1], pick(w.random, failed...))
	open, pending := invoice.Unsettled(), invoice.ID == s.PendingUpdate.Invoice
	return []action{
		{"pay what is overdue", weightIf(open, 12), func() { must(w.Stripe.PayInvoice(invoice.ID)) }},
		{"pay what was written off", weightIf(!open, 8), func() { must(w.Stripe.PayInvoice(invoice.ID)) }},
		{"void invoice", weightIf(open, 6), func() { must(w.Stripe.VoidInvoice(invoice.ID)) }},
		{"mark uncollectible", weightIf(open && !pending && invoice.Attempts > 0, 6), func() { must(w.Stripe.MarkUncollectible(invoice.ID)) }},
	}
}

// moneyBack are the refunds and disputes of one charge. Their names begin with the prefix.
func (w *Workload) moneyBack(u *user, chargeID, prefix string) []action {
	stripe := w.Stripe
	charge := stripe.Charge(chargeID)
	left := charge.Amount - charge.AmountRefunded
	dispute := stripe.Dispute(charge.Dispute)
	held := charge.Status == stripesim.ChargeSucceeded && left > 0
	refundable := held && (dispute.ID == "" || dispute.Status == stripesim.DisputeWon)
	part := func() int64 { return 1 + w.random.Int64N(left-1) }
	open := func(amount int64) { u.disputes = append(u.disputes, must(stripe.DisputeAmount(charge.ID, amount)).ID) }

	return []action{
		{prefix + "refund in part", weightIf(refundable && left > 1, 3), func() { must(stripe.Refund(charge.ID, part())) }},
		{prefix + "refund in full", weightIf(refundable, 4), func() { must(stripe.Refund(charge.ID, 0)) }},
		{prefix + "start a refund", weightIf(refundable && left > 1, 3), func() {
			u.refunds = append(u.refunds, must(stripe.StartRefund(charge.ID, pick(w.random, left, left, part()))))
		}},
		// The exchange rate may have moved since the payment.
		{prefix + "dispute", weightIf(held && dispute.ID == "", 3), func() { open(left * pick[int64](w.random, 100, 100, 96, 103) / 100) }},
		{prefix + "dispute in part", weightIf(held && dispute.ID == "" && left > 1, 1), func() { open(part()) }},
		{prefix + "win a lost dispute", weightIf(dispute.Status == stripesim.DisputeLost, 10), func() {
			must(stripe.CloseDispute(dispute.ID, stripesim.DisputeWon))
		}},
	}
}

func (w *Workload) operations(u *user, s stripesim.Subscription, step *Step) []action {
	_, sellsPlan := planItem(s)
	return []action{
		// Once for a subscription, because of two protections the later call wins, and so order would matter.
		{"protect", weightIf(sellsPlan && w.Auditor.subscriptions[s.ID].protection == nil, 3), func() {
			step.Protection = &Protection{
				Subscription: s.ID, StartedAt: pick[*time.Time](w.random, &s.Created, new(step.At), new(step.At), nil), Days: pick(w.random, 90, 90, 365),
			}
		}},
		{"close dispute", weightIf(len(u.disputes) > 0, 15), func() { w.closeDispute(u, step) }},
		{"settle refund", weightIf(len(u.refunds) > 0, 15), func() { w.settleRefund(u, step) }},
		{"delete customer", weightIf(u.customer != "" && u.declined == "", 1), func() {
			must(w.Stripe.DeleteCustomer(u.customer))
			u.customer = ""
		}},
	}
}

func (w *Workload) manualGrants(u *user, step *Step) []action {
	var grants []Grant
	if known := w.Auditor.users[u.id]; known != nil {
		grants = known.grants
	}
	return []action{
		{"grant by hand", weightIf(!w.config.PlansOnly, 1), func() {
			step.Grant = &Grant{
				Key: w.newID("gift"), Plan: pick(w.random, "basic", "pro", "storage"), Quantity: pick[int64](w.random, 1, 1, 2),
				Until: pick(w.random, new(step.At.Add(w.within(20*day))), new(step.At.Add(w.within(90*day))), nil),
			}
		}},
		{"withdraw a grant", weightIf(len(grants) > 0, 6), func() {
			step.Grant = new(pick(w.random, grants...))
			step.Grant.Withdrawn = true
		}},
	}
}
