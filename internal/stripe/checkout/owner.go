package checkout

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// ownCustomers returns the user's customers. The one that pays for their current
// subscription comes first, and then the most recently subscribed.
func (g *Guard) ownCustomers(ctx context.Context, user string) ([]string, error) {
	entitlement, err := store.Entitlement(ctx, g.queries, user)
	if err != nil {
		return nil, err
	}
	customers, err := g.queries.ListOwnCustomerIDs(ctx, user, "", maxCustomers)
	if err != nil || entitlement.CustomerID == nil {
		return customers, err
	}
	if i := slices.Index(customers, *entitlement.CustomerID); i > 0 {
		customers = slices.Insert(slices.Delete(customers, i, i+1), 0, *entitlement.CustomerID)
	}
	return customers, nil
}

// CheckOwner refuses a customer that is not the user's own.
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
	status := stripeapi.Status(err)
	if status == http.StatusForbidden || status == http.StatusNotFound {
		return nil // A key that is restricted to selling leaves it to the stored owner.
	}
	if err != nil {
		return err
	}
	event, err := fetched.Decode()
	if event.Customer == nil {
		return err
	}
	named := policy.User(event.Customer.Metadata)
	if named == "" || named == user {
		return nil
	}
	return g.Apply(ctx, fetched)
}
