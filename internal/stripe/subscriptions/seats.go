package subscriptions

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/schema"
)

// checkSeats refuses items that would leave a member of the user's team without their seat.
func (r *request) checkSeats(ctx context.Context, items []schema.Item) (*members.Outlook, error) {
	outlook, err := members.Foresee(ctx, r.queries, r.policy, r.user, r.id, items)
	if err != nil {
		return nil, err
	}
	return &outlook, outlook.Check(ctx, r.queries)
}

// checkSeatsInPortal looks the price up, because the plans file may list it by its lookup key or its product.
func (r *request) checkSeatsInPortal(ctx context.Context, s *subscription, held schema.Item, asked checkout.PortalChange) error {
	wanted := held
	if asked.Price != held.Price {
		found, err := r.prices.LookUp(ctx, asked.Price)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fmt.Errorf("the price %s is not in Stripe", asked.Price)
		}
		wanted = itemOf(found[0])
	}
	after := s.present().edited(replace(held, withQuantity(wanted, asked.Quantity)))
	_, err := r.checkSeats(ctx, after.items())
	return err
}
