package stripesync

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// CompareUser returns a user's subscriptions as Stripe has them, by id: those
// that Pawl knows, the one named, and any others of the user's customers.
func (s *Syncer) CompareUser(ctx context.Context, user, named string) (map[string]Comparison, error) {
	comparisons, err := s.compareUserAnd(ctx, user, nil, []string{named})
	owned := map[string]Comparison{}
	for _, c := range comparisons {
		switch {
		case c.InStripe.User != user:
		case c.Fetched.unreadable != nil:
			return nil, fmt.Errorf("read %s: %w", c.Stored.ID, c.Fetched.unreadable)
		default:
			owned[c.Stored.ID] = c
		}
	}
	return owned, err
}

// compareUserAnd compares a user's subscriptions, those of their customers, and those of some more customers and ids.
func (s *Syncer) compareUserAnd(ctx context.Context, user string, moreCustomers, ids []string) ([]Comparison, error) {
	r, err := s.newReader(ctx, nil)
	if err != nil {
		return nil, err
	}
	customers, err := s.queries.ListCustomerIDsOfUser(ctx, user)
	if err != nil {
		return nil, err
	}
	rows, err := s.queries.ListSubscriptionsOfUsers(ctx, []string{user}, nil)
	if err != nil {
		return nil, err
	}

	read := map[string]FetchedSubscription{}
	for _, customer := range append(customers, moreCustomers...) {
		for page, err := range r.listSubscriptions(ctx, url.Values{"customer": {customer}}) {
			if err != nil && !stripeapi.Missing(err) {
				return nil, err
			}
			for _, d := range page {
				read[d.ID] = d
			}
		}
	}
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	for _, id := range ids {
		if _, listed := read[id]; listed {
			continue
		}
		if d, err := r.getSubscription(ctx, id); err == nil {
			read[id] = d
		} else if !stripeapi.NotFound(err) {
			return nil, err
		}
	}
	return r.compare(ctx, slices.Collect(maps.Values(read)))
}

// CompareSubscription reads one subscription from Stripe and compares it with what is stored.
func (s *Syncer) CompareSubscription(ctx context.Context, id string) (Comparison, error) {
	r, err := s.newReader(ctx, nil)
	if err != nil {
		return Comparison{}, err
	}
	d, err := r.getSubscription(ctx, id)
	if err != nil {
		return Comparison{}, err
	}
	return r.compareOne(ctx, d)
}
