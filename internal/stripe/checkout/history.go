package checkout

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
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
	// canceling says that Stripe has just shown it set to end.
	canceling bool
}

// update replaces what was known with what Stripe shows now. An object that cannot be decoded changes nothing.
func (s *subscription) update(policy *rules.Policy, fetched schema.Fetched) {
	event, _ := fetched.Decode()
	shown := event.Subscription
	if shown == nil {
		return
	}
	s.Status = shown.Status
	s.Sells = policy.Sells(shown.Items)
	s.customer = cmp.Or(shown.Customer, s.customer)
	s.items = shown.Items
	s.canceling = shown.CancelAtPeriodEnd || shown.CancelAt != 0
}

// differsFrom reports whether Stripe shows another status or other items than those that were known.
func (s *subscription) differsFrom(was *subscription) bool {
	samePrice := func(a, b schema.Item) bool { return a.Price == b.Price && a.Quantity == b.Quantity }
	return s.Status != was.Status || !slices.EqualFunc(s.items, was.storedItems, samePrice)
}

// history errs on the side of not selling. If the database says that the user is subscribed,
// that stands unless Stripe denies it. If it says that they are not, Stripe must confirm that.
func (c *checkoutRequest) history(ctx context.Context, last session) (history, error) {
	if c.price.OneTime { // No subscription stands in the way of a purchase.
		customers, err := c.queries.ListOwnCustomerIDs(ctx, c.UserID, "", maxCustomers)
		return history{customers: customers}, err
	}
	known, err := c.knownSubscriptions(ctx, last)
	if err != nil {
		return history{}, err
	}
	for _, s := range known {
		if s.Blocks(c.plan) && s.id != "" {
			if err := c.confirm(ctx, s); err != nil {
				return history{}, err
			}
		}
		if s.Blocks(c.plan) {
			return history{blocking: s}, nil
		}
	}
	return c.historyInStripe(ctx, known)
}

// historyInStripe asks Stripe about each of the user's customers, once nothing that is known blocks the order.
func (c *checkoutRequest) historyInStripe(ctx context.Context, known []*subscription) (history, error) {
	customers, err := c.queries.ListOwnCustomerIDs(ctx, c.UserID, "", maxCustomers+1)
	if err != nil {
		return history{}, err
	}
	if len(customers) > maxCustomers {
		return history{}, historyTooLong(maxCustomers, "customers")
	}
	var found history
	for _, customer := range customers {
		news, err := c.listNews(ctx, customer, known)
		if stripeapi.Missing(err) {
			continue
		}
		if err != nil {
			return history{}, err
		}
		for _, s := range news {
			if s.Blocks(c.plan) {
				return history{blocking: s}, nil
			}
		}
		found.customers = append(found.customers, customer)
		known = append(known, news...)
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
		if entitlement.SubscriptionID != nil && *entitlement.SubscriptionID == s.id {
			known = slices.Insert(known, 0, s)
		} else {
			known = append(known, s)
		}
	}

	// A complete session counts even if the writer could make nothing of it.
	justSubscribed := last.State == stateComplete && !last.OneTime && last.AgeSeconds < c.policy.Grace.Seconds()
	if !justSubscribed || find(known, last.SubscriptionID) != nil {
		return known, nil
	}
	theirs, err := c.ownedByAnother(ctx, last.SubscriptionID)
	if err != nil || theirs {
		return known, err
	}
	bought := rules.Contract{Bought: true, Sells: []rules.Plan{last.plan(c.policy)}}
	return append(known, &subscription{id: last.SubscriptionID, customer: last.CustomerID, Contract: bought}), nil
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
	was := *s
	s.update(c.policy, fetched)
	if !s.differsFrom(&was) {
		return nil
	}
	return c.Apply(ctx, fetched)
}

// listNews asks Stripe for a customer's subscriptions, and applies those that are news.
// It returns the user's among these: one customer may pay for several users.
func (c *checkoutRequest) listNews(ctx context.Context, customer string, known []*subscription) (own []*subscription, _ error) {
	var news []schema.Fetched
	var changed []*subscription
	count := 0
	for fetched, err := range c.stripe.List(ctx, stripeapi.Subscription, url.Values{"customer": {customer}, "status": {"all"}}) {
		if err != nil {
			return nil, err
		}
		count++
		if count > maxSubscriptions {
			return nil, historyTooLong(maxSubscriptions, "subscriptions on one customer")
		}
		s := &subscription{id: fetched.ID(), customer: customer}
		s.update(c.policy, fetched)
		s.Bought = s.Status == "" // One that cannot be decoded must still block.
		was := find(known, s.id)
		if was == nil || s.differsFrom(was) {
			news = append(news, fetched)
			changed = append(changed, s)
		}
	}
	if err := c.Apply(ctx, news...); err != nil {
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
	if err != nil || stored.UserID == nil {
		return "", err
	}
	return *stored.UserID, nil
}

func find(known []*subscription, id string) *subscription {
	if i := slices.IndexFunc(known, func(s *subscription) bool { return s.id == id }); i >= 0 {
		return known[i]
	}
	return nil
}
