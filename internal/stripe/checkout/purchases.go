package checkout

import (
	"context"
	"net/http"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// longestDebit is how long a bank debit may take to settle. Stripe's API shows a
// session whose debit failed as still unpaid, so past this it is taken to have failed.
const longestDebit = 21 * 24 * time.Hour

// refuseIfPurchased returns a 409 if the user owns the order's plan for good, or is still paying for a purchase of it.
func (c *checkoutRequest) refuseIfPurchased(ctx context.Context) error {
	if c.plan.OneTime == 0 {
		return nil
	}
	purchases, err := store.Purchases(ctx, c.queries, []string{c.UserID})
	if err != nil {
		return err
	}
	for id, p := range purchases[c.UserID] {
		if p.Plan() != c.plan.Name {
			continue
		}
		if p.Session.State == schema.CheckoutPending && c.now().Before(*p.Session.At.Add(longestDebit).UTC()) {
			if !c.settledSince(ctx, id, p) {
				return httpjson.Errorf(http.StatusConflict, "payment_pending", "this user's payment for %s is still on its way", c.plan.Name)
			}
		}
		if c.plan.OneTime == rules.Forever && p.Kept(c.policy) {
			return httpjson.Errorf(http.StatusConflict, "already_owned", "this user has bought %s for good", c.plan.Name)
		}
	}
	return nil
}

// settledSince asks Stripe whether a pending purchase has been paid by now. If so, it applies that, and updates p.
func (c *checkoutRequest) settledSince(ctx context.Context, id string, p *rules.Purchase) bool {
	fetched, err := c.stripe.Get(ctx, stripeapi.CheckoutSession, id)
	if event, _ := fetched.Decode(); err == nil && event.Purchase != nil && event.Purchase.State == schema.CheckoutPaid {
		p.Merge(rules.PurchaseFacts(event))
		err = c.apply(ctx, fetched)
	}
	warn(ctx, err, "could not bring a pending purchase up to date")
	return p.Paid()
}
