package subscriptions

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

var errAwaitsDebit = httpjson.Errorf(http.StatusPaymentRequired, "payment_pending",
	"a change waits for a bank debit that is on its way; another can be made once that is paid or has failed")

// checkNoDebit refuses to replace a pending update while its payment may be on its way, which would collect twice.
// Stripe is not known to let a change wait for a debit, so a key that may not read charges is not held up.
func (r *request) checkNoDebit(ctx context.Context, s *subscription) error {
	if s.PendingInvoice == "" {
		return nil
	}
	charges, err := r.stripe.FirstPage(ctx, stripeapi.Charge, url.Values{"customer": {s.Customer}, "limit": {"10"}})
	if err != nil && stripeapi.Status(err) != http.StatusForbidden {
		return err
	}
	onItsWay := func(charge schema.Fetched) bool { return gjson.GetBytes(charge.JSON, "status").Str == "pending" }
	if slices.ContainsFunc(charges, onItsWay) {
		return errAwaitsDebit
	}
	return nil
}
