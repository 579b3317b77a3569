package subscriptions

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/schema"
)

// An edit adds, changes or removes one item of a subscription.
type edit struct {
	// item is empty for a new one, and price for one that is removed.
	item, price string
	// quantity is zero for a metered price.
	quantity int64
}

// encode writes edits as Stripe's array of that name. The quantity always goes with a price, or Stripe would reset it to 1.
func encode(name string, edits []edit) url.Values {
	params := url.Values{}
	for i, e := range edits {
		set := func(field, value string) { params.Set(fmt.Sprintf("%s[%d][%s]", name, i, field), value) }
		if e.item != "" {
			set("id", e.item)
		}
		if e.price == "" {
			set("deleted", "true")
		} else {
			set("price", e.price)
		}
		if e.quantity > 0 {
			set("quantity", strconv.FormatInt(e.quantity, 10))
		}
	}
	return params
}

// edits returns what still has to change for the subscription to be as the request wants it.
func (r *itemRequest) edits(ctx context.Context, s *subscription) (edits []edit, _ error) {
	held := r.itemsWhere(s, func(sold rules.Plan) bool { return sold.Name == r.plan.Name })
	if r.removes() {
		for _, item := range held {
			edits = append(edits, edit{item: item.ID})
		}
		return edits, nil
	}
	old, err := r.itemToEdit(s, held)
	if err != nil {
		return nil, err
	}
	// A subscriber keeps the price that they have, even if it is no longer on sale.
	price := prices.Price{ID: old.Price, Metered: old.Metered()}
	keepsPrice := len(held) > 0 && (r.price == "" || r.names(old))
	if !keepsPrice {
		price, err = r.choosePrice(ctx, s)
		if err != nil {
			return nil, err
		}
	}
	quantity, err := r.quantityOf(price, old)
	if err != nil {
		return nil, err
	}
	if price.ID == old.Price && quantity == old.Quantity {
		return nil, nil
	}
	edits = []edit{{item: old.ID, price: price.ID, quantity: quantity}}
	changesPlansInterval := !keepsPrice && !r.plan.AddOn && !billedLike(price, old)
	if !changesPlansInterval {
		return edits, nil
	}
	followers, err := r.moveAddOns(ctx, s, old, price)
	return append(edits, followers...), err
}

// itemsWhere returns the items whose prices the plans file lists under a wanted plan or add-on.
func (r *itemRequest) itemsWhere(s *subscription, wanted func(rules.Plan) bool) []schema.Item {
	return slices.DeleteFunc(slices.Clone(s.Items), func(item schema.Item) bool {
		sold, listed := r.policy.Sold(item)
		return !listed || !wanted(sold)
	})
}

func (r *itemRequest) names(item schema.Item) bool {
	return r.price != "" && (r.price == item.Price || r.price == item.LookupKey)
}

// itemToEdit returns the item that the request changes, or the zero value if it adds one.
func (r *itemRequest) itemToEdit(s *subscription, held []schema.Item) (schema.Item, error) {
	plans := r.itemsWhere(s, func(sold rules.Plan) bool { return !sold.AddOn })
	heldAtZero := !r.plan.AddOn && len(held) > 0 && countBilled(held) == 0
	if heldAtZero && countBilled(plans) > 0 {
		return schema.Item{}, errSeveralPlanItems
	}
	if i := slices.IndexFunc(held, r.names); i >= 0 {
		return held[i], nil
	}
	// A plan may list both a fee and a meter. Seats belong to the fee.
	for _, item := range held {
		if !item.Metered() {
			return item, nil
		}
	}
	switch {
	case len(held) > 0:
		return held[0], nil
	case r.plan.AddOn:
		return schema.Item{}, nil
	case s.stored.Kind != rules.KindPlan:
		return schema.Item{}, httpjson.Invalid("subscription_id", "names a subscription of add-ons alone, which has no plan to change")
	case countBilled(plans) > 1:
		return schema.Item{}, errSeveralPlanItems
	}
	return s.mainItem(), nil
}

// countBilled counts the items whose quantity is not zero.
func countBilled(items []schema.Item) (n int) {
	for _, item := range items {
		if !item.ZeroQuantity {
			n++
		}
	}
	return n
}

// choosePrice returns the price that the request names, else the one most like what the user pays now.
func (r *itemRequest) choosePrice(ctx context.Context, s *subscription) (prices.Price, error) {
	onSale, err := r.recurringPrices(ctx, s, r.plan)
	if err != nil {
		return prices.Price{}, err
	}
	if r.price != "" {
		i := slices.IndexFunc(onSale, func(p prices.Price) bool { return p.HasName(r.price) })
		if i < 0 {
			return prices.Price{}, httpjson.Invalid("price", "is not the id or lookup key of a recurring price of %s that is on sale", r.plan.Name)
		}
		return onSale[i], nil
	}
	if len(onSale) == 0 {
		return prices.Price{}, httpjson.Invalid("name", "has no recurring price on sale; cancel to reach a free plan, and use checkout for a one-time purchase")
	}
	for _, price := range onSale {
		if billedLike(price, s.mainItem()) {
			return price, nil
		}
	}
	return onSale[0], nil
}

// recurringPrices returns a plan's prices in the order of the plans file, but with those in the subscription's
// currency first and meters last. The others stay, since a price may have amounts in further currencies.
func (r *itemRequest) recurringPrices(ctx context.Context, s *subscription, plan rules.Plan) ([]prices.Price, error) {
	all, err := r.prices.OnSale(ctx, r.policy.Catalog, plan)
	if err != nil {
		return nil, err
	}
	rank := func(p prices.Price) (rank int) {
		if p.Currency != s.Currency {
			rank += 2
		}
		if p.Metered {
			rank++
		}
		return rank
	}
	all = slices.DeleteFunc(all, func(p prices.Price) bool { return p.OneTime })
	slices.SortStableFunc(all, func(a, b prices.Price) int { return cmp.Compare(rank(a), rank(b)) })
	return all, nil
}

func billedLike(price prices.Price, item schema.Item) bool {
	return price.Interval == item.Interval && price.IntervalCount == max(item.IntervalCount, 1)
}

// quantityOf returns the quantity that the request names, else the one that the item has.
func (r *itemRequest) quantityOf(price prices.Price, old schema.Item) (int64, error) {
	was, _ := r.policy.Sold(old)
	wantsSeveral := r.quantity != nil && *r.quantity > 1
	switch {
	case price.Metered && wantsSeveral:
		return 0, httpjson.Invalid("quantity", "cannot be over 1 for a metered price, which is billed by use")
	case price.Metered:
		return 0, nil
	case r.quantity != nil:
		return *r.quantity, nil
	case len(was.PerUnit) > 0 && len(r.plan.PerUnit) == 0:
		// Ten seats of a team plan do not become ten copies of a flat one.
		return 1, nil
	}
	return max(old.Quantity, 1), nil
}

// moveAddOns takes the add-ons that were billed together with the plan along to its new interval,
// if they have a price for it. In classic billing mode Stripe refuses items with different intervals.
func (r *itemRequest) moveAddOns(ctx context.Context, s *subscription, old schema.Item, to prices.Price) (edits []edit, _ error) {
	for _, item := range r.itemsWhere(s, func(sold rules.Plan) bool { return sold.AddOn }) {
		if item.Interval != old.Interval || item.IntervalCount != old.IntervalCount {
			continue
		}
		addOn, _ := r.policy.Sold(item)
		onSale, err := r.recurringPrices(ctx, s, addOn)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(onSale, func(p prices.Price) bool {
			sameInterval := p.Interval == to.Interval && p.IntervalCount == to.IntervalCount
			return sameInterval && p.Metered == item.Metered()
		})
		if i >= 0 && !item.ZeroQuantity {
			edits = append(edits, edit{item: item.ID, price: onSale[i].ID, quantity: item.Quantity})
		}
	}
	return edits, nil
}
