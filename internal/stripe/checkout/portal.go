package checkout

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	// portalLife is how long Stripe keeps a portal's URL that nobody has opened.
	portalLife = 5 * time.Minute
	// sessionPlaceholder is filled in by Checkout, and not by the portal.
	sessionPlaceholder = "{CHECKOUT_SESSION_ID}"
)

// sendToPortal sends a subscriber to the portal: to confirm the change that they asked for, if it can be made there.
func (c *checkoutRequest) sendToPortal(ctx context.Context, blocking *subscription) (destination, error) {
	if blocking.customer == "" {
		return destination{}, httpjson.Unavailable("this user has paid, and Stripe has not yet said as which customer; try again")
	}
	done := c.successWithoutSession()
	back := cmp.Or(c.CancelURL, done)
	if flow := c.updateFlow(blocking, done); flow != nil {
		to, err := c.openPortal(ctx, blocking.customer, back, flow)
		if err == nil {
			to.result = resultUpdate
			return to, nil
		}
		warn(ctx, err, "Stripe would not offer a change of plan, so the user gets the plain portal; `pawl doctor` checks its configuration")
	}
	return c.openPortal(ctx, blocking.customer, back, url.Values{})
}

// updateFlow returns nil if there is nothing to change, or more items than the portal can handle.
func (o *order) updateFlow(blocking *subscription, done string) url.Values {
	if len(blocking.items) != 1 {
		return nil
	}
	current := blocking.items[0]
	// An upgrade that names no quantity keeps its seats.
	quantity := *cmp.Or(o.Quantity, &current.quantity)
	if current.price == o.price.ID && quantity == current.quantity {
		return nil
	}
	const confirm = "flow_data[subscription_update_confirm]"
	flow := url.Values{
		"flow_data[type]": {"subscription_update_confirm"}, confirm + "[subscription]": {blocking.id},
		confirm + "[items][0][id]": {current.id}, confirm + "[items][0][price]": {o.price.ID},
	}
	if !o.price.Metered {
		flow.Set(confirm+"[items][0][quantity]", strconv.FormatInt(max(quantity, 1), 10))
	}
	if done != "" {
		flow.Set("flow_data[after_completion][type]", "redirect")
		flow.Set("flow_data[after_completion][redirect][return_url]", done)
	}
	return flow
}

// successWithoutSession drops the query parameter that would name the session. If it is named elsewhere, there is no such URL.
func (o *order) successWithoutSession() string {
	address, fragment, hasFragment := strings.Cut(o.SuccessURL, "#")
	address, query, _ := strings.Cut(address, "?")
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return pair == "" || strings.Contains(pair, sessionPlaceholder) })
	if len(kept) > 0 {
		address += "?" + strings.Join(kept, "&")
	}
	if hasFragment {
		address += "#" + fragment
	}
	if strings.Contains(address, sessionPlaceholder) {
		return ""
	}
	return address
}

func (g *Guard) openPortal(ctx context.Context, customer, returnURL string, params url.Values) (destination, error) {
	params.Set("customer", customer)
	if returnURL != "" {
		params.Set("return_url", returnURL)
	}
	portal, err := g.stripe.CreatePortal(ctx, params)
	return destination{
		Kind: "portal", URL: stripeapi.Text(portal, "url"), ExpiresAt: g.now().Add(portalLife).Truncate(time.Second), result: resultPortal,
	}, err
}

// billedCustomer returns the customer whose portal is the user's.
func (g *Guard) billedCustomer(ctx context.Context, user string) (string, error) {
	// A buyer may come straight from paying, ahead of the webhooks.
	last, err := lastSession(ctx, g.queries, user)
	if err != nil {
		return "", err
	}
	var unsure error
	if last.State == stateOpen {
		_, unsure = g.refresh(ctx, last)
	}
	entitlement, err := store.Entitlement(ctx, g.queries, user)
	if err != nil {
		return "", err
	}
	if entitlement.HasAccess && entitlement.CustomerID != nil {
		return *entitlement.CustomerID, nil
	}
	customers, err := g.queries.ListCustomerIDsForCheckout(ctx, user, maxCustomers)
	switch {
	case err != nil:
		return "", err
	case len(customers) == 0:
		return "", cmp.Or(unsure, error(httpjson.Errorf(http.StatusNotFound, "no_customer", "this user is no Stripe customer yet; send them to checkout")))
	case entitlement.CustomerID != nil && slices.Contains(customers, *entitlement.CustomerID):
		return *entitlement.CustomerID, nil
	}
	return customers[0], nil
}
