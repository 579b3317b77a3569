package prices

import (
	"cmp"
	"context"
	"slices"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

// ErrHidden refuses a hidden price to a request that does not allow it. A price's id often comes from a browser.
var ErrHidden = httpjson.Invalid("price", "is one of hidden_prices, which are sold only with allow_hidden: true")

var errOnlyHidden = httpjson.Invalid("plan", "has only hidden prices; name one in price, with allow_hidden: true")

// A Choice is what a request asks to buy. It names a plan or an add-on, a price, or both.
type Choice struct {
	Plan, Price string
	// AllowHidden lets Price name a hidden price.
	AllowHidden bool
}

// Choose returns the plan or add-on that a request asks to buy, and its price, which may be no longer on sale.
// Without a plans file any price sells, and the plan is named after it.
func (l *List) Choose(ctx context.Context, catalog rules.Catalog, choice Choice) (rules.Plan, Price, error) {
	l.follow(catalog)
	plan, listed := catalog.PlanOrAddOn(choice.Plan)
	if choice.Plan != "" && !listed {
		return rules.Plan{}, Price{}, httpjson.Invalid("plan", "is %q, which is not in the plans file", choice.Plan)
	}
	if choice.Price == "" {
		price, err := l.priceOfPlan(ctx, catalog, plan)
		return plan, price, err
	}
	plan, price, err := l.planOfPrice(ctx, catalog, choice.Price)
	if err != nil {
		return rules.Plan{}, Price{}, err
	}
	if choice.Plan != "" && choice.Plan != plan.Name {
		return rules.Plan{}, Price{}, httpjson.Invalid("price", "belongs to the plan %s, not to the one given", plan.Name)
	}
	if plan.Hides(price.Item()) && !choice.AllowHidden {
		return rules.Plan{}, Price{}, ErrHidden
	}
	plan.Name = cmp.Or(plan.Name, price.Item().LookupKey, price.ID)
	return plan, price, nil
}

func (l *List) priceOfPlan(ctx context.Context, catalog rules.Catalog, plan rules.Plan) (Price, error) {
	if len(plan.Prices) == 0 && len(plan.HiddenPrices) > 0 {
		return Price{}, errOnlyHidden
	}
	if len(plan.Prices) == 0 {
		return Price{}, httpjson.Invalid("plan", "has no price in the plans file, so there is nothing to buy")
	}
	price, err := l.firstOnSale(ctx, catalog, plan, plan.Prices...)
	if err != nil {
		return Price{}, err
	}
	if price.ID == "" {
		return Price{}, httpjson.Invalid("plan", "has no price that this Stripe account knows; check the plans file and the key's mode")
	}
	if plan.Hides(price.Item()) {
		return Price{}, errOnlyHidden
	}
	return price, nil
}

// planOfPrice returns the price that a name stands for, and the plan that lists it. Without a plans file that is the zero plan.
func (l *List) planOfPrice(ctx context.Context, catalog rules.Catalog, name string) (rules.Plan, Price, error) {
	listsName, _ := catalog.Sold(schema.Item{Price: name, Product: name})
	price, err := l.firstOnSale(ctx, catalog, listsName, name)
	if err != nil {
		return rules.Plan{}, Price{}, err
	}
	if price.ID == "" {
		return rules.Plan{}, Price{}, httpjson.Invalid("price", "is no price id, lookup key or product id that this Stripe account knows")
	}
	plan, listed := catalog.Sold(price.Item())
	if listed || len(catalog.Plans) == 0 {
		return plan, price, nil
	}
	// A plan may list it by a lookup key or a product that Stripe failed to show.
	if _, err := l.get(ctx, name); err != nil {
		return rules.Plan{}, Price{}, err
	}
	return rules.Plan{}, Price{}, httpjson.Invalid("price", "is in no plan of the plans file, so it would buy nothing")
}

// firstOnSale returns the first price that sells the plan openly, else the first of any kind, else the zero
// price. A sale need not wait for a price's details, so an id that cannot be read is left for Stripe to judge.
func (l *List) firstOnSale(ctx context.Context, catalog rules.Catalog, plan rules.Plan, names ...string) (fallback Price, _ error) {
	for _, name := range names {
		prices, err := l.get(ctx, name)
		onSale := selling(catalog, plan, prices)
		if i := slices.IndexFunc(onSale, func(p Price) bool { return !plan.Hides(p.Item()) }); i >= 0 {
			return onSale[i], nil
		}
		if len(prices) == 0 && looksLikeID(name) {
			prices = []Price{{ID: name, OneTime: plan.OneTime != 0}}
		}
		if err != nil {
			if !looksLikeID(name) {
				return Price{}, err
			}
			zerolog.Ctx(ctx).Warn().Err(err).Msg("could not read a price; its id is used as it stands")
			return prices[0], nil
		}
		if len(prices) > 0 && fallback.ID == "" {
			fallback = slices.Concat(onSale, prices)[0]
		}
	}
	return fallback, nil
}

// selling keeps the prices that buy a plan. A product that the plan lists whole may also hold an add-on's price.
func selling(catalog rules.Catalog, plan rules.Plan, prices []Price) []Price {
	return slices.DeleteFunc(slices.Clone(prices), func(p Price) bool {
		sold, _ := catalog.Sold(p.Item())
		sellsAnother := plan.Name != "" && sold.Name != "" && sold.Name != plan.Name
		return sellsAnother || !p.Sells(plan)
	})
}

// OnSale returns each of the prices that a plan is offered at once, in the order of the plans file.
func (l *List) OnSale(ctx context.Context, catalog rules.Catalog, plan rules.Plan) ([]Price, error) {
	all, err := l.sellers(ctx, catalog, plan, plan.Prices)
	return slices.DeleteFunc(all, func(p Price) bool { return plan.Hides(p.Item()) }), err
}

// Hidden returns the plan's hidden prices that can still be sold.
func (l *List) Hidden(ctx context.Context, catalog rules.Catalog, plan rules.Plan) ([]Price, error) {
	all, err := l.sellers(ctx, catalog, plan, plan.HiddenPrices)
	return slices.DeleteFunc(all, func(p Price) bool { return !plan.Hides(p.Item()) }), err
}

// sellers returns each price that the names stand for once, if it sells the plan.
func (l *List) sellers(ctx context.Context, catalog rules.Catalog, plan rules.Plan, names []string) (all []Price, _ error) {
	l.follow(catalog)
	for _, name := range names {
		prices, err := l.get(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, p := range selling(catalog, plan, prices) {
			if !slices.ContainsFunc(all, func(listed Price) bool { return listed.ID == p.ID }) {
				all = append(all, p)
			}
		}
	}
	return all, nil
}
