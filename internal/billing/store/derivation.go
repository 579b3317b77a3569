package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A Derived is a subscription's stored facts and all that the rules make of them.
type Derived struct {
	rules.Derivation
	Facts *rules.Subscription
	// Invoices holds the facts of its invoices, by id.
	Invoices map[string]*rules.Invoice
}

// Derive reads the facts behind a subscription's row and derives its state again, with the reasons that the row lacks.
func Derive(ctx context.Context, q *db.Queries, policy *rules.Policy, row db.PawlSubscription) (*Derived, error) {
	return deriveFrom(ctx, q, policy, row, 0)
}

// DeriveRecent is Derive at a cost that does not grow with the subscription's age. Its Invoices are only
// those that the rules need, which include the unsettled ones and all that reach into the running period.
func DeriveRecent(ctx context.Context, q *db.Queries, policy *rules.Policy, row db.PawlSubscription) (*Derived, error) {
	for from := schema.Time(row.NeedsFrom); ; {
		d, err := deriveFrom(ctx, q, policy, row, from)
		if err != nil || d.NeedsFrom >= from {
			return d, err
		}
		from = d.NeedsFrom
	}
}

func deriveFrom(ctx context.Context, q *db.Queries, policy *rules.Policy, row db.PawlSubscription, from schema.Time) (*Derived, error) {
	facts, err := Facts[rules.Subscription](row.ID, row.Facts)
	if err != nil {
		return nil, err
	}
	rows, err := q.ListNeededInvoices(ctx, []string{row.ID}, []int64{int64(from)})
	if err != nil {
		return nil, fmt.Errorf("read invoices: %w", err)
	}
	d := &Derived{Facts: facts, Invoices: make(map[string]*rules.Invoice, len(rows))}
	for _, invoice := range rows {
		if d.Invoices[invoice.ID], err = Facts[rules.Invoice](invoice.ID, invoice.Facts); err != nil {
			return nil, err
		}
	}
	// The customer's facts only name the owner, whom the row already has.
	d.Derivation = rules.Derive(policy, row.ID, facts, slices.Collect(maps.Values(d.Invoices)), &rules.Customer{})
	d.User = row.UserID
	return d, nil
}

// RestoresAccess asks the rules what the subscription would give if one of its invoices were paid now, and reports whether that is more.
func (d *Derived) RestoresAccess(policy *rules.Policy, invoice string, now schema.Time) bool {
	if d.Invoices[invoice] == nil || d.Snapshot == nil {
		return false
	}
	invoices := maps.Clone(d.Invoices)
	// The payment would come after the snapshot, even one of this very second.
	invoices[invoice] = asPaid(*invoices[invoice], max(now, d.Snapshot.At+1))
	paid := rules.Derive(policy, d.ID, d.Facts, slices.Collect(maps.Values(invoices)), &rules.Customer{})
	return slices.ContainsFunc(paid.Grants, func(gained rules.Grant) bool {
		heldAnyway := slices.ContainsFunc(d.Grants, func(held rules.Grant) bool {
			asMuch := held.Plan == gained.Plan && held.Quantity >= gained.Quantity
			return asMuch && held.Until >= gained.Until
		})
		return gained.Until > now && !heldAnyway
	})
}

func asPaid(invoice rules.Invoice, at schema.Time) *rules.Invoice {
	bill := invoice.Bill
	bill.State = schema.InvoicePaid
	bill.AmountPaid = bill.AmountDue
	bill.Uncollectible = false
	invoice.Merge(rules.Invoice{Bill: bill, PaidAt: at})
	return &invoice
}

// Ongoing reports whether a subscription sells a plan or an add-on, has begun, and has not ended.
func Ongoing(row db.PawlSubscription) bool {
	return rules.Kind(row.Kind) != rules.KindOtherProduct && (row.Live || rules.Billing(row.Status) || row.Status == rules.StatusPaused)
}
