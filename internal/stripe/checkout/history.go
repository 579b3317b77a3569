package checkout

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// How much of one user's past Stripe is asked about in a request.
const (
	maxCustomers     = 50
	maxSubscriptions = 2000
)

// A history is what a user has at Stripe, as far as it bears on one order.
type history struct {
	// blocking is a subscription beside which the order would be paid for twice.
	blocking *subscription
	// customers may be reused, the best first.
	customers []string
	// hasSubscribed says that the user has had such a subscription before, so a trial is not offered again.
	hasSubscribed bool
}

// A subscription is one of the user's, as the database or Stripe shows it.
type subscription struct {
	id, customer string
	rules.Contract
	// items are known only if Stripe has just shown them.
	items []schema.Item
	// storedItems are those that the database has.
	storedItems []schema.Item
}

// update replaces what was known with what Stripe shows now. An object that cannot be decoded changes nothing.
func (s *subscription) update(policy *rules.Policy, fetched schema.Fetched) {
	event, _ := fetched.Decode()
	if now := event.Subscription; now != nil {
		s.Status, s.Sells = now.Status, policy.Sells(now.Items)
		s.customer, s.items = cmp.Or(now.Customer, s.customer), now.Items
	}
}

// history errs on the side of not selling. If the database says that the user is subscribed,
// that stands unless Stripe denies it. If it says that they are not, Stripe must confirm that.
func (c *checkoutRequest) history(ctx context.Context, last session) (found history, err error) {
	var known []*subscription
	if !c.price.OneTime {
		if known, err = c.knownSubscriptions(ctx, last); err != nil {
			return found, err
		}
	}
	for _, s := range known {
		if s.Blocks(c.plan) && s.id != "" {
			if err := c.confirm(ctx, s); err != nil {
				return found, err
			}
		}
		if s.Blocks(c.plan) {
			return history{blocking: s}, nil
		}
	}

	customers, err := c.queries.ListOwnCustomerIDs(ctx, c.UserID, "", maxCustomers+1)
	switch {
	case err != nil:
		return found, err
	case c.price.OneTime: // No subscription stands in the way of a purchase.
		return history{customers: customers}, nil
	case len(customers) > maxCustomers:
		return found, tooLong("%d customers", maxCustomers)
	}
	for _, customer := range customers {
		listed, err := c.listSubscriptions(ctx, customer, known)
		if stripeapi.Missing(err) {
			continue
		}
		if err != nil {
			return found, err
		}
		if i := slices.IndexFunc(listed, func(s *subscription) bool { return s.Blocks(c.plan) }); i >= 0 {
			return history{blocking: listed[i]}, nil
		}
		found.customers, known = append(found.customers, customer), append(known, listed...)
	}
	found.hasSubscribed = slices.ContainsFunc(known, func(s *subscription) bool { return s.Had(c.plan) })
	return found, nil
}

// knownSubscriptions returns what the database has of a user's, the current one first.
func (c *checkoutRequest) knownSubscriptions(ctx context.Context, last session) (known []*subscription, err error) {
	rows, err := c.queries.ListSubscriptionsOfUsers(ctx, []string{c.UserID}, []string{})
	if err != nil {
		return nil, err
	}
	entitlement, err := store.Entitlement(ctx, c.queries, c.UserID)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		facts, err := store.Facts[rules.Subscription](row.ID, row.Facts)
		if err != nil {
			return nil, err
		}
		s := &subscription{id: row.ID, customer: row.CustomerID}
		s.Contract, s.storedItems = c.policy.Contract(store.State(row), facts)
		if current := entitlement.SubscriptionID; current != nil && *current == s.id {
			known = slices.Insert(known, 0, s)
		} else {
			known = append(known, s)
		}
	}

	// A complete session counts even if the writer could make nothing of it.
	if last.State == stateComplete && !last.OneTime && last.AgeSeconds < c.policy.Grace.Seconds() && find(known, last.SubscriptionID) == nil {
		theirs, err := c.ownedByAnother(ctx, last.SubscriptionID)
		if err != nil {
			return nil, err
		}
		if !theirs {
			bought := rules.Contract{Bought: true, Sells: []rules.Plan{last.plan(c.policy)}}
			known = append(known, &subscription{id: last.SubscriptionID, customer: last.CustomerID, Contract: bought})
		}
	}
	return known, nil
}

// confirm asks Stripe about one subscription, and applies any news. Without an answer it stays as it is.
func (c *checkoutRequest) confirm(ctx context.Context, s *subscription) error {
	fetched, err := c.stripe.Get(ctx, stripeapi.Subscription, s.id)
	// Stripe's 404 alone is not enough: the key may be another account's.
	if s.Status == rules.StatusMissing && stripeapi.NotFound(err) {
		s.Status = rules.StatusCanceled
		return nil
	}
	if err != nil {
		warn(ctx, err, "could not ask Stripe about a subscription; it is taken to go on")
		return nil
	}
	was := s.Status
	if s.update(c.policy, fetched); s.Status == was && samePrices(s.items, s.storedItems) {
		return nil
	}
	return c.apply(ctx, fetched)
}

func samePrices(a, b []schema.Item) bool {
	return slices.EqualFunc(a, b, func(a, b schema.Item) bool { return a.Price == b.Price && a.Quantity == b.Quantity })
}

// listSubscriptions asks Stripe for a customer's subscriptions, and applies those that are news.
// It returns the user's among these: one customer may pay for several users.
func (c *checkoutRequest) listSubscriptions(ctx context.Context, customer string, known []*subscription) (own []*subscription, _ error) {
	var news []schema.Fetched
	var changed []*subscription
	count := 0
	for fetched, err := range c.stripe.List(ctx, stripeapi.Subscription, url.Values{"customer": {customer}, "status": {"all"}}) {
		if err != nil {
			return nil, err
		}
		if count++; count > maxSubscriptions {
			return nil, tooLong("%d subscriptions on one customer", maxSubscriptions)
		}
		s := &subscription{id: fetched.ID(), customer: customer}
		s.update(c.policy, fetched)
		s.Bought = s.Status == "" // One that cannot be decoded must still block.
		if was := find(known, s.id); was == nil || was.Status != s.Status || !samePrices(s.items, was.storedItems) {
			news, changed = append(news, fetched), append(changed, s)
		}
	}
	if err := c.apply(ctx, news...); err != nil {
		return nil, err
	}
	for _, s := range changed {
		theirs, err := c.ownedByAnother(ctx, s.id)
		if err != nil {
			return nil, err
		}
		if !theirs {
			own = append(own, s)
		}
	}
	return own, nil
}

func (c *checkoutRequest) ownedByAnother(ctx context.Context, id string) (bool, error) {
	owner, err := c.owner(ctx, id)
	return owner != "" && owner != c.UserID, err
}

// owner returns the user of a subscription, if it is known and has one.
func (g *Guard) owner(ctx context.Context, id string) (string, error) {
	stored, err := store.GetSubscription(ctx, g.queries, id)
	if errors.Is(err, store.ErrUnknown) {
		return "", nil
	}
	return *cmp.Or(stored.UserID, new(string)), err
}

func find(known []*subscription, id string) *subscription {
	if i := slices.IndexFunc(known, func(s *subscription) bool { return s.id == id }); i >= 0 {
		return known[i]
	}
	return nil
}

func tooLong(what string, limit int) error {
	return httpjson.Errorf(http.StatusUnprocessableEntity, "history_too_long", "this user has over "+what+", too many to ask Stripe about", limit)
}
