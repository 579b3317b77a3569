// Package demo fills a sandbox with sample customers: first a few stories, whose
// endings it checks, and then a trickle of traffic.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/dev/sandbox"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/schema"
)

// userPrefix marks the users that the demo made up.
const userPrefix = "demo-"

const samplePlans = `
default_plan: free
plans:
  pro: {prices: [price_pro, pro_yearly], limits: {monthly: 10000}, features: [export]}
  basic: {prices: [price_basic, basic_yearly], limits: {monthly: 1000}}
  free: {limits: {monthly: 50}}
`

// A demo is an application that uses Pawl in a sandbox.
type demo struct {
	*sandbox.Sandbox
	log zerolog.Logger
	// run tells this run's users from an earlier one's.
	run    string
	policy *rules.Policy
	// offers has the best plan first.
	offers []offer
}

// An offer is a plan that can be subscribed to, and its first price.
type offer struct{ plan, price string }

// Play goes on until ctx ends. It calls show once the stories are told, and fails if one ended wrongly.
func Play(ctx context.Context, box *sandbox.Sandbox, log zerolog.Logger, show func(Report) error) error {
	d := &demo{Sandbox: box, log: log, run: strings.ToLower(rand.Text()[:4])}
	if err := d.choosePlans(ctx); err != nil {
		return err
	}
	report, err := d.tellStories(ctx)
	if err != nil {
		return err
	}
	if report.CheckoutURL, err = d.openShop(ctx); err != nil {
		return err
	}
	report.ShopURL = d.shopURL()
	if err := show(report); err != nil {
		return err
	}
	for _, ending := range report.Endings {
		if !ending.Right() {
			return fmt.Errorf("the story of %s ended wrongly, which is a bug in Pawl", ending.User)
		}
	}
	return d.trickle(ctx)
}

// choosePlans gives Pawl plans if it has none, and finds those that the sample customers can subscribe to.
func (d *demo) choosePlans(ctx context.Context) (err error) {
	if d.policy, err = policy.Load(ctx, d.Pool); err != nil {
		return err
	}
	if len(d.policy.Catalog.Plans) == 0 {
		catalog, err := policy.ParsePlans([]byte(samplePlans))
		if err != nil {
			return err
		}
		if _, d.policy, err = policy.Store(ctx, d.Pool, policy.Settings{Catalog: &catalog}); err != nil {
			return err
		}
	}
	for _, plan := range d.policy.Catalog.Plans {
		for i := range plan.Prices {
			price := sandbox.PriceOf(plan, i, 0)
			if plan.OneTime == 0 && price.Interval != stripesim.Yearly {
				d.offers = append(d.offers, offer{plan.Name, price.ID})
				break
			}
		}
	}
	if len(d.offers) == 0 {
		return errors.New("no plan has a monthly price, so there is nothing to subscribe to; give one to a plan in --plans")
	}
	return d.Stock(ctx)
}

// naming returns metadata that names a user wherever the policy looks.
func (d *demo) naming(user string) stripesim.Metadata {
	metadata := stripesim.Metadata{}
	for _, key := range d.policy.UserKeys {
		metadata[key] = user
	}
	delete(metadata, schema.ClientReferenceID)
	return metadata
}

// emailOf gives a sample customer an email, so that the console's search can be tried.
func emailOf(user string) string { return strings.TrimPrefix(user, userPrefix) + "@example.com" }

// buy is a click on a plan in the shop.
func (d *demo) buy(ctx context.Context, user, plan string) (checkout.Destination, error) {
	return d.Pawl.Checkout(ctx, checkout.Request{
		UserID: user, Email: emailOf(user), Plan: plan,
		SuccessURL: d.shopURL() + "?session={CHECKOUT_SESSION_ID}", CancelURL: d.shopURL(), Replace: true,
	})
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
