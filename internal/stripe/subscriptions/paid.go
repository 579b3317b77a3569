package subscriptions

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// CheckChange refuses a change that is to be made in the portal, wherever SetItem would find the subscription not paid up.
func (c *Changer) CheckChange(ctx context.Context, user string, asked checkout.PortalChange) error {
	r, s, err := c.open(ctx, Target{User: user, Subscription: asked.Subscription}, onlyTheCurrent)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(s.Items, func(held schema.Item) bool { return held.ID == asked.Item })
	if i < 0 {
		return errBusy
	}
	next := change{edits: replace(s.Items[i], schema.Item{Price: asked.Price, Quantity: asked.Quantity})}
	if !s.paidUp(next.edits) {
		return errNotPaidUp
	}
	if err := r.checkSeatsInPortal(ctx, s, s.Items[i], asked); err != nil {
		return err
	}
	next.update = s.editParams(next.edits)
	if err := s.prorate(next.update, BillNow, nil); err != nil {
		return err
	}
	next.quote, err = r.quote(ctx, s, next.update, nil)
	if err != nil {
		return err
	}
	return r.checkCredit(ctx, s, next, BillNow)
}

// paidUp reports whether the money for the running period has been paid and kept. Otherwise Stripe would credit
// unused time that nobody paid for, and paying a small invoice would make an unpaid subscription active again.
func (s *subscription) paidUp(edits []edit) bool {
	collecting := rules.PaidOrOnTrial(s.Status) && s.PauseBehavior == ""
	if !collecting || s.stored.RevokedAt != 0 {
		return false
	}
	for _, verdict := range s.stored.Items {
		edited := slices.ContainsFunc(edits, func(e edit) bool { return e.from.ID == verdict.Holds.Item })
		// An add-on whose money went back holds up only a change to itself.
		revoked := verdict.Reversal.At != 0
		if revoked && edited || !revoked && verdict.UnpaidSince != 0 {
			return false
		}
	}
	return true
}

// checkCredit refuses a change that gives back more for the rest of the period than was paid for it. Stripe credits
// an invoice that is still open and, in classic mode, a change that was never billed. A change that costs money may be made.
func (r *request) checkCredit(ctx context.Context, s *subscription, next change, bill Bill) (err error) {
	q := next.quote
	switch {
	case bill == BillNone || s.trialing():
		return nil
	case bill == BillNextInvoice:
		// The lines are the same, and among a renewal's they could not be told from those that wait already.
		atOnce := maps.Clone(next.update)
		atOnce.Set("proration_behavior", prorations[BillNow])
		q, err = r.quote(ctx, s, atOnce, nil)
	}
	if err != nil || q.difference() >= 0 {
		return err
	}
	// The prorations that wait for an invoice are billed together with the credit.
	charged := slices.DeleteFunc(slices.Clone(q.lines), func(l schema.Line) bool { return !l.Proration || q.prorates(l) })
	// Stripe is asked, because the period may be older than Pawl's events. Its invoice is made a moment after it begins.
	for invoice, err := range r.invoicesSince(ctx, min(s.EarliestPeriodStart(), s.readAt).Add(-time.Hour)) {
		if err != nil {
			return err
		}
		known := s.stored.Invoices[invoice.ID]
		wentBack := known != nil && known.Reversal(r.policy).At != 0
		if invoice.State == schema.InvoicePaid && !wentBack {
			charged = append(charged, invoice.Lines...)
		}
	}
	credits := slices.DeleteFunc(slices.Clone(q.lines), func(l schema.Line) bool { return !q.prorates(l) || l.Amount >= 0 })
	if exceeds(credits, charged, q.date) {
		return errUnpaidCredit
	}
	return nil
}

// exceeds reports whether credits come to more than what was charged for their items from a date on.
func exceeds(credits, charged []schema.Line, from schema.Time) bool {
	var credited, paid float64
	for _, credit := range credits {
		credited -= float64(credit.Amount)
	}
	for _, line := range charged {
		isCredited := slices.ContainsFunc(credits, func(credit schema.Line) bool {
			return cmp.Or(line.ID, credit.ID) == credit.ID && line.PeriodEnd == credit.PeriodEnd
		})
		if isCredited && line.PeriodEnd > max(from, line.PeriodStart) {
			left := float64(line.PeriodEnd-max(from, line.PeriodStart)) / float64(line.PeriodEnd-line.PeriodStart)
			paid += float64(line.Amount)*left + 1 // Each line is rounded to a cent.
		}
	}
	return credited > paid
}

// invoicesSince yields the subscription's invoices as Stripe shows them, the newest first.
func (r *request) invoicesSince(ctx context.Context, since schema.Time) iter.Seq2[*schema.Invoice, error] {
	return func(yield func(*schema.Invoice, error) bool) {
		filter := url.Values{"subscription": {r.id}, "created[gte]": {unix(since)}}
		for fetched, err := range r.stripe.List(ctx, stripeapi.Invoice, filter) {
			if err != nil {
				yield(nil, err)
				return
			}
			event, _ := fetched.Decode()
			if event.Invoice != nil && !yield(event.Invoice, nil) {
				return
			}
		}
	}
}
