package convergence

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// A holding is so many units of a plan or an add-on, until some time.
type holding struct {
	product  string
	quantity int64
	until    time.Time
	why      string
}

func holdingOf(item stripesim.Item, until time.Time, why string) holding {
	return holding{productOf(item.Price), item.Quantity, until, why}
}

// atMost lowers a holding to what the customer has since changed the item to.
func (h holding) atMost(item stripesim.Item) holding {
	if product := productOf(item.Price); rank(product) < rank(h.product) {
		h.product = product
	}
	h.quantity = min(h.quantity, item.Quantity)
	return h
}

func (h holding) String() string {
	return fmt.Sprintf("%d×%s until %s (%s)", h.quantity, h.product, h.until.Format(time.DateTime), h.why)
}

// A claim holds the reasons for having one thing, such as one item of a subscription.
// Its holdings overlap and do not add up. Separate claims to an add-on do add up.
type claim []holding

// bounds say what a user must have at least, and what they may have at most, if nothing more happens.
type bounds struct{ owed, allowed []claim }

func (b bounds) plus(other bounds) bounds {
	return bounds{slices.Concat(b.owed, other.owed), slices.Concat(b.allowed, other.allowed)}
}

// subscriptionBounds judges a subscription that is in the given state.
func (r *record) subscriptionBounds(s stripesim.Subscription, bills []*bill) (b bounds) {
	for _, item := range s.Items {
		product := productOf(item.Price)
		if !isPlan(product) && !isAddOn(product) {
			continue
		}
		var owed, allowed claim
		l := ledgerOf(item, bills)
		// Whoever cancels gives up what they paid for. Whoever is cut off for a debt does not.
		if !s.Ended() || s.CancelReason == stripesim.PaymentFailed {
			owed = l.owedForPayments(item)
			if !neverPaid(bills) {
				owed = append(owed, l.owedOnTrust(s, item)...)
			}
			allowed = slices.Concat(l.allowedForPayments(item), l.allowedOnTrust(s, item), l.allowedInGrace(s, item, r.graceEnd(s, bills)))
		}
		if s.Status == stripesim.Active {
			// Whoever moved from yearly to monthly has changed what they paid for, even without a credit.
			owed.endBy(item.PeriodEnd)
		}
		if !s.CancelAt.IsZero() {
			owed.endBy(s.CancelAt)
			allowed.endBy(s.CancelAt)
		}
		if floor := r.protection.floor(); !floor.IsZero() && isPlan(product) {
			owed = append(owed, r.owedUnderProtection(item, floor)...)
			if !l.allReturned() {
				allowed = append(allowed, holdingOf(item, floor, "protection"))
			}
		}
		b.owed, b.allowed = append(b.owed, owed), append(b.allowed, allowed)
	}
	return b
}

// neverPaid reports whether a subscription's first payment failed for good, and none has succeeded since.
func neverPaid(bills []*bill) bool {
	return bills[0].money == defaulted && !slices.ContainsFunc(bills, func(b *bill) bool { return b.money.paid() })
}

func (c claim) endBy(t time.Time) {
	for i := range c {
		c[i].until = earliest(c[i].until, t)
	}
}

// owedForPayments is the first promise: whoever paid for a day, and kept neither refund nor credit, has that day.
func (l ledger) owedForPayments(item stripesim.Item) (owed claim) {
	// Paying for a new period, as on a move from monthly to yearly, replaces all that came before.
	all := l
	l = l.since(func(e entry) bool { return e.opensPeriod() && e.bill.money.paid() })
	// Changes on top of an unpaid one pay only the difference from it, so what was paid before it is all that is certain.
	if i := slices.IndexFunc(l, func(e entry) bool { return e.isCharge() && e.Proration && e.bill.inDebt() }); i >= 0 {
		l = l[:i]
	}
	var period entry
	for i, e := range l {
		if e.opensPeriod() {
			period = e
		}
		if !e.isCharge() || e.bill.money != kept || all.billedAgain(e) {
			continue
		}
		// A change only pays the difference. It does not make up for a chargeback of the period, and if it
		// cost nothing, it was paid with credit for a period that the customer has not paid for.
		if period.bill != nil && period.bill.money != kept && (period.bill.chargedBack || l[0].bill.chargedBack || e.bill.AmountDue == 0) {
			continue
		}
		owed = append(owed, holdingOf(e.Item, l.endOf(i, kept, returning), "paid").atMost(item))
	}
	return owed
}

// billedAgain reports whether an entry only charges again for time that an unpaid bill charged for, as a
// restart of the billing cycle does. Stripe credits the first charge, so no money is paid for the second.
func (l ledger) billedAgain(e entry) bool {
	return slices.ContainsFunc(l[:slices.IndexFunc(l, e.is)], func(first entry) bool {
		return first.isCharge() && first.bill.money != kept && first.Item.Price.ID == e.Item.Price.ID &&
			first.Item.Quantity == e.Item.Quantity && first.Start.Equal(e.Start) && first.End.Equal(e.End)
	})
}

// owedOnTrust covers a trial, and a customer in good standing whose next invoice Stripe has not collected yet.
func (l ledger) owedOnTrust(s stripesim.Subscription, item stripesim.Item) claim {
	recent := l.since(func(e entry) bool { return e.opensPeriod() && e.bill.money == kept && !l.billedAgain(e) })
	troubled := slices.ContainsFunc(recent, func(e entry) bool {
		return e.bill.inDebt() || e.bill.money == returned || e.bill.money == returning
	})
	if troubled || s.Status != stripesim.Active && s.Status != stripesim.Trialing {
		return nil
	}
	return claim{holdingOf(item, item.PeriodEnd, "good standing")}
}

func (r *record) owedUnderProtection(item stripesim.Item, floor time.Time) claim {
	switch {
	case r.reversed:
		return nil
	case len(r.failures) > 0:
		// The floor holds what was last paid for, which may be less than the item.
		return claim{{"basic", 1, floor, "protection"}}
	}
	return claim{holdingOf(item, floor, "protection")}
}

// allReturned reports whether the last period that was paid went back, with all that was paid on top of it.
func (l ledger) allReturned() bool {
	last := l.since(func(e entry) bool { return e.opensPeriod() && e.bill.money.paid() })
	if len(last) == 0 || !last[0].opensPeriod() || last[0].bill.money != returned {
		return false
	}
	return !slices.ContainsFunc(l, func(e entry) bool {
		onTop := e.End.Equal(last[0].End) || slices.ContainsFunc(last, e.is)
		return onTop && e.isCharge() && (e.bill.AmountDue > 0 || e.opensPeriod()) && (e.bill.money == kept || e.bill.money == returning)
	})
}

// The rest is the second promise: nobody has more than they paid for, but for a trial, trust, grace or a floor.

func (l ledger) allowedForPayments(item stripesim.Item) (allowed claim) {
	if l.allReturned() {
		return nil
	}
	for i, e := range l {
		if e.isCharge() && (e.bill.money == kept || e.bill.money == returning) {
			allowed = append(allowed, holdingOf(e.Item, l.endOf(i, kept).Add(leeway), "paid").atMost(item))
		}
		if l.looksPaid(e) {
			allowed = append(allowed, holdingOf(e.Item, e.End.Add(leeway), "credit").atMost(item))
		}
	}
	return allowed
}

// looksPaid reports whether an unpaid bill credits time that no bill was sent for, because that bill is still a draft
// or the seller gave the time away. Events show a customer who paid before Pawl was installed in just the same way.
func (l ledger) looksPaid(credit entry) bool {
	return credit.isCredit() && !credit.bill.money.paid() && !slices.ContainsFunc(l, func(e entry) bool {
		return e.isCharge() && e.End.Equal(credit.End) && e.bill.Status != stripesim.InvoiceDraft &&
			(e.opensPeriod() || e.Start.Before(credit.Start))
	})
}

// allowedOnTrust covers what the seller gives knowingly while Stripe calls the subscription good: a trial, an invoice
// that is waived or still being collected, and a change that is not billed yet or whose price was refunded.
func (l ledger) allowedOnTrust(s stripesim.Subscription, item stripesim.Item) claim {
	if s.Status != stripesim.Active && s.Status != stripesim.Trialing {
		return nil
	}
	running := slices.DeleteFunc(slices.Clone(l), func(e entry) bool { return !e.isCharge() || !e.End.Equal(item.PeriodEnd) })
	if running = running.since(entry.opensPeriod); len(running) > 0 {
		period, last := running[0], running[len(running)-1]
		switch {
		case period.opensPeriod() && period.bill.money == defaulted:
			return nil
		case last.bill.money == defaulted && last.Item.Price.ID == item.Price.ID && last.Item.Quantity == item.Quantity:
			return nil
		case period.opensPeriod() && period.bill.money == returned && l.allReturned():
			return nil
		}
	}
	return claim{holdingOf(item, item.PeriodEnd.Add(leeway), "trust")}
}

// allowedInGrace lends what was last paid for, or the item as it is if nothing was.
func (l ledger) allowedInGrace(s stripesim.Subscription, item stripesim.Item, until time.Time) (allowed claim) {
	if until.IsZero() || l.allReturned() || s.Status != stripesim.Active && s.Status != stripesim.PastDue {
		return nil
	}
	var lastKept time.Time
	for _, e := range slices.Backward(l) {
		if paid := e.isCharge() && (e.bill.money == kept || e.bill.money == returning); !paid && !l.looksPaid(e) {
			continue
		}
		// Events cannot put the invoices of one second in order, so any of them may count as the last.
		if e.bill.Created.Before(lastKept) {
			break
		}
		allowed = append(allowed, holdingOf(e.Item, until, "grace").atMost(item))
		if e.bill.money == kept {
			lastKept = e.bill.Created
		}
	}
	if lastKept.IsZero() {
		return claim{holdingOf(item, until, "grace")}
	}
	return allowed
}

// graceEnd returns the latest time to which a debt may be given grace: until Stripe's next attempt, or for
// some days after a failure. A debt that piles on an open one earns none, or a customer need never pay.
func (r *record) graceEnd(s stripesim.Subscription, bills []*bill) (end time.Time) {
	var lastPaid, firstFailure time.Time
	for _, b := range bills {
		if b.money.paid() && slices.ContainsFunc(b.Lines, func(line stripesim.Line) bool { return line.Amount >= 0 }) {
			lastPaid = b.Created
		}
	}
	failedSincePayment := func(b *bill) (time.Time, bool) {
		i := slices.IndexFunc(b.failures, func(at time.Time) bool { return !at.Before(lastPaid) })
		if i < 0 || b.money != awaited || b.proposal {
			return time.Time{}, false
		}
		return b.failures[i], true
	}
	for _, b := range bills {
		if at, ok := failedSincePayment(b); ok && (firstFailure.IsZero() || at.Before(firstFailure)) {
			firstFailure = at
		}
	}
	for _, b := range bills {
		if at, ok := failedSincePayment(b); b.inDebt() && (!ok || at.Equal(firstFailure)) {
			end = latest(end, latest(b.failures[len(b.failures)-1].Add(grace), b.NextAttempt.Add(leeway)))
		}
	}
	if firstFailure.IsZero() && s.Status == stripesim.PastDue {
		end = latest(end, cmp.Or(r.behindSince, r.lastSecond).Add(grace))
	}
	return end
}

// A purchase is a Checkout session in payment mode that was paid.
type purchase struct {
	product string
	charge  string
	paidAt  time.Time
}

// purchaseBounds adds up the time that a user bought of each product, since none of it may be lost to an overlap.
func (a *Auditor) purchaseBounds(purchases []purchase) bounds {
	bought := func(counted ...money) (claims []claim) {
		for _, product := range slices.Concat(plans, addOns) {
			var end time.Time
			for _, p := range purchases {
				if p.product != product {
					continue
				}
				if m, _ := a.moneyOf(p.charge); !slices.Contains(counted, m) {
					continue
				}
				if end = latest(end, p.paidAt).Add(lasts[product]); lasts[product] == 0 {
					end = forever
				}
			}
			if !end.IsZero() {
				claims = append(claims, claim{{product, 1, end, "purchase"}})
			}
		}
		return claims
	}
	return bounds{owed: bought(kept), allowed: bought(kept, returning)}
}

func grantBounds(grants []Grant) (b bounds) {
	for _, g := range grants {
		until := forever
		if g.Until != nil {
			until = *g.Until
		}
		b.owed = append(b.owed, claim{{g.Plan, g.Quantity, until, "manual grant"}})
	}
	b.allowed = b.owed
	return b
}

func (e entry) is(other entry) bool { return e.ID == other.ID }
