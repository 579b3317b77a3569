package duplicates

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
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

	// paid holds the invoice and its payments, by which the writer ties the charge to the subscription.
	paid []store.Fetched
}

// latestPaidInvoice returns one invoice, or none.
func (s *Resolver) latestPaidInvoice(ctx context.Context, d stripesync.FetchedSubscription) ([]store.Fetched, error) {
	if id := stripeapi.ID(d[0], "latest_invoice"); id != "" {
		invoice, err := s.stripe.Get(ctx, stripeapi.Invoice, id)
		if err != nil || stripeapi.Text(invoice, "status") == "paid" {
			return []store.Fetched{invoice}, err
		}
	}
	invoices, err := s.stripe.FirstPage(ctx, stripeapi.Invoice, url.Values{"subscription": {d.ID()}, "status": {"paid"}, "limit": {"1"}})
	return invoices[:min(len(invoices), 1)], err
}

func (s *Resolver) planRefunds(ctx context.Context, invoice store.Fetched) (refunds []Refund, err error) {
	r := Refund{Subscription: stripeapi.SubscriptionOf(invoice), Invoice: stripeapi.Text(invoice, "id"), paid: []store.Fetched{invoice}}
	// Before basil the invoice names its one payment, and from then on its invoice payments do.
	payments, prefix := r.paid, ""
	switch {
	case stripeapi.Text(invoice, "status") != "paid" || stripeapi.Number(invoice, "amount_paid") == 0:
		payments = nil
	case stripeapi.ID(invoice, "charge")+stripeapi.ID(invoice, "payment_intent") == "":
		if payments, err = s.stripe.InvoicePayments(ctx, url.Values{"invoice": {r.Invoice}}); err != nil {
			return nil, err
		}
		r.paid, prefix = append(r.paid, payments...), "payment."
	}
	for _, payment := range payments {
		r.Charge = stripeapi.ID(payment, prefix+"charge")
		if id := stripeapi.ID(payment, prefix+"payment_intent"); r.Charge == "" && id != "" {
			intent, err := s.stripe.Get(ctx, stripeapi.PaymentIntent, id)
			if err != nil {
				return nil, err
			}
			r.Charge = stripeapi.ID(intent, "latest_charge")
		}
		if r.Charge == "" {
			continue
		}
		if _, err := s.rereadCharge(ctx, &r); err != nil {
			return nil, err
		}
		refunds = append(refunds, r)
	}
	if len(refunds) == 0 {
		r.Skipped = "no money was paid through Stripe"
		return []Refund{r}, nil
	}
	return refunds, nil
}

// rereadCharge sets what is left to refund, or why nothing is.
func (s *Resolver) rereadCharge(ctx context.Context, r *Refund) (store.Fetched, error) {
	charge, err := s.stripe.Get(ctx, stripeapi.Charge, r.Charge)
	if err != nil {
		return charge, err
	}
	r.Amount, r.Currency, r.Skipped = stripeapi.Number(charge, "amount")-stripeapi.Number(charge, "amount_refunded"), stripeapi.Text(charge, "currency"), ""
	switch {
	case r.Amount <= 0 || stripeapi.Flag(charge, "refunded"):
		r.Amount, r.Skipped = 0, "already refunded"
	case stripeapi.Flag(charge, "disputed"):
		r.Amount, r.Skipped = 0, "it was disputed; see to it in Stripe's Dashboard"
	case r.Amount > stripeapi.Number(r.paid[0], "amount_paid"):
		r.Amount, r.Skipped = 0, "the charge paid for more than this invoice; see to it in Stripe's Dashboard"
	}
	return charge, nil
}

// refund names no amount, so it asks for what is left, which Stripe cannot give twice.
func (s *Resolver) refund(ctx context.Context, r *Refund) error {
	if r.Charge == "" {
		return nil
	}
	charge, err := s.rereadCharge(ctx, r)
	if err != nil {
		return err
	}
	// The first key makes two runs at once into one. But Stripe replays a key's answer for
	// a day, so after an answer that left the money in place, a fresh one is used.
	for _, key := range []string{"pawl-duplicate-" + r.Charge, ""} {
		if r.Skipped != "" || r.Done {
			break
		}
		made, failure := s.stripe.CreateRefund(ctx, key, url.Values{"charge": {r.Charge}, "reason": {"duplicate"}})
		after := *r
		if charge, err = s.rereadCharge(ctx, &after); err != nil {
			r.Done = failure == nil
			return cmp.Or(failure, err)
		}
		replayable := []int{http.StatusBadRequest, http.StatusPaymentRequired, http.StatusInternalServerError}
		answered := slices.Contains(replayable, stripeapi.Status(failure))
		if failure == nil && !stripeapi.Flag(charge, "refunded") {
			failure = s.checkRefund(ctx, stripeapi.Text(made, "id"))
			answered = errors.Is(failure, errRefundFailed)
		}
		r.Done = failure == nil || stripeapi.Flag(charge, "refunded")
		if !r.Done && (key == "" || !answered) {
			return failure
		}
	}
	_, err = s.syncer.Apply(ctx, store.SourceReconcile, slices.Concat(r.paid, []store.Fetched{charge})...)
	return err
}

var errRefundFailed = errors.New("the money did not reach the customer; see to it in Stripe's Dashboard")

// checkRefund reads a refund that its charge does not show: it may be under way, or have failed.
func (s *Resolver) checkRefund(ctx context.Context, id string) error {
	refund, err := s.stripe.Get(ctx, stripeapi.Refund, id)
	if status := stripeapi.Text(refund, "status"); status == "failed" || status == "canceled" {
		return errRefundFailed
	}
	return err
}
