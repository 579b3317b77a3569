package billingpage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// maxUnpaidInvoices bounds a page. Past it, the oldest are left out.
const maxUnpaidInvoices = 100

// unpaidInvoices returns what a user's subscriptions owe, the newest first. It counts those that have ended too.
func unpaidInvoices(ctx context.Context, q *db.Queries, user string, rows []db.PawlSubscription, now schema.Time) (unpaid []UnpaidInvoice, _ error) {
	subscriptions := map[string]db.PawlSubscription{}
	var ids []string
	for _, row := range rows {
		if rules.Kind(row.Kind) != rules.KindOtherProduct {
			subscriptions[row.ID] = row
			ids = append(ids, row.ID)
		}
	}
	invoices, err := q.ListUnpaidInvoices(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read the unpaid invoices: %w", err)
	}
	if len(invoices) == 0 {
		return nil, nil
	}
	ownCustomers, err := q.ListOwnCustomerIDs(ctx, user, "", int32(len(rows)+maxUnpaidInvoices))
	if err != nil {
		return nil, fmt.Errorf("read the user's customers: %w", err)
	}
	for _, stored := range invoices {
		invoice, err := store.Facts[rules.Invoice](stored.ID, stored.Facts)
		if err != nil {
			return nil, err
		}
		row := subscriptions[invoice.Subscription]
		facts, err := store.Facts[rules.Subscription](row.ID, row.Facts)
		if err != nil {
			return nil, err
		}
		// The invoice of a pending change is no debt.
		if !owed(invoice, row.Status, now) || slices.Contains(facts.Proposals, stored.ID) {
			continue
		}
		shown := UnpaidInvoice{ID: stored.ID, SubscriptionID: row.ID, DueAt: invoice.DueAt.UTC(), created: invoice.Created}
		shown.Debt = debtOf(invoice, slices.Contains(ownCustomers, row.CustomerID))
		if !rules.Final(row.Status) { // Stripe stops collecting when a subscription ends.
			shown.NextAttempt = invoice.NextAttempt().UTC()
		}
		unpaid = append(unpaid, shown)
	}
	slices.SortFunc(unpaid, func(a, b UnpaidInvoice) int {
		return cmp.Or(cmp.Compare(b.created, a.created), cmp.Compare(b.ID, a.ID))
	})
	return unpaid[:min(len(unpaid), maxUnpaidInvoices)], nil
}

func owed(invoice *rules.Invoice, status string, now schema.Time) bool {
	// A fetched invoice does not tell its last failure from a bank debit on its way, but the subscription's status does.
	lastAttemptFailed := len(invoice.Failures) > 0 && !rules.PaidOrOnTrial(status)
	return invoice.Owed(now) || lastAttemptFailed
}

func debtOf(invoice *rules.Invoice, ownsCustomer bool) (d Debt) {
	if invoice.Currency != "" { // The first release kept neither.
		d.AmountDue = &invoice.AmountDue
		d.Currency = &invoice.Currency
	}
	// Stripe's page for an invoice shows the customer's name, address and card.
	if ownsCustomer {
		d.PayURL = rules.OrNil(invoice.PayURL)
	}
	return d
}
