package checkout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// sessionPlaceholder is filled in by Checkout, and not by the portal.
const sessionPlaceholder = "{CHECKOUT_SESSION_ID}"

// sendToPortal sends a subscriber to the portal: to confirm the change that they asked for, if it can be made there.
func (c *checkoutRequest) sendToPortal(ctx context.Context, blocking *subscription) (Destination, error) {
	if blocking.customer == "" {
		return Destination{}, httpjson.Unavailable("this user has paid, and Stripe has not yet said as which customer; try again")
	}
	done := c.successWithoutSession()
	visit := portalVisit{
		User:      c.UserID,
		Customer:  blocking.customer,
		ReturnURL: cmp.Or(c.CancelURL, done),
		Change:    c.change(blocking, done),
	}
	if visit.Change != nil && visit.Change.Quantity > blocking.items[0].Quantity {
		if err := c.CheckAddOn(ctx, c.policy, c.UserID, c.plan); err != nil {
			return Destination{}, err
		}
	}
	if visit.Change != nil && c.CheckChange != nil {
		err := c.CheckChange(ctx, c.UserID, *visit.Change)
		if _, refused := errors.AsType[*httpjson.Problem](err); refused {
			return Destination{}, err
		}
		if err != nil {
			warn(ctx, err, "could not check a change of plan, so the user gets the plain portal")
			visit.Change = nil
		}
	}
	// A confirmed change would leave the cancellation standing. The portal's first page offers to undo that.
	if blocking.canceling {
		visit.Change = nil
	}
	expiry := c.now().Add(portalLife).Truncate(time.Second)
	address, err := c.openPortal(ctx, c.policy, visit)
	if visit.Change != nil && stripeapi.Refused(err) {
		warn(ctx, err, "Stripe would not offer a change of plan, so the user gets the plain portal; `pawl doctor` checks its configuration")
		visit.Change = nil
		address, err = c.openPortal(ctx, c.policy, visit)
	}
	if err != nil {
		return Destination{}, err
	}
	to := Destination{Kind: "portal", URL: address, ExpiresAt: expiry, Result: Portal}
	if visit.Change != nil {
		to.Result = Update
	}
	return to, nil
}

// change returns nil if there is nothing to change, or more items than the portal can handle.
func (o *order) change(blocking *subscription, done string) *PortalChange {
	if len(blocking.items) != 1 {
		return nil
	}
	current := blocking.items[0]
	// An upgrade that names no quantity keeps its seats.
	quantity := *cmp.Or(o.Quantity, &current.Quantity)
	price := o.price.ID
	// A subscriber keeps their old or private price, unless the order names another.
	if o.Price == "" && o.plan.Hides(current) {
		price = current.Price
	}
	if current.Price == price && quantity == current.Quantity {
		return nil
	}
	change := &PortalChange{Subscription: blocking.id, Item: current.ID, Price: price, DoneURL: done}
	if !o.price.Metered {
		change.Quantity = max(quantity, 1)
	}
	return change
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

// OpenOwnPortal opens the portal of the first of the user's own customers.
func (g *Guard) OpenOwnPortal(ctx context.Context, user, returnURL string) (string, error) {
	if err := cmp.Or(httpjson.CheckID("user_id", user), checkURL("return_url", returnURL)); err != nil {
		return "", err
	}
	// A buyer may come straight from paying, ahead of the webhooks.
	last, err := lastSession(ctx, g.queries, user)
	if err != nil {
		return "", err
	}
	var unsure error
	if last.State == stateOpen {
		_, unsure = g.refresh(ctx, last)
	}
	policy, err := g.Policy(ctx)
	if err != nil {
		return "", err
	}
	customers, err := g.ownCustomers(ctx, user)
	if err != nil {
		return "", err
	}
	for _, customer := range customers {
		address, err := g.openPortal(ctx, policy, portalVisit{User: user, Customer: customer, ReturnURL: returnURL})
		// Stripe may yet show that the customer is somebody else's.
		if !errors.Is(err, errNotOwner) {
			return address, err
		}
	}
	if unsure != nil {
		return "", unsure
	}
	return "", errNoCustomer
}
