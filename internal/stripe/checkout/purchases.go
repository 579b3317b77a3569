package checkout

import (
	"context"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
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
		if !slices.Contains(p.Plans(c.policy), c.plan.Name) {
			continue
		}
		if c.maySettle(p) {
			warn(ctx, c.refreshPurchase(ctx, id, p), "could not bring a pending purchase up to date")
			if !p.Paid() {
				return paymentPending(c.plan.Name)
			}
		}
		soldOnce := c.plan.OneTime == rules.Forever && !c.plan.IsPack()
		if soldOnce && p.Kept(c.policy) {
			return alreadyOwned(c.plan.Name)
		}
	}
	return nil
}

// maySettle reports whether a purchase's payment may still be on its way.
func (g *Guard) maySettle(p *rules.Purchase) bool {
	return p.Session.State == schema.CheckoutPending && g.now().Before(*p.Session.At.Add(longestDebit).UTC())
}

// refreshPurchase asks Stripe whether a pending purchase has been paid by now. If so, it applies that, and updates p.
func (g *Guard) refreshPurchase(ctx context.Context, id string, p *rules.Purchase) error {
	fetched, err := g.stripe.Get(ctx, stripeapi.CheckoutSession, id)
	if err != nil {
		return err
	}
	event, err := fetched.Decode()
	if event.Purchase == nil || event.Purchase.State != schema.CheckoutPaid {
		return err
	}
	p.Merge(rules.PurchaseFacts(event))
	return g.Apply(ctx, fetched)
}
