package client

import (
	"context"
	"time"
)

// An InvoicePage is some of a user's invoices, the newest first.
type InvoicePage struct {
	Invoices []Invoice `json:"invoices"`
	// Next is empty on the last page.
	Next string `json:"next"`
}

// An Invoice is a subscription's. Its amounts are in the currency's smallest unit.
type Invoice struct {
	ID             string    `json:"id"`
	Number         string    `json:"number"`
	SubscriptionID string    `json:"subscription_id"`
	BillingReason  string    `json:"billing_reason"`
	CreatedAt      time.Time `json:"created_at"`
	// State is open, paid, void or uncollectible.
	State    string `json:"state"`
	Currency string `json:"currency"`
	// Amount is the total, with discounts and tax. The customer's balance may pay some of it.
	Amount         int64      `json:"amount"`
	AmountDue      int64      `json:"amount_due"`
	AmountPaid     int64      `json:"amount_paid"`
	PaidAt         *time.Time `json:"paid_at"`
	AmountRefunded int64      `json:"amount_refunded"`
	Refunds        []Refund   `json:"refunds"`
	Disputed       bool       `json:"disputed"`
	// URL and PDFURL need no sign-in, so they are for the customer alone.
	URL    string `json:"url"`
	PDFURL string `json:"pdf_url"`
}

// A Refund is money that was sent back for an invoice.
type Refund struct {
	ID     string    `json:"id"`
	Amount int64     `json:"amount"`
	At     time.Time `json:"at"`
	Failed bool      `json:"failed"`
}

// Invoices returns up to 20 invoices of a user's own Stripe customers. After is empty, or the Next of the page before.
func (c *Client) Invoices(ctx context.Context, user, after string) (InvoicePage, error) {
	return call[InvoicePage](ctx, c, request{route: "GET /v1/users/{id}/invoices", ids: []string{user}, query: map[string]string{"after": after}})
}
