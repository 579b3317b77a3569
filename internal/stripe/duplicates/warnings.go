package duplicates

import (
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/schema"
)

// slack is how far apart two purchases may be and still cover much the same time.
const slack = 24 * time.Hour

// warn notes what the plan would cost by keeping one subscription and canceling the others.
// None of it is refused, since each may be what the user has asked for.
func (r *Resolution) warn(kept stripesync.Comparison, canceled []stripesync.Comparison) {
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
		if invoice := openInvoice(c.Fetched); invoice != "" {
			add("The invoice %s of %s is open. If a payment on its way still settles it, refund it with --refund --invoice.", invoice, id)
			continue
		}
		refunded := slices.ContainsFunc(r.Refunds, func(refund Refund) bool { return refund.Subscription == id && refund.Skipped == "" })
		if !refunded && c.InStripe.Live && c.InStripe.Status == rules.StatusActive && c.InStripe.PeriodEnd > kept.InStripe.PeriodEnd.Add(slack) {
			add("%s is paid for until %s, which is longer than %s, and is not refunded.", id, c.InStripe.PeriodEnd, r.Keep)
		}
	}
	for _, refund := range r.Refunds {
		if billed := schema.Time(stripeapi.Number(refund.paid[0], "created")); refund.Skipped == "" && billed != 0 && billed.Add(slack) < kept.InStripe.Since {
			add("%s is refunded in full, though it dates from %s and %s began only at %s.", refund.Invoice, billed, r.Keep, kept.InStripe.Since)
		}
	}
}

// openInvoice returns the id of the latest invoice, if it awaits payment.
func openInvoice(d stripesync.FetchedSubscription) string {
	latest := stripeapi.ID(d[0], "latest_invoice")
	for _, object := range d[1:] {
		if stripeapi.Text(object, "id") == latest && stripeapi.Text(object, "status") == "open" {
			return latest
		}
	}
	return ""
}
