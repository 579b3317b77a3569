package checkout

import (
	"context"

	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// LookUpPrices reads a name from the plans file as checkout does. It returns the
// ids of the prices on sale under it, and whether Stripe knows the name at all.
func LookUpPrices(ctx context.Context, stripe *stripeapi.Client, name string) (onSale []string, known bool, err error) {
	prices, err := (&priceCache{stripe: stripe}).ask(ctx, name)
	for _, p := range prices {
		if p.onSale {
			onSale = append(onSale, p.ID)
		}
	}
	return onSale, len(prices) > 0, err
}
