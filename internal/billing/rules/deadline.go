package rules

import (
	"slices"

	"github.com/pawl/pawl/schema"
)

// Steps holds an item's deadline as each step of the rule leaves it.
type Steps struct {
	Snapshot, Payment, Cancellation, Clamp, Revocation Deadline
}

// A Verdict is what one item of a subscription gives, and how that came about.
type Verdict struct {
	// Holds is the item's plan and quantity in Stripe. Its grants may give less.
	Holds     Grant
	PeriodEnd schema.Time
	Grants    []Grant
	Steps     Steps
	// UnpaidSince is set if the item is in debt although Stripe calls the subscription active.
	UnpaidSince schema.Time
	Reversal    Reversal

	// PaidUnseen is true if a payment that is newer than the snapshot sets the deadline.
	PaidUnseen bool
}

// judge is the only place where a subscription's deadlines are computed.
// Paid time is kept. Unpaid time is lent, and not for long.
func (h *history) judge(it *item) Verdict {
	v := Verdict{Holds: it.holds, PeriodEnd: it.PeriodEnd, Reversal: h.revocation(it)}
	if h.snapshot != nil && PaidOrOnTrial(h.snapshot.Status) {
		v.UnpaidSince = h.hiddenDebt(it)
	}

	grants, holds := h.byStatus(it, v.UnpaidSince)
	v.Steps.Snapshot = latest(grants)

	payments := h.unseenPayments(it)
	grants = append(grants, payments...)
	v.Steps.Payment = latest(grants)
	v.PaidUnseen = len(payments) > 0 && latest(payments).Until == v.Steps.Payment.Until

	if cancelAt := h.cancelAt(); cancelAt != 0 {
		for i, g := range grants {
			if g.Reason != ReasonEnded {
				grants[i].Until = min(g.Until, cancelAt)
			}
		}
	}
	v.Steps.Cancellation = latest(grants)

	// A protection promises the subscription's plan, and not the add-ons beside it.
	if floor := h.Protection.Floor(); floor != 0 && it.holds.AddOn == h.items[0].holds.AddOn {
		if holds.AddOn && !it.holds.AddOn {
			// The item was an add-on when it was last paid for. Holding that would give no access.
			holds = it.holds
		}
		grants = append(grants, holds.until(floor, ReasonProtected))
	}
	v.Steps.Clamp = latest(grants)

	// Revoking comes after the choice among the grants, so that a grant which was cut short says so.
	v.Grants = h.policy.Catalog.distinct(grants)
	for i, g := range v.Grants {
		v.Grants[i] = g.revoked(v.Reversal.At)
	}
	v.Steps.Revocation = Grant{Deadline: v.Steps.Clamp}.revoked(v.Reversal.At).Deadline
	return v
}

// byStatus returns what the snapshot's status gives an item, and the plan and quantity that a protection would hold.
func (h *history) byStatus(it *item, unpaidSince schema.Time) (grants []Grant, holds Grant) {
	s := h.snapshot
	var lentUntil Deadline
	switch {
	case s == nil:
		return nil, it.holds
	case unpaidSince != 0:
		lentUntil = Deadline{unpaidSince.Add(h.policy.Grace), ReasonGrace}
	case s.Status == StatusPastDue:
		lentUntil = Deadline{h.graceEnd(), ReasonGrace}
	case s.Status == StatusUnpaid:
	case s.Status == StatusCanceled && s.CancelReason == "payment_failed":
		lentUntil = Deadline{h.endedAt(), ReasonEnded}

	case s.Status == StatusActive:
		return []Grant{it.holds.until(it.PeriodEnd.Add(h.policy.Leeway), ReasonActive)}, it.holds
	case s.Status == StatusTrialing:
		return []Grant{it.holds.until(it.PeriodEnd.Add(h.policy.Leeway), ReasonTrial)}, it.holds
	case s.Status == StatusCanceled:
		return []Grant{it.holds.until(h.endedAt(), ReasonEnded)}, it.holds
	default:
		return nil, it.holds
	}

	// The cases that get here are those of a debt.
	grants = h.paidTime(it)
	holds, ok := h.lent(it)
	if ok {
		grants = append(grants, holds.until(lentUntil.Until, lentUntil.Reason))
	}
	return grants, holds
}

// endedAt returns when a canceled subscription ended. A test clock can put ended_at after the event that tells of it.
func (h *history) endedAt() schema.Time { return earliest(h.snapshot.EndedAt, h.snapshot.At) }

// cancelAt returns when a scheduled cancellation takes effect, or none.
func (h *history) cancelAt() schema.Time {
	switch s := h.snapshot; {
	case s == nil:
		return 0
	case s.CancelAtPeriodEnd:
		return earliest(s.CancelAt, s.PeriodEnd)
	default:
		return s.CancelAt
	}
}

// deciding returns the verdicts that set the subscription's own deadline: its plans' or, with no plan, its add-ons'.
func deciding(verdicts []Verdict) []Verdict {
	return slices.DeleteFunc(slices.Clone(verdicts), func(v Verdict) bool { return v.Holds.AddOn != verdicts[0].Holds.AddOn })
}
