package doctor

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const portalSettings = "in the Dashboard, under Settings > Billing > Customer portal."

// examinePacks needs no key. The policy is nil if the database could not be read.
func (r *Report) examinePacks(policy *rules.Policy) {
	if policy == nil {
		return
	}
	t := r.section("plans")
	for _, addOn := range policy.Catalog.AddOns {
		for _, limit := range slices.Sorted(maps.Keys(addOn.PerUnit)) {
			reset, resets := policy.Catalog.Resets[limit]
			if addOn.IsPack() && resets {
				t.add(Warning, "To sell a balance that is used up, give the pack a limit that is not in resets.",
					"The credit pack %s is paid for once, but gives its %s again every %s.", addOn.Name, limit, reset)
			}
		}
	}
}

// A priceList holds the ids of the prices that the portal should offer, and of those that it should not.
type priceList struct{ onSale, hidden []string }

func (r *Report) examinePrices(ctx context.Context, stripe *stripeapi.Client, catalog rules.Catalog) (list priceList) {
	t := r.section("prices")
	if len(catalog.Plans) == 0 {
		t.add(Skipped, "Give `pawl serve` a --plans file, for features and limits.", "No plans are stored.")
	}
	for _, plan := range slices.Concat(catalog.Plans, catalog.AddOns) {
		all, err := t.lookUp(ctx, stripe, plan)
		if err != nil {
			t.unchecked("Prices", err)
			return list
		}
		var offered []prices.Price
		for _, p := range all {
			if sold, _ := catalog.Sold(p.Item()); sold.Hides(p.Item()) {
				list.hidden = append(list.hidden, p.ID)
				continue
			}
			offered = append(offered, p)
			recurringPlan := !p.OneTime && !plan.AddOn
			if p.Sells(plan) && recurringPlan {
				list.onSale = append(list.onSale, p.ID)
			}
		}
		switch {
		case len(offered) == 0:
		case !slices.ContainsFunc(offered, func(p prices.Price) bool { return p.Sells(plan) }):
			t.add(Warning, "If it is still sold, list an active price for it. A one-time price needs one_time in the plans file.", "The plan %s has no price on sale.", plan.Name)
		case plan.OneTime != 0 && !slices.ContainsFunc(all, func(p prices.Price) bool { return p.OneTime }):
			t.add(Warning, "List a one-time price for it, or take one_time out.", "The plan %s has one_time, but only recurring prices.", plan.Name)
		}
	}
	t.okIfSilent("Stripe knows every price in the plans file.")
	return list
}

// lookUp returns the prices that a plan lists, and fails a check for each name that Stripe does not know.
func (t section) lookUp(ctx context.Context, stripe *stripeapi.Client, plan rules.Plan) (all []prices.Price, _ error) {
	for _, name := range plan.AllPrices() {
		found, err := prices.NewList(stripe).LookUp(ctx, name)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			t.add(Failed, "Correct the plans file. Price ids differ between live and test mode; lookup keys need not.",
				"The plan %s lists %s, which is no price, lookup key or product of this account.", plan.Name, name)
		}
		all = append(all, found...)
	}
	return all, nil
}

type portalConfiguration struct {
	Features struct {
		Update struct {
			Enabled   bool   `json:"enabled"`
			Proration string `json:"proration_behavior"`
			Products  []struct {
				Prices []string `json:"prices"`
			} `json:"products"`
		} `json:"subscription_update"`
	} `json:"features"`
}

func (r *Report) examinePortal(ctx context.Context, stripe *stripeapi.Client, list priceList) {
	t := r.section("portal")
	configurations, err := firstPage[portalConfiguration](ctx, stripe, stripeapi.PortalConfiguration, url.Values{
		"is_default": {"true"}, "active": {"true"}, "expand[]": {"data.features.subscription_update.products"},
	})
	switch {
	case err != nil:
		t.unchecked("Customer Portal", err)
		return
	case len(configurations) == 0:
		t.add(Failed, "Save its settings once, "+portalSettings, "The portal is not configured, so subscribers cannot be sent to it.")
		return
	}
	update := configurations[0].Features.Update
	if !update.Enabled {
		t.add(Warning, "Let customers switch plans, "+portalSettings, "Subscribers cannot change their plan.")
		return
	}
	if update.Proration == "none" {
		t.add(Failed, "Have it prorate a change and invoice that at once, "+portalSettings+" By API, that is proration_behavior=always_invoice.",
			"An upgrade in the portal is free until the renewal, and a subscriber can change back before that.")
	}
	var offered []string
	for _, product := range update.Products {
		offered = append(offered, product.Prices...)
	}
	missing := slices.DeleteFunc(list.onSale, func(id string) bool { return slices.Contains(offered, id) })
	if len(missing) > 0 {
		t.add(Warning, "Add them to the products "+portalSettings, "Subscribers cannot change to %s.", strings.Join(missing, ", "))
	}
	exposed := slices.DeleteFunc(offered, func(id string) bool { return !slices.Contains(list.hidden, id) })
	if len(exposed) > 0 {
		t.add(Warning, "Take them out of the products "+portalSettings, "Any subscriber can change to the hidden prices %s.", strings.Join(exposed, ", "))
	}
	t.okIfSilent("Subscribers can change to every price on sale, and pay the difference.")
}
