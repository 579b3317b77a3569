package convergence

import (
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// money says what became of an amount that was asked for.
type money string

const (
	kept        money = "paid"            // The seller still has some of it.
	awaited     money = "being collected" // It has neither failed nor fallen due.
	waived      money = "waived"          // It was voided or written off before that.
	proposed    money = "proposed"        // It is for a pending update, so nothing was bought.
	unpaid      money = "unpaid"
	chargedBack money = "charged back"
	refunded    money = "refunded"
	returning   money = "refunded, yet not all back" // It was refunded, but the bank sent the refund back, or a part was paid from the balance.
)

func (m money) wentBack() bool  { return m == chargedBack || m == refunded || m == returning }
func (m money) wentWrong() bool { return m == unpaid || m.wentBack() }

// moneyOf says what became of a successful charge. An empty id stands for a payment that needed no charge.
func (a *Auditor) moneyOf(chargeID string) money {
	charge := a.stripe.Charge(chargeID)
	if charge.Status != stripesim.ChargeSucceeded {
		return kept
	}
	back := charge.AmountRefunded
	for _, refund := range a.stripe.RefundsOf(chargeID) {
		if refund.Status == stripesim.RefundFailed {
			back += refund.Amount
		}
	}
	// Exchange rates move the amount of a dispute, so nine tenths count as all.
	dispute := a.stripe.Dispute(charge.Dispute)
	switch {
	case dispute.Lost() && (back+dispute.Amount)*10 >= charge.Amount*9:
		return chargedBack
	case charge.AmountRefunded >= charge.Amount:
		return refunded
	case back >= charge.Amount:
		return returning
	}
	return kept
}

// moneyOfPaid says what became of a paid invoice.
func (a *Auditor) moneyOfPaid(invoice stripesim.Invoice) money {
	m := a.moneyOf(invoice.Charge)
	if m == kept && invoice.AmountDue > 0 && a.stripe.CashKept(invoice.ID) <= 0 {
		m = refunded // Outside Stripe.
	}
	if m == refunded && invoice.FromBalance() > 0 {
		return returning
	}
	return m
}

// A bill is an invoice with what became of its money.
type bill struct {
	stripesim.Invoice
	money    money
	failures []time.Time
	// onTrust says that Stripe called the subscription good when the bill was made.
	onTrust bool
}

func (a *Auditor) billsOf(r *record) []*bill {
	var bills []*bill
	for _, id := range a.stripe.Subscription(r.id).Invoices {
		b := &bill{Invoice: a.stripe.Invoice(id), failures: r.failures[id], onTrust: isGood(r.madeIn[id])}
		if b.Overdue {
			b.failures = sortedTimes(append(slices.Clone(b.failures), b.DueAt))
		}
		switch {
		case b.Status == stripesim.InvoicePaid:
			b.money = a.moneyOfPaid(b.Invoice)
		case b.Pending:
			b.money = proposed
		case len(b.failures) > 0:
			b.money = unpaid
		case b.Unsettled():
			b.money = awaited
		default:
			b.money = waived
		}
		bills = append(bills, b)
	}
	return bills
}

func isGood(status stripesim.Status) bool {
	return status == stripesim.Active || status == stripesim.Trialing
}

// An entry is an invoice line that charges or credits an item for a stretch of time.
type entry struct {
	*stripesim.Line
	bill *bill
	slot string
}

func (e entry) isCharge() bool { return e.Amount > 0 }

// cash returns what the entry asks for or gives back, after discounts, in cents a year.
func (e entry) cash() int64 { return e.yearly(stripesim.Line.Net) }

// oneTimeDiscount returns a discount that does not follow the price through later changes, in cents a year.
func (e entry) oneTimeDiscount() int64 {
	if e.Coupon.Duration != stripesim.Once {
		return 0
	}
	return e.yearly(func(line stripesim.Line) int64 { return line.Discount })
}

// yearly adds up an amount over the entry's tiers, and scales it from the entry's time to a year.
func (e entry) yearly(amount func(stripesim.Line) int64) int64 {
	var sum int64
	for _, line := range e.bill.Lines {
		otherTier := e.Part > 0 && line.Part > 0 && line.Item.ID == e.Item.ID
		if line.ID == e.ID || otherTier {
			sum += amount(line)
		}
	}
	months := 1
	if e.Item.Price.Interval == stripesim.Yearly {
		months = 12
	}
	if e.Proration {
		whole := e.End.Unix() - e.End.AddDate(0, -months, 0).Unix()
		sum = sum * whole / max(e.End.Unix()-e.Start.Unix(), 1)
	}
	return sum * 12 / int64(months)
}

func (e entry) spans(t time.Time) bool { return !t.Before(e.Start) && t.Before(e.End) }

// sameChange reports whether two entries were billed together for one change.
func (e entry) sameChange(other entry) bool {
	return e.bill == other.bill && e.Start.Equal(other.Start)
}

// An order is what a subscription held in one slot from some time on. That of a removed item has no units.
type order struct {
	stripesim.Item
	slot string
	from time.Time
}

// A ledger is all that the auditor knows of one subscription.
type ledger struct {
	stripesim.Subscription // As Stripe shows it.

	orders   []order // These three have the oldest first.
	bills    []*bill
	entries  []entry
	ends     []time.Time // When something that was billed or is shown runs out.
	graceEnd time.Time
	floor    time.Time
}

// ledgerOf returns a subscription's ledger, if it is in the given state.
func (a *Auditor) ledgerOf(r *record, state stripesim.Subscription) *ledger {
	l := &ledger{Subscription: state, orders: r.orders, bills: a.billsOf(r), floor: r.protection.floor()}
	for _, b := range l.bills {
		for i, line := range b.Lines {
			// The credit for time that a coupon paid for is zero. The first of a price's tiers stands for them all.
			costs := line.Amount != 0 || line.Proration
			if costs && line.Part <= 1 && b.money != proposed {
				l.entries = append(l.entries, entry{&b.Lines[i], b, slotOf(line.Item)})
			}
		}
	}
	slices.SortStableFunc(l.entries, func(a, b entry) int { return a.Start.Compare(b.Start) })
	for _, e := range l.entries {
		l.ends = append(l.ends, e.End)
	}
	for _, item := range l.Items {
		l.ends = append(l.ends, item.PeriodEnd)
	}
	l.ends = sortedTimes(l.ends)
	behindSince := r.behindSince
	if state.Status == stripesim.PastDue && behindSince.IsZero() { // A tie is being read another way.
		behindSince = r.lastSecond
	}
	l.graceEnd = graceEnd(l.bills, behindSince)
	return l
}

// graceEnd returns the latest time to which grace may last: Stripe's next attempt, or some days after a failure.
func graceEnd(bills []*bill, behindSince time.Time) time.Time {
	var end time.Time
	if !behindSince.IsZero() {
		end = behindSince.Add(grace)
	}
	for _, b := range bills {
		if b.money == awaited && !b.DueAt.IsZero() {
			end = latest(end, b.DueAt.Add(grace))
		}
		if b.money == unpaid && !b.pilesOnADebt(bills) {
			end = latest(end, b.failures[len(b.failures)-1].Add(grace))
			end = latest(end, b.NextAttempt.Add(leeway))
			end = latest(end, b.DueAt.Add(grace))
		}
	}
	return end
}

// pilesOnADebt reports whether a bill failed while an older one for the periods of the same items was open, and all
// bills since are unpaid too. Such a bill earns no grace, or a customer would never have to pay.
func (b *bill) pilesOnADebt(bills []*bill) bool {
	return slices.ContainsFunc(bills[:slices.Index(bills, b)], func(older *bill) bool {
		open := older.money == unpaid && older.Unsettled()
		if !open || !older.failures[0].Before(b.failures[0]) || !older.renewsAllOf(b) {
			return false
		}
		return !slices.ContainsFunc(bills, func(other *bill) bool {
			paidSince := other.Status == stripesim.InvoicePaid && !other.ClosedAt.Before(older.failures[0])
			return paidSince || other.money != unpaid && !other.Created.Before(older.Created)
		})
	})
}

func (b *bill) usesCredit() bool {
	return b.CreditBefore > 0 || slices.ContainsFunc(b.Lines, func(line stripesim.Line) bool { return line.Amount < 0 })
}

// renewsAllOf reports whether a bill is a renewal of every item on another bill, up to that one's time.
func (b *bill) renewsAllOf(other *bill) bool {
	for _, line := range other.Lines {
		renews := func(own stripesim.Line) bool {
			return !own.Proration && own.Item.ID == line.Item.ID && !own.End.Before(line.Start)
		}
		if !slices.ContainsFunc(b.Lines, renews) {
			return false
		}
	}
	return b.BillingReason == "subscription_cycle"
}

// entriesAt returns the entries for one slot at one moment, oldest first.
func (l *ledger) entriesAt(slot string, t time.Time) []entry {
	var found []entry
	for _, e := range l.entries {
		if e.slot == slot && e.spans(t) {
			found = append(found, e)
		}
	}
	return found
}

// entriesAround returns the entries for a moment, and then those for a leeway earlier, which may still decide access.
func (l *ledger) entriesAround(slot string, t time.Time) []entry {
	return slices.Concat(l.entriesAt(slot, t), l.entriesAt(slot, t.Add(-leeway)))
}

// itemIn returns the item that Stripe shows in a slot, which has no units if there is none.
func itemIn(s stripesim.Subscription, slot string) stripesim.Item {
	for _, item := range s.Items {
		if slotOf(item) == slot {
			return item
		}
	}
	return stripesim.Item{}
}

// endedOnPurpose reports whether somebody chose to end or pause the subscription by that time.
func (l *ledger) endedOnPurpose(t time.Time) bool {
	cutOff := l.CancelReason == stripesim.PaymentFailed || l.CancelReason == stripesim.PaymentDisputed
	dateHasCome := !l.CancelAt.IsZero() && !t.Before(l.CancelAt)
	pausedForDebt := l.PauseReason == stripesim.FirstPaymentFailure || l.PauseReason == stripesim.FinalPaymentFailure
	stopped := l.Status == stripesim.Canceled && !cutOff || l.Status == stripesim.Paused && !pausedForDebt
	return dateHasCome || stopped
}

// sound reports whether no bill has gone wrong, or will have by that time.
func (l *ledger) sound(t time.Time) bool {
	return !slices.ContainsFunc(l.bills, func(b *bill) bool { return b.wrongAt(t) })
}

// neverPaid reports whether the first bill failed, and none was paid since.
func (l *ledger) neverPaid() bool {
	anyPaid := slices.ContainsFunc(l.bills, func(b *bill) bool { return b.Status == stripesim.InvoicePaid })
	return len(l.bills) > 0 && l.bills[0].money == unpaid && !anyPaid
}

// wrongAt reports whether a bill has gone wrong, or will be late by that time if nothing more happens.
func (b *bill) wrongAt(t time.Time) bool {
	late := b.money == awaited && !b.DueAt.IsZero() && !t.Before(b.DueAt)
	return late || b.money.wentWrong()
}

func (l *ledger) inGrace(t time.Time) bool { return t.Before(l.graceEnd) }

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// sortedTimes sorts times in place, and drops repeats.
func sortedTimes(times []time.Time) []time.Time {
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

func date(t time.Time) string { return t.Format(time.DateTime) }
