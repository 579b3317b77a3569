package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

// A PaymentState says whether money arrived.
type PaymentState string

// The states.
const (
	PaymentPaid       PaymentState = "paid"
	PaymentOpen       PaymentState = "open"
	PaymentFailed     PaymentState = "failed"
	PaymentWrittenOff PaymentState = "written_off"
)

// A Payment is a subscription's invoice, or a one-time purchase. Amounts are in the currency's smallest unit.
type Payment struct {
	// ID is the invoice's, or the purchase's Checkout session's.
	ID string `json:"id"`
	// An invoice has a Subscription, and a purchase that cost something has a PaymentIntent.
	Subscription  string `json:"subscription_id"`
	PaymentIntent string `json:"payment_intent"`
	// Plans holds the plans and add-ons that it is for.
	Plans    []string     `json:"plans"`
	At       *time.Time   `json:"at"`
	State    PaymentState `json:"state"`
	Amount   int64        `json:"amount"`
	Currency string       `json:"currency"`
	// Outside is the part of Amount that was paid outside Stripe, and FromBalance the part that the customer's credit covered.
	Outside     int64 `json:"paid_outside_stripe,omitzero"`
	FromBalance int64 `json:"paid_from_balance,omitzero"`
	rules.Returned
}

func (in *inquiry) readPayments(ctx context.Context) error {
	var subscriptions []string
	for _, s := range in.Records.Subscriptions {
		subscriptions = append(subscriptions, s.ID)
	}
	rows, err := in.q.ListInvoicesOfSubscriptions(ctx, subscriptions)
	if err != nil {
		return fmt.Errorf("read invoices: %w", err)
	}
	var all []Payment
	for _, row := range rows {
		invoice, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return err
		}
		all = append(all, in.paymentOfInvoice(row.ID, invoice))
	}
	if in.User != "" {
		purchases, err := store.Purchases(ctx, in.q, []string{in.User})
		if err != nil {
			return err
		}
		for id, p := range purchases[in.User] {
			if state, attempted := purchaseStates[p.Session.State]; attempted {
				all = append(all, Payment{
					ID: id, Plans: p.Plans(in.policy), PaymentIntent: p.PaymentIntent, At: cmp.Or(p.PaidAt, p.Created).UTC(), State: state,
					Amount: p.Amount, Currency: p.Currency, Returned: p.Returns.Sum(p.Amount),
				})
			}
		}
	}
	slices.SortFunc(all, func(a, b Payment) int {
		return cmp.Or(cmp.Compare(schema.TimeOf(b.At), schema.TimeOf(a.At)), cmp.Compare(b.ID, a.ID))
	})
	in.Payments = cut(in, "payments", all, maxPayments)
	return nil
}

var purchaseStates = map[schema.CheckoutState]PaymentState{
	schema.CheckoutPaid: PaymentPaid, schema.CheckoutPending: PaymentOpen, schema.CheckoutFailed: PaymentFailed,
}

func (in *inquiry) paymentOfInvoice(id string, invoice *rules.Invoice) Payment {
	p := Payment{
		ID: id, Subscription: invoice.Subscription, At: cmp.Or(invoice.PaidAt, invoice.Created, invoice.FirstSeen).UTC(),
		State: PaymentOpen, Amount: invoice.AmountDue, Currency: invoice.Currency,
	}
	for _, line := range invoice.Lines {
		if plan, listed := in.policy.Catalog.Sold(line.Item); listed && !line.Credit() && !slices.Contains(p.Plans, plan.Name) {
			p.Plans = append(p.Plans, plan.Name)
		}
	}
	switch {
	case invoice.State == schema.InvoicePaid:
		p.State = PaymentPaid
		p.Amount = invoice.AmountPaid + invoice.PaidOtherwise
		if invoice.PaidOutside {
			p.Outside = invoice.PaidOtherwise
		} else {
			p.FromBalance = invoice.PaidOtherwise
		}
		p.Returned = invoice.Returned()
	case invoice.State == schema.InvoiceWrittenOff:
		p.State = PaymentWrittenOff
	case invoice.Failed():
		p.State = PaymentFailed
	}
	return p
}
