package duplicates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/schema"
)

// A Refund is what is left of one charge of an invoice.
type Refund struct {
	Subscription string `json:"subscription_id"`
	Invoice      string `json:"invoice_id"`
	Charge       string `json:"charge_id"`
	// Amount is in the currency's smallest unit.
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	// Skipped says why nothing is to be refunded.
	Skipped string `json:"skipped,omitempty"`
	Done    bool   `json:"done"`

	invoice *schema.Invoice
	// paid holds the invoice and its payments, by which the writer ties the charge to the subscription.
	paid []schema.Fetched
}

// An invoice is one that was read from Stripe, and decoded.
type invoice struct {
	*schema.Invoice
	object schema.Fetched
}

// decodeInvoice leaves Invoice nil for one that belongs to no subscription.
func decodeInvoice(object schema.Fetched, err error) (invoice, error) {
	if err != nil {
		return invoice{}, err
	}
	event, err := object.Decode()
	return invoice{event.Invoice, object}, err
}

// refundNamed plans to give back the invoices that an operator named.
func (s *Resolver) refundNamed(ctx context.Context, ids []string, others []stripesync.Comparison) (all []Refund, _ error) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		in, err := decodeInvoice(s.stripe.Get(ctx, stripeapi.Invoice, id))
		if err != nil {
			return nil, fmt.Errorf("--invoice: %w", err)
		}
		if in.Invoice == nil || !slices.ContainsFunc(others, func(c stripesync.Comparison) bool { return c.Stored.ID == in.Subscription }) {
			return nil, fmt.Errorf("--invoice: %s is not of one of the user's other subscriptions", id)
		}
		refunds, err := s.planRefunds(ctx, in)
		if err != nil {
			return nil, err
		}
		all = append(all, refunds...)
	}
	return all, nil
}

// refundDoubles plans to give back each canceled subscription's latest payment, and the earlier ones for time that the
// kept subscription paid for too. The latest goes last: its refund revokes the subscription, which closes the finding.
func (s *Resolver) refundDoubles(ctx context.Context, kept stripesync.Comparison, canceled []stripesync.Comparison) (all []Refund, _ error) {
	keptPaid, err := s.keptInvoices(ctx, kept.Stored.ID)
	if err != nil {
		return nil, err
	}
	for _, c := range canceled {
		paid, err := s.paidInvoices(ctx, c.Stored.ID)
		if err != nil {
			return nil, err
		}
		for i, in := range slices.Backward(paid) {
			isLatest := i == 0
			if !isLatest && !slices.ContainsFunc(keptPaid, in.isDoubledBy) {
				continue
			}
			if in.PeriodEnd != 0 && in.PeriodEnd <= kept.InStripe.Since {
				all = append(all, Refund{
					Subscription: in.Subscription, Invoice: in.ID,
					Skipped: "its period was over before " + kept.Stored.ID + " began; to refund it all the same, name it with --invoice",
				})
				continue
			}
			refunds, err := s.planRefunds(ctx, in)
			if err != nil {
				return nil, err
			}
			all = append(all, refunds...)
		}
	}
	return all, nil
}

// isDoubledBy reports whether another invoice charged for the middle of the time that this one paid for.
func (in invoice) isDoubledBy(other invoice) bool {
	middle := (in.Created + in.PeriodEnd) / 2
	return in.AmountPaid > 0 && slices.ContainsFunc(other.Lines, func(line schema.Line) bool {
		return line.Amount > line.Discount && line.PeriodStart <= middle && middle < line.PeriodEnd
	})
}

// paidInvoices returns a subscription's 100 newest, the newest first.
func (s *Resolver) paidInvoices(ctx context.Context, subscription string) ([]invoice, error) {
	page, err := s.stripe.FirstPage(ctx, stripeapi.Invoice, url.Values{"subscription": {subscription}, "status": {"paid"}})
	if err != nil {
		return nil, err
	}
	var paid []invoice
	for _, object := range page {
		in, err := decodeInvoice(object, nil)
		if err != nil {
			return nil, err
		}
		if in.Invoice != nil {
			paid = append(paid, in)
		}
	}
	return paid, nil
}

// keptInvoices is paidInvoices without those whose money is known to have gone back. Their time was paid only once.
func (s *Resolver) keptInvoices(ctx context.Context, subscription string) ([]invoice, error) {
	paid, err := s.paidInvoices(ctx, subscription)
	if err != nil {
		return nil, err
	}
	rows, err := s.queries.ListInvoicesOfSubscriptions(ctx, []string{subscription})
	if err != nil {
		return nil, fmt.Errorf("read invoices: %w", err)
	}
	for _, row := range rows {
		facts, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return nil, err
		}
		if facts.Reversal(&rules.Policy{}).At != 0 {
			paid = slices.DeleteFunc(paid, func(in invoice) bool { return in.ID == row.ID })
		}
	}
	return paid, nil
}

// planRefunds plans to give back what is left of each charge that paid an invoice.
func (s *Resolver) planRefunds(ctx context.Context, in invoice) ([]Refund, error) {
	payments, listed, err := s.paymentsOf(ctx, in)
	if err != nil {
		return nil, err
	}
	paid := append([]schema.Fetched{in.object}, listed...)
	var refunds []Refund
	for _, payment := range payments {
		charges, err := s.stripe.Charges(ctx, payment)
		if err != nil {
			return nil, err
		}
		for _, object := range charges {
			charge, err := decodeCharge(object)
			if err != nil {
				return nil, err
			}
			if charge.Failed {
				continue
			}
			r := Refund{Subscription: in.Subscription, Invoice: in.ID, invoice: in.Invoice, paid: paid}
			r.setAmount(charge)
			refunds = append(refunds, r)
		}
	}
	if len(refunds) == 0 {
		return []Refund{{Subscription: in.Subscription, Invoice: in.ID, Skipped: "no money was paid through Stripe"}}, nil
	}
	return refunds, nil
}

// paymentsOf returns an invoice's payments, and the objects that had to be listed to learn them.
func (s *Resolver) paymentsOf(ctx context.Context, in invoice) (payments []schema.InvoicePayment, listed []schema.Fetched, _ error) {
	if in.AmountPaid == 0 {
		return nil, nil, nil
	}
	if len(in.Payments) > 0 {
		return in.Payments, nil, nil
	}
	// From basil on, an invoice does not name its payments.
	objects, err := s.stripe.InvoicePayments(ctx, url.Values{"invoice": {in.ID}})
	if err != nil {
		return nil, nil, err
	}
	for _, object := range objects {
		event, _ := object.Decode()
		if event.InvoicePayment != nil {
			payments = append(payments, *event.InvoicePayment)
			listed = append(listed, object)
		}
	}
	return payments, listed, nil
}

// A charge is one that was read from Stripe, and decoded.
type charge struct {
	*schema.Charge
	object schema.Fetched
}

func decodeCharge(object schema.Fetched) (charge, error) {
	event, err := object.Decode()
	if event.Charge == nil {
		return charge{}, cmp.Or(err, fmt.Errorf("%s is not a charge", object.ID()))
	}
	return charge{event.Charge, object}, nil
}

func (s *Resolver) readCharge(ctx context.Context, id string) (charge, error) {
	object, err := s.stripe.Get(ctx, stripeapi.Charge, id)
	if err != nil {
		return charge{}, err
	}
	return decodeCharge(object)
}

// setAmount sets what is left to refund of a charge, or why nothing is.
func (r *Refund) setAmount(c charge) {
	r.Charge = c.ID
	r.Currency = c.Currency
	r.Amount = 0
	r.Skipped = ""
	left := c.Amount - c.AmountRefunded
	switch {
	case left <= 0 || c.RefundedInFull:
		r.Skipped = "already refunded"
	case c.Disputed:
		r.Skipped = "it was disputed; see to it in Stripe's Dashboard"
	case left > r.invoice.AmountPaid:
		r.Skipped = "the charge paid for more than this invoice; see to it in Stripe's Dashboard"
	default:
		r.Amount = left
	}
}

// refund reads the charge again, gives back what is left of it, and applies the charge as it then is.
func (s *Resolver) refund(ctx context.Context, r *Refund) error {
	if r.Charge == "" {
		return nil
	}
	current, err := s.readCharge(ctx, r.Charge)
	if err != nil {
		return err
	}
	r.setAmount(current)
	if r.Skipped == "" && !r.Done {
		// The fixed idempotency key joins two runs that happen at once. But Stripe replays a key's
		// answer for a day, a failure too, so if the money has not moved, try once more with a fresh key.
		var mayBeReplayed bool
		current, mayBeReplayed, err = s.sendRefund(ctx, r, "pawl-duplicate-"+r.Charge)
		if mayBeReplayed {
			current, _, err = s.sendRefund(ctx, r, "")
		}
		if err != nil {
			return err
		}
	}
	_, err = s.syncer.Apply(ctx, store.SourceReconcile, slices.Concat(r.paid, []schema.Fetched{current.object})...)
	return err
}

// replayedStatuses are those of the failures that Stripe keeps under their idempotency key.
var replayedStatuses = []int{http.StatusBadRequest, http.StatusPaymentRequired, http.StatusInternalServerError}

// sendRefund sends no amount. Stripe then refunds whatever is left of the charge, so it cannot be refunded twice.
// It returns the charge as it is afterwards or, if the money has not moved, whether the failure may be an old one of this key.
func (s *Resolver) sendRefund(ctx context.Context, r *Refund, key string) (after charge, mayBeReplayed bool, _ error) {
	made, failure := s.stripe.CreateRefund(ctx, key, url.Values{"charge": {r.Charge}, "reason": {"duplicate"}})
	after, err := s.readCharge(ctx, r.Charge)
	switch {
	case err != nil:
		r.Done = failure == nil
		return charge{}, false, cmp.Or(failure, err)
	case after.RefundedInFull:
		r.Done = true
		return after, false, nil
	case failure != nil:
		return charge{}, slices.Contains(replayedStatuses, stripeapi.Status(failure)), failure
	}
	if err := s.checkRefund(ctx, made.ID()); err != nil {
		return charge{}, errors.Is(err, errRefundFailed), err
	}
	r.Done = true
	return after, false, nil
}

var errRefundFailed = errors.New("the money did not reach the customer; see to it in Stripe's Dashboard")

// checkRefund reads a refund that its charge does not show: it may be under way, or have failed.
func (s *Resolver) checkRefund(ctx context.Context, id string) error {
	refund, err := s.stripe.Get(ctx, stripeapi.Refund, id)
	if err != nil {
		return err
	}
	event, _ := refund.Decode()
	if event.Refund == nil {
		return nil
	}
	if event.Refund.Status == "failed" || event.Refund.Status == "canceled" {
		return errRefundFailed
	}
	return nil
}
