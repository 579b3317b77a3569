package stripesync

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// fetchedReturns is the money that went back on one payment: its charges, refunds and disputes.
type fetchedReturns struct {
	payment schema.InvoicePayment
	objects []schema.Fetched
	// undone says that a stored refund is no longer on the charge, because it was canceled or has failed.
	undone bool
}

// facts returns the payment's facts, which hand the money that went back on to what it bought, as they do in the writer.
func (f fetchedReturns) facts() *rules.Payment {
	payment := &rules.Payment{Invoices: map[string]int64{f.payment.Invoice: f.payment.Amount}}
	for _, object := range f.objects {
		if event, err := object.Decode(); err == nil {
			payment.Merge(rules.ReturnFacts(event))
		}
	}
	return payment
}

// readReturns reads what went back on a payment. expanded is its charge, if that came
// with the invoice. storedRefunded says that Pawl has the payment as refunded.
func (r reader) readReturns(ctx context.Context, payment schema.InvoicePayment, expanded schema.Fetched, storedRefunded bool) (fetchedReturns, error) {
	f := fetchedReturns{payment: payment}
	charges := []schema.Fetched{expanded}
	if expanded.JSON == nil {
		possible, err := r.index.mayHaveReturns(ctx, r.stripe, payment)
		worthReading := possible || storedRefunded
		if err != nil || !worthReading {
			return f, err
		}
		charges, err = r.stripe.Charges(ctx, payment)
		if err != nil && stripeapi.Status(err) != http.StatusNotFound {
			return f, err
		}
	}
	for _, object := range charges {
		event, _ := object.Decode()
		charge := event.Charge
		if charge == nil {
			continue
		}
		if charge.AmountRefunded > 0 {
			f.objects = append(f.objects, object)
		}
		var lists []stripeapi.Kind
		if storedRefunded && !charge.RefundedInFull { // Only the refund itself says what became of it.
			lists = append(lists, stripeapi.Refund)
			f.undone = true
		}
		if charge.Disputed {
			lists = append(lists, stripeapi.Dispute)
		}
		for _, kind := range lists {
			listed, err := r.stripe.FirstPage(ctx, kind, url.Values{"charge": {charge.ID}})
			if err != nil && !stripeapi.NotServed(err) {
				return f, err
			}
			f.objects = append(f.objects, listed...)
		}
	}
	return f, nil
}

// maxIndexedRefunds bounds the refunds and disputes that an index remembers, to about 20 MB.
const maxIndexedRefunds = 100_000

// A refundIndex knows on which of an account's payments money has gone back. It saves a call for
// each payment whose charge cannot be expanded: a purchase's, and from basil on an invoice's.
type refundIndex struct {
	// ids holds charges and payment intents. It is filled at first use.
	ids      map[string]bool
	overflow bool
}

// mayHaveReturns is true of every payment if the index is nil, or has overflowed.
func (x *refundIndex) mayHaveReturns(ctx context.Context, stripe *stripeapi.Client, payment schema.InvoicePayment) (bool, error) {
	if x == nil {
		return true, nil
	}
	if x.ids == nil {
		if err := x.fill(ctx, stripe); err != nil {
			return false, err
		}
	}
	return x.overflow || x.ids[cmp.Or(payment.PaymentIntent, payment.Charge)], nil
}

func (x *refundIndex) fill(ctx context.Context, stripe *stripeapi.Client) error {
	ids := map[string]bool{}
	count := 0
	for _, kind := range []stripeapi.Kind{stripeapi.Refund, stripeapi.Dispute} {
		for object, err := range stripe.List(ctx, kind, nil) {
			if err != nil && !stripeapi.NotServed(err) {
				return err
			}
			count++
			if err != nil || count > maxIndexedRefunds {
				break
			}
			event, _ := object.Decode()
			for id, charge := range rules.ReturnFacts(event).Charges {
				ids[id] = true
				ids[charge.PaymentIntent] = true
			}
		}
	}
	x.ids = ids
	x.overflow = count > maxIndexedRefunds
	return nil
}
