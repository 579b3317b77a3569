package demo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/schema"
)

const samplePlans = `
default_plan: free
plans:
  basic: {prices: [price_basic, basic_yearly], limits: {monthly: 1000}}
  pro: {prices: [price_pro, pro_yearly], limits: {monthly: 10000}, features: [export]}
  free: {limits: {monthly: 50}}
`

// An offer is a plan that can be bought, and its first price.
type offer struct{ plan, price string }

// stock gives Pawl plans if it has none, and the simulated Stripe what Pawl's database expects of it.
func (d *Demo) stock(ctx context.Context) (err error) {
	if d.policy, err = policy.Load(ctx, d.pool); err != nil {
		return err
	}
	if len(d.policy.Catalog.Plans) == 0 {
		catalog, err := policy.ParsePlans([]byte(samplePlans))
		if err != nil {
			return err
		}
		if _, d.policy, err = policy.Store(ctx, d.pool, policy.Settings{Catalog: &catalog}); err != nil {
			return err
		}
	}
	prices := d.addPrices()
	if len(d.offers) == 0 {
		return errors.New("no plan has a price, so there is nothing to sell; give one to a plan in --plans")
	}
	return d.revive(ctx, prices)
}

// addPrices makes up a price for each name in the plans, the same in every run, and returns their ids.
func (d *Demo) addPrices() (ids []string) {
	var names []string
	for rank, plan := range d.policy.Catalog.Plans {
		for i, name := range plan.Prices {
			if slices.Contains(names, name) { // It belongs to the first plan that lists it.
				continue
			}
			price := stripesim.Price{ID: "price_" + name, Product: "prod_demo_" + plan.Name, Amount: 1000 * int64(rank+1)}
			switch {
			case strings.HasPrefix(name, "price_"):
				price.ID = name
			case strings.HasPrefix(name, "prod_"):
				price.Product = name
			default:
				price.LookupKey = name
			}
			if strings.Contains(name, "year") || strings.Contains(name, "annual") {
				price.Interval, price.Amount = stripesim.Yearly, 10*price.Amount
			}
			names, ids = append(names, name), append(ids, d.stripe.AddPrice(price).ID)
			if i == 0 {
				d.offers = append(d.offers, offer{plan.Name, price.ID})
			}
		}
	}
	return ids
}

// revive carries on the subscriptions of earlier runs, whose simulated Stripe is gone.
func (d *Demo) revive(ctx context.Context, prices []string) error {
	rows, err := db.New(d.pool).ListSubscriptionsByUserPrefix(ctx, userPrefix)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if rules.Final(row.Status) {
			continue
		}
		order := stripesim.Order{ID: row.ID, Customer: row.CustomerID, Price: row.PriceID, Quantity: row.Quantity, Metadata: d.naming(row.UserID)}
		if !slices.Contains(prices, order.Price) {
			order.Price = d.offers[0].price
		}
		if d.stripe.Customer(order.Customer).ID == "" {
			order.Customer = d.stripe.AddCustomer(stripesim.Customer{ID: order.Customer}).ID
		}
		if _, err := d.stripe.Subscribe(order); err != nil {
			return err
		}
	}
	return d.webhooks.Wait(ctx)
}

// naming returns metadata that names a user wherever the policy looks.
func (d *Demo) naming(user string) stripesim.Metadata {
	metadata := stripesim.Metadata{}
	for _, key := range d.policy.UserKeys {
		metadata[key] = user
	}
	delete(metadata, schema.ClientReferenceID)
	return metadata
}
