package duplicates

import (
	"context"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// end cancels a duplicate, with a last invoice if it has usage to bill. A meter counts for a customer, so
// usage that the kept subscription will bill too gets none.
func (s *Resolver) end(ctx context.Context, id, keep string) error {
	fetched, err := s.stripe.ForChanges().Get(ctx, stripeapi.Subscription, id)
	if err != nil || hasEnded(fetched) {
		return err
	}
	event, err := fetched.Decode()
	if err != nil {
		return err
	}
	duplicate := event.Subscription
	if duplicate == nil {
		return errors.New("what came from Stripe is not a subscription")
	}
	if !slices.ContainsFunc(duplicate.Items, schema.Item.Metered) {
		return s.stripe.CancelSubscription(ctx, duplicate)
	}
	if err := overage.New(s.pool, s.stripe).Flush(ctx, duplicate.Customer); err != nil {
		return err
	}
	kept, err := s.stripe.ForChanges().Get(ctx, stripeapi.Subscription, keep)
	if err != nil {
		return err
	}
	sameCustomer := gjson.GetBytes(kept.JSON, "customer").Str == duplicate.Customer
	sameMeter := slices.ContainsFunc(metersOf(fetched), func(meter string) bool { return slices.Contains(metersOf(kept), meter) })
	if sameCustomer && sameMeter {
		return s.stripe.CancelSubscription(ctx, duplicate)
	}
	return s.stripe.EndSubscription(ctx, duplicate, false)
}

func metersOf(subscription schema.Fetched) (meters []string) {
	for _, meter := range gjson.GetBytes(subscription.JSON, "items.data.#.price.recurring.meter").Array() {
		if meter.Str != "" {
			meters = append(meters, meter.Str)
		}
	}
	return meters
}
