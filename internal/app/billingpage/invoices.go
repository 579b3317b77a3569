package billingpage

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

const (
	usualInvoices = 20
	maxInvoices   = 100
)

// An InvoicePage is some of a user's invoices, the newest first. Next is null after the last.
type InvoicePage struct {
	Invoices []Invoice `json:"invoices"`
	Next     *string   `json:"next"`
}

// An Invoice is one of a subscription that is billed to a customer of the user's own.
type Invoice struct {
	ID             string     `json:"id"`
	Number         *string    `json:"number"`
	SubscriptionID string     `json:"subscription_id"`
	BillingReason  *string    `json:"billing_reason"`
	CreatedAt      *time.Time `json:"created_at"`
	// State is Stripe's status: open, paid, void or uncollectible.
	State    string  `json:"state"`
	Currency *string `json:"currency"`
	// Amount is the total, with discounts and tax. The customer's balance may pay some of it.
	Amount         int64      `json:"amount"`
	AmountDue      int64      `json:"amount_due"`
	AmountPaid     int64      `json:"amount_paid"`
	PaidAt         *time.Time `json:"paid_at"`
	AmountRefunded int64      `json:"amount_refunded"`
	Refunds        []Refund   `json:"refunds"`
	Disputed       bool       `json:"disputed"`
	URL            *string    `json:"url"`
	PDFURL         *string    `json:"pdf_url"`
}

// A Refund is money that was sent back for an invoice, through Stripe or outside it.
type Refund struct {
	ID     string    `json:"id"`
	Amount int64     `json:"amount"`
	At     time.Time `json:"at"`
	// Failed says that it never reached the customer.
	Failed bool `json:"failed"`
}

func (a *api) listInvoices(w http.ResponseWriter, r *http.Request) error {
	user, err := auth.PathUser(r)
	if err != nil {
		return err
	}
	limit, err := httpjson.Limit(r, usualInvoices, maxInvoices)
	if err != nil {
		return err
	}
	params := db.PageInvoicesOfCustomersParams{PageSize: int32(limit + 1)}
	if after := r.URL.Query().Get("after"); after != "" {
		created, id, _ := strings.Cut(after, ".")
		params.AfterID = id
		params.AfterCreated, err = strconv.ParseInt(created, 10, 64)
		if err != nil || schema.CheckID(id) != nil {
			return httpjson.Invalid("after", "is not the next of an earlier answer")
		}
	}
	page, err := readInvoices(r.Context(), db.New(a.pool), user, params)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, page)
}

// readInvoices goes by the customer and not by the subscription, since an invoice shows its
// payer's name and address. So it stays with the payer when the subscription moves to another user.
func readInvoices(ctx context.Context, q *db.Queries, user string, params db.PageInvoicesOfCustomersParams) (page InvoicePage, err error) {
	params.CustomerIds, err = ownCustomers(ctx, q, user)
	if err != nil {
		return page, err
	}
	rows, err := q.PageInvoicesOfCustomers(ctx, params)
	if err != nil {
		return page, fmt.Errorf("read invoices: %w", err)
	}
	var position string
	for _, row := range rows {
		if len(page.Invoices) == int(params.PageSize)-1 {
			page.Next = &position
			break
		}
		facts, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return page, err
		}
		page.Invoices = append(page.Invoices, invoiceOf(row.ID, facts))
		position = fmt.Sprintf("%d.%s", int64(facts.Created), row.ID)
	}
	return page, nil
}

func invoiceOf(id string, facts *rules.Invoice) Invoice {
	returned := facts.Returned()
	invoice := Invoice{
		ID:             id,
		Number:         rules.OrNil(facts.Number),
		SubscriptionID: facts.Subscription,
		BillingReason:  rules.OrNil(facts.Reason),
		CreatedAt:      cmp.Or(facts.Created, facts.FirstSeen).UTC(),
		State:          stateOf(facts),
		Currency:       rules.OrNil(facts.Currency),
		// Earlier releases kept no total.
		Amount:         cmp.Or(facts.Total, facts.AmountPaid, facts.AmountDue),
		AmountPaid:     facts.AmountPaid,
		PaidAt:         facts.PaidAt.UTC(),
		AmountRefunded: returned.Refunded,
		Disputed:       returned.Disputed,
		URL:            rules.OrNil(cmp.Or(facts.PayURL, facts.ViewURL)),
		PDFURL:         rules.OrNil(facts.PDFURL),
	}
	if facts.Payable() {
		invoice.AmountDue = facts.AmountDue
	}
	for _, r := range facts.Repayments() {
		invoice.Refunds = append(invoice.Refunds, Refund{ID: r.ID, Amount: r.Amount, At: *r.At.UTC(), Failed: r.Failed})
	}
	return invoice
}

func stateOf(invoice *rules.Invoice) string {
	switch {
	case invoice.Void():
		return "void"
	case invoice.Uncollectible:
		return "uncollectible"
	}
	return string(invoice.State)
}
