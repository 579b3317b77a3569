package checkout

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// How much of one user's past Stripe is asked about in a request.
const (
	maxCustomers     = 50
	maxSubscriptions = 2000
)

// A history is what a user has at Stripe.
type history struct {
	// blocking is a subscription beside which a Checkout would be a second one.
	blocking *subscription
	// customers may be reused, the best first.
	customers     []string
	hasSubscribed bool
}

type subscription struct {
	id, customer, status string
	// bought says that it is paid for, or that the money is on its way, whatever its status shows yet.
	bought bool
	// stored is the price and quantity that the database has.
	stored item
	// items are known only if Stripe has just shown them.
	items []item
}

type item struct {
	id, price string
	quantity  int64
}

// blocks is true of active, trialing, past_due, unpaid and paused, and of any status that Stripe may add.
func (s *subscription) blocks() bool { return !rules.Final(s.status) && s.began() }

// began is false of the remains of a declined card.
func (s *subscription) began() bool {
	return s.bought || !slices.Contains([]string{"", rules.StatusIncomplete, rules.StatusIncompleteExpired}, s.status)
}

// update lays Stripe's present word over what was known.
func (s *subscription) update(fetched store.Fetched) {
	s.status, s.customer = cmp.Or(stripeapi.Text(fetched, "status"), s.status), cmp.Or(stripeapi.ID(fetched, "customer"), s.customer)
	s.items = nil
	for _, entry := range gjson.GetBytes(fetched.JSON, "items.data").Array() {
		s.items = append(s.items, item{entry.Get("id").Str, entry.Get("price.id").Str, entry.Get("quantity").Int()})
	}
}

// history errs on the side of the portal: the database's word that a user has a
// subscription stands unless Stripe denies it, and its word that they have none
// counts only if Stripe confirms it.
func (g *Guard) history(ctx context.Context, policy *rules.Policy, user string, last session) (history, error) {
	known, err := g.knownSubscriptions(ctx, policy, user, last)
	if err != nil {
		return history{}, err
	}
	for _, s := range known {
		if s.blocks() && s.id != "" {
			if err := g.confirm(ctx, s); err != nil {
				return history{}, err
			}
		}
		if s.blocks() {
			return history{blocking: s}, nil
		}
	}

	customers, err := g.queries.ListOwnCustomerIDs(ctx, user, "", maxCustomers+1)
	if err != nil {
		return history{}, err
	}
	if len(customers) > maxCustomers {
		return history{}, tooLong("%d customers", maxCustomers)
	}
	var found history
	for _, customer := range customers {
		listed, err := g.listSubscriptions(ctx, user, customer, known)
		if stripeapi.Missing(err) {
			continue
		}
		if err != nil {
			return history{}, err
		}
		if i := slices.IndexFunc(listed, (*subscription).blocks); i >= 0 {
			return history{blocking: listed[i]}, nil
		}
		found.customers, known = append(found.customers, customer), append(known, listed...)
	}
	found.hasSubscribed = slices.ContainsFunc(known, (*subscription).began)
	return found, nil
}

// knownSubscriptions returns what the database has of a user's, the current one first.
func (g *Guard) knownSubscriptions(ctx context.Context, policy *rules.Policy, user string, last session) (known []*subscription, err error) {
	rows, err := g.queries.ListSubscriptionsOfUsers(ctx, []string{user}, []string{})
	if err != nil {
		return nil, err
	}
	entitlement, err := store.Entitlement(ctx, g.queries, user)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		s, err := subscriptionOf(row)
		if err != nil {
			return nil, err
		}
		if current := entitlement.SubscriptionID; current != nil && *current == s.id {
			known = slices.Insert(known, 0, s)
		} else {
			known = append(known, s)
		}
	}

	// A complete session counts even if the writer could make nothing of it.
	if last.State == stateComplete && last.AgeSeconds < policy.Grace.Seconds() && find(known, last.SubscriptionID) == nil {
		theirs, err := g.ownedByAnother(ctx, user, last.SubscriptionID)
		if err != nil {
			return nil, err
		}
		if !theirs {
			known = append(known, &subscription{id: last.SubscriptionID, customer: last.CustomerID, bought: true})
		}
	}
	return known, nil
}

func subscriptionOf(row db.PawlSubscription) (*subscription, error) {
	facts, err := store.Facts[rules.Subscription](row.ID, row.Facts)
	if err != nil {
		return nil, err
	}
	completed := slices.ContainsFunc(slices.Collect(maps.Values(facts.Checkouts)), func(c rules.Checkout) bool {
		return c.State == schema.CheckoutPaid || c.State == schema.CheckoutPending
	})
	return &subscription{
		id: row.ID, customer: row.CustomerID, status: row.Status, bought: row.Live || completed,
		stored: item{price: row.PriceID, quantity: row.Quantity},
	}, nil
}

// confirm asks Stripe about one subscription, and applies any news. Without an answer it stays as it is.
func (g *Guard) confirm(ctx context.Context, s *subscription) error {
	fetched, err := g.stripe.Get(ctx, stripeapi.Subscription, s.id)
	// Stripe's 404 alone is not enough: the key may be another account's.
	if s.status == rules.StatusMissing && stripeapi.NotFound(err) {
		s.status = rules.StatusCanceled
		return nil
	}
	if err != nil {
		warn(ctx, err, "could not ask Stripe about a subscription; it is taken to go on")
		return nil
	}
	was := s.status
	s.update(fetched)
	if s.status == was && slices.ContainsFunc(s.items, func(i item) bool { return i.price == s.stored.price && i.quantity == s.stored.quantity }) {
		return nil
	}
	return g.apply(ctx, fetched)
}

// listSubscriptions asks Stripe for a customer's subscriptions, and applies those that are news.
// It returns the user's among these: one customer may pay for several users.
func (g *Guard) listSubscriptions(ctx context.Context, user, customer string, known []*subscription) ([]*subscription, error) {
	var news []store.Fetched
	count := 0
	for fetched, err := range g.stripe.List(ctx, stripeapi.Subscription, url.Values{"customer": {customer}, "status": {"all"}}) {
		if err != nil {
			return nil, err
		}
		if count++; count > maxSubscriptions {
			return nil, tooLong("%d subscriptions on one customer", maxSubscriptions)
		}
		if s := find(known, stripeapi.Text(fetched, "id")); s == nil || s.status != stripeapi.Text(fetched, "status") {
			news = append(news, fetched)
		}
	}
	if err := g.apply(ctx, news...); err != nil {
		return nil, err
	}
	var own []*subscription
	for _, fetched := range news {
		s := &subscription{id: stripeapi.Text(fetched, "id"), customer: customer}
		theirs, err := g.ownedByAnother(ctx, user, s.id)
		if err != nil {
			return nil, err
		}
		if s.update(fetched); !theirs {
			own = append(own, s)
		}
	}
	return own, nil
}

func (g *Guard) ownedByAnother(ctx context.Context, user, id string) (bool, error) {
	owner, err := g.owner(ctx, id)
	return owner != "" && owner != user, err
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
