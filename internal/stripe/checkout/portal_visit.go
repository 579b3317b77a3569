package checkout

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
)

// portalLife is how long Stripe keeps a portal's URL that nobody has opened.
const portalLife = 5 * time.Minute

// A portalVisit is one user's trip to the portal.
type portalVisit struct {
	User, Customer string
	// ReturnURL is the portal's way back. It may be empty.
	ReturnURL string
	// Change, if set, opens the portal at the page that confirms it.
	Change *PortalChange
}

// A PortalChange gives one item of a subscription another price or quantity.
type PortalChange struct {
	Subscription, Item, Price string
	// Quantity is zero for a metered price.
	Quantity int64
	// DoneURL is where a confirmed change leads. It may be empty.
	DoneURL string
}

// openPortal returns the URL of a new portal session, or errNotOwner. The portal shows a customer's
// cards and invoices, and can cancel any of its subscriptions, so only the user who owns the customer is ever sent there.
func (g *Guard) openPortal(ctx context.Context, policy *rules.Policy, visit portalVisit) (string, error) {
	if err := g.CheckOwner(ctx, policy, visit.User, visit.Customer); err != nil {
		return "", err
	}
	return g.stripe.CreatePortal(ctx, visit.params())
}

func (v portalVisit) params() url.Values {
	params := url.Values{"customer": {v.Customer}}
	if v.ReturnURL != "" {
		params.Set("return_url", v.ReturnURL)
	}
	change := v.Change
	if change == nil {
		return params
	}
	const confirm = "flow_data[subscription_update_confirm]"
	params.Set("flow_data[type]", "subscription_update_confirm")
	params.Set(confirm+"[subscription]", change.Subscription)
	params.Set(confirm+"[items][0][id]", change.Item)
	params.Set(confirm+"[items][0][price]", change.Price)
	if change.Quantity > 0 {
		params.Set(confirm+"[items][0][quantity]", strconv.FormatInt(change.Quantity, 10))
	}
	if change.DoneURL != "" {
		params.Set("flow_data[after_completion][type]", "redirect")
		params.Set("flow_data[after_completion][redirect][return_url]", change.DoneURL)
	}
	return params
}
