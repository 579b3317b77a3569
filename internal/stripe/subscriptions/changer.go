package subscriptions

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// Config configures a Changer.
type Config struct {
	Pool     *pgxpool.Pool
	Checkout *checkout.Guard
	// Stripe is nil without an API key, and then the Changer must not be called.
	Stripe *stripeapi.Client
}

// A Changer changes subscriptions in Stripe. Any number of them may share a database.
type Changer struct {
	pool     *pgxpool.Pool
	queries  *db.Queries
	checkout *checkout.Guard
	stripe   *stripeapi.Client
	prices   *prices.List
	reporter *overage.Reporter
}

// New returns a Changer.
func New(config Config) *Changer {
	c := &Changer{
		pool:     config.Pool,
		queries:  db.New(config.Pool),
		checkout: config.Checkout,
		prices:   config.Checkout.Prices,
	}
	if config.Stripe != nil {
		c.stripe = config.Stripe.ForChanges()
		c.reporter = overage.New(config.Pool, c.stripe)
	}
	return c
}

// A Target says whose subscription to work on.
type Target struct {
	User string
	// Subscription may be empty, unless the user has several that could be meant.
	Subscription string
}

// A request is one call of the Changer, on behalf of one user.
type request struct {
	*Changer
	policy *rules.Policy
	user   string
	// id is the subscription's, once it is chosen.
	id string
	// expand names what the request reads with the subscription, beside its latest invoice and its schedule.
	expand []string
}

func (c *Changer) newRequest(ctx context.Context, user string) (*request, error) {
	current, err := policy.Load(ctx, c.pool)
	if err != nil {
		return nil, err
	}
	return &request{Changer: c, policy: current, user: user}, nil
}

// newRequestFor is newRequest with the subscription chosen.
func (c *Changer) newRequestFor(ctx context.Context, target Target, meant func(rules.State) bool) (*request, error) {
	r, err := c.newRequest(ctx, target.User)
	if err != nil {
		return nil, err
	}
	return r, r.choose(ctx, target.Subscription, meant)
}

// open is newRequestFor with the subscription read.
func (c *Changer) open(ctx context.Context, target Target, meant func(rules.State) bool) (*request, *subscription, error) {
	r, err := c.newRequestFor(ctx, target, meant)
	if err != nil {
		return nil, nil, err
	}
	s, err := r.refresh(ctx)
	return r, s, err
}

// onlyTheCurrent makes choose prefer no subscription to the current one.
func onlyTheCurrent(rules.State) bool { return false }

// choose sets the subscription to work on: the one that the caller named, else the only ongoing
// one that is meant, else the user's current one.
func (r *request) choose(ctx context.Context, named string, meant func(rules.State) bool) error {
	rows, err := r.queries.ListSubscriptionsOfUsers(ctx, []string{r.user}, []string{})
	if err != nil {
		return fmt.Errorf("read subscriptions: %w", err)
	}
	if named != "" {
		isNamed := func(row db.PawlSubscription) bool {
			return row.ID == named && rules.Kind(row.Kind) != rules.KindOtherProduct
		}
		if !slices.ContainsFunc(rows, isNamed) {
			return httpjson.Invalid("subscription_id", "is not one of this user's subscriptions")
		}
		r.id = named
		return nil
	}
	var candidates []string
	for _, row := range rows {
		if store.Ongoing(row) && meant(store.State(row)) {
			candidates = append(candidates, row.ID)
		}
	}
	if len(candidates) > 1 {
		return errSeveral
	}
	if len(candidates) == 1 {
		r.id = candidates[0]
		return nil
	}
	entitlement, err := store.Entitlement(ctx, r.queries, r.user)
	if err != nil {
		return err
	}
	if entitlement.SubscriptionID == nil {
		return errNoSubscription
	}
	r.id = *entitlement.SubscriptionID
	return nil
}

// checkPayer refuses to commit the money of a customer that is not the user's own.
func (r *request) checkPayer(ctx context.Context, s *subscription) error {
	return r.checkout.CheckOwner(ctx, r.policy, r.user, s.Customer)
}
