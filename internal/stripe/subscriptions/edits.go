package subscriptions

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/schema"
)

// An edit adds, changes or removes one item.
type edit struct{ from, to schema.Item }

func (e edit) adds() bool    { return e.from.Price == "" }
func (e edit) removes() bool { return e.to.Price == "" }

// replace returns the edits that put one item in another's place. In Stripe, an item cannot change between a fee and a meter.
func replace(from, to schema.Item) []edit {
	if from.Price != "" && from.Metered() != to.Metered() {
		return []edit{{from: from}, {to: to}}
	}
	return []edit{{from: from, to: to}}
}

// encodeItem always sends the quantity with the price, or Stripe would reset it to 1.
func encodeItem(into url.Values, element string, item schema.Item) {
	into.Set(element+"[price]", item.Price)
	if !item.Metered() {
		into.Set(element+"[quantity]", strconv.FormatInt(item.Quantity, 10))
	}
}

// itemOf returns one unit of a price, or its meter.
func itemOf(price prices.Price) schema.Item {
	item := price.Item()
	item.Interval = price.Interval
	item.IntervalCount = price.IntervalCount
	if price.UnitAmount != nil {
		item.PerUnit = true
		item.UnitAmount = *price.UnitAmount
	}
	if !price.Metered {
		item.Quantity = 1
	}
	return item
}

func withQuantity(item schema.Item, quantity int64) schema.Item {
	item.Quantity = quantity
	item.ZeroQuantity = false
	return item
}

func sameInterval(a, b schema.Item) bool {
	return a.Interval == b.Interval && max(a.IntervalCount, 1) == max(b.IntervalCount, 1)
}

// edits returns what has to change for some items, the subscription's or a later phase's, to be as the request wants them.
func (r *itemRequest) edits(ctx context.Context, s *subscription, items []schema.Item) (edits []edit, _ error) {
	held := r.held(items)
	if r.removes() {
		for _, item := range held {
			edits = append(edits, edit{from: item})
		}
		return edits, nil
	}
	// A subscriber keeps the price that they have, even if it is no longer on sale.
	keepsPrice := len(held) > 0 && (r.Price == "" || slices.ContainsFunc(held, r.names))
	var wanted schema.Item
	var err error
	if keepsPrice {
		wanted = r.pick(held)
	} else {
		wanted, err = r.choosePrice(ctx, s, items)
	}
	if err != nil {
		return nil, err
	}
	old, err := r.itemToEdit(s, items, wanted)
	if err != nil {
		return nil, err
	}
	quantity, err := r.quantityOf(wanted, old)
	if err != nil {
		return nil, err
	}
	if wanted.Price == old.Price && quantity == old.Quantity {
		return nil, nil
	}
	edits = replace(old, withQuantity(wanted, quantity))
	if r.plan.AddOn || wanted.Price == old.Price {
		return edits, nil
	}
	if !sameInterval(wanted, old) {
		followers, err := r.moveOthers(ctx, s, items, old, wanted)
		if err != nil {
			return nil, err
		}
		edits = append(edits, followers...)
	}
	oldPlan, _ := r.policy.Sold(old)
	meters, err := r.meterEdits(ctx, s, items, oldPlan, r.plan, wanted)
	return append(edits, meters...), err
}

// itemsWhere returns the items whose prices the plans file lists under a wanted plan or add-on.
func (r *request) itemsWhere(items []schema.Item, wanted func(rules.Plan) bool) []schema.Item {
	return slices.DeleteFunc(slices.Clone(items), func(item schema.Item) bool {
		sold, listed := r.policy.Sold(item)
		return !listed || !wanted(sold)
	})
}

// held returns the items that sell the request's plan or add-on.
func (r *itemRequest) held(items []schema.Item) []schema.Item {
	return r.itemsWhere(items, func(sold rules.Plan) bool { return sold.Name == r.plan.Name })
}

func (r *itemRequest) names(item schema.Item) bool {
	return r.Price != "" && (r.Price == item.Price || r.Price == item.LookupKey)
}

// pick returns the item that the request means, among at least one of its plan.
func (r *itemRequest) pick(held []schema.Item) schema.Item {
	if i := slices.IndexFunc(held, r.names); i >= 0 {
		return held[i]
	}
	return feeOf(held)
}

// feeOf prefers a fee to a meter. A plan may list both, and seats belong to the fee.
func feeOf(items []schema.Item) schema.Item {
	return items[max(0, slices.IndexFunc(items, func(item schema.Item) bool { return !item.Metered() }))]
}

// itemToEdit returns the item that the wanted one replaces, or the zero value if it is added.
func (r *itemRequest) itemToEdit(s *subscription, items []schema.Item, wanted schema.Item) (schema.Item, error) {
	held := r.held(items)
	plans := r.itemsWhere(items, func(sold rules.Plan) bool { return !sold.AddOn })
	heldAtZero := !r.plan.AddOn && len(held) > 0 && countBilled(held) == 0
	alike := slices.DeleteFunc(slices.Clone(held), func(item schema.Item) bool { return item.Metered() != wanted.Metered() })
	switch {
	case heldAtZero && countBilled(plans) > 0:
		return schema.Item{}, errSeveralPlanItems
	case len(alike) > 0:
		return r.pick(alike), nil
	case len(held) > 0:
		return held[0], nil
	case r.plan.AddOn:
		return schema.Item{}, nil
	case s.stored.Kind != rules.KindPlan:
		return schema.Item{}, httpjson.Invalid("subscription_id", "names a subscription of add-ons alone, which has no plan to change")
	case countBilled(plans) > 1:
		return schema.Item{}, errSeveralPlanItems
	}
	return r.mainOf(s, items), nil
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

// choosePrice returns the price that the request names, else the one most like what the user pays.
func (r *itemRequest) choosePrice(ctx context.Context, s *subscription, items []schema.Item) (schema.Item, error) {
	offers, err := r.offers(ctx, s, r.plan)
	if err != nil {
		return schema.Item{}, err
	}
	if i := slices.IndexFunc(offers, r.names); i >= 0 {
		return offers[i], nil
	}
	if r.Price != "" {
		return r.hiddenPrice(ctx)
	}
	if len(offers) == 0 {
		return schema.Item{}, httpjson.Invalid("name", "has no recurring price on sale; cancel to reach a free plan, and use checkout for a one-time purchase")
	}
	main := r.mainOf(s, items)
	return offers[max(0, slices.IndexFunc(offers, func(offer schema.Item) bool { return sameInterval(offer, main) }))], nil
}

// hiddenPrice returns the one that the request names, if it may.
func (r *itemRequest) hiddenPrice(ctx context.Context) (schema.Item, error) {
	hidden, err := r.prices.Hidden(ctx, r.policy.Catalog, r.plan)
	i := slices.IndexFunc(hidden, func(p prices.Price) bool { return p.HasName(r.Price) && !p.OneTime })
	switch {
	case err != nil:
		return schema.Item{}, err
	case i < 0:
		return schema.Item{}, httpjson.Invalid("price", "is not the id or lookup key of a recurring price of %s that is on sale", r.plan.Name)
	case !r.AllowHidden:
		return schema.Item{}, prices.ErrHidden
	}
	return itemOf(hidden[i]), nil
}

// offers returns the recurring prices at which the subscription can have a plan: those that it has now, and then those on sale
// in the order of the plans file. Meters come after fees, and other currencies last, since a price may have further amounts.
func (r *request) offers(ctx context.Context, s *subscription, plan rules.Plan) ([]schema.Item, error) {
	onSale, err := r.prices.OnSale(ctx, r.policy.Catalog, plan)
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
	slices.SortStableFunc(onSale, func(a, b prices.Price) int { return cmp.Compare(rank(a), rank(b)) })
	offers := r.itemsWhere(s.Items, func(sold rules.Plan) bool { return sold.Name == plan.Name })
	for _, price := range onSale {
		if !price.OneTime {
			offers = append(offers, itemOf(price))
		}
	}
	return offers, nil
}

// quantityOf returns the quantity that the request names, else the one that the item has.
func (r *itemRequest) quantityOf(wanted, old schema.Item) (int64, error) {
	was, _ := r.policy.Sold(old)
	wantsSeveral := r.Quantity != nil && *r.Quantity > 1
	switch {
	case wanted.Metered() && wantsSeveral:
		return 0, httpjson.Invalid("quantity", "cannot be over 1 for a metered price, which is billed by use")
	case wanted.Metered():
		return 0, nil
	case r.Quantity != nil:
		return *r.Quantity, nil
	case len(was.PerUnit) > 0 && len(r.plan.PerUnit) == 0:
		// Ten seats of a team plan do not become ten copies of a flat one.
		return 1, nil
	}
	return max(old.Quantity, 1), nil
}

// moveOthers takes the add-ons and meters that were billed together with the plan along to its new
// interval, if they have a price for it. In classic billing mode Stripe refuses items with different intervals.
func (r *itemRequest) moveOthers(ctx context.Context, s *subscription, items []schema.Item, old, wanted schema.Item) (edits []edit, _ error) {
	for _, item := range items {
		sold, listed := r.policy.Sold(item)
		billedAlong := listed && sameInterval(item, old) && !item.ZeroQuantity
		if !billedAlong || item.ID == old.ID {
			continue
		}
		offers, err := r.offers(ctx, s, sold)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(offers, func(offer schema.Item) bool { return sameInterval(offer, wanted) && offer.Metered() == item.Metered() })
		if i >= 0 && offers[i].Price != wanted.Price {
			edits = append(edits, edit{from: item, to: withQuantity(offers[i], item.Quantity)})
		}
	}
	return edits, nil
}
