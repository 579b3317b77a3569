package checkout

import (
	"cmp"
	"context"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/schema"
)

// checkSeats refuses a first purchase that would unseat a member, as one with fewer seats than the default plan can.
func (c *checkoutRequest) checkSeats(ctx context.Context) error {
	bought := schema.Item{
		Price:     c.price.ID,
		LookupKey: *cmp.Or(c.price.LookupKey, new("")),
		Product:   c.price.Product,
		Quantity:  c.seats(),
	}
	outlook, err := members.Foresee(ctx, c.queries, c.policy, c.UserID, "", []schema.Item{bought})
	if err != nil {
		return err
	}
	return outlook.Check(ctx, c.queries)
}
