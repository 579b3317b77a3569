package notices

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// A Transfer is money that came for an invoice or a purchase, or that went back.
type Transfer struct {
	// Subscription is empty for a purchase.
	Subscription string
	kind         Type
	// cause is Stripe's id of the invoice, the session or the refund. It is the same however Pawl learns of the transfer.
	cause string
	at    schema.Time
	data  transferData
}

type transferData struct {
	UserID         string          `json:"user_id"`
	SubscriptionID *string         `json:"subscription_id"`
	InvoiceID      *string         `json:"invoice_id"`
	PurchaseID     *string         `json:"purchase_id"`
	RefundID       *string         `json:"refund_id"`
	BillingReason  *string         `json:"billing_reason"`
	Amount         int64           `json:"amount"`
	Currency       *string         `json:"currency"`
	At             *time.Time      `json:"at"`
	Metadata       schema.Metadata `json:"metadata"`
}

// InvoiceTransfers returns those that an invoice's facts show after an edit, and did not before.
func InvoiceTransfers(id string, before, after *rules.Invoice) []Transfer {
	return without(invoiceTransfers(id, after), invoiceTransfers(id, before))
}

// PurchaseTransfers returns those that a purchase's facts show after an edit, and did not before.
func PurchaseTransfers(policy *rules.Policy, id string, before, after *rules.Purchase) []Transfer {
	return without(purchaseTransfers(policy, id, after), purchaseTransfers(policy, id, before))
}

func without(all, known []Transfer) []Transfer {
	return slices.DeleteFunc(all, func(t Transfer) bool {
		return slices.ContainsFunc(known, func(old Transfer) bool { return old.cause == t.cause })
	})
}

func invoiceTransfers(id string, invoice *rules.Invoice) []Transfer {
	if invoice.State != schema.InvoicePaid {
		return nil
	}
	payment := Transfer{Subscription: invoice.Subscription, kind: PaymentSucceeded, cause: id, at: invoice.PaidAt}
	payment.data = transferData{
		SubscriptionID: &invoice.Subscription,
		InvoiceID:      &id,
		BillingReason:  rules.OrNil(invoice.Reason),
		Amount:         invoice.AmountPaid,
		Currency:       rules.OrNil(invoice.Currency),
	}
	return payment.andRefunds(invoice.Repayments())
}

func purchaseTransfers(policy *rules.Policy, id string, purchase *rules.Purchase) []Transfer {
	if !purchase.Paid() || len(purchase.Plans(policy)) == 0 {
		return nil
	}
	payment := Transfer{kind: PaymentSucceeded, cause: id, at: cmp.Or(purchase.PaidAt, purchase.Created)}
	payment.data = transferData{PurchaseID: &id, Amount: purchase.Amount, Currency: rules.OrNil(purchase.Currency)}
	return payment.andRefunds(purchase.Returns.Repayments())
}

// andRefunds returns the payment, unless it was of nothing, and then its refunds.
func (t Transfer) andRefunds(repayments []rules.Repayment) (all []Transfer) {
	if t.data.Amount > 0 {
		all = append(all, t)
	}
	for _, repayment := range repayments {
		if repayment.Failed {
			continue
		}
		refund := t
		refund.kind = PaymentRefunded
		refund.cause = repayment.ID
		refund.at = repayment.At
		refund.data.RefundID = &repayment.ID
		refund.data.Amount = repayment.Amount
		all = append(all, refund)
	}
	return all
}

// Transfer tells a user of a transfer, once, unless it is long past. The metadata is the subscription's or the session's.
func (o *Outbox) Transfer(user string, metadata schema.Metadata, t Transfer, now schema.Time) {
	if t.at.Add(recent) < now {
		return
	}
	t.data.UserID = user
	t.data.At = t.at.UTC()
	t.data.Metadata = maps.Clone(metadata)
	delete(t.data.Metadata, schema.ClientReferenceID) // It is a field of the session, which Pawl files with the metadata.
	add(o, t.kind, user, t.cause, t.data)
}
