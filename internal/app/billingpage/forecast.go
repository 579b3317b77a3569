package billingpage

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// This file works out the next invoice as Stripe will: list prices, less the discount, less the customer's credit.
// A wrong promise is worse than none, so each step gives up where the facts leave any doubt.

const (
	// sameMoment is how far apart in time a change and the invoice that is made for it can be.
	sameMoment schema.Time = 5
	// leastCharge is about the least that Stripe collects. It moves a smaller amount to the customer's balance.
	leastCharge = 50
)

func (v view) nextPayment() *NextPayment {
	at := v.nextInvoiceAt()
	if at == 0 {
		return nil
	}
	next := &NextPayment{At: *at.UTC()}
	if amount, known := v.amountDue(at); known {
		next.Amount = &amount
	}
	return next
}

// nextInvoiceAt returns when Stripe will next make an invoice that it collects, or none.
func (v view) nextInvoiceAt() schema.Time {
	// Stripe leaves the invoices of an unpaid subscription as drafts.
	if !rules.Billing(v.Status) || v.Status == rules.StatusUnpaid {
		return 0
	}
	at := v.renewal()
	// A phase may be billed as soon as it begins.
	if change := v.scheduledChange(); change != nil {
		at = min(at, schema.TimeOf(&change.At))
	}
	if !v.RunsPast(at) {
		if !v.hasOpenCharges() {
			return 0
		}
		at = v.SetToEndAt()
	}
	if v.pausedAt(at) {
		return 0
	}
	return at
}

func (v view) amountDue(at schema.Time) (amount int64, known bool) {
	pricing := v.Snapshot.Pricing
	unpriced := pricing == nil || pricing.Taxed || v.Snapshot.Cut
	unsettled := v.hasOpenCharges() || v.mayChangeBy(at) || v.endsWithinPeriodFrom(at)
	if unpriced || unsettled {
		return 0, false
	}
	list := v.listAmountAt(at)
	if list == nil {
		return 0, false
	}
	off, known := v.discountAt(at, *list)
	if !known {
		return 0, false
	}
	balance, known := v.balanceAt(at)
	amount = max(0, *list-off+balance)
	tooSmall := amount > 0 && amount < leastCharge
	return amount, known && !tooSmall
}

// hasOpenCharges reports whether usage or prorations may be waiting for the next invoice. A trial has neither.
func (v view) hasOpenCharges() bool {
	if v.Status == rules.StatusTrialing {
		return false
	}
	return slices.ContainsFunc(v.Snapshot.Items, schema.Item.Metered) || v.hasUnbilledChange()
}

// hasUnbilledChange reports whether the items changed with no invoice for it. No event says whether its prorations wait or were waived.
func (v view) hasUnbilledChange() bool {
	var renewed schema.Time
	for _, item := range v.Snapshot.Items {
		renewed = max(renewed, v.periodStart(item))
	}
	for _, at := range v.Facts.ItemChanges {
		if at > renewed+sameMoment && !v.billedChangeAt(at) {
			return true
		}
	}
	// A fetched subscription does not tell of changes, but its items then differ from its invoices.
	charged := v.lastCharged(renewed)
	if len(charged) == 0 {
		return false
	}
	for _, item := range v.Snapshot.Items {
		line, found := charged[itemKey(item)]
		delete(charged, itemKey(item))
		billedEarlier := !found && v.periodStart(item) < renewed
		if item.Metered() || billedEarlier {
			continue
		}
		// The lines of a tiered price each show a part of the quantity.
		sameQuantity := line.Quantity == item.Quantity || !item.PerUnit && !line.Proration
		if line.Price != item.Price || !sameQuantity {
			return true
		}
	}
	return len(charged) > 0
}

func (v view) billedChangeAt(at schema.Time) bool {
	return slices.ContainsFunc(v.invoices, func(invoice *rules.Invoice) bool {
		// The change of a pending update takes effect when its invoice is paid.
		near := max(invoice.Created-at, at-invoice.Created) <= sameMoment || max(invoice.PaidAt-at, at-invoice.PaidAt) <= sameMoment
		return near && slices.ContainsFunc(invoice.Lines, func(line schema.Line) bool { return line.Proration })
	})
}

// lastCharged returns, by item, the newest line that charged for time since a moment, unless a later invoice only gave that time back.
func (v view) lastCharged(since schema.Time) map[string]schema.Line {
	charged := map[string]schema.Line{}
	for _, invoice := range v.invoices {
		if invoice.Void() && slices.Contains(v.Facts.Proposals, invoice.ID) {
			continue
		}
		lines := slices.DeleteFunc(slices.Clone(invoice.Lines), func(line schema.Line) bool { return line.PeriodStart < since })
		for _, line := range lines {
			if line.Credit() {
				delete(charged, itemKey(line.Item))
			}
		}
		for _, line := range lines {
			if !line.Credit() {
				charged[itemKey(line.Item)] = line
			}
		}
	}
	return charged
}

func itemKey(item schema.Item) string { return cmp.Or(item.ID, item.Price) }

// mayChangeBy reports whether a change waits for its payment, or a schedule's next phase begins by then. A phase names prices by id alone.
func (v view) mayChangeBy(at schema.Time) bool {
	if v.Snapshot.PendingInvoice != "" {
		return true
	}
	if v.Snapshot.Schedule == "" {
		return false
	}
	phases := v.RunningSchedule().Phases
	return len(phases) == 0 || slices.ContainsFunc(phases, func(phase schema.Phase) bool { return phase.Start > v.Snapshot.At && phase.Start <= at })
}

// endsWithinPeriodFrom reports whether the subscription ends before a period that begins then is over, so that Stripe prorates it.
func (v view) endsWithinPeriodFrom(at schema.Time) bool {
	end := v.SetToEndAt()
	return end != 0 && slices.ContainsFunc(v.renewingAt(at), func(item schema.Item) bool {
		return end.UTC().Before(afterInterval(*at.UTC(), item))
	})
}

func afterInterval(start time.Time, item schema.Item) time.Time {
	count := int(max(item.IntervalCount, 1))
	switch item.Interval {
	case "day":
		return start.AddDate(0, 0, count)
	case "week":
		return start.AddDate(0, 0, 7*count)
	case "month":
		return start.AddDate(0, count, 0)
	}
	return start.AddDate(count, 0, 0)
}

// discountAt returns what will be taken off a list amount.
func (v view) discountAt(at schema.Time, list int64) (off int64, known bool) {
	ids := v.discountsOf(v.Snapshot, at)
	// No event shows which came last of two snapshots of one second that differ only in their discounts.
	for _, other := range v.Facts.Snapshots {
		if !other.Creation && !slices.Equal(ids, v.discountsOf(&other, at)) {
			return 0, false
		}
	}
	if len(ids) == 0 {
		return 0, !v.customer.Standing.Discounted
	}
	terms, known := v.Facts.Discounts[ids[0]]
	inOtherCurrency := terms.AmountOff > 0 && terms.Currency != v.Snapshot.Currency
	mayBeOnDraft := terms.Once && v.awaitsInvoice()
	inDoubt := !known || len(ids) > 1 || inOtherCurrency || mayBeOnDraft
	if inDoubt || !v.discountCoversAll(terms, at) {
		return 0, false
	}
	percent := math.Round(float64(list) * terms.PercentOff / 100)
	return min(list, terms.AmountOff+int64(percent)), true
}

// discountsOf returns the ids of a snapshot's discounts, without those that are known to be over by then.
func (v view) discountsOf(snapshot *rules.Snapshot, at schema.Time) []string {
	if snapshot.Pricing == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(snapshot.Pricing.Discounts), func(id string) bool {
		terms := v.Facts.Discounts[id]
		ended := terms.End != 0 && terms.End <= at
		return ended || terms.Once && v.usedUp(terms)
	})
}

func (v view) usedUp(terms schema.Discount) bool {
	return slices.ContainsFunc(v.invoices, func(invoice *rules.Invoice) bool {
		return invoice.Created >= terms.Start && slices.ContainsFunc(invoice.Lines, func(line schema.Line) bool { return line.Discount > 0 })
	})
}

// discountCoversAll reports whether a coupon applies to all that renews. It may be for some products only, which no
// event shows. So with several items, each must have been discounted since it began.
func (v view) discountCoversAll(terms schema.Discount, at schema.Time) bool {
	for _, item := range v.renewingAt(at) {
		lines, billedAt := v.periodLines(item)
		seen := billedAt > terms.Start || billedAt == terms.Start && v.usedUp(terms)
		discounted := slices.ContainsFunc(lines, func(line schema.Line) bool { return line.Discount > 0 })
		covered := len(v.Snapshot.Items) == 1
		if seen {
			covered = discounted
		}
		if !covered {
			return false
		}
	}
	return true
}

// balanceAt returns the customer's balance, unless another invoice may use it first.
func (v view) balanceAt(at schema.Time) (balance int64, known bool) {
	balance, known = v.customer.Balance(v.Snapshot.Currency, v.customerInvoices)
	if balance == 0 {
		return 0, known
	}
	shared := v.otherInvoiceAt != 0 && v.otherInvoiceAt <= at
	return balance, known && !shared && !v.awaitsInvoice()
}

// awaitsInvoice reports whether a period has begun whose invoice Pawl has not seen finalized. Stripe keeps it a draft for an hour.
func (v view) awaitsInvoice() bool {
	if v.Status == rules.StatusTrialing {
		return false
	}
	return slices.ContainsFunc(v.Snapshot.Items, func(item schema.Item) bool {
		return !slices.ContainsFunc(v.invoices, func(invoice *rules.Invoice) bool {
			billsPeriod := slices.ContainsFunc(invoice.Lines, func(line schema.Line) bool { return line.PeriodEnd >= v.Snapshot.PeriodEndOf(item) })
			return billsPeriod && !invoice.Draft
		})
	})
}
