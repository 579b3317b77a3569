package notices

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// recent is how old a payment may be and still be told. Stripe retries a webhook for as long,
// so anything older comes from an import or a replay.
const recent = 72 * time.Hour

// A Payment is a failed attempt to pay an invoice, its due date passing, or the payment that ends its debt.
type Payment struct {
	Subscription string
	kind         Type
	at           schema.Time
	data         paymentData
}

type paymentData struct {
	UserID         string     `json:"user_id"`
	SubscriptionID string     `json:"subscription_id"`
	InvoiceID      string     `json:"invoice_id"`
	BillingReason  *string    `json:"billing_reason"`
	Amount         int64      `json:"amount"`
	Currency       *string    `json:"currency"`
	At             *time.Time `json:"at"`
	NextAttemptAt  *time.Time `json:"next_attempt_at"`
	PayURL         *string    `json:"pay_url"`
}

func newPayment(kind Type, id string, invoice *rules.Invoice, at schema.Time) Payment {
	data := paymentData{
		SubscriptionID: invoice.Subscription,
		InvoiceID:      id,
		BillingReason:  rules.OrNil(invoice.Reason),
		Amount:         invoice.AmountPaid,
		Currency:       rules.OrNil(invoice.Currency),
		At:             at.UTC(),
	}
	if kind == PaymentFailed {
		data.Amount = invoice.AmountDue
		data.NextAttemptAt = invoice.NextAttempt().UTC()
		data.PayURL = rules.OrNil(invoice.PayURL)
	}
	return Payment{invoice.Subscription, kind, at, data}
}

// PaymentOf returns what an invoice event has to tell, given whether the invoice was in debt
// before it and the facts after it. A failure that arrives once the invoice is paid or void tells nothing.
// Nor does a fetched invoice tell of a failure, since it does not say when the attempt was.
func PaymentOf(event *schema.StripeEvent, wasInDebt bool, invoice *rules.Invoice) (_ Payment, ok bool) {
	switch event.Type {
	case "invoice.payment_failed", "invoice.payment_action_required":
		toldAlready := slices.ContainsFunc(failureTimes(invoice), func(at schema.Time) bool {
			return at != event.Created && sameAttempt(at, event.Created)
		})
		return newPayment(PaymentFailed, event.Invoice.ID, invoice, event.Created), invoice.Payable() && !toldAlready
	}
	return newPayment(PaymentRecovered, event.Invoice.ID, invoice, invoice.PaidAt), wasInDebt && invoice.State == schema.InvoicePaid
}

// sameAttempt is for the two events that Stripe makes of an attempt that needs 3-D Secure, which a second may part.
func sameAttempt(a, b schema.Time) bool { return max(a, b)-min(a, b) <= 1 }

// failureTimes returns when events said that the invoice failed, in order.
func failureTimes(invoice *rules.Invoice) (times []schema.Time) {
	for at, failure := range invoice.Failures {
		if !failure.Fetched && !failure.Unsure {
			times = append(times, schema.Time(at))
		}
	}
	slices.Sort(times)
	return times
}

// EarlierFailures returns the failed attempts and the passed due dates of the subscriptions' unpaid
// invoices, the oldest first. They could not be told while nobody knew whose the subscriptions were.
func EarlierFailures(ctx context.Context, q *db.Queries, subscriptions []string, now schema.Time) (payments []Payment, _ error) {
	if len(subscriptions) == 0 {
		return nil, nil
	}
	rows, err := q.ListUnpaidInvoices(ctx, subscriptions)
	if err != nil {
		return nil, fmt.Errorf("read invoices: %w", err)
	}
	for _, row := range rows {
		invoice, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return nil, err
		}
		times := slices.CompactFunc(failureTimes(invoice), sameAttempt)
		if invoice.Overdue(now) {
			times = append(times, invoice.DueAt)
		}
		for _, at := range times {
			payments = append(payments, newPayment(PaymentFailed, row.ID, invoice, at))
		}
	}
	slices.SortFunc(payments, func(a, b Payment) int { return cmp.Compare(a.at, b.at) })
	return payments, nil
}

// Payment tells a subscription's user of a payment, once, unless it is long past.
func (o *Outbox) Payment(ctx context.Context, q *db.Queries, s *rules.State, p Payment, now schema.Time) error {
	if p.at.Add(recent) < now {
		return nil
	}
	// Stripe's page for an invoice shows the customer's name, address and card, so only the customer's owner gets it.
	if p.data.PayURL != nil {
		own, err := q.ListOwnCustomerIDs(ctx, s.User, s.Customer, 1)
		if err != nil {
			return fmt.Errorf("read the customer's owner: %w", err)
		}
		if !slices.Contains(own, s.Customer) {
			p.data.PayURL = nil
		}
	}
	p.data.UserID = s.User
	add(o, p.kind, s.User, p.data.InvoiceID+" "+p.at.String(), p.data)
	return nil
}
