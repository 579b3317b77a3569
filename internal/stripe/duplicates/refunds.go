package duplicates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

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

// refundLatest plans to give back the latest paid invoice of each canceled subscription.
func (s *Resolver) refundLatest(ctx context.Context, kept stripesync.Comparison, canceled []stripesync.Comparison) (all []Refund, _ error) {
	for _, c := range canceled {
		in, err := s.latestPaidInvoice(ctx, c.Fetched)
		switch {
		case err != nil:
			return nil, err
		case in.Invoice == nil:
		case in.PeriodEnd != 0 && in.PeriodEnd <= kept.InStripe.Since:
			all = append(all, Refund{
				Subscription: in.Subscription, Invoice: in.ID,
				Skipped: "its period was over before " + kept.Stored.ID + " began; to refund it all the same, name it with --invoice",
			})
		default:
			refunds, err := s.planRefunds(ctx, in)
			if err != nil {
				return nil, err
			}
			all = append(all, refunds...)
		}
	}
	return all, nil
}

func (s *Resolver) latestPaidInvoice(ctx context.Context, f stripesync.FetchedSubscription) (invoice, error) {
	if latest := f.LatestInvoice; latest != nil && latest.State == schema.InvoicePaid {
		return decodeInvoice(s.stripe.Get(ctx, stripeapi.Invoice, latest.ID))
	}
	paid, err := s.stripe.FirstPage(ctx, stripeapi.Invoice, url.Values{"subscription": {f.ID}, "status": {"paid"}, "limit": {"1"}})
	if len(paid) == 0 {
		return invoice{}, err
	}
	return decodeInvoice(paid[0], err)
}

func (s *Resolver) planRefunds(ctx context.Context, in invoice) (refunds []Refund, err error) {
	r := Refund{Subscription: in.Subscription, Invoice: in.ID, invoice: in.Invoice, paid: []schema.Fetched{in.object}}
	payments := in.Payments
	switch {
	case in.AmountPaid == 0:
		payments = nil
	case len(payments) == 0: // From basil on, an invoice does not name its payments.
		listed, err := s.stripe.InvoicePayments(ctx, url.Values{"invoice": {in.ID}})
		if err != nil {
			return nil, err
		}
		for _, object := range listed {
			if event, _ := object.Decode(); event.InvoicePayment != nil {
				r.paid, payments = append(r.paid, object), append(payments, *event.InvoicePayment)
			}
		}
	}
	for _, payment := range payments {
		charges, err := s.stripe.Charges(ctx, payment)
		if err != nil {
			return nil, err
		}
		for _, object := range charges {
			charge, err := r.setAmount(object)
			if err != nil {
				return nil, err
			}
			if !charge.Failed {
				refunds = append(refunds, r)
			}
		}
	}
	if len(refunds) == 0 {
		return []Refund{{Subscription: in.Subscription, Invoice: in.ID, Skipped: "no money was paid through Stripe"}}, nil
	}
	return refunds, nil
}

// setAmount sets what is left to refund of a charge, or why nothing is.
func (r *Refund) setAmount(object schema.Fetched) (*schema.Charge, error) {
	event, err := object.Decode()
	charge := event.Charge
	if charge == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s is not a charge", object.ID()))
	}
	r.Charge, r.Amount, r.Currency, r.Skipped = charge.ID, charge.Amount-charge.AmountRefunded, charge.Currency, ""
	switch {
	case r.Amount <= 0 || charge.RefundedInFull:
		r.Amount, r.Skipped = 0, "already refunded"
	case charge.Disputed:
		r.Amount, r.Skipped = 0, "it was disputed; see to it in Stripe's Dashboard"
	case r.Amount > r.invoice.AmountPaid:
		r.Amount, r.Skipped = 0, "the charge paid for more than this invoice; see to it in Stripe's Dashboard"
	}
	return charge, nil
}

// rereadCharge brings r up to date, and reports whether all of its charge has been refunded.
func (s *Resolver) rereadCharge(ctx context.Context, r *Refund) (object schema.Fetched, refunded bool, err error) {
	if object, err = s.stripe.Get(ctx, stripeapi.Charge, r.Charge); err != nil {
		return object, false, err
	}
	charge, err := r.setAmount(object)
	return object, err == nil && charge.RefundedInFull, err
}

// refund sends no amount. Stripe then refunds whatever is left of the charge, so it cannot be refunded twice.
func (s *Resolver) refund(ctx context.Context, r *Refund) error {
	if r.Charge == "" {
		return nil
	}
	charge, _, err := s.rereadCharge(ctx, r)
	if err != nil {
		return err
	}
	// The fixed idempotency key joins two runs that happen at once. But Stripe replays a key's
	// answer for a day, a failure too, so if the money has not moved, try once more with a fresh key.
	for _, key := range []string{"pawl-duplicate-" + r.Charge, ""} {
		if r.Skipped != "" || r.Done {
			break
		}
		made, failure := s.stripe.CreateRefund(ctx, key, url.Values{"charge": {r.Charge}, "reason": {"duplicate"}})
		after := *r
		var refunded bool
		if charge, refunded, err = s.rereadCharge(ctx, &after); err != nil {
			r.Done = failure == nil
			return cmp.Or(failure, err)
		}
		replayable := []int{http.StatusBadRequest, http.StatusPaymentRequired, http.StatusInternalServerError}
		answered := slices.Contains(replayable, stripeapi.Status(failure))
		if failure == nil && !refunded {
			failure = s.checkRefund(ctx, made.ID())
			answered = errors.Is(failure, errRefundFailed)
		}
		r.Done = failure == nil || refunded
		if !r.Done && (key == "" || !answered) {
			return failure
		}
	}
	_, err = s.syncer.Apply(ctx, store.SourceReconcile, slices.Concat(r.paid, []schema.Fetched{charge})...)
	return err
}

var errRefundFailed = errors.New("the money did not reach the customer; see to it in Stripe's Dashboard")

// checkRefund reads a refund that its charge does not show: it may be under way, or have failed.
func (s *Resolver) checkRefund(ctx context.Context, id string) error {
	refund, err := s.stripe.Get(ctx, stripeapi.Refund, id)
	if event, _ := refund.Decode(); event.Refund != nil && (event.Refund.Status == "failed" || event.Refund.Status == "canceled") {
		return errRefundFailed
	}
	return err
}
