package checkout

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// portalLife is how long Stripe keeps a portal's URL that nobody has opened.
const portalLife = 5 * time.Minute

// errNotOwner answers a user whose subscription is paid for by somebody else's customer.
var errNotOwner = httpjson.Errorf(http.StatusConflict, "not_customer_owner",
	"this user's subscription is billed to a Stripe customer that is not theirs alone, and only a customer's owner may manage its billing")

// A portalVisit is one user's trip to the portal.
type portalVisit struct {
	User, Customer string
	// ReturnURL is the portal's way back. It may be empty.
	ReturnURL string
	// Change, if set, opens the portal at the page that confirms it.
	Change *portalChange
}

// A portalChange gives one item of a subscription another price or quantity.
type portalChange struct {
	Subscription, Item, Price string
	// Quantity is zero for a metered price.
	Quantity int64
	// DoneURL is where a confirmed change leads. It may be empty.
	DoneURL string
}

// openPortal returns the URL of a new portal session, or errNotOwner.
func (g *Guard) openPortal(ctx context.Context, policy *rules.Policy, visit portalVisit) (string, error) {
	if err := g.CheckOwner(ctx, policy, visit.User, visit.Customer); err != nil {
		return "", err
	}
	return g.stripe.CreatePortal(ctx, visit.params())
}

// CheckOwner returns errNotOwner unless the customer is the user's own.
func (g *Guard) CheckOwner(ctx context.Context, policy *rules.Policy, user, customer string) error {
	if err := g.refreshOwner(ctx, policy, user, customer); err != nil {
		return err
	}
	own, err := g.queries.ListOwnCustomerIDs(ctx, user, customer, 1)
	if err != nil {
		return fmt.Errorf("read the customer's owner: %w", err)
	}
	if len(own) == 0 {
		return errNotOwner
	}
	return nil
}

// refreshOwner applies the customer if Stripe says that it is another user's. A customer
// that is older than Pawl's endpoint is otherwise known only through its subscriptions.
func (g *Guard) refreshOwner(ctx context.Context, policy *rules.Policy, user, customer string) error {
	fetched, err := g.stripe.Get(ctx, stripeapi.Customer, customer)
	if stripeapi.Status(err) == http.StatusForbidden || stripeapi.NotServed(err) || stripeapi.NotFound(err) {
		return nil // A key that is restricted to selling leaves it to the stored owner.
	}
	if err != nil {
		return err
	}
	event, err := fetched.Decode()
	if event.Customer == nil || slices.Contains([]string{"", user}, policy.User(event.Customer.Metadata)) {
		return err
	}
	_, err = g.writer.ApplyFetched(ctx, store.SourceSync, []schema.Fetched{fetched})
	return err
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
