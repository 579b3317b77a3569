package convergence

import (
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// The settings that the Pawl under test must run with. They are its defaults.
const (
	leeway = 24 * time.Hour
	grace  = 7 * day
)

// access is how long a subscription lets its user in, and why. A zero time means not at all.
type access struct {
	Until  time.Time
	Reason string
}

// standing is where a subscription stands.
type standing struct {
	stripesim.Subscription
	access access
	floor  time.Time
	live   bool

	// owedUntil is the end of the time that the customer has paid for, or has on trial or on trust from Stripe.
	// No setting and no fine print enters into it: refusing access before then locks out a paying customer.
	owedUntil time.Time
}

// bill is an invoice with what became of its money.
type bill struct {
	stripesim.Invoice
	periodEnd  time.Time // Of the period it was made in or for.
	failedAt   time.Time // The latest failure, while it is open.
	returnedAt time.Time // When the last of its money went back.
}

func (b bill) paid() bool { return b.Status == stripesim.InvoicePaid }

// opensPeriod tells a period's own invoice from one that holds only prorations.
func (b bill) opensPeriod() bool { return !b.Lines[len(b.Lines)-1].Proration }

func (a *Auditor) billsOf(id string) []bill {
	var bills []bill
	for _, invoiceID := range a.stripe.Subscription(id).Invoices {
		b := bill{Invoice: a.stripe.Invoice(invoiceID)}
		b.periodEnd = b.Lines[len(b.Lines)-1].End
		if b.Charge != "" {
			switch charge := a.stripe.Charge(b.Charge); {
			case charge.Status == stripesim.ChargeFailed && b.Status == stripesim.InvoiceOpen:
				b.failedAt = charge.Created
			case charge.AmountRefunded == charge.Amount:
				b.returnedAt = charge.RefundedAt
			case charge.Dispute != "" && a.stripe.Dispute(charge.Dispute).Status == stripesim.DisputeLost:
				b.returnedAt = a.stripe.Dispute(charge.Dispute).ClosedAt
			}
		}
		bills = append(bills, b)
	}
	return bills
}

// standings returns a subscription's true standing first, and then any other that its events, with their
// whole-second times, support just as well.
func (a *Auditor) standings(r *record) []standing {
	bills := a.billsOf(r.id)
	var all []standing
	for _, state := range r.candidates() {
		for _, lastPaid := range lastPaidCandidates(bills) {
			// A payment in the very second of the last change may have come before it or after it.
			for _, newsSince := range []time.Time{r.lastSecond.Add(time.Second), r.lastSecond} {
				for _, graceEnd := range r.graceEnds(state, bills, lastPaid) {
					s := r.standing(state, bills, lastPaid, newsSince, graceEnd)
					if !slices.ContainsFunc(all, func(other standing) bool { return other.access == s.access && other.terms() == s.terms() }) {
						all = append(all, s)
					}
				}
			}
		}
	}
	return all
}

// lastPaidCandidates returns the newest paid bill, or a zero one. After it come those of the same second that
// reach further, and so look newer.
func lastPaidCandidates(bills []bill) []bill {
	var last []bill
	for _, b := range slices.Backward(bills) {
		if b.paid() && (last == nil || b.Created.Equal(last[0].Created) && b.periodEnd.After(last[0].periodEnd)) {
			last = append(last, b)
		}
	}
	if last == nil {
		return []bill{{}}
	}
	return last
}

func (r *record) standing(state stripesim.Subscription, bills []bill, lastPaid bill, newsSince, graceEnd time.Time) standing {
	s := standing{Subscription: state, access: access{Reason: "none"}, floor: r.protection.floor()}
	switch s.Status {
	case stripesim.Active:
		s.access, s.live, s.owedUntil = access{s.PeriodEnd.Add(leeway), "active"}, true, s.PeriodEnd
	case stripesim.Trialing:
		s.access, s.live, s.owedUntil = access{s.PeriodEnd.Add(leeway), "trial"}, true, s.PeriodEnd
	case stripesim.PastDue:
		s.access = access{latest(graceEnd, lastPaid.periodEnd.Add(leeway)), "grace"}
		s.owedUntil = earliest(lastPaid.periodEnd, s.PeriodEnd)
	case stripesim.Canceled:
		s.access = access{s.EndedAt, "ended"}
	}

	if !s.Ended() {
		for _, b := range bills {
			if until := b.periodEnd.Add(leeway); b.paid() && !b.ClosedAt.Before(newsSince) && until.After(s.access.Until) {
				s.access, s.live = access{until, "payment"}, true
			}
		}
		if !s.CancelAt.IsZero() {
			s.access.Until, s.owedUntil = earliest(s.access.Until, s.CancelAt), earliest(s.owedUntil, s.CancelAt)
		}
	}
	if s.floor.After(s.access.Until) {
		s.access = access{s.floor, "protected"}
	}
	if at := moneyGoneAt(state, bills, lastPaid); !at.IsZero() {
		s.live, s.owedUntil = false, time.Time{}
		if s.access.Until.After(at) {
			s.access = access{at, "revoked"}
		}
	}
	return s
}

// graceEnds follows the debt that has been failing longest, so that each new unpaid month does not buy more time.
// After it come those that first failed in the same second.
func (r *record) graceEnds(s stripesim.Subscription, bills []bill, lastPaid bill) (ends []time.Time) {
	var first time.Time
	for _, f := range r.failures {
		switch b := bills[slices.IndexFunc(bills, func(b bill) bool { return b.ID == f.invoice })]; {
		case b.failedAt.IsZero() || f.at.Before(lastPaid.Created) || ends != nil && f.at.After(first):
		case b.NextAttempt.IsZero():
			first, ends = f.at, append(ends, b.failedAt.Add(grace))
		default:
			first, ends = f.at, append(ends, b.NextAttempt.Add(leeway))
		}
	}
	if ends == nil {
		return []time.Time{r.behind[s.PeriodEnd].Add(grace)}
	}
	return ends
}

// moneyGoneAt returns when nothing was left of what paid for the latest paid period, or zero if something is.
func moneyGoneAt(s stripesim.Subscription, bills []bill, lastPaid bill) time.Time {
	if first := bills[0]; !lastPaid.paid() {
		if first.Status == stripesim.InvoiceVoid && s.Status != stripesim.IncompleteExpired {
			return first.ClosedAt // The bank debit failed.
		}
		return time.Time{}
	}
	var gone time.Time
	for _, b := range bills {
		switch {
		case !b.paid() || !b.periodEnd.Equal(lastPaid.periodEnd):
		case b.AmountDue == 0 && !b.opensPeriod():
		case b.returnedAt.IsZero():
			return time.Time{} // Money stayed, or the period was paid from credit.
		default:
			gone = latest(gone, b.returnedAt)
		}
	}
	return gone
}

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
