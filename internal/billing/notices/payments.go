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
	// State is that subscription's. The caller sets it before the payment is told.
	State *rules.State
	kind  Type
	at    schema.Time
	data  paymentData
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
	return Payment{Subscription: invoice.Subscription, kind: kind, at: at, data: data}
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

// CanTell reports whether enough is known of a subscription to tell of its payments: its user, and its status and metadata.
func CanTell(s *rules.State) bool {
	return s.User != "" && s.Status != "" && s.Kind != rules.KindOtherProduct
}

// Earlier returns, the oldest first, what happened to the subscriptions' invoices while it could not be told:
// the failed attempts and passed due dates of the unpaid ones, and the money that came or went back.
func Earlier(ctx context.Context, q *db.Queries, subscriptions []string, now schema.Time) (payments []Payment, transfers []Transfer, _ error) {
	if len(subscriptions) == 0 {
		return nil, nil, nil
	}
	rows, err := q.ListInvoicesOfSubscriptions(ctx, subscriptions)
	if err != nil {
		return nil, nil, fmt.Errorf("read invoices: %w", err)
	}
	for _, row := range rows {
		invoice, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return nil, nil, err
		}
		transfers = append(transfers, invoiceTransfers(row.ID, invoice)...)
		if !invoice.Payable() {
			continue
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
	slices.SortStableFunc(transfers, func(a, b Transfer) int { return cmp.Compare(a.at, b.at) })
	return payments, transfers, nil
}

// Payments tells the subscriptions' users of payments, once, unless they are long past.
func (o *Outbox) Payments(ctx context.Context, q *db.Queries, policy *rules.Policy, payments []Payment, now schema.Time) error {
	payments = slices.DeleteFunc(payments, func(p Payment) bool { return p.at.Add(recent) < now })
	if len(payments) == 0 {
		return nil
	}
	var users, customers []string
	for _, p := range payments {
		users = append(users, p.State.User)
		customers = append(customers, p.State.Customer)
	}
	own, err := q.AreOwnCustomers(ctx, users, customers)
	if err != nil {
		return fmt.Errorf("read the customers' owners: %w", err)
	}
	for i, p := range payments {
		s := p.State
		// Stripe's page for an invoice shows the customer's name, address and card, so only the customer's owner gets it.
		offered := p.data.PayURL != nil && own[i]
		if offered {
			if offered, err = worthPaying(ctx, q, policy, s, p.data.InvoiceID, now); err != nil {
				return err
			}
		}
		if !offered {
			p.data.PayURL = nil
		}
		p.data.UserID = s.User
		add(o, p.kind, s.User, p.data.InvoiceID+" "+p.at.String(), p.data)
	}
	return nil
}

// worthPaying reports whether paying one of a subscription's invoices would give its user something.
func worthPaying(ctx context.Context, q *db.Queries, policy *rules.Policy, s *rules.State, invoice string, now schema.Time) (bool, error) {
	// A buyer whose card is declined at sign-up tries another in Checkout, and must not pay twice.
	if !rules.Begun(s.Status) {
		return false, nil
	}
	if !rules.Final(s.Status) {
		return true, nil
	}
	row, err := q.GetSubscription(ctx, s.ID)
	if err != nil {
		return false, fmt.Errorf("read the subscription: %w", err)
	}
	derived, err := store.DeriveRecent(ctx, q, policy, row)
	if err != nil {
		return false, err
	}
	return derived.RestoresAccess(policy, invoice, now), nil
}
