package billingpage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// maxUnpaidInvoices bounds a page. Past it, the oldest are left out.
const maxUnpaidInvoices = 100

// unpaidInvoices returns what a user's subscriptions owe, the newest first. It counts those that have ended too.
func (r reader) unpaidInvoices(ctx context.Context, rows []db.PawlSubscription) (unpaid []UnpaidInvoice, _ error) {
	subscriptions := map[string]db.PawlSubscription{}
	for _, row := range rows {
		// A card that is declined at sign-up leaves an open invoice, but no debt. The buyer tries again in Checkout, and must not pay both.
		if rules.Kind(row.Kind) != rules.KindOtherProduct && rules.Begun(row.Status) {
			subscriptions[row.ID] = row
		}
	}
	invoices, err := r.queries.ListUnpaidInvoices(ctx, slices.Collect(maps.Keys(subscriptions)))
	if err != nil {
		return nil, fmt.Errorf("read the unpaid invoices: %w", err)
	}
	derived := map[string]*store.Derived{}
	for _, stored := range invoices {
		invoice, err := store.Facts[rules.Invoice](stored.ID, stored.Facts)
		if err != nil {
			return nil, err
		}
		row := subscriptions[invoice.Subscription]
		if !owed(invoice, row.Status, r.now) {
			continue
		}
		if derived[row.ID] == nil {
			derived[row.ID], err = store.DeriveRecent(ctx, r.queries, r.policy, row)
			if err != nil {
				return nil, err
			}
		}
		// Nor is the invoice of a pending change a debt.
		if slices.Contains(derived[row.ID].Facts.Proposals, stored.ID) {
			continue
		}
		shown := UnpaidInvoice{ID: stored.ID, SubscriptionID: row.ID, DueAt: invoice.DueAt.UTC(), created: invoice.Created}
		shown.Debt = debtOf(invoice, slices.Contains(r.ownCustomers, row.CustomerID))
		if !rules.Final(row.Status) { // Stripe stops collecting when a subscription ends.
			shown.NextAttempt = invoice.NextAttempt().UTC()
		}
		unpaid = append(unpaid, shown)
	}
	slices.SortFunc(unpaid, func(a, b UnpaidInvoice) int {
		return cmp.Or(cmp.Compare(b.created, a.created), cmp.Compare(b.ID, a.ID))
	})
	unpaid = unpaid[:min(len(unpaid), maxUnpaidInvoices)]
	for i, shown := range unpaid {
		unpaid[i].RestoresAccess = derived[shown.SubscriptionID].RestoresAccess(r.policy, shown.ID, r.now)
	}
	return unpaid, nil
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
