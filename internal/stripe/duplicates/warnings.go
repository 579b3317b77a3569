package duplicates

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/schema"
)

// slack is how far apart two purchases may be and still cover much the same time.
const slack = 24 * time.Hour

// warn notes what the plan would cost by keeping one subscription and canceling the others.
// None of it is refused, since each may be what the user has asked for.
func (r *Resolution) warn(catalog rules.Catalog, kept stripesync.Comparison, canceled []stripesync.Comparison) {
	add := func(format string, args ...any) { r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...)) }
	if len(canceled) == 0 {
		return
	}
	if kept.InStripe.CancelAt != 0 {
		add("%s is set to end at %s, and the user will then have no subscription.", r.Keep, kept.InStripe.CancelAt)
	}
	if invoice := openInvoice(kept.Fetched); invoice != "" {
		add("%s has not been paid for yet: its invoice %s is open.", r.Keep, invoice)
	}
	for _, c := range canceled {
		id := c.Stored.ID
		if c.InStripe.Live && compareWorth(catalog, c.InStripe.State, kept.InStripe.State) < 0 {
			add("The user drops from %s, which %s gives, to %s.", holding(c.InStripe.Terms), id, holding(kept.InStripe.Terms))
		}
		if lost := addOnsLost(kept.InStripe.State, c.InStripe.State); len(lost) > 0 {
			add("%s also sells %s, which %s does not.", id, strings.Join(lost, ", "), r.Keep)
		}
		if invoice := openInvoice(c.Fetched); invoice != "" {
			add("The invoice %s of %s is open. If a payment on its way still settles it, refund it with --refund --invoice.", invoice, id)
			continue
		}
		paid := c.InStripe.Live && c.InStripe.Status == rules.StatusActive
		paidForLonger := paid && c.InStripe.PeriodEnd > kept.InStripe.PeriodEnd.Add(slack)
		if paidForLonger && !r.refunds(id) {
			add("%s is paid for until %s, which is longer than %s, and is not refunded.", id, c.InStripe.PeriodEnd, r.Keep)
		}
	}
	for _, refund := range r.Refunds {
		if refund.Skipped != "" {
			continue
		}
		if billed := refund.invoice.Created; billed != 0 && billed.Add(slack) < kept.InStripe.Since {
			add("%s is refunded in full, though it dates from %s and %s began only at %s.", refund.Invoice, billed, r.Keep, kept.InStripe.Since)
		}
	}
}

func holding(terms rules.Terms) string {
	if terms.Quantity > 1 {
		return fmt.Sprintf("%d × %s", terms.Quantity, terms.Plan)
	}
	return terms.Plan
}

// openInvoice returns the id of the latest invoice, if it awaits payment.
func openInvoice(f stripesync.FetchedSubscription) string {
	latest := f.LatestInvoice
	if latest == nil {
		return ""
	}
	if latest.State != schema.InvoiceOpen || latest.FinalizedAt == 0 {
		return ""
	}
	return latest.ID
}

// addOnsLost returns the add-ons of a canceled subscription that the kept one lacks.
func addOnsLost(kept, canceled rules.State) (names []string) {
	if canceled.Kind != rules.KindPlan {
		return nil
	}
	for _, g := range canceled.Grants {
		stays := slices.ContainsFunc(kept.Grants, func(k rules.Grant) bool { return k.Plan == g.Plan })
		if g.AddOn && !stays {
			names = append(names, g.Plan)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
